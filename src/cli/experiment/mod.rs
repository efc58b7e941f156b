//! Runs that can be repeated: a series of them, then merge and repeat.

mod repeat;
mod series;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;

use self::repeat::repeat;
use self::series::conclude;
pub use self::series::series;
use super::output::Answer;
use super::session::Session;
use crate::error::Result;
use crate::study::interface::values::ArgumentError;
use crate::study::research::experiment::{Design, Experiment};
use crate::study::research::sweep::{Sweep, SweepError, parse_seeds};

/// The commands that work on the results of earlier runs.
#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum ExperimentCommand {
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
}

/// What makes a series of runs out of `run`.
#[derive(Args)]
pub struct SeriesArguments {
    /// Write a report for each run and an index here. Give it again to resume
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// One run for each of these seeds, such as 1,2,7..20
    #[arg(long, value_name = "LIST", requires = "output_dir", conflicts_with = "seed", value_parser = seeds)]
    seeds: Option<Seeds>,
    /// One run for each value of a setting, such as radio.sf=7..9 (repeatable: every combination)
    #[arg(long, value_name = "KEY=A,B", requires = "output_dir")]
    sweep: Vec<Sweep>,
    /// Make only every Nth run, starting with the Ith; I counts from 1
    #[arg(long, value_name = "I/N", requires = "output_dir", value_parser = shard)]
    shard: Option<(usize, usize)>,
}

#[derive(Clone)]
struct Seeds(Vec<u64>);

fn seeds(text: &str) -> Result<Seeds, SweepError> {
    parse_seeds(text).map(Seeds)
}

fn shard(text: &str) -> Result<(usize, usize), ArgumentError> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or_else(|| "write I/N with I from 1 to N, like 2/8".into())
}

pub fn answer(session: &mut Session, command: ExperimentCommand) -> Result<Answer> {
    match command {
        ExperimentCommand::Merge { folders, output_dir } => {
            let mut experiment = Experiment::open(&output_dir, Design::of_folder(&folders[0])?)?;
            let absorbed = folders.iter().try_for_each(|folder| experiment.absorb(folder));
            experiment.update_index().and(absorbed)?;
            conclude(session, &experiment, |_| true)
        }
        ExperimentCommand::Repeat { report, download } => {
            session.common.offline |= !download;
            repeat(session, &report)
        }
    }
}
