//! The bottom line: the main figures, trouble with terrain or tiles, and the running job.

use egui::{Align, Label, Layout, ProgressBar, RichText, Ui};

use crate::study::operator::findings::Kind;
use crate::ui::command::Command;
use crate::ui::state::{Activity, State};
use crate::ui::widgets::{command_button, dimmed};

pub struct Status {
    pub job: Option<Activity>,
    pub live: Option<Activity>,
    pub terrain_trouble: Option<String>,
    pub map_trouble: Option<String>,
}

pub fn status(ui: &mut Ui, state: &mut State, status: &Status) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            work(ui, state, status);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                figures(ui, state);
                gaps(ui, state, status);
            });
        });
    });
}

fn figures(ui: &mut Ui, state: &mut State) {
    let Some((report, is_current)) = state.report() else { return drop(ui.weak("No results yet")) };
    dimmed(ui, is_current, |ui| {
        ui.strong(
            report
                .delivery
                .map_or_else(|| "No messages".to_owned(), |delivery| format!("Delivery {}", delivery.as_percent())),
        );
        if let Some(range) = report.delivery.and_then(|delivery| delivery.range_as_percent()) {
            ui.label(format!("probably {range}"));
        }
        if let Some(confirmed) = report.direct.confirmed {
            ui.separator();
            ui.label(format!("Direct messages confirmed {}", confirmed.as_percent()));
        }
        if let Some(node) = report.busiest_node() {
            ui.separator();
            if ui.link(format!("Busiest: {}, {:.1}% on air", node.name, node.duty_percent)).clicked() {
                state.send(Command::Select([node.id].into()));
            }
        }
    });
}

fn gaps(ui: &mut Ui, state: &mut State, status: &Status) {
    let warning = ui.visuals().warn_fg_color;
    let findings = state.answers.links.iter().flat_map(|links| &links.findings);
    let gaps: Vec<_> =
        findings.filter(|finding| finding.kind == Kind::TerrainMissing).map(|finding| finding.text.as_str()).collect();
    if !gaps.is_empty() {
        ui.separator();
        ui.colored_label(warning, "Terrain gaps").on_hover_text(gaps.join("\n"));
    }
    let map_trouble = status
        .map_trouble
        .as_ref()
        .map(|cause| format!("Map tiles did not come, because {cause}. The built-in map stands in."));
    let troubles: Vec<_> = map_trouble.into_iter().chain(status.terrain_trouble.clone()).collect();
    if !troubles.is_empty() {
        ui.separator();
        ui.add(Label::new(RichText::new("Some tiles could not be fetched").color(warning)))
            .on_hover_text(troubles.join("\n"));
        command_button(ui, state, Command::RetryDownloads);
    }
}

/// Laid out from the right.
fn work(ui: &mut Ui, state: &mut State, status: &Status) {
    let bar = |ui: &mut Ui, activity: &Activity| {
        ui.add(ProgressBar::new(activity.fraction).desired_width(80.0).desired_height(8.0));
        ui.label(&activity.label);
    };
    if let Some(job) = &status.job {
        if ui.button("Cancel").clicked() {
            job.progress.cancel();
        }
        bar(ui, job);
    } else if state.is_paused {
        command_button(ui, state, Command::Resume);
        ui.colored_label(ui.visuals().warn_fg_color, "Stopped: results do not follow edits");
    } else if let Some(live) = &status.live {
        command_button(ui, state, Command::Pause);
        bar(ui, live);
    } else {
        ui.weak(if state.is_offline() { "Up to date, offline" } else { "Up to date" });
    }
}
