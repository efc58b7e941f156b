//! A folder of runs: one report for each seed and combination of settings, and an index of them.
//!
//! A report appears whole or not at all, and is never replaced. The index is worked out from the reports that are
//! there, so it comes out the same whichever processes made them and however often those were killed.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::sheet::{Report, Row, Sheet, Table};
use super::sweep::{MAX_RUNS, Sweep, Variation, combinations};
use super::{Estimate, count_of};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::files::{self, MIB};

const INDEX: &str = "index.json";
const VERSION: u32 = 1;
pub const REPORT_LIMIT: u64 = 1024 * MIB;

choice! {
    pub enum Status {
        NotStarted = ("not_started", "not started"),
        Cancelled = ("cancelled", "cancelled"),
        Failed = ("failed", "failed"),
        Finished = ("finished", "finished"),
    }
}

/// What is to be run. Two folders hold the same experiment if these are equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    pub manifest: Value,
    /// As text, since not every reader of JSON keeps 64 bits.
    pub seeds: Vec<String>,
    pub sweeps: Vec<Sweep>,
}

#[derive(Serialize)]
pub struct Index {
    version: u32,
    /// `unfinished`, or once every run has its report, `finished` or `failed`.
    pub status: &'static str,
    pub experiment: Design,
    pub runs: Vec<Entry>,
    aggregates: Vec<Aggregate>,
}

#[derive(Serialize)]
pub struct Entry {
    pub id: String,
    pub seed: String,
    pub settings: Variation,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip)]
    figures: Vec<(String, f64)>,
}

/// Over the finished runs of one combination of settings, with each seed counted once.
#[derive(Serialize)]
struct Aggregate {
    settings: Variation,
    seeds: usize,
    figures: BTreeMap<String, Estimate>,
}

pub struct Experiment {
    folder: PathBuf,
    pub index: Index,
}

/// The mean of every estimate in a result, by its dotted path. Lists are of nodes and the like, and are passed over.
fn gather_figures(path: &str, value: &Value, figures: &mut Vec<(String, f64)>) {
    match (value["mean"].as_f64(), value.as_object()) {
        (Some(mean), _) => figures.push((path.trim_start_matches('.').to_owned(), mean)),
        (_, fields) => {
            fields
                .into_iter()
                .flatten()
                .for_each(|(name, field)| gather_figures(&format!("{path}.{name}"), field, figures));
        }
    }
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&files::read(path, REPORT_LIMIT)?).map_err(|cause| Error::in_file(path, cause))
}

impl Design {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            experiment: Design,
        }
        read_json(&folder.join(INDEX)).map(|stored: Stored| stored.experiment)
    }
}

impl Entry {
    /// A run that was cancelled is made again.
    pub fn is_settled(&self) -> bool {
        self.status >= Status::Failed
    }

    fn file(&self) -> String {
        format!("{}.json", self.id)
    }

    fn partial_files(&self) -> impl Iterator<Item = String> {
        (1..).map(|count| format!("{}-cancelled-{count}.json", self.id))
    }
}

impl Experiment {
    /// Starts the experiment in a new or empty folder, or takes it up in the folder that holds it.
    pub fn open(folder: &Path, design: Design) -> Result<Self> {
        let variations = combinations(&design.sweeps, MAX_RUNS / design.seeds.len().max(1))?;
        let runs = variations.iter().flat_map(|settings| design.seeds.iter().map(move |seed| (settings, seed)));
        let runs = runs.zip(1..).map(|((settings, seed), number)| Entry {
            id: format!("run-{number:04}"),
            seed: seed.clone(),
            settings: settings.clone(),
            status: Status::NotStarted,
            report: None,
            error: None,
            figures: Vec::new(),
        });
        let index =
            Index { version: VERSION, status: "", runs: runs.collect(), experiment: design, aggregates: Vec::new() };
        let mut experiment = Self { folder: folder.to_owned(), index };
        fs::create_dir_all(folder).map_err(|cause| Error::in_file(folder, cause))?;
        if experiment.file_names()?.iter().any(|name| !name.starts_with('.')) && !folder.join(INDEX).exists() {
            return Err(Error::in_file(folder, "it holds other files; choose a new or empty folder"));
        }
        let _lock = experiment.lock()?;
        if folder.join(INDEX).exists() && Design::of_folder(folder)? != experiment.index.experiment {
            let cause =
                "it holds an experiment with another plan, terrain, seeds, options or build; choose a new folder";
            return Err(Error::in_file(folder, cause));
        }
        experiment.rewrite_index()?;
        Ok(experiment)
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::Failed(format!("could not write in {}: {cause}", self.folder.display()))
    }

