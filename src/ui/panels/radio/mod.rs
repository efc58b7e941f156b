//! The pages that talk to a radio. Each has its options, its buttons, what is going on, and the answer.
//!
//! Whatever transmits much is first described, and is started by a second button, in the foot.

mod options;

use egui::{Label, RichText, Ui};

use super::page;
use super::studies::answer;
use crate::choice::Choice;
use crate::plan::one_line;
use crate::text::count_of;
use crate::ui::command::{Command, RadioCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::cards::{card, primary_button};
use crate::ui::kit::text::{DETAIL, hint, paragraph, strong};
use crate::ui::kit::theme::GAP;
use crate::ui::kit::widgets::steady;
use crate::ui::model::radio::{Offer, RadioPage};
use crate::ui::model::studies::Page;
use crate::ui::view::View;

pub fn show(ui: &mut Ui, view: View<'_>, open: RadioPage) {
    page::foot(ui, |ui| answer::more(ui, view, |ui| foot_button(ui, view, open)));
    page::body(ui, |ui| {
        page::header(ui, view, Page::Radio(open));
        steady(ui, "options", |ui| options::show(ui, view, open));
        steady(ui, "start", |ui| start_buttons(ui, view, open));
        steady(ui, "status", |ui| status(ui, view, open));
        steady(ui, "messages", |ui| messages(ui, view));
        steady(ui, "answer", |ui| {
            match view.radio.answers.get(&open) {
                Some(Ok(sheet)) => answer::picture(ui, sheet, true),
                Some(Err(cause)) => {
                    paragraph(
                        ui,
                        RichText::new(format!("That did not work: {cause}.")).color(ui.visuals().warn_fg_color),
                    );
                }
                None => {}
            }
            if open == RadioPage::Connect {
                options::ports(ui, view);
            }
        });
    });
}

fn primary(ui: &mut Ui, view: View<'_>, label: &str, command: RadioCommand) {
    let command = Command::Radio(command);
    if ui.add_enabled(view.can_do(&command), primary_button(ui, label)).clicked() {
        view.send(command);
    }
}

fn start_buttons(ui: &mut Ui, view: View<'_>, open: RadioPage) {
    let (first, second) = match open {
        RadioPage::Connect => (RadioCommand::Connect, Some(RadioCommand::ImportContacts)),
        RadioPage::Survey => (RadioCommand::PlanSurvey, None),
        RadioPage::Listen => (RadioCommand::Listen, None),
        RadioPage::Sample => (RadioCommand::Sample, None),
        RadioPage::Apply => (RadioCommand::ShowChanges, Some(RadioCommand::ShowUndo)),
        RadioPage::History => (RadioCommand::CompareHistory, None),
    };
    ui.add_space(GAP / 2.0);
    ui.horizontal_wrapped(|ui| {
        if offer_label(view, open).is_some() {
            command_button(ui, view, first);
        } else {
            primary(ui, view, first.label(), first);
        }
        if let Some(second) = second {
            command_button(ui, view, second);
        }
    });
}

/// One line, which is there even while it is empty.
fn status(ui: &mut Ui, view: View<'_>, open: RadioPage) {
    let text = match &view.radio.running {
        Some((page, step)) if *page == open => step.clone(),
        Some((page, _)) => format!("\"{}\" is at work. Stop that first.", page.label()),
        None => String::new(),
    };
    ui.add(Label::new(RichText::new(text).size(DETAIL).weak()).truncate());
}

fn messages(ui: &mut Ui, view: View<'_>) {
    if view.radio.messages.is_empty() {
        return;
    }
    card(ui, |ui| {
        ui.label(strong(format!("{} from your radio", count_of(view.radio.messages.len(), "message"))));
        hint(ui, "They are saved nowhere, and your phone will not get them.");
        for message in &view.radio.messages {
            let line = one_line(&format!("{}: {}", message.sender_text(), message.text.reveal()));
            ui.add(Label::new(line).wrap().selectable(true));
        }
        command_button(ui, view, RadioCommand::DismissMessages);
    });
}

/// What accepting this page's offer would do.
fn offer_label(view: View<'_>, open: RadioPage) -> Option<String> {
    Some(match (open, view.radio.offer(&view.plan())?) {
        (RadioPage::Survey, Offer::Survey(..)) => "Start the survey".into(),
        (RadioPage::Apply, Offer::Changes(changes, _)) if changes.is_read => {
            format!("Send to {}", count_of(changes.ready().count(), "repeater"))
        }
        (RadioPage::Apply, Offer::Changes(..)) => "Read the repeaters".into(),
        (RadioPage::Apply, Offer::Undo(_)) => "Send the old values".into(),
        _ => return None,
    })
}

/// Each has an id of its own, so that a click which began on one cannot end on the next.
fn foot_button(ui: &mut Ui, view: View<'_>, open: RadioPage) {
    if view.radio.running.is_some() {
        steady(ui, "stop", |ui| command_button(ui, view, RadioCommand::Stop));
    } else if let Some(label) = offer_label(view, open) {
        steady(ui, &label, |ui| primary(ui, view, &label, RadioCommand::Accept));
    } else if open == RadioPage::Listen && view.radio.heard.is_some() {
        steady(ui, "enter", |ui| primary(ui, view, RadioCommand::EnterHeard.label(), RadioCommand::EnterHeard));
    }
}
