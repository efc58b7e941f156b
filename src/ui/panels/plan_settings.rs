//! The settings of the whole plan, the common ones open and the rest folded.

use egui::Ui;

use super::node_settings::{self, Target};
use crate::meshcore::Role;
use crate::plan::RadioKey;
use crate::radio::{PRESETS, Phy};
use crate::ui::controls::section;
use crate::ui::kit::cards;
use crate::ui::kit::widgets::{form, hint, pick, row_label, text_field};
use crate::ui::view::View;

pub fn fold(ui: &mut Ui, title: &str, is_open: bool, rows: impl FnOnce(&mut Ui)) {
    cards::fold(ui, title, is_open, |ui| form(ui, title, rows));
}

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    fold(ui, "Radio", true, |ui| {
        super::research_settings::radio_kind(ui, view);
        if plan.radio.phy == Phy::Lora {
            preset(ui, view);
        }
        section(ui, view, |plan| &mut plan.radio, &plan.radio, |key| key != RadioKey::Phy && plan.uses_radio_key(key));
    });
    fold(ui, "Traffic", false, |ui| {
        if !plan.messages.is_empty() {
            ui.label("Listed messages");
            ui.label(plan.messages.len().to_string());
            ui.end_row();
        }
        section(ui, view, |plan| &mut plan.traffic, &plan.traffic, |key| plan.uses_traffic_key(key));
    });
    fold(ui, "Links and propagation", false, |ui| {
        section(ui, view, |plan| &mut plan.links, &plan.links, |key| plan.links.uses(key))
    });
    for (title, role) in
        [("Repeater defaults", Role::Repeater), ("Companion defaults, and the handheld", Role::Companion)]
    {
        cards::fold(ui, title, false, |ui| node_settings::show(ui, view, &Target::Defaults(role)));
    }
    cards::fold(ui, "Profiles", false, |ui| profiles(ui, view));
    fold(ui, "Name and notes", false, |ui| {
        let label = ui.label("Plan name");
        if let Some(name) = text_field(ui, &label, &plan.name, "") {
            view.edit("Rename the plan", move |plan| plan.name = name.clone());
        }
        ui.end_row();
        let label = ui.label("Notes");
        if let Some(notes) = text_field(ui, &label, &plan.notes, "") {
            view.edit("Change the notes", move |plan| plan.notes = notes.clone());
        }
        ui.end_row();
    });
}

fn preset(ui: &mut Ui, view: View<'_>) {
    let label = row_label(ui, "Preset")
        .on_hover_text("Sets the four values below to those of a community, and its path hash size if it has one.");
    let current = view.plan().preset().map_or("Custom", |preset| preset.label);
    if let Some(preset) = pick(ui, &label, current, PRESETS.iter().map(|preset| (preset, preset.label.to_owned()))) {
        view.edit("Choose a preset", move |plan| plan.use_preset(preset));
    }
    ui.end_row();
}

fn profiles(ui: &mut Ui, view: View<'_>) {
    hint(ui, "A profile holds settings that several nodes share, such as one kind of solar build.");
    for name in view.plan().profiles.keys() {
        cards::fold(ui, name, false, |ui| {
            node_settings::show(ui, view, &Target::Profile(name));
            if ui.button("Delete the profile").clicked() {
                let name = name.clone();
                view.edit("Delete a profile", move |plan| plan.remove_profile(&name));
            }
        });
    }
    form(ui, "new profile", |ui| {
        let label = ui.label("New profile");
        if let Some(name) = text_field(ui, &label, "", "its name").filter(|name| !name.trim().is_empty()) {
            view.edit("Add a profile", move |plan| {
                plan.profiles.entry(name.trim().to_owned()).or_default();
            });
        }
    });
}
