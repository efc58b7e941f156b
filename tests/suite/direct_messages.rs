//! Direct messages: the first flood, the returned paths, routing, ACKs and retries.

use ridgehop::plan::Outage;
use ridgehop::sim::Outcome::*;
use ridgehop::sim::PacketKind::{Ack, MultiAck, Path, Text};

use crate::support::{Mesh, assert_near};

const FLOOD: bool = false;
const ROUTED: bool = true;
/// The frames of the first exchange over two relays.
const FIRST_EXCHANGE: usize = 9;

fn conversation() -> Mesh {
    Mesh::new().chain("A R1 R2 B").texts("A", "B", 0).texts("A", "B", 30_000)
}

#[test]
fn the_first_text_floods_and_teaches_both_ends_a_route_for_the_next() {
    let played = conversation().play();
    let expected = [
        [("A", Text, FLOOD, 22), ("R1", Text, FLOOD, 23), ("R2", Text, FLOOD, 24)],
        [("B", Path, FLOOD, 22), ("R2", Path, FLOOD, 23), ("R1", Path, FLOOD, 24)],
        [("A", Path, ROUTED, 24), ("R1", Path, ROUTED, 23), ("R2", Path, ROUTED, 22)],
        [("A", Text, ROUTED, 24), ("R1", Text, ROUTED, 23), ("R2", Text, ROUTED, 22)],
        [("B", Ack, ROUTED, 10), ("R2", Ack, ROUTED, 9), ("R1", Ack, ROUTED, 8)],
    ];
    assert_eq!(played.script(), expected.concat());
    let gap_before =
        |index: usize| (played.trace.air.frames[index].0.start - played.trace.air.frames[index - 1].0.end).millis();
    assert_eq!([3, 6, 12, 13, 14].map(gap_before), [200, 500, 200, 0, 0]);

    let direct = conversation().report(20).direct;
    assert_eq!((direct.messages, direct.arrived.unwrap().mean, direct.confirmed.unwrap().mean), (2.0, 1.0, 1.0));
    assert!(direct.latency.unwrap().median_s < direct.confirmation_latency.unwrap().median_s);
}

#[test]
fn a_message_can_arrive_and_never_be_confirmed() {
    let mesh = Mesh::new().hears("B", "A", 10.0).texts("A", "B", 0);
    let direct = mesh.report(1).direct;
    assert_eq!((direct.arrived.unwrap().mean, direct.confirmed.unwrap().mean), (1.0, 0.0));
    // Four tries, each 500 ms plus sixteen times the 410 ms of a 26-byte frame after the last.
    assert_eq!(mesh.play().starts_ms("A"), [0.0, 7060.0, 14_120.0, 21_180.0]);
}

#[test]
fn a_broken_route_is_tried_three_times_and_then_a_flood_finds_another() {
    let mut mesh = Mesh::new().chain("A R1 B").chain("A R2 B").texts("A", "B", 0).texts("A", "B", 60_000);
    let [first, second] = ["R1", "R2"].map(|name| mesh.id(name));
    mesh.plan.outages = vec![
        Outage { node: first, from_s: 50.0, until_s: None },
        Outage { node: second, from_s: 0.0, until_s: Some(50.0) },
    ];
    let played = mesh.play();
    let tries: Vec<_> =
        played.sent("A").into_iter().filter(|(_, content)| content.message == 1 && content.kind == Text).collect();
    // A routed try waits 500 ms plus (6 x 410 + 250) ms for each of its two legs.
    let expected = [(60_000, ROUTED), (65_920, ROUTED), (71_840, ROUTED), (77_760, FLOOD)];
    assert_eq!(
        tries.iter().map(|(frame, content)| (frame.start.millis(), content.is_routed)).collect::<Vec<_>>(),
        expected
    );
    assert_eq!(played.trace.confirmations.len(), 2);
}

#[test]
fn routes_are_never_reversed() {
    let ring = Mesh::new().hears("R1", "A", 10.0).hears("B", "R1", 10.0).hears("R2", "B", 10.0).hears("A", "R2", 10.0);
    let played = ring.texts("A", "B", 0).texts("A", "B", 30_000).play();
    assert_eq!(played.script()[6..].iter().map(|frame| frame.0).collect::<Vec<_>>(), ["A", "R1", "B", "R2"]);
}

#[test]
fn a_repeater_with_the_same_prefix_forwards_too_unless_hashes_are_longer() {
    let twin = || conversation().hears("R3", "A", 10.0).node("R1", "key=7a0001").node("R3", "key=7a9901");
    let routed_by_twin = |mesh: Mesh| mesh.play().sent("R3").iter().filter(|(_, content)| content.is_routed).count();
    assert_eq!([routed_by_twin(twin()), routed_by_twin(twin().set("traffic.hash_size=2"))], [2, 0]);
}

