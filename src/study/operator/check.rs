//! What does the plan really say, once defaults and profiles are applied?

use std::collections::BTreeMap;

use serde::Serialize;

use super::findings::{Finding, findings};
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{Key, NodeId, NodeKey, NodeSettings, Origin};
use crate::propagation::Surroundings;
use crate::study::wording::figures::hundredths;
use crate::units::Dbm;

#[derive(Serialize)]
pub struct CheckReport {
    pub nodes: Vec<CheckedNode>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct CheckedNode {
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    pub lat: Option<f64>,
    pub lon: Option<f64>,
    pub ground_m: Option<f64>,
    pub planned: bool,
    /// With the duty limit and the noise floor worked out.
    #[serde(flatten)]
    pub settings: NodeSettings,
    pub eirp_dbm: f64,
    pub surroundings: Surroundings,
    /// The settings that someone entered, and where. All others are assumed.
    pub entered: BTreeMap<&'static str, Origin>,
    pub hears: usize,
    pub heard_by: usize,
}

pub fn check(network: &Network) -> CheckReport {
    let degrees = network.degrees();
    let nodes = network.nodes.iter().zip(degrees).map(|(resolved, degree)| {
        let node = &resolved.node;
        let settings = &resolved.settings;
        let origins = NodeKey::ALL.iter().map(|&key| (key.spec().key, network.plan.origin_of(node, key)));
        CheckedNode {
            id: node.id,
            name: node.name.clone(),
            role: node.role,
            lat: node.position.map(|position| position.lat),
            lon: node.position.map(|position| position.lon),
            ground_m: resolved.ground.map(|ground| hundredths(ground.0)),
            planned: node.planned,
            settings: NodeSettings {
                duty_percent: Some(settings.duty_limit_percent()),
                noise_floor_dbm: Some(Dbm(hundredths(settings.noise().0))),
                ..settings.clone()
            },
            eirp_dbm: hundredths(resolved.settings.eirp().0),
            surroundings: resolved.station.surroundings,
            entered: origins.filter(|(_, origin)| *origin != Origin::Assumed).collect(),
            hears: degree.hears,
            heard_by: degree.heard_by,
        }
    });
    CheckReport { nodes: nodes.collect(), findings: findings(network) }
}
