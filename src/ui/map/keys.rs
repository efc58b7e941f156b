//! The parts of a legend: a bar of bands, a sample with its meaning, and the list of symbols.

use egui::{Align2, Color32, CornerRadius, Pos2, Rect, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};

use super::colours::MapColours;
use super::markers::Symbol;
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::observed::Liveness;
use crate::render::{Band, Bands, Ink};
use crate::ui::kit::colours::Colours;
use crate::ui::kit::{text, theme};

const BAR_HEIGHT: f32 = 16.0;
const LINE_HEIGHT: f32 = 17.0;
const SAMPLE_WIDTH: f32 = 22.0;

/// One bar with each band's figures in it and its name below.
pub fn bands(ui: &mut Ui, bands: &Bands) {
    const RADIUS: u8 = 5;
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT + LINE_HEIGHT), Sense::hover());
    let meanings = || bands.0.iter().map(Band::meaning).collect::<Vec<_>>().join(", ");
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Label, true, meanings()));
    let count = bands.0.len();
    let width = (rect.width() + 2.0) / count as f32;
    let font = text::regular(text::SMALL);
    for (index, band) in bands.0.iter().enumerate() {
        let part = Rect::from_min_size(rect.min + Vec2::X * width * index as f32, vec2(width - 2.0, BAR_HEIGHT));
        let [left, right] = [0, count - 1].map(|end| if index == end { RADIUS } else { 0 });
        let fill = MapColours::of(ui).swatch(band.ink);
        let painter = ui.painter();
        painter.rect_filled(part, CornerRadius { nw: left, sw: left, ne: right, se: right }, fill);
        let ink = Colours::of_theme(fill.intensity() < 0.5).text;
        painter.text(part.center(), Align2::CENTER_CENTER, &band.figures, font.clone(), ink);
        let below = part.center_bottom() + Vec2::Y * 2.0;
        painter.text(below, Align2::CENTER_TOP, band.name, font.clone(), Colours::of(ui).text);
    }
}

/// A sample, and its meaning.
pub fn sample(ui: &mut Ui, meaning: &str, sample: impl FnOnce(Rect) -> Vec<Shape>) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Label, true, meaning));
    let (place, words) = rect.split_left_right_at_x(rect.left() + SAMPLE_WIDTH);
    ui.painter().extend(sample(place.shrink2(vec2(0.0, 3.0))));
    let words = words.with_min_x(words.left() + theme::GAP);
    text::paint_line(ui, words, meaning, text::regular(text::DETAIL), Colours::of(ui).text);
}

fn across(rect: Rect) -> [Pos2; 2] {
    [rect.left_center(), rect.right_center()]
}

pub fn line(ui: &mut Ui, meaning: &str, colour: Color32, is_dashed: bool) {
    let dash = if is_dashed { 5.0 } else { SAMPLE_WIDTH + 1.0 };
    sample(ui, meaning, |rect| Shape::dashed_line(&across(rect), Stroke::new(2.0, colour), dash, 3.0));
}

pub fn swatch(ui: &mut Ui, meaning: &str, ink: Ink) {
    let fill = MapColours::of(ui).swatch(ink);
    sample(ui, meaning, |rect| vec![Shape::rect_filled(rect, 3.0, fill)]);
}

pub fn node(ui: &mut Ui, meaning: &str, symbol: Symbol) {
    let colours = MapColours::of(ui);
    sample(ui, meaning, |rect| {
        let mut shapes = Vec::new();
        symbol.draw(rect.center(), colours, &mut shapes);
        shapes
    });
}

pub fn dot(ui: &mut Ui, meaning: &str, fill: Color32) {
    node(ui, meaning, Symbol::plain(Role::Repeater, fill));
}

pub fn hatching(ui: &mut Ui, meaning: &str) {
    let stroke = Stroke::new(1.0, MapColours::of(ui).no_value);
    sample(ui, meaning, |rect| {
        let foot = |step: u8| rect.left_bottom() + Vec2::X * 6.0 * f32::from(step);
        (0..3).map(|step| Shape::line_segment([foot(step), foot(step) + vec2(10.0, -rect.height())], stroke)).collect()
    });
}

pub fn dotting(ui: &mut Ui, meaning: &str, ink: Ink) {
    let fill = MapColours::of(ui).swatch(ink);
    sample(ui, meaning, |rect| {
        let place = |step: u8| rect.min + vec2(3.5 + 5.0 * f32::from(step % 4), 3.0 + 5.0 * f32::from(step / 4));
        let dots = (0..8).map(|step| Shape::circle_filled(place(step), 1.1, Color32::WHITE));
        [Shape::rect_filled(rect, 3.0, fill)].into_iter().chain(dots).collect()
    });
}

pub fn links(ui: &mut Ui) {
    let colours = MapColours::of(ui);
    line(ui, "Heard on air", colours.accent, false);
    line(ui, "Predicted", colours.accent, true);
    line(ui, "Doubtful", colours.doubtful, true);
}

pub fn symbols(ui: &mut Ui) {
    let colours = MapColours::of(ui);
    ui.spacing_mut().item_spacing.y = 1.0;
    for &role in Role::ALL {
        node(ui, role.label(), Symbol::plain(role, colours.ink));
    }
    node(ui, "Planned", Symbol::planned(Role::Repeater, colours.accent));
    let quiet = Symbol::plain(Role::Repeater, colours.no_value);
    node(ui, Liveness::Degraded.label(), quiet);
    node(ui, Liveness::Silent.label(), Symbol { is_silent: true, ..quiet });
    let painter = ui.painter().clone();
    for (meaning, sign, fill) in
        [("No terrain here", "?", colours.no_value), ("Nodes close together", "3", colours.ink)]
    {
        let sign = painter.layout_no_wrap(sign.into(), text::bold(text::SMALL), colours.halo);
        sample(ui, meaning, |rect| {
            let corner = rect.center() - sign.size() / 2.0;
            vec![Shape::circle_filled(rect.center(), 7.5, fill), Shape::galley(corner, sign, colours.halo)]
        });
    }
    links(ui);
    line(ui, "Terrain is missing on the path", colours.no_value, true);
    sample(ui, "One way only", |rect| {
        let stroke = Stroke::new(1.6, colours.accent);
        let head = [vec2(-3.0, -4.0), vec2(3.0, 0.0), vec2(-3.0, 4.0)].map(|offset| rect.center() + offset);
        vec![Shape::line_segment(across(rect), stroke), Shape::line(head.into(), stroke)]
    });
    sample(ui, "Bridge", |rect| {
        [(5.0, colours.accent), (1.5, colours.halo)].map(|stroke| Shape::line_segment(across(rect), stroke)).into()
    });
}
