//! The open plan: its history, its file, and whether the two agree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::files::{MIB, digest};
use crate::plan::{History, Plan};
use crate::progress::Progress;

const MAX_FILE_BYTES: u64 = 256 * MIB;

/// The open plan, with its undo history and its file.
pub struct Document {
    pub history: History,
    pub path: Option<PathBuf>,
    /// As it was last opened or saved. Undoing back to it brings back this very `Arc`.
    saved: Arc<Plan>,
    /// The file as it was then.
    pub file_digest: Option<FileDigest>,
}

/// A digest of a file. Its time and length would not do: some disks keep the time to two seconds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileDigest(String);

impl FileDigest {
    fn of(bytes: &[u8]) -> Self {
        Self(digest(bytes))
    }

    /// A pipe has none, since it can be read only once.
    fn of_file(path: &Path) -> Option<Self> {
        path.is_file().then(|| Self::of(&files::read(path, MAX_FILE_BYTES).unwrap_or_default()))
    }
}

/// What a save may write over.
pub enum Replace {
    Anything,
    Only(Option<FileDigest>),
}

/// Gives the new digest, or `None` if the file is not the one to be replaced. One that has gone is not in the way.
pub fn write(plan: &Plan, path: &Path, replace: &Replace, progress: &Progress) -> Result<Option<FileDigest>> {
    let _lock = files::lock_for_saving(path);
    if matches!(replace, Replace::Only(known) if FileDigest::of_file(path).is_some_and(|now| Some(now) != *known)) {
        return Ok(None);
    }
    progress.check()?;
    plan.save(path)?;
    Ok(Some(FileDigest::of(plan.to_ron().as_bytes())))
}

impl Document {
    pub(crate) fn untitled(plan: Plan) -> Self {
        let history = History::new(plan);
        Self { saved: Arc::clone(history.plan()), history, file_digest: None, path: None }
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        // Taken first, so that a change in between is asked about rather than missed.
        let file_digest = FileDigest::of_file(&path);
        let plan = Plan::load(&path)?;
        Ok(Self { file_digest, path: Some(path), ..Self::untitled(plan) })
    }

    /// The plan as it was last opened or saved.
    pub(crate) fn saved_plan(&self) -> &Arc<Plan> {
        &self.saved
    }

    pub(crate) fn mark_saved(&mut self, plan: Arc<Plan>, path: PathBuf, file_digest: FileDigest) {
        self.saved = plan;
        self.path = Some(path);
        self.file_digest = Some(file_digest);
    }

    /// One that has unsaved changes from the start.
    pub(crate) fn recovered(plan: Plan, path: Option<PathBuf>, file_digest: Option<FileDigest>) -> Self {
        Self { history: History::new(plan), path, saved: Arc::default(), file_digest }
    }

    pub fn has_unsaved_changes(&self) -> bool {
        !Arc::ptr_eq(&self.saved, self.history.plan())
    }

    /// Whether it is an example or a new plan, just as it came. Nodes imported then are a mesh of their own.
    pub(crate) fn is_untouched(&self) -> bool {
        self.path.is_none() && !self.has_unsaved_changes()
    }

    pub fn title(&self) -> String {
        let file = self.path.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        file.or_else(|| Some(self.history.plan().name.clone()).filter(|name| !name.is_empty()))
            .unwrap_or_else(|| "Untitled".into())
    }
}
