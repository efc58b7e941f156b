//! Positions, areas, map projections and the bundled atlas, on a spherical earth.

mod area;
pub(crate) mod atlas;
mod outline;
mod parse;
mod place;
mod position;
mod raster;
mod tile;

pub use area::Area;
pub use outline::Outline;
pub(crate) use parse::{Axis, parse_angle};
pub use place::Place;
pub(crate) use place::{MAX_PLACES, MAX_WEIGHT};
pub(crate) use position::{EARTH_RADIUS, PositionError};
pub use position::{LatLon, Ray, wrap_degrees};
pub use raster::{Projection, Raster};
pub use tile::TileId;
pub(crate) use tile::TileUrlError;
