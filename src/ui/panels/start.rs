//! The ways in: the start panel, and the help that an empty plan gets.

use egui::{Align, Key, Layout, RichText, TextEdit, Ui};

use super::search::towns;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::ui::command::{Command, MapCommand, SiteCommand};
use crate::ui::examples::EXAMPLES;
use crate::ui::kit::widgets::{heading, hint};
use crate::ui::model::map::{Tool, area_around};
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>) {
    if view.shows_start {
        start(ui, view);
    }
    if view.plan().nodes().is_empty() {
        first_site(ui, view);
    }
}

fn start(ui: &mut Ui, view: View<'_>) {
    ui.horizontal(|ui| {
        ui.heading("Start");
        if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.small_button("Hide")).inner.clicked() {
            view.send(MapCommand::HideStart);
        }
    });
    let ways = [
        ("Site my repeater", "What a repeater at one spot would do.", Command::Site(SiteCommand::Begin)),
        ("Load my mesh", "A saved plan, a spreadsheet, a map file or a contact list.", Command::LoadMesh),
        ("From a server", "CoreScope, Beacon or the official node map.", Command::LoadFromServer),
    ];
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding = egui::vec2(5.0, 7.0);
        for (label, help, command) in ways {
            if ui.button(RichText::new(label).strong()).on_hover_text(help).clicked() {
                view.send(command);
            }
        }
    });
    egui::CollapsingHeader::new("Examples").default_open(true).show_unindented(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for example in &EXAMPLES {
            ui.add_space(3.0);
            if ui.link(example.title).clicked() {
                view.send(Command::OpenExample(example));
            }
            hint(ui, example.lesson);
        }
    });
    ui.separator();
}

fn first_site(ui: &mut Ui, view: View<'_>) {
    heading(ui, "Where is your repeater?");
    let label = ui.label("Coordinates or a town");
    let id = egui::Id::unique("first site");
    let mut query: String = ui.data_mut(|data| data.get_temp(id)).unwrap_or_default();
    let field = ui
        .add(TextEdit::singleline(&mut query).hint_text("37.8817, -121.9142").desired_width(f32::INFINITY))
        .labelled_by(label.id);
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    match query.parse::<LatLon>() {
        Ok(position) if ui.button("Place it there").clicked() || is_entered => {
            let steps = area_around([position])
                .map(Command::ShowArea)
                .into_iter()
                .chain([Command::Place(Role::Repeater, position), Command::UseTool(Tool::Select)]);
            for command in steps {
                view.send(command);
            }
            query.clear();
        }
        Err(_) if !query.trim().is_empty() => {
            let found: Vec<_> = towns(&query).collect();
            let clicked = found
                .iter()
                .filter(|(name, _)| ui.link(name).clicked())
                .last()
                .or(found.first().filter(|_| is_entered));
            if let Some(area) = clicked.and_then(|(_, position)| area_around([*position])) {
                view.send(Command::ShowArea(area));
            }
            if found.is_empty() {
                hint(ui, "No such town is known. Coordinates are latitude, then longitude.");
            }
        }
        _ => {}
    }
    ui.data_mut(|data| data.insert_temp(id, query));
    hint(ui, "Or find the spot on the map and click it.");
    ui.separator();
}
