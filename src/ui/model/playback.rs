//! The trial on show, and the one time cursor that the map, the timeline and the plots share.

use std::sync::Arc;

use crate::network::NodeIndex;
use crate::study::trials::trace::Trial;
use crate::units::Time;

/// Shown before and after a message's own frames.
const MARGIN: Time = Time::from_millis(500);

/// What is picked in the timeline, by its index in the trial's log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Picked {
    Frame(u32),
    Reception(u32),
}

/// A trial that is being played, and the part of it that is on show.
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
    pub lanes: Vec<NodeIndex>,
    pub picked: Option<Picked>,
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
        let is_the_loss = |index: &usize| {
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
            .find(is_the_loss)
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
            .chain(NodeIndex::all(self.trial.timeline.len()))
            .filter(|&node| !std::mem::replace(&mut is_listed[node], true))
            .collect();
        self.message = message;
        self.picked = None;
        self.is_playing = false;
        self.window = self.span();
        self.cursor = if message.is_some() { self.window[1] } else { self.trial.scenario.span.start() };
    }

    pub(crate) fn play_or_pause(&mut self) {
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
    pub(crate) fn seek(&mut self, time: Time) {
        self.cursor = time;
        if !(self.window[0]..=self.window[1]).contains(&time) {
            let width = self.window[1] - self.window[0];
            let from = time.saturating_sub(Time(width.0 / 10));
            self.window = [from, from + width];
        }
    }

    /// Scales the window round the time at `anchor`, a share of its width, and then moves it by `shift` widths.
    pub(crate) fn move_window(&mut self, factor: f64, anchor: f64, shift: f64) {
        let [from, until] = self.window.map(Time::seconds);
        let whole = (self.trial.end + MARGIN).seconds();
        let width = ((until - from) * factor).clamp(0.01, whole);
        let from = (from + anchor * (until - from - width) + shift * width).clamp(0.0, whole - width);
        self.window = [from, from + width].map(Time::from_seconds);
    }
}
