//! Plays a service's first trial while its diagram is on show.

use std::sync::Arc;

use super::Controller;
use super::playback::MAX_FRAME_SECONDS;
use crate::study::research::transfers::TransfersStudy;
use crate::ui::command::TransfersCommand;
use crate::ui::model::studies::Page;
use crate::ui::state::State;
use crate::ui::workers::{TraceRequest, TraceWorker};
use crate::units::Time;

const FRAME_SECONDS: f32 = 0.04;

/// A plan that has a service opens on its transfers.
pub fn open_if_service(state: &mut State) {
    if state.plan().has_service() {
        state.studies.open(Page::of::<TransfersStudy>());
    }
}

pub fn perform(state: &mut State, command: TransfersCommand) {
    let duration_s = state.plan().trial.duration_s;
    let transfers = &mut state.transfers;
    match command {
        TransfersCommand::Pick(part) => transfers.pick(part),
        TransfersCommand::ListFrom(number) => transfers.first_member = number,
        TransfersCommand::ShowMap(shows_map) => transfers.shows_map = shows_map,
        TransfersCommand::PlayOrPause => {
            transfers.is_playing = !transfers.is_playing;
            if transfers.cursor_s >= duration_s {
                transfers.cursor_s = 0.0;
            }
        }
        TransfersCommand::Seek(seconds) => transfers.cursor_s = seconds,
        TransfersCommand::SetPace(pace) => transfers.chosen_pace = Some(pace),
    }
}

pub fn take_results(controller: &mut Controller) {
    if let Some(snapshot) = controller.trace_worker.as_ref().and_then(TraceWorker::poll) {
        controller.state.results.transfers = Some(snapshot);
    }
}

/// Call it every frame. After an edit, the new plan is played to the same moment.
pub fn follow(controller: &mut Controller) {
    let Controller { state, context, trace_worker, .. } = controller;
    if !state.shows_diagram() {
        return;
    }
    if state.transfers.is_playing {
        context.request_repaint_after_secs(FRAME_SECONDS);
    }
    let passed = context.input(|input| input.unstable_dt).min(MAX_FRAME_SECONDS);
    let duration_s = state.plan().trial.duration_s;
    state.transfers.advance(passed.into(), duration_s);
    if let Some(network) = state.current_network()
        && trace_worker.as_ref().is_none_or(|worker| !Arc::ptr_eq(&worker.network, &network))
    {
        *trace_worker = Some(TraceWorker::start(context, network, state.launch.seed));
    }
    if let Some(worker) = trace_worker {
        let until = Time::from_seconds(state.transfers.cursor_s);
        worker.follow(TraceRequest { until, clients: state.transfers.listed_clients() });
    }
}
