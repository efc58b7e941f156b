//! Everything about a service that is the same in every trial.

use std::collections::HashMap;

use super::mesh;
use crate::error::{Error, Result};
use crate::keyed::{Key, Purpose};
use crate::network::{Network, NodeIndex};
use crate::plan::{self, Algorithm, Cable, ClientGroup, Exception, Order, Plan, Transport};
use crate::progress::Progress;
use crate::sim::wire::{Rate, Wire, millis};
use crate::sim::{DisabledMechanisms, Scenario};
use crate::units::Time;

const AUTOMATIC_SAMPLES: u64 = 100;
const MAX_SAMPLES: u64 = 100_000;

/// This lists the mechanisms that a coarser model leaves out. By default there are none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Omitted {
    pub jitter: bool,
    /// Wires lose nothing and queues have no limit, so nothing times out on them.
    pub retries: bool,
    pub queues: bool,
    pub service_time: bool,
}

/// A service holds the clients, balancer and servers of a plan, as they are in every trial.
pub struct Service {
    pub duration: Time,
    pub group_names: Vec<String>,
    pub server_names: Vec<String>,
    pub(super) sample: Time,
    pub(super) algorithm: Algorithm,
    pub(super) ingress: Wire,
    /// `None` if packets never wait for each other.
    pub(super) forwarding: Option<Rate>,
    pub(super) servers: Vec<Server>,
    pub(super) groups: Vec<Group>,
    pub(super) kinds: Vec<ClientKind>,
    pub(super) streams: Vec<Stream>,
    pub(super) commands: Vec<(Time, Command)>,
    pub(super) mesh: Option<Scenario>,
    /// For each node that has clients, its hops to each server.
    hops: HashMap<NodeIndex, Vec<u32>>,
}

/// This holds one server's wires and limits.
pub(super) struct Server {
    pub up: Wire,
    pub down: Wire,
    pub service: Time,
    pub backlog: Option<u32>,
    pub half_open: u32,
    /// Where clients on the mesh reach it.
    pub access: Option<NodeIndex>,
    pub is_wired: bool,
}

/// A group is a set of clients that share their settings and their pattern of arrival.
pub(super) struct Group {
    key: Key,
    nodes: Vec<NodeIndex>,
    /// The kind of its clients, and of those that differ by their number.
    kind: u32,
    exceptions: HashMap<u32, u32>,
    gap: Time,
    is_poisson: bool,
}

/// This holds the wires and transport settings that some of a group's clients share.
pub(super) struct ClientKind {
    pub group: u32,
    pub up: Wire,
    pub down: Wire,
    pub bytes: u64,
    pub segment: u32,
    pub header: u32,
    /// `None` for stop and wait.
    pub window: Option<u32>,
    pub pause: Time,
    pub timeout: Time,
    pub retries: u8,
    pub is_on_mesh: bool,
}

/// A stream is a run of one group's clients that arrive one after another.
pub(super) struct Stream {
    pub group: u32,
    pub start: Time,
    pub numbers: std::ops::Range<u32>,
}

/// A command changes the balancer at a set time in a trial.
#[derive(Clone, Copy)]
pub(super) enum Command {
    SetAlgorithm(Algorithm),
    RemoveServer(u32),
}

/// This identifies one client: its random key, its kind, its number and any node that it is on.
#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub key: Key,
    pub kind: u32,
    pub number: u32,
    pub node: Option<NodeIndex>,
}

impl Omitted {
    fn wire(self, settings: &plan::Wire) -> Wire {
        let wire = Wire::from(settings);
        Wire {
            jitter: if self.jitter { Time::ZERO } else { wire.jitter },
            loss: if self.retries { 0.0 } else { wire.loss },
            slots: self.slots(settings.queue_packets),
            ..wire
        }
    }

    fn slots(self, slots: u32) -> Option<u32> {
        (!self.queues).then_some(if self.retries { u32::MAX } else { slots })
    }

    fn wires(self, plan: &Plan, cables: &[&Cable]) -> [Wire; 2] {
        plan.wires_of(cables).map(|wire| self.wire(&wire))
    }
}

