//! Answers as pixels, without a window: colour scales, map layers and the offline base map.

mod base_map;
mod heat;
mod labels;
mod layer;
mod scale;

pub(crate) use base_map::{base_map, base_tile};
pub(crate) use heat::paint_heat;
pub(crate) use labels::place_labels;
pub use layer::paint;
pub(crate) use scale::{Legend, Ramp, Rgb, Scale, category_colour, server_colour};
