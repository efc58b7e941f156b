//! The prompts of an import: the server, the pasted text, and the preview.

use egui::{Checkbox, Grid, ScrollArea, TextEdit, Ui};

use super::prompts::{buttons, edit_copy, main_field};
use crate::choice::Choice;
use crate::import::{ColumnPreview, Contents, Heading, ImportReport, Mapping, Refusal, Remedy, TablePreview};
use crate::meshcore::Role;
use crate::observed::FRESH_HOURS;
use crate::plan::Plan;
use crate::text::count_of;
use crate::ui::command::PromptCommand;
use crate::ui::kit::widgets::{heading, hint, number_field, pick};
use crate::ui::model::import::{Extent, ImportChoices, Preview};
use crate::ui::model::prompt::Reply;
use crate::ui::view::View;

const MAX_REFUSALS: usize = 200;
const FIRST_REFUSALS: usize = 5;
const COLUMN_WIDTH: f32 = 170.0;

fn choose(ui: &mut Ui, choices: &mut ImportChoices, is_survey: bool) -> Option<Reply> {
    let mut reply = None;
    ui.horizontal_wrapped(|ui| {
        ui.label("Take nodes:");
        for &extent in Extent::ALL {
            if ui.radio_value(&mut choices.extent, extent, extent.label()).clicked() && extent == Extent::Boundary {
                reply = Some(Reply::ChooseBoundary);
            }
        }
    });
    if choices.extent == Extent::Boundary && choices.boundary.is_none() && reply.is_none() {
        choices.extent = Extent::Everywhere;
    }
    if is_survey {
        ui.horizontal_wrapped(|ui| {
            ui.label("Of these roles:");
            for &role in Role::ALL {
                let mut is_wanted = choices.roles.contains(&role);
                if ui.checkbox(&mut is_wanted, role.label()).changed() {
                    choices.roles.retain(|other| *other != role);
                    choices.roles.extend(is_wanted.then_some(role));
                }
            }
        });
        ui.horizontal(|ui| {
            let mut is_limited = choices.hours.is_some();
            let hours = choices.hours.unwrap_or(FRESH_HOURS);
            let label = ui
                .add(Checkbox::new(&mut is_limited, "Only if heard within"))
                .on_hover_text("Of the newest time in the data.");
            choices.hours =
                is_limited.then(|| number_field(ui, &label, hours, [1.0, 100_000.0], true, "h").unwrap_or(hours));
        });
    }
    reply
}

