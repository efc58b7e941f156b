//! Editors for the plan's lists: groups, bursts, outages, background frames and listed messages.

use std::sync::Arc;

use egui::{Button, CollapsingHeader, ScrollArea, Ui};

use crate::meshcore::frame::MAX_PAYLOAD_BYTES;
use crate::plan::{
    Background, Burst, Group, Key, ListedMessage, MAX_SECONDS, NodeId, Outage, Plan, Section, Traffic, TrafficKey,
};
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::kit::text::strong;
use crate::ui::kit::widgets::{form, hint, number_field, pick, setting};
use crate::ui::view::View;

/// Longer lists are for importing, not for editing by hand.
const MAX_ROWS: usize = 100;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let selected: Vec<_> = view.selection.iter().copied().collect();
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        let duration = plan.trial.duration_s;
        let advice = "Select nodes on the map to add entries for them.";
        hint(ui, format!("Times count from the start of the trial, which lasts {duration} s. {advice}"));
        groups(ui, view, &selected);
        bursts(ui, view, &plan);
        outages(ui, view, &plan, &selected);
        background(ui, view, &plan, &selected);
        messages(ui, view, &plan, &selected);
    });
}

fn name_of(plan: &Plan, id: NodeId) -> &str {
    plan.node(id).map_or("", |node| &node.name)
}

/// Where a new entry starts.
fn middle_s(plan: &Plan) -> f64 {
    (plan.trial.duration_s / 2.0).round()
}

fn bursts(ui: &mut Ui, view: View<'_>, plan: &Plan) {
    let new = vec![Burst { at_s: middle_s(plan), over_s: 60.0, messages: 10, group: None }];
    let list = List { title: "Bursts", adds: "Add a burst", items: &plan.bursts, of_plan: |plan| &mut plan.bursts };
    list.show(ui, view, new, |ui, burst| {
        burst.messages = number(ui, "Messages", burst.messages.into(), [1.0, 100_000.0], "") as u32;
        burst.at_s = seconds(ui, "from", burst.at_s, 0.0);
        burst.over_s = seconds(ui, "over", burst.over_s, 0.0);
        let label = ui.label("by");
        let text = |group: &Option<String>| group.clone().unwrap_or_else(|| "Everyone".into());
        let options = [None].into_iter().chain(plan.groups.iter().map(|group| Some(group.name.clone())));
        burst.group = pick(ui, &label, &text(&burst.group), options.map(|group| (group.clone(), text(&group))))
            .unwrap_or(burst.group.take());
    });
}

fn outages(ui: &mut Ui, view: View<'_>, plan: &Plan, selected: &[NodeId]) {
    let new = selected.iter().map(|&node| Outage { node, from_s: middle_s(plan), until_s: None }).collect();
    let list = List {
        title: "Outages",
        adds: "Switch the selection off",
        items: &plan.outages,
        of_plan: |plan| &mut plan.outages,
    };
    list.show(ui, view, new, |ui, outage| {
        ui.strong(name_of(plan, outage.node));
        outage.from_s = seconds(ui, "is off from", outage.from_s, 0.0);
        outage.until_s = optional(ui, "and returns", outage.until_s, outage.from_s + 60.0)
            .map(|until| seconds(ui, "at", until, 0.0).clamp(outage.from_s, MAX_SECONDS));
    });
}

fn background(ui: &mut Ui, view: View<'_>, plan: &Plan, selected: &[NodeId]) {
    let new =
        selected.iter().map(|&from| Background { from, at_s: 0.0, every_s: Some(10.0), frame_bytes: 100 }).collect();
    let list = List {
        title: "Background frames",
        adds: "Make the selection interfere",
        items: &plan.background,
        of_plan: |plan| &mut plan.background,
    };
    list.show(ui, view, new, |ui, frame| {
        ui.strong(name_of(plan, frame.from));
        frame.frame_bytes = number(ui, "sends", frame.frame_bytes.into(), [1.0, 255.0], "bytes") as u8;
        frame.at_s = seconds(ui, "at", frame.at_s, 0.0);
        frame.every_s = optional(ui, "and again", frame.every_s, 10.0).map(|every| seconds(ui, "every", every, 0.01));
    });
}

fn messages(ui: &mut Ui, view: View<'_>, plan: &Plan, selected: &[NodeId]) {
    let to = selected.get(1).copied();
    let new = Vec::from_iter(selected.first().map(|&from| ListedMessage { from, to, ..Default::default() }));
    let adds =
        if to.is_some() { "Add a direct message between the selected" } else { "Add a message from the selected node" };
    let list = List {
        title: "Listed messages",
        adds,
        items: &plan.messages,
        of_plan: |plan| Arc::make_mut(&mut plan.messages),
    };
    list.show(ui, view, new, |ui, message| {
        let addressee = message.to.map_or("the channel", |to| name_of(plan, to));
        ui.strong(format!("{} to {addressee}", name_of(plan, message.from)));
        if let Some(to) = &mut message.to
            && ui.small_button("swap").clicked()
        {
            std::mem::swap(&mut message.from, to);
        }
        message.at_ms = (seconds(ui, "at", f64::from(message.at_ms) / 1000.0, 0.0) * 1000.0).round() as u32;
        let payload = optional(ui, "with a set size", message.payload_bytes.map(f64::from), 51.0);
        message.payload_bytes =
            payload.map(|bytes| number(ui, "payload", bytes, [1.0, MAX_PAYLOAD_BYTES as f64], "bytes") as u8);
    });
}

