//! Each node's path loss to every cell, swept once and kept.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::handhelds::Handhelds;
use super::window::Window;
use crate::error::Result;
use crate::geo::{Area, Raster};
use crate::network::{Budget, Network};
use crate::plan::{LocalErrors, NodeId};
use crate::progress::Progress;
use crate::propagation::{Sweep, sweep};
use crate::radio::Antenna;
use crate::terrain::Terrain;
use crate::units::{Db, Metres};

/// A loss in steps of 1/128 dB, with the antenna's pattern and the cell's local error folded in.
pub type Loss = u16;
pub const STEPS_PER_DB: f32 = 128.0;
pub const OUT_OF_RANGE: Loss = Loss::MAX - 1;
const UNKNOWN: Loss = Loss::MAX;
/// A path without terrain casts doubt on an unserved cell only if it is shorter than this.
const DOUBT_RANGE: Metres = Metres::from_km(30.0);
const SWEEPS_AT_ONCE: usize = 16;
/// A sweep of more cells is parallel enough alone, and takes less memory so.
const LARGE_SWEEP: usize = 300_000;

/// The linear gain of each [`Loss`].
pub static GAINS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    (0..=Loss::MAX).map(|loss| Db(-f64::from(loss) / f64::from(STEPS_PER_DB)).ratio() as f32).collect()
});

/// One node's losses, over the cells that it could reach.
#[derive(Clone)]
pub struct Footprint {
    window: Window,
    losses: Arc<[Loss]>,
}

impl Footprint {
    /// Runs of the raster's cells, with their losses.
    pub fn rows(&self) -> impl Iterator<Item = (Range<usize>, &[Loss])> {
        self.window.rows().zip(self.losses.chunks(self.window.raster.width))
    }

    /// The cells with less loss than `bearable`.
    pub fn cells_under(&self, bearable: Loss) -> impl Iterator<Item = (usize, Loss)> {
        self.rows()
            .flat_map(move |(cells, losses)| cells.zip(losses.iter().copied()).filter(move |cell| cell.1 < bearable))
    }

    /// Those nearby whose paths lack terrain.
    pub fn unknown_cells(&self) -> impl Iterator<Item = usize> {
        self.rows().flat_map(|(cells, losses)| cells.zip(losses).filter(|cell| *cell.1 == UNKNOWN).map(|cell| cell.0))
    }

    /// Lets `change` at the value of each of its cells.
    pub fn update<T>(&self, values: &mut [T], change: impl Fn(&mut T, Loss)) {
        for (cells, losses) in self.rows() {
            for (value, &loss) in values[cells].iter_mut().zip(losses) {
                change(value, loss);
            }
        }
    }
}

type Entry = (Sweep, Antenna, Footprint);

#[derive(Default)]
pub struct Footprints {
    is_forgetful: bool,
    /// What the entries were swept over.
    ground: Option<(Terrain, Area, Arc<LocalErrors>)>,
    /// By node and raster width. Two are kept, for a baseline and a proposal; the last used is first.
    entries: HashMap<(NodeId, usize), Vec<Entry>>,
}

impl Footprints {
    pub fn forgetful() -> Self {
        Self { is_forgetful: true, ..Self::default() }
    }
}

/// One network over one raster.
pub struct Survey<'a> {
    footprints: &'a mut Footprints,
    pub network: &'a Network,
    pub raster: Raster,
    pub handhelds: Handhelds,
    pub progress: &'a Progress,
    is_doubtful: Vec<bool>,
}

