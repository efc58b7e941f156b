//! The real window, without a display, driven as a person would drive it.

mod site;
mod wired;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use ridgehop::plan::{Node, NodeSettings, Plan};
use ridgehop::preferences::{Home, Launch};
use ridgehop::ui::{App, Dialogs};

use crate::support::{Folder, Reply, Server, assert_near, example, example_terrain, network, png, terrarium_tile};

struct Window {
    harness: Harness<'static, Option<App>>,
}

#[derive(Debug)]
struct Dropped(std::path::PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

impl Window {
    fn launch(launch: Launch) -> Self {
        Self::sized(launch, [1400.0, 1000.0])
    }

    fn sized(launch: Launch, size: [f32; 2]) -> Self {
        let build = Harness::builder().with_size(size).with_step_dt(1.0 / 60.0);
        let mut launch = Some(launch);
        let show = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            // Fonts come into use in the frame after they are added.
            match app {
                Some(app) => app.show(ui),
                None => *app = Some(App::new(ui.ctx(), launch.take().unwrap(), Dialogs::Typed).unwrap()),
            }
        };
        let mut window = Self { harness: build.build_ui_state(show, None) };
        window.harness.run_steps(3);
        window
    }

    fn open(folder: &Folder) -> Self {
        Self::launch(Launch {
            home: Some(Home::in_folder(&folder.path("home"))),
            offline: true,
            seed: 1,
            ..Launch::default()
        })
    }

    /// With no layer, so that it settles quickly.
    fn plain(folder: &Folder) -> Self {
        let mut window = Self::open(folder);
        window.click("None");
        window
    }

    fn app(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    fn plan(&self) -> Arc<Plan> {
        self.app().state.plan()
    }

    fn node(&self, name: &str) -> Node {
        self.plan().find(name).unwrap().clone()
    }

    fn settings(&self, name: &str) -> NodeSettings {
        self.plan().settings_of(&self.node(name))
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..20_000 {
            self.harness.step();
            if is_done(self) {
                return self.harness.run_steps(3);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("it never happened");
    }

    fn settle(&mut self) {
        self.harness.run_steps(2);
        self.wait_until(|window| !window.app().is_busy());
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(|window| window.shows(text));
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.harness.get_all_by_label(label).last().unwrap().click();
        self.harness.run_steps(4);
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(3);
    }

    #[track_caller]
    fn fill(&mut self, role: Role, label: &str, text: &str) {
        self.harness.get_by_role_and_label(role, label).focus();
        self.harness.run_steps(2);
        self.press(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// By way of the palette.
    fn command(&mut self, words: &str) {
        self.press(Modifiers::COMMAND, Key::K);
        self.harness.event(Event::Text(words.into()));
        self.harness.run_steps(2);
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn give_path(&mut self, path: &Path) {
        self.fill(Role::TextInput, "File path", path.to_str().unwrap());
    }

    fn marker(&self, name: &str) -> Pos2 {
        self.harness.get_by_label(&format!("{name} on the map")).rect().center()
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        self.harness.hover_at(pos);
        self.harness.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.harness.run_steps(2);
    }

    fn click_at(&mut self, point: Pos2) {
        self.button(point, true);
        self.button(point, false);
    }

    /// The button stays down.
    fn hold_and_move(&mut self, from: Pos2, to: Pos2) {
        self.button(from, true);
        for step in 1..=5_u8 {
            self.harness.hover_at(from.lerp(to, f32::from(step) / 5.0));
            self.harness.step();
        }
    }

    fn drop_files(&mut self, paths: &[std::path::PathBuf]) {
        self.harness.input_mut().dropped_files.extend(paths.iter().map(|path| Arc::new(Dropped(path.clone())) as _));
        self.harness.run_steps(2);
    }
}

#[test]
fn it_opens_offline_on_an_example_with_the_command_lines_answer_and_a_layer() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    window.settle();
    assert!(
        ["Site my repeater", "Load my mesh", "Hidden terminals", "km² at 50% or more", "Up to date"]
            .iter()
            .all(|text| window.shows(text))
    );
    example("cumberland-ridges").save(&folder.path("plan.ron")).unwrap();
    let headline = folder.run("run plan.ron").stdout.lines().next().unwrap().to_owned();
    assert!(window.shows(&headline), "{headline}");
    for (tab, text) in
        [("Losses and latency", "Contention"), ("Path profile", "Click a link"), ("Groups and events", "Outages")]
    {
        window.click(tab);
        assert_eq!(window.shows(text), text != "Contention", "{tab}");
    }
}

#[test]
fn a_repeater_is_placed_dragged_undone_saved_and_reopened() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let spot = window.marker("North knob") + vec2(60.0, -60.0);
    window.click("Add repeater");
    window.click_at(spot);
    window.press(Modifiers::NONE, Key::Escape);
    let placed = window.node("Repeater 1");
    assert!(placed.planned && window.marker("Repeater 1").distance(spot) < 1.0);

    // Its links are those of where it is, while the button is still down.
    let target = spot + vec2(40.0, 90.0);
    window.hold_and_move(spot, target);
    window.wait_until(|window| {
        window.app().state.answers.links.as_ref().is_some_and(|links| Arc::ptr_eq(&links.network.plan, &window.plan()))
    });
    let links = window.app().state.answers.links.clone().unwrap();
    assert!(links.network.signals() == network(&window.plan(), &example_terrain()).signals());
    window.button(target, false);
    let moved = window.node("Repeater 1");
    assert!(
        window.marker("Repeater 1").distance(target) < 1.0
            && moved.position.unwrap().lat < placed.position.unwrap().lat
    );

    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.node("Repeater 1"), placed);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(*window.plan(), example("cumberland-ridges"));
    (0..2).for_each(|_| window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z));
    assert_eq!(window.node("Repeater 1"), moved);

    window.press(Modifiers::COMMAND, Key::S);
    window.give_path(&folder.path("mine"));
    let saved = window.plan();
    assert_eq!(Plan::load(&folder.path("mine.ron")).unwrap(), *saved);

    let mut reopened = Window::plain(&folder);
    reopened.click("File");
    reopened.harness.get_by_label_contains("Open recent").click();
    reopened.harness.run_steps(3);
    reopened.click(folder.path("mine.ron").to_str().unwrap());
    reopened.wait_until(|window| window.plan() == saved);
}

#[test]
fn many_nodes_are_boxed_edited_duplicated_and_deleted() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let (from, to) = (window.marker("North knob") - vec2(20.0, 20.0), window.marker("Middle ridge") + vec2(20.0, 20.0));
    window.harness.event(Event::ModifiersChanged(Modifiers::SHIFT));
    window.hold_and_move(from, to);
    window.button(to, false);
    window.harness.event(Event::ModifiersChanged(Modifiers::NONE));
    assert!(window.shows("2 nodes"));

    window.fill(Role::SpinButton, "Antenna height", "100 ft");
    assert_eq!(
        ["North knob", "Middle ridge", "East hill"].map(|name| window.settings(name).height_m.0),
        [30.48, 30.48, 6.0]
    );
    window.press(Modifiers::COMMAND, Key::D);
    assert_eq!((window.plan().nodes().len(), window.settings("North knob copy").height_m.0), (18, 30.48));
    window.press(Modifiers::NONE, Key::Delete);
    assert_eq!(window.plan().nodes().len(), 16);
    (0..3).for_each(|_| window.press(Modifiers::COMMAND, Key::Z));
    assert_eq!(*window.plan(), example("cumberland-ridges"));
}

#[test]
fn coordinates_are_typed_and_a_mistake_changes_nothing() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.press(Modifiers::COMMAND, Key::N);
    window.fill(Role::TextInput, "Coordinates or a town", "36°34'N 84°16'W");
    assert_eq!(
        (window.node("Repeater 1").position.unwrap().into(), window.plan().radio.frequency_mhz),
        ((36.566_667, -84.266_667), 910.525)
    );
    window.wait_for("km² covered");
    window.fill(Role::TextInput, "Position", "36.6, -184");
    assert!(window.shows("longitude -184") && window.node("Repeater 1").position.unwrap().lat < 36.6);
    window.fill(Role::TextInput, "Position", "48.1, 11.5");
    window.wait_for("Terrain is missing here");
}

