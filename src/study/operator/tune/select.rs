//! Picks the few changes that gain most together, by dropping the worst of all that could be made.
//!
//! In each pair of runs, both sides get a random part of the changes that are left, and each change collects the
//! differences of the pairs in which only one side had it. As fewer are left, each gets more trials, and meets the
//! others much as it will in the end.

use rayon::prelude::*;

use super::Search;
use super::entrants::{Entrant, entrants, rank};
use super::evaluator::{Evaluator, Levels};
use super::objective::Objective;
use crate::error::Result;
use crate::keyed::Key;

const ROUNDS: f64 = 24.0;
/// With so few rounds, the price of lateness must move this many times as fast as in a climb.
const PACE: f64 = 4.0;
/// The chance that a side gets a change. With less, each change would be in too few pairs to be measured.
const CHANCES: [f64; 2] = [0.15, 0.75];
/// From this share of the way on, a change is dropped if it cannot be made together with better ones.
const RIVALS_DROPPED_FROM: f64 = 0.7;
/// A change that alters nothing at all in this many trials, or in a round's share if that is more, is dropped.
const MIN_IDLE_TRIALS: usize = 4;

impl Search<'_> {
    /// Makes the best so far the base with at most `count` changes, until the budget is spent to `until`.
    pub(super) fn select(&mut self, count: usize, until: f64) -> Result<()> {
        let from = self.evaluator.spent();
        let mut entrants = entrants(&self.evaluator.knobs, &self.base);
        let mut dropped = Vec::new();
        let mut has_idle_ones = true;
        let share_to_keep = (count as f64 / entrants.len() as f64).min(1.0);
        let at_first = entrants.len() as f64;
        self.levels = self.base.clone();
        while self.has_time_for_round(until) && count > 0 && !entrants.is_empty() {
            let trials = self.evaluator.trials_in((until - from) / ROUNDS);
            let chance = (count as f64 / entrants.len() as f64).clamp(CHANCES[0], CHANCES[1]);
            self.weigh(&mut entrants, chance, trials)?;
            rank(&mut entrants, &dropped, self.objective.lateness_price());

            let done = ((self.evaluator.spent() - from) / (until - from)).min(1.0);
            if done >= RIVALS_DROPPED_FROM {
                if has_idle_ones && self.evaluator.has_time_for(MIN_IDLE_TRIALS * entrants.len(), 0, until) {
                    has_idle_ones = false;
                    self.drop_idle(&mut entrants, trials)?;
                }
                let mut together = self.base.clone();
                dropped.extend(entrants.extract_if(.., |entrant| !self.add_if_possible(&mut together, entrant)));
            }
            let kept = (at_first * libm::pow(share_to_keep, done)).ceil() as usize;
            dropped.extend(entrants.drain(kept.min(entrants.len())..));

            let mut best = self.base.clone();
            let gaining = entrants.iter().take_while(|entrant| entrant.worth > 0.0);
            gaining.filter(|entrant| self.add_if_possible(&mut best, entrant)).take(count).for_each(drop);
            self.levels = best;
            self.review_afresh(trials, PACE)?;
        }
        Ok(())
    }

    /// One round, in which a side gets each entrant with this `chance`.
    fn weigh(&self, entrants: &mut [Entrant], chance: f64, trials: usize) -> Result<()> {
        let sides = |key: Key| {
            let mut sides = [self.base.clone(), self.base.clone()];
            // Of two values for one knob, the better one stays.
            for (number, entrant) in entrants.iter().enumerate().rev() {
                let draw = key.with(number as u64).uniform();
                for (side, draw) in sides.iter_mut().zip([draw, 1.0 - draw]) {
                    if draw < chance {
                        side[entrant.knob] = entrant.level;
                    }
                }
            }
            sides
        };
        let signs = |sides: &[Levels; 2]| {
            let has = |side: usize, entrant: &Entrant| i8::from(sides[side][entrant.knob] == entrant.level);
            entrants.iter().map(|entrant| has(0, entrant) - has(1, entrant)).collect()
        };
        let contrasts =
            self.contrasts_by(trials, Objective::score_and_lateness, Evaluator::screened_with, sides, signs)?;
        // As many pairs as tell an entrant's two sides apart.
        let weight = chance.min(1.0 - chance);
        for (entrant, [gain, lateness]) in entrants.iter_mut().zip(contrasts) {
            entrant.gain.add(gain, weight);
            entrant.lateness.add(lateness, weight);
        }
        Ok(())
    }

    /// A hop limit that no flood reaches can win a place by the luck of those that it was tried with.
    fn drop_idle(&self, entrants: &mut Vec<Entrant>, round_trials: usize) -> Result<()> {
        let evaluator = &self.evaluator;
        let trials = evaluator.unused_trials((round_trials / entrants.len()).max(MIN_IDLE_TRIALS));
        let totals = |levels: &Levels| evaluator.run(&evaluator.screened_with(levels)?, trials.clone());
        let without = totals(&self.base)?;
        let has_effect = |entrant: &Entrant| {
            let mut levels = self.base.clone();
            levels[entrant.knob] = entrant.level;
            Ok(totals(&levels)? != without)
        };
        let mut effects = entrants.par_iter().map(has_effect).collect::<Result<Vec<_>>>()?.into_iter();
        entrants.retain(|_| effects.next() == Some(true));
        Ok(())
    }

    /// Not if its knob is changed already, or the mesh would lose what it must keep.
    fn add_if_possible(&self, levels: &mut Levels, entrant: &Entrant) -> bool {
        levels[entrant.knob] == self.base[entrant.knob] && self.set_if_allowed(levels, entrant.knob, entrant.level)
    }
}
