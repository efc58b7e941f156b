//! Where a real packet went and where the model sends it, as figures and in words.

use std::sync::Arc;

use serde::Serialize;

use super::Topology;
use crate::choice::{Choice, choice};
use crate::meshcore::wire::PayloadType;
use crate::plan::Plan;
use crate::study::proposal::Proposal;
use crate::study::sheet::{Figure, Lines, Report, Shares, Sheet, Table, Tone};
use crate::study::stats::Estimate;
use crate::study::wording::Named;
use crate::study::wording::figures::{compact, or_dash, percent};
use crate::text::count_of;

/// If the silent observers all miss it in no more of the trials than this, chance does not explain their silence.
const CHANCE_SHARE: f64 = 0.15;

choice! {
    /// What an observer's reports say about the replayed packet.
    pub enum ObserverClass {
        Heard = ("heard", "Heard it"),
        Busy = ("busy", "Busy with another packet"),
        Silent = ("silent", "Silent, though working"),
        Unknown = ("unknown", "Silent, perhaps off"),
    }
}

choice! {
    /// How one hop compares between the observed paths and the model.
    pub enum HopClass {
        Proven = ("proven", "Proven"),
        Unmodelled = ("unmodelled", "Proven, not in the model"),
        Refuted = ("refuted", "Refuted"),
        Unconfirmed = ("unconfirmed", "Another way to a proven node"),
        Unconfirmable = ("unconfirmable", "Unconfirmable"),
    }
}

/// The answer of `replay`: a real flood beside many simulated ones.
#[derive(Clone, Debug, Serialize)]
pub struct ReplayReport {
    pub hash: String,
    pub kind: PayloadType,
    pub heard_at: jiff::Timestamp,
    pub sender: Named,
    pub topology: Topology,
    pub trials: usize,
    pub nodes: usize,
    /// The plan's that were not alive then.
    pub nodes_dropped: usize,
    pub nodes_inferred: usize,
    pub stand_ins: usize,
    /// The share of hops made by unlisted relays, if it is enough to cast doubt on one-byte hashes.
    pub unlisted_share: Option<f64>,
    pub surrounding_packets: usize,
    /// In nodes: those on observed paths, those that a trial reaches, and those by ways that no silent observer contradicts.
    pub proven_reach: usize,
    pub raw_reach: Estimate,
    pub constrained_reach: Estimate,
    /// Of the observers that heard it, the share that one trial reaches, and that any does.
    pub recall: Option<Estimate>,
    pub union_recall: Option<f64>,
    /// Of the observers in service that did not report it, the share that one trial reaches.
    pub over_prediction: Option<Estimate>,
    /// The share of trials in which every working, silent observer misses it.
    pub silence_share: Option<Estimate>,
    pub observed: Spread,
    pub simulated: Spread,
    /// The silent observers in reach of a node that certainly sent it.
    pub frontier: Vec<Named>,
    pub observers: Vec<ObserverRow>,
    pub hops: Vec<HopRow>,
    #[serde(skip)]
    pub plan: Arc<Plan>,
    /// To open that plan in place of the one that was asked about.
    #[serde(skip)]
    pub(super) proposal: Proposal,
}

/// How deep and how wide a flood went.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    /// The relays that the first copy had passed, at the placed observers that really heard it.
    pub median_hops: Option<f64>,
    /// The share of the observers in service that got it.
    pub observers_reached: Option<f64>,
}

impl Spread {
    pub fn cells(&self) -> [String; 2] {
        [or_dash(self.median_hops), or_dash(self.observers_reached.map(percent))]
    }
}

/// One observer, with how often the simulated flood reaches it.
#[derive(Clone, Debug, Serialize)]
pub struct ObserverRow {
    #[serde(flatten)]
    pub node: Named,
    pub class: ObserverClass,
    pub reached_share: f64,
}

/// One hop that was observed or predicted.
#[derive(Clone, Debug, Serialize)]
pub struct HopRow {
    pub from: Named,
    pub to: Named,
    pub class: HopClass,
    /// The share of trials in which the listener's first copy came this way.
    pub first_copy_share: f64,
}

impl ReplayReport {
    fn figures(&self) -> Vec<Figure> {
        let proven = Figure::new("Proven at", self.proven_reach.to_string(), "nodes")
            .with_help("The nodes on the paths that observers reported. It may have reached many more.");
        let simulated = Figure::new("Simulated", compact(self.raw_reach.mean), "nodes reached").with_help(self.reach());
        let observers = self.observed.observers_reached.zip(self.simulated.observers_reached).map(|(real, model)| {
            Figure::new("Observers", percent(real), format!("simulated {}", percent(model)))
                .with_help("The share of the working observers that reported it, and that a trial reaches.")
        });
        [proven, simulated].into_iter().chain(observers).collect()
    }

