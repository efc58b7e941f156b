//! Where the sun stands.
//!
//! Source: the Astronomical Almanac's low-precision formulas, with Sæmundsson's refraction. Range:
//! 1950 to 2050. Checked against pvlib's implementation of NREL's algorithm.

use libm::{asin, atan2, sin, sincos, tan};

use crate::geo::LatLon;

/// Noon on 1 January 2000, in seconds since 1970.
const J2000: f64 = 946_728_000.0;
/// Below this its whole disc is under a level horizon.
const SET_DEG: f64 = -0.833;

/// The sun's position in the sky, as seen from one place at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    /// As it appears, in degrees above level.
    pub elevation: f64,
    /// In degrees clockwise from north.
    pub azimuth: f64,
    /// From the earth, in astronomical units.
    pub distance: f64,
}

impl Sun {
    /// At a time in seconds since 1970, UTC.
    pub fn seen_from(position: LatLon, seconds: f64) -> Self {
        let days = (seconds - J2000) / 86_400.0;
        let (sin_anomaly, cos_anomaly) = sincos((357.528 + 0.985_600_3 * days).to_radians());
        let longitude = 280.460 + 0.985_647_4 * days + sin_anomaly * (1.915 + 0.040 * cos_anomaly);
        let (sin_longitude, cos_longitude) = sincos(longitude.to_radians());
        let (sin_tilt, cos_tilt) = sincos((23.439 - 4e-7 * days).to_radians());
        let (sin_turn, cos_turn) = sincos((280.460_618_37 + 360.985_647_366_29 * days + position.lon).to_radians());
        // Towards the sun: in the plane of the equator along the meridian, to the east, and along the axis.
        let outward = cos_longitude * cos_turn + sin_longitude * cos_tilt * sin_turn;
        let east = sin_longitude * cos_tilt * cos_turn - cos_longitude * sin_turn;
        let polar = sin_longitude * sin_tilt;
        let (sin_lat, cos_lat) = sincos(position.lat.to_radians());
        let elevation = asin((outward * cos_lat + polar * sin_lat).clamp(-1.0, 1.0)).to_degrees();
        let refraction = if elevation < SET_DEG {
            0.0
        } else {
            1.02 / 60.0 / tan((elevation + 10.3 / (elevation + 5.11)).to_radians())
        };
        Self {
            elevation: elevation + refraction,
            azimuth: atan2(east, polar * cos_lat - outward * sin_lat).to_degrees().rem_euclid(360.0),
            distance: 1.000_14 - 0.016_71 * cos_anomaly - 0.000_14 * (1.0 - 2.0 * sin_anomaly * sin_anomaly),
        }
    }

    /// The cosine of its angle from the zenith.
    pub(super) fn height(&self) -> f64 {
        sin(self.elevation.to_radians())
    }
}
