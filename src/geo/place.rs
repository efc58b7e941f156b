//! A named spot from a user's list.

use serde::{Deserialize, Serialize};

use super::LatLon;
use crate::units::Metres;

/// For a list of permitted sites, or of places to cover.
pub const MAX_PLACES: usize = 2000;
pub const MAX_WEIGHT: f64 = 1e12;

/// A permitted site, or a place to cover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub position: LatLon,
    /// Of the antenna, where the site has its own.
    #[serde(rename = "height_m", default, skip_serializing_if = "Option::is_none")]
    pub height: Option<Metres>,
    pub weight: f64,
}
