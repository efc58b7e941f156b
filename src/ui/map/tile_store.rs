//! Textures for map tiles, made by background threads for only the tiles that are in view.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use egui::{Color32, ColorImage, Context, Painter, Rect, TextureHandle, TextureOptions, pos2, vec2};
use image::RgbaImage;

use crate::geo::TileId;
use crate::render::HeightLabel;
use crate::ui::workers::catch_panics;

const MAX_TILES: usize = 400;
const RETRY_SECONDS: f64 = 120.0;

/// The picture of a tile, and the height to write on it if it has contour lines.
pub type TileImage = (RgbaImage, Option<HeightLabel>);

/// Fetches or draws one tile.
/// An error of `None` is no news to the user, such as a tile that is not cached while offline.
pub type TileSource = Arc<dyn Fn(TileId) -> Result<TileImage, Option<String>> + Send + Sync>;

#[derive(Default)]
struct Requests {
    /// The next one last.
    waiting: Vec<TileId>,
    in_progress: HashSet<TileId>,
    source: Option<TileSource>,
    generation: u32,
}

#[derive(Default)]
struct TileQueue {
    requests: Mutex<Requests>,
    has_work: Condvar,
}

impl TileQueue {
    fn lock(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Entry {
    /// `None` if it could not be made.
    texture: Option<TextureHandle>,
    height: Option<HeightLabel>,
    generation: u32,
    made_at: f64,
    used_at: f64,
}

type LoadedTile = (TileId, u32, Result<(ColorImage, Option<HeightLabel>), Option<String>>);

/// The textures of one source's tiles, and the threads that load them.
pub struct TileStore {
    context: Context,
    queue: Arc<TileQueue>,
    loaded: Receiver<LoadedTile>,
    entries: HashMap<TileId, Entry>,
    wanted: Vec<TileId>,
    generation: u32,
    now: f64,
    /// Why the last tile failed, if it did.
    pub last_error: Option<String>,
}

impl TileStore {
    pub fn new(context: &Context, threads: usize, source: TileSource) -> Self {
        let (sender, loaded) = channel();
        let queue = Arc::<TileQueue>::default();
        queue.lock().source = Some(source);
        for _ in 0..threads {
            let queue = Arc::clone(&queue);
            let sender = sender.clone();
            let context = context.clone();
            std::thread::spawn(move || {
                while let Some((tile, generation, source)) = next_request(&queue) {
                    let made = catch_panics(|| Ok(source(tile))).unwrap_or_else(|error| Err(Some(error.to_string())));
                    let image = made.map(|(image, height)| {
                        let size = [image.width() as usize, image.height() as usize];
                        (ColorImage::from_rgba_unmultiplied(size, &image), height)
                    });
                    let _ = sender.send((tile, generation, image));
                    context.request_repaint();
                }
            });
        }
        Self {
            context: context.clone(),
            queue,
            loaded,
            entries: HashMap::new(),
            wanted: Vec::new(),
            generation: 0,
            now: 0.0,
            last_error: None,
        }
    }

    /// The old tiles stay in view until the new ones are made.
    pub fn replace_source(&mut self, source: TileSource) {
        self.generation += 1;
        let mut requests = self.queue.lock();
        requests.source = Some(source);
        requests.generation = self.generation;
    }

    pub fn begin_frame(&mut self, now: f64) {
        self.now = now;
        for (tile, generation, image) in self.loaded.try_iter() {
            self.queue.lock().in_progress.remove(&tile);
            match &image {
                Ok(_) => self.last_error = None,
                Err(Some(cause)) => self.last_error = Some(cause.clone()),
                Err(None) => {}
            }
            let (image, height) = image.ok().unzip();
            let texture = image.map(|image| self.context.load_texture("tile", image, TextureOptions::LINEAR));
            self.entries
                .insert(tile, Entry { texture, height: height.flatten(), generation, made_at: now, used_at: now });
        }
    }

    /// Requests `tile` if need be, and says whether it has failed.
    pub fn want(&mut self, tile: TileId) -> bool {
        let entry = self.entries.get(&tile);
        let has_failed = entry.is_some_and(|entry| entry.texture.is_none());
        if entry.is_none_or(|entry| {
            entry.generation != self.generation || (has_failed && self.now - entry.made_at > RETRY_SECONDS)
        }) {
            self.wanted.push(tile);
        }
        has_failed
    }

    /// Paints the tile, or the part of one up to `levels` coarser that covers it. Says whether there was one.
    pub fn paint(&mut self, painter: &Painter, tile: TileId, place: Rect, levels: u8, tint: Color32) -> bool {
        (0..=levels.min(tile.zoom)).any(|up| {
            let (coarser, part) = part_of_coarser(tile, up);
            let Some(Entry { texture: Some(texture), used_at, .. }) = self.entries.get_mut(&coarser) else {
                return false;
            };
            *used_at = self.now;
            painter.image(texture.id(), place, part, tint);
            true
        })
    }

    pub fn height_on(&self, tile: TileId) -> Option<&HeightLabel> {
        self.entries.get(&tile)?.height.as_ref()
    }

    /// Replaces the open requests with this frame's, so that nothing out of view is ever fetched.
    pub fn end_frame(&mut self) {
        let mut requests = self.queue.lock();
        requests.waiting = self.wanted.drain(..).rev().filter(|tile| !requests.in_progress.contains(tile)).collect();
        self.queue.has_work.notify_all();
        if self.entries.len() > MAX_TILES {
            let mut uses: Vec<_> = self.entries.values().map(|entry| entry.used_at).collect();
            let (_, &mut cutoff, _) = uses.select_nth_unstable_by(MAX_TILES / 4, f64::total_cmp);
            self.entries.retain(|_, entry| entry.used_at > cutoff || entry.used_at == self.now);
        }
    }

    pub fn is_busy(&self) -> bool {
        let requests = self.queue.lock();
        !(requests.waiting.is_empty() && requests.in_progress.is_empty())
    }
}

/// The tile that is `up` levels coarser, and the part of it that `tile` is, in shares of its side.
pub fn part_of_coarser(tile: TileId, up: u8) -> (TileId, Rect) {
    let side = 1.0 / (1 << up) as f32;
    let within = |index: u32| (index % (1 << up)) as f32 * side;
    let part = Rect::from_min_size(pos2(within(tile.x), within(tile.y)), vec2(side, side));
    (TileId { zoom: tile.zoom - up, x: tile.x >> up, y: tile.y >> up }, part)
}

/// Waits for a request; `None` once the store is gone.
fn next_request(queue: &TileQueue) -> Option<(TileId, u32, TileSource)> {
    let mut requests = queue
        .has_work
        .wait_while(queue.lock(), |requests| requests.waiting.is_empty() && requests.source.is_some())
        .ok()?;
    let source = requests.source.clone()?;
    let tile = requests.waiting.pop()?;
    requests.in_progress.insert(tile);
    Some((tile, requests.generation, source))
}

impl Drop for TileStore {
    fn drop(&mut self) {
        self.queue.lock().source = None;
        self.queue.has_work.notify_all();
    }
}
