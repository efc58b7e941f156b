//! The page for one selected node, or for many at once.

use egui::{Label, RichText, Ui};

use super::identity;
use super::neighbours::rows;
use crate::network::Network;
use crate::plan::{Node, NodeId};
use crate::study::graph::neighbours::{Neighbour, link_verdict, neighbours};
use crate::study::operator::checkup::CheckupStudy;
use crate::study::operator::why::WhyStudy;
use crate::study::sheet::Figure;
use crate::study::trials::run::NodeReport;
use crate::study::wording::figures::{or_dash, percent, short_chance};
use crate::text::count_of;
use crate::ui::command::{Command, StudyCommand};
use crate::ui::controls::{command_button, wires};
use crate::ui::kit::cards::{self, fold};
use crate::ui::kit::figures::tiles;
use crate::ui::kit::text::{self, heading, hint, paragraph, title};
use crate::ui::kit::theme::GAP;
use crate::ui::kit::widgets::{dimmed, fixed_height, form, steady};
use crate::ui::model::map::PathPoint;
use crate::ui::model::studies::Page;
use crate::ui::panels::node_settings::{self, Target};
use crate::ui::panels::page;
use crate::ui::view::View;

const BEST_NEIGHBOURS: usize = 4;
const MAX_NEIGHBOURS: usize = 200;
const MAX_NAMES: usize = 60;
const VERDICT_HEIGHT: f32 = 2.0 * 1.4 * text::BODY + 2.0;
const MESH_LINE_HEIGHT: f32 = 1.35 * text::DETAIL;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let nodes: Vec<&Node> = view.selection.iter().filter_map(|&id| plan.node(id)).collect();
    let above = view.studies.page().map_or("Mesh", |page| page.tab().title);
    page::way_back(ui, view, above, Command::Select([].into()));
    steady(ui, "head", |ui| match nodes[..] {
        [node] => one(ui, view, node),
        _ => several(ui, view, &nodes),
    });
    heading(ui, if nodes.len() == 1 { "This site" } else { "Their settings" });
    steady(ui, "settings", |ui| {
        node_settings::show(ui, view, &Target::Nodes(&nodes));
        fold(ui, "Name, position and role", false, |ui| {
            // A field that is half typed must not carry over to another selection.
            form(ui, (view.selection.first(), nodes.len()), |ui| identity::rows(ui, view, &nodes));
        });
        wires::bridges(ui, view, &nodes);
    });
    ui.add_space(2.0 * GAP);
    steady(ui, "buttons", |ui| {
        ui.horizontal(|ui| {
            command_button(ui, view, Command::Duplicate);
            command_button(ui, view, Command::Delete);
        });
    });
    if let [node] = nodes[..] {
        identity::provenance(ui, view, node);
        steady(ui, "more", |ui| more(ui, view, node.id));
    }
}

/// The latest network that has the node, and the node's place in it.
fn located<'a>(view: &'a View<'_>, id: NodeId) -> Option<(&'a Network, usize)> {
    let network = &view.results.links.as_ref()?.network;
    Some((network, network.index_of(id)?))
}

fn neighbours_of(view: View<'_>, index: usize) -> Vec<Neighbour> {
    let links = view.results.links.as_ref();
    links.map(|links| neighbours(&links.network, index, links.of_node(index))).unwrap_or_default()
}

/// It has one height, whatever the results are.
fn one(ui: &mut Ui, view: View<'_>, node: &Node) {
    ui.add(Label::new(RichText::new(&node.name).heading()).truncate());
    let located = located(&view, node.id);
    let found = located.map(|(_, index)| neighbours_of(view, index));
    let is_current = located.is_some_and(|(network, _)| view.is_current(network));
    fixed_height(ui, VERDICT_HEIGHT, |ui| {
        if let Some(((network, index), found)) = located.zip(found.as_deref()) {
            let verdict = link_verdict(network, index, found);
            dimmed(ui, is_current, |ui| paragraph(ui, &verdict).on_hover_text(&verdict));
        }
    });
    let report = view.report();
    let figures = figures(found.as_deref(), report.as_ref().and_then(|(report, _)| report.node(node.id)));
    dimmed(ui, report.is_some_and(|(_, is_current)| is_current), |ui| tiles(ui, &figures));
    fixed_height(ui, MESH_LINE_HEIGHT, |ui| whole_mesh(ui, view));
    heading(ui, "Best neighbours");
    fixed_height(ui, BEST_NEIGHBOURS as f32 * cards::ROW_HEIGHT, |ui| match located.zip(found.as_deref()) {
        Some((_, [])) => {
            hint(ui, "None is known.");
        }
        Some(((network, index), found)) => {
            let best = &found[..found.len().min(BEST_NEIGHBOURS)];
            dimmed(ui, is_current, |ui| rows(ui, view, network, index, best));
        }
        None => {}
    });
}

