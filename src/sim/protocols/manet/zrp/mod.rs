//! The Zone Routing Protocol: link-state routing within a few hops, and bordercast searches beyond.
//!
//! A packet for a node in the zone goes hop by hop, and any other carries its route. A hop that fails is
//! repaired through the zone if it can be. The drafts leave timers open, so those inside the zone are OLSR's
//! and those of searches are DSR's.

mod bordercast;
mod wire;
mod zone;

use std::sync::Arc;

use self::bordercast::Coverage;
use self::wire::{Message, Query, RoutedPayload};
use self::zone::Zone;
use super::discovery::Discovery;
use super::net::{self, Router};
use super::packet::{self, BROADCAST, INITIAL_TTL};
use super::periodic_timer::PeriodicTimer;
use super::source_route::{MAX_PATH_NODES, RouteCache, SourceRoute, joined};
use crate::network::NodeIndex;
use crate::sim::protocols::setup::Setup;
use crate::sim::{Counter, NodeSet, Outcome, RouteEntry, Tables};
use crate::units::Time;

type Net<'n, 'a> = net::Net<'n, 'a, Zrp>;
type Packet = packet::Packet<Message>;

/// This is a timer that a ZRP router sets.
pub enum Timer {
    Hello,
    LinkState,
    /// The wait for a reply to the query with this id.
    Search(u16),
    Bordercast(Query),
}

/// This is one node's ZRP router.
pub struct Zrp {
    node: NodeIndex,
    zone: Zone,
    hellos: PeriodicTimer,
    link_states: PeriodicTimer,
    sequence: u16,
    announced: Arc<[NodeIndex]>,
    cache: RouteCache,
    discovery: Discovery<Message>,
    queries: Vec<Coverage>,
}

impl Zrp {
    fn watch_neighbours(&mut self, net: &mut Net<'_, '_>) {
        if !self.zone.neighbours(net.now).eq(self.announced.iter().copied()) {
            self.link_states.trigger(net, net.timers.tc_min, Timer::LinkState);
        }
    }

    /// A node that does not relay announces no links, so that no route leads through it.
    fn announce(&mut self, net: &mut Net<'_, '_>) {
        self.sequence = self.sequence.wrapping_add(1);
        self.announced = self.zone.neighbours(net.now).collect();
        if net.relays() && net.routing.zone_radius > 1 {
            let message = Message::LinkState { sequence: self.sequence, neighbours: Arc::clone(&self.announced) };
            net.count(Counter::TcSent);
            net.broadcast(Packet::control(self.node, BROADCAST, net.routing.zone_radius - 1, message));
        }
    }

    fn send_routed(&mut self, net: &mut Net<'_, '_>, route: SourceRoute, payload: RoutedPayload) {
        let destination = route.path[route.path.len() - 1];
        net.send(
            route.next_hop(),
            Packet::control(self.node, destination, INITIAL_TTL, Message::Routed(route, payload)),
        );
    }

    /// The next hop and the header for a packet of its own, if there is a route.
    fn route_to(&self, destination: NodeIndex, now: Time) -> Option<(NodeIndex, Option<Message>)> {
        if let Some(path) = self.zone.tree(self.node, now).path_to(destination) {
            return Some((path[1], None));
        }
        let route = SourceRoute::new(self.cache.path(self.node, destination, now)?);
        Some((route.next_hop(), Some(Message::Routed(route, RoutedPayload::Data))))
    }

    fn send_waiting(&mut self, net: &mut Net<'_, '_>) {
        for destination in self.discovery.pending_destinations() {
            if self.route_to(destination, net.now).is_some() {
                for packet in self.discovery.release(net, destination) {
                    self.originate(net, packet);
                }
            }
        }
    }

    fn on_routed(
        &mut self,
        net: &mut Net<'_, '_>,
        packet: &Packet,
        route: &SourceRoute,
        payload: &RoutedPayload,
    ) -> Outcome {
        let is_here = route.hops_left() == 0;
        match payload {
            RoutedPayload::Reply { path } if is_here => self.cache.learn(path, 0, net.now, net.timers.route_timeout),
            RoutedPayload::Reply { .. } => net.count(Counter::RrepForwarded),
            RoutedPayload::Error { link } => {
                self.cache.remove_link(self.node, *link);
                if !is_here {
                    net.count(Counter::RerrForwarded);
                }
            }
            RoutedPayload::Data if is_here => {
                self.cache.learn(&route.path, route.next, net.now, net.timers.route_timeout)
            }
            RoutedPayload::Data => {}
        }
        if is_here {
            return net.deliver(packet);
        }
        let route = route.advanced();
        net.forward(route.next_hop(), &Packet { header: Some(Message::Routed(route, payload.clone())), ..*packet })
    }

    /// The rest of a broken route, rejoined at the furthest node that the zone still leads to.
    fn repaired(&self, route: &SourceRoute, now: Time) -> Option<SourceRoute> {
        let tree = self.zone.tree(self.node, now);
        let onward = (route.next..route.path.len())
            .rev()
            .find_map(|index| Some(joined(&tree.path_to(route.path[index])?, &route.path[index..])))?;
        let path = [&route.path[..route.next - 1], &onward].concat();
        (path.len() <= MAX_PATH_NODES && joined(&path, &[]) == path)
            .then(|| SourceRoute { path: path.into(), next: route.next })
    }

    fn forward_in_zone(&mut self, net: &mut Net<'_, '_>, packet: &Packet) -> Outcome {
        let Some(path) = self.zone.tree(self.node, net.now).path_to(packet.destination) else {
            net.discard(packet.data);
            return Outcome::CannotRelay;
        };
        net.forward(path[1], packet)
    }
}

