//! What a trial has counted so far. Looking changes nothing.

use serde::Serialize;

use super::client::{Connection, Phase};
use super::event_queue::NONE;
use super::setup::Service;
use super::trial::Trial;
use crate::choice::{Choice, choice};
use crate::plan::Algorithm;
use crate::sim::wire::LineCounts;
use crate::units::Time;

choice! {
    /// This is the reason why a transfer failed.
    pub enum Failure {
        HandshakeTimeout = ("handshake_timeout", "Handshake timed out"),
        DataTimeout = ("data_timeout", "Data timed out"),
        NoServer = ("no_server", "No server"),
        ServerRemoved = ("server_removed", "Server removed"),
    }
}

choice! {
    /// A hop is a place where a packet can be dropped or lost.
    pub enum Hop {
        FromClients = ("from_clients", "Clients' wires"),
        ClientInput = ("client_input", "Ingress, clients' queue"),
        ToServers = ("to_servers", "Outputs to servers"),
        Backlog = ("backlog", "Servers' backlogs"),
        FromServers = ("from_servers", "Servers' wires"),
        ServerInput = ("server_input", "Ingress, servers' queue"),
        ToClients = ("to_clients", "Outputs to clients"),
        Mesh = ("mesh", "Mesh"),
    }
}

choice! {
    /// This says whether a transfer has ended, and how.
    pub enum Status {
        InProgress = ("in_progress", "In progress"),
        Succeeded = ("succeeded", "Succeeded"),
        Failed = ("failed", "Failed"),
    }
}

/// A flow counts the bytes sent and received, with headers and retries, in all or per second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Flow<T> {
    pub sent: T,
    pub received: T,
}

/// These are the numbers of packets that were sent again, by type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Retries {
    pub syn: u64,
    pub data: u64,
    pub fin: u64,
}

/// This summarises a set of durations by their count, sum and range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Durations {
    pub count: u64,
    pub sum_s: f64,
    /// The shortest and the longest.
    pub range: Option<(Time, Time)>,
}

/// A sample holds the rates over one sampling window, in bytes a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Sample {
    pub end_s: f64,
    pub balancer: Flow<f64>,
    pub acknowledged: f64,
    pub in_progress: u32,
}

/// These are the counts and times of one group's transfers so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupTally {
    pub not_started: u64,
    pub in_progress: u64,
    pub succeeded: u64,
    pub failed: [u64; Failure::ALL.len()],
    pub handshake: Durations,
    pub payload: Durations,
    pub completion: Durations,
    /// Of every transfer that started, with one that did not succeed lasting until now.
    pub wait: Durations,
    pub received_bytes: u64,
    pub acknowledged_bytes: u64,
    pub completed_bytes: u64,
    pub up: LineCounts,
    pub down: LineCounts,
    /// Over the last sampling window.
    pub rate: Option<Flow<f64>>,
}

/// These are the counts of one server so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerTally {
    pub assigned: u32,
    pub open: u32,
    pub half_open: u32,
    /// SYNs that it ignored at the half-open limit.
    pub refused: u64,
    pub received_bytes: u64,
    pub latency: Option<Time>,
    pub is_removed: bool,
    pub up: LineCounts,
    pub down: LineCounts,
    /// Packets in its output's queue at the balancer.
    pub waiting: usize,
    pub rate: Option<Flow<f64>>,
}

/// These are the counts of a whole service at one moment of a trial.
#[derive(Clone, Debug, PartialEq)]
pub struct ServiceTally {
    pub time: Time,
    pub events: u64,
    pub algorithm: Algorithm,
    /// Of all the groups together.
    pub total: GroupTally,
    pub groups: Vec<GroupTally>,
    pub servers: Vec<ServerTally>,
    pub retries: Retries,
    pub hops: [LineCounts; Hop::ALL.len()],
    /// Packets in the clients' input queue, in the servers', and in all the outputs'.
    pub waiting: [usize; 3],
    pub budget_wait: Time,
}

