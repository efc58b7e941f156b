//! The settings and the questions' options for other protocols and for moving nodes. A MeshCore plan
//! whose nodes stand still shows none of them.

use egui::{Slider, Ui};

use super::plan_settings::fold;
use crate::choice::Choice;
use crate::plan::{Key, Protocol, RadioKey, TrialKey};
use crate::ui::command::Command;
use crate::ui::state::State;
use crate::ui::widgets::{command_button, form, heading, hint, pick_choice, section};

/// A row of the radio's form.
pub fn radio_kind(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    let spec = RadioKey::Phy.spec();
    if plan.uses_radio_key(RadioKey::Phy) {
        let label = ui.label(spec.label).on_hover_text(spec.help);
        if let Some(phy) = pick_choice(ui, &label, Some(plan.radio.phy)) {
            state.edit("Change the kind of radio", |plan| plan.use_phy(phy));
        }
        ui.end_row();
    }
}

pub fn settings(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    let protocol = plan.trial.protocol;
    if protocol != Protocol::MeshCore {
        fold(ui, &format!("{} settings", protocol.label()), false, |ui| {
            section(ui, state, |plan| &mut plan.routing, &plan.routing, |key| plan.routing.uses(protocol, key));
        });
    }
    if protocol.is_manet() {
        fold(ui, "Link layer", false, |ui| {
            section(ui, state, |plan| &mut plan.mac, &plan.mac, |key| plan.mac.uses(key))
        });
    }
    if plan.has_motion() {
        fold(ui, "Mobility", false, |ui| section(ui, state, |plan| &mut plan.mobility, &plan.mobility, |_| true));
    }
}

pub fn protocol(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    form(ui, "protocol", |ui| section(ui, state, |plan| &mut plan.trial, &plan.trial, |key| key == TrialKey::Protocol));
    settings(ui, state);
}

pub fn routes(ui: &mut Ui, state: &mut State) {
    if state.selected_one().is_none() {
        hint(ui, "Select one node on the map.");
    }
    let mut seconds = state.cursor_s();
    let last = state.plan().trial.measured_s();
    let label = ui.label(format!("Time in trial {}", state.trial.number));
    if ui.add(Slider::new(&mut seconds, 0.0..=last).suffix(" s").max_decimals(3)).labelled_by(label.id).changed() {
        state.move_cursor(seconds);
    }
    hint(ui, "This is the cursor of Play a trial.");
}

pub fn tracks(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    heading(ui, "Tracks");
    form(ui, "tracks", |ui| {
        for node in plan.tracks.iter().filter_map(|track| plan.node(track.node)) {
            let name = node.name.chars().take(24).collect::<String>();
            if ui.selectable_label(state.selection.contains(&node.id), name).clicked() {
                state.send(Command::Select([node.id].into()));
            }
            if ui.button("Remove").clicked() {
                state.edit("Remove a track", |plan| plan.remove_track(node.id));
            }
            ui.end_row();
        }
    });
    command_button(ui, state, Command::LoadTracks);
    hint(
        ui,
        "A GPX track goes to the selected companion, or else to a new one. A trace's x and y start at the selected node, or else at the south-west corner of the nodes.",
    );
}
