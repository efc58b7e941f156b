//! Path loss from one site to every cell of a raster.
//!
//! Cells are grouped by the ray from the site that passes nearest. The ground along a ray is read
//! once and serves all its cells, while the ground at a cell and just short of it, which a low
//! antenna feels most, is read on the cell's own path.

mod polar;
mod ray;

use rayon::prelude::*;

use self::polar::{Cell, Polar};
use super::{BareLoss, Clutter, End, Model, Surroundings, Terminal};
use crate::choice::Choice;
use crate::error::Result;
use crate::geo::Raster;
use crate::progress::Progress;
use crate::simd::WIDTH;
use crate::terrain::{Cover, Terrain};
use crate::units::Metres;

/// A sweep is a request for the path loss from one site to every cell of a raster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    pub model: Model,
    pub frequency_mhz: f64,
    pub site: Terminal,
    /// Of the antenna at each cell, above the ground.
    pub cell_height: Metres,
    pub cell_clutter: Clutter,
    pub range: Metres,
    pub raster: Raster,
}

impl Sweep {
    fn cell_end(&self, cover: Option<Cover>) -> End {
        End { height: self.cell_height, surroundings: Surroundings::new(self.cell_clutter, cover) }
    }
}

/// The mean height of the obstacles at each cell.
struct CellObstacles {
    covers: Option<Vec<Option<Cover>>>,
    width: usize,
    by_cover: Vec<f32>,
    without_cover: f32,
}

impl CellObstacles {
    fn new(job: &Sweep, terrain: &Terrain) -> Self {
        let height = |cover| job.model.obstacles(job.cell_end(cover), 0.0).mean_height.0 as f32;
        Self {
            covers: terrain.cover().over(&job.raster),
            width: job.raster.width,
            by_cover: Cover::ALL.iter().map(|&cover| height(Some(cover))).collect(),
            without_cover: height(None),
        }
    }

    /// For up to sixteen cells.
    #[inline(always)]
    fn of(&self, cells: &[Cell]) -> [f32; WIDTH] {
        let mut heights = [self.without_cover; WIDTH];
        if let Some(covers) = &self.covers {
            for (height, cell) in heights.iter_mut().zip(cells) {
                let cover = covers[usize::from(cell.row) * self.width + usize::from(cell.column)];
                *height = cover.map_or(self.without_cover, |cover| self.by_cover[cover.index()]);
            }
        }
        heights
    }
}

/// The loss in dB for each cell: infinite beyond the range, NaN where terrain is missing. Cells that are not
/// `wanted` may be given as beyond the range.
pub fn sweep(job: &Sweep, wanted: Option<&[bool]>, terrain: &Terrain, progress: &Progress) -> Result<Vec<f32>> {
    let polar = Polar::new(job);
    let mut losses = vec![f32::INFINITY; job.raster.cell_count()];
    if !job.model.needs_terrain() {
        let by_distance = job.model.by_distance(job.frequency_mhz, [job.site.end.height, job.cell_height]);
        let ends = [job.site.end, job.cell_end(None)];
        losses.par_chunks_mut(job.raster.width).enumerate().for_each(|(row, losses)| {
            for (loss, distance) in losses.iter_mut().zip(polar.distances(row)) {
                if f64::from(distance) <= job.range.0 {
                    let length = Metres(distance.into());
                    let bare = BareLoss::without_terrain(by_distance(length), length);
                    *loss = job.model.whole_loss(&bare, job.frequency_mhz, ends).0 as f32;
                }
            }
        });
        return Ok(losses);
    }

    let (cells, ray_sizes) = polar.cells_by_ray(wanted);
    let obstacles = CellObstacles::new(job, terrain);
    let mut by_ray = vec![0.0; cells.len()];
    let mut cells_left = &cells[..];
    let mut losses_left = &mut by_ray[..];
    let rays: Vec<_> = (ray_sizes.into_iter().filter(|&size| size > 0))
        .filter_map(|size| Some((cells_left.split_off(..size)?, losses_left.split_off_mut(..size)?)))
        .collect();
    rays.into_par_iter().with_min_len(16).try_for_each_init(
        || ray::Tracer::new(job, &polar, &obstacles, terrain),
        |tracer, (cells, losses)| progress.check().map(|()| tracer.trace(cells, losses)),
    )?;
    for (cell, loss) in cells.iter().zip(by_ray) {
        losses[usize::from(cell.row) * job.raster.width + usize::from(cell.column)] = loss + job.model.excess.0 as f32;
    }
    Ok(losses)
}
