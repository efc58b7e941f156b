//! Counts. Once its buffers have grown to the size of a trial, it allocates nothing.

use super::{Latencies, Reception, Recorder};
use crate::choice::Choice;
use crate::network::NodeIndex;
use crate::sim::{Content, Message, MessageKind, Outcome, PacketKind, Scenario, Transmission};
use crate::units::Time;

const OUTCOMES: usize = Outcome::ALL.len();

/// These are the counts of one trial that get a confidence interval. "Addressed" messages have one addressee.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrialTally {
    pub channel_messages: u64,
    pub channel_audience: u64,
    pub channel_deliveries: u64,
    pub addressed_messages: u64,
    pub addressed_audience: u64,
    pub addressed_deliveries: u64,
    pub confirmed: u64,
    pub adverts: u64,
    pub advert_deliveries: u64,
    pub transmissions: u64,
    pub receptions: u64,
    pub airtime: Time,
}

impl TrialTally {
    /// Of channel and addressed messages together: how many were read, and how many were meant to be.
    pub fn delivery(&self) -> (f64, f64) {
        let read = self.channel_deliveries + self.addressed_deliveries;
        (read as f64, (self.channel_audience + self.addressed_audience) as f64)
    }
}

/// These are one node's counts, summed over trials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTally {
    pub outcomes: [u64; OUTCOMES],
    /// Messages that it read, and messages that were meant for it.
    pub deliveries: u64,
    pub expected: u64,
    pub collisions_caused: u64,
    pub transmissions: u64,
    pub airtime: Time,
    /// The airtime of its messages, with every relay and reply.
    pub originated_airtime: Time,
    /// Relays that were some listener's first copy, and relays that were nobody's.
    pub unique_relays: u64,
    pub redundant_relays: u64,
    /// The first copies that came from it, its own packets included.
    pub first_copies: u64,
}

/// These are the counts and latencies of all nodes, summed over trials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    pub nodes: Vec<NodeTally>,
    /// By the audience of users' messages: how many were read, and how many were meant to be.
    pub read: u64,
    pub meant: u64,
    /// Of the addressed messages: how many were confirmed, and how many were sent.
    pub confirmed: u64,
    pub addressed: u64,
    pub airtime_by_kind: [Time; PacketKind::ALL.len()],
    pub channel_latency: Latencies,
    pub arrival_latency: Latencies,
    pub confirmation_latency: Latencies,
}

/// This recorder counts deliveries, outcomes and airtime.
pub struct Tally<'a> {
    scenario: &'a Scenario,
    /// Of the last trial.
    pub trial: TrialTally,
    pub totals: Totals,
    messages: Vec<Message>,
    read: Readers,
    frames: Vec<Sent>,
}

/// This records which nodes read each of a trial's messages, among those that it was meant for.
#[derive(Clone, Default)]
pub struct Readers {
    nodes: usize,
    bits: Vec<u64>,
    /// For each message, whether its sender got the ACK.
    confirmed: Vec<bool>,
}

impl Readers {
    pub fn is_confirmed(&self, message: usize) -> bool {
        self.confirmed[message]
    }

    pub fn has_read(&self, message: usize, node: usize) -> bool {
        let bit = message * self.nodes + node;
        self.bits[bit / 64] >> (bit % 64) & 1 == 1
    }
}

struct Sent {
    sender: NodeIndex,
    first_copies: u32,
    kind: PacketKind,
    is_relay: bool,
    measured: bool,
}

impl NodeTally {
    pub fn collisions_suffered(&self) -> u64 {
        Outcome::ALL.iter().filter(|outcome| outcome.is_collision()).map(|outcome| self.outcomes[outcome.index()]).sum()
    }

    /// What a node's contention counts, besides its duty.
    pub(crate) fn conflicts(&self) -> u64 {
        self.collisions_caused + self.collisions_suffered() + self.redundant_relays
    }
}