#[test]
fn the_addressee_ignores_a_text_that_still_has_hops_to_go_but_an_overheard_ack_counts() {
    // The shortcuts exist only once the routes are learnt: the weak ones are lost to a jammer until then.
    let mut mesh =
        conversation().hears("B", "R1", -5.0).hears("A", "R2", -5.0).hears("A", "J", -9.9).hears("B", "J", -9.9);
    mesh = (0..8)
        .fold(mesh, |mesh, _| mesh.jams("J", 0, 255))
        .set("channel.model=classic")
        .without(ridgehop::sim::Mechanism::ListenBeforeTalk);
    let played = mesh.play();
    assert_eq!(
        played.outcomes("B").iter().rev().take(4).rev().copied().collect::<Vec<_>>(),
        [Bystander, Addressed, Bystander, AlreadySeen]
    );
    let relayed_ack = played.sent("R2").last().unwrap().0;
    assert_eq!(played.trace.confirmations[1].1, relayed_ack.end);
}

#[test]
fn double_acks_send_an_extra_form_first_and_both_are_forwarded() {
    let played =
        Mesh::new().chain("A R1 B").node("B", "multi_acks=on").texts("A", "B", 0).texts("A", "B", 30_000).play();
    let acks: Vec<_> = played
        .script()
        .into_iter()
        .filter(|frame| matches!(frame.1, Ack | MultiAck))
        .map(|frame| (frame.0, frame.1, frame.3))
        .collect();
    assert_eq!(acks, [("B", MultiAck, 10), ("B", Ack, 9), ("R1", Ack, 8), ("R1", Ack, 8)]);
    let starts = played.starts_ms("B");
    assert_near(starts[2] - starts[1], 300.0, 1e-6);
    assert_eq!(played.trace.confirmations.len(), 2);

    let by_relay = conversation().node("R1", "multi_acks=on").play();
    assert_eq!(by_relay.script()[FIRST_EXCHANGE + 5..], [("R1", MultiAck, ROUTED, 9), ("R1", Ack, ROUTED, 8)]);
}

#[test]
fn without_a_route_back_the_ack_is_flooded_and_the_path_is_sent_again() {
    // B is off just when A's routed path would have reached it.
    let mut mesh = Mesh::new().chain("A B").texts("A", "B", 0).texts("A", "B", 30_000);
    let node = mesh.id("B");
    mesh.plan.outages.push(Outage { node, from_s: 1.2, until_s: Some(10.0) });
    let played = mesh.play();
    assert_eq!(played.script()[3..], [("A", Text, ROUTED, 22), ("B", Ack, FLOOD, 8), ("A", Path, ROUTED, 22)]);
    assert_eq!((played.trace.air.frames[5].0.start - played.trace.air.frames[4].0.end).millis(), 3000);
}

#[test]
fn conversations_with_known_routes_need_no_flood() {
    let flooded_texts = |percent| {
        let mesh = Mesh::new()
            .chain("A R1 R2 B")
            .set(&format!("traffic.direct_per_hour=2 traffic.known_routes_percent={percent}"));
        mesh.play_many(60).iter().flat_map(|trial| trial.script()).filter(|frame| frame.1 == Text && !frame.2).count()
    };
    assert!(flooded_texts(0) > 30);
    assert_eq!(flooded_texts(100), 0);
}

#[test]
fn a_room_passes_each_post_to_its_other_clients_in_turn() {
    let mesh = Mesh::new()
        .chain("A M B")
        .chain("C M")
        .set("traffic.room_posts_per_hour=1 traffic.known_routes_percent=100 traffic.text_bytes=1");
    let trials = mesh.play_many(40);
    let played = trials.iter().find(|trial| trial.trace.air.messages.len() == 1).unwrap();
    let arrival = played.trace.deliveries[0].2;
    let pushes = played.sent("M").into_iter().filter(|(_, content)| content.kind == Text);
    assert_eq!(pushes.map(|(frame, _)| (frame.start - arrival).millis()).collect::<Vec<_>>(), [6000, 7200]);
    assert_eq!((played.trace.deliveries.len(), played.trace.confirmations.len()), (3, 1));
}

#[test]
fn a_room_answers_a_flooded_post_with_a_plain_ack() {
    let mesh = Mesh::new().chain("A M").set("traffic.room_posts_per_hour=1 traffic.known_routes_percent=0");
    let trials = mesh.play_many(40);
    let played = trials.iter().find(|trial| trial.trace.air.messages.len() == 1).unwrap();
    assert_eq!(played.script()[1..], [("M", Ack, false, 6)]);
    assert_eq!(played.trace.confirmations.len(), 1);
}

#[test]
fn an_urgent_alert_gets_four_tries_eight_seconds_apart_and_a_plain_one_gets_one() {
    let tries = |settings| {
        let trials = Mesh::new().hears("A", "S", 10.0).node("S", "alerts_per_hour=4").node("S", settings).play_many(20);
        let starts = trials.iter().find(|trial| trial.trace.air.messages.len() == 1).unwrap().starts_ms("S");
        starts.iter().map(|start| (start - starts[0]).round()).collect::<Vec<_>>()
    };
    assert_eq!([tries(""), tries("urgent_alerts=on")], [vec![0.0], vec![0.0, 8000.0, 16_000.0, 24_000.0]]);
}
