//! The settings that break a chain of signals which is otherwise strong enough.

use serde::Serialize;

use super::blame::{Distances, Traversal, can_decode};
use crate::error::Result;
use crate::meshcore::Role;
use crate::network::{Network, NodeIndex};
use crate::plan::{NodeId, NodeKey, Plan, Section};
use crate::progress::Progress;
use crate::radio::Modem;
use crate::study::interface::StudyContext;
use crate::study::wording::Named;

/// A setting that stands between two nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    RadiosDiffer { from: Named, to: Named, difference: String },
    RepeatOff { node: Named },
}

impl Obstacle {
    pub(super) fn sentence(&self) -> String {
        match self {
            Self::RadiosDiffer { from, to, difference } => format!(
                "The radios of {} and {} differ ({difference}), so neither can decode the other. Give them the same \
                 settings.",
                from.name, to.name
            ),
            Self::RepeatOff { node } => format!("{} could pass it on, but has \"Repeat\" turned off.", node.name),
        }
    }
}

fn difference(one: &Modem, other: &Modem) -> String {
    let words = |modem: &Modem| {
        [format!("{} MHz", modem.frequency_mhz), format!("{} kHz", modem.bandwidth_khz), format!("SF{}", modem.sf)]
    };
    let differing = words(one).into_iter().zip(words(other)).filter(|(one, other)| one != other);
    differing.map(|(one, other)| format!("{one} against {other}")).collect::<Vec<_>>().join(", ")
}

fn give_every_node_the_plans_radio(plan: &mut Plan) {
    let ids: Vec<NodeId> = plan.nodes().iter().map(|node| node.id).collect();
    let usual = plan.default_settings(Role::Repeater);
    for id in ids {
        plan.change_node(id, |node| {
            for key in [NodeKey::Frequency, NodeKey::Bandwidth, NodeKey::Sf] {
                node.settings.set(key, usual.get(key)).expect("the plan's own value");
            }
        });
    }
}

/// Those on the way that has the fewest. There are none if no setting would open a way.
pub fn obstacles(network: &Network, [from, to]: [NodeIndex; 2], context: &StudyContext<'_>) -> Result<Vec<Obstacle>> {
    // A signal on another channel is not kept, so the network as it is cannot show such a way.
    let alike =
        StudyContext { progress: &Progress::default(), ..*context }.edited(network, give_every_node_the_plans_radio)?;
    let named = |node: NodeIndex| Named::of(&network.plan, node.index());
    let mut found = Vec::new();
    for [sender, listener] in Distances::to(&alike, to, Traversal::IgnoringSettings(network)).hops_from(from) {
        if !can_decode(network, [sender, listener]) {
            let [one, other] = [sender, listener].map(|node| network.nodes[node].station.modem);
            let difference = difference(&one, &other);
            found.push(Obstacle::RadiosDiffer { from: named(sender), to: named(listener), difference });
        }
        if listener != to && !network.nodes[listener].settings.repeat {
            found.push(Obstacle::RepeatOff { node: named(listener) });
        }
    }
    Ok(found)
}
