//! The loss from the trees and buildings round each antenna.
//!
//! Source: the height-gain loss of ITU-R P.2108, section 3.1, a knife edge across a street 27 m wide. Three things
//! differ, and `docs/how-it-works/accuracy.md` has the evidence for each.
//!
//! - Obstacles are not all one height. Theirs are taken to be spread exponentially, and the edge stands at their mean
//!   excess over the antenna. The loss therefore fades with height, and has no step at the roofs.
//! - Where the ground falls away along the path, the obstacles stand lower. Those that matter to a higher antenna
//!   are farther off, so a mast gains more from a summit than a handheld does.
//! - This loss and the ground's partly stand for the same thing, so they add as the root of the sum of their squares.
//!
//! Range: fitted at 868 to 916 MHz, from 250 m to 27 km, with antennas 1 to 17 m high and no land cover. The heights
//! for kinds of surroundings other than the typical one are scaled from those of the ITU, and are not measured.
//! Left out: anything along the path away from its ends.

use serde::Serialize;

use crate::choice::{Choice, choice};
use crate::simd::{Lanes, Level, Simd, SimdBase, SimdFloat, dispatch, exp2, log10};
use crate::terrain::Cover;
use crate::units::{Db, Metres};

/// The mean height of obstacles over the nominal height of the roofs or trees. Fitted.
const MEAN_OVER_NOMINAL: f64 = 0.78;
/// How many antenna heights away the obstacles that matter stand.
const DISTANCE_IN_HEIGHTS: f32 = 3.0;
/// The slope at an antenna is taken over this distance.
pub(super) const SLOPE_REACH_M: f32 = 75.0;
/// A shorter path meets fewer obstacles, in proportion.
const FULL_LOSS_FROM_M: f32 = 250.0;
/// P.2108's diffraction parameter for each metre of obstacle at 1 GHz, at small angles.
const EDGE_PER_METRE: f32 = 0.498;

choice! {
    /// Clutter is the kind of trees or buildings that stand round an antenna.
    pub enum Clutter {
        Auto = ("auto", "From land cover"),
        Open = ("open", "Open ground"),
        Rural = ("rural", "Rural (fields)"),
        Suburban = ("suburban", "Suburban"),
        Urban = ("urban", "Urban (city)"),
        Forest = ("forest", "Forest"),
    }
}

impl Clutter {
    /// What surroundings are taken to be where nothing is known.
    const TYPICAL: Self = Self::Suburban;

    pub(crate) fn of_cover(cover: Cover) -> Self {
        match cover {
            Cover::Trees => Self::Forest,
            Cover::BuiltUp => Self::Suburban,
            Cover::Fields => Self::Rural,
            Cover::Bare | Cover::Water => Self::Open,
        }
    }

    /// Of the roofs or trees.
    pub(crate) fn nominal_height(self) -> Metres {
        match self {
            Self::Auto => Self::TYPICAL.nominal_height(),
            Self::Open => Metres(0.0),
            Self::Rural => Metres(7.0),
            Self::Suburban => Metres(10.0),
            Self::Urban | Self::Forest => Metres(15.0),
        }
    }
}

choice! {
    /// The basis says how a site's surroundings are known.
    pub enum Basis {
        Entered = ("entered", "as entered"),
        LandCover = ("land_cover", "from land cover"),
        Assumed = ("assumed", "assumed"),
    }
}

/// The surroundings are the clutter round one antenna, and how that is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Surroundings {
    /// Never [`Clutter::Auto`].
    pub kind: Clutter,
    pub basis: Basis,
}

impl Surroundings {
    pub fn new(setting: Clutter, cover: Option<Cover>) -> Self {
        match (setting, cover) {
            (Clutter::Auto, Some(cover)) => Self { kind: Clutter::of_cover(cover), basis: Basis::LandCover },
            (Clutter::Auto, None) => Self { kind: Clutter::TYPICAL, basis: Basis::Assumed },
            (kind, _) => Self { kind, basis: Basis::Entered },
        }
    }

    pub(super) fn mean_height(self) -> Metres {
        Metres(MEAN_OVER_NOMINAL * self.kind.nominal_height().0)
    }
}

impl std::fmt::Display for Surroundings {
    /// "suburban (from land cover)".
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({})", self.kind.name(), self.basis.label())
    }
}

/// These are the heights and the slope that set the clutter loss at one antenna.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacles {
    pub antenna_height: Metres,
    pub mean_height: Metres,
    /// How steeply the ground falls away along the path.
    pub fall: f32,
}

