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

use super::{Arrival, Channel, Ear, Judgement, Rules, Sensing};
use crate::sim::wiring::Tier;
use crate::sim::{Mechanism, Outcome, Transmission};
use crate::units::Time;

/// Six symbols of preamble, and the four and a quarter of the sync word.
const LOCK_QUARTER_SYMBOLS: u64 = 41;
const SENSING_SYMBOLS: u64 = 5;
/// A preamble keeps the channel busy until its header should have come.
const HEADER_SYMBOLS: u64 = 8;

pub struct Physical(pub Rules);

#[derive(Clone, Copy, Default)]
pub struct Lock {
    /// The frames in the log before this one have had their chance of the lock.
    decided: usize,
    serial: u32,
    sender: u32,
    until: Time,
}

#[derive(Clone, Copy)]
struct Window {
    from: Time,
    until: Time,
}

impl Ear {
    #[inline(always)]
    fn lock_window(&self, start: Time, preamble_end: Time) -> Window {
        Window {
            from: preamble_end.saturating_sub(Time(self.symbol.0 * LOCK_QUARTER_SYMBOLS / 4)).max(start),
            until: preamble_end,
        }
    }

    #[inline(always)]
    fn others(&self, serial: u32, window: Window) -> impl Iterator<Item = &Arrival> + Clone {
        self.since(window.from)
            .filter(move |other| (other.serial != serial) & other.overlaps(window.from, window.until))
    }

    /// The sum of the other frames in `window`, and the strongest one's power and sender.
    #[inline(always)]
    fn interference(&self, serial: u32, window: Window) -> (f32, f32, u32) {
        // Positive floats order as their bits do, so one maximum finds both power and sender.
        let (mut total, mut strongest) = (0.0, 0_u64);
        for other in self.since(window.from) {
            let counts = (other.serial != serial) & other.overlaps(window.from, window.until);
            let bits = other.power.to_bits() & u32::from(counts).wrapping_neg();
            total += f32::from_bits(bits);
            strongest = strongest.max(u64::from(bits) << 32 | u64::from(other.sender));
        }
        (total, f32::from_bits((strongest >> 32) as u32), strongest as u32)
    }
}

impl Physical {
    /// The sender of the strongest other frame, if at some instant of `window` there is too much.
    #[inline(always)]
    fn spoiler(&self, ear: &Ear, serial: u32, power: f32, window: Window) -> Option<u32> {
        let tolerable = power / self.0.capture;
        let (total, strongest, sender) = ear.interference(serial, window);
        (total > tolerable && (strongest > tolerable || self.peak_exceeds(ear, serial, window, tolerable)))
            .then_some(sender)
    }

    #[cold]
    fn peak_exceeds(&self, ear: &Ear, serial: u32, window: Window, tolerable: f32) -> bool {
        // The sum can rise only when a frame starts.
        let others = ear.others(serial, window);
        let on_air_at = |instant: Time| {
            others
                .clone()
                .filter(|other| other.start <= instant && other.end > instant)
                .map(|other| other.power)
                .sum::<f32>()
        };
        !self.0.without.keeps(Mechanism::OverlapTiming)
            || on_air_at(window.from) > tolerable
            || others.clone().any(|other| other.start > window.from && on_air_at(other.start) > tolerable)
    }

    /// Gives each frame whose preamble is over by `now` its chance of the lock.
    #[inline(always)]
    fn settle_locks(&self, ear: &mut Ear, now: Time) {
        while let Some(&next) = ear.log.get(ear.lock.decided) {
            let is_strong = next.mark != 0;
            if is_strong & (next.preamble_end > now) {
                return;
            }
            ear.lock.decided += 1;
            let window = ear.lock_window(next.start, next.preamble_end);
            if is_strong & (ear.lock.until.max(ear.deaf_until) <= window.from)
                && self.spoiler(ear, next.serial, next.power, window).is_none()
            {
                ear.lock = Lock { serial: next.serial, sender: next.sender, until: next.end, ..ear.lock };
            }
        }
    }

    #[inline(always)]
    fn faded(&self, ear: &Ear, frame: &Transmission, mean_power: f32) -> (f32, bool) {
        let draw = ear.draw(frame);
        // A negative mean marks a signal that can only interfere.
        let power = mean_power * self.0.fades.fade(draw);
        (power.abs(), power * self.0.fades.luck(draw) >= 1.0)
    }
}

impl Channel for Physical {
    const AUDIBLE: Tier = Tier::Faint;
    const DECODABLE: Tier = Tier::Lucky;

    #[inline(always)]
    fn begin(&self, ear: &mut Ear, frame: &Transmission, mean_power: f32) {
        let (power, is_strong) = self.faded(ear, frame, mean_power);
        let forgotten = ear.hear(frame, power, is_strong.into());
        ear.lock.decided = ear.lock.decided.saturating_sub(forgotten);
    }

    #[inline(always)]
    fn end(&self, ear: &mut Ear, frame: &Transmission, mean_power: f32, mut blame: impl FnMut(u32)) -> Judgement {
        let (power, is_strong) = self.faded(ear, frame, mean_power);
        let (without, window) = (self.0.without, ear.lock_window(frame.start, frame.preamble_end));
        let lost = |outcome| Judgement { power, loss: Some(outcome) };
        if !is_strong {
            return lost(Outcome::WeakSignal);
        }
        if ear.deaf_until > window.from {
            return lost(Outcome::TxBusy);
        }
        if ear.log.len() == 1 {
            return Judgement { power, loss: None };
        }
        self.settle_locks(ear, frame.end);
        let blocker = if !without.keeps(Mechanism::ReceiverLock) {
            self.spoiler(ear, frame.serial, power, window)
        } else if (ear.lock.serial == frame.serial) & (ear.lock.until == frame.end) {
            None
        } else if ear.lock.until > window.from {
            Some(ear.lock.sender)
        } else {
            Some(ear.interference(frame.serial, window).2)
        };
        if let Some(sender) = blocker {
            blame(sender);
            return lost(Outcome::NoLock);
        }
        let from = if without.keeps(Mechanism::OverlapTiming) { frame.preamble_end } else { frame.start };
        let spoiler = self.spoiler(ear, frame.serial, power, Window { from, until: frame.end });
        Judgement { power, loss: spoiler.map(blame).map(|()| Outcome::Corrupted) }
    }

    #[inline(always)]
    fn is_busy(&self, ear: &mut Ear, now: Time, sensing: Sensing) -> bool {
        if ear.quiet_at <= now {
            return false;
        }
        self.settle_locks(ear, now);
        if ear.lock.until > now {
            return true;
        }
        let (is_instant, delay) = (!self.0.without.keeps(Mechanism::SensingDelay), ear.symbol * SENSING_SYMBOLS);
        let mut energy = 0.0;
        for other in ear.since(now).filter(|other| other.end > now) {
            let noticed = other.start.max(ear.deaf_until) + delay;
            let shows_preamble =
                noticed <= now.min(other.preamble_end) && now < other.preamble_end + ear.symbol * HEADER_SYMBOLS;
            let shows_activity =
                (sensing.activity_scan && other.start + delay <= now) || (is_instant && other.start < now);
            if other.mark != 0 && (shows_preamble || shows_activity) {
                return true;
            }
            energy += other.power;
        }
        energy > sensing.energy
    }

    #[inline(always)]
    fn deafen(&self, ear: &mut Ear, now: Time, until: Time) {
        ear.lock.until = ear.lock.until.min(now);
        ear.deaf_until = until;
    }
}
