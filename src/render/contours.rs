//! Contour lines of the ground, a tile at a time.
//!
//! A pixel's distance from the nearest line is its height's distance from that level, divided by the slope. The lines
//! follow the elevation data, so they are no finer than its spacing.

use image::{Rgba, RgbaImage};

use crate::geo::{LatLon, Raster, TileId};
use crate::terrain::{Sampler, Terrain};
use crate::units::{Metres, Units};

/// From further out, the lines would merge on any hill.
pub const MIN_CONTOUR_ZOOM: u8 = 13;
const SIDE: usize = 384;
/// One line in this many is heavier.
const HEAVY_EVERY: f32 = 5.0;
/// In pixels. Light lines fade out as they come this close together.
const MIN_SPACING: f32 = 4.0;
/// In pixels from a tile's middle. A height stays off the edges, where the next tile has its own.
const LABEL_REACH: f32 = 120.0;

/// The lines of one tile in white, to be tinted, and a place on one of them for its height.
pub struct ContourTile {
    pub lines: RgbaImage,
    pub height: Option<HeightLabel>,
}

/// A height that is written along its line.
#[derive(Clone)]
pub struct HeightLabel {
    pub text: String,
    pub position: LatLon,
    /// In radians, clockwise from level.
    pub angle: f32,
}

/// The height between two lines, which is a round number in the user's units.
fn interval(zoom: u8, units: Units) -> f32 {
    let (metres, feet) = match zoom {
        ..=MIN_CONTOUR_ZOOM => (50.0, 200.0),
        14 => (20.0, 100.0),
        _ => (10.0, 40.0),
    };
    units.pick(metres, feet * Metres::FOOT.0) as f32
}

pub fn contour_tile(tile: TileId, terrain: &Terrain, units: Units) -> ContourTile {
    let raster = Raster::new(tile.area(), tile.raster().projection, SIDE, SIDE);
    if !terrain.touches(&raster.area) {
        return ContourTile { lines: RgbaImage::new(1, 1), height: None };
    }
    let interval = interval(tile.zoom, units);
    let heights = Sampler::new(terrain).raster(&raster);
    let level_at = |x: usize, y: usize| heights[y * SIDE + x] / interval;
    let mut lines = RgbaImage::new(SIDE as u32, SIDE as u32);
    let mut label = None;
    let mut label_cost = f32::INFINITY;
    for (cell, pixel) in lines.pixels_mut().enumerate() {
        let x = cell % SIDE;
        let y = cell / SIDE;
        let [[left, right], [up, down]] = [x, y].map(|at| [at.saturating_sub(1), (at + 1).min(SIDE - 1)]);
        let eastward = (level_at(right, y) - level_at(left, y)) / (right - left) as f32;
        let southward = (level_at(x, down) - level_at(x, up)) / (down - up) as f32;
        let spacing = 1.0 / (eastward * eastward + southward * southward).sqrt();
        let level = level_at(x, y).round();
        let distance = (level_at(x, y) - level).abs() * spacing;
        // The coast needs no line, and level or unknown ground has none.
        if level == 0.0 || !distance.is_finite() || distance > 1.5 {
            continue;
        }
        let is_heavy = level % HEAVY_EVERY == 0.0;
        let cover = if is_heavy {
            1.5 - distance
        } else {
            0.6 * (1.1 - distance).min(1.0) * (spacing / MIN_SPACING - 0.5).clamp(0.0, 1.0)
        };
        *pixel = Rgba([255, 255, 255, (255.0 * cover) as u8]);

        let from_middle = (x.abs_diff(SIDE / 2).max(y.abs_diff(SIDE / 2))) as f32;
        let cost = from_middle + if is_heavy { 0.0 } else { LABEL_REACH };
        if distance < 0.5 && from_middle < LABEL_REACH && (is_heavy || spacing > 3.0 * MIN_SPACING) && cost < label_cost
        {
            label_cost = cost;
            label = Some((cell, level, (-eastward / southward).atan()));
        }
    }
    let height = label.map(|(cell, level, angle)| HeightLabel {
        text: units.length(Metres(f64::from(level * interval))),
        position: raster.centre_of(cell),
        angle,
    });
    ContourTile { lines, height }
}
