//! What is wrong with this mesh, and what should the group do next?
//!
//! Trials first tell why messages fail. Each place and cause suggests some [`remedies`]. The [`search`] tries them on
//! the same trials, and recommends one only if its gain comes again on fresh trials. It then starts again from the
//! mesh with that action done, so each gain assumes the actions before it.

mod diagnosis;
mod observed;
mod remedies;
mod report;
mod search;
mod sheet;
mod study;

use std::sync::Arc;

pub use self::remedies::Effort;
pub use self::report::{Action, CheckupReport};
use self::search::Search;
pub use self::study::CheckupStudy;
use super::stress::stress_within;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::NodeId;
use crate::study::interface::StudyContext;
use crate::study::sheet::Report;
use crate::study::trials::WORK;
use crate::study::trials::losses::LossRun;

pub const MAX_ACTIONS: usize = 5;
/// The receptions that go on the causes, and on the knee.
const CAUSES_WORK: u64 = WORK / 5;
const KNEE_WORK: u64 = WORK / 5;
const FIRST_TRIALS: usize = 4;
const MAX_CAUSE_TRIALS: usize = 256;

/// `only` are the repeaters that may be changed; all, if it is empty. `packets` are those that were observed, if any.
pub fn checkup(
    network: &Arc<Network>,
    only: &[NodeId],
    packets: &Survey,
    context: &StudyContext<'_>,
) -> Result<CheckupReport> {
    network.plan.require_meshcore("the check-up")?;
    let mut run = LossRun::new(Arc::clone(network), context.seed, context.progress)?;
    let observed = observed::summarise(network, packets);
    let mut wanted = context.trials.unwrap_or(FIRST_TRIALS);
    let mut report = loop {
        context.progress.begin("Finding the causes", wanted - run.trials());
        run.run_until(wanted, context.progress)?;
        let report = CheckupReport::of_causes(&run, observed.clone(), context.units);
        let affordable = (CAUSES_WORK / run.trial_cost()) as usize;
        wanted = context.trials.unwrap_or((4 * wanted).min(affordable).min(MAX_CAUSE_TRIALS));
        if wanted <= run.trials() {
            break report
                .ok_or_else(|| Error::BadInput("no message has an audience, so there is nothing to check".into()))?;
        }
        if let Some(report) = report {
            (context.on_draft)(report.sheet());
        }
    };
    report.are_causes_settled = true;
    (context.on_draft)(report.sheet());

    let mut search = Search::new(run, only, context);
    while report.actions.len() < MAX_ACTIONS
        && let Some(action) = search.next_action()?
    {
        report.actions.push(action);
        (context.on_draft)(report.sheet());
    }
    // These come after every plain gain in delivery.
    for last_resort in [Search::second_route, Search::regions] {
        if report.actions.len() < MAX_ACTIONS {
            report.actions.extend(last_resort(&mut search)?);
        }
    }
    report.would_not_help = search.into_dead_ends();
    (context.on_draft)(report.sheet());

    let quiet = StudyContext { on_draft: &drop, ..*context };
    report.knee = match stress_within(network, &quiet, KNEE_WORK) {
        Ok(capacity) => capacity.knee,
        // The only messages are those of a burst, and those are no load to vary.
        Err(Error::BadInput(_)) => None,
        Err(error) => return Err(error),
    };
    report.is_finished = true;
    Ok(report)
}
