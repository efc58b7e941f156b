//! For each cell, the nodes that matter there.

use super::footprints::{CoverageSweep, Footprint, GAINS, Loss, OUT_OF_RANGE, STEPS_PER_DB};
use super::scouting::Relevance;
use crate::error::Result;
use crate::network::{Budget, NodeIndex};
use crate::plan::ChannelModel;
use crate::units::Db;

/// Past this many, weaker signals neither add deliveries nor spoil them.
const MAX_SIGNALS_PER_CELL: usize = 12;

/// The highest loss at which a signal is no more than `depth` below the decoding floor. The classic channel knows only
/// links, so there the signal must also have the fade allowance to spare.
fn max_usable_loss(coverage: &CoverageSweep<'_>, budget: &Budget, depth: Db) -> Loss {
    let spare = match coverage.network.plan.channel.model {
        ChannelModel::Physical | ChannelModel::Sum => budget.snr() - budget.snr_floor_db + depth,
        ChannelModel::Classic if budget.compatible => budget.margin(),
        ChannelModel::Classic => Db(0.0),
    };
    ((spare.0 as f32 * STEPS_PER_DB) as Loss).min(OUT_OF_RANGE)
}

/// Calls `visit` with the footprint of each of the plan's nodes, wherever it is within `depth` of the decoding floor in
/// either direction.
pub fn each_audible_footprint<'a>(
    coverage: &mut CoverageSweep<'a>,
    depth: Db,
    visit: impl FnMut(&CoverageSweep<'a>, usize, &Footprint),
) -> Result<()> {
    let relevance = |coverage: &CoverageSweep<'_>, node| {
        let [down, up] = coverage.budgets(node).map(|budget| budget.over_floor());
        Relevance { margin: Db(down.0.max(up.0)), floor: -depth, as_rival: None }
    };
    coverage.each_relevant_footprint(&Vec::from_iter(0..coverage.network.nodes.len()), relevance, visit)
}

/// The strongest signals between each cell and the nodes, strongest first, with powers as the engine has them.
pub struct Strongest(Vec<[(NodeIndex, f32); MAX_SIGNALS_PER_CELL]>);

impl Strongest {
    pub fn new(cells: usize) -> Self {
        Self(vec![[(NodeIndex::default(), 0.0); MAX_SIGNALS_PER_CELL]; cells])
    }

    /// `coupling` turns the budget's SNR into the engine's power.
    pub fn add(
        &mut self,
        coverage: &CoverageSweep<'_>,
        node: usize,
        footprint: &Footprint,
        budget: &Budget,
        coupling: f32,
    ) {
        let max_loss = max_usable_loss(coverage, budget, coverage.network.depth);
        let lossless = budget.snr().ratio() as f32 * coupling;
        let gains = &**GAINS;
        for (cell, loss) in footprint.cells_under(max_loss) {
            let list = &mut self.0[cell];
            let power = lossless * gains[usize::from(loss)];
            let mut place = MAX_SIGNALS_PER_CELL;
            while place > 0 && list[place - 1].1.abs() < power.abs() {
                place -= 1;
            }
            if place < MAX_SIGNALS_PER_CELL {
                list.copy_within(place..MAX_SIGNALS_PER_CELL - 1, place + 1);
                list[place] = (NodeIndex::new(node), power);
            }
        }
    }

    pub fn at(&self, cell: usize) -> &[(NodeIndex, f32)] {
        let list = &self.0[cell];
        &list[..list.partition_point(|(_, power)| *power != 0.0)]
    }
}

/// For each cell, the nodes whose frames a handheld there would sense.
pub struct Sensed(Vec<Vec<NodeIndex>>);

impl Sensed {
    pub fn new(cells: usize) -> Self {
        Self(vec![Vec::new(); cells])
    }

    pub fn add(&mut self, coverage: &CoverageSweep<'_>, node: usize, footprint: &Footprint) {
        let [budget, _] = coverage.budgets(node);
        let max_loss = if budget.compatible { max_usable_loss(coverage, &budget, Db(0.0)) } else { 0 };
        for (cell, _) in footprint.cells_under(max_loss) {
            self.0[cell].push(NodeIndex::new(node));
        }
    }

    pub fn at(&self, cell: usize) -> impl Iterator<Item = usize> {
        self.0[cell].iter().map(|&node| node.index())
    }
}
