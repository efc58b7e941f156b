//! Map tiles, terrain and meshes from the tests' own servers, sound and faulty.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use ridgehop::plan::Plan;
use ridgehop::preferences::{Home, LaunchOptions};
use ridgehop::ui::Edit;

use super::{Window, launch, prepare};
use crate::support::{Folder, Reply, Server, example, png, terrarium_tile};

/// Online, with both kinds of tile from this test's own servers.
fn online(folder: &Folder, map: &str, terrain: &str) -> Window {
    std::fs::create_dir_all(folder.path("home")).unwrap();
    let preferences = format!(
        "(base_map: \"custom\", map_url: \"{}\", map_credit: \"Test tiles\", terrain_url: \"{}\")",
        map, terrain
    );
    folder.write("home/preferences.ron", preferences);
    let nodes = "(id: 1, name: \"A\", role: \"repeater\", position: (47.5, 8.2)), (id: 2, name: \"B\", role: \"repeater\", position: (47.5, 8.25))";
    let file = Some(folder.write("plan.ron", format!("(version: 1, nodes: [{nodes}])")));
    Window::launch(LaunchOptions {
        home: Some(Home::in_folder(&folder.path("home"))),
        file,
        ..LaunchOptions::default()
    })
}

#[test]
fn tiles_in_view_are_fetched_once_and_terrain_comes_on_demand() {
    let map = Server::start(|_| Reply::new(200, png(|_, _| [200; 3])));
    let terrain = Server::start(|url| Reply::new(200, terrarium_tile(url, |_| 300)));
    let folder = Folder::new();
    let mut window = online(&folder, &map.tile_url(), &terrain.tile_url());
    window.hide_layer();
    window.settle();
    assert_eq!(window.state().results.links.as_ref().unwrap().lines.len(), 1);
    let mut tiles: Vec<_> = map.requests().iter().map(|request| request.lines().next().unwrap().to_owned()).collect();
    let asked = tiles.len();
    tiles.sort();
    tiles.dedup();
    assert!(asked == tiles.len() && (6..=42).contains(&asked), "{tiles:?}");
    assert!(window.shows("Elevation: Mapzen") && window.shows("Up to date") && !window.shows("Tiles missing"));
}

#[test]
fn an_error_picture_is_neither_drawn_nor_cached_and_gives_one_notice() {
    let refuse = || Server::start(|_| Reply::new(403, png(|_, _| [255, 0, 0])));
    let folder = Folder::new();
    let map = refuse();
    let terrain = refuse();
    let mut window = online(&folder, &map.tile_url(), &terrain.tile_url());
    window.settle();
    assert_eq!(window.harness.query_all_by_label("Tiles missing").count(), 1);
    window.click("Tiles missing");
    assert!(
        window.shows("Map tiles did not come")
            && window.shows("Natural Earth")
            && !window.shows("Test tiles")
            && !folder.path("home/cache").exists()
    );
    let asked = map.requests().len();
    // Each frame wants the same tiles again.
    window.harness.run_steps(30);
    window.settle();
    assert_eq!(map.requests().len(), asked);
}

#[test]
fn a_mesh_is_loaded_from_its_server_calibrated_and_a_packet_replayed() {
    let folder = Folder::new();
    let server = crate::services::corescope();
    std::fs::create_dir(folder.path("home")).unwrap();
    folder.write(
        "home/preferences.ron",
        format!("(base_map: \"offline\", terrain_url: \"{}\")", server.url("/none/{z}/{x}/{y}.png")),
    );
    let mut window = Window::launch(LaunchOptions {
        home: Some(Home::in_folder(&folder.path("home"))),
        seed: 1,
        ..LaunchOptions::default()
    });
    window.hide_layer();
    window.click("From a server");
    window.fill(Role::TextInput, "CoreScope or Beacon address", &server.url("/scope"));

    window.wait_for("160 nodes added, 3 links read");
    window.click("Import");
    // These few links give nothing to fit, so a calibration only removes the earlier one.
    let settings = [("links.model", "fixed-range"), ("links.fixed_range_km", "0.35"), ("links.fitted_excess_db", "5")];
    let edit = move |plan: &mut Plan| settings.iter().try_for_each(|(key, value)| plan.set(key, value));
    window.app_mut().request(Edit::checked("Set up", edit));
    let before = window.plan();
    window.open_page("Measure", "Calibrate");
    window.wait_for("Apply to plan");
    window.click("Apply to plan");
    assert_eq!(window.plan().links.fitted_excess_db.0, 0.0);
    assert!(window.shows("The changes are in the plan"));
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.plan(), before);
    window.open_page("Measure", "Replay a packet");
    window.click("03-29 10:01  Advert, 1 observer");
    window.wait_for("Open as a plan");
    assert!(window.shows("Advert from 01"));
}

/// A server that sends `reply` to every request, and then hangs up or else falls silent.
struct Faulty {
    address: String,
    callers: Arc<Mutex<Vec<TcpStream>>>,
}

