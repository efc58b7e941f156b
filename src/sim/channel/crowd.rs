//! The physical model's receivers for a dense mesh, at a cost that does not grow with the frames on air.
//!
//! With a capture margin above 0 dB, only one frame at a time can exceed all the others together. So a receiver needs
//! no log. It keeps the sum of what is on air, and the one frame that it follows. What is decoded, and why anything
//! else is lost, is as in [`super::physical`].
//!
//! Limit: a loss is blamed on the frame that holds the receiver, or else on the loudest other one that the receiver
//! remembers. It remembers two, so among many frames it sometimes blames one that is not the loudest.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use super::physical::{BRIEFLY_BUSY, HEADER_SYMBOLS, LOCK_QUARTER_SYMBOLS, SENSING_SYMBOLS};
use super::receiver::{Micros, micros};
use super::{Channel, ReceptionModel, Sensing, TimedFrame, Verdict, Verdicts};
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::sim::adjacency::{Adjacency, Edge, Tier};
use crate::sim::{Mechanism, Outcome, Transmission};
use crate::units::Time;

/// A crowd is all the receivers of one trial, and the frames on air between them.
pub struct Crowd<'a> {
    channel: &'a Channel,
    listeners: Vec<Listener>,
    /// For each node, its frame on air.
    frames: Vec<FrameOnAir>,
    /// The lock windows that have yet to open, the next first, each with its frame's sender.
    windows: VecDeque<(Micros, NodeIndex)>,
    /// Lists that ended frames left. Those that were used last are still in the processor's cache.
    spare: Vec<Vec<Arrival>>,
}

#[derive(Default)]
struct FrameOnAir {
    /// From here to the end of the preamble, it must exceed all else in order to be locked on.
    window: Micros,
    preamble_end: Micros,
    end: Micros,
    /// In the order of the sender's edges.
    arrivals: Vec<Arrival>,
    /// How many of the first arrivals could be decoded.
    decodable: usize,
}

/// One frame at one listener.
#[derive(Clone, Copy)]
struct Arrival {
    listener: NodeIndex,
    /// After fading.
    power: f32,
    loss: Option<Outcome>,
    has_culprit: bool,
    culprit: NodeIndex,
}

/// A frame's power and its sender in one number, which is larger for a louder frame. Zero is no frame.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Voice(u64);

#[derive(Clone, Default)]
struct Listener {
    key: Key,
    scans: bool,
    /// Of all that is on air.
    total: f64,
    /// The total above which the followed frame is lost; infinite if there is none to lose.
    max_total: f64,
    /// The louder first.
    loudest: [Voice; 2],
    deaf_until: Micros,
    /// The followed frame's sender, and this listener's place among its arrivals.
    followed: NodeIndex,
    place: u32,
    /// The end of the followed frame's preamble, and its end.
    locked_from: Micros,
    locked_until: Micros,
    /// When a preamble or a scan shows the channel busy: in the latest such spell, and in the one before it.
    sensed_from: Micros,
    sensed_until: Micros,
    earlier_until: Micros,
}

impl Voice {
    #[inline(always)]
    fn new(power: f32, sender: NodeIndex) -> Self {
        // Powers are positive, so their bits are in the same order.
        Self(u64::from(power.to_bits()) << 32 | u64::from(sender.0))
    }

    #[inline(always)]
    fn sender(self) -> NodeIndex {
        NodeIndex(self.0 as u32)
    }
}

impl Listener {
    fn new(key: Key, scans: bool) -> Self {
        Self { key, scans, max_total: f64::INFINITY, ..Self::default() }
    }

    #[inline(always)]
    fn add(&mut self, power: f32, sender: NodeIndex) {
        self.total += f64::from(power);
        let voice = Voice::new(power, sender);
        let [first, second] = self.loudest;
        self.loudest = [Voice(first.0.max(voice.0)), Voice(second.0.max(first.0.min(voice.0)))];
    }

    #[inline(always)]
    fn remove(&mut self, power: f32, sender: NodeIndex) {
        self.total -= f64::from(power);
        let voice = Voice::new(power, sender);
        let [first, second] = self.loudest;
        let is_first = first == voice;
        self.loudest[0] = select_unpredictable(is_first, second, first);
        self.loudest[1] = select_unpredictable(is_first | (second == voice), Voice::default(), second);
    }

    #[inline(always)]
    fn loudest_besides(&self, sender: NodeIndex) -> Voice {
        let [first, second] = self.loudest;
        select_unpredictable(first.sender() == sender, second, first)
    }

