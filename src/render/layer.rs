//! Paints a coverage layer as a picture.

use image::{Rgba, RgbaImage};

use super::{Ink, Legend, server_colour};
use crate::geo::Raster;
use crate::study::coverage::{Layer, LayerMap};

const CLEAR: Rgba<u8> = Rgba([0; 4]);
const SERVER_STRENGTH: f32 = 0.42;
const DOT: Ink = Ink::new([255; 3], 0.55);
/// The opacity at which an [`overlay`] shows each ink at its own strength. This leaves room to turn it up.
pub const USUAL_OPACITY: f32 = 0.7;

/// The hatching and the dots that mark cells without relying on colour.
struct Pattern;

impl Pattern {
    const HATCH_COLOUR: [u8; 4] = [128, 134, 144, 96];

    /// Unknown ground is hatched.
    fn is_hatch(x: u32, y: u32) -> bool {
        (x + y).is_multiple_of(10)
    }

    /// What only a planned site serves is dotted.
    fn is_dot(x: u32, y: u32) -> bool {
        x % 5 < 2 && y % 5 < 2
    }
}

/// The layer in solid colours, with `zoom` pixels to the side of a cell.
pub fn paint(map: &LayerMap, zoom: u32) -> RgbaImage {
    draw(map, zoom, |ink| {
        let [red, green, blue] = ink.solid();
        Rgba([red, green, blue, 255])
    })
}

/// The layer in translucent inks, to lay over a light or a dark map.
pub fn overlay(map: &LayerMap, zoom: u32) -> RgbaImage {
    draw(map, zoom, |Ink { colour: [red, green, blue], strength }| {
        Rgba([red, green, blue, (255.0 * strength / USUAL_OPACITY) as u8])
    })
}

/// Amounts are blended between cells, and water is left clear.
fn draw(map: &LayerMap, zoom: u32, pixel_of: impl Fn(Ink) -> Rgba<u8>) -> RgbaImage {
    let bands = Legend::of(map).bands;
    let width = map.raster.width;
    let height = map.raster.height;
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
    // The shore is found again for each pixel, so that it matches the base map's and shows no cells.
    let pixels = Raster::new(map.raster.area, map.raster.projection, columns.len(), rows.len());
    let finer_water = (zoom > 1).then(|| map.network.terrain.ground_over(&pixels).is_water);
    let is_water = finer_water.as_ref().unwrap_or(&map.is_water);
    RgbaImage::from_fn(columns.len() as u32, rows.len() as u32, |x, y| {
        let (column, left, right, across) = columns[x as usize];
        let (row, upper, lower, down) = rows[y as usize];
        let mut value = map.values[row * width + column];
        if is_water[y as usize * pixels.width + x as usize] {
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
        let ink = match &bands {
            Some(bands) => bands.ink(value),
            None if value < 0.0 => None,
            None => Some(Ink::new(server_colour(map.network.nodes[value as usize].node.id), SERVER_STRENGTH)),
        };
        let is_dot = Pattern::is_dot(x, y) && map.planned.get(row * width + column) == Some(&true);
        ink.map_or(CLEAR, |ink| pixel_of(if is_dot { DOT } else { ink }))
    })
}
