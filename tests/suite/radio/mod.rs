//! Surveying, listening and applying, against a fake radio.

mod apply;
mod commands;
mod frames;
pub mod listen;
mod survey;

use std::sync::Arc;

use ridgehop::device::Radio;
use ridgehop::geo::LatLon;
use ridgehop::measure::survey::{SurveyRequest, Surveyed, preview, run};
use ridgehop::meshcore::Role;
use ridgehop::network::Network;
use ridgehop::plan::{Key, Node, NodeId, NodeKey, Plan};
use ridgehop::progress::Progress;
use ridgehop::terrain::Terrain;

use crate::support::radio::FakeMesh;
use crate::support::{context, network};

/// Its repeaters by name, key and position, on its channel. Each is predicted to reach 3 km.
pub fn plan_of(mesh: &FakeMesh) -> Plan {
    let mut plan = Plan::default();
    let [frequency, bandwidth, sf, cr] = mesh.tuning.map(f64::from);
    let radio = [("frequency_mhz", frequency / 1e3), ("bandwidth_khz", bandwidth / 1e3), ("sf", sf), ("cr", cr)];
    for (key, value) in radio {
        plan.set(&format!("radio.{key}"), &value.to_string()).unwrap();
    }
    plan.set("links.model", "fixed-range").unwrap();
    plan.set("links.fixed_range_km", "3").unwrap();
    for repeater in &mesh.repeaters {
        let [lat, lon] = repeater.position;
        let public_key = Some(hex::encode(repeater.key).try_into().unwrap());
        plan.add_node(Node { public_key, ..Node::new(&repeater.name, Role::Repeater, Some(LatLon { lat, lon })) });
    }
    plan
}

fn flat(plan: &Plan) -> Arc<Network> {
    network(plan, &Terrain::default())
}

fn id(plan: &Plan, name: &str) -> NodeId {
    plan.find(name).unwrap().id
}

/// `plan` with `key=value` settings at one node.
pub fn with(plan: &Plan, name: &str, settings: &str) -> Plan {
    let mut plan = plan.clone();
    plan.change_node(id(&plan, name), |node| {
        for (key, text) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
            let key = NodeKey::parse(key).unwrap();
            node.settings.set(key, key.spec().parse(text).unwrap()).unwrap();
        }
    });
    plan
}

pub fn surveyed(radio: &mut Radio, network: &Network, request: &SurveyRequest, progress: &Progress) -> Surveyed {
    let preview = preview(radio, network, request).unwrap();
    run(radio, network, request, &preview, &context(1, progress), &drop).unwrap()
}

/// A chat from the node whose key starts with six times 0xAB, as the radio queues it.
pub fn chat(text: &str) -> Vec<u8> {
    [&[16, 20, 0, 0][..], &[0xAB; 6], &[0xFF, 0, 1, 2, 3, 4], text.as_bytes()].concat()
}

/// A flooded channel message, told apart by its `number`, that has passed the relays with these two-byte hashes.
pub fn flood(number: u32, relays: &[&[u8]]) -> Vec<u8> {
    let path: Vec<u8> = relays.iter().flat_map(|key| &key[..2]).copied().collect();
    [&[0x15, 0x40 | relays.len() as u8][..], &path, &number.to_le_bytes(), b"hush-hush-hush-hush-hush-hush-!"].concat()
}
