//! The left panel: what the map shows, the findings, and the list of nodes.

use std::collections::BTreeSet;

use egui::{Button, CollapsingHeader, RichText, ScrollArea, Slider, Ui};

use crate::choice::Choice;
use crate::study::coverage::Layer;
use crate::ui::command::Command;
use crate::ui::layers::Shown;
use crate::ui::state::State;
use crate::ui::widgets::{dimmed, form, heading, hint, pick, pick_choice};

pub fn outline(ui: &mut Ui, state: &mut State) {
    // Whatever the findings come to, the list of nodes keeps some room.
    ScrollArea::vertical().id_salt("layers and findings").max_height(ui.available_height() - 130.0).show(ui, |ui| {
        heading(ui, "Map layer");
        layers(ui, state);
        ui.separator();
        findings(ui, state);
    });
    ui.separator();
    nodes(ui, state);
}

fn layers(ui: &mut Ui, state: &mut State) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for &layer in Layer::ALL {
            ui.radio_value(&mut state.layers.layer, Some(layer), layer.label());
        }
        ui.radio_value(&mut state.layers.layer, None, "None");
    });
    form(ui, "layer options", |ui| {
        match state.layers.layer {
            Some(Layer::Delivery) => sender(ui, state),
            Some(layer) if !layer.needs_trials() => servers(ui, state),
            _ => {}
        }
        let label = ui.label("Opacity");
        ui.add(Slider::new(&mut state.layers.opacity, 0.1..=1.0).show_value(false)).labelled_by(label.id);
        ui.end_row();
        let label = ui.label("Nodes");
        state.layers.node_colour =
            pick_choice(ui, &label, Some(state.layers.node_colour)).unwrap_or(state.layers.node_colour);
        ui.end_row();
        let label = ui.label("Links");
        state.layers.links = pick_choice(ui, &label, Some(state.layers.links)).unwrap_or(state.layers.links);
        ui.end_row();
    });
    if state.baseline.is_some()
        && state.layers.shows_change
        && state.layers.layer.is_some_and(|layer| !layer.is_amount())
    {
        hint(ui, "This layer shows categories, so it has no change to map.");
    }
}

fn sender(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    let label = ui.label("From").on_hover_text("Whose channel messages count. Select a node to offer it here.");
    let name =
        |id: Option<_>| id.and_then(|id| plan.node(id)).map_or_else(|| "Everyone".to_owned(), |node| node.name.clone());
    let companions = plan
        .nodes()
        .iter()
        .filter(|node| node.role == crate::meshcore::Role::Companion && !state.selection.contains(&node.id))
        .map(|node| node.id);
    let options = [None].into_iter().chain(state.selection.iter().copied().chain(companions).take(100).map(Some));
    state.layers.sender =
        pick(ui, &label, &name(state.layers.sender), options.map(|id| (id, name(id)))).unwrap_or(state.layers.sender);
    ui.end_row();
}

fn servers(ui: &mut Ui, state: &mut State) {
    let name = |shown: &Shown| match shown {
        Shown::All => "All repeaters".to_owned(),
        Shown::Selection => "The selection".to_owned(),
        Shown::Existing => "Existing sites".to_owned(),
        Shown::Planned => "Planned sites".to_owned(),
        Shown::Region(region) => format!("Region {region}"),
    };
    let regions: BTreeSet<_> = state
        .answers
        .links
        .iter()
        .flat_map(|links| &links.network.nodes)
        .flat_map(|node| &node.settings.regions)
        .cloned()
        .collect();
    let options = [Shown::All, Shown::Selection, Shown::Existing, Shown::Planned]
        .into_iter()
        .chain(regions.into_iter().map(Shown::Region));
    let label = ui.label("From");
    if let Some(shown) =
        pick(ui, &label, &name(&state.layers.shown), options.map(|shown| (shown.clone(), name(&shown))))
    {
        state.layers.shown = shown;
    }
    ui.end_row();
}

fn findings(ui: &mut Ui, state: &mut State) {
    let Some(links) = state.answers.links.clone() else { return };
    let title = RichText::new(format!("Findings ({})", links.findings.len())).strong().size(14.0);
    CollapsingHeader::new(title).id_salt("findings").default_open(true).show_unindented(ui, |ui| {
        dimmed(ui, state.is_current(&links.network), |ui| {
            for finding in &links.findings {
                let colour = if finding.kind.is_warning() || finding.kind.is_legal() {
                    ui.visuals().warn_fg_color
                } else {
                    ui.visuals().text_color()
                };
                let text = ui.add(Button::new(RichText::new(&finding.text).color(colour)).frame(false).wrap());
                if !finding.nodes.is_empty() && text.on_hover_text("Click to select them").clicked() {
                    state.send(Command::Reveal(finding.nodes.iter().copied().collect()));
                }
                hint(ui, &finding.fix);
            }
            if links.findings.is_empty() {
                hint(ui, "Nothing to report.");
            }
        });
    });
}

fn nodes(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    heading(ui, &format!("Nodes ({})", plan.nodes().len()));
    if plan.nodes().is_empty() {
        hint(ui, "None yet. Click the map to place one.");
    }
    ui.spacing_mut().item_spacing.y = 1.0;
    ScrollArea::vertical().id_salt("nodes").auto_shrink(false).show_rows(
        ui,
        ui.spacing().interact_size.y,
        plan.nodes().len(),
        |ui, rows| {
            for node in &plan.nodes()[rows] {
                let name = if node.position.is_some() {
                    RichText::new(&node.name)
                } else {
                    RichText::new(format!("{} (unplaced)", node.name)).italics()
                };
                let row = ui.add(Button::selectable(state.selection.contains(&node.id), name).truncate());
                if let Some(command) = Command::for_click(ui, &row, node.id) {
                    state.send(command);
                }
            }
        },
    );
}
