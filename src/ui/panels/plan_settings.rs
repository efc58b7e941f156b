//! The settings of the whole plan, the common ones open and the rest folded.

use egui::{CollapsingHeader, Ui};

use super::node_settings::{self, Target};
use crate::meshcore::Role;
use crate::plan::RadioKey;
use crate::radio::{PRESETS, Phy};
use crate::ui::state::State;
use crate::ui::widgets::{form, hint, pick, section, text_field};

pub fn fold(ui: &mut Ui, title: &str, is_open: bool, rows: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(title).default_open(is_open).show_unindented(ui, |ui| form(ui, title, rows));
}

pub fn show(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    fold(ui, "Radio", true, |ui| {
        super::routing::radio_kind(ui, state);
        if plan.radio.phy == Phy::Lora {
            preset(ui, state);
        }
        section(ui, state, |plan| &mut plan.radio, &plan.radio, |key| key != RadioKey::Phy && plan.uses_radio_key(key));
    });
    super::routing::settings(ui, state);
    fold(ui, "Traffic", true, |ui| {
        if !plan.messages.is_empty() {
            ui.label("Listed messages");
            ui.label(plan.messages.len().to_string());
            ui.end_row();
        }
        section(ui, state, |plan| &mut plan.traffic, &plan.traffic, |key| plan.uses_traffic_key(key));
    });
    fold(ui, "Links and propagation", false, |ui| {
        section(ui, state, |plan| &mut plan.links, &plan.links, |key| plan.links.uses(key))
    });
    for (title, role) in
        [("Repeater defaults", Role::Repeater), ("Companion defaults, and the handheld", Role::Companion)]
    {
        ui.collapsing(title, |ui| node_settings::show(ui, state, &Target::Defaults(role)));
    }
    ui.collapsing("Profiles", |ui| profiles(ui, state));
    ui.collapsing("Wires", |ui| super::wires::defaults(ui, state));
    fold(ui, "Channel", false, |ui| {
        section(ui, state, |plan| &mut plan.channel, &plan.channel, |key| plan.channel.uses(key))
    });
    fold(ui, "Trial", false, |ui| section(ui, state, |plan| &mut plan.trial, &plan.trial, |_| true));
    fold(ui, "Name and notes", false, |ui| {
        let label = ui.label("Plan name");
        if let Some(name) = text_field(ui, &label, &plan.name, "") {
            state.edit("Rename the plan", |plan| plan.name = name);
        }
        ui.end_row();
        let label = ui.label("Notes");
        if let Some(notes) = text_field(ui, &label, &plan.notes, "") {
            state.edit("Change the notes", |plan| plan.notes = notes);
        }
        ui.end_row();
    });
}

fn preset(ui: &mut Ui, state: &mut State) {
    let label = ui
        .label("Preset")
        .on_hover_text("Sets the four values below to those of a community, and its path hash size if it has one.");
    let current = state.plan().preset().map_or("Custom", |preset| preset.label);
    if let Some(preset) = pick(ui, &label, current, PRESETS.iter().map(|preset| (preset, preset.label.to_owned()))) {
        state.edit("Choose a preset", |plan| plan.use_preset(preset));
    }
    ui.end_row();
}

fn profiles(ui: &mut Ui, state: &mut State) {
    hint(ui, "A profile holds settings that several nodes share, such as one kind of solar build.");
    for name in state.plan().profiles.keys() {
        ui.collapsing(name, |ui| {
            node_settings::show(ui, state, &Target::Profile(name));
            if ui.button("Delete the profile").clicked() {
                state.edit("Delete a profile", |plan| plan.remove_profile(name));
            }
        });
    }
    form(ui, "new profile", |ui| {
        let label = ui.label("New profile");
        if let Some(name) = text_field(ui, &label, "", "its name").filter(|name| !name.trim().is_empty()) {
            state.edit("Add a profile", |plan| _ = plan.profiles.entry(name.trim().to_owned()).or_default());
        }
    });
}
