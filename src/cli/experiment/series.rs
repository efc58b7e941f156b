//! `run --output-dir`: a run for each seed and combination of settings.

use std::path::Path;
use std::sync::Arc;

use super::SeriesArguments;
use crate::cli::output::{Answer, describe_sheet};
use crate::cli::session::Session;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::study::research::experiment::{Experiment, Series, Status};
use crate::study::sheet::Report;
use crate::study::trials::options::RunOptions;

pub fn series(
    session: &mut Session,
    plan: &Arc<Plan>,
    options: RunOptions,
    arguments: &SeriesArguments,
    folder: &Path,
) -> Result<Answer> {
    let seeds = arguments.seeds.clone().map_or(vec![options.seed], |seeds| seeds.0);
    let series = Series { seeds, sweeps: arguments.sweep.clone(), options, typed: session.options() };
    // Bad settings are refused before anything is written, and every shard loads the same terrain.
    session.terrain(&series.terrain_needed(plan)?)?;
    let network = session.network(Arc::clone(plan))?;
    let (shard, shards) = arguments.shard.unwrap_or((1, 1));
    let is_own = |run: usize| run % shards == shard - 1;
    let experiment = series.run(&network, folder, is_own, &session.progress, |_| ())?;
    conclude(session, &experiment, is_own)
}

/// Answers with the index, and fails unless every run that `counts` has finished.
pub fn conclude(session: &mut Session, experiment: &Experiment, counts: impl Fn(usize) -> bool) -> Result<Answer> {
    let runs = experiment.index.runs.iter().enumerate();
    let wanting = runs.filter(|(run, entry)| counts(*run) && entry.status != Status::Finished).count();
    let failure = Error::Failed(format!("{wanting} of the runs did not finish; index.json says why"));
    session.shortfall = session.progress.check().err().or((wanting > 0).then_some(failure));
    session.answer(&experiment.index, |index| describe_sheet(&index.sheet()))
}
