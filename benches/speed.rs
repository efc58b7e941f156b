//! Times the workloads that `docs/how-it-works/performance.md` reports.
//!
//! `RIDGEHOP_SHARED` names the reference data. Words after `--` pick the parts to run: `simulation`,
//! `scale`, `coverage`, `links`, `drag`, `transfers`. If `RIDGEHOP_PEER` names a program, it is run on each small
//! workload as `PROGRAM FOLDER TRIALS [soft]`, and its output is shown beside ours.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use cpu_time::ProcessTime;
use ridgehop::geo::{Area, LatLon, Projection, Raster};
use ridgehop::http::Client;
use ridgehop::import::{Filter, Import};
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{Node, NodeId, ObservedLink, Plan};
use ridgehop::progress::Progress;
use ridgehop::propagation::itm::{Conditions, Itm};
use ridgehop::sim::DisabledMechanisms;
use ridgehop::study::coverage::{Coverage, Layer, Request, Servers, Subject};
use ridgehop::study::trials::options::RunOptions;
use ridgehop::study::trials::run::Run;
use ridgehop::terrain::{DEFAULT_TILE_URL, Library, Profile, Terrain, TileSet};
use ridgehop::units::Metres;

const WORKLOAD: &str = "links.source=observed radio.cr=8 traffic.hash_size=3 repeater.duty_percent=50";
const CHANNELS: [(&str, &str); 3] = [
    ("hard", "channel.model=classic channel.fading_db=0 channel.error_curve_db=0"),
    ("soft", "channel.model=classic channel.fading_db=2 channel.error_curve_db=2"),
    ("physical", "channel.model=physical channel.fading_db=2 channel.error_curve_db=2"),
];
const DIABLO: LatLon = LatLon { lat: 37.8817, lon: -121.9142 };
const ROUND_DIABLO: Area = Area { south: 37.432_04, west: -122.483_909, north: 38.331_36, east: -121.344_491 };
const ALL_TERRAIN: Area = Area { south: 36.01, west: -122.99, north: 38.99, east: -121.01 };

fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RIDGEHOP_SHARED").expect("RIDGEHOP_SHARED names the reference data")).join(path)
}

fn with(mut plan: Plan, settings: &str) -> Plan {
    for (key, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
        plan.set(key, value).unwrap();
    }
    plan
}

fn import(files: &[PathBuf]) -> Plan {
    Import::read(files).unwrap().try_on(&Plan::default(), &Filter::default()).unwrap().0
}

fn workload(folder: &Path) -> Plan {
    with(import(&["nodes.csv", "links.csv", "messages.csv"].map(|name| folder.join(name))), WORKLOAD)
}

fn bay_area() -> Plan {
    with(import(&[shared("data/bay-area/nodes.csv")]), "radio.preset=us")
}

/// Bare ground, as the peers have it.
fn terrain() -> Terrain {
    terrain_of(&["data/terrain"])
}

fn with_land_cover() -> Terrain {
    terrain_of(&["data/terrain", "data/land-cover/bay-area.tif"])
}

fn terrain_of(paths: &[&str]) -> Terrain {
    let mut library = Library::new(Arc::new(Client::new(None, true)), DEFAULT_TILE_URL);
    for path in paths {
        library.add_path(&shared(path)).unwrap();
    }
    library.read_files(&TileSet::area(&ALL_TERRAIN).unwrap()).unwrap();
    library.terrain()
}

fn build(plan: &Plan, terrain: &Terrain) -> Arc<Network> {
    Arc::new(Network::build(Arc::new(plan.clone()), terrain, &Progress::default()).unwrap())
}

/// Median seconds of `repeats`: processor time on one thread, and the clock's on more.
fn median(threads: usize, repeats: usize, mut work: impl FnMut() + Send) -> f64 {
    let mut times: Vec<f64> = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let mut once = |_| {
            let clock = Instant::now();
            let processor = ProcessTime::now();
            work();
            if threads == 1 { processor.elapsed() } else { clock.elapsed() }.as_secs_f64()
        };
        (0..repeats).map(&mut once).collect()
    });
    times.sort_by(f64::total_cmp);
    times[repeats / 2]
}

fn time_trials(name: &str, plan: &Plan, terrain: &Terrain, trials: usize) {
    let progress = Progress::default();
    let mut run = Run::new(build(plan, terrain), 1, DisabledMechanisms::default(), &progress).unwrap();
    let [one, two] = [1, 2].map(|threads| {
        median(threads, 5, || run.complete(Some(run.trials() + trials), &progress).unwrap()) / trials as f64
    });
    let receptions = run.report().unwrap().receptions.mean;
    println!(
        "{name:24} {:9.3} ms a trial {:6.1} ns a reception  two threads {:.2}x",
        one * 1e3,
        one * 1e9 / receptions,
        one / two
    );
}

