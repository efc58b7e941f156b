//! Sending again until a relay or an ACK is heard.

use super::{Meshtastic, Packet, RETRANSMIT};
use crate::network::NodeIndex;
use crate::plan::MeshtasticRole;
use crate::sim::protocols::hosted::Port;
use crate::units::Time;

/// Tries in all, by a packet's sender and by a next hop.
const OWN_TRIES: u8 = 3;
const RELAY_TRIES: u8 = 2;

/// This is a packet that will be sent again unless a relay or an ACK is heard.
pub struct Pending {
    packet: Packet,
    snr_db: Option<f32>,
    retries_left: u8,
    pub due: Time,
}

impl Meshtastic<'_> {
    fn next_hop(&self, node: NodeIndex, packet: &Packet) -> Option<NodeIndex> {
        self.nodes[node].next_hops.get(&packet.to?).copied()
    }

    pub(super) fn send_own(&mut self, port: &mut dyn Port, packet: Packet) {
        let node = packet.from;
        let airtime = self.airtime(packet.from, &packet);
        for pending in &mut self.nodes[node].pending {
            pending.due += airtime;
        }
        if packet.wants_ack {
            self.await_relay(
                port,
                node,
                Pending { packet, snr_db: None, retries_left: OWN_TRIES - 1, due: Time::ZERO },
            );
        }
        self.send_routed(port, node, packet, None);
    }

    /// Names the next hop if one is known, and then listens for it to pass the packet on.
    pub(super) fn send_routed(&mut self, port: &mut dyn Port, node: NodeIndex, packet: Packet, snr_db: Option<f32>) {
        let packet = Packet { next_hop: self.next_hop(node, &packet), ..packet };
        if (packet.from != node || !packet.wants_ack)
            && packet.next_hop.is_some()
            && (packet.hop_limit > 0 || packet.wants_ack)
        {
            self.await_relay(port, node, Pending { packet, snr_db, retries_left: RELAY_TRIES - 1, due: Time::ZERO });
        }
        self.enqueue(port, node, packet, snr_db);
    }

    fn await_relay(&mut self, port: &mut dyn Port, node: NodeIndex, pending: Pending) {
        let due = port.now() + self.retransmission_wait(node, &pending.packet, port.now());
        let all = &mut self.nodes[node].pending;
        all.retain(|other| other.packet.id != pending.packet.id);
        all.push(Pending { due, ..pending });
        self.wake_for_pending(port, node);
    }

    fn wake_for_pending(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let state = &mut self.nodes[node];
        if let Some(due) =
            state.pending.iter().map(|pending| pending.due).min().filter(|&due| due < state.retransmit_at)
        {
            state.retransmit_at = due;
            port.set_timer(node, due.max(port.now()), RETRANSMIT);
        }
    }

    pub(super) fn stop_retransmission(&mut self, node: NodeIndex, id: u32) {
        let never_cancels = matches!(self.role(node), MeshtasticRole::Router | MeshtasticRole::RouterLate);
        let state = &mut self.nodes[node];
        let Some(pending) = state.pending.extract_if(.., |pending| pending.packet.id == id).next() else { return };
        if pending.retries_left < OWN_TRIES - 1 && (pending.packet.from == node || !never_cancels) {
            state.radio.cancel(|packet| packet.id == id);
        }
    }

    pub(super) fn retransmit(&mut self, port: &mut dyn Port, node: NodeIndex) {
        let state = &mut self.nodes[node];
        let now = port.now();
        if state.retransmit_at > now {
            return;
        }
        let due: Vec<_> = state.pending.extract_if(.., |pending| pending.due <= now).collect();
        for pending in due {
            // The last try floods, and the next hop is forgotten.
            if pending.retries_left == 1
                && let Some(to) = pending.packet.to
            {
                self.nodes[node].next_hops.remove(&to);
            }
            let packet = Packet { next_hop: self.next_hop(node, &pending.packet), ..pending.packet };
            self.enqueue(port, node, packet, pending.snr_db);
            if pending.retries_left > 1 {
                self.await_relay(port, node, Pending { retries_left: pending.retries_left - 1, ..pending });
            }
        }
        self.nodes[node].retransmit_at = Time::NEVER;
        self.wake_for_pending(port, node);
    }
}
