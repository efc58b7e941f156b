//! What the radio's pages need to know of the state as a whole.

use std::sync::Arc;

use super::State;
use crate::plan::Plan;
use crate::study::sheet::Sheet;
use crate::ui::command::RadioCommand;
use crate::ui::model::studies::Page;

impl State {
    /// The plan that the real repeaters are taken to match, where the open one has been changed from it.
    pub(in crate::ui) fn mesh_as_it_is(&self) -> Option<Arc<Plan>> {
        self.baseline.clone().or_else(|| self.before_proposal.clone())
    }

    /// The answer of the radio's page that is open, if one is.
    pub(super) fn radio_sheet(&self) -> Option<Arc<Sheet>> {
        let Page::Radio(page) = self.studies.page()? else { return None };
        self.radio.answers.get(&page)?.as_ref().ok().cloned()
    }

    pub(super) fn can_do_with_radio(&self, command: &RadioCommand) -> bool {
        let choices = &self.radio.choices;
        let has_radio = !self.preferences.radio.is_empty();
        let has_nodes = self.current_network().is_some() && !(choices.is_selection_only && self.selection.is_empty());
        match command {
            RadioCommand::SetAddress(_) | RadioCommand::SetChoices(_) | RadioCommand::DismissMessages => true,
            RadioCommand::Stop => self.radio.running.is_some(),
            _ if self.radio.running.is_some() => false,
            RadioCommand::FindPorts | RadioCommand::FindBluetooth | RadioCommand::CompareHistory => true,
            // A typed address counts only once its field is left, which the click on these buttons does.
            RadioCommand::Connect | RadioCommand::ImportContacts => true,
            RadioCommand::Listen => has_radio || choices.uses_broker,
            RadioCommand::ShowUndo => has_radio,
            RadioCommand::PlanSurvey => has_radio && has_nodes,
            RadioCommand::Sample => has_radio && self.handheld.is_some(),
            RadioCommand::ShowChanges => has_radio && has_nodes && self.mesh_as_it_is().is_some(),
            RadioCommand::EnterHeard => self.radio.heard.is_some(),
            RadioCommand::Accept => self.radio.offer(self.document.history.plan()).is_some(),
        }
    }
}
