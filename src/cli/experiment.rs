//! Runs that can be repeated: run, alone or as a series, then merge, repeat and fidelity.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::builder::TypedValueParser;
use clap::{Args, Subcommand, value_parser};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::args::one_of;
use super::mesh::describe_run;
use super::output::{Answer, describe_sheet, document, warn};
use super::session::Session;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::sim::Mechanism;
use crate::study::any_run::{self, AnyReport, Ending, RunOptions};
use crate::study::experiment::{Design, Experiment, Status, read_json};
use crate::study::fidelity::{self, Level, Outside};
use crate::study::run::MAX_TRIALS;
use crate::study::sheet::Report;
use crate::study::sweep::{MAX_RUNS, Sweep, Variation, combinations, expand};

/// The index grows with the number of runs, so it is not written after every quick one.
const INDEX_EVERY: Duration = Duration::from_secs(1);

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Research {
    /// Simulate the plan's traffic or its transfers: once, or for many seeds and settings
    Run(Run),
    /// Gather the shards of an experiment in one folder
    Merge {
        #[arg(required = true, value_name = "DIR")]
        #[serde(skip)]
        folders: Vec<PathBuf>,
        /// A new folder, or one of the same experiment
        #[arg(long, value_name = "DIR")]
        #[serde(skip)]
        output_dir: PathBuf,
    },
    /// Make a run again from its JSON report, and check that the result is the same
    Repeat {
        #[serde(skip)]
        report: PathBuf,
    },
    /// The cheapest model that ranks some candidates as the fullest one does
    Fidelity(Fidelity),
}

#[derive(Args, Serialize)]
pub struct Run {
    #[serde(skip)]
    plan: PathBuf,
    /// For research: switch single mechanisms off. No real mesh behaves so
    #[arg(long, value_name = "MECHANISMS", value_delimiter = ',', value_parser = one_of::<Mechanism>(), hide_short_help = true)]
    without: Vec<Mechanism>,
    /// Stop a run after this many events, with a partial report and exit code 1
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_events: Option<u64>,
    /// Write a report for each run and an index here. Give it again to resume
    #[arg(long, value_name = "DIR")]
    #[serde(skip)]
    output_dir: Option<PathBuf>,
    /// One run for each of these seeds, such as 1,2,7..20
    #[arg(long, value_name = "LIST", requires = "output_dir", conflicts_with = "seed", value_parser = seeds)]
    #[serde(skip)]
    seeds: Option<Seeds>,
    /// One run for each value of a setting, such as radio.sf=7..9 (repeatable: every combination)
    #[arg(long, value_name = "KEY=A,B", requires = "output_dir")]
    #[serde(skip)]
    sweep: Vec<Sweep>,
    /// Make only every Nth run, starting with the Ith; I counts from 1
    #[arg(long, value_name = "I/N", requires = "output_dir", value_parser = shard)]
    #[serde(skip)]
    shard: Option<(usize, usize)>,
}

#[derive(Args, Serialize)]
pub struct Fidelity {
    #[serde(skip)]
    plan: PathBuf,
    /// A candidate for each value of a setting (repeatable: every combination) [default: the balancer's algorithms, or flood delays]
    #[arg(long, value_name = "KEY=A,B")]
    sweep: Vec<Sweep>,
    /// One candidate, as settings with commas between (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    candidate: Vec<Variation>,
    /// Judge the levels against scores from elsewhere: a CSV table with a column for each candidate and a row for each trial
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sweep", "candidate", "trials"])]
    #[serde(skip)]
    reference: Option<PathBuf>,
}

#[derive(Clone)]
struct Seeds(Vec<u64>);

fn seeds(text: &str) -> Result<Seeds, String> {
    let seed =
        |item: &String| item.parse().map_err(|_| format!("\"{item}\" is not a whole number from 0 to {}", u64::MAX));
    expand(text)?.iter().map(seed).collect::<Result<_, _>>().map(Seeds)
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(index, count)| (1..=*count).contains(index)).ok_or("write I/N with I from 1 to N, like 2/8")
}

