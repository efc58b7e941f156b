//! Transfers through a balancer, against closed forms and figures worked out by hand.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ridgehop::choice::Choice;
use ridgehop::keyed::Key;
use ridgehop::plan::{Algorithm, ClientGroup, Plan, Server};
use ridgehop::progress::Progress;
use ridgehop::sim::DisabledMechanisms;
use ridgehop::sim::service::{Failure, Hop, Omitted, Service, Status, Trial, fluid_wait};
use ridgehop::study::trials::transfers::{ServiceReport, transfers};
use ridgehop::terrain::Terrain;
use ridgehop::units::Time;

use crate::support::{Folder, Mesh, assert_near, context, example, example_terrain, network};

fn read(body: &str) -> ridgehop::error::Result<Plan> {
    Plan::from_ron(&format!("(version: 1,\n{body})"), Path::new("plan.ron"))
}

fn with(mut plan: Plan, settings: &str) -> Plan {
    let settings = settings.split_whitespace().filter_map(|setting| setting.split_once('='));
    for (key, value) in settings {
        plan.set(key, value).unwrap();
    }
    plan
}

/// One group, c, and one kind of server, s.
fn simple(settings: &str) -> Plan {
    with(read(r#"servers: [(name: "s")], clients: [(name: "c")]"#).unwrap(), settings)
}

fn run(plan: &Plan, trials: usize) -> ServiceReport {
    transfers(&network(plan, &Terrain::default()), &context(trials, &Progress::default())).unwrap()
}

fn service(plan: &Plan) -> Service {
    Service::new(
        &network(plan, &Terrain::default()),
        Omitted::default(),
        DisabledMechanisms::default(),
        &Progress::default(),
    )
    .unwrap()
}

fn completion(report: &ServiceReport) -> f64 {
    report.completion_s.as_ref().unwrap().estimate.mean
}

fn shares(report: &ServiceReport) -> Vec<f64> {
    report.servers.iter().map(|server| server.assigned).collect()
}

#[test]
fn stop_and_wait_takes_a_round_trip_for_each_segment() {
    // Each way has two wires of 1 µs a byte and 5 ms, and the ingress at 8 ns a byte.
    let report = run(
        &simple("wire.bandwidth_mbps=8 wire.delay_ms=5 client.bytes=10500 client.segment_bytes=1000 client.pause_ms=3"),
        1,
    );
    let round_trip = |payload: f64| 0.020 + (payload + 80.0) * 2.008e-6;
    let payload = 10.0 * (round_trip(1000.0) + 0.003) + round_trip(500.0);
    assert_near(report.handshake_s.as_ref().unwrap().max, round_trip(0.0), 1e-9);
    assert_near(report.payload_s.as_ref().unwrap().min, payload, 1e-9);
    assert_near(completion(&report), round_trip(0.0) + 0.003 + payload, 1e-9);
    // SYN, ACK, eleven segments and FIN; and a reply to all but the ACK.
    assert_eq!(
        [Hop::FromClients, Hop::ToClients].map(|hop| report.hops[&hop].bytes),
        [10_500.0 + 14.0 * 40.0, 13.0 * 40.0]
    );
    assert_eq!(
        [report.received_bytes.mean, report.acknowledged_bytes.mean, report.completed_bytes.mean],
        [10_500.0; 3]
    );
}

#[test]
fn a_mebibyte_takes_as_long_as_in_ns3() {
    // ns-3 3.37's TCP on the same wires, with a send buffer of one segment and of 128 KiB. Its links add two bytes.
    for (transport, seconds, tolerance) in [("stop_and_wait", 4.127_232_9, 1e-6), ("windowed", 0.049_190_7, 1e-5)] {
        let plan = simple(&format!("client.bytes=1048576 client.header_bytes=42 client.transport={transport}"));
        assert_near(completion(&run(&plan, 1)), seconds, tolerance);
    }
}

#[test]
fn with_loss_each_segment_costs_a_geometric_number_of_timeouts() {
    let settings = "client.count=50 client.gap_ms=7 client.bytes=204800 client.timeout_ms=50 client.retries=100 \
        clients.c.up.loss_percent=10 servers.s.up.loss_percent=20";
    let report = run(&simple(settings), 10);
    let retries = 1.0 / (0.9 * 0.8) - 1.0;
    assert_near(report.data_retries.mean / 10_000.0, retries, 0.01);
    assert_near(report.payload_s.unwrap().estimate.mean / 200.0, 0.004_026_5 + 0.050 * retries, 0.0005);
    assert_eq!((report.succeeded.mean, report.received_bytes.mean), (50.0, 50.0 * 204_800.0));
}

/// The share that an M/D/1 queue with room for `room`, the one in service included, turns away; from the chain
/// embedded at departures.
fn md1k_loss(load: f64, room: usize) -> f64 {
    let arrivals = |count: usize| (-load).exp() * (1..=count).map(|k| load / k as f64).product::<f64>();
    let mut left = vec![1.0];
    for j in 0..room - 1 {
        let inflow = left[0] * arrivals(j) + (1..=j).map(|i| left[i] * arrivals(j + 1 - i)).sum::<f64>();
        left.push((left[j] - inflow) / arrivals(0));
    }
    1.0 - 1.0 / (left[0] / left.iter().sum::<f64>() + load)
}

#[test]
fn every_kind_of_queue_loses_what_md1k_says() {
    assert_near(md1k_loss(0.5, 1), 1.0 / 3.0, 1e-12);
    // A SYN takes 1 ms at 0.32 Mbit/s. With no reply, each client offers the queue one packet.
    let silent = "servers.s.up.loss_percent=100";
    let places = [
        (Hop::ClientInput, format!("{silent} balancer.ingress_mbps=0.32 balancer.ingress_queue_packets")),
        (Hop::ToServers, format!("{silent} servers.s.down.bandwidth_mbps=0.32 servers.s.down.queue_packets")),
        (Hop::ToServers, format!("{silent} balancer.forwarding_mbps=0.32 servers.s.down.queue_packets")),
        (Hop::FromServers, format!("{silent} servers.s.up.bandwidth_mbps=0.32 servers.s.up.queue_packets")),
        (Hop::Backlog, "client.bytes=1 server.service_ms=1 server.backlog_packets".to_owned()),
    ];
    for (hop, settings) in places {
        for (load, slots) in [(0.8, 0), (0.9, 4), (1.25, 2)] {
            let arrivals =
                format!("client.count=10000 client.poisson=on client.gap_ms={} client.retries=0", 1.0 / load);
            let report = run(&simple(&format!("{arrivals} server.half_open=100000 {settings}={slots}")), 4);
            assert_near(report.hops[&hop].dropped / 10_000.0, md1k_loss(load, slots + 1), 0.008);
        }
    }
}

#[test]
fn the_input_queues_fill_apart_and_share_one_link() {
    // One SYN takes the link and three wait. Each SYN-ACK then finds the link busy, and its own queue empty.
    let settings = "client.count=10 client.bytes=0 client.retries=0 wire.delay_ms=0.1 balancer.ingress_mbps=0.32 balancer.ingress_queue_packets=3";
    let report = run(&simple(settings), 1);
    assert_eq!((report.succeeded.mean, report.failures[&Failure::HandshakeTimeout]), (4.0, 6.0));
    assert_near(report.handshake_s.unwrap().min, 0.005 + 0.0002, 1e-5);
    assert_eq!(report.payload_s.unwrap().max, 0.0);
}

#[test]
fn outputs_share_the_budget_and_a_busy_one_holds_up_no_other() {
    // Five SYNs for five servers arrive 320 ns apart, and get a grant each millisecond.
    let settings =
        "client.count=5 server.count=5 client.retries=0 servers.s.up.loss_percent=100 balancer.forwarding_mbps=0.32";
    assert_near(run(&simple(settings), 1).budget_wait_s.mean, 0.004 - 320e-9, 1e-12);
    let plan = read(
        r#"servers: [(name: "slow", wire: (down: (bandwidth_mbps: 0.001))), (name: "fast")], clients: [(name: "c")]"#,
    );
    let report = run(&with(plan.unwrap(), "client.count=6 client.bytes=0"), 1);
    let handshakes: Vec<_> = report.transfers.iter().map(|row| row.handshake_s.unwrap()).collect();
    for (due, took) in [0.324, 0.004, 0.644, 0.004, 0.964, 0.004].iter().zip(handshakes) {
        assert_near(took, *due, 1e-4);
    }
}

#[test]
fn beyond_the_half_open_limit_clients_wait_for_a_retry() {
    let report = run(&simple("client.count=25 server.half_open=10 client.retries=1"), 1);
    assert_eq!((report.succeeded.mean, report.failed.mean, report.syn_retries.mean), (20.0, 5.0, 15.0));
    assert_eq!(report.servers[0].refused, 20.0);
    assert_near(report.handshake_s.unwrap().max, 1.004, 1e-4);
}

#[test]
fn a_transfer_is_in_one_state_and_received_bytes_lead_acknowledged_ones() {
    // The first segment arrives at 6 ms and its acknowledgement at 8.
    let report = run(&simple("duration_s=0.007 client.count=3 client.gap_ms=5"), 1);
    let states = [report.succeeded, report.failed, report.in_progress, report.not_started].map(|count| count.mean);
    assert_eq!(
        (states, report.received_bytes.mean, report.acknowledged_bytes.mean),
        ([0.0, 0.0, 2.0, 1.0], 1024.0, 0.0)
    );
    assert!(report.completion_s.is_none() && report.handshake_s.unwrap().samples == 1);
    assert_near(report.wait_s.unwrap().estimate.mean, (0.007 + 0.002) / 2.0, 1e-12);
}

#[test]
fn rates_are_per_window_and_the_last_may_be_short() {
    let report = run(&simple("duration_s=1.05 balancer.sample_ms=100 client.bytes=1e9 wire.delay_ms=0.25"), 1);
    assert_eq!((report.samples.len(), report.samples[10].end_s), (11, 1.05));
    let expected = 1024.0 / (0.001 + 1104.0 * 24e-9);
    for sample in &report.samples {
        assert_near(sample.acknowledged / expected, 1.0, 0.025);
    }
    assert_near(report.samples[5].balancer.received / expected, 1104.0 / 1024.0, 0.02);
}

#[test]
fn each_algorithm_chooses_as_it_is_named() {
    let servers = r#"servers: [(name: "far", wire: (both: (delay_ms: 50))), (name: "busy", settings: (service_ms: 20)),
        (name: "good", wire: (both: (delay_ms: 2)))], clients: [(name: "c", settings: (count: 300, gap_ms: 200))]"#;
    let under =
        |name: &str, trials| shares(&run(&with(read(servers).unwrap(), &format!("balancer.algorithm={name}")), trials));
    assert_eq!(under("round_robin", 1), [100.0; 3]);
    for share in under("random", 30) {
        assert_near(share, 100.0, 5.0);
    }
    assert_eq!(under("nearest", 1), [0.0, 300.0, 0.0]);
    assert_eq!(under("lowest_latency", 1), [1.0, 1.0, 298.0]);
    // A transfer holds the far server for 1.73 s, so it can take one in nine or ten.
    let least = under("least_connections", 1);
    let two = under("two_choices", 10);
    assert!((30.0..=34.0).contains(&least[0]) && least[0] < two[0] && two[0] < 50.0, "{least:?} {two:?}");
}

#[test]
fn commands_act_at_their_times() {
    let plan = read(
        r#"servers: [(name: "s", settings: (count: 2))], clients: [(name: "c", settings: (count: 4, gap_ms: 1000, bytes: 1e6))],
        commands: [(at_s: 3.5, order: remove_server("s 2")), (at_s: 10, order: add_clients(group: "c", count: 3)),
          (at_s: 11.5, order: remove_server("s 1")), (at_s: 5, order: set_algorithm("random"))]"#,
    );
    let report = run(&plan.unwrap(), 1);
    let rows: Vec<_> = report.transfers.iter().map(|row| (row.number, row.start_s, row.failure)).collect();
    let removed = Some(Failure::ServerRemoved);
    let early = [(1, 0.0, None), (2, 1.0, removed), (3, 2.0, None), (4, 3.0, removed)];
    assert_eq!(
        rows,
        [&early[..], &[(5, 10.0, removed), (6, 11.0, removed), (7, 12.0, Some(Failure::NoServer))]].concat()
    );
    let plan = read(
        r#"servers: [(name: "near"), (name: "far", wire: (up: (delay_ms: 9)))], clients: [(name: "c", settings: (count: 10, gap_ms: 1000))],
        commands: [(at_s: 4, order: set_algorithm("nearest"))]"#,
    );
    assert_eq!(shares(&run(&plan.unwrap(), 1)), [8.0, 2.0]);
}

#[test]
fn a_window_is_bound_by_its_size_or_by_the_wire_and_backs_off_under_loss() {
    let rate = |settings: &str| {
        let plan =
            simple(&format!("client.transport=windowed client.bytes=1e9 wire.delay_ms=10 duration_s=100 {settings}"));
        run(&plan, 2).acknowledged_bytes.mean / 100.0
    };
    assert_near(rate("client.window_bytes=16384") / (16_384.0 / 0.040), 1.0, 0.01);
    assert_near(rate("clients.c.up.bandwidth_mbps=2") / (250_000.0 * 1024.0 / 1064.0), 1.0, 0.01);
    // The square-root law of congestion avoidance, which leaves timeouts out.
    assert_near(rate("clients.c.up.loss_percent=0.5") / (1024.0 / 0.040 * (1.5_f64 / 0.005).sqrt()), 1.0, 0.15);
}

#[test]
fn the_fluid_model_shares_a_bottleneck_equally() {
    // Four flows of 1 MB with 4% of headers, through 1 MB a second.
    let plan = simple(
        "client.transport=windowed client.count=4 client.bytes=1e6 client.segment_bytes=1000 servers.s.down.bandwidth_mbps=8",
    );
    let (wait, events) = fluid_wait(&service(&plan), Key::default(), &Progress::default()).unwrap();
    assert_near(wait.unwrap(), 4.16, 0.02);
    assert_near(completion(&run(&plan, 1)), 4.16, 0.2);
    assert_eq!(events, 12);
}

#[test]
fn wires_resolve_as_default_profile_both_direction_and_client() {
    let plan = read(
        r#"wire: (delay_ms: 7, loss_percent: 1), wire_profiles: {"p": (delay_ms: 20, bandwidth_mbps: 5)}, servers: [(name: "s")],
        clients: [(name: "c", settings: (count: 2), wire: (profile: "p", both: (bandwidth_mbps: 6), down: (loss_percent: 0)),
          except: [(number: 2, settings: (bytes: 0), wire: (up: (delay_ms: 0)))])]"#,
    );
    let (plan, figures) =
        (plan.unwrap(), |wire: ridgehop::plan::Wire| (wire.bandwidth_mbps, wire.delay_ms, wire.loss_percent));
    let group = &plan.clients[0].wire;
    let exception = &plan.clients[0].except[0].wire;
    assert_eq!(plan.wires_of(&[group]).map(figures), [(6.0, 20.0, 1.0), (6.0, 20.0, 0.0)]);
    assert_eq!(plan.wires_of(&[group, exception]).map(figures), [(6.0, 0.0, 1.0), (6.0, 20.0, 0.0)]);
    assert_eq!(Plan::from_ron(&plan.to_ron(), Path::new("")).unwrap(), plan);
    let report = run(&with(plan.clone(), "wire.loss_percent=0"), 1);
    assert_near(report.transfers[1].completion_s.unwrap(), 0.034, 0.0002);
    assert_eq!(run(&plan.effective(), 3), run(&plan, 3));
}

#[test]
fn mistakes_are_refused_with_their_line() {
    for (body, cause) in [
        (r#"servers: [(name: "a", settings: (count: 2)), (name: "a 2")]"#, "another server is called \"a 2\""),
        (r#"servers: [(name: "a", gateway: 4)]"#, "no node has the id 4"),
        (r#"clients: [(name: "c", wire: (profile: "x"))]"#, "no wire profile"),
        (r#"clients: [(name: "c", except: [(number: 1, settings: (count: 2))])]"#, "set for a group"),
        (r#"client: (count: 200000), clients: [(name: "c"), (name: "d")]"#, "at most 250000 clients"),
        (r#"commands: [(at_s: 1, order: remove_server("x"))]"#, "no server \"x\""),
        (r#"wire: (bandwidth_mbps: 0)"#, "bandwidth_mbps must be"),
        (
            r#"nodes: [(id: 1, name: "n", role: "room")], clients: [(name: "c", nodes: [1], settings: (segment_bytes: 160))]"#,
            "160 bytes, not 168",
        ),
    ] {
        let message = read(body).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains(cause), "{message}");
    }
    let folder = Folder::new();
    simple("").save(&folder.path("plan.ron")).unwrap();
    assert!(folder.refusal("run plan.ron --set servers.t.count=2").contains("servers.NAME.KEY"));
    assert!(folder.refusal("run plan.ron --set balancer.sample_ms=0.001").contains("sampling windows"));
}

/// A handheld at one end of a chain, with a gateway one hop away and a room server three.
fn on_mesh(settings: &str) -> Plan {
    let mut mesh = Mesh::new().chain("A R1 R2 M");
    let client = mesh.id("A");
    let gateway = mesh.id("R1");
    let room = mesh.id("M");
    mesh.plan.servers = vec![
        Server { name: "room".into(), node: Some(room), ..Server::default() },
        Server { name: "wired".into(), ..Server::default() },
        Server { name: "gate".into(), gateway: Some(gateway), ..Server::default() },
    ];
    mesh.plan.clients = vec![ClientGroup { name: "c".into(), nodes: vec![client], ..ClientGroup::default() }];
    with(mesh.plan, &format!("duration_s=3000 client.count=2 client.gap_ms=1000000 client.bytes=200 {settings}"))
}

#[test]
fn transfers_cross_the_mesh_to_a_room_server_or_through_a_gateway() {
    let report = run(&on_mesh(""), 8);
    assert_eq!((shares(&report), report.succeeded.mean), (vec![1.0, 0.0, 1.0], 2.0));
    // A full segment makes a frame of 150 bytes, which is on air for 1.4 s at each hop.
    let [far, near] = [0, 1].map(|client| report.transfers[client].completion_s.unwrap());
    assert!(near > 2.8 && far > 3.0 * 2.8, "{near} {far}");
    assert_eq!((report.transfers[0].up.packets, report.transfers[1].up.packets >= 5), (0, true));
    assert_eq!(shares(&run(&on_mesh("balancer.algorithm=nearest"), 1)), [0.0, 0.0, 2.0]);
    let mut cut = on_mesh("repeater.repeat=off");
    assert_eq!(
        run(&cut, 1).transfers.iter().map(|row| row.status).collect::<Vec<_>>(),
        [Status::Failed, Status::Succeeded]
    );
    cut.remove_nodes(&["M", "R1"].map(|name| cut.find(name).unwrap().id).into());
    assert_eq!((cut.servers.len(), run(&cut, 1).failures[&Failure::NoServer]), (2, 2.0));
}

#[test]
fn the_examples_show_what_their_notes_say() {
    let run = |name: &str| {
        let network = network(&example(&format!("service-{name}")), &example_terrain());
        transfers(&network, &context(1, &Progress::default())).unwrap()
    };
    let times: Vec<_> = run("links").groups.iter().map(|group| group.completion_s.unwrap()).collect();
    assert!(times.is_sorted(), "{times:?}");
    let queues = run("queues");
    let loss = run("loss");
    let routing = run("routing");
    let gateways = run("gateways");
    assert!(queues.hops[&Hop::ClientInput].dropped > 0.0 && queues.budget_wait_s.mean > 1.0);
    assert!(loss.received_bytes.mean > loss.acknowledged_bytes.mean);
    assert_eq!(routing.succeeded.mean + routing.failures[&Failure::ServerRemoved], 850.0);
    assert!(gateways.hops[&Hop::Mesh].packets > 100.0 && gateways.succeeded.mean > 45.0);
    let crowd = run("50000");
    assert_eq!((crowd.in_progress.mean, crowd.handshake_s.unwrap().samples), (50_000.0, 10_000));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    #[test]
    fn nothing_is_made_or_mislaid_and_pausing_changes_nothing(
        (clients, bytes, gap_ms) in (0..40_u32, 0..40_000_u32, 0..30_u32),
        (loss, jitter, slots, service_ms) in (0..30_u32, 0..4_u32, 0..6_u32, 0..3_u32),
        (algorithm, is_windowed, mbps) in (0..6_usize, any::<bool>(), prop::sample::select(vec![0.0001, 0.3, 20.0, 1e12])),
    ) {
        let plan = simple(&format!(
            "client.count={clients} client.bytes={bytes} client.gap_ms={gap_ms} client.poisson=on client.timeout_ms=40 \
             wire.loss_percent={} wire.jitter_ms={jitter} wire.queue_packets={slots} server.count=3 server.half_open=4 \
             server.service_ms={service_ms} server.backlog_packets={slots} balancer.algorithm={} client.transport={} \
             balancer.forwarding_mbps={mbps} servers.s.down.bandwidth_mbps={} duration_s=604800",
            loss / 3, Algorithm::NAMES[algorithm], if is_windowed { "windowed" } else { "stop_and_wait" }, f64::min(mbps * 2.0, 1e12),
        ));
        let (service, progress) = (service(&plan), Progress::default());
        let [mut whole, mut paused] = [(); 2].map(|()| Trial::new(&service, Key::default(), &progress));
        (1..200).for_each(|step| paused.run_to(Time::from_micros(step * 997), u64::MAX).unwrap());
        [&mut whole, &mut paused].into_iter().for_each(|trial| trial.run_to(Time::NEVER, u64::MAX).unwrap());
        let tally = whole.tally();
        prop_assert_eq!(&tally, &paused.tally());
        let (total, hop) = (&tally.total, |hop: Hop| tally.hops[hop.index()]);
        prop_assert_eq!(total.succeeded + total.failures(), u64::from(clients));
        prop_assert_eq!(total.completed_bytes, total.succeeded * u64::from(bytes));
        prop_assert!(total.acknowledged_bytes <= total.received_bytes && total.received_bytes <= u64::from(clients * bytes));
        prop_assert!(tally.servers.iter().all(|server| server.open + server.half_open == 0));
        for [from, to] in [[Hop::FromClients, Hop::ClientInput], [Hop::FromServers, Hop::ServerInput], [Hop::ServerInput, Hop::ToClients]] {
            prop_assert_eq!(hop(from).packets - hop(from).lost, hop(to).packets + hop(to).dropped);
        }
        let (wait, _) = fluid_wait(&service, Key::default(), &progress).unwrap();
        prop_assert!(wait.map_or(clients == 0, |wait| wait > 0.0 && wait.is_finite()));
    }
}
