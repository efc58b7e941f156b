//! What did a change do? The history before it against the history after it.
//!
//! Each hour after the change is paired with the same hour of a day before it, and only observers that reported in both
//! count. Hours of one day are alike, so each day is one sample, and the interval comes from how days differ.
//! Anything else that changed meanwhile, such as the weather, counts as an effect too.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::history::{History, Hours};
use super::hour::{Hour, HourNumber, ObserverCounts};
use crate::error::{Error, Result};
use crate::measure::time_text;
use crate::study::sheet::{self, Report, Sheet, Table};
use crate::study::stats::Estimate;
use crate::study::trials::compare::CompareReport;
use crate::study::wording::figures::or_dash;
use crate::text::count_of;

pub const DEFAULT_DAYS: u32 = 7;
/// An hour of which less was heard is left out.
const MIN_LISTENED_S: f64 = 1800.0;
const MAX_TILES: usize = 3;

/// The measured effect of a change, beside the predicted one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BeforeAndAfter {
    pub changed: Timestamp,
    pub source: String,
    pub paired_hours: usize,
    pub days: usize,
    pub figures: Vec<Figure>,
}

/// One measure on both sides of a change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figure {
    pub name: &'static str,
    pub before: f64,
    pub after: f64,
    pub change: Estimate,
    pub predicted_change: Option<Estimate>,
    #[serde(skip)]
    wording: &'static Wording,
}

/// How one measure is written in a table, on a tile and in a sentence.
#[derive(Debug, PartialEq)]
struct Wording {
    name: &'static str,
    label: &'static str,
    subject: &'static str,
    unit: &'static str,
    decimals: usize,
}

const REACH: Wording = Wording {
    name: "Floods that an observer hears, %",
    label: "Floods heard",
    subject: "the share of floods that an observer hears",
    unit: "%",
    decimals: 1,
};
const AIRTIME: Wording = Wording {
    name: "Airtime for each flood, s",
    label: "Flood airtime",
    subject: "the airtime for each flood",
    unit: " s",
    decimals: 2,
};
const COPIES: Wording = Wording {
    name: "Copies of each flood",
    label: "Copies",
    subject: "the copies of each flood",
    unit: "",
    decimals: 2,
};
const BUSY: Wording = Wording {
    name: "Channel in use, %",
    label: "Channel in use",
    subject: "the use of the channel",
    unit: "%",
    decimals: 2,
};
const LOAD: Wording = Wording {
    name: "Floods an hour",
    label: "Floods an hour",
    subject: "the floods in an hour",
    unit: "",
    decimals: 0,
};

/// The paired hours of one day, on one side of the change.
#[derive(Clone, Copy, Default)]
struct Sums {
    listened_s: f64,
    floods: f64,
    /// The same two, once for each observer that counts.
    observer_s: f64,
    observer_floods: f64,
    heard: ObserverCounts,
}

impl Sums {
    fn add(&mut self, hour: &Hour, other_side: &Hour) {
        self.listened_s += hour.listened_s;
        self.floods += hour.floods as f64;
        for (_, counts) in hour.observers.iter().filter(|(observer, _)| other_side.observers.contains_key(*observer)) {
            self.observer_s += hour.listened_s;
            self.observer_floods += hour.floods as f64;
            self.heard.add(*counts);
        }
    }
}

/// Each hour up to `shift_days` after `changed` with the hour so many days earlier, by day since the change.
fn pairs(hours: &Hours, changed: HourNumber, shift_days: i64) -> Vec<(i64, [&Hour; 2])> {
    let usable = |number| hours.get(&number).filter(|hour| hour.listened_s >= MIN_LISTENED_S);
    let shift = 24 * shift_days;
    // The hour of the change itself is on neither side.
    (1..shift)
        .filter_map(|since| Some((since / 24, [usable(changed.plus(since - shift))?, usable(changed.plus(since))?])))
        .collect()
}

/// `ratio` gives a part and its whole.
fn figure(wording: &'static Wording, days: &[[Sums; 2]], ratio: fn(&Sums) -> (f64, f64)) -> Option<Figure> {
    let value = |sums: &Sums| Some(ratio(sums)).filter(|(_, whole)| *whole > 0.0).map(|(part, whole)| part / whole);
    let values: Vec<_> = days.iter().filter_map(|[before, after]| Some([value(before)?, value(after)?])).collect();
    let mean = |of: fn(&[f64; 2]) -> f64| Estimate::of_mean(values.iter().map(of));
    Some(Figure {
        name: wording.name,
        wording,
        before: mean(|values| values[0])?.mean,
        after: mean(|values| values[1])?.mean,
        change: mean(|values| values[1] - values[0])?,
        predicted_change: None,
    })
}

