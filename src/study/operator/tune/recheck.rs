//! Judges changes that were found for a plan that has been edited since.

use super::evaluator::merged;
use super::{Options, Search, TuneReport};
use crate::error::Result;
use crate::network::Network;
use crate::plan::{NodeId, NodeKey, Value};
use crate::study::interface::StudyContext;

/// The share of the budget that goes on checking the legal duty, and the most trials.
const DUTY_SHARE: f64 = 0.02;
const DUTY_TRIALS: usize = 1000;

/// Puts `changes` through the limits and the hold-out of a search, without searching. A change is dropped if its node
/// is gone, has that value already, or may no longer be changed so.
pub fn recheck(
    network: &Network,
    options: &Options,
    changes: &[(NodeId, NodeKey, Value)],
    context: &StudyContext<'_>,
) -> Result<TuneReport> {
    let mut search = Search::new(network, options, context)?;
    let evaluator = &search.evaluator;
    for (index, knob) in evaluator.knobs.iter().enumerate() {
        let id = evaluator.network.nodes[knob.node].node.id;
        let is_wanted = |&level: &f64| changes.contains(&(id, knob.lever.key(), knob.lever.value(level)));
        if let Some(level) = knob.levels.iter().position(is_wanted).filter(|&level| level != knob.present) {
            search.levels[index] = level;
            search.ranked.push((index, None));
        }
    }
    let trials = evaluator.unused_trials(evaluator.trials_in(DUTY_SHARE).min(DUTY_TRIALS));
    let objection = if search.ranked.is_empty() {
        Some("the plan has these changes already, or no longer allows them")
    } else if !search.is_within_limits(&search.levels) {
        Some("the changes would now cut off a node, lose coverage or make a single point of failure")
    } else if search.objective.is_over_duty(&merged(&evaluator.measure(&search.levels, &trials)?), trials.len()) {
        Some("the changes would now push a repeater past the legal duty")
    } else {
        None
    };
    match objection {
        Some(objection) => Ok(TuneReport { objection: Some(objection.into()), ..search.report }),
        None => search.conclude(),
    }
}
