//! What stands on the ground: trees, buildings, fields or water.
//!
//! Source: ESA WorldCover 2021, or any GeoTIFF with its classes. It is kept as the commonest class in
//! cells of up to 80 m, which is about how far an antenna's surroundings reach. It tells no heights, and
//! it cannot tell a city centre from a suburb.

mod geotiff;
mod library;

use std::sync::Arc;

pub(super) use geotiff::area_if_land_cover;
pub(super) use library::CoverLibrary;
pub use library::{CoverUrlError, DEFAULT_COVER_URL, check_cover_url};

use super::Source;
use super::formats::DecodeError;
use crate::choice::choice;
use crate::geo::{Area, LatLon, Raster};

choice! {
    /// WorldCover's classes, gathered by what they mean to a radio.
    pub enum Cover {
        Trees = ("trees", "Trees"),
        BuiltUp = ("built-up", "Built-up land"),
        Fields = ("fields", "Grass, crops or scrub"),
        Bare = ("bare", "Bare ground"),
        Water = ("water", "Water"),
    }
}

impl Cover {
    /// `Ok(None)` for WorldCover's "no data".
    fn of_class(class: u8) -> Result<Option<Self>, DecodeError> {
        match class {
            0 => Ok(None),
            10 | 95 => Ok(Some(Self::Trees)),
            20 | 30 | 40 | 90 => Ok(Some(Self::Fields)),
            50 => Ok(Some(Self::BuiltUp)),
            60 | 70 | 100 => Ok(Some(Self::Bare)),
            80 => Ok(Some(Self::Water)),
            _ => {
                Err(format!("this GeoTIFF is a picture, not heights or land cover: WorldCover has no class {class}")
                    .into())
            }
        }
    }
}

/// One rectangle of land cover.
pub struct Patch {
    pub source: Source,
    /// In latitude and longitude.
    pub raster: Raster,
    /// In rows from the north.
    pub cells: Vec<Option<Cover>>,
}

/// All the land cover that is known at one moment.
#[derive(Clone, Default)]
pub struct LandCover {
    /// Files come before downloads.
    patches: Vec<Arc<Patch>>,
}

impl LandCover {
    pub fn new(patches: impl IntoIterator<Item = Arc<Patch>>) -> Self {
        let mut patches: Vec<_> = patches.into_iter().collect();
        patches.sort_by_cached_key(|patch| (patch.source.downloaded, patch.source.name.clone()));
        Self { patches }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.patches.iter().map(|patch| &patch.source)
    }

    pub(in crate::terrain) fn only(&self, is_kept: impl Fn(&Source, &Area) -> bool) -> Self {
        Self::new(self.patches.iter().filter(|patch| is_kept(&patch.source, &patch.raster.area)).cloned())
    }

    pub fn at(&self, point: LatLon) -> Option<Cover> {
        let mut holding = self.patches.iter().filter(|patch| patch.raster.area.contains(point));
        holding.find_map(|patch| patch.cells[patch.raster.cell_at(point)?])
    }

    /// The cover at the centre of each cell; `None` if no patch touches the raster.
    pub fn over(&self, raster: &Raster) -> Option<Vec<Option<Cover>>> {
        let mut found = None;
        for patch in self.patches.iter().filter(|patch| patch.raster.area.touches(&raster.area)) {
            let cells = found.get_or_insert_with(|| vec![None; raster.cell_count()]);
            let centre = patch.raster.area.centre();
            let width = patch.raster.width;
            let column_in_patch = |column: usize| {
                let cell = patch.raster.cell_at(LatLon { lon: raster.longitude(column as f64), ..centre })?;
                Some((column, cell % width))
            };
            let columns: Vec<_> = (0..raster.width).filter_map(column_in_patch).collect();
            for (row, cells) in cells.chunks_mut(raster.width).enumerate() {
                let Some(middle) = patch.raster.cell_at(LatLon { lat: raster.latitude(row as f64), ..centre }) else {
                    continue;
                };
                let patch_row = &patch.cells[middle - middle % width..][..width];
                for &(column, patch_column) in &columns {
                    cells[column] = cells[column].or(patch_row[patch_column]);
                }
            }
        }
        found
    }
}
