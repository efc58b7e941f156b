//! One rectangle of elevation samples.

use fearless_simd::{i32x16, u32x16};
use serde::Serialize;

use super::repair;
use super::unit_check::UnitCheck;
use crate::geo::{Area, LatLon, Raster, wrap_degrees};
use crate::simd::{Lanes, Select, Simd, SimdBase, SimdFloat, SimdInt, SimdMask, WIDTH};
use crate::units::Metres;

/// Heights are stored in quarter metres above [`LOWEST`], which halves the memory of floats.
pub(super) const PER_METRE: f32 = 4.0;
const LOWEST: f32 = -1000.0;
pub(super) const VOID: u16 = u16::MAX;

/// Where a grid came from, for the manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Source {
    pub name: String,
    pub sha256: String,
    #[serde(skip)]
    pub downloaded: bool,
}

/// What a sample stands for, which decides how far a grid reaches past its outermost samples.
#[derive(Clone, Copy, PartialEq)]
pub enum Posts {
    /// Points, with the edge rows repeated in the neighbouring file.
    Points,
    /// Cells, which reach half a step further.
    Cells,
}

/// One rectangle of elevation samples, from a file or a downloaded tile.
pub struct Grid {
    pub source: Source,
    pub bounds: Area,
    /// The north-south distance between samples.
    pub spacing: Metres,
    pub(super) unit_check: UnitCheck,
    width: usize,
    height: usize,
    reach: f32,
    centre: LatLon,
    columns_per_degree: f64,
    /// The row as a quadratic in degrees north of the centre: exact for a geographic grid, and
    /// within a hundredth of a sample for a Mercator tile, without its logarithm.
    row_polynomial: [f64; 3],
    posts: Vec<u16>,
}

/// Metres as stored. NaN, and what no place on earth has, become voids.
#[inline]
pub(super) fn encode(metres: f32) -> u16 {
    if metres > -12_000.0 && metres < 9_000.0 { ((metres - LOWEST) * PER_METRE + 0.5) as u16 } else { VOID }
}

impl Grid {
    /// `metres` run in rows from the north, NaN for a void. `raster` is at least 2 by 2.
    pub fn new(source: Source, raster: Raster, kind: Posts, metres: impl Iterator<Item = f32>) -> Self {
        Self::of_posts(source, raster, kind, metres.map(encode).collect())
    }

    /// The same, from heights that have been through [`encode`].
    pub(super) fn of_posts(source: Source, raster: Raster, kind: Posts, mut posts: Vec<u16>) -> Self {
        posts.resize(raster.cell_count(), VOID);
        repair::repair(&mut posts, &raster);

        let width = raster.width;
        let height = raster.height;
        let reach = if kind == Posts::Cells { 0.5 } else { 0.0 };
        let bounds = Area {
            south: raster.latitude(height as f64 - 1.0 + reach),
            west: raster.longitude(-reach),
            north: raster.latitude(-reach),
            east: raster.longitude(width as f64 - 1.0 + reach),
        };
        let centre = bounds.centre();
        let half = (bounds.north - bounds.south) / 2.0;
        let [below, middle, above] =
            [-half, 0.0, half].map(|north| raster.locate(LatLon { lat: centre.lat + north, ..centre }).1);
        Self {
            source,
            bounds,
            spacing: raster.cell_size(height / 2).1,
            unit_check: UnitCheck::NotNeeded,
            width,
            height,
            // A little more, so that rounding opens no crack between neighbours.
            reach: reach as f32 + 0.01,
            centre,
            columns_per_degree: width as f64 / (raster.area.east - raster.area.west),
            row_polynomial: [
                middle,
                (above - below) / (2.0 * half),
                (above + below - 2.0 * middle) / (2.0 * half * half),
            ],
            posts,
        }
    }

    /// For surveys, which leave the sea as no data. `raster` is the one that the grid was made with.
    pub(super) fn flood_voids_at_sea(&mut self, raster: &Raster) {
        repair::flood_voids_at_sea(&mut self.posts, raster);
    }

    /// Multiplies every height by `factor`.
    pub(super) fn rescale(&mut self, factor: f32) {
        for post in self.posts.iter_mut().filter(|post| **post != VOID) {
            *post = encode((f32::from(*post) / PER_METRE + LOWEST) * factor);
        }
    }

    /// Bilinear heights at offsets in degrees from `origin`; NaN outside the grid or beside a void.
    #[inline(always)]
    pub(super) fn heights<S: Simd>(&self, origin: LatLon, north: Lanes<S>, east: Lanes<S>) -> Lanes<S> {
        let simd = north.simd;
        let last_column = self.width as f32 - 1.0;
        let last_row = self.height as f32 - 1.0;
        let [level, slope, bend] = self.row_polynomial;
        let above = origin.lat - self.centre.lat;
        let origin_row = level + above * (slope + above * bend);
        let origin_column =
            wrap_degrees(origin.lon - self.centre.lon) * self.columns_per_degree + f64::from(last_column) / 2.0;
        let x = east * self.columns_per_degree as f32 + origin_column as f32;
        let y = north * (north * bend as f32 + (slope + 2.0 * above * bend) as f32) + origin_row as f32;
        let held_x = x.max(0.0).min(last_column);
        let held_y = y.max(0.0).min(last_row);
        let inside = (x - held_x).abs().simd_le(self.reach) & (y - held_y).abs().simd_le(self.reach);
        let missing = Lanes::splat(simd, f32::NAN);
        if !inside.any_true() {
            return missing;
        }

        let column = held_x.floor().min(last_column - 1.0);
        let row = held_y.floor().min(last_row - 1.0);
        let corners = (row.to_int::<i32x16<S>>() * self.width as i32 + column.to_int::<i32x16<S>>()).to_array();
        let mut upper = [0; WIDTH];
        let mut lower = [0; WIDTH];
        for lane in 0..WIDTH {
            let square = &self.posts[corners[lane] as u32 as usize..][..self.width + 2];
            upper[lane] = u32::from(square[0]) | u32::from(square[1]) << 16;
            lower[lane] = u32::from(square[self.width]) | u32::from(square[self.width + 1]) << 16;
        }
        let (north_west, north_east) = unpack(simd, upper);
        let (south_west, south_east) = unpack(simd, lower);
        let whole = north_west.max(north_east).max(south_west.max(south_east)).simd_lt(f32::from(VOID));
        let northern = north_west + (north_east - north_west) * (held_x - column);
        let southern = south_west + (south_east - south_west) * (held_x - column);
        let stored = northern + (southern - northern) * (held_y - row);
        (inside & whole).select(stored * (1.0 / PER_METRE) + LOWEST, missing)
    }

    /// Files win over downloads, and then the finer grid wins.
    pub(super) fn outranks(&self, other: &Self) -> bool {
        match (self.source.downloaded, other.source.downloaded) {
            (false, true) => true,
            (true, false) => false,
            _ => self.spacing.0 < 0.95 * other.spacing.0,
        }
    }
}

#[inline(always)]
fn unpack<S: Simd>(simd: S, pairs: [u32; WIDTH]) -> (Lanes<S>, Lanes<S>) {
    let pairs = u32x16::load_array(simd, pairs);
    ((pairs & 0xFFFF).cast_signed().to_float(), (pairs >> 16).cast_signed().to_float())
}
