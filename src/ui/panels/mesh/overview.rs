//! The first page for a mesh: how it does, why messages fail, and what to do next.

use egui::{Button, RichText, Ui, vec2};

use crate::meshcore::Role;
use crate::study::operator::checkup::{CheckupReport, CheckupStudy};
use crate::study::sheet::Figure;
use crate::study::trials::run::RunReport;
use crate::text::count_of;
use crate::ui::command::Command;
use crate::ui::kit::cards::{fold, primary_button};
use crate::ui::kit::figures::tiles;
use crate::ui::kit::text::{self, hint, paragraph, title};
use crate::ui::kit::theme::GAP;
use crate::ui::kit::widgets::{dimmed, fixed_height, steady};
use crate::ui::model::studies::Page;
use crate::ui::panels::{advice, page};
use crate::ui::view::View;

/// Two lines of the title, and one of counts.
const HEAD_HEIGHT: f32 = 2.5 * text::TITLE + 28.0;
/// Of the foot's width. The other two buttons share the rest.
const FINDINGS_SHARE: f32 = 0.5;

pub fn show(ui: &mut Ui, view: View<'_>) {
    page::foot(ui, |ui| foot(ui, view));
    page::body(ui, |ui| {
        let checkup = view.checkup();
        let report = checkup.as_ref().map(|(report, _)| &**report);
        fixed_height(ui, HEAD_HEIGHT, |ui| {
            let is_current = checkup.as_ref().is_none_or(|(_, is_current)| *is_current);
            dimmed(ui, is_current, |ui| {
                title(ui, &report.map_or_else(|| view.document.title(), |report| report.headline.clone()))
            });
            hint(ui, counts(view));
        });
        figures(ui, view, report);
        steady(ui, "advice", |ui| advice(ui, view));
        if view.studies.is_settled::<CheckupStudy>() {
            steady(ui, "about", |ui| about(ui, view));
        }
    });
}

fn counts(view: View<'_>) -> String {
    let plan = view.plan();
    let repeaters = plan.nodes().iter().filter(|node| node.role == Role::Repeater).count();
    let others = plan.nodes().len() - repeaters;
    let mut counts = vec![count_of(repeaters, "repeater")];
    if others > 0 {
        counts.push(count_of(others, "other node"));
    }
    if let Some((report, _)) = view.report().filter(|(report, _)| report.assumed_handhelds > 0) {
        counts.push(count_of(report.assumed_handhelds, "assumed handheld"));
    }
    counts.join(" · ")
}

/// Delivery comes from the live run, which follows a drag and rests on more trials than the check-up.
fn figures(ui: &mut Ui, view: View<'_>, checkup: Option<&CheckupReport>) {
    let Some((report, is_current)) = view.report() else {
        return tiles(ui, &["Delivered", "Confirmed", "Air in use"].map(|label| Figure::new(label, "…", "")));
    };
    let mut figures = report.figures();
    // The check-up also counts what a repeater hears, which says more about congestion.
    if let Some(last) = figures.last_mut() {
        match checkup.and_then(CheckupReport::air_figure) {
            Some(air) => *last = air,
            None if !view.studies.is_settled::<CheckupStudy>() => *last = Figure::new("Air in use", "…", ""),
            None => {}
        }
    }
    dimmed(ui, is_current, |ui| tiles(ui, &figures));
}

fn advice(ui: &mut Ui, view: View<'_>) {
    if let Some((_, Err(cause))) = &view.results.run {
        ui.colored_label(ui.visuals().error_fg_color, format!("It cannot be simulated: {cause}."));
    } else if let Some((report, _)) = view.report().filter(|(report, _)| report.delivery.is_none()) {
        paragraph(ui, report.headline());
    } else if view.topic().is_some() {
        advice::show(ui, view);
    } else if Page::of::<CheckupStudy>().applies_to(&view.plan()) {
        ui.add_space(GAP);
        if ui.add(primary_button(ui, "Check up on this mesh")).clicked() {
            view.send(Command::Ask(Page::of::<CheckupStudy>()));
        }
    }
}

fn about(ui: &mut Ui, view: View<'_>) {
    if let Some((report, is_current)) = view.report() {
        fold(ui, "How these figures were found", false, |ui| dimmed(ui, is_current, |ui| method(ui, view, &report)));
    }
    let notes = &view.plan().notes;
    if !notes.is_empty() {
        fold(ui, "About this plan", true, |ui| {
            hint(ui, notes);
        });
    }
}

fn method(ui: &mut Ui, view: View<'_>, report: &RunReport) {
    paragraph(ui, report.headline());
    for row in report.message_rows() {
        let share = row.share.map(|share| share.as_percent()).unwrap_or_default();
        let delay = row.latency.map(|latency| format!(", typically in {:.*} s", latency.decimals(), latency.median_s));
        hint(ui, format!("{}: {share}{}.", row.label, delay.unwrap_or_default()));
    }
    for remark in report.remarks() {
        hint(ui, remark);
    }
    let held_back = || report.nodes.iter().filter(|node| node.duty_bound).map(|node| node.id);
    if held_back().next().is_some() && ui.link("Select the nodes at their duty limit").clicked() {
        view.send(Command::Reveal(held_back().collect()));
    }
    let trials = count_of(report.trials, "trial");
    let range = report.delivery.and_then(|delivery| delivery.range);
    let range = range.map(|_| " Four plausible meshes in five are in the likely range.").unwrap_or_default();
    hint(ui, format!("From {trials} of {} s; ± is the 95% interval.{range}", report.duration_s));
}

fn foot(ui: &mut Ui, view: View<'_>) {
    let findings = view.results.links.as_ref().map_or(&[][..], |links| &links.findings);
    let serious = findings.iter().filter(|finding| finding.is_serious()).count();
    let all = count_of(findings.len(), "finding");
    let warning = |words: String| RichText::new(words).color(ui.visuals().warn_fg_color);
    let label = match serious {
        0 if findings.is_empty() => RichText::new("Findings"),
        0 => RichText::new(all),
        _ if serious == findings.len() => warning(count_of(serious, "serious finding")),
        _ => warning(format!("{all}, {serious} serious")),
    };
    let room = ui.available_width() - 2.0 * GAP;
    let other_share = (1.0 - FINDINGS_SHARE) / 2.0;
    let buttons = [
        (Page::Findings, label, FINDINGS_SHARE),
        (Page::Nodes, "Nodes".into(), other_share),
        (Page::Settings, "Settings".into(), other_share),
    ];
    ui.spacing_mut().button_padding.x = 4.0;
    for (page, label, share) in buttons {
        let size = vec2(share * room, ui.spacing().interact_size.y + 2.0);
        if ui.add_sized(size, Button::new(label).truncate()).on_hover_text(page.tab().purpose).clicked() {
            view.send(Command::Ask(page));
        }
    }
}
