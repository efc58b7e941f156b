//! What is the least detail that still ranks these candidates as the fullest model does?
//!
//! A candidate is any set of plan-wide settings. Every one is run at every [`Level`] on the same trials.

mod agreement;
mod outside;
mod report;
mod study;

use std::collections::HashSet;
use std::sync::Arc;

pub use outside::ExternalScores;
pub use report::{FidelityReport, LevelReport};

use self::agreement::{Scores, agreement, estimate, told_apart};
pub(crate) use self::study::FidelityStudy;
use super::sweep::{Sweep, Variation, combinations};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::network::Network;
use crate::plan::{Algorithm, Plan, Protocol};
use crate::study::interface::StudyContext;
use crate::study::sheet::Report;
use crate::study::stats::Estimate;
use crate::study::trials::WORK;
use crate::study::trials::levels::Level;

const MAX_CANDIDATES: usize = 64;
const PILOT_TRIALS: usize = 2;
/// Unless a number is given, the trials are as many as the work allows, within these limits.
const MIN_TRIALS: u64 = 10;
const MAX_TRIALS: u64 = 400;
const MAX_EVENTS_PER_LEVEL: u64 = WORK / 2;

/// The lists of candidates that suit a plan, the likeliest first.
pub(crate) fn default_sweeps(plan: &Plan) -> Vec<Sweep> {
    let sweep = |key: &str, values: &[&str]| Sweep {
        key: key.into(),
        values: values.iter().map(|&value| value.into()).collect(),
    };
    if plan.has_service() {
        return vec![sweep("balancer.algorithm", Algorithm::NAMES)];
    }
    let mut sweeps = Vec::new();
    if plan.trial.protocol == Protocol::MeshCore {
        sweeps.push(sweep("repeater.tx_delay", &["0.1", "0.25", "0.5", "1", "2"]));
        sweeps.push(sweep("repeater.flood_max", &["1", "2", "4", "8", "64"]));
    }
    sweeps.push(sweep("protocol", Protocol::NAMES));
    sweeps.push(sweep("radio.sf", &["7", "8", "9", "10"]));
    sweeps.retain(|sweep| sweep.values.len() > 1);
    sweeps
}

/// Every combination of the sweeps' values, and none if there is no sweep.
pub fn candidates(sweeps: &[Sweep]) -> Result<Vec<Variation>> {
    if sweeps.is_empty() { Ok(Vec::new()) } else { combinations(sweeps, MAX_CANDIDATES) }
}

/// With `outside`, its candidates and scores are the reference. Without that or any `candidates`, the usual ones are taken.
pub fn fidelity(
    network: &Network,
    candidates: &[Variation],
    outside: Option<&ExternalScores>,
    context: &StudyContext<'_>,
) -> Result<FidelityReport> {
    let plan = &network.plan;
    let progress = context.progress;
    let usual = combinations(&default_sweeps(plan)[..1], MAX_CANDIDATES)?;
    let candidates =
        outside.map_or(if candidates.is_empty() { &usual } else { candidates }, |outside| &outside.candidates);
    if !(2..=MAX_CANDIDATES).contains(&candidates.len()) || HashSet::<_>::from_iter(candidates).len() < candidates.len()
    {
        return Err(Error::BadInput(format!("a ranking needs from 2 to {MAX_CANDIDATES} different candidates")));
    }
    let vary = |candidate: &Variation| {
        Network::update(Some(network), Arc::new(candidate.of(plan)?), &network.terrain, progress)
    };
    let networks = candidates.iter().map(vary).collect::<Result<Vec<_>>>()?;
    let keys = |trials: usize| Vec::from_iter((0..trials as u64).map(|trial| Key::for_trial(context.seed, trial)));
    let measure = |level: Level, keys: &[Key]| -> Result<Option<Scores>> {
        progress.begin(level.label(), keys.len() * networks.len());
        networks.iter().map(|network| level.scores(network, keys, progress)).collect()
    };
    let levels = Level::all_for(plan);
    let trials = match outside.map(|outside| outside.scores[0].len()).or(context.trials) {
        Some(trials) => trials,
        None => {
            let pilot = measure(levels[0], &keys(PILOT_TRIALS))?;
            let events: u64 = pilot.iter().flatten().flatten().map(|score| score.events).sum();
            let affordable = MAX_EVENTS_PER_LEVEL * PILOT_TRIALS as u64 / events.max(1);
            affordable.clamp(MIN_TRIALS, MAX_TRIALS) as usize
        }
    };
    let mut report = FidelityReport {
        score: if plan.has_service() { "wait_s" } else { "delivery" },
        trials,
        candidates: candidates.to_vec(),
        reference: outside.map_or(levels[0].label(), |outside| &outside.name).to_owned(),
        ..FidelityReport::default()
    };
    let keys = keys(trials);
    let mut reference = outside.map(|outside| outside.scores.clone());
    for level in levels {
        let Some(scores) = measure(level, &keys)? else { continue };
        let reference = reference.get_or_insert_with(|| scores.clone());
        let known: Option<Vec<_>> = reference.iter().map(|scores| estimate(scores)).collect();
        report.reference_scores = known.ok_or_else(|| {
            Error::BadInput(
                "a candidate has no message with anyone to reach and no transfer, so it has no score".into(),
            )
        })?;
        let pairs = told_apart(reference);
        let agreement = agreement(&scores, reference, &pairs);
        let per_trial =
            |trial: usize| scores.iter().map(|scores| scores[trial].cpu_s).sum::<f64>() / scores.len() as f64;
        report.pairs_told_apart = pairs.len();
        report.levels.push(LevelReport {
            level,
            cpu_s: Estimate::of_mean((0..trials).map(per_trial)).unwrap_or(0.0.into()),
            events: scores.iter().flatten().map(|score| score.events as f64).sum::<f64>()
                / (trials * scores.len()) as f64,
            error: agreement.error,
            rank_agreement: agreement.rank,
            keeps_ranking: agreement.keeps_ranking,
            scores: scores.iter().map(|scores| estimate(scores)).collect(),
        });
        (context.on_draft)(report.sheet());
    }
    report.cheapest = report.best(|_| true).map(|(best, _)| best.level);
    Ok(FidelityReport { is_complete: true, ..report })
}
