//! One plan's trials, in the form that a comparison scores.

use std::sync::{Arc, OnceLock};

use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::{DisabledMechanisms, Latencies, Message, Readers, Scenario, Tally, TrialTally, simulator};
use crate::study::stats::range::twin_of;

/// The cache of a side's trials stays under about this many bytes.
const MAX_CACHE_BYTES: usize = 64 << 20;

/// One of the two plans of a comparison, ready to run trials.
pub struct Side {
    pub network: Arc<Network>,
    pub scenario: Scenario,
    seed: u64,
    cache: Vec<OnceLock<Arc<TrialResult>>>,
}

/// What a comparison needs from one trial of one plan.
pub(super) struct TrialResult {
    pub messages: Vec<Message>,
    pub readers: Readers,
    pub latency: Latencies,
    pub tally: TrialTally,
}

impl Side {
    pub fn new(network: Arc<Network>, seed: u64, progress: &Progress) -> Result<Self> {
        let scenario = Scenario::new(&network, DisabledMechanisms::default(), progress)?;
        Ok(Self { network, scenario, seed, cache: Vec::new() })
    }

    /// For a baseline that several proposals are compared with.
    pub fn cached(mut self) -> Self {
        let mut messages = Vec::new();
        self.scenario.messages(Key::default(), &mut messages);
        let bytes_per_message = size_of::<Message>() + self.scenario.node_count() / 8;
        let bytes = size_of::<TrialResult>() + messages.len() * bytes_per_message;
        self.cache.resize(MAX_CACHE_BYTES / bytes, OnceLock::new());
        self
    }

    /// Gives the result of a trial by its number, or of that trial's twin.
    pub(super) fn reader<'a>(
        &'a self,
        of_twins: bool,
        progress: &'a Progress,
    ) -> impl FnMut(usize) -> Result<Arc<TrialResult>> {
        let mut engine = None;
        move |trial| {
            let place = self.cache.get(trial).filter(|_| !of_twins);
            if let Some(known) = place.and_then(OnceLock::get) {
                return Ok(Arc::clone(known));
            }
            let engine = engine.get_or_insert_with(|| simulator(&self.scenario, Tally::new(&self.scenario), progress));
            let key = Key::for_trial(self.seed, trial as u64);
            engine.run_on(&self.scenario.mesh_of(key), if of_twins { twin_of(key) } else { key }, &mut |_| ())?;
            let tally = engine.recorder();
            let result = Arc::new(TrialResult {
                messages: tally.messages().to_vec(),
                readers: tally.readers().clone(),
                latency: tally.totals.latency(),
                tally: tally.trial,
            });
            tally.totals.channel_latency = Latencies::default();
            tally.totals.arrival_latency = Latencies::default();
            Ok(place.map_or(Arc::clone(&result), |place| Arc::clone(place.get_or_init(|| result))))
        }
    }
}