impl Obstacles {
    pub fn loss(&self, frequency_mhz: f64) -> Db {
        let [mean_height, antenna_height] = [self.mean_height, self.antenna_height].map(|metres| metres.0 as f32);
        let loss = dispatch!(Level::new(), simd => {
            let mean_height = Lanes::splat(simd, mean_height);
            let fall = Lanes::splat(simd, self.fall);
            end_loss(frequency_mhz, mean_height, antenna_height, fall)[0]
        });
        Db(loss.into())
    }
}

/// The fall of ground whose heights are `step` apart, from the antenna outwards, on a path of this length.
pub(super) fn fall_of(mut heights: impl Iterator<Item = f32>, step: f32, length: f32) -> f32 {
    let reach = SLOPE_REACH_M.min(length / 2.0).max(0.01);
    let first = heights.next().unwrap_or_default();
    let mut there = first;
    let mut before = first;
    let mut steps_left = reach / step.max(0.01);
    for height in heights {
        there += (height - before) * steps_left.min(1.0);
        before = height;
        steps_left -= 1.0;
        if steps_left <= 0.0 {
            break;
        }
    }
    (first - there) / reach
}

/// The loss at one end of each path, on its own.
#[inline(always)]
pub(super) fn end_loss<S: Simd>(frequency_mhz: f64, mean_height: Lanes<S>, antenna: f32, fall: Lanes<S>) -> Lanes<S> {
    let over_their_feet = (fall.max(0.0) * DISTANCE_IN_HEIGHTS + 1.0) * antenna;
    let excess = mean_height * exp2(over_their_feet / mean_height.max(0.01) * -std::f32::consts::LOG2_E);
    let shifted = excess * (EDGE_PER_METRE * (frequency_mhz as f32 / 1000.0).sqrt()) - 0.1;
    // The knife edge's loss, less that of a grazing one.
    (log10((shifted * shifted + 1.0).sqrt() + shifted) * 20.0 + 0.867).max(0.0)
}

/// What the loss at both `ends` adds to that of paths which lose `ground` over free space.
#[inline(always)]
pub(super) fn added_loss<S: Simd>(ground: Lanes<S>, ends: Lanes<S>, length: Lanes<S>) -> Lanes<S> {
    let ground = ground.max(0.0);
    let ends = ends * (length / FULL_LOSS_FROM_M).min(1.0);
    (ground * ground + ends * ends).sqrt() - ground
}

/// The same for one path.
pub fn surroundings_loss(frequency_mhz: f64, ends: [Obstacles; 2], ground: Db, length: Metres) -> Db {
    if ends.iter().all(|end| end.mean_height.0 == 0.0) {
        return Db(0.0);
    }
    let ends = (ends[0].loss(frequency_mhz) + ends[1].loss(frequency_mhz)).0 as f32;
    let loss = dispatch!(Level::new(), simd => {
        let ground = Lanes::splat(simd, ground.0 as f32);
        let length = Lanes::splat(simd, length.0 as f32);
        added_loss(ground, Lanes::splat(simd, ends), length)[0]
    });
    Db(loss.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(kind: Clutter, antenna_m: f64, fall: f32) -> Obstacles {
        let mean_height = Surroundings::new(kind, None).mean_height();
        Obstacles { antenna_height: Metres(antenna_m), mean_height, fall }
    }

    #[test]
    fn the_loss_matches_a_worked_case() {
        // 7 m among obstacles of 7.8 m at 910 MHz: excess 3.179 m, ν = 1.510, J(ν) = 16.84 dB, less 6.03.
        assert!((among(Clutter::Suburban, 7.0, 0.0).loss(910.0).0 - 10.81).abs() < 0.02);
    }

    #[test]
    fn the_loss_fades_with_height_and_has_no_step() {
        let losses: Vec<f64> = (1..=60).map(|m| among(Clutter::Auto, m.into(), 0.0).loss(868.0).0).collect();
        assert!(losses.array_windows().all(|[low, high]| (0.0..1.1).contains(&(low - high))), "{losses:?}");
        assert!(losses[0] > 15.0 && losses[9] > 6.0 && losses[39] < 0.3);
    }

    #[test]
    fn open_ground_costs_nothing_and_a_summit_helps_a_mast_more_than_a_handheld() {
        assert_eq!(among(Clutter::Open, 1.5, 0.0).loss(868.0), Db(0.0));
        let gain = |m| (among(Clutter::Rural, m, 0.0).loss(868.0) - among(Clutter::Rural, m, 0.3).loss(868.0)).0;
        assert!(gain(6.0) > 2.0 * gain(1.5));
    }

    #[test]
    fn the_fall_is_read_75_m_out_whatever_the_step() {
        for step in [10.0, 30.0, 90.0] {
            let slope = (0..100).map(|index| 500.0 - 0.2 * step * index as f32);
            assert!((fall_of(slope, step, 900.0) - 0.2).abs() < 1e-4);
        }
    }
}
