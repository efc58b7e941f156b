//! `run --output-dir`: a run for each seed and combination of settings.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::SeriesArguments;
use crate::cli::output::{Answer, describe_sheet, document};
use crate::cli::session::Session;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::research::experiment::{Design, Experiment, Status};
use crate::study::research::sweep::{MAX_RUNS, combinations};
use crate::study::sheet::Report;
use crate::study::trials::any_run;
use crate::study::trials::any_run::RunAnswer;
use crate::study::trials::options::RunOptions;

/// The index grows with the number of runs, so it is not written after every quick one.
const INDEX_EVERY: Duration = Duration::from_secs(1);

/// Without what may differ between the machines and shards of one experiment.
fn portable_manifest(session: &Session) -> Value {
    let mut manifest = session.manifest();
    if let Some(options) = manifest["options"].as_object_mut() {
        options.retain(|name, _| !["threads", "offline"].contains(&name.as_str()));
    }
    manifest
}

pub fn series(
    session: &mut Session,
    plan: &Arc<Plan>,
    options: RunOptions,
    arguments: &SeriesArguments,
    folder: &Path,
) -> Result<Answer> {
    let seeds = arguments.seeds.clone().map_or(vec![options.seed], |seeds| seeds.0);
    // Bad settings are refused before anything is written, and every shard loads the same terrain.
    let variations = combinations(&arguments.sweep, MAX_RUNS / seeds.len())?;
    for variation in &variations {
        session.terrain(&Network::tiles_needed(&variation.of(plan)?))?;
    }
    let mut network = session.network(Arc::clone(plan))?;
    let texts = seeds.iter().map(u64::to_string).collect();
    let design = Design { manifest: portable_manifest(session), seeds: texts, sweeps: arguments.sweep.clone() };
    let mut experiment = Experiment::open(folder, design)?;
    let (shard, shards) = arguments.shard.unwrap_or((1, 1));
    let is_own = |run: usize| run % shards == shard - 1;
    let mut indexed = Instant::now();
    for run in (0..experiment.index.runs.len()).filter(|&run| is_own(run)) {
        if experiment.index.runs[run].is_settled() || session.progress.is_cancelled() {
            continue;
        }
        let varied = Arc::new(variations[run / seeds.len()].of(plan)?);
        let seed = seeds[run % seeds.len()];
        session.plan = Some(Arc::clone(&varied));
        session.common.seed = seed;
        let ending = Network::update(Some(&network), varied, &network.terrain, &session.progress).and_then(|next| {
            network = Arc::new(next);
            any_run::run(Arc::clone(&network), &RunOptions { seed, ..options }, &session.progress)
        });
        let (result, stopped) = match ending {
            Ok(RunAnswer { report, stopped, .. }) => (serde_json::value::to_raw_value(&report).ok(), stopped),
            Err(error) => (None, Some(error)),
        };
        let report = document(portable_manifest(session), result.as_deref(), stopped.as_ref()).unwrap_or_default();
        experiment.save(run, stopped == Some(Error::Cancelled), &(report + "\n"))?;
        if indexed.elapsed() >= INDEX_EVERY {
            experiment.update_index()?;
            indexed = Instant::now();
        }
    }
    session.plan = Some(Arc::clone(plan));
    session.common.seed = options.seed;
    experiment.update_index()?;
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
