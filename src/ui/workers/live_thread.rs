//! The live worker's thread: links first, then rough answers, then ever sharper ones.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use egui::ColorImage;

use super::live::{Current, LiveRequest, LiveUpdate, Shared};
use super::{LayerView, LinksView, Outbox, catch_panics};
use crate::error::{Error, Result};
use crate::geo::Raster;
use crate::network::Network;
use crate::progress::Progress;
use crate::render;
use crate::render::Legend;
use crate::sim::DisabledMechanisms;
use crate::study::coverage::{Coverage, Layer, Request, Subject};
use crate::study::trials::run::Run;

const LINKS_GRACE: Duration = Duration::from_millis(1000);
const ROUGH_GRACE: Duration = Duration::from_millis(90);
/// Cells times nodes: two bytes each are kept.
const MAX_FOOTPRINT_CELLS: usize = 24_000_000;

const MAX_TEXTURE_SIDE: usize = 4096;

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

/// A layer of signal alone gains nothing from trials, so it waits for this many times fewer.
const SIGNAL_HEAD_START: usize = 8;

/// What the live worker keeps from one request to the next.
pub struct LiveThread {
    outbox: Outbox<LiveUpdate>,
    shared: Shared,
    network: Option<Arc<Network>>,
    /// `Some(None)` if the network cannot be simulated.
    run: Option<Option<Run>>,
    baseline: Option<Subject>,
    coverage: Coverage,
    /// The request that the layer was last drawn for, and how many passes it has had.
    drawn: Option<(LiveRequest, usize)>,
}

impl LiveThread {
    pub fn new(outbox: Outbox<LiveUpdate>, shared: Shared) -> Self {
        Self { outbox, shared, network: None, run: None, baseline: None, coverage: Coverage::default(), drawn: None }
    }

    pub fn serve(mut self, inbox: &Receiver<(u64, LiveRequest)>) {
        while let Ok(first) = inbox.recv() {
            let (number, request) = inbox.try_iter().last().unwrap_or(first);
            let progress = Progress::default();
            let protected_until = Some(Instant::now() + LINKS_GRACE);
            *self.shared.lock() = Current {
                number,
                request: Some(request.clone()),
                progress: progress.clone(),
                is_finding_links: true,
                is_superseded: false,
                protected_until,
            };
            if let Err(error) = catch_panics(|| self.compute(&request, &progress))
                && error != Error::Cancelled
            {
                self.outbox.send(LiveUpdate::Layer(Err(error)));
                self.run = None;
                self.coverage = Coverage::default();
            }
            self.shared.lock().request = None;
            self.outbox.context.request_repaint();
        }
    }

    fn protect(&self, grace: Option<Duration>) {
        let mut current = self.shared.lock();
        current.is_finding_links = false;
        current.protected_until = grace.map(|grace| Instant::now() + grace);
    }

    fn compute(&mut self, request: &LiveRequest, progress: &Progress) -> Result<()> {
        let network = self.find_links(request, progress)?;
        self.protect(Some(ROUGH_GRACE));
        if !self.drawn.as_ref().is_some_and(|(drawn, _)| drawn.has_layer_of(request)) {
            self.drawn = Some((request.clone(), 0));
        }
        self.draw_due_passes(request, &network, 1, progress)?;
        if self.run.is_none() {
            self.run =
                Some(match Run::new(Arc::clone(&network), request.seed, DisabledMechanisms::default(), progress) {
                    Err(error @ Error::BadInput(_)) => {
                        self.outbox.send(LiveUpdate::Run(Arc::clone(&network), Err(error)));
                        None
                    }
                    run => Some(run?),
                });
        }
        if self.run.iter().flatten().any(|run| run.trials() == 0) {
            self.sharpen_run(progress)?;
        }
        self.draw_due_passes(request, &network, 1, progress)?;
        self.protect(None);
        if self.shared.lock().is_superseded {
            return Ok(());
        }
        loop {
            self.draw_due_passes(request, &network, PASSES.len(), progress)?;
            if self.run.iter().flatten().all(Run::is_precise) {
                return Ok(());
            }
            self.sharpen_run(progress)?;
        }
    }

