//! The elevation tiles that a job needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::bad_input;
use crate::geo::{Area, LatLon, Projection, Ray, TileId};
use crate::units::Metres;

/// Along a meridian, rounded down.
const METRES_PER_DEGREE: f64 = 111_000.0;

/// The set of elevation tiles that a job needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TileSet(BTreeSet<TileId>);

/// An area needs more terrain tiles than a job may ask for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the area spans more than {} terrain tiles; choose a smaller one", TileSet::MAX_AREA_TILES)]
pub struct AreaTooLarge;

bad_input!(AreaTooLarge);

impl TileSet {
    /// 54 m a sample at 45° latitude.
    pub const ZOOM: u8 = 11;

    /// About 2,500 km square at middle latitudes.
    const MAX_AREA_TILES: usize = 32_768;
    /// Each pair of clusters is traced, so more than this are gathered into larger ones.
    const MAX_CLUSTERS: usize = 600;

    pub fn area(area: &Area) -> Result<Self, AreaTooLarge> {
        let tiles: Vec<_> = TileId::covering(area, Self::ZOOM).take(Self::MAX_AREA_TILES + 1).collect();
        if tiles.len() > Self::MAX_AREA_TILES {
            return Err(AreaTooLarge);
        }
        Ok(Self(tiles.into_iter().collect()))
    }

    /// The ground of `area`, and between it and those of `sites` that are within `range` of it.
    pub(crate) fn toward(
        area: &Area,
        sites: impl IntoIterator<Item = LatLon>,
        range: Metres,
    ) -> Result<Self, AreaTooLarge> {
        let reach = area.grown(range);
        let corners = [area.centre(), area.north_west(), area.south_east()];
        let in_range = sites.into_iter().filter(|&site| reach.contains(site));
        let whole = Area::around(corners.into_iter().chain(in_range)).unwrap_or(*area);
        Self::area(&whole)
    }

    pub fn contains(&self, tile: TileId) -> bool {
        self.0.contains(&tile)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ground under `sites` and between any two of them that are within `range`.
    pub fn between(sites: impl IntoIterator<Item = LatLon>, range: Metres) -> Self {
        Self::between_surroundings(sites, range, Metres(0.0))
    }

    /// The same for all points within `radius` of the sites.
    pub(crate) fn between_surroundings(sites: impl IntoIterator<Item = LatLon>, range: Metres, radius: Metres) -> Self {
        // Tiles end short of the poles.
        let sites = sites.into_iter().filter(|site| site.lat.abs() < Projection::MERCATOR_LIMIT);
        let mut homes = BTreeMap::<TileId, Vec<LatLon>>::new();
        let mut zoom = Self::ZOOM;
        for site in sites {
            homes.entry(TileId::at(site, zoom)).or_default().push(site);
        }
        while homes.len() > Self::MAX_CLUSTERS {
            zoom -= 1;
            for (tile, sites) in std::mem::take(&mut homes) {
                homes.entry(TileId { zoom, x: tile.x / 2, y: tile.y / 2 }).or_default().extend(sites);
            }
        }
        // The sites in one tile stand for each other, which bounds the work by the map's size.
        let mut clusters: Vec<_> = (homes.into_values().filter_map(Area::around))
            .map(|area| (area.centre(), area.centre().distance_to(area.south_east()).0 + radius.0))
            .map(|(centre, radius)| (centre, centre.unit_vector(), radius))
            .collect();
        clusters.sort_by(|a, b| a.0.lat.total_cmp(&b.0.lat));
        let mut crossed = BTreeSet::new();
        for (index, &(centre, from, radius)) in clusters.iter().enumerate() {
            let tile = TileId::at(centre, zoom).area();
            let stride = LatLon { lat: tile.north, ..centre }.distance_to(LatLon { lat: tile.south, ..centre }).0 / 2.0;
            for &(other, to, other_radius) in &clusters[index..] {
                if (centre.lat - other.lat).abs() * METRES_PER_DEGREE > range.0 + 4.0 * stride {
                    break;
                }
                let (ray, length) = Ray::between(from, to);
                if length.0 > range.0 + radius + other_radius {
                    continue;
                }
                let strides = (length.0 / stride).ceil().max(1.0);
                let margin = Metres(radius.max(other_radius) + 100.0);
                let mut behind = centre;
                for done in 1..=strides as usize {
                    let ahead = ray.at(Metres(length.0 * done as f64 / strides));
                    crossed.extend(
                        Area::around([behind, ahead]).iter().flat_map(|leg| TileId::covering(&leg.grown(margin), zoom)),
                    );
                    behind = ahead;
                }
            }
        }
        let side = 1 << (Self::ZOOM - zoom);
        let parts = |tile: TileId| {
            (0..side * side).map(move |part| TileId {
                zoom: Self::ZOOM,
                x: tile.x * side + part / side,
                y: tile.y * side + part % side,
            })
        };
        Self(crossed.into_iter().flat_map(parts).collect())
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn tiles(&self) -> impl Iterator<Item = TileId> {
        self.0.iter().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_of_a_path_in_range_is_wanted_and_the_gap_to_a_far_site_is_not() {
        let [home, near, far] = [(47.0, 8.0), (47.6, 8.9), (47.0, 14.0)].map(|(lat, lon)| LatLon { lat, lon });
        let wanted_tiles = TileSet::between([home, near, far], Metres::from_km(200.0));
        let wanted = |point| wanted_tiles.0.contains(&TileId::at(point, TileSet::ZOOM));
        let (ray, length) = Ray::between(home.unit_vector(), near.unit_vector());
        assert!((0..=1000).all(|step| wanted(ray.at(Metres(length.0 * f64::from(step) / 1000.0)))));
        assert!(wanted(far) && !wanted(LatLon { lat: 47.0, lon: 11.0 }));
    }
}
