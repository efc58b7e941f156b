//! Loads the land cover that jobs need: from files where they have it, else by range requests from a server.
//!
//! WorldCover comes in files of 3° a side, with their directories at the start. One request reads those, and one
//! more each block of the overview that is wanted: 0.68° a side, or about 75 km.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::geotiff::{self, Layout};
use super::{LandCover, Patch};
use crate::error::{Error, Result, bad_input};
use crate::geo::{Area, LatLon, TileId};
use crate::http::{Client, FetchError};
use crate::progress::Progress;
use crate::terrain::fetching::fetch_all;
use crate::terrain::formats::{ElevationFile, file_name};
use crate::terrain::{DownloadSize, TileSet};

pub const DEFAULT_COVER_URL: &str =
    "https://esa-worldcover.s3.eu-central-1.amazonaws.com/v200/2021/map/ESA_WorldCover_10m_2021_v200_{tile}_Map.tif";

/// A land cover server's address is not a web address, or lacks its placeholder.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("a land cover address starts with https:// or http:// and holds {{tile}}, for a name like N36W123")]
pub struct CoverUrlError;

bad_input!(CoverUrlError);

pub fn check_cover_url(url: &str) -> Result<(), CoverUrlError> {
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    if is_web && url.contains("{tile}") { Ok(()) } else { Err(CoverUrlError) }
}

const TILE_DEGREES: f64 = 3.0;
/// WorldCover's directories take 28 kB.
const HEADER: Range<u64> = 0..65_536;
/// Each takes 1 MiB in memory.
const MAX_BLOCKS: usize = 400;
/// For the size of a download, until a tile's directories tell it exactly.
const BLOCKS_PER_DEGREE: f64 = 1.5;
const TYPICAL_BLOCK_BYTES: u64 = 150_000;
const STAGE: &str = "Fetching land cover";

/// One of WorldCover's files, by its south-west corner in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Tile {
    south: i32,
    west: i32,
}

impl Tile {
    fn at(point: LatLon) -> Self {
        let edge = |degrees: f64| ((degrees / TILE_DEGREES).floor() * TILE_DEGREES) as i32;
        Self { south: edge(point.lat), west: edge(point.lon) }
    }

    /// Like `N36W123`.
    fn name(self) -> String {
        let north_or_south = if self.south < 0 { 'S' } else { 'N' };
        let east_or_west = if self.west < 0 { 'W' } else { 'E' };
        format!("{north_or_south}{:02}{east_or_west}{:03}", self.south.abs(), self.west.abs())
    }
}

type Block = (Tile, usize);

/// The loader of land cover, with all that it has read from files and fetched from the server.
pub struct CoverLibrary {
    client: Arc<Client>,
    /// With `{tile}` in it. Without one, only files are used.
    pub url: Option<String>,
    unread: Vec<ElevationFile>,
    from_files: Vec<Arc<Patch>>,
    /// `None` for what was asked for in vain.
    layouts: BTreeMap<Tile, Option<Arc<Layout>>>,
    blocks: BTreeMap<Block, Option<Arc<Patch>>>,
    /// The server has no file for the open ocean.
    ocean: BTreeSet<Tile>,
}

impl CoverLibrary {
    pub fn new(client: Arc<Client>) -> Self {
        Self {
            client,
            url: None,
            unread: Vec::new(),
            from_files: Vec::new(),
            layouts: BTreeMap::new(),
            blocks: BTreeMap::new(),
            ocean: BTreeSet::new(),
        }
    }

    pub fn land_cover(&self) -> LandCover {
        LandCover::new(self.from_files.iter().chain(self.blocks.values().flatten()).cloned())
    }

    pub fn add_files(&mut self, files: impl IntoIterator<Item = ElevationFile>) {
        self.unread.extend(files);
    }

    /// Reads the files that `wanted_tiles` touches. A broken one is an error, and the others still load.
    pub fn read_files(&mut self, wanted_tiles: &TileSet) -> Result<()> {
        let is_wanted = |file: &mut ElevationFile| wanted_tiles.tiles().any(|tile| tile.area().touches(&file.area));
        let mut outcome = Ok(());
        for file in self.unread.extract_if(.., is_wanted) {
            match geotiff::load(file_name(&file.path), &file.path) {
                Ok(patch) => self.from_files.push(Arc::new(patch)),
                Err(cause) => outcome = outcome.and(Err(Error::in_file(&file.path, cause))),
            }
        }
        outcome
    }

