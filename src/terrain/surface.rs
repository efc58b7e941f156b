//! A snapshot of the known terrain, which gives heights and path profiles.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Grid, LandCover, Sampler, Source};
use crate::geo::{Area, LatLon, Ray};
use crate::simd::{Lanes, Level, SimdBase, dispatch};
use crate::units::Metres;

/// Grids are indexed by the squares of this many to a degree that they touch.
const SQUARES_PER_DEGREE: f64 = 4.0;
/// Profiles follow the data's own spacing, within these bounds.
const MIN_STEP: Metres = Metres(30.0);
const MAX_STEP: Metres = Metres(90.0);

/// The attribution for a source of terrain data, with the address of its terms.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Credit {
    /// For a corner of the map.
    pub label: &'static str,
    /// For a file or a report.
    pub text: &'static str,
    pub url: &'static str,
}

const TILE_CREDIT: Credit = Credit {
    label: "Elevation: Mapzen, USGS, NOAA and others",
    text: "Elevation: Mapzen's Terrain Tiles, from the USGS, NOAA and others",
    url: "https://github.com/tilezen/joerd/blob/master/docs/attribution.md",
};
const WORLDCOVER_CREDIT: Credit = Credit {
    label: "Land cover: © ESA WorldCover 2021",
    text: "© ESA WorldCover project 2021 / Contains modified Copernicus Sentinel data (2021) processed by ESA WorldCover consortium",
    url: "https://esa-worldcover.org",
};

/// All the elevation and land cover that is known at one moment. Clones compare equal; other snapshots do not.
#[derive(Clone, Default)]
pub struct Terrain(Arc<Index>);

#[derive(Default)]
struct Index {
    /// The best source first.
    layers: Vec<Layer>,
    squares: HashMap<(i32, i32), Vec<usize>>,
    cover: LandCover,
}

/// One grid of a terrain, with the areas in which a better grid takes priority.
pub(super) struct Layer {
    pub grid: Arc<Grid>,
    /// Where a better source may lie over this one.
    pub overlaid: Vec<Area>,
}

/// Ground heights above sea level at even steps along a great circle, both ends included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub step: Metres,
    pub heights: Vec<f32>,
}

impl Profile {
    pub fn length(&self) -> Metres {
        Metres(self.step.0 * (self.heights.len() - 1) as f64)
    }
}

impl PartialEq for Terrain {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

fn squares(area: &Area) -> impl Iterator<Item = (i32, i32)> + use<> {
    let index = |degrees: f64| (degrees * SQUARES_PER_DEGREE).floor() as i32;
    let columns = index(area.west)..=index(area.east);
    let round = index(360.0);
    (index(area.south)..=index(area.north))
        .flat_map(move |row| columns.clone().map(move |column| (row, column.rem_euclid(round))))
}

impl Terrain {
    pub fn new(grids: impl IntoIterator<Item = Arc<Grid>>) -> Self {
        Self::with_cover(grids, LandCover::default())
    }

    pub fn with_cover(grids: impl IntoIterator<Item = Arc<Grid>>, cover: LandCover) -> Self {
        let mut grids: Vec<_> = grids.into_iter().collect();
        grids.sort_by_cached_key(|grid| (grid.source.downloaded, grid.spacing.0 as u64, grid.source.name.clone()));
        let mut index = Index { cover, ..Index::default() };
        for grid in grids {
            let mut earlier = Vec::new();
            for square in squares(&grid.bounds.grown(Metres(1.0))) {
                let listed = index.squares.entry(square).or_default();
                earlier.extend_from_slice(listed);
                listed.push(index.layers.len());
            }
            earlier.sort_unstable();
            earlier.dedup();
            let better =
                earlier.into_iter().map(|other| &index.layers[other].grid).filter(|other| other.outranks(&grid));
            let overlaid = better.map(|other| other.bounds).filter(|bounds| bounds.touches(&grid.bounds)).collect();
            index.layers.push(Layer { grid, overlaid });
        }
        Self(Arc::new(index))
    }

    pub fn cover(&self) -> &LandCover {
        &self.0.cover
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.0.layers.iter().map(|layer| &layer.grid.source).chain(self.cover().sources())
    }

    /// The part of it that `is_kept`, which is told each source and the ground that it spans.
    pub(crate) fn only(&self, is_kept: impl Fn(&Source, &Area) -> bool) -> Self {
        let grids = self.0.layers.iter().map(|layer| &layer.grid).filter(|grid| is_kept(&grid.source, &grid.bounds));
        Self::with_cover(grids.cloned(), self.cover().only(&is_kept))
    }

    /// The credits that its sources ask for.
    pub fn credits(&self) -> Vec<Credit> {
        let credits = [("terrarium/", TILE_CREDIT), ("worldcover", WORLDCOVER_CREDIT)];
        let is_used = |word: &str| self.sources().any(|source| source.name.to_lowercase().contains(word));
        credits.into_iter().filter(|(word, _)| is_used(word)).map(|(_, credit)| credit).collect()
    }

