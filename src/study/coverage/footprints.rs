//! Each node's path loss to every cell, swept once and kept.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::handhelds::Handhelds;
use super::sub_raster::SubRaster;
use crate::error::Result;
use crate::geo::{Area, Raster};
use crate::network::{Budget, Network};
use crate::plan::{LocalErrors, NodeId};
use crate::progress::Progress;
use crate::propagation::{Sweep, sweep};
use crate::radio::Antenna;
use crate::terrain::Terrain;
use crate::units::{Db, Metres};

/// A path loss in steps of 1/128 dB, which includes the antenna's pattern and the cell's local error.
pub type Loss = u16;
pub const STEPS_PER_DB: f32 = 128.0;
pub const OUT_OF_RANGE: Loss = Loss::MAX - 1;
const UNKNOWN: Loss = Loss::MAX;
/// A path without terrain makes an unserved cell unknown only if it is shorter than this.
const UNKNOWN_PATH_RANGE: Metres = Metres::from_km(30.0);
const SWEEPS_AT_ONCE: usize = 16;
/// A sweep of more cells is parallel enough alone, and takes less memory so.
const LARGE_SWEEP: usize = 300_000;

/// The linear gain of each [`Loss`].
pub static GAINS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    (0..=Loss::MAX).map(|loss| Db(-f64::from(loss) / f64::from(STEPS_PER_DB)).ratio() as f32).collect()
});

/// A footprint is one node's path loss to each cell that it could reach.
#[derive(Clone)]
pub struct Footprint {
    cells_in_range: SubRaster,
    losses: Arc<[Loss]>,
}

impl Footprint {
    /// Runs of the raster's cells, with their losses.
    pub fn rows(&self) -> impl Iterator<Item = (Range<usize>, &[Loss])> {
        self.cells_in_range.rows().zip(self.losses.chunks(self.cells_in_range.raster.width))
    }

    /// The cells with less loss than `max_loss`.
    pub fn cells_under(&self, max_loss: Loss) -> impl Iterator<Item = (usize, Loss)> {
        self.rows()
            .flat_map(move |(cells, losses)| cells.zip(losses.iter().copied()).filter(move |cell| cell.1 < max_loss))
    }

    /// Those nearby whose paths lack terrain.
    pub fn unknown_cells(&self) -> impl Iterator<Item = usize> {
        self.rows().flat_map(|(cells, losses)| cells.zip(losses).filter(|cell| *cell.1 == UNKNOWN).map(|cell| cell.0))
    }

    /// Calls `change` with the value and the loss of each of its cells.
    pub fn update<T>(&self, values: &mut [T], change: impl Fn(&mut T, Loss)) {
        for (cells, losses) in self.rows() {
            for (value, &loss) in values[cells].iter_mut().zip(losses) {
                change(value, loss);
            }
        }
    }
}

/// A footprint, with the inputs that it was computed from.
struct Entry {
    sweep: Sweep,
    antenna: Antenna,
    footprint: Footprint,
}

/// The footprints that have been computed, kept so that an edit recomputes only the nodes that changed.
#[derive(Default)]
pub struct FootprintCache {
    is_disabled: bool,
    /// What the entries were swept over.
    ground: Option<(Terrain, Area, Arc<LocalErrors>)>,
    /// By node and raster width. Two are kept, for a baseline and a proposal; the last used is first.
    entries: HashMap<(NodeId, usize), Vec<Entry>>,
}

impl FootprintCache {
    pub fn uncached() -> Self {
        Self { is_disabled: true, ..Self::default() }
    }
}

/// One pass over a network's nodes that gives each node's footprint on one raster.
pub struct CoverageSweep<'a> {
    footprints: &'a mut FootprintCache,
    pub network: &'a Network,
    pub raster: Raster,
    pub handhelds: Handhelds,
    pub progress: &'a Progress,
    has_unknown_path: Vec<bool>,
}

impl<'a> CoverageSweep<'a> {
    pub fn new(
        footprints: &'a mut FootprintCache,
        network: &'a Network,
        raster: Raster,
        progress: &'a Progress,
    ) -> Self {
        let ground = Some((network.terrain.clone(), raster.area, Arc::clone(&network.plan.local_errors)));
        if footprints.ground != ground {
            footprints.entries.clear();
            footprints.ground = ground;
        }
        let handhelds = Handhelds::new(network, raster);
        Self { footprints, network, raster, handhelds, progress, has_unknown_path: vec![false; raster.cell_count()] }
    }

    /// From the node to the handheld and back, over a path with no loss.
    pub fn budgets(&self, node: usize) -> [Budget; 2] {
        let station = &self.network.nodes[node].station;
        let handheld = &self.handhelds.station;
        [(station, handheld), (handheld, station)]
            .map(|(from, to)| Budget::new(from, to, Db(0.0), &self.network.plan.links))
    }

