//! Where a packet that never arrived came to grief.
//!
//! A routed packet fails at the one hop that it did not make. A flood fails in many places, and the
//! one that is blamed is the best next hop from the nearest that it came to the addressee. Nearness is
//! the number of sendings that the rest of the way would take, so a weak hop counts for several.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::network::Network;
use crate::sim::{Outcome, PacketKind};
use crate::study::trial::{Frame, Story};

pub struct Failure {
    pub outcome: Outcome,
    /// `None` if no signal leads on from anywhere that it got to.
    pub hop: Option<[u32; 2]>,
    pub culprit: Option<u32>,
    pub is_reply: bool,
}

/// In hundredths of a sending.
type Cost = u32;

/// A good fade lifts a signal by about this much.
const USABLE_BELOW_FLOOR_DB: f32 = 6.0;
const FADE_WIDTH_DB: f32 = 1.5;

/// For each node from which signals lead to one target by way of relays: how far it is, and the next node.
pub struct Distances(Vec<Option<(Cost, u32)>>);

impl Distances {
    pub fn to(network: &Network, target: u32) -> Self {
        let mut senders = vec![Vec::new(); network.nodes.len()];
        for signal in network.signals().iter().filter(|signal| signal.compatible) {
            let margin = signal.snr_db - network.nodes[signal.to as usize].station.modem.snr_floor().0 as f32;
            let cost = (100.0 * (1.0 + libm::expf(-margin / FADE_WIDTH_DB))) as Cost;
            senders[signal.to as usize].extend((margin > -USABLE_BELOW_FLOOR_DB).then_some((signal.from, cost)));
        }
        for bridge in &network.plan.bridges {
            if let Some((first, second)) = network.index_of(bridge.from).zip(network.index_of(bridge.to)) {
                senders[first].push((second as u32, 100));
                senders[second].push((first as u32, 100));
            }
        }
        let (mut steps, mut waiting) =
            (vec![None; network.nodes.len()], BinaryHeap::from([Reverse((0, target, target))]));
        while let Some(Reverse((cost, node, next))) = waiting.pop() {
            if steps[node as usize].is_none() {
                steps[node as usize] = Some((cost, next));
                let onward = senders[node as usize]
                    .iter()
                    .filter(|_| node == target || network.nodes[node as usize].settings.repeat);
                waiting.extend(onward.map(|&(sender, more)| Reverse((cost + more, sender, node))));
            }
        }
        Self(steps)
    }

    pub fn reaches_from(&self, node: u32) -> bool {
        self.step(node).is_some()
    }

    fn step(&self, node: u32) -> Option<(Cost, u32)> {
        self.0.get(node as usize).copied().flatten()
    }
}

/// Each try and each reply that did not arrive, up to the confirmation.
pub fn failures(story: &Story, probe: u32, ends: [u32; 2], distances: &[Distances; 2]) -> Vec<Failure> {
    let mut packets = BTreeMap::<u64, Vec<&Frame>>::new();
    story
        .frames_of(probe)
        .filter(|frame| frame.content.kind != PacketKind::MultiAck)
        .for_each(|frame| packets.entry(frame.packet()).or_default().push(frame));
    let failure = |frames: Vec<&Frame>| {
        let is_reply = frames[0].air.sender == ends[1];
        let (target, distances) = (ends[usize::from(!is_reply)], &distances[usize::from(is_reply)]);
        // What the sender says after its text is only housekeeping.
        let matters = is_reply || (frames[0].air.sender == ends[0] && frames[0].content.kind == PacketKind::Text);
        let receptions = || frames.iter().flat_map(|frame| story.receptions_of(frame));
        let has_arrived = receptions().any(|traced| {
            traced.reception.listener == target
                && !traced.outcome.is_loss()
                && (traced.outcome == Outcome::Addressed || story.frame_of(traced).content.hops == 0)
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
            there().find(|traced| hop.is_some_and(|[sender, _]| story.frame_of(traced).air.sender == sender))
        });
        let outcome = traced.map_or(Outcome::WeakSignal, |traced| traced.outcome);
        // One that was to be relayed and never aired was still in the queue at the end.
        let outcome = if outcome.is_loss() || outcome.is_refusal() { outcome } else { Outcome::PoolFull };
        Some(Failure { outcome, hop, culprit: traced.and_then(|traced| traced.culprits.first().copied()), is_reply })
    };
    packets.into_values().filter_map(failure).collect()
}
