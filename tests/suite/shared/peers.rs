//! The same workloads as other simulators ran. Their figures are read from the reference's own tables.

use serde_json::Value;

use super::shared;
use crate::support::{Folder, assert_near};

const SETTINGS: &str = "--set links.source=observed --set radio.frequency_mhz=869.618 --set radio.bandwidth_khz=62.5 --set radio.sf=8 \
    --set radio.cr=8 --set traffic.hash_size=3 --set repeater.duty_percent=50 --set channel.fading_db=0 --set channel.error_curve_db=0";

fn run(workload: &str, options: &str) -> Value {
    let folder = Folder::new();
    let tables = shared(&format!("bench/{workload}")).display().to_string();
    folder
        .result(&format!("import {tables}/nodes.csv {tables}/links.csv {tables}/messages.csv -o plan.ron {SETTINGS}"));
    folder.result(&format!("run plan.ron {options}"))
}

/// A folder with the town on the soft channel, as `town.ron`.
fn town() -> Folder {
    let folder = Folder::new();
    let tables =
        ["nodes", "links", "messages"].map(|table| shared(&format!("bench/town/{table}.csv")).display().to_string());
    let settings = "links.source=observed radio.cr=8 traffic.hash_size=3 repeater.duty_percent=50 channel.model=classic channel.fading_db=2 channel.error_curve_db=2";
    folder.result(&format!("import {} -o town.ron --set {}", tables.join(" "), settings.replace(' ', " --set ")));
    folder
}

/// With about what 30 processor seconds buy, as a count so that the answer repeats.
fn tune_town(folder: &Folder, options: &str) -> Value {
    folder.result(&format!("tune town.ron -o tuned.ron --trials 200000 {options}"))
}

fn judge_town(folder: &Folder, redraw: bool) -> Value {
    folder.result(&format!("compare town.ron tuned.ron --trials 2000 --seed 9 --set redraw_listed={redraw}"))
}

fn points(figure: &Value) -> f64 {
    100.0 * figure["mean"].as_f64().unwrap()
}

#[test]
#[ignore = "needs the reference data"]
fn ten_changes_that_turn_no_repeater_off_gain_in_the_town() {
    let folder = town();
    let result = tune_town(&folder, "");
    let changes = result["changes"].as_array().unwrap();
    // Its links are observed, so its coverage is unknown.
    assert!(changes.len() <= 10 && changes.iter().all(|change| change["lever"] != "repeat"), "{changes:?}");
    let gain = points(&judge_town(&folder, true)["delivery_difference"]);
    println!("ten changes: {gain:+.1} points");
    // What ten gain if they are chosen from a climb of all settings, with half as many trials.
    assert!(gain >= 2.3);
}

#[test]
#[ignore = "needs the reference data"]
fn tuning_the_town_gains_what_it_should_on_fresh_trials() {
    let folder = town();
    let tune = |levers: &str| tune_town(&folder, &format!("--max-changes 1000 {levers}"));
    let judge = |redraw: bool| judge_town(&folder, redraw);

    tune("--levers tx_delay,rx_delay,flood_max");
    let [listed, redrawn] = [false, true].map(|redraw| points(&judge(redraw)["delivery_difference"]));
    println!("delays and hop limits: {listed:+.1} points on the listed messages, {redrawn:+.1} redrawn");
    // The search never sees the listed schedule, and gains a little less on it than on redrawn traffic.
    assert!(listed >= 3.0 && redrawn >= 3.6);

    // Its links are observed, so its coverage is unknown, and no repeater would be turned off otherwise.
    tune("--allow-coverage-loss");
    let effect = judge(true);
    let worst =
        effect["nodes"].as_array().unwrap().iter().map(|node| points(&node["delivery"]["gain"])).fold(0.0, f64::min);
    let gain = points(&effect["delivery_difference"]);
    let slower = effect["latency_p95_s"]["gain"]["mean"].as_f64().unwrap();
    println!("every lever: {gain:+.1} points, the worst node {worst:+.1}, p95 latency {slower:+.1} s");
    assert!(gain >= 8.0 && worst >= -5.0 && slower <= 0.0);
}

/// The first number of each later cell, in the first table row that starts with these cells.
fn published(start: &str) -> Vec<f64> {
    let text = std::fs::read_to_string(shared("bench/README.md")).unwrap();
    let row = text.lines().find_map(|line| line.strip_prefix(start)).unwrap();
    row.split('|').filter_map(|cell| cell.split_whitespace().next()?.replace(',', "").parse().ok()).collect()
}

fn percent(result: &Value, outcomes: &[&str]) -> f64 {
    100.0 * outcomes.iter().map(|name| result["outcomes"][name].as_f64().unwrap()).sum::<f64>()
        / result["receptions"]["mean"].as_f64().unwrap()
}

#[test]
#[ignore = "needs the reference data"]
fn the_classic_channel_gives_hopreachs_delivery_and_outcomes() {
    const OUTCOMES: [&str; 8] =
        ["relayed", "cannot_relay", "already_seen", "no_lock", "corrupted", "tx_busy", "weak_signal", "path_full"];
    for (workload, trials) in [("town", 2000), ("town-light", 2000), ("country", 100)] {
        for (channel, width) in [("hard", 0), ("soft", 2)] {
            let result = run(
                workload,
                &format!(
                    "--trials {trials} --set channel.model=classic --set channel.fading_db={width} --set channel.error_curve_db={width}"
                ),
            );
            let delivery = result["delivery"]["mean"].as_f64().unwrap();
            let shares = published(&format!("| {workload} {channel} |"));
            let worst = OUTCOMES
                .iter()
                .zip(&shares)
                .map(|(name, share)| (percent(&result, &[name]) - share).abs())
                .fold(0.0, f64::max);
            println!("{workload} {channel}: delivery {delivery:.4}, outcome shares within {worst:.2} points");
            assert_near(delivery, published(&format!("| {workload} | {channel} |"))[1], 0.01);
            assert!(shares.len() == OUTCOMES.len() && worst <= 1.5);
        }
    }
}

#[test]
#[ignore = "needs the reference data"]
fn the_physical_channel_set_like_theirs_gives_the_real_firmwares_delivery_and_collisions() {
    for (workload, delay) in
        ["town", "town-light"].into_iter().flat_map(|workload| ["0.2", "0.5", "1.5"].map(|delay| (workload, delay)))
    {
        // Their capture margin is 6 dB or 3 dB, by when the interferer starts.
        let result = run(
            workload,
            &format!(
                "--trials 2000 --set repeater.tx_delay={delay} --set channel.capture_db=4.5 --without sensing_delay,receiver_lock"
            ),
        );
        let start = format!("| {workload} | {delay} |");
        let text = std::fs::read_to_string(shared("bench/README.md")).unwrap();
        let their_collided: f64 =
            text.lines().find(|line| line.starts_with(&start)).unwrap().split(" / ").nth(1).unwrap().parse().unwrap();
        let delivery = result["delivery"]["mean"].as_f64().unwrap();
        let collided = percent(&result, &["no_lock", "corrupted"]);
        println!("{workload} txdelay {delay}: delivery {delivery:.3}, collided {collided:.1}%");
        assert_near(delivery, published(&start)[1], 0.02);
        assert_near(collided, their_collided, 3.0);
    }
}
