//! The models that are compared, from the most detailed down, and what a candidate scores under each.

use std::sync::Arc;

use cpu_time::ThreadTime;
use rayon::prelude::*;

use crate::choice::{Choice, choice};
use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::plan::{ChannelModel, ClientKey, Fading, Plan, Transport};
use crate::progress::Progress;
use crate::sim::service::{Omitted, Service, Trial, fluid_wait};
use crate::sim::{DisabledMechanisms, Mechanism, Scenario, Tally, simulator};
use crate::units::Db;

/// No frame is this much stronger than another, so any overlap spoils both.
const NO_CAPTURE: Db = Db(200.0);

choice! {
    /// A level of detail at which a plan can be simulated.
    ///
    /// Each also omits what those before it in its family omit, but for the fluid model, which shares wires again.
    pub enum Level {
        Physical = ("physical", "Physical channel"),
        Classic = ("classic", "Classic channel"),
        NoFading = ("no_fading", "No fading"),
        NoSensing = ("no_sensing", "No sensing"),
        NoCapture = ("no_capture", "No capture"),
        Reachability = ("reachability", "Graph reachability"),
        Windowed = ("windowed", "Windowed transport"),
        StopAndWait = ("stop_and_wait", "Stop and wait"),
        NoJitter = ("no_jitter", "No jitter"),
        NoRetries = ("no_retries", "No loss or retries"),
        NoQueues = ("no_queues", "No queues"),
        NoServiceTime = ("no_service_time", "No service time"),
        Fluid = ("fluid", "Fluid"),
    }
}

/// One trial's score, as a part of a whole, and what it cost.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Score {
    pub part: f64,
    pub whole: f64,
    pub events: u64,
    pub cpu_s: f64,
}

impl Level {
    /// The levels that can model the plan.
    pub(crate) fn all_for(plan: &Plan) -> Vec<Self> {
        let is_wired = plan.clients.iter().all(|group| group.nodes.is_empty());
        let fits =
            |level: &Self| (*level >= Self::Windowed) == plan.has_service() && (*level != Self::Fluid || is_wired);
        Self::ALL.iter().copied().filter(fits).collect()
    }

    /// Whether it simulates a mesh frame by frame.
    pub fn has_frames(self) -> bool {
        self < Self::Reachability
    }

    fn coarsened(self, network: &Network) -> Result<Network> {
        let mut plan = Plan::clone(&network.plan);
        if self >= Self::Windowed {
            let is_windowed = matches!(self, Self::Windowed | Self::Fluid);
            plan.client.transport = if is_windowed { Transport::Windowed } else { Transport::StopAndWait };
            for group in &mut plan.clients {
                group.settings.clear(ClientKey::Transport);
                for exception in &mut group.except {
                    exception.settings.clear(ClientKey::Transport);
                }
            }
        } else {
            let channel = &mut plan.channel;
            channel.model = if self == Self::Physical { ChannelModel::Physical } else { ChannelModel::Classic };
            if self >= Self::NoFading {
                channel.fading = Fading::Gaussian;
                channel.fading_db = Db(0.0);
                channel.error_curve_db = Db(0.0);
            }
            if self >= Self::NoCapture {
                channel.capture_db = NO_CAPTURE;
            }
        }
        // Every path is reused, so there is no progress to show.
        Network::to_depth(Some(network), Arc::new(plan), &network.terrain, network.depth, &Progress::default())
    }

    /// The mesh at this level of detail.
    pub fn scenario(self, network: &Network, progress: &Progress) -> Result<Scenario> {
        let without = (self >= Self::NoSensing).then_some(Mechanism::ListenBeforeTalk).into_iter().collect();
        Scenario::new(&self.coarsened(network)?, without, progress)
    }

    /// Delivery for a mesh, and the mean wait for a service. `None` if this level cannot tell.
    pub fn scores(self, network: &Network, keys: &[Key], progress: &Progress) -> Result<Option<Vec<Score>>> {
        if self >= Self::Windowed {
            return self.waits(network, keys, progress).map(Some);
        }
        let scenario = self.scenario(network, progress)?;
        if self == Self::Reachability {
            // One search answers for every trial.
            let started = ThreadTime::now();
            let shares = scenario.reachable_shares();
            let cpu_s = started.elapsed().as_secs_f64() / keys.len() as f64;
            progress.advance(keys.len());
            return Ok(shares.map(|[_, part]| vec![Score { part, whole: 1.0, events: 0, cpu_s }; keys.len()]));
        }
        let start = || simulator(&scenario, Tally::new(&scenario), progress);
        let scores = keys.par_iter().map_init(start, |simulator, &key| {
            progress.check()?;
            timed(progress, || {
                simulator.run(key)?;
                let trial = simulator.recorder().trial;
                let (read, expected) = trial.delivery();
                Ok((read, expected, trial.transmissions + trial.receptions))
            })
        });
        scores.collect::<Result<_>>().map(Some)
    }

    fn waits(self, network: &Network, keys: &[Key], progress: &Progress) -> Result<Vec<Score>> {
        let omits = |level| self >= level && self != Self::Fluid;
        let omitted = Omitted {
            jitter: omits(Self::NoJitter),
            retries: omits(Self::NoRetries),
            queues: omits(Self::NoQueues),
            service_time: omits(Self::NoServiceTime),
        };
        let service = Service::new(&self.coarsened(network)?, omitted, DisabledMechanisms::default(), progress)?;
        let play = |key| {
            if self == Self::Fluid {
                return fluid_wait(&service, key, progress);
            }
            let mut trial = Trial::new(&service, key, progress);
            trial.run_to(service.duration, u64::MAX)?;
            Ok((trial.tally().total.wait.mean_s(), trial.events()))
        };
        let score = |(wait, events): (Option<f64>, u64)| (wait.unwrap_or(0.0), f64::from(wait.is_some()), events);
        keys.par_iter().map(|&key| timed(progress, || progress.check().and_then(|()| play(key)).map(score))).collect()
    }
}

fn timed(progress: &Progress, trial: impl FnOnce() -> Result<(f64, f64, u64)>) -> Result<Score> {
    let started = ThreadTime::now();
    let (part, whole, events) = trial()?;
    progress.advance(1);
    Ok(Score { part, whole, events, cpu_s: started.elapsed().as_secs_f64() })
}
