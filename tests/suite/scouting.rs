//! A large map sweeps each node only where it can matter, and must come out as one that sweeps everything.

use ridgehop::geo::{Area, LatLon};
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, Plan};
use ridgehop::study::coverage::{Coverage, Layer, Request};
use ridgehop::terrain::Terrain;
use ridgehop::units::Metres;

use crate::coverage::{RIDGES, draw, map, request};
use crate::support::example_terrain;

/// Just enough for scouting to start.
const SIDE: usize = 176;

/// Sixteen weak repeaters, so that each serves only a part of the map.
fn scattered() -> Plan {
    let mut plan = Plan::default();
    plan.set("radio.preset", "us").unwrap();
    plan.set("repeater.tx_power_dbm", "5").unwrap();
    let Area { south, west, north, east } = RIDGES;
    for key in (0..16).map(|number| Key::for_trial(6, number)) {
        let lat = south + (north - south) * key.uniform();
        let lon = west + (east - west) * key.with(1).uniform();
        plan.add_node(Node::new(format!("{lat:.4}"), Role::Repeater, Some(LatLon { lat, lon })));
    }
    plan
}

/// For each known cell, the quick map's value less the exact one's, in rising order.
pub fn errors(plan: &Plan, terrain: &Terrain, request: &Request) -> Vec<f32> {
    let exact = draw(&mut Coverage::uncached().exact(true), [Some(plan), None], terrain, request).values;
    let quick = map(plan, terrain, request).values;
    let mut errors = Vec::new();
    for (exact, quick) in exact.into_iter().zip(quick) {
        assert_eq!(exact.is_nan(), quick.is_nan());
        errors.extend((!exact.is_nan()).then_some(if exact == quick { 0.0 } else { quick - exact }));
    }
    errors.sort_by(f32::total_cmp);
    errors
}

pub fn share_beyond(errors: &[f32], limit: f32) -> f64 {
    errors.iter().filter(|error| error.abs() > limit).count() as f64 / errors.len() as f64
}

#[test]
fn a_scouted_map_is_close_to_the_exact_one() {
    for (layer, limit) in [(Layer::Margin, 3.0), (Layer::Servers, 0.5)] {
        let errors = errors(&scattered(), &example_terrain(), &request(layer, RIDGES, SIDE));
        assert!(share_beyond(&errors, 0.0) > 0.0, "otherwise no shortcut was taken");
        assert!(share_beyond(&errors, limit) < 0.05, "{layer:?}: {}", share_beyond(&errors, limit));
    }
}

#[test]
fn a_scouted_map_does_not_depend_on_the_maps_before_it() {
    let terrain = example_terrain();
    let request = request(Layer::Chance, RIDGES, SIDE);
    let mut plan = scattered();
    let mut coverage = Coverage::default();
    draw(&mut coverage, [Some(&plan), None], &terrain, &request);
    let id = plan.nodes()[0].id;
    plan.change_node(id, |node| node.position = node.position.map(|position| position.moved(180.0, Metres(900.0))));
    let bits = |values: Vec<f32>| Vec::from_iter(values.into_iter().map(f32::to_bits));
    let updated = draw(&mut coverage, [Some(&plan), None], &terrain, &request).values;
    assert!(bits(updated) == bits(map(&plan, &terrain, &request).values));
}

#[test]
fn a_new_site_loses_no_cell_anything_in_a_scouted_difference() {
    let before = scattered();
    let mut after = before.clone();
    after.add_node(Node::new("Summit", Role::Repeater, Some(LatLon { lat: 36.485, lon: -84.230_83 })));
    let request = request(Layer::Margin, RIDGES, SIDE);
    let gains = draw(&mut Coverage::default(), [Some(&after), Some(&before)], &example_terrain(), &request).values;
    assert!(gains.iter().any(|&gain| gain > 10.0));
    assert!(!gains.iter().any(|&gain| gain < 0.0));
}
