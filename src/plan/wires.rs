//! Wired links, whose settings resolve as plan default, profile, both directions, one direction.

use serde::{Deserialize, Serialize};

use super::fields::{Kind, section};
use super::{NodeId, Overrides, Plan, Problem, is_default};
use crate::choice::choice;

pub(super) const BIT_RATE: Kind = Kind::number(0.0001, 1e12, "Mbit/s");
pub(super) const DELAY: Kind = Kind::number(0.0, 3_600_000.0, "ms");
pub(super) const LOSS: Kind = Kind::number(0.0, 100.0, "%");
pub(super) const QUEUE: Kind = Kind::whole(0, 1_000_000, "packets");

section! {
    /// One direction of a wire.
    Wire by WireKey {
        Bandwidth bandwidth_mbps: f64 = 1000.0, BIT_RATE, "Bandwidth", "One packet is sent at a time, at this rate.";
        Delay delay_ms: f64 = 1.0, DELAY, "Delay", "The travel time, after the last bit is sent.";
        Jitter jitter_ms: f64 = 0.0, DELAY, "Jitter", "Each packet takes up to this much longer. None overtakes another.";
        Loss loss_percent: f64 = 0.0, LOSS, "Loss", "The chance that a packet is lost. It still takes its time to send.";
        Queue queue_packets: u32 = 1024, QUEUE, "Queue", "How many packets can wait, besides the one being sent.";
    }
}

/// The settings that are given for a wire, in one direction or both. Up is towards the balancer, or from a bridge's
/// first node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cable {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    pub both: Overrides<WireKey>,
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    pub up: Overrides<WireKey>,
    #[serde(skip_serializing_if = "Overrides::is_empty")]
    pub down: Overrides<WireKey>,
}

choice! {
    /// The kind of connection that a bridge uses.
    pub enum BridgeKind {
        Rs232 = ("rs232", "RS232"),
        EspNow = ("espnow", "ESP-NOW"),
    }
}

choice! {
    /// Which frames a node passes over its bridge.
    pub enum BridgeSource {
        Sent = ("tx", "Frames it sends"),
        Received = ("rx", "Frames it receives"),
    }
}

section! {
    /// What the firmware at both ends of a bridge does.
    BridgeSettings by BridgeKey {
        Kind kind: BridgeKind = BridgeKind::Rs232, Kind::choice::<BridgeKind>(), "Bridge", "RS232 joins two nodes. ESP-NOW can join more, and carries frames of up to 246 bytes.";
        Source source: BridgeSource = BridgeSource::Sent, Kind::choice::<BridgeSource>(), "Passes on", "bridge.source: which frames go to the other end.";
        Hold hold_ms: u32 = 500, Kind::whole(0, 10_000, "ms"), "Hold", "bridge.delay: the other end waits this long before it handles a frame.";
    }
}

/// Two MeshCore nodes that pass frames to each other over a wire.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bridge {
    pub from: NodeId,
    pub to: NodeId,
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub settings: Overrides<BridgeKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wire: Cable,
}

impl Bridge {
    pub fn ends(&self) -> [NodeId; 2] {
        [self.from, self.to]
    }
}

impl Plan {
    /// Up and down, after each of `cables` in turn.
    pub fn wires_of(&self, cables: &[&Cable]) -> [Wire; 2] {
        let mut wires = [self.wire.clone(), self.wire.clone()];
        for cable in cables {
            let profile = cable.profile.as_ref().and_then(|name| self.wire_profiles.get(name));
            for (wire, own) in wires.iter_mut().zip([&cable.up, &cable.down]) {
                for layer in profile.into_iter().chain([&cable.both, own]) {
                    layer.apply(wire);
                }
            }
        }
        wires
    }

    /// Adds a bridge. If the firmware could not run it, the plan is left unchanged and the error says why.
    pub fn add_bridge(&mut self, from: NodeId, to: NodeId) -> Result<(), Problem> {
        self.bridges.push(Bridge { from, to, ..Bridge::default() });
        let checked = self.validate_wired();
        if checked.is_err() {
            self.bridges.pop();
        }
        checked
    }
}
