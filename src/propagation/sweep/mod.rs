//! Path loss from one site to every cell of a raster.
//!
//! Cells are grouped by the ray from the site that passes nearest. The ground along a ray is read
//! once and serves all its cells, while the ground at a cell and just short of it, which a low
//! antenna feels most, is read on the cell's own path.

mod polar;
mod ray;

use rayon::prelude::*;

use self::polar::Polar;
use super::{Model, Terminal};
use crate::error::Result;
use crate::geo::Raster;
use crate::progress::Progress;
use crate::terrain::Terrain;
use crate::units::Metres;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    pub model: Model,
    pub frequency_mhz: f64,
    pub site: Terminal,
    /// Of the antenna at each cell, above the ground.
    pub cell_height: Metres,
    pub range: Metres,
    pub raster: Raster,
}

/// The loss in dB for each cell: infinite beyond the range, NaN where terrain is missing.
pub fn sweep(job: &Sweep, terrain: &Terrain, progress: &Progress) -> Result<Vec<f32>> {
    let polar = Polar::new(job);
    let mut losses = vec![f32::INFINITY; job.raster.cell_count()];
    if !job.model.needs_terrain() {
        let by_distance = job.model.by_distance(job.frequency_mhz, [job.site.height, job.cell_height]);
        losses.par_chunks_mut(job.raster.width).enumerate().for_each(|(row, losses)| {
            for (loss, distance) in losses.iter_mut().zip(polar.distances(row)) {
                if f64::from(distance) <= job.range.0 {
                    *loss = (by_distance(Metres(distance.into())) + job.model.excess).0 as f32;
                }
            }
        });
        return Ok(losses);
    }

    let (cells, ray_sizes) = polar.cells_by_ray();
    let mut by_ray = vec![0.0; cells.len()];
    let (mut cells_left, mut losses_left) = (&cells[..], &mut by_ray[..]);
    let rays: Vec<_> = (ray_sizes.into_iter().filter(|&size| size > 0))
        .filter_map(|size| Some((cells_left.split_off(..size)?, losses_left.split_off_mut(..size)?)))
        .collect();
    rays.into_par_iter().with_min_len(16).try_for_each_init(
        || ray::Tracer::new(job, &polar, terrain),
        |tracer, (cells, losses)| progress.check().map(|()| tracer.trace(cells, losses)),
    )?;
    for (cell, loss) in cells.iter().zip(by_ray) {
        losses[usize::from(cell.row) * job.raster.width + usize::from(cell.column)] = loss + job.model.excess.0 as f32;
    }
    Ok(losses)
}
