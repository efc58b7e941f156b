//! Plays the first trial of a service up to the time that the window asks for.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use super::{Outbox, catch_panics};
use crate::error::Result;
use crate::keyed::Key;
use crate::network::Network;
use crate::progress::Progress;
use crate::sim::DisabledMechanisms;
use crate::sim::service::{Omitted, Sample, Service, ServiceTally, TransferRow, Trial};
use crate::units::Time;

/// While it is catching up, it shows how far it has got this often, looking at the clock so many times in a trial.
const SHOW_EVERY: Duration = Duration::from_millis(80);
const SLICES: u64 = 4096;

/// The moment of a trial, and the clients, that counters are wanted for.
#[derive(Clone, Default, PartialEq)]
pub struct TraceRequest {
    pub until: Time,
    /// The group and the numbers of the clients that are wanted one by one.
    pub clients: Option<(usize, Range<u32>)>,
}

/// A service's counters at one moment of a trial.
pub struct Snapshot {
    pub network: Arc<Network>,
    pub tally: ServiceTally,
    pub last_sample: Option<Sample>,
    pub clients: Vec<TransferRow>,
}

/// A handle to the thread that plays a service's trial. Dropping it ends the thread.
pub struct TraceWorker {
    pub network: Arc<Network>,
    request: Option<TraceRequest>,
    requests: Sender<TraceRequest>,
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
        let (requests, inbox) = channel();
        let progress = Progress::default();
        let worker =
            Self { network: Arc::clone(&network), request: None, requests, snapshots, progress: progress.clone() };
        std::thread::spawn(move || {
            if let Err(error) = catch_panics(|| play(&network, Key::for_trial(seed, 0), &inbox, &outbox, &progress)) {
                outbox.send(Err(error));
            }
        });
        worker
    }

    /// Passes on the request if it has changed.
    pub fn follow(&mut self, request: TraceRequest) {
        if self.request.as_ref() != Some(&request) {
            self.request = Some(request.clone());
            // It fails only once the thread has ended, and that has sent its error.
            let _ = self.requests.send(request);
        }
    }

    /// The newest snapshot, if one has come since the last call.
    pub fn poll(&self) -> Option<Result<Snapshot>> {
        self.snapshots.try_iter().last()
    }
}

fn play(
    network: &Arc<Network>,
    key: Key,
    requests: &Receiver<TraceRequest>,
    outbox: &Outbox<Result<Snapshot>>,
    progress: &Progress,
) -> Result<()> {
    let service = Service::new(network, Omitted::default(), DisabledMechanisms::default(), progress)?;
    let mut trial = Trial::new(&service, key, progress);
    let mut request = TraceRequest::default();
    loop {
        let is_there = trial.now() >= request.until.min(service.duration);
        let awaited = is_there.then(|| requests.recv()).transpose();
        let Ok(awaited) = awaited else { return Ok(()) };
        request = requests.try_iter().last().or(awaited).unwrap_or(request);
        if request.until < trial.now() {
            trial = Trial::new(&service, key, progress);
        }
        let started = Instant::now();
        while trial.now() < request.until.min(service.duration) && started.elapsed() < SHOW_EVERY {
            trial.run_to((trial.now() + Time(service.duration.0.div_ceil(SLICES))).min(request.until), u64::MAX)?;
        }
        progress.check()?;
        let is_wanted =
            |group, number| request.clients.iter().any(|wanted| wanted.0 == group && wanted.1.contains(&number));
        outbox.send(Ok(Snapshot {
            network: Arc::clone(network),
            tally: trial.tally(),
            last_sample: trial.samples().last().copied(),
            clients: trial.transfers(is_wanted).collect(),
        }));
    }
}
