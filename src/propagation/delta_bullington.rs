//! Diffraction over terrain by the delta-Bullington method, with a troposcatter floor.
//!
//! Source: Recommendation ITU-R P.1812, section 4.3 (diffraction) and the troposcatter formula of
//! its sixth edition, section 4.4, at the median. Range: 30 MHz to 6 GHz, 0.25 to 3,000 km, antennas
//! 1 to 3,000 m above the ground. Left out: ducting, reflections, and anything standing on the
//! ground. Diffraction is checked against the ITU reference code to 0.01 dB, not against radios.
//!
//! Everything works on sixteen lanes. For one path the lanes first hold sixteen points of its
//! profile; for a coverage sweep they hold sixteen paths.

use super::{EFFECTIVE_EARTH_RADIUS, Polarization, wavelength};
use crate::simd::{
    self, Lanes, Level, Select, Simd, SimdBase, SimdFloat, SimdMask, WIDTH, dispatch, exp2, log2, log10, power,
};
use crate::terrain::Profile;
use crate::units::{Db, Metres};

/// Relative permittivity and conductivity in S/m.
const LAND: (f64, f64) = (22.0, 0.003);
const SEA: (f64, f64) = (80.0, 5.0);
/// Sea-level refractivity in N-units, a temperate median.
const REFRACTIVITY: f64 = 325.0;
/// A height that nothing can be below, for lanes that hold no point.
pub(super) const NO_GROUND: f32 = -1e6;

/// This is the delta-Bullington model, set up for one frequency, polarization and kind of ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeltaBullington {
    ghz: f32,
    wavelength: f32,
    earth_radius: f32,
    sea_fraction: f32,
    /// The part of the admittance factor K that the ground sets, for land and for sea.
    admittance: [f32; 2],
    free_space_at_1m: f32,
    troposcatter_at_1m: f32,
}

/// A chord is the straight line between two antennas. Heights are above the ground at its start.
#[derive(Clone, Copy)]
pub(super) struct Chord<S: Simd> {
    pub length: Lanes<S>,
    pub start: Lanes<S>,
    pub slope: Lanes<S>,
}

/// This keeps how far the points seen so far rise above a chord, as maximum heights and slopes.
#[derive(Clone, Copy)]
pub(super) struct Obstruction<S: Simd> {
    /// On a flat earth: the height, and the slopes from the start and the end.
    flat: [Lanes<S>; 3],
    /// On the curved earth: the slopes from the start and the end, and the signed square of the
    /// height over the product of the two distances.
    curved: [Lanes<S>; 3],
}

/// A summary holds all that the method needs to know of a path.
pub(super) struct Summary<S: Simd> {
    pub chord: Chord<S>,
    pub obstruction: Obstruction<S>,
    pub intervals: Lanes<S>,
    pub end_ground: Lanes<S>,
    /// Sums over the inner samples of height, and of height times index.
    pub sums: [Lanes<S>; 2],
}

impl<S: Simd> Obstruction<S> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let lowest = [Lanes::splat(simd, -1e12); 3];
        Self { flat: lowest, curved: lowest }
    }

    #[inline(always)]
    pub fn add(&mut self, model: &DeltaBullington, chord: &Chord<S>, distance: Lanes<S>, height: Lanes<S>) {
        let remaining = (chord.length - distance).max(0.01);
        let product = distance * remaining;
        let per_product = product.recip();
        let per_distance = remaining * per_product;
        let per_remaining = distance * per_product;
        let above = height - chord.start - chord.slope * distance;
        let bulged = above + product * (0.5 / model.earth_radius);
        let Self { flat, curved } = self;
        *flat = [flat[0].max(above), flat[1].max(above * per_distance), flat[2].max(above * per_remaining)];
        *curved = [
            curved[0].max(bulged * per_distance),
            curved[1].max(bulged * per_remaining),
            curved[2].max(bulged * bulged.abs() * per_product),
        ];
    }

    /// Whether some lane's chord passes clear of every point so far.
    #[inline(always)]
    pub fn any_in_sight(&self) -> bool {
        self.curved[0].simd_lt(0.0).any_true()
    }

    /// Merges lanes that hold points of one path.
    #[inline(always)]
    fn merge_lanes(&mut self) {
        for lanes in self.flat.iter_mut().chain(&mut self.curved) {
            *lanes = Lanes::splat(lanes.simd, lanes.reduce_max());
        }
    }
}

