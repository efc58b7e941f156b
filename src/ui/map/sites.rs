//! What the Site workspace draws: the ground that is wanted or barred, what would be gained, and the proposed sites.

use egui::{Color32, CursorIcon, Mesh, Pos2, Rect, Sense, Shape, Stroke, TextureHandle, Ui, Vec2, WidgetInfo};

use super::labels::{Anchor, Rank};
use super::lines::Strips;
use super::{Scene, keys, markers};
use crate::geo::Outline;
use crate::render::{Bands, Ink};
use crate::study::operator::site::{Alternative, Heat, SiteChoices, SiteReport, SiteStudy, SiteTab, Target};
use crate::ui::command::{Command, SiteCommand};
use crate::ui::kit::theme;
use crate::ui::view::View;
use crate::units::Units;

const GAINED: Ink = Ink::new([160, 70, 190], 0.42);
const COVERED: Ink = Ink::new([44, 176, 122], 0.33);
const STALE_OPACITY: f32 = 0.4;
/// A hop shorter than this on the screen has no room for its margin.
const MIN_LABELLED_HOP: f32 = 70.0;

fn translucent(ink: Ink, opacity: f32) -> Color32 {
    theme::colour(ink.colour).gamma_multiply(ink.strength * opacity)
}

fn draw_heat(scene: &Scene<'_>, heat: &Heat, opacity: f32) {
    let bands = Bands::of_heat(heat);
    let mut mesh = Mesh::default();
    for (cell, &value) in heat.values.iter().enumerate() {
        if let Some(ink) = bands.ink(value).filter(|_| value > 0.0) {
            mesh.add_colored_rect(
                scene.viewport.rect_of(&heat.raster.area_of(cell..cell + 1)),
                translucent(ink, opacity),
            );
        }
    }
    scene.painter.add(mesh);
}

/// The answer on show, if it has something to draw on the ground.
pub fn mapped(view: View<'_>) -> Option<std::sync::Arc<SiteReport>> {
    view.site_report().map(|(report, ..)| report).filter(|report| report.has_map())
}

/// What the answer has to show on the ground, which stands in for the layer.
pub fn draw_ground(scene: &Scene<'_>, view: View<'_>) {
    let Some((report, picked, is_current)) = view.site_report().filter(|(report, ..)| report.has_map()) else {
        return;
    };
    let fading = if is_current { 1.0 } else { STALE_OPACITY };
    let mut mesh = Mesh::default();
    if let Some(heat) = &report.heat {
        draw_heat(scene, heat, fading);
    }
    let gained = report.options.get(picked).map_or(&[][..], |option| &option.gained);
    for (patches, ink) in [(&report.covered_ground[..], COVERED), (gained, GAINED)] {
        for patch in patches {
            mesh.add_colored_rect(scene.viewport.rect_of(patch), translucent(ink, fading));
        }
    }
    scene.painter.add(mesh);
}

/// The title of what [`draw_ground`] shows.
pub fn title(report: &SiteReport) -> &'static str {
    report.heat.as_ref().map_or("What it would cover", |heat| heat.title)
}

/// The key to what [`draw_ground`] shows.
pub fn key(ui: &mut Ui, report: &SiteReport, units: Units) {
    let Some(heat) = &report.heat else {
        keys::swatch(ui, "Newly covered", GAINED);
        if !report.covered_ground.is_empty() {
            keys::swatch(ui, "Covered already", COVERED);
        }
        return;
    };
    let mut bands = Bands::of_heat(heat);
    for (index, band) in bands.0.iter_mut().enumerate() {
        band.figures = if index == 0 { String::new() } else { format!("{}+", heat.describe(band.values.start, units)) };
    }
    keys::bands(ui, &bands);
}

fn draw_outline(scene: &Scene<'_>, outline: &Outline, colour: Color32, name: &str) {
    for ring in outline.polygons().iter().flatten() {
        let mut corners: Vec<Pos2> = ring.iter().map(|&corner| scene.viewport.screen(corner)).collect();
        corners.dedup_by(|next, last| next.distance_sq(*last) < 9.0);
        scene.painter.extend(
            [Stroke::new(4.0, scene.colours.halo), Stroke::new(2.0, colour)]
                .map(|stroke| Shape::closed_line(corners.clone(), stroke)),
        );
    }
    if !name.is_empty() {
        scene.labels.add(Rank::Neighbour, name, scene.viewport.screen(outline.bounds().centre()), Anchor::Near);
    }
}

fn draw_choices(scene: &Scene<'_>, chosen: &SiteChoices, tab: SiteTab) {
    for outline in &chosen.rules.no_go {
        draw_outline(scene, outline, theme::BAD, "No-go");
    }
    for site in chosen.rules.permitted.iter().flat_map(|sites| sites.iter()) {
        let point = scene.viewport.screen(site.position);
        scene.painter.circle(point, markers::RADIUS, scene.colours.halo, Stroke::new(1.5, theme::GOOD));
    }
    match (&chosen.target, tab) {
        (Some(Target::Area(outline)), SiteTab::Cover | SiteTab::Best) => {
            draw_outline(scene, outline, scene.colours.accent, "")
        }
        (Some(Target::Places(places)), SiteTab::Cover) => {
            let heaviest = places.iter().fold(f64::MIN_POSITIVE, |heaviest, place| heaviest.max(place.weight));
            for place in places.iter() {
                let radius = 2.5 + 5.0 * (place.weight / heaviest).sqrt() as f32;
                scene.painter.circle(
                    scene.viewport.screen(place.position),
                    radius,
                    scene.colours.accent,
                    Stroke::new(1.0, scene.colours.halo),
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
        strips.add(ends, Stroke::new(4.0, scene.colours.halo.gamma_multiply(0.7)), false);
    }
    for (ends, _) in hops() {
        strips.add(ends, Stroke::new(2.4, colour), true);
    }
    scene.painter.add(strips.into_shape());
    for ([from, to], margin) in hops().filter(|([from, to], _)| from.distance(*to) > MIN_LABELLED_HOP) {
        scene.labels.add(Rank::Neighbour, &format!("{:.0} dB", margin.0.floor()), from.lerp(to, 0.5), Anchor::Near);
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
    let radius = if is_picked { 11.0 } else { 9.0 };
    let mut is_clicked = false;
    for site in &option.sites {
        let Some(point) = site.node.position.map(|position| scene.viewport.screen(position)) else { continue };
        markers::disc(scene, point, radius, number, colour, scene.colours.halo);
        if is_picked {
            let gain = site.gain.map(|gain| format!(" +{:.1}%", 100.0 * gain)).unwrap_or_default();
            scene.labels.add(Rank::Answer, &format!("{}{gain}", site.name), point, Anchor::Beside(radius));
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
            let colour = if is_picked { scene.colours.accent } else { scene.colours.place };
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
