//! Where a packet that never arrived came to grief.
//!
//! A routed packet fails at the one hop that it did not make. A flood fails in many places, and the
//! one that is blamed is its nearest miss: the fewest hops from the addressee, and then the strongest.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::network::Network;
use crate::sim::{Outcome, PacketKind, TracedReception};
use crate::study::trial::{Frame, Story};

pub struct Failure {
    pub outcome: Outcome,
    /// `None` if no signal leads on from anywhere that it got to.
    pub hop: Option<[u32; 2]>,
    pub culprit: Option<u32>,
    pub is_reply: bool,
}

/// For each node from which signals lead to one target by way of relays: how many hops it is, and the next node.
pub struct Distances(Vec<Option<(u32, u32)>>);

impl Distances {
    pub fn to(network: &Network, target: u32) -> Self {
        let mut senders = vec![Vec::new(); network.nodes.len()];
        let (floor, usable) =
            (|node: u32| network.nodes[node as usize].station.modem.snr_floor().0 as f32, network.signals().iter());
        // A good fade lifts a signal by about this much.
        let usable = usable.filter(|signal| signal.compatible && signal.snr_db > floor(signal.to) - 6.0);
        usable.for_each(|signal| senders[signal.to as usize].push(signal.from));
        let (mut steps, mut waiting) = (vec![None; network.nodes.len()], VecDeque::from([(target, 0)]));
        steps[target as usize] = Some((0, target));
        while let Some((node, hops)) = waiting.pop_front() {
            for &sender in
                senders[node as usize].iter().filter(|_| node == target || network.nodes[node as usize].settings.repeat)
            {
                if steps[sender as usize].is_none() {
                    steps[sender as usize] = Some((hops + 1, node));
                    waiting.push_back((sender, hops + 1));
                }
            }
        }
        steps.iter_mut().zip(&network.nodes).zip(0..).for_each(|((step, node), index)| {
            *step = step.map(|(hops, next)| {
                (if index == target || node.settings.repeat { hops } else { hops + NO_RELAY }, next)
            });
        });
        Self(steps)
    }

    pub fn reaches_from(&self, node: u32) -> bool {
        self.step(node).is_some()
    }

    fn step(&self, node: u32) -> Option<(u32, u32)> {
        self.0.get(node as usize).copied().flatten()
    }
}

/// Added to the distance of a node that would not pass the packet on.
const NO_RELAY: u32 = 1 << 20;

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
        let senders: BTreeSet<u32> = frames.iter().map(|frame| frame.air.sender).collect();
        let last = frames.iter().min_by_key(|frame| frame.content.hops).filter(|frame| frame.content.is_routed);
        let routed = last.map(|frame| {
            [
                frame.air.sender,
                frame.dispatch.as_ref().and_then(|dispatch| dispatch.path.first().copied()).unwrap_or(target),
            ]
        });
        let misses = receptions().filter(|traced| {
            (traced.outcome.is_loss() || traced.outcome.is_refusal()) && !senders.contains(&traced.reception.listener)
        });
        let hop_of = |traced: &TracedReception| [story.frame_of(traced).air.sender, traced.reception.listener];
        let ranked = misses.filter(|traced| routed.is_none_or(|hop| hop == hop_of(traced))).filter_map(|traced| {
            let (hops, _) = distances
                .step(traced.reception.listener)
                .or(routed.map(|_| (0, 0)))
                .filter(|step| step.0 < NO_RELAY)?;
            Some(((hops, !traced.outcome.is_refusal(), -traced.reception.power), traced))
        });
        let nearest = ranked.min_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        let furthest = senders
            .iter()
            .filter_map(|&sender| Some((distances.step(sender)?, sender)))
            .map(|((hops, next), sender)| (hops % NO_RELAY, [sender, next]))
            .min();
        Some(
            match nearest
                .filter(|((hops, ..), _)| routed.is_some() || furthest.is_none_or(|furthest| *hops < furthest.0))
            {
                Some((_, traced)) => Failure {
                    outcome: traced.outcome,
                    hop: Some(hop_of(traced)),
                    culprit: traced.culprits.first().copied(),
                    is_reply,
                },
                None => Failure {
                    outcome: Outcome::WeakSignal,
                    hop: routed.or(furthest.map(|furthest| furthest.1)),
                    culprit: None,
                    is_reply,
                },
            },
        )
    };
    packets.into_values().filter_map(failure).collect()
}
