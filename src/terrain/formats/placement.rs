//! Where a GeoTIFF's pixels lie on the earth, whatever they hold.

use std::io::{Read, Seek};

use proj4rs::Proj;
use proj4rs::transform::transform;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use super::DecodeError;
use super::geo_keys::GeoKeys;
use crate::geo::{Area, LatLon, Projection, Raster};
use crate::units::Metres;

/// A square degree at a third of an arc-second has 117 million.
pub const MAX_SAMPLES: usize = 150_000_000;
/// About a centimetre.
const MIN_STEP_DEGREES: f64 = 1e-7;
/// Profiles take far longer steps than this, so finer LiDAR would only fill the memory.
const MIN_RESAMPLED_CELL: Metres = Metres(4.0);
/// Points on each side of the image that its bounds are found from, since a projection bends the sides.
const EDGE_POINTS: usize = 16;
/// Along a row, every so many cells are projected exactly, and those between them by interpolation.
const EXACT_EVERY: usize = 16;
const NOT_PLACED: &str = "this TIFF is not placed on the map";
const OFF_THE_EARTH: &str = "the GeoTIFF's corners are not places on earth";

/// The size of a GeoTIFF's image, and the grid of latitude and longitude that it covers.
pub struct Placement {
    pub width: usize,
    pub height: usize,
    /// The pixels themselves if they lie north up in latitude and longitude, and otherwise a grid round them.
    pub raster: Raster,
    /// Leads from `raster` to the pixels, if those differ.
    pub warp: Option<Warp>,
}

/// Converts between places and pixels, in which whole numbers are corners.
pub struct Warp {
    to_model: Affine,
    /// `None` if the model is in degrees.
    projected: Option<Projected>,
}

struct Projected {
    system: Proj,
    wgs_84: Proj,
    /// The system's own units in one of the file's.
    scale: f64,
}

/// The model's x and y, each as a multiple of the column, a multiple of the row, and a constant.
#[derive(Clone, Copy)]
struct Affine([[f64; 3]; 2]);

impl Affine {
    fn read(decoder: &mut Decoder<impl Read + Seek>, keys: &GeoKeys) -> Option<Self> {
        let tags = [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::ModelTransformationTag];
        let [scale, tie, matrix] = tags.map(|tag| decoder.get_tag_f64_vec(tag).unwrap_or_default());
        let axes = match (&scale[..], &tie[..], &matrix[..]) {
            (&[across, down, ..], &[column, row, _, x, y, ..], _) => {
                [[across, 0.0, x - column * across], [0.0, -down, y + row * down]]
            }
            (.., [_, _, _, _, _, _, _, _, ..]) => [0, 4].map(|start| [0, 1, 3].map(|index| matrix[start + index])),
            _ => return None,
        };
        let to_corner = if keys.pixel_is_point() { 0.5 } else { 0.0 };
        Some(Self(
            axes.map(|[per_column, per_row, start]| [per_column, per_row, start - to_corner * (per_column + per_row)]),
        ))
    }

    fn apply(self, [column, row]: [f64; 2]) -> [f64; 2] {
        self.0.map(|[per_column, per_row, start]| per_column * column + per_row * row + start)
    }

    fn undo(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [[a, b, x_start], [c, d, y_start]] = self.0;
        let [x, y] = [x - x_start, y - y_start];
        [d * x - b * y, a * y - c * x].map(|value| value / (a * d - b * c))
    }

    fn is_north_up(self) -> bool {
        let [[east, x_skew, _], [y_skew, north, _]] = self.0;
        east > 0.0 && north < 0.0 && x_skew == 0.0 && y_skew == 0.0
    }
}