    fn url_of(&self, tile: Tile) -> String {
        self.url.as_deref().unwrap_or_default().replace("{tile}", &tile.name())
    }

    /// Points that stand for the part of `wanted_tiles` which files do not cover. A block is larger than a tile of
    /// terrain, so the corners of those find every block.
    fn wanted_points(&self, wanted_tiles: &TileSet) -> Vec<LatLon> {
        if self.url.is_none() {
            return Vec::new();
        }
        let read = self.from_files.iter().map(|patch| patch.raster.area);
        let files: Vec<Area> = read.chain(self.unread.iter().map(|file| file.area)).collect();
        let corners = |tile: TileId| {
            const INSET: f64 = 1e-4;
            let area = tile.area();
            let lons = [area.west + INSET, area.east - INSET];
            [area.south + INSET, area.north - INSET]
                .into_iter()
                .flat_map(move |lat| lons.map(|lon| LatLon { lat, lon }))
        };
        let is_wanted =
            |point: &LatLon| !self.ocean.contains(&Tile::at(*point)) && !files.iter().any(|file| file.contains(*point));
        wanted_tiles.tiles().flat_map(corners).filter(is_wanted).collect()
    }

    fn blocks_at(&self, points: &[LatLon]) -> BTreeMap<Block, Arc<Layout>> {
        let block_at = |&point: &LatLon| {
            let layout = self.layouts.get(&Tile::at(point))?.as_ref()?;
            Some(((Tile::at(point), layout.block_at(point)?), Arc::clone(layout)))
        };
        points.iter().filter_map(block_at).collect()
    }

    /// Whether a request for these bytes can be answered, and may be made.
    fn may_ask(&self, tile: Tile, bytes: &Range<u64>, only_cached: bool) -> bool {
        !(only_cached || self.client.is_offline()) || self.client.is_range_cached(&self.url_of(tile), bytes)
    }

    fn fetch_layouts(&mut self, points: &[LatLon], only_cached: bool, progress: &Progress) -> Option<FetchError> {
        let mut tiles: BTreeSet<Tile> = points.iter().map(|&point| Tile::at(point)).collect();
        tiles.retain(|tile| !self.layouts.contains_key(tile) && self.may_ask(*tile, &HEADER, only_cached));
        let tiles = Vec::from_iter(tiles);
        let mut results = fetch_all(STAGE, &tiles, progress, |tile| {
            let client = Arc::clone(&self.client);
            let url = self.url_of(tile);
            move || client.get_range(&url, HEADER, Layout::of_header)
        });
        let mut failure = None;
        for tile in tiles {
            let result = results.remove(&tile);
            match &result {
                Some(Err(FetchError::Status(404))) => {
                    self.ocean.insert(tile);
                }
                Some(Err(cause)) => failure = Some(cause.clone()),
                _ => {}
            }
            self.layouts.insert(tile, result.and_then(Result::ok).map(Arc::new));
        }
        failure
    }

