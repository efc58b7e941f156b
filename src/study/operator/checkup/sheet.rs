//! The check-up laid out for people.

use std::sync::Arc;

use super::observed::{NodeCount, Observed};
use super::report::Loss;
use super::{Action, CheckupReport, MAX_ACTIONS};
use crate::choice::Choice;
use crate::plan::Plan;
use crate::study::operator::stress::roughly;
use crate::study::proposal::{Edit, Proposal};
use crate::study::sheet::{Figure, Pin, Report, Share, Shares, Sheet, Table, command_table};
use crate::study::stats::Estimate;
use crate::study::wording::Named;
use crate::study::wording::figures::{or_dash, percent};
use crate::text::count_of;
use crate::units::Units;

/// A knee at less than this many times the load may have been passed already.
const NEAR_KNEE: f64 = 2.0;
/// An action on more nodes has no one place.
const MAX_PINNED_NODES: usize = 5;
/// A smaller share of the land is a few cells, which may be chance.
const MIN_LAND_CHANGE: f64 = 0.005;

/// The check-up spends few trials on the knee. On one real mesh, two seeds gave 0.3 and 0.8 times the load.
fn knee_in_words(knee: f64) -> String {
    const KNEE: &str = "where traffic has cost a twentieth of delivery";
    if knee < NEAR_KNEE {
        return format!("The mesh is near or past its knee, {KNEE}. Capacity tells more closely.");
    }
    format!("The knee, {KNEE}, is very roughly at {} times this load. Capacity tells more closely.", roughly(knee))
}

impl Action {
    /// The plan once it is done, with any new sites.
    fn plan(&self) -> Option<Arc<Plan>> {
        if let Edit::Changes(plan) = self.proposal.edit() { Some(Arc::clone(plan)) } else { None }
    }

    /// Its largest gain in a few letters, and what that is of.
    pub fn chief_gain(&self) -> Option<(String, &'static str)> {
        let clear = |change: Option<Estimate>| change.filter(Estimate::is_clear).map(|change| 100.0 * change.mean);
        let gain = |change| clear(change).filter(|&points| points > 0.0);
        match [gain(Some(self.gain)), gain(self.confirmed_gain)] {
            // A confirmation needs two messages to arrive, so it gains up to twice as much by the same cause.
            [delivered, Some(confirmed)] if confirmed > 2.0 * delivered.unwrap_or(0.0) => {
                return Some((format!("{confirmed:+.1}"), "confirmed"));
            }
            [Some(delivered), _] => return Some((format!("{delivered:+.1}"), "delivered")),
            _ => {}
        }
        if self.nodes_safeguarded > 0 {
            return Some((self.nodes_safeguarded.to_string(), "safer nodes"));
        }
        let saving = clear(self.airtime_change).filter(|&percent| percent < 0.0);
        saving.map(|percent| (format!("{percent:.0}%"), "airtime"))
    }

    /// Its place on the map, if it is about a few nodes.
    fn pin(&self, number: usize) -> Option<Pin> {
        let position = *self.positions.first().filter(|_| self.positions.len() <= MAX_PINNED_NODES)?;
        Some(Pin { number, position, label: self.nodes.first().map(|node| node.name.clone()).unwrap_or_default() })
    }

    /// What it gains and costs, in a sentence. A change that is within its noise is left out.
    pub fn effects(&self, units: Units) -> String {
        let clear = |change: Option<Estimate>| change.filter(Estimate::is_clear).map(|change| change.as_points());
        let mut effects = Vec::new();
        effects.extend(clear(Some(self.gain)).map(|points| format!("delivery {points} points")));
        effects.extend(clear(self.confirmed_gain).map(|points| format!("confirmations {points} points")));
        effects.extend(clear(self.airtime_change).map(|percent| format!("airtime {percent}%")));
        if let Some(land) = self
            .land_covered
            .filter(|land| (land.after_km2 - land.before_km2).abs() >= MIN_LAND_CHANGE * land.before_km2)
        {
            let sign = if land.after_km2 > land.before_km2 { '+' } else { '-' };
            effects.push(format!("land covered {sign}{}", units.area((land.after_km2 - land.before_km2).abs())));
        }
        if self.nodes_safeguarded > 0 {
            effects.push(format!("a second route for {}", count_of(self.nodes_safeguarded, "node")));
        }
        if self.single_points_change != 0 {
            effects.push(format!("single points of failure {:+}", self.single_points_change));
        }
        format!("{}: {}.", self.effort.label(), effects.join(", "))
    }
}

