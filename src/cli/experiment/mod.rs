//! Runs that can be repeated: run, alone or as a series, then merge, repeat and fidelity.

mod repeat;
mod series;

use std::path::{Path, PathBuf};

use clap::builder::TypedValueParser;
use clap::{Args, Subcommand, value_parser};
use serde::Serialize;

use self::repeat::repeat;
use self::series::{conclude, series};
use super::mesh::describe_run;
use super::output::{Answer, describe_sheet};
use super::session::Session;
use super::values::one_of;
use crate::choice::Choice;
use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::sim::Mechanism;
use crate::study::research::experiment::{Design, Experiment};
use crate::study::research::fidelity;
use crate::study::research::fidelity::Outside;
use crate::study::research::sweep::{Sweep, Variation, expand};
use crate::study::sheet::Report;
use crate::study::trials::any_run;
use crate::study::trials::any_run::{AnyReport, Ending, RunOptions};
use crate::study::trials::levels::Level;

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
        /// Fetch any terrain that the files and the cache lack
        #[arg(long)]
        download: bool,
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

pub fn answer(session: &mut Session, command: Research) -> Result<Answer> {
    match command {
        Research::Run(arguments) => {
            let plan = session.open(&arguments.plan)?;
            let options = RunOptions {
                seed: session.common.seed,
                trials: session.common.trials.map(|trials| trials as usize),
                max_events: arguments.max_events,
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
        Research::Repeat { report, download } => {
            session.common.offline |= !download;
            repeat(session, &report)
        }
        Research::Fidelity(Fidelity { plan, sweep, mut candidate, reference }) => {
            let plan = session.open(&plan)?;
            let outside = reference.as_deref().map(Outside::read).transpose()?;
            candidate.extend(fidelity::candidates(&sweep)?);
            for variation in &candidate {
                session.terrain(&Network::tiles_needed(&variation.of(&plan)?))?;
            }
            let network = session.network(plan)?;
            session.ask(|context| fidelity::fidelity(&network, &candidate, outside.as_ref(), context), None)
        }
    }
}

fn describe(report: &AnyReport) -> String {
    match report {
        AnyReport::Messages(report) => describe_run(report),
        AnyReport::Transfers(report) => describe_sheet(&report.sheet()),
    }
}

/// Prints the plan with nothing left to inherit.
pub fn effective(session: &mut Session, path: &Path) -> Result<Answer> {
    let plan = session.open(path)?.effective();
    session.answer(&plan, Plan::to_ron)
}