pub fn server(ui: &mut Ui, address: &mut String, choices: &mut ImportChoices, is_offline: bool) -> Option<Reply> {
    heading(ui, "Load a mesh from its server");
    let label = ui.label("CoreScope or Beacon address");
    let is_entered = main_field(ui, &label, address, "https://example.org");
    if ui.link("Use the official node map, which has no links or packets").clicked() {
        *address = "node-map".into();
        choices.extent = Extent::View;
    }
    let chosen = choose(ui, choices, true);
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

/// The last part of a path, with whatever follows it.
fn without_folders(place: &str) -> &str {
    place.rsplit(['/', '\\']).next().unwrap_or_default()
}

fn choose_kind_and_sender(ui: &mut Ui, table: &TablePreview, mapping: &mut Mapping, plan: &Plan) {
    ui.horizontal(|ui| {
        let label = ui.label("The rows are");
        let kinds = Contents::ALL.iter().map(|&kind| (kind, kind.label().to_owned()));
        if let Some(kind) =
            pick(ui, &label, mapping.contents.or(table.contents).map_or("Choose…", Contents::label), kinds)
        {
            mapping.contents = Some(kind);
        }
    });
    if table.contents == Some(Contents::Samples) {
        ui.horizontal(|ui| {
            let label = ui.label("The signal is from");
            let unset = if table.lacks_sender { "Choose…" } else { "As each row says" };
            let names = plan.nodes().iter().map(|node| (Some(&node.name), node.name.clone()));
            let options = [(None, unset.to_owned())].into_iter().chain(names);
            if let Some(name) = pick(ui, &label, mapping.sender.as_deref().unwrap_or(unset), options) {
                mapping.sender = name.cloned();
            }
        });
    }
}

fn columns(ui: &mut Ui, table: &TablePreview, mapping: &mut Mapping) {
    Grid::new("columns").striped(true).max_col_width(COLUMN_WIDTH).show(ui, |ui| {
        for title in ["Column", "Understood as", "Example"] {
            ui.weak(title);
        }
        ui.end_row();
        for ColumnPreview { header, meaning, example } in &table.all_columns {
            let label = ui.label(header);
            let meanings = Heading::choices().map(|heading| (Some(heading), heading.meaning()));
            if let Some(chosen) =
                pick(ui, &label, meaning, [(None, ColumnPreview::NOT_USED.to_owned())].into_iter().chain(meanings))
            {
                mapping.columns.push((header.clone(), chosen));
            }
            ui.label(example);
            ui.end_row();
        }
    });
}

fn details(ui: &mut Ui, report: &ImportReport, mappings: &mut [Mapping], plan: &Plan) {
    for question in &report.questions {
        let answer = match question.remedy {
            Remedy::ChooseKind => "Choose below what the rows are.",
            Remedy::MapColumns => "Choose below what the columns mean.",
            Remedy::LeaveOutColumn => "Set one of them to \"not used\".",
            Remedy::NameSender => "Choose the node below.",
        };
        let text = format!("{}: {}. {answer}", without_folders(&question.place), question.cause);
        ui.colored_label(ui.visuals().warn_fg_color, text);
    }
    for note in report.notes.iter().chain(&report.radio) {
        ui.label(note);
    }
    let show_refusal = |ui: &mut Ui, refusal: &Refusal| {
        ui.colored_label(
            ui.visuals().error_fg_color,
            format!("{}: {}", without_folders(&refusal.place), refusal.cause),
        );
    };
    // The rest of a long list comes after the columns, where a wrong kind can be put right.
    for refusal in report.refused.iter().take(FIRST_REFUSALS) {
        show_refusal(ui, refusal);
    }
    for (index, (table, mapping)) in report.tables.iter().zip(mappings).enumerate() {
        ui.push_id(index, |ui| {
            ui.strong(format!("{}: {}, {}", without_folders(&table.file), table.kind(), count_of(table.rows, "row")));
            choose_kind_and_sender(ui, table, mapping, plan);
            columns(ui, table, mapping);
        });
    }
    for refusal in report.refused.iter().take(MAX_REFUSALS).skip(FIRST_REFUSALS) {
        show_refusal(ui, refusal);
    }
    for warning in &report.warnings {
        hint(ui, warning);
    }
}

pub fn preview(ui: &mut Ui, view: View<'_>, preview: &Preview, choices: &mut ImportChoices) -> Option<Reply> {
    let is_current = preview.is_current(&view.import_filter(), &view.plan());
    heading(ui, if preview.is_new { "Load as a new plan" } else { "Import into this plan" });
    let chosen = choose(ui, choices, !preview.import.survey.nodes.is_empty());
    ui.separator();
    let mut action = "Import";
    let mut can_import = false;
    match &preview.outcome {
        Ok((plan, report)) => {
            ui.strong(format!("{}.", report.summary()));
            ScrollArea::vertical()
                .max_height((ui.ctx().content_rect().height() - 320.0).max(100.0))
                .auto_shrink([false, true])
                .show(ui, |ui| {
                    edit_copy(view, &preview.mappings, PromptCommand::SetMappings, |mappings| {
                        details(ui, report, mappings, plan)
                    })
                });
            if !report.refused.is_empty() {
                action = "Import the other rows";
            }
            can_import = is_current && report.questions.is_empty() && !report.found_nothing();
        }
        Err(_) if preview.import.needs_asked_repeater() && preview.filter.asked.is_none() => {
            ui.label("A neighbors reply does not say which repeater gave it. Select that repeater first.");
        }
        Err(error) => {
            ui.colored_label(ui.visuals().error_fg_color, error.to_string());
        }
    }
    buttons(ui, &[(action, can_import, Reply::Accept)]).or(chosen)
}
