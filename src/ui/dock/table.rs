//! Each node's figures, sortable by any column.

use std::sync::Arc;

use egui::{Align, Button, Layout, Sense, Ui};
use egui_extras::{Column, TableBuilder};

use crate::study::trials::run::{NodeReport, RunReport};
use crate::ui::controls::row_click;
use crate::ui::kit::text::column_header;
use crate::ui::kit::widgets::{dimmed, hint};
use crate::ui::view::View;

/// A header, what it means, and the figure.
type Figure = (&'static str, &'static str, fn(&NodeReport) -> Option<f64>);

const FIGURES: [Figure; 8] = [
    ("Receives, %", "The share of the messages meant for it that it decodes.", |node| Some(100.0 * node.delivery?)),
    ("On air, s", "Seconds on air in one trial.", |node| Some(node.airtime_s)),
    ("On air, %", "The share of the time that it is on air.", |node| Some(node.duty_percent)),
    ("Frames spoilt", "Collisions at other nodes that its frames caused, in one trial.", |node| {
        Some(node.collisions_caused)
    }),
    ("Frames lost", "Frames that it lost to collisions, in one trial.", |node| Some(node.collisions_suffered)),
    ("Useful relays", "Its relays that brought someone a first copy, in one trial.", |node| Some(node.unique_relays)),
    ("Spare relays", "Its relays that brought nobody a first copy. Spare does not mean removable.", |node| {
        Some(node.redundant_relays)
    }),
    ("Contention score", "Frames spoilt, frames lost and spare relays, plus the percentage on air.", |node| {
        Some(node.contention)
    }),
];

/// The table of each node's figures, and the order that it is sorted in.
pub struct NodeTable {
    /// A figure, or `None` for the name.
    sorted_by: Option<usize>,
    is_descending: bool,
    /// The rows' order, and the report that it is for.
    order: Option<(Arc<RunReport>, Vec<usize>)>,
}

impl Default for NodeTable {
    fn default() -> Self {
        Self { sorted_by: Some(FIGURES.len() - 1), is_descending: true, order: None }
    }
}

impl NodeTable {
    fn sorted(&self, report: &RunReport) -> Vec<usize> {
        let mut order: Vec<usize> = (0..report.nodes.len()).collect();
        let value = |figure: usize, row: usize| FIGURES[figure].2(&report.nodes[row]).unwrap_or(-1.0);
        match self.sorted_by {
            Some(figure) => order.sort_by(|&a, &b| value(figure, a).total_cmp(&value(figure, b))),
            None => order.sort_by_cached_key(|&row| report.nodes[row].name.to_lowercase()),
        }
        if self.is_descending {
            order.reverse();
        }
        order
    }

    fn header(&mut self, ui: &mut Ui, column: Option<usize>, title: &str, help: &str) {
        let is_sorted = self.sorted_by == column;
        let arrow = match (is_sorted, self.is_descending) {
            (false, _) => "",
            (true, false) => " ↑",
            (true, true) => " ↓",
        };
        if ui.add(Button::new(column_header(format!("{title}{arrow}"))).frame(false)).on_hover_text(help).clicked() {
            *self = Self {
                sorted_by: column,
                is_descending: if is_sorted { !self.is_descending } else { column.is_some() },
                order: None,
            };
        }
    }

    pub fn show(&mut self, ui: &mut Ui, view: View<'_>) {
        let Some((report, is_current)) = view.report().filter(|(report, _)| !report.nodes.is_empty()) else {
            hint(ui, "Each node's airtime, collisions and relays show here once there is something to simulate.");
            return;
        };
        ui.spacing_mut().item_spacing.x = 4.0;
        let known = self.order.take().filter(|(sorted, _)| Arc::ptr_eq(sorted, &report));
        let order = known.map_or_else(|| self.sorted(&report), |(_, order)| order);
        let sorting = (self.sorted_by, self.is_descending);
        let numbers = Layout::right_to_left(Align::Center);
        let widths = FIGURES.map(|(title, ..)| 6.0 + 6.2 * title.len() as f32);
        let taken = widths.iter().map(|width| width + ui.spacing().item_spacing.x).sum::<f32>();
        let names_width = (ui.available_width() - taken - 14.0).clamp(100.0, 220.0);
        let mut clicks = Vec::new();
        let rows = |ui: &mut Ui| {
            let table =
                TableBuilder::new(ui).striped(true).sense(Sense::click()).auto_shrink(false).min_scrolled_height(0.0);
            let table =
                table.cell_layout(Layout::left_to_right(Align::Center)).column(Column::exact(names_width).clip(true));
            let table = widths.into_iter().map(Column::exact).fold(table, TableBuilder::column);
            let table = table.header(20.0, |mut row| {
                row.col(|ui| self.header(ui, None, "Node", "Click a header to sort by it."));
                for (index, (title, help, _)) in FIGURES.iter().enumerate() {
                    row.col(|ui| {
                        ui.with_layout(numbers, |ui| self.header(ui, Some(index), title, help));
                    });
                }
            });
            table.body(|body| {
                body.rows(22.0, order.len(), |mut row| {
                    let node = &report.nodes[order[row.index()]];
                    row.set_selected(view.selection.contains(&node.id));
                    row.col(|ui| {
                        ui.label(&node.name);
                    });
                    for (.., figure) in FIGURES {
                        row.col(|ui| {
                            ui.with_layout(numbers, |ui| {
                                ui.label(figure(node).map_or_else(|| "–".to_owned(), |value| format!("{value:.1}")))
                            });
                        });
                    }
                    clicks.push((row.response(), node.id));
                });
            });
        };
        dimmed(ui, is_current, |ui| egui::ScrollArea::horizontal().show(ui, rows));
        for command in clicks.iter().filter_map(|(row, id)| row_click(ui, row, *id)) {
            view.send(command);
        }
        self.order = (sorting == (self.sorted_by, self.is_descending)).then_some((report, order));
    }
}
