//! MeshCore's flood gates, queue and timers.

use ridgehop::plan::{ListedMessage, Outage};
use ridgehop::sim::Outcome::*;
use ridgehop::sim::{Mechanism, PacketKind};

use crate::support::{Mesh, assert_near};

fn long_chain(repeaters: usize) -> Mesh {
    let names: Vec<_> = (1..=repeaters).map(|number| format!("R{number}")).collect();
    Mesh::new().set("duration_s=60").chain(&format!("A {}", names.join(" "))).sends("A", 0)
}

#[test]
fn a_flood_grows_by_a_hash_at_each_relay_and_is_not_relayed_twice() {
    let played = Mesh::new().set("traffic.hash_size=2").chain("A R1 R2 B").sends("A", 0).play();
    assert_eq!(
        played.script().iter().map(|frame| (frame.0, frame.3)).collect::<Vec<_>>(),
        [("A", 37), ("R1", 39), ("R2", 41)]
    );
    assert_eq!(
        [played.outcomes("A"), played.outcomes("R1"), played.outcomes("B")],
        [vec![AlreadySeen], vec![Relayed, AlreadySeen], vec![CannotRelay]]
    );
}

#[test]
fn each_gate_stops_the_relay_but_not_the_reading_and_the_first_one_names_the_outcome() {
    let cases = [
        ("repeat=off flood_max=0", CannotRelay),
        ("flood_max=1 flood_max_unscoped=1", HopLimit),
        ("flood_max=2", Relayed),
        ("flood_max_unscoped=1 relay_unscoped=off", HopLimitUnscoped),
        ("flood_max_unscoped=1 firmware=1.15", Relayed),
        ("flood_max_advert=0", Relayed),
        ("relay_unscoped=off key=02ffff loop_detect=strict", RegionMismatch),
        ("key=02ffff loop_detect=strict", LoopDetect),
        ("key=02ffff loop_detect=moderate", Relayed),
        ("key=02ffff loop_detect=strict firmware=1.13", Relayed),
    ];
    for (settings, outcome) in cases {
        let played = Mesh::new().chain("A R1 R2").node("R2", settings).sends("A", 0).play();
        assert_eq!((played.outcomes("R2")[0], played.trace.deliveries.len()), (outcome, 2), "{settings}");
    }
}

#[test]
fn loop_detection_counts_prefixes_at_the_packets_own_size() {
    let last = |size, twins: usize| {
        let mesh = (1..=twins + 1).fold(long_chain(twins + 1), |mesh, number| {
            mesh.node(&format!("R{number}"), &format!("key=7a01{number:02x} loop_detect=off"))
        });
        let name = format!("R{}", twins + 1);
        mesh.node(&name, "loop_detect=minimal").set(&format!("traffic.hash_size={size}")).play().outcomes(&name)[0]
    };
    assert_eq!(
        [last(1, 3), last(1, 4), last(2, 1), last(2, 2), last(3, 4)],
        [Relayed, LoopDetect, Relayed, LoopDetect, Relayed]
    );
}

#[test]
fn a_path_fills_at_64_bytes_but_one_byte_hashes_wrap_round() {
    for (size, relays) in [(3, 21), (2, 32)] {
        let played = long_chain(relays + 2).set(&format!("traffic.hash_size={size}")).play();
        assert_eq!(
            (played.trace.air.frames.len(), played.outcomes(&format!("R{}", relays + 1))),
            (relays + 1, vec![PathFull])
        );
    }
    let played = long_chain(66).play();
    assert_eq!(["R63", "R64", "R65"].map(|name| played.sent(name)[0].1.bytes), [100, 37, 39]);
}

#[test]
fn a_scoped_flood_passes_only_where_its_region_is_listed_and_counts_only_for_members() {
    let mesh = Mesh::new()
        .set("traffic.region=#sco")
        .chain("A R1 R2 B")
        .node("R1", "regions=sco")
        .node("R2", "regions=Sco member_of=sco")
        .node("B", "member_of=sco")
        .sends("A", 0);
    let played = mesh.play();
    assert_eq!((played.outcomes("R2"), played.sent("A")[0].1.bytes), (vec![RegionMismatch], 41));
    let report = mesh.report(1);
    assert_eq!((report.delivery.unwrap().mean, report.reachable_share), (0.5, Some(0.5)));
}

#[test]
fn rooms_sensors_and_companions_relay_only_when_told_and_skip_the_gates_they_lack() {
    for name in ["M", "S", "C"] {
        let mesh = Mesh::new().set("traffic.region=sco").chain(&format!("A {name} B")).sends("A", 0);
        assert_eq!(mesh.play().outcomes(name), [CannotRelay]);
        assert_eq!(mesh.clone().node(name, "repeat=on").play().outcomes(name), [Relayed]);
        assert_eq!(
            mesh.node(name, "repeat=on flood_max=0").play().outcomes(name),
            [if name == "C" { Relayed } else { HopLimit }]
        );
    }
}

