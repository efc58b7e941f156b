//! How well does this mesh deliver, and where does the airtime go?

mod report;
mod sheet;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
pub(crate) use report::NodeReport;
pub use report::RunReport;

use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::{DisabledMechanisms, Reach, Scenario, Tally, Totals, TrialTally, simulator};
use crate::study::interface::StudyContext;
use crate::study::stats::Estimate;
use crate::study::stats::range::{Sample, twin_of, twinned};

pub(crate) const MAX_TRIALS: usize = 1_000_000;
/// Unless a number of trials is given, a run stops when delivery is known this well.
const PRECISION: f64 = 0.005;
/// Or to this share of its range over plausible meshes, if that is more. Beside that range, so little noise hardly shows.
const SHARE_OF_RANGE: f64 = 0.1;
pub(super) const MIN_TRIALS: usize = 32;
/// The causes of loss are told apart in this many trials.
const TRIALS_ON_QUIET_AIR: usize = 128;
const MAX_AUTOMATIC_TRIALS: usize = 8192;
const MAX_RECEPTIONS: u64 = 300_000_000;
/// In a large, sparse mesh it is the frames that take the time.
const MAX_FRAMES: u64 = 8_000_000;
/// A batch is kept to about this many receptions, so that stopping loses little.
const BATCH_RECEPTIONS: u64 = 20_000_000;
/// Even a trial without traffic costs about as much as this many receptions.
pub(super) const TRIAL_OVERHEAD: u64 = 100;
/// The studies that make many runs need delivery only to a point.
const ROUGH_PRECISION: f64 = 0.01;

/// Trials of one network, which can be added to. The answer depends only on the seed and their number.
pub struct Run {
    pub network: Arc<Network>,
    pub scenario: Arc<Scenario>,
    seed: u64,
    /// Where meshes vary, it is found for each trial instead.
    fixed_reach: Option<[f64; 2]>,
    reaches: Vec<Reach>,
    lost_on_quiet_air: u64,
    trials: Vec<TrialTally>,
    /// Second trials on the meshes of some. They serve the ranges alone.
    twins: Vec<TrialTally>,
    totals: Totals,
}

impl Run {
    /// Trials of `network` until delivery is known to a point, or they have cost `work` receptions.
    pub(crate) fn until_converged(network: Arc<Network>, work: u64, context: &StudyContext<'_>) -> Result<Self> {
        let mut run = Self::new(network, context.seed, DisabledMechanisms::default(), context.progress)?;
        run.continue_until_converged(work, context)?;
        Ok(run)
    }

    /// As [`Self::until_converged`], keeping the trials that it has.
    pub(crate) fn continue_until_converged(&mut self, work: u64, context: &StudyContext<'_>) -> Result<()> {
        self.complete(context.trials.or(Some(self.trials().max(2))), context.progress)?;
        while context.trials.is_none() && !self.is_known_to(ROUGH_PRECISION, work) {
            self.add_batch(context.progress)?;
        }
        Ok(())
    }

    pub fn new(network: Arc<Network>, seed: u64, without: DisabledMechanisms, progress: &Progress) -> Result<Self> {
        progress.begin("Preparing trials", 0);
        let scenario = Arc::new(Scenario::new(&network, without, progress)?);
        Ok(Self {
            network,
            fixed_reach: (!scenario.meshes_vary()).then(|| scenario.reachable_shares()).flatten(),
            reaches: Vec::new(),
            lost_on_quiet_air: 0,
            twins: Vec::new(),
            scenario,
            seed,
            trials: Vec::new(),
            totals: Totals::default(),
        })
    }

    pub fn trials(&self) -> usize {
        self.trials.len()
    }

    /// Runs until there are `wanted` trials or, given none, until the answer is precise.
    /// If it is cancelled, the batches that had finished are kept.
    pub fn complete(&mut self, wanted: Option<usize>, progress: &Progress) -> Result<()> {
        self.complete_with(wanted, progress, |_| ())
    }

    /// The same, showing itself to `watch` after each batch.
    pub(crate) fn complete_with(
        &mut self,
        wanted: Option<usize>,
        progress: &Progress,
        watch: impl Fn(&Self),
    ) -> Result<()> {
        progress.begin("Simulating", wanted.unwrap_or(0));
        loop {
            match wanted.map(|wanted| wanted.saturating_sub(self.trials())) {
                Some(0) => return Ok(()),
                Some(left) => {
                    let batch = self.max_batch().next_multiple_of(rayon::current_num_threads());
                    self.add_trials(left.min(batch), progress)?;
                }
                None if self.is_precise() => return Ok(()),
                None => self.add_batch(progress)?,
            }
            watch(self);
        }
    }

    /// Doubles the number of trials, or adds a large batch if that is less.
    pub(crate) fn add_batch(&mut self, progress: &Progress) -> Result<()> {
        let count = self.trials().clamp(2, self.max_batch());
        progress.begin("Simulating", count);
        self.add_trials(count, progress)
    }

    pub(crate) fn is_precise(&self) -> bool {
        self.is_known_to(PRECISION, MAX_RECEPTIONS) || self.sum(|trial| trial.transmissions) >= MAX_FRAMES
    }

