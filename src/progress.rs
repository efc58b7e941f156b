//! Progress and cancellation, shared between a job and whoever watches it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::error::{Error, Result};

const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A handle through which a job reports its progress and learns that it is cancelled. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    stage: Mutex<&'static str>,
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    pub(crate) fn begin(&self, stage: &'static str, total: usize) {
        *self.0.stage.lock().unwrap_or_else(PoisonError::into_inner) = stage;
        self.0.done.store(0, Relaxed);
        self.0.total.store(total as u64, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) {
        self.0.done.fetch_add(steps as u64, Relaxed);
    }

    pub fn stage(&self) -> &'static str {
        *self.0.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The share of the current stage that is done, from 0 to 1.
    pub(crate) fn fraction(&self) -> f32 {
        let done = self.0.done.load(Relaxed);
        let total = self.0.total.load(Relaxed).max(1);
        (done as f32 / total as f32).min(1.0)
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// Runs `work`, which cannot be interrupted, on a thread that is left to itself if the job is cancelled.
    pub fn wait_for<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(work()));
        loop {
            self.check()?;
            match receiver.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Failed("an internal error stopped the work".into()));
                }
            }
        }
    }

    /// For use with `?` wherever a job can stop.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
