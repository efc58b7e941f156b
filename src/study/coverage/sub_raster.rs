//! The part of a raster that one node's signal can reach, so that its cost does not grow with the map.

use std::ops::Range;

use crate::geo::{Area, LatLon, Raster};
use crate::units::Metres;

/// A rectangle of cells within a larger raster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubRaster {
    /// Its cells coincide with those of the whole.
    pub raster: Raster,
    first_row: usize,
    first_column: usize,
    whole_width: usize,
}

impl SubRaster {
    /// Holds every cell of `whole` within `range` of `site`; `None` if there is sure to be none.
    pub fn around(site: LatLon, range: Metres, whole: &Raster) -> Option<Self> {
        let near = Area::at(site).grown(range);
        // A degree is shortest on the side of the pole.
        let poleward = Area::at(LatLon { lat: near.north.abs().max(near.south.abs()), lon: 0.0 }).grown(range);
        let degrees = whole.area.east - whole.area.west;
        let wraps_round = poleward.east + degrees / 2.0 >= 180.0;
        let across = if wraps_round { f64::INFINITY } else { poleward.east / degrees * whole.width as f64 };
        let between = |low: f64, high: f64, count: usize| low.floor() as usize..((high + 2.0) as usize).min(count);
        let rows = between(whole.locate(near.north_west()).1, whole.locate(near.south_east()).1, whole.height);
        let columns = between(whole.locate(site).0 - across, whole.locate(site).0 + across, whole.width);
        Self::of(whole, rows, columns)
    }

    /// `None` if it would have no cell.
    pub fn of(whole: &Raster, rows: Range<usize>, columns: Range<usize>) -> Option<Self> {
        if rows.is_empty() || columns.is_empty() {
            return None;
        }
        let area = Area {
            south: whole.latitude(rows.end as f64 - 0.5),
            west: whole.longitude(columns.start as f64 - 0.5),
            north: whole.latitude(rows.start as f64 - 0.5),
            east: whole.longitude(columns.end as f64 - 0.5),
        };
        Some(Self {
            raster: Raster::new(area, whole.projection, columns.len(), rows.len()),
            first_row: rows.start,
            first_column: columns.start,
            whole_width: whole.width,
        })
    }

    pub fn row_numbers(&self) -> Range<usize> {
        self.first_row..self.first_row + self.raster.height
    }

    pub fn columns(&self) -> Range<usize> {
        self.first_column..self.first_column + self.raster.width
    }

    /// Each row, as cells of the whole raster.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let first = self.first_row * self.whole_width + self.first_column;
        (first..).step_by(self.whole_width).take(self.raster.height).map(|start| start..start + self.raster.width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::Projection;

    #[test]
    fn it_holds_every_cell_in_range_and_keeps_their_places() {
        let cases = [(30.0, -125.0, 37.0, -122.0), (70.0, 10.0, 78.5, 12.0), (-25.0, 172.0, -17.0, -179.5)];
        for ((south, west, lat, lon), projection) in
            cases.into_iter().flat_map(|case| [(case, Projection::Geographic), (case, Projection::WebMercator)])
        {
            let whole = Raster::new(Area { south, west, north: south + 12.0, east: west + 30.0 }, projection, 90, 70);
            let site = LatLon { lat, lon };
            let range = Metres::from_km(200.0);
            let part = SubRaster::around(site, range, &whole).expect("the site is on the raster");
            let cells: Vec<_> = part.rows().flatten().collect();
            assert!(cells.len() < whole.cell_count() / 4);
            for (own, &cell) in cells.iter().enumerate() {
                assert!(part.raster.centre_of(own).distance_to(whole.centre_of(cell)) < Metres(0.01));
            }
            let mut left_out = (0..whole.cell_count()).filter(|cell| !cells.contains(cell));
            assert!(left_out.all(|cell| whole.centre_of(cell).distance_to(site) > range));
        }
    }
}
