//! A LoRa receiver that follows one frame at a time.
//!
//! Each signal fades once at each receiver, and that power serves for decoding, interfering and
//! sensing alike. A frame strong enough for the noise is locked on if, through the end of its
//! preamble, the radio is free and the frame exceeds all else by the capture margin. It then holds
//! the receiver to its end, and survives if it keeps that margin at every instant.
//!
//! The six-symbol lock window follows Bor et al., "Do LoRa Low-Power Wide-Area Networks Scale?",
//! 2016. The sensing time is an estimate. Left out: recapture by a stronger frame once locked, and
//! error correction riding out a short overlap; both make it err towards loss. It has not been
//! checked against radios.

use fearless_simd::{f32x8, i32x8, u32x8};

use super::receiver::{Micros, SLOTS, only, total};
use super::{Channel, Culprits, Model, Receiver, Sensing, TimedFrame};
use crate::network::NodeIndex;
use crate::sim::{Mechanism, Outcome};
use crate::simd::{Select, Simd, SimdBase, SimdMask, dispatch};

/// Six symbols of preamble, and the four and a quarter of the sync word.
pub const LOCK_QUARTER_SYMBOLS: Micros = 41;
pub const SENSING_SYMBOLS: Micros = 5;
/// A preamble keeps the channel busy until its header should have come.
pub const HEADER_SYMBOLS: Micros = 8;
/// Without a lock the end of a busy channel is unknown, so it is reported as just after now, whatever the rounding.
pub const BRIEFLY_BUSY: Micros = 2;

/// A frame's mark: too weak to decode, strong and yet to have its chance of the lock, or strong and past it.
const WEAK: u32 = 0;
const UNDECIDED: u32 = 1;
const DECIDED: u32 = 2;

/// This is the physical reception model for LoRa, with preamble lock and capture.
pub struct Physical<'a>(pub &'a Channel);

/// A span in which a frame of this sender is exposed to the others.
#[derive(Clone, Copy)]
struct Exposure {
    sender: NodeIndex,
    from: Micros,
    until: Micros,
}

impl Receiver {
    #[inline(always)]
    fn lock_span(&self) -> Micros {
        self.symbol * LOCK_QUARTER_SYMBOLS / 4
    }

    /// The sum of the other frames, and the strongest one's power and sender.
    #[inline(always)]
    fn interference<S: Simd>(&self, simd: S, exposure: Exposure) -> (f32, f32, NodeIndex) {
        let mut sum = f32x8::splat(simd, 0.0);
        let mut strongest = f32x8::splat(simd, 0.0);
        let mut senders = u32x8::splat(simd, 0);
        for page in 0..self.page_count() {
            let view = self.view(simd, page);
            let powers = only(view.others(exposure.sender, exposure.from, exposure.until), view.powers());
            sum += powers;
            senders = powers.simd_gt(strongest).select(view.senders(), senders);
            strongest = strongest.max(powers);
        }
        let peak = strongest.reduce_max();
        let peak_slot = strongest.simd_eq(peak).to_bitmask().trailing_zeros() as usize % SLOTS;
        (total(sum), peak, NodeIndex(senders.to_array()[peak_slot]))
    }
}

