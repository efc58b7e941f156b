//! What is chosen on each of the radio's pages, and the buttons that start its work.

use egui::{Button, Checkbox, TextEdit, Ui};

use crate::device::Secret;
use crate::text::count_of;
use crate::ui::command::{Command, RadioCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::cards::{fold, link_row};
use crate::ui::kit::text::hint;
use crate::ui::kit::widgets::{form, number, text_field};
use crate::ui::model::map::Tool;
use crate::ui::model::radio::{RadioChoices, RadioPage};
use crate::ui::model::studies::Page;
use crate::ui::view::View;

const PASSWORD_WIDTH: f32 = 130.0;

pub fn show(ui: &mut Ui, view: View<'_>, page: RadioPage) {
    let mut choices = view.radio.choices.clone();
    match page {
        RadioPage::Connect => connect(ui, view),
        RadioPage::Survey => survey(ui, view, &mut choices),
        RadioPage::Listen => listen(ui, view, &mut choices),
        RadioPage::Sample => sample(ui, view),
        RadioPage::Apply => apply(ui, view, &mut choices),
        RadioPage::History => history(ui, view, &mut choices),
    }
    if choices != view.radio.choices {
        view.send(RadioCommand::SetChoices(Box::new(choices)));
    }
}

fn text_row(ui: &mut Ui, label: &str, text: &mut String, placeholder: &str) {
    let label = ui.label(label);
    if let Some(typed) = text_field(ui, &label, text, placeholder) {
        *text = typed;
    }
    ui.end_row();
}

fn password_row(ui: &mut Ui, help: &str, is_enabled: bool, password: &mut Secret) {
    let label = ui.label("Password").on_hover_text(help);
    let mut text = password.reveal().to_owned();
    let field = TextEdit::singleline(&mut text).password(true).hint_text("if needed");
    let size = [PASSWORD_WIDTH, ui.spacing().interact_size.y];
    ui.add_enabled_ui(is_enabled, |ui| ui.add_sized(size, field))
        .inner
        .labelled_by(label.id)
        .on_disabled_hover_text(help);
    *password = Secret::new(text);
    ui.end_row();
}

/// Says which radio will be used, and leads to the page that chooses it.
fn radio_row(ui: &mut Ui, view: View<'_>) {
    let address = Some(view.preferences.radio.as_str()).filter(|address| !address.is_empty());
    if link_row(ui, "Radio", address.unwrap_or("Choose one first")).clicked() {
        view.send(Command::Ask(Page::Radio(RadioPage::Connect)));
    }
}

fn selection_and_password(ui: &mut Ui, view: View<'_>, choices: &mut RadioChoices) {
    let help = "It goes only to the selected repeaters, and is not saved. They remember your radio as an admin.";
    let label = format!("Only the selected repeaters ({})", view.selection.len());
    ui.add(Checkbox::new(&mut choices.is_selection_only, label));
    form(ui, "password", |ui| password_row(ui, help, choices.is_selection_only, &mut choices.repeater_password));
}

fn connect(ui: &mut Ui, view: View<'_>) {
    let mut address = view.preferences.radio.clone();
    form(ui, "address", |ui| text_row(ui, "Port or address", &mut address, "tcp://192.168.1.40"));
    if address != view.preferences.radio {
        view.send(RadioCommand::SetAddress(address));
    }
    ui.horizontal_wrapped(|ui| {
        command_button(ui, view, RadioCommand::FindPorts);
        command_button(ui, view, RadioCommand::FindBluetooth);
    });
}

/// The list comes with an answer, so it stands below the buttons.
pub fn ports(ui: &mut Ui, view: View<'_>) {
    let Some(ports) = &view.radio.ports else { return };
    if ports.is_empty() {
        hint(ui, "No port was found. Plug the radio in with a cable that carries data.");
    }
    for port in ports {
        if link_row(ui, &port.address, &port.description).clicked() {
            view.send(RadioCommand::SetAddress(port.address.clone()));
            view.send(RadioCommand::Connect);
        }
    }
}

fn survey(ui: &mut Ui, view: View<'_>, choices: &mut RadioChoices) {
    radio_row(ui, view);
    fold(ui, "Options", false, |ui| {
        form(ui, "survey", |ui| {
            let help = "How many to choose. Those whose unmeasured links carry most come first.";
            number(ui, ["Repeaters", help], &mut choices.count, [1.0, 500.0], "");
            let help = "It stops after this much airtime, and the next survey goes on from there.";
            number(ui, ["Airtime budget", help], &mut choices.budget_s, [1.0, 3600.0], "s");
        });
        ui.checkbox(&mut choices.reads_settings, "Also read the settings, as an admin");
        ui.checkbox(&mut choices.is_afresh, "Begin again, even after a stop");
        selection_and_password(ui, view, choices);
    });
}

fn listen(ui: &mut Ui, view: View<'_>, choices: &mut RadioChoices) {
    ui.horizontal(|ui| {
        ui.radio_value(&mut choices.uses_broker, false, "My radio");
        ui.radio_value(&mut choices.uses_broker, true, "An MQTT broker");
    });
    if !choices.uses_broker {
        return radio_row(ui, view);
    }
    form(ui, "broker", |ui| {
        text_row(ui, "Broker", &mut choices.broker, "mqtts://me@host");
        text_row(ui, "Topic", &mut choices.topic, "all packets");
        password_row(ui, "That of your account on the broker. It is not saved.", true, &mut choices.broker_password);
    });
}

fn sample(ui: &mut Ui, view: View<'_>) {
    radio_row(ui, view);
    let samples = count_of(view.plan().drive_samples.len(), "sample");
    hint(
        ui,
        format!("Put the handheld's pin where you stand. A sample transmits one short packet. The plan has {samples}."),
    );
    ui.horizontal_wrapped(|ui| {
        if ui.add(Button::new("Place the pin").selected(view.tool == Tool::Handheld)).clicked() {
            view.send(Command::UseTool(Tool::Handheld));
        }
        command_button(ui, view, Command::Import);
    });
}

fn apply(ui: &mut Ui, view: View<'_>, choices: &mut RadioChoices) {
    radio_row(ui, view);
    let sentence = match (&view.baseline, view.mesh_as_it_is()) {
        (Some(_), _) => "The changes are those since you pinned the baseline.",
        (None, Some(_)) => "The changes are those since you applied the first proposal.",
        (None, None) => "First apply a proposal to the plan, or pin a baseline and edit the plan.",
    };
    hint(ui, sentence);
    fold(ui, "Options", false, |ui| {
        form(ui, "apply", |ui| {
            let help = "Reading the present values stops after this much airtime.";
            number(ui, ["Airtime budget", help], &mut choices.budget_s, [1.0, 3600.0], "s");
        });
        selection_and_password(ui, view, choices);
    });
}

fn history(ui: &mut Ui, view: View<'_>, choices: &mut RadioChoices) {
    form(ui, "history", |ui| {
        text_row(ui, "Changed at, UTC", &mut choices.changed, "the last change");
        number(ui, ["Days", "How far to look on each side of the change."], &mut choices.days, [1.0, 45.0], "");
        text_row(ui, "Radio or broker", &mut choices.source, "the most used");
    });
    if view.mesh_as_it_is().is_none() {
        hint(ui, "With a baseline pinned, the predicted change is shown too.");
    }
}