impl Router for Zrp {
    type Header = Message;
    type Timer = Timer;

    fn new(node: NodeIndex, setup: &Setup) -> Self {
        Self {
            node,
            zone: Zone::new(node, setup.routing.zone_radius),
            hellos: PeriodicTimer::default(),
            link_states: PeriodicTimer::default(),
            sequence: 0,
            announced: Arc::new([]),
            cache: RouteCache::default(),
            discovery: Discovery::default(),
            queries: Vec::new(),
        }
    }

    fn start(&mut self, net: &mut Net<'_, '_>) {
        self.hellos.start(net, net.timers.hello, Timer::Hello);
        self.link_states.start(net, net.timers.tc, Timer::LinkState);
    }

    fn originate(&mut self, net: &mut Net<'_, '_>, packet: Packet) {
        if let Some((next_hop, header)) = self.route_to(packet.destination, net.now) {
            if let Some(Message::Routed(route, _)) = &header {
                self.cache.learn(&route.path, 0, net.now, net.timers.route_timeout);
            }
            net.send(next_hop, Packet { header, ..packet });
        } else if let Some(search) = self.discovery.hold(net, packet) {
            self.request(net, search);
        }
    }

    fn receive(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, packet: Packet) -> Outcome {
        let outcome = match &packet.header {
            None if packet.destination == self.node => net.deliver(&packet),
            None => self.forward_in_zone(net, &packet),
            Some(Message::Hello(heard)) => {
                self.zone.on_hello(from, heard, net.now + net.timers.neighbour_hold);
                self.watch_neighbours(net);
                Outcome::ZeroHop
            }
            Some(Message::LinkState { sequence, neighbours }) => {
                let is_news = self.zone.on_link_state(
                    packet.source,
                    *sequence,
                    packet.ttl,
                    neighbours,
                    [net.now, net.now + net.timers.topology_hold],
                );
                match packet.onward().filter(|_| net.relays()) {
                    _ if !is_news => Outcome::AlreadySeen,
                    Some(onward) => {
                        net.count(Counter::TcForwarded);
                        net.broadcast(onward);
                        Outcome::Relayed
                    }
                    None => Outcome::ZeroHop,
                }
            }
            Some(Message::Query(query)) => self.on_query(net, from, query),
            Some(Message::Routed(route, payload)) => self.on_routed(net, &packet, route, payload),
        };
        self.send_waiting(net);
        outcome
    }

    fn link_failed(&mut self, net: &mut Net<'_, '_>, next_hop: NodeIndex, packet: Packet) {
        let link = [self.node, next_hop];
        self.zone.forget(next_hop);
        self.cache.remove_link(self.node, link);
        self.watch_neighbours(net);
        match &packet.header {
            _ if packet.data.is_none() => {}
            _ if packet.source == self.node && packet.ttl > 1 => {
                self.originate(net, Packet { ttl: packet.ttl - 1, ..packet })
            }
            Some(Message::Routed(route, _)) if route.next > 1 => {
                net.count(Counter::RerrSent);
                self.send_routed(net, SourceRoute::reversing(&route.path[..route.next]), RoutedPayload::Error { link });
                match self.repaired(route, net.now) {
                    Some(route) => {
                        let next_hop = route.next_hop();
                        let header = Some(Message::Routed(route, RoutedPayload::Data));
                        net.forward(next_hop, &Packet { header, ..packet });
                    }
                    None => net.discard(packet.data),
                }
            }
            _ => {
                self.forward_in_zone(net, &Packet { header: None, ..packet });
            }
        }
    }

    fn on_timer(&mut self, net: &mut Net<'_, '_>, timer: Timer) {
        match timer {
            Timer::Hello if self.hellos.is_due(net, net.timers.hello, Timer::Hello) => {
                net.count(Counter::HelloSent);
                // The wider jitter keeps two hidden neighbours from colliding every time.
                let jitter = net.up_to(Time(net.timers.hello.0 / 4));
                let hello = Message::Hello(self.zone.heard(net.now).collect());
                net.schedule(jitter, net::Task::Send(BROADCAST, Packet::control(self.node, BROADCAST, 1, hello)));
                self.watch_neighbours(net);
            }
            Timer::LinkState if self.link_states.is_due(net, net.timers.tc, Timer::LinkState) => self.announce(net),
            Timer::Search(id) => {
                if let Some(search) = self.discovery.timed_out(net, id) {
                    self.request(net, search);
                }
            }
            Timer::Bordercast(query) => self.bordercast(net, query),
            _ => {}
        }
    }

    fn tables(&self, setup: &Setup, now: Time) -> Tables {
        let tree = self.zone.tree(self.node, now);
        let near = tree.members.iter().filter_map(|(&destination, &(hops, _))| {
            Some(RouteEntry {
                destination,
                next_hop: tree.path_to(destination)?[1],
                hops: Some(hops),
                ..RouteEntry::default()
            })
        });
        let far = self.cache.entries(now).into_iter().filter(|entry| !tree.members.contains_key(&entry.destination));
        let sets = vec![
            (NodeSet::Neighbours, tree.at_distance(1).collect()),
            (NodeSet::Zone, tree.members.keys().copied().collect()),
            (NodeSet::Peripheral, tree.at_distance(setup.routing.zone_radius).collect()),
        ];
        Tables { routes: near.chain(far).collect(), sets }
    }
}
