//! Streets from the user's PMTiles file. The map widget reads and draws them; their names join the map's own labels.

use egui::{Color32, Context, Painter, Rect, Vec2};
use walkers::sources::Attribution;
use walkers::{Canvas, Layer, Placement, PmTiles, Projector, Style, Tile, TilePiece, Tiles, json};

use super::colours::MapColours;
use super::labels::{Anchor, Labels, Rank};
use super::tile_store::part_of_coarser;
use super::viewport::{Viewport, WorldPoint};
use crate::error::{Error, Result};
use crate::geo::TileId;
use crate::import::{ROAD_LAYERS, StreetFile};
use crate::ui::workers::catch_panics;

/// The size on the screen that vector tiles are made for.
const VECTOR_TILE_SIZE: u32 = 512;
/// The mean width of a letter. A street that is straight for less than its name is long goes unnamed there.
const LETTER_WIDTH: f32 = 4.0;

/// An open street file.
pub struct Streets {
    pub file: StreetFile,
    tiles: PmTiles,
}

/// Thin lines and names alone, so that the relief and the layer stay in view.
fn style(colours: &MapColours) -> Style {
    const MAIN: [&str; 4] = ["highway", "motorway", "trunk", "primary"];
    const THROUGH: [&str; 3] = ["major_road", "secondary", "tertiary"];
    const LOCAL: [&str; 6] = ["minor_road", "minor", "residential", "unclassified", "living_street", "service"];
    const TRAILS: [&str; 3] = ["path", "track", "footway"];
    const TOWNS: [&str; 8] =
        ["locality", "capital", "state_capital", "city", "town", "village", "suburb", "neighbourhood"];
    let is_one_of =
        |kinds: &[&str]| json!(["match", ["coalesce", ["get", "kind"], ["get", "class"], ""], kinds, true, false]);
    let [red, green, blue, _] = colours.road.to_array();
    let road = |kinds: &[&str], width: f32| {
        let paint = json!({ "line-color": format!("#{red:02x}{green:02x}{blue:02x}"), "line-width": width });
        json!({ "type": "line", "source-layer": ROAD_LAYERS, "filter": is_one_of(kinds), "paint": paint })
    };
    let mut trails = road(&TRAILS, 0.8);
    trails["paint"]["line-dasharray"] = json!([4, 3]);
    let names = |layers: [&str; 3], kinds: &[&str]| {
        let layout = json!({ "text-field": ["get", "name"] });
        json!({ "type": "symbol", "source-layer": layers, "filter": is_one_of(kinds), "layout": layout })
    };
    let layers = [
        trails,
        road(&LOCAL, 0.7),
        road(&THROUGH, 1.3),
        road(&MAIN, 2.0),
        names(["places", "place", "place_labels"], &TOWNS),
        names(["roads", "transportation_name", "street_labels"], &[&MAIN[..], &THROUGH, &LOCAL].concat()),
    ];
    serde_json::from_value(json!({ "layers": layers })).expect("the style is valid")
}

impl Streets {
    pub fn new(context: &Context, file: StreetFile, colours: &MapColours) -> Self {
        let tiles = PmTiles::with_style_and_tile_size(&file.path, style(colours), VECTOR_TILE_SIZE, context.clone());
        Self { file, tiles }
    }

    /// Past the file's last zoom, a coarser tile is enlarged.
    fn piece(&mut self, tile: TileId) -> Option<TilePiece> {
        let (TileId { zoom, x, y }, part) = part_of_coarser(tile, tile.zoom.saturating_sub(self.file.max_zoom));
        let TilePiece { tile, uv } = self.tiles.at(walkers::TileId { zoom, x, y })?;
        let part = Rect::from_min_size(uv.min + part.min.to_vec2() * uv.size(), part.size() * uv.size());
        Some(TilePiece::new(tile, part))
    }

    /// The widget panics here once a damaged file has ended its reading thread.
    fn guarded(&mut self, draw: impl FnOnce(&mut Self)) -> Result<()> {
        let drawn = catch_panics(|| {
            draw(self);
            Ok(())
        });
        drawn.map_err(|_| Error::in_file(&self.file.path, "it is damaged; download it again"))
    }

    /// For a file of pictures, which go under the layer.
    pub fn paint_pictures(&mut self, painter: &Painter, viewport: Viewport) -> Result<()> {
        self.guarded(|streets| {
            for (tile, place) in viewport.tiles() {
                if let Some(TilePiece { tile: Tile::Raster(texture), uv }) = streets.piece(tile) {
                    painter.image(texture.id(), place, uv, Color32::WHITE);
                }
            }
        })
    }

    /// For a file of vector tiles, which go over the layer.
    pub fn draw_lines(&mut self, canvas: &mut Canvas, projector: &Projector<'_>, labels: &Labels) -> Result<()> {
        let viewport = Viewport::of(projector);
        self.guarded(|streets| (&mut Unnamed { streets, viewport, labels }).draw(canvas, projector))
    }
}

/// The tiles of a street file, with their names handed to the map's labels.
struct Unnamed<'a> {
    streets: &'a mut Streets,
    viewport: Viewport,
    labels: &'a Labels,
}

impl Tiles for Unnamed<'_> {
    fn at(&mut self, walkers::TileId { x, y, zoom }: walkers::TileId) -> Option<TilePiece> {
        let tile = TileId { zoom, x, y };
        let mut piece = self.streets.piece(tile)?;
        let Tile::Vector { texts, .. } = &mut piece.tile else { return None };
        for text in texts.drain(..) {
            let within = (text.position / VECTOR_TILE_SIZE as f32 - piece.uv.min) / piece.uv.size();
            let room = text.max_width.map_or(f32::INFINITY, |width| width / piece.uv.width());
            let is_on_piece = within.min_elem() >= 0.0 && (Vec2::ONE - within).min_elem() > 0.0;
            if is_on_piece && room >= LETTER_WIDTH * text.text.chars().count() as f32 {
                let point = self.viewport.point(WorldPoint::in_tile(tile, within.x.into(), within.y.into()));
                match text.placement {
                    Placement::Point => self.labels.add(Rank::Town, &text.text, point, Anchor::Near),
                    Placement::Line => self.labels.add(Rank::Street, &text.text, point, Anchor::Along(text.angle)),
                }
            }
        }
        Some(piece)
    }

    /// Not used: the credits are drawn with the footer.
    fn attribution(&self) -> Attribution {
        self.streets.tiles.attribution()
    }

    fn tile_size(&self) -> u32 {
        VECTOR_TILE_SIZE
    }
}
