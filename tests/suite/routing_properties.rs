//! What the routing protocols promise, on random graphs.

use ridgehop::keyed::Key;
use ridgehop::network::NodeIndex;
use ridgehop::plan::Outage;
use ridgehop::sim::{Counter, NodeSet};

use crate::support::{Graph, Mesh};

const NODES: u32 = 24;

fn numbers(nodes: &[NodeIndex]) -> Vec<u32> {
    nodes.iter().map(|node| node.0).collect()
}

fn graphs() -> impl Iterator<Item = (u64, Graph)> {
    (0..12).map(|seed| (seed, Graph::random(seed, NODES, 0.24 + 0.015 * seed as f64)))
}

#[test]
fn aodv_never_loops_while_nodes_move_and_reboot() {
    for seed in 0..8 {
        let hellos = ["active", "always", "off"][seed as usize % 3];
        let mut mesh = Mesh::on_wifi("aodv").set(&format!(
            "links.source=terrain links.model=fixed-range links.fixed_range_km=0.25 repeater.movement=random-waypoint repeater.speed_mps=25 \
             repeater.pause_s=0 mobility.seed={seed} routing.aodv_hello={hellos} routing.gratuitous_replies={}", seed % 2
        ));
        let draw = |part| Key::for_trial(seed, part);
        for node in 0..NODES {
            let [lat, lon] = [0, 1].map(|axis| 1.0 + 0.007 * draw(node.into()).with(axis).uniform());
            mesh = mesh.node(&format!("R{node}"), &format!("at={lat},{lon}"));
        }
        for message in 0..400 {
            let from = draw(message).with(2).below(NODES.into());
            mesh = mesh.texts(
                &format!("R{from}"),
                &format!("R{}", (from + 1 + draw(message).with(3).below(3)) % u64::from(NODES)),
                150 * message as u32,
            );
        }
        for (name, from_s) in [("R1", 10.0), ("R2", 25.0)] {
            let node = mesh.id(name);
            mesh.plan.outages.push(Outage { node, from_s, until_s: Some(from_s + 0.5) });
        }
        let routed = mesh.route((0..1200).map(|look| 0.05 * f64::from(look)));
        assert!(
            routed.log.total(Counter::RerrSent) > 20 && routed.arrived().len() > 150,
            "seed {seed} tests too little"
        );
        for tables in &routed.log.tables {
            for (from, to) in (0..NODES).flat_map(|from| (0..NODES).map(move |to| (from, to))) {
                let mut path = std::iter::successors(Some(NodeIndex(from)), |&node| {
                    Some(tables[node].route_to(NodeIndex(to))?.next_hop)
                });
                assert!(path.nth(NODES as usize).is_none(), "seed {seed}: a loop from {from} to {to}");
            }
        }
    }
}

#[test]
fn mprs_cover_every_two_hop_neighbour_and_routes_are_shortest() {
    for protocol in ["olsr", "olsrv2"] {
        let mut relays = 0;
        let mut neighbours = 0;
        for (seed, graph) in graphs() {
            // Nothing collides under TDMA, so the tables must come out exact.
            let routed = graph.onto(Mesh::on_wifi(protocol).set("mac.access=demand-tdma duration_s=10")).route([10.0]);
            for (node, tables) in (0..).zip(routed.tables()) {
                let distances = graph.distances(node);
                let mprs = tables.set(NodeSet::Mprs);
                assert_eq!(numbers(tables.set(NodeSet::Neighbours)), graph.0[node as usize]);
                for (other, &distance) in (0..).zip(&distances).filter(|(other, _)| *other != node) {
                    let route = tables.route_to(NodeIndex(other));
                    assert_eq!(
                        route.and_then(|route| route.hops),
                        distance,
                        "{protocol}, seed {seed}: {node} to {other}"
                    );
                    assert!(route.is_none_or(|route| graph.distances(route.next_hop.0)[other as usize] < distance));
                    assert!(distance != Some(2) || mprs.iter().any(|&relay| graph.0[relay].contains(&other)));
                }
                relays += mprs.len();
                neighbours += graph.0[node as usize].len();
            }
        }
        assert!(2 * relays < neighbours, "{relays} of {neighbours}");
    }
}

#[test]
fn zrp_knows_its_zone_and_finds_every_node_that_can_be_reached() {
    for (seed, graph) in graphs() {
        let radius = 1 + seed as u8 % 3;
        let distances = graph.distances(0);
        // With no cache to speak of and no retries, each message takes one search of its own.
        let settings = format!(
            "mac.access=demand-tdma routing.zone_radius={radius} routing.route_timeout_s=0.1 routing.request_retries=0 routing.request_period_s=1.5"
        );
        let mesh = (1..NODES).fold(graph.onto(Mesh::on_wifi("zrp").set(&settings)), |mesh, to| {
            mesh.texts("R0", &format!("R{to}"), 2000 * to)
        });
        let routed = mesh.route([1.0]);
        let within = |holds: &dyn Fn(u8) -> bool| {
            (1..NODES).filter(|&node| distances[node as usize].is_some_and(holds)).collect::<Vec<_>>()
        };
        assert_eq!(numbers(routed.tables()[0].set(NodeSet::Zone)), within(&|hops| hops <= radius), "seed {seed}");
        assert_eq!(numbers(routed.tables()[0].set(NodeSet::Peripheral)), within(&|hops| hops == radius));
        assert_eq!(
            routed.arrived().iter().map(|message| message + 1).collect::<Vec<_>>(),
            within(&|_| true),
            "seed {seed}"
        );
    }
}

#[test]
fn aodv_and_dsr_find_every_node_that_can_be_reached() {
    for protocol in ["aodv", "dsr"] {
        for (seed, graph) in graphs() {
            let mesh = graph.onto(Mesh::on_wifi(protocol).set("mac.access=demand-tdma"));
            let routed = (1..NODES).fold(mesh, |mesh, to| mesh.texts("R0", &format!("R{to}"), 2000 * to)).route([]);
            let reachable: Vec<_> =
                (1..NODES).filter(|&node| graph.distances(0)[node as usize].is_some()).map(|node| node - 1).collect();
            assert_eq!(routed.arrived(), reachable, "{protocol}, seed {seed}");
            assert_eq!(routed.log.total(Counter::Dropped) as usize, NODES as usize - 1 - reachable.len());
        }
    }
}

#[test]
fn looking_at_the_tables_changes_nothing() {
    for protocol in ["aodv", "dsr", "olsr", "olsrv2", "zrp"] {
        let mesh = Graph::random(3, 12, 0.4).onto(Mesh::on_wifi(protocol).set("duration_s=10 channel.fading_db=6"));
        let mesh = (1..12).fold(mesh, |mesh, to| mesh.texts("R0", &format!("R{to}"), 700 * to));
        assert!(mesh.route([]).trace == mesh.route((0..100).map(|look| 0.1 * f64::from(look))).trace, "{protocol}");
    }
}
