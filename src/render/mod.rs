//! Answers as pixels, without a window: colour scales, map layers and the offline base map.

mod base_map;
mod heat;
mod labels;
mod layer;
mod scale;

pub use base_map::{base_map, base_tile};
pub use heat::paint_heat;
pub use labels::place_labels;
pub use layer::{Pattern, paint};
pub use scale::{Legend, Ramp, Rgb, Scale, category_colour, server_colour};
