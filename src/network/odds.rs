//! How far a predicted loss may be from the truth, and the chance that follows from that.
//!
//! The error in dB is taken to be normal, and the sum of three parts: one that all links share, one for each site,
//! which moves all its links together, and one for the path. Each is the same in both directions.
//!
//! Source: the model's errors on four sets of measurements, in `docs/how-it-works/accuracy.md`. They give the total,
//! and the part that is shared. How the rest divides between sites and paths is an estimate. Left out: a noisy
//! receiver, and a power or an antenna other than the plan's. The models that use no terrain are taken as exact.

use crate::keyed::standard_normal_below;
use crate::plan::Links;
use crate::propagation::{Basis, End};
use crate::units::Db;

/// Standard deviations, before calibration.
const PATH_DOUBT: Db = Db(6.5);
/// For how an antenna is mounted, whatever is round it.
const MOUNTING_DOUBT: Db = Db(2.0);
const UNKNOWN_MAST_DOUBT: Db = Db(3.0);
/// As shares of the loss that the surroundings cause.
const ASSUMED_SURROUNDINGS_DOUBT: f64 = 0.25;
const KNOWN_SURROUNDINGS_DOUBT: f64 = 0.18;
/// Four values in five lie within this many standard deviations of the mean.
const DEVIATIONS_IN_RANGE: f64 = 1.2816;

/// Of errors that are independent.
pub fn combined<const N: usize>(doubts: [Db; N]) -> Db {
    Db(doubts.iter().map(|doubt| doubt.0 * doubt.0).sum::<f64>().sqrt())
}

/// These are the standard deviations of the prediction errors that belong to no one site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Doubts {
    pub shared: Db,
    pub path: Db,
}

impl Doubts {
    pub fn of(links: &Links) -> Self {
        if links.model().needs_terrain() {
            Self { shared: links.fitted_shared_doubt_db, path: Db(PATH_DOUBT.0 * links.fitted_scatter) }
        } else {
            Self { shared: Db(0.0), path: Db(0.0) }
        }
    }

    /// For a link between sites with these doubts of their own.
    pub fn between(&self, [first, second]: [Db; 2]) -> Db {
        combined([self.shared, self.path, first, second])
    }
}

/// The standard deviation of one site's error.
pub(super) fn site_doubt(links: &Links, end: End, frequency_mhz: f64, is_height_known: bool) -> Db {
    let share = match end.surroundings.basis {
        Basis::Assumed => ASSUMED_SURROUNDINGS_DOUBT,
        Basis::Entered | Basis::LandCover => KNOWN_SURROUNDINGS_DOUBT,
    };
    let surroundings = Db(share * links.model().obstacles(end, 0.0).loss(frequency_mhz).0);
    let mast = if is_height_known { Db(0.0) } else { UNKNOWN_MAST_DOUBT };
    Db(links.fitted_scatter * combined([MOUNTING_DOUBT, surroundings, mast]).0)
}

/// Holds the real loss four times in five.
pub fn loss_range(predicted: Db, doubt: Db) -> [Db; 2] {
    [-DEVIATIONS_IN_RANGE, DEVIATIONS_IN_RANGE].map(|deviations| predicted + Db(deviations * doubt.0))
}

/// That a signal which is predicted to be `over_floor` really is above the decoding floor, on average.
pub fn chance(over_floor: Db, doubt: Db) -> f64 {
    if doubt.0 > 0.0 { standard_normal_below(over_floor.0 / doubt.0) } else { f64::from(over_floor.0 >= 0.0) }
}
