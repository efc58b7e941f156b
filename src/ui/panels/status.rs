//! The bottom line: the main figures, trouble with terrain or tiles, and the running job.

use egui::{Align, Label, Layout, ProgressBar, RichText, Ui};

use crate::study::operator::findings::Kind;
use crate::ui::command::Command;
use crate::ui::controls::command_button;
use crate::ui::kit::widgets::{ROW_HEIGHT, dimmed};
use crate::ui::view::View;
use crate::ui::workers::Activity;

/// What the workers were doing when their results were last taken in.
#[derive(Default)]
pub struct Status {
    pub job: Option<Activity>,
    pub live: Option<Activity>,

    pub map_error: Option<String>,
}

pub fn status(ui: &mut Ui, view: View<'_>, status: &Status) {
    ui.spacing_mut().interact_size.y = ROW_HEIGHT;
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            work(ui, view, status);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                figures(ui, view);
                gaps(ui, view, status);
            });
        });
    });
}

fn figures(ui: &mut Ui, view: View<'_>) {
    let Some((report, is_current)) = view.report() else {
        ui.weak("No results yet");
        return;
    };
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
                view.send(Command::Select([node.id].into()));
            }
        }
    });
}

fn gaps(ui: &mut Ui, view: View<'_>, status: &Status) {
    let warning = ui.visuals().warn_fg_color;
    let findings = view.results.links.iter().flat_map(|links| &links.findings);
    let gaps: Vec<_> =
        findings.filter(|finding| finding.kind == Kind::TerrainMissing).map(|finding| finding.text.as_str()).collect();
    if !gaps.is_empty() {
        ui.separator();
        ui.colored_label(warning, "Terrain gaps").on_hover_text(gaps.join("\n"));
    }
    let map_error = status
        .map_error
        .as_ref()
        .map(|cause| format!("Map tiles did not come, because {cause}. The built-in map stands in."));
    let errors: Vec<_> = map_error.into_iter().chain(view.terrain_error.as_ref().map(ToString::to_string)).collect();
    if !errors.is_empty() {
        ui.separator();
        ui.add(Label::new(RichText::new("Some tiles could not be fetched").color(warning)))
            .on_hover_text(errors.join("\n"));
        command_button(ui, view, Command::RetryDownloads);
    }
}

/// Laid out from the right.
fn work(ui: &mut Ui, view: View<'_>, status: &Status) {
    let bar = |ui: &mut Ui, activity: &Activity| {
        ui.add(ProgressBar::new(activity.fraction).desired_width(80.0).desired_height(8.0));
        ui.label(&activity.label);
    };
    if let Some(job) = &status.job {
        if ui.button("Cancel").clicked() {
            job.progress.cancel();
        }
        bar(ui, job);
    } else if view.is_paused {
        command_button(ui, view, Command::Resume);
        ui.colored_label(ui.visuals().warn_fg_color, "Stopped: results do not follow edits");
    } else if let Some(live) = &status.live {
        command_button(ui, view, Command::Pause);
        bar(ui, live);
    } else {
        ui.weak(if view.is_offline() { "Up to date, offline" } else { "Up to date" });
    }
}
