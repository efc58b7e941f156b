//! Eight receivers side by side, one in each vector lane.

use fearless_simd::{f32x8, f64x4, i32x8, mask32x8};

use crate::network::NodeIndex;
use crate::sim::Outcome;
use crate::simd::{Bytes, Select, Simd, SimdBase, SimdMask, SimdNarrow, SimdWiden};

pub const LANES: usize = 8;
/// The ways in which a frame is lost, in the order of [`Verdicts::losses`].
pub const LOSSES: [Outcome; 4] = [Outcome::WeakSignal, Outcome::TxBusy, Outcome::NoLock, Outcome::Corrupted];
/// A voice is a frame's power in the high bits of a number and its sender in these, so a louder one is larger.
const SENDER_BITS: i32 = (1 << 18) - 1;
pub const MAX_NODES: usize = SENDER_BITS as usize;
const NO_VOICE: i32 = 0;
pub const LONG_AGO: Tick = -(1 << 30);

/// Microseconds from the crowd's epoch.
pub type Tick = i32;

/// The state of eight receivers.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Group {
    /// Of all that is on air. Powers span 130 dB, so a narrower sum would not return to zero.
    total: [[f64; LANES / 2]; 2],
    /// The total above which the followed frame is lost; infinite if there is none to lose.
    max_total: [f32; LANES],
    /// Voices, the louder first.
    loudest: [[i32; LANES]; 2],
    followed: [i32; LANES],
    /// The voice that last spoilt a followed frame.
    spoiler: [i32; LANES],
    /// The end of the followed frame's preamble, and its end.
    locked_from: [Tick; LANES],
    locked_until: [Tick; LANES],
    deaf_until: [Tick; LANES],
    /// When a preamble or a scan shows the channel busy: in the latest such spell, and in the one before it.
    sensed_from: [Tick; LANES],
    sensed_until: [Tick; LANES],
    earlier_until: [Tick; LANES],
    /// All ones for a node that scans for activity before it sends.
    scans: [i32; LANES],
    /// How many frames each has lost in each of the ways in [`LOSSES`].
    pub losses: [[i32; LANES]; LOSSES.len()],
}

/// One frame at one group.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Arrival {
    /// After fading. It is negative where it is too weak to decode, and zero where it does not reach.
    pub power: [f32; LANES],
    /// The voice that kept it from the lock, or its own if it had the lock.
    rival: [i32; LANES],
}

/// The moments of one frame.
#[derive(Clone, Copy)]
pub struct Moments {
    pub sender: NodeIndex,
    pub start: Tick,
    /// From here to the end of the preamble, it must exceed all else in order to be locked on.
    pub window: Tick,
    pub preamble_end: Tick,
    pub header_end: Tick,
    pub end: Tick,
    /// How long a receiver takes to notice it.
    pub sensing_time: Tick,
}

/// What became of one frame at one group.
pub struct Verdicts<S: Simd> {
    pub decoded: mask32x8<S>,
    pub losses: [mask32x8<S>; LOSSES.len()],
    pub has_culprit: mask32x8<S>,
    pub culprits: i32x8<S>,
}

#[inline(always)]
fn voices<S: Simd>(power: f32x8<S>, sender: NodeIndex) -> i32x8<S> {
    // Powers are positive, so their bits are in the same order.
    (power.bitcast::<i32x8<S>>() & !SENDER_BITS) | sender.0 as i32
}

impl Group {
    pub fn new(scans: [bool; LANES]) -> Self {
        Self { max_total: [f32::INFINITY; LANES], scans: scans.map(|scans| -i32::from(scans)), ..Self::default() }
    }

    pub fn reset(&mut self) {
        *self = Self { scans: self.scans, ..Self::new([false; LANES]) };
    }

    /// Makes its times count from an epoch that is `shift` later.
    pub fn move_epoch(&mut self, shift: i64) {
        let times = [
            &mut self.locked_from,
            &mut self.locked_until,
            &mut self.sensed_from,
            &mut self.sensed_until,
            &mut self.earlier_until,
        ];
        for time in times.into_iter().flatten() {
            *time = (i64::from(*time) - shift).max(LONG_AGO.into()) as Tick;
        }
    }

    pub fn set_deaf_until(&mut self, lane: usize, until: Tick) {
        self.deaf_until[lane] = until;
    }

