//! Which page the panel shows in the Mesh workspace.

use super::State;
use crate::ui::model::studies::Page;

/// A page of the Mesh workspace. What is picked on the map comes before the page that was open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MeshPanel {
    Selection,
    Handheld,
    Findings,
    Nodes,
    Settings,
    Start,
    Overview,
}

impl State {
    pub(crate) fn mesh_panel(&self) -> MeshPanel {
        match self.studies.page() {
            _ if !self.selection.is_empty() => MeshPanel::Selection,
            _ if self.handheld.is_some() => MeshPanel::Handheld,
            Some(Page::Findings) => MeshPanel::Findings,
            Some(Page::Nodes) => MeshPanel::Nodes,
            Some(Page::Settings) => MeshPanel::Settings,
            _ if self.shows_start || self.document.history.plan().nodes().is_empty() => MeshPanel::Start,
            _ => MeshPanel::Overview,
        }
    }
}
