//! The worker's end of the live lane: links first, then rough answers, then ever sharper ones.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use egui::ColorImage;

use super::live::{Current, Shared, Update, Wish};
use super::{LayerView, LinksView, Outbox, guarded};
use crate::error::{Error, Result};
use crate::geo::Raster;
use crate::network::Network;
use crate::progress::Progress;
use crate::render::{self, Legend};
use crate::sim::Without;
use crate::study::coverage::{Coverage, Layer, Request, Subject};
use crate::study::run::Run;

const LINKS_GRACE: Duration = Duration::from_millis(1000);
const ROUGH_GRACE: Duration = Duration::from_millis(90);
/// Cells times nodes: two bytes each are kept.
const FOOTPRINT_BUDGET: usize = 24_000_000;

/// How sharp a layer is drawn, once the run has this many trials.
struct Pass {
    cells: usize,
    messages: usize,
    after_trials: usize,
}

const PASSES: [Pass; 3] = [
    Pass { cells: 8_000, messages: 18, after_trials: 0 },
    Pass { cells: 50_000, messages: 90, after_trials: 16 },
    Pass { cells: 300_000, messages: 300, after_trials: 128 },
];

pub struct Worker {
    outbox: Outbox<Update>,
    shared: Shared,
    network: Option<Arc<Network>>,
    /// `Some(None)` if the network cannot be simulated.
    run: Option<Option<Run>>,
    baseline: Option<Subject>,
    coverage: Coverage,
    /// The wish that the layer was last drawn for, and how many passes it has had.
    drawn: Option<(Wish, usize)>,
}

impl Worker {
    pub fn new(outbox: Outbox<Update>, shared: Shared) -> Self {
        Self { outbox, shared, network: None, run: None, baseline: None, coverage: Coverage::default(), drawn: None }
    }

    pub fn serve(mut self, inbox: &Receiver<(u64, Wish)>) {
        while let Ok(first) = inbox.recv() {
            let ((number, wish), progress) = (inbox.try_iter().last().unwrap_or(first), Progress::default());
            let protected_until = Some(Instant::now() + LINKS_GRACE);
            *self.shared.lock() = Current {
                number,
                wish: Some(wish.clone()),
                progress: progress.clone(),
                is_finding_links: true,
                is_superseded: false,
                protected_until,
            };
            if let Err(Error::Failed(cause) | Error::BadInput(cause)) = guarded(|| self.fulfil(&wish, &progress)) {
                self.outbox.send(Update::Layer(Err(cause)));
                (self.run, self.coverage) = (None, Coverage::default());
            }
            self.shared.lock().wish = None;
            self.outbox.context.request_repaint();
        }
    }

    fn protect(&self, grace: Option<Duration>) {
        let mut current = self.shared.lock();
        (current.is_finding_links, current.protected_until) = (false, grace.map(|grace| Instant::now() + grace));
    }

    fn fulfil(&mut self, wish: &Wish, progress: &Progress) -> Result<()> {
        let network = self.find_links(wish, progress)?;
        self.protect(Some(ROUGH_GRACE));
        if !self.drawn.as_ref().is_some_and(|(drawn, _)| drawn.has_layer_of(wish)) {
            self.drawn = Some((wish.clone(), 0));
        }
        self.draw_due_passes(wish, &network, 1, progress)?;
        if self.run.is_none() {
            self.run = Some(match Run::new(Arc::clone(&network), wish.seed, Without::default(), progress) {
                Err(Error::BadInput(cause)) => {
                    self.outbox.send(Update::Run(Arc::clone(&network), Err(cause)));
                    None
                }
                run => Some(run?),
            });
        }
        if self.run.iter().flatten().any(|run| run.trials() == 0) {
            self.sharpen_run(progress)?;
        }
        self.draw_due_passes(wish, &network, 1, progress)?;
        self.protect(None);
        if self.shared.lock().is_superseded {
            return Ok(());
        }
        loop {
            self.draw_due_passes(wish, &network, PASSES.len(), progress)?;
            if self.run.iter().flatten().all(Run::is_precise) {
                return Ok(());
            }
            self.sharpen_run(progress)?;
        }
    }