impl DeltaBullington {
    /// For vertical antennas over land in the standard atmosphere. Above 400 MHz the kind of ground
    /// makes no difference to antennas at head height or higher.
    pub fn standard(frequency_mhz: f64) -> Self {
        Self::new(frequency_mhz, EFFECTIVE_EARTH_RADIUS, Polarization::Vertical, 0.0)
    }

    pub fn new(frequency_mhz: f64, earth_radius: Metres, polarization: Polarization, sea_fraction: f64) -> Self {
        let ghz = frequency_mhz / 1000.0;
        let admittance = [LAND, SEA].map(|(permittivity, conductivity)| {
            let loss = 18.0 * conductivity / ghz;
            let horizontal = 0.036 / libm::hypot(permittivity - 1.0, loss).sqrt();
            let by_polarization =
                if polarization == Polarization::Vertical { libm::hypot(permittivity, loss) } else { 1.0 };
            (horizontal * by_polarization) as f32
        });
        let by_frequency = 25.0 * libm::log10(ghz) - 2.5 * libm::log10(ghz / 2.0).powi(2);
        Self {
            ghz: ghz as f32,
            wavelength: wavelength(frequency_mhz).0 as f32,
            earth_radius: earth_radius.0 as f32,
            sea_fraction: sea_fraction as f32,
            admittance,
            free_space_at_1m: super::empirical::free_space_at_1m(frequency_mhz).0 as f32,
            troposcatter_at_1m: (190.1 + by_frequency - 60.0 - 0.15 * REFRACTIVITY) as f32,
        }
    }

    /// The loss on top of free space.
    pub fn diffraction(&self, profile: &Profile, heights: [Metres; 2]) -> Db {
        Db(dispatch!(Level::new(), simd => self.diffraction_of(&self.summarise(simd, profile, heights))[0]).into())
    }

    /// The whole loss: free space and diffraction, or troposcatter where that is less.
    pub fn loss(&self, profile: &Profile, heights: [Metres; 2]) -> Db {
        Db(dispatch!(Level::new(), simd => self.loss_of(&self.summarise(simd, profile, heights))[0]).into())
    }

    /// A loss that the path has at least, from a profile that holds only some of its samples.
    pub(super) fn min_loss(&self, partial: &Profile, heights: [Metres; 2]) -> Db {
        Db(dispatch!(Level::new(), simd => {
            let path = self.summarise(simd, partial, heights);
            self.with_free_space(&path, self.bullington(&path.chord, &path.obstruction))[0]
        })
        .into())
    }

    #[inline(always)]
    fn summarise<S: Simd>(&self, simd: S, profile: &Profile, heights: [Metres; 2]) -> Summary<S> {
        let ground = &profile.heights;
        let last = profile.heights.len() - 1;
        let length = profile.length().0.max(1.0) as f32;
        let end_ground = ground[last] - ground[0];
        let start = heights[0].0 as f32;
        let chord = Chord {
            length: Lanes::splat(simd, length),
            start: Lanes::splat(simd, start),
            slope: Lanes::splat(simd, (end_ground + heights[1].0 as f32 - start) / length),
        };
        let mut obstruction = Obstruction::none(simd);
        let mut sums = [Lanes::splat(simd, 0.0); 2];
        let mut index = simd::counting(simd) + 1.0;
        for chunk in ground[1..last].chunks(WIDTH) {
            let height = simd::load_padded(simd, chunk, ground[0]) - ground[0];
            sums = [sums[0] + height, sums[1] + height * index];
            let height = index.simd_lt(last as f32).select(height, Lanes::splat(simd, NO_GROUND));
            obstruction.add(self, &chord, index * (length / last as f32), height);
            index += WIDTH as f32;
        }
        obstruction.merge_lanes();
        Summary {
            chord,
            obstruction,
            intervals: Lanes::splat(simd, last as f32),
            end_ground: Lanes::splat(simd, end_ground),
            sums: [Lanes::splat(simd, simd::sum(sums[0])), Lanes::splat(simd, simd::sum(sums[1]))],
        }
    }

    #[inline(always)]
    pub(super) fn loss_of<S: Simd>(&self, path: &Summary<S>) -> Lanes<S> {
        self.with_free_space(path, self.diffraction_of(path))
    }

