//! The settings that an operator has no need of: other protocols, the channel model, trials, wires and movement.

use egui::Ui;

use super::node_settings::{self, Target};
use super::plan_settings::fold;
use crate::choice::Choice;
use crate::plan::{Key, Protocol, RadioKey};
use crate::ui::controls::{section, wires};
use crate::ui::kit::cards;
use crate::ui::kit::widgets::{hint, pick_choice};
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    fold(ui, "Trial", true, |ui| section(ui, view, |plan| &mut plan.trial, &plan.trial, |_| true));
    of_protocol(ui, view);
    fold(ui, "Channel", false, |ui| {
        section(ui, view, |plan| &mut plan.channel, &plan.channel, |key| plan.channel.uses(key))
    });
    cards::fold(ui, "Wires", false, |ui| wires::defaults(ui, view));
    cards::fold(ui, "Movement of the selected nodes", false, |ui| {
        let nodes: Vec<_> = view.selection.iter().filter_map(|&id| plan.node(id)).collect();
        if nodes.is_empty() {
            hint(ui, "Select some on the map.");
        } else {
            node_settings::movement(ui, view, &Target::Nodes(&nodes));
        }
    });
    cards::fold(ui, "Movement of companions", false, |ui| {
        node_settings::movement(ui, view, &Target::Defaults(crate::meshcore::Role::Companion));
    });
}

/// A row of the radio's form.
pub fn radio_kind(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let spec = RadioKey::Phy.spec();
    if plan.uses_radio_key(RadioKey::Phy) {
        let label = ui.label(spec.label).on_hover_text(spec.help);
        if let Some(phy) = pick_choice(ui, &label, Some(plan.radio.phy)) {
            view.edit("Change the kind of radio", move |plan| plan.use_phy(phy));
        }
        ui.end_row();
    }
}

/// A MeshCore plan whose nodes stand still has none.
pub fn of_protocol(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let protocol = plan.trial.protocol;
    if protocol != Protocol::MeshCore {
        fold(ui, &format!("{} settings", protocol.label()), false, |ui| {
            section(ui, view, |plan| &mut plan.routing, &plan.routing, |key| plan.routing.uses(protocol, key));
        });
    }
    if protocol.is_manet() {
        fold(ui, "Link layer", false, |ui| {
            section(ui, view, |plan| &mut plan.mac, &plan.mac, |key| plan.mac.uses(key))
        });
    }
    if plan.has_motion() {
        fold(ui, "Mobility", false, |ui| section(ui, view, |plan| &mut plan.mobility, &plan.mobility, |_| true));
    }
}
