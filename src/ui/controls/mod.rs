//! Controls that send commands, which several panels share.

pub mod wires;

use egui::{Button, Response, Ui};

use super::command::{Command, LayerCommand, StudyCommand};
use super::kit::widgets::setting;
use super::model::layers::Layers;
use super::view::View;
use crate::plan::{Key, Node, NodeId, Plan, Section};
use crate::study::interface::{Study, StudyChoices};

/// A button for `command`, greyed out if it cannot be done.
pub fn command_button(ui: &mut Ui, view: View<'_>, command: impl Into<Command>) -> Response {
    let command = command.into();
    add_button(ui, view, Button::new(command.label()), command)
}

/// A button for `command` with a label of its own, and its shortcut if it has one.
pub fn menu_item(ui: &mut Ui, view: View<'_>, label: &str, command: Command) -> Response {
    let mut button = Button::new(label);
    if let Some(shortcut) = command.shortcut() {
        button = button.shortcut_text(ui.ctx().format_shortcut(&shortcut));
    }
    add_button(ui, view, button, command)
}

fn add_button(ui: &mut Ui, view: View<'_>, button: Button<'_>, command: Command) -> Response {
    let response = ui.add_enabled(view.can_do(&command), button);
    if response.clicked() {
        view.send(command);
    }
    response
}

/// What a click on a node's row in a list asks for.
pub fn row_click(ui: &Ui, row: &Response, node: NodeId) -> Option<Command> {
    if !row.clicked() {
        None
    } else if ui.input(|input| input.modifiers.shift || input.modifiers.command) {
        Some(Command::ToggleSelected(node))
    } else if row.double_clicked() {
        Some(Command::Reveal([node].into()))
    } else {
        Some(Command::SelectInView(node))
    }
}

/// Lets `controls` change a copy of the map's layers, and sends the copy if they did.
pub fn edit_layers(view: View<'_>, controls: impl FnOnce(&mut Layers)) {
    let mut layers = view.layers.clone();
    controls(&mut layers);
    if layers != view.layers {
        view.send(LayerCommand::Set(layers));
    }
}

/// Editors for the settings of one of the plan's sections that `is_shown`.
pub fn section<S: Section<Key: Send + Sync> + 'static>(
    ui: &mut Ui,
    view: View<'_>,
    of_plan: fn(&mut Plan) -> &mut S,
    current: &S,
    is_shown: impl Fn(S::Key) -> bool,
) {
    for &key in S::Key::ALL.iter().filter(|&&key| is_shown(key)) {
        match setting(ui, key.spec(), &current.get(key), None) {
            Some(Ok(value)) => {
                let label = format!("Change {}", key.spec().label.to_lowercase());
                view.edit(&label, move |plan| of_plan(plan).set(key, &value));
            }
            Some(Err(cause)) => view.report_problem(cause),
            None => {}
        }
        ui.end_row();
    }
}

/// Sends an edit that makes `change` to each of `nodes`.
pub fn edit_nodes(view: View<'_>, label: &str, nodes: &[&Node], change: impl Fn(&mut Node) + Send + Sync + 'static) {
    let ids: Vec<NodeId> = nodes.iter().map(|node| node.id).collect();
    view.edit(label, move |plan| {
        for &id in &ids {
            plan.change_node(id, &change);
        }
    });
}

/// Lets `controls` change a copy of the choices for the study `S`, and sends the copy if they did.
pub fn edit_choices<S: Study>(view: View<'_>, controls: impl FnOnce(&mut S::Choices)) {
    let before = view.studies.choices_of::<S>();
    let mut choices = before.clone();
    controls(&mut choices);
    if choices != before {
        view.send(StudyCommand::SetChoices(StudyChoices::new::<S>(choices)));
    }
}
