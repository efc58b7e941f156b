//! Changing repeaters in three steps, each of which waits for a click: show, read, send. And undoing.

use std::sync::Arc;
use std::time::Duration;

use super::{Finished, address, chosen_nodes, home, start, start_transmitting, take_repeater_password};
use crate::device::{Address, Radio};
use crate::error::Result;
use crate::measure::apply::{self, ChangeSet, Journal, JournalReport};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::sheet::Report;
use crate::study::trials::compare::baseline_network;
use crate::ui::model::map::DockTab;
use crate::ui::model::radio::{Offer, Offered, RadioPage};
use crate::ui::model::studies::Page;
use crate::ui::state::State;
use crate::ui::update::Controller;

/// The exact lines are in the tables, and must be in view before anything is sent.
fn open_tables(state: &mut State) {
    if state.studies.page() == Some(Page::Radio(RadioPage::Apply)) {
        state.dock = Some(DockTab::Answer);
    }
}

fn offering(changes: ChangeSet, baseline: Arc<Network>, address: Address, plan: Arc<Plan>) -> Finished {
    let has_more = if changes.is_read { changes.ready().count() > 0 } else { changes.readable().count() > 0 };
    Finished::showing(&changes).then(move |state| {
        if !changes.repeaters.is_empty() {
            open_tables(state);
        }
        state.radio.offered = has_more.then(|| Offered { offer: Offer::Changes(changes, baseline), address, plan });
    })
}

pub fn show(controller: &mut Controller) -> Result<()> {
    let state = &controller.state;
    let address = address(state)?;
    let Some((baseline, network)) = state.mesh_as_it_is().zip(state.current_network()) else { return Ok(()) };
    let only = chosen_nodes(state);
    let budget = Duration::from_secs_f64(state.radio.choices.budget_s);
    start(controller, RadioPage::Apply, move |work| {
        let mut radio = work.connect(&address)?;
        let is_by_air = matches!(radio, Radio::Companion(_));
        let baseline = baseline_network(&baseline, &network, &work.study_context())?;
        let mut changes = ChangeSet::between(&baseline.plan, &network.plan, &only, is_by_air)?;
        changes.budget = budget;
        changes.estimate_reading(&mut radio)?;
        // By cable, reading costs nothing.
        if !is_by_air && !changes.repeaters.is_empty() {
            changes.read(&mut radio, &baseline, None, &work.progress, &|step| work.say(step))?;
        }
        Ok(offering(changes, baseline, address, Arc::clone(&network.plan)))
    });
    Ok(())
}

pub fn read(controller: &mut Controller, address: Address, mut changes: ChangeSet, baseline: Arc<Network>) {
    let password = take_repeater_password(&mut controller.state);
    let plan = controller.state.plan();
    start_transmitting(controller, RadioPage::Apply, move |work| {
        let mut radio = work.connect(&address)?;
        changes.read(&mut radio, &baseline, password.as_ref(), &work.progress, &|step| work.say(step))?;
        Ok(offering(changes, baseline, address, plan))
    });
}

fn ended(report: &JournalReport) -> Finished {
    let stop = report.stopped_by();
    Finished::showing(report).then(|state| {
        if let Some(stop) = stop {
            state.notices.report_problem(format!("Changing the repeaters stopped: {stop}"));
        }
    })
}

pub fn send(controller: &mut Controller, address: Address, changes: ChangeSet) -> Result<()> {
    let folder = home(&controller.state)?.journal_folder();
    start_transmitting(controller, RadioPage::Apply, move |work| {
        Ok(ended(&changes.send(&mut work.connect(&address)?, &folder, &work.progress, &|step| work.say(step))?))
    });
    Ok(())
}

pub fn show_undo(state: &mut State) -> Result<()> {
    state.radio.offered = None;
    let address = address(state)?;
    let journal = Journal::to_undo(&home(state)?.journal_folder())?;
    let sheet = JournalReport::before_undoing(journal.clone()).sheet();
    state.radio.answers.insert(RadioPage::Apply, Ok(Arc::new(sheet)));
    state.radio.offered = Some(Offered { offer: Offer::Undo(journal), address, plan: state.plan() });
    open_tables(state);
    Ok(())
}

pub fn undo(controller: &mut Controller, address: Address, journal: Journal) {
    start_transmitting(controller, RadioPage::Apply, move |work| {
        Ok(ended(&apply::undo(&mut work.connect(&address)?, journal, &work.progress, &|step| work.say(step))))
    });
}
