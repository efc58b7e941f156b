//! Loads the ground that jobs need: from files where they have it, else from servers.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::cover::CoverLibrary;
use super::fetching::fetch_all;
use super::formats::{self, ElevationFile};
use super::{Grid, Terrain, TileSet, unit_check};
use crate::error::{Error, Result};
use crate::geo::{LatLon, TileId};
use crate::http::{Client, FetchError, Keep};
use crate::progress::Progress;

pub const DEFAULT_TILE_URL: &str = "https://s3.amazonaws.com/elevation-tiles-prod/terrarium/{z}/{x}/{y}.png";

/// 512 MiB in memory; about 900 by 900 km at middle latitudes.
const MAX_TILES: usize = 4096;
/// Tiles of hill country are about this large; those of plains and sea are smaller.
const TYPICAL_TILE_BYTES: u64 = 120_000;

/// The loader of elevation and land cover, with all that it has read from files and fetched from servers.
pub struct Library {
    client: Arc<Client>,
    tile_url: String,
    unread: Vec<ElevationFile>,
    known_files: Vec<ElevationFile>,
    grids: Vec<Arc<Grid>>,
    /// `None` for a tile that was asked for in vain.
    tiles: BTreeMap<TileId, Option<Arc<Grid>>>,
    cover: CoverLibrary,
    terrain: Terrain,
}

/// The number and the estimated size of the downloads that an area still needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct DownloadSize {
    pub tiles: usize,
    pub land_cover_blocks: usize,
    pub estimated_bytes: u64,
}

impl DownloadSize {
    pub fn parts(&self) -> usize {
        self.tiles + self.land_cover_blocks
    }
}

impl Library {
    pub fn new(client: Arc<Client>, tile_url: &str) -> Self {
        let grids = vec![Arc::new(formats::bundled_example())];
        Self {
            cover: CoverLibrary::new(Arc::clone(&client)),
            client,
            tile_url: tile_url.to_owned(),
            unread: Vec::new(),
            known_files: Vec::new(),
            terrain: Terrain::new(grids.clone()),
            grids,
            tiles: BTreeMap::new(),
        }
    }

    /// Land cover is fetched only from a server that is named here. Its address holds `{tile}`.
    pub(crate) fn with_cover_server(mut self, url: Option<String>) -> Self {
        self.cover.url = url;
        self
    }

    pub fn terrain(&self) -> Terrain {
        self.terrain.clone()
    }

    /// The host that a fetch would contact, unless the program is offline.
    pub fn server(&self) -> Option<String> {
        let url = reqwest::Url::parse(&self.tile_url).ok().filter(|_| !self.client.is_offline())?;
        url.host_str().map(str::to_owned)
    }

    /// Takes note of a file or a folder of them, and returns warnings. Samples are read when needed.
    pub fn add_path(&mut self, path: &Path) -> Result<Vec<String>> {
        let (mut files, warnings) = ElevationFile::find(path)?;
        files.retain(|file| !self.known_files.contains(file));
        self.known_files.extend_from_slice(&files);
        self.cover.add_files(files.extract_if(.., |file| file.is_land_cover()));
        self.unread.extend(files);
        Ok(warnings)
    }

