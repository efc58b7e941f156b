//! Loads the terrain that the plan and the view need, without holding up the live lane.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Outbox, guarded};
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon};
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::terrain::{DownloadSize, Library, Terrain, TileSet};
use crate::text::count_of;
use crate::ui::state::Activity;
use crate::units::Metres;

/// Fetched round each node without being asked, where it is in view. More is a download.
const SURROUNDINGS: Metres = Metres::from_km(30.0);
/// A view of up to this many tiles, in range of the nodes, is fetched whole.
const SMALL_VIEW_TILES: usize = 150;
/// Terrain is handed on after each batch, so that the map fills in as it comes.
const BATCH_TILES: usize = 64;

pub struct Sources {
    pub library: Library,
    pub paths: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Wanted {
    pub plan: Arc<Plan>,
    pub view: Option<Area>,
    /// The points of the path, and the handheld.
    pub probes: Vec<LatLon>,
    /// The question on show, which may look at more ground.
    pub question: Option<(crate::ui::question::Question, Arc<Network>)>,
}

enum Order {
    AddFiles(Vec<PathBuf>),
    Want(Wanted),
    Measure(Area),
    Download(Area),
    Retry,
}

pub enum TerrainUpdate {
    Terrain(Terrain),
    Size(Result<DownloadSize>),
    Downloaded,
    /// Tiles could not be fetched.
    Unreachable(String),
    Problem(String),
}

#[derive(Default)]
struct Work {
    open_orders: usize,
    label: String,
    progress: Progress,
    /// The window wants no more, so no further download may start.
    is_dismissed: bool,
}

#[derive(Clone, Default)]
struct Status(Arc<Mutex<Work>>);

impl Status {
    fn lock(&self) -> MutexGuard<'_, Work> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct TerrainLoader {
    orders: Sender<Order>,
    news: Receiver<TerrainUpdate>,
    status: Status,
    wanted: Option<Wanted>,
}

impl TerrainLoader {
    /// Also gives the terrain that is there from the start.
    pub fn start(context: &egui::Context, sources: Sources) -> (Self, Terrain) {
        let (orders, inbox) = channel();
        let (outbox, news) = Outbox::new(context);
        let status = Status::default();
        let library = sources.library;
        let terrain = library.terrain();
        let keeper = Keeper {
            published: terrain.clone(),
            library,
            outbox,
            status: status.clone(),
            needs: TileSet::default(),
            visible: TileSet::default(),
        };
        std::thread::spawn(move || keeper.serve(&inbox));
        let ground = Self { orders, news, status, wanted: None };
        ground.order(Order::AddFiles(sources.paths));
        (ground, terrain)
    }

    fn order(&self, order: Order) {
        self.status.lock().open_orders += 1;
        let _ = self.orders.send(order);
    }

    pub fn want(&mut self, wanted: Wanted) {
        let is_known = |old: &Wanted| {
            Arc::ptr_eq(&old.plan, &wanted.plan)
                && old.view == wanted.view
                && old.probes == wanted.probes
                && old.question.as_ref().map(|asked| &asked.0) == wanted.question.as_ref().map(|asked| &asked.0)
        };
        if !self.wanted.as_ref().is_some_and(is_known) {
            self.wanted = Some(wanted.clone());
            self.order(Order::Want(wanted));
        }
    }

    pub fn measure(&self, area: Area) {
        self.order(Order::Measure(area));
    }

    pub fn download(&self, area: Area) {
        self.order(Order::Download(area));
    }

    pub fn retry(&self) {
        self.order(Order::Retry);
    }

    pub fn news(&self) -> impl Iterator<Item = TerrainUpdate> {
        self.news.try_iter()
    }

