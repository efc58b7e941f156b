//! A raster's cells as seen from a site: how far, which way, and nearest to which ray.

use fearless_simd::i32x16;
use libm::sincos;

use super::Sweep;
use crate::geo::{EARTH_RADIUS, wrap_degrees};
use crate::simd::{self, Lanes, Level, Select, Simd, SimdBase, SimdFloat, WIDTH, dispatch};

/// A cell is named by its row and column in the raster.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub row: u16,
    pub column: u16,
}

/// This gives the distance and bearing of each cell from the site. The spherical trigonometry is split into a part for
/// each row and a part for each column.
pub struct Polar {
    /// Degrees north of the site, the sine of that, and the sine and cosine of the latitude.
    rows: Vec<[f32; 4]>,
    /// Degrees east of the site, the sine of that, and one minus its cosine.
    columns: [Vec<f32>; 3],
    site_sin: f32,
    site_cos: f32,
    range: f32,
    /// Between neighbouring rays at their far end.
    pub ray_spacing: f32,
}

/// These are the distances and directions of sixteen cells from the site.
pub struct Bearings<S: Simd> {
    pub distance: Lanes<S>,
    /// Towards the cell, with a length that grows with its distance.
    pub east: Lanes<S>,
    pub north: Lanes<S>,
    /// Degrees north and east of the site.
    pub offset: [Lanes<S>; 2],
    /// Degrees north and east for each metre back towards the site.
    pub homeward: [Lanes<S>; 2],
}

impl Polar {
    pub fn new(job: &Sweep) -> Self {
        let site = job.site.position;
        let raster = &job.raster;
        let rows = (0..raster.height).map(|row| {
            let lat = raster.latitude(row as f64);
            let (sin, cos) = sincos(lat.to_radians());
            [lat - site.lat, libm::sin((lat - site.lat).to_radians()), sin, cos].map(|part| part as f32)
        });
        let mut columns = [const { Vec::new() }; 3];
        for column in 0..raster.width {
            let east = wrap_degrees(raster.longitude(column as f64) - site.lon);
            let (sin, cos) = sincos(east.to_radians());
            for (list, part) in columns.iter_mut().zip([east, sin, 1.0 - cos]) {
                list.push(part as f32);
            }
        }
        let (site_sin, site_cos) = sincos(site.lat.to_radians());
        let (across, down) = raster.cell_size(raster.height / 2);
        Self {
            rows: rows.collect(),
            columns,
            site_sin: site_sin as f32,
            site_cos: site_cos as f32,
            range: job.range.0 as f32,
            // Rays closer than this would read the same samples.
            ray_spacing: across.0.min(down.0).max(job.site.step().0 / 4.0) as f32,
        }
    }

    #[inline(always)]
    fn bearings<S: Simd>(
        &self,
        [north_degrees, sin_north, sin_lat, cos_lat]: [Lanes<S>; 4],
        [east_degrees, sin_east, versine]: [Lanes<S>; 3],
    ) -> Bearings<S> {
        let east = cos_lat * sin_east;
        let north = sin_north + cos_lat * versine * self.site_sin;
        let square = (east * east + north * north).max(1e-14);
        let sine = square.sqrt();
        let distance = sine * ((square * 0.075 + 1.0 / 6.0) * square + 1.0) * EARTH_RADIUS.0 as f32;
        // The sine is small again on the far side of the earth.
        let is_near = north_degrees.abs().simd_lt(45.0) & (cos_lat * versine * self.site_cos).simd_lt(0.3);
        let per_metre = (sine * (EARTH_RADIUS.0 as f32).to_radians()).recip();
        Bearings {
            distance: is_near.select(distance, Lanes::splat(east.simd, f32::MAX)),
            east,
            north,
            offset: [north_degrees, east_degrees],
            homeward: [
                (sin_lat * versine * self.site_cos - sin_north) * per_metre,
                sin_east * per_metre * -self.site_cos / cos_lat,
            ],
        }
    }

    #[inline(always)]
    fn of_row<S: Simd>(&self, simd: S, row: usize, first_column: usize) -> Bearings<S> {
        let [north_degrees, sin_north, sin_lat, cos_lat] = self.rows[row];
        let [east_degrees, sin_east, versine] = &self.columns;
        let of_row = [
            Lanes::splat(simd, north_degrees),
            Lanes::splat(simd, sin_north),
            Lanes::splat(simd, sin_lat),
            Lanes::splat(simd, cos_lat),
        ];
        let of_columns = [
            simd::load_padded(simd, &east_degrees[first_column..], 0.0),
            simd::load_padded(simd, &sin_east[first_column..], 0.0),
            simd::load_padded(simd, &versine[first_column..], 2.0),
        ];
        self.bearings(of_row, of_columns)
    }

