//! The chance of a predicted link, and the plausible meshes that trials run on.

use std::sync::Arc;

use ridgehop::geo::LatLon;
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{ListedMessage, Node, NodeKey, Plan, Value};
use ridgehop::sim::DisabledMechanisms;
use ridgehop::study::trials::run::RunReport;
use ridgehop::terrain::Cover;
use ridgehop::units::{Db, Metres};

use crate::support::{Folder, Mesh, assert_near, network, plain, report};

const CENTRE: LatLon = LatLon { lat: 50.0, lon: 10.0 };
const STEADY: &str = "channel.fading_db=0 channel.error_curve_db=0 traffic.channel_per_hour=0 traffic.direct_per_hour=0 \
    traffic.adverts=off warm_up_s=0 duration_s=10";

fn on_the_plain(plan: &Plan) -> Arc<Network> {
    network(plan, &plain(|_| Some(Cover::BuiltUp)))
}

/// One message from the centre to listeners 3 km round it, each of whom it reaches with `over_floor` to spare.
fn star(listeners: u32, over_floor: f64, site_doubts: [f64; 2]) -> Plan {
    let mut plan = Mesh::new().set(STEADY).set("links.source=terrain").plan;
    let mut add = |name: String, position: LatLon, doubt: f64| {
        let mut node = Node::new(name, Role::Companion, Some(position));
        node.settings.set(NodeKey::SiteDoubt, Value::Number(doubt)).unwrap();
        plan.add_node(node)
    };
    let from = add("Centre".into(), CENTRE, site_doubts[0]);
    for number in 0..listeners {
        let position = CENTRE.moved(360.0 * f64::from(number) / f64::from(listeners), Metres(3000.0));
        add(number.to_string(), position, site_doubts[1]);
    }
    plan.messages = Arc::new(vec![ListedMessage { at_ms: 1000, from, payload_bytes: Some(35), ..Default::default() }]);
    plan.links.excess_loss_db = Some(Db(-20.0));
    let predicted = f64::from(on_the_plain(&plan).signal(0, 1).unwrap().margin_db) + plan.links.fade_allowance_db.0;
    plan.links.excess_loss_db = Some(Db(predicted - 20.0 - over_floor));
    plan
}

fn run(plan: &Plan, trials: usize) -> RunReport {
    report(on_the_plain(plan), DisabledMechanisms::default(), trials)
}

#[test]
fn a_link_works_in_as_many_meshes_as_its_chance_says() {
    // The doubts are 4 dB in common, 6.5 for the path and 3 and 2 for the sites: 8.44 dB in all.
    for (over_floor, expected) in [(0.0, 0.5), (8.44, 0.841), (-4.22, 0.309)] {
        let plan = star(1, over_floor, [3.0, 2.0]);
        let network = on_the_plain(&plan);
        assert_near(network.chance(network.signal(0, 1).unwrap()), expected, 0.002);
        assert_near(run(&plan, 2000).delivery.unwrap().mean, expected, 0.035);
    }
}

#[test]
fn the_doubt_about_one_site_moves_all_its_links_together() {
    let range = |site_doubts| {
        let mut plan = star(24, 0.0, site_doubts);
        plan.links.fitted_shared_doubt_db = Db(0.0);
        run(&plan, 600).delivery.unwrap().range.unwrap()
    };
    // At the sender, a tenth of the meshes are over 1.28 × 6.5 dB off, and then 90% of the links go one way.
    let [low, high] = range([6.5, 0.0]);
    assert!((low - 0.1).abs() < 0.08 && (high - 0.9).abs() < 0.08, "{low} to {high}");
    // At each listener it is 24 tosses of a coin: 50% ± 1.28 × 10.2.
    let [low, high] = range([0.0, 6.5]);
    assert!((low - 0.37).abs() < 0.05 && (high - 0.63).abs() < 0.05, "{low} to {high}");
}

#[test]
fn measured_links_and_links_taken_as_predicted_have_no_range() {
    let mut as_predicted = star(3, 1.0, [3.0, 2.0]);
    as_predicted.links.plausible_meshes = false;
    let measured = Mesh::new().chain("A R B").sends("A", 1000).set("links.source=blend").plan;
    for plan in [as_predicted, measured] {
        let delivery = run(&plan, 50).delivery.unwrap();
        assert_eq!((delivery.mean, delivery.range), (1.0, None));
    }
}

#[test]
fn a_comparison_meets_the_same_meshes_on_both_sides() {
    let folder = Folder::new();
    let plan = crate::support::example("valley-chain");
    folder.write("a.ron", plan.to_ron());
    let mut far_off = plan.clone();
    far_off.add_node(Node::new("Elsewhere", Role::Repeater, None));
    folder.write("b.ron", far_off.to_ron());
    let comparison = folder.result("compare a.ron b.ron --trials 20");
    let [low, high] = [0, 1].map(|end| comparison["delivery"]["before"]["range"][end].as_f64().unwrap());
    assert!(high - low > 0.05, "the meshes differ: {low} to {high}");
    assert_eq!(comparison["delivery_difference"]["mean"], 0.0);
}

#[test]
fn a_verdict_follows_the_chance_and_a_taller_mast_raises_it() {
    let path = Folder::new().result("path 36.5655,-84.2665 36.5497,-84.2314 --heights 2,1.5");
    let chances = path["masts"][0]["chances"].as_array().unwrap().iter().map(|chance| chance.as_f64().unwrap());
    let chances: Vec<f64> = chances.collect();
    assert!(chances[59] > chances[0]);
    let first_good = chances.iter().position(|chance| *chance >= 0.9).map(|index| index as u64 + 1);
    assert_eq!(path["masts"][0]["lowest_m"].as_u64(), first_good);
    let [loss, low, high] =
        [&path["loss_db"], &path["loss_range_db"][0], &path["loss_range_db"][1]].map(|db| db.as_f64().unwrap());
    assert_near(high - loss, 1.2816 * path["forward"]["doubt_db"].as_f64().unwrap(), 0.01);
    assert_near(loss - low, high - loss, 0.01);
}
