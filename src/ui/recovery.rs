//! Unsaved changes are kept aside, so that a crash or a kill loses a few seconds at most.
//!
//! Each window has a folder of its own, and holds a lock in it while it lives. A folder whose lock
//! is free was left by a window that did not end in order.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;

use super::App;
use super::document::{Document, Stamp};
use super::prompt::Prompt;
use super::workers::Job;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::plan::Plan;
use crate::preferences::Home;

const PAUSE: Duration = Duration::from_secs(3);
/// Its first line is a comment that gives the origin, so that the two are replaced in one step.
const PLAN: &str = "plan.ron";
const LOCK: &str = "lock";

/// The file that the plan belongs to, and that file's stamp.
type Origin = (Option<PathBuf>, Option<Stamp>);

struct Folder {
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
        let made = fs::create_dir_all(root)
            .and_then(|()| tempfile::tempdir_in(root))
            .and_then(|draft| Self::lock(draft.path().to_owned()).inspect(|_| drop(draft.keep())));
        made.map_err(|cause| Error::in_file(root, cause))
    }

    /// What cannot be removed is only offered once more.
    fn remove(self) {
        let path = self.path.clone();
        let _ = fs::remove_file(path.join(PLAN));
        drop(self);
        let _ = fs::remove_dir_all(path);
    }
}

pub struct Orphan {
    folder: Folder,
    origin: Origin,
    kept_at: SystemTime,
    /// The one to offer after this.
    pub next: Option<Box<Orphan>>,
}

impl Orphan {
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
        all.sort_by_key(|orphan| (open.is_some() && orphan.origin.0 == open, orphan.kept_at));
        all.into_iter().reduce(|next, orphan| Self { next: Some(next.into()), ..orphan })
    }

    pub fn time(&self) -> String {
        Timestamp::try_from(self.kept_at).unwrap_or_default().strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    pub fn title(&self) -> String {
        let name = self.origin.0.as_deref().and_then(Path::file_name);
        name.map_or_else(|| "an untitled plan".into(), |name| name.to_string_lossy().into_owned())
    }
}

#[derive(Default)]
pub struct Recovery {
    /// The first is written to. A job takes them along and hands them back.
    folders: Vec<Folder>,
    job: Option<Job<(Vec<Folder>, Result<()>)>>,
    kept: Option<(Arc<Plan>, Option<Stamp>)>,
    tried_at: Option<Instant>,
    is_failing: bool,
}

impl Recovery {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

fn keep(folders: &mut Vec<Folder>, root: &Path, plan: &Plan, (path, stamp): Origin) -> Result<()> {
    folders.retain(|folder| folder.path.exists());
    if folders.is_empty() {
        folders.push(Folder::new_in(root)?);
    }
    // What could not be opened again must not replace what can.
    plan.validate().map_err(|problem| Error::Failed(problem.cause))?;
    let origin: Origin = (path.and_then(|path| std::path::absolute(path).ok()), stamp);
    let text = format!("//{}\n{}", ron::to_string(&origin).unwrap_or_default(), plan.to_ron());
    files::write_atomically(&folders[0].path.join(PLAN), text.as_bytes())?;
    folders.drain(1..).for_each(Folder::remove);
    Ok(())
}

impl App {
    /// Call it every frame. After a failure, such as a full disk, it tries again every few seconds.
    pub(super) fn keep_changes_aside(&mut self) {
        let recovery = &mut self.recovery;
        let plan = self.state.plan();
        if let Some(job) = &recovery.job {
            let Some(ended) = job.poll() else { return };
            let outcome = ended.and_then(|(folders, outcome)| (recovery.folders.extend(folders), outcome).1);
            let was_failing = std::mem::replace(&mut recovery.is_failing, outcome.is_err());
            if let (Err(error), false) = (outcome, was_failing) {
                self.state.complain(format!("Unsaved changes cannot be kept for recovery, so save often: {error}"));
            }
            recovery.job = None;
        }
        let (Some(home), document) = (&self.state.launch.home, &self.state.document) else { return };
        let is_kept = |(kept, stamp): &(_, _)| Arc::ptr_eq(kept, &plan) && *stamp == document.stamp;
        let pause = recovery.tried_at.map_or(Duration::ZERO, |at| PAUSE.saturating_sub(at.elapsed()));
        if self.is_quitting || !document.has_unsaved_changes() {
            let folders = std::mem::take(recovery).folders;
            recovery.job = (!folders.is_empty()).then(|| {
                Job::start(&self.context, "", |_| {
                    folders.into_iter().for_each(Folder::remove);
                    Ok((Vec::new(), Ok(())))
                })
            });
        } else if recovery.kept.as_ref().is_some_and(is_kept) && !recovery.is_failing {
        } else if !pause.is_zero() {
            self.context.request_repaint_after(pause);
        } else {
            let root = home.recovery_folder();
            let origin = (document.path.clone(), document.stamp.clone());
            recovery.kept = Some((Arc::clone(&plan), origin.1.clone()));
            recovery.tried_at = Some(Instant::now());
            let mut folders = std::mem::take(&mut recovery.folders);
            recovery.job = Some(Job::start(&self.context, "", move |_| {
                let outcome = keep(&mut folders, &root, &plan, origin);
                Ok((folders, outcome))
            }));
        }
    }

    pub(super) fn recover(&mut self, orphan: Orphan) {
        let file = orphan.folder.path.join(PLAN);
        self.start_job(
            "Recovering",
            move |_| Plan::load(&file),
            |app, plan| {
                let Orphan { folder, origin: (path, stamp), .. } = orphan;
                app.replace_document(Document::recovered(plan, path, stamp));
                // Taken over, it stays until the plan is saved.
                app.recovery.folders.insert(0, folder);
            },
        );
    }

    /// Goes on to the changes that another window left, if there are any.
    pub(super) fn discard(&mut self, orphan: Orphan) {
        let work = move |_: &_| {
            orphan.folder.remove();
            Ok(orphan.next.map(|next| *next))
        };
        self.start_job("Discarding", work, |app, next| {
            app.state.prompt = app.state.prompt.take().or(next.map(Prompt::Recover))
        });
    }
}
