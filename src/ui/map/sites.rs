//! What the Site workspace draws: the ground that is wanted or barred, what would be gained, and the proposed sites.

use egui::{
    Align2, Color32, CursorIcon, FontId, Mesh, Pos2, Rect, Sense, Shape, Stroke, TextureHandle, Ui, Vec2, WidgetInfo,
    vec2,
};

use super::lines::Strips;
use super::markers::{RADIUS, shape};
use super::{Scene, legend};
use crate::geo::{Area, LatLon, Outline};
use crate::meshcore::Role;
use crate::render::Ramp;
use crate::study::operator::site::{Alternative, Heat, SiteChoices, SiteReport, SiteStudy, SiteTab, Target};
use crate::ui::command::{Command, SiteCommand};
use crate::ui::kit::theme;
use crate::ui::view::View;
use crate::units::Units;

const GAINED_OPACITY: f32 = 0.3;
const STALE_OPACITY: f32 = 0.4;
/// A hop shorter than this on the screen has no room for its margin.
const MIN_LABELLED_HOP: f32 = 70.0;

fn rect_of(scene: &Scene<'_>, area: &Area) -> Rect {
    Rect::from_min_max(scene.viewport.screen(area.north_west()), scene.viewport.screen(area.south_east()))
}

fn draw_heat(scene: &Scene<'_>, heat: &Heat, opacity: f32) {
    let ramp = Ramp::of_heat(heat);
    let mut mesh = Mesh::default();
    for (cell, &value) in heat.values.iter().enumerate().filter(|(_, value)| **value > 0.0) {
        mesh.add_colored_rect(
            rect_of(scene, &heat.raster.area_of(cell..cell + 1)),
            theme::colour(ramp.colour(value)).gamma_multiply(opacity),
        );
    }
    scene.painter.add(mesh);
}

/// The answer on show, if it has something to draw on the ground.
pub fn mapped(view: View<'_>) -> Option<std::sync::Arc<SiteReport>> {
    view.site_report().map(|(report, ..)| report).filter(|report| report.has_map())
}

/// What the answer has to show on the ground, which stands in for the layer. Says whether there is any.
pub fn draw_ground(scene: &Scene<'_>, view: View<'_>) -> bool {
    let Some((report, picked, is_current)) = view.site_report().filter(|(report, ..)| report.has_map()) else {
        return false;
    };
    let fading = if is_current { 1.0 } else { STALE_OPACITY };
    let mut mesh = Mesh::default();
    if let Some(heat) = &report.heat {
        draw_heat(scene, heat, fading * view.layers.opacity.max(0.3));
    }
    let gained = report.options.get(picked).map_or(&[][..], |option| &option.gained);
    for (patches, colour) in [(&report.covered_ground[..], theme::RAY), (gained, theme::SELECTED)] {
        for patch in patches {
            mesh.add_colored_rect(rect_of(scene, patch), colour.gamma_multiply(fading * GAINED_OPACITY))
        }
    }
    scene.painter.add(mesh);
    true
}

/// The legend of what [`draw_ground`] shows.
pub fn key(ui: &mut Ui, report: &SiteReport, pointer: Option<LatLon>, units: Units) {
    let Some(heat) = &report.heat else {
        let kinds = [("Newly covered", theme::SELECTED), ("Covered already", theme::RAY)];
        for (meaning, colour) in kinds.into_iter().take(if report.covered_ground.is_empty() { 1 } else { 2 }) {
            legend::key(ui, meaning, |rect| vec![Shape::rect_filled(rect, 2.0, colour.gamma_multiply(GAINED_OPACITY))]);
        }
        return;
    };
    ui.strong(heat.title);
    legend::labelled_ramp_bar(ui, &Ramp::of_heat(heat), |value| heat.describe(value, units));
    match pointer.and_then(|pointer| heat.raster.cell_at(pointer)).map(|cell| heat.values[cell]) {
        Some(value) if value.is_nan() => ui.label("Here: no site may stand"),
        Some(value) => ui.label(format!("Here: {}", heat.describe(value, units))),
        None => ui.weak("Point at the map for a value."),
    };
    ui.add_space(4.0);
}

fn draw_outline(scene: &Scene<'_>, outline: &Outline, colour: Color32, name: &str) {
    for ring in outline.polygons().iter().flatten() {
        let mut corners: Vec<Pos2> = ring.iter().map(|&corner| scene.viewport.screen(corner)).collect();
        corners.dedup_by(|next, last| next.distance_sq(*last) < 9.0);
        scene.painter.extend(
            [Stroke::new(4.0, theme::HALO), Stroke::new(2.0, colour)]
                .map(|stroke| Shape::closed_line(corners.clone(), stroke)),
        );
    }
    if !name.is_empty() {
        label(scene, scene.viewport.screen(outline.bounds().centre()), Align2::CENTER_CENTER, name, colour);
    }
}

fn label(scene: &Scene<'_>, at: Pos2, align: Align2, text: &str, colour: Color32) {
    let text = scene.painter.layout_no_wrap(text.to_owned(), FontId::proportional(11.5), colour);
    let place = align.anchor_size(at, text.size());
    scene.painter.rect_filled(place.expand2(vec2(2.0, 0.0)), 2.0, theme::LABEL_BACKING);
    scene.painter.galley(place.min, text, colour);
}

