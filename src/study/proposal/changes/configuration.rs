//! One node's settings, and which of them are known.

use std::collections::BTreeSet;

use crate::geo::LatLon;
use crate::meshcore::{Firmware, Role, console};
use crate::plan::{Key, Node, NodeKey, NodeSettings, Origin, Plan};

/// How a node is set, or is to be set.
#[derive(Clone)]
pub struct Configuration {
    pub(super) role: Role,
    pub(super) position: Option<LatLon>,
    pub settings: NodeSettings,
    /// The settings that someone entered or imported. The rest are assumed.
    pub known: BTreeSet<NodeKey>,
    /// A radio that has just been flashed, on which there is nothing to read or to restore.
    pub(super) is_fresh: bool,
}

impl Configuration {
    pub fn of(plan: &Plan, node: &Node) -> Self {
        // What calibration found was there all along, and nobody has read it off the radio.
        let node = Node { fitted: Default::default(), ..node.clone() };
        Self {
            role: node.role,
            position: node.position,
            settings: plan.settings_of(&node),
            known: NodeKey::ALL.iter().copied().filter(|&key| plan.origin_of(&node, key) != Origin::Assumed).collect(),
            is_fresh: false,
        }
    }

    /// The same node as its firmware comes.
    pub fn fresh_install(&self) -> Self {
        let stock = NodeSettings::stock(self.role, self.settings.firmware, self.settings.modem());
        Self {
            settings: NodeSettings { advert_minutes: console::STOCK_ADVERT_MINUTES, ..stock },
            known: NodeKey::ALL.iter().copied().collect(),
            is_fresh: true,
            ..*self
        }
    }

    pub(super) fn knows(&self, key: NodeKey) -> bool {
        self.known.contains(&key)
    }

    pub(super) fn known_firmware(&self) -> Option<Firmware> {
        self.knows(NodeKey::Firmware).then_some(self.settings.firmware)
    }
}
