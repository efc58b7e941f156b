//! What a search found, or has found so far.

use serde::Serialize;

use super::{Aim, Lever};

use super::policies::PolicyResult;
use crate::choice::Choice;
use crate::plan::ChannelModel;
use crate::study::proposal::Proposal;
use crate::study::proposal::changes::Script;
use crate::study::sheet::{Chart, Report, Series, Sheet, Table, command_table};
use crate::study::stats::{Change, Estimate};
use crate::study::trials::compare::{CompareReport, cells};
use crate::study::wording::Named;
use crate::study::wording::figures::or_dash;
use crate::text::count_of;
use crate::units::Db;

/// The standard deviation of the error that the hold-out adds to every link.
pub const PERTURBATION: Db = Db(3.0);

/// The answer of `tune`: the recommended changes, or why there are none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TuneReport {
    pub aim: Aim,
    /// Of the search.
    pub trials: usize,
    pub holdout: Option<Holdout>,
    /// Why nothing is recommended.
    pub objection: Option<String>,
    /// "Repeater: command", the most valuable first.
    pub commands: Vec<String>,
    pub changes: Vec<RankedChange>,
    /// If the changes are one rule for everybody.
    pub rule: Option<Rule>,
    pub runner_up: Option<RunnerUp>,
    pub repeaters: Vec<Script>,
    pub shortlists: Vec<Shortlist>,
    pub policies: Vec<PolicyResult>,
    /// Trials so far, and the delivery of the best settings at that point.
    pub convergence: Vec<(usize, Estimate)>,
    /// Whether some repeater was kept on, and at its power, because the ground that it serves is not known.
    pub is_coverage_unknown: bool,
    /// The repeaters whose power was left alone, because their board or their present power is not known.
    pub unknown_power: Vec<Named>,
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

/// What the changes do on trials that the search never saw.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Holdout {
    #[serde(flatten)]
    pub delivery: Change,
    pub other_model: ChannelModel,
    pub other_channel: Option<Change>,
    pub perturbed_links: Option<Change>,
    pub detail: CompareReport,
}

/// One recommended change to one repeater.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RankedChange {
    #[serde(flatten)]
    pub node: Named,
    pub lever: Lever,
    pub from: f64,
    pub to: f64,
    pub command: String,
    /// Towards the aim. It was measured while choosing, so it errs high.
    pub worth: Option<Estimate>,
    /// Whether it is what the rule for everybody asks.
    pub is_by_rule: bool,
}

/// The same commands for every repeater, but for a few.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rule {
    pub commands: Vec<String>,
    /// How many it would change without its exceptions.
    pub repeaters: usize,
    pub exceptions: Vec<Named>,
}

/// The short list or the rule, whichever gained less for its effort.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RunnerUp {
    pub is_rule: bool,
    /// Towards the aim.
    pub gain: Estimate,
}

/// What the first so many changes gain by themselves.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shortlist {
    pub changes: usize,
    pub gain: Estimate,
    pub is_within_limits: bool,
}

/// A figure that is lost in its noise would only invite a ranking.
fn measured(gain: Estimate, is_measurable: bool) -> String {
    if is_measurable { gain.as_points() } else { "within the noise".into() }
}

impl Rule {
    fn sentence(&self) -> String {
        let rule = format!("The rule, for {}: {}.", count_of(self.repeaters, "repeater"), self.commands.join(", "));
        if self.exceptions.is_empty() {
            return rule;
        }
        let names: Vec<_> = self.exceptions.iter().map(|node| node.name.as_str()).collect();
        format!("{rule} The exceptions are {}; each has its own lines under Commands.", names.join(", "))
    }
}

impl TuneReport {
    /// With nothing found yet.
    pub(super) fn new(aim: Aim) -> Self {
        Self {
            aim,
            trials: 0,
            holdout: None,
            objection: None,
            commands: Vec::new(),
            changes: Vec::new(),
            rule: None,
            runner_up: None,
            repeaters: Vec::new(),
            shortlists: Vec::new(),
            policies: Vec::new(),
            convergence: Vec::new(),
            is_coverage_unknown: false,
            unknown_power: Vec::new(),
            proposal: None,
        }
    }

    /// A gain towards the aim, with its unit.
    fn amount(&self, gain: Estimate) -> String {
        match self.aim {
            Aim::Delivery | Aim::Confirmations => format!("{} points", gain.as_points()),
            Aim::Airtime => format!("{}% of the airtime", gain.times(100.0)),
        }
    }

    /// The figure that was aimed at, and then delivery.
    fn outcome(&self, holdout: &Holdout) -> String {
        let delivery = holdout.delivery.as_percent();
        let aimed_at = match self.aim {
            Aim::Delivery => None,
            Aim::Confirmations => {
                holdout.detail.confirmed.map(|change| format!("Confirmations {}", change.as_percent()))
            }
            Aim::Airtime => holdout.detail.airtime_share().map(|change| format!("Airtime {}%", change.as_points())),
        };
        aimed_at.map_or_else(|| format!("Delivery {delivery}"), |figure| format!("{figure} and delivery {delivery}"))
    }

