//! The gates that a flood passes at each node, in the firmware's order.

use super::MeshCore;
use super::packet::{Frame, Hop, NO_HOP, Priority, path_of};
use super::setup::Config;
use crate::meshcore::frame::{MAX_PATH_BYTES, frame_bytes};
use crate::meshcore::{Role, delays};
use crate::network::NodeIndex;
use crate::sim::protocols::Medium;
use crate::sim::{Outcome, PacketKind, Reception, Recorder};
use crate::units::Time;

/// The hop count at which the frame's six bits for it overflow.
const HOP_COUNT_OVERFLOW: u8 = 64;
/// A relay is delayed by up to this many slots.
const MAX_DELAY_SLOTS: u64 = 5;

impl MeshCore<'_> {
    #[inline(always)]
    pub(super) fn handle_flood(&mut self, medium: &mut impl Medium, frame: &Frame, reception: Reception) -> Outcome {
        let node = reception.listener;
        // It is marked before the gates, so a refused copy also blocks later ones that would pass.
        if !self.nodes[node].is_new(frame) {
            return Outcome::AlreadySeen;
        }
        if frame.kind == PacketKind::Channel {
            if reception.measured {
                let message = self.packets[frame.packet as usize].message;
                let now = medium.now();
                medium.recorder().delivered(message, node, now);
            }
        } else if let Some(outcome) = self.read_if_addressed(medium, frame, node) {
            return outcome;
        }
        let config = &self.setup.nodes[node];
        if let Some(refusal) = self.refusal(config, frame, node) {
            return refusal;
        }

        self.hops.push(Hop { node, previous: frame.path });
        let mut relay = Frame { path: self.hops.len() as u32 - 1, hops: frame.hops + 1, is_relay: true, ..*frame };
        if relay.hops == HOP_COUNT_OVERFLOW {
            // The six-bit count overflows into the size bits: two-byte hashes, and no hops.
            relay.path = NO_HOP;
            relay.hops = 0;
            relay.hash_size = 2;
        }
        let delay = self.relay_delay(config, config.tx_delay, &relay);
        self.enqueue(medium, node, relay, Priority(relay.hops), delay);
        Outcome::Relayed
    }

    #[inline(always)]
    fn refusal(&self, config: &Config, frame: &Frame, node: NodeIndex) -> Option<Outcome> {
        Some(if frame.path_bytes() + usize::from(frame.hash_size) > MAX_PATH_BYTES {
            Outcome::PathFull
        } else if !config.repeat {
            Outcome::CannotRelay
        } else if frame.hops >= config.flood_max {
            Outcome::HopLimit
        } else if frame.hops >= config.flood_max_unscoped && frame.region == 0 {
            Outcome::HopLimitUnscoped
        } else if frame.kind == PacketKind::Advert && frame.hops >= config.flood_max_advert {
            Outcome::HopLimitAdvert
        } else if config.regions >> (frame.region % 128) & 1 == 0 {
            Outcome::RegionMismatch
        } else if self.is_looped(config, frame, node) {
            Outcome::LoopDetect
        } else {
            return None;
        })
    }

    #[inline(always)]
    fn is_looped(&self, config: &Config, frame: &Frame, node: NodeIndex) -> bool {
        let size = usize::from(frame.hash_size - 1) % 3;
        // Its prefix can be in the path only if a node with the same prefix put it there, or it did itself and forgot.
        let may_be_listed =
            config.shares_prefix[size] | self.nodes[node].seen.has_forgotten() | !self.scenario.outages.is_empty();
        if !(may_be_listed & (frame.hops >= config.loop_limits[size])) || config.loop_limits[size] == 0 {
            return false;
        }
        let is_mine =
            |relay: &NodeIndex| self.setup.nodes[*relay].prefix(frame.hash_size) == config.prefix(frame.hash_size);
        path_of(&self.hops, frame).filter(is_mine).count() >= config.loop_limits[size].into()
    }

    /// The window is sized on the frame as it will leave, without its region codes.
    #[inline(always)]
    pub(super) fn relay_delay(&self, config: &Config, factor: f32, relay: &Frame) -> Time {
        let airtime_ms = config.airtime_ms(frame_bytes(relay.path_bytes(), relay.payload_bytes.into(), false));
        let slot_ms = u64::from(delays::relay_slot_ms(factor, airtime_ms));
        let draw = self.packets[relay.packet as usize].key.and(config.relay_key);
        Time::from_millis(if config.role == Role::Sensor {
            slot_ms * draw.below(MAX_DELAY_SLOTS + 1)
        } else {
            draw.below(MAX_DELAY_SLOTS * slot_ms + 1)
        })
    }
}
