//! Runs the study on show, and applies what it proposes.
//!
//! A live study follows the plan: a new request takes the place of the last. Any other keeps its own snapshot, and
//! goes on through edits and while other pages are open.

use std::sync::Arc;

use egui::Context;

use super::{Controller, documents, edits};
use crate::error::Error;
use crate::plan::Plan;
use crate::study::interface::{StudyRequest, Topic};
use crate::study::operator::checkup::CheckupStudy;
use crate::study::operator::tune::TuneStudy;
use crate::study::operator::why::WhyStudy;
use crate::study::proposal::{self, Proposal};
use crate::study::registry;
use crate::ui::command::StudyCommand;
use crate::ui::model::document::Document;
use crate::ui::model::studies::StudyRun;
use crate::ui::state::State;
use crate::ui::workers::{Activity, StudyJob, StudyUpdate};

/// The studies that are running, at most one for each topic.
#[derive(Default)]
pub struct StudyRunner(Vec<StudyJob>);

impl StudyRunner {
    /// Does nothing until the study's choices are complete and the plan's links are known.
    pub fn start_as_chosen(&mut self, context: &Context, state: &mut State, topic: Topic) {
        if let Some(request) = state.study_request(topic) {
            self.start(context, state, topic, request);
        }
    }

    /// Judges the last tuning's changes again, under the limits that it had.
    pub fn recheck_tuning(&mut self, context: &Context, state: &mut State) {
        let topic = registry::topic::<TuneStudy>();
        if let Some(StudyRun { request, answer: Some(Ok(sheet)), .. }) = state.studies.runs.get(&topic)
            && let Some(tuning) = request.get::<TuneStudy>()
            && let Some(proposal) = &sheet.proposal
            && let Some(recheck) = tuning.recheck_of(proposal)
        {
            self.start(context, state, topic, StudyRequest::new(recheck));
        }
    }

    fn start(&mut self, context: &Context, state: &mut State, topic: Topic, request: StudyRequest) {
        let Some(network) = state.current_network() else { return };
        let last_answer = state.studies.runs.remove(&topic).and_then(|run| run.answer);
        let answer = last_answer.filter(|answer| answer.is_ok() && topic.study.is_live);
        let units = state.preferences.units;
        self.cancel(topic);
        self.0.push(StudyJob::start(context, topic, request.clone(), Arc::clone(&network), state.launch.seed, units));
        let run = StudyRun { request, units, network, answer, is_answered: false, is_final: false };
        state.studies.runs.insert(topic, run);
        context.request_repaint();
    }

    pub fn take_results(&mut self, state: &mut State) {
        self.0.retain(|job| {
            let Some(run) = state.studies.runs.get_mut(&job.topic) else { return false };
            for update in job.updates() {
                run.is_final = matches!(update, StudyUpdate::Final(_));
                match update {
                    StudyUpdate::Draft(sheet) | StudyUpdate::Final(Ok(sheet)) => {
                        run.answer = Some(Ok(Arc::new(sheet)));
                        run.is_answered = true;
                    }
                    StudyUpdate::Final(Err(Error::Cancelled)) => {}
                    StudyUpdate::Final(Err(error)) => run.answer = Some(Err(error)),
                }
            }
            !run.is_final
        });
    }

    /// Call it every frame: it drops what nobody waits for, and starts what has changed.
    pub fn follow(&mut self, context: &Context, state: &mut State, is_dragging: bool, is_map_busy: bool) {
        if state.studies.shows::<WhyStudy>() && state.studies.pair.follow(&state.selection) {
            context.request_repaint();
        }
        let shown = state.topic().filter(|_| !state.is_paused);
        // The check-up is long, and the overview is where people come back to, so a look at a node does not end it.
        let is_awaited = |topic: Topic| {
            let is_current = state.studies.runs.get(&topic).is_some_and(|run| state.is_current(&run.network));
            topic.study.is::<CheckupStudy>() && is_current && !state.studies.is_open() && !state.is_paused
        };
        self.0.retain(|job| !job.topic.study.is_live || shown == Some(job.topic) || is_awaited(job.topic));
        let Some(topic) = shown.filter(|topic| topic.study.is_live) else { return };
        let Some(request) = state.study_request(topic) else {
            self.cancel(topic);
            state.studies.runs.remove(&topic);
            return;
        };
        let is_running = self.0.iter().any(|job| job.topic == topic);
        let is_up_to_date = |run: &StudyRun| {
            (run.is_final || is_running)
                && run.request == request
                && run.units == state.preferences.units
                && state.is_current(&run.network)
        };
        if !state.studies.runs.get(&topic).is_some_and(is_up_to_date) {
            self.cancel(topic);
            // Nobody asked for the overview's check-up, so it lets the map and the figures come first.
            let gives_way = is_map_busy && topic.study.is::<CheckupStudy>() && !state.studies.is_open();
            if !is_dragging && !gives_way {
                self.start(context, state, topic, request);
            }
        }
    }

    fn cancel(&mut self, topic: Topic) {
        self.0.retain(|job| job.topic != topic);
    }

    /// Ends the study early, and keeps whatever answer it then gives.
    pub fn stop(&self, topic: Topic) {
        if let Some(job) = self.0.iter().find(|job| job.topic == topic) {
            job.stop();
        }
    }

    pub fn activity(&self) -> Option<Activity> {
        self.0.last().map(StudyJob::activity)
    }
}

pub fn perform(state: &mut State, command: StudyCommand) {
    let studies = &mut state.studies;
    match command {
        StudyCommand::SetChoices(choices) => studies.set_choices(choices),
        StudyCommand::SetSelectionOnly(is_selection_only) => studies.is_selection_only = is_selection_only,
        StudyCommand::SwapPair => studies.pair.ends.reverse(),
        StudyCommand::SetRegionName(name) => studies.region_name = name,
    }
}

pub fn apply_proposal(controller: &mut Controller, proposal: &Proposal) {
    let state = &mut controller.state;
    if !matches!(proposal.edit(), proposal::Edit::Plan(_)) {
        edits::apply_proposal(
            state,
            "Apply the proposal",
            proposal,
            "The changes are in the plan. Undo takes them all back.",
        );
        return;
    }
    let mut opened = Plan::clone(&state.plan());
    match proposal.apply(&mut opened, &state.terrain) {
        Ok(()) => {
            documents::replace_document(controller, Document::untitled(Plan::default()));
            edits::edit(&mut controller.state, "Open as a plan", |plan| *plan = opened);
        }
        Err(cause) => state.notices.report_problem(cause),
    }
}
