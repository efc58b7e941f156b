//! What the picked part has counted at the moment on show.

use egui::{Grid, Ui};

use crate::choice::Choice;
use crate::plan::Plan;
use crate::sim::service::{Durations, Failure, GroupTally, Hop, LineCounts, ServerTally, ServiceTally, TransferRow};
use crate::study::trials::transfers::members_of;
use crate::study::wording::figures::{bytes, or_dash, seconds};
use crate::ui::kit::widgets::hint;
use crate::ui::model::transfers::Part;
use crate::ui::workers::Snapshot;

type Rows = Vec<(&'static str, String)>;

fn line(counts: &LineCounts) -> String {
    format!("{} sent, {} dropped, {} lost", counts.packets, counts.dropped, counts.lost)
}

fn of_group(tally: &GroupTally) -> Rows {
    let mean = |durations: &Durations| or_dash(durations.mean_s().map(seconds));
    let failures = Failure::ALL.iter().zip(tally.failed).filter(|(_, count)| *count > 0);
    let mut rows = vec![
        ("Handshake", mean(&tally.handshake)),
        ("Payload", mean(&tally.payload)),
        ("Completion", mean(&tally.completion)),
        ("Received", bytes(tally.received_bytes as f64)),
        ("Acknowledged", bytes(tally.acknowledged_bytes as f64)),
    ];
    rows.extend(failures.map(|(failure, count)| (failure.label(), count.to_string())));
    rows
}

fn of_balancer(tally: &ServiceTally) -> Rows {
    let mut rows = of_group(&tally.total);
    rows.extend([
        ("Retries", format!("{} SYN, {} data, {} FIN", tally.retries.syn, tally.retries.data, tally.retries.fin)),
        ("Budget wait", seconds(tally.budget_wait.seconds())),
        ("From clients", line(&tally.hops[Hop::ClientInput.index()])),
        ("From servers", line(&tally.hops[Hop::ServerInput.index()])),
        ("Events", tally.events.to_string()),
    ]);
    rows
}

fn of_client(row: &TransferRow) -> Rows {
    vec![
        ("Status", row.failure.map_or(row.status.label(), Failure::label).into()),
        ("Server", or_dash(row.server.as_ref())),
        ("Arrived at", seconds(row.start_s)),
        ("Handshake", or_dash(row.handshake_s.map(seconds))),
        ("Completion", or_dash(row.completion_s.map(seconds))),
        ("Acknowledged", bytes(row.acknowledged_bytes as f64)),
        ("Retries", row.retries.to_string()),
        ("Wire up", line(&row.up)),
        ("Wire down", line(&row.down)),
    ]
}

fn of_servers(tally: &ServerTally) -> Rows {
    vec![
        ("Transfers", format!("{}, {} open, {} half open", tally.assigned, tally.open, tally.half_open)),
        ("SYNs refused", tally.refused.to_string()),
        ("Received", bytes(tally.received_bytes as f64)),
        ("Longest latency", or_dash(tally.latency.map(|latency| seconds(latency.seconds())))),
        ("Queued for it", tally.waiting.to_string()),
        ("Wire up", line(&tally.up)),
        ("Wire down", line(&tally.down)),
    ]
}

pub fn show(ui: &mut Ui, plan: &Plan, Snapshot { tally, clients, .. }: &Snapshot, part: Part) {
    let rows = match part {
        Part::Balancer => of_balancer(tally),
        Part::Mesh => {
            let mesh = tally.hops[Hop::Mesh.index()];
            vec![("Messages sent", mesh.packets.to_string()), ("Lost or under way", mesh.lost.to_string())]
        }
        Part::Clients(group, None) => {
            let group = &tally.groups[group];
            [of_group(group), vec![("Wires up", line(&group.up)), ("Wires down", line(&group.down))]].concat()
        }
        Part::Clients(_, Some(number)) => {
            clients.iter().find(|row| row.number == number).map_or(vec![("Status", "Not started".into())], of_client)
        }
        Part::Servers(entry, number) => of_servers(&members_of(plan, tally, entry, number)),
    };
    hint(ui, format!("In the first trial, at {}.", seconds(tally.time.seconds())));
    Grid::new("counters").num_columns(2).spacing([8.0, 1.0]).show(ui, |ui| {
        for (name, value) in rows {
            ui.weak(name);
            ui.add(egui::Label::new(value).truncate());
            ui.end_row();
        }
    });
}
