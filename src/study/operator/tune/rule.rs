//! One rule for everybody with a few exceptions, which a group can agree on more easily than on a long list.

use std::collections::BTreeSet;

use super::evaluator::{Levels, merged};
use super::levers::Knob;
use super::levers::Lever::{self, AdvertMinutes, FloodAdvertHours, FloodMax, FloodMaxAdvert, RxDelay, TxDelay};
use super::report::{Rule, RunnerUp};
use super::{MAX_EXCEPTIONS, Search};
use crate::error::Result;
use crate::study::stats::Estimate;
use crate::study::wording::Named;

const TX_DELAYS: [f64; 4] = [0.2, 0.5, 1.0, 2.0];
const RX_DELAYS: [f64; 2] = [5.0, 20.0];
/// These stand for a knob's lowest and highest value, which differ with the options and the firmware.
const LOWEST: f64 = 0.0;
const HIGHEST: f64 = 1e6;
const MIN_TRIALS: usize = 8;

/// Values that every repeater gets.
type Clause = Vec<(Lever, f64)>;

/// A rule has at most one clause from each list.
fn clauses() -> [Vec<Clause>; 4] {
    let tx_delays = TX_DELAYS.map(|delay| (TxDelay, delay));
    let rx_delays = RX_DELAYS.map(|delay| (RxDelay, delay));
    let single = tx_delays.into_iter().chain(rx_delays).map(|delay| vec![delay]);
    let both = tx_delays.into_iter().flat_map(|tx_delay| rx_delays.map(|rx_delay| vec![tx_delay, rx_delay]));
    let rare_adverts = [(FloodAdvertHours, HIGHEST), (AdvertMinutes, HIGHEST)];
    [
        single.chain(both).collect(),
        vec![vec![(FloodMax, LOWEST)], vec![(FloodMax, 16.0)]],
        vec![rare_adverts.into()],
        vec![vec![(FloodMaxAdvert, LOWEST)]],
    ]
}

impl Search<'_> {
    fn with_clause(&self, rule: &Levels, clause: &Clause) -> Levels {
        let level = |(knob, &level): (&Knob, &usize)| {
            clause.iter().find(|(lever, _)| *lever == knob.lever).map_or(level, |&(_, value)| knob.nearest(value))
        };
        self.evaluator.knobs.iter().zip(rule).map(level).collect()
    }

    /// The best rule that this share of the budget finds, if any clearly gains.
    pub(super) fn find_rule(&self, share: f64) -> Result<Option<Levels>> {
        let evaluator = &self.evaluator;
        let until = evaluator.spent() + 2.0 * share;
        let mut rule = evaluator.present();
        let mut clauses = Vec::from(clauses());
        clauses.retain_mut(|rivals| {
            rivals.retain(|clause| self.with_clause(&rule, clause) != rule);
            !rivals.is_empty()
        });
        let runs: usize = clauses.iter().map(|rivals| rivals.len() + 1).sum();
        let trials_per_run = evaluator.trials_in(share / runs.max(1) as f64).max(MIN_TRIALS);
        for rivals in clauses.into_iter().take_while(|_| evaluator.spent() <= until) {
            let extended: Vec<_> = rivals.iter().map(|clause| self.with_clause(&rule, clause)).collect();
            let trials = evaluator.unused_trials(trials_per_run);
            let before = evaluator.measure(&rule, &trials)?;
            let mut best_gain = 0.0;
            for levels in extended.into_iter().take_while(|_| evaluator.spent() <= until) {
                let after = evaluator.measure(&levels, &trials)?;
                let gain = self.gain(&before, &after).filter(Estimate::is_clear).map_or(0.0, |gain| gain.mean);
                if gain > best_gain && !self.objective.is_too_slow(&merged(&after)) {
                    best_gain = gain;
                    rule = levels;
                }
            }
        }
        Ok((rule != evaluator.present()).then_some(rule))
    }

    /// Finds the exceptions to `rule`. It then takes the place of the best so far, a short list with `list_gain`, if it
    /// gains more for its logins on the same fresh trials.
    pub(super) fn try_rule(
        &mut self,
        rule: Levels,
        list_gain: Option<Estimate>,
        until: f64,
        choosing: f64,
    ) -> Result<()> {
        let list_merit = list_gain.map(|gain| self.merit(gain));
        let list = self.levels.clone();
        let ranked = std::mem::take(&mut self.ranked);
        let shortlists = std::mem::take(&mut self.report.shortlists);
        self.base = rule;
        let outcome = self.find_exceptions(until, choosing);
        let rule_gain = outcome.as_ref().ok().copied().flatten();
        let is_rule_better = rule_gain.map(|gain| self.merit(gain)) > list_merit;
        if !is_rule_better {
            self.base = self.evaluator.present();
            self.levels = list;
            self.ranked = ranked;
            self.report.shortlists = shortlists;
        }
        let lesser_gain = if is_rule_better { list_gain } else { rule_gain };
        self.report.runner_up = lesser_gain.map(|gain| RunnerUp { is_rule: !is_rule_better, gain });
        outcome.map(drop)
    }

    /// Gives the gain of the rule with its exceptions, if that breaks no limit.
    fn find_exceptions(&mut self, until: f64, choosing: f64) -> Result<Option<Estimate>> {
        self.levels = self.base.clone();
        // Otherwise each of the thousands of runs would need a network of its own.
        if self.evaluator.changes(&self.base).all(|(_, knob, _)| knob.lever.is_retunable()) {
            self.select(MAX_EXCEPTIONS, until - 1.5 * choosing)?;
            self.ranked = self.rank_changes(choosing / 2.0)?;
        }
        self.shorten(choosing)
    }

    /// What the best so far is worth if it has this gain, less what its logins must earn.
    fn merit(&self, gain: Estimate) -> f64 {
        gain.mean * self.options.aim.worth() - self.min_useful_gain()
    }

    /// The rule of the best so far, if it has one.
    pub(super) fn rule(&self) -> Option<Rule> {
        let evaluator = &self.evaluator;
        let mut commands = Vec::new();
        let mut repeaters = BTreeSet::new();
        for (_, knob, value) in evaluator.changes(&self.base) {
            let command = knob.lever.command(&evaluator.network.nodes[knob.node].settings, value);
            commands.extend(command.filter(|command| !commands.contains(command)));
            repeaters.insert(knob.node);
        }
        let exceptions: BTreeSet<usize> = self.departures().map(|index| evaluator.knobs[index].node).collect();
        let exceptions = Named::all(&evaluator.network.plan, exceptions);
        (!commands.is_empty()).then_some(Rule { commands, repeaters: repeaters.len(), exceptions })
    }
}
