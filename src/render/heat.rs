//! The map of what one more repeater would add.

use image::{Rgba, RgbaImage};

use super::Ramp;
use crate::study::operator::site::Heat;

impl Ramp {
    /// From nothing to the best that the map has.
    pub(crate) fn of_heat(heat: &Heat) -> Self {
        let best = heat.values.iter().copied().fold(0.0, f32::max);
        // A top whose half is short to write as well.
        let step = if best < 2.0 { 0.25 } else { 2.0 };
        Self::benefit(0.0, (best / step).ceil().max(1.0) * step, heat.unit)
    }
}

/// With `zoom` pixels to the side of a cell. Where a site adds nothing, or none may stand, it is clear.
pub fn paint_heat(heat: &Heat, zoom: u32) -> RgbaImage {
    let ramp = Ramp::of_heat(heat);
    let width = heat.raster.width as u32;
    RgbaImage::from_fn(width * zoom, heat.raster.height as u32 * zoom, |x, y| {
        let value = heat.values[(y / zoom * width + x / zoom) as usize];
        let [red, green, blue] = ramp.colour(value.max(0.0));
        Rgba(if value > 0.0 { [red, green, blue, 255] } else { [0; 4] })
    })
}
