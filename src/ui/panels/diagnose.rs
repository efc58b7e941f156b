//! The options of the Diagnose workspace, and the story of what is picked in the timeline.

use egui::{Button, Label, RichText, ScrollArea, Ui};

use crate::choice::Choice;
use crate::export::TrialFile;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::playback::{Picked, Playback};
use crate::ui::state::State;
use crate::ui::widgets::{command_button, dimmed, form, heading, hint, number_field};

/// Takes the two ends from the selection: two clicks one after the other, or two nodes selected at once.
pub fn pair(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    let questions = &mut state.questions;
    if questions.paired_selection != state.selection {
        let pair = &mut questions.pair;
        let selection = &state.selection;
        match selection.len() {
            1 if pair.len() == 2 => pair.clear(),
            2 => pair.retain(|id| selection.contains(id)),
            _ => {}
        }
        let new: Vec<_> = selection.iter().copied().filter(|id| selection.len() <= 2 && !pair.contains(id)).collect();
        pair.extend(new);
        questions.paired_selection = selection.clone();
    }
    let name = |end: usize| questions.pair.get(end).and_then(|&id| plan.node(id)).map(|node| node.name.clone());
    match [name(0), name(1)] {
        [None, _] => drop(ui.strong("Click the sender, on the map or in the list.")),
        [Some(from), None] => drop(ui.strong(format!("From {from}. Now click the addressee."))),
        _ => {
            ui.horizontal(|ui| {
                if icons::tab(ui, icons::SWAP, "The other way", false, true).clicked() {
                    questions.pair.reverse();
                }
                hint(ui, "Or click another sender.");
            });
        }
    }
}

fn picked(ui: &mut Ui, playback: &Playback) {
    let trial = &playback.trial;
    let log = &playback.trial.log;
    let facts = match playback.picked {
        None => return,
        Some(Picked::Frame(serial)) => {
            let frame = &log.frames[serial as usize];
            let lost = log.receptions_of(frame).iter().filter(|traced| traced.outcome.is_loss()).count();
            ui.label(RichText::new(format!("{} sends", trial.name_of(frame.air.sender))).size(15.0));
            ui.label(format!("Decoded by {}, and lost at {lost}.", frame.receptions.len() - lost));
            trial.describe_frame(frame)
        }
        Some(Picked::Reception(index)) => {
            let traced = &log.receptions[index as usize];
            let [from, to] =
                [log.frame_of(traced).air.sender, traced.reception.listener].map(|node| trial.name_of(node));
            ui.label(RichText::new(format!("{from} to {to}: {}", traced.outcome.label().to_lowercase())).size(15.0));
            ui.label(traced.outcome.explanation());
            trial.describe_reception(traced)
        }
    };
    for (name, text) in facts {
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(egui::vec2(72.0, 0.0), *ui.layout(), |ui| {
                (ui.set_min_width(72.0), ui.weak(name))
            });
            let text = if name == "Bytes" { RichText::new(text).monospace().size(10.5) } else { RichText::new(text) };
            ui.add(Label::new(text).wrap().selectable(true));
        });
    }
    ui.separator();
}

fn messages(ui: &mut Ui, playback: &mut Playback) {
    let trial = playback.trial.clone();
    let count = playback.trial.log.messages.len();
    ui.horizontal(|ui| {
        heading(ui, "Follow");
        if ui.selectable_label(playback.message.is_none(), "Everything").clicked() {
            playback.follow(None);
        }
    });
    ui.spacing_mut().item_spacing.y = 1.0;
    ScrollArea::vertical().id_salt("messages").max_height(220.0).auto_shrink([false, true]).show_rows(
        ui,
        ui.spacing().interact_size.y,
        count,
        |ui, rows| {
            for index in rows.start as u32..rows.end as u32 {
                let text = format!(
                    "{:.0} s  {}",
                    trial.clock(trial.log.messages[index as usize].at),
                    trial.describe_message(index)
                );
                if ui.add(Button::selectable(playback.message == Some(index), text).truncate()).clicked() {
                    playback.follow(Some(index));
                }
            }
        },
    );
}

pub fn trial(ui: &mut Ui, state: &mut State) {
    let is_current = state
        .playback
        .as_ref()
        .is_some_and(|playback| state.is_current(&playback.trial.network) && playback.trial.choice == state.trial);
    if let Some(playback) = &state.playback {
        dimmed(ui, is_current, |ui| picked(ui, playback));
    }
    form(ui, "trial", |ui| {
        let label = ui.label("Trial number").on_hover_text("Each has other messages and other luck.");
        state.trial.number = number_field(ui, &label, state.trial.number as f64, [0.0, 1e6], true, "")
            .map_or(state.trial.number, |number| number as u64);
        if state.trial.between.is_some() && ui.button("Without the added message").clicked() {
            state.trial.between = None;
        }
    });
    let Some(playback) = &mut state.playback else { return };
    if let Some(message) = playback.message {
        let log = &playback.trial.log;
        let readers = log.deliveries.iter().filter(|delivery| delivery.0 == message).count();
        let fate = match log.messages[message as usize].kind {
            crate::sim::MessageKind::Channel => format!("read by {readers}"),
            _ if log.confirmations.iter().any(|confirmation| confirmation.0 == message) => "confirmed".into(),
            _ if readers > 0 && playback.trial.network.plan.trial.protocol.is_manet() => "arrived".into(),
            _ if readers > 0 => "arrived, but was never confirmed".into(),
            crate::sim::MessageKind::Direct { .. } => "never arrived".into(),
            _ => "sent".into(),
        };
        ui.label(format!(
            "{}: {fate}, in {}.",
            playback.trial.describe_message(message),
            crate::text::count_of(log.frames_of(message).count(), "frame")
        ));
    }
    if playback.trial.log.is_cut_short {
        ui.colored_label(
            ui.visuals().warn_fg_color,
            "This trial has more events than are kept, so its end is missing.",
        );
    }
    ui.scope(|ui| messages(ui, playback));
    heading(ui, "Export");
    ui.horizontal_wrapped(|ui| {
        TrialFile::ALL.iter().for_each(|&file| drop(command_button(ui, state, Command::ExportTrial(file))))
    });
}
