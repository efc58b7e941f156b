//! Loads the elevation that jobs need: from files where they have it, else from a tile server.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::formats::{self, ElevationFile};
use super::{Grid, Needs, Terrain};
use crate::error::{Error, Result};
use crate::geo::{LatLon, TileId};
use crate::http::{Client, FetchError, Keep};
use crate::progress::Progress;

pub const DEFAULT_TILE_URL: &str = "https://s3.amazonaws.com/elevation-tiles-prod/terrarium/{z}/{x}/{y}.png";
pub const TILE_CREDIT: (&str, &str) =
    ("Elevation: Mapzen, USGS, NOAA and others", "https://github.com/tilezen/joerd/blob/master/docs/attribution.md");

/// 512 MiB in memory; about 900 by 900 km at middle latitudes.
const TILE_LIMIT: usize = 4096;
const PARALLEL_DOWNLOADS: usize = 6;
/// Tiles of hill country are about this large; those of plains and sea are smaller.
const TYPICAL_TILE_BYTES: u64 = 120_000;
/// After this many failures in a row the server is taken to be down.
const FAILURES_TO_GIVE_UP: usize = 12;

pub struct Library {
    client: Arc<Client>,
    tile_url: String,
    unread: Vec<ElevationFile>,
    known_files: Vec<ElevationFile>,
    grids: Vec<Arc<Grid>>,
    /// `None` for a tile that was asked for in vain.
    tiles: BTreeMap<TileId, Option<Arc<Grid>>>,
    terrain: Terrain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct DownloadSize {
    pub tiles: usize,
    pub estimated_bytes: u64,
}

impl Library {
    pub fn new(client: Arc<Client>, tile_url: &str) -> Self {
        let grids = vec![Arc::new(formats::bundled_example())];
        Self {
            client,
            tile_url: tile_url.to_owned(),
            unread: Vec::new(),
            known_files: Vec::new(),
            terrain: Terrain::new(grids.clone()),
            grids,
            tiles: BTreeMap::new(),
        }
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
        self.unread.extend(files);
        Ok(warnings)
    }