impl CheckupReport {
    pub const NO_ACTION: &str = "Nothing that was tried gains enough to be worth its effort.";

    fn figures(&self) -> String {
        let confirmed =
            self.confirmed.map(|share| format!(", and {} of direct messages are confirmed", share.as_percent()));
        format!("Delivery is {}{}.", self.delivery.as_percent(), confirmed.unwrap_or_default())
    }

    pub fn air_figure(&self) -> Option<Figure> {
        let air = self.air_in_use.as_ref()?;
        let help =
            format!("How much of the time {} is sending or hears a frame. No repeater is busier.", air.node.name);
        Some(Figure::new("Air in use", percent(air.share.mean), "at the busiest").with_help(help))
    }

    /// `None` if no message failed.
    pub fn loss_shares(&self) -> Option<Shares> {
        let part =
            |loss: &Loss| Share { label: loss.cause.label().into(), fraction: loss.share, value: percent(loss.share) };
        let parts: Vec<_> = self.losses.iter().filter(|loss| loss.is_worth_showing()).map(part).collect();
        (!parts.is_empty()).then(|| Shares { title: "Why messages fail".into(), parts })
    }

    pub fn main_cause(&self) -> String {
        match self.losses.first() {
            Some(loss) => {
                let cause = loss.cause.label().to_lowercase();
                format!("The main cause of failure is \"{cause}\", with {}.", percent(loss.share))
            }
            None => "No message failed.".into(),
        }
    }

    /// The knee, what to measure, and who has gone quiet.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        remarks.extend(self.knee.map(knee_in_words));
        if !self.worth_measuring.is_empty() {
            let ends =
                self.worth_measuring.iter().map(|link| format!("{} to {}", link.ends[0].name, link.ends[1].name));
            let links = ends.collect::<Vec<_>>().join("; ");
            remarks.push(format!(
                "Failures hang on these predicted links, which may or may not work. Measure them first: {links}."
            ));
        }
        if !self.observed.quiet.is_empty() {
            let quiet = Named::list(&self.observed.quiet);
            remarks.push(format!("Not heard for more than two days, and still counted as working: {quiet}."));
        }
        remarks
    }

    /// A few lines of plain text, to paste into a chat.
    pub fn brief(&self) -> String {
        let causes = self.losses.iter().filter(|loss| loss.is_worth_showing());
        let causes: Vec<_> =
            causes.map(|loss| format!("{} {}", loss.cause.label().to_lowercase(), percent(loss.share))).collect();
        let mut lines = vec![format!("Predicted by Ridgehop. {}", self.figures())];
        if !causes.is_empty() {
            lines.push(format!("Why messages fail: {}.", causes.join(", ")));
        }
        lines.extend(self.observed.sentence());
        for (action, number) in self.actions.iter().zip(1..) {
            let caveat = if action.assumptions.is_some() { " Some of its inputs are assumed." } else { "" };
            lines.push(format!("{number}. {}. {}{caveat}", action.title, action.effects(self.units)));
        }
        if self.actions.is_empty() {
            lines.push(Self::NO_ACTION.into());
        }
        lines.join("\n")
    }

    pub fn loss_table(&self) -> Table {
        let rows = self.losses.iter().filter(|loss| loss.is_worth_showing()).map(|loss| {
            let places: Vec<_> = loss.places.iter().map(|place| place.node.clone()).collect();
            let share = Estimate { mean: loss.share, ci95: loss.ci95, range: None };
            let listed = or_dash((!places.is_empty()).then(|| Named::list(&places)));
            (Named::ids(&places), [loss.cause.label().into(), listed, share.as_percent()])
        });
        Table::new("Why messages fail", ["Cause", "Most of all at", "Share"], 2, rows)
    }

    fn dead_end_table(&self) -> Table {
        let rows = self.would_not_help.iter().map(|dead_end| [dead_end.title.clone(), dead_end.gain.as_points()]);
        Table::plain("Not worth the effort", ["Tried", "Delivery, points"], rows)
    }
}

