//! Moves every knob at once, by simultaneous perturbation (Spall, 1992).
//!
//! One change is worth far less than a trial's noise. So each pair of runs nudges many knobs in
//! random, opposite directions on the same trials, and each knob collects the differences of all the
//! pairs that it took part in.

use rayon::prelude::*;

use super::Search;
use super::evaluator::{Evaluator, Levels};
use super::levers::{Knob, Lever};
use super::objective::Objective;
use super::policies::neighbour_ranks;
use crate::choice::Choice;
use crate::error::Result;
use crate::keyed::{Key, Purpose};
use crate::sim::{Scenario, Totals};
use crate::study::stats::Estimate;

/// A scenario takes about as long to set up as a small trial to run, so each serves several.
const TRIALS_PER_SIDE: usize = 3;
const ROUNDS: f64 = 80.0;
/// How far one standard error of evidence moves a knob, as a share of its range, at first and at last.
const STEP_SIZES: [f64; 2] = [0.12, 0.03];
/// Late in the climb, the best so far is the mean of about this many rounds, which evens out their noise.
const AVERAGED_ROUNDS: f64 = 24.0;
/// The evidence, in standard errors, that a change needs in each round just to stay.
const SHRINKAGE: f64 = 0.04;
/// Where a switch is put back to, between off at 0 and on at 1, if the mesh needs its repeater.
const KEPT_ON: f64 = 0.6;
const MIN_PAIRS: usize = 12;
/// One pair in this many moves a lever the same way all over the mesh, which a large mesh can measure.
const COMMON_MOVE_ONE_IN: u64 = 8;
/// With fewer trials in a round, every pair runs only one, so that there are enough pairs.
const MIN_TRIALS_TO_SHARE_SCENARIOS: usize = 200 * TRIALS_PER_SIDE;
/// No round's evidence counts for more standard errors than this.
const MAX_EVIDENCE: f64 = 3.0;

/// The chance that a knob is nudged in a pair, and how far as a share of its range.
fn perturbation(knob: &Knob) -> (f64, f64) {
    match knob.lever {
        Lever::Repeat => (0.16, 1.0),
        Lever::FloodMax | Lever::FloodMaxUnscoped => (0.5, 0.35),
        _ => (1.0, 0.35),
    }
}

/// A whole number that is `position` on average.
fn dithered(position: f64, knob: &Knob, key: Key) -> usize {
    ((position + key.uniform()) as usize).min(knob.top())
}

