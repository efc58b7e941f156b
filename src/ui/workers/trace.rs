//! Plays the first trial of a service up to the time that the window asks for.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use super::{Outbox, guarded};
use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::Without;
use crate::sim::service::{Omitted, Sample, Service, ServiceTally, TransferRow, Trial};
use crate::units::Time;

/// While it is catching up, it shows how far it has got this often, looking at the clock so many times in a trial.
const SHOW_EVERY: Duration = Duration::from_millis(80);
const SLICES: u64 = 4096;

#[derive(Clone, Default, PartialEq)]
pub struct Cue {
    pub until: Time,
    /// The group and the numbers of the clients that are wanted one by one.
    pub clients: Option<(usize, Range<u32>)>,
}

pub struct Snapshot {
    pub network: Arc<Network>,
    pub tally: ServiceTally,
    pub last_sample: Option<Sample>,
    pub clients: Vec<TransferRow>,
}

/// Dropping it ends its thread.
pub struct TraceWorker {
    pub network: Arc<Network>,
    cue: Option<Cue>,
    cues: Sender<Cue>,
    snapshots: Receiver<Result<Snapshot>>,
    progress: Progress,
}

impl Drop for TraceWorker {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl TraceWorker {
    pub fn start(context: &egui::Context, network: Arc<Network>, seed: u64) -> Self {
        let (outbox, snapshots) = Outbox::new(context);
        let (cues, inbox) = channel();
        let progress = Progress::default();
        let rehearsal = Self { network: Arc::clone(&network), cue: None, cues, snapshots, progress: progress.clone() };
        std::thread::spawn(move || {
            if let Err(error) = guarded(|| play(&network, Key::for_trial(seed, 0), &inbox, &outbox, &progress)) {
                outbox.send(Err(error));
            }
        });
        rehearsal
    }

    /// Returns the newest snapshot, if one has come since the last call.
    pub fn follow(&mut self, cue: Cue) -> Option<Result<Snapshot>> {
        if self.cue.replace(cue.clone()).is_none_or(|last| last != cue) {
            // It fails only once the thread has ended, and that has sent its error.
            let _ = self.cues.send(cue);
        }
        self.snapshots.try_iter().last()
    }
}

fn play(
    network: &Arc<Network>,
    key: Key,
    cues: &Receiver<Cue>,
    outbox: &Outbox<Result<Snapshot>>,
    progress: &Progress,
) -> Result<()> {
    let service = Service::new(network, Omitted::default(), Without::default(), progress)?;
    let mut trial = Trial::new(&service, key, progress);
    let mut cue = Cue::default();
    loop {
        let is_there = trial.now() >= cue.until.min(service.duration);
        let awaited = is_there.then(|| cues.recv()).transpose();
        let Ok(awaited) = awaited else { return Ok(()) };
        cue = cues.try_iter().last().or(awaited).unwrap_or(cue);
        if cue.until < trial.now() {
            trial = Trial::new(&service, key, progress);
        }
        let started = Instant::now();
        while trial.now() < cue.until.min(service.duration) && started.elapsed() < SHOW_EVERY {
            trial.run_to((trial.now() + Time(service.duration.0.div_ceil(SLICES))).min(cue.until), u64::MAX)?;
        }
        progress.check()?;
        let is_wanted =
            |group, number| cue.clients.iter().any(|wanted| wanted.0 == group && wanted.1.contains(&number));
        outbox.send(Ok(Snapshot {
            network: Arc::clone(network),
            tally: trial.tally(),
            last_sample: trial.samples().last().copied(),
            clients: trial.transfers(is_wanted).collect(),
        }));
    }
}
