//! Writing the layer, the nodes, a trial or a report to a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Controller;
use super::jobs::{self, AtRisk};
use crate::error::Result;
use crate::export;
use crate::export::TrialFile;
use crate::files::has_ending;
use crate::geo::{Projection, Raster};
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::study::coverage::{Coverage, Request, Subject};
use crate::study::interface::StudyContext;
use crate::study::operator::checkup::CheckupStudy;
use crate::ui::model::prompt::MeshExport;
use crate::ui::state::layer_request;
use crate::ui::workers::on_own_threads;
use crate::units::{Metres, Units};

const LAYER_CELLS: usize = 1024 * 1024;
const LAYER_MESSAGES: usize = 300;

fn start_export(
    controller: &mut Controller,
    label: &'static str,
    path: PathBuf,
    write: impl FnOnce(&Path, &Progress) -> Result<()> + Send + 'static,
) {
    let work = move |progress: &Progress| {
        on_own_threads(|| write(&path, progress)).map(|()| format!("Wrote {}.", path.display()))
    };
    jobs::start_writing(controller, AtRisk::Export, label, work, |controller, notice| {
        controller.state.notices.inform(notice)
    });
}

pub fn export_mesh(controller: &mut Controller, MeshExport { links_only, blur_km, .. }: MeshExport, path: PathBuf) {
    let plan = controller.state.plan();
    let blur = blur_km.map(Metres::from_km);
    start_export(controller, "Exporting the nodes", path, move |path, _| {
        export::write_mesh(&plan, path, links_only, blur)
    });
}

pub fn export_trial(controller: &mut Controller, file: TrialFile, path: PathBuf) {
    let Some(trial) = controller.state.playback.as_ref().map(|playback| Arc::clone(&playback.trial)) else {
        return controller.state.notices.report_problem("Nothing was written, as no trial is on show any more.");
    };
    start_export(controller, "Exporting the trial", path, move |path, _| export::write_trial(&trial, file, path));
}

/// Of the proposal on show, if it is for the plan as it stands; else of the plan, against the baseline or what it
/// was before proposals were applied.
pub fn write_report(controller: &mut Controller, blur_km: Option<f64>, path: PathBuf) {
    let state = &controller.state;
    let plan = controller.state.plan();
    // The check-up's page is about the plan as it stands, and a map has no room for a baseline.
    let shows_changes =
        has_ending(&path, ".html") && !state.topic().is_some_and(|topic| topic.study.is::<CheckupStudy>());
    let proposal = state
        .open_sheet()
        .filter(|(_, is_current)| *is_current && shows_changes)
        .filter(|(sheet, _)| sheet.tables.iter().any(|table| table.holds_commands))
        .and_then(|(sheet, _)| sheet.proposal.clone());
    let earlier = state.baseline.clone().or_else(|| state.before_proposal.clone());
    let baseline = earlier.filter(|_| shows_changes).or_else(|| proposal.as_ref().map(|_| state.plan()));
    let terrain = state.terrain.clone();
    let packets = Arc::clone(&state.packets);
    let seed = state.launch.seed;
    start_export(controller, "Writing the report", path, move |path, progress| {
        let mut plan = Plan::clone(&plan);
        if let Some(proposal) = proposal {
            proposal.apply(&mut plan, &terrain)?;
        }
        let network = Arc::new(Network::build(Arc::new(plan), &terrain, progress)?);
        let context = StudyContext { seed, trials: None, units: Units::Metric, progress, on_draft: &drop };
        export::write_report(&network, baseline.as_deref(), blur_km.map(Metres::from_km), &packets, path, &context)
    });
}

pub fn export_layer(controller: &mut Controller, path: PathBuf) {
    let state = &controller.state;
    let Some(request) = layer_request(state) else {
        return controller.state.notices.report_problem("Nothing was written, as no layer is in view any more.");
    };
    let plan = state.plan();
    let baseline = state.compared_baseline();
    let terrain = state.terrain.clone();
    let seed = state.launch.seed;
    start_export(controller, "Exporting the layer", path, move |path, progress| {
        let layer = request.layer;
        let servers = request.servers;
        let sender = request.sender;
        let subject = |plan| Subject::new(Arc::new(Network::build(plan, &terrain, progress)?), layer, progress);
        let shape = Raster::with_cells(request.area, LAYER_CELLS);
        let raster = Raster::new(request.area, Projection::Geographic, shape.width, shape.height);
        let request = Request { layer, servers, sender, raster, messages: LAYER_MESSAGES, seed };
        let baseline = baseline.map(subject).transpose()?;
        export::write_layer(&Coverage::uncached().map(&subject(plan)?, baseline.as_ref(), &request, progress)?, path)
    });
}