impl<'a> Search<'a> {
    /// Runs pairs of `sides` and gives, for every knob, the mean of what its upper level scored
    /// over its lower one.
    fn contrasts(
        &self,
        trials: usize,
        score: fn(&Objective, &Totals, usize) -> f64,
        scenario: fn(&Evaluator<'a>, &Levels) -> Result<Scenario>,
        sides: impl Fn(Key) -> [Levels; 2] + Sync,
    ) -> Result<Vec<Option<Estimate>>> {
        let signs =
            |[one, other]: &[Levels; 2]| one.iter().zip(other).map(|(one, other)| one.cmp(other) as i8).collect();
        let figures = |objective: &Objective, totals: &Totals, trials| [score(objective, totals, trials)];
        Ok(self.contrasts_by(trials, figures, scenario, sides, signs)?.into_flattened())
    }

    /// The same for several `figures`, and any features of the settings. `signs` tells for each feature whether the
    /// first side has more of it or less.
    pub(super) fn contrasts_by<const N: usize>(
        &self,
        trials: usize,
        figures: impl Fn(&Objective, &Totals, usize) -> [f64; N] + Sync,
        scenario: fn(&Evaluator<'a>, &Levels) -> Result<Scenario>,
        sides: impl Fn(Key) -> [Levels; 2] + Sync,
        signs: impl Fn(&[Levels; 2]) -> Vec<i8> + Sync,
    ) -> Result<Vec<[Option<Estimate>; N]>> {
        let trials_per_side = if trials >= MIN_TRIALS_TO_SHARE_SCENARIOS { TRIALS_PER_SIDE } else { 1 };
        let evaluator = &self.evaluator;
        let pairs = (trials / 2 / trials_per_side).max(MIN_PAIRS);
        let first = evaluator.unused_trials(pairs * trials_per_side).start;
        let pair = |pair: usize| {
            let trials = first + pair * trials_per_side..first + (pair + 1) * trials_per_side;
            let sides = sides(evaluator.key(trials.start).to(Purpose::Search));
            let [one, other] = [0, 1].map(|side| evaluator.run(&scenario(evaluator, &sides[side])?, trials.clone()));
            let [one, other] = [one?, other?].map(|totals| figures(&self.objective, &totals, trials_per_side));
            Ok((signs(&sides), std::array::from_fn(|figure| one[figure] - other[figure])))
        };
        let results = (0..pairs).into_par_iter().map(pair).collect::<Result<Vec<_>>>()?;
        let contrast = |feature: usize| {
            std::array::from_fn(|figure| {
                let sample = |(signs, differences): &(Vec<i8>, [f64; N])| {
                    (f64::from(signs[feature]) * differences[figure], f64::from(signs[feature].abs()))
                };
                Estimate::of_ratio(results.iter().map(sample))
            })
        };
        Ok((0..results[0].0.len()).into_par_iter().map(contrast).collect())
    }

    /// What each change in the present best is worth towards the aim, with a random half of the others in place.
    pub(super) fn rank_changes(&self, share: f64) -> Result<Vec<(usize, Option<Estimate>)>> {
        let knobs = &self.evaluator.knobs;
        let best = &self.levels;
        if self.departures().next().is_none() {
            return Ok(Vec::new());
        }
        // The few that need a new scenario were confirmed one by one, and keep what was measured then.
        let contrasts =
            self.contrasts(self.evaluator.trials_in(share), Objective::value, Evaluator::scenario_with, |key| {
                let level = |index: usize, side: u64| {
                    if knobs[index].lever.is_retunable() && key.with(index as u64).below(2) == side {
                        best[index]
                    } else {
                        self.base[index]
                    }
                };
                [0, 1].map(|side| (0..knobs.len()).map(|index| level(index, side)).collect())
            })?;
        let worth = |index: usize| {
            let sign = if best[index] > self.base[index] { 1.0 } else { -1.0 };
            let measured = contrasts[index].map(|contrast| contrast.times(sign));
            (index, if knobs[index].lever.is_retunable() { measured } else { self.confirmed.get(&index).copied() })
        };
        let mut worths: Vec<_> = self.departures().map(worth).collect();
        let mean = |worth: &(usize, Option<Estimate>)| worth.1.map_or(0.0, |worth| worth.mean);
        worths.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
        Ok(worths)
    }

    pub(super) fn has_time_for_round(&self, until: f64) -> bool {
        self.evaluator.spent() < until && self.evaluator.has_time_for(2 * MIN_PAIRS, 0, until)
    }

    /// Climbs with the knobs that are `free` until the budget is spent to `until`.
    pub(super) fn climb(&mut self, free: &[usize], until: f64) -> Result<()> {
        let from = self.evaluator.spent();
        let ranks = neighbour_ranks(&self.evaluator);
        let mut positions: Vec<f64> = self.levels.iter().map(|&level| level as f64).collect();
        let mut means = positions.clone();
        while self.has_time_for_round(until) && !free.is_empty() {
            let trials = self.evaluator.trials_in((until - from) / ROUNDS);
            let knobs = &self.evaluator.knobs;
            let levels = &self.levels;
            let contrasts = self.contrasts(trials, Objective::score, Evaluator::screened_with, |key| {
                let mut sides = [levels.clone(), levels.clone()];
                let common_lever =
                    (key.below(COMMON_MOVE_ONE_IN) == 0).then(|| Lever::ALL[key.with(u64::MAX).below(4) as usize]);
                for &index in free {
                    let knob = &knobs[index];
                    let own = key.with(index as u64);
                    let (chance, reach) = perturbation(knob);
                    let is_common = common_lever == Some(knob.lever);
                    if is_common || own.with(0).uniform() < chance {
                        let is_up = if is_common {
                            key.with(u64::MAX - 1).below(2) == 0 || ranks[knob.node] > 0.5
                        } else {
                            own.below(2) == 0
                        };
                        let step = reach * knob.top() as f64 * if is_up { 1.0 } else { -1.0 };
                        sides[0][index] = dithered(positions[index] + step, knob, own.with(1));
                        sides[1][index] = dithered(positions[index] - step, knob, own.with(1));
                    }
                }
                sides
            })?;
            let done = ((self.evaluator.spent() - from) / (until - from)).min(1.0);
            let step_size = STEP_SIZES[0] * (1.0 - done) + STEP_SIZES[1] * done;
            for &index in free {
                let Some(contrast) = contrasts[index] else { continue };
                let knob = &knobs[index];
                let evidence = contrast
                    .ci95
                    .filter(|&half| half > 0.0)
                    .map_or(0.0, |half| (2.0 * contrast.mean / half).clamp(-MAX_EVIDENCE, MAX_EVIDENCE));
                // A change that shows no worth drifts back, so that nobody is sent to a repeater for nothing.
                let shrinkage = SHRINKAGE * (knob.present as f64 - positions[index]).clamp(-1.0, 1.0);
                let top = knob.top() as f64;
                let step = step_size * top * (evidence + shrinkage);
                positions[index] = (positions[index] + step).clamp(0.0, top);
            }
            let window = (AVERAGED_ROUNDS * done * done).max(1.0);
            for &index in free {
                means[index] += (positions[index] - means[index]) / window;
            }
            for index in self.round_to_levels(free, &means) {
                positions[index] = KEPT_ON;
                means[index] = KEPT_ON;
            }
            self.review_afresh(trials, 1.0)?;
        }
        Ok(())
    }

    /// Takes the nearest levels as the best so far, and returns the repeaters' switches that must stay on.
    fn round_to_levels(&mut self, free: &[usize], positions: &[f64]) -> Vec<usize> {
        let is_refused = |&index: &usize| {
            let before = std::mem::replace(&mut self.levels[index], positions[index].round() as usize);
            let turns_off = self.evaluator.knobs[index].lever == Lever::Repeat && self.levels[index] < before;
            let is_refused = turns_off && !self.is_within_limits(&self.levels);
            if is_refused {
                self.levels[index] += 1;
            }
            is_refused
        };
        free.iter().copied().filter(is_refused).collect()
    }
}
