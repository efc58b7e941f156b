//! The check-up's answer: the causes as bars, and a card for each action.

use egui::{Button, Frame, ProgressBar, RichText, Ui};

use super::answer;
use crate::choice::Choice;
use crate::study::operator::checkup::{Action, CheckupReport};
use crate::study::wording::Named;
use crate::study::wording::figures::percent;
use crate::ui::command::{Command, NoticeCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::widgets::{dimmed, heading, hint, steady};
use crate::ui::model::map::area_around;
use crate::ui::view::View;

const BAR_SIZE: [f32; 2] = [90.0, 8.0];

pub fn show(ui: &mut Ui, view: View<'_>) {
    let report = view.sheet().and_then(|(sheet, is_current)| Some((sheet.details::<CheckupReport>()?, is_current)));
    let Some((report, is_current)) = report else { return answer::show(ui, view) };
    dimmed(ui, is_current, |ui| {
        // The causes are settled before the first card comes, and cards are only added below, so none moves.
        // Delivery is left to the status bar, whose figure rests on more trials.
        ui.label(RichText::new(report.main_cause()).size(15.0));
        causes(ui, &report);
        heading(ui, "What to do");
        for (action, number) in report.actions.iter().zip(1..) {
            steady(ui, number, |ui| card(ui, view, action, number, is_current));
        }
        if !report.is_finished {
            hint(ui, "Looking for what would help…");
        } else if report.actions.is_empty() {
            ui.label(CheckupReport::NO_ACTION);
        }
        if report.is_finished {
            ui.horizontal_wrapped(|ui| {
                if ui.button("Copy as text").on_hover_text("A few lines to paste into a chat.").clicked() {
                    ui.ctx().copy_text(report.brief());
                    view.send(NoticeCommand::Inform("Copied the check-up.".into()));
                }
                command_button(ui, view, Command::Report);
            });
        }
        for remark in report.remarks() {
            ui.label(remark);
        }
    });
}

fn causes(ui: &mut Ui, report: &CheckupReport) {
    let [width, height] = BAR_SIZE;
    for loss in report.losses.iter().filter(|loss| loss.is_worth_showing()) {
        ui.horizontal(|ui| {
            let bar = ui.add(ProgressBar::new(loss.share as f32).desired_width(width).desired_height(height));
            let label = ui.label(format!("{} {}", percent(loss.share), loss.cause.label()));
            bar.labelled_by(label.id);
        });
    }
}

fn card(ui: &mut Ui, view: View<'_>, action: &Action, number: usize, is_current: bool) {
    Frame::group(ui.style()).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.strong(format!("{number}. {}", action.title));
        ui.label(action.effects(view.preferences.units));
        ui.horizontal(|ui| {
            let label = if number == 1 { "Try".to_owned() } else { format!("Try 1 to {number}") };
            let help = "Makes the changes in the plan as one step to undo, and compares before and after.";
            if ui.add_enabled(is_current, Button::new(label)).on_hover_text(help).clicked() {
                view.send(Command::Try(action.proposal.clone()));
            }
            if !action.positions.is_empty() && ui.button("Show").clicked() {
                show_on_map(view, action);
            }
            if let Some(assumptions) = &action.assumptions {
                ui.weak("On assumed values").on_hover_text(assumptions);
            }
        });
    });
}

fn show_on_map(view: View<'_>, action: &Action) {
    let ids = Named::ids(&action.nodes);
    // A new site is not in the plan yet. And while the selection is what is being asked about, it must stay.
    let can_select = !view.studies.is_selection_only && ids.iter().all(|&id| view.plan().node(id).is_some());
    if can_select {
        view.send(Command::Reveal(ids.into_iter().collect()));
    } else if let Some(area) = area_around(action.positions.iter().copied()) {
        view.send(Command::ShowArea(area));
    }
}