    #[inline(always)]
    fn with_free_space<S: Simd>(&self, path: &Summary<S>, diffraction: Lanes<S>) -> Lanes<S> {
        let [from_start, from_end, _] = path.obstruction.curved;
        let scatter_milliradians = (from_start + from_end).max(0.0) * 1000.0;
        let troposcatter = scatter_milliradians * 0.573 + self.troposcatter_at_1m;
        log10(path.chord.length) * 20.0 + troposcatter.min(diffraction + self.free_space_at_1m)
    }

    #[inline(always)]
    fn diffraction_of<S: Simd>(&self, path: &Summary<S>) -> Lanes<S> {
        let length = path.chord.length;
        let heights = effective_heights(path);
        let reflection = self.reflection_point(length, heights);

        // Of a smooth earth's samples, only those beside the two horizons and the point of least
        // clearance can be the most obstructive.
        let smooth = Chord { length, start: heights[0], slope: (heights[1] - heights[0]) / length };
        let horizons = [self.horizon(heights[0]), self.horizon(heights[1])];
        let mut obstruction = Obstruction::none(length.simd);
        let step = length / path.intervals;
        for distance in [horizons[0], length - horizons[1], reflection] {
            for after in [0.0, 1.0] {
                let index = ((distance / step).floor() + after).min(path.intervals - 1.0).max(1.0);
                obstruction.add(self, &smooth, index * step, Lanes::splat(length.simd, 0.0));
            }
        }
        let excess = self.spherical(length, heights, reflection) - self.bullington(&smooth, &obstruction);
        self.bullington(&path.chord, &path.obstruction) + excess.max(0.0)
    }

    #[inline(always)]
    fn horizon<S: Simd>(&self, height: Lanes<S>) -> Lanes<S> {
        (height * (2.0 * self.earth_radius)).sqrt()
    }

    /// Section 4.3.1: one knife edge where the two horizon rays cross, and an empirical correction.
    #[inline(always)]
    fn bullington<S: Simd>(&self, chord: &Chord<S>, obstruction: &Obstruction<S>) -> Lanes<S> {
        let [from_start, from_end, in_sight] = obstruction.curved;
        let signed_square = from_start.simd_lt(0.0).select(in_sight, from_start * from_end);
        let nu = (signed_square.abs() * chord.length * (2.0 / self.wavelength)).sqrt().copysign(signed_square);
        let shifted = nu.max(-1.0) - 0.1;
        let edge = log10((shifted * shifted + 1.0).sqrt() + shifted) * 20.0 + 6.9;
        let edge = nu.simd_gt(-0.78).select(edge, Lanes::splat(nu.simd, 0.0));
        edge - (exp2(edge * (-std::f32::consts::LOG2_E / 6.0)) - 1.0) * (chord.length * 0.02e-3 + 10.0)
    }

    /// Where a smooth earth comes closest to the ray. Newton's method on the cubic that section
    /// 4.3.2 solves by trigonometry; from zero it converges without overshooting.
    #[inline(always)]
    fn reflection_point<S: Simd>(&self, length: Lanes<S>, [first, second]: [Lanes<S>; 2]) -> Lanes<S> {
        let c = (first - second) / (first + second);
        let m = length * length / ((first + second) * (4.0 * self.earth_radius));
        let mut b = c / (m + 1.0);
        for _ in 0..6 {
            let mb2 = m * b * b;
            b -= ((mb2 - m - 1.0) * b + c) / (mb2 * 3.0 - m - 1.0);
        }
        length * (b + 1.0) * 0.5
    }

    /// Section 4.3.2: diffraction round a smooth earth, fading out as the ray clears it.
    #[inline(always)]
    fn spherical<S: Simd>(&self, length: Lanes<S>, heights: [Lanes<S>; 2], reflection: Lanes<S>) -> Lanes<S> {
        let simd = length.simd;
        let beyond = (length - reflection).max(1e-3);
        let curvature = 0.5 / self.earth_radius;
        let clearance = ((heights[0] - reflection * reflection * curvature) * beyond
            + (heights[1] - beyond * beyond * curvature) * reflection)
            / length;
        let needed = (reflection.max(1e-3) * beyond * self.wavelength / length).sqrt() * 0.552_007;
        let reach = length / (self.horizon(heights[0]) + self.horizon(heights[1]));
        let in_sight = reach.simd_lt(1.0);
        let share = in_sight.select((-clearance / needed + 1.0).max(0.0), Lanes::splat(simd, 1.0));
        if !share.simd_gt(0.0).any_true() {
            return share;
        }
        // In sight, the earth is shrunk until the ray just grazes it.
        let radius = (reach * reach).min(1.0) * self.earth_radius;
        let mut loss = self.first_term(self.admittance[0], length, heights, radius);
        if self.sea_fraction > 0.0 {
            loss += (self.first_term(self.admittance[1], length, heights, radius) - loss) * self.sea_fraction;
        }
        in_sight.select(loss.max(0.0) * share, loss)
    }

