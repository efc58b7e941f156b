//! The start page: where the mesh is, then its radio and its first nodes.

mod place;
mod radio;

use egui::Ui;

use crate::ui::command::{Command, MapCommand};
use crate::ui::examples::EXAMPLES;
use crate::ui::kit::cards::{fold, link_card, link_row};
use crate::ui::kit::text::{heading, title};
use crate::ui::kit::theme::GAP;
use crate::ui::kit::widgets::steady;
use crate::ui::view::View;

const MAX_RECENT_PLANS: usize = 3;

pub fn show(ui: &mut Ui, view: View<'_>) {
    match view.start_place.as_ref().filter(|_| view.plan().nodes().is_empty()) {
        Some(place) => steady(ui, "radio", |ui| radio::show(ui, view, place)),
        None => {
            title(ui, "Where is your mesh?");
            steady(ui, "place", |ui| place::show(ui, view));
            steady(ui, "other ways", |ui| other_ways(ui, view));
        }
    }
}

fn other_ways(ui: &mut Ui, view: View<'_>) {
    let row = |ui: &mut Ui, title: &str, detail: &str, command: Command| {
        if link_row(ui, title, detail).clicked() {
            view.send(command);
        }
    };
    ui.add_space(GAP);
    heading(ui, "Or start from");
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.add_space(GAP / 2.0);
    row(ui, Command::LoadMesh.label(), "a plan, table or contact list", Command::LoadMesh);
    row(ui, "From a server", "CoreScope, Beacon or the node map", Command::LoadFromServer);
    let recent = view.preferences.recent_files.iter().filter(|&path| Some(path) != view.document.path.as_ref());
    for path in recent.take(MAX_RECENT_PLANS) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        row(ui, &name, "opened lately", Command::OpenFile(path.clone()));
    }
    if !view.plan().nodes().is_empty() {
        row(ui, "The mesh on the map", &view.document.title(), MapCommand::HideStart.into());
    }
    fold(ui, "Examples", false, |ui| {
        ui.add_space(GAP);
        ui.spacing_mut().item_spacing.y = GAP;
        for example in &EXAMPLES {
            if link_card(ui, example.title, example.lesson).clicked() {
                view.send(Command::OpenExample(example));
            }
        }
    });
}
