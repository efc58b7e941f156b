//! Runs candidate settings, and keeps count of the budget.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::levers::Knob;
use crate::error::Result;
use crate::keyed::{Key, Purpose};
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::{DisabledMechanisms, Scenario, Tally, Totals, simulator};
use crate::study::interface::StudyContext;
use crate::study::proposal::Edit;

/// Trials are split into this many parts, for the threads and for intervals.
const PARTS: usize = 16;
/// However long it takes to prepare, as when terrain has to be fetched, this much of the time is left for trials.
const MIN_SHARE_FOR_TRIALS: f64 = 0.25;
/// A step may end this share of the budget late.
const OVERRUN: f64 = 0.04;

/// A candidate's settings: for each knob, the index of its level.
pub type Levels = Vec<usize>;

/// How long a search may run.
#[derive(Clone, Copy)]
pub enum Budget {
    Seconds(f64),
    /// The answer then depends on the seed alone.
    Trials(usize),
}

/// This runs trials of candidate settings, and counts them against the budget.
pub struct Evaluator<'a> {
    pub network: Arc<Network>,
    pub scenario: Scenario,
    pub screen: Option<Scenario>,
    pub knobs: Vec<Knob>,
    pub context: StudyContext<'a>,
    budget: Budget,
    /// When trials began, after what had to be prepared.
    first_trial: Instant,
    /// What a scenario that cannot be retuned takes to set up.
    setup_time: Duration,
    ran: AtomicUsize,
    drawn: AtomicUsize,
}

impl<'a> Evaluator<'a> {
    /// The time since `started` is taken out of the budget.
    pub fn new(network: Arc<Network>, budget: Budget, started: Instant, context: StudyContext<'a>) -> Result<Self> {
        let setup_began = Instant::now();
        let scenario = Scenario::new(&network, DisabledMechanisms::default(), context.progress)?;
        let budget = match budget {
            Budget::Seconds(seconds) => {
                Budget::Seconds((seconds - started.elapsed().as_secs_f64()).max(MIN_SHARE_FOR_TRIALS * seconds))
            }
            Budget::Trials(_) => budget,
        };
        Ok(Self {
            network,
            scenario,
            screen: None,
            knobs: Vec::new(),
            context,
            budget,
            setup_time: setup_began.elapsed(),
            first_trial: Instant::now(),
            ran: AtomicUsize::new(0),
            drawn: AtomicUsize::new(0),
        })
    }

    pub fn trials_run(&self) -> usize {
        self.ran.load(Relaxed)
    }

    pub fn count(&self, trials: usize) {
        self.ran.fetch_add(trials, Relaxed);
    }

    /// The share of the budget that is gone.
    pub fn spent(&self) -> f64 {
        match self.budget {
            Budget::Seconds(seconds) => self.first_trial.elapsed().as_secs_f64() / seconds,
            Budget::Trials(trials) => self.trials_run() as f64 / trials as f64,
        }
    }

    pub fn trials_per_second(&self) -> f64 {
        self.trials_run() as f64 / self.first_trial.elapsed().as_secs_f64()
    }

    /// How many trials this share of the budget buys; at least two.
    pub fn trials_in(&self, share: f64) -> usize {
        let all = match self.budget {
            Budget::Seconds(seconds) => seconds * self.trials_per_second(),
            Budget::Trials(trials) => trials as f64,
        };
        ((share * all) as usize).max(2)
    }

    /// The share of the budget that setting up so many scenarios takes.
    pub fn setup_share(&self, scenarios: usize) -> f64 {
        match self.budget {
            Budget::Seconds(seconds) => scenarios as f64 * self.setup_time.as_secs_f64() / seconds,
            Budget::Trials(_) => 0.0,
        }
    }

    /// Whether a step of so many trials and new scenarios would end near `until`. On a large mesh even the smallest
    /// step is a large part of the time. A budget of trials never refuses one.
    pub fn has_time_for(&self, trials: usize, scenarios: usize, until: f64) -> bool {
        let Budget::Seconds(seconds) = self.budget else { return true };
        let trial_share = trials as f64 / self.trials_per_second() / seconds;
        self.spent() + trial_share + self.setup_share(scenarios) <= until + OVERRUN
    }

    /// The numbers of trials that nothing has seen yet.
    pub fn unused_trials(&self, trials: usize) -> Range<usize> {
        let first = self.drawn.fetch_add(trials, Relaxed);
        first..first + trials
    }

    /// No other study draws from this stream, so the hold-out is new to the search.
    pub fn key(&self, trial: usize) -> Key {
        Key::for_trial(self.context.seed, trial as u64).to(Purpose::Search)
    }

    pub fn present(&self) -> Levels {
        self.knobs.iter().map(|knob| knob.present).collect()
    }

    pub fn changes<'b>(&'b self, levels: &'b Levels) -> impl Iterator<Item = (usize, &'b Knob, f64)> {
        let changed = self.knobs.iter().zip(levels).enumerate().filter(|(_, (knob, level))| **level != knob.present);
        changed.map(|(index, (knob, &level))| (index, knob, knob.levels[level]))
    }

    pub fn edit(&self, levels: &Levels) -> Edit {
        let setting = |(_, knob, value): (usize, &Knob, f64)| {
            (self.network.nodes[knob.node].node.id, knob.lever.key(), knob.lever.value(value))
        };
        Edit::Settings(self.changes(levels).map(setting).collect())
    }

    /// On the cheaper model, if there is one and it can take these levels.
    pub fn screened_with(&self, levels: &Levels) -> Result<Scenario> {
        let retuned = |mut scenario: Scenario| {
            self.changes(levels)
                .all(|(_, knob, value)| scenario.retune(knob.node, knob.lever.key(), value))
                .then_some(scenario)
        };
        self.screen.clone().and_then(retuned).map_or_else(|| self.scenario_with(levels), Ok)
    }

    pub fn scenario_with(&self, levels: &Levels) -> Result<Scenario> {
        let mut scenario = self.scenario.clone();
        if self.changes(levels).all(|(_, knob, value)| scenario.retune(knob.node, knob.lever.key(), value)) {
            return Ok(scenario);
        }
        let context = StudyContext { progress: &Progress::default(), ..self.context };
        let network = context.with_edit(&self.network, &self.edit(levels))?;
        Scenario::new(&network, DisabledMechanisms::default(), self.context.progress)
    }

    /// On this thread.
    pub fn run(&self, scenario: &Scenario, trials: Range<usize>) -> Result<Totals> {
        self.context.progress.check()?;
        let mut simulator = simulator(scenario, Tally::new(scenario), self.context.progress);
        self.count(trials.len());
        for trial in trials {
            simulator.run(self.key(trial))?;
        }
        Ok(std::mem::take(&mut simulator.recorder().totals))
    }

    /// Each part's totals, with its number of trials.
    pub fn run_parts(&self, scenario: &Scenario, trials: &Range<usize>) -> Result<Vec<(Totals, usize)>> {
        let parts = PARTS.min(trials.len());
        let edge = |part: usize| trials.start + trials.len() * part / parts;
        let part = |part| edge(part)..edge(part + 1);
        (0..parts).into_par_iter().map(part).map(|part| Ok((self.run(scenario, part.clone())?, part.len()))).collect()
    }

    pub fn measure(&self, levels: &Levels, trials: &Range<usize>) -> Result<Vec<(Totals, usize)>> {
        self.run_parts(&self.scenario_with(levels)?, trials)
    }
}

pub fn merged(parts: &[(Totals, usize)]) -> Totals {
    let mut all = Totals::default();
    for (totals, _) in parts {
        all.merge(totals);
    }
    all
}