fn simulation() {
    let scratch = tempfile::tempdir().unwrap();
    for (name, size) in
        [("busy-hour", "400 --messages 2000 --seconds 3600"), ("continent", "5000 --messages 100 --seconds 600")]
    {
        let mut generator = Command::new("python3");
        generator
            .arg(shared("bench/make_mesh.py"))
            .args(format!("--degree 12 --nodes {size} --out").split(' '))
            .arg(scratch.path().join(name));
        assert!(generator.status().unwrap().success());
    }
    for (name, trials, peer_trials) in
        [("town", 3000, 200), ("town-light", 1500, 50), ("country", 40, 1), ("busy-hour", 6, 0), ("continent", 4, 0)]
    {
        let folder = if peer_trials > 0 { shared("bench").join(name) } else { scratch.path().join(name) };
        for (channel, settings) in CHANNELS {
            time_trials(&format!("{name} {channel}"), &with(workload(&folder), settings), &Terrain::default(), trials);
            if let Some(peer) = std::env::var_os("RIDGEHOP_PEER").filter(|_| peer_trials > 0 && channel != "physical") {
                let output = Command::new(peer)
                    .arg(&folder)
                    .arg(peer_trials.to_string())
                    .args((channel == "soft").then_some("soft"))
                    .output()
                    .unwrap();
                print!("  peer: {}", String::from_utf8_lossy(&output.stdout));
            }
        }
    }
    for (channel, settings) in CHANNELS {
        time_trials(&format!("Bay Area {channel}"), &with(bay_area(), settings), &with_land_cover(), 60);
    }
}

/// Towns side by side, each joined to the next, so that only the size changes.
fn scale() {
    let town = with(workload(&shared("bench/town")), CHANNELS[0].1);
    for copies in [1, 7, 68, 685] {
        let mut plan = town.clone();
        let size = town.nodes().len() as u32;
        for offset in (1..copies).map(|copy| copy * size) {
            for node in town.nodes().iter() {
                plan.add_node(Node::clone(node));
            }
            let moved = |id: NodeId| NodeId(id.0 + offset);
            let bridge = ObservedLink {
                from: NodeId(offset - size + 1),
                to: NodeId(offset + 2),
                snr_db: Some(0.0),
                count: None,
                inferred: false,
                measured: None,
            };
            let links = town.observed_links.iter().map(|link| ObservedLink {
                from: moved(link.from),
                to: moved(link.to),
                ..*link
            });
            Arc::make_mut(&mut plan.observed_links).extend(links.chain([bridge]));
            let messages = town.messages.iter().map(|message| ridgehop::plan::ListedMessage {
                from: moved(message.from),
                at_ms: message.at_ms + offset % 1000,
                ..message.clone()
            });
            Arc::make_mut(&mut plan.messages).extend(messages);
        }
        time_trials(
            &format!("{} nodes", plan.nodes().len()),
            &plan,
            &Terrain::default(),
            (1400 / copies as usize).max(4),
        );
    }
}

fn request(layer: Layer, raster: Raster, messages: usize) -> Request {
    Request { layer, servers: Servers::All, sender: None, raster, messages, seed: 1 }
}

fn coverage() {
    let terrain = terrain();
    let progress = Progress::default();
    let raster = Raster::new(ROUND_DIABLO, Projection::Geographic, 1024, 1024);
    let grid = Raster::new(ROUND_DIABLO, Projection::Geographic, 5, 6);
    let thirty: Vec<_> = (0..30).map(|cell| grid.centre_of(cell)).collect();
    for (name, sites, model) in [
        ("1 site", &[DIABLO][..], "delta-bullington"),
        ("30 sites", &thirty, "delta-bullington"),
        ("1 site, ITM", &[DIABLO], "itm"),
    ] {
        let mut plan = with(
            Plan::default(),
            &format!(
                "radio.frequency_mhz=868 companion.height_m=2 links.max_range_km=50 links.source=observed links.model={model}"
            ),
        );
        for &site in sites.iter() {
            plan.add_node(Node::new("Site", Role::Repeater, Some(site)));
        }
        let subject = Subject::new(build(&plan, &terrain), Layer::Margin, &progress).unwrap();
        let request = request(Layer::Margin, raster, 0);
        let [one, two] = [1, 2].map(|threads| {
            median(threads, 3, || drop(Coverage::uncached().map(&subject, None, &request, &progress).unwrap()))
        });
        println!("{name:24} {:9.0} ms; on two threads {:.0} ms", one * 1e3, two * 1e3);
    }

    let profile = |number: u64| {
        let start = DIABLO.moved(360.0 * Key::for_trial(1, number).uniform(), Metres(25e3));
        let heights = (0..=1000).map(|step| {
            Some(terrain.height_at(start.moved(start.bearing_to(DIABLO), Metres(50.0 * f64::from(step))))?.0 as f32)
        });
        Profile { step: Metres(50.0), heights: heights.collect::<Option<_>>().unwrap() }
    };
    let profiles: Vec<_> = (0..200).map(profile).collect();
    let seconds = median(1, 101, || {
        profiles.iter().for_each(|profile| {
            _ = black_box(Itm::new(black_box(&Conditions::default())).loss(profile, [Metres(10.0), Metres(2.0)]))
        })
    });
    println!("{:24} {:9.2} µs", "ITM, one 50 km path", seconds * 1e6 / 200.0);
}

