//! The Longley-Rice Irregular Terrain Model, point to point.
//!
//! Source: G. Hufford, "The ITS Irregular Terrain Model, version 1.2.2: The Algorithm", with the
//! constants of version 1.4, both by the US National Telecommunications and Information
//! Administration. Range: 20 MHz to 20 GHz, 1 to 2,000 km, antennas 0.5 to 3,000 m high. It sees
//! only the two horizons and the roughness between them, so a steep hill close to an antenna makes
//! it overstate the loss, and its answer can jump when a horizon moves. Checked against NTIA's
//! program to 0.01 dB, not against radios.

mod attenuation;
mod geometry;
mod variability;

use serde::Deserialize;
pub(crate) use variability::Climate;

use super::Polarization;
use super::empirical::free_space_at_1m;
use crate::terrain::Profile;
use crate::units::{Db, Metres};

/// The conditions are the model's inputs other than the path, under the names that NTIA's cases use.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct Conditions {
    pub freq_mhz: f64,
    #[serde(deserialize_with = "Climate::from_code")]
    pub climate: Climate,
    /// At sea level, in N-units.
    pub refractivity: f64,
    pub polarization: Polarization,
    pub permittivity: f64,
    /// In S/m.
    pub conductivity: f64,
    /// 0 single message, 1 accidental, 2 mobile, 3 broadcast; plus 10 to drop location
    /// variability, plus 20 to drop situation variability.
    pub mdvar: u8,
    pub time_percent: f64,
    pub location_percent: f64,
    pub situation_percent: f64,
}

impl Default for Conditions {
    /// The median over average ground.
    fn default() -> Self {
        Self {
            freq_mhz: 868.0,
            climate: Climate::ContinentalTemperate,
            refractivity: 301.0,
            polarization: Polarization::Vertical,
            permittivity: 15.0,
            conductivity: 0.005,
            mdvar: 12,
            time_percent: 50.0,
            location_percent: 50.0,
            situation_percent: 50.0,
        }
    }
}

impl Conditions {
    /// Refuses what NTIA's program refuses.
    pub fn check(&self) -> Result<(), &'static str> {
        let percents = [self.time_percent, self.location_percent, self.situation_percent];
        let rules = [
            ((20.0..=20_000.0).contains(&self.freq_mhz), "freq_mhz must be from 20 to 20000"),
            ((250.0..=400.0).contains(&self.refractivity), "refractivity must be from 250 to 400"),
            (self.permittivity >= 1.0, "permittivity must be at least 1"),
            (self.conductivity > 0.0, "conductivity must be above 0"),
            (self.mdvar < 40 && self.mdvar % 10 < 4, "mdvar must be 0 to 3, plus 10, 20 or 30"),
            (
                percents.iter().all(|percent| *percent > 0.0 && *percent < 100.0),
                "percentages must lie between 0 and 100",
            ),
        ];
        match rules.into_iter().find(|(holds, _)| !holds) {
            Some((_, broken)) => Err(broken),
            None => Ok(()),
        }
    }
}

/// This is the Longley-Rice model, with everything worked out that does not depend on the path.
pub struct Itm {
    refractivity: f64,
    free_space_at_1m: Db,
    wave: attenuation::Wave,
    variability: variability::Variability,
}

impl Itm {
    pub fn new(conditions: &Conditions) -> Self {
        Self {
            refractivity: conditions.refractivity,
            free_space_at_1m: free_space_at_1m(conditions.freq_mhz),
            wave: attenuation::Wave::new(conditions),
            variability: variability::Variability::new(conditions),
        }
    }

    /// Basic transmission loss, free space included.
    pub fn loss(&self, profile: &Profile, heights: [Metres; 2]) -> Db {
        let spreading = self.free_space_at_1m + Db(20.0 * libm::log10(profile.length().0.max(1.0)));
        if profile.length().0 < 10.0 {
            return spreading;
        }
        let path = geometry::Geometry::new(profile, heights.map(|height| height.0), self.refractivity);
        spreading + Db(self.variability.apply(&path, attenuation::reference(&self.wave, &path)))
    }
}
