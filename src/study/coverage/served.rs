//! Which ground each relay serves, so that what it alone serves can be told at once.

use std::collections::BTreeMap;

use serde::Serialize;

use super::footprints::{CoverageSweep, FootprintCache, OUT_OF_RANGE, STEPS_PER_DB};
use crate::error::Result;
use crate::geo::{Area, Raster};
use crate::network::Network;
use crate::plan::{LinkSource, Plan};
use crate::progress::Progress;
use crate::terrain::TileSet;
use crate::units::{Db, Metres};

const SURROUNDINGS: Metres = Metres::from_km(15.0);
const CELLS: usize = 20_000;

/// The land that each relay serves, from which follows what is lost if some are weakened.
pub struct ServedArea {
    raster: Raster,
    /// For each node, the cells of land where a handheld hears it, with the margin in dB.
    served: Vec<Vec<(u32, f32)>>,
    servers: Vec<u32>,
    /// Whether terrain is missing near a relay, so that it may serve more than is known.
    pub has_gaps: bool,
}

/// The land near the nodes where a handheld hears some relay, on both sides of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LandCovered {
    pub before_km2: f64,
    pub after_km2: f64,
    /// Whether terrain is missing near a relay, so that more may be covered.
    pub has_gaps: bool,
}

/// A plan that takes no links from terrain says nothing of the ground between its nodes.
fn area(plan: &Plan) -> Option<Area> {
    Some(Area::around(plan.positions().filter(|_| plan.links.source != LinkSource::Observed))?.grown(SURROUNDINGS))
}

impl ServedArea {
    pub fn terrain_needed(plan: &Plan) -> TileSet {
        let mut tiles = Network::tiles_needed(plan);
        let near = plan.positions().filter(|_| plan.links.needs_terrain());
        for more in near.filter_map(|site| TileSet::area(&Area::at(site).grown(SURROUNDINGS)).ok()) {
            tiles.add(&more);
        }
        tiles
    }

    /// `None` if no ground is known to be served.
    pub fn of(network: &Network, progress: &Progress) -> Result<Option<Self>> {
        let Some(raster) = area(&network.plan).map(|area| Raster::with_cells(area, CELLS)) else { return Ok(None) };
        let served = Self::on_raster(network, raster, &mut FootprintCache::uncached(), progress)?;
        Ok(Some(served).filter(|served| served.servers.iter().any(|&count| count > 0)))
    }

    /// The same, but also `None` if there are gaps.
    pub fn without_gaps(network: &Network, progress: &Progress) -> Result<Option<Self>> {
        // That is one for certain, and it takes no sweep to see.
        if (0..network.nodes.len()).any(|node| network.nodes[node].settings.repeat && network.is_off_terrain(node)) {
            return Ok(None);
        }
        Ok(Self::of(network, progress)?.filter(|served| !served.has_gaps))
    }

    /// The land where a handheld hears some relay, before and after a change. `None` if no ground is known to be served.
    pub fn land_covered([before, after]: [&Network; 2], progress: &Progress) -> Result<Option<LandCovered>> {
        // Both on the cells round the plan that has more nodes, so that only a real change shows.
        let larger = if after.nodes.len() > before.nodes.len() { after } else { before };
        let has_ground = [before, after].iter().all(|network| network.plan.links.source != LinkSource::Observed);
        let Some(area) = area(&larger.plan).filter(|_| has_ground) else { return Ok(None) };
        let raster = Raster::with_cells(area, CELLS);
        let mut footprints = FootprintCache::default();
        let before = Self::on_raster(before, raster, &mut footprints, progress)?;
        let after = Self::on_raster(after, raster, &mut footprints, progress)?;
        let land = LandCovered {
            before_km2: before.km2(),
            after_km2: after.km2(),
            has_gaps: before.has_gaps || after.has_gaps,
        };
        Ok(Some(land).filter(|land| land.before_km2 > 0.0 || land.after_km2 > 0.0))
    }

    fn km2(&self) -> f64 {
        let covered = self.servers.iter().enumerate().filter(|(_, servers)| **servers > 0);
        covered.fold(0.0, |km2, (cell, _)| km2 + self.raster.cell_km2(cell))
    }

    fn on_raster(
        network: &Network,
        raster: Raster,
        footprints: &mut FootprintCache,
        progress: &Progress,
    ) -> Result<Self> {
        let mut served = vec![Vec::new(); network.nodes.len()];
        let mut servers = vec![0; raster.cell_count()];
        let is_water = network.terrain.ground_over(&raster).is_water;
        let mut has_gaps = false;
        let relays = (0..network.nodes.len()).filter(|&node| network.nodes[node].settings.repeat);
        CoverageSweep::new(footprints, network, raster, progress).each_footprint(
            relays,
            |coverage, node, footprint| {
                let site = network.nodes[node].station.position;
                let is_near = |cell| site.is_some_and(|site| site.distance_to(raster.centre_of(cell)) < SURROUNDINGS);
                has_gaps = has_gaps || footprint.unknown_cells().any(is_near);
                let [budget, _] = coverage.budgets(node);
                let max_loss = if budget.compatible { OUT_OF_RANGE } else { 0 };
                let in_range = footprint.cells_under(max_loss);
                let margins = in_range
                    .map(|(cell, loss)| (cell as u32, budget.margin().0 as f32 - f32::from(loss) / STEPS_PER_DB));
                served[node] = margins.filter(|&(cell, margin)| margin > 0.0 && !is_water[cell as usize]).collect();
                for &(cell, _) in &served[node] {
                    servers[cell as usize] += 1;
                }
            },
        )?;
        Ok(Self { raster, served, servers, has_gaps })
    }

    /// The ground that would have no server left if each of these nodes were weaker by so much.
    pub fn km2_lost(&self, weakened: impl IntoIterator<Item = (usize, Db)>) -> f64 {
        let mut servers_lost = BTreeMap::<u32, u32>::new();
        for (node, by) in weakened {
            let lost = self.served[node].iter().filter(|(_, margin)| f64::from(*margin) <= by.0);
            for &(cell, _) in lost {
                *servers_lost.entry(cell).or_default() += 1;
            }
        }
        let unserved =
            servers_lost.into_iter().filter(|&(cell, servers_lost)| servers_lost == self.servers[cell as usize]);
        unserved.fold(0.0, |km2, (cell, _)| km2 + self.raster.cell_km2(cell as usize))
    }
}
