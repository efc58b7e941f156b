//! GeoTIFF elevation in metres on a latitude and longitude grid, as Copernicus and the USGS publish it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use sha2::{Digest, Sha256};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use crate::files::MIB;
use crate::geo::{Area, Projection, Raster};
use crate::terrain::grid::{VOID, encode};
use crate::terrain::{Grid, Posts, Source};
use crate::units::Metres;

const FILE_LIMIT: u64 = 2048 * MIB;
/// About a centimetre.
const FINEST_DEGREES: f64 = 1e-7;
/// A square degree at a third of an arc-second has 117 million.
const SAMPLE_LIMIT: usize = 150_000_000;

const MODEL_TYPE: u16 = 1024;
const MODEL_IS_GEOGRAPHIC: u16 = 2;
const RASTER_TYPE: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;
const VERTICAL_UNITS: u16 = 4099;
const FEET: [u16; 2] = [9002, 9003];

type Failure = Box<dyn std::error::Error>;

fn open(path: &Path) -> Result<Decoder<BufReader<File>>, Failure> {
    if path.metadata()?.len() > FILE_LIMIT {
        return Err(format!("larger than the limit of {} MiB", FILE_LIMIT / MIB).into());
    }
    Ok(Decoder::new(BufReader::new(File::open(path)?))?)
}

pub fn area(path: &Path) -> Result<Area, String> {
    let found = open(path).and_then(|mut decoder| layout(&mut decoder));
    found.map(|(raster, _)| raster.area).map_err(|cause| cause.to_string())
}

fn geo_key(keys: &[u16], id: u16) -> Option<u16> {
    keys.as_chunks::<4>().0.iter().skip(1).find(|entry| entry[0] == id).map(|entry| entry[3])
}

/// The cells, and the metres in one unit of height.
fn layout(decoder: &mut Decoder<impl Read + Seek>) -> Result<(Raster, f32), Failure> {
    let raster = placement(decoder)?;
    if !matches!(decoder.colortype()?, ColorType::Gray(16..)) {
        return Err("this GeoTIFF is a picture, not one band of heights".into());
    }
    let Raster { width, height, .. } = raster;
    if width.min(height) < 2 || raster.cell_count() > SAMPLE_LIMIT {
        return Err(format!("{width} by {height} samples; a GeoTIFF may have from 2 by 2 to 150 million").into());
    }
    let unit = geo_key(&decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag)?, VERTICAL_UNITS);
    Ok((raster, if unit.is_some_and(|unit| FEET.contains(&unit)) { Metres::FOOT.0 as f32 } else { 1.0 }))
}

/// Where the image's cells are on the map.
pub fn placement(decoder: &mut Decoder<impl Read + Seek>) -> Result<Raster, Failure> {
    let (Ok(keys), Ok(scale), Ok(tie)) = (
        decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag),
        decoder.get_tag_f64_vec(Tag::ModelPixelScaleTag),
        decoder.get_tag_f64_vec(Tag::ModelTiepointTag),
    ) else {
        return Err("this TIFF is not placed on the map with north up".into());
    };
    let key = |id| geo_key(&keys, id);
    if key(MODEL_TYPE) != Some(MODEL_IS_GEOGRAPHIC) {
        return Err("this GeoTIFF is not in latitude and longitude; convert it with gdalwarp -t_srs EPSG:4326".into());
    }
    let (width, height) = decoder.dimensions()?;
    let ([across, down, ..], [column, row, _, lon, lat, ..]) = (&scale[..], &tie[..]) else {
        return Err("the GeoTIFF's scale or tie point is incomplete".into());
    };
    let to_corner = if key(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 };
    let (west, north) = (lon - (column + to_corner) * across, lat + (row + to_corner) * down);
    let area = Area { south: north - down * f64::from(height), west, north, east: west + across * f64::from(width) };
    let on_earth = area.south >= -90.1 && north <= 90.1 && west >= -180.1 && area.east <= 360.1;
    if !(on_earth && *across >= FINEST_DEGREES && *down >= FINEST_DEGREES) {
        return Err("the GeoTIFF's corners are not latitudes and longitudes".into());
    }
    Ok(Raster::new(area, Projection::Geographic, width as usize, height as usize))
}

pub fn load(name: String, path: &Path) -> Result<Grid, String> {
    let read = || -> Result<Grid, Failure> {
        let mut decoder = open(path)?;
        let (raster, unit) = layout(&mut decoder)?;
        let posts = posts(&mut decoder, &raster, unit)?;
        let source = Source { name, sha256: digest(path)?, downloaded: false };
        Ok(Grid::of_posts(source, raster, Posts::Cells, posts))
    };
    read().map_err(|cause| cause.to_string())
}

/// Strip by strip or tile by tile, so that neither the file nor its floats are ever in memory whole.
fn posts(decoder: &mut Decoder<impl Read + Seek>, raster: &Raster, unit: f32) -> Result<Vec<u16>, Failure> {
    let no_data = decoder.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse::<f32>().ok());
    let post = |sample: f32| if Some(sample) == no_data { VOID } else { encode(sample * unit) };
    let (mut posts, (across, down)) = (vec![VOID; raster.cell_count()], decoder.chunk_dimensions());
    let lefts = (0..raster.width).step_by(across.max(1) as usize);
    let corners =
        (0..raster.height).step_by(down.max(1) as usize).flat_map(|top| lefts.clone().map(move |left| (top, left)));
    for ((top, left), chunk) in corners.zip(0..) {
        let found: Vec<u16> = match decoder.read_chunk(chunk).map_err(explain)? {
            DecodingResult::F32(samples) => samples.into_iter().map(post).collect(),
            DecodingResult::F64(samples) => samples.into_iter().map(|sample| post(sample as f32)).collect(),
            DecodingResult::I32(samples) => samples.into_iter().map(|sample| post(sample as f32)).collect(),
            DecodingResult::I16(samples) => samples.into_iter().map(|sample| post(sample.into())).collect(),
            DecodingResult::U16(samples) => samples.into_iter().map(|sample| post(sample.into())).collect(),
            _ => return Err("the GeoTIFF's samples are not a kind of number used for heights".into()),
        };
        let width = (across.max(1) as usize).min(raster.width - left);
        for (row, found) in posts.chunks_mut(raster.width).skip(top).zip(found.chunks_exact(width)) {
            row[left..left + width].copy_from_slice(found);
        }
    }
    Ok(posts)
}

fn explain(error: TiffError) -> Failure {
    match error {
        TiffError::LimitsExceeded => {
            "a part of this GeoTIFF is too large to read at once; convert it with gdal_translate -co TILED=YES".into()
        }
        other => other.into(),
    }
}

fn digest(path: &Path) -> io::Result<String> {
    let (mut file, mut digest) = (BufReader::with_capacity(MIB as usize, File::open(path)?), Sha256::new());
    while let part @ [_, ..] = file.fill_buf()? {
        digest.update(part);
        let length = part.len();
        file.consume(length);
    }
    Ok(hex::encode(digest.finalize()))
}
