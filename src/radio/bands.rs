//! Power and duty limits of the licence-free bands, from secondary sources in January 2027 that cite
//! Decision (EU) 2025/105, ETSI EN 300 220-2, 47 CFR 15.247 and Australia's LIPD Class Licence 2025.
//! A default for planning, not legal advice.

use super::{Modem, Preset};
use crate::geo::LatLon;
use crate::units::{Db, Dbm};

/// A dipole's gain, by which ERP is less than EIRP.
const DIPOLE_DB: f64 = 2.15;
/// An excess of power up to this is put down to rounding.
const ROUNDING_DB: f64 = 0.02;

#[derive(Clone, Copy)]
enum Power {
    ErpMilliwatts(f64),
    /// With a limit for each 3 kHz.
    EirpMilliwatts(f64, f64),
    /// Into the antenna, less each dB of gain above the second figure.
    ConductedDbm(f64, f64),
}

/// A band is a licence-free range of frequencies, with its limits on power and duty cycle.
pub struct Band {
    /// The preset that is usual where it applies.
    place: &'static str,
    pub low_mhz: f64,
    pub high_mhz: f64,
    power: Power,
    pub duty_percent: Option<f64>,
}

const fn band(place: &'static str, low_mhz: f64, high_mhz: f64, power: Power, duty_percent: Option<f64>) -> Band {
    Band { place, low_mhz, high_mhz, power, duty_percent }
}

const BANDS: [Band; 10] = [
    band("eu", 433.05, 434.79, Power::ErpMilliwatts(10.0), Some(10.0)),
    band("eu", 863.0, 865.0, Power::ErpMilliwatts(25.0), Some(0.1)),
    band("eu", 865.0, 868.0, Power::ErpMilliwatts(25.0), Some(1.0)),
    band("eu", 868.0, 868.6, Power::ErpMilliwatts(25.0), Some(1.0)),
    band("eu", 868.7, 869.2, Power::ErpMilliwatts(25.0), Some(0.1)),
    band("eu", 869.4, 869.65, Power::ErpMilliwatts(500.0), Some(10.0)),
    band("eu", 869.7, 870.0, Power::ErpMilliwatts(25.0), Some(1.0)),
    band("us", 902.0, 928.0, Power::ConductedDbm(30.0, 6.0), None),
    band("au", 915.0, 928.0, Power::EirpMilliwatts(1000.0, 25.0), None),
    band("au", 433.05, 434.79, Power::EirpMilliwatts(25.0, f64::INFINITY), None),
];

impl Band {
    /// The band that holds this frequency at `position`. Without a position, only Europe's are unmistakable.
    pub fn at(position: Option<LatLon>, frequency_mhz: f64) -> Option<&'static Self> {
        let place = position.map_or(Some("eu"), |position| Some(Preset::default_at(position)?.name))?;
        BANDS.iter().find(|band| band.place == place && (band.low_mhz..=band.high_mhz).contains(&frequency_mhz))
    }

    pub fn holds(&self, modem: &Modem) -> bool {
        // A hertz of slack, for a channel that fills its band exactly.
        let half_mhz = modem.bandwidth_khz / 2000.0 - 1e-6;
        self.low_mhz <= modem.frequency_mhz - half_mhz && modem.frequency_mhz + half_mhz <= self.high_mhz
    }

    /// By how much `eirp`, from an antenna with this gain, is over the limit, if it is by more than rounding.
    pub fn excess_power(&self, modem: &Modem, eirp: Dbm, gain: Db) -> Option<Db> {
        Some(eirp - self.max_eirp(modem, gain)).filter(|excess| excess.0 > ROUNDING_DB)
    }

    fn max_eirp(&self, modem: &Modem, gain: Db) -> Dbm {
        Dbm(match self.power {
            Power::ErpMilliwatts(max) => Db::from_ratio(max).0 + DIPOLE_DB,
            Power::EirpMilliwatts(max, density) => Db::from_ratio(max.min(density * modem.bandwidth_khz / 3.0)).0,
            Power::ConductedDbm(max, free_gain) => max + gain.0.min(free_gain),
        })
    }
}

/// `None` where no limit is known, as in the 915 MHz bands. A European frequency keeps Europe's limit wherever it
/// is in no local band.
pub fn legal_duty_percent(position: Option<LatLon>, frequency_mhz: f64) -> Option<f64> {
    Band::at(position, frequency_mhz).or_else(|| Band::at(None, frequency_mhz))?.duty_percent
}