/// This describes one client's transfer, as a row of a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TransferRow {
    pub group: String,
    pub number: u32,
    pub server: Option<String>,
    pub status: Status,
    pub failure: Option<Failure>,
    pub start_s: f64,
    pub handshake_s: Option<f64>,
    pub completion_s: Option<f64>,
    pub acknowledged_bytes: u64,
    pub retries: u32,
    pub up: LineCounts,
    pub down: LineCounts,
}

/// These are running totals of bytes, whose growth gives the rates.
#[derive(Clone)]
pub(super) struct Meters {
    pub balancer: Flow<u64>,
    pub acknowledged: u64,
    pub groups: Vec<Flow<u64>>,
    pub servers: Vec<Flow<u64>>,
}

/// The sampler turns the running totals into rates at the end of each sampling window.
pub(super) struct Sampler {
    pub since: Time,
    before: Meters,
    samples: Vec<Sample>,
    groups: Vec<Flow<f64>>,
    servers: Vec<Flow<f64>>,
}

impl Meters {
    pub fn new(service: &Service) -> Self {
        let [groups, servers] = [service.groups.len(), service.servers.len()].map(|count| vec![Flow::default(); count]);
        Self { balancer: Flow::default(), acknowledged: 0, groups, servers }
    }
}

impl Sampler {
    pub fn new(service: &Service) -> Self {
        Self {
            since: Time::ZERO,
            before: Meters::new(service),
            samples: Vec::new(),
            groups: Vec::new(),
            servers: Vec::new(),
        }
    }

    pub fn close(&mut self, now: Time, meters: &Meters, in_progress: u32) {
        let before = &self.before;
        let seconds = (now - self.since).seconds();
        let rate = |now: u64, before: u64| (now - before) as f64 / seconds;
        let flow = |(now, before): (&Flow<u64>, &Flow<u64>)| Flow {
            sent: rate(now.sent, before.sent),
            received: rate(now.received, before.received),
        };
        self.groups = meters.groups.iter().zip(&before.groups).map(flow).collect();
        self.servers = meters.servers.iter().zip(&before.servers).map(flow).collect();
        self.samples.push(Sample {
            end_s: now.seconds(),
            balancer: flow((&meters.balancer, &before.balancer)),
            acknowledged: rate(meters.acknowledged, before.acknowledged),
            in_progress,
        });
        self.since = now;
        self.before = meters.clone();
    }
}

impl Durations {
    fn add(&mut self, span: Time) {
        self.count += 1;
        self.sum_s += span.seconds();
        self.range = Some(self.range.map_or((span, span), |(min, max)| (min.min(span), max.max(span))));
    }

    pub(crate) fn mean_s(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum_s / self.count as f64)
    }
}

impl GroupTally {
    fn add(&mut self, connection: &Connection, down: &LineCounts, now: Time) {
        let acknowledged = connection.acknowledged.saturating_sub(1);
        self.not_started -= 1;
        self.in_progress += u64::from(connection.is_in_progress());
        if let Phase::Failed(failure) = connection.phase {
            self.failed[failure.index()] += 1;
        }
        if let Some(at) = connection.established {
            self.handshake.add(at - connection.started);
        }
        if let Some(at) = connection.completed {
            self.succeeded += 1;
            self.payload.add(at - connection.first_data.unwrap_or(at));
            self.completion.add(at - connection.started);
            self.completed_bytes += acknowledged;
        }
        self.wait.add(connection.completed.unwrap_or(now) - connection.started);
        self.received_bytes += connection.receiver.unique;
        self.acknowledged_bytes += acknowledged;
        self.up.add(&connection.up.counts);
        self.down.add(down);
    }

    pub fn failures(&self) -> u64 {
        self.failed.iter().sum()
    }
}

