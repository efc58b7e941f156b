//! Reduces a profile to the handful of numbers that the model works from. Metres and radians.

use libm::exp;

use crate::simd::{self, Lanes, Level, Select, SimdBase, SimdFloat, WIDTH, dispatch};
use crate::terrain::Profile;

/// The ground is resampled so that at most this many samples lie beyond each decile.
const MAX_TAIL: usize = 25;
const MAX_SAMPLES: usize = 10 * MAX_TAIL - 5;
const RESIDUAL_STEPS_PER_METRE: f32 = 4096.0;

/// This is a terrain profile reduced to the parameters of the Longley-Rice model.
pub struct Geometry {
    pub length: f64,
    pub surface_refractivity: f64,
    pub earth_radius: f64,
    /// Δh: the spread between the terrain's first and last deciles on a long path.
    pub irregularity: f64,
    pub ends: [End; 2],
}

/// This is one antenna of a path, with its effective height and its radio horizon.
#[derive(Clone, Copy)]
pub struct End {
    pub mast: f64,
    pub effective_height: f64,
    pub horizon_distance: f64,
    pub horizon_angle: f64,
}

/// The share of the irregularity that shows over `distance`.
pub fn irregular_share(distance: f64) -> f64 {
    1.0 - 0.8 * exp(-distance / 50e3)
}

impl Geometry {
    pub fn new(profile: &Profile, masts: [f64; 2], sea_level_refractivity: f64) -> Self {
        let ground = &profile.heights[..];
        let step = profile.step.0;
        let length = profile.length().0;
        let last = ground.len() - 1;
        let middle = &ground[last / 10..=last - last / 10];
        let mean_height = sums(middle)[0] / middle.len() as f64 + f64::from(middle[0]);
        let surface_refractivity = sea_level_refractivity * exp(-mean_height / 9460.0);
        let earth_radius = 1.0 / (157e-9 * (1.0 - 0.04665 * exp(surface_refractivity / 179.3)));

        let mut ends = find_horizons(profile, masts, earth_radius);
        // The ground close to an antenna is left out of the fits.
        let foreground = ends.map(|end| (15.0 * end.mast).min(0.1 * end.horizon_distance));
        let from = foreground[0] / step;
        let to = (length - foreground[1]) / step;
        let irregularity = decile_spread(ground, from, to) / irregular_share((to - from) * step);

        let in_sight = ends[0].horizon_distance + ends[1].horizon_distance > 1.5 * length;
        let fitted = if in_sight {
            fit_line(ground, from, to)
        } else {
            [
                fit_line(ground, from, 0.9 * ends[0].horizon_distance / step)[0],
                fit_line(ground, (length - 0.9 * ends[1].horizon_distance) / step, to)[1],
            ]
        };
        for ((end, fitted), actual) in ends.iter_mut().zip(fitted).zip([ground[0], ground[last]]) {
            end.effective_height = end.mast + (f64::from(actual) - fitted).max(0.0);
        }
        let mut geometry = Self { length, surface_refractivity, earth_radius, irregularity, ends };
        if in_sight {
            geometry.estimate_horizons();
        }
        geometry
    }

    pub fn smooth_horizon(&self, end: &End) -> f64 {
        (2.0 * end.effective_height * self.earth_radius).sqrt()
    }

    /// In sight there are no real horizons, so those typical of such terrain stand in.
    fn estimate_horizons(&mut self) {
        let typical = |end: &End| {
            self.smooth_horizon(end) * exp(-0.07 * (self.irregularity / end.effective_height.max(5.0)).sqrt())
        };
        let shortfall = (self.length / (typical(&self.ends[0]) + typical(&self.ends[1]))).max(1.0);
        self.ends = self.ends.map(|end| {
            let end = End { effective_height: end.effective_height * shortfall * shortfall, ..end };
            let smooth = self.smooth_horizon(&end);
            let horizon_distance = typical(&end);
            let rise = 0.65 * self.irregularity * (smooth / horizon_distance - 1.0) - 2.0 * end.effective_height;
            End { horizon_distance, horizon_angle: rise / smooth, ..end }
        });
    }
}

