//! The top line: menus, workspaces, the search field and the baseline.

use egui::{Align, Layout, MenuBar, ThemePreference, Ui};

use super::search;
use crate::choice::Choice;
use crate::export::Format;
use crate::ui::command::Command;
use crate::ui::examples::{EXAMPLES, PROTOCOL_EXAMPLES, WIRED_EXAMPLES};
use crate::ui::icons;
use crate::ui::question::Workspace;
use crate::ui::state::{DockTab, State, Tool};
use crate::ui::widgets::{hint, labelled_command};
use crate::units::Units;

fn items(ui: &mut Ui, state: &mut State, commands: impl IntoIterator<Item = Command>) {
    for command in commands {
        let lesson = if let Command::OpenExample(example) = command { Some(example.lesson) } else { None };
        let item = labelled_command(ui, state, command.label(), command, true);
        lesson.into_iter().fold(item, egui::Response::on_hover_text);
    }
}

pub fn menu(ui: &mut Ui, state: &mut State) {
    MenuBar::new().ui(ui, |ui| {
        ui.menu_button("File", |ui| file(ui, state));
        ui.menu_button("Edit", |ui| {
            let history = &state.document.history;
            let steps = [
                (Command::Undo, history.undo_label().map(str::to_lowercase)),
                (Command::Redo, history.redo_label().map(str::to_lowercase)),
            ];
            for (command, step) in steps {
                labelled_command(
                    ui,
                    state,
                    format!("{} {}", command.label(), step.unwrap_or_default()).trim(),
                    command,
                    true,
                );
            }
            ui.separator();
            items(ui, state, [Command::Duplicate, Command::Delete, Command::SelectAll, Command::Find]);
            ui.separator();
            items(ui, state, Tool::ALL.iter().map(|&tool| Command::UseTool(tool)));
        });
        ui.menu_button("View", |ui| {
            items(ui, state, [Command::Palette, Command::ZoomToFit, Command::ShowStart, Command::PinBaseline]);
            ui.separator();
            for &tab in DockTab::ALL {
                ui.radio_value(&mut state.dock, Some(tab), tab.label());
            }
            ui.radio_value(&mut state.dock, None, "No dock");
            ui.separator();
            ui.horizontal(|ui| {
                for &units in Units::ALL {
                    if ui.radio(state.preferences.units == units, units.label()).clicked() {
                        state.send(Command::UseUnits(units));
                    }
                }
            });
            ui.separator();
            themes(ui);
        });
        ui.menu_button("Terrain", |ui| {
            items(
                ui,
                state,
                [
                    Command::DownloadTerrain,
                    Command::AddTerrainFiles,
                    Command::AddTerrainFolder,
                    Command::RetryDownloads,
                ],
            )
        });
        if super::is_narrow(ui) {
            layers_sheet(ui, state);
        }
        ui.menu_button("Help", help);
        ui.separator();
        for &workspace in Workspace::ALL {
            let icon = match workspace {
                Workspace::Plan => icons::MAP,
                Workspace::Site => icons::TOWER,
                Workspace::Diagnose => icons::STETHOSCOPE,
                Workspace::Improve => icons::TREND,
                Workspace::Verify => icons::CHECK,
            };
            let shortcut = Command::Enter(workspace)
                .shortcut()
                .map(|shortcut| ui.ctx().format_shortcut(&shortcut))
                .unwrap_or_default();
            let tab = icons::tab(
                ui,
                icon,
                workspace.label(),
                state.questions.workspace() == workspace,
                ui.ctx().content_rect().width() >= 1150.0,
            );
            if tab.on_hover_text(format!("{} ({shortcut})", workspace.label())).clicked() {
                state.send(Command::Enter(workspace));
            }
        }
        ui.separator();
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if !super::is_narrow(ui) {
                baseline(ui, state);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| search::field(ui, state));
        });
    });
}

