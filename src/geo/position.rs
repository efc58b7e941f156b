//! Points and great circles. The sphere errs by at most 0.6% in distance, or 0.05 dB.

use libm::{atan2, sincos};
use serde::{Deserialize, Serialize};

use crate::error::bad_input;
use crate::units::Metres;

pub const EARTH_RADIUS: Metres = Metres(6_371_000.0);

/// A position in degrees north and east (WGS 84).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(f64, f64)", into = "(f64, f64)")]
pub struct LatLon {
    pub lat: f64,
    pub lon: f64,
}

/// Why numbers or text do not make a position.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PositionError {
    #[error("latitude {0} is not between -90 and 90")]
    Latitude(f64),
    #[error("longitude {0} is not between -180 and 180")]
    Longitude(f64),
    #[error("\"{0}\" is not a position; write latitude then longitude, like 37.8817, -121.9142")]
    Unreadable(String),
}

bad_input!(PositionError);

/// A point or a direction in three dimensions, with the earth's centre as the origin.
type Vector = [f64; 3];

/// The same angle within ±180°.
#[inline]
pub fn wrap_degrees(angle: f64) -> f64 {
    if angle.abs() <= 180.0 { angle } else { (angle + 180.0).rem_euclid(360.0) - 180.0 }
}

impl LatLon {
    pub fn new(lat: f64, lon: f64) -> Result<Self, PositionError> {
        if !(-90.0..=90.0).contains(&lat) {
            Err(PositionError::Latitude(lat))
        } else if !(-180.0..=180.0).contains(&lon) {
            Err(PositionError::Longitude(lon))
        } else {
            Ok(Self { lat, lon })
        }
    }

    /// The nearest valid position to six decimals (0.1 m), which keeps saved plans readable.
    pub fn tidied(self) -> Self {
        let round = |degrees: f64| (degrees * 1e6).round() / 1e6;
        Self { lat: round(self.lat.clamp(-90.0, 90.0)), lon: round(wrap_degrees(self.lon)) }
    }

    /// The middle of the square of this size that it lies in. Unlike a random shift, that cannot be averaged away.
    pub fn blurred(self, cell: Metres) -> Self {
        let middle = |degrees: f64, step: f64| ((degrees / step).floor() + 0.5) * step;
        let step = (cell.0 / EARTH_RADIUS.0).to_degrees();
        let lat = middle(self.lat, step);
        Self { lat, lon: middle(self.lon, (step / libm::cos(lat.to_radians()).abs()).min(180.0)) }.tidied()
    }

    /// Radios without a fix report 0,0, or a point near it, or zero latitude alone.
    pub(crate) fn is_placeholder(self) -> bool {
        self.lat == 0.0 || (self.lat.abs() < 0.1 && self.lon.abs() < 0.1)
    }

    /// The point on the unit sphere.
    pub fn unit_vector(self) -> Vector {
        let (sin_lat, cos_lat) = sincos(self.lat.to_radians());
        let (sin_lon, cos_lon) = sincos(self.lon.to_radians());
        [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]
    }

    pub fn distance_to(self, other: Self) -> Metres {
        Ray::between(self.unit_vector(), other.unit_vector()).1
    }

    /// The direction in which to set out for `other`, in degrees clockwise from north.
    pub fn bearing_to(self, other: Self) -> f64 {
        let (east, north) = self.east_and_north();
        let target = other.unit_vector();
        atan2(dot(east, target), dot(north, target)).to_degrees().rem_euclid(360.0)
    }

    /// The point `distance` away along `bearing`.
    pub fn moved(self, bearing: f64, distance: Metres) -> Self {
        let (east, north) = sincos(bearing.to_radians());
        Ray::heading(self, east, north).at(distance)
    }

    fn east_and_north(self) -> (Vector, Vector) {
        let (sin_lat, cos_lat) = sincos(self.lat.to_radians());
        let (sin_lon, cos_lon) = sincos(self.lon.to_radians());
        ([-sin_lon, cos_lon, 0.0], [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat])
    }
}

impl TryFrom<(f64, f64)> for LatLon {
    type Error = PositionError;
    fn try_from((lat, lon): (f64, f64)) -> Result<Self, PositionError> {
        Self::new(lat, lon)
    }
}

impl From<LatLon> for (f64, f64) {
    fn from(position: LatLon) -> Self {
        (position.lat, position.lon)
    }
}

impl std::fmt::Display for LatLon {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}, {}", self.lat, self.lon)
    }
}

/// A great circle, followed from a starting point.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    origin: Vector,
    direction: Vector,
}

impl Ray {
    /// The ray from one unit vector through another, and the distance between them.
    pub fn between(origin: Vector, target: Vector) -> (Self, Metres) {
        let along = dot(origin, target);
        let across = mix(target, 1.0, origin, -along);
        let length = dot(across, across).sqrt();
        let direction = across.map(|part| part / length.max(f64::MIN_POSITIVE));
        (Self { origin, direction }, Metres(atan2(length, along) * EARTH_RADIUS.0))
    }

    /// The ray that sets out along the unit direction (`east`, `north`).
    pub fn heading(from: LatLon, east: f64, north: f64) -> Self {
        let (to_east, to_north) = from.east_and_north();
        Self { origin: from.unit_vector(), direction: mix(to_east, east, to_north, north) }
    }

    pub fn at(&self, distance: Metres) -> LatLon {
        let (sin, cos) = sincos(distance.0 / EARTH_RADIUS.0);
        let [x, y, z] = mix(self.origin, cos, self.direction, sin);
        LatLon { lat: atan2(z, (x * x + y * y).sqrt()).to_degrees(), lon: atan2(y, x).to_degrees() }
    }
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn mix(a: Vector, of_a: f64, b: Vector, of_b: f64) -> Vector {
    [0, 1, 2].map(|axis| a[axis] * of_a + b[axis] * of_b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_cross_the_prime_meridian_and_the_date_line_unbroken() {
        for (west, east, middle) in [(-0.05, 0.05, 0.0), (179.95, -179.95, 180.0)] {
            let [from, to] = [west, east].map(|lon| LatLon { lat: 51.5, lon });
            let (ray, distance) = Ray::between(from.unit_vector(), to.unit_vector());
            assert!((distance.km() - 6.92).abs() < 0.005);
            assert!(wrap_degrees(ray.at(Metres(distance.0 / 2.0)).lon - middle).abs() < 1e-9);
            assert!((from.bearing_to(to) - 90.0).abs() < 0.1);
        }
    }

    #[test]
    fn positions_near_zero_are_placeholders_but_greenwich_is_not() {
        let placeholder = |lat, lon| LatLon { lat, lon }.is_placeholder();
        assert!(placeholder(0.0, 0.0) && placeholder(0.0033, 0.0033) && placeholder(0.0, -122.1));
        assert!(!placeholder(51.48, 0.0) && !placeholder(-0.01, -78.4));
    }
}
