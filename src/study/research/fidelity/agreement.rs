//! How far one model's scores are from another's, and whether they put the candidates in the same order.
//!
//! Only the pairs of candidates that the reference tells apart count, since any order will do for the rest. Intervals
//! come from a bootstrap over trials, which keeps the pairing of candidates and models.

use crate::keyed::{Key, Purpose};
use crate::study::stats::Estimate;
use crate::study::trials::levels::Score;

const RESAMPLES: u64 = 400;
/// A pair is told apart if it differs by this many half-widths of its interval, and by this share of its scores.
const CLEAR_HALF_WIDTHS: f64 = 1.5;
const MIN_DIFFERENCE: f64 = 0.01;
/// A ranking is kept if every pair is in order, and is so in this share of the resamples.
const MIN_AGREEING_RESAMPLES: f64 = 0.9;

/// One model's scores, by candidate and then by trial.
pub type Scores = Vec<Vec<Score>>;

/// How well one model's scores agree with the reference's.
pub struct Agreement {
    /// The mean over candidates of the absolute error, as a share of the reference's score.
    pub error: Option<Estimate>,
    /// The share of the pairs that are in the reference's order; a tie counts half.
    pub rank: Option<Estimate>,
    pub keeps_ranking: bool,
}

pub fn estimate(scores: &[Score]) -> Option<Estimate> {
    Estimate::of_ratio(scores.iter().map(|score| (score.part, score.whole)))
}

fn means(scores: &Scores, trials: &[usize]) -> Vec<f64> {
    let sum = |scores: &[Score], of: fn(&Score) -> f64| trials.iter().map(|&trial| of(&scores[trial])).sum::<f64>();
    scores.iter().map(|scores| sum(scores, |score| score.part) / sum(scores, |score| score.whole)).collect()
}

/// The pairs of candidates that clearly differ, the one with the lower score first.
pub fn told_apart(reference: &Scores) -> Vec<[usize; 2]> {
    // Each trial's part in a ratio of sums, so that two ratios can be paired trial by trial.
    let linear = |scores: &Vec<Score>| {
        let ratio = estimate(scores).map_or(f64::NAN, |estimate| estimate.mean);
        let whole = scores.iter().map(|score| score.whole).sum::<f64>() / scores.len() as f64;
        (ratio, scores.iter().map(|score| ratio + (score.part - ratio * score.whole) / whole).collect::<Vec<_>>())
    };
    let candidates: Vec<_> = reference.iter().map(linear).collect();
    let is_below = |&[low, high]: &[usize; 2]| {
        let gap = Estimate::of_mean(candidates[high].1.iter().zip(&candidates[low].1).map(|(high, low)| high - low));
        gap.is_some_and(|gap| {
            gap.ci95.is_some_and(|half| gap.mean > CLEAR_HALF_WIDTHS * half)
                && gap.mean > MIN_DIFFERENCE * candidates[high].0
        })
    };
    (0..candidates.len()).flat_map(|low| (0..candidates.len()).map(move |high| [low, high])).filter(is_below).collect()
}

pub fn agreement(level: &Scores, reference: &Scores, pairs: &[[usize; 2]]) -> Agreement {
    let measure = |trials: &[usize]| {
        let own = means(level, trials);
        let true_ones = means(reference, trials);
        let errors =
            own.iter().zip(&true_ones).map(|(own, truth)| if own == truth { 0.0 } else { (own / truth - 1.0).abs() });
        let credit = |&[low, high]: &[usize; 2]| match own[high] - own[low] {
            gap if gap.abs() <= 1e-9 * own[high] => 0.5,
            gap => f64::from(gap > 0.0),
        };
        [errors.sum::<f64>() / own.len() as f64, pairs.iter().map(credit).sum::<f64>() / pairs.len() as f64]
    };
    let count = reference[0].len();
    let resample = |number: u64| {
        let key = Key::fixed(Purpose::Redraw).with(number);
        measure(&(0..count as u64).map(|place| key.with(place).below(count as u64) as usize).collect::<Vec<_>>())
    };
    let point = measure(&Vec::from_iter(0..count));
    let resamples = Vec::from_iter((0..RESAMPLES).map(resample));
    let [error, rank] = [0, 1].map(|figure| {
        let mean = point[figure];
        let mut misses: Vec<_> = resamples.iter().map(|other| (other[figure] - mean).abs()).collect();
        misses.sort_by(f64::total_cmp);
        let half = misses[misses.len() * 95 / 100];
        mean.is_finite().then_some(Estimate {
            mean,
            ci95: (count > 1 && half.is_finite()).then_some(half),
            range: None,
        })
    });
    let sure = resamples.iter().filter(|[_, rank]| *rank == 1.0).count() as f64 / RESAMPLES as f64;
    Agreement { error, rank, keeps_ranking: point[1] == 1.0 && sure >= MIN_AGREEING_RESAMPLES }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(means: [f64; 4], noise: f64) -> Scores {
        let score = |candidate: usize, trial: u64| {
            let part = means[candidate] + noise * Key::for_trial(candidate as u64, trial).standard_normal();
            Score { part, whole: 1.0, ..Score::default() }
        };
        (0..4).map(|candidate| (0..30).map(|trial| score(candidate, trial)).collect()).collect()
    }

    #[test]
    fn only_clear_and_sizeable_differences_make_pairs() {
        assert_eq!(told_apart(&scores([1.0, 1.001, 1.0, 2.0], 0.0)), [[0, 3], [1, 3], [2, 3]]);
        assert!(told_apart(&scores([10.0, 10.2, 10.0, 10.2], 3.0)).is_empty());
    }

    #[test]
    fn a_model_can_be_far_off_and_keep_the_ranking_or_close_and_lose_it() {
        let reference = scores([1.0, 2.0, 4.0, 4.4], 0.0);
        let judge = |means| agreement(&scores(means, 0.0), &reference, &told_apart(&reference));
        let tripled = judge([3.0, 6.0, 12.0, 13.2]);
        let swapped = judge([1.0, 2.0, 4.4, 4.0]);
        assert!(tripled.keeps_ranking && (tripled.error.unwrap().mean - 2.0).abs() < 1e-9);
        assert!(!swapped.keeps_ranking && (swapped.rank.unwrap().mean - 5.0 / 6.0).abs() < 1e-9);
        assert_eq!(judge([7.0; 4]).rank.unwrap().mean, 0.5);
    }
}
