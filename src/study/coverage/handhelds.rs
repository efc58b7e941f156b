//! The plan's default companion, in every cell of a raster.

use crate::choice::Choice;
use crate::geo::Raster;
use crate::meshcore::Role;
use crate::network::{LocalCorrection, Network, Station};
use crate::plan::{Nearby, NodeSettings};
use crate::propagation::Sweep;
use crate::terrain::Cover;
use crate::units::Db;

/// The plan's default companion, as it would be in each cell of a raster.
pub struct Handhelds {
    /// With nothing that depends on its place.
    pub station: Station,
    settings: NodeSettings,
    raster: Raster,
    /// For each cell, what readings near by show; empty if there are none.
    nearby: Vec<Nearby>,
    transfer: LocalCorrection,
}

impl Handhelds {
    pub fn new(network: &Network, raster: Raster) -> Self {
        let plan = &network.plan;
        let settings = network.plan.default_settings(Role::Companion);
        let station = network.station(&settings, None);
        let nearby = if settings.site_loss_db.is_none() { plan.local_errors.over(&raster) } else { Vec::new() };
        Self { transfer: LocalCorrection::to(plan, &station), station, settings, raster, nearby }
    }

    /// From `site` to the cells of `raster`; `None` if it is unplaced.
    pub fn sweep_from(&self, network: &Network, site: &Station, raster: Raster) -> Option<Sweep> {
        Some(Sweep {
            model: network.plan.links.model(),
            frequency_mhz: site.path_frequency_mhz(&self.station),
            site: site.terminal(&network.terrain)?,
            cell_height: self.station.height,
            cell_clutter: self.settings.clutter,
            range: network.plan.links.signal_range(),
            raster,
        })
    }

    pub fn have_local_errors(&self) -> bool {
        !self.nearby.is_empty()
    }

    /// What calibration adds to every path that ends in `cell`, in dB.
    pub fn local_loss(&self, cell: usize) -> f32 {
        let Some(&nearby) = self.nearby.get(cell) else { return 0.0 };
        let (loss, _) = self.transfer.apply(nearby, self.station.doubt);
        loss.0 as f32
    }

    /// Gives the doubt of the handheld in a cell.
    pub fn doubts(&self, network: &Network) -> impl Fn(usize) -> Db + Sync {
        let amid = |&cover| Station::in_cover(&network.plan, &self.settings, Some(cover), true);
        let by_cover: Vec<Station> = Cover::ALL.iter().map(amid).collect();
        let covers = network.terrain.cover().over(&self.raster);
        move |cell| {
            let cover = covers.as_ref().and_then(|covers| covers[cell]);
            let station = cover.map_or(&self.station, |cover| &by_cover[cover.index()]);
            self.nearby.get(cell).map_or(station.doubt, |&nearby| self.transfer.apply(nearby, station.doubt).1)
        }
    }
}
