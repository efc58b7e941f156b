//! The ground that Zoom to fit shows.

use super::map::area_around;
use crate::geo::{Area, LatLon};
use crate::plan::Plan;
use crate::terrain::Terrain;
use crate::units::Metres;

/// A node is far off if it is over twice as far from the middle as this share of the nodes are.
const NEAR_SHARE: f64 = 0.8;
const MIN_FAR_OFF: Metres = Metres::from_km(30.0);

/// The ground round the plan's nodes, without those that are far off and have no terrain.
pub fn area_to_fit(plan: &Plan, terrain: &Terrain) -> Option<Area> {
    let positions: Vec<LatLon> = plan.positions().collect();
    let middle = LatLon {
        lat: quantile(positions.iter().map(|position| position.lat), 0.5)?,
        lon: quantile(positions.iter().map(|position| position.lon), 0.5)?,
    };
    let distance = |position: &LatLon| middle.distance_to(*position).0;
    let far_off = (2.0 * quantile(positions.iter().map(distance), NEAR_SHARE)?).max(MIN_FAR_OFF.0);
    let is_kept = |position: &LatLon| distance(position) <= far_off || terrain.height_at(*position).is_some();
    area_around(positions.iter().copied().filter(is_kept))
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let place = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}