    /// Section 4.3.3: the first term of the residue series.
    #[inline(always)]
    fn first_term<S: Simd>(
        &self,
        admittance: f32,
        length: Lanes<S>,
        heights: [Lanes<S>; 2],
        radius: Lanes<S>,
    ) -> Lanes<S> {
        let root = exp2(log2(radius * (self.ghz / 1000.0)) * (-1.0 / 3.0));
        let k = (root * admittance).min(100.0);
        let k2 = k * k;
        let beta = ((k2 * 0.67 + 1.6) * k2 + 1.0) / ((k2 * 1.53 + 4.5) * k2 + 1.0);
        let x = beta * root * root * length * (21.88e-3 * self.ghz);
        let log_x = log10(x);
        let by_distance =
            x.simd_ge(1.6).select(log_x * 10.0 - x * 17.6 + 11.0, log_x * -20.0 - power(x, 1.425) * 5.6488);
        let min_gain = log10(k) * 20.0 + 2.0;
        let mut loss = -by_distance;
        for height in heights {
            let b = beta * beta * root * height * (0.9575 * self.ghz);
            let is_high = b.simd_gt(2.0);
            let above = (b - 1.1).max(0.9);
            let log = log10(is_high.select(above, b + b * b * b * 0.1));
            loss -= is_high.select(above.sqrt() * 17.6 - log * 5.0 - 8.0, log * 20.0).max(min_gain);
        }
        loss
    }
}

/// The antennas' heights above the smooth surface of Attachment 1, section 5.6.
#[inline(always)]
fn effective_heights<S: Simd>(path: &Summary<S>) -> [Lanes<S>; 2] {
    let n = path.intervals;
    let chord = &path.chord;
    let area = (path.sums[0] * 2.0 + path.end_ground) / n;
    let moment = (path.sums[1] * 6.0 + path.end_ground * (n * 3.0 - 1.0)) / (n * n);
    let [highest, from_start, from_end] = path.obstruction.flat;
    let lowering = highest.max(0.0) / (from_start + from_end).max(1e-12);
    let start = (area * 2.0 - moment - lowering * from_start).min(0.0);
    let end = (moment - area - lowering * from_end).min(path.end_ground);
    [(chord.start - start).max(0.01), (chord.start + chord.slope * chord.length - end).max(0.01)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flat(km: usize) -> Profile {
        Profile { step: Metres(50.0), heights: vec![0.0; 20 * km + 1] }
    }

    #[test]
    fn loss_over_flat_sea_matches_the_itu_code_until_troposcatter_takes_over() {
        let model = DeltaBullington::standard(868.0);
        let loss = |km| model.loss(&flat(km), [Metres(10.0), Metres(2.0)]).0;
        assert!((loss(20) - 151.5).abs() < 0.15, "{}", loss(20));
        // Diffraction alone would give 230 dB; Longley-Rice gives 188.6.
        assert!((loss(100) - 188.6).abs() < 5.0, "{}", loss(100));
    }

    #[test]
    fn a_clear_path_has_free_space_loss() {
        let loss = DeltaBullington::standard(868.0).loss(&flat(20), [Metres(300.0); 2]);
        assert!((loss.0 - 117.24).abs() < 0.01, "{loss:?}");
    }

    #[test]
    fn two_antennas_in_one_place_have_a_finite_loss() {
        let profile = Profile { step: Metres(0.0), heights: vec![7.0; 3] };
        let loss = DeltaBullington::standard(868.0).loss(&profile, [Metres(2.0); 2]);
        assert!((loss.0 - 31.2).abs() < 0.1, "{loss:?}");
    }
}
