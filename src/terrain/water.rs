//! Where the water is.
//!
//! Land cover says so where there is any. Elsewhere it is told from the elevation and the bundled atlas: ground at
//! sea level, and the atlas's lakes. That misses rivers and small lakes.

use super::{Cover, Sampler, Terrain};
use crate::geo::atlas::{self, Feature};
use crate::geo::{LatLon, Raster};

/// Heights are stored in quarter metres, so two that are this close are equal.
pub const LEVEL_M: f32 = 0.1;

/// The height of each cell of a raster, and whether it is water.
pub struct GroundCells {
    /// NaN where it is unknown.
    pub heights: Vec<f32>,
    pub is_water: Vec<bool>,
}

impl Terrain {
    /// Where elevation and land cover are both missing, the atlas's coast tells the water.
    pub(crate) fn ground_over(&self, raster: &Raster) -> GroundCells {
        let heights = Sampler::new(self).raster(raster);
        let mut is_water = atlas::mask(atlas::path(Feature::Lake, raster), raster);
        let is_land = heights.iter().any(|height| height.is_nan()).then(|| atlas::land_mask(raster));
        let covers = self.cover().over(raster);
        for (cell, is_water) in is_water.iter_mut().enumerate() {
            *is_water = match (covers.as_ref().and_then(|covers| covers[cell]), &is_land) {
                (Some(cover), _) => cover == Cover::Water,
                (None, Some(is_land)) if heights[cell].is_nan() => *is_water || !is_land[cell],
                (None, _) => *is_water || heights[cell].abs() < LEVEL_M,
            };
        }
        GroundCells { heights, is_water }
    }

    /// This does without the atlas, which is too coarse for one point.
    pub(crate) fn is_water_at(&self, point: LatLon) -> bool {
        match self.cover().at(point) {
            Some(cover) => cover == Cover::Water,
            None => self.height_at(point).is_some_and(|height| height.0.abs() < LEVEL_M.into()),
        }
    }
}