impl<'a> Survey<'a> {
    pub fn new(footprints: &'a mut Footprints, network: &'a Network, raster: Raster, progress: &'a Progress) -> Self {
        let ground = Some((network.terrain.clone(), raster.area, Arc::clone(&network.plan.local_errors)));
        if footprints.ground != ground {
            footprints.entries.clear();
            footprints.ground = ground;
        }
        let handhelds = Handhelds::new(network, raster);
        Self { footprints, network, raster, handhelds, progress, is_doubtful: vec![false; raster.cell_count()] }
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
            let window = Window::round(station.position?, links.max_range(), &self.raster)?;
            Some((node, window, self.handhelds.sweep_from(network, station, window.raster)?))
        };
        let jobs: Vec<_> = nodes.filter_map(job).collect();
        self.progress.begin("Mapping coverage", jobs.len());
        let is_large = jobs.iter().any(|(_, window, _)| window.raster.cell_count() > LARGE_SWEEP);
        for jobs in jobs.chunks(if is_large { 1 } else { SWEEPS_AT_ONCE }) {
            let key = |node: usize| (network.nodes[node].node.id, self.raster.width);
            let known = |&(node, _, job): &(usize, Window, Sweep)| {
                let mut entries = self.footprints.entries.get(&key(node))?.iter();
                let entry = entries.find(|entry| entry.0 == job && entry.1 == network.nodes[node].station.antenna)?;
                Some(entry.2.clone())
            };
            let footprints = match jobs.iter().map(known).collect::<Option<Vec<_>>>() {
                Some(all_known) => all_known,
                None => (jobs.par_iter())
                    .map(|job| known(job).map_or_else(|| self.sweep(job.0, job.1, &job.2), Ok))
                    .collect::<Result<_>>()?,
            };
            for (&(node, _, job), footprint) in jobs.iter().zip(footprints) {
                footprint.update(&mut self.is_doubtful, |doubtful, loss| *doubtful |= loss == UNKNOWN);
                visit(self, node, &footprint);
                if !self.footprints.is_forgetful {
                    let entries = self.footprints.entries.entry(key(node)).or_default();
                    entries.retain(|entry| !Arc::ptr_eq(&entry.2.losses, &footprint.losses));
                    entries.insert(0, (job, network.nodes[node].station.antenna, footprint));
                    entries.truncate(2);
                }
            }
            self.progress.advance(jobs.len());
            self.progress.check()?;
        }
        Ok(())
    }

    fn sweep(&self, node: usize, window: Window, job: &Sweep) -> Result<Footprint> {
        let antenna = self.network.nodes[node].station.antenna;
        let site = job.site.position;
        let raster = &job.raster;
        let mut losses = sweep(job, &self.network.terrain, self.progress)?;
        if matches!(antenna, Antenna::Sector { .. }) {
            losses.par_iter_mut().enumerate().filter(|(_, loss)| loss.is_finite()).for_each(|(cell, loss)| {
                *loss +=
                    (antenna.peak_gain() - antenna.gain_towards(|| site.bearing_to(raster.centre_of(cell)))).0 as f32;
            });
        }
        if self.handhelds.have_local_errors() {
            losses
                .iter_mut()
                .zip(window.rows().flatten())
                .for_each(|(loss, cell)| *loss += self.handhelds.local_loss(cell));
        }
        let mut packed: Vec<Loss> =
            losses.iter().map(|loss| (loss * STEPS_PER_DB + 0.5).min(OUT_OF_RANGE.into()) as Loss).collect();
        let (columns, rows) = raster.cells_in(&Area::at(site).grown(DOUBT_RANGE));
        for row in rows {
            let cells = row * raster.width + columns.start..row * raster.width + columns.end;
            for cell in cells.filter(|&cell| losses[cell].is_nan()) {
                packed[cell] = UNKNOWN;
            }
        }
        Ok(Footprint { window, losses: packed.into() })
    }

    /// Blanks the cells with no terrain of their own, and those that are unserved while a nearby
    /// node's path to them is unknown.
    pub fn mark_unknown(&self, values: &mut [f32], heights: &[f32], is_unserved: impl Fn(f32) -> bool) {
        if !self.network.plan.links.model().needs_terrain() {
            return;
        }
        for ((value, ground), &is_doubtful) in values.iter_mut().zip(heights).zip(&self.is_doubtful) {
            if ground.is_nan() || (is_doubtful && is_unserved(*value)) {
                *value = f32::NAN;
            }
        }
    }
}
