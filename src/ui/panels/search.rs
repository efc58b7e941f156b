//! Finds a node, a town, coordinates or a command.

use egui::{Button, Frame, Key, Margin, Popup, TextEdit, Ui};

use super::palette;
use crate::geo::LatLon;
use crate::geo::atlas::PLACES;
use crate::meshcore::Role;
use crate::ui::command::Command;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::theme::CONTROL_RADIUS;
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
    let towns = towns(query).map(|(name, position)| (name, go_to(position).into_iter().collect()));
    let commands = palette::matching(view, query).into_iter().take(MAX_MATCHES);
    nodes.chain(towns).chain(commands.map(|command| (command.full_label(), vec![command]))).collect()
}

pub fn field(ui: &mut Ui, view: View<'_>) {
    let id = search_field_id();
    let mut query: String = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let colours = Colours::of(ui);
    let edge = if ui.memory(|memory| memory.has_focus(id)) { colours.accent } else { colours.tile };
    let frame = Frame::new().fill(colours.tile).stroke((1.0, edge)).corner_radius(CONTROL_RADIUS);
    let frame = frame.inner_margin(Margin::symmetric(10, 5));
    let field = ui.add(
        TextEdit::singleline(&mut query)
            .id(id)
            .hint_text("Find a node, place or command")
            .align(egui::Align2::LEFT_CENTER)
            .frame(frame)
            .desired_width(f32::INFINITY),
    );
    ui.ctx().accesskit_node_builder(id, |node| node.set_label("Find"));
    if query.trim().is_empty() {
        return;
    }
    let found = matches(view, &query);
    let mut chosen = (field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)))
        .then_some(0)
        .filter(|_| !found.is_empty());
    let list = Popup::from_response(&field).width(field.rect.width().max(260.0)).show(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for (index, (label, _)) in found.iter().enumerate() {
            if ui.add(Button::selectable(index == 0, label).min_size([ui.available_width(), 0.0].into())).clicked() {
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
