//! Antenna gain in the horizontal plane.
//!
//! The sector is the parabolic pattern of 3GPP TR 36.814. Neither kind has a vertical pattern, so
//! a high-gain antenna looks too good towards places steeply below it.

use crate::geo::wrap_degrees;
use crate::units::Db;

/// This is an antenna's gain pattern in the horizontal plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Antenna {
    Omni {
        gain: Db,
    },
    /// Angles are in degrees; the azimuth runs clockwise from true north.
    Sector {
        gain: Db,
        azimuth: f64,
        beamwidth: f64,
        front_to_back: Db,
    },
}

impl Antenna {
    pub(crate) fn peak_gain(&self) -> Db {
        let (Self::Omni { gain } | Self::Sector { gain, .. }) = *self;
        gain
    }

    /// `bearing` is called only if the gain depends on it.
    pub(crate) fn gain_towards(&self, bearing: impl FnOnce() -> f64) -> Db {
        match *self {
            Self::Omni { gain } => gain,
            Self::Sector { gain, azimuth, beamwidth, front_to_back } => {
                let off_axis = wrap_degrees(bearing() - azimuth) / beamwidth;
                gain - Db((12.0 * off_axis * off_axis).min(front_to_back.0))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sector_is_3_db_down_at_its_edges_and_floored_behind() {
        let sector = Antenna::Sector { gain: Db(8.0), azimuth: 350.0, beamwidth: 60.0, front_to_back: Db(25.0) };
        let gains = [350.0, 20.0, 320.0, 170.0].map(|bearing| sector.gain_towards(|| bearing).0);
        assert_eq!(gains, [8.0, 5.0, 5.0, -17.0]);
    }
}
