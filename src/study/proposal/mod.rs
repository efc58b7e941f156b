//! What an answer recommends, and all that someone needs to know before acting on it.

pub mod changes;
mod edit;
mod premise;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use self::changes::{Script, script};
pub use self::edit::Edit;
pub(crate) use self::edit::add_sites;
pub(crate) use self::premise::Premise;
use self::premise::{RADIO_KEYS, describe_assumed};
use crate::error::Error;
use crate::network::Network;
use crate::plan::{Key, Node, NodeId, NodeKey, Plan, Section};
use crate::terrain::Terrain;

/// An edit that a study recommends. It holds for the plan and the terrain that were asked about, and no other.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    revision: Revision,
    edit: Edit,
    premises: Vec<Premise>,
    commands: Vec<Script>,
}

/// A plan on its terrain, as they stood at one moment.
#[derive(Clone)]
struct Revision {
    plan: Arc<Plan>,
    terrain: Terrain,
}

/// Why a proposal was not applied.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProposalError {
    /// A value that it relies on is no longer what it was.
    #[error("this was worked out before the plan changed: {0}")]
    PremiseChanged(String),
    #[error("this was worked out before the plan changed")]
    PlanChanged,
    #[error("this was worked out on other terrain")]
    TerrainChanged,
    #[error("a node that it changes is no longer in the plan")]
    NodeGone,
    /// The plan cannot take the edit.
    #[error("{0}")]
    Refused(String),
}

impl Proposal {
    /// It relies on the settings that `edit` changes, and on the radios of those nodes.
    pub fn new(network: &Network, edit: Edit) -> Result<Self, ProposalError> {
        Self::relying_on(network, edit, [])
    }

    /// As [`Self::new`], and it also relies on the radios of `others`, such as a new site's neighbours.
    pub(crate) fn relying_on(
        network: &Network,
        edit: Edit,
        others: impl IntoIterator<Item = NodeId>,
    ) -> Result<Self, ProposalError> {
        let before = &*network.plan;
        let mut after = before.clone();
        edit.apply(&mut after)?;

        let mut keys: BTreeMap<NodeId, BTreeSet<NodeKey>> = BTreeMap::new();
        for id in others {
            keys.entry(id).or_default();
        }
        let mut commands = Vec::new();
        // A calibration and a plan of its own change nothing on a real repeater.
        if !matches!(edit, Edit::Calibration(_) | Edit::Plan(_)) {
            for (index, node) in after.nodes().iter().enumerate() {
                if before.node(node.id) != Some(node) {
                    keys.entry(node.id).or_default().extend(changed_keys(before, &after, node));
                    commands.extend(script(before, &after, index));
                }
            }
        }
        let mut premises = Vec::new();
        for (id, mut keys) in keys {
            keys.extend(RADIO_KEYS);
            // A new site has no values yet to rely on.
            if let Some(index) = network.index_of(id) {
                premises.extend(Premise::all_of(before, index, keys));
            }
        }
        let revision = Revision { plan: Arc::clone(&network.plan), terrain: network.terrain.clone() };
        Ok(Self { revision, edit, premises, commands })
    }

    pub fn edit(&self) -> &Edit {
        &self.edit
    }

    /// The values that it relies on, each with its origin.
    pub fn premises(&self) -> &[Premise] {
        &self.premises
    }

    /// What to type into each repeater, in the order of the plan.
    pub fn commands(&self) -> &[Script] {
        &self.commands
    }

    /// Says which of its premises are only assumed, if any are.
    pub(crate) fn assumptions(&self) -> Option<String> {
        describe_assumed(&self.premises)
    }

    /// Its assumptions, and then the warnings of its commands, each once.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.assumptions());
        for warning in self.commands.iter().flat_map(|script| &script.warnings) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        warnings
    }

    /// Whether it is of settings, and `plan` has them all.
    pub fn is_applied_in(&self, plan: &Plan) -> bool {
        let Edit::Settings(settings) = &self.edit else { return false };
        settings
            .iter()
            .all(|(id, key, value)| plan.node(*id).is_some_and(|node| node.settings.get(*key) == Some(value)))
    }

    /// Refuses a plan or terrain other than those that it was made for.
    pub fn check(&self, plan: &Plan, terrain: &Terrain) -> Result<(), ProposalError> {
        if !plan.has_same_content(&self.revision.plan) {
            let change = self.premises.iter().find_map(|premise| premise.change_in(plan));
            return Err(change.map_or(ProposalError::PlanChanged, ProposalError::PremiseChanged));
        }
        if !self.revision.has_terrain(terrain) {
            return Err(ProposalError::TerrainChanged);
        }
        Ok(())
    }

    /// Checks it again, and makes the edit if the result is a valid plan. After an error `plan` is as it was.
    pub fn apply(&self, plan: &mut Plan, terrain: &Terrain) -> Result<(), ProposalError> {
        self.check(plan, terrain)?;
        let mut edited = plan.clone();
        self.edit.apply(&mut edited)?;
        edited.validate().map_err(|problem| ProposalError::refused(problem.cause))?;
        *plan = edited;
        Ok(())
    }
}

/// The settings of `node` that differ from what they were in `before`. A new node has none.
fn changed_keys(before: &Plan, after: &Plan, node: &Node) -> Vec<NodeKey> {
    let Some(earlier) = before.node(node.id) else { return Vec::new() };
    let old = before.settings_of(earlier);
    let new = after.settings_of(node);
    NodeKey::ALL.iter().copied().filter(|&key| old.get(key) != new.get(key)).collect()
}

impl Revision {
    fn has_terrain(&self, terrain: &Terrain) -> bool {
        self.terrain == *terrain || self.terrain.sources().eq(terrain.sources())
    }
}

impl PartialEq for Revision {
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.plan, &other.plan) || self.plan == other.plan) && self.has_terrain(&other.terrain)
    }
}

impl fmt::Debug for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a plan of {} nodes", self.plan.nodes().len())
    }
}

impl ProposalError {
    fn refused(cause: impl fmt::Display) -> Self {
        Self::Refused(cause.to_string())
    }
}

impl From<ProposalError> for Error {
    fn from(error: ProposalError) -> Self {
        Self::Failed(error.to_string())
    }
}
