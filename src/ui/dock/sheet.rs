//! An answer's charts and tables, one at a time.

use egui::{Align, Layout, RichText, Sense, Ui};
use egui_extras::{Column, TableBuilder};
use egui_plot::{Corner, GridMark, Legend, Line, LineStyle, Points, VLine};

use super::charts::fixed_plot;
use crate::study::operator::why::WhyStudy;
use crate::study::sheet::{Chart, Table};
use crate::study::stats::Estimate;
use crate::ui::command::Command;
use crate::ui::kit::theme;
use crate::ui::kit::widgets::{dimmed, hint};
use crate::ui::view::View;

const LINE_HEIGHT: f32 = 17.0;

/// The tabs for an answer's charts and tables.
#[derive(Default)]
pub struct SheetTabs {
    /// The title that was picked last; a sheet without it shows its first.
    picked: &'static str,
}

impl SheetTabs {
    pub fn show(&mut self, ui: &mut Ui, view: View<'_>) {
        let Some((sheet, is_current)) = view.sheet() else {
            hint(ui, "The answer's charts and tables show here.");
            return;
        };
        let tables = sheet.tables.iter().filter(|table| !table.rows.is_empty());
        let titles: Vec<_> =
            sheet.charts.iter().map(|chart| chart.title).chain(tables.map(|table| table.title)).collect();
        let Some(&shown) = titles.iter().find(|title| **title == self.picked).or(titles.first()) else {
            hint(ui, "There is nothing to list.");
            return;
        };
        ui.horizontal_wrapped(|ui| {
            for title in titles {
                if ui.selectable_label(title == shown, title).clicked() {
                    self.picked = title;
                }
            }
        });
        dimmed(ui, is_current, |ui| match sheet.tables.iter().find(|table| table.title == shown) {
            Some(shown) => {
                egui::ScrollArea::horizontal().id_salt(shown.title).show(ui, |ui| table(ui, view, shown)).inner
            }
            None => {
                for shown in sheet.charts.iter().filter(|chart| chart.title == shown) {
                    chart(ui, shown);
                }
            }
        });
    }
}

fn chart(ui: &mut Ui, chart: &Chart) {
    let place = |across: f64| if chart.is_logarithmic { across.log10() } else { across };
    let ends = chart.series.first().and_then(|series| series.points.first().zip(series.points.last()));
    let is_falling = ends.is_some_and(|(first, last)| last.1.mean < first.1.mean);
    let mut plot = fixed_plot(chart.across, chart.up).show_x(false);
    if chart.is_logarithmic {
        let steps = (-6..8).flat_map(|decade| {
            [1.0_f64, 2.0, 5.0].map(|step| GridMark { value: step.log10() + f64::from(decade), step_size: 1.0 })
        });
        plot = plot
            .x_grid_spacer(move |_| steps.clone().collect())
            .x_axis_formatter(|mark, _| format!("{}", 10_f64.powf(mark.value) as f32));
    }
    plot.legend(
        Legend::default()
            .position(if is_falling { Corner::RightTop } else { Corner::RightBottom })
            .background_alpha(0.4)
            .text_style(egui::TextStyle::Small),
    )
    .show(ui, |plot| {
        let ceiling = if chart.up.ends_with('%') { 0.0..=100.0 } else { f64::MIN..=f64::MAX };
        for (number, series) in chart.series.iter().enumerate() {
            let colour = theme::SERIES[number % theme::SERIES.len()];
            let shifted = |sign: f64| -> Vec<[f64; 2]> {
                let height =
                    |up: &Estimate| (up.mean + sign * up.ci95.unwrap_or(0.0)).clamp(*ceiling.start(), *ceiling.end());
                series.points.iter().map(|(across, up)| [place(*across), height(up)]).collect()
            };
            if !series.is_joined {
                plot.points(
                    Points::new(&series.name, shifted(0.0)).color(colour).radius(if series.points.len() == 1 {
                        5.0
                    } else {
                        2.5
                    }),
                );
                for (low, high) in shifted(-1.0).into_iter().zip(shifted(1.0)).filter(|(low, high)| low != high) {
                    plot.line(Line::new(&series.name, vec![low, high]).color(colour));
                }
                continue;
            }
            let has_band = series.points.iter().any(|(_, up)| up.ci95.is_some());
            for (sign, width) in [(0.0, 2.0), (-1.0, 0.6), (1.0, 0.6)].into_iter().take(if has_band { 3 } else { 1 }) {
                // Left to itself, the plot fills in between the steps of a staircase.
                plot.line(Line::new(&series.name, shifted(sign)).color(colour).width(width).allow_band(false));
            }
        }
        for (&(name, across), colour) in chart.marks.iter().zip(&theme::SERIES[1..]) {
            plot.vline(VLine::new(name, place(across)).color(*colour).width(1.5).style(LineStyle::dashed_dense()));
        }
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
            .column(Column::exact(16.0 + letters as f32 * if table.holds_commands { 8.0 } else { 6.6 }).clip(true));
    }
    let builder = builder.header(20.0, |mut row| {
        for (column, header) in table.headers.iter().enumerate() {
            row.col(|ui| {
                ui.with_layout(layout(column), |ui| ui.strong(header));
            });
        }
    });
    let heights = table
        .rows
        .iter()
        .map(|row| 2.0 + LINE_HEIGHT * row.cells.iter().map(|cell| cell.lines().count()).max().unwrap_or(1) as f32);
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
                view.send(if response.double_clicked() { Command::Reveal(nodes) } else { Command::Select(nodes) });
            }
        });
    });
}
