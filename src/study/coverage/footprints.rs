//! Each node's path loss to every cell, swept once and kept.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::handhelds::Handhelds;
use super::scouting::{Relevance, Scouting, Wanted};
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
/// A sweep takes about 20 bytes for each cell while it runs.
const CELLS_AT_ONCE: usize = 4_200_000;

/// The linear gain of each [`Loss`].
pub static GAINS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    (0..=Loss::MAX).map(|loss| Db(-f64::from(loss) / f64::from(STEPS_PER_DB)).ratio() as f32).collect()
});

/// A footprint is one node's path loss to each cell that it could reach.
#[derive(Clone)]
pub struct Footprint {
    cells_in_range: SubRaster,
    losses: Arc<[Loss]>,
    has_unknown_cells: bool,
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

/// All that a footprint depends on, besides the ground.
#[derive(Clone, PartialEq)]
struct Inputs {
    sweep: Sweep,
    antenna: Antenna,
    /// `None` for every cell in range.
    wanted: Option<Wanted>,
}

/// A footprint that is to be found.
struct Job {
    node: usize,
    cells: SubRaster,
    inputs: Inputs,
}

struct Entry {
    inputs: Inputs,
    footprint: Footprint,
}

/// Where a node's footprint may be left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shortcuts {
    None,
    /// Where it is too weak. That depends on no other node, so it adds no noise to the difference of two maps.
    WhereWeak,
    /// Also where another node is much stronger.
    #[default]
    All,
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
    pub shortcuts: Shortcuts,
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
        let has_unknown_path = vec![false; raster.cell_count()];
        Self { footprints, network, raster, handhelds, progress, shortcuts: Shortcuts::default(), has_unknown_path }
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
        visit: impl FnMut(&Self, usize, &Footprint),
    ) -> Result<()> {
        let network = self.network;
        let job = |node: usize| {
            let site = network.nodes[node].station.position?;
            self.job(node, SubRaster::around(site, network.plan.links.signal_range(), &self.raster)?, None)
        };
        let jobs: Vec<_> = nodes.filter_map(job).collect();
        self.run(&jobs, None, visit)
    }

    /// The same, but a footprint may leave out the cells where its node cannot matter.
    pub fn each_relevant_footprint(
        &mut self,
        nodes: &[usize],
        relevance: impl Fn(&Self, usize) -> Relevance + Sync,
        visit: impl FnMut(&Self, usize, &Footprint),
    ) -> Result<()> {
        let network = self.network;
        let pays = self.shortcuts != Shortcuts::None && network.plan.links.model().needs_terrain();
        let Some(mut scouting) = Scouting::new(self.raster, nodes.len()).filter(|_| pays) else {
            return self.each_footprint(nodes.iter().copied(), visit);
        };
        let mut scouted = Vec::new();
        CoverageSweep::new(self.footprints, network, scouting.coarse, self.progress)
            .each_footprint(nodes.iter().copied(), |_, node, footprint| scouted.push((node, footprint.clone())))?;
        if self.shortcuts == Shortcuts::All {
            for (node, footprint) in &scouted {
                scouting.add(footprint, relevance(self, *node));
            }
        }
        let job = |(node, footprint): (usize, Footprint)| {
            let wanted = scouting.wanted(network.nodes[node].station.position?, &footprint, relevance(self, node));
            self.job(node, scouting.bounds(&wanted)?, Some(wanted))
        };
        let jobs: Vec<_> = scouted.into_par_iter().filter_map(job).collect();
        self.run(&jobs, Some(&scouting), visit)
    }

    fn job(&self, node: usize, cells: SubRaster, wanted: Option<Wanted>) -> Option<Job> {
        let station = &self.network.nodes[node].station;
        let sweep = self.handhelds.sweep_from(self.network, station, cells.raster)?;
        Some(Job { node, cells, inputs: Inputs { sweep, antenna: station.antenna, wanted } })
    }

    fn run(
        &mut self,
        jobs: &[Job],
        scouting: Option<&Scouting>,
        mut visit: impl FnMut(&Self, usize, &Footprint),
    ) -> Result<()> {
        let network = self.network;
        self.progress.begin("Mapping coverage", jobs.len());
        let largest = jobs.iter().map(|job| job.cells.raster.cell_count()).max().unwrap_or(1);
        for jobs in jobs.chunks((CELLS_AT_ONCE / largest).clamp(1, SWEEPS_AT_ONCE)) {
            let key = |job: &Job| (network.nodes[job.node].node.id, self.raster.width);
            let known = |job: &Job| {
                let entries = self.footprints.entries.get(&key(job))?;
                entries.iter().find(|entry| entry.inputs == job.inputs).map(|entry| entry.footprint.clone())
            };
            let footprints = match jobs.iter().map(known).collect::<Option<Vec<_>>>() {
                Some(all_known) => all_known,
                None => (jobs.par_iter())
                    .map(|job| known(job).map_or_else(|| self.sweep(job, scouting), Ok))
                    .collect::<Result<_>>()?,
            };
            for (job, footprint) in jobs.iter().zip(footprints) {
                if footprint.has_unknown_cells {
                    footprint.update(&mut self.has_unknown_path, |is_unknown, loss| *is_unknown |= loss == UNKNOWN);
                }
                visit(self, job.node, &footprint);
                if !self.footprints.is_disabled {
                    let entries = self.footprints.entries.entry(key(job)).or_default();
                    entries.retain(|entry| !Arc::ptr_eq(&entry.footprint.losses, &footprint.losses));
                    entries.insert(0, Entry { inputs: job.inputs.clone(), footprint });
                    entries.truncate(2);
                }
            }
            self.progress.advance(jobs.len());
            self.progress.check()?;
        }
        Ok(())
    }

    fn sweep(&self, Job { cells, inputs, .. }: &Job, scouting: Option<&Scouting>) -> Result<Footprint> {
        let Inputs { sweep: job, antenna, wanted } = inputs;
        let cells_in_range = *cells;
        let wanted = scouting.zip(wanted.as_ref()).map(|(scouting, wanted)| scouting.cells(wanted, cells));
        let site = job.site.position;
        let raster = &job.raster;
        let mut losses = sweep(job, wanted.as_deref(), &self.network.terrain, self.progress)?;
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
        let mut has_unknown_cells = false;
        for row in rows {
            let cells = row * raster.width + columns.start..row * raster.width + columns.end;
            for cell in cells.filter(|&cell| losses[cell].is_nan()) {
                packed[cell] = UNKNOWN;
                has_unknown_cells = true;
            }
        }
        Ok(Footprint { cells_in_range, losses: packed.into(), has_unknown_cells })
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
