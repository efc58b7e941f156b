//! The right panel of the transfers: the picked part's counters and settings, and the timed commands.

use std::collections::BTreeSet;

use egui::{Checkbox, Id, Ui, UiBuilder};

use super::counters;
use crate::choice::Choice;
use crate::plan::{
    Algorithm, ClientGroup, ClientKey, Exception, MAX_CLIENTS, MAX_SECONDS, NodeId, Order, Plan, Server, TimedCommand,
    Value,
};
use crate::text::count_of;
use crate::ui::command::{Command, TransfersCommand};
use crate::ui::controls::section;
use crate::ui::controls::wires::{cable, edit_wired, overrides};
use crate::ui::kit::widgets::{form, heading, hint, number_field, pick, pick_choice, text_field};
use crate::ui::model::transfers::Part;
use crate::ui::view::View;

const MAX_COMMANDS: usize = 100;

pub fn inspector(ui: &mut Ui, view: View<'_>) {
    additions(ui, view);
    let plan = view.plan();
    if !plan.has_service() {
        hint(ui, "Add servers, and clients that transfer data to them. Selected nodes put them on the mesh.");
        return;
    }
    let part = view.transfers.picked;
    let (name, number) = match part {
        Part::Balancer => ("Balancer", None),
        Part::Mesh => ("Mesh", None),
        Part::Clients(index, number) => (&*plan.clients[index].name, number),
        Part::Servers(index, number) => (&*plan.servers[index].name, number),
    };
    heading(ui, &number.map_or(name.to_owned(), |number| format!("{name} {number}")));
    // Each part has ids of its own, so that what is half typed does not carry over to another.
    let scope = |name: String| UiBuilder::new().scope_id(Id::unique(("transfers", name)));
    ui.scope_builder(scope(format!("{part:?}")), |ui| match part {
        Part::Balancer => {
            form(ui, "balancer", |ui| section(ui, view, |plan| &mut plan.balancer, &plan.balancer, |_| true))
        }
        Part::Mesh => {
            hint(ui, "Each packet crosses it as a direct message, among the plan's own traffic.");
        }
        Part::Clients(index, number) => clients(ui, view, index, number),
        Part::Servers(index, _) => servers(ui, view, index),
    });
    ui.separator();
    ui.scope_builder(scope("commands".into()), |ui| commands(ui, view));
    // The counters come and go, so they are below the controls.
    if let Some(snapshot) = view.transfer_counters() {
        ui.separator();
        counters::show(ui, &plan, snapshot, part);
    }
    if !plan.notes.is_empty() {
        ui.separator();
        hint(ui, &plan.notes);
    }
}

fn unused_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let names = ('A'..='Z').map(String::from).chain((1_u32..).map(|number| format!("Z{number}")));
    names.map(|ending| format!("{stem} {ending}")).find(|name| !is_taken(name)).unwrap_or_default()
}

fn additions(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let chosen = Vec::from_iter(view.selection.iter().copied());
    ui.horizontal_wrapped(|ui| {
        if ui.button("Add clients").clicked() {
            let name = unused_name("Clients", |name| plan.clients.iter().any(|group| group.name == name));
            let mut group = ClientGroup { name, nodes: chosen.clone(), ..ClientGroup::default() };
            // A mesh carries a few hundred bytes a minute, not kilobytes a millisecond.
            let defaults: &[_] = if chosen.is_empty() {
                &[(ClientKey::Count, 20.0), (ClientKey::Gap, 500.0)]
            } else {
                &[(ClientKey::Count, 5.0), (ClientKey::Gap, 60_000.0), (ClientKey::Bytes, 200.0)]
            };
            for &(key, number) in defaults {
                group.settings.set(key, Value::Number(number)).expect("it is within range");
            }
            edit_wired(view, "Add clients", move |plan| plan.clients.push(group.clone()));
            view.send(TransfersCommand::Pick(Part::Clients(plan.clients.len(), None)));
        }
        if ui.button("Add a server").clicked() {
            let name = unused_name("Server", |name| plan.servers.iter().any(|server| server.name == name));
            let server = Server { name, gateway: chosen.first().copied(), ..Server::default() };
            edit_wired(view, "Add a server", move |plan| plan.servers.push(server.clone()));
            view.send(TransfersCommand::Pick(Part::Servers(plan.servers.len(), None)));
        }
        if plan.has_service() && !plan.nodes().is_empty() {
            let mut shows_map = view.transfers.shows_map;
            if ui.checkbox(&mut shows_map, "Show the map").changed() {
                view.send(TransfersCommand::ShowMap(shows_map));
            }
        }
    });
}