    fn find_links(&mut self, request: &LiveRequest, progress: &Progress) -> Result<Arc<Network>> {
        if let Some(network) =
            self.network.as_ref().filter(|network| request.has_network_of(&network.plan, &network.terrain))
        {
            return Ok(Arc::clone(network));
        }
        let network =
            Arc::new(Network::update(self.network.as_deref(), Arc::clone(&request.plan), &request.terrain, progress)?);
        self.network = Some(Arc::clone(&network));
        self.run = None;
        self.outbox.send(LiveUpdate::Links(Arc::new(LinksView::new(Arc::clone(&network)))));
        Ok(network)
    }

    fn sharpen_run(&mut self, progress: &Progress) -> Result<()> {
        let Some(Some(run)) = &mut self.run else { return Ok(()) };
        run.add_batch(progress)?;
        if let Some(report) = run.report() {
            self.outbox.send(LiveUpdate::Run(Arc::clone(&run.network), Ok(Arc::new(report))));
        }
        Ok(())
    }

    /// Draws the layer's next passes, up to `limit` in all, as far as the run is ready for them.
    fn draw_due_passes(
        &mut self,
        request: &LiveRequest,
        network: &Arc<Network>,
        limit: usize,
        progress: &Progress,
    ) -> Result<()> {
        while let Some(done) = self.drawn.as_ref().map(|drawn| drawn.1).filter(|&done| done < limit) {
            let Some(layer) = &request.layer else { break };
            let run = self.run.as_ref().and_then(Option::as_ref);
            let due = PASSES[done].after_trials / if layer.layer.needs_trials() { 1 } else { SIGNAL_HEAD_START };
            let is_early = run.is_some_and(|run| run.trials() < due && !run.is_precise());
            if is_early || (layer.layer.needs_trials() && self.run.is_none()) {
                break;
            }
            let subject = Subject { network: Arc::clone(network), scenario: run.map(|run| Arc::clone(&run.scenario)) };
            let drawn = match self.draw(request, &subject, done, progress) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                drawn => drawn,
            };
            self.drawn = Some((request.clone(), if drawn.is_ok() { done + 1 } else { PASSES.len() }));
            self.outbox.send(LiveUpdate::Layer(drawn));
        }
        Ok(())
    }

    fn draw(
        &mut self,
        request: &LiveRequest,
        subject: &Subject,
        pass: usize,
        progress: &Progress,
    ) -> Result<(Arc<LayerView>, ColorImage)> {
        let wanted = request.layer.as_ref().ok_or(Error::Cancelled)?;
        let cells =
            PASSES[pass].cells.min(wanted.pixels / 2).min(MAX_FOOTPRINT_CELLS / subject.network.nodes.len().max(1));
        let raster = Raster::with_cells(wanted.area, cells);
        let layer_request = Request {
            layer: wanted.layer,
            servers: wanted.servers.clone(),
            sender: wanted.sender,
            raster,
            messages: PASSES[pass].messages,
            seed: request.seed,
        };
        let baseline = self.baseline(request, &subject.network, wanted.layer, progress)?;
        let map = self.coverage.map(subject, baseline.as_ref(), &layer_request, progress)?;
        // The first pass is painted at half size, for speed.
        let reduction = if pass == 0 { 2.0 } else { 1.0 };
        let points_per_cell = wanted.width as f64 / raster.width as f64;
        let max_zoom = MAX_TEXTURE_SIDE / raster.width.max(raster.height);
        let zoom = (points_per_cell / reduction).round().clamp(1.0, max_zoom as f64);
        let picture = render::overlay(&map, zoom as u32);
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
        request: &LiveRequest,
        proposal: &Network,
        layer: Layer,
        progress: &Progress,
    ) -> Result<Option<Subject>> {
        let Some(plan) = &request.baseline else { return Ok(None) };
        let serves = |known: &Subject| {
            Arc::ptr_eq(&known.network.plan, plan)
                && known.network.terrain == request.terrain
                && (known.scenario.is_some() || !layer.needs_trials())
        };
        if !self.baseline.as_ref().is_some_and(serves) {
            let network = Network::update(Some(proposal), Arc::clone(plan), &request.terrain, progress)?;
            self.baseline = Some(Subject::new(Arc::new(network), layer, progress)?);
        }
        Ok(self.baseline.clone())
    }
}