#[test]
fn unsaved_changes_and_existing_files_are_asked_about() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.fill(Role::SpinButton, "Spreading factor", "9");
    window.press(Modifiers::COMMAND, Key::N);
    window.click("Cancel");
    assert_eq!(window.plan().radio.sf, 9);

    let taken = folder.write("taken.ron", "mine");
    window.press(Modifiers::COMMAND, Key::N);
    window.click("Save");
    window.give_path(&taken);
    assert_eq!((folder.read("taken.ron").as_str(), window.plan().nodes().len()), ("mine", 16));
    window.click("Replace");
    assert_eq!((Plan::load(&taken).unwrap().radio.sf, window.plan().nodes().len()), (9, 0));
}

#[test]
fn dropped_tables_become_a_mesh_and_a_bad_file_leaves_it_alone() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    let links = folder.write("links.csv", "from;to;snr\nOne;Two;3,5\n");
    window.drop_files(&[links, folder.write("nodes.csv", "name,lat,lon\nOne,36.5,-84.3\nTwo,36.6,-84.2\n")]);
    window.wait_for("2 nodes added, 1 link read");
    window.click("Import");
    let imported = window.plan();
    assert_eq!((imported.nodes().len(), imported.observed_links[0].snr_db), (2, Some(3.5)));

    window.drop_files(&[folder.write("more.csv", "name,lat,lon\nThree,x,1\n")]);
    window.wait_for("more.csv, line 2");
    window.click("Cancel");
    window.drop_files(&[folder.write("newer.ron", "(version: 7)")]);
    window.wait_for("Save the changes");
    window.click("Don't save");
    window.wait_for("needs a newer Ridgehop");
    assert_eq!(window.plan(), imported);
}

