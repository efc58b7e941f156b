//! The right panel of the workspaces: the question, its answer in a sentence, and its options.

use std::collections::BTreeSet;

use egui::{Button, ScrollArea, Ui};

use crate::choice::Choice;
use crate::radio::{PRESETS, Preset};
use crate::study::operator::tune::{Lever, Options};
use crate::study::proposal::Proposal;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::question::Topic;
use crate::ui::state::{State, Tool};
use crate::ui::widgets::{command_button, dimmed, form, heading, hint, number, optional_count, pick, text_field};

fn purpose(topic: Topic) -> &'static str {
    match topic {
        Topic::Tune => "Searches for repeater settings that raise delivery, and checks them on fresh trials.",
        Topic::Compare => "What your edits have changed since the baseline, on the same random draws.",
        Topic::Worth => "Tries the mesh without each repeater in turn.",
        Topic::Capacity => "Halves and doubles the traffic, to find how much room is left.",
        Topic::Resilience => "Finds the failures that would strand other nodes.",
        Topic::Airtime => "What the airtime goes on, and whose messages cost most.",
        Topic::Regions => "What keeping messages to regions saves, and who is cut off.",
        Topic::Why => "How often a direct message between two nodes arrives, and where it is lost.",
        Topic::Trial => "One trial, frame by frame. Click the timeline for the story of a reception.",
        Topic::Spot => "What a repeater at one spot would reach and add, and whether it helps.",
        Topic::Connect => "Joins two nodes or islands with the fewest new sites.",
        Topic::Cover => "Finds the few sites that cover most, and all join the mesh.",
        Topic::Best => "Maps what one more repeater would add.",
        Topic::Energy => "What each node draws, and how long its battery lasts without charging.",
        Topic::Solar => "Whether solar nodes survive the winter, and on how small a panel and battery.",
        Topic::Calibrate => "Fits what is unknown to what was observed, and tests that on links held out of the fit.",
        Topic::Replay => "Follows a real packet through the mesh, and asks whether the model agrees.",
        Topic::Transfers => "Clients that send data through a balancer to a pool of servers.",
        Topic::Fidelity => {
            "Drops detail from the model step by step, to find the least that still ranks some candidates rightly."
        }
        Topic::Protocols => "The same map and the same messages under each routing protocol.",
        Topic::Packets => "The routing packets that each node sends, forwards and drops.",
        Topic::Routes => "What the selected node knows at the time cursor.",
        Topic::Touch => "Where along its route a moving node reaches a repeater, both ways.",
        Topic::Preset => "What moving the whole mesh to other radio settings would do.",
    }
}

pub fn questions(ui: &mut Ui, state: &mut State) {
    ScrollArea::vertical().auto_shrink(false).id_salt("improve").show(ui, |ui| {
        ui.add_space(6.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            let plan = state.plan();
            let open = state.questions.topic;
            for topic in open.workspace().topics().filter(|&topic| topic == open || topic.applies_to(&plan)) {
                if ui
                    .add(Button::selectable(state.questions.topic == topic, topic.label()).frame_when_inactive(true))
                    .clicked()
                {
                    state.send(Command::Ask(topic));
                }
            }
        });
        hint(ui, purpose(state.questions.topic));
        ui.separator();
        if state.questions.topic == Topic::Why {
            super::diagnose::pair(ui, state);
        }
        if state.questions.workspace() == crate::ui::question::Workspace::Site {
            return super::site::show(ui, state);
        }
        if state.questions.topic == Topic::Routes {
            super::routing::routes(ui, state);
        }
        answer(ui, state);
        match state.questions.topic {
            Topic::Tune => tuning(ui, state),
            Topic::Compare => variants(ui, state),
            Topic::Worth => selection_only(ui, state),
            Topic::Regions => regions(ui, state),
            Topic::Trial => super::diagnose::trial(ui, state),
            Topic::Calibrate => super::verify::calibration(ui, state),
            Topic::Replay => super::verify::packets(ui, state),
            Topic::Transfers => crate::ui::transfers::inspector(ui, state),
            Topic::Fidelity => super::fidelity::candidates(ui, state),
            Topic::Preset => preset(ui, state),
            Topic::Protocols | Topic::Packets => super::routing::protocol(ui, state),
            Topic::Touch => super::routing::tracks(ui, state),
            _ => {}
        }
    });
}

pub fn answer(ui: &mut Ui, state: &mut State) {
    let Some(asked) = state.questions.asked.get(&state.questions.topic) else { return };
    let is_final = asked.is_final;
    match (state.sheet(), &asked.answer) {
        (Some((sheet, is_current)), _) => {
            dimmed(ui, is_current, |ui| {
                ui.label(egui::RichText::new(sheet.headline.trim_end()).size(15.0));
                for note in &sheet.notes {
                    ui.label(note);
                }
            });
            if !is_final {
                hint(ui, "Sharpening…");
            } else if let Some(proposal) = sheet.proposal.clone() {
                let has_commands = sheet.tables.iter().any(|table| table.holds_commands);
                proposal_buttons(ui, state, proposal, is_current, has_commands);
            }
            if let Some(choice) = sheet.trial {
                command_button(ui, state, Command::OpenTrial(choice));
            }
        }
        (_, Some(Err(cause))) => drop(ui.colored_label(ui.visuals().warn_fg_color, format!("No answer: {cause}."))),
        _ => drop(hint(ui, if is_final { "Stopped." } else { "Working…" })),
    }
    ui.separator();
}

