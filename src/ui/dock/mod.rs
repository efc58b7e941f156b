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
use super::question::Topic;
use super::state::{DockTab, State};
use crate::choice::Choice;

#[derive(Default)]
pub struct Dock {
    table: NodeTable,
    profile: ProfileTab,
    sheet: SheetTabs,
    trial: trial::TrialDock,
}

fn tabs(ui: &mut Ui, state: &mut State) {
    ui.horizontal_wrapped(|ui| {
        for &tab in DockTab::ALL {
            let is_open = state.dock == Some(tab);
            if ui
                .selectable_label(is_open, tab.label())
                .on_hover_text(if is_open { "Click again to fold the dock" } else { "Show it" })
                .clicked()
            {
                state.dock = (!is_open).then_some(tab);
            }
        }
    });
}

impl Dock {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        if state.questions.is_open {
            let dock =
                Panel::bottom("answer dock").resizable(true).default_size((0.33 * ui.available_height()).min(280.0));
            dock.size_range(90.0..=(ui.available_height() * 0.7).max(90.0)).show(ui, |ui| {
                ui.add_space(3.0);
                if state.questions.topic == Topic::Trial {
                    self.trial.show(ui, state)
                } else {
                    self.sheet.show(ui, state)
                }
                ui.take_available_space();
            });
            return;
        }
        let Some(tab) = state.dock else { return drop(Panel::bottom("folded dock").show(ui, |ui| tabs(ui, state))) };
        // The profile needs more height than the rest, so it keeps a size of its own.
        let (id, height) = if tab == DockTab::Profile { ("profile dock", 290.0) } else { ("dock", 190.0) };
        Panel::bottom(id)
            .resizable(true)
            .default_size(f32::min(height, 0.42 * ui.available_height()))
            .size_range(90.0..=(ui.available_height() * 0.7).max(90.0))
            .show(ui, |ui| {
                ui.add_space(3.0);
                tabs(ui, state);
                match tab {
                    DockTab::Nodes => self.table.show(ui, state),
                    DockTab::Losses => charts::show(ui, state),
                    DockTab::Profile => self.profile.show(ui, state),
                    DockTab::Traffic => events::show(ui, state),
                }
                ui.take_available_space();
            });
    }
}
