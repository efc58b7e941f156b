//! The ground: a tile server's map where it answers, the built-in relief everywhere else, and contour lines.

use std::sync::Arc;

use egui::{Color32, Context, Painter};
use image::{ImageReader, Limits, RgbaImage};

use super::colours::MapColours;
use super::labels::{Anchor, Labels, Rank};
use super::tile_store::{TileSource, TileStore};
use super::viewport::Viewport;
use crate::files::MIB;
use crate::geo::TileId;
use crate::geo::atlas::PLACES;
use crate::http::{FetchError, Keep};
use crate::preferences::BaseMap;
use crate::render::{MIN_CONTOUR_ZOOM, Palette, base_tile, contour_tile};
use crate::terrain::Terrain;
use crate::ui::kit::theme;
use crate::ui::state::State;
use crate::units::Units;

const OPENSTREETMAP: &str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
/// Few, out of courtesy to a server that runs on donations.
const CONNECTIONS: usize = 2;
const MAX_TOWNS: usize = 24;
const CONTOUR_OPACITY: f32 = 0.6;

/// Who made something that is in view, with an address if there is one.
pub type Credit = (String, Option<&'static str>);

/// The tiles of the base map, from a server or made from the terrain.
pub struct BaseTiles {
    served: Option<TileStore>,
    built_in: TileStore,
    contours: TileStore,
    terrain: Terrain,
    palette: &'static Palette,
    units: Units,
    shows_served: bool,
    shows_built_in: bool,
}

fn relief(terrain: &Terrain, palette: &'static Palette) -> TileSource {
    let terrain = terrain.clone();
    Arc::new(move |tile| Ok((base_tile(tile, &terrain, palette), None)))
}

fn contours(terrain: &Terrain, units: Units) -> TileSource {
    let terrain = terrain.clone();
    Arc::new(move |tile| {
        let drawn = contour_tile(tile, &terrain, units);
        Ok((drawn.lines, drawn.height))
    })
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

fn served(context: &Context, state: &State, palette: &'static Palette) -> Option<TileStore> {
    let preferences = &state.preferences;
    let base_map = preferences.base_map;
    let template = match base_map {
        BaseMap::OpenStreetMap => OPENSTREETMAP.to_owned(),
        BaseMap::Custom => preferences.map_url.clone(),
        BaseMap::Offline | BaseMap::File => return None,
    };
    let client = preferences.map_client(state.launch.home.as_ref(), state.launch.offline);
    let fetch = move |tile: TileId| {
        let fetched = client.get(&tile.url(&template), Keep::AsHeadersSay, decode);
        let mut image = fetched.map_err(|error| (error != FetchError::Offline).then(|| error.to_string()))?;
        // The user's own server may have photographs, which keep their colours.
        if base_map == BaseMap::OpenStreetMap {
            palette.mute(&mut image);
        }
        Ok((image, None))
    };
    Some(TileStore::new(context, CONNECTIONS, Arc::new(fetch)))
}

impl BaseTiles {
    pub fn new(context: &Context, state: &State, palette: &'static Palette) -> Self {
        let units = state.preferences.units;
        Self {
            served: served(context, state, palette),
            built_in: TileStore::new(context, 1, relief(&state.terrain, palette)),
            contours: TileStore::new(context, 1, contours(&state.terrain, units)),
            terrain: state.terrain.clone(),
            palette,
            units,
            shows_served: false,
            shows_built_in: false,
        }
    }

    fn stores(&mut self) -> impl Iterator<Item = &mut TileStore> {
        self.served.iter_mut().chain([&mut self.built_in, &mut self.contours])
    }

    pub fn begin_frame(&mut self, state: &State, now: f64) {
        if self.terrain != state.terrain {
            self.built_in.replace_source(relief(&state.terrain, self.palette));
        }
        if self.terrain != state.terrain || self.units != state.preferences.units {
            self.terrain = state.terrain.clone();
            self.units = state.preferences.units;
            self.contours.replace_source(contours(&self.terrain, self.units));
        }
        for store in self.stores() {
            store.begin_frame(now);
        }
    }

    pub fn end_frame(&mut self) {
        self.stores().for_each(TileStore::end_frame);
    }

    /// Also names the largest towns on the built-in map, if `names_towns`.
    pub fn paint(&mut self, painter: &Painter, viewport: Viewport, labels: &Labels, names_towns: bool) {
        painter.rect_filled(viewport.rect, 0.0, theme::colour(self.palette.water));
        let mut built_in = Vec::new();
        self.shows_served = false;
        for (tile, place) in viewport.tiles() {
            let is_served = self.served.as_mut().is_some_and(|store| {
                // While a tile is on its way a blurred one stands in, but not for one that will not come.
                let levels = if store.want(tile) { 0 } else { 3 };
                store.paint(painter, tile, place, levels, Color32::WHITE)
            });
            self.shows_served |= is_served;
            if !is_served {
                self.built_in.want(tile);
                if !self.built_in.paint(painter, tile, place, tile.zoom, Color32::WHITE) {
                    painter.rect_filled(place, 0.0, theme::colour(self.palette.land));
                }
                built_in.push(place);
            }
        }
        self.shows_built_in = !built_in.is_empty();
        let area = viewport.area();
        let towns = PLACES.iter().filter(|town| names_towns && area.contains(town.position));
        for town in towns.take(MAX_TOWNS) {
            let point = viewport.screen(town.position);
            if built_in.iter().any(|place| place.contains(point)) {
                labels.add(Rank::Town, &town.name, point, Anchor::Near);
            }
        }
    }

    pub fn paint_contours(&mut self, painter: &Painter, viewport: Viewport, labels: &Labels, colours: &MapColours) {
        let Some(levels) = viewport.tile_zoom().checked_sub(MIN_CONTOUR_ZOOM) else { return };
        for (tile, place) in viewport.tiles() {
            self.contours.want(tile);
            self.contours.paint(painter, tile, place, levels.min(1), colours.contour.gamma_multiply(CONTOUR_OPACITY));
            if let Some(height) = self.contours.height_on(tile) {
                labels.add(Rank::Height, &height.text, viewport.screen(height.position), Anchor::Along(height.angle));
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.served.iter().chain([&self.built_in, &self.contours]).any(TileStore::is_busy)
    }

    pub fn last_error(&self) -> Option<String> {
        self.served.as_ref()?.last_error.clone()
    }

    pub fn credits(&self, state: &State) -> Vec<Credit> {
        let is_openstreetmap = state.preferences.base_map == BaseMap::OpenStreetMap;
        let credits = [
            (
                self.shows_served && is_openstreetmap,
                "© OpenStreetMap contributors",
                Some("https://www.openstreetmap.org/copyright"),
            ),
            (self.shows_served && is_openstreetmap, "Fix the map", Some("https://www.openstreetmap.org/fixthemap")),
            (self.shows_served && !is_openstreetmap, &state.preferences.map_credit, None),
            (self.shows_built_in, "Natural Earth", None),
        ];
        credits
            .into_iter()
            .filter(|credit| credit.0 && !credit.1.is_empty())
            .map(|(_, text, url)| (text.to_owned(), url))
            .chain(self.terrain.credits().into_iter().map(|credit| (credit.label.to_owned(), Some(credit.url))))
            .collect()
    }
}