fn draw_choices(scene: &Scene<'_>, chosen: &SiteChoices, tab: SiteTab) {
    for outline in &chosen.rules.no_go {
        draw_outline(scene, outline, theme::BAD, "No-go");
    }
    for site in chosen.rules.permitted.iter().flat_map(|sites| sites.iter()) {
        scene.painter.add(shape(
            Role::Repeater,
            scene.viewport.screen(site.position),
            4.0,
            theme::HALO,
            Stroke::new(1.2, theme::GOOD),
        ));
    }
    match (&chosen.target, tab) {
        (Some(Target::Area(outline)), SiteTab::Cover | SiteTab::Best) => {
            draw_outline(scene, outline, theme::ACCENT, "")
        }
        (Some(Target::Places(places)), SiteTab::Cover) => {
            let heaviest = places.iter().fold(f64::MIN_POSITIVE, |heaviest, place| heaviest.max(place.weight));
            for place in places.iter() {
                let radius = 2.5 + 5.0 * (place.weight / heaviest).sqrt() as f32;
                scene.painter.circle(
                    scene.viewport.screen(place.position),
                    radius,
                    theme::ACCENT,
                    Stroke::new(1.0, theme::HALO),
                );
            }
        }
        _ => {}
    }
}

fn draw_hops(scene: &Scene<'_>, option: &Alternative, colour: Color32, dashes: &TextureHandle) {
    let hops =
        || option.hops.iter().filter_map(|hop| Some((hop.ends?.map(|end| scene.viewport.screen(end)), hop.margin_db?)));
    let mut strips = Strips::new(dashes);
    for (ends, _) in hops() {
        strips.add(ends, Stroke::new(4.0, theme::HALO.gamma_multiply(0.7)), false);
    }
    for (ends, _) in hops() {
        strips.add(ends, Stroke::new(2.4, colour), true);
    }
    scene.painter.add(strips.into_shape());
    for ([from, to], margin) in hops().filter(|([from, to], _)| from.distance(*to) > MIN_LABELLED_HOP) {
        label(scene, from.lerp(to, 0.5), Align2::CENTER_CENTER, &format!("{:.0} dB", margin.0.floor()), theme::INK);
    }
}

/// Draws the new sites of the option with this `number`, counted from one. Says whether one was clicked.
fn show_sites(
    ui: &Ui,
    scene: &Scene<'_>,
    option: &Alternative,
    number: usize,
    is_picked: bool,
    colour: Color32,
) -> bool {
    let radius = if is_picked { 1.5 * RADIUS } else { 1.2 * RADIUS };
    let outline = Stroke::new(if is_picked { 2.2 } else { 1.0 }, colour);
    let mut is_clicked = false;
    for site in &option.sites {
        let Some(point) = site.node.position.map(|position| scene.viewport.screen(position)) else { continue };
        scene.painter.add(shape(Role::Repeater, point, radius, theme::HALO.gamma_multiply(0.8), outline));
        scene.painter.text(point + Vec2::Y, Align2::CENTER_CENTER, number, FontId::proportional(10.0), colour);
        if is_picked {
            let gain = site.gain.map(|gain| format!(" +{:.1}%", 100.0 * gain)).unwrap_or_default();
            label(scene, point + vec2(radius + 4.0, 0.0), Align2::LEFT_CENTER, &format!("{}{gain}", site.name), colour);
        }
        let name = format!("{} of option {number}", site.name);
        let place = Rect::from_center_size(point, Vec2::splat(2.0 * radius)).intersect(scene.viewport.rect);
        let response = ui.interact(place, egui::Id::unique(("proposed site", &name)), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, &name));
        is_clicked |= response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(&option.verdict).clicked();
    }
    is_clicked
}

/// The picked option is drawn in full. A click on a site of another picks that.
pub fn show(ui: &Ui, scene: &Scene<'_>, view: View<'_>, dashes: &TextureHandle) {
    let Some(tab) = view.site_tab() else { return };
    let choices = view.studies.choices_of::<SiteStudy>();
    draw_choices(scene, &choices, tab);
    if let Some((report, picked, is_current)) = view.site_report() {
        let others = (0..report.options.len()).rev().filter(|&number| number != picked);
        for number in others.chain([picked]) {
            let Some(option) = report.options.get(number) else { continue };
            let is_picked = number == picked;
            let colour = if is_picked { theme::SELECTED } else { theme::INK };
            let colour = colour.gamma_multiply(if is_current { 1.0 } else { STALE_OPACITY });
            if is_picked {
                draw_hops(scene, option, colour, dashes);
            }
            if show_sites(ui, scene, option, number + 1, is_picked, colour) {
                view.send(SiteCommand::PickOption(number));
            }
        }
    }
    if let Some(spot) = choices.spot.filter(|_| tab == SiteTab::Spot)
        && let Some(point) = super::probes::grip(ui, scene, "The spot", scene.viewport.screen(spot), "")
    {
        view.send(Command::Site(SiteCommand::Judge(scene.viewport.ground(point).tidied())));
    }
}
