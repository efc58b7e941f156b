//! The diagram of a service, which takes the map's place, with counters as its first trial plays.

mod cards;

use egui::{Button, ScrollArea, Slider, Ui};

use crate::sim::service::GroupTally;
use crate::study::wording::figures::seconds;
use crate::ui::command::TransfersCommand;
use crate::ui::kit::widgets::{dimmed, hint, steady};
use crate::ui::view::View;

/// At the slowest pace, a trial plays in this many seconds.
const MAX_PLAYING_SECONDS: f64 = 30_000.0;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    controls(ui, view, plan.trial.duration_s);
    match (view.transfer_counters(), &view.results.transfers) {
        (Some(snapshot), _) => {
            let tally = &snapshot.tally;
            let text = format!("First trial, at {}: {}.", seconds(tally.time.seconds()), states(&tally.total));
            dimmed(ui, view.is_current(&snapshot.network), |ui| ui.label(text));
        }
        (None, Some(Err(cause))) => {
            ui.colored_label(ui.visuals().warn_fg_color, format!("It cannot be played: {cause}."));
        }
        (None, _) => {
            hint(ui, "Starting…");
        }
    }
    ui.separator();
    steady(ui, "cards", |ui| ScrollArea::both().auto_shrink(false).show(ui, |ui| cards::show(ui, &plan, view)));
}

fn controls(ui: &mut Ui, view: View<'_>, duration_s: f64) {
    let transfers = &view.transfers;
    ui.horizontal_wrapped(|ui| {
        if ui.add_sized([56.0, 20.0], Button::new(if transfers.is_playing { "Pause" } else { "Play" })).clicked() {
            view.send(TransfersCommand::PlayOrPause);
        }
        if ui.button("To the end").clicked() {
            view.send(TransfersCommand::Seek(duration_s));
        }

        let label = ui.label("Time");
        let mut cursor_s = transfers.cursor_s;
        ui.spacing_mut().slider_width = 170.0;
        let slider =
            Slider::new(&mut cursor_s, 0.0..=duration_s).clamping(egui::SliderClamping::Edits).show_value(false);
        if ui.add(slider).labelled_by(label.id).changed() {
            view.send(TransfersCommand::Seek(cursor_s));
        }

        let label = ui.label("Pace").on_hover_text("Simulated seconds in a real one");
        let mut pace = transfers.pace(duration_s);
        ui.spacing_mut().slider_width = 100.0;
        let slider =
            Slider::new(&mut pace, duration_s / MAX_PLAYING_SECONDS..=duration_s).logarithmic(true).suffix(" ×");
        let slider = slider.custom_formatter(|pace, _| format!("{pace:.1e}").parse().unwrap_or(pace).to_string());
        if ui.add(slider).labelled_by(label.id).changed() {
            view.send(TransfersCommand::SetPace(pace));
        }
    });
}

fn states(tally: &GroupTally) -> String {
    let GroupTally { succeeded, in_progress, not_started, .. } = tally;
    format!("{succeeded} succeeded, {} failed, {in_progress} in progress, {not_started} not started", tally.failures())
}
