//! The options of the Verify workspace.

use egui::{Button, ScrollArea, Ui};

use crate::choice::Choice;
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::state::State;
use crate::ui::widgets::{command_button, form, heading, hint, pick_choice, text_field};

/// The packets that most observers heard tell the most.
const PACKETS_LISTED: usize = 200;

pub fn calibration(ui: &mut Ui, state: &mut State) {
    if state.plan().is_calibrated() && ui.button("Remove the fitted values").clicked() {
        state.edit("Remove the calibration", |plan| plan.forget_calibration());
    }
    hint(ui, "More evidence: a drive test (repeater, lat, lon, snr), or a selected repeater's neighbors reply.");
    ui.horizontal_wrapped(|ui| {
        [Command::Import, Command::Paste].into_iter().for_each(|command| drop(command_button(ui, state, command)))
    });
}

pub fn packets(ui: &mut Ui, state: &mut State) {
    form(ui, "replay", |ui| {
        let label = ui.label("Packet hash");
        if let Some(hash) = text_field(ui, &label, &state.questions.packet_hash, "16 hex digits") {
            state.questions.packet_hash = hash.trim().to_lowercase();
        }
        ui.end_row();
        let label = ui.label("Links");
        state.questions.topology =
            pick_choice(ui, &label, Some(state.questions.topology)).unwrap_or(state.questions.topology);
    });
    ui.horizontal_wrapped(|ui| {
        [Command::LoadPackets, Command::FetchPacket]
            .into_iter()
            .for_each(|command| drop(command_button(ui, state, command)))
    });
    let survey = state.packets.clone();
    let mut floods: Vec<_> = survey.packets.iter().filter(|packet| packet.route.is_flood()).collect();
    if floods.is_empty() {
        return drop(hint(ui, "Load a mesh from its server, or load saved packets, to choose among them."));
    }
    heading(ui, &count_of(floods.len(), "flood"));
    floods.sort_by_key(|packet| std::cmp::Reverse(packet.sightings.len()));
    floods.truncate(PACKETS_LISTED);
    ScrollArea::vertical().max_height(260.0).show_rows(ui, ui.spacing().interact_size.y, floods.len(), |ui, rows| {
        for packet in &floods[rows] {
            let time = packet.first_heard.strftime("%m-%d %H:%M");
            let heard_by = count_of(packet.observer_count(), "observer");
            let row = Button::selectable(
                state.questions.packet_hash == packet.hash,
                format!("{time}  {}, {heard_by}", packet.payload_type.label()),
            );
            if ui.add(row.truncate()).on_hover_text(&packet.hash).clicked() {
                state.questions.packet_hash = packet.hash.clone();
            }
        }
    });
}
