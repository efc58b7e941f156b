//! What does an edit change?
//!
//! Both plans run the same trials, on the same plausible meshes and with the same assumed people.
//! They are scored on the messages that both send, for the
//! baseline's audience among the nodes that both have, so neither a lost node nor a narrower scope
//! can raise a score. Trials are split into 32 batches, and intervals come from their spread.

mod report;
mod side;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::run::{MAX_TRIALS, MIN_TRIALS, TRIAL_OVERHEAD};
use rayon::prelude::*;
pub use report::{CompareReport, NodeChange, cells};
pub use side::Side;

use self::side::TrialResult;
use crate::error::Result;
use crate::network::{Network, NodeIndex};
use crate::plan::Plan;
use crate::progress::Progress;
use crate::sim::{Latencies, Message, MessageKind};
use crate::study::interface::StudyContext;
use crate::study::sheet::Report;
use crate::study::stats::range::twinned;
use crate::study::stats::{Change, Estimate};
use crate::study::trials::WORK;
use crate::study::wording::Named;

const BATCHES: usize = 32;
/// Unless a number of trials is given, a comparison stops when the difference in delivery is known this well.
const PRECISION: f64 = 0.002;
/// A few rare messages can agree by chance.
const MIN_DELIVERIES: u64 = 5000;
/// A comparison starts with this many trials, and each step multiplies them by [`GROWTH`].
const FIRST_TRIALS: usize = 4;
const GROWTH: usize = 4;

/// The deliveries that were expected, and those that happened on each side.
#[derive(Clone, Copy, Default)]
struct Deliveries {
    read: [u64; 2],
    expected: u64,
}

#[derive(Clone, Default)]
struct Batch {
    trials: usize,
    receptions: u64,
    /// Channel messages, then addressed ones.
    kinds: [Deliveries; 2],
    nodes: Vec<Deliveries>,
    /// Of both kinds, for each of its trials.
    by_trial: Vec<Deliveries>,
    /// Of the direct messages that both sides sent.
    confirmed: Deliveries,
    airtime_s: [f64; 2],
    latency: [Latencies; 2],
}

/// A baseline and a proposal that run the same trials, with the sums so far.
pub struct Comparison<'a> {
    sides: [&'a Side; 2],
    /// For each of the baseline's nodes, its number in the proposal.
    counterparts: Vec<Option<NodeIndex>>,
    batches: Vec<Batch>,
    first_trial: usize,
    trials: usize,
}

impl Deliveries {
    fn add(&mut self, read: [bool; 2]) {
        self.read[0] += u64::from(read[0]);
        self.read[1] += u64::from(read[1]);
        self.expected += 1;
    }

    fn sample(self) -> ([f64; 2], f64) {
        (self.read.map(|read| read as f64), self.expected as f64)
    }
}

