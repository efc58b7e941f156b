//! The threads behind the window.
//!
//! [`LiveWorker`] follows the newest plan and drops superseded work. [`TerrainLoader`] loads terrain. A [`Job`]
//! works on its own snapshot and outlives edits. [`TraceWorker`] plays a service's transfers.

mod job;
mod live;
mod live_thread;
mod radio;

mod study;
mod terrain;
mod trace;
mod views;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};

pub use job::Job;
pub use live::{LayerRequest, LiveRequest, LiveUpdate, LiveWorker};
pub use radio::{RadioJob, RadioUpdate, RadioWork};
pub use study::{StudyJob, StudyUpdate};

pub use terrain::{TerrainLoader, TerrainRequest, TerrainSources, TerrainUpdate};
pub use trace::{Snapshot, TraceRequest, TraceWorker};
pub use views::{BEST_LINKS, LayerView, LinksView};

use crate::error::{Error, Result};
use crate::progress::Progress;

/// Something that a worker is doing, as the top line shows it.
pub struct Activity {
    pub label: String,
    pub fraction: f32,
    pub progress: Progress,
}

/// Sends news to the window and wakes it.
struct Outbox<T> {
    sender: Sender<T>,
    context: egui::Context,
}

impl<T> Outbox<T> {
    fn new(context: &egui::Context) -> (Self, Receiver<T>) {
        let (sender, receiver) = channel();
        (Self { sender, context: context.clone() }, receiver)
    }

    fn send(&self, news: T) {
        // It fails only once the window has gone.
        let _ = self.sender.send(news);
        self.context.request_repaint();
    }
}

/// A bug in a computation becomes a message, and does not take the plan with it.
pub fn catch_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Failed("an internal error stopped this computation; your plan is safe".into())))
}

/// Long work that is run so never keeps the live worker waiting for a free thread.
pub fn on_own_threads<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    pool.map_err(|cause| Error::Failed(cause.to_string()))?.install(work)
}
