//! Do real floods go as deep and as wide as the model's, before calibration and after?

use std::cmp::Reverse;

use serde::Serialize;

use crate::error::Result;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{Calibration, Plan};
use crate::study::interface::StudyContext;
use crate::study::operator::replay::{Spread, Topology, replay};

/// Those that most observers heard tell the most.
const MAX_FLOODS: usize = 5;
const MIN_OBSERVERS: usize = 3;
const DEFAULT_TRIALS: usize = 100;

/// One real flood, replayed on the plan's links alone.
#[derive(Clone, Debug, Serialize)]
pub struct FloodCheck {
    pub hash: String,
    pub observed: Spread,
    pub uncalibrated: Spread,
    pub calibrated: Spread,
}

pub fn check(
    network: &Network,
    packets: &Survey,
    calibration: &Calibration,
    context: &StudyContext<'_>,
) -> Result<Vec<FloodCheck>> {
    let floods = packets.packets.iter().filter(|packet| packet.route.is_flood());
    let mut floods: Vec<_> = floods.filter(|packet| packet.observer_count() >= MIN_OBSERVERS).collect();
    if floods.is_empty() || network.plan.require_meshcore("replay").is_err() {
        return Ok(Vec::new());
    }
    floods.sort_by_key(|packet| Reverse(packet.observer_count()));
    let context = StudyContext { trials: context.trials.or(Some(DEFAULT_TRIALS)), ..*context };
    let rebuilt = |edit: &dyn Fn(&mut Plan)| {
        let mut plan = Plan::clone(&network.plan);
        edit(&mut plan);
        Network::update(Some(network), plan.into(), &network.terrain, context.progress)
    };
    let before = rebuilt(&Plan::forget_calibration)?;
    let after = rebuilt(&|plan| plan.calibrate(calibration))?;
    let check = |hash: &String| {
        let uncalibrated = replay(&before, packets, hash, Topology::Plan, &context)?;
        let calibrated = replay(&after, packets, hash, Topology::Plan, &context)?.simulated;
        Ok(FloodCheck {
            hash: hash.clone(),
            observed: uncalibrated.observed,
            uncalibrated: uncalibrated.simulated,
            calibrated,
        })
    };
    floods.into_iter().take(MAX_FLOODS).map(|packet| check(&packet.hash)).collect()
}
