//! The top line: menus, workspaces, the search field and the baseline.

use egui::{Align, Layout, MenuBar, ThemePreference, Ui};

use super::search;
use crate::choice::Choice;
use crate::export::Format;
use crate::study::interface::Workspace;
use crate::ui::command::{Command, LayerCommand, MapCommand};
use crate::ui::controls::{command_button, edit_layers, menu_item};
use crate::ui::examples::{EXAMPLES, PROTOCOL_EXAMPLES, WIRED_EXAMPLES};
use crate::ui::kit::icons;
use crate::ui::kit::widgets::hint;
use crate::ui::model::map::{DockTab, Tool};
use crate::ui::view::View;
use crate::units::Units;

fn items(ui: &mut Ui, view: View<'_>, commands: impl IntoIterator<Item = Command>) {
    for command in commands {
        let lesson = if let Command::OpenExample(example) = command { Some(example.lesson) } else { None };
        let item = menu_item(ui, view, command.label(), command);
        if let Some(lesson) = lesson {
            item.on_hover_text(lesson);
        }
    }
}

pub fn menu(ui: &mut Ui, view: View<'_>) {
    MenuBar::new().ui(ui, |ui| {
        ui.menu_button("File", |ui| file(ui, view));
        ui.menu_button("Edit", |ui| {
            let history = &view.document.history;
            let steps = [
                (Command::Undo, history.undo_label().map(str::to_lowercase)),
                (Command::Redo, history.redo_label().map(str::to_lowercase)),
            ];
            for (command, step) in steps {
                menu_item(ui, view, format!("{} {}", command.label(), step.unwrap_or_default()).trim(), command);
            }
            ui.separator();
            items(ui, view, [Command::Duplicate, Command::Delete, Command::SelectAll, Command::Find]);
            ui.separator();
            items(ui, view, Tool::ALL.iter().map(|&tool| Command::UseTool(tool)));
        });
        ui.menu_button("View", |ui| {
            items(ui, view, [Command::Palette, Command::ZoomToFit, Command::ShowStart, Command::PinBaseline]);
            ui.separator();
            for tab in DockTab::ALL.iter().copied().map(Some).chain([None]) {
                if ui.radio(view.dock == tab, tab.map_or("No dock", DockTab::label)).clicked() {
                    view.send(MapCommand::SetDock(tab));
                }
            }
            ui.separator();
            ui.horizontal(|ui| {
                for &units in Units::ALL {
                    if ui.radio(view.preferences.units == units, units.label()).clicked() {
                        view.send(Command::UseUnits(units));
                    }
                }
            });
            ui.separator();
            themes(ui);
        });
        ui.menu_button("Terrain", |ui| {
            items(
                ui,
                view,
                [
                    Command::DownloadTerrain,
                    Command::AddTerrainFiles,
                    Command::AddTerrainFolder,
                    Command::RetryDownloads,
                ],
            )
        });
        if super::is_narrow(ui) {
            layers_sheet(ui, view);
        }
        ui.menu_button("Help", help);
        ui.separator();
        for &workspace in Workspace::ALL {
            let icon = match workspace {
                Workspace::Mesh => icons::MAP,
                Workspace::Site => icons::TOWER,
                Workspace::Diagnose => icons::STETHOSCOPE,
                Workspace::Improve => icons::TREND,
                Workspace::Measure => icons::BROADCAST,
                Workspace::Research => icons::FLASK,
            };
            let shortcut = Command::Enter(workspace)
                .shortcut()
                .map(|shortcut| ui.ctx().format_shortcut(&shortcut))
                .unwrap_or_default();
            let tab = icons::tab(
                ui,
                icon,
                workspace.label(),
                view.studies.workspace() == workspace,
                ui.ctx().content_rect().width() >= 1150.0,
            );
            if tab.on_hover_text(format!("{} ({shortcut})", workspace.label())).clicked() {
                view.send(Command::Enter(workspace));
            }
        }
        ui.separator();
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if !super::is_narrow(ui) {
                baseline(ui, view);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| search::field(ui, view));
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

fn file(ui: &mut Ui, view: View<'_>) {
    items(ui, view, [Command::New, Command::Open]);
    ui.menu_button("Open recent", |ui| {
        for path in view.preferences.recent_files.clone() {
            menu_item(ui, view, &path.display().to_string(), Command::OpenFile(path));
        }
        if view.preferences.recent_files.is_empty() {
            ui.weak("No files yet");
        }
    });
    ui.menu_button("Examples", |ui| {
        items(ui, view, EXAMPLES.iter().chain(&WIRED_EXAMPLES).map(Command::OpenExample));
        ui.menu_button("Protocols and movement", |ui| {
            items(ui, view, PROTOCOL_EXAMPLES.iter().map(Command::OpenExample))
        });
    });
    ui.separator();
    items(ui, view, [Command::Save, Command::SaveAs]);
    ui.separator();
    items(ui, view, [Command::Import, Command::LoadFromServer, Command::Paste, Command::LoadTracks]);
    ui.separator();
    items(ui, view, [Command::Report, Command::BlurredReport, Command::ReportMap, Command::ExportMesh]);
    ui.menu_button("Export the layer", |ui| items(ui, view, Format::ALL.iter().map(|&format| Command::Export(format))));
    ui.separator();
    items(ui, view, [Command::Preferences, Command::Quit]);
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
fn baseline(ui: &mut Ui, view: View<'_>) {
    if view.baseline.is_some() {
        if ui.button("Unpin").on_hover_text("Forget the baseline").clicked() {
            view.send(LayerCommand::UnpinBaseline);
        }
        edit_layers(view, |layers| {
            ui.selectable_value(&mut layers.shows_change, true, "Change")
                .on_hover_text("Map the difference from the baseline");
            ui.selectable_value(&mut layers.shows_change, false, "Proposal").on_hover_text("Map the plan as it is now");
        });
    } else {
        command_button(ui, view, Command::PinBaseline)
            .on_hover_text("Remember the plan as it is, and map what your next edits change");
    }
}

/// Not a menu, since that would close when one of its lists opens.
fn layers_sheet(ui: &mut Ui, view: View<'_>) {
    let id = egui::Id::unique("layers sheet");
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let button = ui.toggle_value(&mut is_open, "Layers");
    if is_open {
        let sheet = egui::Area::new(id).fixed_pos(button.rect.left_bottom()).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_width(230.0);
                ui.set_height(ui.ctx().content_rect().height() - 60.0);
                super::outline(ui, view);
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
