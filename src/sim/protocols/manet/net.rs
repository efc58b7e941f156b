//! What a router can do: send, deliver, wait and count.

use super::Timers;
use super::mac::Mac;
use super::packet::{BROADCAST, Data, Header, INITIAL_TTL, Packet};
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;
use crate::plan::Routing;
use crate::sim::protocols::hosted::Port;
use crate::sim::protocols::setup::{NodeRandom, Setup};
use crate::sim::{Counter, MessageKind, Outcome, Scenario, Tables};
use crate::units::Time;

/// A router runs the routing protocol of one node.
pub trait Router: Sized + Send {
    type Header: Header;
    type Timer: Send;

    /// With empty tables.
    fn new(node: NodeIndex, setup: &Setup) -> Self;
    fn start(&mut self, net: &mut Net<'_, '_, Self>);
    /// A message of its own, for one other node.
    fn originate(&mut self, net: &mut Net<'_, '_, Self>, packet: Packet<Self::Header>);
    fn receive(&mut self, net: &mut Net<'_, '_, Self>, from: NodeIndex, packet: Packet<Self::Header>) -> Outcome;
    /// The link layer had an ACK from this neighbour.
    fn link_confirmed(&mut self, _neighbour: NodeIndex, _now: Time) {}
    /// The link layer gave up on `next_hop`.
    fn link_failed(&mut self, net: &mut Net<'_, '_, Self>, next_hop: NodeIndex, packet: Packet<Self::Header>);
    fn on_timer(&mut self, net: &mut Net<'_, '_, Self>, timer: Self::Timer);
    fn tables(&self, setup: &Setup, now: Time) -> Tables;
}

/// A task is what a node does when one of its timers fires.
pub enum Task<R: Router> {
    Boot,
    Router(R::Timer),
    Send(NodeIndex, Packet<R::Header>),
    Originate(Packet<R::Header>),
}

/// This holds all of a trial's state other than that of the routers.
pub struct Shared<'a, R: Router> {
    pub scenario: &'a Scenario,
    pub setup: &'a Setup,
    pub mac: Mac<'a, R::Header>,
    /// By timer token, each with how often its node had lost power when it was set.
    tasks: Vec<Option<(u32, Task<R>)>>,
    spare_tokens: Vec<u32>,
    /// How often each node has lost power.
    pub power_losses: Vec<u32>,
    random: Vec<NodeRandom>,
}

impl<'a, R: Router> Shared<'a, R> {
    pub fn new(scenario: &'a Scenario, setup: &'a Setup, trial: Key) -> Self {
        let random = (0..scenario.node_count())
            .map(|node| NodeRandom::new(trial, scenario.node_key(node), Purpose::RelayDelay))
            .collect();
        Self {
            scenario,
            setup,
            mac: Mac::new(scenario, setup, trial),
            tasks: Vec::new(),
            spare_tokens: Vec::new(),
            power_losses: vec![0; scenario.node_count()],
            random,
        }
    }

    /// `None` if the node has lost power since.
    pub fn take_task(&mut self, node: NodeIndex, token: u32) -> Option<Task<R>> {
        self.spare_tokens.push(token);
        let (power_losses, task) = self.tasks[token as usize].take()?;
        (power_losses == self.power_losses[node]).then_some(task)
    }
}

/// This is a router's interface to its node at one moment.
pub struct Net<'n, 'a, R: Router> {
    pub node: NodeIndex,
    pub now: Time,
    pub setup: &'a Setup,
    pub timers: &'a Timers,
    pub routing: &'a Routing,
    port: &'n mut dyn Port,
    shared: &'n mut Shared<'a, R>,
}

impl<'n, 'a, R: Router> Net<'n, 'a, R> {
    pub fn new(port: &'n mut dyn Port, shared: &'n mut Shared<'a, R>, node: NodeIndex) -> Self {
        let setup = shared.setup;
        Self { node, now: port.now(), setup, timers: &setup.timers, routing: &setup.routing, port, shared }
    }

    pub fn relays(&self) -> bool {
        self.setup.nodes[self.node].relays
    }

    pub fn up_to(&mut self, longest: Time) -> Time {
        self.shared.random[self.node].up_to(longest)
    }

    pub fn schedule(&mut self, delay: Time, task: Task<R>) {
        let shared = &mut *self.shared;
        let token = shared.spare_tokens.pop().unwrap_or_else(|| {
            shared.tasks.push(None);
            shared.tasks.len() as u32 - 1
        });
        shared.tasks[token as usize] = Some((shared.power_losses[self.node], task));
        self.port.set_timer(self.node, self.now + delay, token);
    }

    pub fn after(&mut self, delay: Time, timer: R::Timer) {
        self.schedule(delay, Task::Router(timer));
    }

    pub fn count(&mut self, counter: Counter) {
        self.port.count_if(self.shared.scenario.span.measures(self.now), self.node, counter);
    }

    pub fn send(&mut self, next_hop: NodeIndex, packet: Packet<R::Header>) {
        let data = packet.data;
        if !self.shared.mac.enqueue(self.port, self.node, next_hop, packet) {
            self.discard(data);
        }
    }

    /// To every neighbour, after a random part of the jitter.
    pub fn broadcast(&mut self, packet: Packet<R::Header>) {
        let delay = self.up_to(self.timers.jitter);
        self.schedule(delay, Task::Send(BROADCAST, packet));
    }

    /// Passes a packet on by one hop, if this node relays and the packet has time to live.
    pub fn forward(&mut self, next_hop: NodeIndex, packet: &Packet<R::Header>) -> Outcome {
        match packet.onward().filter(|_| self.relays()) {
            Some(onward) => {
                self.send(next_hop, onward);
                Outcome::Relayed
            }
            None => {
                self.discard(packet.data);
                if self.relays() { Outcome::HopLimit } else { Outcome::CannotRelay }
            }
        }
    }

    pub fn discard(&mut self, data: Option<Data>) {
        self.port.count_if(data.is_some_and(|data| data.measured), self.node, Counter::Dropped);
    }

    /// A packet of this node's own.
    pub fn compose(&mut self, destination: NodeIndex, data: Data) -> Packet<R::Header> {
        self.port.count_if(data.measured, self.node, Counter::Originated);
        Packet {
            source: self.node,
            destination,
            ttl: if destination == BROADCAST { 1 } else { INITIAL_TTL },
            header: None,
            data: Some(data),
        }
    }

    /// Hands a packet's message to the user. A room server sends a post on to each of its other clients.
    pub fn deliver(&mut self, packet: &Packet<R::Header>) -> Outcome {
        let Some(data) = packet.data else { return Outcome::Addressed };
        self.port.delivered(data.message, self.node);
        let message = self.port.message(data.message);
        let scenario = self.shared.scenario;
        if matches!(message.kind, MessageKind::RoomPost { room, .. } if room == self.node) {
            for client in scenario.traffic.clients(self.node).filter(|&client| client != message.from) {
                let post = self.compose(client, data);
                self.schedule(Time::ZERO, Task::Originate(post));
            }
        }
        Outcome::Addressed
    }
}
