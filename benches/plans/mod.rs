//! The three plans on which every command and every action of the window is timed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::import::{Filter, Import};
use ridgehop::keyed::Key;
use ridgehop::plan::{Node, NodeId, ObservedLink, Plan};
use ridgehop::units::Metres;
use tempfile::TempDir;

/// The reference terrain, in whole degrees.
const LATITUDES: std::ops::Range<u32> = 36..39;
const WEST_LONGITUDES: std::ops::Range<u32> = 122..124;

pub struct Workload {
    pub name: &'static str,
    pub plan: PathBuf,
    /// A folder of elevation files, unless the bundled terrain serves.
    pub terrain: Option<PathBuf>,
    /// Holds the plan, and is deleted with it.
    pub folder: TempDir,
}

pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RIDGEHOP_SHARED").expect("RIDGEHOP_SHARED names the reference data")).join(path)
}

pub fn all() -> Vec<Workload> {
    let example = Plan::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/cumberland-ridges.ron")).unwrap();
    let tables = ["nodes", "observed_links"].map(|table| shared(&format!("data/bay-area/{table}.csv")));
    let mut bay_area = Import::read(&tables).unwrap().try_on(&Plan::default(), &Filter::default()).unwrap().0;
    bay_area.set("radio.preset", "us").unwrap();
    let ground = tempfile::tempdir().unwrap();
    vec![
        saved("Example", &example, None, tempfile::tempdir().unwrap()),
        saved("Bay Area", &bay_area, Some(shared("data/terrain")), tempfile::tempdir().unwrap()),
        saved("Ten times", &ten_times(&bay_area, ground.path()), Some(ground.path().to_owned()), ground),
    ]
}

fn saved(name: &'static str, plan: &Plan, terrain: Option<PathBuf>, folder: TempDir) -> Workload {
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
