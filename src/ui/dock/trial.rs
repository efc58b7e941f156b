//! The dock while a trial plays: the controls, and the timeline or the plots.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{ComboBox, Rect, Sense, Slider, Ui, vec2};
use egui_plot::{Line, VLine};

use super::timeline;
use crate::choice::Choice;
use crate::network::NodeIndex;
use crate::plan::NodeId;
use crate::study::trials::trace::{Activity, NodeTimeline, Trial};
use crate::ui::command::{Command, PlaybackCommand};
use crate::ui::kit::widgets::{dimmed, hint};
use crate::ui::kit::{chart, icons, theme};
use crate::ui::model::playback::Playback;
use crate::ui::view::View;
use crate::units::Time;

const SPEEDS: [f64; 7] = [0.1, 0.25, 0.5, 1.0, 3.0, 10.0, 60.0];
const MAX_PLOTTED_NODES: usize = 4;
const BINS: usize = 60;

type Curve = fn(&NodeTimeline, [Time; 2]) -> Vec<(Time, f64)>;

/// The timeline or the plots of a trial, whichever is chosen.
#[derive(Default)]
pub struct TrialDock {
    shows_plots: bool,
    /// The selection as this dock last saw or made it. A change from elsewhere scrolls to that node.
    selection: BTreeSet<NodeId>,
    made_selection: bool,
    /// The nodes that sent most, and the trial that this holds for.
    busiest: Option<(Arc<Trial>, Vec<NodeIndex>)>,
}

fn controls(ui: &mut Ui, view: View<'_>, playback: &Playback) {
    let buttons = [
        (icons::BACK, Command::StepBack),
        (if playback.is_playing { icons::PAUSE } else { icons::PLAY }, Command::Play),
        (icons::FORWARD, Command::StepForward),
    ];
    for (icon, command) in buttons {
        if icons::button(ui, icon, command.label()).clicked() {
            view.send(command);
        }
    }
    let speed =
        ComboBox::from_id_salt("speed").width(52.0).selected_text(format!("{}×", playback.speed)).show_ui(ui, |ui| {
            for speed in SPEEDS {
                if ui.selectable_label(playback.speed == speed, format!("{speed}×")).clicked() {
                    view.send(PlaybackCommand::SetSpeed(speed));
                }
            }
        });
    ui.ctx().accesskit_node_builder(speed.response.id, |node| node.set_label("Speed"));
    let [from, until] = playback.span().map(Time::seconds);
    let mut seconds = playback.cursor.seconds();
    let scrubber =
        ui.add(Slider::new(&mut seconds, from..=until).clamping(egui::SliderClamping::Edits).show_value(false));
    ui.ctx().accesskit_node_builder(scrubber.id, |node| node.set_label("Time"));
    if scrubber.changed() {
        view.send(PlaybackCommand::Seek(Time::from_seconds(seconds)));
    }
    ui.monospace(format!("{:7.2} s", playback.trial.clock(playback.cursor)));
    let at_cursor = ((playback.cursor.seconds() - playback.window[0].seconds())
        / (playback.window[1] - playback.window[0]).seconds())
    .clamp(0.0, 1.0);
    for (icon, name, factor) in
        [(icons::PLUS, "Show less time (Ctrl and the wheel)", 0.5), (icons::MINUS, "Show more time", 2.0)]
    {
        if icons::button(ui, icon, name).clicked() {
            view.send(PlaybackCommand::MoveWindow { factor, anchor: at_cursor, shift: 0.0 });
        }
    }
}

fn key(ui: &mut Ui) {
    for &activity in Activity::ALL.iter().rev() {
        if ui.available_size_before_wrap().x < 64.0 {
            ui.end_row();
        }
        let (rect, _) = ui.allocate_exact_size(vec2(10.0, 14.0), Sense::hover());
        let (colour, part) = timeline::look(activity);
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(rect.x_range(), rect.top() + 14.0 * part.min..=rect.top() + 14.0 * part.max),
            0.0,
            colour,
        );
        ui.small(activity.label());
    }
}

/// The level before the window, and each change in it, as steps. More changes than a plot can show are thinned.
fn steps<T: Copy>(
    changes: &[(Time, T)],
    [from, until]: [Time; 2],
    first: f64,
    value: impl Fn(T) -> f64,
) -> Vec<(Time, f64)> {
    let inside = changes.partition_point(|change| change.0 < from)..changes.partition_point(|change| change.0 <= until);
    let mut points = vec![(from, inside.start.checked_sub(1).map_or(first, |before| value(changes[before].1)))];
    for &(at, level) in changes[inside.clone()].iter().step_by(1 + inside.len() / 2000) {
        points.extend([(at, points[points.len() - 1].1), (at, value(level))]);
    }
    points.push((until, points[points.len() - 1].1));
    points
}

