//! Natural Earth's coasts, lakes, borders and towns, bundled so that a map needs no network.
//!
//! Coasts are at 1:10 million and can be a kilometre out. `assets/README.md` gives the formats.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use tiny_skia::{FillRule, Mask, Path, PathBuilder, Transform};

use super::{Area, LatLon, Raster};

/// A kind of outline in the atlas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Land,
    Lake,
    Border,
}

/// A town in the atlas.
pub struct Place {
    pub name: String,
    pub position: LatLon,
}

struct Outline {
    feature: Feature,
    bounds: Area,
    /// Longitude and latitude in thousandths of a degree.
    points: Vec<[i32; 2]>,
}

/// Towns, largest first.
pub static PLACES: LazyLock<Vec<Place>> = LazyLock::new(|| {
    let place = |line: &str| {
        let mut fields = line.split('\t');
        let name = fields.next()?.to_owned();
        let position = LatLon { lat: fields.next()?.parse().ok()?, lon: fields.next()?.parse().ok()? };
        Some(Place { name, position })
    };
    String::from_utf8_lossy(&unpack(include_bytes!("../../assets/places.tsv.gz"))).lines().filter_map(place).collect()
});

static OUTLINES: LazyLock<Vec<Outline>> = LazyLock::new(|| {
    let bytes = unpack(include_bytes!("../../assets/outlines.bin.gz"));
    let words = bytes.as_chunks::<4>().0;
    let mut pairs = words.as_chunks::<2>().0.iter().map(|pair| pair.map(i32::from_le_bytes));
    let mut outlines = Vec::new();
    while let Some([feature, count]) = pairs.next() {
        let add = |at: &mut [i32; 2], step: [i32; 2]| {
            *at = [at[0] + step[0], at[1] + step[1]];
            Some(*at)
        };
        let points: Vec<_> = pairs.by_ref().take(count as usize).scan([0, 0], add).collect();
        let low = |axis: usize| points.iter().map(|point| point[axis]).min().unwrap_or(0);
        let high = |axis: usize| points.iter().map(|point| point[axis]).max().unwrap_or(0);
        let [south, west, north, east] = [low(1), low(0), high(1), high(0)].map(degrees);
        let feature = [Feature::Land, Feature::Lake, Feature::Border][feature as usize];
        outlines.push(Outline { feature, bounds: Area { south, west, north, east }, points });
    }
    outlines
});

fn degrees(thousandths: i32) -> f64 {
    f64::from(thousandths) / 1000.0
}

fn unpack(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut bytes).expect("bundled data is whole");
    bytes
}

/// The outlines of `feature` that show on `raster`, in its pixels. Fill them even-odd.
pub fn path(feature: Feature, raster: &Raster) -> Option<Path> {
    let area = raster.area;
    let side_of = |[lon, lat]: [i32; 2]| {
        let lon = degrees(lon);
        let lat = degrees(lat);
        [lon < area.west, lon > area.east, lat < area.south, lat > area.north]
    };
    let mut builder = PathBuilder::new();
    for outline in OUTLINES.iter().filter(|outline| outline.feature == feature && outline.bounds.touches(&area)) {
        let points = &outline.points;
        for (index, &[lon, lat]) in points.iter().enumerate() {
            let side = side_of([lon, lat]);
            // A run of points beyond one edge draws the same as its two ends.
            let is_inner = index > 0 && index + 1 < points.len();
            if is_inner
                && side != [false; 4]
                && side_of(points[index - 1]) == side
                && side_of(points[index + 1]) == side
            {
                continue;
            }
            let x = ((degrees(lon) - area.west) / (area.east - area.west) * raster.width as f64) as f32;
            let y = raster.locate(LatLon { lat: degrees(lat), lon: 0.0 }).1 as f32 + 0.5;
            if index == 0 { builder.move_to(x, y) } else { builder.line_to(x, y) }
        }
    }
    builder.finish()
}

/// For each cell of `raster`, whether it is land rather than sea.
pub fn land_mask(raster: &Raster) -> Vec<bool> {
    mask(path(Feature::Land, raster), raster)
}

/// For each cell of `raster`, whether a path in its pixels encloses it.
pub fn mask(path: Option<Path>, raster: &Raster) -> Vec<bool> {
    match (Mask::new(raster.width as u32, raster.height as u32), path) {
        (Some(mut mask), Some(path)) => {
            mask.fill_path(&path, FillRule::EvenOdd, false, Transform::identity());
            mask.data().iter().map(|&cover| cover > 0).collect()
        }
        _ => vec![false; raster.cell_count()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::TileId;

    #[test]
    fn land_and_sea_are_told_apart_at_every_scale() {
        let cases = [(52.5, 5.6, true), (54.0, 4.0, false), (-25.0, 134.0, true), (37.7, -122.3, false)];
        for (lat, lon, is_land) in cases {
            for zoom in [7, 11, 17] {
                let point = LatLon { lat, lon };
                let raster = TileId::at(point, zoom).raster();
                assert_eq!(land_mask(&raster)[raster.cell_at(point).unwrap()], is_land, "{point} at {zoom}");
            }
        }
    }
}