#[test]
fn a_relay_waits_whole_milliseconds_up_to_five_slots_and_a_sensor_whole_slots() {
    let waits = |name| {
        let trials = Mesh::new().chain(&format!("A {name}")).node(name, "repeat=on").sends("A", 0).play_many(6000);
        trials
            .iter()
            .map(|trial| (trial.sent(name)[0].0.start - trial.sent("A")[0].0.end).micros())
            .collect::<std::collections::BTreeSet<_>>()
    };
    // The 38-byte relay lasts 508 ms, and half of that is a slot.
    let of_repeater = waits("R1");
    assert!(of_repeater.len() > 1200 && of_repeater.iter().all(|wait| wait % 1000 == 0));
    assert_eq!((of_repeater.first(), of_repeater.last()), (Some(&0), Some(&1_270_000)));
    assert_eq!(waits("S"), (0..=5).map(|slots| slots * 254_000).collect());
}

#[test]
fn the_receive_delay_lets_a_later_stronger_copy_overtake() {
    let mesh = Mesh::new().chain("A R1 R2").hears("R2", "A", -9.0).node("R1", "tx_delay=0").sends("A", 0);
    assert_eq!(mesh.play().sent("R2")[0].1.hops, 1);
    let played = mesh.node("R2", "rx_delay=10").play();
    assert_eq!((played.sent("R2")[0].1.hops, played.outcomes("R2")), (2, vec![Relayed, AlreadySeen]));
}

#[test]
fn a_refused_copy_blocks_a_later_one_that_would_have_passed() {
    // The three-hop copy is strong and comes first; the direct one is held for 30 s.
    let mesh = Mesh::new()
        .chain("A R1 R2 R3")
        .hears("R3", "A", -9.9)
        .node("R3", "rx_delay=20 flood_max=2")
        .set("repeater.tx_delay=0")
        .sends("A", 0);
    assert_eq!(mesh.play().outcomes("R3"), [HopLimit, AlreadySeen]);
}

#[test]
fn a_busy_channel_is_waited_out_in_steps_of_120_ms_but_for_four_seconds_at_most() {
    let jammed = |frames| {
        (0..frames)
            .fold(Mesh::new().set("channel.model=classic").hears("A", "J", 10.0), |mesh, _| mesh.jams("J", 0, 255))
            .sends("A", 100)
    };
    for trial in jammed(1).play_many(50) {
        let waited = trial.starts_ms("A")[0] - 100.0;
        assert!(waited % 120.0 == 0.0 && (2211.0..2211.0 + 360.0).contains(&waited), "{waited}");
    }
    assert!(jammed(4).play_many(50).iter().all(|trial| (4080.0..=4320.0).contains(&(trial.starts_ms("A")[0] - 100.0))));
    assert_eq!(jammed(4).without(Mechanism::ListenBeforeTalk).play().starts_ms("A"), [100.0]);
}

#[test]
fn the_pool_holds_32_packets_on_a_repeater_and_16_on_a_companion() {
    let burst = (0..20).fold(Mesh::new().chain("A B"), |mesh, _| mesh.sends("A", 0));
    assert_eq!(burst.play().sent("A").len(), 16);
    assert_eq!(burst.without(Mechanism::PoolLimit).play().sent("A").len(), 20);

    // Old firmware on a tiny duty limit falls silent for 508 s after its first relay.
    let stalled = Mesh::new()
        .hears("R1", "A", 10.0)
        .node("R1", "firmware=1.14 duty_percent=0.1 tx_delay=0")
        .set("hard_stop_s=200");
    let outcomes = (0..40).fold(stalled, |mesh, number| mesh.sends("A", 2000 * number)).play().outcomes("R1");
    assert_eq!(outcomes, [vec![Relayed; 33], vec![PoolFull; 7]].concat());
}

#[test]
fn of_the_packets_that_are_due_those_with_fewer_hops_go_first() {
    // R2 falls silent for a while after its own message, and meanwhile hears a relayed flood and then a fresh one.
    let mesh = Mesh::new()
        .chain("A R1 R2 B")
        .node("R2", "firmware=1.14 duty_percent=2")
        .sends("R2", 0)
        .sends("A", 5000)
        .sends("B", 10_000);
    assert_eq!(mesh.play().sent("R2").iter().map(|(_, content)| content.hops).collect::<Vec<_>>(), [0, 1, 2]);
}

