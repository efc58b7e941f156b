//! Dynamic Source Routing, RFC 4728, with a path cache.
//!
//! Links must work both ways, so replies and errors retrace their way, and a neighbour that a reply fails to reach is
//! blacklisted. Its entry expires without the "questionable" state of section 4.6.
//!
//! Left out, as the RFC allows:
//! learning from packets meant for others, automatic route shortening, passive acknowledgements and flow state.

mod maintenance;
mod wire;

use std::sync::Arc;

use self::maintenance::Maintenance;
use self::wire::{Message, Options};
use super::blacklist::Blacklist;
use super::discovery::{Discovery, Search};
use super::net::{self, Router};
use super::packet::{self, BROADCAST, INITIAL_TTL};
use super::seen::DuplicateTable;
use super::source_route::{MAX_PATH_NODES, RouteCache, SourceRoute};
use crate::network::NodeIndex;
use crate::sim::protocols::setup::Setup;
use crate::sim::{Counter, Outcome, Tables};
use crate::units::Time;

type Net<'n, 'a> = net::Net<'n, 'a, Dsr>;
type Packet = packet::Packet<Options>;

/// This is a timer that a DSR router sets.
pub enum Timer {
    /// The wait for a reply to the request with this id.
    Search(u16),
    /// The wait for this network-layer acknowledgement.
    Ack(u16),
}

/// This is one node's DSR router.
pub struct Dsr {
    cache: RouteCache,
    seen: DuplicateTable,
    blacklist: Blacklist,
    discovery: Discovery<Options>,
    maintenance: Maintenance,
}

impl Dsr {
    /// Sends a packet of its own by the best cached route, or holds it and searches.
    fn route(&mut self, net: &mut Net<'_, '_>, packet: Packet) {
        if let Some(path) = self.cache.path(net.node, packet.destination, net.now) {
            self.cache.learn(&path, 0, net.now, net.timers.route_timeout);
            let options = Options { route: Some(SourceRoute::new(path)), ..Options::default() };
            self.send_along(net, Packet { header: Some(options), ..packet });
        } else if let Some(search) = self.discovery.hold(net, packet) {
            self.request(net, search);
        }
    }

    fn send_along(&mut self, net: &mut Net<'_, '_>, packet: Packet) {
        if let Some(route) = packet.header.as_ref().and_then(|options| options.route.as_ref()) {
            self.maintenance.send(net, route.next_hop(), packet);
        }
    }

    fn send_message(&mut self, net: &mut Net<'_, '_>, route: SourceRoute, message: Message) {
        let destination = route.path[route.path.len() - 1];
        let options = Options { message: Some(message), route: Some(route), ..Options::default() };
        self.send_along(net, Packet::control(net.node, destination, INITIAL_TTL, options));
    }

    fn request(&mut self, net: &mut Net<'_, '_>, mut search: Search) {
        let timers = net.timers;
        let is_local = search.ttl == 0 && net.routing.expanding_ring;
        search.ttl = if is_local { 1 } else { net.routing.net_diameter };
        search.floods = if is_local { 0 } else { search.floods + 1 };
        let wait = if is_local {
            timers.node_traversal + timers.jitter
        } else {
            search.backoff(timers.request_period).min(timers.max_request_period)
        };
        let id = self.discovery.record_request(search);
        let message = Message::Request { id, target: search.destination, path: Arc::new([net.node]) };
        net.count(Counter::RreqSent);
        let options = Options { message: Some(message), ..Options::default() };
        net.broadcast(Packet::control(net.node, BROADCAST, search.ttl, options));
        net.after(wait, Timer::Search(id));
    }

    fn on_request(
        &mut self,
        net: &mut Net<'_, '_>,
        ttl: u8,
        id: u16,
        target: NodeIndex,
        before: &[NodeIndex],
    ) -> Outcome {
        // A neighbour that passes on what this node sent can hear it after all.
        if let [.., earlier, last] = *before
            && earlier == net.node
        {
            self.blacklist.remove(last);
        }
        if before.contains(&net.node) {
            return Outcome::AlreadySeen;
        }
        if before.last().is_some_and(|&last| self.blacklist.contains(last, net.now)) {
            return Outcome::Bystander;
        }
        self.cache.add(before.iter().rev().copied(), net.now, net.timers.route_timeout);
        // The target answers every copy, which gives the initiator spare routes.
        if target != net.node && !self.seen.enter(before[0], id, net.now, net.timers.duplicate_hold) {
            return Outcome::AlreadySeen;
        }
        if target != net.node && !net.relays() {
            return Outcome::CannotRelay;
        }
        let path = [before, &[net.node]].concat();
        let onward = if target == net.node { Some(vec![target]) } else { self.cache.path(net.node, target, net.now) };
        let is_usable = |onward: &Vec<NodeIndex>| {
            before.len() + onward.len() <= MAX_PATH_NODES && onward.iter().all(|node| !before.contains(node))
        };
        if let Some(onward) = onward.filter(is_usable) {
            net.count(Counter::RrepSent);
            let reply = Message::Reply { path: [before, &onward].concat().into() };
            self.send_message(net, SourceRoute::reversing(&path), reply);
            return Outcome::Addressed;
        }
        if ttl <= 1 {
            return Outcome::HopLimit;
        }
        let message = Message::Request { id, target, path: path.into() };
        net.count(Counter::RreqForwarded);
        let options = Options { message: Some(message), ..Options::default() };
        net.broadcast(Packet::control(before[0], BROADCAST, ttl - 1, options));
        Outcome::Relayed
    }

