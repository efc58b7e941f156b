//! Opening, replacing and saving the plan.

use std::path::PathBuf;
use std::sync::Arc;

use super::jobs::{self, AtRisk};
use super::{Controller, files, preferences, saved_work, transfers};
use crate::progress::Progress;
use crate::ui::command::Command;
use crate::ui::model::document::{Document, Replace, write};
use crate::ui::model::layers::{DEFAULT_LAYER, ServerFilter};
use crate::ui::model::map::Tool;
use crate::ui::state::{FileDialog, Prompt};

/// Forgets all that was chosen or found for the plan before, and brings back how this one was left.
pub fn replace_document(controller: &mut Controller, document: Document) {
    let state = &mut controller.state;
    preferences::remember_view(state, controller.pose);
    state.start_place = None;
    state.document = document;
    state.selection.clear();
    state.baseline = None;
    state.before_proposal = None;
    state.tool = Tool::Select;
    state.path.clear();
    state.handheld = None;
    state.layers.layer = Some(DEFAULT_LAYER);
    state.layers.shown = ServerFilter::All;
    state.layers.sender = None;
    state.shows_start = false;
    state.studies = Default::default();
    state.site = Default::default();
    controller.radio.forget_plan(state);
    state.transfers = Default::default();
    state.trial = Default::default();
    state.playback = None;
    state.results = Default::default();
    state.is_paused = false;
    transfers::open_if_service(state);
    let mut view = preferences::view_of_open_plan(state).unwrap_or_default();
    if state.document.has_unsaved_changes() {
        // It was recovered, with a question that is newer than the remembered one.
        view.question.clear();
    }
    controller.pose = preferences::restore_view(state, view);
    controller.wanted_pose = controller.pose;
    controller.trace_worker = None;
    if controller.pose.is_none() {
        controller.send(Command::ZoomToFit);
    }
}

/// Whether the plan is saved, or still the one that the user agreed to close. It may have been edited while a file
/// was being chosen or read.
pub fn may_replace(controller: &Controller) -> bool {
    let state = &controller.state;
    !state.document.has_unsaved_changes() || controller.discarded.as_ref() == Some(&state.document.revision())
}

pub fn open(controller: &mut Controller, path: PathBuf) {
    let file = path.clone();
    let read = move |_: &_| Document::open(file);
    jobs::start(controller, "Opening", read, |controller, document| {
        if may_replace(controller) {
            controller.state.preferences.note_recent(&path);
            replace_document(controller, document);
        } else {
            controller.send(Command::OpenFile(path));
        }
    });
}

/// `then` is what to do once the plan is safe.
pub fn save(controller: &mut Controller, then: Option<Command>) {
    let document = &controller.state.document;
    let replace = Replace::Only(document.file_digest.clone());
    match document.path.clone() {
        Some(path) => start_saving(controller, path, replace, then),
        None => files::ask_for_files(controller, FileDialog::Save(then)),
    }
}

pub fn save_over(controller: &mut Controller, path: PathBuf, then: Option<Command>) {
    start_saving(controller, path, Replace::Anything, then);
}

fn start_saving(controller: &mut Controller, path: PathBuf, replace: Replace, then: Option<Command>) {
    controller.end_gesture();
    let revision = controller.state.document.revision();
    let whole = saved_work::whole_plan(&controller.state);
    let last_saved = Arc::clone(controller.state.document.saved_plan());
    let work = move |progress: &Progress| Ok((write(&whole, &path, &replace, progress)?, path));
    jobs::start_writing(controller, AtRisk::Plan, "Saving", work, move |controller, (digest, path)| {
        let state = &mut controller.state;
        let is_still_open = Arc::ptr_eq(state.document.saved_plan(), &last_saved);
        if !is_still_open {
            return;
        }
        let Some(digest) = digest else {
            state.prompt = Some(Prompt::ChangedOnDisk(then));
            return;
        };
        state.preferences.note_recent(&path);
        state.document.mark_saved(revision, path, digest);
        if let Some(command) = then {
            controller.send(command);
        }
    });
}
