//! Starts the radio's jobs, one at a time, and takes in what they bring.

mod apply;
mod listen;
mod survey;

use std::sync::Arc;

use super::{Controller, dispatch, import};
use crate::device::{Address, Secret, bluetooth_radios, serial_ports};
use crate::error::{Error, Result};
use crate::measure::info::info;
use crate::plan::NodeId;
use crate::preferences::Home;
use crate::study::sheet::{Report, Sheet};
use crate::ui::command::{Command, RadioCommand};
use crate::ui::model::radio::{Offer, Offered, RadioChoices, RadioPage};
use crate::ui::model::studies::Page;
use crate::ui::state::State;
use crate::ui::workers::{Activity, RadioJob, RadioUpdate, RadioWork};

type Callback = Box<dyn FnOnce(&mut State) + Send>;
type Work = RadioWork<Finished>;

/// A job's answer, and what is to follow from it in the window.
struct Finished {
    sheet: Option<Sheet>,
    then: Callback,
}

impl Finished {
    fn showing(report: &impl Report) -> Self {
        Self { sheet: Some(report.sheet()), then: Box::new(|_| {}) }
    }

    fn then(self, then: impl FnOnce(&mut State) + Send + 'static) -> Self {
        Self { then: Box::new(then), ..self }
    }
}

/// The job that has the radio, if there is one.
#[derive(Default)]
pub struct RadioRunner {
    job: Option<RadioJob<Finished>>,
    /// Whether to quit or to close the plan would cut short something that transmits.
    is_transmitting: bool,
}

impl RadioRunner {
    pub fn activity(&self) -> Option<Activity> {
        self.job.as_ref().map(RadioJob::activity)
    }

    pub fn is_transmitting(&self) -> bool {
        self.is_transmitting
    }

    pub fn stop(&self) {
        if let Some(job) = &self.job {
            job.stop();
        }
    }

    /// For when another plan is opened. Nothing that transmits is under way then.
    pub fn forget_plan(&mut self, state: &mut State) {
        if !self.is_transmitting {
            self.job = None;
            state.radio.running = None;
        }
        state.radio.forget_plan();
    }

    pub fn take_results(&mut self, state: &mut State) {
        let Some(((page, _), job)) = state.radio.running.clone().zip(self.job.as_ref()) else { return };
        for update in job.updates().collect::<Vec<_>>() {
            match update {
                RadioUpdate::Step(step) => state.radio.running = Some((page, step)),
                RadioUpdate::Draft(sheet) => _ = state.radio.answers.insert(page, Ok(Arc::from(sheet))),
                RadioUpdate::Message(message) => {
                    if state.radio.messages.is_empty() {
                        state.notices.inform("Messages were taken off your radio. Read them in the Measure workspace.");
                    }
                    state.radio.messages.push(message);
                }
                RadioUpdate::Final(outcome) => {
                    *self = Self::default();
                    state.radio.running = None;
                    finish(state, page, outcome);
                }
            }
        }
    }
}

fn finish(state: &mut State, page: RadioPage, outcome: Result<Finished>) {
    match outcome {
        Ok(Finished { sheet, then }) => {
            state.radio.answers.extend(sheet.map(|sheet| (page, Ok(Arc::new(sheet)))));
            then(state);
        }
        Err(Error::Cancelled) => _ = state.radio.answers.remove(&page),
        Err(error) => _ = state.radio.answers.insert(page, Err(error)),
    }
}

fn start(controller: &mut Controller, page: RadioPage, job: impl FnOnce(&Work) -> Result<Finished> + Send + 'static) {
    let state = &mut controller.state;
    state.radio.running = Some((page, "Working…".into()));
    state.radio.offered = None;
    let job = RadioJob::start(&controller.context, state.launch.seed, state.preferences.units, job);
    controller.radio = RadioRunner { job: Some(job), is_transmitting: false };
}

fn start_transmitting(
    controller: &mut Controller,
    page: RadioPage,
    job: impl FnOnce(&Work) -> Result<Finished> + Send + 'static,
) {
    start(controller, page, job);
    controller.radio.is_transmitting = true;
}

fn address(state: &State) -> Result<Address> {
    Ok(state.preferences.radio.parse()?)
}

