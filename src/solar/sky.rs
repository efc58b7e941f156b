//! The light that reaches the ground, and a tilted panel.
//!
//! Sources: Ineichen and Perez (2002) for a clear sky, at a Linke turbidity of 3, with Kasten and
//! Young's air mass; Kasten and Czeplak (1980) for full cloud, which leaves a quarter of that, all of
//! it diffuse. The diffuse light is even over the sky. Clear-sky figures are checked against pvlib,
//! not against a real panel. Left out: haze that changes with the season, snow, and reflection off the glass.

use libm::{cos, exp, pow, sincos};

use super::{Horizon, Sun};
use crate::units::Metres;

const SOLAR_CONSTANT: f64 = 1366.1;
const TURBIDITY: f64 = 3.0;
const UNDER_FULL_CLOUD: f64 = 0.25;
const ALBEDO: f64 = 0.2;

/// The sunlight that reaches the ground, in W/m².
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Light {
    /// On a surface that faces the sun.
    pub direct: f64,
    /// On a level surface: from the sky alone, and in all.
    pub diffuse: f64,
    pub global: f64,
}

impl Light {
    pub fn clear(sun: &Sun, altitude: Metres) -> Self {
        let height = sun.height();
        let metres = altitude.0;
        if height <= 0.0 {
            return Self::default();
        }
        let pressure = pow(1.0 - metres / 44_331.514, 5.255_877);
        let air_mass = pressure / (height + 0.505_72 * pow(6.079_95 + sun.elevation, -1.6364));
        let air = exp(-metres / 8000.0);
        let haze = exp(-metres / 1250.0);
        let above = SOLAR_CONSTANT / (sun.distance * sun.distance);
        let dimming = (3.92e-5 * metres + 0.0387) * air_mass * (air + haze * (TURBIDITY - 1.0));
        let global = (5.09e-5 * metres + 0.868) * above * height * exp(-dimming);
        let beam = (0.664 + 0.163 / air) * above * exp(-0.09 * air_mass * (TURBIDITY - 1.0));
        let min_diffuse_share = (0.1 - 0.2 * exp(-TURBIDITY)) / (0.1 + 0.882 / air);
        let direct = beam.min(global * (1.0 - min_diffuse_share) / height);
        Self { direct, diffuse: global - direct * height, global }
    }

    /// The mean, if this clear light is under full cloud for a share of the time.
    pub(crate) fn overcast_for(self, share: f64) -> Self {
        let clear = 1.0 - share;
        let clouded = share * UNDER_FULL_CLOUD * self.global;
        Self {
            direct: self.direct * clear,
            diffuse: self.diffuse * clear + clouded,
            global: self.global * clear + clouded,
        }
    }
}

/// A solar panel's orientation, and the horizon that shades it.
pub struct Panel {
    sin_tilt: f64,
    cos_tilt: f64,
    azimuth: f64,
    horizon: Horizon,
    /// The share of an even sky's light that reaches it.
    sky_view: f64,
}

impl Panel {
    /// Angles are in degrees: from level, and clockwise from north.
    pub fn new(tilt: f64, azimuth: f64, horizon: Horizon) -> Self {
        const STEPS: u32 = 16;
        let (sin_tilt, cos_tilt) = sincos(tilt.to_radians());
        let mut panel = Self { sin_tilt, cos_tilt, azimuth, horizon, sky_view: 0.0 };
        let hidden_towards = |(azimuth, top): (f64, f64)| {
            let elevations = (0..STEPS).map(|step| top * (f64::from(step) + 0.5) / f64::from(STEPS));
            elevations.map(|elevation| panel.facing(elevation, azimuth) * cos(elevation.to_radians())).sum::<f64>()
                * top.to_radians()
                / f64::from(STEPS)
        };
        let hidden =
            2.0 * panel.horizon.points().map(hidden_towards).sum::<f64>() / panel.horizon.points().count() as f64;
        panel.sky_view = ((1.0 + panel.cos_tilt) / 2.0 - hidden).max(0.0);
        panel
    }

    /// The cosine of the angle at which light from this direction falls on it; zero from behind.
    fn facing(&self, elevation: f64, azimuth: f64) -> f64 {
        let (up, level) = sincos(elevation.to_radians());
        (up * self.cos_tilt + level * self.sin_tilt * cos((azimuth - self.azimuth).to_radians())).max(0.0)
    }

    /// In W/m².
    pub fn irradiance(&self, sun: &Sun, light: Light) -> f64 {
        let direct = if sun.elevation > self.horizon.towards(sun.azimuth) {
            light.direct * self.facing(sun.elevation, sun.azimuth)
        } else {
            0.0
        };
        let diffuse = light.diffuse * self.sky_view;
        let reflected = light.global * ALBEDO * (1.0 - self.cos_tilt) / 2.0;
        direct + diffuse + reflected
    }
}
