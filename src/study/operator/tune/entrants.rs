//! The changes that compete for a place in a short list, and what is believed of each.
//!
//! One repeater's change is worth little beside the noise of a trial, but the same change at many repeaters is well
//! measured. So each is judged between its own evidence and the mean of its kind, by how noisy that evidence is.

use std::collections::BTreeMap;

use super::evaluator::Levels;
use super::levers::{Knob, Lever};
use crate::study::stats::Estimate;

/// What is kept of a change's evidence from one round to the next, since the others that it meets keep changing.
const MEMORY: f64 = 0.9;
/// Changes of one kind are taken to differ by at least this much, in the units of delivery.
const MIN_SPREAD: f64 = 0.001;

/// One value for one knob, with the evidence for it so far.
pub struct Entrant {
    pub knob: usize,
    pub level: usize,
    /// What it is believed to gain, at the present price of lateness.
    pub worth: f64,
    /// Its lever, and the bits of its value.
    kind: (Lever, u64),
    /// These are kept apart, since the price of lateness is found only as the search goes on.
    pub gain: Evidence,
    pub lateness: Evidence,
}

/// A weighted mean over the rounds, with its variance.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    weighted_means: f64,
    weighted_variances: f64,
    weight: f64,
}

impl Entrant {
    fn new(index: usize, knob: &Knob, level: usize) -> Self {
        let kind = (knob.lever, knob.levels[level].to_bits());
        Self { knob: index, level, worth: 0.0, kind, gain: Evidence::default(), lateness: Evidence::default() }
    }
}

impl Evidence {
    /// A round without an interval adds nothing.
    pub fn add(&mut self, round: Option<Estimate>, weight: f64) {
        let Some(Estimate { mean, ci95: Some(half), .. }) = round else { return };
        self.weighted_means = MEMORY * self.weighted_means + weight * mean;
        self.weighted_variances = MEMORY * MEMORY * self.weighted_variances + (weight * half / 2.0).powi(2);
        self.weight = MEMORY * self.weight + weight;
    }

    fn mean(self) -> f64 {
        self.weighted_means / self.weight
    }

    fn variance(self) -> f64 {
        self.weighted_variances / (self.weight * self.weight)
    }
}

/// Only large steps from `base`: one of a few changes must be worth a login by itself.
pub fn entrants(knobs: &[Knob], base: &Levels) -> Vec<Entrant> {
    let mut entrants = Vec::new();
    for (index, knob) in knobs.iter().enumerate().filter(|(_, knob)| knob.lever.is_retunable()) {
        let middle = Some(knob.top() / 2).filter(|middle| middle.abs_diff(base[index]) > 1);
        let mut levels: Vec<usize> = [0, knob.top(), knob.present].into_iter().chain(middle).collect();
        levels.sort_unstable();
        levels.dedup();
        levels.retain(|&level| level != base[index]);
        entrants.extend(levels.into_iter().map(|level| Entrant::new(index, knob, level)));
    }
    entrants
}

/// What is believed of one figure, for each entrant that is `left`. The `dropped` still tell of their kinds.
fn beliefs(left: &[Entrant], dropped: &[Entrant], figure: fn(&Entrant) -> Evidence) -> Vec<f64> {
    let all = left.iter().chain(dropped).map(|entrant| (entrant.kind, figure(entrant)));
    let measured: Vec<_> = all.filter(|(_, evidence)| evidence.weight > 0.0).collect();
    let mut sums = BTreeMap::<(Lever, u64), [f64; 2]>::new();
    for (kind, evidence) in &measured {
        let [means, weight] = sums.entry(*kind).or_default();
        *means += evidence.weighted_means;
        *weight += evidence.weight;
    }
    let usual = |kind| sums.get(&kind).map_or(0.0, |[means, weight]| means / weight);
    // How far they differ within their kinds, beyond what their noise explains.
    let mut excess = 0.0;
    let mut weights = 0.0;
    for &(kind, evidence) in &measured {
        let weight = evidence.weight * evidence.weight;
        excess += weight * ((evidence.mean() - usual(kind)).powi(2) - evidence.variance());
        weights += weight;
    }
    let spread = (excess / weights).max(MIN_SPREAD * MIN_SPREAD);
    let belief = |entrant: &Entrant| {
        let evidence = figure(entrant);
        let usual = usual(entrant.kind);
        if evidence.weight == 0.0 {
            return usual;
        }
        let trust = spread / (spread + evidence.variance());
        usual + trust * (evidence.mean() - usual)
    };
    left.iter().map(belief).collect()
}

/// Updates the worth of those that are `left`, and puts the best first.
pub fn rank(left: &mut [Entrant], dropped: &[Entrant], lateness_price: f64) {
    let gains = beliefs(left, dropped, |entrant| entrant.gain);
    let latenesses = beliefs(left, dropped, |entrant| entrant.lateness);
    for ((entrant, gain), lateness) in left.iter_mut().zip(gains).zip(latenesses) {
        entrant.worth = gain - lateness_price * lateness;
    }
    left.sort_by(|a, b| b.worth.total_cmp(&a.worth));
}
