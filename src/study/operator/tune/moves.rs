//! Single moves aimed at the most contended and the most starved nodes.
//!
//! Contention only says where to look. A move is screened on a few trials, the best is confirmed on
//! fresh ones, and it stays only if the objective clearly rises. One that fails is tabu for a while.

use std::collections::HashMap;

use super::Search;
use super::evaluator::{Levels, merged};
use super::levers::Lever;
use crate::error::Result;
use crate::sim::Totals;
use crate::study::stats::Estimate;

const TARGETS: usize = 3;
const ROUNDS: f64 = 6.0;
const SCREENED: usize = 12;
const CONFIRMATION_FACTOR: usize = 4;

/// Some knobs, and the level that each goes to.
type Move = Vec<(usize, usize)>;

impl Search<'_> {
    fn candidates(&self, totals: &Totals) -> Vec<Move> {
        let knobs = &self.evaluator.knobs;
        let network = &self.evaluator.network;
        let step = |index: usize, is_up: bool| {
            let by = knobs[index].top().div_ceil(3);
            let level = self.levels[index];
            let moved = if is_up { (level + by).min(knobs[index].top()) } else { level.saturating_sub(by) };
            (index, moved)
        };
        let is_quieter_when_higher = |lever| {
            !matches!(
                lever,
                Lever::FloodMax | Lever::FloodMaxUnscoped | Lever::FloodMaxAdvert | Lever::Repeat | Lever::TxPower
            )
        };
        let of_node = |node: usize| {
            knobs.partition_point(|knob| knob.node < node)..knobs.partition_point(|knob| knob.node <= node)
        };
        let top = |badness: &dyn Fn(usize) -> u64| {
            let mut nodes: Vec<usize> = (0..network.nodes.len()).collect();
            nodes.sort_by_key(|&node| std::cmp::Reverse(badness(node)));
            nodes
        };
        let contended =
            top(&|node| totals.nodes[node].conflicts()).into_iter().filter(|&node| !of_node(node).is_empty());
        let quieter = contended
            .take(TARGETS)
            .flat_map(of_node)
            .map(|index| step(index, is_quieter_when_higher(knobs[index].lever)));
        // A starved node is fed by the repeater that it hears best.
        let feeder = |node: usize| {
            let heard = network.signals_from(node).iter().filter_map(|signal| network.reverse(signal));
            heard.filter(|link| !of_node(link.from.index()).is_empty()).max_by(|a, b| a.snr_db.total_cmp(&b.snr_db))
        };
        let starved =
            top(&|node| totals.nodes[node].expected - totals.nodes[node].deliveries).into_iter().filter_map(feeder);
        let louder = starved
            .take(TARGETS)
            .flat_map(|link| of_node(link.from.index()))
            .map(|index| step(index, !is_quieter_when_higher(knobs[index].lever)));
        // One repeater's adverts are too rare to measure.
        let is_advert = |&index: &usize| matches!(knobs[index].lever, Lever::FloodAdvertHours | Lever::AdvertMinutes);
        let rarer_adverts: Move = (0..knobs.len()).filter(is_advert).map(|index| step(index, true)).collect();
        // A few dB change nothing until they tip a capture, so every power is tried.
        let widened = |(index, level): (usize, usize)| {
            let levels = if knobs[index].lever == Lever::TxPower { 0..=knobs[index].top() } else { level..=level };
            levels.map(move |level| (index, level))
        };
        let mut singles: Vec<_> = quieter.chain(louder).flat_map(widened).collect();
        // The climb has not tried these at all.
        singles.sort_by_key(|&(index, _)| knobs[index].lever.is_retunable());
        let moves = [rarer_adverts]
            .into_iter()
            .chain(singles.into_iter().filter(|(index, _)| !is_advert(index)).map(|single| vec![single]));
        moves.filter(|steps| steps.iter().any(|&(index, level)| self.levels[index] != level)).collect()
    }

    fn after(&self, steps: &Move) -> Levels {
        let mut levels = self.levels.clone();
        for &(index, level) in steps {
            levels[index] = level;
        }
        levels
    }

    pub(super) fn gain(&self, before: &[(Totals, usize)], after: &[(Totals, usize)]) -> Option<Estimate> {
        let score = |(totals, trials): &(Totals, usize)| self.objective.score(totals, *trials);
        Estimate::of_mean(before.iter().zip(after).map(|(before, after)| score(after) - score(before)))
    }

    pub(super) fn try_moves(&mut self, until: f64) -> Result<()> {
        let share = (until - self.evaluator.spent()) / ROUNDS;
        let mut tabu_until = HashMap::<Move, usize>::new();
        let tenure = self.evaluator.network.nodes.len().isqrt().max(2);
        for round in 0.. {
            // The present settings and each move are screened, and then two are confirmed at greater length.
            let runs = SCREENED + 1 + 2 * CONFIRMATION_FACTOR;
            let screening = self.evaluator.trials_in(share / runs as f64);
            if self.evaluator.spent() + share > until || !self.evaluator.has_time_for(runs * screening, SCREENED, until)
            {
                break;
            }
            let trials = self.evaluator.unused_trials(screening);
            let present = self.evaluator.measure(&self.levels, &trials)?;
            let is_open = |steps: &Move| {
                let after = self.after(steps);
                tabu_until.get(steps).is_none_or(|&until| until <= round)
                    && self.evaluator.changes(&after).count() <= self.max_changes()
                    && self.is_within_limits(&after)
            };
            let moves: Vec<Move> =
                self.candidates(&merged(&present)).into_iter().filter(is_open).take(SCREENED).collect();
            let mut screened = Vec::new();
            for steps in moves {
                let gain = self.gain(&present, &self.evaluator.measure(&self.after(&steps), &trials)?);
                tabu_until.insert(steps.clone(), round + tenure);
                screened.push((gain.map_or(0.0, |gain| gain.mean), steps));
            }
            let Some((_, best)) = screened.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            let trials = self.evaluator.unused_trials(CONFIRMATION_FACTOR * screening);
            let before = self.evaluator.measure(&self.levels, &trials)?;
            let after = self.evaluator.measure(&self.after(&best), &trials)?;
            match self.gain(&before, &after).filter(|gain| gain.mean > 0.0 && gain.is_clear()) {
                Some(gain) => {
                    self.levels = self.after(&best);
                    let worth = gain.times(1.0 / self.options.aim.worth() / best.len() as f64);
                    self.confirmed.extend(best.iter().map(|&(index, _)| (index, worth)));
                    self.review(&after);
                }
                None => self.review(&before),
            }
        }
        Ok(())
    }
}