    fn find_links(&mut self, wish: &Wish, progress: &Progress) -> Result<Arc<Network>> {
        if let Some(network) =
            self.network.as_ref().filter(|network| wish.has_network_of(&network.plan, &network.terrain))
        {
            return Ok(Arc::clone(network));
        }
        let network =
            Arc::new(Network::update(self.network.as_deref(), Arc::clone(&wish.plan), &wish.terrain, progress)?);
        (self.network, self.run) = (Some(Arc::clone(&network)), None);
        self.outbox.send(Update::Links(Arc::new(LinksView::new(Arc::clone(&network)))));
        Ok(network)
    }

    fn sharpen_run(&mut self, progress: &Progress) -> Result<()> {
        let Some(Some(run)) = &mut self.run else { return Ok(()) };
        run.sharpen(progress)?;
        run.report()
            .into_iter()
            .for_each(|report| self.outbox.send(Update::Run(Arc::clone(&run.network), Ok(Arc::new(report)))));
        Ok(())
    }

    /// Draws the layer's next passes, up to `limit` in all, as far as the run is ready for them.
    fn draw_due_passes(
        &mut self,
        wish: &Wish,
        network: &Arc<Network>,
        limit: usize,
        progress: &Progress,
    ) -> Result<()> {
        while let Some(done) = self.drawn.as_ref().map(|drawn| drawn.1).filter(|&done| done < limit) {
            let Some(layer) = &wish.layer else { break };
            let run = self.run.as_ref().and_then(Option::as_ref);
            let is_early = run.is_some_and(|run| run.trials() < PASSES[done].after_trials && !run.is_precise());
            if is_early || (layer.layer.needs_trials() && self.run.is_none()) {
                break;
            }
            let subject = Subject { network: Arc::clone(network), scenario: run.map(|run| Arc::clone(&run.scenario)) };
            let drawn = match self.draw(wish, &subject, done, progress) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                drawn => drawn.map_err(|error| error.to_string()),
            };
            self.drawn = Some((wish.clone(), if drawn.is_ok() { done + 1 } else { PASSES.len() }));
            self.outbox.send(Update::Layer(drawn));
        }
        Ok(())
    }

    fn draw(
        &mut self,
        wish: &Wish,
        subject: &Subject,
        pass: usize,
        progress: &Progress,
    ) -> Result<(Arc<LayerView>, ColorImage)> {
        let wanted = wish.layer.as_ref().ok_or(Error::Cancelled)?;
        let cells =
            PASSES[pass].cells.min(wanted.pixels / 2).min(FOOTPRINT_BUDGET / subject.network.nodes.len().max(1));
        let raster = Raster::with_cells(wanted.area, cells);
        let request = Request {
            layer: wanted.layer,
            servers: wanted.servers.clone(),
            sender: wanted.sender,
            raster,
            messages: PASSES[pass].messages,
            seed: wish.seed,
        };
        let baseline = self.baseline(wish, &subject.network, wanted.layer, progress)?;
        let map = self.coverage.map(subject, baseline.as_ref(), &request, progress)?;
        // The first pass is painted at half size, for speed.
        let zoom = (wanted.width as f64 / raster.width as f64 / if pass == 0 { 2.0 } else { 1.0 })
            .round()
            .clamp(1.0, (4096 / raster.width.max(raster.height)) as f64);
        let picture = render::paint(&map, zoom as u32);
        let image = ColorImage::from_rgba_unmultiplied([picture.width() as usize, picture.height() as usize], &picture);
        Ok((
            Arc::new(LayerView {
                legend: Legend::of(&map),
                areas: map.areas(),
                caution: map.caution(),
                is_rough: pass + 1 < PASSES.len(),
                map,
            }),
            image,
        ))
    }

    fn baseline(
        &mut self,
        wish: &Wish,
        proposal: &Network,
        layer: Layer,
        progress: &Progress,
    ) -> Result<Option<Subject>> {
        let Some(plan) = &wish.baseline else { return Ok(None) };
        let serves = |known: &Subject| {
            Arc::ptr_eq(&known.network.plan, plan)
                && known.network.terrain == wish.terrain
                && (known.scenario.is_some() || !layer.needs_trials())
        };
        if !self.baseline.as_ref().is_some_and(serves) {
            let network = Network::update(Some(proposal), Arc::clone(plan), &wish.terrain, progress)?;
            self.baseline = Some(Subject::new(Arc::new(network), layer, progress)?);
        }
        Ok(self.baseline.clone())
    }
}
