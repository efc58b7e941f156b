//! Fixed-rate radios, their channel models, and the ways of sharing the air.

use ridgehop::sim::{Counter, Outcome, PacketKind};

use crate::support::{Mesh, assert_near};

/// DSR sends nothing of its own accord.
fn quiet(settings: &str) -> Mesh {
    Mesh::on_wifi("dsr").set(settings)
}

fn flood_of(mesh: Mesh, senders: &[&str], each: u32) -> Mesh {
    senders
        .iter()
        .flat_map(|sender| (0..each).map(move |_| sender))
        .fold(mesh.set("mac.queue_packets=1000"), |mesh, sender| mesh.sends(sender, 0))
}

#[test]
fn an_ack_follows_after_the_standards_gap() {
    for (phy, gap, ack) in [("802.11b", 10, 304), ("802.11b-11", 10, 248), ("802.15.4", 192, 352)] {
        let frames = quiet(&format!("radio.phy={phy}"))
            .hears("A", "B", 30.0)
            .hears("B", "A", 30.0)
            .texts("A", "B", 0)
            .route([])
            .trace
            .air
            .frames;
        let [.., (text, _), (answer, content)] = frames[..] else { panic!() };
        assert_eq!(
            (content.kind, (answer.start - text.end).micros(), (answer.end - answer.start).micros()),
            (PacketKind::LinkAck, gap, ack)
        );
    }
}

#[test]
fn an_unanswered_frame_is_tried_as_often_as_the_standard_says() {
    for (settings, tries) in [("", 7), ("radio.phy=802.15.4", 4), ("mac.retries=1", 2)] {
        // B hears the request, but A hears no reply.
        let routed = quiet(settings)
            .set("hard_stop_s=0.5 routing.node_traversal_s=10")
            .hears("B", "A", 10.0)
            .texts("A", "B", 0)
            .route([]);
        assert_eq!(
            routed.trace.air.frames.iter().filter(|frame| frame.1.kind == PacketKind::RouteReply).count(),
            tries
        );
    }
}

#[test]
fn saturated_stations_collide_as_often_as_their_window_predicts() {
    // Broadcasts keep a window of 32, so each station sends in 2 of 33 slots.
    let names = ["A", "B", "C", "D", "E"];
    let pairs = names.iter().flat_map(|a| names.iter().map(move |b| (a, b))).filter(|(a, b)| a != b);
    let frames =
        flood_of(pairs.fold(quiet(""), |mesh, (a, b)| mesh.hears(a, b, 20.0)), &names, 1000).route([]).trace.air.frames;
    let overlaps = |index: usize| {
        frames[index].0.start < frames[index - 1].0.end || frames[index + 1].0.start < frames[index].0.end
    };
    assert_near(
        (1..=4000).filter(|&index| overlaps(index)).count() as f64 / 4000.0,
        1.0 - (31.0_f64 / 33.0).powi(4),
        0.03,
    );
}

#[test]
fn packet_errors_follow_the_bit_error_rate() {
    // DBPSK at -4.5 dB over 22 MHz loses one bit in 4,900, and these frames have 792.
    let routed = flood_of(quiet("").hears("B", "A", -4.5), &["A"], 1000).route([]);
    assert_near(routed.trace.deliveries.len() as f64 / 1000.0, 0.851, 0.035);
}

#[test]
fn the_sum_rule_loses_what_capture_saves() {
    let outcome = |model: &str, jammed: &str| {
        let mesh = Mesh::new().set(&format!("channel.model={model}")).hears("B", "A", 20.0);
        // Each is 2 dB under the floor, and together they are 1 dB over it.
        let mesh = ["J", "K"]
            .iter()
            .fold(mesh.sends("A", 0), |mesh, jammer| mesh.hears(jammed, jammer, -12.0).jams(jammer, 200, 10));
        let alone = {
            let mut mesh = mesh.clone();
            mesh.plan.background.pop();
            mesh
        };
        [alone, mesh].map(|mesh| mesh.play().outcomes("B")[0])
    };
    assert_eq!(outcome("physical", "B"), [Outcome::CannotRelay; 2]);
    assert_eq!([outcome("sum", "B"), outcome("sum", "A")], [[Outcome::CannotRelay, Outcome::Corrupted]; 2]);
}

#[test]
fn tdma_keeps_hidden_senders_apart_and_lends_idle_slots_on_demand() {
    let run = |access: &str| {
        flood_of(quiet(&format!("mac.access={access} mac.slot_ms=2")).chain("A R1 B").chain("C D E"), &["A", "B"], 100)
            .route([])
            .trace
    };
    let [csma, fixed, demanded] = ["csma", "tdma", "demand-tdma"].map(run);
    assert!(csma.deliveries.len() < 100 && fixed.deliveries.len() == 200 && demanded.deliveries.len() == 200);
    assert!(fixed.air.frames.iter().all(|(frame, _)| frame.start.millis() / 2 % 6 == u64::from(frame.sender.0)));
    // One frame fits a slot.
    assert_eq!([fixed, demanded].map(|trace| trace.air.frames[199].0.start.millis()), [99 * 12 + 4, 199 * 2]);
}

#[test]
fn a_full_queue_drops_and_a_duty_limit_holds() {
    let routed = (0..20).fold(quiet("mac.queue_packets=4").chain("A B"), |mesh, _| mesh.sends("A", 0)).route([]);
    assert_eq!(
        [Counter::Originated, Counter::Transmitted, Counter::Dropped].map(|counter| routed.log.count(0, counter)),
        [20, 5, 15]
    );

    let mesh = Mesh::new().set("protocol=olsr routing.hello_s=5 routing.tc_s=5 companion.duty_percent=1 duty_at_start=steady duration_s=3000").chain("A B");
    assert_near(mesh.report(2).nodes[0].duty_percent, 1.0, 0.05);
}