#[test]
fn a_link_opens_its_profile_a_handheld_lists_its_contacts_and_a_sector_is_aimed() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.wait_for("Delivery ");
    let (knob, ridge) = (window.marker("North knob"), window.marker("Northeast ridge"));
    window.click_at(knob.lerp(ridge, 0.4));
    assert!(
        window.shows("North knob to Northeast ridge, 11.7 km")
            && window.shows("A good link both ways")
            && window.shows("Fade allowance")
    );

    window.press(Modifiers::NONE, Key::H);
    window.click_at(window.marker("North knob") + vec2(0.0, 25.0));
    assert!(window.shows("A handheld here"));
    window.press(Modifiers::NONE, Key::V);
    window.click("Remove");

    window.click_at(window.marker("Middle ridge"));
    window.harness.get_by_role_and_label(Role::ComboBox, "Antenna").click();
    window.harness.run_steps(3);
    window.click("Sector");
    let (handle, east) = (
        window.harness.get_by_label_contains("Aim of Middle ridge").rect().center(),
        window.marker("Middle ridge") + vec2(80.0, 0.0),
    );
    window.hold_and_move(handle, east);
    window.button(east, false);
    assert_near(window.settings("Middle ridge").azimuth_deg, 90.0, 1.0);
}

#[test]
fn the_change_since_a_baseline_is_mapped_and_exported() {
    let folder = Folder::new();
    let mut window = Window::open(&folder);
    window.click("Signal margin");
    window.click("Pin baseline");
    window.click_at(window.marker("South summit"));
    window.press(Modifiers::NONE, Key::Delete);
    window.wait_for("km² lower");
    assert!(window.shows("Signal margin: change"));
    window.click("File");
    window.harness.get_by_label_contains("Export the layer").click();
    window.harness.run_steps(3);
    window.click("PNG picture");
    window.give_path(&folder.path("change"));
    window.wait_for("Wrote ");
    assert!(
        image::open(folder.path("change.png"))
            .unwrap()
            .into_rgba8()
            .pixels()
            .any(|pixel| pixel[3] == 255 && pixel[0] > pixel[2])
    );
}

#[test]
fn events_are_added_for_the_selection_and_stopped_work_resumes() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    window.click_at(window.marker("Middle ridge"));
    window.click("Groups and events");
    window.click("Outages (0)");
    window.harness.run_steps(10);
    window.click("Switch the selection off");
    assert_eq!(window.plan().outages[0].node, window.node("Middle ridge").id);

    window.harness.state_mut().as_mut().unwrap().state.edit("A long run", |plan| plan.trial.duration_s = 500_000.0);
    window.wait_for("Simulating");
    window.click("Stop");
    window.settle();
    assert!(window.shows("results do not follow edits"));
    window.press(Modifiers::COMMAND, Key::Z);
    window.click("Resume");
    window.settle();
    assert!(window.app().state.report().unwrap().1);
}

/// Online, with both kinds of tile from this test's own servers.
fn online(folder: &Folder, map: &Server, terrain: &Server) -> Window {
    std::fs::create_dir(folder.path("home")).unwrap();
    let preferences = format!(
        "(base_map: \"custom\", map_url: \"{}\", map_credit: \"Test tiles\", terrain_url: \"{}\")",
        map.tile_url(),
        terrain.tile_url()
    );
    folder.write("home/preferences.ron", preferences);
    let nodes = "(id: 1, name: \"A\", role: \"repeater\", position: (47.5, 8.2)), (id: 2, name: \"B\", role: \"repeater\", position: (47.5, 8.25))";
    let file = Some(folder.write("plan.ron", format!("(version: 1, nodes: [{nodes}])")));
    Window::launch(Launch { home: Some(Home::in_folder(&folder.path("home"))), file, ..Launch::default() })
}

#[test]
fn tiles_in_view_are_fetched_once_and_terrain_comes_on_demand() {
    let (map, terrain) = (
        Server::start(|_| Reply::new(200, png(|_, _| [200; 3]))),
        Server::start(|url| Reply::new(200, terrarium_tile(url, |_| 300))),
    );
    let folder = Folder::new();
    let mut window = online(&folder, &map, &terrain);
    window.click("None");
    window.settle();
    assert_eq!(window.app().state.answers.links.as_ref().unwrap().lines.len(), 1);
    let mut tiles: Vec<_> = map.requests().iter().map(|request| request.lines().next().unwrap().to_owned()).collect();
    let asked = tiles.len();
    tiles.sort();
    tiles.dedup();
    assert!(asked == tiles.len() && (6..=42).contains(&asked), "{tiles:?}");
    assert!(window.shows("Elevation: Mapzen") && !window.shows("could not be fetched"));
}

