//! Elevation in PNG images: Terrarium tiles, and the bundled example.

use std::path::Path;

use image::{DynamicImage, ImageFormat, ImageReader, Limits};

use super::{DecodeError, source};
use crate::files::{MIB, has_ending};
use crate::geo::{Area, Projection, Raster, TileId};
use crate::terrain::{Grid, Posts};

pub fn terrarium_height([red, green, blue]: [u8; 3]) -> f32 {
    f32::from(red) * 256.0 + f32::from(green) + f32::from(blue) / 256.0 - 32768.0
}

/// The tile that a path ending in `zoom/x/y.png` names. Coarser ones than zoom 8 miss whole hills.
pub fn tile_of(path: &Path) -> Option<TileId> {
    let bare = path.with_extension("");
    let mut numbers = bare.iter().rev().map(|part| part.to_str()?.parse::<u32>().ok());
    let y = numbers.next()??;
    let x = numbers.next()??;
    let zoom = numbers.next()??;
    let is_tile = has_ending(path, ".png") && (8..=15).contains(&zoom) && x.max(y) < 1 << zoom;
    is_tile.then_some(TileId { zoom: zoom as u8, x, y })
}

fn read_png(bytes: &[u8]) -> Result<DynamicImage, DecodeError> {
    let mut reader = ImageReader::with_format(std::io::Cursor::new(bytes), ImageFormat::Png);
    let mut limits = Limits::default();
    limits.max_alloc = Some(8 * MIB);
    reader.limits(limits);
    Ok(reader.decode()?)
}

pub fn terrarium(tile: TileId, bytes: &[u8], downloaded: bool) -> Result<Grid, DecodeError> {
    let image = read_png(bytes)?.into_rgb8();
    if image.dimensions() != (TileId::SIZE as u32, TileId::SIZE as u32) {
        return Err("a Terrarium tile is 256 pixels square".into());
    }
    let metres = image.pixels().map(|pixel| terrarium_height(pixel.0));
    // A map picture or an error picture decodes to heights of tens of kilometres.
    let plausible = metres.clone().filter(|height| height.abs() < 12_000.0).count();
    if 2 * plausible < metres.len() {
        return Err("the picture does not hold elevation".into());
    }
    Ok(Grid::new(source(tile.url("terrarium/{z}/{x}/{y}.png"), bytes, downloaded), tile.raster(), Posts::Cells, metres))
}

/// 30 by 32 km of the Cumberland Mountains round Jacksboro, Tennessee, from the USGS.
pub fn bundled_example() -> Grid {
    let bytes = include_bytes!("../../../assets/jacksboro.png");
    let image = read_png(bytes).expect("bundled data is whole").into_luma16();
    let area = Area { south: 36.446_25, west: -84.413_75, north: 36.732_916_667, east: -84.077_916_667 };
    let raster = Raster::new(area, Projection::Geographic, image.width() as usize, image.height() as usize);
    Grid::new(
        source("jacksboro (bundled)".into(), bytes, false),
        raster,
        Posts::Cells,
        image.iter().map(|&metres| metres.into()),
    )
}