impl<'a> Comparison<'a> {
    pub fn new(sides: [&'a Side; 2]) -> Self {
        let [before, after] =
            sides.map(|side| (0..side.scenario.node_count()).map(|node| side.scenario.node_key(node)));
        let numbers: BTreeMap<_, NodeIndex> = after.zip((0..).map(NodeIndex)).collect();
        Self {
            sides,
            counterparts: before.map(|key| numbers.get(&key).copied()).collect(),
            batches: Vec::new(),
            first_trial: 0,
            trials: 0,
        }
    }

    pub fn starting_at(self, first_trial: usize) -> Self {
        Self { first_trial, ..self }
    }

    fn empty_batch(&self) -> Batch {
        Batch { nodes: vec![Deliveries::default(); self.counterparts.len()], ..Batch::default() }
    }

    /// Gives delivery and its change their ranges over plausible meshes, if the meshes vary.
    fn add_ranges(&self, report: &mut CompareReport, progress: &Progress) -> Result<()> {
        let vary = self.sides.iter().any(|side| side.scenario.meshes_vary());
        let Some(delivery) = report.delivery.filter(|_| vary) else { return Ok(()) };
        let of_trial = |trial: usize| self.batches[trial % BATCHES].by_trial[trial / BATCHES];
        let readers = || self.sides.map(|side| side.reader(true, progress));
        let twins = Vec::from_iter(twinned(self.trials)).into_par_iter().map_init(readers, |[before, after], trial| {
            progress.check()?;
            let mut batch = self.empty_batch();
            let number = self.first_trial + trial;
            self.score([&*before(number)?, &*after(number)?], &mut batch);
            Ok([of_trial(trial), batch.by_trial[0]])
        });
        let twins: Vec<[Deliveries; 2]> = twins.collect::<Result<_>>()?;
        let ranged = |estimate: Estimate, part: fn([f64; 2]) -> f64, least: f64| {
            let sample = |share: Deliveries| (part(share.sample().0), share.sample().1);
            let twins = twins.iter().map(|pair| pair.map(sample));
            estimate.with_range((0..self.trials).map(of_trial).map(sample), twins, [least, 1.0])
        };
        let gain = ranged(delivery.gain, |[before, after]| after - before, -1.0);
        report.delivery_difference = Some(gain);
        report.delivery = Some(Change {
            before: ranged(delivery.before, |[before, _]| before, 0.0),
            after: ranged(delivery.after, |[_, after]| after, 0.0),
            gain,
        });
        Ok(())
    }

    pub fn run_until(&mut self, trials: usize, progress: &Progress) -> Result<()> {
        let mut batches = std::mem::take(&mut self.batches);
        batches.resize(trials.max(self.trials).min(BATCHES), self.empty_batch());
        batches.par_iter_mut().enumerate().try_for_each(|(number, batch)| -> Result<()> {
            let [mut before, mut after] = self.sides.map(|side| side.reader(false, progress));
            for trial in
                (number + BATCHES * batch.trials..trials).step_by(BATCHES).map(|trial| self.first_trial + trial)
            {
                self.score([&*before(trial)?, &*after(trial)?], batch);
                progress.advance(1);
            }
            Ok(())
        })?;
        self.batches = batches;
        self.trials = trials.max(self.trials);
        Ok(())
    }

    /// Runs the trials asked for, or else until the answer is precise or has cost `work` receptions.
    pub fn complete(
        &mut self,
        context: &StudyContext<'_>,
        work: u64,
        draft: impl Fn(CompareReport),
    ) -> Result<CompareReport> {
        loop {
            let affordable = (work * self.trials as u64 / self.receptions().max(1)) as usize;
            let target = GROWTH * self.trials;
            let trials = context.trials.unwrap_or(target.min(affordable).clamp(FIRST_TRIALS, MAX_TRIALS));
            context.progress.begin("Comparing", trials.saturating_sub(self.trials));
            let is_last = context.trials.is_some() || trials < target;
            self.run_until(trials, context.progress)?;
            let report = self.report();
            let reads = self.batches.iter().flat_map(|batch| batch.kinds).map(|kind| kind.expected);
            let is_narrow = report.delivery_difference.and_then(|gain| gain.ci95).is_some_and(|half| half <= PRECISION);
            if is_last || (is_narrow && self.trials >= MIN_TRIALS && reads.sum::<u64>() >= MIN_DELIVERIES) {
                return Ok(report);
            }
            draft(report);
        }
    }

    pub fn receptions(&self) -> u64 {
        self.batches.iter().map(|batch| batch.receptions).sum()
    }

    fn is_same(&self, before: &Message, after: &Message) -> bool {
        let addressee = |message: &Message| message.kind.acknowledger();
        let counterpart = |node: NodeIndex| self.counterparts[node];
        counterpart(before.from) == Some(after.from) && addressee(before).map(counterpart) == addressee(after).map(Some)
    }

    fn score(&self, [before, after]: [&TrialResult; 2], batch: &mut Batch) {
        let sent_after: BTreeMap<_, _> = (after.messages.iter().enumerate())
            .filter(|(_, message)| message.measured)
            .map(|(index, message)| (message.key, index))
            .collect();
        let mut of_trial = Deliveries::default();
        for (index, message) in before.messages.iter().enumerate().filter(|(_, message)| message.measured) {
            let Some(&twin) =
                sent_after.get(&message.key).filter(|&&twin| self.is_same(message, &after.messages[twin]))
            else {
                continue;
            };
            if message.kind.acknowledger().is_some() {
                batch.confirmed.add([before.readers.is_confirmed(index), after.readers.is_confirmed(twin)]);
            }
            let kind = &mut batch.kinds[usize::from(message.kind != MessageKind::Channel)];
            self.sides[0].scenario.each_addressee(message, |node, is_audience| {
                let Some(counterpart) = self.counterparts[node] else { return };
                let read =
                    [before.readers.has_read(index, node.index()), after.readers.has_read(twin, counterpart.index())];
                if is_audience {
                    kind.add(read);
                    of_trial.add(read);
                }
                batch.nodes[node].add(read);
            });
        }
        batch.trials += 1;
        batch.by_trial.push(of_trial);
        for (side, result) in [before, after].into_iter().enumerate() {
            batch.receptions += result.tally.receptions + TRIAL_OVERHEAD;
            batch.airtime_s[side] += result.tally.airtime.seconds();
            batch.latency[side].merge(&result.latency);
        }
    }

    /// The percentile of all trials together, with intervals from those of single batches.
    fn latency(&self) -> Option<Change> {
        let p95 = |latencies: &[Latencies; 2]| {
            Some([latencies[0].quantile(0.95)?.seconds(), latencies[1].quantile(0.95)?.seconds()])
        };
        let mut pooled = <[Latencies; 2]>::default();
        for batch in &self.batches {
            for side in 0..2 {
                pooled[side].merge(&batch.latency[side]);
            }
        }
        let singles: Vec<_> = self.batches.iter().filter_map(|batch| Some((p95(&batch.latency)?, 1.0))).collect();
        let mut change = Change::of_ratios(singles.into_iter())?;
        let [before, after] = p95(&pooled)?;
        change.before.mean = before;
        change.after.mean = after;
        change.gain.mean = after - before;
        Some(change)
    }

    pub fn report(&self) -> CompareReport {
        let over = |sample: &dyn Fn(&Batch) -> ([f64; 2], f64)| Change::of_ratios(self.batches.iter().map(sample));
        let delivery = over(&|batch| {
            let [channel, direct] = batch.kinds.map(Deliveries::sample);
            ([0, 1].map(|side| channel.0[side] + direct.0[side]), channel.1 + direct.1)
        });
        let plan = &self.sides[0].network.plan;
        let have_acks = self.sides.iter().all(|side| !side.network.plan.trial.protocol.is_manet());
        let node = |index: usize| {
            Some(NodeChange { delivery: over(&|batch| batch.nodes[index].sample())?, node: Named::of(plan, index) })
        };
        CompareReport {
            trials: self.trials,
            delivery_difference: delivery.map(|delivery| delivery.gain),
            delivery,
            channel: over(&|batch| batch.kinds[0].sample()),
            direct: over(&|batch| batch.kinds[1].sample()),
            confirmed: over(&|batch| batch.confirmed.sample()).filter(|_| have_acks),
            latency_p95_s: self.latency(),
            airtime_s: over(&|batch| (batch.airtime_s, batch.trials as f64)),
            nodes: (0..plan.nodes().len()).filter_map(node).collect(),
        }
    }
}

/// A baseline and a proposal whose nodes are numbered alike.
pub fn compare(networks: [Arc<Network>; 2], context: &StudyContext<'_>) -> Result<CompareReport> {
    let [before, after] = sides(networks, context)?;
    let mut comparison = Comparison::new([&before, &after]);
    let mut report = comparison.complete(context, WORK, |report| (context.on_draft)(report.sheet()))?;
    comparison.add_ranges(&mut report, context.progress)?;
    Ok(report)
}

fn sides([baseline, proposal]: [Arc<Network>; 2], context: &StudyContext<'_>) -> Result<[Side; 2]> {
    let proposal = proposal.with_people_of(&baseline, context.progress)?;
    Ok([Side::new(baseline, context.seed, context.progress)?, Side::new(proposal, context.seed, context.progress)?])
}

pub fn paired(
    networks: [Arc<Network>; 2],
    context: &StudyContext<'_>,
    work: u64,
    draft: impl Fn(CompareReport),
) -> Result<CompareReport> {
    let [before, after] = sides(networks, context)?;
    Comparison::new([&before, &after]).complete(context, work, draft)
}

/// The network of `baseline` on the same terrain as `network`, with its nodes numbered alike.
pub fn baseline_network(baseline: &Plan, network: &Network, context: &StudyContext<'_>) -> Result<Arc<Network>> {
    let mut baseline = baseline.clone();
    baseline.renumber_to_match(&network.plan);
    Network::update(Some(network), Arc::new(baseline), &network.terrain, context.progress).map(Arc::new)
}
