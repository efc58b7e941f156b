//! A named spot from a user's list.

use super::LatLon;
use crate::units::Metres;

/// For a list of permitted sites, or of places to cover.
pub const MAX_PLACES: usize = 2000;

/// A permitted site, or a place to cover.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: String,
    pub position: LatLon,
    /// Of the antenna, where the site has its own.
    pub height: Option<Metres>,
    pub weight: f64,
}
