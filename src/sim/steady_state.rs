//! Makes duty limits bind in a short trial as they would after hours of the same load.
//!
//! A node boots with an hour's allowance in hand, enough to hide any overload for the length of a
//! trial. So a few pilot trials first measure each node's demand with budgets full. A node that
//! asks for more than its limit starts real trials with nothing in hand, and the unmeasured traffic
//! before and after is lengthened until its queue has had time to fill.

use super::{Mechanism, Scenario, Tally, simulator};
use crate::error::Result;
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::progress::Progress;
use crate::units::Time;

const PILOT_TRIALS: u64 = 8;
/// The same in every run, so that the scenario does not depend on the run's seed.
const PILOT_SEED: u64 = u64::MAX;
/// Once the pilots have sent this many frames a node, demand under half the limit is safely under it.
const MIN_PILOT_FRAMES_PER_NODE: u64 = 5;
const MAX_MARGIN: Time = Time::from_seconds(1800.0);

pub fn bind_duty_limits(scenario: &mut Scenario, progress: &Progress) -> Result<()> {
    if !scenario.channel.mechanisms.is_enabled(Mechanism::DutyBudget) {
        return Ok(());
    }
    let mut pilot = simulator(scenario, Tally::new(scenario), progress);
    let mut overloads = Vec::new();
    for trial in 0..PILOT_TRIALS {
        pilot.run(Key::for_trial(PILOT_SEED, trial))?;
        let nodes = &pilot.recorder().totals.nodes;
        let seconds = scenario.span.duration.seconds() * (trial + 1) as f64;
        let demand = |node: usize| nodes[node].airtime.seconds() / seconds;
        let has_enough_frames =
            nodes.iter().map(|node| node.transmissions).sum::<u64>() >= MIN_PILOT_FRAMES_PER_NODE * nodes.len() as u64;
        if has_enough_frames && (0..nodes.len()).all(|node| demand(node) < scenario.meshcore.duty(node) / 2.0) {
            return Ok(());
        }
        overloads = (0..nodes.len())
            .map(|node| (node, demand(node) - scenario.meshcore.duty(node)))
            .filter(|(_, excess)| *excess > 0.0)
            .map(|(node, excess)| {
                let full_queue = nodes[node].airtime.seconds() / nodes[node].transmissions as f64
                    * scenario.meshcore.pool_slots(node) as f64;
                (NodeIndex::new(node), Time::from_seconds(full_queue / excess).min(MAX_MARGIN))
            })
            .collect();
    }
    // The simulator borrows the scenario, which changes next.
    drop(pilot);
    for (node, time_to_fill) in overloads {
        scenario.duty_bound.push(node);
        // Twice the mean, since arrivals are random.
        scenario.span.margin = scenario.span.margin.max((time_to_fill * 2).min(MAX_MARGIN));
    }
    Ok(())
}
