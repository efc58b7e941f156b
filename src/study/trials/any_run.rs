//! A run of any plan, which may be stopped early and still has something to report.

use std::sync::Arc;

use serde::Serialize;

use super::run::{Run, RunReport};
use super::transfers;
use super::transfers::ServiceReport;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::DisabledMechanisms;
use crate::sim::service::EVENT_LIMIT;

#[derive(Clone, Copy, Default)]
pub struct RunOptions {
    pub seed: u64,
    pub trials: Option<usize>,
    /// For all the trials together. A mesh's trials are not cut, so its run ends with the batch that passes the limit.
    pub max_events: Option<u64>,
    pub without: DisabledMechanisms,
}

pub struct Ending<R> {
    pub report: R,
    /// Why the report is only a partial one.
    pub stopped: Option<Error>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum AnyReport {
    Messages(Box<RunReport>),
    Transfers(Box<ServiceReport>),
}

/// Of the plan's transfers if it has clients, and otherwise of its messages.
pub fn run(network: Arc<Network>, options: &RunOptions, progress: &Progress) -> Result<Ending<AnyReport>> {
    if network.plan.has_service() {
        let Ending { report, stopped } = transfers::run(&network, options, progress)?;
        return Ok(Ending { report: AnyReport::Transfers(report.into()), stopped });
    }
    let mut run = Run::new(network, options.seed, options.without, progress)?;
    let completed = match options.max_events {
        Some(max_events) => complete_within(&mut run, options.trials, max_events, progress),
        None => run.complete(options.trials, progress),
    };
    match (run.report(), completed.err()) {
        (Some(report), stopped) => Ok(Ending { report: AnyReport::Messages(report.into()), stopped }),
        (None, stopped) => Err(stopped.unwrap_or(Error::Cancelled)),
    }
}

/// Each batch is at most half of what the limit seems to leave, so the last ones are single trials.
fn complete_within(run: &mut Run, wanted: Option<usize>, max_events: u64, progress: &Progress) -> Result<()> {
    while wanted.map_or(!run.is_precise(), |wanted| run.trials() < wanted) {
        let trials = run.trials();
        let events = run.events();
        if events >= max_events {
            return Err(Error::Failed(EVENT_LIMIT.into()));
        }
        let affordable = (max_events - events) / (events / trials.max(1) as u64).max(1) / 2;
        let batch = usize::try_from(affordable).unwrap_or(usize::MAX).clamp(1, trials.max(1));
        run.complete(Some((trials + batch).min(wanted.unwrap_or(usize::MAX))), progress)?;
    }
    Ok(())
}