    pub fn release(&mut self, lane: usize) {
        self.max_total[lane] = f32::INFINITY;
        self.locked_until[lane] = LONG_AGO;
    }

    /// Until when a frame holds the receiver or is sensed by it.
    #[inline(always)]
    pub fn busy_until(&self, lane: usize, now: Tick) -> Tick {
        let locked_until = if self.locked_from[lane] <= now { self.locked_until[lane] } else { LONG_AGO };
        let sensed = if self.sensed_from[lane] <= now { &self.sensed_until } else { &self.earlier_until };
        locked_until.max(sensed[lane])
    }

    #[inline(always)]
    pub fn total(&self, lane: usize) -> f64 {
        self.total.as_flattened()[lane]
    }

    /// Returns the new totals.
    #[inline(always)]
    fn add_to_totals<S: Simd>(&mut self, power: f32x8<S>) -> f32x8<S> {
        let (low, high) = power.widen();
        let low = low + f64x4::load_array_ref(power.simd, &self.total[0]);
        let high = high + f64x4::load_array_ref(power.simd, &self.total[1]);
        self.total = [low.to_array(), high.to_array()];
        low.narrow(high)
    }

    /// A frame starts with these faded powers, negative where it can only interfere, and these draws of the error curve.
    #[inline(always)]
    pub fn begin<S: Simd>(&mut self, frame: &Moments, faded: f32x8<S>, error_curve: f32x8<S>) -> Arrival {
        let simd = faded.simd;
        let power = faded.abs();
        let total = self.add_to_totals(power);
        let voice = voices(power, frame.sender);
        let before = i32x8::load_array_ref(simd, &self.loudest[0]);
        let first = before.max(voice);
        let second = before.min(voice).max(i32x8::load_array_ref(simd, &self.loudest[1]));
        self.loudest = [first.to_array(), second.to_array()];

        let max_total = f32x8::load_array_ref(simd, &self.max_total);
        let followed = i32x8::load_array_ref(simd, &self.followed);
        let is_spoilt = total.simd_gt(max_total);
        let spoiler = first.simd_eq(followed).select(second, first);
        self.spoiler = is_spoilt.select(spoiler, i32x8::load_array_ref(simd, &self.spoiler)).to_array();
        self.max_total = is_spoilt.select(f32x8::splat(simd, f32::INFINITY), max_total).to_array();
        // A frame that is corrupted after its preamble still holds the receiver to its end.
        let is_released = is_spoilt & i32x8::load_array_ref(simd, &self.locked_from).simd_gt(frame.start);
        let locked_until = i32x8::load_array_ref(simd, &self.locked_until);
        self.followed = is_released.select(i32x8::splat(simd, NO_VOICE), followed).to_array();
        self.locked_until = is_released.select(i32x8::splat(simd, LONG_AGO), locked_until).to_array();

        let is_strong = (faded * error_curve).simd_ge(1.0);
        self.sense(frame, is_strong, simd);
        Arrival { power: is_strong.select(power, -power).to_array(), rival: [NO_VOICE; LANES] }
    }

    /// Notes when a frame that is strong enough to decode will make the channel seem busy.
    #[inline(always)]
    fn sense<S: Simd>(&mut self, frame: &Moments, is_strong: mask32x8<S>, simd: S) {
        let scans = mask32x8::from_vector(i32x8::load_array_ref(simd, &self.scans));
        let start = i32x8::splat(simd, frame.start);
        let awake_from = scans.select(start, start.max(i32x8::load_array_ref(simd, &self.deaf_until)));
        let from = awake_from + frame.sensing_time;
        let is_sensed = is_strong & from.simd_le(frame.preamble_end);
        let until = scans.select(i32x8::splat(simd, frame.end), i32x8::splat(simd, frame.header_end));
        let sensed_from = i32x8::load_array_ref(simd, &self.sensed_from);
        let sensed_until = i32x8::load_array_ref(simd, &self.sensed_until);
        let earlier_until = i32x8::load_array_ref(simd, &self.earlier_until);
        let is_new_spell = is_sensed & from.simd_gt(sensed_until);
        self.earlier_until = is_new_spell.select(sensed_until, earlier_until).to_array();
        self.sensed_from = is_new_spell.select(from, sensed_from).to_array();
        self.sensed_until = is_sensed.select(sensed_until.max(until), sensed_until).to_array();
    }

