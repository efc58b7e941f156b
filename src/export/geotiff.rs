//! One band of 32-bit values in WGS 84 latitude and longitude.

use std::io::Cursor;

use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use super::Encoded;
use crate::geo::Raster;
use crate::study::coverage::{Layer, LayerMap};
use crate::terrain::Terrain;

/// Version 1.1.0 with three keys: a geographic model, pixels as areas, and EPSG:4326.
const GEO_KEYS: [u16; 16] = [1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326];

pub fn encode(map: &LayerMap) -> Encoded {
    let exported = |&value: &f32| match map.layer {
        // The node's id, which means something outside this run.
        Layer::BestServer if value >= 0.0 => map.network.nodes[value as usize].node.id.0 as f32,
        _ if value.is_infinite() => f32::NAN,
        _ => value,
    };
    encode_values(&map.raster, &map.values.iter().map(exported).collect::<Vec<_>>(), &map.network.terrain)
}

pub fn encode_values(raster: &Raster, values: &[f32], terrain: &Terrain) -> Encoded {
    let area = raster.area;
    let mut bytes = Cursor::new(Vec::new());
    let mut tiff = TiffEncoder::new(&mut bytes)?;
    let mut image = tiff.new_image::<colortype::Gray32Float>(raster.width as u32, raster.height as u32)?;
    let scale = [(area.east - area.west) / raster.width as f64, (area.north - area.south) / raster.height as f64, 0.0];
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &scale[..])?;
    image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, area.west, area.north, 0.0][..])?;
    image.encoder().write_tag(Tag::GeoKeyDirectoryTag, &GEO_KEYS[..])?;
    image.encoder().write_tag(Tag::GdalNodata, "nan")?;
    image.encoder().write_tag(Tag::Copyright, terrain.attribution().as_str())?;
    image.write_data(values)?;
    Ok(bytes.into_inner())
}
