//! Writing the layer, the nodes, a trial or a report to a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::App;
use super::file_dialog::MeshExport;
use super::jobs::Stake;
use super::workers::on_own_threads;
use crate::error::{Error, Result};
use crate::export;
use crate::export::TrialFile;
use crate::geo::{Projection, Raster};
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::study::coverage::{Coverage, Request, Subject};
use crate::study::interface::StudyContext;
use crate::units::Metres;

const LAYER_CELLS: usize = 1024 * 1024;
const LAYER_MESSAGES: usize = 300;

impl App {
    fn start_export(
        &mut self,
        label: &'static str,
        path: PathBuf,
        write: impl FnOnce(&Path, &Progress) -> Result<()> + Send + 'static,
    ) {
        let work = move |progress: &Progress| {
            on_own_threads(|| write(&path, progress)).map(|()| format!("Wrote {}.", path.display()))
        };
        self.start_writing(Stake::Export, label, work, |app, notice| app.state.inform(notice));
    }

    pub(super) fn export_mesh(&mut self, MeshExport { links_only, blur_km, .. }: MeshExport, path: PathBuf) {
        let plan = self.state.plan();
        let blur = blur_km.map(Metres::from_km);
        self.start_export("Exporting the nodes", path, move |path, _| {
            export::write_mesh(&plan, path, links_only, blur)
        });
    }

    pub(super) fn export_trial(&mut self, file: TrialFile, path: PathBuf) {
        let Some(trial) = self.state.playback.as_ref().map(|playback| Arc::clone(&playback.trial)) else {
            return self.state.complain("Nothing was written, as no trial is on show any more.");
        };
        self.start_export("Exporting the trial", path, move |path, _| export::write_trial(&trial, file, path));
    }

    /// Of the proposal on show, if it is for the plan as it stands; else of the plan, against the baseline or what it
    /// was before proposals were applied.
    pub(super) fn write_report(&mut self, blur_km: Option<f64>, path: PathBuf) {
        let state = &self.state;
        let plan = self.state.plan();
        let proposal = state
            .sheet()
            .filter(|(_, is_current)| *is_current)
            .filter(|(sheet, _)| state.questions.is_open && sheet.tables.iter().any(|table| table.holds_commands))
            .and_then(|(sheet, _)| sheet.proposal.clone());
        let earlier = state.baseline.clone().or_else(|| state.before_proposal.clone());
        let baseline = earlier.or_else(|| proposal.as_ref().map(|_| state.plan()));
        let terrain = state.terrain.clone();
        let seed = state.launch.seed;
        self.start_export("Writing the report", path, move |path, progress| {
            let mut plan = Plan::clone(&plan);
            proposal.iter().try_for_each(|proposal| proposal.apply(&mut plan)).map_err(Error::Failed)?;
            let network = Arc::new(Network::build(Arc::new(plan), &terrain, progress)?);
            let context =
                StudyContext { seed, trials: None, units: crate::units::Units::Metric, progress, on_draft: &drop };
            export::write_report(&network, baseline.as_deref(), blur_km.map(Metres::from_km), path, &context)
        });
    }

    pub(super) fn export_layer(&mut self, path: PathBuf) {
        let state = &self.state;
        let Some(request) = state.layer_request() else {
            return self.state.complain("Nothing was written, as no layer is in view any more.");
        };
        let plan = state.plan();
        let baseline = state.compared_baseline();
        let terrain = state.terrain.clone();
        let seed = state.launch.seed;
        self.start_export("Exporting the layer", path, move |path, progress| {
            let layer = request.layer;
            let servers = request.servers;
            let sender = request.sender;
            let subject = |plan| Subject::new(Arc::new(Network::build(plan, &terrain, progress)?), layer, progress);
            let shape = Raster::with_cells(request.area, LAYER_CELLS);
            let raster = Raster::new(request.area, Projection::Geographic, shape.width, shape.height);
            let request = Request { layer, servers, sender, raster, messages: LAYER_MESSAGES, seed };
            let baseline = baseline.map(subject).transpose()?;
            export::write_layer(
                &Coverage::forgetful().map(&subject(plan)?, baseline.as_ref(), &request, progress)?,
                path,
            )
        });
    }
}