fn links() {
    let terrain = with_land_cover();
    let mut scattered = with(Plan::default(), "radio.preset=us");
    let land = Raster::new(ALL_TERRAIN, Projection::Geographic, 2000, 3000);
    let spots = (0..).map(|number| land.centre_of(Key::for_trial(2, number).below(6_000_000) as usize));
    for spot in spots.filter(|&spot| terrain.height_at(spot).is_some_and(|height| height.0 > 0.0)).take(2000) {
        scattered.add_node(Node::new("Spot", Role::Repeater, Some(spot)));
    }
    for (name, plan) in [("links, Bay Area", bay_area()), ("links, 2,000 nodes", scattered)] {
        println!("{name:24} {:9.0} ms", 1e3 * median(1, 3, || drop(build(&plan, &terrain))));
    }
}

/// What the window's worker does for each step of a drag, before it sharpens anything.
fn drag() {
    let terrain = with_land_cover();
    let progress = Progress::default();
    let mut plan = bay_area();
    let raster = Raster::with_cells(Area { south: 36.8, west: -122.9, north: 38.2, east: -121.1 }, 8000);
    let mut network = build(&plan, &terrain);
    let id = plan.find("Repeater 009").unwrap().id;
    for (name, layer, trials) in [
        ("links and margin", Layer::Margin, 0),
        ("then first delivery", Layer::Margin, 2),
        ("links and delivery map", Layer::Delivery, 2),
    ] {
        let mut coverage = Coverage::default();
        let seconds = median(2, 21, || {
            plan.change_node(id, |node| {
                node.position = node.position.map(|position| position.moved(90.0, Metres(50.0)))
            });
            network = Arc::new(Network::update(Some(&network), Arc::new(plan.clone()), &terrain, &progress).unwrap());
            let mut run = (trials > 0)
                .then(|| Run::new(Arc::clone(&network), 1, DisabledMechanisms::default(), &progress).unwrap());
            for run in run.iter_mut() {
                run.complete(Some(trials), &progress).unwrap();
            }
            let subject = Subject { network: Arc::clone(&network), scenario: run.map(|run| run.scenario) };
            black_box(ridgehop::render::paint(
                &coverage.map(&subject, None, &request(layer, raster, 18), &progress).unwrap(),
                4,
            ));
        });
        println!("drag: {name:24} {:4.0} ms", seconds * 1e3);
    }
}

fn transfers() {
    for (name, settings) in [
        ("reference", "client.bytes=1048576 client.transport=windowed"),
        ("reference", "client.bytes=1048576"),
        ("routing", ""),
        ("50000", ""),
    ] {
        let plan = Plan::load(format!("{}/scenarios/service-{name}.ron", env!("CARGO_MANIFEST_DIR")).as_ref()).unwrap();
        let network = build(&with(plan, settings), &Terrain::default());
        let mut events = 0;
        let options = RunOptions { seed: 1, trials: Some(1), ..RunOptions::default() };
        let seconds = median(1, 21, || {
            events =
                ridgehop::study::trials::transfers::run(&network, &options, &Progress::default()).unwrap().report.events
        });
        println!(
            "transfers: {name} {settings}: {:.1} ms, {:.0} million events a second",
            seconds * 1e3,
            events as f64 / seconds / 1e6
        );
    }
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, fn()); 6] = [
        ("simulation", simulation),
        ("scale", scale),
        ("coverage", coverage),
        ("links", links),
        ("drag", drag),
        ("transfers", transfers),
    ];
    for (_, part) in parts.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        part();
    }
}
