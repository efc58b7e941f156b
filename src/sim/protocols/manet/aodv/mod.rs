//! Ad hoc On-Demand Distance Vector routing, RFC 3561.
//!
//! Links are watched by HELLOs and by the link layer's ACKs. Left out, as the RFC allows: local repair
//! and RREP-ACK.

mod search;
mod table;
mod wire;

use self::table::Table;
use self::wire::{Message, Reply};
use super::Timers;
use super::blacklist::Blacklist;
use super::discovery::Discovery;
use super::net::{self, Router};
use super::packet::{self, BROADCAST};
use super::seen::DuplicateTable;
use crate::network::NodeIndex;
use crate::plan::AodvHello;
use crate::sim::protocols::setup::Setup;
use crate::sim::{Counter, Outcome, Tables};
use crate::units::Time;

type Net<'n, 'a> = net::Net<'n, 'a, Aodv>;
type Packet = packet::Packet<Message>;

/// RREQ_RATELIMIT and RERR_RATELIMIT, each second.
const MAX_PER_SECOND: u8 = 10;
/// The K of DELETE_PERIOD in section 10.
const DELETE_PERIOD_FACTOR: u64 = 5;

/// This is a timer that an AODV router sets.
pub enum Timer {
    Hello,
    /// The wait for a reply to the request with this id.
    Search(u16),
}

/// This is one node's AODV router.
pub struct Aodv {
    sequence: u32,
    table: Table,
    seen: DuplicateTable,
    discovery: Discovery<Message>,
    /// The neighbours that send HELLOs, and when each was last heard.
    neighbours: Vec<(NodeIndex, Time)>,
    blacklist: Blacklist,
    last_broadcast: Option<Time>,
    /// Until when it is on a route that carries data.
    active_until: Time,
    /// After a reboot it has lost its sequence numbers, and must wait until its neighbours' routes through it are gone.
    mute_until: Time,
    requests: RateLimit,
    errors: RateLimit,
}

#[derive(Default)]
struct RateLimit {
    until: Time,
    sent: u8,
}

impl RateLimit {
    fn allows(&mut self, net: &Net<'_, '_>) -> bool {
        if self.until <= net.now {
            self.until = net.now + net.timers.scaled(Time::from_millis(1000));
            self.sent = 0;
        }
        self.sent = self.sent.saturating_add(1);
        self.sent <= MAX_PER_SECOND
    }
}

fn delete_period(timers: &Timers) -> Time {
    timers.route_timeout.max(timers.hello) * DELETE_PERIOD_FACTOR
}

impl Aodv {
    fn broadcast(&mut self, net: &mut Net<'_, '_>, ttl: u8, message: Message) {
        self.last_broadcast = Some(net.now);
        net.broadcast(Packet::control(net.node, BROADCAST, ttl, message));
    }

    /// The next hop for a data packet, whose use keeps the route alive.
    fn use_route(&mut self, net: &Net<'_, '_>, destination: NodeIndex) -> Option<NodeIndex> {
        let next_hop = self.table.active(destination, net.now)?.next_hop;
        self.keep_alive(net, [destination, next_hop]);
        Some(next_hop)
    }

    fn keep_alive(&mut self, net: &Net<'_, '_>, nodes: [NodeIndex; 2]) {
        for node in nodes {
            self.table.extend(node, net.now, net.timers.route_timeout);
        }
        self.active_until = net.now + net.timers.route_timeout;
    }

    fn on_data(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, packet: &Packet) -> Outcome {
        self.keep_alive(net, [packet.source, from]);
        if packet.destination == net.node {
            return net.deliver(packet);
        }
        let next_hop = if net.now < self.mute_until {
            // Section 6.13: a neighbour still routes through it, so the wait after its reboot starts again.
            self.mute_until = net.now + delete_period(net.timers);
            None
        } else {
            self.use_route(net, packet.destination)
        };
        self.table.entry(packet.destination, net.now).add_precursor(from);
        if let Some(next_hop) = next_hop {
            return net.forward(next_hop, packet);
        }
        net.discard(packet.data);
        self.report(net, &[packet.destination], Counter::RerrSent);
        Outcome::CannotRelay
    }

    /// Tells the precursors of routes that have just been invalidated.
    fn report(&mut self, net: &mut Net<'_, '_>, destinations: &[NodeIndex], counter: Counter) {
        let mut lost = Vec::new();
        let mut told = Vec::new();
        for &destination in destinations {
            let route = self.table.entry(destination, net.now);
            if !route.precursors.is_empty() {
                lost.push((destination, route.sequence.unwrap_or(0)));
                told.append(&mut route.precursors);
            }
        }
        for lost in lost.chunks(u8::MAX.into()) {
            if !self.errors.allows(net) {
                return;
            }
            net.count(counter);
            if told.iter().all(|&node| node == told[0]) {
                net.send(told[0], Packet::control(net.node, told[0], 1, Message::Error(lost.into())));
            } else {
                self.broadcast(net, 1, Message::Error(lost.into()));
            }
        }
    }

