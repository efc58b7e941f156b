//! The check-up's answer: why messages fail, a card for each action, and how far to trust it.

use egui::style::ScrollAnimation;
use egui::{Align, Button, Label, Layout, RichText, Ui};

use crate::study::interface::Workspace;
use crate::study::operator::checkup::{Action, CheckupReport, CheckupStudy};
use crate::study::registry;
use crate::study::sheet::Tone;
use crate::study::wording::figures::percent;
use crate::ui::command::{Command, MapCommand};
use crate::ui::kit::cards::{badge, card_button, fold, primary_button};
use crate::ui::kit::colours::Colours;
use crate::ui::kit::figures::{share_bar, stacked_bar};
use crate::ui::kit::text::{self, heading, hint, paragraph, strong};
use crate::ui::kit::theme::{self, GAP};
use crate::ui::kit::widgets::{dimmed, steady};
use crate::ui::model::map::area_around;
use crate::ui::view::View;

const GAIN_WIDTH: f32 = 62.0;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let Some((report, is_current)) = view.checkup() else {
        ui.add_space(GAP);
        match view.study_run().and_then(|run| run.answer.as_ref()) {
            Some(Err(cause)) => hint(ui, format!("No check-up: {cause}.")),
            _ if view.is_paused || view.study_run().is_some_and(|run| run.is_final) => hint(ui, "Stopped."),
            _ => hint(ui, "Finding out why messages fail…"),
        };
        return;
    };
    // The causes are settled before the first card comes, and cards are only added below, so none moves.
    dimmed(ui, is_current, |ui| {
        if let Some(shares) = report.loss_shares() {
            heading(ui, &shares.title);
            share_bar(ui, &shares.parts);
        }
        heading(ui, "What to do next");
        for (action, number) in report.actions.iter().zip(1..) {
            steady(ui, number, |ui| action_card(ui, view, action, number, is_current));
        }
        if !report.is_finished {
            unfinished(ui, view);
            return;
        }
        if report.actions.is_empty() {
            paragraph(ui, CheckupReport::NO_ACTION);
        }
        trust(ui, view, &report);
        ui.add_space(GAP);
        fold(ui, "What else was found", false, |ui| remarks(ui, view, &report));
    });
}

fn unfinished(ui: &mut Ui, view: View<'_>) {
    if !view.studies.is_settled::<CheckupStudy>() {
        hint(ui, "Looking for what would help…");
        return;
    }
    hint(ui, "The search was stopped before it was done.");
    if ui.button("Search again").clicked() {
        view.send(Command::StartStudy(registry::topic::<CheckupStudy>()));
    }
}

fn action_card(ui: &mut Ui, view: View<'_>, action: &Action, number: usize, is_current: bool) {
    let id = ui.scope_id().with("is open");
    let is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let card = card_button(ui, &format!("{number}. {}", action.title), is_open, |ui| {
        ui.horizontal_top(|ui| {
            badge(ui, number);
            ui.vertical(|ui| {
                ui.set_width(ui.available_width() - GAIN_WIDTH - GAP);
                ui.add(Label::new(strong(&action.title)).wrap());
                hint(ui, &action.summary);
            });
            ui.with_layout(Layout::top_down(Align::Max), |ui| gain(ui, action));
        });
        if is_open {
            details(ui, view, action, number, is_current);
        }
    });
    // An open card is taller, so its buttons may lie below the panel's edge.
    let just_opened = id.with("just opened");
    if ui.data_mut(|data| data.remove_temp(just_opened)).unwrap_or(false) {
        card.scroll_to_me_animation(None, ScrollAnimation::none());
    }
    if card.clicked() {
        ui.data_mut(|data| {
            data.insert_temp(id, !is_open);
            data.insert_temp(just_opened, !is_open);
        });
    }
}

fn gain(ui: &mut Ui, action: &Action) {
    let Some((amount, of_what)) = action.chief_gain() else { return };
    ui.add(Label::new(strong(amount).color(Colours::of(ui).good)).extend());
    ui.add(Label::new(RichText::new(of_what).size(text::SMALL).weak()).extend());
}

fn details(ui: &mut Ui, view: View<'_>, action: &Action, number: usize, is_current: bool) {
    ui.spacing_mut().item_spacing.y = GAP;
    ui.add_space(GAP / 2.0);
    paragraph(ui, action.effects(view.preferences.units));
    if let Some(assumptions) = &action.assumptions {
        hint(ui, assumptions);
    }
    ui.horizontal(|ui| {
        let label = if number == 1 { "Try".to_owned() } else { format!("Try 1 to {number}") };
        let help = "Makes the changes in the plan as one step to undo, and compares before and after.";
        if ui.add_enabled(is_current, primary_button(ui, &label)).on_hover_text(help).clicked() {
            view.send(Command::Try(action.proposal.clone()));
        }
        if let Some(area) = area_around(action.positions.iter().copied())
            && ui.button("Show").clicked()
        {
            view.send(Command::ShowArea(area));
        }
        if !action.commands.is_empty() && ui.add(Button::new("Commands")).clicked() {
            view.send(MapCommand::ShowCommands);
        }
    });
}

fn trust(ui: &mut Ui, view: View<'_>, report: &CheckupReport) {
    let Some(measured) = report.measured_share else { return };
    heading(ui, "How far to trust this");
    stacked_bar(ui, [(measured, theme::tone(Tone::Good))]);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let words = format!("{} of the traffic runs on measured links.", percent(measured));
        ui.label(RichText::new(words).size(text::DETAIL));
        if measured < 1.0 && ui.link(RichText::new("Measure more ›").font(text::medium(text::DETAIL))).clicked() {
            view.send(Command::Home(Workspace::Measure));
        }
    });
}

fn remarks(ui: &mut Ui, view: View<'_>, report: &CheckupReport) {
    for remark in report.remarks() {
        paragraph(ui, remark);
    }
    if !report.would_not_help.is_empty() {
        paragraph(ui, "These were tried, and are not worth the effort:");
    }
    for dead_end in &report.would_not_help {
        hint(ui, format!("{}: {} points.", dead_end.title, dead_end.gain.as_points()));
    }
    if ui.button("Tables").on_hover_text("Where each cause strikes, and what was observed.").clicked() {
        view.send(MapCommand::ShowTable(""));
    }
}
