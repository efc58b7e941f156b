//! Clients on the left, servers on the right, and the balancer and the mesh between. Groups are one box until opened.

use std::collections::BTreeSet;

use egui::{Align2, Button, FontId, Rect, Shape, Stroke, Ui, pos2, vec2};

use crate::choice::Choice;
use crate::plan::{Plan, Wire};
use crate::sim::service::Flow;
use crate::study::trials::transfers::members_of;
use crate::study::wording::figures::{bit_rate, or_dash, rate, seconds};
use crate::text::count_of;
use crate::ui::command::TransfersCommand;
use crate::ui::kit::theme;
use crate::ui::model::transfers::{MAX_LISTED_MEMBERS, Part};
use crate::ui::view::View;

const BOX_WIDTH: f32 = 196.0;
const LINE_HEIGHT: f32 = 15.0;
const MIN_WIDTH: f32 = 840.0;
/// Further groups are in the dock's tables.
const MAX_GROUPS: usize = 50;

struct Card {
    part: Part,
    lines: Vec<String>,
    /// What its wires are like, if it has any; and whether they have dropped or lost a packet.
    wire: Option<(String, bool)>,
    is_on_mesh: bool,
}

impl Card {
    fn height(&self) -> f32 {
        10.0 + LINE_HEIGHT * self.lines.len() as f32
    }

    fn bare(part: Part, lines: Vec<String>) -> Self {
        Self { part, lines, wire: None, is_on_mesh: false }
    }
}

fn rates(flow: Option<Flow<f64>>) -> String {
    format!("Out {}, in {}", or_dash(flow.map(|flow| rate(flow.sent))), or_dash(flow.map(|flow| rate(flow.received))))
}

fn wire_label(count: u64, [up, down]: &[Wire; 2]) -> String {
    let both = |text: &dyn Fn(&Wire) -> String| {
        if text(up) == text(down) { text(up) } else { format!("{} up\n{} down", text(up), text(down)) }
    };
    let times = if count == 1 { String::new() } else { format!("{count} × ") };
    format!("{times}{}\n{}", both(&|wire| bit_rate(wire.bandwidth_mbps)), both(&|wire| format!("{} ms", wire.delay_ms)))
}

fn client_cards(plan: &Plan, view: View<'_>) -> Vec<Card> {
    let mut cards = Vec::new();
    let counters = view.transfer_counters();
    for (index, group) in plan.clients.iter().enumerate().take(MAX_GROUPS) {
        let tally = counters.map(|counters| &counters.tally.groups[index]);
        let count =
            tally.map_or(plan.client_settings(group, None).count.into(), |tally| tally.wait.count + tally.not_started);
        let mut lines = vec![format!("{}, {}", group.name, count_of(count as usize, "client"))];
        lines.extend(tally.iter().flat_map(|tally| {
            [
                format!("{} done, {} open, {} failed", tally.succeeded, tally.in_progress, tally.failures()),
                rates(tally.rate),
            ]
        }));
        let has_losses =
            tally.is_some_and(|tally| [tally.up, tally.down].iter().any(|line| line.dropped + line.lost > 0));
        let wire = group.nodes.is_empty().then(|| (wire_label(count, &plan.wires_of(&[&group.wire])), has_losses));
        cards.push(Card { part: Part::Clients(index, None), lines, is_on_mesh: wire.is_none(), wire });
        let members = counters.iter().flat_map(|counters| &counters.clients).filter(|row| row.group == group.name);
        cards.extend(members.map(|row| {
            let state = row.completion_s.map_or_else(|| row.status.label().to_lowercase(), seconds);
            Card::bare(Part::Clients(index, Some(row.number)), vec![format!("Client {}: {state}", row.number)])
        }));
    }
    cards
}

fn server_cards(plan: &Plan, view: View<'_>) -> Vec<Card> {
    let mut cards = Vec::new();
    let counters = view.transfer_counters();
    for (index, server) in plan.servers.iter().enumerate().take(MAX_GROUPS) {
        let count = server.settings.over(&plan.server).count;
        let tally = |number| counters.map(|counters| members_of(plan, &counters.tally, index, number));
        let mut lines =
            vec![if count == 1 { server.name.clone() } else { format!("{}, {count} servers", server.name) }];
        lines.extend(tally(None).iter().flat_map(|tally| {
            let removed = if tally.is_removed { ", removed" } else { "" };
            [format!("{} open of {}{removed}", tally.open, tally.assigned), rates(tally.rate)]
        }));
        let has_losses =
            tally(None).is_some_and(|tally| [tally.up, tally.down].iter().any(|line| line.dropped + line.lost > 0));
        let wire =
            server.node.is_none().then(|| (wire_label(count.into(), &plan.wires_of(&[&server.wire])), has_losses));
        cards.push(Card { part: Part::Servers(index, None), lines, is_on_mesh: wire.is_none(), wire });
        let first = view
            .transfers
            .first_member
            .filter(|_| matches!(view.transfers.picked, Part::Servers(picked, _) if picked == index));
        cards.extend(first.iter().flat_map(|&first| first..(first + MAX_LISTED_MEMBERS).min(count + 1)).map(
            |number| {
                let state = tally(Some(number))
                    .map(|tally| if tally.is_removed { "removed".into() } else { format!("{} open", tally.open) });
                Card::bare(
                    Part::Servers(index, Some(number)),
                    vec![format!("{} {number}: {}", server.name, state.unwrap_or_default())],
                )
            },
        ));
    }
    cards
}