impl ClientKind {
    fn new(plan: &Plan, (index, group): (u32, &ClientGroup), exception: Option<&Exception>, omitted: Omitted) -> Self {
        let settings = plan.client_settings(group, exception);
        let is_on_mesh = !group.nodes.is_empty();
        let cables: Vec<_> = [&group.wire].into_iter().chain(exception.map(|exception| &exception.wire)).collect();
        let [up, down] = omitted.wires(plan, &cables);
        let segment = settings.segment_bytes.unwrap_or(1);
        let is_windowed = settings.transport == Transport::Windowed;
        // The mesh loses packets at any level of detail.
        let timeout = settings.timeout_ms.filter(|_| !omitted.retries || is_on_mesh);
        Self {
            group: index,
            up,
            down,
            bytes: settings.bytes as u64,
            segment,
            header: settings.header_bytes.unwrap_or(1),
            window: is_windowed.then_some(settings.window_bytes.max(segment)),
            pause: if is_windowed { Time::ZERO } else { millis(settings.pause_ms) },
            timeout: timeout.map_or(Time::NEVER, millis),
            retries: settings.retries,
            is_on_mesh,
        }
    }
}

impl Service {
    pub fn new(
        network: &Network,
        omitted: Omitted,
        mechanisms: DisabledMechanisms,
        progress: &Progress,
    ) -> Result<Self> {
        let plan = &*network.plan;
        let balancer = &network.plan.balancer;
        plan.validate_wired().map_err(|problem| Error::BadInput(problem.cause))?;
        if !plan.has_service() {
            return Err(Error::BadInput("the plan has no clients, so there are no transfers".into()));
        }
        let duration = Time::from_seconds(plan.trial.duration_s);
        let sample = balancer.sample_ms.map_or(Time(duration.0.div_ceil(AUTOMATIC_SAMPLES)), millis);
        if duration.0.div_ceil(sample.0) > MAX_SAMPLES {
            let cause = format!("a trial has at most {MAX_SAMPLES} sampling windows; lengthen balancer.sample_ms");
            return Err(Error::BadInput(cause));
        }
        let is_on_mesh = plan.clients.iter().any(|group| !group.nodes.is_empty());
        let mut service = Self {
            duration,
            group_names: plan.clients.iter().map(|group| group.name.clone()).collect(),
            server_names: Vec::new(),
            sample,
            algorithm: balancer.algorithm,
            ingress: omitted.wire(&plan::Wire {
                bandwidth_mbps: balancer.ingress_mbps,
                delay_ms: balancer.ingress_delay_ms,
                jitter_ms: 0.0,
                loss_percent: balancer.ingress_loss_percent,
                queue_packets: balancer.ingress_queue_packets,
            }),
            forwarding: (!omitted.queues).then(|| Rate::from_mbps(balancer.forwarding_mbps)),
            servers: Vec::new(),
            groups: Vec::new(),
            kinds: Vec::new(),
            streams: Vec::new(),
            commands: Vec::new(),
            mesh: is_on_mesh.then(|| Scenario::new(network, mechanisms, progress)).transpose()?,
            hops: HashMap::new(),
        };
        service.add_servers(network, omitted);
        service.add_groups(network, omitted);
        service.add_commands(plan);
        if let Some(scenario) = &service.mesh {
            for &node in service.groups.iter().flat_map(|group| &group.nodes) {
                let hops = mesh::hops_from(scenario, node);
                let to_server = |server: &Server| server.access.map_or(u32::MAX, |access| hops[access]);
                service.hops.insert(node, service.servers.iter().map(to_server).collect());
            }
        }
        Ok(service)
    }

    fn add_servers(&mut self, network: &Network, omitted: Omitted) {
        let plan = &network.plan;
        for server in &plan.servers {
            let settings = server.settings.over(&plan.server);
            let [up, down] = omitted.wires(plan, &[&server.wire]);
            self.server_names.extend(plan.server_names(server));
            self.servers.resize_with(self.server_names.len(), || Server {
                up,
                down,
                service: if omitted.service_time { Time::ZERO } else { millis(settings.service_ms) },
                backlog: omitted.slots(settings.backlog_packets),
                half_open: if omitted.retries { u32::MAX } else { settings.half_open },
                access: server.node.or(server.gateway).and_then(|id| network.index_of(id)).map(NodeIndex::new),
                is_wired: server.node.is_none(),
            });
        }
    }