/// A level that the optimizer can run on.
pub fn screen() -> impl TypedValueParser<Value = Level> {
    let names = Level::ALL.iter().filter(|level| level.has_frames()).map(|level| level.name());
    clap::builder::PossibleValuesParser::new(names).try_map(|name| Level::parse(&name))
}

fn integer(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

pub fn answer(session: &mut Session, command: Research) -> Result<Answer> {
    match command {
        Research::Run(arguments) => {
            let plan = session.open(&arguments.plan)?;
            let options = RunOptions {
                seed: session.common.seed,
                trials: session.common.trials.map(|trials| trials as usize),
                most_events: arguments.max_events,
                without: arguments.without.iter().copied().collect(),
            };
            match &arguments.output_dir {
                Some(folder) => series(session, &plan, options, &arguments, folder),
                None => {
                    let Ending { report, stopped } = any_run::run(session.network(plan)?, &options, &session.progress)?;
                    session.shortfall = stopped;
                    session.answer(&report, describe)
                }
            }
        }
        Research::Merge { folders, output_dir } => {
            let mut experiment = Experiment::open(&output_dir, Design::of_folder(&folders[0])?)?;
            let absorbed = folders.iter().try_for_each(|folder| experiment.absorb(folder));
            experiment.update_index().and(absorbed)?;
            conclude(session, &experiment, |_| true)
        }
        Research::Repeat { report } => repeat(session, &report),
        Research::Fidelity(Fidelity { plan, sweep, mut candidate, reference }) => {
            let (plan, outside) = (session.open(&plan)?, reference.as_deref().map(Outside::read).transpose()?);
            candidate.extend(fidelity::candidates(&sweep)?);
            for variation in &candidate {
                session.terrain(&Network::needs(&variation.of(&plan)?))?;
            }
            let network = session.network(plan)?;
            session.ask(|inquiry| fidelity::fidelity(&network, &candidate, outside.as_ref(), inquiry), None)
        }
    }
}

fn describe(report: &AnyReport) -> String {
    match report {
        AnyReport::Messages(report) => describe_run(report),
        AnyReport::Transfers(report) => describe_sheet(&report.sheet()),
    }
}

/// Without what may differ between the machines and shards of one experiment.
fn portable_manifest(session: &Session) -> Value {
    let mut manifest = session.manifest();
    manifest["options"].as_object_mut().into_iter().for_each(|options| {
        options.retain(|name, _| !["threads", "offline"].contains(&name.as_str()));
    });
    manifest
}

fn series(
    session: &mut Session,
    plan: &Arc<Plan>,
    options: RunOptions,
    arguments: &Run,
    folder: &Path,
) -> Result<Answer> {
    let seeds = arguments.seeds.clone().map_or(vec![options.seed], |seeds| seeds.0);
    // Bad settings are refused before anything is written, and every shard loads the same terrain.
    let variations = combinations(&arguments.sweep, MAX_RUNS / seeds.len())?;
    for variation in &variations {
        session.terrain(&Network::needs(&variation.of(plan)?))?;
    }
    let mut network = session.network(Arc::clone(plan))?;
    let texts = seeds.iter().map(u64::to_string).collect();
    let design = Design { manifest: portable_manifest(session), seeds: texts, sweeps: arguments.sweep.clone() };
    let mut experiment = Experiment::open(folder, design)?;
    let (shard, shards) = arguments.shard.unwrap_or((1, 1));
    let (is_own, mut indexed) = (|run: usize| run % shards == shard - 1, Instant::now());
    for run in (0..experiment.index.runs.len()).filter(|&run| is_own(run)) {
        if experiment.index.runs[run].is_settled() || session.progress.is_cancelled() {
            continue;
        }
        let (varied, seed) = (Arc::new(variations[run / seeds.len()].of(plan)?), seeds[run % seeds.len()]);
        (session.plan, session.common.seed) = (Some(Arc::clone(&varied)), seed);
        let ending = Network::update(Some(&network), varied, &network.terrain, &session.progress).and_then(|next| {
            network = Arc::new(next);
            any_run::run(Arc::clone(&network), &RunOptions { seed, ..options }, &session.progress)
        });
        let (result, stopped) = match ending {
            Ok(Ending { report, stopped }) => (serde_json::value::to_raw_value(&report).ok(), stopped),
            Err(error) => (None, Some(error)),
        };
        let report = document(portable_manifest(session), result.as_deref(), stopped.as_ref()).unwrap_or_default();
        experiment.save(run, stopped == Some(Error::Cancelled), &(report + "\n"))?;
        if indexed.elapsed() >= INDEX_EVERY {
            experiment.update_index()?;
            indexed = Instant::now();
        }
    }
    (session.plan, session.common.seed) = (Some(Arc::clone(plan)), options.seed);
    experiment.update_index()?;
    conclude(session, &experiment, is_own)
}

/// Answers with the index, and fails unless every run that `counts` has finished.
fn conclude(session: &mut Session, experiment: &Experiment, counts: impl Fn(usize) -> bool) -> Result<Answer> {
    let runs = experiment.index.runs.iter().enumerate();
    let wanting = runs.filter(|(run, entry)| counts(*run) && entry.status != Status::Finished).count();
    let failure = Error::Failed(format!("{wanting} of the runs did not finish; index.json says why"));
    session.shortfall = session.progress.check().err().or((wanting > 0).then_some(failure));
    session.answer(&experiment.index, |index| describe_sheet(&index.sheet()))
}

fn repeat(session: &mut Session, path: &Path) -> Result<Answer> {
    let stored: Value = read_json(path)?;
    let (manifest, before) = (&stored["manifest"], &stored["result"]);
    let given = &manifest["options"];
    let (Some("run"), Some(text), Some(seed), Some(trials), Ok(without)) = (
        given["command"].as_str(),
        manifest["plan"].as_str(),
        integer(&manifest["seed"]),
        before["trials"].as_u64().filter(|trials| (1..=MAX_TRIALS as u64).contains(trials)),
        Vec::<Mechanism>::deserialize(&given["without"]),
    ) else {
        return Err(Error::in_file(path, "this is not the JSON report of one run that has a result"));
    };
    if !session.common.set.is_empty() {
        return Err(Error::BadInput("a repeat takes its settings from the report, so it has no use for --set".into()));
    }
    // A run that was stopped is repeated as far as it got.
    let is_cut = before["simulated_s"].as_f64() < before["duration_s"].as_f64() && before["simulated_s"].is_number();
    let most_events = integer(&before["events"]).filter(|_| is_cut);
    let options =
        RunOptions { seed, trials: Some(trials as usize), most_events, without: without.into_iter().collect() };
    session.common.seed = seed;
    let plan = session.adopt(Plan::from_ron(text, path)?)?;
    let Ending { report, .. } = any_run::run(session.network(plan)?, &options, &session.progress)?;
    session.progress.check()?;
    // Both go through text, so that both are read with the same rounding.
    let again = serde_json::to_string(&report).and_then(|text| serde_json::from_str::<Value>(&text));
    let is_same = again.is_ok_and(|again| again == *before);
    if !is_same {
        let now = session.manifest();
        let changed = ["terrain", "build"].into_iter().filter(|part| now[part] != manifest[part]);
        changed.for_each(|part| warn(format!("the {part} is not the report's, which was {}", manifest[part])));
        session.shortfall = Some(Error::Failed("the result differs from the report's".into()));
    }
    let verdict = if is_same { "The result is the same as the report's." } else { "The result is not the report's." };
    session.answer(&json!({ "same": is_same, "run": report }), |_| format!("{verdict}\n{}", describe(&report)))
}

/// Prints the plan with nothing left to inherit.
pub fn effective(session: &mut Session, path: &Path) -> Result<Answer> {
    let plan = session.open(path)?.effective();
    session.answer(&plan, Plan::to_ron)
}
