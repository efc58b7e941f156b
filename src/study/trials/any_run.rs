//! A run of any plan, which may be stopped early and still has something to report.

use std::cell::Cell;
use std::sync::Arc;

use serde::Serialize;

use super::options::{RunOptions, RunOutcome};
use super::run::{Run, RunReport};
use super::transfers;
use super::transfers::ServiceReport;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::Scenario;
use crate::sim::service::EVENT_LIMIT;
use crate::study::sheet::{Report, Sheet};

/// The report of a run of messages or of transfers.
#[derive(Serialize)]
#[serde(untagged)]
pub enum RunKind {
    Messages(Box<RunReport>),
    Transfers(Box<ServiceReport>),
}

/// What a run of any plan gives. Only its report is written out.
#[derive(Serialize)]
#[serde(transparent)]
pub struct RunAnswer {
    pub report: RunKind,
    /// Why the report is only a partial one.
    #[serde(skip)]
    pub stopped: Option<Error>,
    /// What a run of messages simulated, which a map of its delivery can use again.
    #[serde(skip)]
    pub scenario: Option<Arc<Scenario>>,
}

impl Report for RunAnswer {
    fn sheet(&self) -> Sheet {
        match &self.report {
            RunKind::Messages(report) => report.sheet(),
            RunKind::Transfers(report) => report.sheet(),
        }
    }

    fn stopped_by(&self) -> Option<Error> {
        self.stopped.clone()
    }
}

/// Of the plan's transfers if it has clients, and otherwise of its messages.
pub fn run(network: Arc<Network>, options: &RunOptions, progress: &Progress) -> Result<RunAnswer> {
    if !network.plan.has_service() {
        return run_messages(network, options, progress, None);
    }
    let RunOutcome { report, stopped } = transfers::run(&network, options, progress)?;
    Ok(RunAnswer { report: RunKind::Transfers(report.into()), stopped, scenario: None })
}

/// `on_draft` is given the rough answers.
pub(crate) fn run_messages(
    network: Arc<Network>,
    options: &RunOptions,
    progress: &Progress,
    on_draft: Option<&(dyn Fn(Sheet) + Sync)>,
) -> Result<RunAnswer> {
    let mut run = Run::new(network, options.seed, options.without, progress)?;
    let drafted = Cell::new(0);
    let completed = match options.max_events {
        Some(max_events) => complete_within(&mut run, options.trials, max_events, progress),
        None => run.complete_with(options.trials, progress, |run| {
            // Each report costs as much as all the trials' sums, so they grow rarer.
            let is_due = run.trials() >= 2 * drafted.get();
            if let Some(on_draft) = on_draft.filter(|_| is_due)
                && let Some(report) = run.report()
            {
                drafted.set(run.trials());
                on_draft(report.sheet());
            }
        }),
    };
    let stopped = completed.err();
    let Some(report) = run.report() else { return Err(stopped.unwrap_or(Error::Cancelled)) };
    Ok(RunAnswer { report: RunKind::Messages(report.into()), stopped, scenario: Some(Arc::clone(&run.scenario)) })
}

/// Each batch is at most half of what the limit seems to leave, so the last ones are single trials.
fn complete_within(run: &mut Run, wanted: Option<usize>, max_events: u64, progress: &Progress) -> Result<()> {
    while wanted.map_or(!run.is_precise(), |wanted| run.trials() < wanted) {
        let trials = run.trials();
        let events = run.events();
        if events >= max_events {
            return Err(Error::Failed(EVENT_LIMIT.into()));
        }
        let events_per_trial = (events / trials.max(1) as u64).max(1);
        let affordable = (max_events - events) / events_per_trial / 2;
        let batch = usize::try_from(affordable).unwrap_or(usize::MAX).clamp(1, trials.max(1));
        run.complete(Some((trials + batch).min(wanted.unwrap_or(usize::MAX))), progress)?;
    }
    Ok(())
}