impl Faulty {
    fn start(reply: &'static str, hangs_up: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let callers = Arc::<Mutex<Vec<_>>>::default();
        let server = Self { address: format!("http://{}", listener.local_addr().unwrap()), callers };
        let callers = Arc::downgrade(&server.callers);
        std::thread::spawn(move || {
            for mut caller in listener.incoming().flatten() {
                let Some(callers) = callers.upgrade() else { return };
                let _ = caller.read(&mut [0; 4096]).and_then(|_| caller.write_all(reply.as_bytes()));
                callers.lock().unwrap().extend((!hangs_up).then_some(caller));
            }
        });
        server
    }

    fn tile_url(&self) -> String {
        self.address.clone() + "/{z}/{x}/{y}.png"
    }
}

impl Window {
    fn load_from(&mut self, address: &str) {
        self.command("from a server");
        self.fill(Role::TextInput, "CoreScope or Beacon address", address);
    }
}

#[test]
fn servers_that_lie_or_hang_up_are_reported_and_change_nothing() {
    let replies = ["", "HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{\"nodes\": [", "HTTP/1.1 200 OK\r\n\r\nhello"];
    for reply in replies {
        let folder = Folder::new();
        let server = Faulty::start(reply, true);
        let mut window = online(&folder, &server.tile_url(), &server.tile_url());
        window.hide_layer();
        window.wait_for("Tiles missing");
        window.load_from(&server.address);
        window.finish_jobs();
        let state = window.state();
        assert!(
            state.notices.shown().any(|notice| notice.is_problem) && !state.document.has_unsaved_changes(),
            "{reply}"
        );
        assert!(!folder.path("home/cache").exists());
    }
}

#[test]
fn while_every_server_stalls_the_plan_is_edited_saved_and_taken_offline() {
    let folder = Folder::new();
    let server = Faulty::start("", false);
    let mut window = online(&folder, &server.tile_url(), &server.tile_url());
    window.wait_for("Fetching terrain");
    window.load_from(&server.address);
    window.wait_for("Importing");
    window.click("Cancel");
    window.enter_setting("Spreading factor", "9");
    window.save();
    assert_eq!(Plan::load(&folder.path("plan.ron")).unwrap().radio.sf, 9);

    window.command("preferences");
    for label in ["Work offline: contact no server", "OK"] {
        window.click(label);
    }
    window.settle();
    // Only a caller that has not timed out keeps its connection open.
    let is_waiting = |caller: &TcpStream| caller.set_nonblocking(true).is_ok() && caller.peek(&mut [0]).is_err();
    assert!(window.shows("Up to date, offline") && server.callers.lock().unwrap().iter().any(is_waiting));
}

#[test]
fn damaged_tiles_in_the_cache_are_fetched_again() {
    let map = Server::start(|_| Reply::new(200, png(|_, _| [200; 3])));
    let folder = Folder::new();
    let terrain = Server::start(|url| Reply::new(200, terrarium_tile(url, |_| 300)));
    for is_damaged in [false, true] {
        let caches = ["map", "terrain"].into_iter().filter(|_| is_damaged);
        for file in caches.flat_map(|cache| folder.path("home/cache").join(cache).read_dir().unwrap()) {
            let file = std::fs::File::options().write(true).open(file.unwrap().path()).unwrap();
            file.set_len(file.metadata().unwrap().len() / 2).unwrap();
        }
        let mut window = online(&folder, &map.tile_url(), &terrain.tile_url());
        window.hide_layer();
        window.settle();
        assert_eq!(window.state().results.links.as_ref().unwrap().lines.len(), 1);
        assert!(window.shows("Test tiles") && !window.shows("Tiles missing") && !window.shows("Terrain gaps"));
    }
}

#[test]
fn addresses_and_paths_in_a_plan_are_only_text() {
    let folder = prepare("id-clashes");
    let stranger = Server::start(|_| Reply::new(200, ""));
    let own = Server::start(|_| Reply::new(404, ""));
    let preferences = format!("(base_map: \"offline\", terrain_url: \"{}\")", own.tile_url());
    folder.write("home/preferences.ron", preferences);
    let mut plan = example("id-clashes");
    let bait = folder.path("bait").display().to_string();
    plan.name = bait.clone();
    plan.notes = format!("<img src=\"{0}\"> ![]({0})", stranger.url("/notes"));
    for (id, name) in [(plan.nodes()[0].id, stranger.url("/name")), (plan.nodes()[1].id, bait)] {
        plan.change_node(id, |node| {
            node.source_id = Some(name.clone());
            node.name = name;
        });
    }
    plan.save(&folder.path("p.ron")).unwrap();
    let text = folder.read("p.ron");
    let mut window = Window::launch(LaunchOptions { offline: false, ..launch(&folder) });
    for key in [Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num1] {
        window.press(Modifiers::COMMAND, key);
    }
    window.press(Modifiers::COMMAND, Key::A);
    window.settle();
    window.close();
    let entries = |name| folder.path(name).read_dir().unwrap().count();
    assert!(stranger.requests().is_empty() && folder.read("p.ron") == text);
    assert_eq!([entries("."), entries("home")], [2, 1]);
}
