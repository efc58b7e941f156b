//! What is drawn and dragged on the map besides nodes: the path, the handheld, and sector handles.

use egui::{Align2, CursorIcon, Pos2, Rect, Sense, Shape, Stroke, TextureHandle, Ui, Vec2, WidgetInfo, vec2};

use super::Scene;
use super::lines::{Strips, nearest_on};
use crate::geo::{LatLon, Ray};
use crate::network::Verdict;
use crate::plan::{NodeKey, Value};
use crate::radio::Antenna;
use crate::ui::command::MapCommand;
use crate::ui::controls::edit_nodes;
use crate::ui::kit::text;
use crate::ui::model::map::PathPoint;
use crate::ui::view::View;
use crate::ui::workers::BEST_LINKS;
use crate::units::Metres;

const HANDLE_DISTANCE: f32 = 56.0;
/// Sectors are drawn for at most this many selected nodes.
const MAX_SECTORS: usize = 20;

pub fn draw_under_markers(
    ui: &Ui,
    scene: &Scene<'_>,
    view: View<'_>,
    dashes: &TextureHandle,
    path_cursor: &mut Option<f64>,
) {
    path(ui, scene, view, path_cursor);
    handheld_links(scene, view, dashes);
}

pub fn show_grips(ui: &Ui, scene: &Scene<'_>, view: View<'_>) {
    path_grips(ui, scene, view);
    if let Some(position) = view.handheld
        && let Some(point) = grip(ui, scene, "The handheld", scene.viewport.screen(position), "H")
    {
        view.send(MapCommand::SetHandheld(Some(scene.viewport.ground(point).tidied())));
    }
    sectors(ui, scene, view);
}

/// A round grip. Returns where it is being dragged to.
pub fn grip(ui: &Ui, scene: &Scene<'_>, name: &str, point: Pos2, letter: &str) -> Option<Pos2> {
    let response = ui.interact(
        Rect::from_center_size(point, Vec2::splat(18.0)).intersect(scene.viewport.rect),
        egui::Id::unique(("grip", name)),
        Sense::DRAG,
    );
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, name));
    scene.painter.circle(
        point,
        if letter.is_empty() { 5.5 } else { 8.0 },
        scene.colours.accent,
        Stroke::new(1.5, scene.colours.halo),
    );
    scene.painter.text(point, Align2::CENTER_CENTER, letter, text::bold(text::SMALL), scene.colours.halo);
    scene.labels.block_marker(point, 9.0);
    let response = response.on_hover_cursor(CursorIcon::Grab).on_hover_text(name);
    response
        .interact_pointer_pos()
        .filter(|_| response.dragged() && ui.input(|input| input.pointer.is_decidedly_dragging()))
}

fn path(ui: &Ui, scene: &Scene<'_>, view: View<'_>, path_cursor: &mut Option<f64>) {
    let stops: Vec<LatLon> = view.path.iter().filter_map(|&stop| view.position_of(stop)).collect();
    // The profile has set the cursor if the pointer is over it; otherwise the map may.
    let from_profile = path_cursor.take();
    let mut start_km = 0.0;
    for [from, to] in stops.array_windows() {
        let (ray, length) = Ray::between(from.unit_vector(), to.unit_vector());
        let ends = [from, to].map(|&end| scene.viewport.screen(end));
        scene.painter.extend(
            [Stroke::new(5.0, scene.colours.halo), Stroke::new(2.5, scene.colours.accent)]
                .map(|stroke| Shape::line_segment(ends, stroke)),
        );
        if let Some((share, _)) =
            scene.response.hover_pos().map(|pointer| nearest_on(ends, pointer)).filter(|(_, distance)| *distance < 10.0)
        {
            *path_cursor = Some(start_km + f64::from(share) * length.km());
            ui.ctx().request_repaint_after_secs(0.05);
        }
        if let Some(km) = path_cursor.or(from_profile).filter(|km| (start_km..=start_km + length.km()).contains(km)) {
            scene.painter.circle(
                scene.viewport.screen(ray.at(Metres::from_km(km - start_km))),
                5.0,
                scene.colours.ink,
                Stroke::new(1.5, scene.colours.halo),
            );
        }
        start_km += length.km();
    }
}

fn path_grips(ui: &Ui, scene: &Scene<'_>, view: View<'_>) {
    for (index, letter) in (0..view.path.len()).zip(('A'..='Z').cycle()) {
        if let PathPoint::Point(position) = view.path[index]
            && let Some(point) = grip(
                ui,
                scene,
                &format!("Point {letter} of the path"),
                scene.viewport.screen(position),
                &letter.to_string(),
            )
        {
            view.send(MapCommand::MovePathPoint(index, scene.viewport.ground(point).tidied()));
        }
    }
}

fn handheld_links(scene: &Scene<'_>, view: View<'_>, dashes: &TextureHandle) {
    let Some(position) = view.handheld else { return };
    let plan = view.plan();
    let here = scene.viewport.screen(position);
    let shown = if view.layers.links.shows_all_of_a_node() { usize::MAX } else { BEST_LINKS };
    let mut strips = Strips::new(dashes);
    for contact in view.results.handheld.iter().flat_map(|reach| &reach.report.nodes).take(shown) {
        let Some(there) = plan.index_of(contact.id).and_then(|index| Some(scene.markers[index]?.point)) else {
            continue;
        };
        let hears = contact.hears_margin_db > 0.0;
        let is_heard = contact.heard_margin_db > 0.0;
        let is_good = Verdict::of(contact.chance, contact.weaker_margin()) == Verdict::Good;
        strips.add_link(
            if hears { [there, here] } else { [here, there] },
            Stroke::new(2.0, scene.colours.link(is_good)),
            true,
            hears != is_heard,
        );
    }
    scene.painter.add(strips.into_shape());
}

fn sectors(ui: &Ui, scene: &Scene<'_>, view: View<'_>) {
    let plan = view.plan();
    let selected = scene
        .markers
        .iter()
        .zip(plan.nodes())
        .filter_map(|(marker, node)| Some((marker.filter(|marker| marker.is_selected)?.point, node)));
    for (centre, node) in selected.take(MAX_SECTORS) {
        let Antenna::Sector { azimuth, beamwidth, .. } = plan.settings_of(node).pattern() else { continue };
        let towards = |degrees: f64| {
            centre + vec2(degrees.to_radians().sin() as f32, -degrees.to_radians().cos() as f32) * HANDLE_DISTANCE
        };
        let arc = (0..=24).map(|step| towards(azimuth + beamwidth * (f64::from(step) / 24.0 - 0.5)));
        let outline: Vec<_> = [centre].into_iter().chain(arc).collect();
        scene.painter.extend(
            [Stroke::new(3.5, scene.colours.halo), Stroke::new(1.5, scene.colours.accent)]
                .map(|stroke| Shape::closed_line(outline.clone(), stroke)),
        );
        if let Some(point) = grip(ui, scene, &format!("Aim of {} ({})", node.name, node.id.0), towards(azimuth), "") {
            let aim = f64::from((point.x - centre.x).atan2(centre.y - point.y)).to_degrees().round().rem_euclid(360.0);
            edit_nodes(view, "Aim the antenna", &[node], move |node| {
                // Every bearing is within range.
                let _ = node.settings.set(NodeKey::Azimuth, Value::Number(aim));
            });
        }
    }
}
