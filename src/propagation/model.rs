//! The choice among the path-loss models. Each one's module gives its source, range and limits.

use super::clutter::{Basis, Obstacles, Surroundings, fall_of, surroundings_loss};
use super::delta_bullington::DeltaBullington;
use super::empirical::LossLine;
use super::itm::{self, Climate, Itm};
use crate::choice::choice;
use crate::geo::{LatLon, Ray};
use crate::terrain::{Profile, Sampler, Terrain};
use crate::units::{Db, Metres};

/// Inside a fixed range every signal has this loss: plenty of margin, and no capture.
const FIXED_RANGE_LOSS: Db = Db(100.0);
/// A long path is first tried on one sample in this many, which settles most hopeless ones.
const COARSE_STRIDE: usize = 8;
/// That is worth doing for a path of more samples than this.
const MIN_SAMPLES_FOR_COARSE_PASS: f64 = 128.0;
/// Those samples fall between the full profile's, so they may catch a crest that it misses.
const COARSE_ALLOWANCE: Db = Db(2.0);

choice! {
    /// This names one of the published path-loss models.
    pub enum ModelKind {
        DeltaBullington = ("delta-bullington", "Delta-Bullington (terrain)"),
        Itm = ("itm", "Longley-Rice (terrain)"),
        FreeSpace = ("free-space", "Free space"),
        LogDistance = ("log-distance", "Log-distance"),
        HataUrban = ("hata-urban", "Hata, urban"),
        HataSuburban = ("hata-suburban", "Hata, suburban"),
        Cost231 = ("cost-231", "COST-231"),
        Indoor = ("indoor", "Indoor"),
        FixedRange = ("fixed-range", "Fixed range"),
    }
}

/// This is a propagation model with its parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    pub kind: ModelKind,
    /// For log-distance.
    pub exponent: f64,
    /// For fixed range.
    pub fixed_range: Metres,
    /// For Longley-Rice.
    pub climate: Climate,
    /// Added to every loss.
    pub excess: Db,
    /// Multiplies the height of surroundings that nobody has entered.
    pub surroundings_scale: f64,
}

/// An end of a path is an antenna's height and what stands round it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    /// Above the ground.
    pub height: Metres,
    pub surroundings: Surroundings,
}

/// This is a path's loss without clutter, with the geometry that the clutter loss depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BareLoss {
    pub loss: Db,
    /// The part of that which is due to the ground. It is zero under a model that knows no terrain.
    pub ground: Db,
    pub length: Metres,
    /// How steeply the ground falls away from each end.
    pub falls: [f32; 2],
}

impl BareLoss {
    fn over(profile: &Profile, frequency_mhz: f64, loss: Db) -> Self {
        let length = profile.length();
        let heights = profile.heights.iter().copied();
        let step = profile.step.0 as f32;
        let metres = length.0 as f32;
        Self {
            loss,
            ground: loss - LossLine::log_distance(frequency_mhz, 2.0).loss(length),
            length,
            falls: [fall_of(heights.clone(), step, metres), fall_of(heights.rev(), step, metres)],
        }
    }

    pub(super) fn without_terrain(loss: Db, length: Metres) -> Self {
        Self { loss, ground: Db(0.0), length, falls: [0.0; 2] }
    }
}

/// A terminal is one end of a path at a known position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terminal {
    pub position: LatLon,
    pub end: End,
    unit_vector: [f64; 3],
    step: Metres,
}

impl Terminal {
    pub fn new(terrain: &Terrain, position: LatLon, end: End) -> Self {
        Self { position, end, unit_vector: position.unit_vector(), step: terrain.step_at(position) }
    }

    pub fn unit_vector(&self) -> [f64; 3] {
        self.unit_vector
    }

    /// The square of the straight distance, on a sphere of radius one.
    pub(crate) fn squared_chord_to(&self, other: &Self) -> f64 {
        (0..3).map(|axis| (self.unit_vector[axis] - other.unit_vector[axis]).powi(2)).sum()
    }

    pub(super) fn step(&self) -> Metres {
        self.step
    }
}

impl Model {
    pub(crate) fn needs_terrain(&self) -> bool {
        matches!(self.kind, ModelKind::DeltaBullington | ModelKind::Itm)
    }

