//! Small controls that several panels share.

use std::hash::Hash;

use egui::{
    Align, Align2, Area, Button, Checkbox, ComboBox, DragValue, Grid, Label, Layout, Rect, Response, TextEdit, Ui,
    UiBuilder, Vec2, vec2,
};

pub use super::text::{heading, hint};
use super::units::DisplayUnits;
use super::{icons, text, theme};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::plan::{Kind, Spec, Value};
use crate::units::parse_quantity;

const FIELD_WIDTH: f32 = 136.0;
const NUMBER_WIDTH: f32 = 76.0;
/// What a setting's row leaves for its label, at most.
const MAX_LABEL_WIDTH: f32 = 116.0;
/// Room for a button, so that a row keeps its height when one appears in it.
pub const ROW_HEIGHT: f32 = 26.0;
const STALE_OPACITY: f32 = 0.45;

/// An answer that describes an earlier plan is dimmed.
pub fn dimmed<T>(ui: &mut Ui, is_current: bool, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let dim = |ui: &mut Ui| {
        ui.multiply_opacity(if is_current { 1.0 } else { STALE_OPACITY });
        contents(ui)
    };
    ui.scope(dim).inner
}

pub fn form(ui: &mut Ui, id: impl Hash + std::fmt::Debug, rows: impl FnOnce(&mut Ui)) {
    steady(ui, &id, |ui| Grid::new(&id).num_columns(3).min_col_width(0.0).spacing([8.0, 4.0]).show(ui, rows));
}

/// Gives the controls in `contents` ids that do not depend on what is drawn before them. They then keep the keyboard,
/// and a click that has begun, when an answer arrives.
pub fn steady<T>(ui: &mut Ui, id: impl Hash + std::fmt::Debug, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let scope = UiBuilder::new().scope_id(ui.scope_id().with(id));
    ui.scope_builder(scope, contents).inner
}

/// A place for results above some controls. It keeps its height whatever arrives, so that the controls do not move.
pub fn fixed_height(ui: &mut Ui, height: f32, contents: impl FnOnce(&mut Ui)) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), egui::Sense::hover());
    let mut inside = ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Min)));
    inside.shrink_clip_rect(rect.expand2(vec2(theme::GAP, 1.0)));
    contents(&mut inside);
}

/// A card pinned to a corner or an edge of `within`.
pub fn floating(ui: &Ui, id: &str, within: Rect, corner: Align2, offset: Vec2, contents: impl FnOnce(&mut Ui)) {
    let area = Area::new(egui::Id::unique(id))
        .pivot(corner)
        .fixed_pos(corner.pos_in_rect(&within) + offset)
        .constrain_to(within)
        .order(egui::Order::Middle);
    area.show(ui.ctx(), |ui| theme::card(ui).show(ui, contents));
}

fn bad_input(cause: impl ToString) -> Error {
    Error::BadInput(cause.to_string())
}

/// A drop-down list, named by `label`. Returns what was picked.
pub fn pick<T>(
    ui: &mut Ui,
    label: &Response,
    shown: &str,
    options: impl IntoIterator<Item = (T, String)>,
) -> Option<T> {
    let list = ComboBox::from_id_salt(label.id).selected_text(shown).width(FIELD_WIDTH).height(420.0).truncate();
    let list = list.icon(|ui, rect, _, _| {
        let colour = ui.visuals().weak_text_color();
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, icons::UNFOLDED, text::icon(text::DETAIL), colour);
    });
    let picked = ui.scope(|ui| {
        ui.set_max_width(FIELD_WIDTH);
        ui.spacing_mut().button_padding.x = 7.0;
        ui.spacing_mut().icon_width = 10.0;
        list.show_ui(ui, |ui| {
            options.into_iter().filter(|(_, text)| ui.selectable_label(text == shown, text).clicked()).last()
        })
    });
    picked.inner.response.labelled_by(label.id);
    picked.inner.inner.flatten().map(|(value, _)| value)
}

