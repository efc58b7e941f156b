//! The one legend: the layer's scale, area and value under the pointer, then the nodes and links.

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Shape, Stroke, TextStyle, Ui, Vec2, pos2, vec2};

use super::markers::{self, ColourKey, NodeScale};

use crate::choice::Choice;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::observed::Liveness;
use crate::render::{Ramp, Rgb, Scale};
use crate::ui::kit::widgets::floating;
use crate::ui::kit::{theme, widgets};
use crate::ui::model::layers::ServerFilter;
use crate::ui::view::View;
use crate::ui::workers::LayerView;

pub const WIDTH: f32 = 186.0;
/// After this many, the colours repeat.
const MAX_NAMES: usize = 10;

/// On a smaller map it starts folded.
pub fn fits(map: Vec2) -> bool {
    map.x >= 520.0 && map.y >= 380.0
}

pub fn show(ui: &Ui, map: Rect, view: View<'_>, nodes: Option<&NodeScale>, pointer: Option<LatLon>) {
    if view.plan().nodes().is_empty() && super::sites::mapped(view).is_none() {
        return;
    }
    floating(ui, "legend", map, Align2::LEFT_BOTTOM, vec2(8.0, -30.0), |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        let header = egui::CollapsingHeader::new("Legend").id_salt(fits(map.size())).default_open(fits(map.size()));
        header.show_unindented(ui, |ui| {
            let room = (map.height() - 130.0).max(40.0);
            egui::ScrollArea::vertical()
                .max_height(room)
                .min_scrolled_height(room)
                .show(ui, |ui| contents(ui, view, nodes, pointer))
        });
    });
}

fn contents(ui: &mut Ui, view: View<'_>, nodes: Option<&NodeScale>, pointer: Option<LatLon>) {
    ui.set_width(WIDTH);
    ui.spacing_mut().interact_size.y = 15.0;
    ui.style_mut().text_styles.insert(TextStyle::Body, FontId::proportional(11.5));
    if view.shown_playback().is_some() {
        line_key(ui, "First copy of the message", theme::GOOD, false);
        line_key(ui, "First copy of the reply", theme::ACCENT, false);
        key(ui, "Sending now", |rect| vec![Shape::circle_stroke(rect.center(), 5.5, Stroke::new(2.0, theme::RAY))]);
        return key(ui, "A copy collided here", |rect| super::playback::cross(rect.center()));
    }
    match &view.results.layer {
        _ if let Some(report) = super::sites::mapped(view) => {
            super::sites::key(ui, &report, pointer, view.preferences.units)
        }
        Some(Ok((layer, _))) => layer_key(ui, view, layer, pointer),
        Some(Err(cause)) => {
            ui.label(format!("No layer: {cause}."));
        }
        None => {}
    }
    match nodes.map(|scale| (&scale.title, &scale.key)) {
        Some((title, ColourKey::Ramp(ramp))) => {
            ui.strong(title);
            ramp_bar(ui, ramp);
        }
        Some((title, ColourKey::Names(names))) => {
            ui.strong(title);
            for (name, colour) in names.iter().take(MAX_NAMES) {
                swatch(ui, name, *colour);
            }
        }
        Some((_, ColourKey::AsTheLayer)) => {
            widgets::hint(ui, "Nodes have the same scale.");
        }
        None => {}
    }
    if let Some((sheet, _)) = view.open_sheet() {
        for lines in sheet.lines.iter().filter(|lines| !lines.segments.is_empty()) {
            line_key(ui, &lines.name, theme::tone(lines.tone), lines.is_dashed);
        }
    }
    ui.collapsing("Symbols", symbols);
}

fn layer_key(ui: &mut Ui, view: View<'_>, layer: &LayerView, pointer: Option<LatLon>) {
    ui.label(RichText::new(&layer.legend.title).strong());
    match &layer.legend.scale {
        Scale::Ramp(ramp) => ramp_bar(ui, ramp),
        Scale::Classes(classes) => {
            for &(name, colour) in *classes {
                swatch(ui, name, colour);
            }
        }
        Scale::Servers => {
            widgets::hint(ui, "Each area has its repeater's colour.");
        }
    }
    if view.shows_own_lines() {
        return;
    }
    ui.label(format!("In view: {}", layer.areas.summary(view.preferences.units)));
    if layer.map.messages > 0 {
        widgets::hint(ui, format!("From {} simulated messages.", layer.map.messages));
    }
    if view.layers.shown == ServerFilter::Selection && view.selection.is_empty() && !layer.map.layer.needs_trials() {
        widgets::hint(ui, "Select a node to see its coverage.");
    }
    if layer.areas.planned_only_km2 > 0.0 {
        widgets::hint(ui, "Dotted: only from planned sites.");
    }
    if layer.areas.unknown_km2 > 0.0 {
        widgets::hint(ui, "Hatched: terrain is missing.");
    }
    if let Some(caution) = layer.caution {
        ui.colored_label(ui.visuals().warn_fg_color, format!("Rough: {caution}."));
    }
    let resting = if layer.is_rough { "Sharpening…" } else { "Point at the map for a value." };
    let value = pointer.and_then(|pointer| layer.map.describe(pointer));
    ui.add(
        egui::Label::new(
            value.map_or_else(|| RichText::new(resting).weak(), |value| RichText::new(format!("Here: {value}"))),
        )
        .truncate(),
    );
}