    /// The loss as a function of distance, for the models that need no terrain.
    pub(super) fn by_distance(&self, frequency_mhz: f64, heights: [Metres; 2]) -> impl Fn(Metres) -> Db + use<> {
        let line = match self.kind {
            ModelKind::LogDistance => LossLine::log_distance(frequency_mhz, self.exponent),
            ModelKind::HataUrban => LossLine::hata_urban(frequency_mhz, heights),
            ModelKind::HataSuburban => LossLine::hata_suburban(frequency_mhz, heights),
            ModelKind::Cost231 => LossLine::cost_231(frequency_mhz, heights),
            ModelKind::Indoor => LossLine::indoor(frequency_mhz),
            _ => LossLine::log_distance(frequency_mhz, 2.0),
        };
        let fixed_range = (self.kind == ModelKind::FixedRange).then_some(self.fixed_range);
        move |distance| match fixed_range {
            Some(range) if distance <= range => FIXED_RANGE_LOSS,
            Some(_) => Db(f64::INFINITY),
            None => line.loss(distance),
        }
    }

    /// A model that knows no terrain knows no land cover either, and counts only surroundings that were entered.
    pub fn counts(&self, surroundings: Surroundings) -> bool {
        self.needs_terrain() || surroundings.basis == Basis::Entered
    }

    pub(crate) fn obstacles(&self, end: End, fall: f32) -> Obstacles {
        let scale = match end.surroundings.basis {
            _ if !self.counts(end.surroundings) => 0.0,
            Basis::Entered => 1.0,
            Basis::LandCover | Basis::Assumed => self.surroundings_scale,
        };
        Obstacles { antenna_height: end.height, mean_height: Metres(scale * end.surroundings.mean_height().0), fall }
    }

    /// The published model alone, over a known profile.
    pub(crate) fn bare_loss_over(&self, profile: &Profile, frequency_mhz: f64, heights: [Metres; 2]) -> BareLoss {
        let over_terrain = |loss| BareLoss::over(profile, frequency_mhz, loss);
        match self.kind {
            ModelKind::DeltaBullington => over_terrain(DeltaBullington::standard(frequency_mhz).loss(profile, heights)),
            ModelKind::Itm => over_terrain(self.itm(frequency_mhz).loss(profile, heights)),
            _ => {
                BareLoss::without_terrain(self.by_distance(frequency_mhz, heights)(profile.length()), profile.length())
            }
        }
    }

    /// What the surroundings of both ends add to a path.
    pub(crate) fn surroundings_loss(&self, bare: &BareLoss, frequency_mhz: f64, ends: [End; 2]) -> Db {
        let obstacles = [0, 1].map(|end| self.obstacles(ends[end], bare.falls[end]));
        surroundings_loss(frequency_mhz, obstacles, bare.ground, bare.length)
    }

    pub(crate) fn whole_loss(&self, bare: &BareLoss, frequency_mhz: f64, ends: [End; 2]) -> Db {
        bare.loss + self.surroundings_loss(bare, frequency_mhz, ends) + self.excess
    }

    /// The whole loss over a known profile.
    pub(crate) fn loss_over(&self, profile: &Profile, frequency_mhz: f64, ends: [End; 2]) -> Db {
        let bare = self.bare_loss_over(profile, frequency_mhz, ends.map(|end| end.height));
        self.whole_loss(&bare, frequency_mhz, ends)
    }

    pub(super) fn itm(&self, frequency_mhz: f64) -> Itm {
        Itm::new(&itm::Conditions { freq_mhz: frequency_mhz, climate: self.climate, ..Default::default() })
    }