    fn effort(&self) -> String {
        match &self.rule {
            Some(rule) if rule.exceptions.is_empty() => "one rule for everybody".into(),
            Some(rule) => format!("one rule for everybody and {}", count_of(rule.exceptions.len(), "exception")),
            None => {
                format!("{} on {}", count_of(self.changes.len(), "change"), count_of(self.repeaters.len(), "repeater"))
            }
        }
    }

    /// `None` where it only compared the plan with itself.
    fn informative_holdout(&self) -> Option<&Holdout> {
        self.holdout
            .as_ref()
            .filter(|holdout| holdout.delivery.before != holdout.delivery.after || self.proposal.is_some())
    }

    fn headline(&self) -> String {
        match (&self.holdout, &self.objection, self.convergence.last()) {
            (_, Some(objection), _) => format!("Change nothing: {objection}."),
            (Some(holdout), ..) => format!("{}, with {}.", self.outcome(holdout), self.effort()),
            (_, _, last) => format!(
                "The best so far delivers {}, and the search goes on.",
                or_dash(last.map(|(_, delivery)| delivery.as_percent()))
            ),
        }
    }

    fn notes(&self) -> Vec<String> {
        let max_gain = self.shortlists.iter().map(|list| list.gain.mean).fold(0.0, f64::max);
        let gives_half = |list: &&Shortlist| list.gain.is_clear() && list.gain.mean >= max_gain / 2.0;
        let shorter = self.shortlists.iter().filter(gives_half).rfind(|list| list.changes < self.changes.len());
        let notes = [
            self.rule.as_ref().map(Rule::sentence),
            self.runner_up.filter(|other| self.proposal.is_some() && other.gain.is_clear()).map(|other| {
                let what = if other.is_rule { "rule for everybody" } else { "list of up to ten changes" };
                format!("The best {what} gained {}, which is less for its effort.", self.amount(other.gain))
            }),
            self.informative_holdout().map(|holdout| {
                format!("Judged on {} with redrawn traffic, which the search never saw.", count_of(holdout.detail.trials, "paired trial"))
            }),
            shorter.filter(|_| self.rule.is_none()).map(|list| {
                let caveat = if list.is_within_limits { "" } else { ", but break a limit without the rest" };
                format!("The first {} alone gain {}{caveat}.", count_of(list.changes, "change"), self.amount(list.gain))
            }),
            self.is_coverage_unknown.then(|| {
                "No repeater is turned off or down where the ground that it serves is not known. That needs its position and the terrain round it.".into()
            }),
            (!self.unknown_power.is_empty()).then(|| {
                format!(
                    "Power is left alone at {}. Read \"board\" and \"get tx\" there, and enter the board and the power at the socket.",
                    Named::list(&self.unknown_power)
                )
            }),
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
        [self.detail.overall_table("On fresh trials"), doubts]
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .collect()
    }
}

impl Report for TuneReport {
    fn sheet(&self) -> Sheet {
        let changes = self.changes.iter().filter(|change| !change.is_by_rule).map(|change| {
            let worth = change.worth.map(|worth| measured(worth, worth.is_clear_among(self.changes.len())));
            (vec![change.node.id], [change.node.name.clone(), change.command.clone(), or_dash(worth)])
        });
        let policies = self.policies.iter().map(|policy| {
            let latency = or_dash(policy.latency_p95_s.map(|seconds| format!("{seconds:.1}")));
            (Vec::new(), [policy.name.into(), measured(policy.gain, policy.is_measurable), latency])
        });
        let (commands, warnings) = command_table(&self.repeaters);
        let adopted = self.holdout.as_ref().filter(|_| self.proposal.is_some()).map(|holdout| &holdout.detail);
        let mut tables: Vec<_> = self.informative_holdout().into_iter().flat_map(Holdout::tables).collect();
        tables.push(Table::new("Changes", ["Repeater", "Change", "Delivery, points"], 2, changes));
        tables.push(commands);
        tables.extend(adopted.map(CompareReport::node_table));
        tables.push(Table::new("Rules of thumb", ["Rule", "Gain, points", "95% arrive within, s"], 1, policies));
        Sheet {
            headline: self.headline(),
            figures: adopted.map(CompareReport::figures).unwrap_or_default(),
            cautions: warnings,
            notes: self.notes(),
            charts: vec![Chart {
                title: "The search",
                across: "Trials",
                up: "Delivery, %",
                series: vec![Series::line(
                    "Delivery",
                    self.convergence.iter().map(|(trials, delivery)| (*trials as f64, delivery.times(100.0))),
                )],
                ..Chart::default()
            }],
            tables,
            node_points: adopted.and_then(CompareReport::node_points),
            proposal: self.proposal.clone(),
            ..Sheet::default()
        }
    }
}
