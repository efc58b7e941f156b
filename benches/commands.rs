//! Times every command, with its defaults, on four plans.
//!
//! `RIDGEHOP_SHARED` names the reference data. Words after `--` pick the rows that start with them. Needs GNU `time`.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

mod plans;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use ridgehop::geo::LatLon;
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, NodeId, Plan};
use ridgehop::units::Metres;
use serde_json::json;

use self::plans::Workload;

/// Each row's label and arguments. `PLAN` is the workload, and other capitals stand for places in it.
const COMMANDS: &[(&str, &str)] = &[
    ("check", "check PLAN"),
    ("airtime", "airtime --bytes 50"),
    ("decode", "decode 14341200004200aa00bb1122334455"),
    ("completions", "completions bash"),
    ("links", "links PLAN"),
    ("export", "export PLAN -o nodes.xlsx"),
    ("import", "import nodes.xlsx -o imported.ron --replace"),
    ("variant", "variant OTHER keep before"),
    ("path", "path FROM TO --plan PLAN"),
    ("reach", "reach PLAN SPOT"),
    ("track", "track PLAN walk.gpx -o walking.ron"),
    ("touch", "touch PLAN walk.gpx"),
    ("download --dry-run", "download PLAN --dry-run"),
    ("run", "run PLAN"),
    ("run --trials 32", "run PLAN --trials 32"),
    ("run --seeds 1..4 --trials 8", "run PLAN --seeds 1..4 --trials 8 --output-dir runs"),
    ("merge", "merge runs --output-dir merged"),
    ("repeat", "repeat REPORT"),
    ("coverage", "coverage PLAN -o map.png"),
    ("coverage --range-km 50", "coverage PLAN -o map.png --range-km 50"),
    ("coverage, delivery", "coverage PLAN -o map.png --layer delivery --size 400"),
    ("coverage, delivery-from", "coverage PLAN -o map.png --layer delivery-from --size 400"),
    ("why", "why PLAN FROM TO"),
    ("trace", "trace PLAN --events events.csv --capture frames.pcapng"),
    ("report", "report PLAN -o report.html"),
    ("checkup", "checkup PLAN"),
    ("compare", "compare PLAN OTHER"),
    ("worth", "worth PLAN"),
    ("stress", "stress PLAN"),
    ("resilience", "resilience PLAN"),
    ("usage", "usage PLAN"),
    ("regions --propose", "regions PLAN --propose"),
    ("preset", "preset PLAN sf=8"),
    ("tune --seconds 10", "tune PLAN --seconds 10"),
    ("calibrate", "calibrate PLAN"),
    ("replay", "replay keyed.ron 01 --from packets.json"),
    ("site at", "site at PLAN SPOT"),
    ("site connect", "site connect apart.ron FROM Far"),
    ("site cover", "site cover PLAN --bounds BOX"),
    ("site best", "site best PLAN --bounds BOX"),
    ("energy", "energy PLAN"),
    ("solar", "solar PLAN"),
    ("protocols", "protocols PLAN"),
    ("packets, AODV", "packets PLAN --set protocol=aodv"),
    ("routes, OLSR", "routes PLAN FROM --set protocol=olsr"),
    ("fidelity", "fidelity PLAN"),
];

/// The words that stand for parts of one workload, and the files that some commands read.
fn prepare(workload: &Workload) -> Vec<(&'static str, String)> {
    let mut plan = Plan::load(&workload.plan).unwrap();
    let folder = workload.folder.path();
    let mut repeaters = plan.nodes().iter().filter(|node| node.role == Role::Repeater && node.position.is_some());
    let [from, to] = [1, 5].map(|skipped| repeaters.nth(skipped).unwrap().clone());
    let towards = |bearing, km| from.position.unwrap().moved(bearing, Metres::from_km(km));
    let text = |LatLon { lat, lon }| format!("{lat:.5},{lon:.5}");
    let steps = (0..100).map(|step| towards(20.0, 0.1 * f64::from(step)));
    let points: String = steps.map(|LatLon { lat, lon }| format!(r#"<trkpt lat="{lat}" lon="{lon}"/>"#)).collect();
    fs::write(folder.join("walk.gpx"), format!("<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")).unwrap();
    let mut apart = plan.clone();
    apart.add_node(Node::new("Far", Role::Repeater, Some(towards(100.0, 30.0))));
    apart.save(&folder.join("apart.ron")).unwrap();
    save_packet(plan.clone(), [from.id, to.id], folder);
    plan.set("repeater.tx_delay", "1").unwrap();
    plan.save(&folder.join("other.ron")).unwrap();
    vec![
        ("PLAN", "plan.ron".into()),
        ("OTHER", "other.ron".into()),
        ("REPORT", "runs/run-0001.json".into()),
        ("FROM", from.name.clone()),
        ("TO", to.name.clone()),
        ("SPOT", text(towards(45.0, 3.0))),
        ("BOX", format!("{},{}", text(towards(225.0, 12.0)), text(towards(45.0, 17.0)))),
    ]
}

/// An advert of one node as the other heard it, and a plan that knows both by their keys.
fn save_packet(mut plan: Plan, ends: [NodeId; 2], folder: &Path) {
    let keys = ["ab", "cd"].map(|byte| byte.repeat(32));
    for (id, key) in ends.into_iter().zip(&keys) {
        plan.change_node(id, |node| node.public_key = Some(key.clone().try_into().unwrap()));
    }
    plan.save(&folder.join("keyed.ron")).unwrap();
    let frame = format!("1100{}{}02", keys[0], "00".repeat(68));
    let time = "2026-03-27T21:00:00Z";
    let copy = json!({ "observer_id": keys[1], "timestamp": time, "path_json": "[]" });
    let packet = json!({ "hash": "0100000000000000", "raw_hex": frame, "first_seen": time, "observations": [copy] });
    fs::write(folder.join("packets.json"), json!({ "packets": [packet] }).to_string()).unwrap();
}

/// Seconds of processor time and the peak resident size, or a dash if the command does not apply to this plan.
fn measure(workload: &Workload, words: &[(&str, String)], arguments: &'static str) -> String {
    let folder = workload.folder.path();
    let meant = |word: &'static str| words.iter().find(|(name, _)| *name == word).map_or(word, |(_, meaning)| meaning);
    let mut command = Command::new("time");
    command.args(["-f", "%U %S %M", "-o", "used", env!("CARGO_BIN_EXE_ridgehop"), "--offline"]);
    command.args(arguments.split(' ').map(meant)).current_dir(folder).env("RIDGEHOP_HOME", folder.join("home"));
    for terrain in &workload.terrain {
        command.arg("--terrain").arg(terrain);
    }
    let output = command.stdout(Stdio::null()).output().unwrap();
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        eprintln!("{arguments}, {}: {}", workload.name, complaint.lines().last().unwrap_or_default());
        return "–".into();
    }
    let [user, system, peak_kib] = plans::figures_in(&folder.join("used"));
    format!("{:.1} s, {:.0} MiB", user + system, peak_kib / 1024.0)
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let workloads = plans::all();
    let words: Vec<_> = workloads.iter().map(prepare).collect();
    let names: Vec<_> = workloads.iter().map(|workload| workload.name).collect();
    println!("| Command | {} |\n|---|{}", names.join(" | "), "--:|".repeat(names.len()));
    for (label, arguments) in COMMANDS {
        if wanted.is_empty() || wanted.iter().any(|word| label.starts_with(word)) {
            let cells = workloads.iter().zip(&words).map(|(workload, words)| measure(workload, words, arguments));
            println!("| `{label}` | {} |", cells.collect::<Vec<_>>().join(" | "));
        }
    }
}
