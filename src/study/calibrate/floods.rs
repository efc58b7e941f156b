//! Do real floods go as deep and as wide as the model's, before calibration and after?

use std::cmp::Reverse;

use serde::Serialize;

use crate::error::Result;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{Calibration, Plan};
use crate::study::Inquiry;
use crate::study::replay::{Spread, Topology, replay};

/// Those that most observers heard tell the most.
const MOST_FLOODS: usize = 5;
const FEWEST_OBSERVERS: usize = 3;
const TRIALS: usize = 100;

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
    inquiry: &Inquiry<'_>,
) -> Result<Vec<FloodCheck>> {
    let floods = packets.packets.iter().filter(|packet| packet.route.is_flood());
    let mut floods: Vec<_> = floods.filter(|packet| packet.observer_count() >= FEWEST_OBSERVERS).collect();
    if floods.is_empty() || network.plan.require_meshcore("replay").is_err() {
        return Ok(Vec::new());
    }
    floods.sort_by_key(|packet| Reverse(packet.observer_count()));
    let inquiry = Inquiry { trials: inquiry.trials.or(Some(TRIALS)), ..*inquiry };
    let rebuilt = |edit: &dyn Fn(&mut Plan)| {
        let mut plan = Plan::clone(&network.plan);
        edit(&mut plan);
        Network::update(Some(network), plan.into(), &network.terrain, inquiry.progress)
    };
    let (before, after) = (rebuilt(&Plan::forget_calibration)?, rebuilt(&|plan| plan.calibrate(calibration))?);
    let check = |hash: &String| {
        let uncalibrated = replay(&before, packets, hash, Topology::Plan, &inquiry)?;
        let calibrated = replay(&after, packets, hash, Topology::Plan, &inquiry)?.simulated;
        Ok(FloodCheck {
            hash: hash.clone(),
            observed: uncalibrated.observed,
            uncalibrated: uncalibrated.simulated,
            calibrated,
        })
    };
    floods.into_iter().take(MOST_FLOODS).map(|packet| check(&packet.hash)).collect()
}
