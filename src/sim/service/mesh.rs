//! Packets that cross the mesh. Each is a direct message of the radio engine, which runs in step with
//! the service, so it meets the plan's own traffic and gets its protocol's routing and retries.

use std::collections::{HashMap, VecDeque};

use super::event_queue::{Kind, Step};
use super::tally::Hop;
use super::trial::Trial;
use crate::error::Result;
use crate::keyed::Key;
use crate::meshcore::frame::direct_text_payload;
use crate::network::NodeIndex;
use crate::progress::Progress;
use crate::sim::adjacency::Tier;
use crate::sim::wire::LineCounts;
use crate::sim::{Content, Message, MessageKind, Recorder, Scenario, Simulator, Transmission, simulator};
use crate::units::Time;

/// This carries a service's packets over the radio mesh, as direct messages.
pub struct Mesh<'a> {
    scenario: &'a Scenario,
    engine: Box<dyn Simulator<Deliveries> + Send + 'a>,
    /// The packet in each message that has not arrived.
    carried: HashMap<u32, u32>,
    counts: LineCounts,
}

#[derive(Default)]
struct Deliveries(Vec<(u32, Time)>);

impl Recorder for Deliveries {
    fn begin(&mut self, _: &[Message]) {}

    fn transmitted(&mut self, _: &Transmission, _: Content) {}

    fn delivered(&mut self, message: u32, _: NodeIndex, at: Time) {
        self.0.push((message, at));
    }
}

/// The fewest hops from `node` to every other, over links that work both ways and over bridges.
pub fn hops_from(scenario: &Scenario, node: NodeIndex) -> Vec<u32> {
    let listeners =
        |node: NodeIndex| scenario.best_guess.adjacency().down_to(node, Tier::Link).iter().map(|edge| edge.listener);
    let mut hops = vec![u32::MAX; scenario.node_count()];
    let mut waiting = VecDeque::from([node]);
    hops[node] = 0;
    while let Some(near) = waiting.pop_front() {
        let two_way = listeners(near).filter(|&far| listeners(far).any(|back| back == near));
        for far in two_way.chain(scenario.bridges.far_ends(near)) {
            if hops[far] == u32::MAX {
                hops[far] = hops[near] + 1;
                if scenario.relays(far, 0) {
                    waiting.push_back(far);
                }
            }
        }
    }
    hops
}

impl<'a> Mesh<'a> {
    pub fn new(scenario: &'a Scenario, trial: Key, progress: &'a Progress) -> Self {
        let mut engine = simulator(scenario, Deliveries::default(), progress);
        engine.start(trial, &mut |messages| messages.push(scenario.typical_message(NodeIndex(0), Time::NEVER, trial)));
        Self { scenario, engine, carried: HashMap::new(), counts: LineCounts::default() }
    }

    /// Nothing tells a sender that a message is lost, so those still on their way count too.
    pub fn counts(&self) -> LineCounts {
        LineCounts { lost: self.carried.len() as u64, ..self.counts }
    }
}

impl Trial<'_> {
    #[inline(never)]
    pub(super) fn send_over_mesh(&mut self, index: u32) {
        let now = self.event_queue.now;
        let packet = self.event_queue.packets[index as usize];
        let connection = &self.connections[packet.client as usize];
        let access = self.service.servers[connection.server as usize].access;
        let (Some(mesh), Some(own), Some(access)) = (&mut self.mesh, connection.identity.node, access) else {
            return self.event_queue.discard(index);
        };
        if own == access {
            // A nanosecond, so that time passes even if no wire is involved either.
            return self.event_queue.pass(index, Some(now + Time(1)), Step::OffMesh);
        }
        let (from, to) = if packet.kind.is_reply() { (access, own) } else { (own, access) };
        let key = connection.identity.draw(&packet, Hop::Mesh).with(packet.kind.is_reply().into());
        let message = mesh.engine.add_message(Message {
            kind: MessageKind::Direct { to },
            payload_bytes: direct_text_payload(packet.bytes as usize) as u8,
            is_route_known: false,
            measured: true,
            ..mesh.scenario.typical_message(from, mesh.scenario.span.start() + now, key)
        });
        mesh.carried.insert(message, index);
        mesh.counts.packets += 1;
        mesh.counts.bytes += u64::from(packet.bytes);
    }

    /// Runs the radio engine until the service has the next event.
    #[inline(never)]
    pub(super) fn catch_up_mesh(&mut self) -> Result<()> {
        let Some(mesh) = &mut self.mesh else { return Ok(()) };
        let start = mesh.scenario.span.start();
        while mesh.engine.step(start + self.event_queue.next_at())? {
            self.events += 1;
            for (message, at) in mesh.engine.recorder().0.drain(..) {
                if let Some(packet) = mesh.carried.remove(&message) {
                    self.event_queue.pass(packet, Some(at - start), Step::OffMesh);
                }
            }
        }
        Ok(())
    }

    pub(super) fn off_mesh(&mut self, index: u32) {
        let packet = self.event_queue.packets[index as usize];
        let server = self.connections[packet.client as usize].server;
        if packet.kind == Kind::Fin {
            self.release(packet.client);
        }
        if packet.kind.is_reply() {
            // The mesh is nearly all of the round trip, and only the client sees it.
            self.pool.observe(server, self.event_queue.now - packet.stamp);
            self.event_queue.discard(index);
            self.read_reply(packet);
        } else if self.service.servers[server as usize].is_wired {
            self.send_to_balancer(index);
        } else {
            self.at_server(index);
        }
    }
}
