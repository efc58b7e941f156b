//! A folder of runs: one report for each seed and combination of settings, and an index of them.
//!
//! A report appears whole or not at all, and is never replaced. The index is worked out from the reports that are
//! there, so it comes out the same whichever processes made them and however often those were killed.

mod series;
mod study;
mod summary;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) use self::series::Series;
pub(crate) use self::study::{ExperimentChoices, ExperimentReport, ExperimentStudy};
use self::summary::{Aggregate, gather_figures};
use super::sweep::{MAX_RUNS, Sweep, Variation, combinations};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::files::{self, MAX_JSON_VALUES, MIB};

const LOCK: &str = ".lock";
const INDEX: &str = "index.json";
const VERSION: u32 = 1;
const MAX_REPORT_BYTES: u64 = 256 * MIB;

choice! {
    /// How far one run of an experiment has come.
    pub enum Status {
        NotStarted = ("not_started", "not started"),
        Cancelled = ("cancelled", "cancelled"),
        Failed = ("failed", "failed"),
        Finished = ("finished", "finished"),
    }
}

/// The design says what is to be run. Two folders hold the same experiment if their designs are equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    pub manifest: Value,
    /// As text, since not every reader of JSON keeps 64 bits.
    pub seeds: Vec<String>,
    pub sweeps: Vec<Sweep>,
}

/// The contents of `index.json`: the design, each run's status, and the means over seeds.
#[derive(Serialize)]
pub struct Index {
    version: u32,
    /// `unfinished`, or once every run has its report, `finished` or `failed`.
    pub status: &'static str,
    pub experiment: Design,
    pub runs: Vec<Entry>,
    aggregates: Vec<Aggregate>,
}

/// One run of an experiment: a seed and a combination of settings.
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

/// An open folder of runs, with its index.
pub struct Experiment {
    folder: PathBuf,
    pub index: Index,
}

/// What the index needs of a run's report.
#[derive(Deserialize)]
struct StoredRun<'a> {
    status: Status,
    error: Option<String>,
    #[serde(borrow)]
    result: &'a RawValue,
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str, path: &Path) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| Error::in_file(path, cause))
}

/// A run's report as a tree.
pub(crate) fn read_report(path: &Path) -> Result<Value> {
    let text = files::read_text(path, MAX_REPORT_BYTES)?;
    files::limit_json(&text, MAX_JSON_VALUES).map_err(|cause| Error::in_file(path, cause))?;
    parse(&text, path)
}

/// A folder may have come from anyone. A link in it could lead to any of the user's files, and a pipe would never end.
fn plain_file(folder: &Path, name: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    match path.symlink_metadata() {
        Ok(about) if !about.is_file() => Err(Error::in_file(&path, "an experiment holds only plain files, not links")),
        _ => Ok(path),
    }
}

fn read_member(folder: &Path, name: &str) -> Result<String> {
    files::read_text(&plain_file(folder, name)?, MAX_REPORT_BYTES)
}

impl Design {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored<'a> {
            #[serde(borrow)]
            experiment: &'a RawValue,
        }
        let text = read_member(folder, INDEX)?;
        let path = folder.join(INDEX);
        let design = parse::<Stored<'_>>(&text, &path)?.experiment.get();
        files::limit_json(design, MAX_JSON_VALUES).map_err(|cause| Error::in_file(&path, cause))?;
        let design: Self = parse(design, &path)?;
        design.variations().map_err(|cause| Error::in_file(&path, cause))?;
        Ok(design)
    }

    fn variations(&self) -> Result<Vec<Variation>> {
        let is_seed = |seed: &String| seed.parse().is_ok_and(|number: u64| number.to_string() == *seed);
        if !(1..=MAX_RUNS).contains(&self.seeds.len()) || !self.seeds.iter().all(is_seed) {
            return Err(Error::BadInput(format!(
                "an experiment has from 1 to {MAX_RUNS} seeds, which are whole numbers"
            )));
        }
        combinations(&self.sweeps, MAX_RUNS / self.seeds.len())
    }
}

impl Entry {
    /// A run that was cancelled is made again.
    pub(crate) fn is_settled(&self) -> bool {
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
        let variations = design.variations()?;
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
        // Windows cannot lock a file that is open only for appending.
        let file = File::options().create(true).read(true).append(true).open(plain_file(&self.folder, LOCK)?);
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

    /// A cancelled run's report gets a name of its own, which leaves the run's for when it is made again.
    pub fn save(&self, run: usize, is_cancelled: bool, report: &str) -> Result<()> {
        let entry = &self.index.runs[run];
        if !is_cancelled {
            files::write_new(&self.folder.join(entry.file()), report.as_bytes())?;
            return Ok(());
        }
        for name in entry.partial_files() {
            let is_written = files::write_new(&self.folder.join(name), report.as_bytes())?;
            if is_written {
                break;
            }
        }
        Ok(())
    }

    /// Copies the reports of another folder of the same experiment.
    pub fn absorb(&self, other: &Path) -> Result<()> {
        if Design::of_folder(other)? != self.index.experiment {
            return Err(Error::in_file(other, "it holds a different experiment"));
        }
        for name in self.index.runs.iter().map(Entry::file).filter(|name| other.join(name).exists()) {
            // A report is never replaced, so a broken one must not get in.
            let report = read_member(other, &name)?;
            parse::<StoredRun<'_>>(&report, &other.join(&name))?;
            if !files::write_new(&self.folder.join(&name), report.as_bytes())?
                && read_member(&self.folder, &name)? != report
            {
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
        let names = self.file_names()?;
        let index = &mut self.index;
        for entry in index.runs.iter_mut().filter(|entry| !entry.is_settled()) {
            let partial = entry.partial_files().take_while(|name| names.contains(name)).last();
            let Some(name) = names.get(&entry.file()).cloned().or(partial) else { continue };
            let text = read_member(&self.folder, &name)?;
            let damaged = |error| Error::BadInput(format!("{error}; remove that file to have its run made again"));
            let stored: StoredRun<'_> = parse(&text, &self.folder.join(&name)).map_err(damaged)?;
            entry.status = stored.status;
            entry.error = stored.error;
            entry.report = Some(name);
            if entry.status == Status::Finished {
                gather_figures(&[], stored.result, &mut entry.figures);
            }
        }
        index.status = match index.runs.iter().map(|entry| entry.status).min() {
            Some(lowest @ (Status::Failed | Status::Finished)) => lowest.name(),
            _ => "unfinished",
        };
        index.aggregates = index.runs.chunks(index.experiment.seeds.len()).map(Aggregate::of).collect();
        let text = serde_json::to_string_pretty(index).map_err(|cause| Error::Failed(cause.to_string()))?;
        files::write_atomically(&plain_file(&self.folder, INDEX)?, (text + "\n").as_bytes())
    }
}
