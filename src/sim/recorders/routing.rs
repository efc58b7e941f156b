//! What the routing protocols did: counts for each node, and on request their packets and tables.

use super::Recorder;
use crate::choice::{Choice, choice};
use crate::network::NodeIndex;
use crate::sim::{Content, Message, Transmission};
use crate::units::Time;

choice! {
    /// This names one of a node's packet counters. A packet counts once, however often the link layer tries it.
    pub enum Counter {
        RreqSent = ("rreq_sent", "RREQ sent"),
        RreqForwarded = ("rreq_forwarded", "RREQ forwarded"),
        RrepSent = ("rrep_sent", "RREP sent"),
        RrepForwarded = ("rrep_forwarded", "RREP forwarded"),
        RerrSent = ("rerr_sent", "RERR sent"),
        RerrForwarded = ("rerr_forwarded", "RERR forwarded"),
        HelloSent = ("hello_sent", "HELLO"),
        TcSent = ("tc_sent", "TC sent"),
        TcForwarded = ("tc_forwarded", "TC forwarded"),
        AckSent = ("ack_sent", "ACK sent"),
        Originated = ("originated", "Originated"),
        Transmitted = ("transmitted", "Transmitted"),
        Dropped = ("dropped", "Dropped"),
    }
}

choice! {
    /// This names a set of nodes that a routing protocol keeps.
    pub enum NodeSet {
        Neighbours = ("neighbours", "Neighbours"),
        Mprs = ("mprs", "MPRs"),
        RoutingMprs = ("routing_mprs", "Routing MPRs"),
        Selectors = ("selectors", "MPR selectors"),
        Zone = ("zone", "Zone"),
        Peripheral = ("peripheral", "Peripheral nodes"),
    }
}

/// This is one row of a node's routing table, under any protocol.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RouteEntry {
    pub destination: NodeIndex,
    pub next_hop: NodeIndex,
    /// Meshtastic does not know how far it is.
    pub hops: Option<u8>,
    pub sequence: Option<u32>,
    pub metric: Option<u32>,
    pub expires: Option<Time>,
    /// The nodes in between, for a source route.
    pub via: Vec<NodeIndex>,
}

/// These are one node's routes and node sets at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables {
    pub routes: Vec<RouteEntry>,
    pub sets: Vec<(NodeSet, Vec<NodeIndex>)>,
}

impl Tables {
    pub fn route_to(&self, destination: NodeIndex) -> Option<&RouteEntry> {
        self.routes.iter().find(|route| route.destination == destination)
    }

    pub fn set(&self, wanted: NodeSet) -> &[NodeIndex] {
        self.sets.iter().find(|set| set.0 == wanted).map_or(&[], |set| &set.1)
    }
}

/// This is an IPv4 packet as it went on air.
#[derive(Clone, Debug, PartialEq)]
pub struct IpPacket {
    pub at: Time,
    pub sender: NodeIndex,
    /// `None` for a broadcast.
    pub next_hop: Option<NodeIndex>,
    pub bytes: Vec<u8>,
}

/// This recorder keeps the routing protocol's counters for the last trial, and on request its packets and tables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoutingLog {
    counts: Vec<[u32; Counter::ALL.len()]>,
    /// Of measured frames that carry no user's message, link-layer ACKs apart.
    pub control_frames: u64,
    pub control_airtime: Time,
    /// Whether control packets count as measured in the warm-up and the drain too.
    pub measures_all: bool,
    /// Filled if it is there.
    pub packets: Option<Vec<IpPacket>>,
    /// When to look at every node's tables, in rising order.
    pub inspections: Vec<Time>,
    pub tables: Vec<Vec<Tables>>,
}

impl RoutingLog {
    pub(crate) fn inspecting(inspections: Vec<Time>) -> Self {
        Self { inspections, ..Self::default() }
    }

    pub fn capturing() -> Self {
        Self { packets: Some(Vec::new()), ..Self::default() }
    }

    pub fn count(&self, node: usize, counter: Counter) -> u32 {
        self.counts.get(node).map_or(0, |counts| counts[counter.index()])
    }

    pub fn total(&self, counter: Counter) -> u32 {
        self.counts.iter().map(|counts| counts[counter.index()]).sum()
    }

    pub(in crate::sim) fn add(&mut self, node: NodeIndex, counter: Counter) {
        self.counts.resize(self.counts.len().max(node.index() + 1), Default::default());
        self.counts[node][counter.index()] += 1;
    }
}

impl Recorder for RoutingLog {
    fn begin(&mut self, _: &[Message]) {
        let inspections = std::mem::take(&mut self.inspections);
        *self = Self {
            measures_all: self.measures_all,
            packets: self.packets.as_ref().map(|_| Vec::new()),
            ..Self::inspecting(inspections)
        };
    }

    fn transmitted(&mut self, frame: &Transmission, content: Content) {
        if frame.measured && content.kind.is_control() {
            self.control_frames += 1;
            self.control_airtime += frame.end - frame.start;
        }
    }

    fn routing_log(&mut self) -> Option<&mut RoutingLog> {
        Some(self)
    }
}
