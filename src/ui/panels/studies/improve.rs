//! The hand-made parts of the Improve workspace: variants, regions, and a tuning that edits have overtaken.

use std::collections::BTreeSet;

use egui::Ui;

use super::answer;
use crate::ui::command::{Command, LayerCommand, StudyCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::cards::fold;
use crate::ui::kit::icons;
use crate::ui::kit::widgets::{form, hint, steady, text_field};
use crate::ui::model::map::Tool;
use crate::ui::view::View;

/// A live study runs again by itself after an edit. Tuning offers to check its changes instead.
pub fn tuning_buttons(ui: &mut Ui, view: View<'_>) {
    if let Some((sheet, false)) = view.sheet()
        && view.study_run().is_some_and(|run| run.is_final)
        && sheet.proposal.as_ref().is_some_and(|proposal| !proposal.is_applied_in(&view.plan()))
    {
        command_button(ui, view, Command::RecheckTuning).on_hover_text("The plan has changed since this was found.");
    } else {
        answer::buttons(ui, view);
    }
}

pub fn baseline(ui: &mut Ui, view: View<'_>) {
    if view.baseline.is_none() {
        hint(ui, "Pin the plan as it is and then edit it, or compare with a variant.");
        command_button(ui, view, Command::PinBaseline);
    } else if ui.button("Unpin").on_hover_text("Forget the baseline").clicked() {
        view.send(LayerCommand::UnpinBaseline);
    }
    fold(ui, "Variants", false, |ui| variants(ui, view));
}

fn variants(ui: &mut Ui, view: View<'_>) {
    hint(ui, "A variant is a state of the plan, saved inside it.");
    let plan = view.plan();
    form(ui, "variants", |ui| {
        for variant in &plan.variants {
            ui.label(variant.name.chars().take(16).collect::<String>()).on_hover_text(&variant.name);
            ui.horizontal(|ui| {
                if ui.button("Compare with").clicked() {
                    view.send(LayerCommand::CompareWithVariant(variant.name.clone()));
                }
                if ui.button("Restore").clicked() {
                    let name = variant.name.clone();
                    view.try_edit("Restore a variant", move |plan| plan.restore_variant(&name));
                }
                if icons::button(ui, icons::CLOSE, "Drop it").clicked() {
                    let name = variant.name.clone();
                    view.try_edit("Drop a variant", move |plan| plan.drop_variant(&name));
                }
            });
            ui.end_row();
        }
        let label = ui.label("Keep this as");
        if let Some(name) = text_field(ui, &label, "", "a name").filter(|name| !name.trim().is_empty()) {
            view.try_edit("Keep a variant", move |plan| plan.keep_variant(name.trim()));
        }
    });
}

pub fn regions(ui: &mut Ui, view: View<'_>) {
    let nodes = view.results.links.iter().flat_map(|links| &links.network.nodes);
    let names: BTreeSet<&String> = nodes.flat_map(|node| &node.settings.member_of).collect();
    steady(ui, "draw", |ui| command_button(ui, view, Command::UseTool(Tool::Region)));
    form(ui, "regions", |ui| {
        let label = ui.label("Name of the next").on_hover_text("Give an existing name to add nodes to that region.");
        if let Some(name) = text_field(ui, &label, &view.studies.region_name, "automatic") {
            view.send(StudyCommand::SetRegionName(name.trim().to_owned()));
        }
        ui.end_row();
        for name in names {
            ui.label(name);
            if ui.button("Remove").clicked() {
                let name = name.clone();
                view.edit("Remove a region", move |plan| plan.remove_region(&name));
            }
            ui.end_row();
        }
    });
}
