//! Does each repeater help or harm?
//!
//! The mesh is compared without and with it, on what the other nodes get. A large mesh cannot afford
//! that for each repeater alone. There, each round deals the repeaters into twenty random groups and
//! removes one group at a time; what a repeater's companions in its group are worth is then taken off.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::backbone::Backbone;
use super::compare::{Comparison, Side};
use super::coverage::ServedGround;
use super::run::MOST_TRIALS;
use super::sheet::{Named, Report, Sheet, Table, or_dash};
use super::{Estimate, Inquiry, WORK, count_of};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::meshcore::Role;
use crate::network::Network;
use crate::plan::{DutyAtStart, NodeId};
use crate::progress::Progress;
use crate::units::Db;

const GROUPS: usize = 20;
const ROUNDS: usize = 32;
/// With fewer, a rare event that happens not to occur passes for certainty.
const FEWEST_ROUNDS: usize = 8;

choice! {
    pub enum Verdict {
        Harms = ("harms", "Harms"),
        Mixed = ("mixed", "Adds area, costs delivery"),
        Needed = ("needed", "Needed"),
        Helps = ("helps", "Helps"),
        AddsArea = ("adds_area", "Adds area only"),
        Unclear = ("unclear", "No measurable effect"),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorthReport {
    pub trials: usize,
    /// How many repeaters were removed at a time.
    pub group_size: usize,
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

fn verdict(delivery: Option<Estimate>, area_km2: Option<f64>, connects: usize, among: usize) -> Verdict {
    // Among hundreds of repeaters, a plain 95% interval would condemn a dozen by chance.
    let is_below_zero = |sign: f64| delivery.is_some_and(|delivery| delivery.times(sign).at_best(among) < 0.0);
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
    let (ground, single_points) = (ServedGround::of(network, progress)?, backbone.single_points());
    let whole = Side::new(Arc::clone(network), inquiry.seed, progress)?.remembering();
    let mut rehearsal = Comparison::new([&whole, &whole]);
    rehearsal.run_until(FEWEST_ROUNDS, progress)?;
    let group_size = (repeaters.len() / GROUPS).max(1);
    let groups = repeaters.len().div_ceil(group_size);
    let affordable = 3 * WORK / 2 * FEWEST_ROUNDS as u64 / rehearsal.receptions() / groups as u64;
    let trials = inquiry.trials.unwrap_or((affordable as usize).clamp(FEWEST_ROUNDS, MOST_TRIALS));
    let (rounds, each) = (trials.min(ROUNDS), (trials / ROUNDS).max(1));

    let standing = |&index: &usize| {
        let stranded = single_points.contains(&index).then(|| backbone.stranded_in(&backbone.without_nodes([index])));
        let area_km2 = ground.as_ref().map(|ground| ground.km2_lost([(index, Db(f64::INFINITY))]));
        (Named::of(&network.plan, index), area_km2, stranded.map_or(0, |nodes| nodes.len()))
    };
    let (standings, mut samples): (Vec<_>, Vec<Vec<Gains>>) =
        (repeaters.par_iter().map(standing).collect(), Vec::new());
    progress.begin("Trying the mesh without each repeater", rounds * each * groups);
    loop {
        let ids: Vec<NodeId> = standings.iter().map(|(node, ..)| node.id).collect();
        samples.push(round(&whole, &ids, group_size, samples.len() * each..(samples.len() + 1) * each, inquiry)?);
        let judge = |(place, (node, area_km2, connects)): (usize, &(Named, Option<f64>, usize))| {
            let [delivery, airtime_s] = [0, 1].map(|figure| {
                Estimate::of_mean(
                    samples.iter().filter_map(|round| round[place][figure]).collect::<Vec<_>>().into_iter(),
                )
            });
            let verdict = verdict(delivery.filter(|_| samples.len() >= FEWEST_ROUNDS), *area_km2, *connects, ids.len());
            Worth { node: node.clone(), verdict, delivery, airtime_s, area_km2: *area_km2, connects: *connects }
        };
        let mut repeaters: Vec<_> = standings.iter().enumerate().map(judge).collect();
        let delivery = |worth: &Worth| worth.delivery.map_or(0.0, |delivery| delivery.mean);
        repeaters.sort_by(|a, b| (a.verdict.index().cmp(&b.verdict.index())).then(delivery(a).total_cmp(&delivery(b))));
        let report = WorthReport { trials: samples.len() * each, group_size, repeaters };
        if samples.len() == rounds {
            return Ok(report);
        }
        (inquiry.on_draft)(report.sheet());
    }
}

/// In delivery, and in seconds of airtime.
type Gains = [Option<f64>; 2];

/// What each of `repeaters` adds to the whole mesh, going by these trials.
fn round(
    whole: &Side,
    repeaters: &[NodeId],
    group_size: usize,
    trials: Range<usize>,
    inquiry: &Inquiry<'_>,
) -> Result<Vec<Gains>> {
    let (deal, mut places) = (Key::for_trial(inquiry.seed, trials.start as u64), Vec::from_iter(0..repeaters.len()));
    places.sort_by_key(|&place| deal.with(repeaters[place].0.into()));
    let try_without = |group: &[usize]| {
        // Its own steps are not the study's, and one network is soon built.
        let network = Inquiry { progress: &Progress::default(), ..*inquiry }.edited(&whole.network, |plan| {
            plan.remove_nodes(&group.iter().map(|&place| repeaters[place]).collect());
            // Pilot trials would cost more than the trial itself, to find again that no duty limit binds.
            if trials.len() == 1 && whole.scenario.duty_bound.is_empty() {
                plan.trial.duty_at_start = DutyAtStart::Full;
            }
        })?;
        let without = Side::new(network, inquiry.seed, inquiry.progress)?;
        let mut comparison = Comparison::new([&without, whole]).starting_at(trials.start);
        comparison.run_until(trials.len(), inquiry.progress)?;
        let report = comparison.report();
        Ok([report.delivery, report.airtime_s].map(|change| Some(change?.gain.mean)))
    };
    let by_group: Vec<Gains> = places.par_chunks(group_size).map(try_without).collect::<Result<_>>()?;
    let totals = [0, 1].map(|figure| by_group.iter().filter_map(|gains| gains[figure]).sum::<f64>());
    let mut gains = vec![Gains::default(); repeaters.len()];
    for (group, together) in places.chunks(group_size).zip(by_group) {
        // The rest of the group is this share of all the other repeaters.
        let rest = (group.len() - 1) as f64 / (repeaters.len() - 1).max(1) as f64;
        let own = [0, 1].map(|figure| Some((together[figure]? - rest * totals[figure]) / (1.0 - rest)));
        group.iter().for_each(|&place| gains[place] = own);
    }
    Ok(gains)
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
                "Each is judged with the others in place: two that back each other up can both look spare.".into(),
            ],
            tables: vec![Table::new("What each repeater adds", headers, 2, rows)],
            node_points: Some(("delivery that it adds", points)),
            ..Sheet::default()
        }
    }
}
