//! The MANET protocols on meshes small enough to follow by hand, and their commands.

use ridgehop::choice::Choice;
use ridgehop::network::NodeIndex;
use ridgehop::plan::Outage;
use ridgehop::sim::{Counter, NodeSet, PacketKind};

use crate::support::{Folder, Mesh, assert_near, example, grid};

const MANET: [&str; 5] = ["aodv", "dsr", "olsr", "olsrv2", "zrp"];

/// A short way from A to B through R1, which goes off after 20 s, and a long way round.
fn detour(protocol: &str) -> Mesh {
    let mut mesh = Mesh::on_wifi(protocol).chain("A R0 R1 B").chain("R0 R2 R3 R4 B");
    let node = mesh.id("R1");
    mesh.plan.outages.push(Outage { node, from_s: 20.5, until_s: None });
    (0..60).fold(mesh, |mesh, second| mesh.texts("A", "B", 1000 * second))
}

/// Each frame's kind, and the length of its IP packet.
fn packets(mesh: &Mesh) -> Vec<(usize, PacketKind, usize)> {
    let routed = mesh.route([]);
    let frames = routed.trace.air.frames.iter().filter(|frame| frame.1.kind != PacketKind::LinkAck);
    frames
        .zip(routed.log.packets.as_ref().unwrap())
        .map(|((frame, content), packet)| {
            assert_eq!(usize::from(content.bytes), packet.bytes.len() + 36);
            (frame.sender.index(), content.kind, packet.bytes.len())
        })
        .collect()
}

#[test]
fn aodv_widens_its_ring_with_packets_of_the_specified_sizes() {
    use PacketKind::{RouteReply, RouteRequest, Text};
    let mesh = Mesh::on_wifi("aodv").set("routing.aodv_hello=off").chain("A R1 B").texts("A", "B", 0);
    let request = 28 + 24;
    let reply = 28 + 20;
    let text = 28 + 20;
    let expected = [
        (0, RouteRequest, request),
        (0, RouteRequest, request),
        (1, RouteRequest, request),
        (2, RouteReply, reply),
        (1, RouteReply, reply),
        (0, Text, text),
        (1, Text, text),
    ];
    assert_eq!(packets(&mesh), expected);
    // RING_TRAVERSAL_TIME for one hop is 240 ms, and MY_ROUTE_TIMEOUT is 6 s.
    let routed = mesh.route([6.0, 6.5]);
    assert!((240..251).contains(&routed.trace.air.frames[1].0.start.millis()));
    assert_eq!(
        routed
            .log
            .tables
            .iter()
            .map(|tables| tables[0].route_to(NodeIndex(2)).and_then(|route| route.hops))
            .collect::<Vec<_>>(),
        [Some(2), None]
    );
}

#[test]
fn aodv_gives_up_after_the_ring_and_three_floods() {
    let routed = Mesh::on_wifi("aodv").chain("A R1").chain("B").texts("A", "B", 0).route([]);
    assert_eq!(
        [Counter::RreqSent, Counter::Dropped, Counter::HelloSent].map(|counter| routed.log.count(0, counter)),
        [4 + 3, 1, 0]
    );
}

#[test]
fn data_that_reaches_a_rebooted_aodv_node_starts_its_wait_again() {
    let mut mesh = Mesh::on_wifi("aodv").set("routing.aodv_hello=off").chain("A R1 B");
    let node = mesh.id("R1");
    mesh.plan.outages.push(Outage { node, from_s: 1.0, until_s: Some(1.1) });
    let routed = [0, 3000, 17_000].into_iter().fold(mesh, |mesh, at_ms| mesh.texts("A", "B", at_ms)).route([]);
    // DELETE_PERIOD is 15 s: from the reboot it would end at 16.1 s, and from the second message it ends at 18 s.
    assert_eq!(routed.arrived(), [0, 2]);
    assert!(routed.trace.deliveries[1].2.seconds() > 18.0);
}

#[test]
fn dsr_blacklists_a_neighbour_that_its_reply_cannot_reach() {
    // The first copy of each request comes to R2 over the link that works one way, and shuts out the copy by R1.
    let mesh = Mesh::on_wifi("dsr").chain("A R1 R2 B").hears("R2", "A", 10.0).texts("A", "B", 1000);
    assert_eq!(mesh.route([]).arrived(), [0]);
}

