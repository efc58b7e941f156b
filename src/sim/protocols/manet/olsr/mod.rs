//! Optimized Link State Routing: RFC 3626, and with `V2` RFC 7181 over NHDP, RFC 6130.
//!
//! The second version adds link metrics, separate flooding and routing MPRs, early messages when links change,
//! and its own packet format. A node has one interface and no attached networks, so there are no MID or HNA
//! messages. Neither version hears from the link layer.

mod message;
mod mpr;
mod neighbourhood;
mod rfc3626;
mod rfc5444;
mod topology;

use std::sync::Arc;

use self::message::{Announcement, Body, Message, OlsrPacket};
use self::neighbourhood::Neighbourhood;
use self::topology::{Routes, Topology};
use super::net::{Net, Router};
use super::packet::{BROADCAST, Packet};
use super::periodic_timer::PeriodicTimer;
use super::seen::DuplicateTable;
use crate::network::NodeIndex;
use crate::sim::protocols::setup::Setup;
use crate::sim::{Counter, NodeSet, Outcome, RouteEntry, Tables};
use crate::units::Time;

/// The UDP header and the longer of the two packet headers.
const PACKET_OVERHEAD: usize = 12;

/// WILL_DEFAULT, the willingness to relay of a node that sets none.
const fn will_default(is_v2: bool) -> u8 {
    if is_v2 { 7 } else { 3 }
}

/// WILL_ALWAYS, the highest willingness.
const fn will_always(is_v2: bool) -> u8 {
    if is_v2 { 15 } else { 7 }
}

/// This is a timer that an OLSR router sets.
pub enum Timer {
    Hello,
    Tc,
    /// Sends the messages that have gathered.
    Flush,
}

/// This is one node's OLSR router, of the second version if `V2` is true.
pub struct Olsr<const V2: bool> {
    node: NodeIndex,
    willingness: u8,
    neighbourhood: Neighbourhood,
    topology: Topology,
    /// Worked out when a packet needs them.
    routes: Routes,
    seen: DuplicateTable,
    hellos: PeriodicTimer,
    tcs: PeriodicTimer,
    ansn: u16,
    advertised: Arc<[(NodeIndex, u32)]>,
    /// Empty TCs go on until then, to cancel the earlier ones.
    advertises_until: Time,
    message_sequence: u16,
    packet_sequence: u16,
    outbox: Vec<Message>,
    scratch: Vec<u8>,
}

impl<const V2: bool> Olsr<V2> {
    fn queue_message(&mut self, net: &mut Net<'_, '_, Self>, message: Message) {
        if self.outbox.is_empty() {
            let jitter = net.up_to(net.timers.jitter);
            net.after(jitter, Timer::Flush);
        }
        self.outbox.push(message);
    }

    fn announce(&mut self, net: &mut Net<'_, '_, Self>, [interval, validity]: [Time; 2], ttl: u8, body: Body) {
        self.message_sequence = self.message_sequence.wrapping_add(1);
        let announcement =
            Arc::new(Announcement { originator: self.node, sequence: self.message_sequence, interval, validity, body });
        self.queue_message(net, Message { announcement, ttl, hops: 0 });
    }

    /// In as few packets as the link layer allows.
    fn flush(&mut self, net: &mut Net<'_, '_, Self>) {
        let room = net.setup.link.mtu.saturating_sub(PACKET_OVERHEAD + usize::from(net.routing.ip_header_bytes));
        while !self.outbox.is_empty() {
            self.scratch.clear();
            let fits = |message: &&Message| {
                message.write::<V2>(&mut self.scratch);
                self.scratch.len() <= room
            };
            let count = if self.outbox.len() == 1 { 1 } else { self.outbox.iter().take_while(fits).count().max(1) };
            self.packet_sequence = self.packet_sequence.wrapping_add(1);
            let header = OlsrPacket { sequence: self.packet_sequence, messages: self.outbox.drain(..count).collect() };
            net.send(BROADCAST, Packet::control(self.node, BROADCAST, 1, header));
        }
    }

    fn selectors(&self, now: Time) -> impl Iterator<Item = (NodeIndex, u32)> {
        self.neighbourhood
            .symmetric(now)
            .filter(move |link| link.routes_until > now)
            .map(|link| (link.node, link.metrics[1]))
    }

    /// The second version announces a new set of selectors early.
    fn watch_selectors(&mut self, net: &mut Net<'_, '_, Self>) {
        if V2 && !self.selectors(net.now).map(|link| link.0).eq(self.advertised.iter().map(|link| link.0)) {
            self.tcs.trigger(net, net.timers.tc_min, Timer::Tc);
        }
    }

    fn send_hello(&mut self, net: &mut Net<'_, '_, Self>) {
        self.neighbourhood.age(net.now, net.routing);
        self.routes.good_until = Time::ZERO;
        let body = Body::Hello {
            willingness: self.willingness,
            links: self.neighbourhood.listing(net.now, net.setup.nodes.len()),
        };
        net.count(Counter::HelloSent);
        self.announce(net, [net.timers.hello, net.timers.neighbour_hold], 1, body);
        self.watch_selectors(net);
    }

    fn send_tc(&mut self, net: &mut Net<'_, '_, Self>) {
        if !self.selectors(net.now).eq(self.advertised.iter().copied()) {
            self.ansn = self.ansn.wrapping_add(1);
            self.advertised = self.selectors(net.now).collect();
        }
        if !self.advertised.is_empty() {
            self.advertises_until = net.now + net.timers.advertise_hold;
        }
        if self.advertises_until > net.now {
            let body = Body::Tc { ansn: self.ansn, links: Arc::clone(&self.advertised) };
            net.count(Counter::TcSent);
            self.announce(net, [net.timers.tc, net.timers.topology_hold], net.routing.tc_hop_limit, body);
        }
    }

