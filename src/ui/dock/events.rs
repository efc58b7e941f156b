//! Editors for the plan's lists: groups, bursts, outages, background frames and listed messages.

use std::sync::Arc;

use egui::{Button, CollapsingHeader, ScrollArea, Ui};

use crate::meshcore::frame::MAX_PAYLOAD_BYTES;
use crate::plan::{
    Background, Burst, Group, Key, ListedMessage, MAX_SECONDS, NodeId, Outage, Plan, Section, Traffic, TrafficKey,
};
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::state::State;
use crate::ui::widgets::{form, hint, number_field, pick, setting};

/// Longer lists are for importing, not for editing by hand.
const ROWS_SHOWN: usize = 100;

pub fn show(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    let chosen = state.selection.iter().copied().collect::<Vec<_>>();
    let middle = (plan.trial.duration_s / 2.0).round();
    let name = |id: NodeId| plan.node(id).map_or("", |node| &node.name);
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        hint(ui, format!("Times count from the start of the trial, which lasts {} s. Select nodes on the map to add entries for them.", plan.trial.duration_s));
        groups(ui, state, &chosen);

        let new = vec![Burst { at_s: middle, over_s: 60.0, messages: 10, group: None }];
        List { title: "Bursts", adds: "Add a burst", items: &plan.bursts, of_plan: |plan| &mut plan.bursts }.show(ui, state, new, |ui, burst| {
            burst.messages = number(ui, "Messages", burst.messages.into(), [1.0, 100_000.0], "") as u32;
            burst.at_s = seconds(ui, "from", burst.at_s, 0.0);
burst.over_s = seconds(ui, "over", burst.over_s, 0.0);
            let label = ui.label("by");
let text = |group: &Option<String>| group.clone().unwrap_or_else(|| "Everyone".into());
            let options = [None].into_iter().chain(plan.groups.iter().map(|group| Some(group.name.clone())));
            burst.group = pick(ui, &label, &text(&burst.group), options.map(|group| (group.clone(), text(&group)))).unwrap_or(burst.group.take());
        });

        let new = chosen.iter().map(|&node| Outage { node, from_s: middle, until_s: None }).collect();
        List { title: "Outages", adds: "Switch the selection off", items: &plan.outages, of_plan: |plan| &mut plan.outages }.show(ui, state, new, |ui, outage| {
            ui.strong(name(outage.node));
            outage.from_s = seconds(ui, "is off from", outage.from_s, 0.0);
            outage.until_s = optional(ui, "and returns", outage.until_s, outage.from_s + 60.0).map(|until| seconds(ui, "at", until, 0.0).clamp(outage.from_s, MAX_SECONDS));
        });

        let new = chosen.iter().map(|&from| Background { from, at_s: 0.0, every_s: Some(10.0), frame_bytes: 100 }).collect();
        let list = List { title: "Background frames", adds: "Make the selection interfere", items: &plan.background, of_plan: |plan| &mut plan.background };
        list.show(ui, state, new, |ui, frame| {
            ui.strong(name(frame.from));
            frame.frame_bytes = number(ui, "sends", frame.frame_bytes.into(), [1.0, 255.0], "bytes") as u8;
            frame.at_s = seconds(ui, "at", frame.at_s, 0.0);
            frame.every_s = optional(ui, "and again", frame.every_s, 10.0).map(|every| seconds(ui, "every", every, 0.01));
        });

        let new = chosen.first().map(|&from| ListedMessage { from, to: chosen.get(1).copied(), ..Default::default() }).into_iter().collect();
        let adds = if chosen.len() > 1 { "Add a direct message between the selected" } else { "Add a message from the selected node" };
        List { title: "Listed messages", adds, items: &plan.messages, of_plan: |plan| Arc::make_mut(&mut plan.messages) }.show(ui, state, new, |ui, message| {
            ui.strong(format!("{} to {}", name(message.from), message.to.map_or("the channel", name)));
            if let Some(to) = message.to.filter(|_| ui.small_button("swap").clicked()) {
                (message.from, message.to) = (to, Some(message.from));
            }
            message.at_ms = (seconds(ui, "at", f64::from(message.at_ms) / 1000.0, 0.0) * 1000.0).round() as u32;
            let payload = optional(ui, "with a set size", message.payload_bytes.map(f64::from), 51.0);
            message.payload_bytes = payload.map(|bytes| number(ui, "payload", bytes, [1.0, MAX_PAYLOAD_BYTES as f64], "bytes") as u8);
        });
    });
}

