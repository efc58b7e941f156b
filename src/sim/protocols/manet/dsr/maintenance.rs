//! DSR's route maintenance: making sure of each hop, and what follows when one fails.

use std::collections::BTreeMap;

use super::wire::{Message, Options};
use super::{Dsr, Net, Packet, Timer};
use crate::network::NodeIndex;
use crate::plan::DsrAck;
use crate::sim::Counter;
use crate::sim::protocols::manet::source_route::SourceRoute;
use crate::units::Time;

/// MaxMaintRexmt.
const MAX_RETRANSMISSIONS: u8 = 2;
/// MaintHoldoffTime: a hop that was confirmed this recently is not asked again.
const HOLDOFF: Time = Time::from_millis(250);
/// RexmtBufferSize.
const MAX_BUFFERED_PACKETS: usize = 50;
const MAX_SALVAGE_COUNT: u8 = 15;
/// How many of a neighbour's acknowledgement requests are remembered.
const MAX_RECENT_REQUESTS: usize = 8;
/// The time-out before any round trip has been measured, in hop times.
const FIRST_TIMEOUT: u64 = 4;

/// The smoothed round trip to a neighbour and its mean deviation, as TCP keeps them.
#[derive(Clone, Copy)]
struct RoundTrip {
    smoothed: Time,
    deviation: Time,
}

impl RoundTrip {
    fn after(known: Option<Self>, sample: Time) -> Self {
        known.map_or(Self { smoothed: sample, deviation: Time(sample.0 / 2) }, |Self { smoothed, deviation }| Self {
            smoothed: Time((7 * smoothed.0 + sample.0) / 8),
            deviation: Time((3 * deviation.0 + smoothed.0.abs_diff(sample.0)) / 4),
        })
    }

    fn timeout(&self) -> Time {
        Time::from_micros((self.smoothed + self.deviation * 4).micros())
    }
}

#[derive(Default)]
struct Neighbour {
    round_trip: Option<RoundTrip>,
    trusted_until: Time,
    /// The ids of its last few requests, which tell a retransmission.
    recent_requests: Vec<u16>,
}

struct Unconfirmed {
    id: u16,
    next_hop: NodeIndex,
    packet: Packet,
    sent: Time,
    retransmissions: u8,
}

/// This keeps track of one node's network-layer acknowledgements.
#[derive(Default)]
pub struct Maintenance {
    neighbours: BTreeMap<NodeIndex, Neighbour>,
    unconfirmed: Vec<Unconfirmed>,
    last_id: u16,
}

impl Maintenance {
    /// Sends a packet over one hop, with a request for an acknowledgement if one is needed.
    pub fn send(&mut self, net: &mut Net<'_, '_>, next_hop: NodeIndex, mut packet: Packet) {
        let has_link_acks = net.routing.dsr_ack == DsrAck::Link && net.setup.link.acks;
        let asks = !has_link_acks
            && self.neighbours.entry(next_hop).or_default().trusted_until <= net.now
            && self.unconfirmed.len() < MAX_BUFFERED_PACKETS;
        self.last_id = self.last_id.wrapping_add(asks.into());
        packet.header.get_or_insert_default().ack_request = asks.then_some(self.last_id);
        if asks {
            self.try_hop(net, Unconfirmed { id: self.last_id, next_hop, packet, sent: net.now, retransmissions: 0 });
        } else {
            net.send(next_hop, packet);
        }
    }

    fn try_hop(&mut self, net: &mut Net<'_, '_>, hop: Unconfirmed) {
        let measured = self.neighbours.get(&hop.next_hop).and_then(|known| known.round_trip);
        let hop_time = net.timers.node_traversal;
        let timeout = measured.map_or(hop_time * FIRST_TIMEOUT, |round_trip| round_trip.timeout().max(hop_time));
        net.after(timeout * (1 << hop.retransmissions), Timer::Ack(hop.id));
        net.send(hop.next_hop, hop.packet.clone());
        self.unconfirmed.push(hop);
    }

    fn take(&mut self, id: u16) -> Option<Unconfirmed> {
        let index = self.unconfirmed.iter().position(|hop| hop.id == id)?;
        Some(self.unconfirmed.remove(index))
    }

    /// Answers a request, and says whether its packet is new.
    pub fn acknowledge(&mut self, net: &mut Net<'_, '_>, to: NodeIndex, id: u16) -> bool {
        let options = Options { message: Some(Message::Ack { id, from: net.node, to }), ..Options::default() };
        net.count(Counter::AckSent);
        net.send(to, Packet::control(net.node, to, 1, options));
        let recent = &mut self.neighbours.entry(to).or_default().recent_requests;
        let is_new = !recent.contains(&id);
        recent.truncate(MAX_RECENT_REQUESTS - 1);
        recent.insert(0, id);
        is_new
    }

    pub fn on_ack(&mut self, net: &Net<'_, '_>, id: u16) {
        let Some(hop) = self.take(id) else { return };
        let neighbour = self.neighbours.entry(hop.next_hop).or_default();
        neighbour.trusted_until = net.now + net.timers.scaled(HOLDOFF);
        // An answer after a retransmission could be to either try.
        if hop.retransmissions == 0 {
            neighbour.round_trip = Some(RoundTrip::after(neighbour.round_trip, net.now - hop.sent));
        }
    }

    /// Tries again, or returns the hop that failed and its packet.
    pub fn timed_out(&mut self, net: &mut Net<'_, '_>, id: u16) -> Option<(NodeIndex, Packet)> {
        let hop = self.take(id)?;
        if hop.retransmissions == MAX_RETRANSMISSIONS {
            return Some((hop.next_hop, hop.packet));
        }
        self.try_hop(net, Unconfirmed { retransmissions: hop.retransmissions + 1, ..hop });
        None
    }
}

impl Dsr {
    /// Tells the packet's sender, and tries to salvage the packet by another route.
    pub(super) fn hop_failed(&mut self, net: &mut Net<'_, '_>, next_hop: NodeIndex, packet: Packet) {
        let link = [net.node, next_hop];
        self.cache.remove_link(net.node, link);
        let Some(Options { route: Some(route), salvages, message, .. }) = &packet.header else { return };
        if matches!(message, Some(Message::Reply { .. })) {
            // Long enough for the initiator's next request, however far it has backed off.
            self.blacklist.add(next_hop, net.now, net.timers.max_request_period + net.timers.request_period);
        }
        if route.next > 1 {
            let error = Message::Error { link, told: route.path[0], salvages: *salvages };
            net.count(Counter::RerrSent);
            self.send_message(net, SourceRoute::reversing(&route.path[..route.next]), error);
        }
        if packet.data.is_none() {
            return;
        }
        // Each new try counts, so that a packet cannot go round for ever.
        let salvages = *salvages + 1;
        match self.cache.path(net.node, packet.destination, net.now) {
            _ if packet.source == net.node && packet.ttl > 1 => {
                self.route(net, Packet { ttl: packet.ttl - 1, ..packet })
            }
            Some(path) if salvages <= MAX_SALVAGE_COUNT => {
                let options = Options { route: Some(SourceRoute::new(path)), salvages, ..Options::default() };
                self.send_along(net, Packet { header: Some(options), ..packet });
            }
            _ => net.discard(packet.data),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_out_follows_the_round_trips() {
        let millis = Time::from_millis;
        let first = RoundTrip::after(None, millis(100));
        assert_eq!(first.timeout(), millis(300));
        // 7/8 × 100 + 1/8 × 180, and four times 3/4 × 50 + 1/4 × 80.
        assert_eq!(RoundTrip::after(Some(first), millis(180)).timeout(), millis(110 + 230));
    }
}
