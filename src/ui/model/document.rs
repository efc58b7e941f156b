//! The open plan: its history, its file, and whether the two agree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::files::{MIB, digest};
use crate::plan::{History, Plan, SavedWork};
use crate::progress::Progress;

const MAX_FILE_BYTES: u64 = 256 * MIB;

/// The open plan, with its undo history and its file.
pub struct Document {
    pub history: History,
    pub path: Option<PathBuf>,
    /// The baseline, areas and lists. They are no part of the history.
    work: Arc<SavedWork>,
    /// As it was last opened or saved. Undoing back to it brings back this very `Arc`.
    saved: Revision,
    /// The file as it was then.
    pub file_digest: Option<FileDigest>,
}

/// One state of a document. Two are equal if they share their parts, which is quick to tell in every frame.
#[derive(Clone, Default)]
pub struct Revision {
    plan: Arc<Plan>,
    work: Arc<SavedWork>,
}

impl PartialEq for Revision {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.plan, &other.plan) && is_same_work(&self.work, &other.work)
    }
}

/// The question does not count.
fn is_same_work(one: &SavedWork, other: &SavedWork) -> bool {
    fn is_same<T: ?Sized>(one: &[Arc<T>], other: &[Arc<T>]) -> bool {
        one.len() == other.len() && one.iter().zip(other).all(|(one, other)| Arc::ptr_eq(one, other))
    }
    is_same(one.baseline.as_slice(), other.baseline.as_slice())
        && is_same(one.area.as_slice(), other.area.as_slice())
        && is_same(one.places.as_slice(), other.places.as_slice())
        && is_same(one.permitted.as_slice(), other.permitted.as_slice())
        && is_same(&one.no_go, &other.no_go)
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
    pub(crate) fn untitled(mut plan: Plan) -> Self {
        let work = std::mem::take(&mut plan.work);
        let history = History::new(plan);
        let saved = Revision { plan: Arc::clone(history.plan()), work: Arc::clone(&work) };
        Self { history, work, saved, file_digest: None, path: None }
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        // Taken first, so that a change in between is asked about rather than missed.
        let file_digest = FileDigest::of_file(&path);
        let plan = Plan::load(&path)?;
        Ok(Self { file_digest, path: Some(path), ..Self::untitled(plan) })
    }

    /// As [`Self::open`], for a file that nobody has asked for just now. A pipe would keep the window from opening.
    pub fn reopen(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::in_file(path, "the file is not there"));
        }
        Self::open(path.to_owned())
    }

    pub(crate) fn work(&self) -> &Arc<SavedWork> {
        &self.work
    }

    pub(crate) fn set_work(&mut self, work: SavedWork) {
        if !is_same_work(&self.work, &work) {
            self.work = Arc::new(work);
        }
    }

    pub(crate) fn revision(&self) -> Revision {
        Revision { plan: Arc::clone(self.history.plan()), work: Arc::clone(&self.work) }
    }

    /// The plan as it was last opened or saved.
    pub(crate) fn saved_plan(&self) -> &Arc<Plan> {
        &self.saved.plan
    }

    pub(crate) fn mark_saved(&mut self, revision: Revision, path: PathBuf, file_digest: FileDigest) {
        self.saved = revision;
        self.path = Some(path);
        self.file_digest = Some(file_digest);
    }

    /// One that has unsaved changes from the start.
    pub(crate) fn recovered(plan: Plan, path: Option<PathBuf>, file_digest: Option<FileDigest>) -> Self {
        Self { path, saved: Revision::default(), file_digest, ..Self::untitled(plan) }
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.saved != self.revision()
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