fn number(ui: &mut Ui, label: &str, value: f64, range: [f64; 2], unit: &'static str) -> f64 {
    let label = ui.label(label);
    number_field(ui, &label, value, range, unit != "s", unit).unwrap_or(value)
}

fn seconds(ui: &mut Ui, label: &str, value: f64, least: f64) -> f64 {
    number(ui, label, value, [least, MAX_SECONDS - 1.0], "s")
}

fn optional(ui: &mut Ui, label: &str, value: Option<f64>, usual: f64) -> Option<f64> {
    let mut is_given = value.is_some();
    ui.checkbox(&mut is_given, label);
    is_given.then(|| value.unwrap_or(usual))
}

struct List<'a, T> {
    title: &'a str,
    adds: &'a str,
    items: &'a [T],
    of_plan: fn(&mut Plan) -> &mut Vec<T>,
}

impl<T: Clone + PartialEq> List<'_, T> {
    /// `new` is what the add button adds; `row` edits one entry.
    fn show(&self, ui: &mut Ui, state: &mut State, new: Vec<T>, mut row: impl FnMut(&mut Ui, &mut T)) {
        let label = format!("Change {}", self.title.to_lowercase());
        CollapsingHeader::new(format!("{} ({})", self.title, self.items.len())).id_salt(self.title).show(ui, |ui| {
            for (index, item) in self.items.iter().enumerate().take(ROWS_SHOWN) {
                let mut edited = item.clone();
                let line = ui.push_id(index, |ui| {
                    ui.horizontal_top(|ui| (ui.small_button("Remove").clicked(), row(ui, &mut edited)).0)
                });
                if line.inner.inner {
                    return drop(state.edit(&label, |plan| (self.of_plan)(plan).remove(index)));
                } else if edited != *item {
                    state.edit(&label, |plan| (self.of_plan)(plan)[index] = edited);
                }
            }
            ui.horizontal(|ui| {
                if ui.add_enabled(!new.is_empty(), Button::new(self.adds)).clicked() {
                    state.edit(&label, |plan| (self.of_plan)(plan).extend(new));
                }
                if self.items.len() > 1 && ui.button(format!("Remove all {}", self.items.len())).clicked() {
                    state.edit(&label, |plan| (self.of_plan)(plan).clear());
                }
            });
        });
    }
}

fn groups(ui: &mut Ui, state: &mut State, chosen: &[NodeId]) {
    let plan = state.plan();
    let name = (1..)
        .map(|number| format!("Group {number}"))
        .find(|name| plan.groups.iter().all(|group| group.name != *name))
        .unwrap_or_default();
    let new = (!chosen.is_empty())
        .then(|| Group { name, members: chosen.to_vec(), ..Group::default() })
        .into_iter()
        .collect();
    let mut revealed = None;
    let mut refusal = None;
    let list = List {
        title: "Groups",
        adds: "Make a group of the selection",
        items: &plan.groups,
        of_plan: |plan| &mut plan.groups,
    };
    list.show(ui, state, new, |ui, group| {
        ui.strong(&group.name);
        if ui.link(count_of(group.members.len(), "member")).clicked() {
            revealed = Some(group.members.iter().copied().collect());
        }
        let mut habits = Traffic { people: None, ..plan.traffic.clone() };
        group.traffic.apply(&mut habits);
        ui.vertical(|ui| {
            ui.collapsing("Its own traffic", |ui| {
                form(ui, "habits", |ui| {
                    for &key in TrafficKey::ALL.iter().filter(|&&key| key != TrafficKey::Adverts) {
                        let changed =
                            setting(ui, key.spec(), &habits.get(key), None).map(|value| group.traffic.set(key, value?));
                        refusal = changed.and_then(Result::err).or(refusal.take());
                        if group.traffic.get(key).is_some()
                            && ui.link("entered").on_hover_text("Click to follow the plan again.").clicked()
                        {
                            group.traffic.clear(key);
                        }
                        ui.end_row();
                    }
                });
            });
        });
    });
    if let Some(members) = revealed {
        state.send(Command::Reveal(members));
    }
    if let Some(cause) = refusal {
        state.complain(cause);
    }
    // In the same step as its group goes, a burst falls to everyone.
    let groups = state.plan().groups.clone();
    if groups.len() < plan.groups.len() {
        state.edit("Change groups", |plan| {
            plan.bursts
                .iter_mut()
                .for_each(|burst| drop(burst.group.take_if(|name| groups.iter().all(|group| group.name != *name))))
        });
    }
}