    /// Why the model's answer for such a path is an extrapolation, if it is one.
    pub(crate) fn caution(
        &self,
        frequency_mhz: f64,
        distance: Metres,
        [first, second]: [Metres; 2],
    ) -> Option<&'static str> {
        let low = first.0.min(second.0);
        let high = first.0.max(second.0);
        let outside = |value: f64, from: f64, to: f64, text| (!(from..=to).contains(&value)).then_some(text);
        let hata = || {
            outside(distance.km(), 1.0, 20.0, "the Hata models were fitted for 1 to 20 km")
                .or(outside(high, 30.0, 200.0, "the Hata models need one antenna 30 to 200 m high"))
                .or(outside(low, 1.0, 10.0, "the Hata models need one antenna 1 to 10 m high"))
        };
        match self.kind {
            ModelKind::DeltaBullington => outside(
                distance.km(),
                0.25,
                3000.0,
                "delta-Bullington is meant for 250 m and more",
            )
            .or(outside(low, 1.0, 3000.0, "delta-Bullington is meant for antennas at least 1 m high")),
            ModelKind::Itm => outside(distance.km(), 1.0, 1000.0, "Longley-Rice is meant for 1 to 1,000 km")
                .or(outside(low, 1.0, 1000.0, "Longley-Rice is meant for antennas at least 1 m high")),
            ModelKind::HataUrban | ModelKind::HataSuburban => {
                outside(frequency_mhz, 150.0, 1500.0, "Hata was fitted for 150 to 1,500 MHz").or_else(hata)
            }
            ModelKind::Cost231 => {
                outside(frequency_mhz, 1500.0, 2000.0, "COST-231 was fitted for 1,500 to 2,000 MHz").or_else(hata)
            }
            ModelKind::Indoor => outside(distance.0, 0.0, 100.0, "the indoor model is meant for up to 100 m")
                .or(outside(frequency_mhz, 800.0, 1000.0, "the indoor model's slope was measured at 900 MHz")),
            ModelKind::FreeSpace | ModelKind::LogDistance | ModelKind::FixedRange => None,
        }
    }
}

/// This calculator works out the loss of one path after another, reusing its buffers.
pub struct Paths<'a> {
    model: Model,
    sampler: Sampler<'a>,
    profile: Profile,
    diffraction: Option<(f64, DeltaBullington)>,
}

impl<'a> Paths<'a> {
    pub fn new(model: Model, terrain: &'a Terrain) -> Self {
        Self { model, sampler: Sampler::new(terrain), profile: Profile::default(), diffraction: None }
    }

    /// `None` if terrain is missing. A loss above `of_interest` may be understated, but not to below it.
    pub fn loss(&mut self, frequency_mhz: f64, from: &Terminal, to: &Terminal, of_interest: Db) -> Option<Db> {
        let bare = self.bare_loss(frequency_mhz, from, to, of_interest - self.model.excess)?;
        if bare.loss + self.model.excess > of_interest {
            return Some(bare.loss + self.model.excess);
        }
        Some(self.model.whole_loss(&bare, frequency_mhz, [from.end, to.end]))
    }

    /// The same for the published model alone.
    pub(crate) fn bare_loss(
        &mut self,
        frequency_mhz: f64,
        from: &Terminal,
        to: &Terminal,
        of_interest: Db,
    ) -> Option<BareLoss> {
        let (ray, length) = Ray::between(from.unit_vector, to.unit_vector);
        let heights = [from.end.height, to.end.height];
        let step = Metres(from.step.0.min(to.step.0));
        if !self.model.needs_terrain() {
            return Some(BareLoss::without_terrain(self.model.by_distance(frequency_mhz, heights)(length), length));
        }
        if self.model.kind == ModelKind::Itm {
            let is_known = self.sampler.profile(from.position, &ray, length, step, &mut self.profile);
            return is_known.then(|| self.model.bare_loss_over(&self.profile, frequency_mhz, heights));
        }
        let model = match self.diffraction {
            Some((known_mhz, model)) if known_mhz == frequency_mhz => model,
            _ => DeltaBullington::standard(frequency_mhz),
        };
        self.diffraction = Some((frequency_mhz, model));
        if of_interest.0.is_finite() && length.0 > step.0 * MIN_SAMPLES_FOR_COARSE_PASS {
            if !self.sampler.profile(
                from.position,
                &ray,
                length,
                Metres(step.0 * COARSE_STRIDE as f64),
                &mut self.profile,
            ) {
                return None;
            }
            let lower_bound = model.min_loss(&self.profile, heights) - COARSE_ALLOWANCE;
            if lower_bound > of_interest {
                return Some(BareLoss::without_terrain(lower_bound, length));
            }
        }
        let is_known = self.sampler.profile(from.position, &ray, length, step, &mut self.profile);
        is_known.then(|| BareLoss::over(&self.profile, frequency_mhz, model.loss(&self.profile, heights)))
    }
}
