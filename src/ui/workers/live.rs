//! The window's end of the live worker: what is requested, and when to cancel the last request.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use egui::ColorImage;

use super::Activity;
use super::live_thread::LiveThread;
use super::{LayerView, LinksView, Outbox};
use crate::error::Result;
use crate::geo::Area;
use crate::network::Network;
use crate::plan::{NodeId, Plan};
use crate::progress::Progress;
use crate::study::coverage::{Layer, Servers};
use crate::study::trials::run::RunReport;
use crate::terrain::Terrain;

/// The plan, the terrain and the layer that results are wanted for.
#[derive(Clone)]
pub struct LiveRequest {
    pub plan: Arc<Plan>,
    pub terrain: Terrain,
    pub seed: u64,
    pub layer: Option<LayerRequest>,
    pub baseline: Option<Arc<Plan>>,
}

/// The coverage layer that is wanted, and the area and size to draw it at.
#[derive(Clone, PartialEq)]
pub struct LayerRequest {
    pub layer: Layer,
    pub servers: Servers,
    pub sender: Option<NodeId>,
    pub area: Area,
    /// How wide the area is on screen, and how many points it covers.
    pub width: usize,
    pub pixels: usize,
}

impl LiveRequest {
    pub(super) fn has_network_of(&self, plan: &Arc<Plan>, terrain: &Terrain) -> bool {
        Arc::ptr_eq(&self.plan, plan) && self.terrain == *terrain
    }

    pub(super) fn has_layer_of(&self, other: &Self) -> bool {
        let address = |request: &Self| request.baseline.as_ref().map(Arc::as_ptr);
        self.has_network_of(&other.plan, &other.terrain) && self.layer == other.layer && address(self) == address(other)
    }
}

/// A result from the live worker.
pub enum LiveUpdate {
    Links(Arc<LinksView>),
    Run(Arc<Network>, Result<Arc<RunReport>>),
    Layer(Result<(Arc<LayerView>, ColorImage)>),
}

/// The request being worked on.
#[derive(Default)]
pub(super) struct Current {
    pub number: u64,
    pub request: Option<LiveRequest>,
    pub progress: Progress,
    pub is_finding_links: bool,
    pub is_superseded: bool,
    /// Until then a newer request waits, so that a drag still gets its rough answers.
    pub protected_until: Option<Instant>,
}

/// The request being worked on, shared between the window and the thread.
#[derive(Clone, Default)]
pub(super) struct Shared(Arc<Mutex<Current>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Current> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A handle to the thread that keeps the links, the run and the layer up to date with the plan.
pub struct LiveWorker {
    requests: Sender<(u64, LiveRequest)>,
    updates: Receiver<LiveUpdate>,
    shared: Shared,
    latest: Option<LiveRequest>,
    sent: u64,
}

impl LiveWorker {
    pub fn start(context: &egui::Context) -> Self {
        let (requests, inbox) = channel();
        let (outbox, updates) = Outbox::new(context);
        let shared = Shared::default();
        let worker = LiveThread::new(outbox, shared.clone());
        std::thread::spawn(move || worker.serve(&inbox));
        Self { requests, updates, shared, latest: None, sent: 0 }
    }

    /// Call it every frame: it passes on a changed request, and stops work that has had its time.
    pub fn follow(&mut self, request: LiveRequest) {
        if !self.latest.as_ref().is_some_and(|latest| latest.has_layer_of(&request)) {
            self.sent += 1;
            let _ = self.requests.send((self.sent, request.clone()));
            self.latest = Some(request.clone());
        }
        let mut current = self.shared.lock();
        current.is_superseded = current.number < self.sent;
        let is_still_wanted = current.is_finding_links
            && current.request.as_ref().is_some_and(|old| request.has_network_of(&old.plan, &old.terrain));
        if current.is_superseded
            && !is_still_wanted
            && current.protected_until.is_none_or(|until| until <= Instant::now())
        {
            current.progress.cancel();
        }
    }

    /// The next request starts the work again, from where it stopped.
    pub fn stop(&mut self) {
        self.shared.lock().progress.cancel();
        self.latest = None;
    }

    pub fn updates(&self) -> impl Iterator<Item = LiveUpdate> {
        self.updates.try_iter()
    }

    pub fn is_behind(&self) -> bool {
        self.shared.lock().number < self.sent
    }

    pub fn activity(&self) -> Option<Activity> {
        let current = self.shared.lock();
        let progress = current.progress.clone();
        (current.request.is_some() || current.number < self.sent).then(|| Activity {
            label: progress.stage().to_owned(),
            fraction: progress.fraction(),
            progress,
        })
    }
}

impl Drop for LiveWorker {
    fn drop(&mut self) {
        self.stop();
    }
}
