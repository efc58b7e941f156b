//! Coarser models against finer ones, and against ns-3.
//!
//! The tables in `tests/ns3` hold the mean wait in seconds that ns-3 3.37 gave for the reference matrix, a row for
//! each trial of seed 1. `docs/how-it-works/fidelity.md` says how they were measured.

use std::path::Path;

use ridgehop::progress::Progress;
use ridgehop::study::research::fidelity::{ExternalScores, FidelityReport, LevelReport, candidates, fidelity};
use ridgehop::study::trials::levels::Level;
use ridgehop::terrain::Terrain;

use crate::support::{Folder, Mesh, assert_near, context, example, network};

fn level(report: &FidelityReport, level: Level) -> &LevelReport {
    report.levels.iter().find(|other| other.level == level).unwrap()
}

fn means(report: &FidelityReport, of: Level) -> Vec<f64> {
    level(report, of).scores.iter().map(|score| score.unwrap().mean).collect()
}

fn study(plan: &ridgehop::plan::Plan, sweep: &str, trials: usize) -> FidelityReport {
    let candidates = candidates(&[sweep.parse().unwrap()]).unwrap();
    fidelity(&network(plan, &Terrain::default()), &candidates, None, &context(trials, &Progress::default())).unwrap()
}

#[test]
fn each_radio_level_drops_its_mechanism() {
    // B starts during A's frame. R1 hears A much the louder, and only while A and B hear each other can B wait.
    let hidden = Mesh::new()
        .hears("R1", "A", 10.0)
        .hears("R1", "B", -5.0)
        .sends("A", 0)
        .sends("B", 200)
        .node("R1", "repeat=off");
    let report = study(&hidden.plan, "radio.cr=5,8", 2);
    let first = |report: &FidelityReport, of| means(report, of)[0];
    assert_eq!(
        [Level::NoSensing, Level::NoCapture, Level::Reachability].map(|of| first(&report, of)),
        [0.25, 0.0, 0.5]
    );
    let report = study(&hidden.clone().chain("A B").plan, "radio.cr=5,8", 2);
    assert_eq!([Level::NoFading, Level::NoSensing].map(|of| first(&report, of)), [1.0, 0.25]);
    let report =
        study(&Mesh::new().hears("B", "A", -9.9).sends("A", 0).set("channel.fading_db=4").plan, "radio.cr=5,8", 400);
    assert_near(first(&report, Level::Classic), 0.5, 0.07);
    assert_eq!((first(&report, Level::NoFading), report.pairs_told_apart, report.cheapest), (1.0, 0, None));
}

#[test]
fn reachability_cannot_rank_hop_limits_that_it_does_not_see() {
    let report = study(&Mesh::new().chain("A R1 R2 R3 B").sends("A", 0).plan, "repeater.flood_max=1..3", 4);
    assert_eq!((means(&report, Level::Physical), report.pairs_told_apart), (vec![0.5, 0.75, 1.0], 3));
    let graph = level(&report, Level::Reachability);
    assert_eq!((graph.rank_agreement.unwrap().mean, graph.keeps_ranking), (0.5, false));
    assert_near(graph.error.unwrap().mean, (1.0 + 1.0 / 3.0) / 3.0, 1e-9);
    assert!(report.cheapest.is_some_and(Level::has_frames));
}

#[test]
fn each_transfer_level_drops_its_mechanism() {
    let mut plan = example("service-reference");
    let settings = "clients.Clients.count=8 clients.Clients.gap_ms=0 servers.second.up.bandwidth_mbps=1000 wire.jitter_ms=10 \
        wire.loss_percent=0.5 server.service_ms=5";
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        plan.set(key, value).unwrap();
    }
    let report = study(&plan, "balancer.algorithm=round_robin,random", 100);
    let wait = |of| means(&report, of)[0];
    // Seventeen round trips of 4 ms; sixteen segments of 5 ms; and four clients to a server.
    assert_near(wait(Level::NoServiceTime), 0.068, 0.001);
    assert_near(wait(Level::NoQueues), 0.068 + 0.080, 0.001);
    assert_near(wait(Level::NoRetries), 0.008 + 0.320 - 0.0075, 0.001);
    // The handshake and the last segment each have a round trip, with the mean jitter of four wires.
    assert_near(wait(Level::Fluid), 0.320 + 2.0 * 0.024, 0.001);
    assert!(wait(Level::NoRetries) < wait(Level::NoJitter) && wait(Level::NoJitter) < wait(Level::StopAndWait));
    assert!(!level(&report, Level::NoQueues).keeps_ranking && level(&report, Level::Fluid).keeps_ranking);
}