    /// Keeps other shards from writing the index until it is dropped.
    fn lock(&self) -> Result<File> {
        let file = File::options().create(true).append(true).open(self.folder.join(".lock"));
        let file = file.map_err(|cause| self.failure(cause))?;
        match file.lock() {
            // Some network file systems have no locks. The index may then lag, until the next run or merge.
            Err(cause) if cause.kind() != io::ErrorKind::Unsupported => Err(self.failure(cause)),
            _ => Ok(file),
        }
    }

    fn file_names(&self) -> Result<HashSet<String>> {
        let entries = fs::read_dir(&self.folder).map_err(|cause| Error::in_file(&self.folder, cause))?;
        Ok(entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }

    /// Says whether the name was free.
    fn write_new(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        let write = || {
            let mut draft = tempfile::Builder::new().make_in(&self.folder, |name| File::create_new(name))?;
            draft.write_all(bytes)?;
            draft.as_file().sync_all()?;
            draft.persist_noclobber(self.folder.join(name)).map_err(|failure| failure.error)
        };
        match write() {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            written => written.map(|_| true).map_err(|cause| self.failure(cause)),
        }
    }

    /// A cancelled run's report gets a name of its own, which leaves the run's for when it is made again.
    pub fn save(&self, run: usize, is_cancelled: bool, report: &str) -> Result<()> {
        let entry = &self.index.runs[run];
        if !is_cancelled {
            return self.write_new(&entry.file(), report.as_bytes()).map(drop);
        }
        let mut tries = entry.partial_files().map(|name| self.write_new(&name, report.as_bytes()));
        tries.find(|written| *written != Ok(false)).transpose().map(drop)
    }

    /// Copies the reports of another folder of the same experiment.
    pub fn absorb(&self, other: &Path) -> Result<()> {
        if Design::of_folder(other)? != self.index.experiment {
            return Err(Error::in_file(other, "it holds a different experiment"));
        }
        for name in self.index.runs.iter().map(Entry::file).filter(|name| other.join(name).exists()) {
            let report = files::read(&other.join(&name), REPORT_LIMIT)?;
            if !self.write_new(&name, &report)? && files::read(&self.folder.join(&name), REPORT_LIMIT)? != report {
                return Err(Error::in_file(
                    &other.join(name),
                    "it differs from the same run's report in another folder",
                ));
            }
        }
        Ok(())
    }

    pub fn update_index(&mut self) -> Result<()> {
        let _lock = self.lock()?;
        self.rewrite_index()
    }

    fn rewrite_index(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct Stored {
            status: Status,
            error: Option<String>,
            result: Value,
        }
        let (names, index) = (self.file_names()?, &mut self.index);
        for entry in index.runs.iter_mut().filter(|entry| !entry.is_settled()) {
            let partial = entry.partial_files().take_while(|name| names.contains(name)).last();
            let Some(name) = names.get(&entry.file()).cloned().or(partial) else { continue };
            let stored: Stored = read_json(&self.folder.join(&name))?;
            (entry.status, entry.error, entry.report) = (stored.status, stored.error, Some(name));
            if entry.status == Status::Finished {
                gather_figures("", &stored.result, &mut entry.figures);
            }
        }
        index.status = match index.runs.iter().map(|entry| entry.status).min() {
            Some(least @ (Status::Failed | Status::Finished)) => least.name(),
            _ => "unfinished",
        };
        index.aggregates = index.runs.chunks(index.experiment.seeds.len().max(1)).map(Aggregate::of).collect();
        let text = serde_json::to_string_pretty(index).map_err(|cause| Error::Failed(cause.to_string()))?;
        files::write_atomically(&self.folder.join(INDEX), (text + "\n").as_bytes())
    }
}

impl Aggregate {
    fn of(runs: &[Entry]) -> Self {
        let (mut seeds, mut samples) = (HashSet::new(), BTreeMap::<&str, Vec<f64>>::new());
        for run in runs.iter().filter(|run| run.status == Status::Finished && seeds.insert(&run.seed)) {
            run.figures.iter().for_each(|(name, mean)| samples.entry(name).or_default().push(*mean));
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
            ("completion_s", "Completion", super::service::seconds),
            ("wait_s", "Wait", super::service::seconds),
        ];
        let is_known =
            |column: &&Column| self.aggregates.iter().any(|aggregate| aggregate.figures.contains_key(column.0));
        let columns: Vec<_> = columns.iter().filter(is_known).collect();
        let rows = self.aggregates.iter().map(|aggregate| {
            let settings =
                if aggregate.settings.0.is_empty() { "as planned".into() } else { aggregate.settings.to_string() };
            let figures = columns
                .iter()
                .map(|(name, _, text)| super::sheet::or_dash(aggregate.figures.get(*name).copied().map(text)));
            Row {
                nodes: Vec::new(),
                cells: [settings, aggregate.seeds.to_string()].into_iter().chain(figures).collect(),
            }
        });
        let table = Table {
            headers: ["Settings", "Seeds"].into_iter().chain(columns.iter().map(|column| column.1)).collect(),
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
