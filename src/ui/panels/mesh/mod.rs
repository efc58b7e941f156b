//! The Mesh workspace: the overview, the selected nodes, and the lists and settings below the overview.

mod identity;
mod lists;
mod neighbours;
mod overview;
mod selection;

use egui::Ui;

use super::{page, plan_settings, start};
use crate::ui::kit::widgets::steady;
use crate::ui::model::studies::Page;
use crate::ui::state::MeshPanel;
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let shown = view.mesh_panel();
    steady(ui, shown, |ui| match shown {
        MeshPanel::Selection => page::body(ui, |ui| selection::show(ui, view)),
        MeshPanel::Handheld => page::body(ui, |ui| neighbours::handheld(ui, view)),
        MeshPanel::Start => page::body(ui, |ui| start::show(ui, view)),
        MeshPanel::Overview => overview::show(ui, view),
        MeshPanel::Findings => page::titled(ui, view, Page::Findings, lists::findings),
        MeshPanel::Settings => page::titled(ui, view, Page::Settings, plan_settings::show),
        MeshPanel::Nodes => lists::nodes(ui, view),
    });
}