impl History {
    /// Without a `source`, it takes the one with the most hours. `predicted` compares the plans before and after.
    pub fn before_and_after(
        &self,
        source: Option<&str>,
        changed: Timestamp,
        max_days: u32,
        predicted: Option<&CompareReport>,
    ) -> Result<BeforeAndAfter> {
        let hour = HourNumber::of(changed);
        let span = [-24, 24].map(|hours| hour.plus(hours * i64::from(max_days)));
        let sources = self.sources(span)?;
        let fitting = sources.iter().filter(|(name, _)| source.is_none_or(|wanted| name.contains(wanted)));
        let Some((source, _)) = fitting.max_by_key(|(_, hours)| **hours) else {
            let others = sources.keys().map(|name| format!(" It has {name}.")).collect::<String>();
            return Err(Error::BadInput(format!("the history has nothing from round {}.{others}", time_text(changed))));
        };
        let hours = self.hours(source, span)?;
        // Of shifts that pair equally many hours, the longest wins: a week also pairs the days of the week.
        let paired =
            (1..=max_days).map(|days| pairs(&hours, hour, days.into())).max_by_key(Vec::len).unwrap_or_default();
        let mut by_day = BTreeMap::<i64, [Sums; 2]>::new();
        for (day, [before, after]) in &paired {
            let sums = by_day.entry(*day).or_default();
            sums[0].add(before, after);
            sums[1].add(after, before);
        }
        let days: Vec<_> = by_day.into_values().collect();
        // One observer hears every flood that is known of.
        let has_several = paired.iter().any(|(_, sides)| sides.iter().all(|hour| hour.observers.len() > 1));
        let reach = figure(&REACH, &days, |sums| (100.0 * sums.heard.floods as f64, sums.observer_floods));
        let reach = reach.filter(|_| has_several).map(|figure| Figure {
            predicted_change: predicted.and_then(|predicted| predicted.channel).map(|change| change.gain.times(100.0)),
            ..figure
        });
        let airtime = figure(&AIRTIME, &days, |sums| (sums.heard.airtime_s, sums.observer_floods));
        let airtime = airtime.map(|figure| Figure {
            predicted_change: predicted.and_then(CompareReport::airtime_share).map(|share| share.times(figure.before)),
            ..figure
        });
        let figures = [
            reach,
            airtime,
            figure(&COPIES, &days, |sums| (sums.heard.flood_copies as f64, sums.heard.floods as f64)),
            figure(&BUSY, &days, |sums| (100.0 * sums.heard.airtime_s, sums.observer_s)),
            figure(&LOAD, &days, |sums| (3600.0 * sums.floods, sums.listened_s)),
        ];
        let figures = figures.into_iter().flatten().collect();
        Ok(BeforeAndAfter { changed, source: source.clone(), paired_hours: paired.len(), days: days.len(), figures })
    }
}

fn with_interval(change: Estimate, decimals: usize) -> String {
    let interval = change.ci95.map(|half| format!(" ± {half:.decimals$}")).unwrap_or_default();
    format!("{:+.decimals$}{interval}", change.mean)
}

impl Report for BeforeAndAfter {
    fn sheet(&self) -> Sheet {
        let time = time_text(self.changed);
        let is_clear = |figure: &&Figure| figure.change.is_clear_among(self.figures.len());
        let clear: Vec<_> = self.figures.iter().filter(is_clear).collect();
        let headline = match (self.days, clear.first()) {
            (0, _) => format!("No hour after {time} can be paired with the same hour of a day before it."),
            (1, _) => format!("One day on each side of {time} is too little to tell a change from chance."),
            (_, None) => format!("No measurable difference since {time}."),
            (_, Some(first)) => {
                let Wording { subject, unit, decimals, .. } = *first.wording;
                let [before, after] = [first.before, first.after].map(|value| format!("{value:.decimals$}{unit}"));
                format!("Since {time}, {subject} went from {before} to {after}.")
            }
        };
        let mut notes =
            vec![format!("From {} on each side, as heard by {}.", count_of(self.paired_hours, "hour"), self.source)];
        notes.push("Whatever else changed meanwhile is in these figures too.".into());
        if self.figures.iter().any(|figure| figure.predicted_change.is_some()) {
            notes.push("The prediction is for the whole mesh, and the measurement for its observers.".into());
        }
        let row = |figure: &Figure| {
            let verdict = if is_clear(&figure) { "" } else { " (may be chance)" };
            let decimals = figure.wording.decimals;
            let [before, after] = [figure.before, figure.after].map(|value| format!("{value:.decimals$}"));
            let predicted = or_dash(figure.predicted_change.map(|change| with_interval(change, decimals)));
            [figure.name.into(), before, after, with_interval(figure.change, decimals) + verdict, predicted]
        };
        let headers = ["Figure", "Before", "After", "Measured change", "Predicted change"];
        let tables = vec![Table::plain("Before and after", headers, self.figures.iter().map(row))];
        let tile = |figure: &Figure| {
            let Wording { label, subject, decimals, .. } = *figure.wording;
            let signed = |change: Estimate| format!("{:+.decimals$}", change.mean);
            let value = if is_clear(&figure) { signed(figure.change) } else { "Unclear".into() };
            let detail = figure.predicted_change.map(|change| format!("predicted {}", signed(change)));
            let change = with_interval(figure.change, decimals);
            let help = format!("The change in {subject}: {change}, with its 95% interval.");
            sheet::Figure::new(label, value, detail.unwrap_or_else(|| "measured".into())).with_help(help)
        };
        let figures = self.figures.iter().take(MAX_TILES).map(tile).collect();
        Sheet { headline, figures, notes, tables, ..Sheet::default() }
    }
}
