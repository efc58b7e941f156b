//! Loads the terrain that the plan and the view need, without holding up the live worker.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Activity;
use super::{Outbox, catch_panics};
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon};
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::study::interface::StudyRequest;
use crate::terrain::{DownloadSize, Library, Terrain, TileSet};
use crate::text::count_of;
use crate::units::Metres;

/// Fetched round each node without being asked, where it is in view. More is a download.
const PREFETCH_RADIUS: Metres = Metres::from_km(30.0);
/// A view of up to this many tiles, in range of the nodes, is fetched whole.
const SMALL_VIEW_TILES: usize = 150;
/// Terrain is handed on after each batch, so that the map fills in as it comes.
const BATCH_TILES: usize = 64;
/// For each file or folder.
const MAX_WARNINGS: usize = 3;

/// The tile library and the files that terrain is loaded from.
pub struct TerrainSources {
    pub library: Library,
    pub paths: Vec<PathBuf>,
}

/// Everything in the window that needs terrain.
#[derive(Clone)]
pub struct TerrainRequest {
    pub plan: Arc<Plan>,
    pub view: Option<Area>,
    /// The points of the path, and the handheld.
    pub probes: Vec<LatLon>,
    /// The study on show, which may look at more ground.
    pub study: Option<(StudyRequest, Arc<Network>)>,
}

enum Task {
    AddFiles(Vec<PathBuf>),
    Want(TerrainRequest),
    Measure(Area),
    Download(Area),
    Retry,
}

/// A result from the terrain loader.
pub enum TerrainUpdate {
    Terrain(Terrain),
    Size(Result<DownloadSize>),
    Downloaded,
    /// Tiles could not be fetched.
    Unreachable(Error),
    Problem(Error),
}

#[derive(Default)]
struct Work {
    open_tasks: usize,
    label: String,
    progress: Progress,
    /// The window wants no more, so no further download may start.
    is_closed: bool,
}

#[derive(Clone, Default)]
struct Status(Arc<Mutex<Work>>);

impl Status {
    fn lock(&self) -> MutexGuard<'_, Work> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A handle to the thread that reads and downloads terrain.
pub struct TerrainLoader {
    tasks: Sender<Task>,
    news: Receiver<TerrainUpdate>,
    status: Status,
    wanted: Option<TerrainRequest>,
}

impl TerrainLoader {
    /// Also gives the terrain that is there from the start.
    pub fn start(context: &egui::Context, sources: TerrainSources) -> (Self, Terrain) {
        let (tasks, inbox) = channel();
        let (outbox, news) = Outbox::new(context);
        let status = Status::default();
        let library = sources.library;
        let terrain = library.terrain();
        let thread = TerrainThread {
            published: terrain.clone(),
            library,
            outbox,
            status: status.clone(),
            needs: TileSet::default(),
            visible: TileSet::default(),
        };
        std::thread::spawn(move || thread.serve(&inbox));
        let loader = Self { tasks, news, status, wanted: None };
        loader.submit(Task::AddFiles(sources.paths));
        (loader, terrain)
    }

    fn submit(&self, task: Task) {
        self.status.lock().open_tasks += 1;
        let _ = self.tasks.send(task);
    }

    pub fn want(&mut self, wanted: TerrainRequest) {
        let is_known = |old: &TerrainRequest| {
            Arc::ptr_eq(&old.plan, &wanted.plan)
                && old.view == wanted.view
                && old.probes == wanted.probes
                && old.study.as_ref().map(|study| &study.0) == wanted.study.as_ref().map(|study| &study.0)
        };
        if !self.wanted.as_ref().is_some_and(is_known) {
            self.wanted = Some(wanted.clone());
            self.submit(Task::Want(wanted));
        }
    }

    pub fn measure(&self, area: Area) {
        self.submit(Task::Measure(area));
    }

    pub fn download(&self, area: Area) {
        self.submit(Task::Download(area));
    }

    pub fn retry(&self) {
        self.submit(Task::Retry);
    }

    pub fn news(&self) -> impl Iterator<Item = TerrainUpdate> {
        self.news.try_iter()
    }

    pub fn activity(&self) -> Option<Activity> {
        let work = self.status.lock();
        let label = work.label.clone();
        let progress = work.progress.clone();
        (work.open_tasks > 0 && !progress.is_cancelled()).then(|| Activity {
            label,
            fraction: progress.fraction(),
            progress,
        })
    }
}

impl Drop for TerrainLoader {
    fn drop(&mut self) {
        let mut work = self.status.lock();
        work.is_closed = true;
        work.progress.cancel();
    }
}

struct TerrainThread {
    library: Library,
    published: Terrain,
    outbox: Outbox<TerrainUpdate>,
    status: Status,
    /// What is fetched if no file has it, and what is only read from files.
    needs: TileSet,
    visible: TileSet,
}

impl TerrainThread {
    fn serve(mut self, inbox: &Receiver<Task>) {
        let mut taken = 0;
        let mut has_more = false;
        loop {
            let mut tasks = Vec::new();
            if !has_more {
                let Ok(first) = inbox.recv() else { return };
                tasks.push(first);
            }
            tasks.extend(inbox.try_iter());
            taken += tasks.len();
            let newest_request = tasks.iter().rposition(|task| matches!(task, Task::Want(_)));
            for (index, task) in tasks.into_iter().enumerate() {
                let is_superseded = matches!(task, Task::Want(_)) && Some(index) != newest_request;
                if !is_superseded {
                    let outcome = catch_panics(|| self.run_task(task));
                    self.report(outcome);
                }
            }
            let loaded = catch_panics(|| self.load_some());
            has_more = loaded == Ok(true);
            self.report(loaded.map(drop));
            if !has_more {
                self.status.lock().open_tasks -= std::mem::take(&mut taken);
                self.outbox.context.request_repaint();
            }
        }
    }

