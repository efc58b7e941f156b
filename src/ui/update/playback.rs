//! Plays the chosen trial again whenever the plan changes, and moves its time cursor.

use std::sync::Arc;

use egui::Context;

use crate::error::Error;
use crate::network::Network;
use crate::study::sheet::TrialChoice;
use crate::study::trials::trace::Trial;
use crate::ui::command::PlaybackCommand;
use crate::ui::model::playback::Playback;
use crate::ui::model::studies::Page;
use crate::ui::state::State;
use crate::ui::workers::{Activity, Job};
use crate::units::Time;

/// A frame that takes longer moves a time cursor no further.
pub const MAX_FRAME_SECONDS: f32 = 0.25;

/// The job that simulates the trial to be played.
#[derive(Default)]
pub struct TrialLoader {
    /// What is being simulated, has been, or was refused.
    requested: Option<(Arc<Network>, TrialChoice)>,
    job: Option<Job<Trial>>,
}

impl TrialLoader {
    pub fn activity(&self) -> Option<Activity> {
        self.job.as_ref().map(Job::activity)
    }

    pub fn take_result(&mut self, state: &mut State) {
        let Some(result) = self.job.as_ref().and_then(Job::poll) else { return };
        self.job = None;
        match result {
            Ok(trial) => state.playback = Some(Playback::new(trial)),
            Err(Error::Cancelled) => {}
            Err(error) => state.notices.report_problem(error),
        }
    }

    /// Call it every frame.
    pub fn follow(&mut self, context: &Context, state: &State, is_dragging: bool) {
        if state.studies.page() != Some(Page::Trial) {
            if self.job.is_some() {
                *self = Self::default();
            }
            return;
        }
        let Some(network) = state.current_network() else { return };
        let choice = state.trial;
        let is_requested =
            self.requested.as_ref().is_some_and(|last| Arc::ptr_eq(&last.0, &network) && last.1 == choice);
        if !is_requested && !is_dragging {
            let seed = state.launch.seed;
            self.requested = Some((Arc::clone(&network), choice));
            self.job = Some(Job::start(context, "Playing the trial", move |progress| {
                Trial::play(network, seed, choice, progress)
            }));
        }
    }
}

/// Moves the cursor on by one frame. Playing stops at the end, or when another page is opened.
pub fn advance(context: &Context, state: &mut State) {
    let Some(playback) = &mut state.playback else { return };
    playback.is_playing &= state.studies.page() == Some(Page::Trial);
    if playback.is_playing {
        let passed = f64::from(context.input(|input| input.stable_dt).min(MAX_FRAME_SECONDS));
        let [_, end] = playback.span();
        playback.seek(end.min(playback.cursor + Time::from_seconds(passed * playback.speed)));
        playback.is_playing = playback.cursor < end;
        context.request_repaint();
    }
}

/// Does nothing until a trial has been played.
pub fn change(state: &mut State, change: impl FnOnce(&mut Playback)) {
    if let Some(playback) = &mut state.playback {
        change(playback);
    }
}

pub fn perform(state: &mut State, command: PlaybackCommand) {
    match command {
        PlaybackCommand::Choose(choice) => state.trial = choice,
        PlaybackCommand::Follow(message) => change(state, |playback| playback.follow(message)),
        PlaybackCommand::Seek(time) => change(state, |playback| playback.seek(time)),
        PlaybackCommand::SeekSeconds(seconds) => {
            state.studies.cursor_s = Some(seconds);
            change(state, |playback| playback.seek(playback.trial.scenario.span.start() + Time::from_seconds(seconds)));
        }
        PlaybackCommand::SetSpeed(speed) => change(state, |playback| playback.speed = speed),
        PlaybackCommand::MoveWindow { factor, anchor, shift } => {
            change(state, |playback| playback.move_window(factor, anchor, shift))
        }
        PlaybackCommand::Pick(time, picked) => change(state, |playback| {
            playback.cursor = time;
            playback.is_playing = false;
            playback.picked = picked;
        }),
    }
}
