//! How do transfers to a pool of servers fare?

mod members;
mod report;
mod sheet;

pub(crate) use members::members_of;
use rayon::prelude::*;
pub use report::ServiceReport;

use self::report::Sums;
use super::options::{RunOptions, RunOutcome};
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::DisabledMechanisms;
use crate::sim::service::{Omitted, Service, Trial};
use crate::study::interface::StudyContext;
use crate::units::Time;

/// By default, a run has this many trials, or fewer if they would come to more than about this many events.
const DEFAULT_TRIALS: u64 = 32;
const DEFAULT_MAX_EVENTS: u64 = 100_000_000;
const LISTED_TRANSFERS: usize = 200;
const BATCH: usize = 32;

/// A run that is stopped reports the trials that had finished, or else how far the first one got.
pub fn run(network: &Network, options: &RunOptions, progress: &Progress) -> Result<RunOutcome<ServiceReport>> {
    let service = Service::new(network, Omitted::default(), options.without, progress)?;
    let max_events = options.max_events.unwrap_or(u64::MAX);
    let mut first = Trial::new(&service, Key::for_trial(options.seed, 0), progress);
    progress.begin("Simulating transfers", 100);
    let mut stopped = None;
    for percent in 1..=100 {
        progress.advance(1);
        let until = Time((service.duration * percent).0.div_ceil(100));
        if let Err(error) = first.run_to(until, max_events) {
            stopped = Some(error);
            break;
        }
    }
    let samples = first.samples().to_vec();
    let transfers = first.transfers(|_, _| true).take(LISTED_TRANSFERS).collect();
    let automatic =
        if service.is_random() { (DEFAULT_MAX_EVENTS / first.events().max(1)).clamp(2, DEFAULT_TRIALS) } else { 1 };
    let wanted = options.trials.unwrap_or(automatic as usize);
    let mut sums = Sums::new(first.tally());
    drop(first);
    progress.begin("Simulating transfers", wanted);
    while stopped.is_none() && sums.trials() < wanted {
        // Under a limit, trials go one at a time, so that the same one meets it on any number of threads.
        let batch = if options.max_events.is_some() { 1 } else { BATCH.min(wanted - sums.trials()) };
        let play = |number: usize| {
            let mut trial = Trial::new(&service, Key::for_trial(options.seed, number as u64), progress);
            trial.run_to(service.duration, max_events.saturating_sub(sums.events))?;
            progress.advance(1);
            Ok(trial.tally())
        };
        let tallies: Vec<Result<_, Error>> = (sums.trials()..sums.trials() + batch).into_par_iter().map(play).collect();
        for tally in tallies {
            match tally {
                Ok(tally) => sums.add(tally),
                Err(error) => {
                    stopped = Some(error);
                    break;
                }
            }
        }
    }
    Ok(RunOutcome { report: ServiceReport { samples, transfers, ..sums.report(&service) }, stopped })
}

pub fn transfers(network: &Network, context: &StudyContext<'_>) -> Result<ServiceReport> {
    let options = RunOptions {
        seed: context.seed,
        trials: context.trials,
        max_events: None,
        without: DisabledMechanisms::default(),
    };
    let RunOutcome { report, stopped } = run(network, &options, context.progress)?;
    stopped.map_or(Ok(report), Err)
}