impl Physical<'_> {
    /// Whether at some instant there is too much else on air, and the sender of the strongest of it.
    #[inline(always)]
    fn is_interfered<S: Simd>(
        &self,
        simd: S,
        receiver: &Receiver,
        power: f32,
        exposure: Exposure,
    ) -> (bool, NodeIndex) {
        let tolerable = power / self.0.capture;
        let (sum, strongest, sender) = receiver.interference(simd, exposure);
        if (sum <= tolerable) | (strongest > tolerable) | !self.0.mechanisms.is_enabled(Mechanism::OverlapTiming) {
            return (sum > tolerable, sender);
        }
        // Only together are they too much. Their sum can rise only when one of them starts.
        for page in 0..receiver.page_count() {
            let view = receiver.view(simd, page);
            let mut others = view.others(exposure.sender, exposure.from, exposure.until).to_bitmask();
            let starts = view.after(&view.page.start, exposure.from).max(0);
            while others != 0 {
                let from = exposure.from + Micros::from(starts.to_array()[others.trailing_zeros() as usize % SLOTS]);
                if receiver.interference(simd, Exposure { from, until: from + 1, ..exposure }).0 > tolerable {
                    return (true, sender);
                }
                others &= others - 1;
            }
        }
        (false, sender)
    }

    /// Gives each strong frame whose preamble is over by `now` its chance of the lock, in order.
    #[inline(always)]
    fn settle_locks<S: Simd>(&self, simd: S, receiver: &mut Receiver, now: Micros) {
        for page in 0..receiver.page_count() {
            let view = receiver.view(simd, page);
            let preamble_ends = view.after(&view.page.preamble_end, now);
            let due = view.filled & view.marks().simd_eq(UNDECIDED) & preamble_ends.simd_le(0);
            let ends = view.after(&view.page.end, now);
            let windows = (preamble_ends - receiver.lock_span() as i32).max(view.after(&view.page.start, now));
            receiver.pages[page].mark = due.select(u32x8::splat(simd, DECIDED), view.marks()).to_array();
            let mut waiting = due.to_bitmask();
            loop {
                waiting &= windows.simd_ge(relative(receiver.locked_until.max(receiver.deaf_until), now)).to_bitmask();
                if waiting == 0 {
                    break;
                }
                let slot = waiting.trailing_zeros() as usize % SLOTS;
                waiting &= waiting - 1;
                let sender = NodeIndex(receiver.pages[page].sender[slot]);
                let power = receiver.pages[page].power[slot];
                let window = Exposure {
                    sender,
                    from: now + Micros::from(windows[slot]),
                    until: now + Micros::from(preamble_ends[slot]),
                };
                let is_jammed = self.is_interfered(simd, receiver, power, window).0;
                let old_lock = (receiver.locked_until, receiver.locked_on);
                let new_lock = (now + Micros::from(ends[slot]), sender);
                (receiver.locked_until, receiver.locked_on) =
                    std::hint::select_unpredictable(is_jammed, old_lock, new_lock);
            }
        }
    }

    #[inline(never)]
    pub fn busy_until(&self, receiver: &mut Receiver, now: Micros, sensing: Sensing) -> Micros {
        dispatch!(self.0.level, simd => {
            self.settle_locks(simd, receiver, now);
            if receiver.locked_until > now {
                receiver.locked_until
            } else {
                let is_busy = self.senses_more(simd, receiver, now, sensing);
                now + Micros::from(is_busy) * BRIEFLY_BUSY
            }
        })
    }

    /// Whether the channel is busy although no frame holds the receiver.
    #[inline(always)]
    fn senses_more<S: Simd>(&self, simd: S, receiver: &Receiver, now: Micros, sensing: Sensing) -> bool {
        let delay = (receiver.symbol * SENSING_SYMBOLS) as i32;
        let header = (receiver.symbol * HEADER_SYMBOLS) as i32;
        // Any strong frame that started by then is sensed, whatever became of its preamble.
        let surely_sensed = match sensing.activity_scan {
            _ if !self.0.mechanisms.is_enabled(Mechanism::SensingDelay) => -1,
            true => -delay,
            false => i32::MIN,
        };
        let mut energy = f32x8::splat(simd, 0.0);
        let mut is_sensed = false;
        for page in 0..receiver.page_count() {
            let view = receiver.view(simd, page);
            let starts = view.after(&view.page.start, now);
            let preamble_ends = view.after(&view.page.preamble_end, now);
            let on_air = view.filled & view.after(&view.page.end, now).simd_gt(0);
            let noticed: i32x8<S> = starts.max(relative(receiver.deaf_until, now)) + delay;
            let shows_preamble = noticed.simd_le(preamble_ends.min(0)) & preamble_ends.simd_gt(-header);
            is_sensed |=
                (on_air & view.marks().simd_ne(WEAK) & (shows_preamble | starts.simd_le(surely_sensed))).any_true();
            energy += only(on_air, view.powers());
        }
        is_sensed | (total(energy) > sensing.energy)
    }
}

/// How long after `now` a time is that may lie far off.
#[inline(always)]
fn relative(time: Micros, now: Micros) -> i32 {
    (time - now).clamp(-(1 << 30), 1 << 30) as i32
}

impl Model for Physical<'_> {
    #[inline(always)]
    fn arrive(&self, receiver: &Receiver, frame: &TimedFrame, mean_power: f32) -> (f32, u32) {
        let draw = receiver.draw(frame);
        // A negative mean marks a signal that can only interfere.
        let power = mean_power * self.0.fades.fade(draw);
        let is_strong = power * self.0.fades.error_curve(draw) >= 1.0;
        (power.abs(), if is_strong { UNDECIDED } else { WEAK })
    }

    #[inline(always)]
    fn judge<S: Simd>(
        &self,
        simd: S,
        receiver: &mut Receiver,
        frame: &TimedFrame,
        mean_power: f32,
        culprits: &mut Culprits,
    ) -> (f32, Option<Outcome>) {
        let (power, mark) = self.arrive(receiver, frame, mean_power);
        let mechanisms = self.0.mechanisms;
        let window = Exposure {
            sender: frame.sender,
            from: (frame.preamble_end - receiver.lock_span()).max(frame.start),
            until: frame.preamble_end,
        };
        if (mark == WEAK) | (receiver.deaf_until > window.from) {
            return (power, Some(if mark == WEAK { Outcome::WeakSignal } else { Outcome::TxBusy }));
        }
        let (is_locked, holder) = if mechanisms.is_enabled(Mechanism::ReceiverLock) {
            self.settle_locks(simd, receiver, frame.end);
            let is_locked = (receiver.locked_on == frame.sender) & (receiver.locked_until == frame.end);
            (is_locked, (!is_locked & (receiver.locked_until > window.from)).then_some(receiver.locked_on))
        } else {
            (!self.is_interfered(simd, receiver, power, window).0, None)
        };
        let payload = Exposure {
            from: if mechanisms.is_enabled(Mechanism::OverlapTiming) { frame.preamble_end } else { frame.start },
            until: frame.end,
            ..window
        };
        // Without the lock it is lost already, and only the culprit is wanted.
        let (exposure, tested_power) = std::hint::select_unpredictable(is_locked, (payload, power), (window, -1.0));
        let (is_lost, strongest) = self.is_interfered(simd, receiver, tested_power, exposure);
        culprits.add_if(is_lost, holder.unwrap_or(strongest));
        // A table, since a branch here would be mispredicted.
        let losses = [None, Some(Outcome::NoLock), Some(Outcome::Corrupted)];
        (power, losses[usize::from(is_lost) << usize::from(is_locked)])
    }
}