    /// Gets `blocks` from the cache or the server. Those that fail are absent from the result.
    fn request<T: Send + 'static>(
        &self,
        blocks: &BTreeMap<Block, Arc<Layout>>,
        progress: &Progress,
        keep: fn(Patch) -> T,
    ) -> (BTreeMap<Block, T>, Option<FetchError>) {
        let mut wanted: Vec<Block> = blocks.keys().copied().collect();
        // Cached blocks come first, so that a dead server does not hide them.
        wanted.sort_by_cached_key(|block| !self.may_ask(block.0, &blocks[block].bytes_of(block.1), true));
        let results = fetch_all(STAGE, &wanted, progress, |(tile, block)| {
            let client = Arc::clone(&self.client);
            let url = self.url_of(tile);
            let layout = Arc::clone(&blocks[&(tile, block)]);
            let name = format!("WorldCover {}", tile.name());
            move || client.get_range(&url, layout.bytes_of(block), |bytes| layout.patch(&name, block, bytes)).map(keep)
        });
        let failure = results.values().find_map(|result| result.as_ref().err().cloned());
        (results.into_iter().filter_map(|(block, result)| Some((block, result.ok()?))).collect(), failure)
    }

    /// Loads the blocks of `wanted_tiles`. Those that fail stay missing until [`Self::retry`], and the error says why.
    pub fn fetch(&mut self, wanted_tiles: &TileSet, only_cached: bool, progress: &Progress) -> Result<()> {
        let points = self.wanted_points(wanted_tiles);
        let no_layout = self.fetch_layouts(&points, only_cached, progress);
        let mut blocks = self.blocks_at(&points);
        blocks.retain(|&(tile, block), layout| {
            !self.blocks.contains_key(&(tile, block)) && self.may_ask(tile, &layout.bytes_of(block), only_cached)
        });
        let needed = blocks.len() + self.blocks.values().flatten().count();
        if needed > MAX_BLOCKS {
            self.blocks.extend(blocks.into_keys().map(|block| (block, None)));
            return Err(Error::Failed(format!(
                "{needed} blocks of land cover are needed and the limit is {MAX_BLOCKS}, so surroundings are taken as typical"
            )));
        }
        let (mut patches, no_block) = self.request(&blocks, progress, Arc::new);
        self.blocks.extend(blocks.into_keys().map(|block| (block, patches.remove(&block))));
        progress.check()?;
        no_layout.or(no_block).map_or(Ok(()), |cause| Err(missing(&cause)))
    }

    /// Brings the blocks of `wanted_tiles` into the disk cache.
    pub fn download(&mut self, wanted_tiles: &TileSet, progress: &Progress) -> Result<()> {
        self.retry();
        if self.client.is_offline() && self.download_size(wanted_tiles).parts() > 0 {
            return Err(missing(&FetchError::Offline));
        }
        let points = self.wanted_points(wanted_tiles);
        let no_layout = self.fetch_layouts(&points, false, progress);
        let (_, no_block) = self.request(&self.blocks_at(&points), progress, drop);
        self.retry();
        progress.check()?;
        no_layout.or(no_block).map_or(Ok(()), |cause| Err(missing(&cause)))
    }

    /// What the server would still have to send for `wanted_tiles`. It contacts no server.
    pub fn download_size(&mut self, wanted_tiles: &TileSet) -> DownloadSize {
        let points = self.wanted_points(wanted_tiles);
        self.fetch_layouts(&points, true, &Progress::default());
        let known = self.blocks_at(&points).into_iter().map(|((tile, block), layout)| (tile, layout.bytes_of(block)));
        let known = known.filter(|(tile, bytes)| !self.may_ask(*tile, bytes, true));
        let unknown = points.iter().filter(|&&point| !matches!(self.layouts.get(&Tile::at(point)), Some(Some(_))));
        let square =
            |point: &LatLon| [point.lat, point.lon].map(|degrees| (degrees * BLOCKS_PER_DEGREE).floor() as i32);
        let guessed: BTreeSet<_> = unknown.map(square).collect();
        let sizes: Vec<u64> = known
            .map(|(_, bytes)| bytes.end - bytes.start)
            .chain(guessed.iter().map(|_| TYPICAL_BLOCK_BYTES))
            .collect();
        let estimated_bytes = sizes.iter().fold(0, |sum: u64, size| sum.saturating_add(*size));
        DownloadSize { tiles: 0, land_cover_blocks: sizes.len(), estimated_bytes }
    }

    /// Forgets what failed, so that it is asked for again.
    pub fn retry(&mut self) {
        self.layouts.retain(|_, layout| layout.is_some());
        self.blocks.retain(|_, patch| patch.is_some());
    }

    /// Frees the blocks outside `wanted_tiles` once half the limit is in use. They stay in the disk cache.
    pub fn evict_unneeded(&mut self, wanted_tiles: &TileSet) {
        if self.blocks.values().flatten().count() > MAX_BLOCKS / 2 {
            let wanted = self.blocks_at(&self.wanted_points(wanted_tiles));
            self.blocks.retain(|block, _| wanted.contains_key(block));
        }
    }
}

fn missing(cause: &FetchError) -> Error {
    Error::Failed(format!("land cover could not be fetched, because {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_is_named_by_its_south_west_corner() {
        let places =
            [(37.4, -122.0, "N36W123"), (0.3, 6.7, "N00E006"), (-33.9, 151.2, "S36E150"), (-0.1, -0.1, "S03W003")];
        for (lat, lon, name) in places {
            assert_eq!(Tile::at(LatLon { lat, lon }).name(), name);
        }
    }
}