    /// Whether delivery is known to `precision`, or the trials have cost `max_receptions`.
    pub(crate) fn is_known_to(&self, precision: f64, max_receptions: u64) -> bool {
        let is_narrow = self.delivery().is_none_or(|delivery| {
            let width = delivery.range.filter(|_| precision > 0.0).map_or(0.0, |[low, high]| high - low);
            let enough = precision.max(SHARE_OF_RANGE * width);
            delivery.ci95.is_some_and(|half| half <= enough)
        });
        (is_narrow && self.trials() >= MIN_TRIALS)
            || self.trials() >= MAX_AUTOMATIC_TRIALS
            || self.sum(|trial| trial.receptions) >= max_receptions
    }

    /// Frames sent and receptions, in all its trials.
    pub fn events(&self) -> u64 {
        self.sum(|trial| trial.transmissions + trial.receptions)
    }

    fn sum(&self, count: impl Fn(&TrialTally) -> u64) -> u64 {
        self.trials.iter().map(count).sum()
    }

    fn max_batch(&self) -> usize {
        let receptions = self.sum(|trial| trial.receptions + TRIAL_OVERHEAD).max(1);
        ((BATCH_RECEPTIONS * self.trials() as u64 / receptions) as usize).max(2)
    }

    /// With its range. A share gives the number of messages that it rests on.
    fn estimate(&self, sample: impl Fn(&TrialTally) -> Sample, messages: Option<u64>) -> Option<Estimate> {
        let trials = self.trials.iter().map(&sample);
        let twins =
            twinned(self.trials()).zip(&self.twins).map(|(trial, twin)| [sample(&self.trials[trial]), sample(twin)]);
        let estimate = Estimate::of_ratio(trials.clone())?;
        let Some(messages) = messages else { return Some(estimate.with_range(trials, twins, [0.0, f64::INFINITY])) };
        Some(estimate.with_range(trials, twins, [0.0, 1.0]).as_share(messages, self.trials(), &self.scenario))
    }

    fn share(&self, messages: u64, part_and_whole: impl Fn(&TrialTally) -> (u64, u64)) -> Option<Estimate> {
        self.estimate(|trial| as_sample(part_and_whole(trial)), Some(messages))
    }

    fn ratio(&self, part_and_whole: impl Fn(&TrialTally) -> (u64, u64)) -> Option<Estimate> {
        self.estimate(|trial| as_sample(part_and_whole(trial)), None)
    }

    pub fn delivery(&self) -> Option<Estimate> {
        let messages = self.sum(|trial| trial.channel_messages + trial.addressed_messages);
        self.estimate(TrialTally::delivery, Some(messages))
    }

    /// Of the channel deliveries that fail, the share that would fail with the air to themselves too.
    fn weak_link_share(&self) -> Option<f64> {
        let trials = self.trials.iter().take(TRIALS_ON_QUIET_AIR);
        let lost: u64 = trials.map(|trial| trial.channel_audience.saturating_sub(trial.channel_deliveries)).sum();
        (lost > 0).then(|| (self.lost_on_quiet_air as f64 / lost as f64).min(1.0))
    }

    fn reachable_shares(&self) -> Option<[f64; 2]> {
        self.fixed_reach.or_else(|| Reach::shares(self.reaches.iter().copied()))
    }

    fn add_trials(&mut self, count: usize, progress: &Progress) -> Result<()> {
        let first = self.trials();
        let next = AtomicUsize::new(self.trials());
        let scenario = &*self.scenario;
        let work = |_| {
            let mut simulator = simulator(scenario, Tally::new(scenario), progress);
            let mut done = Vec::new();
            for trial in
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&trial| trial < first + count)
            {
                let key = Key::for_trial(self.seed, trial as u64);
                simulator.run(key)?;
                let mesh = Arc::clone(simulator.mesh());
                let tally = simulator.recorder();
                let reach = scenario.meshes_vary().then(|| scenario.reach_of(&mesh, tally.messages()));
                let quiet =
                    (trial < TRIALS_ON_QUIET_AIR).then(|| scenario.lost_on_quiet_air(&mesh, tally.messages(), key));
                done.push((trial, tally.trial, reach.unwrap_or_default(), quiet.unwrap_or(0)));
                progress.advance(1);
            }
            Ok((done, std::mem::take(&mut simulator.recorder().totals)))
        };
        let shares =
            (0..rayon::current_num_threads().min(count)).into_par_iter().map(work).collect::<Result<Vec<_>>>()?;
        let twins = self.twins_up_to(first + count, progress)?;
        self.twins.extend(twins);
        self.trials.resize(first + count, TrialTally::default());
        self.reaches.resize(first + count, Reach::default());
        for (done, totals) in shares {
            for (trial, tally, reach, lost_on_quiet_air) in done {
                self.lost_on_quiet_air += lost_on_quiet_air;
                self.trials[trial] = tally;
                self.reaches[trial] = reach;
            }
            self.totals.merge(&totals);
        }
        Ok(())
    }

    /// Those that a run of so many trials has, and this one lacks.
    fn twins_up_to(&self, trials: usize, progress: &Progress) -> Result<Vec<TrialTally>> {
        let scenario = &*self.scenario;
        let missing: Vec<usize> =
            twinned(if scenario.meshes_vary() { trials } else { 0 }).skip(self.twins.len()).collect();
        let start = || simulator(scenario, Tally::new(scenario), progress);
        let twins = missing.into_par_iter().map_init(start, |simulator, trial| {
            progress.check()?;
            let key = Key::for_trial(self.seed, trial as u64);
            simulator.run_on(&scenario.mesh_of(key), twin_of(key), &mut |_| ())?;
            Ok(simulator.recorder().trial)
        });
        twins.collect()
    }
}

fn as_sample((part, whole): (u64, u64)) -> Sample {
    (part as f64, whole as f64)
}
