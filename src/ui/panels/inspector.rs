//! The right panel: the verdict first, then numbers, then settings, of the selection or else the plan.

use egui::{Align, Grid, Layout, RichText, ScrollArea, Ui};

use super::{nodes, plan_settings, start};
use crate::study::trials::run::RunReport;
use crate::text::count_of;
use crate::ui::command::{Command, MapCommand};
use crate::ui::kit::widgets::{dimmed, heading, hint, result_area, steady};
use crate::ui::model::map::PathPoint;
use crate::ui::model::results::HandheldReach;
use crate::ui::view::View;

const MAX_CONTACTS: usize = 8;
const VERDICT_HEIGHT: f32 = 210.0;

pub fn inspector(ui: &mut Ui, view: View<'_>) {
    ScrollArea::vertical().auto_shrink(false).id_salt(view.selection.is_empty()).show(ui, |ui| {
        ui.add_space(4.0);
        handheld(ui, view);
        if !view.selection.is_empty() {
            // A field that is half typed must not carry over to another selection.
            steady(ui, (view.selection.first().copied(), view.selection.len()), |ui| nodes::selected(ui, view));
            return;
        }
        if view.shows_start {
            start::start(ui, view);
        }
        if view.plan().nodes().is_empty() {
            start::first_site(ui, view);
        } else {
            verdict(ui, view);
        }
        steady(ui, "plan settings", |ui| plan_settings::show(ui, view));
    });
}

fn handheld(ui: &mut Ui, view: View<'_>) {
    let Some(HandheldReach { position, report: reach, .. }) = &view.results.handheld else { return };
    ui.horizontal(|ui| {
        heading(ui, "Handheld");
        if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.small_button("Remove")).inner.clicked() {
            view.send(MapCommand::SetHandheld(None));
        }
    });
    ui.label(reach.summary());
    let rows = reach.nodes.iter().take(MAX_CONTACTS).map(|contact| {
        let path = vec![PathPoint::Node(contact.id), PathPoint::Point(*position)];
        nodes::Neighbour {
            name: &contact.name,
            km: Some(contact.distance_km),
            chance: contact.chance,
            margins: [Some(contact.hears_margin_db), Some(contact.heard_margin_db)],
            path,
        }
    });
    nodes::neighbour_table(ui, view, "contacts", rows);
    if reach.nodes.len() > MAX_CONTACTS {
        hint(ui, format!("and {} more", reach.nodes.len() - MAX_CONTACTS));
    }
    ui.separator();
}

fn verdict(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    heading(ui, &view.document.title());
    result_area(ui, "plan verdict", VERDICT_HEIGHT, |ui| results(ui, view));
    if !plan.notes.is_empty() {
        hint(ui, &plan.notes);
    }
    ui.separator();
}

fn results(ui: &mut Ui, view: View<'_>) {
    match (view.report(), &view.results.run) {
        (Some((report, is_current)), _) => dimmed(ui, is_current, |ui| figures(ui, view, &report)),
        (None, Some((_, Err(cause)))) => {
            ui.colored_label(ui.visuals().error_fg_color, format!("It cannot be simulated: {cause}."));
        }
        (None, _) => {
            hint(ui, "Simulating…");
        }
    }
    if let Some((comparison, is_current)) = view.sheet() {
        dimmed(ui, is_current, |ui| ui.strong(format!("Since the baseline: {}", comparison.headline.to_lowercase())));
    }
}

fn figures(ui: &mut Ui, view: View<'_>, report: &RunReport) {
    ui.label(RichText::new(report.headline()).size(15.0));
    if let Some(loss) = report.chief_loss() {
        ui.label(loss);
    }
    Grid::new("figures").num_columns(3).show(ui, |ui| {
        for row in report.message_rows() {
            ui.label(row.label);
            let share = ui.label(row.share.map(|share| share.as_percent()).unwrap_or_default());
            if let Some(range) = row.share.and_then(|share| share.range_as_percent()) {
                share.on_hover_text(format!("Probably {range} on the real mesh"));
            }
            ui.weak(
                row.latency
                    .map(|latency| format!("in {:.*} s", latency.decimals(), latency.median_s))
                    .unwrap_or_default(),
            )
            .on_hover_text("The median, of those that arrived");
            ui.end_row();
        }
    });
    let bound: std::collections::BTreeSet<_> =
        report.nodes.iter().filter(|node| node.duty_bound).map(|node| node.id).collect();
    for remark in report.remarks() {
        ui.label(remark);
    }
    if !bound.is_empty() && ui.link("Select the nodes at their duty limit").clicked() {
        view.send(Command::Select(bound));
    }
    let trials = count_of(report.trials, "trial");
    let range =
        report.delivery.and_then(|delivery| delivery.range).map(|_| " Four plausible meshes in five are in the range.");
    hint(ui, format!("From {trials} of {} s; ± is the 95% interval.{}", report.duration_s, range.unwrap_or_default()));
}
