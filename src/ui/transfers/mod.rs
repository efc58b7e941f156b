//! The service: a diagram of it that takes the map's place, counters as a trial plays, and an inspector.

mod counters;
mod diagram;
mod editors;

use std::sync::Arc;

pub use editors::inspector;
use egui::{Slider, Ui};

use super::question::Topic;
use super::state::State;
use super::widgets::{dimmed, hint};
use super::workers::{Cue, Snapshot, TraceWorker};
use crate::plan::Plan;
use crate::study::wording::figures::seconds;
use crate::units::Time;

/// Until a pace is chosen, a trial plays in this many seconds.
const USUAL_PLAYING_TIME: f64 = 30.0;
/// An opened group shows this many of its members.
const MEMBERS_SHOWN: u32 = 6;

/// Groups and servers go by their place in the plan's lists, and their members by their number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Part {
    #[default]
    Balancer,
    Mesh,
    Clients(usize, Option<u32>),
    Servers(usize, Option<u32>),
}

pub struct TransfersView {
    shows_map: bool,
    picked: Part,
    /// Whether the picked group is opened, and from which number.
    first_member: Option<u32>,
    cursor_s: f64,
    is_playing: bool,
    /// Simulated seconds in a real one.
    pace: Option<f64>,
    rehearsal: Option<TraceWorker>,
    snapshot: Option<Result<Arc<Snapshot>, String>>,
}

impl Default for TransfersView {
    fn default() -> Self {
        Self {
            shows_map: false,
            picked: Part::default(),
            first_member: None,
            cursor_s: 0.0,
            is_playing: true,
            pace: None,
            rehearsal: None,
            snapshot: None,
        }
    }
}

impl TransfersView {
    /// The counters, unless they are of a plan with other groups or servers than `plan`.
    fn counters(&self, plan: &Plan) -> Option<&Snapshot> {
        let snapshot = self.snapshot.as_ref()?.as_ref().ok()?;
        let servers: u32 = plan.servers.iter().map(|server| server.settings.over(&plan.server).count).sum();
        (snapshot.tally.groups.len() == plan.clients.len() && snapshot.tally.servers.len() == servers as usize)
            .then_some(snapshot)
    }

    fn pick(&mut self, part: Part) {
        let group = |part| match part {
            Part::Clients(index, _) => Part::Clients(index, None),
            Part::Servers(index, _) => Part::Servers(index, None),
            other => other,
        };
        self.first_member = self.first_member.filter(|_| group(part) == group(self.picked));
        self.picked = part;
    }
}

impl State {
    /// Opens a plan that has a service on its transfers.
    pub(super) fn turn_to_service(&mut self) {
        if self.plan().has_service() {
            self.questions.is_open = true;
            self.questions.topic = Topic::Transfers;
        }
    }

    pub(super) fn shows_diagram(&self) -> bool {
        self.topic() == Some(Topic::Transfers) && self.plan().has_service() && !self.questions.transfers.shows_map
    }
}

/// After an edit, the new plan is played to the same moment.
fn follow(ui: &Ui, state: &mut State) {
    let network = state.answers.links.as_ref().map(|links| Arc::clone(&links.network));
    let network = network.filter(|network| state.is_current(network));
    let seed = state.launch.seed;
    let view = &mut state.questions.transfers;
    if let Some(network) = network
        && view.rehearsal.as_ref().is_none_or(|rehearsal| !Arc::ptr_eq(&rehearsal.network, &network))
    {
        view.rehearsal = Some(TraceWorker::start(ui.ctx(), network, seed));
    }
    let clients = match (view.picked, view.first_member) {
        (Part::Clients(group, _), Some(first)) => Some((group, first..first + MEMBERS_SHOWN)),
        _ => None,
    };
    let cue = Cue { until: Time::from_seconds(view.cursor_s), clients };
    if let Some(news) = view.rehearsal.as_mut().and_then(|rehearsal| rehearsal.follow(cue)) {
        view.snapshot = Some(news.map(Arc::new).map_err(|error| error.to_string()));
    }
}

fn controls(ui: &mut Ui, view: &mut TransfersView, duration: f64) {
    let mut pace = view.pace.unwrap_or(duration / USUAL_PLAYING_TIME);
    if view.is_playing {
        view.cursor_s += pace * f64::from(ui.input(|input| input.unstable_dt).min(0.25));
        ui.ctx().request_repaint_after_secs(0.04);
    }
    view.cursor_s = view.cursor_s.min(duration);
    view.is_playing &= view.cursor_s < duration;
    ui.horizontal_wrapped(|ui| {
        if ui.add_sized([56.0, 20.0], egui::Button::new(if view.is_playing { "Pause" } else { "Play" })).clicked() {
            view.is_playing = !view.is_playing;
            view.cursor_s = if view.cursor_s < duration { view.cursor_s } else { 0.0 };
        }
        if ui.button("To the end").clicked() {
            view.cursor_s = duration;
        }
        let label = ui.label("Time");
        ui.spacing_mut().slider_width = 170.0;
        ui.add(Slider::new(&mut view.cursor_s, 0.0..=duration).show_value(false)).labelled_by(label.id);
        let label = ui.label("Pace").on_hover_text("Simulated seconds in a real one");
        ui.spacing_mut().slider_width = 100.0;
        let slider = Slider::new(&mut pace, duration / 30_000.0..=duration).logarithmic(true).suffix(" ×");
        let slider = slider.custom_formatter(|pace, _| format!("{pace:.1e}").parse().unwrap_or(pace).to_string());
        if ui.add(slider).labelled_by(label.id).changed() {
            view.pace = Some(pace);
        }
    });
}

pub fn diagram(ui: &mut Ui, state: &mut State) {
    let plan = state.plan();
    controls(ui, &mut state.questions.transfers, plan.trial.duration_s);
    follow(ui, state);
    let is_current =
        matches!(&state.questions.transfers.snapshot, Some(Ok(snapshot)) if state.is_current(&snapshot.network));
    let view = &mut state.questions.transfers;
    match (&view.snapshot, view.counters(&plan)) {
        (_, Some(Snapshot { tally, .. })) => {
            let text =
                format!("First trial, at {}: {}.", seconds(tally.time.seconds()), counters::states(&tally.total));
            dimmed(ui, is_current, |ui| ui.label(text));
        }
        (Some(Err(cause)), _) => {
            drop(ui.colored_label(ui.visuals().warn_fg_color, format!("It cannot be played: {cause}.")))
        }
        _ => drop(hint(ui, "Starting…")),
    }
    ui.separator();
    egui::ScrollArea::both().auto_shrink(false).show(ui, |ui| diagram::show(ui, &plan, view));
    super::map::notices(ui, ui.max_rect(), state);
}
