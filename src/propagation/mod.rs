//! Path loss between two antennas, and from one antenna to every cell of a map.
//!
//! [`Model`] picks among the published models, one to a file, and adds the loss from each
//! end's [`Surroundings`]. A single path and a [`sweep`] run the
//! same formulas, so a link, its profile and a coverage cell agree.

mod clearance;
mod clutter;
pub(crate) mod delta_bullington;
mod empirical;
pub mod itm;
mod model;
mod sweep;

pub(crate) use clearance::{Clearance, ClearancePoint};
pub(crate) use clutter::{Basis, Clutter, Surroundings};
pub use model::Paths;
pub(crate) use model::{BareLoss, End, Model, ModelKind, Terminal};
pub(crate) use sweep::{Sweep, sweep};

use serde::Deserialize;

use crate::geo::EARTH_RADIUS;
use crate::units::Metres;

/// The standard atmosphere bends rays as if the earth were a third larger.
pub(crate) const EFFECTIVE_EARTH_RADIUS: Metres = Metres(EARTH_RADIUS.0 * 4.0 / 3.0);

/// This is the polarization of both antennas of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Polarization {
    #[default]
    Vertical,
    Horizontal,
}

/// With the speed of light as ITU-R P.1812 rounds it.
pub(crate) fn wavelength(frequency_mhz: f64) -> Metres {
    Metres(299.8 / frequency_mhz)
}
