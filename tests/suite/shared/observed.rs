//! A real mesh's packets, replies and links.

use ridgehop::import::Import;
use ridgehop::meshcore::wire::WireFrame;
use ridgehop::study::research::decode::decode;
use serde_json::{Value, json};

use super::{rows, shared};
use crate::support::Folder;

fn paths(folder: &str, names: &[&str]) -> String {
    names
        .iter()
        .map(|name| shared(&format!("data/{folder}/{name}")).display().to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
#[ignore = "needs the reference data"]
fn every_real_frame_and_region_code_decodes_as_listed() {
    let frames = rows("data/packets.csv");
    assert_eq!(frames.len(), 376);
    for row in frames {
        let decoded = json!(decode(&WireFrame::from_hex(&row["raw_hex"]).unwrap(), &[]));
        for field in ["route_type", "payload_type", "hash_size", "hop_count", "payload_bytes", "hash"] {
            assert_eq!(decoded[field].to_string().trim_matches('"'), row[field], "{field} of {}", row["raw_hex"]);
        }
        assert_eq!(decoded["advert"]["name"].is_string(), row["payload_type"] == "4");
    }
    for row in rows("vectors/transport_codes.csv") {
        let header = row["payload_type"].parse::<u8>().unwrap() << 2;
        let code = row["code"].parse::<u16>().unwrap().swap_bytes();
        let frame = WireFrame::from_hex(&format!("{header:02x}{code:04x}000000{}", row["payload_hex"])).unwrap();
        assert_eq!(decode(&frame, &["elsewhere".into(), row["region"].clone()]).region.as_ref(), Some(&row["region"]));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn every_saved_reply_is_read() {
    let read = |name: &str| Import::read(&[shared(&format!("data/corescope/{name}.json"))]).unwrap().survey;
    let packets = read("packets");
    let one = read("packets_hash");
    assert_eq!(
        [read("nodes").nodes.len(), read("observers").observers.len(), packets.packets.len(), packets.unreadable],
        [229, 31, 459, 1]
    );
    assert_eq!(
        [
            one.packets[0].observer_count(),
            read("older/packets_hash").packets[0].observer_count(),
            read("older/nodes").nodes.len()
        ],
        [22, 22, 5]
    );
    assert!(
        ["nodes_pubkey_reach", "nodes_pubkey_neighbors", "analytics_neighbor-graph"]
            .iter()
            .all(|name| read(name).links.len() > 20)
    );
    assert!(
        read("scope-stats").regions.is_empty()
            && read("older/packets").packets.len() == 4
            && read("older/observers").observers.len() == 31
    );
}

#[test]
#[ignore = "needs the reference data"]
fn calibration_is_ahead_of_every_baseline() {
    let folder = Folder::new();
    folder.result(&format!(
        "import {} -o bay.ron --set radio.preset=us",
        paths("bay-area", &["nodes.csv", "observed_links.csv"])
    ));
    let report = folder.result(&format!("calibrate bay.ron --terrain {}", shared("data/terrain").display()));
    println!(
        "by link {}\nby node {}\n{} to {}",
        report["by_link"], report["by_node"], report["uncalibrated"], report["calibrated"]
    );
    let area = |held_out: &str, ranking: &str| report[held_out][ranking].as_f64().unwrap();
    assert!(["uncalibrated", "single_knife_edge", "distance_and_degree", "distance"].iter().all(|other| area(
        "by_link",
        "calibrated"
    ) > area(
        "by_link", other
    )));
    assert!(area("by_link", "calibrated") > 0.905 && area("by_node", "calibrated") >= area("by_node", "uncalibrated"));
    assert!(area("by_link", "uncalibrated") >= 0.92);
    assert!(["uncalibrated", "calibrated"].iter().all(|stage| report[stage]["decodable"].as_f64().unwrap() >= 0.8));
}

#[test]
#[ignore = "needs the reference data"]
fn replays_reach_the_observers_that_heard_and_the_load_is_the_observed_one() {
    let folder = Folder::new();
    let sources = paths("corescope", &["nodes.json", "observers.json", "packets.json"]);
    let terrain = format!("--terrain {}", shared("data/terrain").display());
    let mix = folder.result(&format!("import {sources} -o p.ron"))["traffic"].take();
    let run = folder.result(&format!("run p.ron {terrain} --trials 100 --set duration_s=3600"));
    println!(
        "observed {mix}\nsimulated: {} channel messages and {} adverts an hour",
        run["channel"]["messages"], run["adverts"]["sent"]
    );
    crate::support::assert_near(run["channel"]["messages"].as_f64().unwrap(), mix["channel"].as_f64().unwrap(), 3.0);
    let survey = Import::read(&[shared("data/corescope/packets.json")]).unwrap().survey;
    let hashes: Vec<_> =
        survey.packets.iter().filter(|packet| packet.sightings.len() > 1).map(|packet| &packet.hash).collect();
    assert_eq!(hashes.len(), 18);
    for links in ["proven", "plan", "both"] {
        let replays: Vec<Value> = hashes
            .iter()
            .map(|hash| folder.result(&format!("replay p.ron {hash} --from {sources} --links {links} {terrain}")))
            .collect();
        let mean = |pointer: &str| {
            let figures: Vec<f64> = replays.iter().filter_map(|replay| replay.pointer(pointer)?.as_f64()).collect();
            figures.iter().sum::<f64>() / figures.len() as f64
        };
        let [single, union, over] = ["/recall/mean", "/union_recall", "/over_prediction/mean"].map(mean);
        println!("{links}: recall {single:.3} in one trial and {union:.3} in any; over-prediction {over:.3}");
        assert!(links == "plan" || (union == 1.0 && single > 0.7));
    }
}
