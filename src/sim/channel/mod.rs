//! What a receiver makes of the frames that reach it.
//!
//! Powers are linear and relative to the listener's decoding floor, so 1 is barely decodable.

mod classic;
mod fading;
mod physical;

use std::sync::Arc;

pub use classic::Classic;
pub use fading::Fades;
pub use physical::Physical;

use super::wiring::Tier;
use super::{Outcome, Transmission, Without};
use crate::keyed::Key;
use crate::units::Time;

pub trait Channel {
    /// The faintest tier of signals that reach a receiver, and the faintest that it may decode.
    const AUDIBLE: Tier;
    const DECODABLE: Tier;

    fn begin(&self, ear: &mut Ear, frame: &Transmission, mean_power: f32);

    /// Judges `frame` as it ends, and calls `blame` with each sender that spoilt it.
    fn end(&self, ear: &mut Ear, frame: &Transmission, mean_power: f32, blame: impl FnMut(u32)) -> Judgement;

    fn is_busy(&self, ear: &mut Ear, now: Time, sensing: Sensing) -> bool;

    /// The radio cannot listen from `now` to `until`.
    fn deafen(&self, ear: &mut Ear, now: Time, until: Time);
}

#[derive(Clone, Copy)]
pub struct Judgement {
    /// After fading.
    pub power: f32,
    pub loss: Option<Outcome>,
}

/// What a node checks before it sends, besides its receiver's own flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensing {
    /// Any decodable frame on air counts, whether or not its preamble was heard.
    pub activity_scan: bool,
    /// So does this much power in all; infinite if the test is off.
    pub energy: f32,
}

/// The settings that both models share.
#[derive(Clone)]
pub struct Rules {
    pub capture: f32,
    pub fades: Arc<Fades>,
    pub without: Without,
}

/// One receiver, with the recent frames that reached it in order of their start.
#[derive(Clone, Default)]
pub struct Ear {
    key: Key,
    symbol: Time,
    /// When the last frame in the log ends.
    quiet_at: Time,
    deaf_until: Time,
    log: Vec<Arrival>,
    lock: physical::Lock,
}

#[derive(Clone, Copy)]
struct Arrival {
    start: Time,
    preamble_end: Time,
    end: Time,
    /// The latest end among this frame and those before it, so that a search back can stop.
    busy_until: Time,
    power: f32,
    serial: u32,
    sender: u32,
    /// The classic model keeps its fading draw here; the physical one, whether the frame is strong enough.
    mark: u32,
}

impl Ear {
    pub fn new(key: Key, symbol: Time) -> Self {
        Self { key, symbol, log: Vec::with_capacity(8), ..Self::default() }
    }

    pub fn reset(&mut self) {
        (self.quiet_at, self.deaf_until, self.lock) = Default::default();
        self.log.clear();
    }

    /// Makes it another receiver, keeping its memory.
    pub fn reassign(&mut self, key: Key) {
        self.reset();
        self.key = key;
    }

    #[inline(always)]
    fn draw(&self, frame: &Transmission) -> u64 {
        frame.key.and(self.key).bits()
    }

    /// Logs a frame, and returns how many earlier ones were forgotten to make room.
    #[inline(always)]
    fn hear(&mut self, frame: &Transmission, power: f32, mark: u32) -> usize {
        let before = self.log.len();
        self.log.truncate(std::hint::select_unpredictable(self.quiet_at <= frame.start, 0, before));
        if self.log.len() == self.log.capacity() {
            self.forget_settled(frame.start);
        }
        let forgotten = before - self.log.len();
        self.quiet_at = self.quiet_at.max(frame.end);
        let Transmission { start, preamble_end, end, serial, sender, .. } = *frame;
        self.log.push(Arrival { start, preamble_end, end, busy_until: self.quiet_at, power, serial, sender, mark });
        forgotten
    }

    /// Drops the frames that overlap none still on air.
    #[cold]
    fn forget_settled(&mut self, now: Time) {
        let oldest_on_air = self.log.iter().find(|arrival| arrival.end >= now).map_or(now, |arrival| arrival.start);
        let settled = self.log.partition_point(|arrival| arrival.busy_until < oldest_on_air);
        self.log.drain(..settled);
        // Half the room free, so that the next clean-up is as far off as this one was long.
        self.log.reserve(self.log.len());
    }

    /// The frames that may have been on air after `time`, latest first.
    #[inline(always)]
    fn since(&self, time: Time) -> impl Iterator<Item = &Arrival> + Clone {
        self.log.iter().rev().take_while(move |arrival| arrival.busy_until > time)
    }
}

impl Arrival {
    #[inline(always)]
    fn overlaps(&self, from: Time, until: Time) -> bool {
        (self.end > from) & (self.start < until)
    }
}
