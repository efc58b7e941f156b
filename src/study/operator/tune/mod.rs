//! Which settings should each repeater use?
//!
//! A few changes are picked by [`select`], and set against one [`rule`] for everybody. If many are allowed, a race of
//! [`policies`] gives the start, and [`climb`] improves on it. Either way [`moves`] follow, and the shortest list of
//! changes that keeps the gain is chosen. Only a [`holdout`] on trials that none of them saw decides whether anything
//! is recommended. Times and senders are drawn afresh in every trial throughout.

mod aim;
mod climb;
mod entrants;
mod evaluator;
mod guard;
mod holdout;
mod levers;
mod moves;
mod objective;
mod policies;
mod recheck;
mod report;
mod rule;
mod select;
mod study;

use std::collections::BTreeMap;
use std::time::Instant;

pub use aim::Aim;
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
/// The shares that go on finding a rule for everybody, and its exceptions.
const RULE_SHARE: f64 = 0.08;
const EXCEPTIONS_SHARE: f64 = 0.25;
/// Unless the options allow more.
const MAX_CHANGES: usize = 10;
const MAX_EXCEPTIONS: usize = 5;
/// Up to this many changes are picked one by one. More are found by moving all settings at once.
const MAX_SELECTED: usize = 20;
const MAX_CHOOSING_SHARE: f64 = 0.07;
const PROGRESS_STEPS: usize = 1000;

/// The options say what a search may change, for how long it runs, and what a gain may cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub aim: Aim,
    pub levers: Vec<Lever>,
    /// The repeaters that may be changed; all, if it is empty.
    #[serde(skip)]
    pub only: Vec<NodeId>,
    pub seconds: f64,
    /// When those began, if that was before the search.
    #[serde(skip)]
    pub started: Option<Instant>,
    /// Without it: ten changes, or one rule for everybody with a few exceptions.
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
            aim: Aim::Delivery,
            levers: Lever::ALL.into(),
            only: Vec::new(),
            seconds: 30.0,
            started: None,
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
    /// What changes are counted from: the plan as it is, or with a rule for everybody.
    base: Levels,
    /// The best so far.
    levels: Levels,
    /// What single moves gained, by knob.
    confirmed: BTreeMap<usize, Estimate>,
    /// What each change is worth towards the aim, the most valuable first.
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
        let started = options.started.unwrap_or_else(Instant::now);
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
        if options.aim == Aim::Confirmations && baseline.addressed == 0 {
            return Err(Error::BadInput(
                "nobody sends direct messages, so there are no confirmations to improve".into(),
            ));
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
            ..TuneReport::new(options.aim)
        };
        let mut search = Self {
            network: asked,
            base: evaluator.present(),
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

    /// The same on new trials, after a round of a search that took `round_trials`. The price of lateness moves at
    /// `pace` times its usual rate.
    fn review_afresh(&mut self, round_trials: usize, pace: f64) -> Result<()> {
        let trials = self.evaluator.unused_trials((round_trials / 8).max(2));
        let parts = self.evaluator.measure(&self.levels, &trials)?;
        self.objective.reprice_lateness(&merged(&parts), pace - 1.0);
        self.review(&parts);
        Ok(())
    }

    fn max_changes(&self) -> usize {
        self.options.max_changes.unwrap_or(MAX_CHANGES)
    }

    fn improve(&mut self) -> Result<()> {
        let knobs = &self.evaluator.knobs;
        if knobs.is_empty() {
            return Ok(());
        }
        let free: Vec<usize> = (0..knobs.len()).filter(|&index| knobs[index].lever.is_retunable()).collect();
        let all = 1.0 - self.holdout_share() - self.holdout_setup_share();
        let (policies, start) = policies::race(&self.evaluator, &self.objective, POLICY_SHARE)?;
        self.report.policies = policies;
        let may_be_rule = self.options.max_changes.is_none() && knobs.len() > MAX_CHANGES;
        let rule = if may_be_rule { self.find_rule(RULE_SHARE)? } else { None };
        let until = if rule.is_some() { (1.0 - EXCEPTIONS_SHARE) * all } else { all };
        // Choosing among changes needs only so many trials, and the search can use all the rest.
        let choosing = (CHOOSING_TRIALS / self.evaluator.trials_in(1.0) as f64).min(MAX_CHOOSING_SHARE * all);

        if self.max_changes() <= MAX_SELECTED && self.max_changes() < free.len() {
            self.select(self.max_changes(), until - 2.0 * choosing)?;
            self.try_moves(until - 1.5 * choosing)?;
            self.ranked = self.rank_changes(choosing / 2.0)?;
        } else {
            if self.options.aim == Aim::Delivery {
                self.levels = start;
            } else {
                // The rules of thumb are ranked by delivery, and are no start for another aim.
                self.select(self.max_changes().min(free.len()), until / 3.0)?;
            }
            self.climb_within_count(free, until - 3.0 * choosing)?;
            self.try_moves(until - 2.0 * choosing)?;
            self.ranked = self.rank_changes(choosing)?;
        }
        let gain = self.shorten(choosing)?;
        rule.map_or(Ok(()), |rule| self.try_rule(rule, gain, all, choosing))
    }

    /// If not all of the `free` knobs may change, it climbs with all at first, and then with the most valuable.
    fn climb_within_count(&mut self, mut free: Vec<usize>, until: f64) -> Result<()> {
        let max_count = self.max_changes();
        if max_count < free.len() {
            self.climb(&free, 0.45 * until)?;
            self.ranked = self.rank_changes(0.2 * until)?;
            self.levels = self.first_changes(max_count);
            free = self.ranked.iter().take(max_count).map(|&(index, _)| index).collect();
        }
        self.climb(&free, until)
    }

    /// The knobs at which the best so far differs from the base.
    fn departures(&self) -> impl Iterator<Item = usize> {
        (0..self.base.len()).filter(|&index| self.levels[index] != self.base[index])
    }

    /// Leaves `levels` as they are if the mesh would lose a link or ground that it must keep, and says whether it set it.
    fn set_if_allowed(&self, levels: &mut Levels, index: usize, level: usize) -> bool {
        let before = std::mem::replace(&mut levels[index], level);
        let weakens = matches!(self.evaluator.knobs[index].lever, Lever::Repeat | Lever::TxPower);
        let is_allowed = !weakens || self.is_within_limits(levels);
        if !is_allowed {
            levels[index] = before;
        }
        is_allowed
    }

    /// The base, with only the `count` most valuable changes of the best so far.
    fn first_changes(&self, count: usize) -> Levels {
        let mut levels = self.base.clone();
        for &(index, _) in self.ranked.iter().take(count) {
            // Turning one repeater off can be safe only because another is off too.
            self.set_if_allowed(&mut levels, index, self.levels[index]);
        }
        levels
    }

    /// For a search that was cut short: changes not yet ranked go by their size.
    fn keep_within_limits(&mut self) {
        let size =
            |index: usize| 100 * self.levels[index].abs_diff(self.base[index]) / self.evaluator.knobs[index].top();
        let mut changes: Vec<usize> = self.departures().collect();
        changes.sort_by_key(|&index| std::cmp::Reverse(size(index)));
        self.ranked = changes.into_iter().map(|index| (index, None)).collect();
        self.levels = self.first_changes(self.max_changes());
    }
}