    /// Notes when a frame that is strong enough to decode will make the channel seem busy.
    #[inline(always)]
    fn sense(&mut self, frame: &TimedFrame, symbol: Micros) {
        let awake_from = if self.scans { frame.start } else { frame.start.max(self.deaf_until) };
        let from = awake_from + symbol * SENSING_SYMBOLS;
        if from > frame.preamble_end {
            return;
        }
        let until = if self.scans { frame.end } else { frame.preamble_end + symbol * HEADER_SYMBOLS };
        let is_new_spell = from > self.sensed_until;
        self.earlier_until = select_unpredictable(is_new_spell, self.sensed_until, self.earlier_until);
        self.sensed_from = select_unpredictable(is_new_spell, from, self.sensed_from);
        self.sensed_until = self.sensed_until.max(until);
    }

    /// The followed frame has too much else on air with it from `now`.
    #[inline(never)]
    fn lose_followed(&mut self, frames: &mut [FrameOnAir], now: Micros) {
        let is_locked = now >= self.locked_from;
        let arrival = &mut frames[self.followed].arrivals[self.place as usize];
        arrival.loss = Some(select_unpredictable(is_locked, Outcome::Corrupted, Outcome::NoLock));
        let culprit = self.loudest_besides(self.followed);
        arrival.has_culprit = culprit != Voice::default();
        arrival.culprit = culprit.sender();
        self.max_total = f64::INFINITY;
        // A corrupted frame still holds the receiver to its end.
        self.locked_until = select_unpredictable(is_locked, self.locked_until, 0);
    }
}

impl<'a> Crowd<'a> {
    /// Whether a crowd decodes what this channel's own receivers would.
    pub fn suits(channel: &Channel) -> bool {
        let needed = [Mechanism::ReceiverLock, Mechanism::OverlapTiming, Mechanism::SensingDelay];
        channel.reception_model == ReceptionModel::Physical
            && channel.capture > 1.0
            && needed.into_iter().all(|mechanism| channel.mechanisms.is_enabled(mechanism))
    }

    /// Each node has its key, and what it checks before it sends.
    pub fn new(channel: &'a Channel, nodes: impl Iterator<Item = (Key, Sensing)>) -> Self {
        let listeners: Vec<_> = nodes.map(|(key, sensing)| Listener::new(key, sensing.activity_scan)).collect();
        let frames = listeners.iter().map(|_| FrameOnAir::default()).collect();
        Self { channel, listeners, frames, windows: VecDeque::new(), spare: Vec::new() }
    }

    pub fn reset(&mut self) {
        for listener in &mut self.listeners {
            *listener = Listener::new(listener.key, listener.scans);
        }
        self.windows.clear();
    }

    /// `symbol` is the sender's, and so that of everyone who can decode it.
    #[inline(never)]
    pub fn begin(&mut self, frame: &Transmission, symbol: Time, adjacency: &Adjacency) {
        let frame = TimedFrame::of(frame);
        let symbol = micros(symbol);
        self.open_windows(frame.start);
        let edges = adjacency.down_to(frame.sender, Tier::Faint);
        let decodable = adjacency.down_to(frame.sender, Tier::BelowFloor).len();
        let fades = &*self.channel.fades;
        let listeners = &mut self.listeners[..];
        let frames = &mut self.frames[..];
        let arrive = |edge: &Edge| {
            let listener = &mut listeners[edge.listener];
            let draw = frame.key.and(listener.key).bits();
            // A negative mean marks a signal that can only interfere.
            let signed_power = edge.power * fades.fade(draw);
            let power = signed_power.abs();
            listener.add(power, frame.sender);
            if listener.total > listener.max_total {
                listener.lose_followed(frames, frame.start);
            }
            let is_strong = edge.power > 0.0 && signed_power * fades.error_curve(draw) >= 1.0;
            if is_strong {
                listener.sense(&frame, symbol);
            }
            let loss = (!is_strong).then_some(Outcome::WeakSignal);
            Arrival { listener: edge.listener, power, loss, has_culprit: false, culprit: frame.sender }
        };
        let mut arrivals = self.spare.pop().unwrap_or_default();
        arrivals.clear();
        arrivals.extend(edges.iter().map(arrive));

        let window = (frame.preamble_end - symbol * LOCK_QUARTER_SYMBOLS / 4).max(frame.start);
        self.frames[frame.sender] =
            FrameOnAir { window, preamble_end: frame.preamble_end, end: frame.end, arrivals, decodable };
        let place = self.windows.iter().rposition(|&(other, _)| other <= window).map_or(0, |before| before + 1);
        self.windows.insert(place, (window, frame.sender));
    }