pub fn pick_choice<C: Choice>(ui: &mut Ui, label: &Response, current: Option<C>) -> Option<C> {
    pick(ui, label, current.map_or("mixed", C::label), C::ALL.iter().map(|&choice| (choice, choice.label().to_owned())))
}

/// A line of text that is handed over when it is finished, not at each key.
pub fn text_field(ui: &mut Ui, label: &Response, current: &str, placeholder: &str) -> Option<String> {
    let id = label.id.with("text");
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| current.to_owned());
    let width = FIELD_WIDTH + if current.len() > 16 { 56.0 } else { 0.0 };
    let response = ui
        .add_sized(
            [width, ui.spacing().interact_size.y],
            TextEdit::singleline(&mut text).align(Align2::LEFT_CENTER).id(id).hint_text(placeholder),
        )
        .labelled_by(label.id);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    let is_abandoned = ui.input(|input| input.key_pressed(egui::Key::Escape));
    (response.lost_focus() && !is_abandoned && text != current).then_some(text)
}

/// Takes other units too, such as "30 ft".
pub fn number_field(
    ui: &mut Ui,
    label: &Response,
    value: f64,
    [min, max]: [f64; 2],
    whole: bool,
    unit: &'static str,
) -> Option<f64> {
    let (shown_unit, factor) = DisplayUnits::of(ui.ctx()).shown(unit);
    // Only a number that was really changed comes back, so switching units never drifts.
    let shown = if factor == 1.0 { value } else { (value * factor * 10.0).round() / 10.0 };
    let typed = bare_number_field(ui, label, shown, [min * factor, max * factor], whole, shown_unit)?;
    Some(((typed / factor * 1e4).round() / 1e4).clamp(min, max))
}

fn bare_number_field(
    ui: &mut Ui,
    label: &Response,
    value: f64,
    [min, max]: [f64; 2],
    whole: bool,
    unit: &'static str,
) -> Option<f64> {
    let mut number = value;
    let step = if whole || max - min > 300.0 {
        1.0
    } else if max - min > 10.0 {
        0.1
    } else {
        0.01
    };
    let field = DragValue::new(&mut number)
        .range(min..=max)
        .clamp_existing_to_range(false)
        .speed(step / 4.0)
        .update_while_editing(false)
        .suffix(if unit.is_empty() || unit == "°" || unit == "%" {
            unit.to_owned()
        } else {
            format!(" {}", if value == 1.0 && unit.len() > 2 { unit.trim_end_matches('s') } else { unit })
        })
        .custom_formatter(|number, _| ((number * 1e4).round() / 1e4).to_string())
        .custom_parser(|text| parse_quantity(text, unit));
    let wide = |ui: &mut Ui| {
        ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
        ui.add(field)
    };
    let response = ui.scope(wide).inner.labelled_by(label.id);
    let number = if whole { number.round() } else { (number * 1e4).round() / 1e4 };
    (response.changed() && (number - value).abs() >= 1e-4).then_some(number)
}

/// A setting's label and editor, as two cells of a [`form`]. `effective` is what an unset number works out to.
pub fn setting(ui: &mut Ui, spec: &Spec, value: &Value, effective: Option<f64>) -> Option<Result<Value>> {
    let label = row_label(ui, spec.label).on_hover_text(format!("{}\n\n{}: {}", spec.help, spec.key, spec.kind));
    let cell = vec2(FIELD_WIDTH, ui.spacing().interact_size.y);
    let editor = |ui: &mut Ui| {
        ui.set_min_size(cell);
        setting_editor(ui, label, spec, value, effective)
    };
    ui.allocate_ui_with_layout(cell, Layout::left_to_right(Align::Center), editor).inner
}

