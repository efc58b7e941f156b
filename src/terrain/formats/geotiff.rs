//! GeoTIFF elevation in metres on a latitude and longitude grid, as Copernicus and the USGS publish it.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::source;
use crate::geo::{Area, Projection, Raster};
use crate::terrain::{Grid, Posts};

/// A square degree at a third of an arc-second has 117 million.
const SAMPLE_LIMIT: usize = 150_000_000;

const MODEL_TYPE: u16 = 1024;
const MODEL_IS_GEOGRAPHIC: u16 = 2;
const RASTER_TYPE: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;
const VERTICAL_UNITS: u16 = 4099;
const FEET: [u16; 2] = [9002, 9003];

type Failure = Box<dyn std::error::Error>;

pub fn area(path: &Path) -> Result<Area, String> {
    let read = || -> Result<_, Failure> { layout(&mut Decoder::new(BufReader::new(File::open(path)?))?) };
    read().map(|(raster, _)| raster.area).map_err(|cause| cause.to_string())
}

/// The cells, and the metres in one unit of height.
fn layout(decoder: &mut Decoder<impl Read + Seek>) -> Result<(Raster, f32), Failure> {
    let (Ok(keys), Ok(scale), Ok(tie)) = (
        decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag),
        decoder.get_tag_f64_vec(Tag::ModelPixelScaleTag),
        decoder.get_tag_f64_vec(Tag::ModelTiepointTag),
    ) else {
        return Err("this TIFF is not placed on the map with north up".into());
    };
    let key = |id| keys.as_chunks::<4>().0.iter().skip(1).find(|entry| entry[0] == id).map(|entry| entry[3]);
    if key(MODEL_TYPE) != Some(MODEL_IS_GEOGRAPHIC) {
        return Err("this GeoTIFF is not in latitude and longitude; convert it with gdalwarp -t_srs EPSG:4326".into());
    }
    if !matches!(decoder.colortype()?, ColorType::Gray(16..)) {
        return Err("this GeoTIFF is a picture, not one band of heights".into());
    }
    let (width, height) = decoder.dimensions()?;
    if width.min(height) < 2 || width as usize * height as usize > SAMPLE_LIMIT {
        return Err(format!("{width} by {height} samples; a GeoTIFF may have from 2 by 2 to 150 million").into());
    }
    let ([across, down, ..], [column, row, _, lon, lat, ..]) = (&scale[..], &tie[..]) else {
        return Err("the GeoTIFF's scale or tie point is incomplete".into());
    };
    let to_corner = if key(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 };
    let (west, north) = (lon - (column + to_corner) * across, lat + (row + to_corner) * down);
    let area = Area { south: north - down * f64::from(height), west, north, east: west + across * f64::from(width) };
    let on_earth = area.south >= -90.1 && north <= 90.1 && west >= -180.1 && area.east <= 360.1;
    if !(on_earth && *across > 0.0 && *down > 0.0) {
        return Err("the GeoTIFF's corners are not latitudes and longitudes".into());
    }
    let unit = if key(VERTICAL_UNITS).is_some_and(|unit| FEET.contains(&unit)) { 0.3048 } else { 1.0 };
    Ok((Raster::new(area, Projection::Geographic, width as usize, height as usize), unit))
}

pub fn decode(name: String, bytes: &[u8]) -> Result<Grid, String> {
    let read = || -> Result<Grid, Failure> {
        let mut limits = Limits::default();
        limits.decoding_buffer_size = 8 * SAMPLE_LIMIT;
        let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(limits);
        let (raster, unit) = layout(&mut decoder)?;
        let no_data =
            decoder.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse::<f32>().ok());
        let samples: Vec<f32> = match decoder.read_image()? {
            DecodingResult::F32(samples) => samples,
            DecodingResult::F64(samples) => samples.into_iter().map(|sample| sample as f32).collect(),
            DecodingResult::I32(samples) => samples.into_iter().map(|sample| sample as f32).collect(),
            DecodingResult::I16(samples) => samples.into_iter().map(f32::from).collect(),
            DecodingResult::U16(samples) => samples.into_iter().map(f32::from).collect(),
            _ => return Err("the GeoTIFF's samples are not a kind of number used for heights".into()),
        };
        let metres = samples.into_iter().map(|sample| if Some(sample) == no_data { f32::NAN } else { sample * unit });
        Ok(Grid::new(source(name, bytes, false), raster, Posts::Cells, metres))
    };
    read().map_err(|cause| cause.to_string())
}
