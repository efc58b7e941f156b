//! Listening, and the history before and after a change.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Finished, address, given, home, start};
use crate::error::{Error, Result};
use crate::measure::apply::Journal;
use crate::measure::listen::{History, Listening, Monitor, Source, listen};
use crate::study::sheet::Report;
use crate::study::trials::WORK;
use crate::study::trials::compare::{baseline_network, paired};
use crate::ui::model::radio::RadioPage;
use crate::ui::update::{Controller, edits, jobs};
use crate::units::parse_time;

pub fn start_listening(controller: &mut Controller) -> Result<()> {
    let state = &mut controller.state;
    let choices = &state.radio.choices;
    let source = if choices.uses_broker {
        let topic = Some(choices.topic.trim().to_owned()).filter(|topic| !topic.is_empty());
        Source::parse(&choices.broker, topic, given(choices.broker_password.clone()), state.is_offline())?
    } else {
        Source::Radio(address(state)?)
    };
    if let Some(warning) = source.warning() {
        state.notices.inform(warning);
    }
    let history = state.launch.home.as_ref().map(|home| History::at(home.history_file()));
    let mut monitor = Monitor::new(state.plan());
    state.radio.heard = None;
    start(controller, RadioPage::Listen, move |work| {
        let listening = Listening {
            duration: None,
            history: history.as_ref(),
            progress: &work.progress,
            say: &|step| work.say(step),
            on_update: &|monitor| work.show(monitor.report(Timestamp::now()).sheet()),
        };
        listen(&source, &mut monitor, &listening)?;
        let report = monitor.report(Timestamp::now()).stopped();
        let heard = (report.packets > 0).then(|| Arc::new(monitor));
        Ok(Finished::showing(&report).then(|state| state.radio.heard = heard))
    });
    Ok(())
}

pub fn enter_heard(controller: &mut Controller) {
    let Some(heard) = controller.state.radio.heard.clone() else { return };
    let before = controller.state.plan();
    let into = Arc::clone(&before);
    jobs::start(
        controller,
        "Working out the links",
        move |_| heard.entered_in(&into),
        move |controller, (entered, notes)| {
            let state = &mut controller.state;
            if !Arc::ptr_eq(&before, &state.plan()) {
                return state.notices.inform("The plan was edited meanwhile. Try again.");
            }
            edits::edit(state, "Take what was heard", |plan| *plan = entered);
            state.radio.heard = None;
            state.notices.inform(notes.join(" "));
        },
    );
}

pub fn compare(controller: &mut Controller) -> Result<()> {
    let state = &controller.state;
    let home = home(state)?;
    let typed = Some(state.radio.choices.changed.trim()).filter(|text| !text.is_empty());
    let typed = typed.map(parse_time).transpose().map_err(|cause| Error::BadInput(cause.to_string()))?;
    let days = state.radio.choices.days as u32;
    let source = state.radio.choices.source.trim().to_owned();
    let plans = state.mesh_as_it_is().zip(state.current_network());
    start(controller, RadioPage::History, move |work| {
        let changed = typed.map_or_else(|| Journal::last_change(&home.journal_folder()), Ok)?;
        let history = History::at(home.history_file());
        let measured = history.before_and_after(Some(&source), changed, days, None)?;
        let Some((baseline, network)) = plans else { return Ok(Finished::showing(&measured)) };
        work.show(measured.sheet());
        work.say("Working out the predicted change.".into());
        let context = work.study_context();
        let predicted = paired([baseline_network(&baseline, &network, &context)?, network], &context, WORK, drop)?;
        Ok(Finished::showing(&history.before_and_after(Some(&source), changed, days, Some(&predicted))?))
    });
    Ok(())
}
