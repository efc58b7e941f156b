//! Which settings should each repeater use?
//!
//! A race of [`policies`] gives the start, [`climb`] and [`moves`] improve on it, and the shortest list
//! of changes that keeps the gain is chosen. Only a [`holdout`] on trials that none of them saw decides
//! whether anything is recommended. Times and senders are drawn afresh in every trial throughout.

mod climb;
mod evaluator;
mod guard;
mod holdout;
mod levers;
mod moves;
mod objective;
mod policies;
mod recheck;
mod report;
mod study;

use std::collections::BTreeMap;
use std::time::Instant;

pub use levers::Lever;
use rayon::prelude::*;
pub use recheck::recheck;
pub use report::TuneReport;
use serde::{Deserialize, Serialize};

use self::guard::StructuralLimits;
use self::objective::{Objective, deliveries, expected_deliveries};
pub use self::study::TuneStudy;
use super::tune::evaluator::{Budget, Evaluator, Levels, merged};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::network::{Network, ResolvedNode};
use crate::plan::{NodeId, Plan};
use crate::sim::Totals;
use crate::study::interface::StudyContext;
use crate::study::sheet::Report;
use crate::study::stats::Estimate;
use crate::study::trials::levels::Level;
use crate::study::wording::Named;

/// Each of the three steps after the climb needs about this many trials.
const CHOOSING_TRIALS: f64 = 8000.0;
/// The plan as it is gets this share of the budget, or this many trials if that is less.
const BASELINE_SHARE: f64 = 0.02;
const MAX_BASELINE_TRIALS: usize = 4000;
/// The share of the budget that goes on the rules of thumb.
const POLICY_SHARE: f64 = 0.04;
const MAX_CHOOSING_SHARE: f64 = 0.07;
const PROGRESS_STEPS: usize = 1000;

/// The options say what a search may change, for how long it runs, and what a gain may cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub levers: Vec<Lever>,
    /// The repeaters that may be changed; all, if it is empty.
    #[serde(skip)]
    pub only: Vec<NodeId>,
    pub seconds: f64,
    pub max_changes: Option<usize>,
    pub min_hops: u8,
    /// Of the delivery to any one node.
    pub max_loss_points: f64,
    /// By how much the 95th percentile of latency may grow.
    pub slower_percent: f64,
    pub allows_coverage_loss: bool,
    pub allows_single_points: bool,
    /// The cheaper model that the climb runs on. All that decides what is recommended still runs on the plan's own.
    pub screen: Option<Level>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            levers: Lever::ALL.into(),
            only: Vec::new(),
            seconds: 30.0,
            max_changes: None,
            min_hops: 8,
            max_loss_points: 5.0,
            slower_percent: 0.0,
            allows_coverage_loss: false,
            allows_single_points: false,
            screen: None,
        }
    }
}

impl Options {
    pub(crate) const SECONDS: [f64; 2] = [1.0, 86_400.0];
    pub(crate) const LOSS_POINTS: [f64; 2] = [0.0, 100.0];
    pub(crate) const SLOWER_PERCENT: [f64; 2] = [0.0, 10_000.0];

    pub(crate) fn guards_coverage(&self) -> bool {
        !self.allows_coverage_loss && self.levers.iter().any(|lever| matches!(lever, Lever::Repeat | Lever::TxPower))
    }
}

struct Search<'a> {
    /// As it was asked about. The evaluator's has its traffic spread.
    network: &'a Network,
    evaluator: Evaluator<'a>,
    options: &'a Options,
    structure: StructuralLimits,
    objective: Objective,
    /// The best so far.
    levels: Levels,
    /// What single moves gained, by knob.
    confirmed: BTreeMap<usize, Estimate>,
    /// What each change is worth in delivery, the most valuable first.
    ranked: Vec<(usize, Option<Estimate>)>,
    report: TuneReport,
}

/// Leaves nothing about the senders for a search to fit: the same load, from anyone at any time.
fn spread_traffic(plan: &mut Plan) {
    plan.trial.redraw_listed = true;
}

/// With `context.trials`, that many trials are the budget in place of the seconds. If it is cancelled, the
/// best so far gets a short hold-out and is reported.
pub fn tune(network: &Network, options: &Options, context: &StudyContext<'_>) -> Result<TuneReport> {
    let mut search = Search::new(network, options, context)?;
    search.evaluator.screen =
        options.screen.map(|level| level.scenario(&search.evaluator.network, context.progress)).transpose()?;
    match search.improve() {
        Err(Error::Cancelled) => search.keep_within_limits(),
        other => other?,
    }
    search.conclude()
}