#[test]
fn dsr_records_its_route_and_then_carries_it() {
    use PacketKind::{RouteReply, RouteRequest, Text};
    let mesh = Mesh::on_wifi("dsr").chain("A R1 B").texts("A", "B", 0).texts("B", "A", 5000);
    let request = 20 + 4 + 8;
    let reply = 20 + 4 + 11 + 8;
    let text = 20 + 4 + 8 + 8 + 20;
    let search = [
        (0, RouteRequest, request),
        (0, RouteRequest, request),
        (1, RouteRequest, request + 4),
        (2, RouteReply, reply),
        (1, RouteReply, reply),
    ];
    assert_eq!(packets(&mesh), [&search[..], &[0, 1, 2, 1].map(|sender| (sender, Text, text))].concat());
}

#[test]
fn every_protocol_finds_the_way_round_a_node_that_fails() {
    let ways = MANET.map(|protocol| (protocol, "")).into_iter().chain([
        ("dsr", "routing.dsr_ack=network"),
        ("dsr", "mac.acks=off"),
        ("aodv", "mac.acks=off"),
    ]);
    for (protocol, settings) in ways {
        let routed = detour(protocol).set(settings).route([10.0, 59.0]);
        let hops: Vec<_> = routed
            .log
            .tables
            .iter()
            .map(|tables| tables[0].route_to(NodeIndex(3)).and_then(|route| route.hops))
            .collect();
        assert_eq!(hops, [Some(3), Some(5)], "{protocol} {settings}");
        // OLSR hears nothing from the link layer, and waits for a neighbour to time out.
        let allowed = if protocol.starts_with("olsr") { 4..=14 } else { 0..=4 };
        assert!(allowed.contains(&(60 - routed.arrived().len())), "{protocol} {settings}: {:?}", routed.arrived());
        assert_eq!(routed.log.count(1, Counter::RerrSent) > 0, !protocol.starts_with("olsr"), "{protocol} {settings}");
        assert_eq!(routed.log.total(Counter::AckSent) > 0, protocol == "dsr" && !settings.is_empty());
    }
}

#[test]
fn a_broadcast_goes_one_hop_and_a_companion_relays_nothing() {
    for protocol in MANET {
        let routed = Mesh::on_wifi(protocol)
            .chain("A R1 B C")
            .sends("A", 0)
            .texts("A", "B", 1000)
            .texts("A", "C", 2000)
            .route([]);
        let readers: Vec<_> = routed.trace.deliveries.iter().map(|delivery| (delivery.0, delivery.1.index())).collect();
        assert_eq!(readers, [(0, 1), (1, 2)], "{protocol}");
    }
}

#[test]
fn a_link_that_works_one_way_is_not_used() {
    for protocol in ["aodv", "olsr", "olsrv2", "zrp"] {
        let routed = Mesh::on_wifi(protocol).chain("A R1 R2 B").hears("B", "A", 10.0).texts("A", "B", 1000).route([]);
        assert_eq!(routed.arrived(), [0], "{protocol}");
    }
}

#[test]
fn willingness_decides_between_equal_relays() {
    for protocol in ["olsr", "olsrv2"] {
        let diamond = Mesh::on_wifi(protocol).chain("A R1 B R2 A");
        let mprs = |name, willingness| {
            diamond.clone().node(name, &format!("willingness={willingness}")).route([30.0]).tables()[0]
                .set(NodeSet::Mprs)
                .to_vec()
        };
        assert_eq!(
            [mprs("R1", 1), mprs("R2", 1), mprs("R1", 0)],
            [[NodeIndex(3)], [NodeIndex(1)], [NodeIndex(3)]],
            "{protocol}"
        );
    }
}