#[test]
fn the_seen_ring_forgets_after_160_packets_and_the_message_still_counts_once() {
    let relays_of_first = |others: u32, firmware: &str| {
        // R2 sits on A's message for 9 minutes, while B's messages pass through R1.
        let mesh = Mesh::new()
            .set("duration_s=900 repeater.tx_delay=0")
            .hears("R1", "A", 10.0)
            .hears("R2", "A", 10.0)
            .hears("R1", "R2", 10.0)
            .hears("R1", "B", 10.0);
        let mesh = mesh
            .node("R2", "firmware=1.14 duty_percent=0.1")
            .node("R1", firmware)
            .node("R1", "duty_percent=100")
            .sends("R2", 0)
            .sends("A", 3000);
        let mesh = (0..others).fold(mesh, |mesh, number| mesh.sends("B", 6000 + 2000 * number));
        assert_eq!(mesh.report(1).nodes[1].delivery, Some(1.0));
        mesh.play().sent("R1").iter().filter(|(_, content)| content.message == 1).count()
    };
    assert_eq!([relays_of_first(159, ""), relays_of_first(160, "")], [1, 2]);
    assert_eq!([relays_of_first(127, "firmware=1.15"), relays_of_first(128, "firmware=1.15")], [1, 2]);
}

#[test]
fn old_firmware_has_a_short_preamble_and_drops_long_hashes() {
    let mesh = Mesh::new().chain("A R1").node("R1", "firmware=1.13").sends("A", 0);
    let (relay, _) = mesh.play().sent("R1")[0];
    assert_eq!((relay.end - relay.start).micros(), 508_928 - 16 * 4096);
    assert_eq!(mesh.set("traffic.hash_size=2").play().outcomes("R1"), [OldFirmware]);
}

#[test]
fn adverts_keep_their_timers_and_their_hop_limit_and_are_counted_apart() {
    let mesh = (2..=11).fold(long_chain(11), |mesh, number| mesh.node(&format!("R{number}"), "flood_advert_hours=0"));
    let mesh = mesh.node("R1", "flood_advert_hours=3 advert_minutes=60").set("traffic.adverts=on duration_s=21600");
    let played = mesh.play();
    let adverts = |routed| {
        played
            .sent("R1")
            .into_iter()
            .filter(|(_, content)| content.kind == PacketKind::Advert && content.is_routed == routed)
            .collect::<Vec<_>>()
    };
    let flooded = adverts(false);
    let local = adverts(true);
    assert_eq!((flooded.len(), local.len(), flooded[0].1.bytes), (2, 6, 2 + 101 + 2));
    assert_near((flooded[1].0.start - flooded[0].0.start).seconds(), 3.0 * 3600.0, 1e-6);
    assert_eq!(played.outcomes("R10").iter().filter(|&&outcome| outcome == HopLimitAdvert).count(), 2);
    let report = mesh.report(1);
    assert_eq!((report.adverts.sent, report.channel.messages, report.delivery.unwrap().mean), (8.0, 1.0, 1.0));
}

#[test]
fn a_channel_message_is_sized_from_its_text_and_its_senders_name() {
    let mut mesh = Mesh::new().chain("Alice B");
    let from = mesh.id("Alice");
    let bytes = |text: &str| {
        mesh.clone().list(ListedMessage { from, text: Some(text.into()), ..Default::default() }).play().script()[0].3
    };
    assert_eq!([bytes(&"x".repeat(20)), bytes(&"x".repeat(21)), bytes(&"ø".repeat(11))], [37, 53, 53]);
}

#[test]
fn a_node_that_is_off_hears_and_sends_nothing_until_it_returns() {
    let mut mesh = Mesh::new().chain("A R1 B").sends("A", 0).sends("A", 20_000).sends("R1", 25_000).sends("A", 40_000);
    let node = mesh.id("R1");
    mesh.plan.outages.push(Outage { node, from_s: 10.0, until_s: Some(30.0) });
    let played = mesh.play();
    assert_eq!((played.outcomes("R1"), played.sent("R1").len()), (vec![Relayed, NodeDown, Relayed], 2));
    assert_eq!(mesh.report(1).delivery.unwrap().mean, 0.5);
}

#[test]
fn a_relay_due_after_a_hard_stop_never_airs() {
    let played = Mesh::new().set("hard_stop_s=0.3").chain("A R1 B").sends("A", 0).play();
    assert_eq!((played.outcomes("R1"), played.trace.air.frames.len()), (vec![Relayed], 1));
}

#[test]
fn contention_adds_collisions_redundant_relays_and_duty() {
    // The two relays go out together and collide at B, and at A.
    let report = Mesh::new().set("repeater.tx_delay=0 duration_s=60").chain("A R1 B R2 A").sends("A", 0).report(1);
    let [a, r1, b] = [0, 1, 2].map(|index| &report.nodes[index]);
    assert_eq!((r1.collisions_caused, r1.redundant_relays, r1.unique_relays), (2.0, 1.0, 0.0));
    assert_eq!((b.collisions_suffered, b.delivery, a.unique_deliveries), (2.0, Some(0.0), 2.0));
    assert_near(r1.contention, 3.0 + 100.0 * 0.508_928 / 60.0, 1e-9);
}

#[test]
fn splitting_a_mesh_cannot_raise_its_score() {
    let report = Mesh::new().chain("A B C").node("D", "").sends("A", 0).report(1);
    assert_eq!((report.delivery.unwrap().mean, report.reachable_share), (1.0 / 3.0, Some(1.0 / 3.0)));
}
