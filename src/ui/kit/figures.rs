//! An answer as a picture: tiles for its figures, and bars for its shares.

use egui::{Align2, Color32, CornerRadius, FontId, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::colours::Colours;
use super::text::{self, BODY, DETAIL, FIGURE, SMALL};
use super::theme::{self, CARD_RADIUS, GAP};
use crate::study::sheet::{Figure, Share};

pub const TILE_HEIGHT: f32 = 76.0;
const TILE_PADDING: f32 = 9.0;
const BAR_HEIGHT: f32 = 11.0;
const METER_HEIGHT: f32 = 7.0;
const KEY_HEIGHT: f32 = 20.0;
const SWATCH: f32 = 9.0;
/// A text that is too wide shrinks, but to no less than this share of its size.
const MIN_SHRINK: f32 = 0.6;

/// One row of tiles, of equal width. It has the same height whatever they hold.
pub fn tiles(ui: &mut Ui, figures: &[Figure]) {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), TILE_HEIGHT), Sense::hover());
    let pitch = (row.width() + GAP) / figures.len().max(2) as f32;
    for (place, figure) in figures.iter().enumerate() {
        let rect = Rect::from_min_size(row.min + vec2(place as f32 * pitch, 0.0), vec2(pitch - GAP, TILE_HEIGHT));
        tile(ui, rect, place, figure);
    }
}

fn tile(ui: &Ui, rect: Rect, place: usize, figure: &Figure) {
    let colours = Colours::of(ui);
    let spoken = figure.to_string();
    let response = ui.interact(rect, ui.next_auto_id().with(("tile", place)), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &spoken));
    response.on_hover_text(if figure.help.is_empty() { &spoken } else { &figure.help });
    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, CARD_RADIUS, colours.tile);
    let room = rect.width() - 2.0 * TILE_PADDING;
    let line = |text: &str, font: FontId, colour: Color32, down: f32| {
        let width = painter.layout_no_wrap(text.to_owned(), font.clone(), colour).size().x;
        // In whole points, so that the font atlas gets few sizes.
        let size = (font.size * (room / width).clamp(MIN_SHRINK, 1.0)).floor();
        let anchor = rect.min + vec2(TILE_PADDING, down);
        painter.text(anchor, Align2::LEFT_CENTER, text, FontId { size, ..font }, colour);
    };
    line(&figure.label, text::regular(DETAIL), colours.weak, 16.0);
    line(&figure.value, text::bold(FIGURE), figure.tone.map_or(colours.text, |tone| colours.tone(tone)), 38.0);
    line(&figure.detail, text::regular(SMALL), colours.weak, 60.0);
}

/// One bar in parts, each a share of its whole width. What they leave is empty.
pub fn stacked_bar(ui: &mut Ui, parts: impl IntoIterator<Item = (f64, Color32)>) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT), Sense::hover());
    let round = CornerRadius::same(BAR_HEIGHT as u8 / 2);
    ui.painter().rect_filled(rect, round, Colours::of(ui).line);
    let mut left = rect.left();
    for (share, colour) in parts {
        let right = (left + rect.width() * share as f32).min(rect.right());
        // Each part is the whole rounded bar, seen through a slot.
        let slot = Rect::from_x_y_ranges(left..=right, rect.y_range());
        ui.painter_at(slot).rect_filled(rect, round, colour);
        if left > rect.left() && right > left {
            ui.painter().vline(left, rect.y_range(), (1.5, Colours::of(ui).panel));
        }
        left = right;
    }
    response
}

/// A bar of shares, and a line of its key for each.
pub fn share_bar(ui: &mut Ui, shares: &[Share]) {
    let colour_of = |place: usize| theme::SHARES[place.min(theme::SHARES.len() - 1)];
    stacked_bar(ui, shares.iter().enumerate().map(|(place, share)| (share.fraction, colour_of(place))));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (place, share) in shares.iter().enumerate() {
            key_line(ui, share, colour_of(place));
        }
    });
}

fn key_line(ui: &mut Ui, share: &Share, colour: Color32) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), KEY_HEIGHT), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{}: {}", share.label, share.value)));
    let ink = Colours::of(ui).text;
    let swatch = Rect::from_center_size(rect.left_center() + vec2(SWATCH / 2.0, 0.0), vec2(SWATCH, SWATCH));
    ui.painter().rect_filled(swatch, 2.5, colour);
    let value = ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, &share.value, text::bold(BODY), ink);
    let label = Rect::from_min_max(pos2(swatch.right() + GAP, rect.top()), pos2(value.left() - GAP, rect.bottom()));
    text::paint_line(ui, label, &share.label, text::regular(BODY), ink);
}

/// A short bar for one share, centred in `rect`.
pub fn paint_meter(ui: &Ui, rect: Rect, share: f64, colour: Color32) {
    let track = Rect::from_center_size(rect.center(), vec2(rect.width(), METER_HEIGHT));
    let filled = track.with_max_x(track.left() + (track.width() * share as f32).clamp(METER_HEIGHT, track.width()));
    ui.painter().rect_filled(track, METER_HEIGHT / 2.0, Colours::of(ui).line);
    ui.painter().rect_filled(filled, METER_HEIGHT / 2.0, colour);
}
