//! Meshtastic's managed flooding and next-hop routing.

use ridgehop::plan::Outage;
use ridgehop::sim::PacketKind;

use crate::support::Mesh;

/// LongFast, whose slots last 28 ms.
fn long_fast() -> Mesh {
    Mesh::new().set("protocol=meshtastic radio.sf=11 radio.bandwidth_khz=250 radio.cr=5 radio.frequency_mhz=906.875")
}

fn senders(mesh: &Mesh) -> Vec<String> {
    mesh.play().script().iter().map(|frame| frame.0.to_owned()).collect()
}

#[test]
fn a_flood_is_relayed_three_times_and_read_four_hops_out() {
    let mesh = long_fast().chain("A B C D E F").sends("A", 0);
    assert_eq!(senders(&mesh), ["A", "B", "C", "D"]);
    assert_eq!(mesh.play().trace.deliveries.len(), 4);
    assert_eq!(mesh.play().script()[0].3, 16 + 35);
    assert_eq!(senders(&mesh.set("routing.hop_limit=1")), ["A", "B"]);
}

#[test]
fn a_sender_that_hears_no_relay_tries_three_times() {
    assert_eq!(senders(&long_fast().chain("A B").node("B", "meshtastic_role=client_mute").sends("A", 0)), ["A"; 3]);
}

#[test]
fn routers_go_first_clients_then_keep_quiet_and_late_routers_go_last() {
    let triangle = long_fast().chain("A R1 B A").sends("A", 0);
    for played in triangle.play_many(20) {
        let waited = played.sent("R1")[0].0.start - played.sent("A")[0].0.end;
        assert!(waited.millis() < 16 * 28 && played.sent("B").is_empty());
    }
    for played in triangle.node("B", "meshtastic_role=router_late").play_many(20) {
        assert!((played.sent("B")[0].0.start - played.sent("R1")[0].0.end).millis() >= (16 + 128) * 28);
    }
}

#[test]
fn the_client_with_the_weaker_signal_usually_relays() {
    let mesh = long_fast().chain("A Near Far").hears("Far", "A", -15.0).hears("A", "Far", -15.0).sends("A", 0);
    let played = mesh.play_many(100);
    assert!(played.iter().filter(|played| played.script()[1].0 == "Far").count() > 85);
}

#[test]
fn direct_messages_learn_their_next_hop_and_fall_back_on_flooding() {
    // R3 only adds to floods.
    let mut mesh = long_fast()
        .chain("A R1 B")
        .chain("A R3 R1")
        .texts("A", "B", 0)
        .texts("A", "B", 100_000)
        .texts("A", "B", 200_000);
    let node = mesh.id("R1");
    mesh.plan.outages.push(Outage { node, from_s: 150.0, until_s: None });
    let trace = mesh.play().trace;
    let texts = |message| {
        let frames =
            trace.air.frames.iter().filter(|frame| frame.1.kind == PacketKind::Text && frame.1.message == message);
        frames.map(|(frame, content)| (frame.sender.index(), content.is_routed)).collect::<Vec<_>>()
    };
    assert!(texts(0).contains(&(3, false)));
    assert_eq!(texts(1), [(0, true), (1, true)]);
    assert_eq!(texts(2), [(0, true), (0, true), (0, false), (3, false)]);
    assert_eq!(trace.confirmations.iter().map(|confirmation| confirmation.0).collect::<Vec<_>>(), [0, 1]);
}
