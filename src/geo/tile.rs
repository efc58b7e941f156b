//! Web Mercator tiles, as map and terrain servers number them.

use super::{Area, LatLon, Projection, Raster};
use crate::error::bad_input;

/// A square of the Web Mercator tile grid, with `y` counted from the north.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileId {
    pub zoom: u8,
    pub x: u32,
    pub y: u32,
}

/// A tile server's address is not a web address, or lacks a placeholder.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("a tile address starts with https:// or http:// and holds {{z}}, {{x}} and {{y}}")]
pub struct TileUrlError;

bad_input!(TileUrlError);

impl TileId {
    /// Pixels along a tile's side.
    pub(crate) const SIZE: usize = 256;

    pub fn at(point: LatLon, zoom: u8) -> Self {
        let (x, y) = Self::unwrapped(point, zoom);
        Self::wrapped(zoom, x, y)
    }

    /// Every tile that `area` touches.
    pub(crate) fn covering(area: &Area, zoom: u8) -> impl Iterator<Item = Self> + use<> {
        let (west, north) = Self::unwrapped(area.north_west(), zoom);
        let (east, south) = Self::unwrapped(area.south_east(), zoom);
        (north..=south).flat_map(move |y| (west..=east).map(move |x| Self::wrapped(zoom, x, y)))
    }

    fn unwrapped(point: LatLon, zoom: u8) -> (i64, i64) {
        let index = |degrees: f64| (degrees / 360.0 * f64::from(1 << zoom)).floor() as i64;
        (index(point.lon + 180.0), index(180.0 - Projection::WebMercator.northing(point.lat)))
    }

    fn wrapped(zoom: u8, x: i64, y: i64) -> Self {
        let side = 1 << zoom;
        Self { zoom, x: x.rem_euclid(side) as u32, y: y.clamp(0, side - 1) as u32 }
    }

    pub fn area(self) -> Area {
        let degrees = |index: u32| f64::from(index) * 360.0 / f64::from(1 << self.zoom);
        let lat = |y| Projection::WebMercator.latitude(180.0 - degrees(y));
        Area {
            south: lat(self.y + 1),
            west: degrees(self.x) - 180.0,
            north: lat(self.y),
            east: degrees(self.x + 1) - 180.0,
        }
    }

    pub fn raster(self) -> Raster {
        Raster::new(self.area(), Projection::WebMercator, Self::SIZE, Self::SIZE)
    }

    /// Fills `{z}`, `{x}` and `{y}` into a server's address.
    pub fn url(self, template: &str) -> String {
        template
            .replace("{z}", &self.zoom.to_string())
            .replace("{x}", &self.x.to_string())
            .replace("{y}", &self.y.to_string())
    }

    pub(crate) fn check_template(template: &str) -> Result<(), TileUrlError> {
        let is_web = template.starts_with("https://") || template.starts_with("http://");
        if is_web && ["{z}", "{x}", "{y}"].iter().all(|part| template.contains(part)) {
            Ok(())
        } else {
            Err(TileUrlError)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_brandenburg_gate_is_in_the_tile_that_openstreetmap_shows() {
        let gate = LatLon { lat: 52.51628, lon: 13.37771 };
        let tile = TileId::at(gate, 17);
        assert_eq!(tile.url("{z}/{x}/{y}"), "17/70406/42987");
        assert!(tile.area().contains(gate));
    }

    #[test]
    fn an_area_across_the_date_line_takes_tiles_from_both_edges() {
        let fiji = Area::around([179.5, -179.5].map(|lon| LatLon { lat: -17.0, lon })).unwrap();
        let columns: Vec<_> = TileId::covering(&fiji, 4).map(|tile| tile.x).collect();
        assert_eq!(columns, [15, 0]);
    }
}
