//! Unsaved changes are kept aside, so that a crash or a kill loses a few seconds at most.
//!
//! Each window has a folder of its own, and holds a lock in it while it lives. A folder whose lock
//! is free was left by a window that did not end in order.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::App;
use super::document::{Document, Stamp};
use super::workers::Job;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::plan::Plan;
use crate::preferences::Home;

const PAUSE: Duration = Duration::from_secs(3);
const PLAN: &str = "plan.ron";
/// The file that the plan belongs to, and that file's stamp.
const ORIGIN: &str = "origin.ron";
const LOCK: &str = "lock";

type Origin = (Option<PathBuf>, Option<Stamp>);

pub struct Orphan {
    folder: PathBuf,
    origin: Origin,
    /// So that no other window offers it too.
    _lock: File,
}

#[derive(Default)]
pub struct Recovery {
    root: Option<PathBuf>,
    own: Option<(PathBuf, File)>,
    /// What was last kept, and when.
    kept: Option<(Arc<Plan>, Instant)>,
    job: Option<Job<()>>,
}

fn lock(folder: &Path) -> Option<File> {
    File::create(folder.join(LOCK)).ok().filter(|file| file.try_lock().is_ok())
}

impl Orphan {
    pub fn title(&self) -> String {
        self.origin
            .0
            .as_deref()
            .and_then(Path::file_name)
            .map_or_else(|| "an untitled plan".into(), |name| name.to_string_lossy().into_owned())
    }
}

impl Recovery {
    pub fn new(home: Option<&Home>) -> Self {
        Self { root: home.map(Home::recovery_folder), ..Self::default() }
    }

    pub fn find_orphan(&self) -> Option<Orphan> {
        let mut folders = fs::read_dir(self.root.as_ref()?).ok()?.flatten().map(|entry| entry.path());
        folders.find_map(|folder| {
            let lock = lock(&folder).filter(|_| folder.join(PLAN).exists())?;
            let origin = files::read_text(&folder.join(ORIGIN), MIB).ok().and_then(|text| ron::from_str(&text).ok());
            Some(Orphan { origin: origin.unwrap_or_default(), folder, _lock: lock })
        })
    }

    fn own_folder(&mut self) -> Option<PathBuf> {
        if self.own.is_none() {
            let root = self.root.as_ref().filter(|root| fs::create_dir_all(root).is_ok())?;
            let folder = tempfile::tempdir_in(root).ok()?.keep();
            self.own = lock(&folder).map(|lock| (folder, lock));
        }
        self.own.as_ref().map(|own| own.0.clone())
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// There is nothing left to recover.
    pub fn clear(&mut self) {
        (self.kept, self.job) = (None, None);
        if let Some((folder, lock)) = self.own.take() {
            drop(lock);
            // What cannot be removed is only offered once more.
            let _ = fs::remove_dir_all(folder);
        }
    }
}

impl App {
    /// Call it every frame.
    pub(super) fn keep_changes_aside(&mut self) {
        let (recovery, plan, document) = (&mut self.recovery, self.state.plan(), &self.state.document);
        let origin: Origin = (document.path.as_deref().and_then(|path| std::path::absolute(path).ok()), document.stamp);
        match recovery.job.as_ref().map(Job::poll) {
            Some(None) => return,
            Some(Some(Err(error))) => {
                (recovery.job, recovery.root, recovery.own) = (None, None, None);
                return self.state.complain(format!("Unsaved changes cannot be kept for recovery: {error}"));
            }
            _ => recovery.job = None,
        }
        match &recovery.kept {
            _ if self.is_quitting || !document.has_unsaved_changes() => recovery.clear(),
            Some((kept, _)) if Arc::ptr_eq(kept, &plan) => {}
            Some((_, at)) if at.elapsed() < PAUSE => {
                self.context.request_repaint_after(PAUSE.saturating_sub(at.elapsed()))
            }
            _ => {
                recovery.kept = Some((Arc::clone(&plan), Instant::now()));
                let write = move |folder: PathBuf| -> Result<()> {
                    let origin = ron::to_string(&origin).map_err(|cause| Error::Failed(cause.to_string()))?;
                    files::write_atomically(&folder.join(ORIGIN), origin.as_bytes()).and(plan.save(&folder.join(PLAN)))
                };
                recovery.job =
                    recovery.own_folder().map(|folder| Job::start(&self.context, "", move |_| write(folder)));
            }
        }
    }

    pub(super) fn settle_orphan(
        &mut self,
        Orphan { folder, origin: (path, stamp), _lock: lock }: Orphan,
        is_wanted: bool,
    ) {
        if is_wanted {
            match Plan::load(&folder.join(PLAN)) {
                Ok(plan) => self.replace_document(Document::recovered(plan, path, stamp)),
                Err(error) => return self.state.complain(error),
            }
        }
        // Taken over, it stays until the plan is saved.
        self.recovery.clear();
        self.recovery.own = Some((folder, lock));
        if !is_wanted {
            self.recovery.clear();
        }
    }
}
