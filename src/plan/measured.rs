//! Settings that were read off a real radio, and when.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Node, NodeId, NodeKey, Origin, Overrides, Plan, Section};

/// The values that were read from one node at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measurement {
    pub at: Timestamp,
    pub settings: Overrides<NodeKey>,
}

impl Plan {
    /// When the value that `node` now has for `key` was read off its radio, if it was.
    pub fn measured_at(&self, node: &Node, key: NodeKey) -> Option<Timestamp> {
        let measurement = node.measured.iter().find(|measurement| measurement.settings.get(key).is_some())?;
        (measurement.settings.get(key) == Some(&self.settings_of(node).get(key))).then_some(measurement.at)
    }

    /// Makes the values the node's own, in place of what was entered or measured before. A value that only repeats
    /// the plan's or the profile's goes on following that.
    pub(crate) fn enter_measurement(&mut self, id: NodeId, measurement: Measurement) {
        let Some(node) = self.node(id).filter(|_| !measurement.settings.is_empty()) else { return };
        let present = self.settings_of(node);
        let mut own = node.settings.clone();
        let mut kept = node.measured.clone();
        for (key, value) in measurement.settings.iter() {
            let is_inherited = matches!(self.origin_of(node, key), Origin::Plan | Origin::Profile);
            // A board would hide a power that is only inherited.
            if !is_inherited || present.get(key) != *value || key == NodeKey::TxPower {
                own.set(key, value.clone()).expect("it was a setting");
            }
            for earlier in &mut kept {
                earlier.settings.clear(key);
            }
        }
        if measurement.settings.get(NodeKey::Regions).is_some() {
            own.clear(NodeKey::NewRegions);
        }
        kept.retain(|earlier| !earlier.settings.is_empty());
        kept.push(measurement);
        self.change_node(id, |node| {
            node.settings = own;
            node.measured = kept;
        });
    }
}
