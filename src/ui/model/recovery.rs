//! Unsaved changes are kept aside, so that a crash or a kill loses a few seconds at most.
//!
//! Each window has a folder of its own, and holds a lock in it while it lives. A folder whose lock
//! is free was left by a window that did not end in order.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use std::time::SystemTime;

use jiff::Timestamp;

use super::document::FileDigest;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::plan::Plan;
use crate::preferences::Home;

/// Its first line is a comment that gives the origin, so that the two are replaced in one step.
const PLAN: &str = "plan.ron";
const LOCK: &str = "lock";

/// The file that the plan belongs to, and that file's digest.
pub type Origin = (Option<PathBuf>, Option<FileDigest>);

/// A locked folder that holds one window's unsaved changes.
pub struct Folder {
    path: PathBuf,
    /// So that no other window offers it.
    _lock: File,
}

impl Folder {
    fn lock(path: PathBuf) -> std::io::Result<Self> {
        let lock = File::create(path.join(LOCK))?;
        lock.try_lock()?;
        Ok(Self { path, _lock: lock })
    }

    fn new_in(root: &Path) -> Result<Self> {
        let create = || -> std::io::Result<Self> {
            fs::create_dir_all(root)?;
            let mut temporary = tempfile::tempdir_in(root)?;
            let folder = Self::lock(temporary.path().to_owned())?;
            temporary.disable_cleanup(true);
            Ok(folder)
        };
        create().map_err(|cause| Error::in_file(root, cause))
    }

    pub fn plan_file(&self) -> PathBuf {
        self.path.join(PLAN)
    }

    /// What cannot be removed is only offered once more.
    pub fn remove(self) {
        let path = self.path.clone();
        let _ = fs::remove_file(path.join(PLAN));
        drop(self);
        let _ = fs::remove_dir_all(path);
    }
}

/// Unsaved changes that were left by a window that did not end in order.
pub struct Backup {
    pub folder: Folder,
    pub origin: Origin,
    kept_at: SystemTime,
    /// The one to offer after this.
    pub next: Option<Box<Backup>>,
}

impl Backup {
    /// Those of the `open` file come first, and then the newest.
    pub fn find(home: &Home, open: Option<&Path>) -> Option<Self> {
        let read = |path: PathBuf| {
            // A folder without a plan may be one that a window is just about to lock.
            let plan = File::open(path.join(PLAN)).ok()?;
            let kept_at = plan.metadata().and_then(|about| about.modified()).ok()?;
            let folder = Folder::lock(path).ok()?;
            let line = BufReader::new(plan.take(MIB)).lines().next();
            let origin = line.and_then(|line| ron::from_str(line.ok()?.strip_prefix("//")?).ok());
            Some(Self { folder, origin: origin.unwrap_or_default(), kept_at, next: None })
        };
        let folders = fs::read_dir(home.recovery_folder()).ok()?.flatten();
        let mut all: Vec<_> = folders.filter_map(|entry| read(entry.path())).collect();
        let open = open.and_then(|path| std::path::absolute(path).ok());
        all.sort_by_key(|backup| (open.is_some() && backup.origin.0 == open, backup.kept_at));
        all.into_iter().reduce(|next, backup| Self { next: Some(next.into()), ..backup })
    }

    pub fn time(&self) -> String {
        Timestamp::try_from(self.kept_at).unwrap_or_default().strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    pub fn title(&self) -> String {
        let name = self.origin.0.as_deref().and_then(Path::file_name);
        name.map_or_else(|| "an untitled plan".into(), |name| name.to_string_lossy().into_owned())
    }
}

/// Writes `plan` to the first of `folders`, or to a new one in `root`, and removes the others.
pub fn write_backup(folders: &mut Vec<Folder>, root: &Path, plan: &Plan, (path, file_digest): Origin) -> Result<()> {
    folders.retain(|folder| folder.path.exists());
    if folders.is_empty() {
        folders.push(Folder::new_in(root)?);
    }
    // What could not be opened again must not replace what can.
    plan.validate().map_err(|problem| Error::Failed(problem.cause))?;
    let origin: Origin = (path.and_then(|path| std::path::absolute(path).ok()), file_digest);
    let text = format!("//{}\n{}", ron::to_string(&origin).unwrap_or_default(), plan.to_ron());
    files::write_atomically(&folders[0].path.join(PLAN), text.as_bytes())?;
    folders.drain(1..).for_each(Folder::remove);
    Ok(())
}