    fn reach(&self) -> String {
        format!(
            "A trial reaches {} nodes, or {} by ways that no silent observer contradicts.",
            self.raw_reach, self.constrained_reach
        )
    }

    fn notes(&self) -> Vec<String> {
        let verdict = self.silence_share.map(|share| {
            let reading = if share.mean <= CHANCE_SHARE {
                "so it spread less than the model says"
            } else {
                "so their silence may be chance"
            };
            format!(
                "The working observers that did not report it all miss it in {} of trials, {reading}.",
                percent(share.mean)
            )
        });
        let recall = self.recall.zip(self.union_recall).map(|(one, any)| {
            let caveat = if self.topology == Topology::Plan {
                ""
            } else {
                " That is with the proven hops given, so it is no test of the terrain model."
            };
            format!(
                "Of the observers that heard it, one trial reaches {} and some trial {}.{caveat}",
                one.as_percent(),
                percent(any)
            )
        });
        let depth = self.observed.median_hops.zip(self.simulated.median_hops).map(|(real, model)| {
            format!("It reached the placed observers after a median {real} hops, and in the model after {model}.")
        });
        let width = self.observed.observers_reached.zip(self.simulated.observers_reached).map(|(real, model)| {
            format!("{} of the observers reported it, and the model reaches {}.", percent(real), percent(model))
        });
        let notes = [
            Some(self.reach()),
            depth,
            width,
            verdict,
            (!self.frontier.is_empty())
                .then(|| format!("In reach of a node that sent it, and silent: {}.", Named::list(&self.frontier))),
            recall,
            self.over_prediction.map(|share| {
                format!("Of the observers that did not report it, one trial reaches {}.", share.as_percent())
            }),
            (self.nodes_inferred + self.stand_ins > 0).then(|| {
                let inferred = count_of(self.nodes_inferred, "relay");
                let stand_ins = count_of(self.stand_ins, "node");
                format!("{inferred} named from short hashes; {stand_ins} not identified, and so not on the map.")
            }),
            Some(format!(
                "{} among the {} alive at {} UTC, with {} within 30 s.",
                count_of(self.trials, "trial"),
                count_of(self.nodes, "node"),
                self.heard_at.strftime("%Y-%m-%d %H:%M:%S"),
                count_of(self.surrounding_packets, "other packet")
            )),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Report for ReplayReport {
    fn sheet(&self) -> Sheet {
        let lines = HopClass::ALL.iter().rev().map(|&class| {
            let tone = [Tone::Good, Tone::Doubtful, Tone::Bad, Tone::Faint, Tone::Faint][class.index()];
            let hops = self.hops.iter().filter(|hop| hop.class == class).map(|hop| [hop.from.id, hop.to.id]);
            Lines {
                is_dashed: matches!(class, HopClass::Refuted | HopClass::Unconfirmable),
                ..Lines::between(&self.plan, class.label(), tone, hops)
            }
        });
        let group = |class: &ObserverClass| {
            (
                class.label().to_owned(),
                self.observers.iter().filter(|row| row.class == *class).map(|row| row.node.id).collect(),
            )
        };
        let observers = self.observers.iter().map(|row| {
            (vec![row.node.id], [row.node.name.clone(), row.class.label().into(), percent(row.reached_share)])
        });
        let hops = self.hops.iter().map(|hop| {
            (
                vec![hop.from.id, hop.to.id],
                [hop.from.name.clone(), hop.to.name.clone(), hop.class.label().into(), percent(hop.first_copy_share)],
            )
        });
        let count =
            |&class: &ObserverClass| (class.label(), self.observers.iter().filter(|row| row.class == class).count());
        let doubt = self.unlisted_share.filter(|_| self.nodes_inferred + self.stand_ins > 0).map(|share| {
            format!("About {} of hops are by unlisted relays, so many relays here are named wrongly.", percent(share))
        });
        Sheet {
            headline: format!(
                "{} from {}: it is proven at {}, and reaches about {:.0} in the simulation.",
                self.kind.label(),
                self.sender.name,
                count_of(self.proven_reach, "node"),
                self.raw_reach.mean
            ),
            figures: self.figures(),
            shares: Shares::of_counts("What the observers say", ObserverClass::ALL.iter().map(count)),
            cautions: doubt.into_iter().collect(),
            notes: self.notes(),
            tables: vec![
                Table::new("Observers", ["Observer", "Evidence", "Reached in trials"], 2, observers),
                Table::new("Hops", ["From", "To", "Evidence", "First copy in trials"], 3, hops),
            ],
            node_groups: ObserverClass::ALL.iter().map(group).collect(),
            lines: lines.collect(),
            shown_plan: Some(Arc::clone(&self.plan)),
            proposal: Some(self.proposal.clone()),
            ..Sheet::default()
        }
    }
}
