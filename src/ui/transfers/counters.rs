//! What the picked part has counted at the moment on show.

use egui::{Grid, Ui};

use super::Part;
use crate::choice::Choice;
use crate::plan::Plan;
use crate::sim::service::{
    Durations, Failure, Flow, GroupTally, Hop, LineCounts, ServerTally, ServiceTally, TransferRow,
};
use crate::study::service::{bytes, rate, seconds};
use crate::study::sheet::or_dash;
use crate::ui::widgets::hint;
use crate::ui::workers::Snapshot;

type Rows = Vec<(&'static str, String)>;

pub fn states(tally: &GroupTally) -> String {
    let GroupTally { succeeded, in_progress, not_started, .. } = tally;
    format!("{succeeded} succeeded, {} failed, {in_progress} in progress, {not_started} not started", tally.failures())
}

pub fn rates(flow: Option<Flow<f64>>) -> String {
    format!("Out {}, in {}", or_dash(flow.map(|flow| rate(flow.sent))), or_dash(flow.map(|flow| rate(flow.received))))
}

/// The servers of one entry of the plan together, or the one with this number.
pub fn members_of(plan: &Plan, tally: &ServiceTally, entry: usize, number: Option<u32>) -> ServerTally {
    let count = |entry: usize| plan.servers[entry].settings.over(&plan.server).count as usize;
    let members = &tally.servers[(0..entry).map(count).sum()..][..count(entry)];
    let members = number.and_then(|number| members.get(number as usize - 1)).map_or(members, std::slice::from_ref);
    members[1..].iter().fold(members[0].clone(), |mut sum, member| {
        sum.up.add(&member.up);
        sum.down.add(&member.down);
        let add = |(a, b): (Flow<f64>, Flow<f64>)| Flow { sent: a.sent + b.sent, received: a.received + b.received };
        ServerTally {
            assigned: sum.assigned + member.assigned,
            open: sum.open + member.open,
            half_open: sum.half_open + member.half_open,
            refused: sum.refused + member.refused,
            received_bytes: sum.received_bytes + member.received_bytes,
            latency: sum.latency.max(member.latency),
            is_removed: sum.is_removed && member.is_removed,
            waiting: sum.waiting + member.waiting,
            rate: sum.rate.zip(member.rate).map(add),
            ..sum
        }
    })
}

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