    /// Each receiver that is free, and where the total is within `tolerance` times the frame's power, starts to follow it.
    #[inline(always)]
    pub fn open_window<S: Simd>(&mut self, simd: S, frame: &Moments, tolerance: f32, arrival: &mut Arrival) {
        let power = f32x8::load_array_ref(simd, &arrival.power);
        let voice = voices(power, frame.sender);
        let total = f64x4::load_array_ref(simd, &self.total[0]).narrow(f64x4::load_array_ref(simd, &self.total[1]));
        let max_total = power * tolerance;
        let locked_until = i32x8::load_array_ref(simd, &self.locked_until);
        let is_held = locked_until.simd_gt(frame.window);
        let is_deaf = i32x8::load_array_ref(simd, &self.deaf_until).simd_gt(frame.window);
        let locks = power.simd_gt(0.0) & total.simd_le(max_total) & !(is_held | is_deaf);

        let followed = locks.select(voice, i32x8::load_array_ref(simd, &self.followed));
        let first = i32x8::load_array_ref(simd, &self.loudest[0]);
        let loudest_other = first.simd_eq(voice).select(i32x8::load_array_ref(simd, &self.loudest[1]), first);
        arrival.rival = (locks | is_held).select(followed, loudest_other).to_array();

        let locked_from = i32x8::load_array_ref(simd, &self.locked_from);
        self.followed = followed.to_array();
        self.max_total = locks.select(max_total, f32x8::load_array_ref(simd, &self.max_total)).to_array();
        self.locked_from = locks.select(i32x8::splat(simd, frame.preamble_end), locked_from).to_array();
        self.locked_until = locks.select(i32x8::splat(simd, frame.end), locked_until).to_array();
    }

    /// Takes a frame off the air. Where it is too weak, that counts as a loss only in the `audible` lanes.
    #[inline(always)]
    pub fn end<S: Simd>(&mut self, simd: S, frame: &Moments, arrival: &Arrival, audible: mask32x8<S>) -> Verdicts<S> {
        let signed_power = f32x8::load_array_ref(simd, &arrival.power);
        let is_strong = signed_power.simd_gt(0.0);
        let power = signed_power.abs();
        self.add_to_totals(-power);
        let voice = voices(power, frame.sender);
        let no_voice = i32x8::splat(simd, NO_VOICE);
        let first = i32x8::load_array_ref(simd, &self.loudest[0]);
        let second = i32x8::load_array_ref(simd, &self.loudest[1]);
        let is_first = first.simd_eq(voice);
        self.loudest[0] = is_first.select(second, first).to_array();
        self.loudest[1] = (is_first | second.simd_eq(voice)).select(no_voice, second).to_array();

        let followed = i32x8::load_array_ref(simd, &self.followed);
        let max_total = f32x8::load_array_ref(simd, &self.max_total);
        let is_followed = is_strong & followed.simd_eq(voice);
        self.followed = is_followed.select(no_voice, followed).to_array();
        self.max_total = is_followed.select(f32x8::splat(simd, f32::INFINITY), max_total).to_array();

        let was_deaf = i32x8::load_array_ref(simd, &self.deaf_until).simd_gt(frame.window);
        let is_heard = is_strong & !was_deaf;
        let is_locked = is_heard & is_followed;
        let decoded = is_locked & max_total.simd_lt(f32::INFINITY);
        let rival = i32x8::load_array_ref(simd, &arrival.rival);
        let culprit = rival.simd_eq(voice).select(i32x8::load_array_ref(simd, &self.spoiler), rival);
        Verdicts {
            decoded,
            losses: [audible & !is_strong, is_strong & was_deaf, is_heard & !is_followed, is_locked & !decoded],
            has_culprit: is_heard & !decoded & culprit.simd_gt(SENDER_BITS),
            culprits: culprit & SENDER_BITS,
        }
    }

    #[inline(always)]
    pub fn count_losses<S: Simd>(&mut self, simd: S, verdicts: &Verdicts<S>) {
        for (counts, is_lost) in self.losses.iter_mut().zip(&verdicts.losses) {
            // A true lane is minus one.
            *counts = (i32x8::load_array_ref(simd, counts) - is_lost.to_vector()).to_array();
        }
    }
}
