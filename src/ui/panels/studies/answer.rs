//! A study's answer in sentences, under the buttons that act on it.

use egui::{Button, RichText, Ui};

use crate::study::proposal::Proposal;
use crate::study::sheet::Sheet;
use crate::ui::command::Command;
use crate::ui::controls::command_button;
use crate::ui::kit::widgets::{ROW_HEIGHT, dimmed, hint, steady};
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let Some(run) = view.study_run() else { return };
    match (view.sheet(), &run.answer) {
        (Some((sheet, is_current)), _) => {
            action_row(ui, |ui| {
                if let Some(choice) = sheet.trial {
                    command_button(ui, view, Command::OpenTrial(choice));
                }
                if !run.is_final {
                    hint(ui, "Sharpening…");
                } else if let Some(proposal) = &sheet.proposal {
                    proposal_buttons(ui, view, &sheet, proposal, is_current);
                }
            });
            sentences(ui, &sheet, is_current);
        }
        (None, Some(Err(cause))) => {
            ui.colored_label(ui.visuals().warn_fg_color, format!("No answer: {cause}."));
        }
        (None, _) => {
            hint(ui, if run.is_final { "Stopped." } else { "Working…" });
        }
    }
}

/// The line above the sentences. It is there even while it is empty, and sentences of any length leave it in place.
pub fn action_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    steady(ui, "actions", |ui| {
        ui.set_min_height(ROW_HEIGHT);
        ui.horizontal_wrapped(contents);
    });
}

pub fn sentences(ui: &mut Ui, sheet: &Sheet, is_current: bool) {
    dimmed(ui, is_current, |ui| {
        ui.label(RichText::new(sheet.headline.trim_end()).size(15.0));
        for note in &sheet.notes {
            ui.label(note);
        }
    });
}

/// It shows the proposal's warnings under the pointer.
fn apply_button(ui: &mut Ui, view: View<'_>, label: &str, proposal: &Proposal, is_current: bool) {
    let mut button = ui.add_enabled(is_current, Button::new(label));
    // A proposal for thousands of nodes is too large to read through or copy in every frame.
    let warnings = if button.hovered() { proposal.warnings() } else { Vec::new() };
    if !warnings.is_empty() {
        button = button.on_hover_text(warnings.join("\n\n"));
    }
    if button.clicked() {
        view.send(Command::Apply(proposal.clone()));
    }
}

fn proposal_buttons(ui: &mut Ui, view: View<'_>, sheet: &Sheet, proposal: &Proposal, is_current: bool) {
    if proposal.is_applied_in(&view.plan()) {
        hint(ui, "These changes are in the plan.");
    } else {
        apply_button(ui, view, Command::label_for(proposal), proposal, is_current);
    }
    if sheet.tables.iter().any(|table| table.holds_commands) {
        command_button(ui, view, Command::Report)
            .on_hover_text("A page with each repeater's commands, to send to the group.");
    }
}