    pub fn activity(&self) -> Option<Activity> {
        let work = self.status.lock();
        let label = work.label.clone();
        let progress = work.progress.clone();
        (work.open_orders > 0 && !progress.is_cancelled()).then(|| Activity {
            label,
            fraction: progress.fraction(),
            progress,
        })
    }
}

impl Drop for TerrainLoader {
    fn drop(&mut self) {
        let mut work = self.status.lock();
        work.is_dismissed = true;
        work.progress.cancel();
    }
}

struct Keeper {
    library: Library,
    published: Terrain,
    outbox: Outbox<TerrainUpdate>,
    status: Status,
    /// What is fetched if no file has it, and what is only read from files.
    needs: TileSet,
    visible: TileSet,
}

impl Keeper {
    fn serve(mut self, inbox: &Receiver<Order>) {
        let mut taken = 0;
        let mut has_more = false;
        while let Some(first) = if has_more { Some(None) } else { inbox.recv().ok().map(Some) } {
            let orders: Vec<_> = first.into_iter().chain(inbox.try_iter()).collect();
            taken += orders.len();
            let newest_want = orders.iter().rposition(|order| matches!(order, Order::Want(_)));
            for (_, order) in orders
                .into_iter()
                .enumerate()
                .filter(|(index, order)| !matches!(order, Order::Want(_)) || Some(*index) == newest_want)
            {
                let obeyed = guarded(|| self.obey(order));
                self.report(obeyed);
            }
            let loaded = guarded(|| self.load_some());
            has_more = loaded == Ok(true);
            self.report(loaded.map(drop));
            if !has_more {
                self.status.lock().open_orders -= std::mem::take(&mut taken);
                self.outbox.context.request_repaint();
            }
        }
    }

    fn begin(&self, label: String) -> Progress {
        let mut work = self.status.lock();
        if !work.is_dismissed {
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
            Err(Error::BadInput(cause)) => self.outbox.send(TerrainUpdate::Problem(cause)),
            Err(Error::Failed(cause)) => self.outbox.send(TerrainUpdate::Unreachable(cause)),
            Ok(()) | Err(Error::Cancelled) => {}
        }
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        self.begin("Loading terrain".into());
        match order {
            Order::AddFiles(paths) => {
                for path in paths {
                    let warnings = self.library.add_path(&path).unwrap_or_else(|error| vec![error.to_string()]);
                    for warning in warnings.into_iter().take(3) {
                        self.outbox.send(TerrainUpdate::Problem(warning));
                    }
                }
            }
            Order::Want(wanted) => {
                self.needs = needs_of(&wanted);
                self.visible = wanted.view.and_then(|view| TileSet::area(&view).ok()).unwrap_or_default();
                self.library.make_room(&self.needs);
            }
            Order::Measure(area) => self.outbox.send(TerrainUpdate::Size(
                TileSet::area(&area).map(|needs| self.library.download_size(&needs)).map_err(Error::BadInput),
            )),
            Order::Download(area) => {
                let progress = self.begin("Downloading terrain".into());
                let failed = |error: Error| Error::BadInput(format!("{error}. Download again to fetch the rest."));
                self.library.download(&TileSet::area(&area).map_err(Error::BadInput)?, &progress).map_err(failed)?;
                self.outbox.send(TerrainUpdate::Downloaded);
            }
            Order::Retry => self.library.retry(),
        }
        Ok(())
    }

    /// Says whether there is more to load.
    fn load_some(&mut self) -> Result<bool> {
        let read = self.library.read_files(&self.needs);
        self.report(read);
        let mut tiles = self.library.untried(&self.needs);
        // Ground that is merely in view is used if it is at hand, and never fetched.
        tiles.extend(self.library.at_hand(&self.visible, &self.needs)?);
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

fn needs_of(Wanted { plan, view, probes, question }: &Wanted) -> TileSet {
    let range = plan.links.max_range();
    let mut needs = Network::needs(plan);
    for more in question.iter().filter_map(|(question, network)| question.needs(network)) {
        needs.add(&more);
    }
    if !plan.drive_samples.is_empty() || !plan.links.needs_terrain() {
        needs.add(&crate::study::operator::calibrate::needs(plan));
    }
    if !probes.is_empty() {
        needs.add(&TileSet::between(plan.positions().chain(probes.iter().copied()), range));
    }
    let Some(view) = view.filter(|_| plan.links.model().needs_terrain()) else { return needs };
    let in_range = Area::around(plan.positions()).and_then(|nodes| view.within(&nodes.grown(range)));
    match in_range
        .and_then(|area| TileSet::toward(&area, plan.positions(), SURROUNDINGS).ok())
        .filter(|whole| whole.len() <= SMALL_VIEW_TILES)
    {
        Some(whole) => needs.add(&whole),
        None => {
            for near in plan
                .positions()
                .filter_map(|position| TileSet::area(&Area::at(position).grown(SURROUNDINGS).within(&view)?).ok())
            {
                needs.add(&near);
            }
        }
    }
    needs
}