fn figures(neighbours: Option<&[Neighbour]>, report: Option<&NodeReport>) -> [Figure; 3] {
    let links = match neighbours.and_then(<[_]>::first) {
        Some(best) if best.is_observed => Figure::new("Best link", "Heard", "both ways"),
        best => Figure::new("Best link", or_dash(best.map(|best| short_chance(best.chance))), "two-way chance"),
    };
    let received =
        Figure::new("Receives", or_dash(report.and_then(|node| node.delivery).map(percent)), "of its messages");
    let duty = or_dash(report.map(|node| format!("{:.1}%", node.duty_percent)));
    let is_held_back = report.is_some_and(|node| node.duty_bound);
    let on_air = Figure::new("Transmits", duty, if is_held_back { "at its duty limit" } else { "of the time" });
    [links, received, on_air]
}

/// So that an edit's effect shows while it is made.
fn whole_mesh(ui: &mut Ui, view: View<'_>) {
    let line = |words: String| Label::new(RichText::new(words).size(text::DETAIL).weak()).truncate();
    if let Some((comparison, is_current)) = view.sheet() {
        dimmed(ui, is_current, |ui| ui.add(line(format!("Since the baseline: {}", comparison.headline))));
    } else if let Some((report, is_current)) = view.report()
        && let Some(delivery) = report.figures().first().filter(|_| report.delivery.is_some())
    {
        dimmed(ui, is_current, |ui| {
            ui.add(line(format!("The whole mesh delivers {} ({}).", delivery.value, delivery.detail)))
        });
    }
}

fn more(ui: &mut Ui, view: View<'_>, id: NodeId) {
    let Some((network, index)) = located(&view, id) else { return };
    fold(ui, "Ground, power and traffic", false, |ui| {
        let resolved = &network.nodes[index];
        if let Some(ground) = resolved.ground {
            paragraph(ui, format!("The ground is {} above the sea.", view.preferences.units.length(ground)));
        }
        if network.plan.links.model().counts(resolved.station.surroundings) {
            paragraph(ui, format!("Surroundings: {}.", resolved.station.surroundings));
        }
        paragraph(ui, format!("It radiates {:.1} dBm (EIRP).", resolved.settings.eirp().0));
        if let Some(verdict) = view.report().and_then(|(report, _)| report.node(id).map(NodeReport::verdict)) {
            paragraph(ui, verdict);
        }
    });
    fold(ui, "All its neighbours", false, |ui| {
        let found = neighbours_of(view, index);
        rows(ui, view, network, index, &found[..found.len().min(MAX_NEIGHBOURS)]);
    });
}

fn several(ui: &mut Ui, view: View<'_>, nodes: &[&Node]) {
    title(ui, &count_of(nodes.len(), "node"));
    ui.horizontal_wrapped(|ui| {
        if let [first, second] = nodes[..] {
            command_button(ui, view, Command::Ask(Page::of::<WhyStudy>()));
            if ui.button("Profile between them").clicked() {
                view.send(Command::ShowPath(vec![PathPoint::Node(first.id), PathPoint::Node(second.id)]));
            }
        }
        let checkup = Page::of::<CheckupStudy>();
        let help = "A check-up whose actions change only these repeaters.";
        if checkup.applies_to(&view.plan()) && ui.button("Advice for these only").on_hover_text(help).clicked() {
            view.send(StudyCommand::SetSelectionOnly(true));
            view.send(Command::Ask(checkup));
        }
    });
    ui.add_space(GAP / 2.0);
    fold(ui, "Their names", nodes.len() > 2, |ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal_wrapped(|ui| {
            for node in nodes.iter().take(MAX_NAMES) {
                if ui.link(&node.name).clicked() {
                    view.send(Command::SelectInView(node.id));
                }
            }
            if nodes.len() > MAX_NAMES {
                ui.weak(format!("and {} more", nodes.len() - MAX_NAMES));
            }
        });
    });
}