impl Observed {
    /// `None` without packets.
    fn sentence(&self) -> Option<String> {
        let mut parts = Vec::new();
        parts.extend(
            self.airtime
                .first()
                .map(|part| format!("\"{}\" takes {} of the airtime", part.kind.label(), percent(part.share))),
        );
        parts.extend(self.carriers.first().map(|carrier| format!("{} carries the most floods", carrier.node.name)));
        (!parts.is_empty())
            .then(|| format!("Observed in {}: {}.", count_of(self.packets, "packet"), parts.join(", and ")))
    }

    pub(crate) fn tables(&self) -> [Table; 3] {
        let shares = self.airtime.iter().map(|part| [part.kind.label().into(), percent(part.share)]);
        let nodes = |title, header, counts: &[NodeCount]| {
            let rows =
                counts.iter().map(|count| (vec![count.node.id], [count.node.name.clone(), count.packets.to_string()]));
            Table::new(title, ["Node", header], 1, rows)
        };
        [
            Table::plain("Observed: what fills the air", ["Packet", "Share"], shares),
            nodes("Observed: who talks", "Packets that name it as sender", &self.talkers),
            nodes("Observed: who carries", "Floods that it relayed", &self.carriers),
        ]
    }
}

impl Report for CheckupReport {
    fn sheet(&self) -> Sheet {
        let mut notes = Vec::new();
        if self.is_finished && self.actions.is_empty() {
            notes.push(Self::NO_ACTION.to_owned());
        }
        for (action, number) in self.actions.iter().zip(1..) {
            notes.push(format!("{number}. {}. {}", action.title, action.effects(self.units)));
            notes.extend(action.assumptions.iter().map(|assumptions| format!("   {assumptions}")));
        }
        notes.extend(self.remarks());
        notes.push(format!(
            "The causes are from {}. Each gain assumes the actions before it.",
            count_of(self.trials, "trial")
        ));

        let scripts: Vec<_> = self.actions.iter().flat_map(|action| action.commands.clone()).collect();
        let (commands, warnings) = command_table(&scripts);
        notes.extend(warnings);
        let mut tables = vec![self.loss_table(), commands, self.dead_end_table()];
        tables.extend(self.observed.tables());

        let places = self.losses.iter().filter(|loss| !loss.places.is_empty());
        let groups =
            places.map(|loss| (loss.cause.label().into(), loss.places.iter().map(|place| place.node.id).collect()));
        Sheet {
            headline: format!("{} {}", self.figures(), self.main_cause()),
            notes,
            tables,
            pins: self.actions.iter().zip(1..).filter_map(|(action, number)| action.pin(number)).collect(),
            node_groups: groups.collect(),
            shown_plan: self.actions.last().and_then(Action::plan),
            proposal: self.actions.last().map(|action| action.proposal.clone()),
            details: Some(Arc::new(self.clone())),
            ..Sheet::default()
        }
    }

    fn proposals(&self) -> Vec<Option<Proposal>> {
        // Asking for more actions than there are gives them all.
        let first = |count: usize| self.actions.iter().take(count).next_back().map(|action| action.proposal.clone());
        (1..=MAX_ACTIONS).map(first).collect()
    }
}
