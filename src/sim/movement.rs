//! The signals at each step of the nodes' movement, worked out once for all trials.

use rayon::prelude::*;

use super::adjacency::Predictions;
use super::channel::Channel;
use crate::error::{Error, Result};
use crate::network::{Motion, Network};
use crate::progress::Progress;
use crate::units::Time;

/// Left to itself, the step keeps within this many updates, and this many signals over all of them.
const DEFAULT_MAX_STEPS: f64 = 400.0;
const DEFAULT_MAX_SIGNALS: f64 = 2e6;
const MIN_STEPS: f64 = 20.0;
const MAX_SIGNALS: f64 = 1e8;
const MAX_STEPS: f64 = 100_000.0;
/// Steps in a run share the paths between nodes that stand still.
const STEPS_PER_RUN: usize = 32;

/// The seconds at which links are worked out: on a grid, and wherever a track jumps if that is affordable.
fn step_times(network: &Network, motion: &Motion) -> Result<Vec<f64>> {
    let nodes = network.nodes.len();
    let signals = (network.signals().len() + 2 * motion.itineraries.len() * nodes).min(nodes * nodes) as f64;
    let default_steps = (DEFAULT_MAX_SIGNALS / signals).clamp(MIN_STEPS, DEFAULT_MAX_STEPS);
    let step_s = network.plan.mobility.step_s.unwrap_or((motion.until_s / default_steps).ceil());
    let max_steps = (MAX_SIGNALS / signals).clamp(MIN_STEPS, MAX_STEPS);
    if motion.until_s / step_s > max_steps {
        let min_step_s = (100.0 * motion.until_s / max_steps).ceil() / 100.0;
        return Err(Error::BadInput(format!(
            "links can be updated {max_steps:.0} times in a trial of this size; set mobility.step_s to {min_step_s} or more"
        )));
    }
    let jumping = motion.itineraries.values().filter(|itinerary| !itinerary.is_smooth);
    let mut jumps: Vec<f64> = jumping
        .flat_map(|itinerary| &itinerary.points)
        .map(|point| point.0)
        .filter(|&at| at <= motion.until_s)
        .collect();
    jumps.sort_by(f64::total_cmp);
    jumps.dedup();
    let mut times: Vec<f64> = (0..=(motion.until_s / step_s) as u32).map(|step| f64::from(step) * step_s).collect();
    if jumps.len() as f64 <= default_steps.max(times.len() as f64) {
        times.extend(jumps);
    }
    times.sort_by(f64::total_cmp);
    times.dedup_by(|later, earlier| motion.places(*later).eq(motion.places(*earlier)));
    Ok(times)
}

/// Each with its time from the start of the measured span. There are none if no node moves.
pub fn steps(network: &Network, channel: &Channel, progress: &Progress) -> Result<Vec<(Time, Predictions)>> {
    let motion = network.motion()?;
    if motion.itineraries.is_empty() {
        return Ok(Vec::new());
    }
    let times = step_times(network, motion)?;
    progress.begin("Following the moving nodes", times.len());
    let runs = times.par_chunks(STEPS_PER_RUN).map(|times| {
        let mut last = None;
        let step = |&seconds: &f64| {
            let moved = network.with_places(last.as_ref().unwrap_or(network), motion.places(seconds), progress)?;
            progress.advance(1);
            Ok((Time::from_seconds(seconds), Predictions::new(last.insert(moved), channel)))
        };
        times.iter().map(step).collect::<Result<Vec<_>>>()
    });
    Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
