//! A thread for one run of a study.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use super::{Activity, Outbox, catch_panics, on_own_threads};
use crate::error::Result;
use crate::network::Network;
use crate::progress::Progress;
use crate::study::interface::{StudyContext, StudyRequest, Topic};
use crate::study::sheet::Sheet;
use crate::units::Units;

/// A result from a running study.
pub enum StudyUpdate {
    Draft(Sheet),
    Final(Result<Sheet>),
}

/// A handle to a running study. Dropping it cancels the study.
pub struct StudyJob {
    pub topic: Topic,
    progress: Progress,
    updates: Receiver<StudyUpdate>,
}

impl StudyJob {
    pub fn start(
        context: &egui::Context,
        topic: Topic,
        request: StudyRequest,
        network: Arc<Network>,
        seed: u64,
        units: Units,
    ) -> Self {
        let (outbox, updates) = Outbox::new(context);
        let progress = Progress::default();
        let job = Self { topic, progress: progress.clone(), updates };
        std::thread::spawn(move || {
            let on_draft = |sheet| outbox.send(StudyUpdate::Draft(sheet));
            let context = StudyContext { seed, trials: None, units, progress: &progress, on_draft: &on_draft };
            let run = || Ok(request.run(&network, &context)?.sheet());
            outbox.send(StudyUpdate::Final(catch_panics(|| on_own_threads(run))));
        });
        job
    }

    pub fn updates(&self) -> impl Iterator<Item = StudyUpdate> {
        self.updates.try_iter()
    }

    /// The study may still report the best that it has found.
    pub fn stop(&self) {
        self.progress.cancel();
    }

    pub fn activity(&self) -> Activity {
        let stage = self.progress.stage();
        let label = if stage.is_empty() { self.topic.page().title } else { stage };
        Activity { label: label.to_owned(), fraction: self.progress.fraction(), progress: self.progress.clone() }
    }
}

impl Drop for StudyJob {
    fn drop(&mut self) {
        self.stop();
    }
}
