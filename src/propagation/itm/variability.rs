//! From the reference attenuation to the loss not exceeded for given shares of time, places and
//! situations, by the climate curves of NBS Technical Note 101.

use serde::{Deserialize, Deserializer};

use super::Conditions;
use super::geometry::{Geometry, irregular_share};
use crate::choice::{Choice, choice};

choice! {
    /// This is one of the seven radio climates of the Longley-Rice model.
    pub enum Climate {
        Equatorial = ("equatorial", "Equatorial"),
        ContinentalSubtropical = ("continental-subtropical", "Continental subtropical"),
        MaritimeSubtropical = ("maritime-subtropical", "Maritime subtropical"),
        Desert = ("desert", "Desert"),
        ContinentalTemperate = ("continental-temperate", "Continental temperate"),
        MaritimeTemperateLand = ("maritime-temperate-land", "Maritime temperate, land"),
        MaritimeTemperateSea = ("maritime-temperate-sea", "Maritime temperate, sea"),
    }
}

impl Climate {
    pub(super) fn from_code<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let climate = Self::ALL.get(usize::deserialize(deserializer)?.wrapping_sub(1));
        climate.copied().ok_or_else(|| serde::de::Error::custom("climate must be from 1 to 7"))
    }
}

/// Two levels in dB, then three distances in km.
type Curve = [f64; 5];

/// One row for each climate: the shift of the median, then the time spread below and above it.
#[rustfmt::skip]
const CURVES: [[Curve; 3]; 7] = [
    [[-9.67, 12.7, 144.9, 190.3, 133.8], [2.13, 159.5, 762.2, 123.6, 94.5], [2.11, 102.3, 636.9, 134.8, 95.6]],
    [[-0.62, 9.19, 228.9, 205.2, 143.6], [2.66, 7.67, 100.4, 172.5, 136.4], [6.87, 15.53, 138.7, 143.7, 98.6]],
    [[1.26, 15.5, 262.6, 185.2, 99.8], [6.11, 6.65, 138.2, 242.2, 178.6], [10.08, 9.60, 165.3, 225.7, 129.7]],
    [[-9.21, 9.05, 84.1, 101.1, 98.6], [1.98, 13.11, 139.1, 132.7, 193.5], [3.68, 159.3, 464.4, 93.1, 94.2]],
    [[-0.62, 9.19, 228.9, 205.2, 143.6], [2.68, 7.16, 93.7, 186.8, 133.5], [4.75, 8.12, 93.2, 135.9, 113.4]],
    [[-0.39, 2.86, 141.7, 315.9, 167.4], [6.86, 10.38, 187.8, 169.6, 108.9], [8.58, 13.97, 216.0, 152.0, 122.7]],
    [[3.15, 857.9, 2222.0, 164.8, 116.3], [8.51, 169.8, 609.8, 119.9, 106.6], [8.43, 8.19, 136.2, 188.5, 122.9]],
];

/// For each climate: how frequency scales the spread below and above the median, then the ratio
/// that ducting brings and the deviate at which it starts.
#[rustfmt::skip]
const SCALES: [([f64; 3], [f64; 3], f64, f64); 7] = [
    ([1.0, 0.0, 0.0], [1.0, 0.0, 0.0], 1.224, 1.282),
    ([1.0, 0.0, 0.0], [0.93, 0.31, 2.0], 0.801, 2.161),
    ([1.0, 0.0, 0.0], [1.0, 0.0, 0.0], 1.380, 1.282),
    ([1.0, 0.0, 0.0], [0.93, 0.19, 1.79], 1.0, 20.0),
    ([0.92, 0.25, 1.77], [0.93, 0.31, 2.0], 1.224, 1.282),
    ([1.0, 0.0, 0.0], [1.0, 0.0, 0.0], 1.518, 1.282),
    ([1.0, 0.0, 0.0], [1.0, 0.0, 0.0], 1.518, 1.282),
];

