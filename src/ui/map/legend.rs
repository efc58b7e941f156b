//! The card at the map's top right, which says what the colours mean at the moment.

use egui::{Align, Align2, Label, Layout, Rect, Response, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};

use super::colouring::{ColourKey, NodeColours};
use super::colours::MapColours;
use super::{drive_tests, keys, links, playback, sites};
use crate::choice::Choice;
use crate::render::Legend;
use crate::ui::command::LayerCommand;
use crate::ui::controls::edit_layers;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::theme::{self, CONTROL_RADIUS, GAP, MAP_MARGIN};
use crate::ui::kit::{icons, text};
use crate::ui::model::layers::ServerFilter;
use crate::ui::view::View;
use crate::ui::workers::{BEST_LINKS, LayerView};

const WIDTH: f32 = 240.0;
/// What the card usually takes of the map's corner, with its margins.
pub const ROOM: Vec2 = vec2(WIDTH + 60.0, 130.0);
const BUTTON_SIZE: Vec2 = vec2(62.0, 20.0);
/// On a narrower map, the card is only its button.
const MIN_MAP_WIDTH: f32 = 400.0;
/// After this many, the colours repeat.
const MAX_NAMES: usize = 10;

/// Returns the Layers button.
pub fn show(ui: &Ui, map: Rect, view: View<'_>, nodes: Option<&NodeColours>) -> Response {
    let area = egui::Area::new(egui::Id::unique("legend")).order(egui::Order::Middle).pivot(Align2::RIGHT_TOP);
    let area = area.fixed_pos(map.right_top() + vec2(-MAP_MARGIN, MAP_MARGIN)).constrain(false);
    let card = |ui: &mut Ui| {
        ui.response().widget_info(|| WidgetInfo::labeled(Role::Group, true, "Legend"));
        if map.width() < MIN_MAP_WIDTH {
            return layers_button(ui);
        }
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.spacing_mut().interact_size.y = BUTTON_SIZE.y;
        let button = header(ui, &title(view));
        if view.baseline.is_some() {
            baseline(ui, view);
        }
        contents(ui, view, nodes);
        button
    };
    area.show(ui.ctx(), |ui| theme::card(ui).show(ui, card).inner).inner
}

fn title(view: View<'_>) -> String {
    match (&view.results.layer, view.layers.layer) {
        _ if view.shown_playback().is_some() => "The trial".to_owned(),
        _ if let Some(report) = sites::mapped(view) => sites::title(&report).to_owned(),
        (Some(Ok((layer, _))), _) => layer.legend.title.clone(),
        (_, Some(layer)) => layer.label().to_owned(),
        (_, None) => "No coverage layer".to_owned(),
    }
}

fn header(ui: &mut Ui, title: &str) -> Response {
    let row = ui.allocate_ui_with_layout(vec2(WIDTH, BUTTON_SIZE.y), Layout::right_to_left(Align::Min), |ui| {
        let button = layers_button(ui);
        ui.vertical(|ui| {
            ui.add_space(2.0);
            ui.add(Label::new(text::strong(title)).wrap());
        });
        button
    });
    row.inner
}

fn layers_button(ui: &mut Ui) -> Response {
    let (rect, response) = ui.allocate_exact_size(BUTTON_SIZE, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Layers"));
    let colours = Colours::of(ui);
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect.expand2(vec2(4.0, 1.0)), CONTROL_RADIUS, colours.tint(colours.accent));
    }
    let caret = text::icon(text::DETAIL);
    let caret = ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, icons::UNFOLDED, caret, colours.accent);
    let end = caret.left_center() - Vec2::X * 4.0;
    ui.painter().text(end, Align2::RIGHT_CENTER, "Layers", text::medium(text::BODY), colours.accent);
    response
}

fn baseline(ui: &mut Ui, view: View<'_>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding = vec2(GAP, 2.0);
        ui.spacing_mut().item_spacing.x = 2.0;
        edit_layers(view, |layers| {
            ui.selectable_value(&mut layers.shows_change, true, "Change")
                .on_hover_text("Map the difference from the baseline");
            ui.selectable_value(&mut layers.shows_change, false, "Proposal").on_hover_text("Map the plan as it is now");
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Unpin").on_hover_text("Forget the baseline").clicked() {
                view.send(LayerCommand::UnpinBaseline);
            }
        });
    });
    ui.add_space(2.0);
}

