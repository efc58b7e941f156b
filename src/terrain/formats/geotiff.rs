//! GeoTIFF elevation, in latitude and longitude as Copernicus publishes it, or projected as national surveys do.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use tiff::decoder::{ChunkType, Decoder, DecodingResult};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError, TiffUnsupportedError};

use super::DecodeError;
use super::height_scale::HeightScale;
use super::placement::{MAX_SAMPLES, Placement, Warp};
use crate::files::MIB;
use crate::geo::Area;
use crate::terrain::grid::{VOID, encode};
use crate::terrain::{Grid, Posts, Source};

const MAX_FILE_BYTES: u64 = 2048 * MIB;
/// No land lies lower. A sample below this is a mark for no data that the file does not declare, such as -9999,
/// or else deep sea, where voids become water anyway.
const BELOW_ALL_LAND_M: f32 = -500.0;
/// Another such mark, which in feet is a possible height.
const SHORT_NO_DATA: f32 = -999.0;

fn open(path: &Path) -> Result<Decoder<BufReader<File>>, DecodeError> {
    if path.metadata()?.len() > MAX_FILE_BYTES {
        return Err(format!("larger than the limit of {} MiB", MAX_FILE_BYTES / MIB).into());
    }
    Decoder::new(BufReader::new(File::open(path)?)).map_err(explain)
}

pub fn area(path: &Path) -> Result<Area, DecodeError> {
    let (placement, _) = layout(&mut open(path)?)?;
    Ok(placement.raster.area)
}

fn layout(decoder: &mut Decoder<impl Read + Seek>) -> Result<(Placement, HeightScale), DecodeError> {
    let placement = Placement::read(decoder)?;
    let Placement { width, height, .. } = placement;
    if width.saturating_mul(height) > MAX_SAMPLES {
        return Err(format!("{width} by {height} samples; a GeoTIFF of heights may have up to 150 million").into());
    }
    if !matches!(decoder.colortype()?, ColorType::Gray(16..)) {
        return Err("this GeoTIFF is a picture, not one band of heights".into());
    }
    Ok((placement, HeightScale::read(decoder)?))
}

pub fn load(name: String, path: &Path) -> Result<Grid, DecodeError> {
    let mut decoder = open(path)?;
    let (placement, scale) = layout(&mut decoder)?;
    let mut posts = posts(&mut decoder, &placement, &scale)?;
    if let Some(warp) = &placement.warp {
        posts = resample(&posts, &placement, warp);
    }
    let source = Source { name, sha256: digest(path)?, downloaded: false };
    let mut grid = Grid::of_posts(source, placement.raster, Posts::Cells, posts);
    grid.flood_voids_at_sea(&placement.raster);
    grid.unit_check = scale.unit_check;
    Ok(grid)
}

/// Strip by strip or tile by tile, so that neither the file nor its floats are ever in memory whole.
fn posts(
    decoder: &mut Decoder<impl Read + Seek>,
    image: &Placement,
    scale: &HeightScale,
) -> Result<Vec<u16>, DecodeError> {
    let no_data = decoder.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse::<f32>().ok());
    let post = |sample: f32| {
        let metres = scale.metres(sample);
        let is_void = Some(sample) == no_data || sample == SHORT_NO_DATA || metres < BELOW_ALL_LAND_M;
        if is_void { VOID } else { encode(metres) }
    };
    let lengths = decoder.get_tag_u64_vec(match decoder.get_chunk_type() {
        ChunkType::Strip => Tag::StripByteCounts,
        ChunkType::Tile => Tag::TileByteCounts,
    })?;
    let mut posts = vec![VOID; image.width * image.height];
    let (across, down) = decoder.chunk_dimensions();
    let lefts = (0..image.width).step_by(across.max(1) as usize);
    let corners =
        (0..image.height).step_by(down.max(1) as usize).flat_map(|top| lefts.clone().map(move |left| (top, left)));
    for ((top, left), chunk) in corners.zip(0..) {
        // A sparse file leaves out the blocks that hold no data.
        if lengths.get(chunk as usize) == Some(&0) {
            continue;
        }
        let found: Vec<u16> = match decoder.read_chunk(chunk).map_err(explain)? {
            DecodingResult::F32(samples) => samples.into_iter().map(post).collect(),
            DecodingResult::F64(samples) => samples.into_iter().map(|sample| post(sample as f32)).collect(),
            DecodingResult::I32(samples) => samples.into_iter().map(|sample| post(sample as f32)).collect(),
            DecodingResult::U32(samples) => samples.into_iter().map(|sample| post(sample as f32)).collect(),
            DecodingResult::I16(samples) => samples.into_iter().map(|sample| post(sample.into())).collect(),
            DecodingResult::U16(samples) => samples.into_iter().map(|sample| post(sample.into())).collect(),
            _ => return Err("the GeoTIFF's samples are not a kind of number used for heights".into()),
        };
        let width = (across.max(1) as usize).min(image.width - left);
        for (row, found) in posts.chunks_mut(image.width).skip(top).zip(found.chunks_exact(width)) {
            row[left..left + width].copy_from_slice(found);
        }
    }
    Ok(posts)
}

/// From the image's pixels to the cells of its grid of latitude and longitude.
fn resample(pixels: &[u16], image: &Placement, warp: &Warp) -> Vec<u16> {
    let mut posts = vec![VOID; image.raster.cell_count()];
    posts.par_chunks_mut(image.raster.width).enumerate().for_each(|(row, posts)| {
        for (post, pixel) in posts.iter_mut().zip(warp.pixels_under(&image.raster, row)) {
            *post = interpolate(pixels, image, pixel);
        }
    });
    posts
}

/// Bilinear, and a void outside the image or beside a void.
fn interpolate(pixels: &[u16], image: &Placement, [x, y]: [f64; 2]) -> u16 {
    if !(0.0..=image.width as f64).contains(&x) || !(0.0..=image.height as f64).contains(&y) {
        return VOID;
    }
    let split = |along: f64, count: usize| {
        let from_first = (along - 0.5).clamp(0.0, count as f64 - 1.0);
        let before = (from_first as usize).min(count - 2);
        (before, from_first - before as f64)
    };
    let (column, rightwards) = split(x, image.width);
    let (row, downwards) = split(y, image.height);
    let corners = [0, 1, image.width, image.width + 1].map(|step| pixels[row * image.width + column + step]);
    if corners.contains(&VOID) {
        return VOID;
    }
    let [upper, lower] =
        [0, 2].map(|left| f64::from(corners[left]) * (1.0 - rightwards) + f64::from(corners[left + 1]) * rightwards);
    (upper + (lower - upper) * downwards).round() as u16
}

fn explain(error: TiffError) -> DecodeError {
    match error {
        TiffError::LimitsExceeded => {
            "a part of this GeoTIFF is too large to read at once; convert it with gdal_translate -co TILED=YES".into()
        }
        TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(_)) => {
            "its compression is not one of Deflate, LZW, PackBits and Zstandard; convert it with gdal_translate -co \
             COMPRESS=DEFLATE old.tif new.tif"
                .into()
        }
        other => other.into(),
    }
}

fn digest(path: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(MIB as usize, File::open(path)?);
    let mut digest = Sha256::new();
    while let part @ [_, ..] = file.fill_buf()? {
        digest.update(part);
        let length = part.len();
        file.consume(length);
    }
    Ok(hex::encode(digest.finalize()))
}
