//! The loss at an antenna that stands lower than the buildings or trees round it.
//!
//! Source: ITU-R P.2108, section 3.1, with its default heights and a street 27 m wide. Range: 30 MHz
//! to 3 GHz. It is a median: one site can be 10 dB better or worse. Open ground adds nothing here,
//! because the diffraction model already counts the loss of a low antenna.

use crate::choice::choice;
use crate::units::{Db, Metres};

const STREET_WIDTH: Metres = Metres(27.0);

choice! {
    pub enum Clutter {
        Open = ("open", "Open"),
        Suburban = ("suburban", "Suburban (10 m roofs)"),
        Urban = ("urban", "Urban (15 m roofs)"),
        Forest = ("forest", "Forest (15 m trees)"),
    }
}

impl Clutter {
    pub fn loss(self, antenna: Metres, frequency_mhz: f64) -> Db {
        let below = match self {
            Self::Open => 0.0,
            Self::Suburban => 10.0,
            Self::Urban | Self::Forest => 15.0,
        } - antenna.0;
        if below <= 0.0 {
            return Db(0.0);
        }
        let angle = libm::atan(below / STREET_WIDTH.0).to_degrees();
        let shifted = 0.342 * (frequency_mhz / 1000.0 * below * angle).sqrt() - 0.1;
        Db(6.9 + 20.0 * libm::log10(libm::hypot(shifted, 1.0) + shifted) - 6.03)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loss_matches_the_worked_case_and_ends_above_the_roofs() {
        // 2 m among 15 m trees at 1.5 GHz: ν = 7.658, J(ν) = 30.53 dB, less 6.03.
        assert!((Clutter::Forest.loss(Metres(2.0), 1500.0).0 - 24.5).abs() < 0.05);
        assert_eq!(Clutter::Suburban.loss(Metres(10.5), 868.0), Db(0.0));
    }
}
