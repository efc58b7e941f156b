//! The right panel: the verdict first, then numbers, then settings, of the selection or else the plan.

use egui::{Align, Grid, Layout, RichText, ScrollArea, Ui};

use super::{nodes, plan_settings, start};
use crate::study::trials::run::RunReport;
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::state::{State, Stop};
use crate::ui::widgets::{dimmed, heading, hint};

const CONTACTS_SHOWN: usize = 8;

pub fn inspector(ui: &mut Ui, state: &mut State) {
    ScrollArea::vertical().auto_shrink(false).id_salt(state.selection.is_empty()).show(ui, |ui| {
        ui.add_space(4.0);
        handheld(ui, state);
        if !state.selection.is_empty() {
            // A field that is half typed must not carry over to another selection.
            ui.push_id((state.selection.first().copied(), state.selection.len()), |ui| nodes::selected(ui, state));
            return;
        }
        if state.shows_start {
            start::start(ui, state);
        }
        if state.plan().nodes().is_empty() {
            start::first_site(ui, state);
        } else {
            verdict(ui, state);
        }
        plan_settings::show(ui, state);
    });
}

fn handheld(ui: &mut Ui, state: &mut State) {
    let (Some(position), Some(reach)) = (state.handheld, state.reach()) else { return };
    ui.horizontal(|ui| {
        heading(ui, "Handheld");
        if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.small_button("Remove")).inner.clicked() {
            state.handheld = None;
        }
    });
    ui.label(reach.summary());
    let rows = reach.nodes.iter().take(CONTACTS_SHOWN).map(|contact| {
        let path = vec![Stop::Node(contact.id), Stop::Point(position)];
        nodes::Neighbour {
            name: &contact.name,
            km: Some(contact.distance_km),
            chance: contact.chance,
            margins: [Some(contact.hears_margin_db), Some(contact.heard_margin_db)],
            path,
        }
    });
    nodes::neighbour_table(ui, state, "contacts", rows);
    if reach.nodes.len() > CONTACTS_SHOWN {
        hint(ui, format!("and {} more", reach.nodes.len() - CONTACTS_SHOWN));
    }
    ui.separator();
}

fn verdict(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    heading(ui, &state.document.title());
    match (state.report(), &state.answers.run) {
        (Some((report, is_current)), _) => dimmed(ui, is_current, |ui| figures(ui, state, &report)),
        (None, Some((_, Err(cause)))) => {
            drop(ui.colored_label(ui.visuals().error_fg_color, format!("It cannot be simulated: {cause}.")))
        }
        (None, _) => drop(hint(ui, "Simulating…")),
    }
    if let Some((comparison, is_current)) = state.sheet() {
        dimmed(ui, is_current, |ui| ui.strong(format!("Since the baseline: {}", comparison.headline.to_lowercase())));
    }
    if !plan.notes.is_empty() {
        hint(ui, &plan.notes);
    }
    ui.separator();
}

fn figures(ui: &mut Ui, state: &mut State, report: &RunReport) {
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
        state.send(Command::Select(bound));
    }
    let trials = count_of(report.trials, "trial");
    let range =
        report.delivery.and_then(|delivery| delivery.range).map(|_| " Four plausible meshes in five are in the range.");
    hint(ui, format!("From {trials} of {} s; ± is the 95% interval.{}", report.duration_s, range.unwrap_or_default()));
}