fn contents(ui: &mut Ui, view: View<'_>, nodes: Option<&NodeColours>) {
    let colours = MapColours::of(ui);
    if view.shown_playback().is_some() {
        keys::line(ui, "First copy of the message", theme::GOOD, false);
        keys::line(ui, "First copy of the reply", colours.accent, false);
        let ring = |rect: Rect| vec![Shape::circle_stroke(rect.center(), 5.5, Stroke::new(2.0, theme::RAY))];
        keys::sample(ui, "Sending now", ring);
        return keys::sample(ui, "A copy collided here", |rect| playback::cross(rect.center(), colours));
    }
    match (&view.results.layer, view.layers.layer) {
        _ if let Some(report) = sites::mapped(view) => sites::key(ui, &report, view.preferences.units),
        (Some(Ok((layer, _))), _) => {
            layer_key(ui, &layer.legend);
            layer_notes(ui, view, layer);
        }
        (Some(Err(cause)), _) => {
            text::hint(ui, format!("No layer: {cause}."));
        }
        (None, Some(layer)) => layer_key(ui, &Legend::of_layer(layer)),
        (None, None) => {}
    }
    if let Some(nodes) = nodes {
        nodes_key(ui, nodes);
    }
    drive_tests::key(ui, view);
    match view.open_sheet().filter(|(sheet, _)| !sheet.lines.is_empty()) {
        Some((sheet, _)) => {
            ui.separator();
            for lines in sheet.lines.iter().filter(|lines| !lines.segments.is_empty()) {
                keys::line(ui, &lines.name, theme::tone(lines.tone), lines.is_dashed);
            }
        }
        None => links_key(ui, view),
    }
}

fn layer_key(ui: &mut Ui, legend: &Legend) {
    if let Some(bands) = &legend.bands {
        keys::bands(ui, bands);
    }
    text::hint(ui, &legend.measure);
}

fn layer_notes(ui: &mut Ui, view: View<'_>, layer: &LayerView) {
    let is_filtered = view.layers.shown != ServerFilter::All && !layer.map.layer.needs_trials();
    if is_filtered && view.layers.shown == ServerFilter::Selection && view.selection.is_empty() {
        text::hint(ui, "Select a node to see its coverage.");
    } else if is_filtered {
        text::hint(ui, format!("From: {}", view.layers.shown));
    }
    if let Some(sender) = view.layers.sender_shown().and_then(|id| Some(view.plan().node(id)?.name.clone())) {
        text::hint(ui, format!("From: {sender}"));
    }
    if let Some(best) = layer.legend.bands.as_ref().and_then(|bands| bands.0.last())
        && layer.areas.planned_only_km2 > 0.0
    {
        keys::dotting(ui, "Only from planned sites", best.ink);
    }
    if layer.areas.unknown_km2 > 0.0 {
        keys::hatching(ui, "Unknown: terrain is missing");
    }
    if let Some(caution) = layer.caution {
        let caution = egui::RichText::new(format!("Rough: {caution}.")).size(text::DETAIL);
        ui.add(Label::new(caution.color(Colours::of(ui).doubtful)).wrap());
    }
}

fn nodes_key(ui: &mut Ui, nodes: &NodeColours) {
    if matches!(nodes.key, ColourKey::AsTheLayer) {
        return;
    }
    ui.separator();
    ui.add(Label::new(text::strong(&nodes.title)).wrap());
    match &nodes.key {
        ColourKey::Bands(bands) => keys::bands(ui, bands),
        ColourKey::Names(names) => {
            for (name, colour) in names.iter().take(MAX_NAMES) {
                keys::dot(ui, name, theme::colour(*colour));
            }
        }
        ColourKey::AsTheLayer => {}
    }
    if let Some(meaning) = nodes.grey {
        keys::dot(ui, meaning, MapColours::of(ui).no_value);
    }
}

/// For one selected node, it says how many of its links are on show.
fn links_key(ui: &mut Ui, view: View<'_>) {
    let (Some(links), &[id]) = (&view.results.links, &links::selected(view)[..]) else { return };
    let count = links.network.index_of(id).map_or(0, |node| links.of_node(node).len());
    if count == 0 {
        return;
    }
    ui.separator();
    let shows_all = count <= BEST_LINKS || view.layers.links.shows_all_of_a_node();
    let title = if shows_all { "Its links".to_owned() } else { format!("Its best {BEST_LINKS} links of {count}") };
    ui.label(text::strong(title));
    ui.spacing_mut().item_spacing.y = 0.0;
    keys::links(ui);
}
