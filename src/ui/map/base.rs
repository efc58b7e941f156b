//! The base map: a tile server's where it answers, and the built-in one everywhere else.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use egui::{Align2, Context, FontId, Rect, vec2};
use image::{ImageReader, Limits, RgbaImage};
use walkers::sources::Attribution;
use walkers::{TilePiece, Tiles};

use super::Scene;
use super::tile_store::{TileSource, TileStore};
use crate::files::MIB;
use crate::geo::TileId;
use crate::geo::atlas::PLACES;
use crate::http::{FetchError, Keep};
use crate::preferences::BaseMap;
use crate::render::base_tile;
use crate::terrain::Terrain;
use crate::ui::kit::theme;
use crate::ui::state::State;

const OPENSTREETMAP: &str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
/// Few, out of courtesy to a server that runs on donations.
const CONNECTIONS: usize = 2;
const MAX_PLACE_LABELS: usize = 30;

/// The tiles of the base map, from a server or made from the terrain.
pub struct BaseTiles {
    context: Context,
    served: Option<TileStore>,
    built_in: TileStore,
    terrain: Terrain,
    /// This frame's tiles that show the built-in map. The map widget holds the tiles while it draws.
    shown: Rc<RefCell<HashSet<TileId>>>,
    shows_served: bool,
}

fn relief(terrain: &Terrain) -> TileSource {
    let terrain = terrain.clone();
    Arc::new(move |tile| Ok(base_tile(tile, &terrain)))
}

fn decode(bytes: &[u8]) -> image::ImageResult<RgbaImage> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(32 * MIB);
    limits.max_image_width = Some(1024);
    limits.max_image_height = Some(1024);
    let mut reader = ImageReader::new(std::io::Cursor::new(bytes)).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader.decode()?.into_rgba8())
}

impl BaseTiles {
    pub fn new(context: &Context, state: &State) -> Self {
        let built_in = TileStore::new(context, 1, relief(&state.terrain));
        let mut tiles = Self {
            context: context.clone(),
            served: None,
            built_in,
            terrain: state.terrain.clone(),
            shown: Rc::default(),
            shows_served: false,
        };
        tiles.use_preferences(state);
        tiles
    }

    pub fn use_preferences(&mut self, state: &State) {
        let preferences = &state.preferences;
        let launch = &state.launch;
        let template = match preferences.base_map {
            BaseMap::OpenStreetMap => Some(OPENSTREETMAP.to_owned()),
            BaseMap::Custom => Some(preferences.map_url.clone()),
            BaseMap::Offline => None,
        };
        self.served = template.map(|template| {
            let client = preferences.map_client(launch.home.as_ref(), launch.offline);
            let fetch = move |tile: TileId| {
                let fetched = client.get(&tile.url(&template), Keep::AsHeadersSay, decode);
                fetched.map_err(|error| (error != FetchError::Offline).then(|| error.to_string()))
            };
            TileStore::new(&self.context, CONNECTIONS, Arc::new(fetch))
        });
    }

    fn stores(&mut self) -> impl Iterator<Item = &mut TileStore> {
        self.served.iter_mut().chain([&mut self.built_in])
    }

    pub fn begin_frame(&mut self, terrain: &Terrain, now: f64) {
        if self.terrain != *terrain {
            self.terrain = terrain.clone();
            self.built_in.replace_source(relief(terrain));
        }
        self.shown.borrow_mut().clear();
        self.shows_served = false;
        for store in self.stores() {
            store.begin_frame(now);
        }
    }

    pub fn end_frame(&mut self) {
        self.stores().for_each(TileStore::end_frame);
    }

    pub fn shown(&self) -> Rc<RefCell<HashSet<TileId>>> {
        Rc::clone(&self.shown)
    }

    pub fn is_busy(&self) -> bool {
        self.served.iter().chain([&self.built_in]).any(TileStore::is_busy)
    }

    pub fn last_error(&self) -> Option<String> {
        self.served.as_ref()?.last_error.clone()
    }

    /// Who made what is in view, each with an address if there is one.
    pub fn credits(&self, state: &State) -> Vec<(String, Option<&'static str>)> {
        let is_openstreetmap = state.preferences.base_map == BaseMap::OpenStreetMap;
        let credits = [
            (
                self.shows_served && is_openstreetmap,
                "© OpenStreetMap contributors",
                Some("https://www.openstreetmap.org/copyright"),
            ),
            (self.shows_served && is_openstreetmap, "Fix the map", Some("https://www.openstreetmap.org/fixthemap")),
            (self.shows_served && !is_openstreetmap, &state.preferences.map_credit, None),
            (!self.shown.borrow().is_empty(), "Natural Earth", None),
        ];
        credits
            .into_iter()
            .filter(|credit| credit.0 && !credit.1.is_empty())
            .map(|(_, text, url)| (text.to_owned(), url))
            .chain(self.terrain.credits().into_iter().map(|credit| (credit.label.to_owned(), Some(credit.url))))
            .collect()
    }
}

impl Tiles for BaseTiles {
    fn at(&mut self, walkers::TileId { x, y, zoom }: walkers::TileId) -> Option<TilePiece> {
        let tile = TileId { zoom, x, y };
        let served = self.served.as_mut().and_then(|store| {
            // While a tile is on its way a blurred one stands in, but not for one that will not come.
            let levels = if store.want(tile) { 0 } else { 3 };
            store.piece(tile, levels)
        });
        self.shows_served |= served.is_some();
        served.or_else(|| {
            self.shown.borrow_mut().insert(tile);
            self.built_in.want(tile);
            self.built_in.piece(tile, zoom)
        })
    }

    /// Not used: the credits depend on what is in view, and are drawn with the footer.
    fn attribution(&self) -> Attribution {
        Attribution { text: "", url: "", logo_light: None, logo_dark: None }
    }

    fn tile_size(&self) -> u32 {
        TileId::SIZE as u32
    }
}

/// Names the largest towns that lie on the built-in map.
pub fn draw_places(scene: &Scene<'_>, built_in: &HashSet<TileId>) {
    let (Some(zoom), area) = (built_in.iter().next().map(|tile| tile.zoom), scene.viewport.area()) else { return };
    let mut taken: Vec<Rect> = Vec::new();
    for place in PLACES
        .iter()
        .filter(|place| area.contains(place.position) && built_in.contains(&TileId::at(place.position, zoom)))
        .take(4 * MAX_PLACE_LABELS)
    {
        let point = scene.viewport.screen(place.position);
        let room = Rect::from_min_size(point - vec2(20.0, 14.0), vec2(40.0 + 7.0 * place.name.len() as f32, 28.0));
        if taken.len() < MAX_PLACE_LABELS && !taken.iter().any(|other| other.intersects(room)) {
            taken.push(room);
            scene.painter.circle_filled(point, 2.0, theme::PLACE_NAME);
            scene.painter.text(
                point + vec2(5.0, 0.0),
                Align2::LEFT_CENTER,
                &place.name,
                FontId::proportional(12.0),
                theme::PLACE_NAME,
            );
        }
    }
}
