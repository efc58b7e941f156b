//! Map layers, nodes, trials and reports in other programs' formats.

mod contours;
mod geotiff;
mod heat;
mod ip_capture;
mod kmz;
mod mesh;
mod pcapng;
mod report;
mod table;
mod trial;

use std::path::Path;

pub(crate) use heat::{check_heat_name, write_heat};

pub(crate) use self::mesh::MeshFormat;
pub use self::mesh::write_mesh;
pub(crate) use self::report::{ReportFormat, check_report, report_terrain, write_report};
pub(crate) use self::trial::{TrialFile, write_trial};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::files::{has_ending, write_atomically};
use crate::render;
use crate::study::coverage::LayerMap;
use crate::terrain::Terrain;

type Encoded = Result<Vec<u8>, Box<dyn std::error::Error>>;

choice! {
    /// A file format for a map layer, named by its file ending.
    pub enum Format {
        Png = ("png", "PNG picture"),
        GeoTiff = ("tif", "GeoTIFF of values"),
        Kmz = ("kmz", "KMZ for Google Earth"),
        GeoJson = ("geojson", "GeoJSON contours"),
    }
}

/// The format that the file's ending names.
pub(crate) fn format_of<F: Choice>(path: &Path) -> Result<F> {
    let named = F::ALL.iter().copied().find(|format| has_ending(path, &format!(".{}", format.name())));
    let other_spelling = || F::parse("tif").ok().filter(|_| has_ending(path, ".tiff"));
    named
        .or_else(other_spelling)
        .ok_or_else(|| Error::in_file(path, format_args!("the name must end in one of .{}", F::NAMES.join(", ."))))
}

fn write(path: &Path, encoded: Encoded) -> Result<()> {
    let bytes = encoded.map_err(|cause| Error::Failed(format!("could not encode {}: {cause}", path.display())))?;
    write_atomically(path, &bytes)
}

/// Writes `map`, whose raster must be geographic, in the format that the file's ending names.
pub(crate) fn write_layer(map: &LayerMap, path: &Path) -> Result<()> {
    let encoded = match format_of(path)? {
        Format::Png => png(map),
        Format::GeoTiff => geotiff::encode(map),
        Format::Kmz => kmz::encode(map),
        Format::GeoJson => contours::encode(map),
    };
    write(path, encoded)
}

fn png(map: &LayerMap) -> Encoded {
    encode_png(&render::paint(map, 1), &map.network.terrain)
}

/// With the credit for the ground that it shows.
fn encode_png(picture: &image::RgbaImage, terrain: &Terrain) -> Encoded {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Copyright".into(), terrain.attribution())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture)?;
    writer.finish()?;
    Ok(bytes)
}
