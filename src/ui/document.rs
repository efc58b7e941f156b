//! The open plan: its history, its file, and whether the two agree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::App;
use super::command::Command;
use super::file_dialog::FileDialog;
use super::jobs::Stake;
use super::prompt::Prompt;
use crate::error::Result;
use crate::files;
use crate::files::{MIB, digest};
use crate::plan::{History, Plan};
use crate::progress::Progress;

pub struct Document {
    pub history: History,
    pub path: Option<PathBuf>,
    /// As it was last opened or saved. Undoing back to it brings back this very `Arc`.
    saved: Arc<Plan>,
    /// The file as it was then.
    pub(super) stamp: Option<Stamp>,
}

/// A digest of a file. Its time and length would not do: some disks keep the time to two seconds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp(String);

impl Stamp {
    fn of(bytes: &[u8]) -> Self {
        Self(digest(bytes))
    }

    /// A pipe has none, since it can be read only once.
    fn of_file(path: &Path) -> Option<Self> {
        path.is_file().then(|| Self::of(&files::read(path, 256 * MIB).unwrap_or_default()))
    }
}

/// What a save may write over.
enum Replace {
    Anything,
    Only(Option<Stamp>),
}

/// Gives the new stamp, or `None` if the file is not the one to be replaced. One that has gone is not in the way.
fn write(plan: &Plan, path: &Path, replace: &Replace, progress: &Progress) -> Result<Option<Stamp>> {
    let _turn = files::take_turn(path);
    if matches!(replace, Replace::Only(known) if Stamp::of_file(path).is_some_and(|now| Some(now) != *known)) {
        return Ok(None);
    }
    progress.check()?;
    plan.save(path)?;
    Ok(Some(Stamp::of(plan.to_ron().as_bytes())))
}

impl Document {
    pub fn untitled(plan: Plan) -> Self {
        let history = History::new(plan);
        Self { saved: Arc::clone(history.plan()), history, stamp: None, path: None }
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        // Taken first, so that a change in between is asked about rather than missed.
        let stamp = Stamp::of_file(&path);
        let plan = Plan::load(&path)?;
        Ok(Self { stamp, path: Some(path), ..Self::untitled(plan) })
    }

    /// One that has unsaved changes from the start.
    pub(super) fn recovered(plan: Plan, path: Option<PathBuf>, stamp: Option<Stamp>) -> Self {
        Self { history: History::new(plan), path, saved: Arc::default(), stamp }
    }

    pub fn has_unsaved_changes(&self) -> bool {
        !Arc::ptr_eq(&self.saved, self.history.plan())
    }

    /// Whether it is an example or a new plan, just as it came. Nodes imported then are a mesh of their own.
    pub fn is_untouched(&self) -> bool {
        self.path.is_none() && !self.has_unsaved_changes()
    }

    pub fn title(&self) -> String {
        let file = self.path.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        file.or_else(|| Some(self.history.plan().name.clone()).filter(|name| !name.is_empty()))
            .unwrap_or_else(|| "Untitled".into())
    }
}

impl App {
    /// Whether the plan is saved, or still the one that the user agreed to close. It may have been edited while a file
    /// was being chosen or read.
    pub(super) fn may_replace(&self) -> bool {
        !self.state.document.has_unsaved_changes() || self.given_up.as_ptr() == Arc::as_ptr(&self.state.plan())
    }

    pub(super) fn open(&mut self, path: PathBuf) {
        let asked_for = path.clone();
        self.start_job(
            "Opening",
            |_| Document::open(asked_for),
            |app, document| {
                if !app.may_replace() {
                    return app.state.send(Command::OpenFile(path));
                }
                app.state.preferences.note_recent(&path);
                app.replace_document(document);
            },
        );
    }

    /// `then` is what to do once the plan is safe.
    pub(super) fn save(&mut self, then: Option<Command>) {
        match self.state.document.path.clone() {
            Some(path) => self.start_saving(path, Replace::Only(self.state.document.stamp.clone()), then),
            None => self.ask_for_files(FileDialog::Save(then)),
        }
    }

    pub(super) fn save_over(&mut self, path: PathBuf, then: Option<Command>) {
        self.start_saving(path, Replace::Anything, then);
    }

    fn start_saving(&mut self, path: PathBuf, replace: Replace, then: Option<Command>) {
        self.state.document.history.end_gesture();
        let plan = self.state.plan();
        let last_saved = Arc::clone(&self.state.document.saved);
        let work = move |progress: &Progress| Ok((write(&plan, &path, &replace, progress)?, plan, path));
        self.start_writing(Stake::Plan, "Saving", work, move |app, (stamp, plan, path)| {
            let state = &mut app.state;
            let is_still_open = |open: &Document| Arc::ptr_eq(&open.saved, &last_saved);
            if !is_still_open(&state.document) {
                return;
            } else if stamp.is_none() {
                return state.prompt = Some(Prompt::ChangedOnDisk(then));
            }
            state.preferences.note_recent(&path);
            state.document.saved = plan;
            state.document.stamp = stamp;
            state.document.path = Some(path);
            if let Some(command) = then {
                state.send(command);
            }
        });
    }
}
