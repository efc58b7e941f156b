//! The options of the Measure workspace.

use egui::{Button, ScrollArea, Ui};

use crate::choice::Choice;
use crate::study::operator::replay::{ReplayChoices, ReplayStudy};
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::controls::{command_button, edit_choices};
use crate::ui::kit::widgets::{form, heading, hint, pick_choice, text_field};
use crate::ui::view::View;

/// The packets that most observers heard tell the most.
const MAX_PACKETS: usize = 200;

pub fn calibration(ui: &mut Ui, view: View<'_>) {
    if view.plan().is_calibrated() && ui.button("Remove the fitted values").clicked() {
        view.edit("Remove the calibration", |plan| plan.forget_calibration());
    }
    hint(ui, "More evidence: a drive test (repeater, lat, lon, snr), or a selected repeater's neighbors reply.");
    ui.horizontal_wrapped(|ui| {
        command_button(ui, view, Command::Import);
        command_button(ui, view, Command::Paste);
    });
}

pub fn packets(ui: &mut Ui, view: View<'_>) {
    edit_choices::<ReplayStudy>(view, |choices| choose_packet(ui, view, choices));
}

fn choose_packet(ui: &mut Ui, view: View<'_>, choices: &mut ReplayChoices) {
    form(ui, "replay", |ui| {
        let label = ui.label("Packet hash");
        if let Some(hash) = text_field(ui, &label, &choices.hash, "16 hex digits") {
            choices.hash = hash.trim().to_lowercase();
        }
        ui.end_row();
        let label = ui.label("Links");
        choices.topology = pick_choice(ui, &label, Some(choices.topology)).unwrap_or(choices.topology);
    });
    ui.horizontal_wrapped(|ui| {
        command_button(ui, view, Command::LoadPackets);
        command_button(ui, view, Command::FetchPacket);
    });
    let survey = &view.packets;
    let mut floods: Vec<_> = survey.packets.iter().filter(|packet| packet.route.is_flood()).collect();
    if floods.is_empty() {
        hint(ui, "Load a mesh from its server, or load saved packets, to choose among them.");
        return;
    }
    heading(ui, &count_of(floods.len(), "flood"));
    floods.sort_by_key(|packet| std::cmp::Reverse(packet.sightings.len()));
    floods.truncate(MAX_PACKETS);
    ScrollArea::vertical().max_height(260.0).show_rows(ui, ui.spacing().interact_size.y, floods.len(), |ui, rows| {
        for packet in &floods[rows] {
            let time = packet.first_heard.strftime("%m-%d %H:%M");
            let heard_by = count_of(packet.observer_count(), "observer");
            let row = Button::selectable(
                choices.hash == packet.hash,
                format!("{time}  {}, {heard_by}", packet.payload_type.label()),
            );
            if ui.add(row.truncate()).on_hover_text(&packet.hash).clicked() {
                choices.hash = packet.hash.clone();
            }
        }
    });
}
