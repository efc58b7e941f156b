//! Power, duty and band edges.

use super::{Findings, Kind};
use crate::network::ResolvedNode;
use crate::radio::Band;

impl Findings<'_> {
    pub(super) fn legal(&mut self) {
        let nodes = &self.network.nodes;
        let anywhere = self.network.plan.positions().next();
        let band = |node: &ResolvedNode| Band::at(node.node.position.or(anywhere), node.settings.frequency_mhz);
        let excess_db = |index: usize| {
            let node = &nodes[index];
            band(node).map_or(0.0, |band| {
                (node.station.eirp() - band.most_eirp(&node.station.modem, node.settings.gain_dbi)).0
            })
        };
        let worst = (0..nodes.len()).map(excess_db).fold(0.0, f64::max);
        self.add_for_nodes(
            Kind::OverPower,
            |index| excess_db(index) > 0.02,
            ["radiates more than its band allows", "radiate more than their band allows"],
            &format!("Lower the power (set tx) or the antenna gain; the worst is {worst:.1} dB over."),
        );
        let broken_limit = |index: usize| {
            band(&nodes[index])?.duty_percent.filter(|&legal| nodes[index].settings.duty_limit_percent() > legal)
        };
        let legal = (0..nodes.len()).filter_map(broken_limit).fold(100.0, f64::min);
        let command = if legal >= 1.0 {
            format!("set dutycycle {legal}")
        } else {
            "which is less than the firmware takes".into()
        };
        self.add_for_nodes(
            Kind::OverDuty,
            |index| broken_limit(index).is_some(),
            ["may transmit for longer than its band allows", "may transmit for longer than their band allows"],
            &format!("Lower the duty limit to {legal}% ({command})."),
        );
        self.add_for_nodes(
            Kind::BandEdge,
            |index| band(&nodes[index]).is_some_and(|band| !band.holds(&nodes[index].station.modem)),
            ["has a channel that crosses the edge of its band", "have a channel that crosses the edge of its band"],
            "Narrow the bandwidth, or move the frequency inwards.",
        );
    }
}
