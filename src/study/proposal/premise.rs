//! The values that a proposal relies on, and where each came from.

use crate::plan::{Key, NodeKey, Origin, Plan, Section, Value};
use crate::study::wording::Named;

/// What a node's links and commands depend on most, whatever is changed.
pub const RADIO_KEYS: [NodeKey; 4] = [NodeKey::Height, NodeKey::TxPower, NodeKey::NoiseFloor, NodeKey::Firmware];

/// One setting of one node, as it stood when a proposal was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Premise {
    pub node: Named,
    pub key: NodeKey,
    pub value: Value,
    pub origin: Origin,
}

impl Premise {
    /// One for each of `keys`, of the node at `index`.
    pub(crate) fn all_of(plan: &Plan, index: usize, keys: impl IntoIterator<Item = NodeKey>) -> Vec<Self> {
        let node = &plan.nodes()[index];
        let settings = plan.settings_of(node);
        let premise = |key| Self {
            node: Named::of(plan, index),
            key,
            value: settings.get(key),
            origin: plan.origin_of(node, key),
        };
        keys.into_iter().map(premise).collect()
    }

    /// What has become of it in `plan`, if it no longer holds.
    pub(crate) fn change_in(&self, plan: &Plan) -> Option<String> {
        let name = &self.node.name;
        let Some(node) = plan.node(self.node.id) else { return Some(format!("{name} is no longer in the plan")) };
        let value = plan.settings_of(node).get(self.key);
        let spec = self.key.spec();
        (value != self.value).then(|| {
            format!("\"{}\" at {name} is now {}, not {}", spec.label, spec.text(&value), spec.text(&self.value))
        })
    }
}

/// Names the settings that nobody has entered, in a sentence. `None` if all are known.
pub fn describe_assumed(premises: &[Premise]) -> Option<String> {
    let assumed = || premises.iter().filter(|premise| premise.origin == Origin::Assumed);
    let mut keys: Vec<NodeKey> = assumed().map(|premise| premise.key).collect();
    keys.sort_unstable();
    keys.dedup();
    // Settings that are assumed at the same nodes are named together.
    let mut groups: Vec<(Vec<String>, Vec<Named>)> = Vec::new();
    for key in keys {
        let at_key = assumed().filter(|premise| premise.key == key);
        let nodes: Vec<Named> = at_key.map(|premise| premise.node.clone()).collect();
        let label = format!("\"{}\"", key.spec().label);
        match groups.iter_mut().find(|(_, others)| *others == nodes) {
            Some((labels, _)) => labels.push(label),
            None => groups.push((vec![label], nodes)),
        }
    }
    let describe =
        |(labels, nodes): &(Vec<String>, Vec<Named>)| format!("{} at {}", labels.join(", "), Named::list(nodes));
    let parts: Vec<String> = groups.iter().map(describe).collect();
    (!parts.is_empty()).then(|| format!("It relies on values that are only assumed: {}.", parts.join("; ")))
}
