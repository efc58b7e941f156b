//! What a node is called, where it stands, and where that knowledge came from.

use egui::Ui;

use crate::choice::Choice;
use crate::geo::LatLon;
use crate::meshcore::PublicKey;
use crate::observed::Liveness;
use crate::plan::{Key as _, MAX_NAME_BYTES, Node, NodeKey, Origin};
use crate::ui::command::Command;
use crate::ui::controls::edit_nodes;
use crate::ui::kit::widgets::{hint, pick, pick_choice, text_field};
use crate::ui::view::View;

/// When it was last heard, and what it is a copy of.
pub fn provenance(ui: &mut Ui, view: View<'_>, node: &Node) {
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

/// The rows of a form.
pub fn rows(ui: &mut Ui, view: View<'_>, nodes: &[&Node]) {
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
