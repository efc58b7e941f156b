//! Means with confidence intervals, and paired differences.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::sim::Scenario;

/// The normal quantile for a two-sided 95% interval.
const Z_95: f64 = 1.96;

/// A mean over trials, with the half-width of its 95% interval. One trial gives no interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub ci95: Option<f64>,
    /// What four plausible meshes in five give. There is none where the mesh is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
}

impl Estimate {
    /// `None` if there are no samples.
    pub(crate) fn of_mean(samples: impl ExactSizeIterator<Item = f64> + Clone) -> Option<Self> {
        Self::of_ratio(samples.map(|sample| (sample, 1.0)))
    }

    /// The sum of the parts over the sum of the wholes, with the interval of the delta method, so
    /// that a trial weighs as much as it has messages. `None` if the wholes sum to zero.
    pub(crate) fn of_ratio(samples: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> Option<Self> {
        let trials = samples.len() as f64;
        let (parts, wholes) = samples.clone().fold((0.0, 0.0), |sums, (part, whole)| (sums.0 + part, sums.1 + whole));
        let mean = (wholes > 0.0).then(|| parts / wholes)?;
        let with_data = samples.clone().filter(|(_, whole)| *whole > 0.0).count();
        let squares: f64 = samples.map(|(part, whole)| (part - mean * whole).powi(2)).sum();
        let standard_error = (squares * trials / (trials - 1.0)).sqrt() / wholes;
        Some(Self { mean, ci95: student_quantile(with_data - 1).map(|t| t * standard_error), range: None })
    }

    /// For a share of `messages`. Its interval is widened as Wilson's is near 0 and 1, where the trials may have missed
    /// a rare way to fail.
    pub(crate) fn as_share(self, messages: u64, trials: usize, scenario: &Scenario) -> Self {
        // On a mesh of its own, all of a trial's messages can fail together; less so with many people placed afresh.
        let people = (scenario.node_count() - scenario.plan_nodes).max(1);
        let meshes = if scenario.meshes_vary() { trials as f64 * (people as f64).sqrt() } else { f64::INFINITY };
        self.as_share_of(meshes.min(messages as f64))
    }

    /// The same, given how many independent chances there were to see a failure.
    pub(crate) fn as_share_of(self, tries: f64) -> Self {
        const HALF_Z_SQUARED: f64 = 1.92;
        let Some(half) = self.ci95 else { return self };
        let variance = (half / Z_95).powi(2);
        let rarer = self.mean.min(1.0 - self.mean).max(0.0);
        // What one failure weighs: as those that were seen do, or as a whole try while hardly any was seen.
        let seen = if rarer > 0.0 { variance / (rarer * (1.0 - rarer)) } else { 0.0 };
        let failures_seen = if seen > 0.0 { rarer / seen } else { 0.0 };
        // The two divisors keep 95% coverage in simulated meshes of 2 to 16 nodes, from 12 trials up.
        let unseen = libm::exp(-rarer * tries / 2.0 - failures_seen / 16.0) / tries.max(1.0);
        let shift = HALF_Z_SQUARED * seen.max(unseen) * (1.0 - 2.0 * rarer);
        let widened = libm::hypot(half, shift) + shift;
        // So wide, it holds every share from none to all.
        let max_half = 1.0 - rarer;
        Self { ci95: Some(widened.min(max_half)), ..self }
    }

    /// Whether its interval excludes zero.
    pub fn is_clear(&self) -> bool {
        self.ci95.is_some_and(|half| self.mean.abs() > half)
    }

    /// The top of the interval, widened so that it seldom fails for any of `among` estimates looked at together.
    pub(crate) fn at_best(&self, among: usize) -> f64 {
        // A bound on the normal quantile for one chance in twenty, shared among them all.
        let z = libm::sqrt(2.0 * libm::log(20.0 * among as f64));
        self.mean + z / Z_95 * self.ci95.unwrap_or(f64::INFINITY)
    }

    /// Whether it differs from zero by more than chance explains, when `among` estimates are looked at together.
    pub(crate) fn is_clear_among(&self, among: usize) -> bool {
        self.times(-self.mean.signum()).at_best(among) < 0.0
    }

    pub fn times(&self, factor: f64) -> Self {
        let scaled = |[low, high]: [f64; 2]| {
            if factor < 0.0 { [high * factor, low * factor] } else { [low * factor, high * factor] }
        };
        Self {
            mean: self.mean * factor,
            ci95: self.ci95.map(|half| half * factor.abs()),
            range: self.range.map(scaled),
        }
    }

    /// A difference of shares, as "+6.8 ± 0.4".
    pub fn as_points(&self) -> String {
        self.times(100.0).signed()
    }

    pub(crate) fn signed(&self) -> String {
        format!("{}{self}", if self.mean.is_sign_positive() { "+" } else { "" })
    }

    /// "70 to 91%".
    pub(crate) fn range_as_percent(&self) -> Option<String> {
        self.range.map(|[low, high]| format!("{:.0} to {:.0}%", (100.0 * low).floor(), (100.0 * high).ceil()))
    }

    /// "82.4% ± 1.3", with as many decimals as the interval earns.
    pub fn as_percent(&self) -> String {
        match self.ci95.map(|half| 100.0 * half) {
            Some(half) if half >= 1.95 => format!("{:.0}% ± {half:.0}", 100.0 * self.mean),
            Some(..0.05) => format!("{:.1}%", 100.0 * self.mean),
            Some(half) => format!("{:.1}% ± {half:.1}", 100.0 * self.mean),
            None => format!("{:.0}%", 100.0 * self.mean),
        }
    }
}

/// One figure on both sides of a paired comparison.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    pub before: Estimate,
    pub after: Estimate,
    pub gain: Estimate,
}

