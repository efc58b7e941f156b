//! The bar, the rail and the panel round the map, and the prompts over it. Each reads a view of the state and sends
//! commands.

mod advice;
mod bar;
mod import;
mod mesh;
mod node_settings;
mod notices;
mod page;
mod palette;
mod plan_settings;
mod preferences;
mod prompts;
mod radio;
mod rail;
mod research_settings;
mod search;
mod start;
mod studies;

use egui::Ui;

pub use self::bar::{Status, top_bar};
pub use self::notices::notices;
pub use self::palette::Palette;
pub use self::prompts::prompt;
pub use self::rail::rail;
use super::kit::widgets::steady;
use super::model::studies::Page;
use super::view::View;
use crate::study::interface::Workspace;

/// In a narrow window the panel and the bar give up some of their width.
pub fn is_narrow(ui: &Ui) -> bool {
    ui.ctx().content_rect().width() < 1000.0
}

/// The one panel, with whichever page is open.
pub fn panel(ui: &mut Ui, view: View<'_>) {
    if view.studies.workspace() == Workspace::Mesh {
        return mesh::show(ui, view);
    }
    let Some(open) = view.studies.page() else { return };
    steady(ui, open.tab().title, |ui| match open {
        Page::Study(topic) => studies::show(ui, view, topic),
        Page::Questions(workspace) => page::questions(ui, view, workspace),
        Page::Radio(page) => radio::show(ui, view, page),
        Page::Trial => page::titled(ui, view, open, studies::trial),
        Page::ResearchSettings => page::titled(ui, view, open, research_settings::show),
        Page::Findings | Page::Nodes | Page::Settings => {}
    });
}