fn number(ui: &mut Ui, label: &str, value: f64, range: [f64; 2], unit: &'static str) -> f64 {
    let label = ui.label(label);
    number_field(ui, &label, value, range, unit != "s", unit).unwrap_or(value)
}

fn seconds(ui: &mut Ui, label: &str, value: f64, min: f64) -> f64 {
    number(ui, label, value, [min, MAX_SECONDS - 1.0], "s")
}

fn optional(ui: &mut Ui, label: &str, value: Option<f64>, default: f64) -> Option<f64> {
    let mut is_given = value.is_some();
    ui.checkbox(&mut is_given, label);
    is_given.then(|| value.unwrap_or(default))
}

struct List<'a, T> {
    title: &'a str,
    adds: &'a str,
    items: &'a [T],
    of_plan: fn(&mut Plan) -> &mut Vec<T>,
}

impl<T: Clone + PartialEq + Send + Sync + 'static> List<'_, T> {
    fn edit(&self, view: View<'_>, change: impl Fn(&mut Vec<T>) + Send + Sync + 'static) {
        let of_plan = self.of_plan;
        view.edit(&format!("Change {}", self.title.to_lowercase()), move |plan| {
            change(of_plan(plan));
            forget_missing_groups(plan);
        });
    }

    /// `new` is what the add button adds; `row` edits one entry.
    fn show(&self, ui: &mut Ui, view: View<'_>, new: Vec<T>, mut row: impl FnMut(&mut Ui, &mut T)) {
        CollapsingHeader::new(format!("{} ({})", self.title, self.items.len())).id_salt(self.title).show(ui, |ui| {
            for (index, item) in self.items.iter().enumerate().take(MAX_ROWS) {
                let mut edited = item.clone();
                let line = ui.push_id(index, |ui| {
                    ui.horizontal_top(|ui| {
                        let remove = ui.small_button("Remove");
                        row(ui, &mut edited);
                        remove.clicked()
                    })
                });
                if line.inner.inner {
                    self.edit(view, move |items| {
                        if index < items.len() {
                            items.remove(index);
                        }
                    });
                    // The later rows no longer have their indices.
                    return;
                } else if edited != *item {
                    self.edit(view, move |items| {
                        if let Some(item) = items.get_mut(index) {
                            *item = edited.clone();
                        }
                    });
                }
            }
            ui.horizontal(|ui| {
                if ui.add_enabled(!new.is_empty(), Button::new(self.adds)).clicked() {
                    self.edit(view, move |items| items.extend_from_slice(&new));
                }
                if self.items.len() > 1 && ui.button(format!("Remove all {}", self.items.len())).clicked() {
                    self.edit(view, Vec::clear);
                }
            });
        });
    }
}

fn groups(ui: &mut Ui, view: View<'_>, selected: &[NodeId]) {
    let plan = view.plan();
    let name = (1..)
        .map(|number| format!("Group {number}"))
        .find(|name| plan.groups.iter().all(|group| group.name != *name))
        .unwrap_or_default();
    let new = (!selected.is_empty())
        .then(|| Group { name, members: selected.to_vec(), ..Group::default() })
        .into_iter()
        .collect();

    let list = List {
        title: "Groups",
        adds: "Make a group of the selection",
        items: &plan.groups,
        of_plan: |plan| &mut plan.groups,
    };
    list.show(ui, view, new, |ui, group| {
        ui.label(strong(&group.name));
        if ui.link(count_of(group.members.len(), "member")).clicked() {
            view.send(Command::Reveal(group.members.iter().copied().collect()));
        }
        let mut traffic = Traffic { people: None, ..plan.traffic.clone() };
        group.traffic.apply(&mut traffic);
        ui.vertical(|ui| {
            ui.collapsing("Its own traffic", |ui| {
                form(ui, "habits", |ui| {
                    for &key in TrafficKey::ALL.iter().filter(|&&key| key != TrafficKey::Adverts) {
                        match setting(ui, key.spec(), &traffic.get(key), None) {
                            Some(Ok(value)) => {
                                if let Err(cause) = group.traffic.set(key, value) {
                                    view.report_problem(cause);
                                }
                            }
                            Some(Err(cause)) => view.report_problem(cause),
                            None => {}
                        }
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
}

/// In the same step as its group goes, a burst falls to everyone.
fn forget_missing_groups(plan: &mut Plan) {
    for burst in &mut plan.bursts {
        if burst.group.as_ref().is_some_and(|name| plan.groups.iter().all(|group| group.name != *name)) {
            burst.group = None;
        }
    }
}