impl TrialDock {
    pub fn show(&mut self, ui: &mut Ui, view: View<'_>) {
        let is_current = view.playback.as_ref().is_some_and(|playback| view.is_current(&playback.trial.network));
        let Some(playback) = &view.playback else {
            hint(ui, "The trial shows here once it has been played.");
            return;
        };
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.selectable_value(&mut self.shows_plots, false, "Timeline");
            ui.selectable_value(&mut self.shows_plots, true, "Plots");
            controls(ui, view, playback);
            if !self.shows_plots {
                key(ui);
            }
        });
        let is_changed = std::mem::replace(&mut self.selection, view.selection.clone()) != view.selection;
        let wanted = view.selection.first().copied().filter(|_| is_changed && !self.made_selection);
        let clicked = dimmed(ui, is_current, |ui| match self.shows_plots {
            true => {
                self.plots(ui, view, playback);
                None
            }
            false => timeline::show(ui, view, playback, wanted),
        });
        self.made_selection = clicked.is_some();
        if let Some(command) = clicked {
            view.send(command);
        }
    }

    /// Of the selected nodes, or else of those that sent most.
    fn plots(&mut self, ui: &mut Ui, view: View<'_>, playback: &Playback) {
        let trial = Arc::clone(&playback.trial);
        let known = self.busiest.take().filter(|known| Arc::ptr_eq(&known.0, &trial));
        let (_, busiest) = self.busiest.insert(known.unwrap_or_else(|| {
            let mut nodes: Vec<NodeIndex> = NodeIndex::all(trial.timeline.len()).collect();
            nodes.sort_by_key(|&node| std::cmp::Reverse(trial.timeline[node].track(Activity::Sending).len()));
            (Arc::clone(&trial), nodes)
        }));
        let selected = self.selection.iter().filter_map(|&id| trial.network.index_of(id).map(NodeIndex::new));
        let nodes: Vec<NodeIndex> = selected
            .chain(busiest.iter().copied().filter(|_| self.selection.is_empty()))
            .take(MAX_PLOTTED_NODES)
            .collect();
        let curves: [(&str, f64, Curve); 3] = [
            ("Channel use, %", 100.0, |lane, [from, until]| {
                let middles = (0..).map(|bin| from + Time((until - from).0 / BINS as u64 * (2 * bin + 1) / 2));
                middles.zip(lane.channel_use(from, until, BINS).into_iter().map(|share| 100.0 * share)).collect()
            }),
            ("Packets in the queue", 2.0, |lane, window| steps(&lane.queue_depth, window, 0.0, |depth| depth as f64)),
            ("Duty budget left, %", 100.0, |lane, window| {
                let left = |share: f32| 100.0 * f64::from(share);
                lane.budget.first().map_or_else(Vec::new, |first| steps(&lane.budget, window, left(first.1), left))
            }),
        ];
        let names: Vec<_> = nodes.iter().map(|&node| trial.name_of(node).to_string()).collect();
        chart::key(ui, names.iter().map(String::as_str).zip(theme::SERIES));
        ui.columns_const(|columns: &mut [Ui; 3]| {
            for (ui, (title, top, curve)) in columns.iter_mut().zip(curves) {
                let [from, until] = playback.window.map(|time| trial.clock(time));
                let plot =
                    chart::fixed_plot(ui, "Seconds", title).include_y(0.0).include_y(top).default_x_bounds(from, until);
                let drawn = plot.show(ui, |plot| {
                    plot.set_plot_bounds_x(from..=until);
                    for (&node, colour) in nodes.iter().zip(theme::SERIES) {
                        let points = curve(&trial.timeline[node], playback.window)
                            .into_iter()
                            .map(|(at, value)| [trial.clock(at), value]);
                        plot.line(Line::new(trial.name_of(node), points.collect::<Vec<_>>()).color(colour).width(1.5));
                    }
                    plot.vline(VLine::new("", trial.clock(playback.cursor)).color(theme::SELECTED));
                    plot.pointer_coordinate().filter(|_| plot.response().is_pointer_button_down_on())
                });
                if let Some(pointer) = drawn.inner {
                    let time = Time::from_seconds(pointer.x.clamp(from, until) - trial.clock(Time::ZERO));
                    // Rounding must not take it out of the span on show, which would then move.
                    view.send(PlaybackCommand::Seek(time.clamp(playback.window[0], playback.window[1])));
                }
            }
        });
    }
}
