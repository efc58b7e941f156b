//! Finds the hop at which a packet was lost.
//!
//! A routed packet fails at the one hop that it did not make. A flood fails in many places, so this finds the node
//! that got closest to the addressee, and blames the hop after it. Distance is the expected number of transmissions
//! (ETX), so a weak hop counts for several.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::meshcore::Role;
use crate::network::{Network, NodeIndex};
use crate::sim::{Outcome, PacketKind};
use crate::study::trials::trace::{EventLog, Frame};

const ONE_TRANSMISSION: Cost = 100;

/// One packet that did not arrive, with the hop and the cause that are blamed.
pub struct Failure {
    pub outcome: Outcome,
    /// `None` if no signal leads on from anywhere that it got to.
    pub hop: Option<[NodeIndex; 2]>,
    pub culprit: Option<NodeIndex>,
    pub is_reply: bool,
}

/// An expected number of transmissions, in hundredths.
type Cost = u64;
/// More than any way that is open.
const SETTING_COST: Cost = 1 << 32;

/// A good fade lifts a signal by about this much.
const USABLE_BELOW_FLOOR_DB: f32 = 6.0;
const FADE_WIDTH_DB: f32 = 1.5;

/// The shortest paths to one target: for each node that has one, its cost and the next node.
pub struct Distances(Vec<Option<(Cost, NodeIndex)>>);

/// Whether the listener, which is second, can decode the sender.
pub fn can_decode(network: &Network, [sender, listener]: [NodeIndex; 2]) -> bool {
    let modem = |node: NodeIndex| network.nodes[node].station.modem;
    let signal = network.signal(sender.index(), listener.index());
    signal.map_or_else(|| modem(listener).can_decode(&modem(sender)), |signal| signal.compatible)
}

/// Which hops a path may use.
#[derive(Clone, Copy)]
pub enum Traversal<'a> {
    AsSet,
    /// Where nothing else will do, also through repeaters that are turned off, and between radios that differ in this
    /// network. The signals are then those of a copy of it whose radios are all alike.
    IgnoringSettings(&'a Network),
}

impl Distances {
    pub fn to(network: &Network, target: NodeIndex, traversal: Traversal<'_>) -> Self {
        let ignores_settings = matches!(traversal, Traversal::IgnoringSettings(_));
        let mut senders = vec![Vec::new(); network.nodes.len()];
        for signal in network.signals().iter().filter(|signal| signal.compatible) {
            let margin = signal.snr_db - network.nodes[signal.to].station.modem.snr_floor().0 as f32;
            if margin > -USABLE_BELOW_FLOOR_DB {
                let transmissions = 1.0 + libm::expf(-margin / FADE_WIDTH_DB);
                let cost = (ONE_TRANSMISSION as f32 * transmissions) as Cost;
                let penalty = match traversal {
                    Traversal::IgnoringSettings(as_set) if !can_decode(as_set, [signal.from, signal.to]) => {
                        SETTING_COST
                    }
                    _ => 0,
                };
                senders[signal.to].push((signal.from, cost + penalty));
            }
        }
        for bridge in &network.plan.bridges {
            if let Some((first, second)) = network.index_of(bridge.from).zip(network.index_of(bridge.to)) {
                senders[first].push((NodeIndex::new(second), ONE_TRANSMISSION));
                senders[second].push((NodeIndex::new(first), ONE_TRANSMISSION));
            }
        }
        let mut steps = vec![None; network.nodes.len()];
        let mut waiting = BinaryHeap::from([Reverse((0, target, target))]);
        while let Some(Reverse((cost, node, next))) = waiting.pop() {
            if steps[node].is_none() {
                steps[node] = Some((cost, next));
                let resolved = &network.nodes[node];
                let penalty = if node == target || resolved.settings.repeat {
                    0
                } else if ignores_settings && resolved.node.role != Role::Companion {
                    SETTING_COST
                } else {
                    continue;
                };
                let onward = senders[node].iter();
                waiting.extend(onward.map(|&(sender, more)| Reverse((cost + penalty + more, sender, node))));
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
            let next = frame.dispatch.as_ref().and_then(|dispatch| dispatch.path.first().copied());
            [frame.air.sender, next.unwrap_or(target)]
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
