//! Receivers that judge a frame by the sum of what else is on air.
//!
//! Under the physical model, a fixed-rate radio locks on a frame that starts while it is free and exceeds
//! all else by the capture margin. Each stretch of the frame then has its own SINR and bit error rate, and
//! one draw decides whether any bit was lost. Under the sum rule, any radio loses a frame if at some instant
//! the others add up to more than its sensitivity, at the listener or at the sender.

use super::receiver::{Micros, SLOTS};
use super::{Channel, Culprits, Receiver, TimedFrame, Verdict};
use crate::network::NodeIndex;
use crate::plan::ChannelModel;
use crate::radio::FixedRate;
use crate::sim::adjacency::Edge;
use crate::sim::{Outcome, Transmission};
use crate::units::Time;

/// A fixed-rate radio notices nothing weaker than this share of its sensitivity.
const DETECTION: f32 = 0.5;
/// The error curve whose tail ends there, which makes the adjacency keep such signals as decodable.
pub const DETECTION_CURVE_DB: f64 = 0.44;
/// With this much over its sensitivity, fewer than one bit in 10^15 is wrong at any of the rates.
const ERROR_FREE_POWER: f32 = 4.0;
const LORA_SENSING_SYMBOLS: Micros = 5;
/// From the start of a frame until a neighbour can hold back for it.
const FIXED_SENSING_SYMBOLS: Micros = 12;

/// A logged frame, with times from some moment.
#[derive(Clone, Copy)]
struct LoggedFrame {
    start: i32,
    end: i32,
    power: f32,
    sender: NodeIndex,
}

impl Receiver {
    /// The frames that are on air at some time in the `span` after `from`.
    fn during(&self, from: Micros, span: i32) -> impl Iterator<Item = LoggedFrame> + Clone {
        let count = if self.quiet_at > from { self.heard as usize } else { 0 };
        let heard = (0..count).map(move |index| {
            let page = &self.pages[index / SLOTS];
            let slot = index % SLOTS;
            let [start, end] = [page.start[slot], page.end[slot]].map(|time| time.wrapping_sub(from as i32));
            LoggedFrame { start, end, power: page.power[slot], sender: NodeIndex(page.sender[slot]) }
        });
        heard.filter(move |heard| heard.end > 0 && heard.start < span)
    }

    fn others_during(&self, frame: &TimedFrame) -> impl Iterator<Item = LoggedFrame> + Clone {
        self.during(frame.start, (frame.end - frame.start) as i32).filter(|heard| heard.sender != frame.sender)
    }
}

fn power_at(frames: impl Iterator<Item = LoggedFrame>, time: i32) -> f32 {
    frames.filter(|heard| (heard.start..heard.end).contains(&time)).map(|heard| heard.power).sum()
}

/// The sum can rise only when a frame starts.
fn peak_power(frames: impl Iterator<Item = LoggedFrame> + Clone) -> f32 {
    frames.clone().map(|heard| power_at(frames.clone(), heard.start.max(0))).fold(0.0, f32::max)
}

/// This is the reception model for fixed-rate radios and for the sum rule.
pub struct Interference<'a>(pub &'a Channel);