#[test]
fn an_error_picture_is_neither_drawn_nor_cached_and_gives_one_notice() {
    let refuse = || Server::start(|_| Reply::new(403, png(|_, _| [255, 0, 0])));
    let (folder, map, terrain) = (Folder::new(), refuse(), refuse());
    let mut window = online(&folder, &map, &terrain);
    window.settle();
    assert_eq!(window.harness.query_all_by_label_contains("could not be fetched").count(), 1);
    assert!(
        window.shows("Terrain gaps")
            && window.shows("Natural Earth")
            && !window.shows("Test tiles")
            && !folder.path("home/cache").exists()
    );
    let asked = map.requests().len();
    window.harness.run_steps(30);
    assert_eq!(map.requests().len(), asked);
}

#[test]
fn tuning_is_applied_and_undone_in_one_step() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    crate::tune::diamond().plan.save(&folder.path("diamond.ron")).unwrap();
    window.drop_files(&[folder.path("diamond.ron")]);
    window.wait_for("R1");
    window.click("Improve");
    window.settle();
    window.fill(Role::SpinButton, "Search for", "600");
    window.fill(Role::SpinButton, "Latency may grow", "5000");
    window.click("Start tuning");
    window.wait_until(|window| {
        (5..10).any(|tens| window.shows(&format!("The best so far delivers {tens}"))) && window.shows("Chart")
    });
    let before = window.plan();
    window.click("Stop and keep the best");
    window.wait_for("Start tuning");
    window.click("Apply to plan");
    assert!(window.plan() != before);
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(window.plan() == before);
}

#[test]
fn what_ifs_answer_as_the_command_line_does_and_follow_edits() {
    let folder = Folder::new();
    let mut window = Window::plain(&folder);
    example("cumberland-ridges").save(&folder.path("plan.ron")).unwrap();
    window.click("Improve");
    window.click("Resilience");
    window.wait_for(folder.run("resilience plan.ron").stdout.lines().next().unwrap());

    window.click("Compare");
    window.fill(Role::TextInput, "Keep this as", "Today");
    window.click("Compare with");
    window.wait_for("no measurable difference (+0.0 ± 0.0)");

    window.click("Regions");
    window.click("Draw region");
    let centre = window.marker("North knob");
    window.hold_and_move(centre + vec2(-14.0, 14.0), centre + vec2(0.0, -24.0));
    window.button(centre + vec2(14.0, 14.0), false);
    let members: Vec<_> = window
        .plan()
        .nodes()
        .iter()
        .filter(|node| window.settings(&node.name).member_of == ["area-1"])
        .cloned()
        .collect();
    assert_eq!((members.len(), members[0].name.as_str()), (1, "North knob"));
    window.wait_for("1 region, with 0 members cut off");
    window.click("Compare");
    window.click("Restore");
    assert!(window.settings("North knob").member_of.is_empty() && window.plan().variants.len() == 2);
}

#[test]
fn a_mesh_is_loaded_from_its_server_calibrated_and_a_packet_replayed() {
    let (folder, server) = (Folder::new(), crate::services::corescope());
    std::fs::create_dir(folder.path("home")).unwrap();
    folder.write(
        "home/preferences.ron",
        format!("(base_map: \"offline\", terrain_url: \"{}\")", server.url("/none/{z}/{x}/{y}.png")),
    );
    let mut window =
        Window::launch(Launch { home: Some(Home::in_folder(&folder.path("home"))), seed: 1, ..Launch::default() });
    window.click("None");
    window.click("From a server");
    window.fill(Role::TextInput, "CoreScope or Beacon address", &server.url("/scope"));
    window.click("Load");
    window.wait_for("160 nodes added, 3 links read");
    window.click("Import");
    let edit = |plan: &mut Plan| {
        plan.set_all(&[("links.model".into(), "fixed-range".into()), ("links.fixed_range_km".into(), "0.35".into())])
    };
    window.harness.state_mut().as_mut().unwrap().state.edit("Set up", edit).unwrap();
    window.click("Verify");
    window.wait_for("Apply to plan");
    window.click("Apply to plan");
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(!window.plan().is_calibrated());
    window.click("Replay a packet");
    window.click("03-29 10:01  Advert, 1 observer");
    window.wait_for("Open as a plan");
    assert!(window.shows("Advert from 01"));
}

mod finish;
mod routing;