    /// Learns what a source-routed packet shows, and takes it or passes it on.
    fn on_routed(&mut self, net: &mut Net<'_, '_>, packet: &Packet, options: &Options, route: &SourceRoute) -> Outcome {
        let now = net.now;
        let lifetime = net.timers.route_timeout;
        let counter = match &options.message {
            Some(Message::Reply { path }) => {
                self.cache.learn(path, route.hops_left(), now, lifetime);
                Some(Counter::RrepForwarded)
            }
            Some(Message::Error { link, .. }) => {
                self.cache.remove_link(net.node, *link);
                Some(Counter::RerrForwarded)
            }
            _ => {
                self.cache.learn(&route.path, route.next, now, lifetime);
                None
            }
        };
        if route.hops_left() == 0 {
            return net.deliver(packet);
        }
        let Some(onward) = packet.onward() else {
            net.discard(packet.data);
            return Outcome::HopLimit;
        };
        if let Some(counter) = counter {
            net.count(counter);
        }
        let options = Options { route: Some(route.advanced()), ..options.clone() };
        self.send_along(net, Packet { header: Some(options), ..onward });
        Outcome::Relayed
    }

    fn send_waiting(&mut self, net: &mut Net<'_, '_>) {
        for destination in self.discovery.pending_destinations() {
            if self.cache.path(net.node, destination, net.now).is_some() {
                for packet in self.discovery.release(net, destination) {
                    self.route(net, packet);
                }
            }
        }
    }
}

impl Router for Dsr {
    type Header = Options;
    type Timer = Timer;

    fn new(_: NodeIndex, setup: &Setup) -> Self {
        Self {
            cache: RouteCache::default(),
            seen: DuplicateTable::new(setup.nodes.len()),
            blacklist: Blacklist::default(),
            discovery: Discovery::default(),
            maintenance: Maintenance::default(),
        }
    }

    fn start(&mut self, _: &mut Net<'_, '_>) {}

    fn originate(&mut self, net: &mut Net<'_, '_>, packet: Packet) {
        self.route(net, packet);
    }

    fn receive(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, packet: Packet) -> Outcome {
        let Some(options) = &packet.header else { return Outcome::Bystander };
        if options.ack_request.is_some_and(|id| !self.maintenance.acknowledge(net, from, id)) {
            return Outcome::AlreadySeen;
        }
        let outcome = match (&options.message, &options.route) {
            (Some(Message::Request { id, target, path }), _) => self.on_request(net, packet.ttl, *id, *target, path),
            (Some(Message::Ack { id, .. }), _) => {
                self.maintenance.on_ack(net, *id);
                Outcome::Addressed
            }
            (_, Some(route)) => self.on_routed(net, &packet, options, route),
            _ => Outcome::Bystander,
        };
        self.send_waiting(net);
        outcome
    }

    fn link_confirmed(&mut self, neighbour: NodeIndex, _: Time) {
        self.blacklist.remove(neighbour);
    }

    fn link_failed(&mut self, net: &mut Net<'_, '_>, next_hop: NodeIndex, packet: Packet) {
        if packet.header.as_ref().is_some_and(|options| options.ack_request.is_none()) {
            self.hop_failed(net, next_hop, packet);
        }
    }

    fn on_timer(&mut self, net: &mut Net<'_, '_>, timer: Timer) {
        match timer {
            Timer::Search(id) => {
                if let Some(search) = self.discovery.timed_out(net, id) {
                    self.request(net, search);
                }
            }
            Timer::Ack(id) => {
                if let Some((next_hop, packet)) = self.maintenance.timed_out(net, id) {
                    self.hop_failed(net, next_hop, packet);
                }
            }
        }
    }

    fn tables(&self, _: &Setup, now: Time) -> Tables {
        Tables { routes: self.cache.entries(now), sets: Vec::new() }
    }
}
