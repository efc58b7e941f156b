//! A plan that is valid can be checked, linked and run, or is refused with a reason, whatever its values.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ridgehop::choice::Choice;
use ridgehop::geo::LatLon;
use ridgehop::network::Network;
use ridgehop::plan::*;
use ridgehop::progress::Progress;
use ridgehop::study::operator::check::check;
use ridgehop::study::operator::links::links;
use ridgehop::study::trials::any_run::run;
use ridgehop::study::trials::options::RunOptions;
use ridgehop::terrain::Terrain;

use super::{EVERY_FIELD, plan};
use crate::support::example_terrain;

/// Whether it ran.
fn study(plan: &Plan, terrain: &Terrain, about: &str) -> bool {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let progress = Progress::default();
        Network::tiles_needed(plan);
        let network = Arc::new(Network::build(Arc::new(plan.clone()), terrain, &progress).ok()?);
        assert_eq!(check(&network).nodes.len(), plan.nodes().len());
        assert!(links(&network, true).links.iter().all(|link| link.snr_db.is_finite()));
        run(network, &RunOptions { trials: Some(1), max_events: Some(20_000), ..RunOptions::default() }, &progress).ok()
    }));
    outcome.unwrap_or_else(|_| panic!("with {about}")).is_some()
}

fn ends<K: Key>(section: &str) -> Vec<(String, String)> {
    let of_key = |key: &K| {
        let values = match key.spec().kind {
            Kind::Number { min, max, .. } => vec![min.to_string(), max.to_string()],
            Kind::OneOf { values, .. } => vec![values[0].to_string(), values[values.len() - 1].to_string()],
            Kind::Choice { names, .. } => names.iter().map(|&name| name.to_owned()).collect(),
            Kind::Flag => vec!["on".into(), "off".into()],
            Kind::Regions { .. } => vec!["none".into(), "elsewhere".into()],
        };
        let path = format!("{section}.{}", key.spec().key);
        values.into_iter().map(move |value| (path.clone(), value))
    };
    K::ALL.iter().flat_map(of_key).collect()
}

fn try_each(base: &Plan, settings: &[Vec<(String, String)>]) {
    let terrain = example_terrain();
    let settings = settings.concat();
    let runs = |setting: &&(String, String)| {
        let mut plan = base.clone();
        plan.set_all(std::slice::from_ref(setting)).is_ok() && study(&plan, &terrain, &format!("{setting:?}"))
    };
    assert!(settings.iter().filter(runs).count() > settings.len() * 2 / 3);
}

/// Without what only MeshCore or a service has.
fn mesh(protocol: Protocol) -> Plan {
    let mut plan = plan(EVERY_FIELD);
    plan.clients = Vec::new();
    plan.commands = Vec::new();
    plan.bridges = Vec::new();
    plan.trial.protocol = protocol;
    plan
}

#[test]
fn each_end_of_each_setting_of_a_mesh() {
    let nodes = [ends::<NodeKey>("repeater"), ends::<NodeKey>("companion"), ends::<RadioKey>("radio")];
    try_each(&mesh(Protocol::MeshCore), &nodes);
    let rest = [
        ends::<LinksKey>("links"),
        ends::<ChannelKey>("channel"),
        ends::<TrafficKey>("traffic"),
        ends::<MobilityKey>("mobility"),
    ];
    try_each(&mesh(Protocol::MeshCore), &rest);
}

#[test]
fn each_end_of_each_setting_of_a_protocol() {
    for &protocol in &Protocol::ALL[1..] {
        try_each(&mesh(protocol), &[ends::<RoutingKey>("routing"), ends::<MacKey>("mac")]);
    }
}

#[test]
fn each_end_of_each_setting_of_a_service() {
    let wired = [ends::<WireKey>("wire"), ends::<BridgeKey>("bridge"), ends::<BalancerKey>("balancer")];
    try_each(&plan(EVERY_FIELD), &[wired.concat(), ends::<ServerKey>("server"), ends::<ClientKey>("client")]);
}

#[test]
fn no_nodes_one_spot_the_poles_and_the_date_line() {
    let terrain = example_terrain();
    study(&Plan::default(), &terrain, "no nodes");
    let pairs = [
        [(36.6, -84.26); 2],
        [(90.0, 0.0), (90.0, 180.0)],
        [(-90.0, 0.0), (-89.99, -90.0)],
        [(10.0, 180.0), (10.0, -179.99)],
        [(10.0, 10.0), (-10.0, -170.0)],
    ];
    for (pair, &protocol) in pairs.iter().flat_map(|pair| Protocol::ALL.iter().map(move |protocol| (pair, protocol))) {
        let mut plan = mesh(protocol);
        for (node, &(lat, lon)) in plan.clone().nodes().iter().zip(pair.iter().cycle()) {
            plan.change_node(node.id, |node| node.position = Some(LatLon { lat, lon }));
        }
        for model in ["itm", "delta-bullington", "free-space"] {
            plan.set("links.model", model).unwrap();
            study(&plan, &terrain, &format!("{pair:?} {protocol:?} {model}"));
        }
    }
}
