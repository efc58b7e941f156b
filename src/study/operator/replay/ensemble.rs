//! Many trials of one flood, each with every send shifted by up to a second.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::stage::SENT_AT_MS;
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
struct Tree {
    senders: Vec<NodeIndex>,
    edges: Vec<[NodeIndex; 2]>,
}

impl Recorder for Tree {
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
pub struct Witness {
    pub heard: bool,
    /// An observer that did not report it.
    pub is_silent: bool,
    /// One of those that was listening and free.
    pub contradicts: bool,
    /// An observer with a position that heard it, whose hops can therefore be compared.
    pub tells_depth: bool,
}

/// Counts within one trial, so that they are joint and not a product of chances.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub reached: u32,
    /// By ways that neither cross nor end at a node that contradicts.
    pub constrained: u32,
    pub heard: u32,
    pub silent: u32,
    pub contradicting: u32,
}

#[derive(Default)]
pub struct Ensemble {
    pub trials: Vec<Counts>,
    /// How often each node took its first copy from each other.
    pub edges: BTreeMap<[NodeIndex; 2], u32>,
    /// The relays that each first copy had passed, at the witnesses that tell depth.
    pub hops: Vec<u32>,
}

pub fn run(
    scenario: &Scenario,
    sender: NodeIndex,
    witnesses: &[Witness],
    trials: usize,
    context: &StudyContext<'_>,
) -> Result<Ensemble> {
    context.progress.begin("Replaying", trials);
    let batch = |first: usize| {
        let mut engine = simulator(scenario, Tree::default(), context.progress);
        let mut counted = Vec::new();
        let mut edges = Vec::new();
        let mut sendings = vec![0; witnesses.len()];
        let mut hops = Vec::new();
        let mut is_tainted = vec![false; witnesses.len()];
        for trial in first..trials.min(first + BATCH) {
            engine.run_adjusted(Key::for_trial(context.seed, trial as u64), &mut |messages| {
                for message in messages.iter_mut() {
                    message.measured = (message.from, message.at, message.kind)
                        == (sender, Time::from_millis(SENT_AT_MS.into()), MessageKind::Channel);
                    message.at = (message.at
                        + Time::from_micros(message.key.to(Purpose::Replay).below(2 * JITTER.micros())))
                    .saturating_sub(JITTER);
                }
                messages.sort_by_key(|message| (message.at, message.from));
            })?;
            let mut counts = Counts::default();
            for &[from, to] in &engine.recorder().edges {
                let witness = witnesses[to];
                is_tainted[to] = witness.contradicts || (from != sender && is_tainted[from]);
                sendings[to] = if from == sender { 1 } else { sendings[from] + 1 };
                hops.extend(witness.tells_depth.then_some(sendings[to] - 1));
                counts.reached += 1;
                counts.constrained += u32::from(!is_tainted[to]);
                counts.heard += u32::from(witness.heard);
                counts.silent += u32::from(witness.is_silent);
                counts.contradicting += u32::from(witness.contradicts);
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
