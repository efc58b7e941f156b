//! An answer's charts and tables, one at a time.

use egui::{Align, Frame, Layout, Margin, Panel, RichText, ScrollArea, Sense, Ui};
use egui_extras::{Column, TableBuilder};

use crate::study::operator::why::WhyStudy;
use crate::study::sheet::{Sheet, Table};
use crate::ui::command::{Command, MapCommand};
use crate::ui::kit::widgets::{dimmed, hint};
use crate::ui::kit::{chart, text};
use crate::ui::model::map::{PathPoint, area_around};
use crate::ui::view::View;

const LINE_HEIGHT: f32 = 17.0;
const ROW_PADDING: f32 = 5.0;
const WARNINGS_WIDTH: f32 = 250.0;

fn shown_title(view: View<'_>, sheet: &Sheet) -> Option<&'static str> {
    sheet.titles().find(|title| *title == view.answer_tab).or_else(|| sheet.titles().next())
}

pub fn tabs(ui: &mut Ui, view: View<'_>) {
    let Some((sheet, _)) = view.sheet() else { return };
    let shown = shown_title(view, &sheet);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for title in sheet.titles() {
            if ui.selectable_label(shown == Some(title), title).clicked() {
                view.send(MapCommand::ShowTable(title));
            }
        }
    });
}

pub fn show(ui: &mut Ui, view: View<'_>) {
    let Some((sheet, is_current)) = view.sheet() else {
        hint(ui, "The answer's charts and tables show here.");
        return;
    };
    let title = shown_title(view, &sheet);
    dimmed(ui, is_current, |ui| {
        if let Some(shown) = sheet.charts.iter().find(|chart| Some(chart.title) == title) {
            chart::show(ui, shown);
        } else if let Some(shown) = sheet.tables.iter().find(|table| Some(table.title) == title) {
            if shown.holds_commands {
                command_warnings(ui, &sheet);
            }
            ScrollArea::horizontal().id_salt(shown.title).show(ui, |ui| table(ui, view, shown));
        } else {
            hint(ui, "There is nothing to list.");
        }
    });
}

/// The numbered warnings that the rows refer to, where they are among the notes. The panel shows only the cautions.
fn command_warnings(ui: &mut Ui, sheet: &Sheet) {
    let warnings: Vec<_> = sheet.notes.iter().filter(|note| note.starts_with('[')).collect();
    if warnings.is_empty() {
        return;
    }
    let frame = Frame::new().inner_margin(Margin { left: 12, ..Margin::ZERO });
    let width = WARNINGS_WIDTH.min(0.5 * ui.available_width());
    Panel::right("command warnings").frame(frame).resizable(false).exact_size(width).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for warning in warnings {
                text::paragraph(ui, RichText::new(warning).size(text::DETAIL).color(ui.visuals().warn_fg_color));
            }
        });
    });
}

fn table(ui: &mut Ui, view: View<'_>, table: &Table) {
    let layout = |column: usize| {
        if column < table.text_columns {
            Layout::left_to_right(Align::Center)
        } else {
            Layout::right_to_left(Align::Center)
        }
    };
    let mut builder =
        TableBuilder::new(ui).striped(true).sense(Sense::click()).auto_shrink(false).min_scrolled_height(0.0);
    for (column, header) in table.headers.iter().enumerate() {
        let lines = table.rows.iter().take(200).flat_map(|row| row.cells[column].lines()).chain([header.as_str()]);
        let letters = lines.map(|line| line.chars().count()).max().unwrap_or(0).min(72);
        builder = builder
            .column(Column::exact(16.0 + letters as f32 * if table.holds_commands { 7.6 } else { 7.0 }).clip(true));
    }
    let builder = builder.header(20.0, |mut row| {
        for (column, header) in table.headers.iter().enumerate() {
            row.col(|ui| {
                ui.with_layout(layout(column), |ui| ui.label(text::column_header(header)));
            });
        }
    });
    let heights = table.rows.iter().map(|row| {
        ROW_PADDING + LINE_HEIGHT * row.cells.iter().map(|cell| cell.lines().count()).max().unwrap_or(1) as f32
    });
    builder.body(|body| {
        body.heterogeneous_rows(heights, |mut line| {
            let row = &table.rows[line.index()];
            line.set_selected(!row.nodes.is_empty() && row.nodes.iter().all(|id| view.selection.contains(id)));
            for (column, text) in row.cells.iter().enumerate() {
                let is_command = table.holds_commands && column > 0;
                let styled = if is_command { RichText::new(text).monospace() } else { RichText::new(text) };
                let label = egui::Label::new(styled).wrap_mode(egui::TextWrapMode::Extend);
                let (_, cell) = line.col(|ui| {
                    ui.with_layout(layout(column), |ui| ui.add(label));
                });
                if is_command && cell.clone().on_hover_text("Click to copy").clicked() {
                    cell.ctx.copy_text(text.clone());
                    view.inform(if row.nodes.len() > 1 {
                        format!("Copied the lines for {} repeaters.", row.nodes.len())
                    } else {
                        format!("Copied the lines for {}.", row.cells[0])
                    });
                }
            }
            let response = line.response();
            let nodes = row.nodes.iter().copied().collect();
            // While the selection is what is being asked about, a click must not change the question.
            if response.clicked()
                && !row.nodes.is_empty()
                && !view.studies.is_selection_only
                && !view.studies.shows::<WhyStudy>()
            {
                let positions = row.nodes.iter().filter_map(|&id| view.position_of(PathPoint::Node(id)));
                match row.nodes[..] {
                    // A selection would take the overview's place, and the table would go with it.
                    _ if !view.studies.is_open() => view.send(MapCommand::GoTo(area_around(positions))),
                    [node] if !response.double_clicked() => view.send(Command::SelectInView(node)),
                    _ => view.send(Command::Reveal(nodes)),
                }
            }
        });
    });
}
