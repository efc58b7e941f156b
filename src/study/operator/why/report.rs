//! What becomes of a direct message, as figures and in words.

use std::sync::Arc;

use serde::Serialize;

use super::Obstacle;
use crate::choice::Choice;
use crate::plan::Plan;
use crate::sim::Outcome;
use crate::study::sheet::{Figure, Lines, Pin, Report, Shares, Sheet, Table, Tone, TrialChoice};
use crate::study::stats::Estimate;
use crate::study::wording::Named;
use crate::study::wording::figures::{or_dash, percent};
use crate::text::count_of;

const HOPS_LISTED: usize = 20;
/// A message that is confirmed this often has no trouble worth a headline.
const SELDOM_FAILS: f64 = 0.99;

/// The answer of `why`: how often a direct message arrives, and where it is lost.
#[derive(Clone, Debug, Serialize)]
pub struct WhyReport {
    pub from: Named,
    pub to: Named,
    pub trials: usize,
    /// With all the app's tries.
    pub arrives: Estimate,
    pub confirmed: Estimate,
    pub tries: f64,
    /// Whether any chain of signals leads there, and back.
    pub has_way: [bool; 2],
    /// Where none does, the settings that break one.
    pub obstacles: Vec<Obstacle>,
    /// Shares of the messages that arrived.
    pub routes: Vec<CommonRoute>,
    /// Shares of the tries and replies that were lost.
    pub causes: Vec<Cause>,
    pub hops: Vec<HopLosses>,
    pub failed_trial: Option<u64>,
    #[serde(skip)]
    pub(super) choice: TrialChoice,
    #[serde(skip)]
    pub(super) plan: Arc<Plan>,
}

/// One route that the message takes, with its share of those that arrive.
#[derive(Clone, Debug, Serialize)]
pub struct CommonRoute {
    pub nodes: Vec<Named>,
    pub share: f64,
}

/// One cause of loss, with its share of the losses.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    pub cause: Outcome,
    pub is_reply: bool,
    pub share: f64,
}

/// The losses at one hop.
#[derive(Clone, Debug, Serialize)]
pub struct HopLosses {
    pub from: Named,
    pub to: Named,
    pub share: f64,
    /// The commonest there.
    pub cause: Outcome,
    pub culprit: Option<Named>,
    pub snr_db: Option<f64>,
}

impl WhyReport {
    /// The causes of the failed tries in a few kinds, the largest first; `None` if none was traced.
    fn shares(&self) -> Option<Shares> {
        let share = |is_one: fn(Outcome) -> bool| {
            self.causes.iter().filter(|cause| is_one(cause.cause)).map(|cause| cause.share).sum::<f64>()
        };
        let kinds = [
            ("Collisions and congestion", share(Outcome::is_congestion)),
            ("Weak links", share(|cause| cause == Outcome::WeakSignal)),
            ("Repeaters' settings", share(|cause| cause.is_refusal() || cause == Outcome::OldFirmware)),
            ("Nodes that are off", share(|cause| cause == Outcome::NodeDown)),
        ];
        Shares::of_amounts("Why tries fail", kinds)
    }

    /// Why it cannot work at all, if it cannot: as a clause of the headline, and in full.
    fn blockage(&self) -> Option<(&'static str, String)> {
        match self.has_way {
            _ if !self.obstacles.is_empty() => {
                let sentences: Vec<_> = self.obstacles.iter().map(Obstacle::sentence).collect();
                Some(("a setting stands in the way", sentences.join(" ")))
            }
            [false, _] => {
                Some(("no chain of signals leads there", "Raise an antenna, or add a repeater between.".into()))
            }
            [true, false] => {
                Some(("no chain of signals leads back", "The sender can never learn that it arrived.".into()))
            }
            [true, true] => None,
        }
    }

    fn headline(&self) -> String {
        let chief = self
            .shares()
            .filter(|_| self.confirmed.mean < SELDOM_FAILS)
            .map(|shares| format!("; the main trouble is {}", shares.parts[0].label.to_lowercase()));
        let reason = self.blockage().map(|(clause, _)| format!("; {clause}")).or(chief).unwrap_or_default();
        format!("{} to {}: {} of messages arrive{reason}.", self.from.name, self.to.name, percent(self.arrives.mean))
    }