    fn begin(&self, label: String) -> Progress {
        let mut work = self.status.lock();
        if !work.is_closed {
            work.label = label;
            work.progress = Progress::default();
        }
        work.progress.clone()
    }

    fn report(&mut self, outcome: Result<()>) {
        if self.published != self.library.terrain() {
            self.published = self.library.terrain();
            self.outbox.send(TerrainUpdate::Terrain(self.published.clone()));
        }
        match outcome {
            Err(error @ Error::BadInput(_)) => self.outbox.send(TerrainUpdate::Problem(error)),
            Err(error @ Error::Failed(_)) => self.outbox.send(TerrainUpdate::Unreachable(error)),
            Ok(()) | Err(Error::Cancelled) => {}
        }
    }

    fn run_task(&mut self, task: Task) -> Result<()> {
        self.begin("Loading terrain".into());
        match task {
            Task::AddFiles(paths) => {
                for path in paths {
                    let warnings = self.library.add_path(&path).unwrap_or_else(|error| vec![error.to_string()]);
                    for warning in warnings.into_iter().take(MAX_WARNINGS) {
                        self.outbox.send(TerrainUpdate::Problem(Error::BadInput(warning)));
                    }
                }
            }
            Task::Want(wanted) => {
                self.needs = required_tiles(&wanted);
                self.visible = wanted.view.and_then(|view| TileSet::area(&view).ok()).unwrap_or_default();
                self.library.evict_unneeded(&self.needs);
            }
            Task::Measure(area) => {
                let size = tiles_of(&area).map(|tiles| self.library.download_size(&tiles));
                self.outbox.send(TerrainUpdate::Size(size));
            }
            Task::Download(area) => {
                let progress = self.begin("Downloading terrain".into());
                let failed = |error: Error| Error::BadInput(format!("{error}. Download again to fetch the rest."));
                self.library.download(&tiles_of(&area)?, &progress).map_err(failed)?;
                self.outbox.send(TerrainUpdate::Downloaded);
            }
            Task::Retry => self.library.retry(),
        }
        Ok(())
    }

    /// Says whether there is more to load.
    fn load_some(&mut self) -> Result<bool> {
        let read = self.library.read_files(&self.needs);
        self.report(read);
        let mut tiles = self.library.untried(&self.needs);
        // Ground that is merely in view is used if it is at hand, and never fetched.
        tiles.extend(self.library.available_offline(&self.visible, &self.needs)?);
        let progress = self.begin(format!("Fetching terrain, {} to go", count_of(tiles.len(), "tile")));
        let rest = self.library.split_after_downloads(&mut tiles, BATCH_TILES);
        let fetched = self.library.fetch(tiles, &progress);
        if fetched.is_err() {
            self.library.give_up_on(rest);
            self.library.fetch_cover(&self.needs, true, &progress)?;
            return fetched.map(|()| false);
        }
        if rest.is_empty() {
            let progress = self.begin("Fetching land cover".into());
            self.library.fetch_cover(&self.needs, false, &progress)?;
        }
        Ok(!rest.is_empty())
    }
}

fn tiles_of(area: &Area) -> Result<TileSet> {
    TileSet::area(area).map_err(|cause| Error::BadInput(cause.to_string()))
}

fn required_tiles(TerrainRequest { plan, view, probes, study }: &TerrainRequest) -> TileSet {
    let range = plan.links.max_range();
    let mut needs = Network::tiles_needed(plan);
    if let Some((request, network)) = study
        && let Ok(more) = request.all_terrain(network)
    {
        needs.add(&more);
    }
    if !plan.drive_samples.is_empty() || !plan.links.needs_terrain() {
        needs.add(&crate::study::operator::calibrate::terrain_needed(plan));
    }
    if !probes.is_empty() {
        needs.add(&TileSet::between(plan.positions().chain(probes.iter().copied()), range));
    }
    let Some(view) = view.filter(|_| plan.links.model().needs_terrain()) else { return needs };
    let in_range = Area::around(plan.positions()).and_then(|nodes| view.within(&nodes.grown(range)));
    match in_range
        .and_then(|area| TileSet::toward(&area, plan.positions(), PREFETCH_RADIUS).ok())
        .filter(|whole| whole.len() <= SMALL_VIEW_TILES)
    {
        Some(whole) => needs.add(&whole),
        None => {
            for near in plan
                .positions()
                .filter_map(|position| TileSet::area(&Area::at(position).grown(PREFETCH_RADIUS).within(&view)?).ok())
            {
                needs.add(&near);
            }
        }
    }
    needs
}
