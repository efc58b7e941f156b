//! The choice among the path-loss models. Each one's module gives its source, range and limits.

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
const SKIM: usize = 8;

choice! {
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

/// A propagation model with its parameters.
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
}

/// One end of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terminal {
    pub position: LatLon,
    /// Above the ground.
    pub height: Metres,
    unit_vector: [f64; 3],
    step: Metres,
}

impl Terminal {
    pub fn new(terrain: &Terrain, position: LatLon, height: Metres) -> Self {
        Self { position, height, unit_vector: position.unit_vector(), step: terrain.step_at(position) }
    }

    pub fn unit_vector(&self) -> [f64; 3] {
        self.unit_vector
    }

    pub(super) fn step(&self) -> Metres {
        self.step
    }
}

impl Model {
    pub fn needs_terrain(&self) -> bool {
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

    /// The loss over a known profile, under any model.
    pub fn loss_over(&self, profile: &Profile, frequency_mhz: f64, heights: [Metres; 2]) -> Db {
        self.excess
            + match self.kind {
                ModelKind::DeltaBullington => DeltaBullington::standard(frequency_mhz).loss(profile, heights),
                ModelKind::Itm => self.itm(frequency_mhz).loss(profile, heights),
                _ => self.by_distance(frequency_mhz, heights)(profile.length()),
            }
    }

    pub(super) fn itm(&self, frequency_mhz: f64) -> Itm {
        Itm::new(&itm::Conditions { freq_mhz: frequency_mhz, climate: self.climate, ..Default::default() })
    }

    /// Why the model's answer for such a path is an extrapolation, if it is one.
    pub fn caution(&self, frequency_mhz: f64, distance: Metres, [first, second]: [Metres; 2]) -> Option<&'static str> {
        let (low, high) = (first.0.min(second.0), first.0.max(second.0));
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

/// Works out the loss of one path after another, reusing its buffers.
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
        let excess = self.model.excess;
        Some(excess + self.bare_loss(frequency_mhz, from, to, of_interest - excess)?)
    }

    fn bare_loss(&mut self, frequency_mhz: f64, from: &Terminal, to: &Terminal, of_interest: Db) -> Option<Db> {
        let (ray, length) = Ray::between(from.unit_vector, to.unit_vector);
        let (heights, step) = ([from.height, to.height], Metres(from.step.0.min(to.step.0)));
        if !self.model.needs_terrain() {
            return Some(self.model.by_distance(frequency_mhz, heights)(length));
        }
        if self.model.kind == ModelKind::Itm {
            let is_known = self.sampler.profile(from.position, &ray, length, step, &mut self.profile);
            return is_known.then(|| self.model.itm(frequency_mhz).loss(&self.profile, heights));
        }
        let known = self.diffraction.filter(|(known_mhz, _)| *known_mhz == frequency_mhz);
        let (_, model) = *self
            .diffraction
            .insert(known.unwrap_or_else(|| (frequency_mhz, DeltaBullington::standard(frequency_mhz))));
        if of_interest.0.is_finite() && length.0 > step.0 * 128.0 {
            if !self.sampler.profile(from.position, &ray, length, Metres(step.0 * SKIM as f64), &mut self.profile) {
                return None;
            }
            // The skimmed samples fall between the full profile's, so they may catch a crest that it misses.
            let least = model.least_loss(&self.profile, heights) - Db(2.0);
            if least > of_interest {
                return Some(least);
            }
        }
        self.sampler
            .profile(from.position, &ray, length, step, &mut self.profile)
            .then(|| model.loss(&self.profile, heights))
    }
}
