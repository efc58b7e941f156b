//! What the start page has been told.

use crate::geo::LatLon;

/// Where a new mesh is.
#[derive(Clone, Debug, PartialEq)]
pub struct StartPlace {
    pub name: String,
    pub position: LatLon,
    /// Whether it is one spot, and not a town or the middle of a view.
    pub is_exact: bool,
}