impl Totals {
    /// Of every message that arrived.
    pub fn latency(&self) -> Latencies {
        let mut all = self.channel_latency.clone();
        all.merge(&self.arrival_latency);
        all
    }

    pub fn merge(&mut self, other: &Self) {
        self.nodes.resize(self.nodes.len().max(other.nodes.len()), NodeTally::default());
        for (node, more) in self.nodes.iter_mut().zip(&other.nodes) {
            for (count, more) in node.outcomes.iter_mut().zip(more.outcomes) {
                *count += more;
            }
            node.deliveries += more.deliveries;
            node.expected += more.expected;
            node.collisions_caused += more.collisions_caused;
            node.transmissions += more.transmissions;
            node.airtime += more.airtime;
            node.originated_airtime += more.originated_airtime;
            node.unique_relays += more.unique_relays;
            node.redundant_relays += more.redundant_relays;
            node.first_copies += more.first_copies;
        }
        self.read += other.read;
        self.meant += other.meant;
        self.confirmed += other.confirmed;
        self.addressed += other.addressed;
        for (airtime, more) in self.airtime_by_kind.iter_mut().zip(other.airtime_by_kind) {
            *airtime += more;
        }
        self.channel_latency.merge(&other.channel_latency);
        self.arrival_latency.merge(&other.arrival_latency);
        self.confirmation_latency.merge(&other.confirmation_latency);
    }
}

impl<'a> Tally<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let totals = Totals { nodes: vec![NodeTally::default(); scenario.node_count()], ..Totals::default() };
        Self {
            scenario,
            trial: TrialTally::default(),
            totals,
            messages: Vec::new(),
            read: Readers { nodes: scenario.node_count(), ..Readers::default() },
            frames: Vec::new(),
        }
    }

    /// Whether `node` read `message` in the last trial, and was meant to.
    pub fn has_read(&self, message: usize, node: usize) -> bool {
        self.read.has_read(message, node)
    }

    pub fn readers(&self) -> &Readers {
        &self.read
    }

    /// The last trial's messages.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    fn count_expected(&mut self, messages: &[Message]) {
        let traffic = &self.scenario.traffic;
        let nodes = &mut self.totals.nodes;
        let trial = &mut self.trial;
        let mut by_region = [0; 128];
        for message in messages.iter().filter(|message| message.measured) {
            let audience = u64::from(traffic.audience(message));
            match message.kind {
                MessageKind::Channel => {
                    trial.channel_messages += 1;
                    trial.channel_audience += audience;
                    by_region[usize::from(message.region)] += 1;
                    if message.people != 0 {
                        traffic.each_in_audience(message, |person| nodes[person].expected += 1);
                    }
                    continue;
                }
                MessageKind::Direct { .. } | MessageKind::Alert { .. } | MessageKind::RoomPost { .. } => {
                    traffic.each_in_audience(message, |reader| nodes[reader].expected += 1)
                }
                MessageKind::Request => continue,
                MessageKind::FloodAdvert | MessageKind::LocalAdvert | MessageKind::Background => {
                    trial.adverts += 1;
                    continue;
                }
            }
            trial.addressed_messages += 1;
            trial.addressed_audience += audience;
        }
        for (count, region) in
            by_region.into_iter().take(traffic.region_count()).zip(0..).filter(|(count, _)| *count > 0)
        {
            for (node, tally) in NodeIndex::enumerate(nodes.iter_mut()) {
                tally.expected += count * u64::from(traffic.is_member(node, region));
            }
        }
        for own in messages.iter().filter(|message| message.measured && message.kind == MessageKind::Channel) {
            nodes[own.from].expected -= u64::from(traffic.is_member(own.from, own.region));
        }
    }
}

