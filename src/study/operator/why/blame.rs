//! Where a packet that never arrived came to grief.
//!
//! A routed packet fails at the one hop that it did not make. A flood fails in many places, and the
//! one that is blamed is the best next hop from the nearest that it came to the addressee. Nearness is
//! the number of sendings that the rest of the way would take, so a weak hop counts for several.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::meshcore::Role;
use crate::network::{Network, NodeIndex};
use crate::sim::{Outcome, PacketKind};
use crate::study::trials::trace::{EventLog, Frame};

pub struct Failure {
    pub outcome: Outcome,
    /// `None` if no signal leads on from anywhere that it got to.
    pub hop: Option<[NodeIndex; 2]>,
    pub culprit: Option<NodeIndex>,
    pub is_reply: bool,
}

/// In hundredths of a sending.
type Cost = u64;
/// More than any way that is open.
const SETTING_COST: Cost = 1 << 32;

/// A good fade lifts a signal by about this much.
const USABLE_BELOW_FLOOR_DB: f32 = 6.0;
const FADE_WIDTH_DB: f32 = 1.5;

/// For each node from which signals lead to one target by way of relays: how far it is, and the next node.
pub struct Distances(Vec<Option<(Cost, NodeIndex)>>);

/// Whether the listener, which is second, can decode the sender.
pub fn can_decode(network: &Network, [sender, listener]: [NodeIndex; 2]) -> bool {
    let modem = |node: NodeIndex| network.nodes[node].station.modem;
    let signal = network.signal(sender.index(), listener.index());
    signal.map_or_else(|| modem(listener).can_decode(&modem(sender)), |signal| signal.compatible)
}

/// What a way may lead through.
#[derive(Clone, Copy)]
pub enum Passage<'a> {
    AsSet,
    /// Where nothing else will do, also through repeaters that are turned off, and between radios that differ in this
    /// network. The signals are then those of a copy of it whose radios are all alike.
    PastSettings(&'a Network),
}

impl Distances {
    pub fn to(network: &Network, target: NodeIndex, passage: Passage<'_>) -> Self {
        let ignores_settings = matches!(passage, Passage::PastSettings(_));
        let mut senders = vec![Vec::new(); network.nodes.len()];
        for signal in network.signals().iter().filter(|signal| signal.compatible) {
            let margin = signal.snr_db - network.nodes[signal.to].station.modem.snr_floor().0 as f32;
            if margin > -USABLE_BELOW_FLOOR_DB {
                let cost = (100.0 * (1.0 + libm::expf(-margin / FADE_WIDTH_DB))) as Cost;
                let toll = match passage {
                    Passage::PastSettings(as_set) if !can_decode(as_set, [signal.from, signal.to]) => SETTING_COST,
                    _ => 0,
                };
                senders[signal.to].push((signal.from, cost + toll));
            }
        }
        for bridge in &network.plan.bridges {
            if let Some((first, second)) = network.index_of(bridge.from).zip(network.index_of(bridge.to)) {
                senders[first].push((NodeIndex::new(second), 100));
                senders[second].push((NodeIndex::new(first), 100));
            }
        }
        let mut steps = vec![None; network.nodes.len()];
        let mut waiting = BinaryHeap::from([Reverse((0, target, target))]);
        while let Some(Reverse((cost, node, next))) = waiting.pop() {
            if steps[node].is_none() {
                steps[node] = Some((cost, next));
                let resolved = &network.nodes[node];
                let toll = if node == target || resolved.settings.repeat {
                    0
                } else if ignores_settings && resolved.node.role != Role::Companion {
                    SETTING_COST
                } else {
                    continue;
                };
                let onward = senders[node].iter();
                waiting.extend(onward.map(|&(sender, more)| Reverse((cost + toll + more, sender, node))));
            }
        }
        Self(steps)
    }

    pub fn reaches_from(&self, node: NodeIndex) -> bool {
        self.step(node).is_some()
    }

    /// Each hop of the way from `node`; none if there is no way.
    pub fn hops_from(&self, node: NodeIndex) -> Vec<[NodeIndex; 2]> {
        let hop = |from: NodeIndex| self.step(from).map(|(_, next)| [from, next]).filter(|[from, next]| from != next);
        std::iter::successors(hop(node), |&[_, next]| hop(next)).collect()
    }

    fn step(&self, node: NodeIndex) -> Option<(Cost, NodeIndex)> {
        self.0.get(node.index()).copied().flatten()
    }
}

/// Each try and each reply that did not arrive, up to the confirmation.
pub fn failures(log: &EventLog, probe: u32, ends: [NodeIndex; 2], distances: &[Distances; 2]) -> Vec<Failure> {
    let mut packets = BTreeMap::<u64, Vec<&Frame>>::new();
    for frame in log.frames_of(probe).filter(|frame| frame.content.kind != PacketKind::MultiAck) {
        packets.entry(frame.packet()).or_default().push(frame);
    }
    let failure = |frames: Vec<&Frame>| {
        let is_reply = frames[0].air.sender == ends[1];
        let target = ends[usize::from(!is_reply)];
        let distances = &distances[usize::from(is_reply)];
        // What the sender says after its text is only housekeeping.
        let matters = is_reply || (frames[0].air.sender == ends[0] && frames[0].content.kind == PacketKind::Text);
        let receptions = || frames.iter().flat_map(|frame| log.receptions_of(frame));
        let has_arrived = receptions().any(|traced| {
            traced.reception.listener == target
                && !traced.outcome.is_loss()
                && (traced.outcome == Outcome::Addressed || log.frame_of(traced).content.hops == 0)
        });
        if !matters || has_arrived {
            return None;
        }
        let last = frames.iter().min_by_key(|frame| frame.content.hops).filter(|frame| frame.content.is_routed);
        let routed = last.map(|frame| {
            [
                frame.air.sender,
                frame.dispatch.as_ref().and_then(|dispatch| dispatch.path.first().copied()).unwrap_or(target),
            ]
        });
        let nearest =
            frames.iter().filter_map(|frame| Some((distances.step(frame.air.sender)?, frame.air.sender))).min();
        let hop = routed.or(nearest.map(|((_, next), sender)| [sender, next]));
        let there = || receptions().filter(|traced| hop.is_some_and(|[_, next]| traced.reception.listener == next));
        // A refusal of any copy also shuts out this one.
        let traced = there().find(|traced| traced.outcome.is_refusal()).or_else(|| {
            there().find(|traced| hop.is_some_and(|[sender, _]| log.frame_of(traced).air.sender == sender))
        });
        let outcome = traced.map_or(Outcome::WeakSignal, |traced| traced.outcome);
        // One that was to be relayed and never aired was still in the queue at the end.
        let outcome = if outcome.is_loss() || outcome.is_refusal() { outcome } else { Outcome::PoolFull };
        Some(Failure { outcome, hop, culprit: traced.and_then(|traced| traced.culprits.first().copied()), is_reply })
    };
    packets.into_values().filter_map(failure).collect()
}
