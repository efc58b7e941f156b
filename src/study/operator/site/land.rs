//! Where on the ground a new site could stand, the most commanding spots first.
//!
//! Water is avoided. Without land cover, so is dead level ground among hills, which is likely a lake.

use std::cmp::Reverse;

use rayon::prelude::*;
use tiny_skia::PathBuilder;

use crate::geo::{Area, LatLon, Outline, Projection, Raster, atlas};
use crate::network::Network;
use crate::terrain::{GroundCells, LEVEL_M};
use crate::units::Metres;

use super::Rules;

const MAX_CELLS: usize = 1_000_000;
/// Level ground is taken for a lake if there is such a rise so near.
const SHORE_RISE_M: f64 = 20.0;
const SHORE_DISTANCE: Metres = Metres(800.0);

/// About `cells` cells that are square on the ground, and no smaller than `min_cell_size`.
pub fn grid(area: Area, cells: usize, min_cell_size: Metres) -> Raster {
    let (across, down) = Raster::new(area, Projection::Geographic, 1, 1).cell_size(0);
    let side = (across.0 * down.0 / cells as f64).sqrt().max(min_cell_size.0);
    let count = |length: Metres| ((length.0 / side).round() as usize).clamp(2, 4096);
    Raster::new(area, Projection::Geographic, count(across), count(down))
}

/// For each cell, whether `outline` holds it.
pub fn inside(outline: &Outline, raster: &Raster) -> Vec<bool> {
    let mut cells = vec![false; raster.cell_count()];
    for rings in outline.polygons() {
        let mut path = PathBuilder::new();
        let bounds = Area::around(rings[0].iter().copied());
        if !bounds.is_some_and(|bounds| bounds.touches(&raster.area)) {
            continue;
        }
        for (index, &corner) in rings.iter().flat_map(|ring| ring.iter().enumerate()) {
            let (column, row) = raster.locate(corner);
            let x = column as f32 + 0.5;
            let y = row as f32 + 0.5;
            if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        for (cell, is_held) in cells.iter_mut().zip(atlas::mask(path.finish(), raster)) {
            *cell |= is_held;
        }
    }
    cells
}

/// Ground that is not needed counts as known, and level.
pub fn ground(network: &Network, raster: &Raster) -> GroundCells {
    let mut ground = network.terrain.ground_over(raster);
    if !network.plan.links.needs_terrain() {
        for height in ground.heights.iter_mut().filter(|height| height.is_nan()) {
            *height = 0.0;
        }
    }
    ground
}

/// Whether it looks like a lake. Land cover knows better.
fn is_level_among_hills(network: &Network, position: LatLon) -> bool {
    let terrain = &network.terrain;
    let Some(here) = terrain.height_at(position).filter(|_| terrain.cover().at(position).is_none()) else {
        return false;
    };
    let rises = |distance: Metres, count: u32| {
        (0..count).filter_map(move |turn| {
            Some((terrain.height_at(position.moved(f64::from(360 * turn / count), distance))? - here).0)
        })
    };
    rises(terrain.step_at(position), 4).all(|rise| rise.abs() < LEVEL_M.into())
        && rises(SHORE_DISTANCE, 8).any(|rise| rise > SHORE_RISE_M)
}

/// Whether the terrain shows water at `position`.
pub fn is_water(network: &Network, position: LatLon) -> bool {
    network.terrain.is_water_at(position) || is_level_among_hills(network, position)
}

/// The ground heights of an area, for finding the spots where a site may stand.
pub struct Land<'a> {
    network: &'a Network,
    rules: &'a Rules,
    raster: Raster,
    /// NaN where none may.
    heights: Vec<f32>,
}

