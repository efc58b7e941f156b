//! The inspector for one selected node, or for many at once.

use egui::{CollapsingHeader, Grid, Label, RichText, Ui};

use super::node_settings;
use super::node_settings::Target;
use crate::choice::Choice;
use crate::geo::LatLon;
use crate::meshcore::PublicKey;
use crate::observed::Liveness;
use crate::plan::{Key as _, MAX_NAME_BYTES, Node, NodeId, NodeKey, Origin};
use crate::study::graph::neighbours::{link_verdict, neighbours, two_way_chance};
use crate::study::operator::why::WhyStudy;
use crate::study::wording::figures::chance;
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::controls::{command_button, edit_nodes, wires};
use crate::ui::kit::units::DisplayUnits;
use crate::ui::kit::widgets::{dimmed, form, heading, hint, pick, pick_choice, result_area, text_field};
use crate::ui::model::map::PathPoint;
use crate::ui::model::studies::Page;
use crate::ui::view::View;

const MAX_LINKS: usize = 60;
const VERDICT_HEIGHT: f32 = 125.0;

pub fn selected(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    let nodes: Vec<&Node> = view.selection.iter().filter_map(|&id| plan.node(id)).collect();
    match nodes[..] {
        [node] => {
            ui.add(Label::new(RichText::new(&node.name).heading()).truncate());
            result_area(ui, "node verdict", VERDICT_HEIGHT, |ui| verdict(ui, view, node.id));
            provenance(ui, view, node);
        }
        _ => {
            ui.heading(count_of(nodes.len(), "node"));
        }
    }
    ui.horizontal_wrapped(|ui| {
        if nodes.len() == 2 {
            command_button(ui, view, Command::Ask(Page::of::<WhyStudy>()));
        }
        for command in [Command::Duplicate, Command::Delete] {
            command_button(ui, view, command);
        }
        if let [first, second] = nodes[..]
            && ui.button("Profile between them").clicked()
        {
            view.send(Command::ShowPath(vec![PathPoint::Node(first.id), PathPoint::Node(second.id)]));
        }
    });
    wires::bridges(ui, view, &nodes);
    ui.separator();
    form(ui, "identity", |ui| identity(ui, view, &nodes));
    node_settings::show(ui, view, &Target::Nodes(&nodes));
    if let [node] = nodes[..] {
        links(ui, view, node.id);
    }
}

fn verdict(ui: &mut Ui, view: View<'_>, id: NodeId) {
    if let Some((links, index)) =
        view.results.links.as_ref().and_then(|links| Some((links, links.network.index_of(id)?)))
    {
        dimmed(ui, view.is_current(&links.network), |ui| {
            ui.label(RichText::new(link_verdict(&links.network, index)).size(14.0));
            let resolved = &links.network.nodes[index];
            let above_sea = |ground| format!("Ground {} above the sea. ", view.preferences.units.length(ground));
            let ground = resolved.ground.map(above_sea).unwrap_or_default();
            let surroundings = Some(resolved.station.surroundings)
                .filter(|&surroundings| links.network.plan.links.model().counts(surroundings))
                .map(|surroundings| format!("Surroundings: {surroundings}. "))
                .unwrap_or_default();
            hint(ui, format!("{ground}{surroundings}EIRP {:.1} dBm.", resolved.settings.eirp().0));
        });
    }
    if let Some((report, is_current)) = view.report()
        && let Some(node) = report.node(id)
    {
        dimmed(ui, is_current, |ui| {
            ui.label(node.verdict());
        });
    }
}

