//! Power, duty and band edges.

use super::{Findings, Kind};
use crate::choice::Choice;
use crate::meshcore::{Firmware, console};
use crate::network::ResolvedNode;
use crate::plan::{NodeKey, Origin};
use crate::radio::Band;

fn duty_fix(legal_percent: f64) -> String {
    let [portable, latest] = [None, Some(Firmware::V1_17)].map(|firmware| console::set_duty(legal_percent, firmware));
    let how = if portable.since < latest.since {
        format!("\"{}\" on any firmware, or \"{}\" from {}", portable.text, latest.text, latest.since.name())
    } else {
        format!("\"{}\", which only firmware {} and later keeps over a reboot", latest.text, latest.since.name())
    };
    format!("Lower the duty limit to {legal_percent}% with {how}.")
}

impl Findings<'_> {
    pub(super) fn legal(&mut self) {
        let nodes = &self.network.nodes;
        let anywhere = self.network.plan.positions().next();
        let band = |node: &ResolvedNode| Band::at(node.node.position.or(anywhere), node.settings.frequency_mhz);
        let excess = |index: usize| {
            let node = &nodes[index];
            band(node)?.excess_power(&node.station.modem, node.settings.eirp(), node.settings.gain_dbi)
        };
        let worst = (0..nodes.len()).filter_map(excess).fold(0.0, |worst, excess| excess.0.max(worst));
        self.add_for_nodes(
            Kind::OverPower,
            "over the legal power",
            |index| excess(index).is_some(),
            ["radiates more than its band allows", "radiate more than their band allows"],
            &format!("Lower the power or the antenna gain; the worst is {worst:.1} dB over."),
        );
        let broken_limit = |index: usize| {
            band(&nodes[index])?.duty_percent.filter(|&legal| nodes[index].settings.duty_limit_percent() > legal)
        };
        let plan = &self.network.plan;
        let is_assumed = |index: usize| plan.origin_of(&nodes[index].node, NodeKey::Duty) == Origin::Assumed;
        let mut limits: Vec<f64> = (0..nodes.len()).filter_map(broken_limit).collect();
        limits.sort_by(f64::total_cmp);
        limits.dedup();
        for legal in limits {
            let fix = duty_fix(legal);
            self.add_for_nodes(
                Kind::OverDuty,
                "set over the legal airtime",
                |index| broken_limit(index) == Some(legal) && !is_assumed(index),
                ["may transmit for longer than its band allows", "may transmit for longer than their band allows"],
                &fix,
            );
            self.add_for_nodes(
                Kind::OverDuty,
                "may be set over the legal airtime",
                |index| broken_limit(index) == Some(legal) && is_assumed(index),
                [
                    "is assumed to have the firmware's duty limit of 50%, which is more than its band allows",
                    "are assumed to have the firmware's duty limit of 50%, which is more than their band allows",
                ],
                &format!("Check with \"get af\", where 1 means 50%. {fix} Then enter the limit in the plan."),
            );
        }
        self.add_for_nodes(
            Kind::BandEdge,
            "over the edge of the band",
            |index| band(&nodes[index]).is_some_and(|band| !band.holds(&nodes[index].station.modem)),
            ["has a channel that crosses the edge of its band", "have a channel that crosses the edge of its band"],
            "Narrow the bandwidth, or move the frequency inwards.",
        );
    }
}
