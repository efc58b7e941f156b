//! The people who are assumed in a plan that has no companions.

use ridgehop::geo::LatLon;
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::network::NodeIndex;
use ridgehop::plan::{Node, Plan};
use ridgehop::progress::Progress;
use ridgehop::sim::{DisabledMechanisms, Scenario};
use ridgehop::terrain::{Cover, Terrain};
use ridgehop::units::Metres;

use crate::support::{Folder, network, plain, report};

const CENTRE: LatLon = LatLon { lat: 50.0, lon: 10.0 };

/// A town in the east, a lake in the south-west, and fields.
fn terrain() -> Terrain {
    plain(|point| match point {
        _ if point.lon > CENTRE.lon => Some(Cover::BuiltUp),
        _ if point.lat < CENTRE.lat => Some(Cover::Water),
        _ => Some(Cover::Fields),
    })
}

/// Repeaters 4 km apart on a line from south to north, entered in this order.
fn line(order: [u32; 5]) -> Plan {
    let mut plan = Plan::default();
    plan.set("repeater.height_m", "25").unwrap();
    for number in order {
        let position = CENTRE.moved(0.0, Metres(4000.0 * f64::from(number) - 8000.0));
        plan.add_node(Node::new(format!("Mast {number}"), Role::Repeater, Some(position)));
    }
    plan
}

#[test]
fn they_are_on_built_up_land_near_the_mesh_and_hear_whatever_is_in_range() {
    let plan = line([0, 1, 2, 3, 4]);
    let terrain = terrain();
    let network = network(&plan, &terrain);
    let crowd = network.population(&Progress::default()).unwrap();
    let weight_on = |cover: Cover| -> f64 {
        let spots = crowd.spots.iter().filter(|spot| terrain.cover().at(spot.station.position.unwrap()) == Some(cover));
        spots.map(|spot| spot.weight).sum()
    };
    assert!(weight_on(Cover::Water) == 0.0 && weight_on(Cover::BuiltUp) > 50.0 * weight_on(Cover::Fields));
    for spot in &crowd.spots {
        let distances = plan.positions().map(|repeater| repeater.distance_to(spot.station.position.unwrap()).km());
        assert!(distances.fold(f64::INFINITY, f64::min) < 5.01);
    }
    let from_repeaters = crowd.signals.iter().filter(|signal| signal.from < NodeIndex(5) && signal.is_link());
    assert!(from_repeaters.count() > crowd.spots.len(), "many hear more than one");
}

#[test]
fn they_are_drawn_afresh_in_each_trial() {
    let network = network(&line([0, 1, 2, 3, 4]), &terrain());
    let scenario = Scenario::new(&network, DisabledMechanisms::default(), &Progress::default()).unwrap();
    let [first, again, second] = [0, 0, 1].map(|trial| scenario.mesh_of(Key::for_trial(1, trial)).spots.clone());
    assert_eq!((first.len(), &first), (20, &again));
    assert!(first.iter().filter(|spot| second.contains(spot)).count() < 8);
}

#[test]
fn they_are_the_audience_and_the_order_of_the_rows_does_not_matter() {
    let [one, other] = [[0, 1, 2, 3, 4], [3, 0, 4, 2, 1]]
        .map(|order| report(network(&line(order), &terrain()), DisabledMechanisms::default(), 150));
    assert!(one.people_are_audience && one.nodes.iter().all(|node| node.originated_airtime_s < one.assumed_airtime_s));
    let [one, other] = [one, other].map(|report| report.delivery.unwrap());
    assert!((0.2..0.98).contains(&one.mean), "{one:?}");
    assert!((one.mean - other.mean).abs() < one.ci95.unwrap(), "{one:?} and {other:?}");
}

#[test]
fn no_repeater_is_named_as_the_talker_of_their_messages() {
    let folder = Folder::new();
    folder.write("n.csv", "name,lat,lon\nNorth knob,36.62583,-84.2725\nMiddle ridge,36.56583,-84.2725\n");
    folder.result("import n.csv -o p.ron --set traffic.adverts=off");
    let airtime = folder.run("usage p.ron --trials 5").stdout;
    assert!(airtime.contains("Assumed people"), "{airtime}");
    let nodes = folder.result("run p.ron --trials 5")["nodes"].take();
    assert!(nodes.as_array().unwrap().iter().all(|node| node["originated_airtime_s"] == 0.0), "{nodes}");
}
