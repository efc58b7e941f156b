//! Positions, areas, map projections and the bundled atlas, on a spherical earth.

mod area;
pub mod atlas;
mod outline;
mod parse;
mod place;
mod position;
mod raster;
mod tile;

pub use area::Area;
pub use outline::Outline;
pub use parse::{Axis, parse_angle};
pub use place::{MAX_PLACES, Place};
pub use position::{EARTH_RADIUS, LatLon, PositionError, Ray, wrap_degrees};
pub use raster::{Projection, Raster};
pub use tile::{TileId, TileUrlError};
