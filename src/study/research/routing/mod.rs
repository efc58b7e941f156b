//! Would this mesh do better with another protocol, and what does the one that it runs do?

mod counts;
mod side_by_side;
mod study;
mod tables;

pub use counts::{CountsReport, counts};
use rayon::prelude::*;
pub use side_by_side::{ProtocolsReport, protocols};
pub use tables::{TablesReport, tables};

pub use self::study::{PacketsStudy, ProtocolsStudy, RoutesStudy};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::keyed::Key;
use crate::network::Network;
use crate::plan::Protocol;
use crate::sim::energy::EnergyAccount;
use crate::sim::{DisabledMechanisms, RoutingLog, Scenario, Tally, simulator};
use crate::study::interface::StudyContext;

/// Unless a number is given, the trials are as many as the work allows, within these limits.
const MIN_TRIALS: usize = 8;
const MAX_TRIALS: usize = 512;
/// Even a trial without traffic costs about as much as this many receptions.
const TRIAL_OVERHEAD: u64 = 1000;

/// What `read` makes of each trial: as many as were asked for, or else as about `work` receptions allow.
fn trials<T: Send>(
    scenario: &Scenario,
    context: &StudyContext<'_>,
    work: u64,
    read: impl Fn(&Tally<'_>, &RoutingLog, &[EnergyAccount]) -> T + Sync,
) -> Result<Vec<T>> {
    let run = |trial: usize| {
        let mut simulator = simulator(scenario, (Tally::new(scenario), RoutingLog::default()), context.progress);
        simulator.run(Key::for_trial(context.seed, trial as u64))?;
        context.progress.advance(1);
        let accounts = simulator.energy().to_vec();
        let (tally, log) = simulator.recorder();
        Ok((tally.trial.receptions, read(tally, log, &accounts)))
    };
    let (receptions, first) = run(0)?;
    // The unmeasured traffic on either side costs as much.
    let span = scenario.span;
    let cost = (receptions + TRIAL_OVERHEAD) as f64 * (span.end() + span.margin).seconds() / span.duration.seconds();
    let affordable = (work as f64 / cost) as usize;
    let count = context.trials.unwrap_or(affordable.clamp(MIN_TRIALS, MAX_TRIALS));
    context.progress.begin("Simulating", count);
    let rest = (1..count).into_par_iter().map(|trial| run(trial).map(|done| done.1)).collect::<Result<Vec<_>>>()?;
    Ok(std::iter::once(first).chain(rest).collect())
}

/// Of a plan whose protocol keeps counts and tables.
fn routed_scenario(network: &Network, context: &StudyContext<'_>) -> Result<Scenario> {
    if network.plan.trial.protocol == Protocol::MeshCore {
        let others = Protocol::NAMES[1..].join(", ");
        return Err(Error::BadInput(format!("MeshCore's repeaters keep no routes; set protocol to one of {others}")));
    }
    Scenario::new(network, DisabledMechanisms::default(), context.progress)
}

/// To about three figures, which suits both milliseconds on Wi-Fi and minutes on LoRa.
fn figures(estimate: crate::study::stats::Estimate) -> String {
    let decimals =
        if estimate.mean > 0.0 { (2.0 - libm::log10(estimate.mean).floor()).clamp(0.0, 6.0) as usize } else { 0 };
    let interval = estimate.ci95.filter(|&half| half > 0.0).map(|half| format!(" ± {half:.decimals$}"));
    format!("{:.decimals$}{}", estimate.mean, interval.unwrap_or_default())
}
