//! The plans on which every command and every action of the window is timed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::http::Client;
use ridgehop::import::{Filter, Import};
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{Node, NodeId, ObservedLink, Plan};
use ridgehop::terrain::{DEFAULT_TILE_URL, Library};
use ridgehop::units::Metres;
use tempfile::TempDir;

/// The reference terrain, in whole degrees.
const LATITUDES: std::ops::Range<u32> = 36..39;
const WEST_LONGITUDES: std::ops::Range<u32> = 122..124;

pub struct Workload {
    pub name: &'static str,
    pub plan: PathBuf,
    /// Elevation and land cover; none if the bundled terrain serves.
    pub terrain: Vec<PathBuf>,
    /// Holds the plan, and is deleted with it.
    pub folder: TempDir,
}

pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RIDGEHOP_SHARED").expect("RIDGEHOP_SHARED names the reference data")).join(path)
}

/// The numbers that GNU `time` wrote.
pub fn figures_in<const N: usize>(path: &Path) -> [f64; N] {
    let text = fs::read_to_string(path).unwrap();
    Vec::from_iter(text.split_whitespace().map(|figure| figure.parse().unwrap())).try_into().unwrap()
}

pub fn bay_area() -> Plan {
    let tables = ["nodes", "observed_links"].map(|table| shared(&format!("data/bay-area/{table}.csv")));
    let mut plan = Import::read(&tables).unwrap().try_on(&Plan::default(), &Filter::default()).unwrap().0;
    plan.set("radio.preset", "us").unwrap();
    plan
}

/// Its elevation, and then its land cover.
pub fn bay_area_terrain() -> Vec<PathBuf> {
    vec![shared("data/terrain"), shared("data/land-cover/bay-area.tif")]
}

/// The Bay Area with more repeaters, each on land within 5 km of one of its nodes, until there are `count` nodes.
pub fn denser(bay_area: &Plan, count: usize) -> Plan {
    let mut library = Library::new(Arc::new(Client::new(None, true)), DEFAULT_TILE_URL);
    library.add_path(&shared("data/terrain")).unwrap();
    library.read_files(&Network::tiles_needed(bay_area)).unwrap();
    let terrain = library.terrain();
    let sites: Vec<LatLon> = bay_area.nodes().iter().filter_map(|node| node.position).collect();
    let near_one = |key: Key| {
        let site = sites[key.below(sites.len() as u64) as usize];
        site.moved(360.0 * key.with(1).uniform(), Metres::from_km(5.0 * key.with(2).uniform().sqrt()))
    };
    let spots = (0..).map(|number| near_one(Key::for_trial(3, number)));
    let on_land = spots.filter(|&spot| terrain.height_at(spot).is_some_and(|height| height.0 > 0.0));
    let mut plan = bay_area.clone();
    for (number, spot) in (bay_area.nodes().len()..count).zip(on_land) {
        plan.add_node(Node::new(format!("Extra {number}"), Role::Repeater, Some(spot)));
    }
    plan
}

pub fn all() -> Vec<Workload> {
    let example = Plan::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/cumberland-ridges.ron")).unwrap();
    let bay_area = bay_area();
    let ground = tempfile::tempdir().unwrap();
    vec![
        saved("Example", &example, Vec::new(), tempfile::tempdir().unwrap()),
        saved("Bay Area", &bay_area, bay_area_terrain(), tempfile::tempdir().unwrap()),
        saved("500 nodes", &denser(&bay_area, 500), bay_area_terrain(), tempfile::tempdir().unwrap()),
        saved("Ten times", &ten_times(&bay_area, ground.path()), vec![ground.path().to_owned()], ground),
    ]
}

fn saved(name: &'static str, plan: &Plan, terrain: Vec<PathBuf>, folder: TempDir) -> Workload {
    let path = folder.path().join("plan.ron");
    plan.save(&path).unwrap();
    Workload { name, plan: path, terrain, folder }
}

/// The mesh and its ground laid out five by two. Outside the original, each node stands up to 300 m from its place.
fn ten_times(original: &Plan, ground: &Path) -> Plan {
    let mut plan = original.clone();
    for copy in 0..10 {
        let north = copy / 5 * LATITUDES.len() as u32;
        let east = copy % 5 * WEST_LONGITUDES.len() as u32;
        for (lat, lon) in LATITUDES.flat_map(|lat| WEST_LONGITUDES.map(move |lon| (lat, lon))) {
            let tile = fs::read(shared(&format!("data/terrain/N{lat}W{lon}.hgt"))).unwrap();
            fs::write(ground.join(format!("N{}W{}.hgt", lat + north, lon - east)), tile).unwrap();
        }
        if copy == 0 {
            continue;
        }
        let add = |node: &Arc<Node>| {
            let key = Key::for_trial(copy.into(), node.id.0.into());
            let position = node.position.map(|LatLon { lat, lon }| {
                LatLon { lat: lat + f64::from(north), lon: lon + f64::from(east) }
                    .moved(360.0 * key.uniform(), Metres(300.0 * key.with(1).uniform()))
            });
            plan.add_node(Node::new(format!("{} {copy}", node.name), node.role, position))
        };
        let ids: Vec<NodeId> = original.nodes().iter().map(add).collect();
        let renamed = |id| ids[original.index_of(id).unwrap()];
        let links = original.observed_links.iter();
        Arc::make_mut(&mut plan.observed_links).extend(links.map(|link| ObservedLink {
            from: renamed(link.from),
            to: renamed(link.to),
            ..*link
        }));
    }
    plan
}
