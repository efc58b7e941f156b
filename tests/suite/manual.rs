//! The manual's examples work, and it names every setting.

use ridgehop::plan::{
    BalancerKey, BridgeKey, ChannelKey, ClientKey, Key, LinksKey, MacKey, MobilityKey, NodeKey, RadioKey, RoutingKey,
    ServerKey, TrafficKey, TrialKey, WireKey,
};

use crate::support::{Folder, assert_near};

fn example<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}")).unwrap().1.split_once("```").unwrap().0.trim()
}

#[test]
fn every_setting_has_a_row() {
    let names =
        [RadioKey::NAMES, NodeKey::NAMES, LinksKey::NAMES, ChannelKey::NAMES, TrafficKey::NAMES, TrialKey::NAMES];
    let wired = [WireKey::NAMES, BridgeKey::NAMES, BalancerKey::NAMES, ServerKey::NAMES, ClientKey::NAMES];
    let routed = [RoutingKey::NAMES, MacKey::NAMES, MobilityKey::NAMES];
    for name in [names.concat(), routed.concat(), wired.concat()].concat() {
        assert!(include_str!("../../docs/settings.md").contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn the_example_files_are_read() {
    let folder = Folder::new();
    folder.write("plan.ron", example(include_str!("../../docs/plan-format.md"), "ron"));
    assert_eq!(folder.result("run plan.ron --trials 2")["nodes"].as_array().unwrap().len(), 3);
    folder.write("nodes.csv", example(include_str!("../../docs/import.md"), "csv"));
    folder.result("import nodes.csv -o new.ron");
    assert_near(folder.result("check new.ron")["nodes"][0]["height_m"].as_f64().unwrap(), 9.144, 1e-9);
    folder.write("cases.jsonl", example(include_str!("../../docs/cli.md"), "json"));
    assert_eq!(folder.result("loss cases.jsonl")["cases"][0]["id"], "ridge");
}

#[test]
fn the_wired_examples_are_read() {
    let folder = Folder::new();
    folder.write("bridge.ron", example(include_str!("../../docs/wires.md"), "ron"));
    assert_eq!(folder.result("check bridge.ron --effective")["bridges"][0]["wire"]["down"]["delay_ms"], 5.0);
    folder.write("service.ron", example(include_str!("../../docs/services.md"), "ron"));
    assert_eq!(
        folder.result("run service.ron --trials 1 --set clients.homes.count=20")["transfers"].as_array().unwrap().len(),
        70
    );
}
