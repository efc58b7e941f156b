//! The tabs under the map.

mod charts;
mod events;
mod profile;
mod sheet;
mod table;
mod timeline;
mod trial;

use egui::{Panel, Ui};

use self::profile::ProfileTab;
use self::sheet::SheetTabs;
use self::table::NodeTable;

use crate::choice::Choice;
use crate::ui::command::MapCommand;
use crate::ui::model::map::DockTab;
use crate::ui::model::studies::Page;
use crate::ui::view::View;

/// What the tabs under the map keep between frames.
#[derive(Default)]
pub struct Dock {
    table: NodeTable,
    profile: ProfileTab,
    sheet: SheetTabs,
    trial: trial::TrialDock,
}

fn tabs(ui: &mut Ui, view: View<'_>) {
    ui.horizontal_wrapped(|ui| {
        for &tab in DockTab::ALL {
            let is_open = view.dock == Some(tab);
            if ui
                .selectable_label(is_open, tab.label())
                .on_hover_text(if is_open { "Click again to fold the dock" } else { "Show it" })
                .clicked()
            {
                view.send(MapCommand::SetDock((!is_open).then_some(tab)));
            }
        }
    });
}

impl Dock {
    pub fn show(&mut self, ui: &mut Ui, view: View<'_>, path_cursor: &mut Option<f64>) {
        if view.studies.is_open() {
            let dock =
                Panel::bottom("answer dock").resizable(true).default_size((0.33 * ui.available_height()).min(280.0));
            dock.size_range(90.0..=(ui.available_height() * 0.7).max(90.0)).show(ui, |ui| {
                ui.add_space(3.0);
                if view.studies.page() == Some(Page::Trial) {
                    self.trial.show(ui, view)
                } else {
                    self.sheet.show(ui, view)
                }
                ui.take_available_space();
            });
            return;
        }
        let Some(tab) = view.dock else {
            Panel::bottom("folded dock").show(ui, |ui| tabs(ui, view));
            return;
        };
        // The profile needs more height than the rest, so it keeps a size of its own.
        let (id, height) = if tab == DockTab::Profile { ("profile dock", 290.0) } else { ("dock", 190.0) };
        Panel::bottom(id)
            .resizable(true)
            .default_size(f32::min(height, 0.42 * ui.available_height()))
            .size_range(90.0..=(ui.available_height() * 0.7).max(90.0))
            .show(ui, |ui| {
                ui.add_space(3.0);
                tabs(ui, view);
                match tab {
                    DockTab::Nodes => self.table.show(ui, view),
                    DockTab::Losses => charts::show(ui, view),
                    DockTab::Profile => self.profile.show(ui, view, path_cursor),
                    DockTab::Traffic => events::show(ui, view),
                }
                ui.take_available_space();
            });
    }
}
