//! Finds a node, a town or coordinates.

use egui::{Key, Popup, TextEdit, Ui};

use crate::geo::LatLon;
use crate::geo::atlas::PLACES;
use crate::meshcore::Role;
use crate::ui::command::Command;
use crate::ui::kit::widgets::search_field_id;
use crate::ui::model::map::area_around;
use crate::ui::view::View;

const MAX_MATCHES: usize = 5;

/// The towns whose names hold `query`, those that start with it first.
pub fn towns(query: &str) -> impl Iterator<Item = (String, LatLon)> {
    let query = query.trim().to_lowercase();
    let mut found: Vec<_> =
        PLACES.iter().filter_map(|place| Some((place.name.to_lowercase().find(&query)? > 0, place))).collect();
    found.sort_by_key(|(is_inside, _)| *is_inside);
    let named = |place: &crate::geo::atlas::Place| {
        format!("{} ({:.1}, {:.1})", place.name, place.position.lat, place.position.lon)
    };
    found.into_iter().take(MAX_MATCHES).map(move |(_, place)| (named(place), place.position))
}

fn matches(view: View<'_>, query: &str) -> Vec<(String, Vec<Command>)> {
    let go_to = |position| area_around([position]).map(Command::ShowArea);
    let is_a_name = || view.plan().nodes().iter().any(|node| node.name.eq_ignore_ascii_case(query.trim()));
    if let Some(position) = query.parse::<LatLon>().ok().filter(|_| !is_a_name()) {
        let place = |role| {
            (
                Command::Place(role, position).label().to_owned(),
                go_to(position).into_iter().chain([Command::Place(role, position)]).collect(),
            )
        };
        return vec![
            (format!("Go to {}", position.tidied()), go_to(position).into_iter().collect()),
            place(Role::Repeater),
            place(Role::Companion),
        ];
    }
    let plan = view.plan();
    let lower = query.trim().to_lowercase();
    let nodes = plan.nodes().iter().filter(|node| node.name.to_lowercase().contains(&lower)).take(MAX_MATCHES);
    let nodes = nodes.map(|node| (node.name.clone(), vec![Command::Reveal([node.id].into())]));
    nodes.chain(towns(query).map(|(name, position)| (name, go_to(position).into_iter().collect()))).collect()
}

pub fn field(ui: &mut Ui, view: View<'_>) {
    let id = search_field_id();
    let mut query: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let field = ui.add(
        TextEdit::singleline(&mut query)
            .id(id)
            .hint_text("Find a node, town, locator or coordinates")
            .align(egui::Align2::LEFT_CENTER)
            .desired_width(f32::min(260.0, ui.available_width() - 12.0)),
    );
    ui.ctx().accesskit_node_builder(id, |node| node.set_label("Find"));
    if query.trim().is_empty() {
        return;
    }
    let found = matches(view, &query);
    let mut chosen = (field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)))
        .then_some(0)
        .filter(|_| !found.is_empty());
    let list = Popup::from_response(&field).width(260.0).show(|ui| {
        for (index, (label, _)) in found.iter().enumerate() {
            if ui.selectable_label(false, label).clicked() {
                chosen = Some(index);
            }
        }
        if found.is_empty() {
            ui.weak("Nothing by that name. Only large towns are known.");
        }
    });
    let is_dismissed = ui.input(|input| input.key_pressed(Key::Escape))
        || (field.clicked_elsewhere() && list.is_some_and(|list| list.response.clicked_elsewhere()));
    match chosen {
        Some(index) => {
            for command in found[index].1.iter().cloned() {
                view.send(command);
            }
        }
        None if !is_dismissed => {
            ui.data_mut(|data| data.insert_temp(id, query));
        }
        None => {}
    }
}
