//! The trial on show, and the one time cursor that the map, the timeline and the plots share.

use std::sync::Arc;

use super::App;
use super::question::Topic;
use super::state::State;
use super::workers::Job;
use crate::study::sheet::TrialChoice;
use crate::study::trials::trace::Trial;
use crate::units::Time;

/// Shown before and after a message's own frames.
const MARGIN: Time = Time::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Picked {
    Frame(u32),
    Reception(u32),
}

pub struct Playback {
    pub trial: Arc<Trial>,
    pub cursor: Time,
    pub is_playing: bool,
    /// Simulated seconds to a real one.
    pub speed: f64,
    /// The span that the timeline and the plots show.
    pub window: [Time; 2],
    /// The message that is followed, with the nodes that it concerns in the order it reaches them; else all nodes.
    pub message: Option<u32>,
    pub lanes: Vec<u32>,
    pub picked: Option<Picked>,
}

/// What is being worked out, or was refused.
#[derive(Default)]
pub struct TrialJob {
    asked: Option<(Arc<crate::network::Network>, TrialChoice)>,
    pub job: Option<Job<Trial>>,
}

impl Playback {
    pub fn new(trial: Trial) -> Self {
        let start = trial.scenario.span.start();
        let log = &trial.log;
        let first = (0..log.messages.len() as u32)
            .find(|&index| log.messages[index as usize].at >= start && log.frames_of(index).next().is_some());
        let message = trial.probe.or(first);
        let mut playback = Self {
            trial: trial.into(),
            cursor: start,
            is_playing: false,
            speed: 1.0,
            window: [start; 2],
            message,
            lanes: Vec::new(),
            picked: None,
        };
        playback.follow(message);
        playback.pick_the_loss();
        playback
    }

    fn pick_the_loss(&mut self) {
        let trial = &self.trial;
        let log = &self.trial.log;
        let is_it = |index: &usize| {
            let traced = &log.receptions[*index];
            let hop = [log.frame_of(traced).air.sender, traced.reception.listener].map(|node| trial.id_of(node));
            Some(hop) == trial.choice.hop.map(|ends| ends.map(Some))
                && (traced.outcome.is_loss() || traced.outcome.is_refusal())
        };
        if let Some(index) = trial
            .probe
            .into_iter()
            .flat_map(|probe| log.frames_of(probe))
            .flat_map(|frame| frame.receptions.clone())
            .find(is_it)
        {
            let traced = &log.receptions[index];
            let ends = [log.frame_of(traced).air.sender, traced.reception.listener];
            self.picked = Some(Picked::Reception(index as u32));
            self.cursor = log.frame_of(traced).air.end;
            self.lanes.sort_by_key(|node| (!ends.contains(node), !traced.culprits.contains(node)));
        }
    }

    /// From its first frame to its last, or the whole trial.
    pub fn span(&self) -> [Time; 2] {
        let frames = self.message.into_iter().flat_map(|message| self.trial.log.frames_of(message));
        let own = frames.clone().next().zip(frames.map(|frame| frame.air.end).max());
        own.map_or([Time::ZERO, self.trial.end + MARGIN], |(first, end)| {
            [first.air.start.saturating_sub(MARGIN), end + MARGIN]
        })
    }

    /// Shows `message` from start to end, with the cursor where all of it has happened.
    pub fn follow(&mut self, message: Option<u32>) {
        let log = &self.trial.log;
        let mut is_listed = vec![false; self.trial.timeline.len()];
        let frames = message.into_iter().flat_map(|message| log.frames_of(message));
        let concerned = frames.flat_map(|frame| {
            [frame.air.sender]
                .into_iter()
                .chain(log.receptions_of(frame).iter().map(|traced| traced.reception.listener))
        });
        self.lanes = concerned
            .chain(0..self.trial.timeline.len() as u32)
            .filter(|&node| !std::mem::replace(&mut is_listed[node as usize], true))
            .collect();
        self.message = message;
        self.picked = None;
        self.is_playing = false;
        self.window = self.span();
        self.cursor = if message.is_some() { self.window[1] } else { self.trial.scenario.span.start() };
    }

    pub fn play_or_pause(&mut self) {
        self.is_playing = !self.is_playing;
        if self.is_playing && self.cursor >= self.span()[1] {
            self.seek(self.span()[0]);
        }
    }

    pub fn step(&mut self, is_forward: bool) {
        self.is_playing = false;
        if let Some(time) = self.trial.log.step(self.cursor, self.message, is_forward) {
            self.seek(time);
        }
    }

    /// Brings the window along if the cursor leaves it.
    pub fn seek(&mut self, time: Time) {
        self.cursor = time;
        if !(self.window[0]..=self.window[1]).contains(&time) {
            let width = self.window[1] - self.window[0];
            let from = time.saturating_sub(Time(width.0 / 10));
            self.window = [from, from + width];
        }
    }

    /// Scales the window round the time at `anchor`, a share of its width, and then moves it by `shift` widths.
    pub fn move_window(&mut self, factor: f64, anchor: f64, shift: f64) {
        let [from, until] = self.window.map(Time::seconds);
        let whole = (self.trial.end + MARGIN).seconds();
        let width = ((until - from) * factor).clamp(0.01, whole);
        let from = (from + anchor * (until - from - width) + shift * width).clamp(0.0, whole - width);
        self.window = [from, from + width].map(Time::from_seconds);
    }
}

impl State {
    pub fn shown_playback(&self) -> Option<&Playback> {
        self.playback.as_ref().filter(|_| self.topic() == Some(Topic::Trial))
    }
}

impl App {
    /// Call it every frame: it moves the cursor on, and plays the trial again once the plan has changed.
    pub(super) fn follow_playback(&mut self) {
        let state = &mut self.state;
        let trial_job = &mut self.trial_job;
        if state.topic() != Some(Topic::Trial) {
            if let Some(playback) = &mut state.playback {
                playback.is_playing = false;
            }
            return *trial_job =
                TrialJob { asked: trial_job.asked.take().filter(|_| trial_job.job.is_none()), job: None };
        }
        if let Some(result) = trial_job.job.as_ref().and_then(Job::poll) {
            trial_job.job = None;
            match result {
                Ok(trial) => state.playback = Some(Playback::new(trial)),
                Err(crate::error::Error::Cancelled) => {}
                Err(error) => state.complain(error),
            }
        }
        let network = state
            .answers
            .links
            .as_ref()
            .map(|links| Arc::clone(&links.network))
            .filter(|network| state.is_current(network));
        let is_asked = |network: &Arc<_>| {
            trial_job.asked.as_ref().is_some_and(|asked| Arc::ptr_eq(&asked.0, network) && asked.1 == state.trial)
        };
        if let Some(network) =
            network.filter(|network| !is_asked(network) && !self.context.input(|input| input.pointer.any_down()))
        {
            let seed = state.launch.seed;
            let choice = state.trial;
            trial_job.asked = Some((Arc::clone(&network), choice));
            trial_job.job = Some(Job::start(&self.context, "Playing the trial", move |progress| {
                Trial::play(network, seed, choice, progress)
            }));
        }
        if let Some(playback) = state.playback.as_mut().filter(|playback| playback.is_playing) {
            let passed = f64::from(self.context.input(|input| input.stable_dt).min(0.25));
            let end = playback.span()[1];
            playback.seek(end.min(playback.cursor + Time::from_seconds(passed * playback.speed)));
            playback.is_playing = playback.cursor < end;
            self.context.request_repaint();
        }
    }
}