    /// Reads the files that `needs` touches. A broken one is an error, and the others still load.
    pub fn read_files(&mut self, needs: &Needs) -> Result<()> {
        let areas: Vec<_> = if self.unread.is_empty() { Vec::new() } else { needs.tiles().map(TileId::area).collect() };
        let wanted: Vec<_> =
            self.unread.extract_if(.., |file| areas.iter().any(|area| area.touches(&file.area))).collect();
        let mut outcome = Ok(());
        for loaded in wanted.par_iter().map(ElevationFile::load).collect::<Vec<_>>() {
            match loaded {
                Ok(grid) => self.grids.push(Arc::new(grid)),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        if !wanted.is_empty() {
            self.refresh();
        }
        outcome
    }

    /// The tiles of `needs` that files do not cover.
    fn uncovered(&self, needs: &Needs) -> Vec<TileId> {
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
        needs.tiles().filter(|&tile| !is_covered(tile)).collect()
    }

    /// The tiles of `needs` that have not been asked for yet.
    pub fn untried(&self, needs: &Needs) -> Vec<TileId> {
        let mut tiles = self.uncovered(needs);
        tiles.retain(|tile| !self.tiles.contains_key(tile));
        tiles
    }

    fn is_cached(&self, tile: TileId) -> bool {
        self.client.is_cached(&tile.url(&self.tile_url))
    }

    /// For a view of moderate size: reads its files, and lists its cached tiles that `except` lacks.
    pub fn at_hand(&mut self, view: &Needs, except: &Needs) -> Result<Vec<TileId>> {
        if view.len() > TILE_LIMIT / 4 {
            return Ok(Vec::new());
        }
        self.read_files(view)?;
        Ok(self.untried(view).into_iter().filter(|&tile| !except.contains(tile) && self.is_cached(tile)).collect())
    }

    /// Leaves in `tiles` all that are cached and up to `downloads` that are not, and returns the rest.
    pub fn split_after_downloads(&self, tiles: &mut Vec<TileId>, downloads: usize) -> Vec<TileId> {
        let mut count = 0;
        // Past the limit, all go to `fetch` at once to be refused.
        let is_batched = !self.client.is_offline() && tiles.len() <= TILE_LIMIT;
        let is_later = |tile: &mut TileId| {
            let is_download = is_batched && !self.is_cached(*tile);
            count += usize::from(is_download);
            is_download && count > downloads
        };
        tiles.extract_if(.., is_later).collect()
    }

    /// They count as missing until [`Self::retry`].
    pub fn give_up_on(&mut self, tiles: Vec<TileId>) {
        self.tiles.extend(tiles.into_iter().map(|tile| (tile, None)));
    }

    /// Brings the tiles of `needs` into the disk cache. Called again, it fetches only what is left.
    pub fn download(&mut self, needs: &Needs, progress: &Progress) -> Result<()> {
        let size = self.download_size(needs);
        if size.estimated_bytes > self.client.cache_cap() {
            let megabytes = size.estimated_bytes / 1_000_000;
            return Err(Error::BadInput(format!(
                "about {megabytes} MB would not fit in the cache; choose a smaller area or a larger cache"
            )));
        }
        // Cached tiles are read too, which finds any that are damaged.
        let mut tiles = self.uncovered(needs);
        tiles.sort_by_cached_key(|&tile| !self.is_cached(tile));
        let results = self.request(&tiles, progress, drop);
        self.retry();
        progress.check()?;
        shortfall(tiles.len(), results.values())?;
        match self.download_size(needs).tiles {
            0 => Ok(()),
            lost => {
                Err(Error::Failed(format!("{lost} tiles could not be kept; is the cache's disk full or read-only?")))
            }
        }
    }

    /// What the server would still have to send for `needs`.
    pub fn download_size(&self, needs: &Needs) -> DownloadSize {
        let tiles = self.uncovered(needs).into_iter().filter(|&tile| !self.is_cached(tile)).count();
        DownloadSize { tiles, estimated_bytes: tiles as u64 * TYPICAL_TILE_BYTES }
    }

    /// Gets `tiles` from the cache or the server. Those that fail stay missing until [`Self::retry`],
    /// and the error says why; tiles that are merely not cached while offline are no error.
    pub fn fetch(&mut self, mut tiles: Vec<TileId>, progress: &Progress) -> Result<()> {
        if self.client.is_offline() {
            let uncached = tiles.extract_if(.., |tile| !self.is_cached(*tile)).collect();
            self.give_up_on(uncached);
        }
        let needed = tiles.len() + self.tiles.values().flatten().count();
        if needed > TILE_LIMIT {
            self.give_up_on(tiles);
            return Err(Error::Failed(format!(
                "{needed} terrain tiles are needed and the limit is {TILE_LIMIT}; plan a smaller area"
            )));
        }
        // Cached tiles come first, so that a dead server does not hide them.
        tiles.sort_by_cached_key(|&tile| !self.is_cached(tile));
        let mut results = self.request(&tiles, progress, Arc::new);
        let outcome = progress.check().and(shortfall(tiles.len(), results.values()));
        let has_news = results.values().any(Result::is_ok);
        self.tiles.extend(tiles.into_iter().map(|tile| (tile, results.remove(&tile).and_then(Result::ok))));
        if has_news {
            self.refresh();
        }
        outcome
    }

    /// Tiles are absent from the result if it gave up or was cancelled before their turn.
    fn request<T: Send>(
        &self,
        tiles: &[TileId],
        progress: &Progress,
        keep: fn(Grid) -> T,
    ) -> BTreeMap<TileId, Result<T, FetchError>> {
        progress.begin("Fetching terrain", tiles.len());
        let shared = Mutex::new((tiles.iter(), 0, BTreeMap::new()));
        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || {
            let (waiting, failures_in_a_row, _) = &mut *lock();
            waiting.next().filter(|_| *failures_in_a_row < FAILURES_TO_GIVE_UP && !progress.is_cancelled())
        };
        // Threads of their own: waiting on the network must not hold up the pool that computes.
        std::thread::scope(|scope| {
            for _ in 0..PARALLEL_DOWNLOADS.min(tiles.len()) {
                scope.spawn(|| {
                    while let Some(&tile) = next() {
                        let (client, url) = (Arc::clone(&self.client), tile.url(&self.tile_url));
                        let get =
                            move || client.get(&url, Keep::Forever, |bytes| formats::terrarium(tile, bytes, true));
                        let Ok(result) = progress.wait_for(get).map(|result| result.map(keep)) else { return };
                        let (_, failures_in_a_row, results) = &mut *lock();
                        *failures_in_a_row = match result {
                            Ok(_) | Err(FetchError::Status(404) | FetchError::Offline) => 0,
                            Err(FetchError::Unreachable | FetchError::TimedOut) => {
                                *failures_in_a_row + FAILURES_TO_GIVE_UP / 2
                            }
                            Err(_) => *failures_in_a_row + 1,
                        };
                        results.insert(tile, result);
                        progress.advance(1);
                    }
                });
            }
        });
        shared.into_inner().unwrap_or_else(PoisonError::into_inner).2
    }

    /// Forgets which tiles failed, so that they are asked for again.
    pub fn retry(&mut self) {
        self.tiles.retain(|_, grid| grid.is_some());
    }

    /// Frees the tiles outside `needs` once half the limit is in use. They stay in the disk cache.
    pub fn make_room(&mut self, needs: &Needs) {
        if self.tiles.values().flatten().count() > TILE_LIMIT / 2 {
            let before = self.tiles.len();
            self.tiles = needs.tiles().filter_map(|tile| Some((tile, self.tiles.get(&tile)?.clone()))).collect();
            if self.tiles.len() < before {
                self.refresh();
            }
        }
    }

    fn refresh(&mut self) {
        self.terrain = Terrain::new(self.grids.iter().chain(self.tiles.values().flatten()).cloned());
    }
}

fn shortfall<'a, T: 'a>(wanted: usize, results: impl Iterator<Item = &'a Result<T, FetchError>> + Clone) -> Result<()> {
    let Some(cause) = results.clone().find_map(|result| result.as_ref().err()) else { return Ok(()) };
    let missing = wanted - results.filter(|result| result.is_ok()).count();
    Err(Error::Failed(format!("terrain missing: {missing} of {wanted} tiles could not be fetched, because {cause}")))
}
