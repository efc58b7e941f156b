//! Map layers in other programs' formats.

mod contours;
mod geotiff;
mod kmz;

use std::path::Path;

use image::codecs::png::PngEncoder;

use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::files::{has_ending, write_atomically};
use crate::render;
use crate::study::coverage::LayerMap;

type Encoded = Result<Vec<u8>, Box<dyn std::error::Error>>;

choice! {
    /// Named by their file endings.
    pub enum Format {
        Png = ("png", "PNG picture"),
        GeoTiff = ("tif", "GeoTIFF of values"),
        Kmz = ("kmz", "KMZ for Google Earth"),
        GeoJson = ("geojson", "GeoJSON contours"),
    }
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let named = Self::ALL.iter().copied().find(|format| has_ending(path, &format!(".{}", format.name())));
        (named.or(has_ending(path, ".tiff").then_some(Self::GeoTiff))).ok_or_else(|| {
            Error::in_file(path, format_args!("the name must end in one of .{}", Self::NAMES.join(", .")))
        })
    }
}

/// Writes `map`, whose raster must be geographic, in the format that the file's ending names.
pub fn write_layer(map: &LayerMap, path: &Path) -> Result<()> {
    let encoded = match Format::of(path)? {
        Format::Png => png(map),
        Format::GeoTiff => geotiff::encode(map),
        Format::Kmz => kmz::encode(map),
        Format::GeoJson => contours::encode(map),
    };
    write_atomically(
        path,
        &encoded.map_err(|cause| Error::Failed(format!("could not encode {}: {cause}", path.display())))?,
    )
}

fn png(map: &LayerMap) -> Encoded {
    let mut bytes = Vec::new();
    render::paint(map, 1).write_with_encoder(PngEncoder::new(&mut bytes))?;
    Ok(bytes)
}
