//! MeshCore bridges, on meshes whose halves cannot hear each other.

use ridgehop::plan::Outage;
use ridgehop::sim::PacketKind;
use ridgehop::study::graph::backbone::Backbone;
use ridgehop::terrain::Terrain;

use crate::support::{Mesh, assert_near, example, example_terrain, network, report};

fn joined(mut mesh: Mesh, from: &str, to: &str) -> Mesh {
    let from = mesh.id(from);
    let to = mesh.id(to);
    mesh.plan.add_bridge(from, to).unwrap();
    mesh
}

/// A and B, each beside one end of a bridge, with no relay delays.
fn hills(settings: &str) -> Mesh {
    joined(Mesh::new().chain("A R1").chain("R2 B").set("repeater.tx_delay=0").set(settings), "R1", "R2")
}

#[test]
fn a_sent_frame_crosses_after_its_time_on_the_wire_and_the_hold() {
    let played = hills("wire.bandwidth_mbps=0.008 wire.delay_ms=30").sends("A", 0).play();
    let near = played.sent("R1")[0].0;
    let far = played.sent("R2")[0];
    // 38 bytes and 6 of framing, at a millisecond each.
    assert_eq!((far.0.start - near.end).micros(), (44 + 30 + 500) * 1000);
    assert_eq!((far.1.hops, played.script().len(), played.trace.deliveries.len()), (2, 3, 3));
}

#[test]
fn a_received_frame_crosses_without_the_near_end_in_its_path() {
    let mesh =
        hills("bridge.source=rx bridge.hold_ms=0 wire.delay_ms=10").node("R1", "repeat=off").node("R2", "rx_delay=20");
    let played = mesh.sends("A", 0).play();
    assert_near(played.starts_ms("R2")[0], 508.928 + 10.0, 0.001);
    assert_eq!((played.sent("R2")[0].1.hops, played.sent("R1").len()), (1, 0));
}

#[test]
fn the_far_end_applies_its_gates_and_needs_power() {
    assert!(hills("").node("R2", "flood_max=1").sends("A", 0).play().sent("R2").is_empty());
    // Off as the frame arrives, and off while it is held.
    for (from_s, until_s) in [(0.0, 1.3), (1.2, 1.3)] {
        let mut mesh = hills("").sends("A", 0).sends("A", 5000);
        let node = mesh.id("R2");
        mesh.plan.outages.push(Outage { node, from_s, until_s: Some(until_s) });
        assert!(matches!(mesh.play().starts_ms("R2")[..], [start] if start > 5000.0));
    }
}

#[test]
fn a_direct_message_learns_a_route_across_and_then_follows_it() {
    let played = hills("traffic.known_routes_percent=0").texts("A", "B", 0).texts("A", "B", 60_000).play();
    let routed: Vec<_> = played
        .script()
        .into_iter()
        .filter(|frame| frame.1 == PacketKind::Text && frame.2)
        .map(|frame| frame.0)
        .collect();
    assert_eq!((routed, played.trace.confirmations.len()), (vec!["A", "R1", "R2"], 2));
}

#[test]
fn a_lossy_wire_is_not_retried_and_each_direction_has_its_own_settings() {
    let lossy =
        |from: &str| hills("").set("bridges.1.up.loss_percent=30").sends(from, 0).report(2000).delivery.unwrap().mean;
    assert_near(lossy("A"), (1.0 + 2.0 * 0.7) / 3.0, 0.02);
    assert_eq!(lossy("B"), 1.0);
}

#[test]
fn esp_now_reaches_every_peer_but_no_frame_is_passed_on_to_a_third() {
    let mut serial = hills("");
    let [first, second, third, handheld] = ["R1", "R2", "R3", "A"].map(|name| serial.id(name));
    for (from, to, cause) in
        [(second, third, "only ESP-NOW"), (second, first, "a bridge already"), (third, handheld, "only repeaters")]
    {
        assert!(serial.plan.add_bridge(from, to).unwrap_err().to_string().contains(cause));
    }
    let relays = |from| joined(hills("bridge.kind=espnow"), from, "R3").sends("A", 0).play().sent("R3").len();
    assert_eq!([relays("R1"), relays("R2")], [1, 0]);
    serial.plan.remove_nodes(&[second].into());
    assert!(serial.plan.bridges.is_empty());
}

#[test]
fn a_bridge_joins_islands_and_brings_the_other_valley_within_reach() {
    assert_eq!(Backbone::of(&network(&hills("").plan, &Terrain::default())).islands().len(), 1);
    let mut plan = example("bridged-hills");
    plan.links.plausible_meshes = false;
    let with = report(network(&plan, &example_terrain()), Default::default(), 20);
    plan.bridges.clear();
    let without = report(network(&plan, &example_terrain()), Default::default(), 20);
    assert!(with.reachable_share == Some(1.0) && with.delivery.unwrap().mean > 0.95);
    assert!(without.reachable_share < Some(0.5) && without.delivery.unwrap().mean < 0.5);
}
