//! Surveys and drive-test samples. The readings of each are one step to undo.

use std::sync::Arc;
use std::time::Duration;

use super::{Finished, address, chosen_nodes, start, start_transmitting, take_repeater_password};
use crate::device::{Address, Rights};
use crate::error::Result;
use crate::measure::sample;
use crate::measure::survey::{self, SurveyPreview, SurveyRequest};
use crate::network::Network;
use crate::preferences::Home;
use crate::ui::model::radio::{Offer, Offered, RadioPage};
use crate::ui::update::{Controller, edits};

pub fn plan(controller: &mut Controller) -> Result<()> {
    let state = &mut controller.state;
    let address = address(state)?;
    let Some(network) = state.current_network() else { return Ok(()) };
    let password = take_repeater_password(state);
    let choices = &state.radio.choices;
    let request = SurveyRequest {
        nodes: chosen_nodes(state),
        count: choices.count as usize,
        rights: if choices.reads_settings { Rights::Admin } else { Rights::Guest },
        password,
        budget: Duration::from_secs_f64(choices.budget_s),
        notebook_file: state.launch.home.as_ref().map(Home::survey_file),
        is_afresh: choices.is_afresh,
    };
    start(controller, RadioPage::Survey, move |work| {
        let preview = survey::preview(&mut work.connect(&address)?, &network, &request)?;
        Ok(Finished::showing(&preview).then(move |state| {
            let plan = Arc::clone(&network.plan);
            let offer = Offer::Survey(Box::new(request), Box::new(preview), network);
            state.radio.offered = Some(Offered { offer, address, plan });
        }))
    });
    Ok(())
}

pub fn run(
    controller: &mut Controller,
    address: Address,
    request: SurveyRequest,
    preview: SurveyPreview,
    network: Arc<Network>,
) {
    start_transmitting(controller, RadioPage::Survey, move |work| {
        let context = work.study_context();
        let say = |step| work.say(step);
        let mut surveyed = survey::run(&mut work.connect(&address)?, &network, &request, &preview, &context, &say)?;
        surveyed.calibrate(&network, &context, &say);
        Ok(Finished::showing(&surveyed.report).then(move |state| {
            let before = state.plan();
            if Arc::ptr_eq(&before, &network.plan) {
                edits::edit(state, "Survey", |plan| surveyed.enter(plan));
            } else {
                edits::edit(state, "Survey", |plan| surveyed.enter_readings(plan));
                state.notices.inform("The plan was edited during the survey, so calibrate it again.");
            }
            surveyed.discard_notes();
            if !Arc::ptr_eq(&before, &state.plan()) {
                state.notices.inform("The readings are in the plan. Undo takes them all back.");
                if state.mesh_as_it_is().is_some() {
                    state
                        .notices
                        .inform("The baseline does not have the readings. Pin it again before you change more.");
                }
            }
        }))
    });
}

pub fn sample(controller: &mut Controller) -> Result<()> {
    let state = &controller.state;
    let address = address(state)?;
    let plan = state.plan();
    let Some(position) = state.handheld else { return Ok(()) };
    start_transmitting(controller, RadioPage::Sample, move |work| {
        let mut companion = work.connect(&address)?.into_companion()?;
        work.say("Waiting for answers.".into());
        let sample = sample::sample(&mut companion, &plan, position.tidied())?;
        Ok(Finished::showing(&sample).then(move |state| edits::edit(state, "Take a sample", |plan| sample.enter(plan))))
    });
    Ok(())
}
