//! The event loop, and a packet's way into and through the balancer.

use super::client::{Connection, Phase};
use super::event_queue::{EventQueue, Kind, NONE, Step};
use super::mesh::Mesh;
use super::outputs::{Output, Outputs};
use super::pool::Pool;
use super::server::ServerState;
use super::setup::{ClientKind, Command, Service};
use super::tally::{Failure, Hop, Meters, Retries, Sampler};
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::progress::Progress;
use crate::sim::wire::Line;
use crate::units::Time;

pub const EVENT_LIMIT: &str = "the event limit was reached";
/// Cancellation and memory are looked at after this many events.
const CHECK_EVERY: u64 = 1 << 14;
/// About a gigabyte, with their events.
const MAX_PACKETS: usize = 16_000_000;

/// This is one trial of a service, which can be run a little at a time and inspected in between.
pub struct Trial<'a> {
    pub(super) service: &'a Service,
    key: Key,
    progress: &'a Progress,
    pub(super) event_queue: EventQueue,
    pub(super) events: u64,
    /// In order of arrival.
    pub(super) connections: Vec<Connection>,
    pub(super) in_progress: u32,
    pub(super) servers: Vec<ServerState>,
    pub(super) pool: Pool,
    /// The clients' queue and the servers', which share one link.
    pub(super) ingress: [Line; 2],
    pub(super) outputs: Outputs,
    pub(super) mesh: Option<Mesh<'a>>,
    pub(super) retries: Retries,
    pub(super) meters: Meters,
    pub(super) sampler: Sampler,
}

impl<'a> Trial<'a> {
    pub fn new(service: &'a Service, key: Key, progress: &'a Progress) -> Self {
        let mut trial = Self {
            service,
            key,
            progress,
            event_queue: EventQueue::new(service),
            events: 0,
            connections: Vec::new(),
            in_progress: 0,
            servers: vec![ServerState::default(); service.servers.len()],
            pool: Pool::new(service),
            ingress: Default::default(),
            outputs: Outputs::default(),
            mesh: service.mesh.as_ref().map(|scenario| Mesh::new(scenario, key, progress)),
            retries: Retries::default(),
            meters: Meters::new(service),
            sampler: Sampler::new(service),
        };
        trial.outputs.all.resize(service.servers.len(), Output::default());
        for (index, (at, _)) in (0..).zip(&service.commands) {
            trial.event_queue.schedule(*at, Step::Command, index, 0);
        }
        for (index, stream) in (0..).zip(&service.streams) {
            trial.schedule_arrival(index, stream.numbers.start);
        }
        trial
    }

    pub fn now(&self) -> Time {
        self.event_queue.now
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    /// Runs through `until`, or to the end if that is sooner. It fails once the trial has had `max_events`, or if
    /// it is cancelled; it can then still be looked at, but not run further.
    pub fn run_to(&mut self, until: Time, max_events: u64) -> Result<()> {
        while self.now() < until.min(self.service.duration) {
            let window_end = (self.sampler.since + self.service.sample).min(self.service.duration);
            self.event_queue.pause_at(window_end.min(until));
            while !self.run_events((self.events + CHECK_EVERY).min(max_events))? {
                self.progress.check()?;
                if self.events >= max_events {
                    return Err(Error::Failed(EVENT_LIMIT.into()));
                } else if self.event_queue.packets.len() > MAX_PACKETS {
                    return Err(Error::Failed(format!("more than {MAX_PACKETS} packets were under way at once")));
                }
            }
            if self.now() == window_end {
                self.sampler.close(window_end, &self.meters, self.in_progress);
            }
        }
        Ok(())
    }

    /// Says whether it got to the pause before the count of events got to `limit`.
    fn run_events(&mut self, limit: u64) -> Result<bool> {
        while self.events < limit {
            if self.mesh.is_some() {
                self.catch_up_mesh()?;
            }
            let Some((step, who, packet)) = self.event_queue.advance() else { return Ok(true) };
            match step {
                Step::AtIngress => self.at_ingress(packet),
                Step::AtBalancer => self.at_balancer(packet),
                Step::AtServer => self.at_server(packet),
                Step::AtClient if self.connections[who as usize].identity.node.is_some() => self.send_over_mesh(packet),
                Step::AtClient => {
                    self.event_queue.discard(packet);
                    self.read_reply(self.event_queue.packets[packet as usize]);
                }
                Step::Served => self.serve(packet),
                Step::OffMesh => self.off_mesh(packet),
                Step::OutputFree => self.make_ready(who),
                Step::BudgetFree => self.grant(),
                Step::Command => self.apply_command(self.service.commands[who as usize].1),
                Step::Arrival => self.arrive(who, packet),
                Step::Timer => self.on_timer(who),
                Step::Pause => return Ok(true),
            }
            self.events += 1;
        }
        Ok(false)
    }

    #[inline(always)]
    pub(super) fn kind_of(&self, client: u32) -> &'a ClientKind {
        &self.service.kinds[self.connections[client as usize].identity.kind as usize]
    }

