//! Things to click: the main button, cards, rows, folds and chips.

use egui::collapsing_header::CollapsingState;
use egui::{
    Align2, Button, Color32, CursorIcon, Frame, Margin, Rect, Response, RichText, Role, Sense, Stroke, StrokeKind, Ui,
    UiBuilder, WidgetInfo, pos2, vec2,
};

use super::colours::Colours;
use super::icons;
use super::text::{self, BODY, SMALL};
use super::theme::{self, CARD_RADIUS, CONTROL_RADIUS, GAP};
use crate::study::sheet::Tone;

pub const ROW_HEIGHT: f32 = 28.0;
pub const CHIP_WIDTH: f32 = 62.0;
const CHIP_HEIGHT: f32 = 18.0;
const BADGE_RADIUS: f32 = 11.0;
const CARET_SIZE: f32 = 12.0;

/// The one button of a page that most people want next.
pub fn primary_button(ui: &Ui, label: &str) -> Button<'static> {
    let colours = Colours::of(ui);
    let label = RichText::new(label).font(text::medium(BODY)).color(colours.on_accent);
    Button::new(label).fill(colours.accent).stroke(Stroke::new(1.0, colours.accent))
}

fn outline(ui: &Ui) -> Frame {
    let frame = Frame::new().stroke((1.0, Colours::of(ui).line)).corner_radius(CARD_RADIUS);
    frame.inner_margin(Margin::symmetric(11, 9))
}

/// An outlined box as wide as the panel.
pub fn card<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let fill = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        contents(ui)
    };
    outline(ui).show(ui, fill).inner
}

/// A card that is a button as a whole. `name` is what a screen reader says.
pub fn card_button(ui: &mut Ui, name: &str, is_chosen: bool, contents: impl FnOnce(&mut Ui)) -> Response {
    let scope = UiBuilder::new().scope_id(ui.scope_id().with(name)).sense(Sense::click());
    let drawn = ui.scope_builder(scope, |ui| {
        let response = ui.response();
        let colours = Colours::of(ui);
        let mut frame = outline(ui);
        if is_chosen || response.has_focus() {
            frame.stroke.color = colours.accent;
        }
        if response.hovered() {
            frame.fill = colours.tile;
        }
        frame.show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing.y = 2.0;
            contents(ui);
        });
    });
    drawn.response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_chosen, name));
    drawn.response.on_hover_cursor(CursorIcon::PointingHand)
}

/// A card that leads to a page: its title, and a line on what it is for.
pub fn link_card(ui: &mut Ui, title: &str, purpose: &str) -> Response {
    card_button(ui, title, false, |ui| {
        // Painted, so that the card is the one control with this name.
        let (line, _) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover());
        let caret = paint_caret(ui, line, icons::NEXT);
        text::paint_line(ui, line.with_max_x(caret.left()), title, text::bold(BODY), Colours::of(ui).text);
        text::hint(ui, purpose);
    })
}

/// The numbered disc of an action, which its pin on the map repeats.
pub fn badge(ui: &mut Ui, number: usize) {
    let (rect, _) = ui.allocate_exact_size(vec2(2.0 * BADGE_RADIUS, 2.0 * BADGE_RADIUS), Sense::hover());
    ui.painter().circle_filled(rect.center(), BADGE_RADIUS, theme::ADVICE);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, number, text::bold(text::DETAIL), Color32::WHITE);
}

fn paint_caret(ui: &Ui, row: Rect, caret: &str) -> Rect {
    ui.painter().text(row.right_center(), Align2::RIGHT_CENTER, caret, text::icon(CARET_SIZE), Colours::of(ui).weak)
}

/// A row of a list, as wide as the panel and ruled below, for the caller to paint in.
pub fn row(ui: &mut Ui, name: &str, is_chosen: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_chosen, name));
    let colours = Colours::of(ui);
    let backing = rect.expand2(vec2(GAP / 2.0, 0.0));
    if is_chosen {
        ui.painter().rect_filled(backing, CONTROL_RADIUS, colours.tint(colours.accent));
    } else if response.hovered() {
        ui.painter().rect_filled(backing, CONTROL_RADIUS, colours.tile);
    } else {
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, colours.tile));
    }
    if response.has_focus() {
        ui.painter().rect_stroke(backing, CONTROL_RADIUS, (1.0, colours.accent), StrokeKind::Inside);
    }
    response
}

fn row_with_caret(ui: &mut Ui, title: &str, detail: &str, caret: &str, is_open: bool) -> Response {
    let response = row(ui, title, false);
    let colours = Colours::of(ui);
    let room = response.rect.with_max_x(paint_caret(ui, response.rect, caret).left() - GAP);
    let font = if is_open { text::bold(BODY) } else { text::regular(BODY) };
    let title = text::paint_line(ui, room, title, font, colours.text);
    let rest = Rect::from_min_max(pos2(title.right() + GAP, room.top()), room.max);
    text::paint_line(ui, rest, detail, text::regular(text::DETAIL), colours.weak);
    response
}

/// A row that leads to another page, or opens something on the map.
pub fn link_row(ui: &mut Ui, title: &str, detail: &str) -> Response {
    row_with_caret(ui, title, detail, icons::NEXT, false)
}

/// A row that unfolds. It stays as the user left it, wherever a fold with this title is drawn in the same scope.
pub fn fold(ui: &mut Ui, title: &str, starts_open: bool, contents: impl FnOnce(&mut Ui)) {
    let id = ui.scope_id().with(title);
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, starts_open);
    ui.scope_builder(UiBuilder::new().scope_id(id.with("fold")), |ui| {
        let caret = if state.is_open() { icons::UNFOLDED } else { icons::NEXT };
        if row_with_caret(ui, title, "", caret, state.is_open()).clicked() {
            state.toggle(ui);
        }
        if state.is_open() {
            contents(ui);
            ui.add_space(GAP);
        }
    });
    // So that folds stand as close as the rows of a list.
    ui.add_space(-ui.spacing().item_spacing.y);
    state.store(ui.ctx());
}

/// A word on where a value came from.
pub fn chip(ui: &mut Ui, word: &str, tone: Tone, sense: Sense) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(CHIP_WIDTH, CHIP_HEIGHT), sense);
    let role = if sense.senses_click() { Role::Button } else { Role::Label };
    response.widget_info(|| WidgetInfo::labeled(role, ui.is_enabled(), word));
    let colours = Colours::of(ui);
    let ink = colours.tone(tone);
    ui.painter().rect_filled(rect, CONTROL_RADIUS, colours.tint(theme::tone(tone)));
    if sense.senses_click() && (response.hovered() || response.has_focus()) {
        ui.painter().rect_stroke(rect, CONTROL_RADIUS, (1.0, ink), StrokeKind::Inside);
    }
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, word, text::regular(SMALL), ink);
    response
}