/// The first cell of a row. It has one width in every form, so that they line up.
pub fn row_label(ui: &mut Ui, label: &str) -> Response {
    let cell = vec2(MAX_LABEL_WIDTH, ui.spacing().interact_size.y);
    let wrapped = |ui: &mut Ui| {
        ui.set_min_size(cell);
        ui.add(Label::new(label).wrap())
    };
    ui.allocate_ui_with_layout(cell, Layout::left_to_right(Align::Center), wrapped).inner
}

fn setting_editor(
    ui: &mut Ui,
    label: Response,
    spec: &Spec,
    value: &Value,
    effective: Option<f64>,
) -> Option<Result<Value>> {
    let changed = match (spec.kind, value) {
        (Kind::Flag, Value::Flag(flag)) => {
            let mut flag = *flag;
            ui.add(Checkbox::without_text(&mut flag)).labelled_by(label.id).changed().then_some(Value::Flag(flag))
        }
        (Kind::Number { min, max, whole, unit, unset }, Value::Number(number)) => {
            let row = ui.horizontal(|ui| {
                let typed = number_field(ui, &label, *number, [min, max], whole, unit).map(Value::Number);
                typed.or(unset.and_then(|meaning| {
                    icons::button(ui, icons::RESET, &format!("Go back to {meaning}")).clicked().then_some(Value::Unset)
                }))
            });
            row.inner
        }
        (Kind::Number { min, max, unit, unset, .. }, _) => {
            let text = unset.unwrap_or_default().trim_start_matches("the ");
            let text = effective.map_or_else(|| text.to_owned(), |number| format!("{number:.0} {unit}"));
            let button = ui.add(Button::new(text).min_size(vec2(NUMBER_WIDTH, 0.0)).truncate());
            button
                .on_hover_text(format!("Not given, so {}. Click to give a value.", unset.unwrap_or_default()))
                .clicked()
                .then(|| Value::Number(effective.unwrap_or(20.0).round().clamp(min, max)))
        }
        (Kind::OneOf { values, unit }, _) => pick(
            ui,
            &label,
            &format!("{} {unit}", spec.text(value)),
            values.iter().map(|&number| (Value::Number(number), format!("{number} {unit}"))),
        ),
        (Kind::Choice { labels, .. }, Value::Choice(index)) => pick(
            ui,
            &label,
            labels[*index],
            labels.iter().enumerate().map(|(index, text)| (Value::Choice(index), (*text).to_owned())),
        ),
        _ => {
            let text = spec.text(value);
            return text_field(ui, &label, if text == "none" { "" } else { &text }, "none")
                .map(|text| spec.parse(&text).map_err(bad_input));
        }
    };
    changed.map(|value| spec.check(value).map_err(bad_input))
}

/// A row of a form. Says whether the value was changed.
pub fn number(ui: &mut Ui, [label, help]: [&str; 2], value: &mut f64, range: [f64; 2], unit: &'static str) -> bool {
    let label = ui.label(label).on_hover_text(help);
    let typed = number_field(ui, &label, *value, range, true, unit);
    ui.end_row();
    *value = typed.unwrap_or(*value);
    typed.is_some()
}

/// A row for a whole number that can be left open.
pub fn optional_number(ui: &mut Ui, label: &str, value: Option<f64>, default: f64, unit: &'static str) -> Option<f64> {
    let mut is_given = value.is_some();
    let given = value.unwrap_or(default);
    let label = ui.add(Checkbox::new(&mut is_given, label));
    let value = is_given.then(|| number_field(ui, &label, given, [1.0, 1000.0], true, unit).unwrap_or(given));
    ui.end_row();
    value
}

/// The field in the menu bar, which a shortcut gives the keyboard to.
pub fn search_field_id() -> egui::Id {
    egui::Id::unique("search")
}

/// One button for each option.
pub fn radio_buttons<C: Choice + PartialEq>(ui: &mut Ui, chosen: &mut C) {
    for &option in C::ALL {
        ui.radio_value(chosen, option, option.label());
    }
}