    fn lose_neighbour(&mut self, net: &mut Net<'_, '_>, neighbour: NodeIndex) {
        self.neighbours.retain(|known| known.0 != neighbour);
        let broken = self.table.destinations_through(neighbour, net.now);
        for &destination in &broken {
            self.table.entry(destination, net.now).invalidate(net.now);
        }
        self.report(net, &broken, Counter::RerrSent);
    }

    fn on_error(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, lost: &[(NodeIndex, u32)]) -> Outcome {
        let mut broken = Vec::new();
        for &(destination, sequence) in lost {
            if let Some(route) = self.table.active(destination, net.now).filter(|route| route.next_hop == from) {
                route.invalidate(net.now);
                route.sequence = route.sequence.max(Some(sequence));
                broken.push(destination);
            }
        }
        self.report(net, &broken, Counter::RerrForwarded);
        Outcome::ZeroHop
    }

    fn on_hello(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, hello: Reply) -> Outcome {
        let route = self.table.add_neighbour(from, net.now, hello.lifetime);
        route.sequence = route.sequence.max(Some(hello.sequence));
        if self.neighbours.iter().all(|known| known.0 != from) {
            self.neighbours.push((from, net.now));
        }
        self.send_waiting(net, from);
        Outcome::ZeroHop
    }

    fn tick(&mut self, net: &mut Net<'_, '_>) {
        let timers = net.timers;
        let now = net.now;
        // The jitter can stretch the gap between two HELLOs.
        while let Some(&(silent, _)) =
            self.neighbours.iter().find(|known| known.1 + timers.neighbour_hold + timers.jitter < now)
        {
            self.lose_neighbour(net, silent);
        }
        // Any broadcast serves as a HELLO.
        if let Some(due) = self.last_broadcast.map(|last| last + timers.hello).filter(|&due| due > now) {
            return net.after(due - now, Timer::Hello);
        }
        if now >= self.mute_until && (net.routing.aodv_hello == AodvHello::Always || self.active_until > now) {
            let hello = Reply {
                hops: 0,
                destination: net.node,
                sequence: self.sequence,
                originator: net.node,
                lifetime: timers.neighbour_hold,
            };
            net.count(Counter::HelloSent);
            self.broadcast(net, 1, Message::Hello(hello));
        }
        net.after(timers.hello, Timer::Hello);
    }
}

impl Router for Aodv {
    type Header = Message;
    type Timer = Timer;

    fn new(_: NodeIndex, setup: &Setup) -> Self {
        Self {
            sequence: 0,
            table: Table::new(setup.nodes.len()),
            seen: DuplicateTable::new(setup.nodes.len()),
            discovery: Discovery::default(),
            neighbours: Vec::new(),
            blacklist: Blacklist::default(),
            last_broadcast: None,
            active_until: Time::ZERO,
            mute_until: Time::ZERO,
            requests: RateLimit::default(),
            errors: RateLimit::default(),
        }
    }

    fn start(&mut self, net: &mut Net<'_, '_>) {
        if net.now > Time::ZERO {
            self.mute_until = net.now + delete_period(net.timers);
        }
        if net.routing.aodv_hello != AodvHello::Off {
            let phase = net.up_to(net.timers.hello);
            net.after(phase, Timer::Hello);
        }
    }

    fn originate(&mut self, net: &mut Net<'_, '_>, packet: Packet) {
        if let Some(next_hop) = self.use_route(net, packet.destination) {
            net.send(next_hop, packet);
        } else if let Some(search) = self.discovery.hold(net, packet) {
            self.request(net, search);
        }
    }

    fn receive(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, packet: Packet) -> Outcome {
        self.link_confirmed(from, net.now);
        match &packet.header {
            None => self.on_data(net, from, &packet),
            Some(Message::Request(request)) => self.on_request(net, from, *request, packet.ttl),
            Some(Message::Reply(reply)) => self.on_reply(net, from, *reply),
            Some(Message::Hello(hello)) => self.on_hello(net, from, *hello),
            Some(Message::Error(lost)) => self.on_error(net, from, lost),
        }
    }

    fn link_confirmed(&mut self, neighbour: NodeIndex, now: Time) {
        for known in self.neighbours.iter_mut().filter(|known| known.0 == neighbour) {
            known.1 = now;
        }
    }

    fn link_failed(&mut self, net: &mut Net<'_, '_>, next_hop: NodeIndex, packet: Packet) {
        if matches!(packet.header, Some(Message::Reply(_))) {
            self.blacklist.add(next_hop, net.now, net.timers.request_period * net.timers.request_retries.into());
        }
        net.discard(packet.data);
        self.lose_neighbour(net, next_hop);
    }

    fn on_timer(&mut self, net: &mut Net<'_, '_>, timer: Timer) {
        match timer {
            Timer::Hello => self.tick(net),
            Timer::Search(id) => {
                if let Some(search) = self.discovery.timed_out(net, id)
                    && !self.send_waiting(net, search.destination)
                {
                    self.request(net, search);
                }
            }
        }
    }

    fn tables(&self, _: &Setup, now: Time) -> Tables {
        Tables { routes: self.table.entries(now), sets: Vec::new() }
    }
}