    fn on_message(&mut self, net: &mut Net<'_, '_, Self>, from: NodeIndex, message: &Message) -> Outcome {
        let announcement = &*message.announcement;
        let now = net.now;
        let (is_news, outcome) = match &announcement.body {
            Body::Hello { willingness, links } => {
                let news = self.neighbourhood.on_hello(announcement, *willingness, links, now, net.routing);
                if V2 && news.of_status {
                    self.hellos.trigger(net, net.timers.hello_min, Timer::Hello);
                }
                self.watch_selectors(net);
                (news.of_routes, Outcome::ZeroHop)
            }
            Body::Tc { ansn, links } => {
                let Some(link) = self.neighbourhood.symmetric_link(from, now) else { return Outcome::Bystander };
                if announcement.originator == self.node
                    || !self.seen.enter(announcement.originator, announcement.sequence, now, net.timers.duplicate_hold)
                {
                    return Outcome::AlreadySeen;
                }
                let relays = link.floods_until > now && message.ttl > 1;
                if relays {
                    net.count(Counter::TcForwarded);
                    let onward = Message {
                        announcement: Arc::clone(&message.announcement),
                        ttl: message.ttl - 1,
                        hops: message.hops + 1,
                    };
                    self.queue_message(net, onward);
                }
                let is_news = self.topology.on_tc(announcement.originator, *ansn, links, now, announcement.validity);
                (is_news, if relays { Outcome::Relayed } else { Outcome::ZeroHop })
            }
        };
        if is_news {
            self.routes.good_until = Time::ZERO;
        }
        outcome
    }

    fn next_hop(&mut self, net: &mut Net<'_, '_, Self>, packet: &Packet<OlsrPacket<V2>>) -> Option<NodeIndex> {
        if self.routes.good_until <= net.now {
            self.routes = self.topology.routes(self.node, &self.neighbourhood, net.now);
        }
        let next_hop = self.routes.paths[packet.destination].map(|path| path.next_hop);
        if next_hop.is_none() {
            net.discard(packet.data);
        }
        next_hop
    }
}

impl<const V2: bool> Router for Olsr<V2> {
    type Header = OlsrPacket<V2>;
    type Timer = Timer;

    fn new(node: NodeIndex, setup: &Setup) -> Self {
        let own = &setup.nodes[node];
        let nodes = setup.nodes.len();
        let willingness = own.willingness.unwrap_or(will_default(V2)).min(will_always(V2));
        Self {
            node,
            willingness: if own.relays { willingness } else { 0 },
            neighbourhood: Neighbourhood::new(node, V2, &setup.routing),
            topology: Topology::new(nodes),
            routes: Routes::default(),
            seen: DuplicateTable::new(nodes),
            hellos: PeriodicTimer::default(),
            tcs: PeriodicTimer::default(),
            ansn: 0,
            advertised: Arc::new([]),
            advertises_until: Time::ZERO,
            message_sequence: 0,
            packet_sequence: 0,
            outbox: Vec::new(),
            scratch: Vec::new(),
        }
    }

    fn start(&mut self, net: &mut Net<'_, '_, Self>) {
        self.hellos.start(net, net.timers.hello, Timer::Hello);
        self.tcs.start(net, net.timers.tc, Timer::Tc);
    }

    fn originate(&mut self, net: &mut Net<'_, '_, Self>, packet: Packet<OlsrPacket<V2>>) {
        if let Some(next_hop) = self.next_hop(net, &packet) {
            net.send(next_hop, packet);
        }
    }

    fn receive(&mut self, net: &mut Net<'_, '_, Self>, from: NodeIndex, packet: Packet<OlsrPacket<V2>>) -> Outcome {
        match &packet.header {
            Some(header) => header
                .messages
                .iter()
                .map(|message| self.on_message(net, from, message))
                .fold(Outcome::Bystander, Outcome::min),
            None if packet.destination == self.node => net.deliver(&packet),
            None => self.next_hop(net, &packet).map_or(Outcome::CannotRelay, |next_hop| net.forward(next_hop, &packet)),
        }
    }

    fn link_failed(&mut self, net: &mut Net<'_, '_, Self>, _: NodeIndex, packet: Packet<OlsrPacket<V2>>) {
        net.discard(packet.data);
    }

    fn on_timer(&mut self, net: &mut Net<'_, '_, Self>, timer: Timer) {
        match timer {
            Timer::Hello if self.hellos.is_due(net, net.timers.hello, Timer::Hello) => self.send_hello(net),
            Timer::Tc if self.tcs.is_due(net, net.timers.tc, Timer::Tc) => self.send_tc(net),
            Timer::Flush => self.flush(net),
            _ => {}
        }
    }

    fn tables(&self, setup: &Setup, now: Time) -> Tables {
        let paths = NodeIndex::enumerate(self.topology.routes(self.node, &self.neighbourhood, now).paths);
        let entry = |(destination, path): (NodeIndex, Option<topology::Path>)| {
            path.map(|path| RouteEntry {
                destination,
                next_hop: path.next_hop,
                hops: Some(path.hops),
                metric: V2.then_some(path.metric),
                ..RouteEntry::default()
            })
        };
        let [flooding, routing] = self.neighbourhood.relays(now, setup.nodes.len());
        let sets = [
            Some((NodeSet::Neighbours, self.neighbourhood.symmetric(now).map(|link| link.node).collect())),
            Some((NodeSet::Mprs, flooding)),
            V2.then_some((NodeSet::RoutingMprs, routing)),
            Some((NodeSet::Selectors, self.selectors(now).map(|link| link.0).collect())),
        ];
        Tables { routes: paths.filter_map(entry).collect(), sets: sets.into_iter().flatten().collect() }
    }
}
