//! Other states of a plan, kept inside it by name, and how two states' nodes correspond.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{NodeId, Plan};
use crate::error::bad_input;

pub(super) const MAX_VARIANTS: usize = 1000;

/// Another state of a plan, kept inside it under a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub name: String,
    pub plan: Arc<Plan>,
}

/// Why a variant could not be found or kept. Each case holds its name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum VariantError {
    #[error("there is no variant \"{0}\"")]
    NotFound(String),
    #[error("there is a variant \"{0}\" already")]
    NameTaken(String),
}

bad_input!(VariantError);

impl Plan {
    pub fn variant(&self, name: &str) -> Result<&Arc<Plan>, VariantError> {
        let found = self.variants.iter().find(|variant| variant.name == name);
        found.map(|variant| &variant.plan).ok_or_else(|| VariantError::NotFound(name.to_owned()))
    }

    /// Keeps the plan as it is now under `name`, which no other variant may have.
    pub(crate) fn keep_variant(&mut self, name: &str) -> Result<(), VariantError> {
        if self.variant(name).is_ok() {
            return Err(VariantError::NameTaken(name.to_owned()));
        }
        let plan = Arc::new(self.bare());
        self.variants.push(Variant { name: name.to_owned(), plan });
        Ok(())
    }

    /// Becomes that variant. A present state that no variant holds is kept as one, so that nothing is lost.
    pub(crate) fn restore_variant(&mut self, name: &str) -> Result<(), VariantError> {
        let restored = Self::clone(self.variant(name)?);
        let present = self.bare();
        if self.variants.iter().all(|variant| *variant.plan != present) {
            let mut number = 1;
            while self.keep_variant(&format!("Set aside {number}")).is_err() {
                number += 1;
            }
        }
        *self = Self { variants: std::mem::take(&mut self.variants), work: Arc::clone(&self.work), ..restored };
        self.retire_ids(present.highest_id());
        Ok(())
    }

    pub(crate) fn drop_variant(&mut self, name: &str) -> Result<(), VariantError> {
        self.variant(name)?;
        self.variants.retain(|variant| variant.name != name);
        Ok(())
    }

    /// Gives each node the id that it has in `other`, and the rest ids that `other` lacks. Plans imported
    /// apart number their nodes differently, so a name decides; a renamed node is known by id and position.
    pub fn renumber_to_match(&mut self, other: &Self) {
        let ours = self.ids_by_name();
        let theirs = other.ids_by_name();
        let by_name = |name: &str| ours.get(name).copied().flatten().and(theirs.get(name).copied().flatten());
        let claimed: BTreeSet<NodeId> = self.nodes.iter().filter_map(|node| by_name(&node.name)).collect();
        let mut last = self.nodes.iter().chain(&other.nodes).map(|node| node.id.0).max().unwrap_or(0);
        let mut new_ids = HashMap::new();
        for node in &self.nodes {
            let keeps_id = other.node(node.id).is_none_or(|same| {
                !claimed.contains(&node.id) && (same.position == node.position || same.name == node.name)
            });
            last += 1;
            new_ids.insert(node.id, by_name(&node.name).unwrap_or(if keeps_id { node.id } else { NodeId(last) }));
        }
        if new_ids.iter().all(|(old, new)| old == new) {
            return;
        }
        let renumber = |id: &mut NodeId| *id = new_ids[id];
        for node in self.nodes.iter_mut().map(Arc::make_mut) {
            renumber(&mut node.id);
            if let Some(original) = &mut node.copy_of {
                renumber(original);
            }
        }
        self.nodes.sort_by_key(|node| node.id);
        let links = Arc::make_mut(&mut self.observed_links).iter_mut().flat_map(|link| [&mut link.from, &mut link.to]);
        let messages = Arc::make_mut(&mut self.messages).iter_mut();
        links
            .chain(messages.flat_map(|message| message.to.iter_mut().chain([&mut message.from])))
            .chain(Arc::make_mut(&mut self.drive_samples).iter_mut().map(|sample| &mut sample.from))
            .chain(self.groups.iter_mut().flat_map(|group| &mut group.members))
            .chain(self.background.iter_mut().map(|frame| &mut frame.from))
            .chain(Arc::make_mut(&mut self.tracks).iter_mut().map(|track| &mut track.node))
            .chain(self.outages.iter_mut().map(|outage| &mut outage.node))
            .for_each(renumber);
        self.renumber_wired(renumber);
    }

    /// `None` for a name that several nodes have.
    fn ids_by_name(&self) -> HashMap<&str, Option<NodeId>> {
        let mut ids = HashMap::new();
        for node in &self.nodes {
            ids.entry(node.name.as_str()).and_modify(|id| *id = None).or_insert(Some(node.id));
        }
        ids
    }
}
