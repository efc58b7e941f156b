//! AODV's route discovery: requests in an expanding ring, and the replies to them.

use super::wire::{Message, Reply, Request};
use super::{Aodv, Net, Packet, Timer, delete_period};
use crate::network::NodeIndex;
use crate::sim::protocols::manet::discovery::Search;
use crate::sim::{Counter, Outcome};

const TTL_START: u8 = 1;
const TTL_INCREMENT: u8 = 2;
const TTL_THRESHOLD: u8 = 7;
const TIMEOUT_BUFFER: u64 = 2;

impl Aodv {
    pub(super) fn request(&mut self, net: &mut Net<'_, '_>, mut search: Search) {
        if net.now < self.mute_until || !self.requests.allows(net) {
            let allowed = self.mute_until.max(self.requests.until);
            let id = self.discovery.record_request(search);
            return net.after(allowed - net.now, Timer::Search(id));
        }
        let timers = net.timers;
        let diameter = net.routing.net_diameter;
        let known = self.table.entry(search.destination, net.now);
        let is_remembered = known.hops > 0 && known.expires + delete_period(timers) > net.now;
        search.ttl = match search.ttl {
            _ if !net.routing.expanding_ring => diameter,
            0 if is_remembered => known.hops.saturating_add(TTL_INCREMENT),
            0 => TTL_START,
            last if last + TTL_INCREMENT > TTL_THRESHOLD => diameter,
            last => last + TTL_INCREMENT,
        }
        .min(diameter);
        search.floods += u8::from(search.ttl == diameter);
        let wait = match search.floods {
            0 => timers.node_traversal * 2 * (u64::from(search.ttl) + TIMEOUT_BUFFER),
            _ => search.backoff(timers.request_period),
        };
        self.sequence += 1;
        let request = Request {
            wants_gratuitous: net.routing.gratuitous_replies,
            is_destination_only: net.routing.destination_only,
            hops: 0,
            id: self.discovery.record_request(search),
            destination: search.destination,
            destination_sequence: known.sequence,
            originator: net.node,
            originator_sequence: self.sequence,
        };
        net.count(Counter::RreqSent);
        self.broadcast(net, search.ttl, Message::Request(request));
        net.after(wait, Timer::Search(request.id));
    }

    pub(super) fn on_request(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, request: Request, ttl: u8) -> Outcome {
        let timers = net.timers;
        let now = net.now;
        if self.blacklist.contains(from, now) {
            return Outcome::Bystander;
        }
        self.table.add_neighbour(from, now, timers.route_timeout);
        if request.originator == net.node
            || !self.seen.enter(request.originator, request.id, now, timers.duplicate_hold)
        {
            return Outcome::AlreadySeen;
        }
        let hops = request.hops + 1;
        let lifetime =
            timers.duplicate_hold.saturating_sub(timers.node_traversal * 2 * hops.into()).max(timers.node_traversal);
        self.table.offer(request.originator, from, hops, request.originator_sequence, now, lifetime);
        self.send_waiting(net, request.originator);
        if request.destination == net.node {
            self.sequence = self.sequence.max(request.destination_sequence.unwrap_or(0));
        }
        if now < self.mute_until {
            return Outcome::CannotRelay;
        }
        if request.destination == net.node {
            let reply = Reply {
                hops: 0,
                destination: net.node,
                sequence: self.sequence,
                originator: request.originator,
                lifetime: timers.route_timeout * 2,
            };
            self.pass_reply(net, reply, Counter::RrepSent);
            return Outcome::Addressed;
        }
        // Without a way back, it would offer a route that it does not have.
        if !net.relays() || self.table.active(request.originator, now).is_none() {
            return Outcome::CannotRelay;
        }
        let known = self.table.entry(request.destination, now);
        let is_fresh = known.is_valid
            && known.next_hop != from
            && known.sequence >= Some(request.destination_sequence.unwrap_or(0));
        let destination_sequence = known.sequence.max(request.destination_sequence);
        if is_fresh && !request.is_destination_only {
            self.reply_from_table(net, request.destination, request.originator, Counter::RrepSent);
            if request.wants_gratuitous {
                self.reply_from_table(net, request.originator, request.destination, Counter::RrepSent);
            }
            return Outcome::Addressed;
        }
        if ttl <= 1 {
            return Outcome::HopLimit;
        }
        net.count(Counter::RreqForwarded);
        self.broadcast(net, ttl - 1, Message::Request(Request { hops, destination_sequence, ..request }));
        Outcome::Relayed
    }

    /// Sends `originator` this node's own route to `destination`.
    fn reply_from_table(
        &mut self,
        net: &mut Net<'_, '_>,
        destination: NodeIndex,
        originator: NodeIndex,
        counter: Counter,
    ) {
        let Some(back) = self.table.active(originator, net.now).map(|route| route.next_hop) else { return };
        let Some(route) = self.table.active(destination, net.now) else { return };
        route.add_precursor(back);
        let reply = Reply {
            hops: route.hops,
            destination,
            sequence: route.sequence.unwrap_or(0),
            originator,
            lifetime: route.expires - net.now,
        };
        let onward = route.next_hop;
        self.table.entry(onward, net.now).add_precursor(back);
        self.table.entry(originator, net.now).add_precursor(onward);
        self.pass_reply(net, reply, counter);
    }

    fn pass_reply(&mut self, net: &mut Net<'_, '_>, reply: Reply, counter: Counter) {
        self.table.extend(reply.originator, net.now, net.timers.route_timeout);
        if let Some(back) = self.table.active(reply.originator, net.now) {
            net.count(counter);
            net.send(back.next_hop, Packet::control(net.node, back.next_hop, 1, Message::Reply(reply)));
        }
    }

    pub(super) fn on_reply(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, reply: Reply) -> Outcome {
        if reply.destination == net.node {
            return Outcome::AlreadySeen;
        }
        let state = |table: &mut super::Table| {
            table.active(reply.destination, net.now).map(|route| (route.sequence, route.hops))
        };
        let before = state(&mut self.table);
        self.table.offer(
            reply.destination,
            from,
            reply.hops.saturating_add(1),
            reply.sequence,
            net.now,
            reply.lifetime,
        );
        self.table.add_neighbour(from, net.now, net.timers.route_timeout);
        // The destination's own reply goes on even if the route was there already.
        let is_news = state(&mut self.table) != before || from == reply.destination || net.routing.destination_only;
        self.send_waiting(net, reply.destination);
        if reply.originator == net.node {
            Outcome::Addressed
        } else if !net.relays() || net.now < self.mute_until {
            Outcome::CannotRelay
        } else if is_news {
            self.reply_from_table(net, reply.destination, reply.originator, Counter::RrepForwarded);
            Outcome::Relayed
        } else {
            Outcome::AlreadySeen
        }
    }

    /// Says whether there is a route to `destination`, and if so sends what waited for it.
    pub(super) fn send_waiting(&mut self, net: &mut Net<'_, '_>, destination: NodeIndex) -> bool {
        let Some(next_hop) = self.table.active(destination, net.now).map(|route| route.next_hop) else { return false };
        for packet in self.discovery.release(net, destination) {
            self.keep_alive(net, [destination, next_hop]);
            net.send(next_hop, packet);
        }
        true
    }
}
