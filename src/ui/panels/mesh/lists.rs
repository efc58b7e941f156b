//! The plan's findings, and its nodes by name.

use egui::{Align2, Frame, ScrollArea, Sense, Ui};

use crate::choice::Choice;
use crate::study::operator::findings::Finding;
use crate::study::sheet::Tone;
use crate::ui::command::Command;
use crate::ui::controls::row_click;
use crate::ui::kit::cards::{self, card, chip};
use crate::ui::kit::colours::Colours;
use crate::ui::kit::text::{self, hint, paragraph, strong};
use crate::ui::kit::theme::{GAP, SECTION_GAP};
use crate::ui::kit::widgets::{dimmed, steady};
use crate::ui::model::studies::Page;
use crate::ui::panels::page;
use crate::ui::view::View;

/// The serious ones first.
pub fn findings(ui: &mut Ui, view: View<'_>) {
    let Some(links) = &view.results.links else { return };
    let mut findings: Vec<_> = links.findings.iter().collect();
    findings.sort_by_key(|finding| !finding.is_serious());
    dimmed(ui, view.is_current(&links.network), |ui| {
        for (place, finding) in findings.iter().enumerate() {
            steady(ui, place, |ui| card(ui, |ui| finding_card(ui, view, finding)));
        }
        if findings.is_empty() {
            paragraph(ui, "Nothing to report.");
        }
    });
}

fn finding_card(ui: &mut Ui, view: View<'_>, finding: &Finding) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.spacing_mut().interact_size.y = 0.0;
    ui.horizontal_wrapped(|ui| {
        if finding.is_serious() {
            chip(ui, "serious", Tone::Bad, Sense::hover());
        }
        ui.label(strong(&finding.title));
    });
    hint(ui, finding.with_names());
    paragraph(ui, &finding.fix);
    if !finding.nodes.is_empty() && ui.link("Show them").clicked() {
        view.send(Command::Reveal(finding.nodes.iter().copied().collect()));
    }
}

pub fn nodes(ui: &mut Ui, view: View<'_>) {
    let plan = view.plan();
    Frame::new().inner_margin(SECTION_GAP as i8).show(ui, |ui| {
        page::header(ui, view, Page::Nodes);
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, cards::ROW_HEIGHT, plan.nodes().len(), |ui, rows| {
            ui.set_width(ui.available_width() - GAP);
            for node in &plan.nodes()[rows] {
                let row = cards::row(ui, &node.name, false);
                let colours = Colours::of(ui);
                let kind = if node.position.is_some() { node.role.label() } else { "No position" };
                let font = text::regular(text::DETAIL);
                let kind = ui.painter().text(row.rect.right_center(), Align2::RIGHT_CENTER, kind, font, colours.weak);
                let room = row.rect.with_max_x(kind.left() - GAP);
                text::paint_line(ui, room, &node.name, text::regular(text::BODY), colours.text);
                if let Some(command) = row_click(ui, &row, node.id) {
                    view.send(command);
                }
            }
        });
    });
}