    fn figures(&self) -> Vec<Figure> {
        vec![
            Figure::of_sampled_share("Arrives", "With all of the app's tries", self.arrives),
            Figure::of_sampled_share("Confirmed", "How often the sender learns that it arrived", self.confirmed),
            Figure::new("Tries", format!("{:.1}", self.tries), "for a message")
                .with_help("How often the app sends it, on average, before it is confirmed or given up."),
        ]
    }

    fn notes(&self) -> Vec<String> {
        let on_replies: f64 = self.causes.iter().filter(|cause| cause.is_reply).map(|cause| cause.share).sum();
        let notes = [
            Some(format!(
                "It arrives {}, and is confirmed {}.",
                self.arrives.as_percent(),
                self.confirmed.as_percent()
            )),
            self.shares().filter(|_| self.blockage().is_none()).map(|shares| {
                let chief = &shares.parts[0];
                format!(
                    "Of the tries that fail, {} are lost to {}, and {} on the way back.",
                    chief.value,
                    chief.label.to_lowercase(),
                    percent(on_replies.abs())
                )
            }),
            self.hops.first().map(|hop| {
                let culprit = hop
                    .culprit
                    .as_ref()
                    .map(|node| format!(" The usual culprit is {}.", node.name))
                    .unwrap_or_default();
                format!(
                    "The worst hop is {} to {}, with {} of the losses. {}{culprit}",
                    hop.from.name,
                    hop.to.name,
                    percent(hop.share),
                    hop.cause.explanation()
                )
            }),
            Some(format!(
                "From {} amid the plan's traffic; a message takes {:.1} tries.",
                count_of(self.trials, "trial"),
                self.tries
            )),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Report for WhyReport {
    fn sheet(&self) -> Sheet {
        let steps =
            |route: &CommonRoute| route.nodes.array_windows().map(|[from, to]| [from.id, to.id]).collect::<Vec<_>>();
        let routes = self.routes.iter().map(|route| {
            let names: Vec<_> = route.nodes.iter().map(|node| node.name.as_str()).collect();
            (Named::ids(&route.nodes), [names.join(" > "), percent(route.share)])
        });
        let causes = self.causes.iter().map(|cause| {
            (
                Vec::new(),
                [
                    cause.cause.label().into(),
                    if cause.is_reply { "the reply" } else { "the message" }.into(),
                    percent(cause.share),
                ],
            )
        });
        let hops = self.hops.iter().take(HOPS_LISTED).map(|hop| {
            let culprit = or_dash(hop.culprit.as_ref().map(|node| &node.name));
            let snr = or_dash(hop.snr_db.map(|snr| format!("{snr:.1}")));
            (
                vec![hop.from.id, hop.to.id],
                [
                    hop.from.name.clone(),
                    hop.to.name.clone(),
                    hop.cause.label().into(),
                    culprit,
                    snr,
                    percent(hop.share),
                ],
            )
        });
        let culprit = Pin::on_nodes(&self.plan, self.hops.first().and_then(|hop| hop.culprit.as_ref()));
        let culprit = culprit.into_iter().map(|pin| Pin { label: format!("{} interferes", pin.label), ..pin });
        Sheet {
            headline: self.headline(),
            figures: self.figures(),
            shares: self.shares(),
            cautions: Vec::from_iter(self.blockage().map(|(_, sentences)| sentences)),
            pins: culprit.collect(),
            notes: self.notes(),
            tables: vec![
                Table::new(
                    "Where it is lost",
                    ["From", "To", "Usual cause", "Usual culprit", "SNR, dB", "Of the losses"],
                    4,
                    hops,
                ),
                Table::new("Causes", ["Cause", "What is lost", "Of the losses"], 2, causes),
                Table::new("Usual routes", ["Route", "Of those that arrive"], 1, routes),
            ],
            lines: vec![
                Lines::between(&self.plan, "Other routes", Tone::Faint, self.routes.iter().skip(1).flat_map(steps)),
                Lines::between(&self.plan, "The usual route", Tone::Good, self.routes.iter().take(1).flat_map(steps)),
                Lines::between(
                    &self.plan,
                    "The worst hop",
                    Tone::Bad,
                    self.hops.first().map(|hop| [hop.from.id, hop.to.id]),
                ),
            ],
            trial: self.failed_trial.map(|number| TrialChoice { number, ..self.choice }),
            ..Sheet::default()
        }
    }
}