fn find_horizons(profile: &Profile, masts: [f64; 2], earth_radius: f64) -> [End; 2] {
    let ground = &profile.heights;
    let step = profile.step.0;
    let last = profile.heights.len() - 1;
    let antennas = [f64::from(ground[0]) + masts[0], f64::from(ground[last]) + masts[1]];
    // Each lane keeps its steepest sample; those few are then compared at full precision.
    let shortlists = dispatch!(Level::new(), simd => {
        let mut steepest = [(Lanes::splat(simd, f32::MIN), Lanes::splat(simd, 0.0)); 2];
        let mut index = simd::counting(simd) + 1.0;
        let drop = (step * step / (2.0 * earth_radius)) as f32;
        for chunk in ground[1..last].chunks(WIDTH) {
            let height = simd::load_padded(simd, chunk, -1e30);
            for (side, steps) in [index, (-index + last as f32).max(1.0)].into_iter().enumerate() {
                let slope = (height - antennas[side] as f32) / steps - steps * drop;
                let (best, best_index) = steepest[side];
                steepest[side] = (best.max(slope), slope.simd_gt(best).select(index, best_index));
            }
            index += WIDTH as f32;
        }
        let last_inner = last as f32 - 1.0;
        let [(_, from_start), (_, from_end)] = steepest;
        [from_start.min(last_inner).trunc().to_array(), from_end.min(last_inner).trunc().to_array()]
    });
    [0, 1].map(|side| {
        let seen = |steps: usize, height: f64| {
            let distance = steps as f64 * step;
            let horizon_angle = (height - antennas[side]) / distance - distance / (2.0 * earth_radius);
            End { mast: masts[side], effective_height: masts[side], horizon_distance: distance, horizon_angle }
        };
        (shortlists[side].iter().map(|&index| index as usize).filter(|&index| index > 0))
            .map(|index| seen(if side == 0 { index } else { last - index }, ground[index].into()))
            .fold(
                seen(last, antennas[1 - side]),
                |best, next| if next.horizon_angle > best.horizon_angle { next } else { best },
            )
    })
}

/// Σh and Σh·(index − middle index), with h measured from the first of `heights`.
fn sums(heights: &[f32]) -> [f64; 2] {
    dispatch!(Level::new(), simd => {
        let mut plain = Lanes::splat(simd, 0.0);
        let mut weighted = Lanes::splat(simd, 0.0);
        let mut offset = simd::counting(simd) - (heights.len() - 1) as f32 / 2.0;
        for chunk in heights.chunks(WIDTH) {
            let height = simd::load_padded(simd, chunk, heights[0]) - heights[0];
            plain += height;
            weighted += height * offset;
            offset += WIDTH as f32;
        }
        [simd::sum(plain).into(), simd::sum(weighted).into()]
    })
}

/// A least-squares line through the samples that span `from..to`, evaluated at both ends of `ground`.
fn fit_line(ground: &[f32], from: f64, to: f64) -> [f64; 2] {
    let end = ground.len() - 1;
    let mut first = from as usize;
    let mut last = end - (end as f64 - to) as usize;
    if last <= first {
        first = first.saturating_sub(1);
        last = (last + 1).min(end);
    }
    let span = (last - first) as f64;
    let base = f64::from(ground[first]);
    let [plain, weighted] = sums(&ground[first..=last]);
    // The two end samples count half.
    let rise = f64::from(ground[last]) - base;
    let mean = base + (plain - rise / 2.0) / span;
    let slope = (weighted - rise * span / 4.0) * 12.0 / ((span * span + 2.0) * span);
    let middle = last as f64 - span / 2.0;
    [mean - slope * middle, mean + slope * (end as f64 - middle)]
}

/// The spread between the deciles of the ground from `from` to `to`, about its fitted line.
fn decile_spread(ground: &[f32], from: f64, to: f64) -> f64 {
    if to - from < 2.0 {
        return 0.0;
    }
    let tail = ((0.1 * (to - from + 8.0)) as usize).clamp(4, MAX_TAIL);
    let count = 10 * tail - 5;
    let mut buffer = [0.0_f32; MAX_SAMPLES];
    let resampled = &mut buffer[..count];
    let stride = (to - from) / (count - 1) as f64;
    for (index, sample) in resampled.iter_mut().enumerate() {
        let at = from + stride * f64::from(index as i32);
        let before = (at as i32).min(ground.len() as i32 - 2);
        let low = ground[before as usize];
        let high = ground[before as usize + 1];
        *sample = low + (high - low) * (at - f64::from(before)) as f32;
    }
    let [start, end] = fit_line(resampled, 0.0, (count - 1) as f64);
    let slope = ((end - start) / (count - 1) as f64) as f32;
    // As integers, which are selected faster than floats.
    let mut residuals = [0_i32; MAX_SAMPLES];
    for (index, (residual, sample)) in residuals.iter_mut().zip(resampled).enumerate() {
        *residual = ((*sample - start as f32 - slope * index as i32 as f32) * RESIDUAL_STEPS_PER_METRE) as i32;
    }
    let (_, &mut low, higher) = residuals[..count].select_nth_unstable(tail - 1);
    let (_, &mut high, _) = higher.select_nth_unstable(count - 2 * tail);
    f64::from(high - low) / f64::from(RESIDUAL_STEPS_PER_METRE)
}
