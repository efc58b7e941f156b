//! Checks a PMTiles file of streets, and reads what the map needs to know of it.
//!
//! The header is that of version 3 of the PMTiles specification. The map widget reads the tiles themselves, but tells
//! nobody when it cannot, so what can be found wrong beforehand is found here.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::files::MIB;

pub const STREET_FILE_ENDING: &str = "pmtiles";
/// The layer of roads in the Protomaps, OpenMapTiles and Shortbread schemas.
pub const ROAD_LAYERS: [&str; 3] = ["roads", "transportation", "streets"];

const HEADER_BYTES: u64 = 127;
/// The header and the root directory lie within this many bytes of the start.
const ROOT_END: u64 = 16_384;
const MAX_METADATA_BYTES: u64 = 16 * MIB;
const MAX_CREDIT_CHARS: usize = 80;
const PLAIN: u8 = 1;
const GZIP: u8 = 2;

/// A PMTiles file that the map can show.
#[derive(Clone, Debug)]
pub struct StreetFile {
    pub path: PathBuf,
    /// If not, its tiles are pictures.
    pub is_vector: bool,
    pub max_zoom: u8,
    /// Its own attribution as plain text, which may be empty.
    pub credit: String,
}

/// Why a file cannot be shown.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is not a PMTiles file of version 3")]
    Format,
    #[error("it is cut short; download it again")]
    Truncated,
    #[error("it is damaged; download it again")]
    Damaged,
    #[error("its compression is not supported; use a file with gzip or none")]
    Compression,
    #[error("its tiles are not vector tiles, PNG or JPEG")]
    TileType,
    #[error("it has no roads in the Protomaps, OpenMapTiles or Shortbread schema")]
    NoRoads,
}

/// A run of bytes in the file.
struct Section {
    start: u64,
    length: u64,
}

impl StreetFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path).map_err(|fault| Error::in_file(path, fault))
    }

    fn read(path: &Path) -> Result<Self, Fault> {
        if !path.metadata()?.is_file() {
            return Err(Fault::Format);
        }
        let mut file = File::open(path)?;
        let mut header = Vec::new();
        file.by_ref().take(HEADER_BYTES).read_to_end(&mut header)?;
        if !header.starts_with(b"PMTiles\x03") {
            return Err(Fault::Format);
        }
        let header: [u8; HEADER_BYTES as usize] = header.try_into().map_err(|_| Fault::Truncated)?;
        let numbers = header.as_chunks().0;
        let sections = [1, 3, 5, 7]
            .map(|at| Section { start: u64::from_le_bytes(numbers[at]), length: u64::from_le_bytes(numbers[at + 1]) });
        let size = file.metadata()?.len();
        if sections.iter().any(|section| section.start.saturating_add(section.length) > size) {
            return Err(Fault::Truncated);
        }
        let [root, metadata, ..] = sections;
        if root.start < HEADER_BYTES || root.start + root.length > ROOT_END {
            return Err(Fault::Damaged);
        }
        let [compression, tile_compression, tile_type, max_zoom] = [97, 98, 99, 101].map(|at| header[at]);
        if ![compression, tile_compression].iter().all(|kind| [PLAIN, GZIP].contains(kind)) {
            return Err(Fault::Compression);
        }
        let is_vector = match tile_type {
            1 => true,
            2 | 3 => false,
            _ => return Err(Fault::TileType),
        };
        unpack(&mut file, &root, compression)?;
        let metadata: Value =
            serde_json::from_slice(&unpack(&mut file, &metadata, compression)?).map_err(|_| Fault::Damaged)?;
        let is_roads = |layer: &Value| layer["id"].as_str().is_some_and(|id| ROAD_LAYERS.contains(&id));
        if is_vector && metadata["vector_layers"].as_array().is_some_and(|layers| !layers.iter().any(is_roads)) {
            return Err(Fault::NoRoads);
        }
        let credit = plain_text(metadata["attribution"].as_str().unwrap_or_default());
        Ok(Self { path: path.to_owned(), is_vector, max_zoom, credit })
    }
}

fn unpack(file: &mut File, section: &Section, compression: u8) -> Result<Vec<u8>, Fault> {
    file.seek(SeekFrom::Start(section.start))?;
    let packed = file.take(section.length);
    let mut bytes = Vec::new();
    if compression == GZIP {
        GzDecoder::new(packed).take(MAX_METADATA_BYTES).read_to_end(&mut bytes).map_err(|_| Fault::Damaged)?;
    } else {
        packed.take(MAX_METADATA_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// An attribution is usually HTML, of links round names.
fn plain_text(html: &str) -> String {
    let text: String = html.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
    let text = text.replace("&copy;", "©").replace("&amp;", "&");
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_CREDIT_CHARS).collect()
}
