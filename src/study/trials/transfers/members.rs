//! Servers counted together.

use crate::plan::Plan;
use crate::sim::service::{Flow, ServerTally, ServiceTally};

/// The servers of one entry of the plan together, or the one with this number.
pub fn members_of(plan: &Plan, tally: &ServiceTally, entry: usize, number: Option<u32>) -> ServerTally {
    let count = |entry: usize| plan.servers[entry].settings.over(&plan.server).count as usize;
    let first: usize = (0..entry).map(count).sum();
    let members = &tally.servers[first..first + count(entry)];
    let members = number.and_then(|number| members.get(number as usize - 1)).map_or(members, std::slice::from_ref);
    members[1..].iter().fold(members[0].clone(), |mut sum, member| {
        sum.up.add(&member.up);
        sum.down.add(&member.down);
        let add = |(a, b): (Flow<f64>, Flow<f64>)| Flow { sent: a.sent + b.sent, received: a.received + b.received };
        ServerTally {
            assigned: sum.assigned + member.assigned,
            open: sum.open + member.open,
            half_open: sum.half_open + member.half_open,
            refused: sum.refused + member.refused,
            received_bytes: sum.received_bytes + member.received_bytes,
            latency: sum.latency.max(member.latency),
            is_removed: sum.is_removed && member.is_removed,
            waiting: sum.waiting + member.waiting,
            rate: sum.rate.zip(member.rate).map(add),
            ..sum
        }
    })
}
