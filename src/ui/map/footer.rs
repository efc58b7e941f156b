//! What is written along the map's bottom edge: the scale, what is under the pointer, and the credits.

use egui::{Align2, CursorIcon, Pos2, Rect, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};

use super::base::Credit;
use super::labels::paint_with_halo;
use super::{Scene, sites};
use crate::geo::LatLon;
use crate::ui::kit::text;
use crate::ui::kit::theme::MAP_MARGIN;
use crate::ui::kit::units::{DisplayUnits, round_numbers_beside};
use crate::ui::view::View;

const MAX_SCALE_WIDTH: f32 = 110.0;
/// Names keep off this much of the bottom edge, so that they need not move for what is under the pointer.
const HEIGHT: f32 = 24.0;

fn write(scene: &Scene<'_>, words: String, align: Align2, at: Pos2) -> Rect {
    let galley = scene.painter.layout_no_wrap(words, text::regular(text::SMALL), scene.colours.place);
    let place = align.anchor_size(at, galley.size());
    paint_with_halo(scene.painter, place.min, galley, 0.0, scene.colours);
    scene.labels.block(place);
    place
}

pub fn show(ui: &Ui, scene: &Scene<'_>, view: View<'_>, credits: &[Credit]) {
    let map = scene.viewport.rect;
    scene.labels.block(map.with_min_y(map.bottom() - HEIGHT));
    let scale = draw_scale(ui, scene);
    let pointer = scene.response.contains_pointer().then(|| ui.input(|input| input.pointer.latest_pos())).flatten();
    if let Some(pointer) = pointer {
        let reading = reading(view, scene.viewport.ground(pointer));
        write(scene, reading, Align2::LEFT_CENTER, scale.right_center() + vec2(16.0, 0.0));
    }
    let mut corner = map.right_bottom() - vec2(6.0, 4.0);
    for (words, address) in credits {
        let place = write(scene, words.clone(), Align2::RIGHT_BOTTOM, corner);
        corner.y -= place.height();
        let (sense, role) = if address.is_some() { (Sense::CLICK, Role::Link) } else { (Sense::hover(), Role::Label) };
        let credit = ui.interact(place, egui::Id::unique(("credit", words)), sense);
        credit.widget_info(|| WidgetInfo::labeled(role, true, words));
        if let Some(address) = address.filter(|_| credit.on_hover_cursor(CursorIcon::PointingHand).clicked()) {
            ui.ctx().open_url(egui::OpenUrl::new_tab(address));
        }
    }
}

/// Returns the place of its figure.
fn draw_scale(ui: &Ui, scene: &Scene<'_>) -> Rect {
    let map = scene.viewport.rect;
    let [middle, beside] = [0.0, 1.0].map(|offset| scene.viewport.ground(map.center() + Vec2::X * offset));
    let metres_a_point = middle.distance_to(beside).0.max(1e-3);
    let measures = DisplayUnits::of(ui.ctx());
    let [small, large] =
        [("m", 1.0), ("km", 1000.0)].map(|(unit, metres)| (measures.shown(unit).0, metres / measures.shown(unit).1));
    let longest = f64::from(MAX_SCALE_WIDTH) * metres_a_point;
    let (unit, unit_metres) = if longest >= large.1 { large } else { small };
    let length = round_numbers_beside(longest / unit_metres)[0];
    let start = map.left_bottom() + vec2(MAP_MARGIN, -10.0);
    let end = start + Vec2::X * (length * unit_metres / metres_a_point) as f32;
    let bar = vec![start - Vec2::Y * 5.0, start, end, end - Vec2::Y * 5.0];
    let strokes = [Stroke::new(3.5, scene.colours.halo.gamma_multiply(0.7)), Stroke::new(1.2, scene.colours.place)];
    scene.painter.extend(strokes.map(|stroke| Shape::line(bar.clone(), stroke)));
    write(scene, format!("{length:.0} {unit}"), Align2::LEFT_CENTER, end + vec2(7.0, -2.0))
}

/// The position, its height, and the layer's value there.
fn reading(view: View<'_>, pointer: LatLon) -> String {
    let units = view.preferences.units;
    let height = view.terrain.height_at(pointer).map_or_else(|| "no terrain".to_owned(), |height| units.length(height));
    let value = match (sites::mapped(view), &view.results.layer) {
        (Some(report), _) => report.heat.as_ref().and_then(|heat| {
            let value = heat.values[heat.raster.cell_at(pointer)?];
            Some(if value.is_nan() { "no site may stand".to_owned() } else { heat.describe(value, units) })
        }),
        (None, Some(Ok((layer, _)))) => layer.map.describe(pointer),
        (None, _) => None,
    };
    let value = value.map(|value| format!("  ·  Here: {value}")).unwrap_or_default();
    format!("{:.5}, {:.5}  ·  {height}{value}", pointer.lat, pointer.lon)
}
