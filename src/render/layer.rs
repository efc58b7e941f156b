//! Paints a coverage layer as a picture.

use image::{Rgba, RgbaImage};

use super::{Legend, Scale, server_colour};
use crate::study::coverage::{Layer, LayerMap};

const CLEAR: Rgba<u8> = Rgba([0; 4]);

/// The hatching and the dots that mark cells without relying on colour.
struct Pattern;

impl Pattern {
    const HATCH_COLOUR: [u8; 4] = [110, 110, 110, 150];

    /// Unknown ground is hatched.
    fn is_hatch(x: u32, y: u32) -> bool {
        (x + y).is_multiple_of(10)
    }

    /// What only a planned site serves is dotted.
    fn is_dot(x: u32, y: u32) -> bool {
        x % 5 < 2 && y % 5 < 2
    }
}

/// The layer as a picture with `zoom` pixels to the side of a cell. Amounts are blended between cells, and
/// water is left clear.
pub fn paint(map: &LayerMap, zoom: u32) -> RgbaImage {
    let legend = Legend::of(map);
    let width = map.raster.width;
    let height = map.raster.height;
    let shades: Vec<_> = match &legend.scale {
        Scale::Ramp(ramp) => (0..=255_u8).map(|step| ramp.at_share(f32::from(step) / 255.0)).collect(),
        _ => Vec::new(),
    };
    let is_smooth = zoom > 1 && map.layer.is_amount() && map.layer != Layer::Servers;
    // For each pixel along one side: its own cell, the two that it lies between, and how far along.
    let between = |cells: usize| -> Vec<_> {
        let place = |pixel: u32| ((pixel as f32 + 0.5) / zoom as f32 - 0.5).max(0.0);
        (0..cells as u32 * zoom)
            .map(|pixel| {
                (
                    (pixel / zoom) as usize,
                    place(pixel) as usize,
                    (place(pixel) as usize + 1).min(cells - 1),
                    place(pixel).fract(),
                )
            })
            .collect()
    };
    let columns = between(width);
    let rows = between(height);
    RgbaImage::from_fn(columns.len() as u32, rows.len() as u32, |x, y| {
        let (column, left, right, across) = columns[x as usize];
        let (row, upper, lower, down) = rows[y as usize];
        let mut value = map.values[row * width + column];
        if map.is_water[row * width + column] {
            return CLEAR;
        }
        if value.is_nan() {
            return if Pattern::is_hatch(x, y) { Rgba(Pattern::HATCH_COLOUR) } else { CLEAR };
        }
        if is_smooth {
            let along =
                |row: usize| map.values[row * width + left] * (1.0 - across) + map.values[row * width + right] * across;
            let blend = along(upper) * (1.0 - down) + along(lower) * down;
            if blend.is_finite() {
                value = blend;
            }
        }
        let magnitude = if map.is_difference { value.abs() } else { value };
        if magnitude <= legend.clear_below {
            return CLEAR;
        }
        let [red, green, blue] = match &legend.scale {
            _ if Pattern::is_dot(x, y) && map.planned.get(row * width + column) == Some(&true) => [255; 3],
            Scale::Ramp(ramp) => shades[(ramp.share(value) * 255.0) as usize],
            Scale::Classes(classes) => classes[value as usize - 1].1,
            Scale::Servers => server_colour(map.network.nodes[value as usize].node.id),
        };
        Rgba([red, green, blue, 255])
    })
}
