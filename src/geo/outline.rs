//! Ground inside polygons, such as an area to import from or to keep out of.

use ::geo::{Intersects, LineString, MultiPolygon, Point, Polygon};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Area, LatLon, wrap_degrees};

/// Ground bounded by polygons, which may have holes. Edges are straight in latitude and longitude.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// With longitudes that run on across the date line.
    polygons: MultiPolygon,
    bounds: Area,
}

impl Outline {
    /// Each polygon is its outer ring, then its holes. `None` if none has three corners.
    pub fn new(polygons: Vec<Vec<Vec<LatLon>>>) -> Option<Self> {
        let polygons: Vec<_> =
            polygons.into_iter().filter(|rings| rings.first().is_some_and(|outer| outer.len() >= 3)).collect();
        let bounds = Area::around(polygons.iter().flat_map(|rings| rings[0].iter().copied()))?;
        let line = |ring: &Vec<LatLon>| LineString::from_iter(ring.iter().map(|&corner| planar(&bounds, corner)));
        let polygons =
            polygons.iter().map(|rings| Polygon::new(line(&rings[0]), rings[1..].iter().map(line).collect()));
        Some(Self { polygons: polygons.collect(), bounds })
    }

    pub fn of_area(bounds: Area) -> Self {
        Self {
            polygons: ::geo::Rect::new((bounds.west, bounds.south), (bounds.east, bounds.north)).to_polygon().into(),
            bounds,
        }
    }

    pub fn bounds(&self) -> Area {
        self.bounds
    }

    pub fn contains(&self, point: LatLon) -> bool {
        self.bounds.contains(point) && self.polygons.intersects(&planar(&self.bounds, point))
    }

    /// As [`Self::new`] takes them.
    pub(crate) fn polygons(&self) -> Vec<Vec<Vec<LatLon>>> {
        let corners = |ring: &LineString| {
            ring.coords().map(|corner| LatLon { lat: corner.y, lon: wrap_degrees(corner.x) }).collect()
        };
        self.polygons
            .iter()
            .map(|polygon| [polygon.exterior()].into_iter().chain(polygon.interiors()).map(corners).collect())
            .collect()
    }
}

impl Serialize for Outline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.polygons().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("an area needs three corners"))
    }
}

fn planar(bounds: &Area, point: LatLon) -> Point {
    let middle = bounds.west.midpoint(bounds.east);
    Point::new(
        if (point.lon - middle).abs() <= 180.0 { point.lon } else { middle + wrap_degrees(point.lon - middle) },
        point.lat,
    )
}
