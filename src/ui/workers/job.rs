//! A thread for one piece of work, which the window polls.

use std::sync::mpsc::Receiver;

use super::Activity;
use super::{Outbox, catch_panics};
use crate::error::Result;
use crate::progress::Progress;

/// One piece of work on a thread of its own.
pub struct Job<T> {
    label: &'static str,
    progress: Progress,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        context: &egui::Context,
        label: &'static str,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        let (outbox, result) = Outbox::new(context);
        let progress = Progress::default();
        let watched = progress.clone();
        std::thread::spawn(move || outbox.send(catch_panics(|| work(&progress))));
        Self { label, progress: watched, result }
    }

    /// Once it has ended. A cancelled job ends at once, whatever its thread is still doing.
    pub fn poll(&self) -> Option<Result<T>> {
        self.progress.check().err().map(Err).or_else(|| self.result.try_recv().ok())
    }

    pub fn activity(&self) -> Activity {
        Activity { label: self.label.to_owned(), fraction: self.progress.fraction(), progress: self.progress.clone() }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
