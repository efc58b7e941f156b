//! How well does this mesh deliver, and where does the airtime go?

mod report;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
pub use report::{AddressedReport, ChannelReport, Latency, MessageRow, NodeReport, RunReport};

use super::Estimate;
use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::{Scenario, Tally, Totals, TrialTally, Without, simulator};

pub const MAX_TRIALS: usize = 1_000_000;
/// Left to itself, a run stops when delivery is known this well, or after this much work.
const PRECISION: f64 = 0.005;
pub(super) const FEWEST_TRIALS: usize = 32;
const FEWEST_MESSAGES: u64 = 600;
pub(super) const MOST_TRIALS: usize = 8192;
const MOST_RECEPTIONS: u64 = 300_000_000;
/// A batch is kept to about this many receptions, so that stopping loses little.
const BATCH_RECEPTIONS: u64 = 20_000_000;

/// Trials of one network, which can be added to. The answer depends only on the seed and their number.
pub struct Run {
    pub network: Arc<Network>,
    pub scenario: Arc<Scenario>,
    seed: u64,
    reachable_shares: Option<[f64; 2]>,
    trials: Vec<TrialTally>,
    totals: Totals,
}

impl Run {
    pub fn new(network: Arc<Network>, seed: u64, without: Without, progress: &Progress) -> Result<Self> {
        progress.begin("Preparing trials", 0);
        let scenario = Arc::new(Scenario::new(&network, without, progress)?);
        Ok(Self {
            network,
            reachable_shares: scenario.reachable_shares(),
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
        progress.begin("Simulating", wanted.unwrap_or(0));
        loop {
            match wanted.map(|wanted| wanted.saturating_sub(self.trials())) {
                Some(0) => return Ok(()),
                Some(left) => self.add_trials(
                    left.min(self.largest_batch().next_multiple_of(rayon::current_num_threads())),
                    progress,
                )?,
                None if self.is_precise() => return Ok(()),
                None => self.sharpen(progress)?,
            }
        }
    }

    /// Doubles the number of trials, or adds a large batch if that is less.
    pub fn sharpen(&mut self, progress: &Progress) -> Result<()> {
        let count = self.trials().clamp(2, self.largest_batch());
        progress.begin("Simulating", count);
        self.add_trials(count, progress)
    }

    pub fn is_precise(&self) -> bool {
        self.is_known_to(PRECISION, MOST_RECEPTIONS)
    }

    /// Whether delivery is known to `precision`, or the trials have cost `most_receptions`.
    pub fn is_known_to(&self, precision: f64, most_receptions: u64) -> bool {
        let messages = self.sum(|trial| trial.channel_messages + trial.addressed_messages);
        let is_narrow = self
            .delivery()
            .is_none_or(|delivery| delivery.ci95.is_some_and(|half| half <= precision) && messages >= FEWEST_MESSAGES);
        (is_narrow && self.trials() >= FEWEST_TRIALS)
            || self.trials() >= MOST_TRIALS
            || self.sum(|trial| trial.receptions) >= most_receptions
    }

    /// Frames sent and receptions, in all its trials.
    pub fn events(&self) -> u64 {
        self.sum(|trial| trial.transmissions + trial.receptions)
    }

    fn sum(&self, count: impl Fn(&TrialTally) -> u64) -> u64 {
        self.trials.iter().map(count).sum()
    }

    fn largest_batch(&self) -> usize {
        let receptions = self.sum(|trial| trial.receptions + 100).max(1);
        ((BATCH_RECEPTIONS * self.trials() as u64 / receptions) as usize).max(2)
    }

    fn ratio(&self, part_and_whole: impl Fn(&TrialTally) -> (u64, u64)) -> Option<Estimate> {
        Estimate::of_ratio(self.trials.iter().map(&part_and_whole).map(|(part, whole)| (part as f64, whole as f64)))
    }

    pub fn delivery(&self) -> Option<Estimate> {
        Estimate::of_ratio(self.trials.iter().map(TrialTally::delivery))
    }

    fn add_trials(&mut self, count: usize, progress: &Progress) -> Result<()> {
        let (first, next) = (self.trials(), AtomicUsize::new(self.trials()));
        let work = |_| {
            let mut simulator = simulator(&self.scenario, Tally::new(&self.scenario), progress);
            let mut done = Vec::new();
            for trial in
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&trial| trial < first + count)
            {
                simulator.run(Key::for_trial(self.seed, trial as u64))?;
                done.push((trial, simulator.recorder().trial));
                progress.advance(1);
            }
            Ok((done, std::mem::take(&mut simulator.recorder().totals)))
        };
        let shares =
            (0..rayon::current_num_threads().min(count)).into_par_iter().map(work).collect::<Result<Vec<_>>>()?;
        self.trials.resize(first + count, TrialTally::default());
        for (done, totals) in shares {
            done.into_iter().for_each(|(trial, tally)| self.trials[trial] = tally);
            self.totals.merge(&totals);
        }
        Ok(())
    }
}
