//! Answers as pixels, without a window: colour scales, map layers and the offline base map.

mod base_map;
mod contours;
mod heat;
mod labels;
mod layer;
mod scale;

pub(crate) use base_map::{Palette, base_map, base_tile};
pub(crate) use contours::{HeightLabel, MIN_CONTOUR_ZOOM, contour_tile};
pub(crate) use heat::paint_heat;
pub(crate) use labels::LabelSpace;
pub use layer::paint;
pub(crate) use layer::{USUAL_OPACITY, overlay};
pub(crate) use scale::{Band, Bands, Ink, Legend, Rgb, category_colour, server_colour};
