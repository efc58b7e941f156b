//! The options of the studies of other protocols and of moving nodes.

use egui::{Slider, Ui};

use crate::plan::TrialKey;
use crate::ui::command::{Command, PlaybackCommand};
use crate::ui::controls::{command_button, section};
use crate::ui::kit::widgets::{form, heading, hint};
use crate::ui::panels::research_settings;
use crate::ui::view::View;

pub fn protocol(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    form(ui, "protocol", |ui| section(ui, view, |plan| &mut plan.trial, &plan.trial, |key| key == TrialKey::Protocol));
    research_settings::of_protocol(ui, view);
}

pub fn routes(ui: &mut Ui, view: View<'_>) {
    if view.selected_one().is_none() {
        hint(ui, "Select one node on the map.");
    }
    let mut seconds = view.cursor_s();
    let last = view.plan().trial.measured_s();
    let label = ui.label(format!("Time in trial {}", view.trial.number));
    // Left to clamp, it would round the cursor and report that as a change in every frame.
    let slider = Slider::new(&mut seconds, 0.0..=last).clamping(egui::SliderClamping::Edits);
    if ui.add(slider.suffix(" s").max_decimals(3)).labelled_by(label.id).changed() {
        view.send(PlaybackCommand::SeekSeconds(seconds));
    }
    hint(ui, "This is the cursor of Play a trial.");
}

pub fn tracks(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    heading(ui, "Tracks");
    form(ui, "tracks", |ui| {
        for node in plan.tracks.iter().filter_map(|track| plan.node(track.node)) {
            let name = node.name.chars().take(24).collect::<String>();
            if ui.selectable_label(view.selection.contains(&node.id), name).clicked() {
                view.send(Command::Select([node.id].into()));
            }
            if ui.button("Remove").clicked() {
                let id = node.id;
                view.edit("Remove a track", move |plan| plan.remove_track(id));
            }
            ui.end_row();
        }
    });
    command_button(ui, view, Command::LoadTracks);
    hint(
        ui,
        "A GPX track goes to the selected companion, or else to a new one. A trace's x and y start at the selected node, or else at the south-west corner of the nodes.",
    );
}
