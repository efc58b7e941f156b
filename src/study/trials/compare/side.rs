//! One plan's trials, in the form that a comparison scores.

use std::sync::{Arc, OnceLock};

use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::{DisabledMechanisms, Latencies, Message, Readers, Scenario, Tally, TrialTally, simulator};
use crate::study::stats::range::twin_of;

/// What is remembered of a side's trials stays under about this many bytes.
const MEMORY: usize = 64 << 20;

pub struct Side {
    pub network: Arc<Network>,
    pub scenario: Scenario,
    seed: u64,
    remembered: Vec<OnceLock<Arc<Reading>>>,
}

pub(super) struct Reading {
    pub messages: Vec<Message>,
    pub readers: Readers,
    pub latency: Latencies,
    pub tally: TrialTally,
}

impl Side {
    pub fn new(network: Arc<Network>, seed: u64, progress: &Progress) -> Result<Self> {
        let scenario = Scenario::new(&network, DisabledMechanisms::default(), progress)?;
        Ok(Self { network, scenario, seed, remembered: Vec::new() })
    }

    /// For a baseline that several proposals are compared with.
    pub fn remembering(mut self) -> Self {
        let mut messages = Vec::new();
        self.scenario.messages(Key::default(), &mut messages);
        let bytes = size_of::<Reading>() + messages.len() * (size_of::<Message>() + self.scenario.node_count() / 8);
        self.remembered.resize(MEMORY / bytes, OnceLock::new());
        self
    }

    /// Gives the reading of a trial by its number, or of that trial's twin.
    pub(super) fn reader<'a>(
        &'a self,
        of_twins: bool,
        progress: &'a Progress,
    ) -> impl FnMut(usize) -> Result<Arc<Reading>> {
        let mut engine = None;
        move |trial| {
            let place = self.remembered.get(trial).filter(|_| !of_twins);
            if let Some(known) = place.and_then(OnceLock::get) {
                return Ok(Arc::clone(known));
            }
            let engine = engine.get_or_insert_with(|| simulator(&self.scenario, Tally::new(&self.scenario), progress));
            let key = Key::for_trial(self.seed, trial as u64);
            engine.run_on(&self.scenario.mesh_of(key), if of_twins { twin_of(key) } else { key }, &mut |_| ())?;
            let tally = engine.recorder();
            let reading = Arc::new(Reading {
                messages: tally.messages().to_vec(),
                readers: tally.readers().clone(),
                latency: tally.totals.latency(),
                tally: tally.trial,
            });
            (tally.totals.channel_latency, tally.totals.arrival_latency) = Default::default();
            Ok(place.map_or(Arc::clone(&reading), |place| Arc::clone(place.get_or_init(|| reading))))
        }
    }
}