impl<'a> Land<'a> {
    pub fn new(network: &'a Network, rules: &'a Rules, area: Area) -> Self {
        let raster = grid(area, MAX_CELLS, Metres(network.terrain.step_at(area.centre()).0 / 3.0));
        let GroundCells { mut heights, is_water } = ground(network, &raster);
        let no_go = rules
            .no_go
            .iter()
            .filter(|outline| outline.bounds().touches(&area))
            .map(|outline| inside(outline, &raster));
        for barred in no_go.chain([is_water]) {
            for (height, _) in heights.iter_mut().zip(barred).filter(|(_, is_barred)| *is_barred) {
                *height = f32::NAN;
            }
        }
        Self { network, rules, raster, heights }
    }

    /// The highest cell that falls in each of `across` by `down` blocks. On level ground, the nearest to the middle.
    fn highest(&self, across: usize, down: usize) -> Vec<Option<usize>> {
        let width = self.raster.width;
        let height = self.raster.height;
        let of_block = |block: usize| {
            let span = |index: usize, blocks: usize, cells: usize| index * cells / blocks..(index + 1) * cells / blocks;
            let columns = span(block % across, across, width);
            let rows = span(block / across, down, height);
            let middle = rows.start.midpoint(rows.end).min(height - 1) * width
                + columns.start.midpoint(columns.end).min(width - 1);
            let mut best = None;
            let mut top = f32::MIN;
            for cell in
                [middle].into_iter().chain(rows.flat_map(|row| row * width + columns.start..row * width + columns.end))
            {
                if self.heights[cell] > top {
                    best = Some(cell);
                    top = self.heights[cell];
                }
            }
            best
        };
        (0..across * down).into_par_iter().map(of_block).collect()
    }

    /// `None` if a closer look than the raster's bars it.
    fn position(&self, cell: usize) -> Option<LatLon> {
        let position = self.raster.centre_of(cell).tidied();
        let is_barred = self.rules.bars(position) || is_level_among_hills(self.network, position);
        (!is_barred).then_some(position)
    }

    /// The highest spot in each cell of `blocks`, a coarser raster of the same area.
    pub fn tops(&self, blocks: &Raster) -> Vec<Option<LatLon>> {
        self.highest(blocks.width, blocks.height).into_iter().map(|cell| self.position(cell?)).collect()
    }

    fn is_summit(&self, cell: usize) -> bool {
        let width = self.raster.width as isize;
        let around = [-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1];
        !around
            .into_iter()
            .filter_map(|step| self.heights.get(cell.checked_add_signed(step)?))
            .any(|&other| other > self.heights[cell])
    }

    /// The highest spot of each of about `count` blocks. Those that also top their neighbours come first,
    /// so that any first part of the list is spread over the whole area.
    pub fn summits(&self, count: usize) -> Vec<LatLon> {
        let blocks = grid(self.raster.area, count, self.raster.cell_size(0).1);
        let mut across = blocks.width;
        let mut down = blocks.height;
        let mut level = self.highest(across, down);
        let mut ranks: std::collections::BTreeMap<usize, u32> =
            level.iter().flatten().map(|&cell| (cell, u32::from(self.is_summit(cell)))).collect();
        while level.len() > 1 {
            let mut above = vec![None::<usize>; across.div_ceil(2) * down.div_ceil(2)];
            for (block, cell) in level.iter().enumerate().filter_map(|(block, cell)| Some((block, (*cell)?))) {
                let row = block / across / 2;
                let column = block % across / 2;
                let best = &mut above[row * across.div_ceil(2) + column];
                *best = best.filter(|&best| self.heights[best] >= self.heights[cell]).or(Some(cell));
            }
            for &cell in above.iter().flatten() {
                *ranks.entry(cell).or_default() += 1;
            }
            level = above;
            across = across.div_ceil(2);
            down = down.div_ceil(2);
        }
        let mut cells: Vec<_> = ranks.into_iter().collect();
        cells.sort_by_key(|&(cell, rank)| Reverse((rank, (self.heights[cell] * 4.0) as i32)));
        cells.into_par_iter().filter_map(|(cell, _)| self.position(cell)).collect()
    }
}

impl Rules {
    pub(super) fn bars(&self, position: LatLon) -> bool {
        self.no_go.iter().any(|outline| outline.contains(position))
    }
}
