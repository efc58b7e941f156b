//! Reads many heights in a row, remembering which grid held the last ones.

use super::surface::Layer;
use super::{Profile, Terrain};
use crate::geo::{Area, LatLon, Raster, Ray, wrap_degrees};
use crate::simd::{Lanes, Level, Select, Simd, SimdBase, SimdFloat, SimdMask, WIDTH, counting, dispatch};
use crate::units::Metres;

/// Over this length at the equator, a quadratic in latitude and longitude follows a great circle
/// to within a metre. It shrinks towards the poles.
const SECTION: Metres = Metres::from_km(150.0);

/// A reader of many heights from one [`Terrain`]. It tries the grid that held the last ones first.
pub struct Sampler<'a> {
    terrain: &'a Terrain,
    last: Option<&'a Layer>,
}

impl<'a> Sampler<'a> {
    pub fn new(terrain: &'a Terrain) -> Self {
        Self { terrain, last: None }
    }

    /// Heights at offsets in degrees from `origin`; NaN where the ground is unknown.
    #[inline(always)]
    pub fn heights<S: Simd>(&mut self, origin: LatLon, north: Lanes<S>, east: Lanes<S>) -> Lanes<S> {
        let mut heights = Lanes::splat(north.simd, f32::NAN);
        if let Some(layer) = self.last
            && (layer.overlaid.is_empty() || !is_overlaid(layer, origin, north, east))
        {
            heights = layer.grid.heights(origin, north, east);
            if !heights.is_nan().any_true() {
                return heights;
            }
        }
        let found = self.search(origin, north.to_array(), east.to_array(), heights.to_array());
        Lanes::load_array(north.simd, found)
    }

    /// Completes `known` from whichever grids hold the rest.
    #[inline(never)]
    fn search(&mut self, origin: LatLon, north: [f32; WIDTH], east: [f32; WIDTH], known: [f32; WIDTH]) -> [f32; WIDTH] {
        dispatch!(Level::new(), simd => {
            let (north, east) = (Lanes::load_array(simd, north), Lanes::load_array(simd, east));
            let mut heights = Lanes::load_array(simd, known);
            for lane in 0..WIDTH {
                if !heights[lane].is_nan() {
                    continue;
                }
                let point = LatLon { lat: origin.lat + f64::from(north[lane]), lon: origin.lon + f64::from(east[lane]) };
                for layer in self.terrain.layers_at(point) {
                    let found = layer.grid.heights(origin, north, east);
                    if found[lane].is_nan() {
                        continue;
                    }
                    if is_overlaid(layer, origin, north, east) {
                        heights[lane] = found[lane];
                    } else {
                        heights = heights.is_nan().select(found, heights);
                    }
                    self.last = Some(layer);
                    break;
                }
            }
            heights.to_array()
        })
    }

    /// Adds up to `count` heights along `ray`, which starts at `from`, to `heights`. The first is
    /// `skipped` along it, and they stop short of unknown ground.
    pub fn along(
        &mut self,
        from: LatLon,
        ray: &Ray,
        skipped: Metres,
        step: Metres,
        count: usize,
        heights: &mut Vec<f32>,
    ) {
        let before = heights.len();
        let count = heights.len() + count;
        let longest = SECTION.0 * (1.0 - from.lat.abs() / 90.0).max(0.01) / step.0.max(1.0);
        let per_section = (longest as usize + 1).next_multiple_of(WIDTH);
        while heights.len() < count {
            let first = heights.len();
            let samples = per_section.min(count - heights.len());
            let at =
                |share: f64| ray.at(Metres(skipped.0 + step.0 * ((first - before) as f64 + share * samples as f64)));
            let start = if first == before && skipped.0 == 0.0 { from } else { at(0.0) };
            let middle = at(0.5);
            let end = at(1.0);
            let quadratic = |middle: f64, end: f64| {
                let span = samples as f64;
                (((4.0 * middle - end) / span) as f32, ((2.0 * end - 4.0 * middle) / (span * span)) as f32)
            };
            let north = quadratic(middle.lat - start.lat, end.lat - start.lat);
            let east = quadratic(wrap_degrees(middle.lon - start.lon), wrap_degrees(end.lon - start.lon));
            dispatch!(Level::new(), simd => for offset in (0..samples).step_by(WIDTH) {
                let index = (counting(simd) + offset as f32).min(samples as f32 - 1.0);
                let found = self.heights(start, index * (index * north.1 + north.0), index * (index * east.1 + east.0));
                heights.extend_from_slice(&found.to_array());
                let unknown = found.is_nan().to_bitmask();
                if unknown != 0 {
                    heights.truncate(first + offset + unknown.trailing_zeros() as usize);
                    break;
                }
            });
            if heights.len() < first + samples {
                return;
            }
            heights.truncate(first + samples);
        }
    }

    /// Fills `profile` at steps no longer than `step`, and says whether all of it is known.
    pub fn profile(&mut self, from: LatLon, ray: &Ray, length: Metres, step: Metres, profile: &mut Profile) -> bool {
        let intervals = (length.0 / step.0).ceil().max(2.0);
        profile.step = Metres(length.0 / intervals);
        profile.heights.clear();
        self.along(from, ray, Metres(0.0), profile.step, intervals as usize + 1, &mut profile.heights);
        profile.heights.len() > intervals as usize
    }

    /// The height at the centre of each cell; NaN where it is unknown.
    pub fn raster(&mut self, raster: &Raster) -> Vec<f32> {
        let mut heights = Vec::with_capacity(raster.cell_count());
        let per_column = (raster.longitude(1.0) - raster.longitude(0.0)) as f32;
        dispatch!(Level::new(), simd => for row in 0..raster.height {
            let lat = raster.latitude(row as f64);
            for column in (0..raster.width).step_by(WIDTH) {
                let origin = LatLon { lat, lon: raster.longitude(column as f64) };
                let found = self.heights(origin, Lanes::splat(simd, 0.0), counting(simd) * per_column);
                heights.extend_from_slice(&found.to_array()[..WIDTH.min(raster.width - column)]);
            }
        });
        heights
    }
}

#[inline(always)]
fn is_overlaid<S: Simd>(layer: &Layer, origin: LatLon, north: Lanes<S>, east: Lanes<S>) -> bool {
    let points = Area {
        south: origin.lat + f64::from(north.reduce_min()),
        west: origin.lon + f64::from(east.reduce_min()),
        north: origin.lat + f64::from(north.reduce_max()),
        east: origin.lon + f64::from(east.reduce_max()),
    };
    layer.overlaid.iter().any(|better| better.touches(&points))
}
