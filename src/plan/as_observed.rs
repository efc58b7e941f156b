//! How a node's antenna stood when its links were observed.
//!
//! A reading holds for one antenna. Once that is raised or turned, the node remembers the earlier values, and its
//! observed links move by the predicted difference.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Node, NodeId, NodeKey, NodeSettings, Plan, Section};

/// The settings of one end that a signal's strength depends on.
const KEYS: [NodeKey; 8] = [
    NodeKey::Height,
    NodeKey::TxPower,
    NodeKey::Gain,
    NodeKey::CableLoss,
    NodeKey::Antenna,
    NodeKey::Azimuth,
    NodeKey::Beamwidth,
    NodeKey::FrontToBack,
];

impl Plan {
    /// `None` if nothing has changed since.
    pub(crate) fn settings_as_observed(&self, node: &Node) -> Option<NodeSettings> {
        (!node.as_observed.is_empty()).then(|| node.as_observed.over(&self.settings_of(node)))
    }

    /// This plan with every antenna as it stood, for holding the model against the readings.
    pub(crate) fn as_observed(&self) -> Self {
        let mut plan = self.clone();
        for node in self.nodes.iter().filter(|node| !node.as_observed.is_empty()) {
            plan.change_node(node.id, |node| {
                for (key, value) in std::mem::take(&mut node.as_observed).iter() {
                    node.settings.set(key, value.clone()).expect("it was a setting before");
                }
            });
        }
        plan
    }

    /// After an edit of `before`. A value that takes the place of an assumed one tells how the antenna has always
    /// stood, so only those count that were entered in `known`.
    pub(crate) fn note_antenna_edits(&mut self, before: &Self, known: &Self) {
        self.note_antennas(before, |node, key| known.node(node.id).is_some_and(|node| known.has_entered(node, key)));
    }

    /// Whatever has been entered in place of a baseline's value is a proposed change.
    pub(crate) fn note_antenna_changes_from(&mut self, baseline: &Self) {
        let proposal = self.clone();
        self.note_antennas(baseline, |then, key| {
            baseline.has_entered(then, key) || proposal.node(then.id).is_some_and(|now| proposal.has_entered(now, key))
        });
    }

    /// New readings are of the antennas as they are now.
    pub(crate) fn note_new_readings(&mut self, before: &Self) {
        if Arc::ptr_eq(&self.observed_links, &before.observed_links) {
            return;
        }
        let earlier = BTreeSet::from_iter(before.observed_links.iter().map(reading_of));
        let new = self.observed_links.iter().filter(|link| !earlier.contains(&reading_of(link)));
        let ends: BTreeSet<NodeId> = new.flat_map(|link| [link.from, link.to]).collect();
        for id in ends {
            if self.node(id).is_some_and(|node| !node.as_observed.is_empty()) {
                self.change_node(id, |node| node.as_observed = Default::default());
            }
        }
    }

    fn note_antennas(&mut self, before: &Self, counts: impl Fn(&Node, NodeKey) -> bool) {
        let has_same_defaults =
            self.repeater == before.repeater && self.companion == before.companion && self.profiles == before.profiles;
        let observed = LazyCell::new(|| {
            BTreeSet::<NodeId>::from_iter(before.observed_links.iter().flat_map(|link| [link.from, link.to]))
        });
        for then in before.nodes() {
            let id = then.id;
            let Some(now) = self.node(id) else { continue };
            let is_unchanged = has_same_defaults && then.settings == now.settings && then.profile == now.profile;
            if is_unchanged || !observed.contains(&id) {
                continue;
            }
            let old = before.settings_of(then);
            let new = self.settings_of(now);
            let mut as_observed = now.as_observed.clone();
            for key in KEYS.into_iter().filter(|&key| old.get(key) != new.get(key)) {
                let remembered = as_observed.get(key).or(then.as_observed.get(key)).cloned();
                match remembered.or_else(|| counts(then, key).then(|| old.get(key))) {
                    Some(value) if value != new.get(key) => as_observed.set(key, value).expect("it was a setting"),
                    _ => as_observed.clear(key),
                }
            }
            if as_observed != now.as_observed {
                self.change_node(id, |node| node.as_observed = as_observed);
            }
        }
    }
}

fn reading_of(link: &super::ObservedLink) -> (NodeId, NodeId, Option<u64>) {
    (link.from, link.to, link.snr_db.map(f64::to_bits))
}