/// Rows for a group's name and for opening it in the diagram.
fn identity(ui: &mut Ui, view: View<'_>, name: &mut String) {
    let label = ui.label("Name");
    if let Some(typed) = text_field(ui, &label, name, "") {
        *name = typed.trim().to_owned();
    }
    ui.end_row();
    let first = view.transfers.first_member;
    let mut is_open = first.is_some();
    let number = first.unwrap_or(1);
    let label = ui
        .add(Checkbox::new(&mut is_open, "List from number"))
        .on_hover_text("Shows its members one by one in the diagram.");
    let range = [1.0, MAX_CLIENTS.into()];
    let chosen =
        is_open.then(|| number_field(ui, &label, number.into(), range, true, "").map_or(number, |typed| typed as u32));
    if chosen != first {
        view.send(TransfersCommand::ListFrom(chosen));
    }
    ui.end_row();
}

fn clients(ui: &mut Ui, view: View<'_>, index: usize, number: Option<u32>) {
    let plan = view.plan();
    let given = &plan.clients[index];
    let mut group = plan.clients[index].clone();
    form(ui, "identity", |ui| identity(ui, view, &mut group.name));
    if let Some(number) = number {
        hint(ui, "What is entered here holds for this client alone.");
        let place = group.except.iter().position(|other| other.number == number);
        let blank = Exception { number, settings: Default::default(), wire: Default::default() };
        let mut own = place.map_or(blank.clone(), |place| group.except.remove(place));
        overrides(ui, "client", &plan.client_settings(given, None), &mut own.settings, |key: ClientKey| {
            !key.is_group_wide()
        });
        cable(ui, &plan, &[&given.wire], &mut own.wire, ["Wire up", "Wire down"]);
        let place = place.unwrap_or(group.except.len());
        group.except.splice(place..place, (own != blank).then_some(own));
    } else {
        ui.horizontal_wrapped(|ui| {
            if !group.nodes.is_empty() && ui.link(format!("On {}", count_of(group.nodes.len(), "node"))).clicked() {
                view.send(Command::Reveal(group.nodes.iter().copied().collect()));
                view.send(TransfersCommand::ShowMap(true));
            }
            if !view.selection.is_empty() && ui.button("Put them on the selected nodes").clicked() {
                group.nodes = view.selection.iter().copied().collect();
            }
            if !group.nodes.is_empty() && ui.button("Put them on wires").clicked() {
                group.nodes.clear();
            }
        });
        overrides(ui, "clients", &plan.client.clone().settled(!given.nodes.is_empty()), &mut group.settings, |_| true);
        cable(ui, &plan, &[], &mut group.wire, ["Wire up", "Wire down"]);
    }
    let stays = number.is_some() || !ui.button("Delete the group").clicked();
    if !stays || group != *given {
        let replacement = stays.then_some(group);
        edit_wired(view, "Change the clients", move |plan| {
            if index < plan.clients.len() {
                plan.replace_clients(index, replacement.clone());
            }
        });
    }
}

