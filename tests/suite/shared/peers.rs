//! The same workloads as other simulators ran. Their figures are read from the reference's own tables.

use serde_json::Value;

use super::shared;
use crate::support::{Folder, assert_near};

const SETTINGS: &str = "--set links.source=observed --set radio.frequency_mhz=869.618 --set radio.bandwidth_khz=62.5 --set radio.sf=8 \
    --set radio.cr=8 --set traffic.hash_size=3 --set repeater.duty_percent=50 --set channel.fading_db=0 --set channel.error_curve_db=0";

fn run(workload: &str, options: &str) -> Value {
    let (folder, tables) = (Folder::new(), shared(&format!("bench/{workload}")).display().to_string());
    folder
        .result(&format!("import {tables}/nodes.csv {tables}/links.csv {tables}/messages.csv -o plan.ron {SETTINGS}"));
    folder.result(&format!("run plan.ron {options}"))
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
            let (delivery, shares) =
                (result["delivery"]["mean"].as_f64().unwrap(), published(&format!("| {workload} {channel} |")));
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
        let (delivery, collided) =
            (result["delivery"]["mean"].as_f64().unwrap(), percent(&result, &["no_lock", "corrupted"]));
        println!("{workload} txdelay {delay}: delivery {delivery:.3}, collided {collided:.1}%");
        assert_near(delivery, published(&start)[1], 0.02);
        assert_near(collided, their_collided, 3.0);
    }
}