fn home(state: &State) -> Result<Home> {
    state.launch.home.clone().ok_or_else(|| Error::Failed("there is no folder for Ridgehop's own files".into()))
}

/// Those to keep to. An empty list means all.
fn chosen_nodes(state: &State) -> Vec<NodeId> {
    state.selection.iter().copied().filter(|_| state.radio.choices.is_selection_only).collect()
}

fn given(password: Secret) -> Option<Secret> {
    Some(password).filter(|password| *password != Secret::default())
}

fn take_repeater_password(state: &mut State) -> Option<Secret> {
    let choices = &mut state.radio.choices;
    given(std::mem::take(&mut choices.repeater_password)).filter(|_| choices.is_selection_only)
}

/// In place of quitting, since they exist nowhere else.
pub fn show_unread_messages(controller: &mut Controller) {
    dispatch::perform(controller, Command::Ask(Page::Radio(RadioPage::Connect)));
    controller.state.notices.inform("Quitting would lose the messages from your radio. Read them first.");
}

pub fn perform(controller: &mut Controller, command: RadioCommand) {
    let page = command.page();
    if let Err(error) = try_to_perform(controller, command) {
        match page {
            Some(page) => _ = controller.state.radio.answers.insert(page, Err(error)),
            None => controller.state.notices.report_problem(error),
        }
    }
}

fn try_to_perform(controller: &mut Controller, command: RadioCommand) -> Result<()> {
    let state = &mut controller.state;
    match command {
        RadioCommand::SetAddress(text) => {
            // Only what reads as a radio is saved, so that a mistyped password never is.
            state.preferences.radio = text.parse::<Address>()?.to_string();
            state.radio.answers.remove(&RadioPage::Connect);
            state.radio.offered = None;
        }
        RadioCommand::SetChoices(choices) => {
            // A password can be typed between showing the changes and reading them.
            let repeater_password = choices.repeater_password.clone();
            let with_password = RadioChoices { repeater_password, ..state.radio.choices.clone() };
            if *choices != with_password
                || matches!(state.radio.offered, Some(Offered { offer: Offer::Survey(..), .. }))
            {
                state.radio.offered = None;
            }
            state.radio.choices = *choices;
        }
        RadioCommand::DismissMessages => state.radio.messages.clear(),
        RadioCommand::Stop => controller.radio.stop(),
        RadioCommand::FindPorts => find_ports(controller, false),
        RadioCommand::FindBluetooth => find_ports(controller, true),
        RadioCommand::Connect => {
            let address = address(state)?;
            start(controller, RadioPage::Connect, move |work| {
                Ok(Finished::showing(&info(&mut work.connect(&address)?)?))
            });
        }
        RadioCommand::ImportContacts => {
            let address = address(state)?;
            import::import_from_radio(controller, address);
        }
        RadioCommand::PlanSurvey => survey::plan(controller)?,
        RadioCommand::Sample => survey::sample(controller)?,
        RadioCommand::Listen => listen::start_listening(controller)?,
        RadioCommand::EnterHeard => listen::enter_heard(controller),
        RadioCommand::CompareHistory => listen::compare(controller)?,
        RadioCommand::ShowChanges => apply::show(controller)?,
        RadioCommand::ShowUndo => apply::show_undo(state)?,
        RadioCommand::Accept => {
            let Some(Offered { offer, address, .. }) = state.radio.offered.take() else { return Ok(()) };
            match offer {
                Offer::Survey(request, preview, network) => {
                    survey::run(controller, address, *request, *preview, network)
                }
                Offer::Changes(changes, _) if changes.is_read => apply::send(controller, address, changes)?,
                Offer::Changes(changes, baseline) => apply::read(controller, address, changes, baseline),
                Offer::Undo(journal) => apply::undo(controller, address, journal),
            }
        }
    }
    Ok(())
}

fn find_ports(controller: &mut Controller, with_bluetooth: bool) {
    start(controller, RadioPage::Connect, move |work| {
        let mut ports = serial_ports()?;
        if with_bluetooth {
            ports.extend(bluetooth_radios(&work.progress)?);
        }
        Ok(Finished { sheet: None, then: Box::new(|state| state.radio.ports = Some(ports)) })
    });
}