/// When it was last heard, and what it is a copy of.
fn provenance(ui: &mut Ui, view: View<'_>, node: &Node) {
    let plan = view.plan();
    if let Some((heard, newest)) = node.heard.zip(plan.last_heard()) {
        hint(ui, format!("{}: last at {} UTC.", Liveness::of(heard, newest).label(), heard.strftime("%Y-%m-%d %H:%M")));
    }
    let units = view.preferences.units;
    let distance = |from: Option<LatLon>| Some(from?.distance_to(node.position?)).filter(|moved| moved.0 >= 1.0);
    if let Some(moved) = distance(node.advertised) {
        hint(ui, format!("{} from the position that it advertises.", units.length(moved)));
    }
    antenna_as_observed(ui, view, node);
    if let Some(original) = node.copy_of.and_then(|id| plan.node(id)) {
        let raised = plan.settings_of(node).height_m - plan.settings_of(original).height_m;
        let moved = distance(original.position).unwrap_or_default();
        let sign = if raised.0 < 0.0 { "" } else { "+" };
        let text =
            format!("A copy of {}: moved {}, antenna {sign}{}", original.name, units.length(moved), units.mast(raised));
        if ui.link(text).on_hover_text("Select the original").clicked() {
            view.send(Command::Select([original.id].into()));
        }
    }
}

/// Whether its observed links follow changes to its antenna.
fn antenna_as_observed(ui: &mut Ui, view: View<'_>, node: &Node) {
    let plan = view.plan();
    if !node.as_observed.is_empty() {
        let changed: Vec<_> = node.as_observed.iter().map(|(key, _)| key.spec().label.to_lowercase()).collect();
        hint(ui, format!("Its observed links are moved by the predicted effect of its new {}.", changed.join(", ")));
        if ui.button("It stood like this all along").on_hover_text("Takes the readings as they are").clicked() {
            edit_nodes(view, "Keep the readings", &[node], move |node| node.as_observed = Default::default());
        }
    } else if plan.origin_of(node, NodeKey::Height) == Origin::Assumed
        && plan.observed_links.iter().any(|link| link.from == node.id || link.to == node.id)
    {
        hint(ui, "Enter its real height first, or pin a baseline. A taller mast then lifts its observed links too.");
    }
}

/// The value, if all the nodes share it.
fn shared<T: PartialEq>(nodes: &[&Node], of: impl Fn(&Node) -> T) -> Option<T> {
    let first = of(nodes.first()?);
    nodes.iter().all(|node| of(node) == first).then_some(first)
}

/// A row for a text that `parse` must accept.
fn typed<T, E: std::fmt::Display>(
    ui: &mut Ui,
    view: View<'_>,
    [label, help, current, placeholder]: [&str; 4],
    parse: impl Fn(&str) -> Result<T, E>,
) -> Option<T> {
    let label = ui.label(label).on_hover_text(help);
    let text = text_field(ui, &label, current, placeholder);
    ui.end_row();
    parse(text?.trim()).map_err(|cause| view.report_problem(cause)).ok()
}

fn identity(ui: &mut Ui, view: View<'_>, nodes: &[&Node]) {
    if let [node] = nodes {
        let check_name = |name: &str| {
            (1..=MAX_NAME_BYTES)
                .contains(&name.len())
                .then(|| name.to_owned())
                .ok_or(format!("a name has 1 to {MAX_NAME_BYTES} bytes"))
        };
        if let Some(name) = typed(
            ui,
            view,
            ["Name", "Channel messages carry it, so a long one costs airtime.", &node.name, ""],
            check_name,
        ) {
            edit_nodes(view, "Rename", nodes, move |node| node.name = name.clone());
        }
        let position = node.position.map(|position| position.to_string()).unwrap_or_default();
        if let Some(position) = typed(
            ui,
            view,
            ["Position", "Latitude and longitude in degrees, or a grid locator.", &position, "latitude, longitude"],
            str::parse::<LatLon>,
        ) {
            edit_nodes(view, "Move", nodes, move |node| node.position = Some(position));
            if view.map_view.is_some_and(|(area, _)| !area.contains(position)) {
                view.send(Command::Reveal([node.id].into()));
            }
        }
        let key = node.public_key.clone().map(String::from).unwrap_or_default();
        let check_key = |text: &str| (!text.is_empty()).then(|| PublicKey::try_from(text.to_owned())).transpose();
        if let Some(key) = typed(
            ui,
            view,
            ["Public key", "In hex. Its first bytes name the node in paths.", &key, "unknown"],
            check_key,
        ) {
            edit_nodes(view, "Change the key", nodes, move |node| node.public_key = key.clone());
        }
    }
    let label = ui.label("Role").on_hover_text("The firmware that it runs. Only repeaters relay by default.");
    if let Some(role) = pick_choice(ui, &label, shared(nodes, |node| node.role)) {
        edit_nodes(view, &format!("Make {}", role.name()), nodes, move |node| node.role = role);
    }
    ui.end_row();

    let plan = view.plan();
    if !plan.profiles.is_empty() {
        let label = ui.label("Profile").on_hover_text("Settings that it shares with others.");
        let name = |profile: &Option<String>| profile.clone().unwrap_or_else(|| "None".into());
        let shown = shared(nodes, |node| node.profile.clone()).as_ref().map_or_else(|| "mixed".into(), name);
        let options = [None]
            .into_iter()
            .chain(plan.profiles.keys().cloned().map(Some))
            .map(|profile| (profile.clone(), name(&profile)));
        if let Some(profile) = pick(ui, &label, &shown, options) {
            edit_nodes(view, "Change the profile", nodes, move |node| node.profile = profile.clone());
        }
        ui.end_row();
    }
    let label = ui.label("Planned").on_hover_text("Proposed, as opposed to standing already.");
    let planned = shared(nodes, |node| node.planned);
    let mut is_planned = planned.unwrap_or(false);
    if ui
        .add(egui::Checkbox::without_text(&mut is_planned).indeterminate(planned.is_none()))
        .labelled_by(label.id)
        .changed()
    {
        edit_nodes(view, "Change planned", nodes, move |node| node.planned = is_planned);
    }
    ui.end_row();
}

