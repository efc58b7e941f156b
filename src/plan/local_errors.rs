//! How wrong the model was where readings were taken, and how far that holds.
//!
//! The error at a point is a weighted mean of those found round it, drawn towards zero where they are few or far.
//! What calibration found for the mesh as a whole fades too, over a longer way: the next valley may be different.

use serde::{Deserialize, Serialize};

use super::validate::{RuleError, check_range, require};
use crate::geo::{Area, EARTH_RADIUS, LatLon, Raster, wrap_degrees};
use crate::units::{Db, Metres};

pub const MAX_LOCAL_ERRORS: usize = 20_000;
/// A reading this far away counts a quarter as much as one on the spot.
const NEAR: Metres = Metres(1000.0);
const MAX_DISTANCE: Metres = Metres(3000.0);
/// The belief that the model is right weighs as much as this many readings.
const PRIOR_WEIGHT: f64 = 1.0;
/// Ground within this distance of a reading counts as measured.
const MEASURED_WITHIN: Metres = Metres::from_km(8.0);
/// Ground that is further than this from every reading counts as remote.
const REMOTE_BEYOND: Metres = Metres::from_km(24.0);
/// Measured ground is noted in cells of this size.
const MEASURED_CELL: Metres = Metres::from_km(4.0);

/// The loss that readings at one spot showed beyond the calibrated model's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LocalError {
    pub position: LatLon,
    pub loss_db: f64,
}

/// The model's errors that calibration found at particular spots, and the ground on which readings were taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LocalErrors {
    /// In order of latitude.
    #[serde(default, deserialize_with = "by_latitude")]
    spots: Vec<LocalError>,
    /// Roughly where any reading was taken.
    #[serde(default)]
    measured_near: Vec<LatLon>,
}

/// The correction to the model at one point, from the readings near it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Nearby {
    weighted_loss_db: f32,
    weight: f32,
    /// From 0 among the readings, or if there are none at all, to 1 far from them.
    pub remoteness: f32,
}

fn sorted(mut spots: Vec<LocalError>) -> Vec<LocalError> {
    spots.sort_by(|a, b| a.position.lat.total_cmp(&b.position.lat));
    spots
}

fn by_latitude<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<LocalError>, D::Error> {
    Vec::deserialize(deserializer).map(sorted)
}

/// Measures short distances from the points of one latitude.
#[derive(Clone, Copy)]
struct Parallel {
    lat: f64,
    narrowing: f64,
}

impl Parallel {
    fn at(lat: f64) -> Self {
        Self { lat, narrowing: libm::cos(lat.to_radians()) }
    }

    fn distance(self, lon: f64, to: LatLon) -> Metres {
        let north = self.lat - to.lat;
        let east = wrap_degrees(lon - to.lon) * self.narrowing;
        Metres((north * north + east * east).sqrt().to_radians() * EARTH_RADIUS.0)
    }
}

impl Nearby {
    fn add_error(&mut self, loss_db: f64, distance: Metres) {
        if distance < MAX_DISTANCE {
            let weight = (1.0 + (distance.0 / NEAR.0).powi(2)).powi(-2);
            self.weighted_loss_db += (weight * loss_db) as f32;
            self.weight += weight as f32;
        }
    }

    fn add_measured_ground(&mut self, distance: Metres) {
        let remoteness = ((distance - MEASURED_WITHIN).0 / (REMOTE_BEYOND - MEASURED_WITHIN).0).max(0.0);
        self.remoteness = self.remoteness.min(remoteness as f32);
    }

    pub fn loss(&self) -> Db {
        Db(f64::from(self.weighted_loss_db) / (PRIOR_WEIGHT + f64::from(self.weight)))
    }

    /// The share of a site's doubt that the readings leave.
    pub(crate) fn doubt_left(&self) -> f64 {
        (PRIOR_WEIGHT / (PRIOR_WEIGHT + f64::from(self.weight))).sqrt()
    }
}

impl LocalErrors {
    pub fn new(spots: Vec<LocalError>, readings: impl Iterator<Item = LatLon>) -> Self {
        let mut measured_near: Vec<LatLon> = readings.map(|position| position.blurred(MEASURED_CELL)).collect();
        measured_near.sort_by(|a, b| a.lat.total_cmp(&b.lat).then(a.lon.total_cmp(&b.lon)));
        measured_near.dedup();
        measured_near.truncate(MAX_LOCAL_ERRORS);
        Self { spots: sorted(spots), measured_near }
    }

    pub fn is_empty(&self) -> bool {
        self.spots.is_empty() && self.measured_near.is_empty()
    }

    pub(super) fn check(&self) -> Result<(), RuleError> {
        let longest = self.spots.len().max(self.measured_near.len());
        require(longest <= MAX_LOCAL_ERRORS, || format!("local_errors lists at most {MAX_LOCAL_ERRORS} places"))?;
        self.spots.iter().try_for_each(|spot| check_range("a local error's loss_db", spot.loss_db, -60.0, 60.0))
    }

    fn far_from_all(&self) -> Nearby {
        Nearby { remoteness: f32::from(!self.measured_near.is_empty()), ..Nearby::default() }
    }

    pub fn at(&self, point: LatLon) -> Nearby {
        let mut nearby = self.far_from_all();
        if self.is_empty() {
            return nearby;
        }
        let band = Area::at(point).grown(MAX_DISTANCE);
        let parallel = Parallel::at(point.lat);
        let from_the_south = &self.spots[self.spots.partition_point(|spot| spot.position.lat < band.south)..];
        for spot in from_the_south.iter().take_while(|spot| spot.position.lat <= band.north) {
            nearby.add_error(spot.loss_db, parallel.distance(point.lon, spot.position));
        }
        for &place in &self.measured_near {
            nearby.add_measured_ground(parallel.distance(point.lon, place));
        }
        nearby
    }

    /// The same for each cell; empty if nothing is known.
    pub fn over(&self, raster: &Raster) -> Vec<Nearby> {
        let mut cells = vec![self.far_from_all(); if self.is_empty() { 0 } else { raster.cell_count() }];
        let mut each_cell_within = |reach: Metres, place: LatLon, add: &dyn Fn(&mut Nearby, Metres)| {
            let (columns, rows) = raster.cells_in(&Area::at(place).grown(reach));
            for row in rows {
                let parallel = Parallel::at(raster.latitude(row as f64));
                for column in columns.clone() {
                    add(
                        &mut cells[row * raster.width + column],
                        parallel.distance(raster.longitude(column as f64), place),
                    );
                }
            }
        };
        for spot in &self.spots {
            each_cell_within(MAX_DISTANCE, spot.position, &|cell, distance| cell.add_error(spot.loss_db, distance));
        }
        for &place in &self.measured_near {
            each_cell_within(REMOTE_BEYOND, place, &Nearby::add_measured_ground);
        }
        cells
    }
}