#[test]
fn metrics_and_hysteresis_each_steer_round_a_poor_link() {
    // About half of the frames cross the direct link.
    let mesh =
        Mesh::on_wifi("olsrv2").set("channel.fading_db=4 duration_s=300").hears("A", "B", -5.0).hears("B", "A", -5.0);
    let mesh = [("A", "R1"), ("R1", "B")].iter().fold(mesh, |mesh, (a, b)| mesh.hears(a, b, 30.0).hears(b, a, 30.0));
    let direct = |settings| {
        let routed = mesh.clone().set(settings).route((0..300).map(f64::from));
        routed
            .log
            .tables
            .iter()
            .filter(|tables| tables[0].route_to(NodeIndex(1)).is_some_and(|route| route.hops == Some(1)))
            .count()
    };
    let [plain, weighed, guarded] =
        ["routing.link_metrics=off", "", "routing.link_metrics=off routing.hysteresis=on"].map(direct);
    assert!(plain > 100 && weighed < plain * 2 / 3 && guarded < plain * 2 / 3, "{plain} {weighed} {guarded}");
}

#[test]
fn timers_are_the_specifications_on_wifi_and_stretch_on_lora() {
    let hellos = |mesh: Mesh| mesh.set("duration_s=1000").chain("A B").route([]).log.count(0, Counter::HelloSent);
    assert_eq!(hellos(Mesh::on_wifi("olsr")), 500);
    assert_eq!(hellos(Mesh::on_wifi("olsr").set("routing.hello_s=10")), 100);
    // 64 bytes take 673 ms here, so a HELLO goes every 134 s.
    let slow = Mesh::new().set("protocol=olsr");
    assert_eq!(slow.clone().chain("A B").scenario().time_scale(), Some(67.0));
    assert!((7..=8).contains(&hellos(slow)));
}

#[test]
fn the_grid_delivers_and_chatters_as_in_ns_3() {
    // As ns-3 3.37 counted them, with every message delivered: AODV's packets, and OLSR's HELLOs and TCs.
    for (protocol, theirs) in [("aodv", 14_077.0), ("olsr", 6615.0 + 76_289.0)] {
        let routed = Mesh { plan: grid(protocol), ..Mesh::new() }.route([]);
        let ours: u32 = Counter::ALL
            .iter()
            .filter(|&&counter| counter < Counter::Originated)
            .map(|&counter| routed.log.total(counter))
            .sum();
        assert_near(routed.arrived().len() as f64, 1890.0, 19.0);
        assert_near(ours.into(), theirs, 0.1 * theirs);
    }
}

#[test]
fn the_commands_answer_for_the_examples_and_refuse_what_cannot_run() {
    let folder = Folder::new();
    for name in MANET.iter().chain(&["meshtastic"]) {
        example(name).save(&folder.path("plan.ron")).unwrap();
        let counts = folder.result("packets plan.ron --trials 2");
        assert_eq!(counts["protocol"], *name);
        assert!(counts["delivery"]["mean"].as_f64().unwrap() > 0.5, "{name}: {}", counts["delivery"]);
    }
    let rows = folder.result("protocols plan.ron --trials 3")["protocols"].take();
    assert_eq!(rows.as_array().unwrap().len(), 7);
    assert_eq!(rows[1]["delivery"], folder.result("run plan.ron --trials 3 --set protocol=meshcore")["delivery"]);
    // Meshtastic sends more than MeshCore here, and that costs energy.
    let figure = |row: usize, name: &str| rows[row][name]["mean"].as_f64().unwrap();
    assert!(figure(0, "airtime_s") > figure(1, "airtime_s") && figure(0, "energy_j") > figure(1, "energy_j"));
    assert!(folder.refusal("run plan.ron --set radio.phy=802.15.4").contains("Meshtastic is LoRa firmware"));
    assert!(folder.refusal("tune plan.ron").contains("tuning is for MeshCore"));
    assert!(folder.refusal("packets plan.ron --set protocol=meshcore").contains("keep no routes"));
    for (settings, cause) in [
        ("hyst_reject=0.9", "must not exceed"),
        ("initial_quality=0.5", "at least"),
        ("initial_pending=true", "must be false"),
    ] {
        assert!(
            folder.refusal(&format!("run plan.ron --set protocol=olsrv2 --set routing.{settings}")).contains(cause)
        );
    }

    Mesh::on_wifi("zrp").chain("A R1 R2 B").plan.save(&folder.path("plan.ron")).unwrap();
    let tables = folder.result("routes plan.ron A --at 5");
    assert_eq!((&tables["sets"]["peripheral"][0], &tables["routes"][1]["next_hop"]), (&"R2".into(), &"R1".into()));
    assert!(folder.refusal("routes plan.ron A --at 5000").contains("outside"));
}
