//! What the finished runs of an experiment add up to.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Entry, Index, Status};
use crate::choice::Choice;
use crate::study::research::sweep::Variation;
use crate::study::sheet::{Report, Row, Sheet, Table};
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
        Sheet { headline, tables: vec![table], ..Sheet::default() }
    }
}
