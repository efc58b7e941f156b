//! What a node does with a packet that it decodes: read it, answer it, relay it, or call its own relay off.

use super::history::Record;
use super::{ACK_BYTES, Meshtastic, Packet};
use crate::network::NodeIndex;
use crate::plan::MeshtasticRole;
use crate::sim::protocols::hosted::Port;
use crate::sim::{Counter, MessageKind, Outcome, PacketKind};

/// An ACK may take this many more hops than its text did, since the way back can be longer.
const ACK_SPARE_HOPS: u8 = 2;

/// This is a decoded packet, with the node that it was heard from and its SNR.
#[derive(Clone, Copy)]
pub struct Heard {
    pub packet: Packet,
    pub relay: NodeIndex,
    pub snr_db: f32,
}

impl Meshtastic<'_> {
    pub(super) fn receive(&mut self, port: &mut dyn Port, node: NodeIndex, heard: Heard) -> Outcome {
        let packet = heard.packet;
        let history = &mut self.nodes[node].history;
        let earlier = history.find(packet.id).cloned();
        history.enter(&packet, heard.relay, node);
        if let Some(earlier) = earlier {
            self.on_duplicate(port, node, heard, &earlier);
            return Outcome::AlreadySeen;
        }
        if let Some(request) = packet.answers {
            self.on_ack(port, node, heard, request);
        }
        if packet.kind == PacketKind::Channel {
            port.delivered(packet.message, node);
        }
        if packet.to != Some(node) {
            return self.relay(port, node, heard);
        }
        self.answer(port, node, &packet);
        if packet.kind == PacketKind::Text {
            self.read(port, node, packet.message);
        }
        Outcome::Addressed
    }

    /// A room server sends a post on to each of its other clients.
    fn read(&mut self, port: &mut dyn Port, node: NodeIndex, index: u32) {
        port.delivered(index, node);
        let message = port.message(index);
        let scenario = self.scenario;
        if matches!(message.kind, MessageKind::RoomPost { room, .. } if room == node) {
            let clients = scenario.traffic.clients(node).filter(|&client| client != message.from);
            for client in clients {
                self.send_text(port, node, Some(client), index);
            }
        }
    }

    fn on_duplicate(&mut self, port: &mut dyn Port, node: NodeIndex, heard: Heard, earlier: &Record) {
        let packet = heard.packet;
        let radio = &mut self.nodes[node].radio;
        // A copy with more hops left takes the place of the one that is queued.
        if packet.hop_limit > earlier.highest_hop_limit
            && radio.cancel(|queued| queued.id == packet.id && queued.hop_limit < packet.hop_limit)
        {
            self.relay(port, node, heard);
            return;
        }
        self.stop_retransmission(node, packet.id);
        let is_bypassed = earlier.next_hop.is_some_and(|next_hop| next_hop != node) && earlier.own_hop_limit.is_none();
        let has_fallen_back = is_bypassed && packet.next_hop.is_none() && heard.relay == earlier.first_relay;
        if has_fallen_back || packet.hops() == 0 {
            // Whoever sent it has not heard it go on.
            let is_queued = self.nodes[node].radio.is_queued(packet.id);
            if !is_queued && self.relay(port, node, heard) == Outcome::Addressed && packet.wants_ack {
                self.acknowledge(port, node, &packet, 0, false);
            }
        } else if earlier.next_hop != Some(node) {
            match self.role(node) {
                MeshtasticRole::Router => {}
                MeshtasticRole::RouterLate => self.make_late(node, packet.id, port.now()),
                _ => {
                    self.nodes[node].radio.cancel(|queued| queued.id == packet.id);
                }
            }
        }
    }

    fn relay(&mut self, port: &mut dyn Port, node: NodeIndex, Heard { packet, snr_db, .. }: Heard) -> Outcome {
        let outcome = if packet.to == Some(node) {
            Outcome::Addressed
        } else if packet.from == node {
            Outcome::AlreadySeen
        } else if packet.next_hop.is_some_and(|next_hop| next_hop != node) {
            Outcome::Bystander
        } else if self.role(node) == MeshtasticRole::ClientMute {
            Outcome::CannotRelay
        } else if packet.hop_limit == 0 {
            Outcome::HopLimit
        } else {
            Outcome::Relayed
        };
        if outcome == Outcome::Relayed {
            let onward = Packet { hop_limit: packet.hop_limit - 1, ..packet };
            if packet.next_hop.is_some() {
                self.send_routed(port, node, onward, Some(snr_db))
            } else {
                self.enqueue(port, node, onward, Some(snr_db))
            }
        }
        outcome
    }

    /// Learns the next hop towards the ACK's sender, if the request went the same way.
    fn on_ack(&mut self, port: &mut dyn Port, node: NodeIndex, Heard { packet, relay, .. }: Heard, request: u32) {
        let state = &mut self.nodes[node];
        let relayed = state.history.find(request).filter(|record| record.own_hop_limit.is_some());
        let is_shown = relayed.is_some_and(|record| {
            record.relayers.contains(&relay) || (packet.hops() == 0 && record.relayers.is_empty())
        });
        if is_shown && self.setup.routing.next_hop {
            state.next_hops.insert(packet.from, relay);
        }
        if packet.to != Some(node) {
            state.radio.cancel(|queued| queued.id == request);
        } else if port.message(packet.message).from == node && self.confirmed.insert(packet.message) {
            port.confirmed(packet.message);
        }
        self.stop_retransmission(node, request);
    }

    fn answer(&mut self, port: &mut dyn Port, node: NodeIndex, packet: &Packet) {
        let is_named = packet.next_hop.is_some();
        let is_awaited =
            if packet.wants_ack { packet.hops() == 0 || is_named } else { is_named && packet.hop_limit > 0 };
        if packet.kind == PacketKind::Text {
            let hop_limit = (packet.hops() + ACK_SPARE_HOPS).min(self.setup.routing.hop_limit);
            self.acknowledge(port, node, packet, hop_limit, true);
        } else if is_awaited {
            // This only stops the last relay from trying again.
            self.acknowledge(port, node, packet, 0, false);
        }
    }

    fn acknowledge(&mut self, port: &mut dyn Port, node: NodeIndex, packet: &Packet, hop_limit: u8, wants_ack: bool) {
        let bare = self.compose(node, PacketKind::Ack, ACK_BYTES, packet.message, packet.measured);
        port.count_if(packet.measured, node, Counter::AckSent);
        self.send_own(
            port,
            Packet {
                to: Some(packet.from),
                hop_limit,
                hop_start: hop_limit,
                wants_ack,
                answers: Some(packet.id),
                ..bare
            },
        );
    }
}