/// One row of a table of links.
pub struct Neighbour<'a> {
    pub name: &'a str,
    pub km: Option<f64>,
    /// That it works both ways.
    pub chance: f64,
    /// From it, and to it.
    pub margins: [Option<f64>; 2],
    pub path: Vec<PathPoint>,
}

pub fn neighbour_table<'a>(ui: &mut Ui, view: View<'_>, id: &str, rows: impl ExactSizeIterator<Item = Neighbour<'a>>) {
    if rows.len() == 0 {
        return;
    }
    Grid::new(id).striped(true).num_columns(5).min_col_width(30.0).show(ui, |ui| {
        let (unit, factor) = DisplayUnits::of(ui.ctx()).shown("km");
        for header in ["Node", unit, "both ways", "dB in", "dB out"] {
            ui.weak(header);
        }
        ui.end_row();
        for row in rows {
            if ui.link(row.name.chars().take(16).collect::<String>()).on_hover_text("Show the profile").clicked() {
                view.send(Command::ShowPath(row.path));
            }
            ui.label(row.km.map(|km| format!("{:.1}", km * factor)).unwrap_or_default());
            ui.label(if row.chance == 1.0 { "yes".into() } else { chance(row.chance) });
            for margin in row.margins {
                ui.label(margin.map_or_else(|| "none".to_owned(), |margin| format!("{margin:+.0}")));
            }
            ui.end_row();
        }
    });
}

fn links(ui: &mut Ui, view: View<'_>, id: NodeId) {
    let Some((links, index)) =
        view.results.links.clone().and_then(|links| links.network.index_of(id).map(|index| (links, index)))
    else {
        return;
    };
    let network = &links.network;
    let found = neighbours(&links.network, index);
    CollapsingHeader::new(format!("Links ({})", found.len())).id_salt("links").default_open(true).show_unindented(
        ui,
        |ui| {
            for (title, observed) in [("Observed", true), ("Predicted", false)] {
                let of_kind: Vec<_> = found.iter().filter(|found| found.2 == observed).take(MAX_LINKS).collect();
                if !of_kind.is_empty() {
                    heading(ui, title);
                }
                let rows = of_kind.into_iter().map(|&(other, margins, _)| {
                    let [here, there] = [index, other].map(|end| &network.nodes[end].node);
                    let km = here.position.zip(there.position).map(|(here, there)| here.distance_to(there).km());
                    let chance = two_way_chance(network, [index, other]);
                    Neighbour {
                        name: &there.name,
                        km,
                        chance,
                        margins,
                        path: vec![PathPoint::Node(id), PathPoint::Node(there.id)],
                    }
                });
                dimmed(ui, view.is_current(network), |ui| neighbour_table(ui, view, title, rows));
            }
        },
    );
}
