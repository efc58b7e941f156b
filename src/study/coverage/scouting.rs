//! Where on a map each node can matter, so that its footprint need be swept only there.
//!
//! Every node is first swept on a coarse raster. It is wanted round each coarse cell where it comes near the best other
//! signal and near the weakest that the layer shows, and round its own site.
//!
//! Limit: a patch that only one distant node serves is missed if no coarse cell near it shows that node.
//! `docs/how-it-works/accuracy.md` has the measured error.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::footprints::{Footprint, Loss, OUT_OF_RANGE, STEPS_PER_DB};
use super::sub_raster::SubRaster;
use crate::geo::{LatLon, Raster};
use crate::units::Db;

/// With fewer nodes or cells, sweeping everything is quick enough.
const MIN_NODES: usize = 16;
const MIN_CELLS: usize = 30_000;
/// A coarse cell stands for this many of the map's, within the limits below.
const CELLS_IN_COARSE_CELL: usize = 32;
/// The window's first pass has this many too, so its footprints serve as they are.
const MIN_COARSE_CELLS: usize = 8_000;
/// Two bytes are kept for each.
const MAX_COARSE_CELLS_TIMES_NODES: usize = 16_000_000;
/// A node is wanted where it is this much too weak on the coarse raster, since it may be stronger between its cells.
const ALLOWANCE: Db = Db(6.0);
/// How many coarse cells round such a cell it is wanted in, and how many round its own site.
const REACH: usize = 1;
const REACH_ROUND_SITE: usize = 3;

/// What a layer needs of one node's signal. All are margins over a path with no loss.
#[derive(Clone, Copy)]
pub struct Relevance {
    pub margin: Db,
    /// A cell where the node has less than this is the same without it.
    pub floor: Db,
    /// What it counts for against the other nodes, in a layer where only the best signal shows.
    pub as_rival: Option<Db>,
}

/// The coarse cells in which one node is wanted.
#[derive(Clone, PartialEq)]
pub struct Wanted(FixedBitSet);

/// The coarse raster of a map, and how the two lie over each other.
pub struct Scouting {
    pub coarse: Raster,
    map: Raster,
    /// For each coarse cell, the best margin of any rival, in the footprints' steps.
    best: Vec<i32>,
}

fn in_steps(level: Db) -> i32 {
    (level.0 * f64::from(STEPS_PER_DB)).clamp(-1e9, 1e9) as i32
}

/// The cells of one side of the map that lie in these of the coarse raster.
fn refined(coarse: Range<usize>, coarse_count: usize, count: usize) -> Range<usize> {
    (coarse.start * count).div_ceil(coarse_count)..(coarse.end * count).div_ceil(coarse_count)
}

impl Scouting {
    /// `None` if it would not pay.
    pub fn new(map: Raster, nodes: usize) -> Option<Self> {
        if nodes < MIN_NODES || map.cell_count() < MIN_CELLS {
            return None;
        }
        let cells = (map.cell_count() / CELLS_IN_COARSE_CELL).min(MAX_COARSE_CELLS_TIMES_NODES / nodes);
        let shape = Raster::with_cells(map.area, cells.max(MIN_COARSE_CELLS));
        let coarse = Raster::new(map.area, map.projection, shape.width, shape.height);
        let is_coarser = coarse.width <= map.width && coarse.height <= map.height;
        is_coarser.then(|| Self { coarse, map, best: vec![i32::MIN; coarse.cell_count()] })
    }

    /// Takes in a node's coarse footprint. All must be added before any is asked about.
    pub fn add(&mut self, footprint: &Footprint, relevance: Relevance) {
        let Some(lossless) = relevance.as_rival.map(in_steps) else { return };
        footprint.update(&mut self.best, |best, loss| {
            *best = if loss < OUT_OF_RANGE { (lossless - i32::from(loss)).max(*best) } else { *best };
        });
    }

    pub fn wanted(&self, site: LatLon, footprint: &Footprint, relevance: Relevance) -> Wanted {
        let Raster { width, height, .. } = self.coarse;
        let lossless = in_steps(relevance.margin + ALLOWANCE);
        let floor = in_steps(relevance.floor);
        let matters = |&(cell, loss): &(usize, Loss)| lossless - i32::from(loss) >= self.best[cell].max(floor);
        let strong = footprint.cells_under(OUT_OF_RANGE).filter(matters).map(|(cell, _)| cell);
        let mut wanted = FixedBitSet::with_capacity(width * height);
        let mut want_round = |cell: usize, reach: usize| {
            let column = cell % width;
            let columns = column.saturating_sub(reach)..(column + reach + 1).min(width);
            for row in (cell / width).saturating_sub(reach)..(cell / width + reach + 1).min(height) {
                wanted.insert_range(row * width + columns.start..row * width + columns.end);
            }
        };
        for cell in strong.chain(footprint.unknown_cells()) {
            want_round(cell, REACH);
        }
        if let Some(cell) = self.coarse.cell_at(site) {
            want_round(cell, REACH_ROUND_SITE);
        }
        Wanted(wanted)
    }

    /// The least part of the map that holds all of `wanted`; `None` if that is nothing.
    pub fn bounds(&self, Wanted(wanted): &Wanted) -> Option<SubRaster> {
        let Raster { width, height, .. } = self.coarse;
        let rows = wanted.minimum()? / width..wanted.maximum()? / width + 1;
        let columns = || wanted.ones().map(|cell| cell % width);
        let columns = refined(columns().min()?..columns().max()? + 1, width, self.map.width);
        SubRaster::of(&self.map, refined(rows, height, self.map.height), columns)
    }

    /// For each cell of `part`, whether it is wanted.
    pub fn cells(&self, Wanted(wanted): &Wanted, part: &SubRaster) -> Vec<bool> {
        let Raster { width, height, .. } = self.coarse;
        let columns: Vec<usize> = part.columns().map(|column| column * width / self.map.width).collect();
        let coarse_rows: Vec<usize> = part.row_numbers().map(|row| row * height / self.map.height).collect();
        let mut cells = Vec::with_capacity(part.raster.cell_count());
        for same in coarse_rows.chunk_by(|a, b| a == b) {
            let row: Vec<bool> = columns.iter().map(|column| wanted[same[0] * width + column]).collect();
            for _ in same {
                cells.extend_from_slice(&row);
            }
        }
        cells
    }
}
