//! The choices behind the Layers button. It is no menu of egui's, since that would close when one of its lists opens.

use std::collections::BTreeSet;

use egui::{Align2, Area, Event, Key, Order, Popup, Rect, Response, ScrollArea, Slider, Ui, pos2, vec2};

use super::keys;
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::study::coverage::Layer;
use crate::ui::controls::edit_layers;
use crate::ui::kit::theme::{self, GAP, MAP_MARGIN};
use crate::ui::kit::widgets::{form, pick};
use crate::ui::kit::{cards, text};
use crate::ui::model::layers::{Layers, ServerFilter};
use crate::ui::view::View;

const WIDTH: f32 = 248.0;
const MAX_SENDERS: usize = 100;

/// Whether the choices are on show.
#[derive(Default)]
pub struct LayersMenu {
    pub is_open: bool,
}

impl LayersMenu {
    /// It opens beside the legend, so that the legend can follow each choice without moving the controls.
    pub fn show(&mut self, ui: &Ui, map: Rect, view: View<'_>, button: &Response) {
        self.is_open ^= button.clicked();
        if !self.is_open {
            return;
        }
        let has_open_list = Popup::is_any_open(ui.ctx());
        let legend = ui.memory(|memory| memory.area_rect(button.layer_id.id)).unwrap_or(button.rect);
        let area = Area::new(egui::Id::unique("layers menu")).order(Order::Foreground).pivot(Align2::RIGHT_TOP);
        let menu = area.fixed_pos(pos2(legend.left() - GAP, map.top() + MAP_MARGIN)).show(ui.ctx(), |ui| {
            theme::card(ui).show(ui, |ui| {
                ui.set_width(WIDTH);
                let room = map.height() - 4.0 * MAP_MARGIN;
                let scrolled = ScrollArea::vertical().max_height(room).min_scrolled_height(room);
                scrolled.show(ui, |ui| edit_layers(view, |layers| choices(ui, view, layers)));
            })
        });
        // The window's shortcuts may have taken the key already.
        let is_escape = |event: &Event| matches!(event, Event::Key { key: Key::Escape, pressed: true, .. });
        let is_escaped = ui.input(|input| input.raw.events.iter().any(is_escape));
        let is_clicked_away = menu.response.clicked_elsewhere() && !button.clicked();
        if !has_open_list && (is_escaped || is_clicked_away) {
            self.is_open = false;
            ui.request_repaint();
        }
    }
}

fn choices(ui: &mut Ui, view: View<'_>, layers: &mut Layers) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 20.0;
    ui.spacing_mut().button_padding = vec2(GAP, 3.0);
    ui.label(text::strong("Ground"));
    for &layer in Layer::ALL {
        ui.radio_value(&mut layers.layer, Some(layer), layer.label()).on_hover_text(layer.measure());
    }
    ui.radio_value(&mut layers.layer, None, "None");
    ui.add_space(GAP / 2.0);
    form(ui, "layer options", |ui| {
        match layers.layer {
            Some(Layer::Delivery) => sender(ui, view, layers),
            layer => servers(ui, view, layers, layer.is_some_and(|layer| !layer.needs_trials())),
        }
        let label = ui.label("Opacity");
        ui.add(Slider::new(&mut layers.opacity, 0.1..=1.0).show_value(false)).labelled_by(label.id);
        ui.end_row();
    });
    ui.add_space(GAP / 2.0);
    ui.checkbox(&mut layers.shows_contours, "Contour lines when zoomed in");
    ui.checkbox(&mut layers.shows_drive_tests, "Drive-test samples");
    options(ui, "Colour of nodes", &mut layers.node_colour);
    options(ui, "Links", &mut layers.links);
    ui.add_space(GAP / 2.0);
    cards::fold(ui, "Symbols", false, keys::symbols);
    ui.add_space(GAP / 2.0);
    summary(ui, view);
}

/// Radio buttons in two columns.
fn options<C: Choice + PartialEq>(ui: &mut Ui, title: &str, chosen: &mut C) {
    text::heading(ui, title);
    egui::Grid::new(title).min_col_width(WIDTH / 2.0 - GAP).spacing([0.0, 2.0]).show(ui, |ui| {
        for pair in C::ALL.chunks(2) {
            for &option in pair {
                ui.radio_value(chosen, option, option.label());
            }
            ui.end_row();
        }
    });
}

fn summary(ui: &mut Ui, view: View<'_>) {
    let Some(Ok((layer, _))) = &view.results.layer else { return };
    text::hint(ui, format!("In view: {}.", layer.areas.summary(view.preferences.units)));
    if layer.map.messages > 0 {
        text::hint(ui, format!("From {} simulated messages.", layer.map.messages));
    }
    if layer.is_rough {
        text::hint(ui, "A sharper layer is on its way.");
    }
    if view.baseline.is_some() && view.layers.shows_change && !layer.map.layer.is_amount() {
        text::hint(ui, "This layer shows categories, so it has no change to map.");
    }
}

fn sender(ui: &mut Ui, view: View<'_>, layers: &mut Layers) {
    let plan = view.plan();
    let label = ui.label("From").on_hover_text("Whose channel messages count. Select a node to offer it here.");
    let name =
        |id: Option<_>| id.and_then(|id| plan.node(id)).map_or_else(|| "Everyone".to_owned(), |node| node.name.clone());
    let companions =
        plan.nodes().iter().filter(|node| node.role == Role::Companion && !view.selection.contains(&node.id));
    let senders = view.selection.iter().copied().chain(companions.map(|node| node.id)).take(MAX_SENDERS);
    let options = [None].into_iter().chain(senders.map(Some));
    layers.sender = pick(ui, &label, &name(layers.sender), options.map(|id| (id, name(id)))).unwrap_or(layers.sender);
    ui.end_row();
}

/// The row stays even where it does not apply, so that the controls below it do not move.
fn servers(ui: &mut Ui, view: View<'_>, layers: &mut Layers, applies: bool) {
    let nodes = view.results.links.iter().flat_map(|links| &links.network.nodes);
    let regions: BTreeSet<_> = nodes.flat_map(|node| &node.settings.regions).collect();
    let options = [ServerFilter::All, ServerFilter::Selection, ServerFilter::Existing, ServerFilter::Planned]
        .into_iter()
        .chain(regions.into_iter().cloned().map(ServerFilter::Region))
        .map(|filter| (filter.clone(), filter.to_string()));
    let label = ui.label("From");
    let current = if applies { &layers.shown } else { &ServerFilter::All }.to_string();
    if let Some(shown) = ui.add_enabled_ui(applies, |ui| pick(ui, &label, &current, options)).inner {
        layers.shown = shown;
    }
    ui.end_row();
}
