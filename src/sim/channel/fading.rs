//! Fading and the error curve as tables of quantiles, so that a draw costs one look-up.
//!
//! With 4,096 quantiles, fades rarer than one in 8,192 are cut off: 3.7 standard deviations for a
//! Gaussian. Fades of successive frames are independent, where real ones last seconds or hours.

use crate::plan::{Channel, Fading};
use crate::units::Db;

const BITS: u32 = 12;
const QUANTILES: usize = 1 << BITS;

/// These are the quantiles of fading and of the error curve, as linear factors in rising order.
pub struct Fades {
    fade: [f32; QUANTILES],
    error_curve: [f32; QUANTILES],
}

fn shares() -> impl Iterator<Item = f64> {
    (0..QUANTILES).map(|index| (index as f64 + 0.5) / QUANTILES as f64)
}

/// The quantiles of a density over `low..high`, which need not be normalised.
fn quantiles(low: f64, high: f64, density: impl Fn(f64) -> f64) -> Vec<f64> {
    const STEPS: usize = 2000;
    let step = (high - low) / STEPS as f64;
    let mut below = vec![0.0];
    for index in 0..STEPS {
        below.push(below[index] + density(low + (index as f64 + 0.5) * step));
    }
    let quantile = |share: f64| {
        let wanted = share * below[STEPS];
        let index = below.partition_point(|&mass| mass < wanted) - 1;
        low + step * (index as f64 + (wanted - below[index]) / (below[index + 1] - below[index]))
    };
    shares().map(quantile).collect()
}

/// Evenly likely gains, which in dB are normal with this standard deviation.
pub fn normal_gains(deviation: Db) -> Vec<f32> {
    let deviates = quantiles(-6.0, 6.0, |x| libm::exp(-x * x / 2.0));
    deviates.into_iter().map(|deviate| Db(deviate * deviation.0).ratio() as f32).collect()
}

/// Power with a mean of one; `k` is the steady part over the scattered part.
fn rician(k: f64) -> Vec<f64> {
    // The Bessel function as its integral over the scattered part's phase, which cannot overflow.
    let phases: Vec<f64> =
        (0..64).map(|step| libm::cos((f64::from(step) + 0.5) * std::f64::consts::PI / 64.0)).collect();
    let steady = k.sqrt();
    let density = |amplitude: f64| {
        let term = |cos: &f64| libm::exp(2.0 * amplitude * steady * cos - amplitude * amplitude - k);
        amplitude * phases.iter().map(term).sum::<f64>()
    };
    quantiles((steady - 4.5).max(0.0), steady + 4.5, density)
        .into_iter()
        .map(|amplitude| amplitude * amplitude / (k + 1.0))
        .collect()
}

impl Fades {
    pub fn new(channel: &Channel) -> Self {
        let fade: Vec<f64> = match channel.fading {
            Fading::Gaussian => normal_gains(channel.fading_db).into_iter().map(f64::from).collect(),
            Fading::Rayleigh => shares().map(|share| -libm::log(1.0 - share)).collect(),
            Fading::Rician => rician(channel.rician_k_db.ratio()),
        };
        let error_curve: Vec<f64> =
            shares().map(|share| Db(channel.error_curve_db.0 * libm::log(share / (1.0 - share))).ratio()).collect();
        Self {
            fade: std::array::from_fn(|index| fade[index] as f32),
            error_curve: std::array::from_fn(|index| error_curve[index] as f32),
        }
    }

    pub fn is_steady(&self) -> bool {
        self.fade[0] == 1.0 && self.error_curve[0] == 1.0
    }

    /// The factor on a signal's mean power.
    #[inline(always)]
    pub fn fade(&self, draw: u64) -> f32 {
        self.fade[(draw >> (64 - BITS)) as usize]
    }

    /// A frame decodes if its power times this reaches the floor, which makes the curve logistic.
    #[inline(always)]
    pub fn error_curve(&self, draw: u64) -> f32 {
        self.error_curve[(draw >> (64 - 2 * BITS)) as usize % QUANTILES]
    }

    /// The mean power below which fewer than about one frame in a thousand decodes.
    pub fn faintest_decodable(&self) -> f32 {
        let rare = QUANTILES - QUANTILES / 1000;
        let uncommon = QUANTILES - QUANTILES / 40;
        1.0 / self.fade[rare].max(self.error_curve[rare]).max(self.fade[uncommon] * self.error_curve[uncommon])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chance(channel: &Channel, margin_db: f64) -> f64 {
        let fades = Fades::new(channel);
        let mean_power = Db(margin_db).ratio() as f32;
        let failing =
            |fade: &f32| fades.error_curve.partition_point(|error_curve| mean_power * fade * error_curve < 1.0);
        1.0 - fades.fade.iter().map(failing).sum::<usize>() as f64 / (QUANTILES * QUANTILES) as f64
    }

    #[test]
    fn decoding_follows_each_distribution() {
        let hard = Channel { fading_db: Db(0.0), error_curve_db: Db(0.0), ..Channel::default() };
        let cases = [
            (hard.clone(), 0.0, 1.0),
            (hard.clone(), -0.01, 0.0),
            // Φ(1), the logistic function at 1, and exp(-0.1).
            (Channel { fading_db: Db(4.0), ..hard.clone() }, 4.0, 0.8413),
            (Channel { error_curve_db: Db(2.0), ..hard.clone() }, 2.0, 0.7311),
            (Channel { fading: Fading::Rayleigh, ..hard.clone() }, 10.0, 0.9048),
            // From scipy.stats.ncx2.sf(22 * 10 ** -0.3, 2, 20).
            (Channel { fading: Fading::Rician, ..hard.clone() }, 3.0, 0.9002),
        ];
        for (channel, margin_db, expected) in cases {
            assert!(
                (chance(&channel, margin_db) - expected).abs() < 5e-4,
                "{channel:?}: {}",
                chance(&channel, margin_db)
            );
        }
    }
}