fn proposal_buttons(ui: &mut Ui, state: &mut State, proposal: Proposal, is_current: bool, has_commands: bool) {
    let is_applied = proposal.is_applied_in(&state.plan());
    // Every other question is asked again by itself.
    if !is_current && !is_applied && state.questions.topic == Topic::Tune {
        hint(ui, "The plan has changed since this was found.");
        command_button(ui, state, Command::RecheckTuning);
        return;
    }
    ui.horizontal_wrapped(|ui| {
        if is_applied {
            hint(ui, "These changes are in the plan.");
        } else {
            command_button(ui, state, Command::Apply(proposal));
        }
        if has_commands {
            command_button(ui, state, Command::Report)
                .on_hover_text("A page with each repeater's commands, to send to the group.");
        }
    });
}

pub fn selection_only(ui: &mut Ui, state: &mut State) {
    ui.checkbox(&mut state.questions.is_selection_only, "Only the selected repeaters");
    if state.questions.is_selection_only && state.selection.is_empty() {
        hint(ui, "Select some on the map, with Shift-click or Shift-drag.");
    }
}

fn tuning(ui: &mut Ui, state: &mut State) {
    let is_running = state.questions.asked.get(&Topic::Tune).is_some_and(|asked| !asked.is_final);
    command_button(ui, state, if is_running { Command::StopTuning } else { Command::StartTuning });
    selection_only(ui, state);
    let options = &mut state.questions.tuning;
    heading(ui, "Limits");
    form(ui, "limits", |ui| {
        number(ui, ["Search for", "A large mesh gains from minutes."], &mut options.seconds, Options::SECONDS, "s");
        optional_count(ui, "Limit the changes", &mut options.max_changes, 10);
        number(
            ui,
            ["A node may lose", "Of the delivery to any one node."],
            &mut options.max_loss_points,
            [0.0, 100.0],
            "points",
        );
        number(
            ui,
            ["Latency may grow", "Its 95th percentile."],
            &mut options.slower_percent,
            Options::SLOWER_PERCENT,
            "%",
        );
        let mut hops = options.min_hops.into();
        if number(
            ui,
            ["Lowest hop limit", "No hop limit for messages is set below this."],
            &mut hops,
            [1.0, 64.0],
            "hops",
        ) {
            options.min_hops = hops as u8;
        }
    });
    ui.checkbox(&mut options.allows_coverage_loss, "Allow lost coverage");
    ui.checkbox(&mut options.allows_single_points, "Allow new single points of failure");
    super::fidelity::screen(ui, &mut options.screen);
    heading(ui, "What may change");
    form(ui, "levers", |ui| {
        for pair in Lever::ALL.chunks(2) {
            for &lever in pair {
                let mut is_on = options.levers.contains(&lever);
                if ui.checkbox(&mut is_on, lever.label()).changed() {
                    options.levers.retain(|other| *other != lever);
                    options.levers.extend(is_on.then_some(lever));
                }
            }
            ui.end_row();
        }
    });
}

fn variants(ui: &mut Ui, state: &mut State) {
    if state.baseline.is_none() {
        hint(ui, "Pin the plan as it is and then edit it, or compare with a variant.");
        command_button(ui, state, Command::PinBaseline);
    }
    heading(ui, "Variants");
    hint(ui, "A variant is a state of the plan, saved inside it.");
    let plan = state.plan();
    form(ui, "variants", |ui| {
        for variant in &plan.variants {
            ui.label(variant.name.chars().take(16).collect::<String>()).on_hover_text(&variant.name);
            ui.horizontal(|ui| {
                if ui.button("Compare with").clicked() {
                    state.baseline = Some(variant.plan.clone());
                    state.layers.shows_change = true;
                }
                if ui.button("Restore").clicked() {
                    state.try_edit("Restore a variant", |plan| plan.restore_variant(&variant.name));
                }
                if icons::button(ui, icons::CLOSE, "Drop it").clicked() {
                    state.try_edit("Drop a variant", |plan| plan.drop_variant(&variant.name));
                }
            });
            ui.end_row();
        }
        let label = ui.label("Keep this as");
        if let Some(name) = text_field(ui, &label, "", "a name").filter(|name| !name.trim().is_empty()) {
            state.try_edit("Keep a variant", |plan| plan.keep_variant(name.trim()));
        }
    });
}

fn regions(ui: &mut Ui, state: &mut State) {
    let nodes = state.answers.links.iter().flat_map(|links| &links.network.nodes);
    let names: BTreeSet<String> = nodes.flat_map(|node| &node.settings.member_of).cloned().collect();
    if names.is_empty() {
        hint(ui, "The plan has no regions, so these are proposed from its links.");
    }
    form(ui, "regions", |ui| {
        if names.is_empty() {
            optional_count(ui, "Choose how many", &mut state.questions.region_count, 3);
        }
        for name in &names {
            ui.label(name);
            if ui.button("Remove").clicked() {
                state.edit("Remove a region", |plan| plan.remove_region(name));
            }
            ui.end_row();
        }
        let label = ui.label("Name of the next").on_hover_text("Give an existing name to add nodes to that region.");
        if let Some(name) = text_field(ui, &label, &state.questions.region_name, "automatic") {
            state.questions.region_name = name.trim().to_owned();
        }
    });
    command_button(ui, state, Command::UseTool(Tool::Region));
}

fn preset(ui: &mut Ui, state: &mut State) {
    form(ui, "preset", |ui| {
        let shown = state
            .questions
            .preset
            .and_then(|modem| Preset::matching(&modem))
            .map_or("Choose one", |preset| preset.label);
        let label = ui.label("Change to");
        let picked = pick(ui, &label, shown, PRESETS.iter().map(|preset| (preset.modem, preset.label.to_owned())));
        state.questions.preset = picked.or(state.questions.preset);
    });
}