    /// The same as plain ASCII sentences, for an exported file.
    pub(crate) fn attribution(&self) -> String {
        let sentence = |credit: &Credit| format!("{} ({}).", credit.text.replace('©', "(c)"), credit.url);
        self.credits().iter().map(sentence).collect::<Vec<_>>().join(" ")
    }

    pub fn touches(&self, area: &Area) -> bool {
        self.0.layers.iter().any(|layer| layer.grid.bounds.touches(area))
    }

    /// The layers that may hold `point`, best first.
    pub(super) fn layers_at(&self, point: LatLon) -> impl Iterator<Item = &Layer> {
        let near =
            Area { south: point.lat - 1e-6, west: point.lon - 1e-6, north: point.lat + 1e-6, east: point.lon + 1e-6 };
        let listed = squares(&Area::at(point)).next().and_then(|square| self.0.squares.get(&square));
        (listed.into_iter().flatten())
            .map(|&layer| &self.0.layers[layer])
            .filter(move |layer| layer.grid.bounds.touches(&near))
    }

    /// The bounds of the best grid at `point`.
    pub(crate) fn extent_at(&self, point: LatLon) -> Option<Area> {
        self.layers_at(point).next().map(|layer| layer.grid.bounds)
    }

    pub fn height_at(&self, point: LatLon) -> Option<Metres> {
        let height = dispatch!(Level::new(), simd => {
            let here = Lanes::splat(simd, 0.0);
            Sampler::new(self).heights(point, here, here)[0]
        });
        (!height.is_nan()).then_some(Metres(height.into()))
    }

    /// The step that suits the data at `point`.
    pub(crate) fn step_at(&self, point: LatLon) -> Metres {
        let spacing = self.layers_at(point).next().map_or(MAX_STEP, |layer| layer.grid.spacing);
        Metres(spacing.0.clamp(MIN_STEP.0, MAX_STEP.0))
    }

    /// `None` if any of the ground between the two is unknown.
    pub fn profile(&self, from: LatLon, to: LatLon) -> Option<Profile> {
        let (ray, length) = Ray::between(from.unit_vector(), to.unit_vector());
        let step = Metres(self.step_at(from).0.min(self.step_at(to).0));
        let mut profile = Profile::default();
        Sampler::new(self).profile(from, &ray, length, step, &mut profile).then_some(profile)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::{Projection, Raster};
    use crate::terrain::Posts;

    fn grid(area: Area, side: usize, height: impl Fn(LatLon) -> f64) -> Arc<Grid> {
        let raster = Raster::new(area, Projection::Geographic, side, side);
        let metres = (0..raster.cell_count()).map(|cell| height(raster.centre_of(cell)) as f32);
        Arc::new(Grid::new(Source::default(), raster, Posts::Cells, metres))
    }

    #[test]
    fn a_profile_runs_unbroken_across_the_date_line_in_the_south() {
        let slope = |point: LatLon| 500.0 + 1000.0 * (point.lon.rem_euclid(360.0) - 180.0);
        let halves =
            [179.8, -180.0].map(|west| grid(Area { south: -17.1, west, north: -16.9, east: west + 0.2 }, 200, slope));
        let profile = Terrain::new(halves)
            .profile(LatLon { lat: -17.0, lon: 179.9 }, LatLon { lat: -17.0, lon: -179.9 })
            .unwrap();
        let intervals = (profile.heights.len() - 1) as f32;
        for (index, height) in profile.heights.iter().enumerate() {
            assert!((height - (400.0 + 200.0 * index as f32 / intervals)).abs() < 0.6, "sample {index}: {height}");
        }
    }

    #[test]
    fn the_finest_source_wins_and_a_coarser_one_fills_its_voids() {
        let coarse = grid(Area { south: 0.0, west: 0.0, north: 1.0, east: 1.0 }, 100, |_| 100.0);
        let holed = |point: LatLon| if (point.lon - 0.5).abs() < 0.02 { f64::NAN } else { 120.0 };
        let fine = grid(Area { south: 0.4, west: 0.4, north: 0.6, east: 0.6 }, 200, holed);
        let terrain = Terrain::new([coarse, fine]);
        let mut heights =
            terrain.profile(LatLon { lat: 0.5, lon: 0.1 }, LatLon { lat: 0.5, lon: 0.9 }).unwrap().heights;
        heights.dedup();
        assert_eq!(heights, [100.0, 120.0, 100.0, 120.0, 100.0]);
    }

    #[test]
    fn a_gap_between_sources_is_missing_not_sea_level() {
        let [west, east] =
            [0.0, 0.2].map(|west| grid(Area { south: 0.0, west, north: 0.1, east: west + 0.1 }, 50, |_| 5.0));
        let terrain = Terrain::new([west, east]);
        let at = |lon| LatLon { lat: 0.05, lon };
        assert_eq!(terrain.height_at(at(0.05)), Some(Metres(5.0)));
        assert_eq!(terrain.height_at(at(0.15)), None);
        assert_eq!(terrain.profile(at(0.05), at(0.25)), None);
    }
}