fn themes(ui: &mut Ui) {
    let chosen = ui.ctx().options(|options| options.theme_preference);
    let themes = [ThemePreference::System, ThemePreference::Light, ThemePreference::Dark];
    for (theme, name) in themes.into_iter().zip(["The desktop's theme", "Light theme", "Dark theme"]) {
        if ui.radio(chosen == theme, name).clicked() {
            ui.ctx().set_theme(theme);
        }
    }
}

fn file(ui: &mut Ui, state: &mut State) {
    items(ui, state, [Command::New, Command::Open]);
    ui.menu_button("Open recent", |ui| {
        for path in state.preferences.recent_files.clone() {
            labelled_command(ui, state, &path.display().to_string(), Command::OpenFile(path), false);
        }
        if state.preferences.recent_files.is_empty() {
            ui.weak("No files yet");
        }
    });
    ui.menu_button("Examples", |ui| {
        items(ui, state, EXAMPLES.iter().chain(&WIRED_EXAMPLES).map(Command::OpenExample));
        ui.menu_button("Protocols and movement", |ui| {
            items(ui, state, PROTOCOL_EXAMPLES.iter().map(Command::OpenExample))
        });
    });
    ui.separator();
    items(ui, state, [Command::Save, Command::SaveAs]);
    ui.separator();
    items(ui, state, [Command::Import, Command::LoadFromServer, Command::Paste, Command::LoadTracks]);
    ui.separator();
    items(ui, state, [Command::Report, Command::BlurredReport, Command::ExportMesh]);
    ui.menu_button("Export the layer", |ui| {
        items(ui, state, Format::ALL.iter().map(|&format| Command::Export(format)))
    });
    ui.separator();
    items(ui, state, [Command::Preferences, Command::Quit]);
}

fn help(ui: &mut Ui) {
    ui.set_max_width(340.0);
    ui.strong(concat!("Ridgehop ", env!("CARGO_PKG_VERSION")));
    ui.label("Drag the map to pan and use the wheel to zoom. Shift-drag selects a box; a right click offers more. Rest the pointer on a setting to learn what it does. The command palette, in the View menu, finds everything else.");
    ui.label("Drop a plan, tables, map files or elevation files on the window to load them.");
    hint(ui, "Every figure is a prediction from bare terrain. Test a link on air before you build on it.");
    hint(ui, "MIT or Apache-2.0. Outlines and places from Natural Earth; example terrain from the USGS.");
}

/// Laid out from the right.
fn baseline(ui: &mut Ui, state: &mut State) {
    if state.baseline.is_some() {
        if ui.button("Unpin").on_hover_text("Forget the baseline").clicked() {
            state.baseline = None;
        }
        ui.selectable_value(&mut state.layers.shows_change, true, "Change")
            .on_hover_text("Map the difference from the baseline");
        ui.selectable_value(&mut state.layers.shows_change, false, "Proposal")
            .on_hover_text("Map the plan as it is now");
    } else {
        labelled_command(ui, state, Command::PinBaseline.label(), Command::PinBaseline, false)
            .on_hover_text("Remember the plan as it is, and map what your next edits change");
    }
}

/// Not a menu, since that would close when one of its lists opens.
fn layers_sheet(ui: &mut Ui, state: &mut State) {
    let id = egui::Id::unique("layers sheet");
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let button = ui.toggle_value(&mut is_open, "Layers");
    if is_open {
        let sheet = egui::Area::new(id).fixed_pos(button.rect.left_bottom()).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_width(230.0);
                ui.set_height(ui.ctx().content_rect().height() - 60.0);
                super::outline(ui, state);
            })
        });
        let is_on_a_list = ui
            .ctx()
            .pointer_interact_pos()
            .and_then(|point| ui.ctx().layer_id_at(point))
            .is_some_and(|layer| layer.order == egui::Order::Foreground);
        is_open = is_on_a_list || !(sheet.response.clicked_elsewhere() && button.clicked_elsewhere());
    }
    ui.data_mut(|data| data.insert_temp(id, is_open));
}
