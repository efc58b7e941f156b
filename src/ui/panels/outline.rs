//! The left panel: what the map shows, the findings, and the list of nodes.

use std::collections::BTreeSet;

use egui::{Button, CollapsingHeader, RichText, ScrollArea, Slider, Ui};

use crate::choice::Choice;
use crate::study::coverage::Layer;
use crate::ui::command::Command;
use crate::ui::controls::{edit_layers, row_click};
use crate::ui::kit::widgets::{dimmed, form, heading, hint, pick, pick_choice};
use crate::ui::model::layers::{Layers, ServerFilter};
use crate::ui::view::View;

/// The part of the panel that the list of nodes takes.
const LIST_SHARE: f32 = 0.3;
const MIN_LIST_HEIGHT: f32 = 130.0;

pub fn outline(ui: &mut Ui, view: View<'_>) {
    // The height does not depend on the findings, so the list of nodes keeps its room and its place.
    let list_height = (LIST_SHARE * ui.available_height()).max(MIN_LIST_HEIGHT);
    let upper = ScrollArea::vertical().id_salt("layers and findings").auto_shrink(false);
    upper.max_height(ui.available_height() - list_height).show(ui, |ui| {
        heading(ui, "Map layer");
        edit_layers(view, |layers| layer_options(ui, view, layers));
        ui.separator();
        findings(ui, view);
    });
    ui.separator();
    nodes(ui, view);
}

fn layer_options(ui: &mut Ui, view: View<'_>, layers: &mut Layers) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for &layer in Layer::ALL {
            ui.radio_value(&mut layers.layer, Some(layer), layer.label());
        }
        ui.radio_value(&mut layers.layer, None, "None");
    });
    form(ui, "layer options", |ui| {
        match layers.layer {
            Some(Layer::Delivery) => sender(ui, view, layers),
            Some(layer) if !layer.needs_trials() => servers(ui, view, layers),
            _ => {}
        }
        let label = ui.label("Opacity");
        ui.add(Slider::new(&mut layers.opacity, 0.1..=1.0).show_value(false)).labelled_by(label.id);
        ui.end_row();
        let label = ui.label("Nodes");
        layers.node_colour = pick_choice(ui, &label, Some(layers.node_colour)).unwrap_or(layers.node_colour);
        ui.end_row();
        let label = ui.label("Links");
        layers.links = pick_choice(ui, &label, Some(layers.links)).unwrap_or(layers.links);
        ui.end_row();
    });
    if view.baseline.is_some() && layers.shows_change && layers.layer.is_some_and(|layer| !layer.is_amount()) {
        hint(ui, "This layer shows categories, so it has no change to map.");
    }
}

fn sender(ui: &mut Ui, view: View<'_>, layers: &mut Layers) {
    let plan = view.plan();
    let label = ui.label("From").on_hover_text("Whose channel messages count. Select a node to offer it here.");
    let name =
        |id: Option<_>| id.and_then(|id| plan.node(id)).map_or_else(|| "Everyone".to_owned(), |node| node.name.clone());
    let companions = plan
        .nodes()
        .iter()
        .filter(|node| node.role == crate::meshcore::Role::Companion && !view.selection.contains(&node.id))
        .map(|node| node.id);
    let options = [None].into_iter().chain(view.selection.iter().copied().chain(companions).take(100).map(Some));
    layers.sender = pick(ui, &label, &name(layers.sender), options.map(|id| (id, name(id)))).unwrap_or(layers.sender);
    ui.end_row();
}

fn servers(ui: &mut Ui, view: View<'_>, layers: &mut Layers) {
    let name = |shown: &ServerFilter| match shown {
        ServerFilter::All => "All repeaters".to_owned(),
        ServerFilter::Selection => "The selection".to_owned(),
        ServerFilter::Existing => "Existing sites".to_owned(),
        ServerFilter::Planned => "Planned sites".to_owned(),
        ServerFilter::Region(region) => format!("Region {region}"),
    };
    let regions: BTreeSet<_> = view
        .results
        .links
        .iter()
        .flat_map(|links| &links.network.nodes)
        .flat_map(|node| &node.settings.regions)
        .cloned()
        .collect();
    let options = [ServerFilter::All, ServerFilter::Selection, ServerFilter::Existing, ServerFilter::Planned]
        .into_iter()
        .chain(regions.into_iter().map(ServerFilter::Region));
    let label = ui.label("From");
    if let Some(shown) = pick(ui, &label, &name(&layers.shown), options.map(|shown| (shown.clone(), name(&shown)))) {
        layers.shown = shown;
    }
    ui.end_row();
}

fn findings(ui: &mut Ui, view: View<'_>) {
    let Some(links) = view.results.links.clone() else { return };
    let title = RichText::new(format!("Findings ({})", links.findings.len())).strong().size(14.0);
    CollapsingHeader::new(title).id_salt("findings").default_open(true).show_unindented(ui, |ui| {
        dimmed(ui, view.is_current(&links.network), |ui| {
            for finding in &links.findings {
                let colour = if finding.kind.is_warning() || finding.kind.is_legal() {
                    ui.visuals().warn_fg_color
                } else {
                    ui.visuals().text_color()
                };
                let text = ui.add(Button::new(RichText::new(finding.with_names()).color(colour)).frame(false).wrap());
                if !finding.nodes.is_empty() && text.on_hover_text("Click to select them").clicked() {
                    view.send(Command::Reveal(finding.nodes.iter().copied().collect()));
                }
                hint(ui, &finding.fix);
            }
            if links.findings.is_empty() {
                hint(ui, "Nothing to report.");
            }
        });
    });
}

fn nodes(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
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
                let row = ui.add(Button::selectable(view.selection.contains(&node.id), name).truncate());
                if let Some(command) = row_click(ui, &row, node.id) {
                    view.send(command);
                }
            }
        },
    );
}