#[track_caller]
fn against_ns3(case: &str) -> FidelityReport {
    let mut plan = example("service-reference");
    let changes = [
        ("far", "servers.second.both.delay_ms", "19"),
        ("slow", "servers.second.up.bandwidth_mbps", "0.064"),
        ("long", "client.bytes", "1048576"),
    ];
    for (_, key, value) in changes.iter().filter(|(word, ..)| case.contains(word)) {
        plan.set(key, value).unwrap();
    }
    // Its point-to-point links add two bytes to every packet.
    plan.set("client.header_bytes", "42").unwrap();
    let outside =
        ExternalScores::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/ns3/{case}.csv"))).unwrap();
    fidelity(&network(&plan, &Terrain::default()), &[], Some(&outside), &context(1, &Progress::default())).unwrap()
}

fn agrees_with_ns3(size: &str, tolerance: f64) {
    for case in ["near-fast", "near-slow", "far-fast", "far-slow"] {
        let report = against_ns3(&format!("{case}-{size}"));
        assert!(level(&report, Level::Windowed).error.unwrap().mean < tolerance, "{case}");
        for of in [Level::Windowed, Level::Fluid] {
            assert!(
                level(&report, of).rank_agreement.map_or(case == "near-fast", |rank| rank.mean == 1.0),
                "{case} {of:?}"
            );
        }
    }
}

#[test]
fn short_transfers_agree_with_ns3() {
    agrees_with_ns3("short", 0.01);
}

#[test]
#[ignore = "half a billion events"]
fn long_transfers_agree_with_ns3() {
    agrees_with_ns3("long", 0.08);
}

#[test]
fn the_command_takes_any_settings_as_candidates_and_refuses_bad_ones() {
    let folder = Folder::new();
    example("hidden-terminals").save(&folder.path("plan.ron")).unwrap();
    let result =
        folder.result("fidelity plan.ron --trials 4 --sweep radio.sf=7,9 --candidate radio.sf=8,repeater.tx_delay=2");
    assert_eq!(result["candidates"][0], serde_json::json!({"radio.sf": "8", "repeater.tx_delay": "2"}));
    assert_eq!(
        (result["levels"].as_array().unwrap().len(), result["reference_scores"].as_array().unwrap().len()),
        (6, 3)
    );
    assert!(folder.refusal("fidelity plan.ron --sweep radio.sf=7").contains("from 2 to 64"));
    assert!(folder.refusal("fidelity plan.ron --sweep radio.fs=7,8").contains("radio.fs=7"));
    assert!(folder.refusal("fidelity plan.ron --sweep traffic.channel_per_hour=0,1").contains("no score"));
    folder.write("scores.csv", "radio.sf=7,radio.sf=8\n0.5,0.4\n0.5,high\n");
    assert!(folder.refusal("fidelity plan.ron --reference scores.csv").contains("line 3"));
}

#[test]
fn a_screened_search_is_still_judged_on_the_plans_own_model() {
    let folder = Folder::new();
    example("hidden-terminals").save(&folder.path("plan.ron")).unwrap();
    let tune =
        |options: &str| folder.result(&format!("tune plan.ron --trials 600 --levers tx_delay,rx_delay {options}"));
    let plain = tune("");
    let screened = tune("--screen no_capture");
    assert_ne!(plain["convergence"], screened["convergence"]);
    let [plain, screened] = [plain, screened].map(|result| result["holdout"]["before"]["mean"].as_f64().unwrap());
    assert_near(screened, plain, 0.02);
}
