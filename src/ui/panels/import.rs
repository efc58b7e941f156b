//! The prompts of an import: the server, the pasted text, and the preview.

use egui::{Checkbox, Grid, ScrollArea, TextEdit, Ui};

use super::prompts::{buttons, main_field};
use crate::choice::Choice;
use crate::import::{ImportReport, TablePreview};
use crate::meshcore::Role;
use crate::observed::FRESH_HOURS;
use crate::study::count_of;
use crate::ui::loading::{Extent, Preview, Wanted};
use crate::ui::prompt::Reply;
use crate::ui::widgets::{heading, hint, number_field};

const REFUSALS_SHOWN: usize = 200;

fn choose(ui: &mut Ui, wanted: &mut Wanted, is_survey: bool) -> Option<Reply> {
    let mut reply = None;
    ui.horizontal_wrapped(|ui| {
        ui.label("Take nodes:");
        for &extent in Extent::ALL {
            if ui.radio_value(&mut wanted.extent, extent, extent.label()).clicked() && extent == Extent::Boundary {
                reply = Some(Reply::ChooseBoundary);
            }
        }
    });
    if wanted.extent == Extent::Boundary && wanted.boundary.is_none() && reply.is_none() {
        wanted.extent = Extent::Everywhere;
    }
    if is_survey {
        ui.horizontal_wrapped(|ui| {
            ui.label("Of these roles:");
            for &role in Role::ALL {
                let mut is_wanted = wanted.roles.contains(&role);
                if ui.checkbox(&mut is_wanted, role.label()).changed() {
                    wanted.roles.retain(|other| *other != role);
                    wanted.roles.extend(is_wanted.then_some(role));
                }
            }
        });
        ui.horizontal(|ui| {
            let (mut is_limited, hours) = (wanted.hours.is_some(), wanted.hours.unwrap_or(FRESH_HOURS));
            let label = ui
                .add(Checkbox::new(&mut is_limited, "Only if heard within"))
                .on_hover_text("Of the newest time in the data.");
            wanted.hours =
                is_limited.then(|| number_field(ui, &label, hours, [1.0, 100_000.0], true, "h").unwrap_or(hours));
        });
    }
    reply
}

pub fn server(ui: &mut Ui, address: &mut String, wanted: &mut Wanted, is_offline: bool) -> Option<Reply> {
    heading(ui, "Load a mesh from its server");
    let label = ui.label("CoreScope or Beacon address");
    let is_entered = main_field(ui, &label, address, "https://example.org");
    if ui.link("Use the official node map, which has no links or packets").clicked() {
        (*address, wanted.extent) = ("node-map".into(), Extent::View);
    }
    let chosen = choose(ui, wanted, true);
    hint(
        ui,
        if is_offline {
            "Ridgehop is working offline, so it will contact no server."
        } else {
            "Loading again refreshes the plan, and keeps your edits."
        },
    );
    buttons(ui, &[("Load", !address.trim().is_empty(), Reply::Accept)])
        .or(chosen)
        .or(is_entered.then_some(Reply::Accept))
}

pub fn paste(ui: &mut Ui, text: &mut String) -> Option<Reply> {
    heading(ui, "Import pasted text");
    let label = ui.label("Rows, meshcore:// links, or the selected repeater's reply to \"neighbors\"");
    ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
        let field = ui
            .add(TextEdit::multiline(text).code_editor().desired_rows(8).desired_width(f32::INFINITY))
            .labelled_by(label.id);
        if text.is_empty() && ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
    });
    buttons(ui, &[("Preview", !text.trim().is_empty(), Reply::Accept)])
}

fn columns(ui: &mut Ui, table: &TablePreview) {
    let file = table.file.rsplit(['/', '\\']).next().unwrap_or_default();
    ui.strong(format!("{file}: {}, {}", table.contents.label().to_lowercase(), count_of(table.rows, "row")));
    Grid::new((&table.file, table.contents)).striped(true).show(ui, |ui| {
        ["Column", "Understood as", "Example"].into_iter().for_each(|header| drop(ui.weak(header)));
        ui.end_row();
        for column in &table.columns {
            [&column.header, &column.meaning, &column.example].into_iter().for_each(|text| drop(ui.label(text)));
            ui.end_row();
        }
    });
}

fn details(ui: &mut Ui, report: &ImportReport) {
    for refusal in report.refused.iter().take(REFUSALS_SHOWN) {
        ui.colored_label(
            ui.visuals().error_fg_color,
            format!("{}: {}", refusal.place.rsplit(['/', '\\']).next().unwrap_or_default(), refusal.cause),
        );
    }
    report.notes.iter().for_each(|note| drop(ui.label(note)));
    report.tables.iter().for_each(|table| columns(ui, table));
    report.warnings.iter().for_each(|warning| drop(hint(ui, warning)));
}

pub fn preview(ui: &mut Ui, preview: &Preview, wanted: &mut Wanted, is_current: bool) -> Option<Reply> {
    heading(ui, if preview.is_new { "Load as a new plan" } else { "Import into this plan" });
    let chosen = choose(ui, wanted, !preview.import.survey.nodes.is_empty());
    ui.separator();
    let action = match &preview.outcome {
        Ok((_, report)) => {
            ui.strong(format!("{}.", report.summary()));
            ScrollArea::vertical()
                .max_height((ui.ctx().content_rect().height() - 320.0).max(100.0))
                .auto_shrink([false, true])
                .show(ui, |ui| details(ui, report));
            (if report.refused.is_empty() { "Import" } else { "Import the other rows" }, is_current)
        }
        Err(_) if preview.import.needs_asked_repeater() && preview.filter.asked.is_none() => {
            ui.label("A neighbors reply does not say which repeater gave it. Select that repeater first.");
            ("Import", false)
        }
        Err(error) => (ui.colored_label(ui.visuals().error_fg_color, error.to_string()), ("Import", false)).1,
    };
    buttons(ui, &[(action.0, action.1, Reply::Accept)]).or(chosen)
}