fn middle_cards(plan: &Plan, view: View<'_>) -> Vec<Card> {
    let counters = view.transfer_counters();
    let balancer = &plan.balancer;
    let mut lines = vec![
        format!(
            "Balancer: {}",
            counters.map_or(balancer.algorithm, |counters| counters.tally.algorithm).label().to_lowercase()
        ),
        format!("Ingress {}", bit_rate(balancer.ingress_mbps)),
        format!("Budget {}", bit_rate(balancer.forwarding_mbps)),
    ];
    lines.extend(counters.iter().flat_map(|counters| {
        let [clients, servers, outputs] = counters.tally.waiting;
        let rate = counters.last_sample.map(|sample| sample.balancer);
        [format!("Input queues {clients} and {servers}"), format!("Output queues {outputs}"), rates(rate)]
    }));
    let mut cards = vec![Card::bare(Part::Balancer, lines)];
    if plan.clients.iter().any(|group| !group.nodes.is_empty())
        || plan.servers.iter().any(|server| server.node.is_some())
    {
        let gateways = plan.servers.iter().filter_map(|server| server.gateway).collect::<BTreeSet<_>>();
        cards.push(Card::bare(
            Part::Mesh,
            vec![format!("Mesh of {}", count_of(plan.nodes().len(), "node")), count_of(gateways.len(), "gateway")],
        ));
    }
    cards
}

pub fn show(ui: &mut Ui, plan: &Plan, view: View<'_>) {
    let mut columns = [client_cards(plan, view), middle_cards(plan, view), server_cards(plan, view)];
    // The mesh is below the balancer, so lines do not cross if its clients and servers are below too.
    for cards in &mut columns {
        cards.sort_by_key(|card| match card.part {
            Part::Clients(index, _) => !plan.clients[index].nodes.is_empty(),
            Part::Servers(index, _) => plan.servers[index].node.is_some(),
            Part::Balancer | Part::Mesh => false,
        })
    }
    let gap = |card: &Card| match card.part {
        Part::Clients(_, Some(_)) | Part::Servers(_, Some(_)) => 2.0,
        Part::Mesh => 50.0,
        _ => 22.0,
    };
    let heights = columns.each_ref().map(|cards| cards.iter().map(|card| gap(card) + card.height()).sum::<f32>());
    let tallest = heights.into_iter().fold(0.0, f32::max);
    let (_, area) = ui.allocate_space(ui.available_size().max(vec2(MIN_WIDTH, tallest + 20.0)));
    let placed = [0, 1, 2].map(|column| {
        let left = area.left() + (area.width() - BOX_WIDTH) * column as f32 / 2.0;
        // In the middle of what is in view, however long another column is.
        let mut top =
            area.top() + ((area.height().min(ui.clip_rect().height()) - heights[column]) / 2.0 - 10.0).max(0.0);
        let place = |card: &Card| {
            top += gap(card) + card.height();
            Rect::from_min_size(pos2(left, top - card.height()), vec2(BOX_WIDTH, card.height()))
        };
        columns[column].iter().map(place).collect::<Vec<_>>()
    });
    let painter = ui.painter().clone();
    let ink = ui.visuals().text_color();
    let middle = &placed[1];
    let over_air = |ends: [egui::Pos2; 2]| painter.extend(Shape::dashed_line(&ends, Stroke::new(1.5, ink), 6.0, 4.0));
    if let [balancer, mesh] = middle[..]
        && plan.servers.iter().any(|server| server.gateway.is_some())
    {
        painter.line_segment([mesh.center_top(), balancer.center_bottom()], Stroke::new(2.0, theme::ACCENT));
    }
    for column in [0, 2] {
        for (card, rect) in columns[column].iter().zip(&placed[column]) {
            let hub = middle[usize::from(card.is_on_mesh)];
            let (near, far, align) = match column {
                0 => (rect.right_center(), hub.left_center(), Align2::LEFT_BOTTOM),
                _ => (rect.left_center(), hub.right_center(), Align2::RIGHT_BOTTOM),
            };
            // Level beside its box, which leaves room for the label.
            let bend = pos2(near.x + (far.x - near.x) * 0.75, near.y);
            if let Some((label, has_losses)) = &card.wire {
                painter.line(
                    vec![near, bend, far],
                    Stroke::new(2.0, if *has_losses { theme::MARGINAL_LINK } else { theme::ACCENT }),
                );
                let spot = near + vec2((far.x - near.x).signum() * 5.0, -2.0);
                let font = FontId::proportional(10.5);
                painter.text(spot, align, label, font.clone(), ink);
                if *has_losses {
                    painter.text(spot + vec2(0.0, 16.0), align, "loses packets", font, theme::MARGINAL_LINK);
                }
            } else if card.is_on_mesh {
                over_air([near, bend]);
                over_air([bend, far]);
            }
        }
    }
    for (card, rect) in columns.iter().flatten().zip(placed.into_iter().flatten()) {
        let text = egui::RichText::new(card.lines.join("\n")).size(12.0);
        let button = Button::selectable(view.transfers.picked == card.part, text)
            .frame_when_inactive(true)
            .wrap_mode(egui::TextWrapMode::Extend);
        let inside = |ui: &mut Ui| {
            ui.shrink_clip_rect(rect.expand(1.0));
            ui.add(button.min_size(rect.size()))
        };
        let response =
            ui.new_child(egui::UiBuilder::new().max_rect(rect).id_salt(format!("{:?}", card.part))).scope(inside).inner;
        if response.clicked() {
            view.send(TransfersCommand::Pick(card.part));
        }
        if response.double_clicked() && matches!(card.part, Part::Clients(_, None) | Part::Servers(_, None)) {
            view.send(TransfersCommand::ListFrom(view.transfers.first_member.xor(Some(1))));
        }
    }
}
