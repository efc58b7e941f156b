//! Elevation file formats.

mod geo_keys;
mod geotiff;
mod height_scale;
mod hgt;
mod placement;
mod png;

use std::fs;
use std::path::{Path, PathBuf};

pub(super) use placement::{MAX_SAMPLES, Placement};
pub use png::{bundled_example, terrarium, terrarium_height};

use super::cover::area_if_land_cover;
use super::{Grid, Source};
use crate::error::{Error, Result, message_error};
use crate::files::{self, MIB, digest, has_ending};
use crate::geo::{Area, TileId};

/// For all but GeoTIFF, packed or unpacked. The largest `.hgt` has 25 MiB.
const MAX_FILE_BYTES: u64 = 32 * MIB;
/// Deep enough for `terrarium/zoom/x/y.png` in a subfolder, and an end to folders that loop.
const MAX_FOLDER_DEPTH: usize = 6;

message_error! {
    /// Why a file or a download could not be read as elevation or land cover.
    pub struct DecodeError
    from std::io::Error, image::ImageError, tiff::TiffError, weezl::LzwError, zip::result::ZipError;
}

/// A file of elevation or land cover whose place on the map is known but whose samples have not been read.
#[derive(Clone, Debug, PartialEq)]
pub struct ElevationFile {
    pub path: PathBuf,
    pub area: Area,
    format: Format,
}

#[derive(Clone, Debug, PartialEq)]
enum Format {
    Hgt,
    GzippedHgt,
    ZippedHgt { member: String },
    GeoTiff,
    LandCover,
    Terrarium(TileId),
}

pub fn source(name: String, bytes: &[u8], downloaded: bool) -> Source {
    Source { name, sha256: digest(bytes), downloaded }
}

impl ElevationFile {
    /// The elevation in a file, or anywhere under a folder, with a warning for each file in the
    /// folder that looks like elevation and is not usable.
    pub fn find(path: &Path) -> Result<(Vec<Self>, Vec<String>)> {
        let mut found = Vec::new();
        let mut warnings = Vec::new();
        if fs::metadata(path).map_err(|cause| Error::in_file(path, cause))?.is_dir() {
            Self::search(path, MAX_FOLDER_DEPTH, &mut found, &mut warnings);
        } else {
            found = Self::identify(path).map_err(|cause| Error::in_file(path, cause))?;
        }
        if found.is_empty() {
            let cause = "no elevation or land cover here; expected .hgt (plain, .gz or .zip), GeoTIFF or Terrarium tiles as z/x/y.png";
            return Err(warnings.pop().map_or_else(|| Error::in_file(path, cause), Error::BadInput));
        }
        Ok((found, warnings))
    }

    /// Whether `path` is elevation that is read from one of `sources`, which are files or folders.
    pub(crate) fn is_among(path: &Path, sources: &[PathBuf]) -> bool {
        sources.iter().any(|source| files::is_within(path, source)) && Self::find(path).is_ok()
    }

    fn search(folder: &Path, depth: usize, found: &mut Vec<Self>, warnings: &mut Vec<String>) {
        let mut paths: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| !file_name(path).starts_with('.'));
        paths.sort();
        for path in paths {
            if path.is_file() {
                match Self::identify(&path) {
                    Ok(files) => found.extend(files),
                    Err(cause) => warnings.push(Error::in_file(&path, cause).to_string()),
                }
            } else if depth > 0 {
                Self::search(&path, depth - 1, found, warnings);
            }
        }
    }

    fn identify(path: &Path) -> Result<Vec<Self>, DecodeError> {
        let file = |area, format| Self { path: path.to_owned(), area, format };
        Ok(if has_ending(path, ".hgt") {
            vec![file(hgt::area(&file_name(path))?, Format::Hgt)]
        } else if has_ending(path, ".hgt.gz") {
            vec![file(hgt::area(&file_name(path))?, Format::GzippedHgt)]
        } else if has_ending(path, ".zip") {
            hgt::zipped_members(path)?
                .into_iter()
                .map(|(member, area)| file(area, Format::ZippedHgt { member }))
                .collect()
        } else if has_ending(path, ".tif") || has_ending(path, ".tiff") {
            match area_if_land_cover(path)? {
                Some(area) => vec![file(area, Format::LandCover)],
                None => vec![file(geotiff::area(path)?, Format::GeoTiff)],
            }
        } else {
            png::tile_of(path).map(|tile| file(tile.area(), Format::Terrarium(tile))).into_iter().collect()
        })
    }

    pub(crate) fn is_land_cover(&self) -> bool {
        self.format == Format::LandCover
    }

    pub fn load(&self) -> Result<Grid> {
        let read = || files::read(&self.path, MAX_FILE_BYTES);
        let name = file_name(&self.path);
        match &self.format {
            Format::Hgt => hgt::decode(name, self.area, &read()?),
            Format::GzippedHgt => hgt::gunzip(&read()?).and_then(|bytes| hgt::decode(name, self.area, &bytes)),
            Format::ZippedHgt { member } => {
                hgt::unzip(&self.path, member).and_then(|bytes| hgt::decode(member.clone(), self.area, &bytes))
            }
            Format::GeoTiff => geotiff::load(name, &self.path),
            Format::LandCover => Err("this is land cover, not elevation".into()),
            Format::Terrarium(tile) => terrarium(*tile, &read()?, false),
        }
        .map_err(|cause| Error::in_file(&self.path, cause))
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
