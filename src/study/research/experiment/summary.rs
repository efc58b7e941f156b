//! What the finished runs of an experiment add up to.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Entry, Index, Status};
use crate::choice::Choice;
use crate::study::research::sweep::Variation;
use crate::study::sheet::{Chart, Figure, Report, Row, Series, Sheet, Table, Tone};
use crate::study::stats::Estimate;
use crate::study::wording::figures::{or_dash, seconds};
use crate::text::count_of;

/// No result of the program's own nests its estimates as deeply.
const MAX_DEPTH: usize = 8;

/// The means over the finished runs of one combination of settings, with each seed counted once.
#[derive(Serialize)]
pub struct Aggregate {
    settings: Variation,
    seeds: usize,
    figures: BTreeMap<String, Estimate>,
}

/// The mean of every estimate in a result, by its dotted path. Lists are of nodes and the like, and are passed over.
pub fn gather_figures(path: &[&str], value: &RawValue, figures: &mut Vec<(String, f64)>) {
    let fields: BTreeMap<&str, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
    match fields.get("mean").and_then(|mean| mean.get().parse().ok()) {
        Some(mean) => figures.push((path.join("."), mean)),
        None if path.len() < MAX_DEPTH => {
            for (name, field) in fields {
                gather_figures(&[path, &[name]].concat(), field, figures);
            }
        }
        None => {}
    }
}

impl Aggregate {
    pub fn of(runs: &[Entry]) -> Self {
        let mut seeds = HashSet::new();
        let mut samples = BTreeMap::<&str, Vec<f64>>::new();
        for run in runs.iter().filter(|run| run.status == Status::Finished && seeds.insert(&run.seed)) {
            for (name, mean) in &run.figures {
                samples.entry(name).or_default().push(*mean);
            }
        }
        let figure =
            |(name, means): (&str, Vec<f64>)| Some((name.to_owned(), Estimate::of_mean(means.iter().copied())?));
        Self {
            settings: runs[0].settings.clone(),
            seeds: seeds.len(),
            figures: samples.into_iter().filter_map(figure).collect(),
        }
    }
}

/// A figure that is plotted against the first setting.
struct Plot {
    path: &'static str,
    title: &'static str,
    up: &'static str,
    factor: f64,
}

const PLOTS: [Plot; 3] = [
    Plot { path: "delivery", title: "Delivery", up: "Delivery, %", factor: 100.0 },
    Plot { path: "completion_s", title: "Completion", up: "Completion, s", factor: 1.0 },
    Plot { path: "transmissions", title: "Frames sent", up: "Frames sent", factor: 1.0 },
];
/// More lines than this cannot be told apart. The table has them all.
const MAX_LINES: usize = 7;

impl Index {
    /// A line for each combination of the other settings. Values that are not numbers are counted from one.
    fn chart(&self, plot: &Plot) -> Option<Chart> {
        let first = self.experiment.sweeps.first();
        let values = first.map_or(&[][..], |sweep| &sweep.values);
        let number = |value: &String| value.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Option<Vec<f64>> = values.iter().map(number).collect();
        let numbers = numbers.filter(|numbers| !numbers.is_empty());
        let lines = self.aggregates.len() / values.len().max(1);
        let line = |line: usize| {
            let point = |(place, aggregate): (usize, &Aggregate)| {
                let across = numbers.as_ref().map_or(place as f64 + 1.0, |numbers| numbers[place]);
                Some((across, aggregate.figures.get(plot.path)?.times(plot.factor)))
            };
            let mut points: Vec<_> =
                self.aggregates[line..].iter().step_by(lines).enumerate().filter_map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let others = Variation(self.aggregates[line].settings.0.iter().skip(1).cloned().collect());
            let name = match first {
                None => "as planned".to_owned(),
                Some(sweep) if others.0.is_empty() => sweep.key.clone(),
                Some(_) => others.to_string(),
            };
            Series { name, is_joined: numbers.is_some() && points.len() > 1, points }
        };
        let series: Vec<_> = (0..lines.min(MAX_LINES)).map(line).filter(|line| !line.points.is_empty()).collect();
        let across = if numbers.is_some() { "Value of the first setting" } else { "Place in the list of values" };
        (!series.is_empty()).then(|| Chart { title: plot.title, across, up: plot.up, series, ..Chart::default() })
    }

    fn figures(&self) -> Vec<Figure> {
        let count = |status| self.runs.iter().filter(|run| run.status == status).count();
        let of_all = format!("of {}", count_of(self.runs.len(), "run"));
        let mut figures = vec![Figure::new("Finished", count(Status::Finished).to_string(), &of_all)];
        if count(Status::Failed) > 0 {
            figures.push(Figure::new("Failed", count(Status::Failed).to_string(), of_all).with_tone(Tone::Bad));
            return figures;
        }
        let mut deliveries: Vec<_> = self
            .aggregates
            .iter()
            .filter_map(|aggregate| Some((*aggregate.figures.get("delivery")?, &aggregate.settings)))
            .collect();
        deliveries.sort_by(|a, b| a.0.mean.total_cmp(&b.0.mean));
        let figure = |label, (delivery, settings): &(Estimate, &Variation)| {
            let help = format!("The mean delivery over the seeds, with its 95% interval. {settings}");
            Figure::of_share(label, *delivery).with_help(help)
        };
        match &deliveries[..] {
            [] => {}
            [only] => figures.push(figure("Delivery", only)),
            [lowest, .., highest] => {
                figures.extend([figure("Least delivery", lowest), figure("Most delivery", highest)])
            }
        }
        figures
    }
}

impl Report for Index {
    fn sheet(&self) -> Sheet {
        type Column = (&'static str, &'static str, fn(Estimate) -> String);
        let columns: [Column; 6] = [
            ("delivery", "Delivery", |share| share.as_percent()),
            ("transmissions", "Frames sent", |count| count.to_string()),
            ("succeeded", "Succeeded", |count| count.to_string()),
            ("failed", "Failed", |count| count.to_string()),
            ("completion_s", "Completion", seconds),
            ("wait_s", "Wait", seconds),
        ];
        let is_known =
            |column: &&Column| self.aggregates.iter().any(|aggregate| aggregate.figures.contains_key(column.0));
        let columns: Vec<_> = columns.iter().filter(is_known).collect();
        let rows = self.aggregates.iter().map(|aggregate| {
            let settings =
                if aggregate.settings.0.is_empty() { "as planned".into() } else { aggregate.settings.to_string() };
            let figures =
                columns.iter().map(|(name, _, text)| or_dash(aggregate.figures.get(*name).copied().map(text)));
            Row {
                nodes: Vec::new(),
                cells: [settings, aggregate.seeds.to_string()].into_iter().chain(figures).collect(),
            }
        });
        let table = Table {
            headers: ["Settings", "Seeds"]
                .into_iter()
                .chain(columns.iter().map(|column| column.1))
                .map(str::to_owned)
                .collect(),
            rows: rows.collect(),
            ..Table::plain("Means over seeds", [], [])
        };
        let counts = Status::ALL.iter().rev().filter_map(|&status| {
            let count = self.runs.iter().filter(|run| run.status == status).count();
            (count > 0).then(|| format!("{count} {}", status.label()))
        });
        let headline = format!("{}: {}.", count_of(self.runs.len(), "run"), counts.collect::<Vec<_>>().join(", "));
        let charts = PLOTS.iter().filter_map(|plot| self.chart(plot)).collect();
        Sheet { headline, figures: self.figures(), charts, tables: vec![table], ..Sheet::default() }
    }
}
