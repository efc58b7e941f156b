//! A study's answer: one sentence, its figures and a picture, with the buttons that act on it in the panel's foot.

use egui::{Align, Button, Id, Layout, RichText, Ui};

use crate::study::proposal::Proposal;
use crate::study::sheet::Sheet;
use crate::ui::command::{Command, MapCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::cards::primary_button;
use crate::ui::kit::chart;
use crate::ui::kit::figures::{share_bar, tiles};
use crate::ui::kit::text::{heading, hint, lead, paragraph};
use crate::ui::kit::theme::GAP;
use crate::ui::kit::widgets::{dimmed, fixed_height, steady};
use crate::ui::model::map::DockTab;
use crate::ui::view::View;

const CHART_HEIGHT: f32 = 210.0;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let Some(run) = view.study_run() else { return };
    match (view.sheet(), &run.answer) {
        (Some((sheet, is_current)), _) => picture(ui, &sheet, is_current),
        (None, Some(Err(cause))) => {
            paragraph(ui, RichText::new(format!("No answer: {cause}.")).color(ui.visuals().warn_fg_color));
        }
        (None, _) => {
            hint(ui, if run.is_final { "Stopped." } else { "Working…" });
        }
    }
}

fn details_id() -> Id {
    Id::unique("shows details")
}

pub fn shows_details(ui: &Ui) -> bool {
    ui.data(|data| data.get_temp(details_id())).unwrap_or(false)
}

/// The headline, then the figures, the shares and the first chart. The notes take the place of the last two on request.
pub fn picture(ui: &mut Ui, sheet: &Sheet, is_current: bool) {
    dimmed(ui, is_current, |ui| {
        lead(ui, sheet.headline.trim_end());
        ui.add_space(GAP / 2.0);
        if !sheet.figures.is_empty() {
            tiles(ui, &sheet.figures);
        }
        for caution in &sheet.cautions {
            paragraph(ui, RichText::new(caution).color(ui.visuals().warn_fg_color));
        }
        if shows_details(ui) || sheet.figures.is_empty() {
            for note in &sheet.notes {
                paragraph(ui, note);
            }
        }
        if let Some(shares) = &sheet.shares {
            heading(ui, &shares.title);
            share_bar(ui, &shares.parts);
        }
        if let Some(first) = sheet.charts.first() {
            heading(ui, first.title);
            fixed_height(ui, CHART_HEIGHT, |ui| chart::show(ui, first));
        }
    });
}

/// What acts on the answer, at the left of the foot.
pub fn buttons(ui: &mut Ui, view: View<'_>) {
    let Some((run, (sheet, is_current))) = view.study_run().zip(view.sheet()) else { return };
    if let Some(choice) = sheet.trial {
        command_button(ui, view, Command::OpenTrial(choice));
    } else if !run.is_final {
        hint(ui, "Sharpening…");
    } else if let Some(proposal) = &sheet.proposal {
        apply_button(ui, view, proposal, is_current);
    }
}

/// It shows the proposal's warnings under the pointer.
fn apply_button(ui: &mut Ui, view: View<'_>, proposal: &Proposal, is_current: bool) {
    if proposal.is_applied_in(&view.plan()) {
        hint(ui, "These changes are in the plan.");
        return;
    }
    let mut button = ui.add_enabled(is_current, primary_button(ui, Command::label_for(proposal)));
    // A proposal for thousands of nodes is too large to read through or copy in every frame.
    let warnings = if button.hovered() { proposal.warnings() } else { Vec::new() };
    if !warnings.is_empty() {
        button = button.on_hover_text(warnings.join("\n\n"));
    }
    if button.clicked() {
        view.send(Command::Apply(proposal.clone()));
    }
}

/// Details and Tables, at the right of the foot.
pub fn more(ui: &mut Ui, view: View<'_>, left: impl FnOnce(&mut Ui)) {
    let sheet = view.sheet().map(|(sheet, _)| sheet);
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let has_tables = sheet.as_ref().is_some_and(|sheet| sheet.titles().next().is_some());
        let is_open = view.dock == Some(DockTab::Answer);
        let tables = ui.add_enabled(has_tables, Button::selectable(is_open, "Tables").frame_when_inactive(true));
        if tables.on_hover_text("The answer's tables and charts, over the map.").clicked() {
            view.send(MapCommand::SetDock((!is_open).then_some(DockTab::Answer)));
        }
        let has_notes = sheet.is_some_and(|sheet| !sheet.notes.is_empty() && !sheet.figures.is_empty());
        let is_open = shows_details(ui);
        let details = ui.add_enabled(has_notes, Button::selectable(is_open, "Details").frame_when_inactive(true));
        if details.on_hover_text("How it was found, and what else it showed.").clicked() {
            ui.data_mut(|data| data.insert_temp(details_id(), !is_open));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| steady(ui, "buttons", left));
    });
}
