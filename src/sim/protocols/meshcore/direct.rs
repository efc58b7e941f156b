//! Packets that follow a route: each relay checks the first entry against its prefix and strips it.

use super::MeshCore;
use super::packet::{Frame, Priority};
use crate::network::NodeIndex;
use crate::sim::protocols::Medium;
use crate::sim::{Outcome, PacketKind};
use crate::units::Time;

/// Between an extra ACK and the plain one.
pub const ACK_SPACING: Time = Time::from_millis(300);

impl Frame {
    /// An ACK's two forms are made together, the extra one first and a byte longer.
    pub fn as_extra_ack(self) -> Self {
        Self { packet: self.packet - 1, kind: PacketKind::MultiAck, payload_bytes: self.payload_bytes + 1, ..self }
    }

    fn as_plain_ack(self) -> Self {
        Self { packet: self.packet + 1, kind: PacketKind::Ack, payload_bytes: self.payload_bytes - 1, ..self }
    }
}

impl MeshCore<'_> {
    #[inline(never)]
    pub(super) fn handle_routed(&mut self, medium: &mut impl Medium, frame: &Frame, node: NodeIndex) -> Outcome {
        if frame.hops == 0 {
            if !self.nodes[node].is_new(frame) {
                return Outcome::AlreadySeen;
            }
            let unread = if frame.kind == PacketKind::Advert { Outcome::ZeroHop } else { Outcome::Bystander };
            return self.read_if_addressed(medium, frame, node).unwrap_or(unread);
        }
        // An overheard ACK counts at once. All else is dropped unmarked, even by its addressee.
        let overheard = if frame.kind == PacketKind::Ack { self.read_if_addressed(medium, frame, node) } else { None };
        let config = &self.setup.nodes[node];
        let next = &self.setup.nodes[self.routes.relay(frame.path)];
        if !config.repeat || config.prefix(frame.hash_size) != next.prefix(frame.hash_size) {
            return overheard.unwrap_or(Outcome::Bystander);
        }
        if !self.nodes[node].is_new(frame) {
            return Outcome::AlreadySeen;
        }
        let relay = Frame { path: frame.path + 1, hops: frame.hops - 1, is_relay: true, ..*frame };
        let (ack, mut delay) = match frame.kind {
            PacketKind::Ack => (relay, Time::ZERO),
            PacketKind::MultiAck => (relay.as_plain_ack(), ACK_SPACING * 2),
            _ => {
                let delay = self.relay_delay(config, config.direct_tx_delay, &relay);
                self.enqueue(medium, node, relay, Priority::DIRECT, delay);
                return Outcome::Relayed;
            }
        };
        if config.multi_acks {
            delay += self.relay_delay(config, config.direct_tx_delay, &ack) + ACK_SPACING;
            self.enqueue(medium, node, ack.as_extra_ack(), Priority::DIRECT, delay);
        }
        self.enqueue(medium, node, ack, Priority::DIRECT, delay);
        Outcome::Relayed
    }
}