fn servers(ui: &mut Ui, view: View<'_>, index: usize) {
    let plan = view.plan();
    let mut server = plan.servers[index].clone();
    form(ui, "identity", |ui| {
        identity(ui, view, &mut server.name);
        let name = |id: NodeId| plan.node(id).map_or("", |node| &node.name);
        let text = |place: [Option<NodeId>; 2]| match place {
            [Some(node), _] => format!("It runs on {}", name(node)),
            [_, Some(gateway)] => format!("Through {}", name(gateway)),
            _ => "Not at all".to_owned(),
        };
        let label = ui.label("From the mesh").on_hover_text("Select a node to offer it here.");
        let nodes = view.selection.iter().copied().take(10).chain(server.node).chain(server.gateway);
        let nodes: BTreeSet<_> = nodes.collect();
        let places =
            [[None; 2]].into_iter().chain(nodes.into_iter().flat_map(|id| [[None, Some(id)], [Some(id), None]]));
        let place = [server.node, server.gateway];
        [server.node, server.gateway] =
            pick(ui, &label, &text(place), places.map(|place| (place, text(place)))).unwrap_or(place);
    });
    overrides(ui, "servers", &plan.server, &mut server.settings, |_| true);
    if server.node.is_none() {
        cable(ui, &plan, &[], &mut server.wire, ["Wire up", "Wire down"]);
    }
    let stays = !ui.button("Delete the server").clicked();
    if !stays || server != plan.servers[index] {
        let replacement = stays.then_some(server);
        edit_wired(view, "Change the servers", move |plan| {
            if index < plan.servers.len() {
                plan.replace_server(index, replacement.clone());
            }
        });
    }
}

/// Returns false if it is to go.
fn command(ui: &mut Ui, TimedCommand { at_s, order }: &mut TimedCommand) -> bool {
    let stays = !ui.small_button("×").on_hover_text("Drop it").clicked();
    let label = ui.label("At");
    *at_s = number_field(ui, &label, *at_s, [0.0, MAX_SECONDS], false, "s").unwrap_or(*at_s);
    match order {
        Order::SetAlgorithm(algorithm) => {
            let label = ui.label("use");
            *algorithm = pick_choice(ui, &label, Some(*algorithm)).unwrap_or(*algorithm);
        }
        Order::AddClients { group, count } => {
            let label = ui.label("add");
            let typed = number_field(ui, &label, (*count).into(), [1.0, MAX_CLIENTS.into()], true, "");
            *count = typed.map_or(*count, |typed| typed as u32);
            ui.add(egui::Label::new(format!("to {group}")).truncate());
        }
        Order::RemoveServer(name) => {
            ui.add(egui::Label::new(format!("remove {name}")).truncate());
        }
    }
    stays
}

/// The order that concerns a part, with the text of its button.
fn order_for(plan: &Plan, part: Part) -> Option<(&'static str, Order)> {
    Some(match part {
        Part::Balancer | Part::Mesh => {
            let next = Algorithm::ALL[(plan.balancer.algorithm.index() + 1) % Algorithm::ALL.len()];
            ("Change the algorithm now", Order::SetAlgorithm(next))
        }
        Part::Clients(index, _) => {
            ("Add ten clients now", Order::AddClients { group: plan.clients.get(index)?.name.clone(), count: 10 })
        }
        Part::Servers(index, number) => {
            let names = plan.server_names(plan.servers.get(index)?);
            let number = number.or((names.len() == 1).then_some(1))?;
            ("Remove this server now", Order::RemoveServer(names.get(number as usize - 1)?.clone()))
        }
    })
}

fn commands(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let part = view.transfers.picked;
    let at_s = view.transfers.cursor_s;
    heading(ui, "Timed commands");
    let mut edited = Vec::new();
    for (index, mut each) in plan.commands.iter().cloned().enumerate() {
        if index >= MAX_COMMANDS || ui.push_id(index, |ui| ui.horizontal(|ui| command(ui, &mut each)).inner).inner {
            edited.push(each);
        }
    }
    if edited != plan.commands {
        edit_wired(view, "Change the commands", move |plan| plan.commands = edited.clone());
    }
    let Some((text, _)) = order_for(&plan, part) else {
        hint(ui, "List the servers and pick one to remove it.");
        return;
    };
    if ui.button(text).on_hover_text("At the moment on show. It is kept in the plan.").clicked() {
        // The order is made when the edit is, in case this click has just ended the typing of a new name.
        edit_wired(view, "Change the commands", move |plan| {
            if let Some((_, order)) = order_for(plan, part) {
                plan.commands.push(TimedCommand { at_s, order });
            }
        });
    }
}
