//! Places and signals at one moment of a trial, which differ from the network's by the trial's draws and by movement.

use super::Trial;
use crate::geo::LatLon;
use crate::network::{Budget, Evidence, NodeIndex, Station, shadowing};
use crate::sim::Transmission;
use crate::units::{Db, Metres, Time};

/// A frame's signal at one listener, before fading.
#[derive(Clone, Copy)]
pub(super) struct MeanSignal {
    pub snr: Db,
    pub distance: Option<Metres>,
    /// `None` on an observed link.
    pub budget: Option<Budget>,
}

impl Trial {
    /// A handheld that is assumed beside a repeater is where that is.
    pub(crate) fn position_at(&self, node: NodeIndex, at: Time) -> Option<LatLon> {
        let host = self.spot_of(node).filter(|spot| spot.host.is_some()).and_then(|spot| spot.repeater);
        self.station_at(host.map_or(node, NodeIndex::new), self.clock(at)).position
    }

    fn station_at(&self, node: NodeIndex, seconds: f64) -> Station {
        self.spot_of(node).map_or_else(|| self.network.station_at(node.index(), seconds), |spot| spot.station)
    }

    /// `None` where the strength is assumed, or too faint to have been kept.
    pub(super) fn mean_signal(&self, frame: &Transmission, listener: NodeIndex) -> Option<MeanSignal> {
        let network = &self.network;
        let ends = [frame.sender, listener];
        let is_with_person = ends.iter().any(|&end| self.is_assumed(end));
        if is_with_person && !self.scenario.population.is_on_ground {
            return None;
        }
        let [from, to] = ends.map(|node| node.index());
        let is_settled = !is_with_person && !network.moves(from) && !network.moves(to);
        let planned = is_settled.then(|| network.signal(from, to)).flatten();
        let (snr, seconds) = match planned {
            Some(signal) if !self.scenario.meshes_vary() || !signal.compatible => (Db(signal.snr_db.into()), 0.0),
            _ => {
                let (since, power) = self.scenario.signal_at(&self.mesh, frame.sender, listener, frame.start)?;
                (Db::from_ratio(power.into()) + self.station_of(listener).modem.snr_floor(), since.seconds())
            }
        };
        let links = &network.plan.links;
        let ids = self.id_of(frame.sender).zip(self.id_of(listener));
        let [sender, listener] = ends.map(|node| self.station_at(node, seconds));
        let lossless = Budget {
            path_loss_db: Db(0.0),
            shadowing_db: ids.map_or(Db(0.0), |ids| shadowing(links, ids.into())),
            ..Budget::new(&sender, &listener, Db(0.0), links)
        };
        let is_predicted = planned.is_none_or(|signal| signal.evidence == Evidence::Terrain);
        Some(MeanSignal {
            snr,
            distance: sender.position.zip(listener.position).map(|(here, there)| here.distance_to(there)),
            budget: is_predicted.then(|| Budget { path_loss_db: lossless.snr() - snr, ..lossless }),
        })
    }
}
