//! Asks for a town, coordinates, a locator, or the middle of the map.

use egui::{Frame, Id, Key, Margin, TextEdit, Ui};

use crate::geo::LatLon;
use crate::ui::command::StartCommand;
use crate::ui::kit::cards::link_row;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::text::{self, hint};
use crate::ui::kit::theme::{CARD_RADIUS, GAP};
use crate::ui::model::start::StartPlace;
use crate::ui::panels::search::towns;
use crate::ui::view::View;

const FIELD_NAME: &str = "Town, coordinates or locator";

fn matches(query: &str) -> Vec<StartPlace> {
    if query.is_empty() {
        return Vec::new();
    }
    if let Ok(position) = query.parse::<LatLon>().map(LatLon::tidied) {
        // A locator names a square some kilometres wide.
        let is_exact = !query.chars().all(|letter| letter.is_ascii_alphanumeric());
        let name = if is_exact { position.to_string() } else { query.to_uppercase() };
        return vec![StartPlace { name, position, is_exact }];
    }
    towns(query).map(|(name, position)| StartPlace { name, position, is_exact: false }).collect()
}

pub fn show(ui: &mut Ui, view: View<'_>) {
    hint(ui, "The place decides the terrain, and suggests the radio settings.");
    ui.add_space(GAP / 2.0);
    let id = Id::unique("start place");
    let mut query: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let colours = Colours::of(ui);
    let frame = Frame::new().stroke((1.5, colours.accent)).corner_radius(CARD_RADIUS);
    let field = TextEdit::singleline(&mut query)
        .id(id)
        .hint_text(FIELD_NAME)
        .font(text::regular(text::LEAD))
        .frame(frame.inner_margin(Margin::symmetric(12, 10)))
        .desired_width(f32::INFINITY);
    let field = ui.add(field);
    ui.ctx().accesskit_node_builder(id, |node| node.set_label(FIELD_NAME));
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));

    let found = matches(query.trim());
    let mut chosen = found.first().filter(|_| is_entered).cloned();
    if found.is_empty() && !query.trim().is_empty() {
        hint(ui, "Only large towns are known. Try one near by, or write latitude and longitude: 37.88, -121.91");
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    for place in &found {
        if link_row(ui, &place.name, "").clicked() {
            chosen = Some(place.clone());
        }
    }
    if link_row(ui, "The middle of the map", "move the map there first").clicked()
        && let Some((area, _)) = view.map_view
    {
        let position = area.centre().tidied();
        chosen =
            Some(StartPlace { name: format!("{:.2}, {:.2}", position.lat, position.lon), position, is_exact: false });
    }
    match chosen {
        Some(place) if view.plan().nodes().is_empty() => view.send(StartCommand::MovePlanTo(place)),
        Some(place) => view.send(StartCommand::NewPlanAt(place)),
        None => {
            ui.data_mut(|data| data.insert_temp(id, query));
        }
    }
}