    /// Calls `visit` with the footprint of each of `nodes` that is placed and in range, in their order.
    pub fn each_footprint(
        &mut self,
        nodes: impl Iterator<Item = usize>,
        mut visit: impl FnMut(&Self, usize, &Footprint),
    ) -> Result<()> {
        let network = self.network;
        let links = &self.network.plan.links;
        let job = |node: usize| {
            let station = &network.nodes[node].station;
            let cells_in_range = SubRaster::around(station.position?, links.max_range(), &self.raster)?;
            Some((node, cells_in_range, self.handhelds.sweep_from(network, station, cells_in_range.raster)?))
        };
        let jobs: Vec<_> = nodes.filter_map(job).collect();
        self.progress.begin("Mapping coverage", jobs.len());
        let is_large = jobs.iter().any(|(_, cells_in_range, _)| cells_in_range.raster.cell_count() > LARGE_SWEEP);
        for jobs in jobs.chunks(if is_large { 1 } else { SWEEPS_AT_ONCE }) {
            let key = |node: usize| (network.nodes[node].node.id, self.raster.width);
            let known = |&(node, _, job): &(usize, SubRaster, Sweep)| {
                let mut entries = self.footprints.entries.get(&key(node))?.iter();
                let entry =
                    entries.find(|entry| entry.sweep == job && entry.antenna == network.nodes[node].station.antenna)?;
                Some(entry.footprint.clone())
            };
            let footprints = match jobs.iter().map(known).collect::<Option<Vec<_>>>() {
                Some(all_known) => all_known,
                None => (jobs.par_iter())
                    .map(|job @ (node, cells_in_range, sweep)| match known(job) {
                        Some(footprint) => Ok(footprint),
                        None => self.sweep(*node, *cells_in_range, sweep),
                    })
                    .collect::<Result<_>>()?,
            };
            for (&(node, _, job), footprint) in jobs.iter().zip(footprints) {
                footprint.update(&mut self.has_unknown_path, |is_unknown, loss| *is_unknown |= loss == UNKNOWN);
                visit(self, node, &footprint);
                if !self.footprints.is_disabled {
                    let entries = self.footprints.entries.entry(key(node)).or_default();
                    entries.retain(|entry| !Arc::ptr_eq(&entry.footprint.losses, &footprint.losses));
                    let antenna = network.nodes[node].station.antenna;
                    entries.insert(0, Entry { sweep: job, antenna, footprint });
                    entries.truncate(2);
                }
            }
            self.progress.advance(jobs.len());
            self.progress.check()?;
        }
        Ok(())
    }

    fn sweep(&self, node: usize, cells_in_range: SubRaster, job: &Sweep) -> Result<Footprint> {
        let antenna = self.network.nodes[node].station.antenna;
        let site = job.site.position;
        let raster = &job.raster;
        let mut losses = sweep(job, &self.network.terrain, self.progress)?;
        if matches!(antenna, Antenna::Sector { .. }) {
            losses.par_iter_mut().enumerate().filter(|(_, loss)| loss.is_finite()).for_each(|(cell, loss)| {
                let gain = antenna.gain_towards(|| site.bearing_to(raster.centre_of(cell)));
                *loss += (antenna.peak_gain() - gain).0 as f32;
            });
        }
        if self.handhelds.have_local_errors() {
            for (loss, cell) in losses.iter_mut().zip(cells_in_range.rows().flatten()) {
                *loss += self.handhelds.local_loss(cell);
            }
        }
        let mut packed: Vec<Loss> =
            losses.iter().map(|loss| (loss * STEPS_PER_DB + 0.5).min(OUT_OF_RANGE.into()) as Loss).collect();
        let (columns, rows) = raster.cells_in(&Area::at(site).grown(UNKNOWN_PATH_RANGE));
        for row in rows {
            let cells = row * raster.width + columns.start..row * raster.width + columns.end;
            for cell in cells.filter(|&cell| losses[cell].is_nan()) {
                packed[cell] = UNKNOWN;
            }
        }
        Ok(Footprint { cells_in_range, losses: packed.into() })
    }

    /// Blanks the cells with no terrain of their own, and those that are unserved while a nearby
    /// node's path to them is unknown.
    pub fn mark_unknown(&self, values: &mut [f32], heights: &[f32], is_unserved: impl Fn(f32) -> bool) {
        if !self.network.plan.links.model().needs_terrain() {
            return;
        }
        for ((value, ground), &has_unknown_path) in values.iter_mut().zip(heights).zip(&self.has_unknown_path) {
            if ground.is_nan() || (has_unknown_path && is_unserved(*value)) {
                *value = f32::NAN;
            }
        }
    }
}
