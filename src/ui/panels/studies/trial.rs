//! The page that plays a trial: its number, its messages, and the details of what is picked in the timeline.

use egui::{Button, Label, RichText, ScrollArea, Ui};

use crate::choice::Choice;
use crate::export::TrialFile;
use crate::study::sheet::TrialChoice;
use crate::ui::command::{Command, PlaybackCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::text::{lead, strong};
use crate::ui::kit::widgets::{dimmed, form, heading, number_field, steady};
use crate::ui::model::playback::{Picked, Playback};
use crate::ui::view::View;

fn picked(ui: &mut Ui, playback: &Playback) {
    let trial = &playback.trial;
    let log = &playback.trial.log;
    let facts = match playback.picked {
        None => return,
        Some(Picked::Frame(serial)) => {
            let frame = &log.frames[serial as usize];
            let lost = log.receptions_of(frame).iter().filter(|traced| traced.outcome.is_loss()).count();
            lead(ui, &format!("{} sends", trial.name_of(frame.air.sender)));
            ui.label(format!("Decoded by {}, and lost at {lost}.", frame.receptions.len() - lost));
            trial.describe_frame(frame)
        }
        Some(Picked::Reception(index)) => {
            let traced = &log.receptions[index as usize];
            let [from, to] =
                [log.frame_of(traced).air.sender, traced.reception.listener].map(|node| trial.name_of(node));
            lead(ui, &format!("{from} to {to}: {}", traced.outcome.label().to_lowercase()));
            ui.label(traced.outcome.explanation());
            trial.describe_reception(traced)
        }
    };
    for (name, text) in facts {
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(egui::vec2(72.0, 0.0), *ui.layout(), |ui| {
                ui.set_min_width(72.0);
                ui.weak(name);
            });
            let text = if name == "Bytes" { RichText::new(text).monospace().size(10.5) } else { RichText::new(text) };
            ui.add(Label::new(text).wrap().selectable(true));
        });
    }
    ui.separator();
}

fn messages(ui: &mut Ui, view: View<'_>, playback: &Playback) {
    let trial = &playback.trial;
    let count = playback.trial.log.messages.len();
    ui.horizontal(|ui| {
        ui.label(strong("Follow"));
        if ui.selectable_label(playback.message.is_none(), "Everything").clicked() {
            view.send(PlaybackCommand::Follow(None));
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
                    view.send(PlaybackCommand::Follow(Some(index)));
                }
            }
        },
    );
}

pub fn show(ui: &mut Ui, view: View<'_>) {
    let is_current = view
        .playback
        .as_ref()
        .is_some_and(|playback| view.is_current(&playback.trial.network) && playback.trial.choice == view.trial);

    form(ui, "trial", |ui| {
        let label = ui.label("Trial number").on_hover_text("Each has other messages and other luck.");
        if let Some(number) = number_field(ui, &label, view.trial.number as f64, [0.0, 1e6], true, "") {
            view.send(PlaybackCommand::Choose(TrialChoice { number: number as u64, ..view.trial }));
        }
    });
    if view.trial.between.is_some() && ui.button("Without the added message").clicked() {
        view.send(PlaybackCommand::Choose(TrialChoice { between: None, ..view.trial }));
    }
    let Some(playback) = &view.playback else { return };
    dimmed(ui, is_current, |ui| picked(ui, playback));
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
    steady(ui, "messages", |ui| messages(ui, view, playback));
    heading(ui, "Export");
    ui.horizontal_wrapped(|ui| {
        for &file in TrialFile::ALL {
            command_button(ui, view, Command::ExportTrial(file));
        }
    });
}
