//! Small controls that several panels share.

use std::hash::Hash;

use egui::{Button, Checkbox, ComboBox, DragValue, Grid, Label, Response, RichText, TextEdit, Ui};

use super::command::Command;
use super::measures::Measures;
use super::state::State;
use crate::choice::Choice;
use crate::plan::{Key, Kind, Plan, Section, Spec, Value};
use crate::units::parse_quantity;

const FIELD_WIDTH: f32 = 118.0;
const STALE_OPACITY: f32 = 0.45;

/// A button or menu item for `command`, greyed out if it cannot be done.
pub fn command_button(ui: &mut Ui, state: &mut State, command: Command) -> Response {
    labelled_command(ui, state, command.label(), command, false)
}

pub fn labelled_command(
    ui: &mut Ui,
    state: &mut State,
    label: &str,
    command: Command,
    shows_shortcut: bool,
) -> Response {
    let shortcut = command.shortcut().filter(|_| shows_shortcut).map(|shortcut| ui.ctx().format_shortcut(&shortcut));
    let response =
        ui.add_enabled(state.can_do(&command), shortcut.into_iter().fold(Button::new(label), Button::shortcut_text));
    if response.clicked() {
        state.send(command);
    }
    response
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.label(RichText::new(text).strong().size(14.0));
}

pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(RichText::new(text).weak()).wrap())
}

/// An answer that describes an earlier plan is dimmed.
pub fn dimmed<T>(ui: &mut Ui, is_current: bool, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let dim = |ui: &mut Ui| {
        ui.multiply_opacity(if is_current { 1.0 } else { STALE_OPACITY });
        contents(ui)
    };
    ui.scope(dim).inner
}

pub fn form(ui: &mut Ui, id: impl Hash + std::fmt::Debug, rows: impl FnOnce(&mut Ui)) {
    // With an id of its own, its fields keep their focus when an answer appears above it.
    let steady = egui::UiBuilder::new().scope_id(ui.scope_id().with(&id));
    ui.scope_builder(steady, |ui| Grid::new(id).num_columns(3).min_col_width(0.0).spacing([8.0, 4.0]).show(ui, rows));
}

/// A drop-down list, named by `label`. Returns what was picked.
pub fn pick<T>(
    ui: &mut Ui,
    label: &Response,
    shown: &str,
    options: impl IntoIterator<Item = (T, String)>,
) -> Option<T> {
    let list = ComboBox::from_id_salt(label.id).selected_text(shown).width(FIELD_WIDTH).height(420.0).truncate();
    let picked = ui.scope(|ui| {
        ui.set_max_width(FIELD_WIDTH + 44.0);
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
    let width = FIELD_WIDTH + if current.len() > 16 { 56.0 } else { 10.0 };
    let response = ui
        .add_sized([width, ui.spacing().interact_size.y], TextEdit::singleline(&mut text).id(id).hint_text(placeholder))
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
    let (shown_unit, factor) = Measures::of(ui.ctx()).shown(unit);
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
    let response = ui.add(field).labelled_by(label.id);
    let number = if whole { number.round() } else { (number * 1e4).round() / 1e4 };
    (response.changed() && (number - value).abs() >= 1e-4).then_some(number)
}

/// A setting's label and editor, as two cells of a [`form`]. `effective` is what an unset number works out to.
pub fn setting(ui: &mut Ui, spec: &Spec, value: &Value, effective: Option<f64>) -> Option<Result<Value, String>> {
    let label = ui.label(spec.label).on_hover_text(format!("{}\n\n{}: {}", spec.help, spec.key, spec.kind));
    let changed = match (spec.kind, value) {
        (Kind::Flag, Value::Flag(flag)) => {
            let mut flag = *flag;
            ui.add(Checkbox::without_text(&mut flag)).labelled_by(label.id).changed().then_some(Value::Flag(flag))
        }
        (Kind::Number { min, max, whole, unit, unset }, Value::Number(number)) => {
            let row = ui.horizontal(|ui| {
                let typed = number_field(ui, &label, *number, [min, max], whole, unit).map(Value::Number);
                typed.or(unset.and_then(|meaning| {
                    ui.small_button("unset")
                        .on_hover_text(format!("Go back to {meaning}"))
                        .clicked()
                        .then_some(Value::Unset)
                }))
            });
            row.inner
        }
        (Kind::Number { min, max, unit, unset, .. }, _) => {
            let text = unset.unwrap_or_default().trim_start_matches("the ");
            let button =
                ui.button(effective.map_or_else(|| text.to_owned(), |number| format!("{text}, {number:.0} {unit}")));
            button
                .on_hover_text("Click to give a value")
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
                .map(|text| spec.parse(&text));
        }
    };
    changed.map(|value| spec.check(value))
}

/// Editors for the settings of one of the plan's sections that `is_shown`.
pub fn section<S: Section>(
    ui: &mut Ui,
    state: &mut State,
    of_plan: fn(&mut Plan) -> &mut S,
    current: &S,
    is_shown: impl Fn(S::Key) -> bool,
) {
    for &key in S::Key::ALL.iter().filter(|&&key| is_shown(key)) {
        match setting(ui, key.spec(), &current.get(key), None) {
            Some(Ok(value)) => state
                .edit(&format!("Change {}", key.spec().label.to_lowercase()), |plan| of_plan(plan).set(key, &value)),
            Some(Err(cause)) => state.complain(cause),
            None => {}
        }
        ui.end_row();
    }
}

/// A row of a form. Says whether the value was changed.
pub fn number(ui: &mut Ui, [label, help]: [&str; 2], value: &mut f64, range: [f64; 2], unit: &'static str) -> bool {
    let label = ui.label(label).on_hover_text(help);
    let typed = number_field(ui, &label, *value, range, true, unit);
    ui.end_row();
    typed.map(|typed| *value = typed).is_some()
}

/// A row for a whole number that can be left open.
pub fn optional_number(ui: &mut Ui, label: &str, value: Option<f64>, usual: f64, unit: &'static str) -> Option<f64> {
    let mut is_given = value.is_some();
    let given = value.unwrap_or(usual);
    let label = ui.add(Checkbox::new(&mut is_given, label));
    let value = is_given.then(|| number_field(ui, &label, given, [1.0, 1000.0], true, unit).unwrap_or(given));
    ui.end_row();
    value
}

pub fn optional_count(ui: &mut Ui, label: &str, count: &mut Option<usize>, usual: usize) {
    *count = optional_number(ui, label, count.map(|count| count as f64), usual as f64, "").map(|count| count as usize);
}
