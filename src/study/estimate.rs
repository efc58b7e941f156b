use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A mean over trials, with the half-width of its 95% interval. One trial gives no interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub ci95: Option<f64>,
}

impl Estimate {
    /// `None` if there are no samples.
    pub fn of_mean(samples: impl ExactSizeIterator<Item = f64> + Clone) -> Option<Self> {
        Self::of_ratio(samples.map(|sample| (sample, 1.0)))
    }

    /// The sum of the parts over the sum of the wholes, with the interval of the delta method, so
    /// that a trial weighs as much as it has messages. `None` if the wholes sum to zero.
    pub fn of_ratio(samples: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> Option<Self> {
        let trials = samples.len() as f64;
        let (parts, wholes) = samples.clone().fold((0.0, 0.0), |sums, (part, whole)| (sums.0 + part, sums.1 + whole));
        let mean = (wholes > 0.0).then(|| parts / wholes)?;
        let telling = samples.clone().filter(|(_, whole)| *whole > 0.0).count();
        let squares: f64 = samples.map(|(part, whole)| (part - mean * whole).powi(2)).sum();
        let standard_error = (squares * trials / (trials - 1.0)).sqrt() / wholes;
        Some(Self { mean, ci95: student_quantile(telling - 1).map(|t| t * standard_error) })
    }

    /// "82.4% ± 1.3", with as many decimals as the interval earns.
    pub fn as_percent(&self) -> String {
        match self.ci95.map(|half| 100.0 * half) {
            Some(half) if half >= 1.95 => format!("{:.0}% ± {half:.0}", 100.0 * self.mean),
            // Trials that all agree do not prove that there is no doubt.
            Some(..0.05) => format!("{:.1}%", 100.0 * self.mean),
            Some(half) => format!("{:.1}% ± {half:.1}", 100.0 * self.mean),
            None => format!("{:.0}%", 100.0 * self.mean),
        }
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
        assert_eq!(Estimate::of_ratio([(1.0, 4.0), (0.0, 0.0)].into_iter()), Some(Estimate { mean: 0.25, ci95: None }));
    }
}