/// This holds the curves that turn the reference attenuation into the loss at the wanted percentiles.
pub struct Variability {
    wave_number: f64,
    scatter_distance: f64,
    median: Curve,
    time_spread: Curve,
    time_scale: f64,
    mdvar: u8,
    /// Standard normal deviates for time, location and situation.
    deviates: [f64; 3],
}

/// The deviate exceeded with this probability: Abramowitz and Stegun 26.2.23, as the model defines it.
fn deviate(percent: f64) -> f64 {
    let t = (-2.0 * libm::log(percent.min(100.0 - percent) / 100.0)).sqrt();
    let size =
        t - ((0.010_328 * t + 0.802_853) * t + 2.515_516) / (((0.001_308 * t + 0.189_269) * t + 1.432_788) * t + 1.0);
    if percent > 50.0 { -size } else { size }
}

fn evaluate([base, peak, onset, centre, width]: Curve, km: f64) -> f64 {
    let grown = (km / onset).powi(2);
    (base + peak / (1.0 + ((km - centre) / width).powi(2))) * grown / (1.0 + grown)
}

impl Variability {
    pub fn new(conditions: &Conditions) -> Self {
        let [time, location, situation] =
            [conditions.time_percent, conditions.location_percent, conditions.situation_percent].map(deviate);
        let deviates = match conditions.mdvar % 10 {
            0 => [situation; 3],
            1 => [time, situation, situation],
            2 => [time, time, situation],
            _ => [time, location, situation],
        };
        let wave_number = conditions.freq_mhz / 47.7;
        let [median, below, above] = CURVES[conditions.climate.index()];
        let (scale_below, scale_above, ducting, ducting_from) = SCALES[conditions.climate.index()];
        let by_frequency = |[base, peak, sharpness]: [f64; 3]| {
            base + peak / ((sharpness * libm::log(0.133 * wave_number)).powi(2) + 1.0)
        };
        let (time_spread, time_scale) = match deviates[0] {
            ..0.0 => (below, by_frequency(scale_below)),
            time if time <= ducting_from => (above, by_frequency(scale_above)),
            time => (above, by_frequency(scale_above) * (ducting + (1.0 - ducting) * ducting_from / time)),
        };
        let scatter_distance = libm::cbrt(575.7e12 / wave_number);
        Self { wave_number, scatter_distance, median, time_spread, time_scale, mdvar: conditions.mdvar, deviates }
    }

    pub fn apply(&self, path: &Geometry, reference: f64) -> f64 {
        let onset =
            path.ends.iter().map(|end| (18e6 * end.effective_height).sqrt()).sum::<f64>() + self.scatter_distance;
        let km = if path.length < onset { 130.0 * path.length / onset } else { 130.0 + (path.length - onset) / 1000.0 };

        let jaggedness = self.wave_number * path.irregularity * irregular_share(path.length);
        let by_time = evaluate(self.time_spread, km) * self.time_scale;
        let by_location = if self.mdvar % 20 >= 10 { 0.0 } else { 10.0 * jaggedness / (jaggedness + 13.0) };
        let by_situation = if self.mdvar >= 20 { 0.0 } else { 5.0 + 3.0 * libm::exp(-km / 100.0) };

        let [time, location, situation] = self.deviates;
        let time_shift = by_time * time;
        let location_shift = by_location * location;
        let variance = by_situation.powi(2)
            + time_shift.powi(2) / (7.8 + situation * situation)
            + location_shift.powi(2) / (24.0 + situation * situation);
        let (shift, pooled) = match self.mdvar % 10 {
            0 => (0.0, by_time.powi(2) + by_location.powi(2)),
            1 => (time_shift, by_location.powi(2)),
            2 => ((by_time.powi(2) + by_location.powi(2)).sqrt() * time, 0.0),
            _ => (time_shift + location_shift, 0.0),
        };
        let loss = reference - evaluate(self.median, km) - shift - (variance + pooled).sqrt() * situation;
        // Gains over free space are damped.
        if loss < 0.0 { loss * (29.0 - loss) / (29.0 - 10.0 * loss) } else { loss }
    }
}