impl Placement {
    pub fn read(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, DecodeError> {
        let keys = GeoKeys::read(decoder).ok_or(NOT_PLACED)?;
        let to_model = Affine::read(decoder, &keys).ok_or(NOT_PLACED)?;
        let size = decoder.dimensions()?;
        let [width, height] = [size.0, size.1].map(|pixels| pixels as usize);
        if width.min(height) < 2 {
            return Err(format!("{width} by {height} samples; a GeoTIFF needs at least 2 by 2").into());
        }
        let (raster, warp) = if keys.is_geographic() && to_model.is_north_up() {
            let [west, north] = to_model.apply([0.0, 0.0]);
            let [east, south] = to_model.apply([width as f64, height as f64]);
            (Raster::new(Area { south, west, north, east }, Projection::Geographic, width, height), None)
        } else {
            let projected = if keys.is_geographic() { None } else { Some(Projected::of(&keys)?) };
            let warp = Warp { to_model, projected };
            (warp.raster_round(width, height).ok_or(OFF_THE_EARTH)?, Some(warp))
        };
        let Area { south, west, north, east } = raster.area;
        let is_on_earth = south >= -90.1 && north <= 90.1 && west >= -360.1 && east <= 360.1 && east - west <= 360.2;
        let step = f64::min((east - west) / raster.width as f64, (north - south) / raster.height as f64);
        if is_on_earth && step >= MIN_STEP_DEGREES {
            Ok(Self { width, height, raster, warp })
        } else {
            Err(OFF_THE_EARTH.into())
        }
    }
}

impl Projected {
    fn of(keys: &GeoKeys) -> Result<Self, DecodeError> {
        let unknown = "this GeoTIFF's coordinate system is not known; convert it with gdalwarp -t_srs EPSG:4326";
        let system = keys.projection().ok_or(unknown)?;
        let scale = keys.linear_unit().map_or(1.0, |unit| unit.0 / system.to_meter());
        let wgs_84 = Proj::from_proj_string("+proj=longlat +datum=WGS84").expect("a valid definition");
        Ok(Self { system, wgs_84, scale })
    }
}

impl Warp {
    fn place_of(&self, pixel: [f64; 2]) -> Option<LatLon> {
        let [x, y] = self.to_model.apply(pixel);
        let place = match &self.projected {
            None => LatLon { lat: y, lon: x },
            Some(Projected { system, wgs_84, scale }) => {
                let mut point = (x * scale, y * scale);
                transform(system, wgs_84, &mut point).ok()?;
                LatLon { lat: point.1.to_degrees(), lon: point.0.to_degrees() }
            }
        };
        (place.lat.abs() <= 90.1 && place.lon.abs() <= 360.1).then_some(place)
    }

    /// NaN where the projection does not reach.
    fn pixel_at(&self, place: LatLon) -> [f64; 2] {
        let Some(Projected { system, wgs_84, scale }) = &self.projected else {
            return self.to_model.undo([place.lon, place.lat]);
        };
        let mut point = (place.lon.to_radians(), place.lat.to_radians());
        match transform(wgs_84, system, &mut point) {
            Ok(()) => self.to_model.undo([point.0 / scale, point.1 / scale]),
            Err(_) => [f64::NAN; 2],
        }
    }

    /// The pixel under the middle of each cell in one row of `raster`. It may lie outside the image.
    pub fn pixels_under(&self, raster: &Raster, row: usize) -> impl Iterator<Item = [f64; 2]> {
        let lat = raster.latitude(row as f64);
        let exact = move |column: usize| self.pixel_at(LatLon { lat, lon: raster.longitude(column as f64) });
        let stretch = move |first: usize| {
            let [start, end] = [first, first + EXACT_EVERY].map(exact);
            let shares = (0..EXACT_EVERY).map(|step| step as f64 / EXACT_EVERY as f64);
            shares.map(move |share| [0, 1].map(|axis| start[axis] + share * (end[axis] - start[axis])))
        };
        (0..raster.width).step_by(EXACT_EVERY).flat_map(stretch).take(raster.width)
    }

    /// A grid that holds the whole image, with cells about as large as its pixels.
    fn raster_round(&self, width: usize, height: usize) -> Option<Raster> {
        let [width, height] = [width as f64, height as f64];
        let shares = (0..=EDGE_POINTS).map(|step| step as f64 / EDGE_POINTS as f64);
        let edges = shares.flat_map(|share| {
            [[share * width, 0.0], [share * width, height], [0.0, share * height], [width, share * height]]
        });
        let area = Area::around(edges.map(|pixel| self.place_of(pixel)).collect::<Option<Vec<_>>>()?)?;

        let middle = self.place_of([width / 2.0, height / 2.0])?;
        let pixel_width = middle.distance_to(self.place_of([width / 2.0 + 1.0, height / 2.0])?);
        let pixel_height = middle.distance_to(self.place_of([width / 2.0, height / 2.0 + 1.0])?);
        let (across, down) = Raster::new(area, Projection::Geographic, 1, 1).cell_size(0);
        let finest_that_fits = (across.0 * down.0 / MAX_SAMPLES as f64).sqrt();
        let cell = pixel_width.0.min(pixel_height.0).max(MIN_RESAMPLED_CELL.0).max(finest_that_fits);
        let cells = |side: Metres| ((side.0 / cell) as usize).max(2);
        Some(Raster::new(area, Projection::Geographic, cells(across), cells(down)))
    }
}
