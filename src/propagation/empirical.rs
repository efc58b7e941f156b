//! Models that need no terrain: loss as a straight line in the logarithm of distance.
//!
//! - Free space: ITU-R P.525.
//! - Log-distance: free space to one metre, then ten times the exponent in dB per decade.
//! - Hata (1980) for a medium city and its suburbs: 150-1,500 MHz, 1-20 km, one antenna 30-200 m
//!   high and the other 1-10 m.
//! - COST-231 Hata for a medium city: the same, but for 1,500-2,000 MHz.
//! - Indoor: ITU-R P.1238 for one floor of an office at 900 MHz, up to about 100 m.
//!
//! They give the median for a kind of place and know nothing of the hill in the way. None is
//! allowed to fall below free space.

use libm::log10;

use crate::units::{Db, Metres};

/// This is a path loss that rises by a fixed number of dB for each decade of distance.
#[derive(Clone, Copy, Debug)]
pub struct LossLine {
    at_1m: Db,
    per_decade: Db,
    free_space_at_1m: Db,
}

pub fn free_space_at_1m(frequency_mhz: f64) -> Db {
    Db(20.0 * log10(frequency_mhz) - 27.55)
}

impl LossLine {
    fn new(frequency_mhz: f64, at_1m: f64, per_decade: f64) -> Self {
        Self { at_1m: Db(at_1m), per_decade: Db(per_decade), free_space_at_1m: free_space_at_1m(frequency_mhz) }
    }

    pub fn log_distance(frequency_mhz: f64, exponent: f64) -> Self {
        Self::new(frequency_mhz, free_space_at_1m(frequency_mhz).0, 10.0 * exponent)
    }

    pub fn indoor(frequency_mhz: f64) -> Self {
        Self::new(frequency_mhz, 20.0 * log10(frequency_mhz) - 28.0, 33.0)
    }

    pub fn hata_urban(frequency_mhz: f64, heights: [Metres; 2]) -> Self {
        Self::hata(frequency_mhz, heights, 69.55 + 26.16 * log10(frequency_mhz))
    }

    pub fn hata_suburban(frequency_mhz: f64, heights: [Metres; 2]) -> Self {
        let urban = Self::hata_urban(frequency_mhz, heights);
        Self { at_1m: urban.at_1m - Db(2.0 * log10(frequency_mhz / 28.0).powi(2) + 5.4), ..urban }
    }

    pub fn cost_231(frequency_mhz: f64, heights: [Metres; 2]) -> Self {
        Self::hata(frequency_mhz, heights, 46.3 + 33.9 * log10(frequency_mhz))
    }

    /// The higher antenna plays the base station. The mobile's gain is linear in its height and
    /// runs away above the model's 10 m, so it stops there.
    fn hata(frequency_mhz: f64, [first, second]: [Metres; 2], by_frequency: f64) -> Self {
        let log_base = log10(first.0.max(second.0));
        let mobile = first.0.min(second.0).min(10.0);
        let log_frequency = log10(frequency_mhz);
        let mobile_gain = (1.1 * log_frequency - 0.7) * mobile - (1.56 * log_frequency - 0.8);
        let per_decade = 44.9 - 6.55 * log_base;
        Self::new(frequency_mhz, by_frequency - 13.82 * log_base - mobile_gain - 3.0 * per_decade, per_decade)
    }

    pub fn loss(&self, distance: Metres) -> Db {
        let decades = log10(distance.0.max(1.0));
        Db((self.at_1m.0 + self.per_decade.0 * decades).max(self.free_space_at_1m.0 + 20.0 * decades))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_match_worked_examples() {
        let heights = [Metres(30.0), Metres(1.5)];
        let cases = [
            // Textbook forms for a 30 m mast: 126.4 + 35.2 log d, 9.9 dB less in suburbs, and 136.2 at 1,800 MHz.
            (LossLine::hata_urban(900.0, heights), 1000.0, 126.4),
            (LossLine::hata_urban(900.0, heights), 10_000.0, 161.6),
            (LossLine::hata_suburban(900.0, heights), 1000.0, 116.5),
            (LossLine::cost_231(1800.0, heights), 1000.0, 136.2),
            (LossLine::log_distance(868.0, 2.0), 50_000.0, 125.2),
            (LossLine::log_distance(868.0, 3.0), 1000.0, 121.2),
            (LossLine::indoor(900.0), 10.0, 64.1),
            (LossLine::hata_urban(900.0, heights), 1.0, 31.5),
        ];
        for (line, metres, expected) in cases {
            let loss = line.loss(Metres(metres)).0;
            assert!((loss - expected).abs() < 0.06, "{line:?} at {metres} m: {loss}");
        }
    }
}
