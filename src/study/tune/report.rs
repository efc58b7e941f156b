//! What a search found, or has found so far.

use serde::Serialize;

use super::Lever;
use super::holdout::PERTURBATION;
use super::policies::Raced;
use crate::choice::Choice;
use crate::plan::ChannelModel;
use crate::study::compare::{CompareReport, cells};
use crate::study::proposal::Proposal;
use crate::study::sheet::{Chart, Named, Report, Script, Series, Sheet, Table, or_dash};
use crate::study::{Change, Estimate, count_of};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TuneReport {
    /// Of the search.
    pub trials: usize,
    pub holdout: Option<Holdout>,
    /// Why nothing is recommended.
    pub objection: Option<String>,
    /// "Repeater: command", the most valuable first.
    pub commands: Vec<String>,
    pub changes: Vec<RankedChange>,
    pub repeaters: Vec<Script>,
    pub shortlists: Vec<Shortlist>,
    pub policies: Vec<Raced>,
    /// Trials so far, and the delivery of the best settings at that point.
    pub convergence: Vec<(usize, Estimate)>,
    pub is_coverage_unknown: bool,
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Holdout {
    #[serde(flatten)]
    pub delivery: Change,
    pub other_model: ChannelModel,
    pub other_channel: Option<Change>,
    pub perturbed_links: Option<Change>,
    pub detail: CompareReport,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RankedChange {
    #[serde(flatten)]
    pub node: Named,
    pub lever: Lever,
    pub from: f64,
    pub to: f64,
    /// In delivery. It was measured while choosing, so it errs high.
    pub worth: Option<Estimate>,
}

/// What the first so many changes gain by themselves.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shortlist {
    pub changes: usize,
    pub gain: Estimate,
    pub is_within_limits: bool,
}

impl TuneReport {
    /// `None` where it only compared the plan with itself.
    fn telling_holdout(&self) -> Option<&Holdout> {
        self.holdout
            .as_ref()
            .filter(|holdout| holdout.delivery.before != holdout.delivery.after || self.proposal.is_some())
    }

    fn headline(&self) -> String {
        match (&self.holdout, &self.objection, self.convergence.last()) {
            (_, Some(objection), _) => format!("Change nothing: {objection}."),
            (Some(holdout), ..) => format!(
                "Delivery {}, with {} on {}.",
                holdout.delivery.as_percent(),
                count_of(self.changes.len(), "change"),
                count_of(self.repeaters.len(), "repeater")
            ),
            (_, _, last) => format!(
                "Searching. The best so far delivers {}.",
                or_dash(last.map(|(_, delivery)| delivery.as_percent()))
            ),
        }
    }

    fn notes(&self) -> Vec<String> {
        let most = self.shortlists.iter().map(|list| list.gain.mean).fold(0.0, f64::max);
        let few =
            self.shortlists.iter().rfind(|list| list.gain.mean >= most / 2.0 && list.changes < self.changes.len());
        let uses = |lever| self.changes.iter().any(|change| change.lever == lever);
        let notes = [
            self.telling_holdout().map(|holdout| {
                format!("Judged on {} with redrawn traffic, which the search never saw.", count_of(holdout.detail.trials, "paired trial"))
            }),
            few.map(|list| {
                let caveat = if list.is_within_limits { "" } else { ", but break a limit without the rest" };
                format!("The first {} alone gain {}{caveat}.", count_of(list.changes, "change"), list.gain.as_points())
            }),
            (self.is_coverage_unknown && uses(Lever::Repeat)).then(|| {
                "Where terrain is missing, coverage was checked for the plan's nodes only. People near a repeater that is turned off may lose it.".into()
            }),
            uses(Lever::TxPower).then(|| "\"set tx\" is the chip's power. On a board with an amplifier, lower its value by as many dB instead.".into()),
            self.proposal.as_ref().map(|_| "The undo lines restore the plan's values. Check them with \"get\" before you change a repeater.".into()),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Holdout {
    fn tables(&self) -> Vec<Table> {
        let checks = [
            (format!("{} channel", self.other_model.label()), self.other_channel),
            (format!("Links off by {} dB", PERTURBATION.0), self.perturbed_links),
        ];
        let rows = checks.into_iter().filter_map(|(label, change)| Some((Vec::new(), cells(&label, change?, 100.0))));
        let doubts = Table::new("If the model is wrong", ["Delivery, %", "Before", "After", "Change"], 1, rows);
        [self.detail.overall_table("Hold-out"), doubts].into_iter().filter(|table| !table.rows.is_empty()).collect()
    }
}

impl Report for TuneReport {
    fn sheet(&self) -> Sheet {
        let changes = self.changes.iter().map(|change| {
            let worth = or_dash(change.worth.map(|worth| worth.as_points()));
            (vec![change.node.id], [change.node.name.clone(), change.lever.command(change.to), worth])
        });
        let policies = self.policies.iter().map(|policy| {
            (
                Vec::new(),
                [
                    policy.name.into(),
                    policy.gain.as_points(),
                    or_dash(policy.latency_p95_s.map(|seconds| format!("{seconds:.1}"))),
                ],
            )
        });
        let adopted = self.holdout.as_ref().filter(|_| self.proposal.is_some()).map(|holdout| &holdout.detail);
        let mut tables: Vec<_> = self.telling_holdout().into_iter().flat_map(Holdout::tables).collect();
        tables.push(Table::new("Changes, best first", ["Repeater", "Change", "Worth, points"], 2, changes));
        tables.push(Table::of_commands(&self.repeaters));
        tables.extend(adopted.map(CompareReport::node_table));
        tables.push(Table::new("Rules of thumb", ["Rule", "Gain, points", "95% arrive within, s"], 1, policies));
        Sheet {
            headline: self.headline(),
            notes: self.notes(),
            charts: vec![Chart {
                title: "The search",
                across: "Trials",
                up: "Delivery, %",
                is_logarithmic: false,
                series: vec![Series::line(
                    "Delivery",
                    self.convergence.iter().map(|(trials, delivery)| (*trials as f64, delivery.times(100.0))),
                )],
                marks: Vec::new(),
            }],
            tables,
            node_points: adopted.and_then(CompareReport::node_points),
            proposal: self.proposal.clone(),
            ..Sheet::default()
        }
    }
}
