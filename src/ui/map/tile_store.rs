//! Textures for map tiles, made by background threads for only the tiles that are in view.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use egui::{ColorImage, Context, Rect, TextureHandle, TextureOptions, pos2, vec2};
use image::RgbaImage;
use walkers::{Tile, TilePiece};

use crate::geo::TileId;
use crate::ui::workers::guarded;

const KEPT_TILES: usize = 400;
const RETRY_SECONDS: f64 = 120.0;

/// An error of `None` is no news to the user, such as a tile that is not cached while offline.
pub type Maker = Arc<dyn Fn(TileId) -> Result<RgbaImage, Option<String>> + Send + Sync>;

#[derive(Default)]
struct Orders {
    /// The next one last.
    waiting: Vec<TileId>,
    in_hand: HashSet<TileId>,
    maker: Option<Maker>,
    edition: u32,
}

#[derive(Default)]
struct Desk {
    orders: Mutex<Orders>,
    bell: Condvar,
}

impl Desk {
    fn lock(&self) -> MutexGuard<'_, Orders> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Entry {
    /// `None` if it could not be made.
    texture: Option<TextureHandle>,
    edition: u32,
    made_at: f64,
    used_at: f64,
}

type Delivery = (TileId, u32, Result<ColorImage, Option<String>>);

pub struct TileStore {
    context: Context,
    desk: Arc<Desk>,
    deliveries: Receiver<Delivery>,
    entries: HashMap<TileId, Entry>,
    wanted: Vec<TileId>,
    edition: u32,
    now: f64,
    /// Why the last tile failed, if it did.
    pub trouble: Option<String>,
}

impl TileStore {
    pub fn new(context: &Context, threads: usize, maker: Maker) -> Self {
        let (sender, deliveries) = channel();
        let desk = Arc::<Desk>::default();
        desk.lock().maker = Some(maker);
        for _ in 0..threads {
            let desk = Arc::clone(&desk);
            let sender = sender.clone();
            let context = context.clone();
            std::thread::spawn(move || {
                while let Some((tile, edition, maker)) = next_order(&desk) {
                    let made = guarded(|| Ok(maker(tile))).unwrap_or_else(|error| Err(Some(error.to_string())));
                    let image = made.map(|image| {
                        ColorImage::from_rgba_unmultiplied([image.width() as usize, image.height() as usize], &image)
                    });
                    let _ = sender.send((tile, edition, image));
                    context.request_repaint();
                }
            });
        }
        Self {
            context: context.clone(),
            desk,
            deliveries,
            entries: HashMap::new(),
            wanted: Vec::new(),
            edition: 0,
            now: 0.0,
            trouble: None,
        }
    }

    /// The old tiles stay in view until the new ones are made.
    pub fn remake_with(&mut self, maker: Maker) {
        self.edition += 1;
        let mut orders = self.desk.lock();
        orders.maker = Some(maker);
        orders.edition = self.edition;
    }

    pub fn begin_frame(&mut self, now: f64) {
        self.now = now;
        for (tile, edition, image) in self.deliveries.try_iter() {
            self.desk.lock().in_hand.remove(&tile);
            self.trouble = image.as_ref().err().cloned().flatten().or(self.trouble.take().filter(|_| image.is_err()));
            let texture = image.ok().map(|image| self.context.load_texture("tile", image, TextureOptions::LINEAR));
            self.entries.insert(tile, Entry { texture, edition, made_at: now, used_at: now });
        }
    }

    /// Orders `tile` if need be, and says whether it has failed.
    pub fn want(&mut self, tile: TileId) -> bool {
        let entry = self.entries.get(&tile);
        let has_failed = entry.is_some_and(|entry| entry.texture.is_none());
        if entry.is_none_or(|entry| {
            entry.edition != self.edition || (has_failed && self.now - entry.made_at > RETRY_SECONDS)
        }) {
            self.wanted.push(tile);
        }
        has_failed
    }

    /// The tile, or the part of one up to `levels` coarser that covers it.
    pub fn piece(&mut self, tile: TileId, levels: u8) -> Option<TilePiece> {
        (0..=levels.min(tile.zoom)).find_map(|up| {
            let entry = self.entries.get_mut(&TileId { zoom: tile.zoom - up, x: tile.x >> up, y: tile.y >> up })?;
            entry.used_at = self.now;
            let side = 1.0 / (1 << up) as f32;
            let within = |index: u32| (index % (1 << up)) as f32;
            let part = Rect::from_min_size(pos2(within(tile.x) * side, within(tile.y) * side), vec2(side, side));
            Some(TilePiece::new(Tile::Raster(entry.texture.clone()?), part))
        })
    }

    /// Replaces the open orders with this frame's, so that nothing out of view is ever fetched.
    pub fn end_frame(&mut self) {
        let mut orders = self.desk.lock();
        orders.waiting = self.wanted.drain(..).rev().filter(|tile| !orders.in_hand.contains(tile)).collect();
        self.desk.bell.notify_all();
        if self.entries.len() > KEPT_TILES {
            let mut uses: Vec<_> = self.entries.values().map(|entry| entry.used_at).collect();
            let (_, &mut cutoff, _) = uses.select_nth_unstable_by(KEPT_TILES / 4, f64::total_cmp);
            self.entries.retain(|_, entry| entry.used_at > cutoff || entry.used_at == self.now);
        }
    }

    pub fn is_busy(&self) -> bool {
        let orders = self.desk.lock();
        !(orders.waiting.is_empty() && orders.in_hand.is_empty())
    }
}

/// Waits for an order; `None` once the store is gone.
fn next_order(desk: &Desk) -> Option<(TileId, u32, Maker)> {
    let mut orders =
        desk.bell.wait_while(desk.lock(), |orders| orders.waiting.is_empty() && orders.maker.is_some()).ok()?;
    let maker = orders.maker.clone()?;
    let tile = orders.waiting.pop()?;
    orders.in_hand.insert(tile);
    Some((tile, orders.edition, maker))
}

impl Drop for TileStore {
    fn drop(&mut self) {
        self.desk.lock().maker = None;
        self.desk.bell.notify_all();
    }
}