impl Trial<'_> {
    pub fn samples(&self) -> &[Sample] {
        &self.sampler.samples
    }

    pub fn tally(&self) -> ServiceTally {
        let service = self.service;
        let now = self.now();
        let (to_servers, to_clients) = self.outputs.all.split_at(self.servers.len());
        let mut total = GroupTally::default();
        let mut groups = vec![GroupTally::default(); service.groups.len()];
        for (group, rate) in groups.iter_mut().zip(&self.sampler.groups) {
            group.rate = Some(*rate);
        }
        for stream in &service.streams {
            groups[stream.group as usize].not_started += stream.numbers.len() as u64;
            total.not_started += stream.numbers.len() as u64;
        }
        let mut hops = [LineCounts::default(); Hop::ALL.len()];
        let mut servers = Vec::new();
        for (index, ((member, state), output)) in
            self.pool.members.iter().zip(&self.servers).zip(to_servers).enumerate()
        {
            hops[Hop::ToServers.index()].add(&output.line.counts);
            hops[Hop::Backlog.index()].add(&state.worker.counts);
            hops[Hop::FromServers.index()].add(&state.up.counts);
            servers.push(ServerTally {
                assigned: member.assigned,
                open: member.open,
                half_open: state.half_open,
                refused: state.refused,
                received_bytes: 0,
                latency: member.latency,
                is_removed: member.is_removed,
                up: state.up.counts,
                down: output.line.counts,
                waiting: output.queue.len(),
                rate: self.sampler.servers.get(index).copied(),
            });
        }
        for (connection, output) in self.connections.iter().zip(to_clients) {
            let group = service.kinds[connection.identity.kind as usize].group;
            total.add(connection, &output.line.counts, now);
            groups[group as usize].add(connection, &output.line.counts, now);
            if connection.server != NONE {
                servers[connection.server as usize].received_bytes += connection.receiver.unique;
            }
        }
        hops[Hop::FromClients.index()] = total.up;
        hops[Hop::ToClients.index()] = total.down;
        hops[Hop::ClientInput.index()] = self.ingress[0].counts;
        hops[Hop::ServerInput.index()] = self.ingress[1].counts;
        hops[Hop::Mesh.index()] = self.mesh.as_ref().map(|mesh| mesh.counts()).unwrap_or_default();
        let queued = self.outputs.all.iter().map(|output| output.queue.len()).sum();
        ServiceTally {
            time: now,
            events: self.events,
            algorithm: self.pool.algorithm,
            total,
            groups,
            servers,
            retries: self.retries,
            hops,
            waiting: [self.ingress[0].waiting(now), self.ingress[1].waiting(now), queued],
            budget_wait: self.outputs.budget_wait(now),
        }
    }

    /// The clients that have arrived and whose group and number are `wanted`, in order of arrival.
    pub fn transfers(&self, wanted: impl Fn(usize, u32) -> bool) -> impl Iterator<Item = TransferRow> {
        let service = self.service;
        let outputs = &self.outputs.all[self.servers.len()..];
        self.connections.iter().zip(outputs).filter_map(move |(connection, output)| {
            let group = service.kinds[connection.identity.kind as usize].group as usize;
            let since_start = |at: Option<Time>| at.map(|at| (at - connection.started).seconds());
            let (status, failure) = match connection.phase {
                Phase::Failed(failure) => (Status::Failed, Some(failure)),
                Phase::Closing | Phase::Closed => (Status::Succeeded, None),
                _ => (Status::InProgress, None),
            };
            wanted(group, connection.identity.number).then(|| TransferRow {
                group: service.group_names[group].clone(),
                number: connection.identity.number,
                server: service.server_names.get(connection.server as usize).cloned(),
                status,
                failure,
                start_s: connection.started.seconds(),
                handshake_s: since_start(connection.established),
                completion_s: since_start(connection.completed),
                acknowledged_bytes: connection.acknowledged.saturating_sub(1),
                retries: connection.retries,
                up: connection.up.counts,
                down: output.line.counts,
            })
        })
    }
}
