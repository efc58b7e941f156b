//! Grids of cells over an area, and the projections that space their rows.

use super::{Area, EARTH_RADIUS, LatLon, wrap_degrees};
use crate::units::Metres;

/// The map projection that spaces a raster's rows. Columns are evenly spaced in longitude under both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    Geographic,
    WebMercator,
}

impl Projection {
    /// Web Mercator's square world ends at this latitude.
    pub(crate) const MERCATOR_LIMIT: f64 = 85.051_128_779_806_6;

    /// The coordinate in which rows are even, on the scale of degrees at the equator.
    #[inline]
    pub fn northing(self, lat: f64) -> f64 {
        match self {
            Self::Geographic => lat,
            Self::WebMercator => {
                let lat = lat.clamp(-Self::MERCATOR_LIMIT, Self::MERCATOR_LIMIT);
                libm::atanh(libm::sin(lat.to_radians())).to_degrees()
            }
        }
    }

    pub fn latitude(self, northing: f64) -> f64 {
        match self {
            Self::Geographic => northing,
            Self::WebMercator => libm::atan(libm::sinh(northing.to_radians())).to_degrees(),
        }
    }
}

/// A grid of cells that covers an area, in rows from the north. A cell's value belongs to its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raster {
    pub area: Area,
    pub projection: Projection,
    pub width: usize,
    pub height: usize,
    top: f64,
    rows_per_northing: f64,
    columns_per_degree: f64,
}

impl Raster {
    pub fn new(area: Area, projection: Projection, width: usize, height: usize) -> Self {
        let top = projection.northing(area.north);
        Self {
            area,
            projection,
            width,
            height,
            top,
            rows_per_northing: height as f64 / (top - projection.northing(area.south)),
            columns_per_degree: width as f64 / (area.east - area.west),
        }
    }

    /// About `cells` cells that look square on a web map.
    pub fn with_cells(area: Area, cells: usize) -> Self {
        let projection = Projection::WebMercator;
        let aspect = (area.east - area.west) / (projection.northing(area.north) - projection.northing(area.south));
        let side = |ratio: f64| ((cells as f64 * ratio).sqrt().round() as usize).clamp(2, 4096);
        Self::new(area, projection, side(aspect), side(1.0 / aspect))
    }

    pub fn cell_count(&self) -> usize {
        self.width * self.height
    }

    pub fn latitude(&self, row: f64) -> f64 {
        self.projection.latitude(self.top - (row + 0.5) / self.rows_per_northing)
    }

    /// Not wrapped: it rises with `column` across the date line.
    pub fn longitude(&self, column: f64) -> f64 {
        self.area.west + (column + 0.5) / self.columns_per_degree
    }

    pub fn centre_of(&self, cell: usize) -> LatLon {
        let row = cell / self.width;
        let column = cell % self.width;
        LatLon { lat: self.latitude(row as f64), lon: wrap_degrees(self.longitude(column as f64)) }
    }

    /// The ground under a run of cells in one row.
    pub(crate) fn area_of(&self, cells: std::ops::Range<usize>) -> Area {
        let row = (cells.start / self.width) as f64;
        let first = (cells.start % self.width) as f64 - 0.5;
        let west = self.longitude(first);
        let east = self.longitude(first + cells.len() as f64);
        Area { south: self.latitude(row + 0.5), west, north: self.latitude(row - 0.5), east }
    }

    /// The (column, row) of `point`; whole numbers are cell centres.
    #[inline]
    pub(crate) fn locate(&self, point: LatLon) -> (f64, f64) {
        let from_middle = wrap_degrees(point.lon - (self.area.west + self.area.east) / 2.0);
        (
            from_middle * self.columns_per_degree + (self.width as f64 - 1.0) / 2.0,
            (self.top - self.projection.northing(point.lat)) * self.rows_per_northing - 0.5,
        )
    }

    /// The columns and rows whose centres are in `area`.
    pub(crate) fn cells_in(&self, area: &Area) -> (std::ops::Range<usize>, std::ops::Range<usize>) {
        let (left, top) = self.locate(area.north_west());
        let (right, bottom) = self.locate(area.south_east());
        let between = |low: f64, high: f64, count: usize| low.ceil() as usize..((high + 1.0) as usize).min(count);
        (between(left, right, self.width), between(top, bottom, self.height))
    }

    /// Whether a located point lies on some cell.
    #[inline]
    pub fn holds(&self, (column, row): (f64, f64)) -> bool {
        const SLACK: f64 = 0.5 + 1e-6;
        (-SLACK..=self.width as f64 - 1.0 + SLACK).contains(&column)
            && (-SLACK..=self.height as f64 - 1.0 + SLACK).contains(&row)
    }

    pub fn cell_at(&self, point: LatLon) -> Option<usize> {
        let (column, row) = self.locate(point);
        let nearest = |index: f64, count: usize| (index.round() as usize).min(count - 1);
        self.holds((column, row)).then(|| nearest(row, self.height) * self.width + nearest(column, self.width))
    }

    /// The east-west and north-south size of the cells in `row`.
    pub(crate) fn cell_size(&self, row: usize) -> (Metres, Metres) {
        let row = row as f64;
        let across = libm::cos(self.latitude(row).to_radians()) / self.columns_per_degree;
        let down = self.latitude(row - 0.5) - self.latitude(row + 0.5);
        (Metres(across.to_radians() * EARTH_RADIUS.0), Metres(down.to_radians() * EARTH_RADIUS.0))
    }

    /// The ground covered by the cells that `counts` accepts.
    pub fn square_km(&self, counts: impl Fn(usize) -> bool) -> f64 {
        let counted = |row: usize| (row * self.width..(row + 1) * self.width).filter(|&cell| counts(cell)).count();
        (0..self.height).map(|row| counted(row) as f64 * self.cell_km2(row * self.width)).sum()
    }

    pub(crate) fn cell_km2(&self, cell: usize) -> f64 {
        let (across, down) = self.cell_size(cell / self.width);
        across.km() * down.km()
    }
}
