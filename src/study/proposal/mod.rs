//! What an answer would change in the plan.

pub mod changes;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::plan::{Calibration, Node, NodeId, NodeKey, Plan, Value};

/// An edit that an answer recommends. It holds for the plan that was asked about, and no other.
#[derive(Clone, Debug, PartialEq)]
pub enum Proposal {
    Sites(Vec<Node>),
    Settings(Vec<(NodeId, NodeKey, Value)>),
    Regions(Vec<(String, BTreeSet<NodeId>)>),
    Calibration(Calibration),
    /// A plan of its own, to take the place of the one that was asked about.
    Plan(Arc<Plan>),
}

impl Proposal {
    /// Whether it is of settings, and `plan` has them all.
    pub fn is_applied_in(&self, plan: &Plan) -> bool {
        let Self::Settings(settings) = self else { return false };
        settings
            .iter()
            .all(|(id, key, value)| plan.node(*id).is_some_and(|node| node.settings.get(*key) == Some(value)))
    }

    pub fn apply(&self, plan: &mut Plan) -> Result<(), String> {
        match self {
            Self::Sites(sites) => {
                crate::study::operator::site::add_sites(plan, sites);
                Ok(())
            }
            Self::Settings(settings) => settings.iter().try_for_each(|(id, key, value)| {
                let mut result = Err("a node that it changes is no longer in the plan".into());
                plan.change_node(*id, |node| {
                    result = node.settings.set(*key, value.clone()).map_err(|cause| cause.to_string())
                });
                result
            }),
            Self::Calibration(calibration) => {
                plan.calibrate(calibration);
                Ok(())
            }
            Self::Plan(other) => {
                plan.clone_from(other);
                Ok(())
            }
            Self::Regions(regions) => regions
                .iter()
                .try_for_each(|(name, members)| plan.add_to_region(name, members).map_err(|cause| cause.to_string())),
        }
    }
}
