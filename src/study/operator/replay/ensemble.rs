//! Many trials of one flood, each with every send shifted by up to a second.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::reconstruction::SENT_AT_MS;
use crate::error::Result;
use crate::keyed::{Key, Purpose};
use crate::network::NodeIndex;
use crate::sim::{Content, Message, MessageKind, Outcome, Reception, Recorder, Scenario, Transmission, simulator};
use crate::study::interface::StudyContext;
use crate::units::Time;

/// Observers stamp packets in whole seconds.
const JITTER: Time = Time::from_millis(1000);
const BATCH: usize = 50;

/// Each node that the one measured flood reached, with whom it came from, in the order of reaching.
#[derive(Default)]
struct FloodTree {
    senders: Vec<NodeIndex>,
    edges: Vec<[NodeIndex; 2]>,
}

impl Recorder for FloodTree {
    fn begin(&mut self, _: &[Message]) {
        self.senders.clear();
        self.edges.clear();
    }

    fn transmitted(&mut self, frame: &Transmission, _: Content) {
        self.senders.push(frame.sender);
    }

    fn received(&mut self, reception: Reception, outcome: Outcome) {
        if outcome.is_first_copy() {
            self.edges.push([self.senders[reception.frame as usize], reception.listener]);
        }
    }

    fn missed(&mut self, _: Reception, _: Outcome) {}
}

/// What the evidence says of a node.
#[derive(Clone, Copy, Default)]
pub struct Observation {
    pub heard: bool,
    /// An observer that did not report it.
    pub is_silent: bool,
    /// One of those that was listening and free.
    pub contradicts: bool,
    /// An observer with a position that heard it, whose hops can therefore be compared.
    pub tells_depth: bool,
}

/// The nodes that one trial reaches. They are counted within a trial, so they are joint and not a product of chances.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub reached: u32,
    /// By ways that neither cross nor end at a node that contradicts.
    pub constrained: u32,
    pub heard: u32,
    pub silent: u32,
    pub contradicting: u32,
}

/// The results of all the trials of one flood.
#[derive(Default)]
pub struct Ensemble {
    pub trials: Vec<Counts>,
    /// How often each node took its first copy from each other.
    pub edges: BTreeMap<[NodeIndex; 2], u32>,
    /// The relays that each first copy had passed, at the observers that tell depth.
    pub hops: Vec<u32>,
}

pub fn run(
    scenario: &Scenario,
    sender: NodeIndex,
    observations: &[Observation],
    trials: usize,
    context: &StudyContext<'_>,
) -> Result<Ensemble> {
    context.progress.begin("Replaying", trials);
    let batch = |first: usize| {
        let mut engine = simulator(scenario, FloodTree::default(), context.progress);
        let mut counted = Vec::new();
        let mut edges = Vec::new();
        let mut transmissions = vec![0; observations.len()];
        let mut hops = Vec::new();
        let mut is_contradicted = vec![false; observations.len()];
        for trial in first..trials.min(first + BATCH) {
            engine.run_adjusted(Key::for_trial(context.seed, trial as u64), &mut |messages| {
                for message in messages.iter_mut() {
                    message.measured = message.from == sender
                        && message.at == Time::from_millis(SENT_AT_MS.into())
                        && message.kind == MessageKind::Channel;
                    let shift = Time::from_micros(message.key.to(Purpose::Replay).below(2 * JITTER.micros()));
                    message.at = (message.at + shift).saturating_sub(JITTER);
                }
                messages.sort_by_key(|message| (message.at, message.from));
            })?;
            let mut counts = Counts::default();
            for &[from, to] in &engine.recorder().edges {
                let observation = observations[to];
                is_contradicted[to] = observation.contradicts || (from != sender && is_contradicted[from]);
                transmissions[to] = if from == sender { 1 } else { transmissions[from] + 1 };
                if observation.tells_depth {
                    hops.push(transmissions[to] - 1);
                }
                counts.reached += 1;
                counts.constrained += u32::from(!is_contradicted[to]);
                counts.heard += u32::from(observation.heard);
                counts.silent += u32::from(observation.is_silent);
                counts.contradicting += u32::from(observation.contradicts);
            }
            counted.push(counts);
            edges.extend_from_slice(&engine.recorder().edges);
            context.progress.advance(1);
        }
        edges.sort_unstable();
        Ok((counted, hops, edges.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect::<Vec<_>>()))
    };
    let mut ensemble = Ensemble::default();
    for (counted, hops, edges) in (0..trials).into_par_iter().step_by(BATCH).map(batch).collect::<Result<Vec<_>>>()? {
        ensemble.trials.extend(counted);
        ensemble.hops.extend(hops);
        for (edge, count) in edges {
            *ensemble.edges.entry(edge).or_default() += count;
        }
    }
    Ok(ensemble)
}
