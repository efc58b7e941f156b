//! The settings for other protocols and for moving nodes. A MeshCore plan
//! whose nodes stand still shows none of them.

use egui::Ui;

use super::plan_settings::fold;
use crate::choice::Choice;
use crate::plan::{Key, Protocol, RadioKey};
use crate::ui::controls::section;
use crate::ui::kit::widgets::pick_choice;
use crate::ui::view::View;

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

pub fn settings(ui: &mut Ui, view: View<'_>) {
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