impl Recorder for Tally<'_> {
    fn begin(&mut self, messages: &[Message]) {
        self.trial = TrialTally::default();
        self.messages.clear();
        self.messages.extend_from_slice(messages);
        self.read.bits.clear();
        self.read.bits.resize((messages.len() * self.totals.nodes.len()).div_ceil(64), 0);
        self.read.confirmed.clear();
        self.read.confirmed.resize(messages.len(), false);
        self.frames.clear();
        self.count_expected(messages);
    }

    #[inline(always)]
    fn transmitted(&mut self, frame: &Transmission, Content { message, kind, is_relay, .. }: Content) {
        self.frames.push(Sent { sender: frame.sender, first_copies: 0, kind, is_relay, measured: frame.measured });
        if frame.measured {
            let node = &mut self.totals.nodes[frame.sender];
            let airtime = frame.end - frame.start;
            node.transmissions += 1;
            node.airtime += airtime;
            let originator = self.messages.get(message as usize).map_or(frame.sender, |message| message.from);
            self.totals.nodes[originator].originated_airtime += airtime;
            self.totals.airtime_by_kind[kind.index()] += airtime;
            self.trial.transmissions += 1;
            self.trial.airtime += airtime;
        }
    }

    #[inline(always)]
    fn blamed(&mut self, culprits: &[NodeIndex]) {
        for &culprit in culprits {
            self.totals.nodes[culprit].collisions_caused += 1;
        }
    }

    #[inline(always)]
    fn received(&mut self, reception: Reception, outcome: Outcome) {
        self.missed(reception, outcome);
        self.frames[reception.frame as usize].first_copies += u32::from(outcome.is_first_copy());
    }

    #[inline(always)]
    fn missed(&mut self, reception: Reception, outcome: Outcome) {
        self.trial.receptions += 1;
        self.totals.nodes[reception.listener].outcomes[outcome.index()] += 1;
    }

    fn lost(&mut self, listener: NodeIndex, outcome: Outcome, count: u64) {
        self.trial.receptions += count;
        self.totals.nodes[listener].outcomes[outcome.index()] += count;
    }

    #[inline(always)]
    fn delivered(&mut self, index: u32, node: NodeIndex, at: Time) {
        let message = &self.messages[index as usize];
        let is_channel = message.kind == MessageKind::Channel;
        let bit = index as usize * self.totals.nodes.len() + node.index();
        let word = &mut self.read.bits[bit / 64];
        let mask = 1 << (bit % 64);
        if *word & mask != 0 || (is_channel && !self.scenario.traffic.is_meant_for(message, node)) {
            return;
        }
        *word |= mask;
        self.totals.nodes[node].deliveries += 1;
        if !is_channel {
            self.trial.addressed_deliveries += 1;
            self.totals.arrival_latency.add(at - message.at);
        } else if self.scenario.traffic.is_audience(node) {
            self.trial.channel_deliveries += 1;
            self.totals.channel_latency.add(at - message.at);
        }
    }

    fn confirmed(&mut self, message: u32, at: Time) {
        self.trial.confirmed += 1;
        self.read.confirmed[message as usize] = true;
        self.totals.confirmation_latency.add(at - self.messages[message as usize].at);
    }

    fn finish(&mut self) {
        self.totals.read += self.trial.channel_deliveries + self.trial.addressed_deliveries;
        self.totals.meant += self.trial.channel_audience + self.trial.addressed_audience;
        self.totals.confirmed += self.trial.confirmed;
        self.totals.addressed += self.trial.addressed_messages;
        for frame in self.frames.iter().filter(|frame| frame.measured) {
            let node = &mut self.totals.nodes[frame.sender];
            node.first_copies += u64::from(frame.first_copies);
            node.unique_relays += u64::from(frame.is_relay & (frame.first_copies > 0));
            node.redundant_relays += u64::from(frame.is_relay & (frame.first_copies == 0));
            self.trial.advert_deliveries += u64::from(frame.first_copies) * u64::from(frame.kind == PacketKind::Advert);
        }
    }
}
