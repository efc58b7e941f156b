//! The map of best next sites, as a picture or as values.

use std::path::Path;

use super::{Format, format_of, geotiff, write};
use crate::error::{Error, Result};
use crate::render::paint_heat;
use crate::study::operator::site::Heat;
use crate::terrain::Terrain;

const PIXELS_PER_CELL: u32 = 16;

/// Whether such a map can be written under this name.
pub fn check_heat_name(path: &Path) -> Result<()> {
    match format_of(path) {
        Ok(Format::Png | Format::GeoTiff) => Ok(()),
        _ => Err(Error::in_file(path, "the name must end in .png or .tif")),
    }
}

pub fn write_heat(heat: &Heat, terrain: &Terrain, path: &Path) -> Result<()> {
    check_heat_name(path)?;
    let encoded = if format_of::<Format>(path)? == Format::Png {
        super::encode_png(&paint_heat(heat, PIXELS_PER_CELL), terrain)
    } else {
        geotiff::encode_values(&heat.raster, &heat.values, terrain)
    };
    write(path, encoded)
}
