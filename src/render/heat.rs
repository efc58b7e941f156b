//! The map of what one more repeater would add.

use image::{Rgba, RgbaImage};

use super::{Bands, Ink};
use crate::study::operator::site::Heat;

/// A hue that no coverage layer has, since this map is about sites.
const INKS: [Ink; 3] =
    [Ink::new([176, 110, 200], 0.22), Ink::new([160, 70, 190], 0.46), Ink::new([140, 30, 160], 0.74)];

impl Bands {
    /// Up to half of the best that the map has, up to four fifths of it, and the rest.
    pub(crate) fn of_heat(heat: &Heat) -> Self {
        let best = heat.values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let steps =
            [(f32::MIN_POSITIVE, "Some", INKS[0]), (0.5 * best, "Good", INKS[1]), (0.8 * best, "Best", INKS[2])];
        Self::rising(heat.unit, &steps)
    }
}

/// With `zoom` pixels to the side of a cell. Where a site adds nothing, or none may stand, it is clear.
pub fn paint_heat(heat: &Heat, zoom: u32) -> RgbaImage {
    let bands = Bands::of_heat(heat);
    let width = heat.raster.width as u32;
    RgbaImage::from_fn(width * zoom, heat.raster.height as u32 * zoom, |x, y| {
        let value = heat.values[(y / zoom * width + x / zoom) as usize];
        let colour = bands.ink(value).filter(|_| value > 0.0).map(Ink::solid);
        Rgba(colour.map_or([0; 4], |[red, green, blue]| [red, green, blue, 255]))
    })
}
