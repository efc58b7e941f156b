//! Does each repeater help or harm?
//!
//! The mesh is compared without and with it, on what the other nodes get.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::backbone::Backbone;
use super::compare::{Comparison, Side};
use super::coverage::Service;
use super::run::MOST_TRIALS;
use super::sheet::{Named, Report, Sheet, Table, or_dash};
use super::{Estimate, Inquiry, WORK, count_of};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::NodeId;
use crate::progress::Progress;
use crate::units::Db;

const ROUGH_TRIALS: usize = 2;
/// With fewer, a rare event that happens not to occur passes for certainty.
const TELLING_TRIALS: usize = 8;

choice! {
    pub enum Verdict {
        Needed = ("needed", "Needed"),
        Helps = ("helps", "Helps"),
        Harms = ("harms", "Harms"),
        Mixed = ("mixed", "Adds area, costs delivery"),
        AddsArea = ("adds_area", "Adds area only"),
        Unclear = ("unclear", "No measurable effect"),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorthReport {
    pub trials: usize,
    pub repeaters: Vec<Worth>,
}

/// What the mesh has with the repeater, less what it has without.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Worth {
    #[serde(flatten)]
    pub node: Named,
    pub verdict: Verdict,
    pub delivery: Option<Estimate>,
    pub airtime_s: Option<Estimate>,
    pub area_km2: Option<f64>,
    /// How many nodes have no two-way path to the mesh without it.
    pub connects: usize,
}

fn verdict(delivery: Option<Estimate>, area_km2: Option<f64>, connects: usize) -> Verdict {
    // Among hundreds of repeaters, a plain 95% interval would condemn a dozen by chance.
    let is_below_zero = |sign: f64| delivery.is_some_and(|delivery| delivery.times(sign).at_best() < 0.0);
    match (is_below_zero(-1.0), is_below_zero(1.0), area_km2.is_some_and(|area| area > 0.0)) {
        _ if connects > 0 => Verdict::Needed,
        (true, ..) => Verdict::Helps,
        (_, true, true) => Verdict::Mixed,
        (_, true, false) => Verdict::Harms,
        (.., true) => Verdict::AddsArea,
        _ => Verdict::Unclear,
    }
}

/// Of these repeaters, or of all if none is named. The fewer, the sharper the answer.
pub fn worth(network: &Arc<Network>, only: &[NodeId], inquiry: &Inquiry<'_>) -> Result<WorthReport> {
    let is_asked = |&index: &usize| {
        let node = &network.nodes[index].node;
        node.role == Role::Repeater && (only.is_empty() || only.contains(&node.id))
    };
    let repeaters: Vec<usize> = (0..network.nodes.len()).filter(is_asked).collect();
    if repeaters.is_empty() {
        return Err(Error::BadInput("there is no repeater to judge".into()));
    }
    let (progress, backbone) = (inquiry.progress, Backbone::of(network));
    let (service, single_points) = (Service::of(network, progress)?, backbone.single_points());
    let whole = Side::new(Arc::clone(network), inquiry.seed, progress)?.remembering();
    let mut rehearsal = Comparison::new([&whole, &whole]);
    rehearsal.run_until(TELLING_TRIALS, progress)?;
    let affordable = 2 * WORK * TELLING_TRIALS as u64 / rehearsal.receptions() / repeaters.len() as u64;
    let trials = inquiry.trials.unwrap_or((affordable as usize).clamp(TELLING_TRIALS, MOST_TRIALS));

    let judge = |index: usize, trials: usize| {
        // Its own steps are not the study's, and one repeater is soon done.
        let (node, quiet) = (Named::of(&network.plan, index), Progress::default());
        let without =
            Inquiry { progress: &quiet, ..*inquiry }.edited(network, |plan| plan.remove_nodes(&[node.id].into()))?;
        let without = Side::new(without, inquiry.seed, progress)?;
        let mut comparison = Comparison::new([&without, &whole]);
        comparison.run_until(trials, progress)?;
        let stranded = single_points.contains(&index).then(|| backbone.stranded_in(&backbone.without_nodes([index])));
        let (report, connects) = (comparison.report(), stranded.map_or(0, |nodes| nodes.len()));
        let area_km2 = service.as_ref().map(|service| service.km2_lost([(index, Db(f64::INFINITY))]));
        Ok(Worth {
            node,
            verdict: verdict(report.delivery_difference.filter(|_| trials >= TELLING_TRIALS), area_km2, connects),
            delivery: report.delivery_difference,
            airtime_s: report.airtime_s.map(|airtime| airtime.gain),
            area_km2,
            connects,
        })
    };
    let pass = |trials: usize| {
        progress.begin("Trying the mesh without each repeater", trials * repeaters.len());
        let mut repeaters = repeaters.par_iter().map(|&index| judge(index, trials)).collect::<Result<Vec<_>>>()?;
        let delivery = |worth: &Worth| worth.delivery.map_or(0.0, |delivery| delivery.mean);
        repeaters.sort_by(|a, b| delivery(a).total_cmp(&delivery(b)));
        Ok::<_, Error>(WorthReport { trials, repeaters })
    };
    if inquiry.trials.is_none() {
        (inquiry.on_draft)(pass(ROUGH_TRIALS.max(trials / 16))?.sheet());
    }
    pass(trials)
}

impl Report for WorthReport {
    fn sheet(&self) -> Sheet {
        let counts = Verdict::ALL.iter().filter_map(|&verdict| {
            let count = self.repeaters.iter().filter(|worth| worth.verdict == verdict).count();
            (count > 0).then(|| format!("{}: {count}.", verdict.label()))
        });
        let rows = self.repeaters.iter().map(|worth| {
            let cells = [
                worth.node.name.clone(),
                worth.verdict.label().into(),
                or_dash(worth.delivery.map(|delivery| delivery.as_points())),
                or_dash(worth.airtime_s.map(|airtime| airtime.signed())),
                or_dash(worth.area_km2.map(|area| format!("{area:.0}"))),
                worth.connects.to_string(),
            ];
            (vec![worth.node.id], cells)
        });
        let headers = ["Repeater", "Verdict", "Delivery, points", "Airtime, s", "Its own km²", "Connects"];
        let is_clear = |worth: &Worth| !matches!(worth.verdict, Verdict::Unclear | Verdict::AddsArea);
        let points =
            |worth: &Worth| Some((worth.node.id, if is_clear(worth) { 100.0 * worth.delivery?.mean } else { 0.0 }));
        let mut points: Vec<_> = self.repeaters.iter().filter_map(points).collect();
        points.sort_by_key(|(id, _)| *id);
        Sheet {
            headline: match &self.repeaters[..] {
                [only] => format!("{}: {}.", only.node.name, only.verdict.label().to_lowercase()),
                _ => counts.collect::<Vec<_>>().join(" "),
            },
            notes: vec![
                format!(
                    "What each adds for the other nodes, from {} each. Ask about fewer for a sharper answer.",
                    count_of(self.trials, "paired trial")
                ),
                "Each is judged with all the others in place: two that back each other up can both look spare.".into(),
            ],
            tables: vec![Table::new("What each repeater adds", headers, 2, rows)],
            node_points: Some(("delivery that it adds", points)),
            ..Sheet::default()
        }
    }
}
