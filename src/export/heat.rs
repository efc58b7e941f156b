//! The map of best next sites, as a picture or as values.

use std::path::Path;

use image::codecs::png::PngEncoder;

use super::{Encoded, Format, format_of, geotiff, write};
use crate::error::{Error, Result};
use crate::render::paint_heat;
use crate::study::site::Heat;

const PIXELS_A_CELL: u32 = 16;

/// Whether such a map can be written under this name.
pub fn check_heat_name(path: &Path) -> Result<()> {
    match format_of(path) {
        Ok(Format::Png | Format::GeoTiff) => Ok(()),
        _ => Err(Error::in_file(path, "the name must end in .png or .tif")),
    }
}

fn png(heat: &Heat) -> Encoded {
    let mut bytes = Vec::new();
    paint_heat(heat, PIXELS_A_CELL).write_with_encoder(PngEncoder::new(&mut bytes))?;
    Ok(bytes)
}

pub fn write_heat(heat: &Heat, path: &Path) -> Result<()> {
    check_heat_name(path)?;
    let encoded = if format_of::<Format>(path)? == Format::Png {
        png(heat)
    } else {
        geotiff::encode_values(&heat.raster, &heat.values)
    };
    write(path, encoded)
}
