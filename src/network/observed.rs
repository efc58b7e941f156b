//! Observed links as signals, moved by the predicted effect of any antenna that has changed since.

use super::{Budget, Evidence, Network, NodeIndex, Signal, Station};
use crate::plan::ObservedLink;
use crate::propagation::Paths;
use crate::units::Db;

impl Network {
    /// `ends` are the link's sender and listener.
    pub(super) fn observed_signal(&self, link: &ObservedLink, ends: [usize; 2]) -> Signal {
        let floor = self.nodes[ends[1]].station.modem.snr_floor();
        let gain = self.gain_since_observed(ends);
        let snr = link.snr(floor) + gain;
        let observed = Signal {
            from: NodeIndex::new(ends[0]),
            to: NodeIndex::new(ends[1]),
            snr_db: snr.0 as f32,
            min_snr_db: snr.0 as f32,
            margin_db: (snr - floor).0 as f32,
            evidence: Evidence::Observed,
            compatible: true,
        };
        if gain.0 >= 0.0 || snr >= floor {
            return observed;
        }
        // The observation no longer proves a link.
        let margin_db = (snr - floor - self.plan.links.fade_allowance_db).0 as f32;
        Signal { min_snr_db: f32::NEG_INFINITY, margin_db, evidence: Evidence::Terrain, ..observed }
    }

    /// Where the path cannot be predicted, only the power and the antennas' gains count.
    pub(crate) fn gain_since_observed(&self, ends: [usize; 2]) -> Db {
        let nodes = ends.map(|end| &self.nodes[end]);
        if nodes.iter().all(|resolved| resolved.node.as_observed.is_empty()) {
            return Db(0.0);
        }
        let now = nodes.map(|resolved| resolved.station);
        let then = nodes.map(|resolved| match self.plan.settings_as_observed(&resolved.node) {
            Some(settings) => Station::of_node(&self.plan, &self.terrain, &resolved.node, &settings),
            None => resolved.station,
        });
        let mut paths = Paths::new(self.plan.links.model(), &self.terrain);
        let mut loss = |[sender, listener]: &[Station; 2]| {
            let [from, to] = [sender.terminal(&self.terrain)?, listener.terminal(&self.terrain)?];
            paths
                .loss(sender.path_frequency_mhz(listener), &from, &to, Db(f64::INFINITY))
                .filter(|loss| loss.0.is_finite())
        };
        let (loss_now, loss_then) = loss(&now).zip(loss(&then)).unwrap_or_default();
        let received =
            |[sender, listener]: &[Station; 2], loss| Budget::new(sender, listener, loss, &self.plan.links).received();
        received(&now, loss_now) - received(&then, loss_then)
    }
}