fn ramp_bar(ui: &mut Ui, ramp: &Ramp) {
    labelled_ramp_bar(ui, ramp, |value| format!("{value}{}", ramp.unit));
}

pub(super) fn labelled_ramp_bar(ui: &mut Ui, ramp: &Ramp, label: impl Fn(f32) -> String) {
    const STEPS: usize = 40;
    let (rect, _) = ui.allocate_exact_size(vec2(WIDTH, 24.0), Sense::hover());
    for step in 0..STEPS {
        let [left, right] = [step, step + 1].map(|edge| (rect.left() + WIDTH * edge as f32 / STEPS as f32).round());
        let colour = theme::colour(ramp.at_share(step as f32 / (STEPS - 1) as f32));
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right, rect.top()..=rect.top() + 9.0), 0.0, colour);
    }
    let ticks = [
        (ramp.low, Align2::LEFT_BOTTOM),
        (ramp.low.midpoint(ramp.high), Align2::CENTER_BOTTOM),
        (ramp.high, Align2::RIGHT_BOTTOM),
    ];
    for (value, align) in ticks {
        ui.painter().text(
            align.pos_in_rect(&rect),
            align,
            label(value),
            FontId::proportional(11.0),
            ui.visuals().text_color(),
        );
    }
}

/// A sample on the map's own light ground, and its meaning.
pub fn key(ui: &mut Ui, meaning: &str, sample: impl FnOnce(Rect) -> Vec<Shape>) {
    ui.horizontal(|ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(28.0, 15.0), Sense::hover());
        ui.painter().rect_filled(rect, 2.0, Color32::from_gray(235));
        ui.painter().extend(sample(rect));
        ui.label(meaning);
    });
}

fn line_key(ui: &mut Ui, meaning: &str, colour: Color32, is_dashed: bool) {
    let across = |rect: Rect| [rect.left_center() + Vec2::X * 2.0, rect.right_center() - Vec2::X * 2.0];
    key(ui, meaning, |rect| {
        Shape::dashed_line(&across(rect), Stroke::new(1.8, colour), if is_dashed { 5.0 } else { 30.0 }, 3.0)
    });
}

fn swatch(ui: &mut Ui, meaning: &str, colour: Rgb) {
    key(ui, meaning, |rect| vec![Shape::rect_filled(rect, 2.0, theme::colour(colour))]);
}

fn symbols(ui: &mut Ui) {
    let ink = Stroke::new(1.4, theme::INK);
    for &role in Role::ALL {
        key(ui, role.label(), |rect| vec![markers::shape(role, rect.center(), 5.5, theme::NO_VALUE, ink)]);
    }
    key(ui, "Planned", |rect| markers::plus(rect.center()));
    let across = |rect: Rect| [rect.left_center() + Vec2::X * 2.0, rect.right_center() - Vec2::X * 2.0];
    for &liveness in Liveness::ALL {
        key(ui, liveness.label(), |rect| {
            markers::node(Role::Repeater, Some(liveness), rect.center(), 5.5, theme::GOOD)
        });
    }
    line_key(ui, "Observed link", theme::INK, false);
    for (meaning, colour) in [
        ("Predicted link", theme::GOOD_LINK),
        ("Chance under 90%", theme::MARGINAL_LINK),
        ("Terrain missing", theme::UNKNOWN),
    ] {
        line_key(ui, meaning, colour, true);
    }
    key(ui, "Bridge", |rect| {
        [(5.0, theme::ACCENT), (1.5, theme::HALO)].map(|stroke| Shape::line_segment(across(rect), stroke)).into()
    });
    key(ui, "One way only", |rect| {
        let head = [(-3.0, -4.0), (3.0, 0.0), (-3.0, 4.0)].map(|(x, y)| pos2(x, y) + rect.center().to_vec2());
        vec![Shape::line_segment(across(rect), ink), Shape::line(head.into(), ink)]
    });
}
