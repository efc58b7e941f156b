//! The menus of the top line.

use egui::{ThemePreference, Ui};

use crate::choice::Choice;
use crate::export::Format;
use crate::ui::command::Command;
use crate::ui::controls::menu_item;
use crate::ui::examples::{EXAMPLES, PROTOCOL_EXAMPLES, WIRED_EXAMPLES};
use crate::ui::kit::text::{hint, strong};
use crate::ui::model::map::{DockTab, Tool};
use crate::ui::model::studies::Page;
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

pub fn show(ui: &mut Ui, view: View<'_>) {
    ui.menu_button("File", |ui| compact(ui, view, file));
    ui.menu_button("Edit", |ui| compact(ui, view, edit));
    ui.menu_button("View", |ui| compact(ui, view, views));
    ui.menu_button("Help", |ui| compact(ui, view, help));
}

fn compact(ui: &mut Ui, view: View<'_>, menu: fn(&mut Ui, View<'_>)) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.spacing_mut().button_padding.x = 8.0;
    egui::ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 70.0).show(ui, |ui| menu(ui, view));
}

pub fn share(ui: &mut Ui, view: View<'_>) {
    compact(ui, view, |ui, view| {
        items(ui, view, [Command::Report, Command::BlurredReport, Command::CopyCheckup, Command::ReportMap]);
        ui.separator();
        items(ui, view, [Command::ExportMesh]);
        ui.menu_button("Export the layer", |ui| items(ui, view, Format::ALL.iter().copied().map(Command::Export)));
    });
}

fn edit(ui: &mut Ui, view: View<'_>) {
    let history = &view.document.history;
    for (command, step) in [(Command::Undo, history.undo_label()), (Command::Redo, history.redo_label())] {
        let label = format!("{} {}", command.label(), step.unwrap_or_default().to_lowercase());
        menu_item(ui, view, label.trim(), command);
    }
    ui.separator();
    items(ui, view, [Command::Duplicate, Command::Delete, Command::SelectAll, Command::Find]);
    ui.separator();
    items(ui, view, Tool::ALL.iter().copied().map(Command::UseTool));
    ui.separator();
    items(ui, view, [Command::Ask(Page::Settings)]);
}

fn views(ui: &mut Ui, view: View<'_>) {
    items(ui, view, [Command::Palette, Command::ZoomToFit, Command::ShowStart, Command::PinBaseline]);
    ui.separator();
    items(ui, view, [DockTab::Nodes, DockTab::Losses, DockTab::Traffic].map(Command::ShowDock));
    ui.separator();
    let mut checks_up = view.preferences.checks_up;
    if ui.checkbox(&mut checks_up, Command::CheckUpByItself(true).label()).changed() {
        view.send(Command::CheckUpByItself(checks_up));
    }
    ui.separator();
    for &units in Units::ALL {
        if ui.radio(view.preferences.units == units, units.label()).clicked() {
            view.send(Command::UseUnits(units));
        }
    }
    ui.separator();
    themes(ui);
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
    ui.menu_button("Terrain", |ui| {
        items(ui, view, [Command::DownloadTerrain, Command::AddTerrainFiles, Command::AddTerrainFolder]);
        items(ui, view, [Command::RetryDownloads]);
    });
    ui.separator();
    items(ui, view, [Command::Preferences, Command::Quit]);
}

fn help(ui: &mut Ui, view: View<'_>) {
    ui.set_max_width(320.0);
    items(ui, view, [Command::OpenGuide]);
    ui.separator();
    ui.spacing_mut().item_spacing.y = 6.0;
    ui.label(strong(concat!("Ridgehop ", env!("CARGO_PKG_VERSION"))));
    hint(ui, "Every figure is a prediction. Test a link on air before you build on it.");
    hint(ui, "MIT or Apache-2.0. Outlines and places from Natural Earth; example terrain from the USGS.");
}
