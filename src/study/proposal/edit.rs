//! The kinds of change that a study can make to a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ProposalError;
use crate::plan::{Calibration, MAX_NAME_BYTES, Node, NodeId, NodeKey, Plan, Value};

/// Leaves room in a new site's name for a number.
const NUMBER_BYTES: usize = 8;

/// A change to a plan. A search tries many, and recommends one inside a [`super::Proposal`].
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// New nodes. One without a name, or whose name is taken, gets a numbered one.
    Sites(Vec<Node>),
    Settings(Vec<(NodeId, NodeKey, Value)>),
    /// Each region's name and its new members.
    Regions(Vec<(String, BTreeSet<NodeId>)>),
    Calibration(Calibration),
    /// The same mesh after changes of any kind.
    Changes(Arc<Plan>),
    /// A plan of its own, to take the place of the one that was asked about.
    Plan(Arc<Plan>),
}

impl Edit {
    /// After an error, `plan` may have part of the change.
    pub fn apply(&self, plan: &mut Plan) -> Result<(), ProposalError> {
        match self {
            Self::Sites(sites) => add_sites(plan, sites),
            Self::Settings(settings) => {
                for (id, key, value) in settings {
                    let mut outcome = Err(ProposalError::NodeGone);
                    plan.change_node(*id, |node| {
                        outcome = node.settings.set(*key, value.clone()).map_err(ProposalError::refused);
                    });
                    outcome?;
                }
            }
            Self::Regions(regions) => {
                for (name, members) in regions {
                    plan.add_to_region(name, members).map_err(ProposalError::refused)?;
                }
            }
            Self::Calibration(calibration) => plan.calibrate(calibration),
            Self::Changes(other) | Self::Plan(other) => plan.clone_from(other),
        }
        Ok(())
    }
}

/// A site without a name, or whose name is taken, gets a numbered one.
pub fn add_sites(plan: &mut Plan, sites: &[Node]) {
    for site in sites {
        let given = &site.name[..site.name.floor_char_boundary(MAX_NAME_BYTES - NUMBER_BYTES)];
        let name = match given {
            "" => plan.unused_name("Site"),
            _ if plan.nodes().iter().any(|node| node.name == given) => plan.unused_name(given),
            _ => given.to_owned(),
        };
        plan.add_node(Node { name, ..site.clone() });
    }
}