    /// Nothing on air has changed since the windows before `now` were due, so they can be opened late.
    #[inline(always)]
    fn open_windows(&mut self, now: Micros) {
        while let Some((_, sender)) = self.windows.pop_front_if(|(window, _)| *window < now) {
            self.open_window(sender);
        }
    }

    /// Each listener that is free, and where the frame exceeds all else, starts to follow it.
    #[inline(never)]
    fn open_window(&mut self, sender: NodeIndex) {
        let FrameOnAir { window, preamble_end, end, ref mut arrivals, decodable } = self.frames[sender];
        let listeners = &mut self.listeners[..];
        let tolerance = 1.0 + 1.0 / f64::from(self.channel.capture);
        for (arrival, place) in arrivals[..decodable].iter_mut().zip(0..) {
            if arrival.loss.is_some() {
                continue;
            }
            let listener = &mut listeners[arrival.listener];
            let max_total = f64::from(arrival.power) * tolerance;
            let is_free = listener.locked_until.max(listener.deaf_until) <= window;
            if is_free & (listener.total <= max_total) {
                listener.max_total = max_total;
                listener.followed = sender;
                listener.place = place;
                listener.locked_from = preamble_end;
                listener.locked_until = end;
            } else {
                let is_held = listener.locked_until > window;
                let loudest = listener.loudest_besides(sender);
                arrival.loss = Some(Outcome::NoLock);
                arrival.has_culprit = is_held | (loudest != Voice::default());
                arrival.culprit = select_unpredictable(is_held, listener.followed, loudest.sender());
            }
        }
    }

    /// Takes the frame off the air, and judges it as [`Channel::end`] does for the listeners that could decode it.
    #[inline(never)]
    pub fn end<'v>(&mut self, sender: NodeIndex, out: &'v mut Verdicts) -> (&'v [Verdict], &'v [NodeIndex]) {
        let FrameOnAir { window, end, decodable, .. } = self.frames[sender];
        self.open_windows(end);
        let arrivals = std::mem::take(&mut self.frames[sender].arrivals);
        let listeners = &mut self.listeners[..];
        if out.verdicts.len() < decodable {
            out.verdicts.resize(decodable, Verdict::default());
            out.culprits.senders.resize(decodable, NodeIndex::default());
        }
        let verdicts = &mut out.verdicts[..decodable];
        let culprits = &mut out.culprits.senders[..];
        let mut blamed = 0;
        for (arrival, verdict) in arrivals.iter().zip(verdicts.iter_mut()) {
            let listener = &mut listeners[arrival.listener];
            listener.remove(arrival.power, sender);
            listener.max_total = select_unpredictable(listener.followed == sender, f64::INFINITY, listener.max_total);
            let was_deaf = (listener.deaf_until > window) & (arrival.loss != Some(Outcome::WeakSignal));
            let has_culprit = arrival.has_culprit & !was_deaf;
            culprits[blamed] = arrival.culprit;
            blamed += usize::from(has_culprit);
            let loss = select_unpredictable(was_deaf, Some(Outcome::TxBusy), arrival.loss);
            *verdict = Verdict { power: arrival.power, loss, culprits: has_culprit.into() };
        }
        for faint in &arrivals[decodable..] {
            listeners[faint.listener].remove(faint.power, sender);
        }
        self.spare.push(arrivals);
        (verdicts, &culprits[..blamed])
    }

    /// The node's radio cannot listen from `now` to `until`.
    pub fn deafen(&mut self, node: NodeIndex, now: Time, until: Time) {
        self.open_windows(micros(now));
        let listener = &mut self.listeners[node];
        listener.max_total = f64::INFINITY;
        listener.locked_until = 0;
        listener.deaf_until = micros(until);
    }

    /// As [`Channel::busy_until`].
    #[inline(never)]
    pub fn busy_until(&mut self, node: NodeIndex, now: Time, sensing: Sensing) -> Time {
        let now = micros(now);
        self.open_windows(now);
        let listener = &self.listeners[node];
        let locked_until = if listener.locked_from <= now { listener.locked_until } else { 0 };
        let sensed_until = if listener.sensed_from <= now { listener.sensed_until } else { listener.earlier_until };
        let loud_until = if listener.total > sensing.energy.into() { now + BRIEFLY_BUSY } else { 0 };
        Time::from_micros(locked_until.max(sensed_until).max(loud_until) as u64)
    }
}