impl<'a> Search<'a> {
    fn new(asked: &'a Network, options: &'a Options, context: &StudyContext<'a>) -> Result<Self> {
        asked.plan.require_meshcore("tuning")?;
        let started = Instant::now();
        let network = context.edited(asked, spread_traffic)?;
        let structure = StructuralLimits::new(&network, options, context.progress)?;
        let budget = context.trials.map_or(Budget::Seconds(options.seconds), Budget::Trials);
        let mut evaluator = Evaluator::new(network, budget, started, *context)?;
        evaluator.context.progress.begin("Measuring the plan as it is", 0);
        let mut parts = Vec::new();
        while parts.is_empty() || (evaluator.spent() < BASELINE_SHARE && evaluator.trials_run() < MAX_BASELINE_TRIALS) {
            let batch = evaluator.unused_trials(evaluator.trials_run().clamp(8, 500));
            parts.extend(evaluator.run_parts(&evaluator.scenario, &batch)?);
        }
        let baseline = merged(&parts);
        let trials = evaluator.trials_run();
        if expected_deliveries(&baseline) == 0.0 {
            return Err(Error::BadInput("no message has anyone to reach, so there is no delivery to improve".into()));
        }
        let knobs = levers::knobs(&evaluator.network, &options.levers, &options.only, options.min_hops, &baseline);
        let can_move = |knob: &levers::Knob| {
            structure.allows(&evaluator.network, [(knob, knob.present.saturating_sub(1))].into_iter())
        };
        evaluator.knobs = knobs.into_par_iter().filter(can_move).collect();
        let objective =
            Objective::new(&baseline, trials, guard::airtime_limits(&evaluator.network, &baseline, trials), options);
        let network = &evaluator.network;
        let tunable = || levers::tunable(network, &options.only);
        let has_unknown_power = |&(_, node): &(usize, &ResolvedNode)| {
            options.levers.contains(&Lever::TxPower) && !levers::is_power_known(&network.plan, node)
        };
        let report = TuneReport {
            is_coverage_unknown: tunable().any(|(node, _)| structure.is_coverage_unknown(network, node)),
            unknown_power: Named::all(&network.plan, tunable().filter(has_unknown_power).map(|(node, _)| node)),
            ..TuneReport::default()
        };
        let mut search = Self {
            network: asked,
            levels: evaluator.present(),
            evaluator,
            options,
            structure,
            objective,
            confirmed: BTreeMap::new(),
            ranked: Vec::new(),
            report,
        };
        search.review(&parts);
        Ok(search)
    }

    fn is_within_limits(&self, levels: &Levels) -> bool {
        self.structure.allows(&self.evaluator.network, self.evaluator.knobs.iter().zip(levels.iter().copied()))
    }

    /// Takes note of fresh trials of the best so far.
    fn review(&mut self, parts: &[(Totals, usize)]) {
        self.objective.reprice(&merged(parts), parts.iter().map(|(_, trials)| trials).sum());
        let delivery =
            Estimate::of_ratio(parts.iter().map(|(totals, _)| (deliveries(totals), expected_deliveries(totals))));
        if let Some(delivery) = delivery {
            self.report.convergence.push((self.evaluator.trials_run(), delivery));
        }
        let context = &self.evaluator.context;
        context.progress.begin("Tuning", PROGRESS_STEPS);
        context.progress.advance((PROGRESS_STEPS as f64 * self.evaluator.spent()) as usize);
        (context.on_draft)(self.report.sheet());
    }

    fn improve(&mut self) -> Result<()> {
        if self.evaluator.knobs.is_empty() {
            return Ok(());
        }
        let all = 1.0 - self.holdout_share();
        let (policies, start) = policies::race(&self.evaluator, &self.objective, POLICY_SHARE)?;
        self.report.policies = policies;
        self.levels = start;
        let is_retunable = |search: &Self, index: usize| search.evaluator.knobs[index].lever.is_retunable();
        let mut free: Vec<usize> = (0..self.evaluator.knobs.len()).filter(|&index| is_retunable(self, index)).collect();
        if let Some(max_count) = self.options.max_changes {
            self.climb(&free, 0.4 * all)?;
            self.ranked = self.rank_changes(0.2 * all)?;
            self.levels = self.first_changes(max_count);
            free = self.ranked.iter().take(max_count).map(|&(index, _)| index).collect();
        }
        // Choosing among changes needs only so many trials, and the climb can use all the rest.
        let choosing = (CHOOSING_TRIALS / self.evaluator.trials_in(1.0) as f64).min(MAX_CHOOSING_SHARE * all);
        self.climb(&free, all - 3.0 * choosing)?;
        self.try_moves(all - 2.0 * choosing)?;
        self.ranked = self.rank_changes(choosing)?;
        self.shorten(choosing)
    }

    /// The best so far, with only its `count` most valuable changes.
    fn first_changes(&self, count: usize) -> Levels {
        let mut levels = self.evaluator.present();
        for &(index, _) in self.ranked.iter().take(count) {
            levels[index] = self.levels[index];
            // Turning one repeater off can be safe only because another is off too.
            if matches!(self.evaluator.knobs[index].lever, Lever::Repeat | Lever::TxPower)
                && !self.is_within_limits(&levels)
            {
                levels[index] = self.evaluator.knobs[index].present;
            }
        }
        levels
    }

    /// For a search that was cut short: changes not yet ranked go by their size.
    fn keep_within_limits(&mut self) {
        let size = |index: usize| {
            100 * self.levels[index].abs_diff(self.evaluator.knobs[index].present) / self.evaluator.knobs[index].top()
        };
        let mut changes: Vec<usize> = self.evaluator.changes(&self.levels).map(|(index, ..)| index).collect();
        changes.sort_by_key(|&index| std::cmp::Reverse(size(index)));
        self.ranked = changes.into_iter().map(|index| (index, None)).collect();
        self.levels = self.first_changes(self.options.max_changes.unwrap_or(usize::MAX));
    }
}
