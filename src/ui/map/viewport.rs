//! Between the ground and the screen.

use egui::{Pos2, Rect, pos2};
use walkers::Projector;

use crate::geo::{Area, LatLon, Projection, TileId};

/// A place on the square world of Web Mercator, from 0 to 1 eastward and southward.
#[derive(Clone, Copy)]
pub struct WorldPoint {
    pub x: f64,
    pub y: f64,
}

impl WorldPoint {
    pub fn of(position: LatLon) -> Self {
        Self { x: 0.5 + position.lon / 360.0, y: 0.5 - Projection::WebMercator.northing(position.lat) / 360.0 }
    }

    /// `across` and `down` are shares of the tile's side.
    pub fn in_tile(tile: TileId, across: f64, down: f64) -> Self {
        let tiles = f64::from(tile.zoom).exp2();
        Self { x: (f64::from(tile.x) + across) / tiles, y: (f64::from(tile.y) + down) / tiles }
    }
}

/// How wide the world is on the screen.
pub fn world_size(zoom: f64) -> f64 {
    TileId::SIZE as f64 * zoom.exp2()
}

/// The part of the world that the map shows, and where on the screen.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub rect: Rect,
    pub zoom: f64,
    centre: WorldPoint,
    world_size: f64,
}

impl Viewport {
    pub fn of(projector: &Projector<'_>) -> Self {
        let rect = projector.clip_rect();
        let zoom = projector.zoom();
        let centre = projector.unproject(rect.center().to_vec2());
        let centre = WorldPoint::of(LatLon { lat: centre.y(), lon: centre.x() });
        Self { rect, zoom, centre, world_size: world_size(zoom) }
    }

    pub fn point(&self, place: WorldPoint) -> Pos2 {
        let middle = self.rect.center();
        let x = f64::from(middle.x) + (place.x - self.centre.x) * self.world_size;
        let y = f64::from(middle.y) + (place.y - self.centre.y) * self.world_size;
        pos2(x as f32, y as f32)
    }

    pub fn screen(&self, position: LatLon) -> Pos2 {
        self.point(WorldPoint::of(position))
    }

    pub fn rect_of(&self, area: &Area) -> Rect {
        Rect::from_min_max(self.screen(area.north_west()), self.screen(area.south_east()))
    }

    fn place(&self, point: Pos2) -> WorldPoint {
        let offset = point - self.rect.center();
        WorldPoint {
            x: self.centre.x + f64::from(offset.x) / self.world_size,
            y: self.centre.y + f64::from(offset.y) / self.world_size,
        }
    }

    pub fn ground(&self, point: Pos2) -> LatLon {
        let place = self.place(point);
        let lat = Projection::WebMercator.latitude((0.5 - place.y) * 360.0);
        LatLon { lat: lat.clamp(-85.0, 85.0), lon: ((place.x - 0.5) * 360.0).clamp(-180.0, 180.0) }
    }

    pub fn area(&self) -> Area {
        let north_west = self.ground(self.rect.min);
        let south_east = self.ground(self.rect.max);
        Area { south: south_east.lat, west: north_west.lon, north: north_west.lat, east: south_east.lon }
    }

    pub fn tile_zoom(&self) -> u8 {
        self.zoom.round() as u8
    }

    /// The tiles in view with their places on the screen, from the middle outward.
    pub fn tiles(&self) -> Vec<(TileId, Rect)> {
        let zoom = self.tile_zoom();
        let count = f64::from(zoom).exp2();
        let index = |share: f64| (share * count).clamp(0.0, count - 1.0) as u32;
        let [first, last] = [self.rect.min, self.rect.max].map(|corner| self.place(corner));
        let mut tiles = Vec::new();
        for y in index(first.y)..=index(last.y) {
            for x in index(first.x)..=index(last.x) {
                let tile = TileId { zoom, x, y };
                let [min, max] = [0.0, 1.0].map(|corner| self.point(WorldPoint::in_tile(tile, corner, corner)));
                tiles.push((tile, Rect::from_min_max(min, max)));
            }
        }
        tiles.sort_by_key(|(_, rect)| rect.center().distance(self.rect.center()) as u32);
        tiles
    }
}