    fn add_groups(&mut self, network: &Network, omitted: Omitted) {
        let plan = &network.plan;
        for (index, group) in (0..).zip(&plan.clients) {
            let settings = plan.client_settings(group, None);
            let kind = self.kinds.len() as u32;
            let exceptions = [None].into_iter().chain(group.except.iter().map(Some));
            self.kinds.extend(exceptions.map(|exception| ClientKind::new(plan, (index, group), exception, omitted)));
            self.groups.push(Group {
                key: group.name.bytes().fold(Key::fixed(Purpose::Identity), |key, byte| key.with(byte.into())),
                nodes: group.nodes.iter().filter_map(|&id| network.index_of(id)).map(NodeIndex::new).collect(),
                kind,
                exceptions: group.except.iter().map(|exception| exception.number).zip(kind + 1..).collect(),
                gap: millis(settings.gap_ms),
                is_poisson: settings.poisson,
            });
            let start = Time::from_seconds(settings.start_s);
            self.streams.push(Stream { group: index, start, numbers: 1..settings.count + 1 });
        }
    }

    fn add_commands(&mut self, plan: &Plan) {
        let place = |names: &[String], name| names.iter().position(|other| other == name).unwrap_or(0) as u32;
        let mut next_numbers: Vec<u32> = self.streams.iter().map(|stream| stream.numbers.end).collect();
        for command in &plan.commands {
            let at = Time::from_seconds(command.at_s);
            match &command.order {
                Order::SetAlgorithm(algorithm) => self.commands.push((at, Command::SetAlgorithm(*algorithm))),
                Order::RemoveServer(name) => {
                    self.commands.push((at, Command::RemoveServer(place(&self.server_names, name))));
                }
                Order::AddClients { group, count } => {
                    let group = place(&self.group_names, group);
                    let next = &mut next_numbers[group as usize];
                    self.streams.push(Stream { group, start: at, numbers: *next..*next + count });
                    *next += count;
                }
            }
        }
    }

    pub(crate) fn is_on_mesh(&self) -> bool {
        self.mesh.is_some()
    }

    pub(super) fn wires(&self) -> impl Iterator<Item = &Wire> {
        let servers = self.servers.iter().flat_map(|server| [&server.up, &server.down]);
        servers.chain(self.kinds.iter().flat_map(|kind| [&kind.up, &kind.down])).chain([&self.ingress])
    }

    /// Whether two trials can differ.
    pub(crate) fn is_random(&self) -> bool {
        let draws = |algorithm| matches!(algorithm, Algorithm::Random | Algorithm::TwoChoices);
        self.is_on_mesh()
            || draws(self.algorithm)
            || self.commands.iter().any(|(_, command)| matches!(command, Command::SetAlgorithm(next) if draws(*next)))
            || self.groups.iter().any(|group| group.is_poisson && group.gap > Time::ZERO)
            || self.wires().any(|wire| wire.loss > 0.0 || wire.jitter > Time::ZERO)
    }

    pub(super) fn identity(&self, trial: Key, stream: &Stream, number: u32) -> Identity {
        let group = &self.groups[stream.group as usize];
        Identity {
            key: trial.and(group.key).with(number.into()),
            kind: group.exceptions.get(&number).copied().unwrap_or(group.kind),
            number,
            node: group.nodes.get((number as usize - 1) % group.nodes.len().max(1)).copied(),
        }
    }

    /// When the client with this number arrives, given when the one before it did; `None` past the last.
    pub(super) fn arrival(&self, trial: Key, stream: &Stream, number: u32, previous: Time) -> Option<Time> {
        let group = &self.groups[stream.group as usize];
        let gap = if group.is_poisson {
            let draw = self.identity(trial, stream, number).key.to(Purpose::Timing).exponential();
            Time::from_seconds(group.gap.seconds() * draw)
        } else {
            group.gap * u64::from(number > stream.numbers.start)
        };
        stream.numbers.contains(&number).then_some(previous.max(stream.start) + gap)
    }

    /// In hops for a client on the mesh, and in the travel time of the server's wire for the others.
    pub(super) fn distance(&self, client: &Identity, server: u32) -> u64 {
        let wires = &self.servers[server as usize];
        client.node.map_or((wires.up.delay + wires.down.delay).0, |node| self.hops[&node][server as usize].into())
    }
}
