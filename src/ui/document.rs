//! The open plan: its history, its file, and whether the two agree.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::Result;
use crate::plan::{History, Plan};

pub struct Document {
    pub history: History,
    pub path: Option<PathBuf>,
    /// As it was last opened or saved. Undoing back to it brings back this very `Arc`.
    saved: Arc<Plan>,
    /// The file as it was then.
    pub stamp: Option<Stamp>,
}

/// When a file was last written, and its length.
pub type Stamp = (SystemTime, u64);

fn stamp_of(path: &Path) -> Option<Stamp> {
    path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len())))
}

impl Document {
    pub fn new(plan: Plan, path: Option<PathBuf>) -> Self {
        let history = History::new(plan);
        Self { saved: Arc::clone(history.plan()), history, stamp: path.as_deref().and_then(stamp_of), path }
    }

    /// One that has unsaved changes from the start.
    pub fn recovered(plan: Plan, path: Option<PathBuf>, stamp: Option<Stamp>) -> Self {
        Self { history: History::new(plan), path, saved: Arc::default(), stamp }
    }

    /// A file that has gone is not in the way of a save.
    pub fn has_changed_on_disk(&self) -> bool {
        self.path.as_deref().and_then(stamp_of).is_some_and(|now| Some(now) != self.stamp)
    }

    pub fn has_unsaved_changes(&self) -> bool {
        !Arc::ptr_eq(&self.saved, self.history.plan())
    }

    /// Whether it is an example or a new plan, just as it came. Nodes imported then are a mesh of their own.
    pub fn is_untouched(&self) -> bool {
        self.path.is_none() && !self.has_unsaved_changes()
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.history.plan().save(path)?;
        self.history.end_gesture();
        (self.saved, self.path) = (Arc::clone(self.history.plan()), Some(path.to_owned()));
        self.stamp = stamp_of(path);
        Ok(())
    }

    pub fn title(&self) -> String {
        let file = self.path.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        file.or_else(|| Some(self.history.plan().name.clone()).filter(|name| !name.is_empty()))
            .unwrap_or_else(|| "Untitled".into())
    }
}