    /// Reads the files that `wanted_tiles` touches. A broken one is an error, and the others still load.
    pub fn read_files(&mut self, wanted_tiles: &TileSet) -> Result<()> {
        let areas: Vec<_> =
            if self.unread.is_empty() { Vec::new() } else { wanted_tiles.tiles().map(TileId::area).collect() };
        let wanted: Vec<_> =
            self.unread.extract_if(.., |file| areas.iter().any(|area| area.touches(&file.area))).collect();
        let mut outcome = self.cover.read_files(wanted_tiles);
        let loaded = wanted.par_iter().map(ElevationFile::load).collect();
        let get_tile = |tile: TileId| {
            self.client
                .get(&tile.url(&self.tile_url), Keep::Forever, |bytes| formats::terrarium(tile, bytes, true))
                .ok()
        };
        for loaded in unit_check::settle(loaded, &self.grids, get_tile) {
            match loaded {
                Ok(grid) => self.grids.push(grid),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        if !wanted.is_empty() {
            self.refresh();
        }
        self.refresh_if_cover_changed();
        outcome
    }

    /// The tiles of `wanted_tiles` that files do not cover.
    fn uncovered(&self, wanted_tiles: &TileSet) -> Vec<TileId> {
        let files: Vec<_> =
            (self.grids.iter().map(|grid| grid.bounds).chain(self.unread.iter().map(|file| file.area))).collect();
        let is_covered = |tile: TileId| {
            let area = tile.area();
            let near: Vec<_> = files.iter().filter(|file| file.touches(&area)).collect();
            let part = |from: f64, to: f64, step: usize| from + (to - from) * (step as f64 / 4.0).clamp(1e-4, 0.9999);
            (0..25).all(|probe| {
                let point =
                    LatLon { lat: part(area.south, area.north, probe / 5), lon: part(area.west, area.east, probe % 5) };
                near.iter().any(|file| file.contains(point))
            })
        };
        wanted_tiles.tiles().filter(|&tile| !is_covered(tile)).collect()
    }

    /// The tiles of `wanted_tiles` that have not been asked for yet.
    pub(crate) fn untried(&self, wanted_tiles: &TileSet) -> Vec<TileId> {
        let mut tiles = self.uncovered(wanted_tiles);
        tiles.retain(|tile| !self.tiles.contains_key(tile));
        tiles
    }

    fn is_cached(&self, tile: TileId) -> bool {
        self.client.is_cached(&tile.url(&self.tile_url))
    }

    /// For a view of moderate size: reads its files, and lists its cached tiles that `except` lacks.
    pub(crate) fn available_offline(&mut self, view: &TileSet, except: &TileSet) -> Result<Vec<TileId>> {
        if view.len() > MAX_TILES / 4 {
            return Ok(Vec::new());
        }
        self.read_files(view)?;
        self.fetch_cover(view, true, &Progress::default())?;
        Ok(self.untried(view).into_iter().filter(|&tile| !except.contains(tile) && self.is_cached(tile)).collect())
    }

    /// Leaves in `tiles` all that are cached and up to `downloads` that are not, and returns the rest.
    pub(crate) fn split_after_downloads(&self, tiles: &mut Vec<TileId>, downloads: usize) -> Vec<TileId> {
        let mut count = 0;
        // Past the limit, all go to `fetch` at once to be refused.
        let is_batched = !self.client.is_offline() && tiles.len() <= MAX_TILES;
        let is_later = |tile: &mut TileId| {
            let is_download = is_batched && !self.is_cached(*tile);
            count += usize::from(is_download);
            is_download && count > downloads
        };
        tiles.extract_if(.., is_later).collect()
    }

    /// They count as missing until [`Self::retry`].
    pub(crate) fn give_up_on(&mut self, tiles: Vec<TileId>) {
        self.tiles.extend(tiles.into_iter().map(|tile| (tile, None)));
    }

    /// Brings the tiles of `wanted_tiles` into the disk cache. Called again, it fetches only what is left.
    pub fn download(&mut self, wanted_tiles: &TileSet, progress: &Progress) -> Result<()> {
        let size = self.download_size(wanted_tiles);
        if size.estimated_bytes > self.client.cache_cap() {
            let megabytes = size.estimated_bytes / 1_000_000;
            return Err(Error::BadInput(format!(
                "about {megabytes} MB would not fit in the cache; choose a smaller area or a larger cache"
            )));
        }
        // Cached tiles are read too, which finds any that are damaged.
        let mut tiles = self.uncovered(wanted_tiles);
        tiles.sort_by_cached_key(|&tile| !self.is_cached(tile));
        let results = self.request(&tiles, progress, drop);
        self.retry();
        progress.check()?;
        check_all_fetched(tiles.len(), results.values())?;
        self.cover.download(wanted_tiles, progress)?;
        match self.download_size(wanted_tiles).parts() {
            0 => Ok(()),
            lost => {
                Err(Error::Failed(format!("{lost} tiles could not be kept; is the cache's disk full or read-only?")))
            }
        }
    }

    /// What the server would still have to send for `wanted_tiles`.
    pub(crate) fn download_size(&mut self, wanted_tiles: &TileSet) -> DownloadSize {
        let tiles = self.uncovered(wanted_tiles).into_iter().filter(|&tile| !self.is_cached(tile)).count();
        let cover = self.cover.download_size(wanted_tiles);
        DownloadSize {
            tiles,
            estimated_bytes: cover.estimated_bytes.saturating_add(tiles as u64 * TYPICAL_TILE_BYTES),
            ..cover
        }
    }

    /// Gets `tiles` from the cache or the server. Those that fail stay missing until [`Self::retry`],
    /// and the error says why; tiles that are merely not cached while offline are no error.
    pub fn fetch(&mut self, mut tiles: Vec<TileId>, progress: &Progress) -> Result<()> {
        if self.client.is_offline() {
            let uncached = tiles.extract_if(.., |tile| !self.is_cached(*tile)).collect();
            self.give_up_on(uncached);
        }
        let needed = tiles.len() + self.tiles.values().flatten().count();
        if needed > MAX_TILES {
            self.give_up_on(tiles);
            return Err(Error::Failed(format!(
                "{needed} terrain tiles are needed and the limit is {MAX_TILES}; plan a smaller area"
            )));
        }
        // Cached tiles come first, so that a dead server does not hide them.
        tiles.sort_by_cached_key(|&tile| !self.is_cached(tile));
        let mut results = self.request(&tiles, progress, Arc::new);
        let outcome = progress.check().and(check_all_fetched(tiles.len(), results.values()));
        let has_news = results.values().any(Result::is_ok);
        self.tiles.extend(tiles.into_iter().map(|tile| (tile, results.remove(&tile).and_then(Result::ok))));
        if has_news {
            self.refresh();
        }
        outcome
    }

    fn request<T: Send + 'static>(
        &self,
        tiles: &[TileId],
        progress: &Progress,
        keep: fn(Grid) -> T,
    ) -> BTreeMap<TileId, Result<T, FetchError>> {
        fetch_all("Fetching terrain", tiles, progress, |tile| {
            let client = Arc::clone(&self.client);
            let url = tile.url(&self.tile_url);
            move || client.get(&url, Keep::Forever, |bytes| formats::terrarium(tile, bytes, true)).map(keep)
        })
    }

    /// Gets the land cover of `wanted_tiles` from the cache or, unless `only_cached`, from its server.
    pub(crate) fn fetch_cover(&mut self, wanted_tiles: &TileSet, only_cached: bool, progress: &Progress) -> Result<()> {
        let outcome = self.cover.fetch(wanted_tiles, only_cached, progress);
        self.refresh_if_cover_changed();
        outcome
    }

    fn refresh_if_cover_changed(&mut self) {
        if !self.cover.land_cover().sources().eq(self.terrain.cover().sources()) {
            self.refresh();
        }
    }

    /// Forgets which tiles failed, so that they are asked for again.
    pub(crate) fn retry(&mut self) {
        self.tiles.retain(|_, grid| grid.is_some());
        self.cover.retry();
    }

    /// Frees the tiles outside `wanted_tiles` once half the limit is in use. They stay in the disk cache.
    pub(crate) fn evict_unneeded(&mut self, wanted_tiles: &TileSet) {
        self.cover.evict_unneeded(wanted_tiles);
        self.refresh_if_cover_changed();
        if self.tiles.values().flatten().count() > MAX_TILES / 2 {
            let before = self.tiles.len();
            self.tiles = wanted_tiles.tiles().filter_map(|tile| Some((tile, self.tiles.get(&tile)?.clone()))).collect();
            if self.tiles.len() < before {
                self.refresh();
            }
        }
    }

    fn refresh(&mut self) {
        let grids = self.grids.iter().chain(self.tiles.values().flatten()).cloned();
        self.terrain = Terrain::with_cover(grids, self.cover.land_cover());
    }
}

fn check_all_fetched<'a, T: 'a>(
    wanted: usize,
    results: impl Iterator<Item = &'a Result<T, FetchError>> + Clone,
) -> Result<()> {
    let Some(cause) = results.clone().find_map(|result| result.as_ref().err()) else { return Ok(()) };
    let missing = wanted - results.filter(|result| result.is_ok()).count();
    Err(Error::Failed(format!("terrain missing: {missing} of {wanted} tiles could not be fetched, because {cause}")))
}
