//! Places and signals at one moment of a trial, which differ from the network's while nodes move.

use super::Trial;
use crate::geo::LatLon;
use crate::network::{Budget, Evidence};
use crate::sim::Transmission;
use crate::units::{Db, Metres, Time};

/// A frame's way to one listener, before fading.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub snr: Db,
    pub distance: Option<Metres>,
    /// `None` on an observed link.
    pub budget: Option<Budget>,
}

impl Trial {
    /// An assumed handheld is where its repeater is.
    pub fn position_at(&self, node: u32, at: Time) -> Option<LatLon> {
        self.network.station_at(self.place_of(node), self.clock(at)).position
    }

    /// `None` where the strength is assumed, or too faint to have been kept.
    pub(super) fn way(&self, frame: &Transmission, listener: u32) -> Option<Way> {
        let (network, [from, to]) = (&self.network, [frame.sender, listener].map(|node| node as usize));
        if self.is_assumed(frame.sender) || self.is_assumed(listener) {
            return None;
        }
        let (snr, is_predicted, seconds) = if network.moves(from) || network.moves(to) {
            let (since, power) = self.scenario.moving_signal(frame.sender, listener, frame.start)?;
            (Db::from_ratio(power.into()) + network.nodes[to].station.modem.snr_floor(), true, since.seconds())
        } else {
            network
                .signal(from, to)
                .map(|signal| (Db(signal.snr_db.into()), signal.evidence == Evidence::Terrain, 0.0))?
        };
        let [sender, listener] = [from, to].map(|index| network.station_at(index, seconds));
        let still = network.budget(from, to, Db(0.0));
        let lossless = Budget {
            shadowing_db: still.shadowing_db,
            ..Budget::new(&sender, &listener, Db(0.0), still.fade_allowance_db)
        };
        Some(Way {
            snr,
            distance: sender.position.zip(listener.position).map(|(here, there)| here.distance_to(there)),
            budget: is_predicted.then(|| Budget { path_loss_db: lossless.snr() - snr, ..lossless }),
        })
    }
}
