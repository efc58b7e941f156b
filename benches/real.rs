//! Times whole commands on real, dense and very large meshes, beside another build if `RIDGEHOP_EARLIER` names one.
//!
//! `RIDGEHOP_SHARED` names the reference data. Words after `--` pick the rows that start with them. Needs GNU `time`.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod plans;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ridgehop::choice::Choice;
use ridgehop::keyed::Key;

/// A run is stopped after this many seconds.
const PATIENCE: &str = "300";

#[derive(Clone, Copy)]
enum Mesh {
    BayArea,
    /// So many nodes on the Bay Area's ground.
    Dense(usize),
    /// So many nodes with a fixed range of 5 km, and ten neighbours each on average.
    Sparse(usize),
}

const ROWS: [(&str, Mesh, &str); 9] = [
    ("Bay Area run", Mesh::BayArea, "run plan.ron"),
    ("Bay Area coverage", Mesh::BayArea, "coverage plan.ron -o map.png"),
    ("Bay Area report", Mesh::BayArea, "report plan.ron -o report.html"),
    ("500 nodes, worth", Mesh::Dense(500), "worth plan.ron"),
    ("500 nodes, tune for 10 s", Mesh::Dense(500), "tune plan.ron --seconds 10"),
    ("2,000 nodes, links alone", Mesh::Dense(2000), "check plan.ron"),
    ("2,000 nodes, one trial", Mesh::Dense(2000), "run plan.ron --trials 1"),
    ("10,000 sparse nodes, report", Mesh::Sparse(10_000), "report plan.ron -o report.html"),
    ("20,000 sparse nodes, check", Mesh::Sparse(20_000), "check plan.ron"),
];

fn dense_table(count: usize) -> String {
    let plan = plans::denser(&plans::bay_area(), count);
    let rows = plan.nodes().iter().filter_map(|node| {
        let position = node.position?;
        Some(format!("{},{},{},{}\n", node.name, position.lat, position.lon, node.role.name()))
    });
    rows.collect()
}

fn sparse_table(count: usize) -> String {
    const KM2_FOR_EACH: f64 = 7.85;
    const KM_IN_DEGREE: [f64; 2] = [111.2, 88.0];
    let side_km = (count as f64 * KM2_FOR_EACH).sqrt();
    let row = |number: usize| {
        let key = Key::for_trial(4, number as u64);
        let lat = 36.0 + side_km * key.uniform() / KM_IN_DEGREE[0];
        let lon = -100.0 + side_km * key.with(1).uniform() / KM_IN_DEGREE[1];
        format!("Node {number},{lat:.5},{lon:.5},repeater\n")
    };
    (0..count).map(row).collect()
}

/// Each build imports the mesh for itself, since an earlier one may not read today's plans.
fn import(program: &Path, mesh: Mesh, folder: &Path) {
    let table = |rows: String| {
        let path = folder.join("nodes.csv");
        fs::write(&path, format!("name,lat,lon,role\n{rows}")).unwrap();
        vec![path]
    };
    let mut command = Command::new(program);
    command.args(["--offline", "import", "-o", "plan.ron", "--set", "radio.preset=us"]);
    match mesh {
        Mesh::BayArea => {
            command.args(["nodes", "observed_links"].map(|name| plans::shared(&format!("data/bay-area/{name}.csv"))))
        }
        Mesh::Dense(count) => command.args(table(dense_table(count))),
        Mesh::Sparse(count) => command.args(table(sparse_table(count))).args(["--set", "links.model=fixed-range"]),
    };
    assert!(command.current_dir(folder).env("RIDGEHOP_HOME", folder).output().unwrap().status.success());
}

fn measure(program: &Path, terrain: &[PathBuf], mesh: Mesh, arguments: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    import(program, mesh, folder);
    let mut command = Command::new("time");
    command.args(["-q", "-f", "%U %S %e %M", "-o", "used", "timeout", PATIENCE]).arg(program).arg("--offline");
    command.args(arguments.split(' ')).current_dir(folder).env("RIDGEHOP_HOME", folder);
    for path in terrain {
        command.arg("--terrain").arg(path);
    }
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    let [user, system, clock, peak_kib] = plans::figures_in(&folder.join("used"));
    let ending = if status.success() { "" } else { ", unfinished" };
    format!("{:.1} CPU s, {clock:.1} s, {:.0} MiB{ending}", user + system, peak_kib / 1024.0)
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let earlier = std::env::var_os("RIDGEHOP_EARLIER").map(PathBuf::from);
    let terrain = plans::bay_area_terrain();
    println!("| Work | This build | Earlier build |\n|---|--:|--:|");
    for (label, mesh, arguments) in ROWS {
        if wanted.is_empty() || wanted.iter().any(|word| label.starts_with(word)) {
            let ours = measure(Path::new(env!("CARGO_BIN_EXE_ridgehop")), &terrain, mesh, arguments);
            // The first release reads no land cover.
            let theirs = earlier.as_ref().map(|earlier| measure(earlier, &terrain[..1], mesh, arguments));
            println!("| {label} | {ours} | {} |", theirs.unwrap_or_default());
        }
    }
}
