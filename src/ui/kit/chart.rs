//! Plots that stay as they are drawn. Their key stands above them, where it covers no data.

use egui::{Color32, Label, RichText, Sense, TextStyle, Ui, vec2};
use egui_plot::{AxisHints, GridMark, Line, LineStyle, Plot, PlotUi, Points, VLine};

use super::colours::Colours;
use super::{text, theme};
use crate::study::sheet::{Chart, Series};
use crate::study::stats::Estimate;

/// A plot finds the room that its axes need from the frame before, so a new one takes a few frames to settle.
const FRAMES_TO_SETTLE: u64 = 3;
const SWATCH: f32 = 9.0;
const KEY_HEIGHT: f32 = 15.0;
/// About the width of a small letter, for telling whether a name fits on the line.
const LETTER_WIDTH: f32 = 6.2;

/// Every figure on it is at full strength; by default, close ones fade until they cannot be read.
fn axis<'a>(hints: AxisHints<'a>, label: &str, min_spacing: f32) -> AxisHints<'a> {
    hints.label(RichText::new(label).size(text::SMALL).weak()).label_spacing(min_spacing..=min_spacing + 1.0)
}

/// A plot with these labels across and up. It sets the size of text in `ui` to that of its figures.
pub fn fixed_plot<'a>(ui: &mut Ui, across: &str, up: &str) -> Plot<'a> {
    ui.style_mut().text_styles.insert(TextStyle::Body, text::regular(text::SMALL));
    settle(ui, (across, up));
    let grid = Colours::of(ui).line;
    let plot = Plot::new((across, up))
        .allow_zoom(false)
        .allow_drag(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .grid_color(grid)
        .grid_spacing(18.0..=200.0);
    let across = axis(AxisHints::new_x(), across, 28.0);
    plot.custom_x_axes(vec![across]).custom_y_axes(vec![axis(AxisHints::new_y(), up, 18.0)])
}

/// Asks for the frames that a plot needs once it has come into view.
fn settle(ui: &Ui, labels: (&str, &str)) {
    let id = ui.scope_id().with(labels);
    let now = ui.ctx().cumulative_frame_nr();
    let shown = ui.data(|data| data.get_temp::<[u64; 2]>(id)).filter(|&[_, last]| now <= last + 1);
    let first = shown.map_or(now, |[first, _]| first);
    ui.data_mut(|data| data.insert_temp(id, [first, now]));
    if now < first + FRAMES_TO_SETTLE {
        ui.ctx().request_repaint();
    }
}

/// What each colour of a plot stands for.
pub fn key<'a>(ui: &mut Ui, entries: impl IntoIterator<Item = (&'a str, Color32)>) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = KEY_HEIGHT;
        ui.spacing_mut().item_spacing = vec2(4.0, 0.0);
        ui.horizontal_wrapped(|ui| {
            for (name, colour) in entries {
                if ui.available_size_before_wrap().x < 2.0 * SWATCH + LETTER_WIDTH * name.chars().count() as f32 {
                    ui.end_row();
                }
                let (swatch, _) = ui.allocate_exact_size(vec2(SWATCH, SWATCH), Sense::hover());
                ui.painter().rect_filled(swatch, 2.5, colour);
                ui.add(Label::new(RichText::new(name).size(text::SMALL)).extend());
                ui.add_space(6.0);
            }
        });
    });
}

fn series_colour(place: usize) -> Color32 {
    theme::SERIES[place % theme::SERIES.len()]
}

/// An answer's chart, as large as the room that is left.
pub fn show(ui: &mut Ui, chart: &Chart) {
    let names = chart.series.iter().map(|series| series.name.as_str()).chain(chart.marks.iter().map(|mark| mark.0));
    key(ui, names.zip((0..).map(series_colour)));
    let mut plot = fixed_plot(ui, chart.across, chart.up).show_x(false);
    if chart.is_logarithmic {
        let steps = (-6..8).flat_map(|decade| {
            [1.0_f64, 2.0, 5.0].map(|step| GridMark { value: step.log10() + f64::from(decade), step_size: 1.0 })
        });
        plot = plot
            .x_grid_spacer(move |_| steps.clone().collect())
            .x_axis_formatter(|mark, _| format!("{}", 10_f64.powf(mark.value) as f32));
    }
    if !chart.ticks.is_empty() {
        let mark = |&(_, value): &(_, f64)| GridMark { value, step_size: 1e6 };
        let name = |value| chart.ticks.iter().find(|tick| tick.1 == value).map_or("", |tick| tick.0);
        plot = plot
            .x_grid_spacer(move |_| chart.ticks.iter().map(mark).collect())
            .x_axis_formatter(move |mark, _| name(mark.value).to_owned());
    }
    plot.show(ui, |plot| {
        if let Some([from, until]) = chart.range {
            plot.set_plot_bounds_x(position(chart, from)..=position(chart, until));
        }
        for (place, series) in chart.series.iter().enumerate() {
            draw_series(plot, chart, series, series_colour(place));
        }
        for (&(name, across), place) in chart.marks.iter().zip(chart.series.len()..) {
            let mark = VLine::new(name, position(chart, across)).color(series_colour(place));
            plot.vline(mark.width(1.5).style(LineStyle::dashed_dense()));
        }
    });
}

fn position(chart: &Chart, across: f64) -> f64 {
    if chart.is_logarithmic { across.log10() } else { across }
}

fn draw_series(plot: &mut PlotUi<'_>, chart: &Chart, series: &Series, colour: Color32) {
    let [lowest, highest] = if chart.up.ends_with('%') { [0.0, 100.0] } else { [f64::MIN, f64::MAX] };
    let shifted = |sign: f64| -> Vec<[f64; 2]> {
        let height = |up: &Estimate| (up.mean + sign * up.ci95.unwrap_or(0.0)).clamp(lowest, highest);
        series.points.iter().map(|(across, up)| [position(chart, *across), height(up)]).collect()
    };
    if !series.is_joined {
        let radius = if series.points.len() == 1 { 5.0 } else { 2.5 };
        plot.points(Points::new(&series.name, shifted(0.0)).color(colour).radius(radius));
        for (low, high) in shifted(-1.0).into_iter().zip(shifted(1.0)).filter(|(low, high)| low != high) {
            plot.line(Line::new(&series.name, vec![low, high]).color(colour).allow_band(false));
        }
        return;
    }
    let has_band = series.points.iter().any(|(_, up)| up.ci95.is_some());
    for (sign, width) in [(0.0, 2.0), (-1.0, 0.6), (1.0, 0.6)].into_iter().take(if has_band { 3 } else { 1 }) {
        // Left to itself, the plot fills in between the steps of a staircase.
        plot.line(Line::new(&series.name, shifted(sign)).color(colour).width(width).allow_band(false));
    }
}
