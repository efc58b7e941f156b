//! Writes unsaved changes to a backup every few seconds, and brings back those of a window that was killed.

use std::time::{Duration, Instant};

use egui::Context;

use super::{Controller, documents, jobs, saved_work};
use crate::error::Result;
use crate::plan::Plan;
use crate::ui::model::document::{Document, FileDigest, Revision};
use crate::ui::model::recovery::{Backup, Folder, write_backup};
use crate::ui::state::{Prompt, State};
use crate::ui::workers::Job;

const MIN_INTERVAL: Duration = Duration::from_secs(3);

/// This window's backup, and the job that writes it.
#[derive(Default)]
pub struct Recovery {
    /// The first is written to. A job takes them along and hands them back.
    folders: Vec<Folder>,
    job: Option<Job<(Vec<Folder>, Result<()>)>>,
    written: Option<(Revision, Option<FileDigest>)>,
    tried_at: Option<Instant>,
    is_failing: bool,
}

impl Recovery {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Call it every frame. After a failure, such as a full disk, it tries again every few seconds.
    pub fn follow(&mut self, context: &Context, state: &mut State, is_quitting: bool) {
        if let Some(job) = &self.job {
            let Some(ended) = job.poll() else { return };
            self.job = None;
            let outcome = ended.and_then(|(folders, outcome)| {
                self.folders.extend(folders);
                outcome
            });
            if let Err(error) = &outcome
                && !self.is_failing
            {
                state
                    .notices
                    .report_problem(format!("Unsaved changes cannot be kept for recovery, so save often: {error}"));
                context.request_repaint();
            }
            self.is_failing = outcome.is_err();
        }
        let Some(home) = &state.launch.home else { return };
        let document = &state.document;
        if is_quitting || !document.has_unsaved_changes() {
            self.remove_backup(context);
            return;
        }
        let revision = document.revision();
        let is_written = |(written, digest): &(_, _)| *written == revision && *digest == document.file_digest;
        if self.written.as_ref().is_some_and(is_written) && !self.is_failing {
            return;
        }
        let wait = self.tried_at.map_or(Duration::ZERO, |at| MIN_INTERVAL.saturating_sub(at.elapsed()));
        if !wait.is_zero() {
            context.request_repaint_after(wait);
            return;
        }
        let plan = saved_work::whole_plan(state);
        let root = home.recovery_folder();
        let origin = (document.path.clone(), document.file_digest.clone());
        self.written = Some((revision, document.file_digest.clone()));
        self.tried_at = Some(Instant::now());
        let mut folders = std::mem::take(&mut self.folders);
        self.job = Some(Job::start(context, "", move |_| {
            let outcome = write_backup(&mut folders, &root, &plan, origin);
            Ok((folders, outcome))
        }));
    }

    fn remove_backup(&mut self, context: &Context) {
        let folders = std::mem::take(self).folders;
        if !folders.is_empty() {
            self.job = Some(Job::start(context, "", |_| {
                folders.into_iter().for_each(Folder::remove);
                Ok((Vec::new(), Ok(())))
            }));
        }
    }
}

pub fn recover(controller: &mut Controller, backup: Backup) {
    let file = backup.folder.plan_file();
    let read = move |_: &_| Plan::load(&file);
    jobs::start(controller, "Recovering", read, |controller, plan| {
        let Backup { folder, origin: (path, digest), .. } = backup;
        documents::replace_document(controller, Document::recovered(plan, path, digest));
        // Taken over, it stays until the plan is saved.
        controller.recovery.folders.insert(0, folder);
    });
}

/// Goes on to the changes that another window left, if there are any.
pub fn discard(controller: &mut Controller, backup: Backup) {
    let work = move |_: &_| {
        backup.folder.remove();
        Ok(backup.next.map(|next| *next))
    };
    jobs::start(controller, "Discarding", work, |controller, next| {
        if controller.state.prompt.is_none() {
            controller.state.prompt = next.map(Prompt::Recover);
        }
    });
}