    fn schedule_arrival(&mut self, stream: u32, number: u32) {
        if let Some(at) = self.service.arrival(self.key, &self.service.streams[stream as usize], number, self.now()) {
            self.event_queue.schedule(at, Step::Arrival, stream, number);
        }
    }

    #[inline(never)]
    fn arrive(&mut self, stream: u32, number: u32) {
        let identity = self.service.identity(self.key, &self.service.streams[stream as usize], number);
        self.connections.push(Connection::new(identity, &self.service.kinds[identity.kind as usize], self.now()));
        self.outputs.all.push(Output::default());
        self.in_progress += 1;
        self.connect(self.connections.len() as u32 - 1);
        self.schedule_arrival(stream, number + 1);
    }

    #[inline(never)]
    fn apply_command(&mut self, command: Command) {
        self.pool.apply_command(command);
        let Command::RemoveServer(server) = command else { return };
        for client in 0..self.connections.len() as u32 {
            match &self.connections[client as usize] {
                other if other.server != server => {}
                open if open.is_in_progress() => self.end(client, Phase::Failed(Failure::ServerRemoved)),
                closing if closing.phase == Phase::Closing => self.end(client, Phase::Closed),
                _ => {}
            }
        }
    }

    /// Says whether the client got a server.
    #[inline(never)]
    pub(super) fn assign(&mut self, client: u32) -> bool {
        let connection = &mut self.connections[client as usize];
        if connection.phase != Phase::Connecting {
            return false;
        }
        match self.pool.assign(self.service, &connection.identity) {
            Some(server) => {
                connection.server = server;
                connection.is_counted = true;
            }
            None => self.end(client, Phase::Failed(Failure::NoServer)),
        }
        self.connections[client as usize].is_counted
    }

    pub(super) fn release(&mut self, client: u32) {
        let connection = &mut self.connections[client as usize];
        if std::mem::take(&mut connection.is_counted) {
            self.pool.release(connection.server);
        }
    }

    #[inline(always)]
    pub(super) fn send_to_balancer(&mut self, index: u32) {
        let packet = &self.event_queue.packets[index as usize];
        let wire = &self.kind_of(packet.client).up;
        let connection = &mut self.connections[packet.client as usize];
        let identity = connection.identity;
        let arrival =
            connection.up.carry(wire, self.event_queue.now, packet.bytes, || identity.draw(packet, Hop::FromClients));
        self.event_queue.pass(index, arrival, Step::AtIngress);
    }

    #[inline(always)]
    fn at_ingress(&mut self, index: u32) {
        let packet = &self.event_queue.packets[index as usize];
        let (side, hop) = if packet.kind.is_reply() { (1, Hop::ServerInput) } else { (0, Hop::ClientInput) };
        self.ingress[side].free_at = self.ingress[0].free_at.max(self.ingress[1].free_at);
        let key = || self.connections[packet.client as usize].identity.draw(packet, hop);
        let arrival = self.ingress[side].carry(&self.service.ingress, self.event_queue.now, packet.bytes, key);
        self.event_queue.pass(index, arrival, Step::AtBalancer);
    }

    #[inline(always)]
    fn at_balancer(&mut self, index: u32) {
        let packet = &mut self.event_queue.packets[index as usize];
        let client = packet.client;
        let kind = packet.kind;
        let now = self.event_queue.now;
        let connection = &self.connections[client as usize];
        let is_wired = connection.identity.node.is_none();
        self.meters.balancer.received += u64::from(packet.bytes);
        if kind.is_reply() {
            if is_wired {
                self.pool.observe(connection.server, now - packet.stamp);
            }
            return self.forward(self.servers.len() as u32 + client, index);
        }
        if is_wired {
            packet.stamp = now;
        }
        if connection.server == NONE && !self.assign(client) {
            return self.event_queue.discard(index);
        }
        if kind == Kind::Fin {
            self.release(client);
        }
        self.forward(self.connections[client as usize].server, index);
    }
}
