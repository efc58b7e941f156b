//! How much a figure differs from one plausible mesh to another, apart from the luck of each trial.
//!
//! Every trial has a mesh of its own, so trials differ for both reasons. Some get a twin: other traffic on the same
//! mesh. Twins differ by luck alone, which tells how much of the spread to take out.

use super::Estimate;
use crate::keyed::{Key, Purpose};

/// Fewer trials give no range.
const MIN_TRIALS: usize = 4;
/// The first trials all get a twin, and then one in every few up to a limit.
const ALL_TWINNED: usize = 64;
const THEN_ONE_IN: usize = 4;
const MAX_TWINS: usize = 512;
/// The range leaves out this share of the meshes at each end.
const TAIL: f64 = 0.1;

/// One trial's contribution to a ratio: the numerator and the denominator.
pub type Sample = (f64, f64);

/// The numbers of those of the first `trials` that get a twin.
pub fn twinned(trials: usize) -> impl Iterator<Item = usize> {
    let trials = if trials < MIN_TRIALS { 0 } else { trials };
    (0..trials).filter(|trial| *trial < ALL_TWINNED || trial.is_multiple_of(THEN_ONE_IN)).take(MAX_TWINS)
}

pub fn twin_of(trial: Key) -> Key {
    trial.to(Purpose::Twin)
}

impl Estimate {
    /// With the range that holds four plausible meshes in five. It is never narrower than the interval, except where
    /// `bounds` cut it.
    pub(crate) fn with_range(
        self,
        trials: impl Iterator<Item = Sample>,
        twins: impl Iterator<Item = [Sample; 2]>,
        [min, max]: [f64; 2],
    ) -> Self {
        let value = |(part, whole): Sample| (whole > 0.0).then(|| part / whole);
        let differences: Vec<f64> = twins.filter_map(|[first, twin]| Some(value(first)? - value(twin)?)).collect();
        if differences.len() < 2 {
            return self;
        }
        let mut deviations: Vec<f64> = trials.filter_map(value).map(|value| value - self.mean).collect();
        deviations.sort_by(f64::total_cmp);
        let mean_square = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64;
        let total_variance = mean_square(&deviations);
        let trial_variance = mean_square(&differences) / 2.0;
        let kept = if total_variance > trial_variance { (1.0 - trial_variance / total_variance).sqrt() } else { 0.0 };
        let tail = (TAIL * deviations.len() as f64) as usize;
        let half = self.ci95.unwrap_or(0.0);
        let low = self.mean + (kept * deviations[tail]).min(-half);
        let high = self.mean + (kept * deviations[deviations.len() - 1 - tail]).max(half);
        Self { range: Some([low.max(min), high.min(max)]), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_range_is_that_of_the_meshes_and_not_of_the_trials() {
        // Meshes spread by 5 and trials by 5 more, so 80% of meshes lie within 1.28 × 5 of 50.
        let sample =
            |mesh: Key, trial: Key| (50.0 + 5.0 * mesh.standard_normal() + 5.0 * trial.with(9).standard_normal(), 1.0);
        let keys: Vec<_> = (0..2000).map(|trial| Key::for_trial(1, trial)).collect();
        let trials = keys.iter().map(|&key| sample(key, key));
        let twins =
            twinned(keys.len()).map(|trial| [keys[trial], twin_of(keys[trial])].map(|key| sample(keys[trial], key)));
        let estimate = Estimate::of_ratio(trials.clone()).unwrap().with_range(trials, twins, [0.0, 100.0]);
        let [low, high] = estimate.range.unwrap();
        assert!((low - 43.6).abs() < 0.8 && (high - 56.4).abs() < 0.8, "{low} to {high}");
    }
}
