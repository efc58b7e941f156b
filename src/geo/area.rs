//! Bounding boxes in latitude and longitude.

use serde::Serialize;

use super::{EARTH_RADIUS, LatLon, wrap_degrees};
use crate::units::Metres;

/// A box of latitude and longitude. `west <= east`; one across the date line reaches past ±180°.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Area {
    pub south: f64,
    pub west: f64,
    pub north: f64,
    pub east: f64,
}

impl Area {
    /// The box round `points`, which are taken to lie within half the globe of the first.
    pub fn around(points: impl IntoIterator<Item = LatLon>) -> Option<Self> {
        let mut points = points.into_iter();
        let first = points.next()?;
        Some(points.fold(Self::at(first), |area, point| {
            let lon = first.lon + wrap_degrees(point.lon - first.lon);
            Self {
                south: area.south.min(point.lat),
                west: area.west.min(lon),
                north: area.north.max(point.lat),
                east: area.east.max(lon),
            }
        }))
    }

    /// The box of no size at `point`.
    pub fn at(point: LatLon) -> Self {
        Self { south: point.lat, west: point.lon, north: point.lat, east: point.lon }
    }

    pub fn centre(&self) -> LatLon {
        LatLon { lat: self.south.midpoint(self.north), lon: wrap_degrees(self.west.midpoint(self.east)) }
    }

    pub fn north_west(&self) -> LatLon {
        LatLon { lat: self.north, lon: self.west }
    }

    pub fn south_east(&self) -> LatLon {
        LatLon { lat: self.south, lon: self.east }
    }

    /// The part of this box that lies in `other`, if any does.
    pub fn within(&self, other: &Self) -> Option<Self> {
        let turns = ((self.west.midpoint(self.east) - other.west.midpoint(other.east)) / 360.0).round() * 360.0;
        let west = self.west.max(other.west + turns);
        let east = self.east.min(other.east + turns);
        let south = self.south.max(other.south);
        let north = self.north.min(other.north);
        (west < east && south < north).then_some(Self { south, west, north, east })
    }

    /// This box with `margin` added on every side, as measured at its middle latitude.
    pub fn grown(&self, margin: Metres) -> Self {
        let lat = (margin.0 / EARTH_RADIUS.0).to_degrees();
        let lon = (lat / libm::cos(self.centre().lat.to_radians())).min(180.0);
        Self {
            south: (self.south - lat).max(-90.0),
            west: self.west - lon,
            north: (self.north + lat).min(90.0),
            east: self.east + lon,
        }
    }

    pub fn contains(&self, point: LatLon) -> bool {
        self.touches(&Self::at(point))
    }

    pub fn touches(&self, other: &Self) -> bool {
        let apart = wrap_degrees(self.west.midpoint(self.east) - other.west.midpoint(other.east));
        let reach = (self.east - self.west + other.east - other.west) / 2.0;
        self.south <= other.north && other.south <= self.north && apart.abs() <= reach
    }
}