    /// Up to sixteen cells; the last one fills the lanes that are left.
    #[inline(always)]
    pub fn of_cells<S: Simd>(&self, simd: S, cells: &[Cell]) -> Bearings<S> {
        let mut parts = [[0.0; WIDTH]; 7];
        for lane in 0..WIDTH {
            let cell = cells[lane.min(cells.len() - 1)];
            let row = self.rows[usize::from(cell.row)];
            let column = usize::from(cell.column);
            let values = [
                row[0],
                row[1],
                row[2],
                row[3],
                self.columns[0][column],
                self.columns[1][column],
                self.columns[2][column],
            ];
            for (part, value) in parts.iter_mut().zip(values) {
                part[lane] = value;
            }
        }
        let mut loaded = [Lanes::splat(simd, 0.0); 7];
        for (lanes, part) in loaded.iter_mut().zip(&parts) {
            *lanes = Lanes::load_array_ref(simd, part);
        }
        let [north_degrees, sin_north, sin_lat, cos_lat, east_degrees, sin_east, versine] = loaded;
        self.bearings([north_degrees, sin_north, sin_lat, cos_lat], [east_degrees, sin_east, versine])
    }

    /// The distance to each cell of `row`, and some padding.
    pub fn distances(&self, row: usize) -> Vec<f32> {
        let mut distances = Vec::new();
        dispatch!(Level::new(), simd => for column in (0..self.columns[0].len()).step_by(WIDTH) {
            distances.extend(self.of_row(simd, row, column).distance.to_array());
        });
        distances
    }

    /// The wanted cells in range, ray after ray and roughly outwards along each, and how many each ray has.
    pub fn cells_by_ray(&self, wanted: Option<&[bool]>) -> (Vec<Cell>, Vec<usize>) {
        let width = self.columns[0].len();
        let height = self.rows.len();
        let farthest =
            [0, height - 1].into_iter().flat_map(|row| self.distances(row).into_iter().take(width)).fold(0.0, f32::max);
        let per_quarter = (farthest.min(self.range) / self.ray_spacing * std::f32::consts::FRAC_PI_2).ceil().max(64.0);
        let out_of_range = 4 * per_quarter as usize + 1;

        let is_wanted = |row: usize, column: usize| wanted.is_none_or(|wanted| wanted[row * width + column]);
        let columns = outwards(self.columns[0].iter().copied());
        let mut rays = vec![0_i32; width.next_multiple_of(WIDTH)];
        let mut sizes = vec![0; out_of_range];
        let mut found = Vec::new();
        for row in outwards(self.rows.iter().map(|row| row[0])) {
            dispatch!(Level::new(), simd => for (chunk, rays) in rays.chunks_mut(WIDTH).enumerate() {
                let cells = self.of_row(simd, row.into(), chunk * WIDTH);
                let ray = quarter_turns(cells.east, cells.north) * per_quarter;
                let ray = cells.distance.simd_le(self.range).select(ray, Lanes::splat(simd, out_of_range as f32));
                ray.to_int::<i32x16<_>>().store_slice(rays);
            });
            for &column in columns.iter().filter(|&&column| is_wanted(row.into(), column.into())) {
                let ray = rays[usize::from(column)] as u32;
                if let Some(size) = sizes.get_mut(ray as usize) {
                    *size += 1;
                    found.push((ray, Cell { row, column }));
                }
            }
        }

        let mut next: Vec<_> =
            sizes.iter().scan(0, |total, size| Some(std::mem::replace(total, *total + size))).collect();
        let mut cells = vec![Cell::default(); found.len()];
        for (ray, cell) in found {
            let slot = &mut next[ray as usize];
            cells[*slot] = cell;
            *slot += 1;
        }
        (cells, sizes)
    }
}

/// Indices in order of the size of their offset.
fn outwards(offsets: impl Iterator<Item = f32>) -> Vec<u16> {
    let mut order: Vec<_> = offsets.map(f32::abs).zip(0..).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    order.into_iter().map(|(_, index)| index).collect()
}

/// A direction as a number from 0 to 4 that is nearly even in angle.
#[inline(always)]
fn quarter_turns<S: Simd>(east: Lanes<S>, north: Lanes<S>) -> Lanes<S> {
    let is_steep = north.abs().simd_ge(east.abs());
    let major = is_steep.select(north, east);
    let minor = is_steep.select(east, -north);
    let tangent = minor / major.abs().max(1e-20).copysign(major);
    let side = is_steep.select(Lanes::splat(east.simd, 0.5), Lanes::splat(east.simd, 1.5));
    major.simd_lt(0.0).select(side + 2.0, side) + tangent * 0.64 / (tangent * tangent * 0.28 + 1.0)
}
