//! SRTM's `.hgt`: a square degree of big-endian 16-bit metres, named for its south-west corner.

use std::fs::File;
use std::path::Path;

use zip::ZipArchive;

use super::{DecodeError, MAX_FILE_BYTES, source};
use crate::files::{has_ending, read_limited};
use crate::geo::{Area, Projection, Raster};
use crate::terrain::{Grid, Posts};

/// What files that were converted from other formats have in place of SRTM's own mark for a void.
const CONVERTED_VOID: i16 = -9999;

pub fn area(name: &str) -> Result<Area, DecodeError> {
    let name = name.to_uppercase();
    let signed = |text: Option<&str>, [plus, minus]: [char; 2]| match text?.strip_prefix(plus) {
        Some(digits) => digits.parse::<u8>().ok().map(f64::from),
        None => text?.strip_prefix(minus)?.parse::<u8>().ok().map(|degrees| -f64::from(degrees)),
    };
    match (signed(name.get(..3), ['N', 'S']), signed(name.get(3..7), ['E', 'W'])) {
        (Some(south @ -90.0..90.0), Some(west @ -180.0..180.0)) => {
            Ok(Area { south, west, north: south + 1.0, east: west + 1.0 })
        }
        _ => Err("an .hgt file is placed by its name, which must start like N37W122".into()),
    }
}

pub fn decode(name: String, area: Area, bytes: &[u8]) -> Result<Grid, DecodeError> {
    let Some(side) = [1201, 3601].into_iter().find(|side| 2 * side * side == bytes.len()) else {
        return Err(format!("{} bytes, but an .hgt file has 2884802 or 25934402; is it cut short?", bytes.len()).into());
    };
    let half = 0.5 / (side - 1) as f64;
    let cells =
        Area { south: area.south - half, west: area.west - half, north: area.north + half, east: area.east + half };
    let samples = bytes.as_chunks().0.iter().map(|&pair| i16::from_be_bytes(pair));
    let metres = samples.map(|sample| if sample == CONVERTED_VOID { f32::NAN } else { sample.into() });
    Ok(Grid::new(
        source(name, bytes, false),
        Raster::new(cells, Projection::Geographic, side, side),
        Posts::Points,
        metres,
    ))
}

pub fn gunzip(packed: &[u8]) -> Result<Vec<u8>, DecodeError> {
    Ok(read_limited(flate2::read::GzDecoder::new(packed), MAX_FILE_BYTES)?)
}

fn open(path: &Path) -> Result<ZipArchive<File>, DecodeError> {
    Ok(ZipArchive::new(File::open(path)?)?)
}

pub fn zipped_members(path: &Path) -> Result<Vec<(String, Area)>, DecodeError> {
    let archive = open(path)?;
    let members = archive.file_names().flatten().filter(|member| has_ending(Path::new(member.as_ref()), ".hgt"));
    Ok(members.filter_map(|member| Some((member.to_string(), area(member.rsplit('/').next()?).ok()?))).collect())
}

pub fn unzip(path: &Path, member: &str) -> Result<Vec<u8>, DecodeError> {
    let mut archive = open(path)?;
    let member = archive.by_name(member)?;
    Ok(read_limited(member, MAX_FILE_BYTES)?)
}
