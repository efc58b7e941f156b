//! A service: groups of clients that transfer data through a balancer to a pool of servers.

use serde::{Deserialize, Serialize};

use super::fields::{Kind, section};
use super::validate::MAX_SECONDS;
use super::wires::{BIT_RATE, Cable, DELAY, LOSS, QUEUE};
use super::{NodeId, Overrides, Plan, is_default};
use crate::choice::choice;

pub(crate) const MAX_CLIENTS: u32 = 250_000;
pub(crate) const MAX_SERVERS: u32 = 10_000;
const SIZE: Kind = Kind::Number { min: 0.0, max: 1e13, whole: true, unit: "bytes", unset: None };

choice! {
    /// How the load balancer picks a server for a new transfer.
    pub enum Algorithm {
        RoundRobin = ("round_robin", "Round robin"),
        Random = ("random", "Random"),
        LeastConnections = ("least_connections", "Least connections"),
        TwoChoices = ("two_choices", "Two choices"),
        LowestLatency = ("lowest_latency", "Lowest latency"),
        Nearest = ("nearest", "Nearest gateway"),
    }
}

choice! {
    /// How a client paces and repeats its segments.
    pub enum Transport {
        StopAndWait = ("stop_and_wait", "Stop and wait"),
        Windowed = ("windowed", "Windowed"),
    }
}

section! {
    /// What stands between the clients and the servers.
    Balancer by BalancerKey {
        Algorithm algorithm: Algorithm = Algorithm::RoundRobin, Kind::choice::<Algorithm>(), "Algorithm", "How a new transfer gets its server.";
        Forwarding forwarding_mbps: f64 = 1000.0, BIT_RATE, "Forwarding budget", "Shared by all outputs, towards clients and servers alike.";
        Ingress ingress_mbps: f64 = 1000.0, BIT_RATE, "Ingress", "The one link that brings in the packets of clients and servers.";
        IngressDelay ingress_delay_ms: f64 = 0.0, DELAY, "Ingress delay", "The travel time on that link.";
        IngressLoss ingress_loss_percent: f64 = 0.0, LOSS, "Ingress loss", "The chance that a packet is lost on that link.";
        IngressQueue ingress_queue_packets: u32 = 1024, QUEUE, "Input queues", "The size of each of its two queues, one for clients and one for servers.";
        Sample sample_ms: Option<f64> = None, Kind::number(0.000_001, MAX_SECONDS * 1000.0, "ms").or_unset("automatic"), "Sampling window", "Rates are measured over this long. Automatic is a hundredth of the duration.";
    }
}

section! {
    /// How a group's clients arrive, and the one transfer that each makes.
    ClientSettings by ClientKey {
        Count count: u32 = 1, Kind::whole(0, MAX_CLIENTS, ""), "Clients", "Each is created when it arrives.";
        Start start_s: f64 = 0.0, Kind::number(0.0, MAX_SECONDS, "s"), "Start", "When they begin to arrive.";
        Gap gap_ms: f64 = 0.0, DELAY, "Gap", "Between one arrival and the next.";
        Poisson poisson: bool = false, Kind::Flag, "Random gaps", "Makes the gaps exponential, with that mean.";
        Bytes bytes: f64 = 16_384.0, SIZE, "Size", "The payload that each client sends.";
        Transport transport: Transport = Transport::StopAndWait, Kind::choice::<Transport>(), "Transport", "One segment at a time on a fixed timer, or a window under NewReno congestion control.";
        Segment segment_bytes: Option<u32> = None, Kind::whole(1, 65_535, "bytes").or_unset("automatic"), "Segment", "The most payload in one packet. Automatic is 1024 on wires and 128 on the mesh.";
        Header header_bytes: Option<u32> = None, Kind::whole(1, 1000, "bytes").or_unset("automatic"), "Header", "Added to every packet. Automatic is 40 on wires and 8 on the mesh.";
        Pause pause_ms: f64 = 0.0, DELAY, "Pause", "For stop and wait: before each new segment.";
        Window window_bytes: u32 = 131_072, Kind::whole(1, 1 << 24, "bytes"), "Window", "For windowed: the most that can await acknowledgement.";
        Timeout timeout_ms: Option<f64> = None, Kind::number(0.001, 3_600_000.0, "ms").or_unset("automatic"), "Timeout", "The wait before a retry; for windowed, the least. Automatic is 1 s on wires and 60 s on the mesh.";
        Retries retries: u8 = 5, Kind::whole(0, 100, ""), "Retries", "After this many in a row, the client gives up.";
    }
}

section! {
    /// One server, or several alike.
    ServerSettings by ServerKey {
        Count count: u32 = 1, Kind::whole(1, MAX_SERVERS, ""), "Servers", "Several are numbered from 1 after the name, each with a wire of its own.";
        Service service_ms: f64 = 0.0, DELAY, "Service time", "For each data segment, one at a time.";
        Backlog backlog_packets: u32 = 1024, QUEUE, "Backlog", "How many segments can wait to be served.";
        HalfOpen half_open: u32 = 100, Kind::whole(1, 1_000_000, ""), "Half-open limit", "With this many handshakes unfinished, it ignores new ones.";
    }
}

/// One server of a service, or several alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub name: String,
    /// It runs on this node, as a room server does, and only clients on the mesh reach it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<NodeId>,
    /// Clients on the mesh reach it through this node, and from there over wires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gateway: Option<NodeId>,
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub settings: Overrides<ServerKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wire: Cable,
}

/// A named group of clients that share their settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientGroup {
    pub name: String,
    /// Its clients take turns among these nodes of the mesh. Without any, they are on wires.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeId>,
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub settings: Overrides<ClientKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wire: Cable,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Exception>,
}

/// One client that differs from its group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// From 1.
    pub number: u32,
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    pub settings: Overrides<ClientKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wire: Cable,
}

/// A change to the service at a set time in a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimedCommand {
    pub at_s: f64,
    pub order: Order,
}

/// What a [`TimedCommand`] does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Order {
    SetAlgorithm(Algorithm),
    AddClients { group: String, count: u32 },
    RemoveServer(String),
}

impl ClientKey {
    /// Whether it concerns the group, so that no single client can differ in it.
    pub(crate) fn is_group_wide(self) -> bool {
        matches!(self, Self::Count | Self::Start | Self::Gap | Self::Poisson)
    }
}

impl ClientSettings {
    /// With what was left automatic filled in.
    pub(crate) fn settled(mut self, is_on_mesh: bool) -> Self {
        self.segment_bytes.get_or_insert(if is_on_mesh { 128 } else { 1024 });
        self.header_bytes.get_or_insert(if is_on_mesh { 8 } else { 40 });
        self.timeout_ms.get_or_insert(if is_on_mesh { 60_000.0 } else { 1000.0 });
        self
    }
}

impl Plan {
    /// Whether `run` is about transfers rather than messages.
    pub(crate) fn has_service(&self) -> bool {
        !self.clients.is_empty()
    }

    pub(crate) fn client_settings(&self, group: &ClientGroup, exception: Option<&Exception>) -> ClientSettings {
        let mut settings = group.settings.over(&self.client);
        if let Some(exception) = &exception {
            exception.settings.apply(&mut settings);
        }
        settings.settled(!group.nodes.is_empty())
    }

    /// One name for each server that `server` stands for.
    pub(crate) fn server_names(&self, server: &Server) -> Vec<String> {
        match server.settings.over(&self.server).count {
            1 => vec![server.name.clone()],
            count => (1..=count).map(|number| format!("{} {number}", server.name)).collect(),
        }
    }
}
