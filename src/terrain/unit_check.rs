//! Settles whether a file's heights are feet or metres, by comparing them with other terrain.
//!
//! `gdalwarp` turns feet into metres and keeps the label "US survey foot", so that label alone proves nothing.

use std::path::Path;
use std::sync::Arc;

use super::{Grid, Terrain, TileSet};
use crate::error::{Error, Result};
use crate::geo::{Projection, Raster, TileId};
use crate::units::Metres;

/// The two are compared on a lattice of this many points a side.
const PROBES: usize = 48;
/// A unit is the right one if the other is at least this many times further out.
const MIN_ERROR_RATIO: f64 = 2.0;

/// Whether heights that were read as feet may be metres after all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnitCheck {
    NotNeeded,
    /// Feet, unless other terrain shows otherwise.
    IfPossible,
    /// Not to be used until other terrain has settled it.
    Required,
}

/// The `loaded` grids in their true units. Doubtful ones are held against the sure ones, the `known` ones, or a tile.
pub(super) fn settle(
    loaded: Vec<Result<Grid>>,
    known: &[Arc<Grid>],
    get_tile: impl Fn(TileId) -> Option<Grid>,
) -> Vec<Result<Arc<Grid>>> {
    let mut settled = Vec::new();
    let mut doubtful = Vec::new();
    for grid in loaded {
        match grid {
            Ok(grid) if grid.unit_check != UnitCheck::NotNeeded => doubtful.push(grid),
            sure => settled.push(sure.map(Arc::new)),
        }
    }
    if doubtful.is_empty() {
        return settled;
    }
    let files = Terrain::new(known.iter().chain(settled.iter().flatten()).cloned());
    settled.extend(doubtful.into_iter().map(|grid| settle_one(Arc::new(grid), &files, &get_tile)));
    settled
}

fn settle_one(mut grid: Arc<Grid>, files: &Terrain, get_tile: impl Fn(TileId) -> Option<Grid>) -> Result<Arc<Grid>> {
    let against_tile = || {
        let tile = get_tile(TileId::at(grid.bounds.centre(), TileSet::ZOOM))?;
        is_in_metres(&grid, &Terrain::new([Arc::new(tile)]))
    };
    match is_in_metres(&grid, files).or_else(against_tile) {
        Some(true) => Arc::get_mut(&mut grid).expect("it is not shared yet").rescale(1.0 / Metres::FOOT.0 as f32),
        None if grid.unit_check == UnitCheck::Required => {
            let name = &grid.source.name;
            let cause = format!(
                "its heights may be feet or metres (gdalwarp converts feet and keeps their label), and no other terrain \
                 here settles it; give the original file, or state the unit with gdal_edit.py -units ft {name} or \
                 gdal_edit.py -units m {name}"
            );
            return Err(Error::in_file(Path::new(name), cause));
        }
        Some(false) | None => {}
    }
    Ok(grid)
}

/// `None` if `reference` does not cover the grid, or fits neither unit clearly better.
fn is_in_metres(grid: &Arc<Grid>, reference: &Terrain) -> Option<bool> {
    let read_as_feet = Terrain::new([Arc::clone(grid)]);
    let lattice = Raster::new(grid.bounds, Projection::Geographic, PROBES, PROBES);
    let mut error_as_feet = 0.0;
    let mut error_as_metres = 0.0;
    for point in (0..lattice.cell_count()).map(|cell| lattice.centre_of(cell)) {
        if let Some((height, expected)) = read_as_feet.height_at(point).zip(reference.height_at(point)) {
            error_as_feet += (height.0 - expected.0).abs();
            error_as_metres += (height.0 / Metres::FOOT.0 - expected.0).abs();
        }
    }
    let is_clear =
        MIN_ERROR_RATIO * f64::min(error_as_feet, error_as_metres) < f64::max(error_as_feet, error_as_metres);
    is_clear.then_some(error_as_metres < error_as_feet)
}