impl Change {
    /// From each sample's parts before and after, and the whole that both are parts of.
    pub(crate) fn of_ratios(samples: impl ExactSizeIterator<Item = ([f64; 2], f64)> + Clone) -> Option<Self> {
        let of = |part: fn([f64; 2]) -> f64| {
            Estimate::of_ratio(samples.clone().map(move |(parts, whole)| (part(parts), whole)))
        };
        Some(Self {
            before: of(|parts| parts[0])?,
            after: of(|parts| parts[1])?,
            gain: of(|parts| parts[1] - parts[0])?,
        })
    }

    /// "71.2% to 78.0% (+6.8 ± 0.4)", or that there is nothing to tell between them.
    pub fn as_percent(&self) -> String {
        let before = 100.0 * self.before.mean;
        let after = 100.0 * self.after.mean;
        let gain = self.gain.as_points();
        if self.gain.is_clear() {
            format!("{before:.1}% to {after:.1}% ({gain})")
        } else {
            format!("{before:.1}%, with no measurable difference ({gain})")
        }
    }
}

impl From<f64> for Estimate {
    fn from(mean: f64) -> Self {
        Self { mean, ci95: None, range: None }
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.1}", self.mean)?;
        self.ci95.map_or(Ok(()), |half| write!(formatter, " ± {half:.1}"))
    }
}

/// Rounded, because the library's last digits come from the platform's mathematics.
fn student_quantile(freedom: usize) -> Option<f64> {
    let distribution = StudentsT::new(0.0, 1.0, freedom.min(10_000) as f64).ok()?;
    Some((distribution.inverse_cdf(0.975) * 1e4).round() / 1e4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_has_students_interval() {
        // Standard deviation 3.0277, t(0.975, 9) = 2.2622.
        let estimate = Estimate::of_mean((1..11).map(f64::from)).unwrap();
        assert_eq!(estimate.mean, 5.5);
        assert!((estimate.ci95.unwrap() - 2.1659).abs() < 1e-4);
    }

    #[test]
    fn no_samples_is_not_zero_and_one_has_no_interval() {
        assert_eq!(Estimate::of_ratio([(0.0, 0.0); 3].into_iter()), None);
        assert_eq!(Estimate::of_ratio([(1.0, 4.0), (0.0, 0.0)].into_iter()), Some(0.25.into()));
    }
}