impl Interference<'_> {
    /// The power after fading, and whether the radio notices it.
    fn faded(&self, draw: u64, mean_power: f32) -> (f32, bool) {
        let power = mean_power * self.0.fades.fade(draw);
        let is_noticed =
            if self.0.rate.is_some() { power >= DETECTION } else { power * self.0.fades.error_curve(draw) >= 1.0 };
        (power.abs(), is_noticed)
    }

    /// Of frames that start together, the strongest has the lock.
    fn takes_lock(&self, receiver: &Receiver, frame: &TimedFrame, power: f32) -> bool {
        let on_air = receiver.during(frame.start, 1);
        let is_free = receiver.locked_until <= frame.start
            || on_air.clone().any(|heard| heard.sender == receiver.locked_on && heard.start == 0);
        is_free && receiver.deaf_until <= frame.start && power >= self.0.capture * power_at(on_air, 0)
    }

    #[inline(never)]
    pub fn begin(&self, receivers: &mut [Receiver], frame: &Transmission, listeners: &[Edge]) {
        let frame = &TimedFrame::of(frame);
        for edge in listeners {
            let receiver = &mut receivers[edge.listener];
            let (power, is_noticed) = self.faded(receiver.draw(frame), edge.power);
            if is_noticed && self.takes_lock(receiver, frame, power) {
                receiver.locked_until = frame.end;
                receiver.locked_on = frame.sender;
            }
            receiver.hear(frame, power, 0);
        }
    }

    #[inline(never)]
    pub fn end(
        &self,
        receivers: &[Receiver],
        frame: &TimedFrame,
        listeners: &[Edge],
        verdicts: &mut [Verdict],
        culprits: &mut Culprits,
    ) {
        // A probe has only its own receiver, which is not the sender's.
        let sender =
            receivers.get(frame.sender.index()).filter(|_| self.0.model == ChannelModel::Sum && receivers.len() > 1);
        let jammed = sender.filter(|receiver| peak_power(receiver.others_during(frame)) > 1.0);
        for (edge, verdict) in listeners.iter().zip(verdicts) {
            let receiver = &receivers[edge.listener];
            let (power, is_noticed) = self.faded(receiver.draw(frame), edge.power);
            let (loss, jammed_receiver) = match jammed {
                _ if !is_noticed => (Some(Outcome::WeakSignal), receiver),
                _ if receiver.deaf_until > frame.start => (Some(Outcome::TxBusy), receiver),
                Some(sender) => (Some(Outcome::Corrupted), sender),
                None => (self.judge(receiver, frame, power), receiver),
            };
            let culprit = loss
                .filter(|loss| loss.is_collision())
                .and_then(|_| jammed_receiver.others_during(frame).max_by(|a, b| a.power.total_cmp(&b.power)));
            if let Some(heard) = culprit {
                culprits.add_if(true, heard.sender);
            }
            *verdict = Verdict { power, loss, culprits: culprit.is_some().into() };
        }
    }

    fn judge(&self, receiver: &Receiver, frame: &TimedFrame, power: f32) -> Option<Outcome> {
        let others = receiver.others_during(frame);
        let is_summed = self.0.model == ChannelModel::Sum;
        if is_summed && peak_power(others.clone()) > 1.0 {
            return Some(Outcome::Corrupted);
        }
        let rate = self.0.rate.as_ref()?;
        let is_locked = (receiver.locked_until, receiver.locked_on) == (frame.end, frame.sender);
        if !is_summed && (!is_locked || power < self.0.capture * power_at(others.clone(), 0)) {
            return Some(Outcome::NoLock);
        }
        if power >= ERROR_FREE_POWER && others.clone().next().is_none() {
            return None;
        }
        let draw = frame.key.and(receiver.key).with(0).uniform();
        if draw < survival(rate, frame, power, others) {
            None
        } else if draw < survival(rate, frame, power, std::iter::empty()) {
            Some(Outcome::Corrupted)
        } else {
            Some(Outcome::WeakSignal)
        }
    }

    /// Busy while the frames that there has been time to notice add up to the sensitivity.
    #[inline(never)]
    pub fn busy_until(&self, receiver: &Receiver, now: Micros) -> Micros {
        let delay = receiver.symbol * if self.0.rate.is_some() { FIXED_SENSING_SYMBOLS } else { LORA_SENSING_SYMBOLS };
        let sensed = receiver.during(now, 1 - delay as i32);
        let first_end = sensed.clone().map(|heard| heard.end).min().filter(|_| power_at(sensed, 0) >= 1.0);
        now + Micros::from(first_end.unwrap_or(0))
    }
}

/// The chance that no bit after the preamble is wrong.
fn survival(
    rate: &FixedRate,
    frame: &TimedFrame,
    power: f32,
    others: impl Iterator<Item = LoggedFrame> + Clone,
) -> f64 {
    let noise = (-rate.snr_floor).ratio();
    let end = (frame.end - frame.start) as i32;
    let mut from = (frame.preamble_end - frame.start) as i32;
    let mut chance = 1.0;
    while from < end {
        let until =
            others.clone().flat_map(|heard| [heard.start, heard.end]).filter(|&time| time > from).fold(end, i32::min);
        let sinr = f64::from(power) / (noise + f64::from(power_at(others.clone(), from)));
        chance *= rate.survival(sinr, Time::from_micros((until - from) as u64));
        from = until;
    }
    chance
}
