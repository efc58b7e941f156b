//! Why frames are lost, and how long messages take.

use egui::Ui;
use egui_plot::{Bar, BarChart, GridMark, Line};

use crate::choice::Choice;
use crate::study::trials::run::RunReport;
use crate::ui::kit::chart::{fixed_plot, key};
use crate::ui::kit::theme;
use crate::ui::kit::widgets::{dimmed, hint};
use crate::ui::view::View;

const MAX_CAUSES: usize = 6;

pub fn show(ui: &mut Ui, view: View<'_>) {
    let Some((report, is_current)) = view.report().filter(|(report, _)| report.receptions.mean > 0.0) else {
        hint(ui, "The causes of loss and the latency show here once frames are being received.");
        return;
    };
    dimmed(ui, is_current, |ui| {
        ui.columns_const(|[left, right]| {
            losses(left, &report);
            latency(right, &report);
        });
    });
}

fn losses(ui: &mut Ui, report: &RunReport) {
    let causes: Vec<_> = report.loss_causes().into_iter().take(MAX_CAUSES).collect();
    if causes.is_empty() {
        hint(ui, "No frame was lost or refused.");
        return;
    }
    // The largest at the top.
    let bars = causes.iter().zip(0..).map(|(&(cause, share), rank)| {
        Bar::new(-f64::from(rank), 100.0 * share).name(cause.label()).width(0.7).fill(theme::SERIES[1])
    });
    let chart = BarChart::new("Losses", bars.collect())
        .horizontal()
        .element_formatter(Box::new(|bar, _| format!("{}: {:.1}%", bar.name, bar.value)));
    fixed_plot(ui, "Lost or refused, % of receptions", "")
        .include_x(0.0)
        .show_grid([true, false])
        .show_y(false)
        .y_axis_min_width(170.0)
        .y_grid_spacer(|_| (0..causes.len()).map(|rank| GridMark { value: -(rank as f64), step_size: 100.0 }).collect())
        .y_axis_formatter(|mark, _| {
            causes
                .get(-mark.value as usize)
                .map(|(cause, share)| format!("{}  {:.1}%", cause.label(), 100.0 * share))
                .unwrap_or_default()
        })
        .show(ui, |plot| plot.bar_chart(chart));
}

fn latency(ui: &mut Ui, report: &RunReport) {
    key(ui, report.message_rows().map(|row| row.label).zip(theme::SERIES));
    let plot = fixed_plot(ui, "Seconds after sending", "% arrived").include_x(0.0).include_y(0.0).include_y(100.0);
    plot.show(ui, |plot| {
        for (row, colour) in report.message_rows().zip(theme::SERIES) {
            let (Some(latency), Some(share)) = (row.latency, row.share) else { continue };
            let points: Vec<_> = latency
                .percentiles_s
                .iter()
                .zip(1..)
                .map(|(&seconds, percent)| [seconds, f64::from(percent) * share.mean])
                .collect();
            plot.line(Line::new(row.label, points).color(colour).width(2.0));
        }
    });
}
