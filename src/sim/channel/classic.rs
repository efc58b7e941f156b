//! The reception model of earlier flood simulators, kept so that results can be compared.
//!
//! Only linked senders are heard, and a node senses them at once. A frame must exceed, by the
//! capture margin, each frame that overlaps its preamble (or there is no lock) and the sum of all
//! that overlap it at any time (or it is corrupted). Every reception draws its own fades, for the
//! frame and for each interferer. `physical` removes each of these simplifications.

use super::{Arrival, Channel, Ear, Judgement, Rules, Sensing};
use crate::sim::wiring::Tier;
use crate::sim::{Outcome, Transmission};
use crate::units::Time;

/// `FADES` is false where there is neither fading nor an error curve, and no draw is needed.
pub struct Classic<const FADES: bool>(pub Rules);

impl<const FADES: bool> Channel for Classic<FADES> {
    const AUDIBLE: Tier = Tier::Link;
    const DECODABLE: Tier = Tier::Link;

    #[inline(always)]
    fn begin(&self, ear: &mut Ear, frame: &Transmission, mean_power: f32) {
        let draw = if FADES { ear.draw(frame) as u32 } else { 0 };
        ear.hear(frame, mean_power, draw);
    }

    #[inline(always)]
    fn end(&self, ear: &mut Ear, frame: &Transmission, mean_power: f32, mut blame: impl FnMut(u32)) -> Judgement {
        let (fades, draw) = (&self.0.fades, if FADES { ear.draw(frame) } else { 0 });
        let power = if FADES { mean_power * fades.fade(draw) } else { mean_power };
        let lost = |outcome| Judgement { power, loss: Some(outcome) };
        if ear.deaf_until > frame.start {
            return lost(Outcome::TxBusy);
        }
        if ear.log.len() > 1 {
            let tolerable = power / self.0.capture;
            let faded = |other: &Arrival| {
                if FADES { other.power * fades.fade(u64::from(other.mark).wrapping_mul(draw | 1)) } else { other.power }
            };
            let others =
                ear.since(frame.start).filter(|other| (other.serial != frame.serial) & (other.end > frame.start));
            let (mut total, mut is_blocked) = (0.0, false);
            for other in others.clone() {
                let power = faded(other);
                total += power;
                if (other.start < frame.preamble_end) & (power > tolerable) {
                    is_blocked = true;
                    blame(other.sender);
                }
            }
            if is_blocked {
                return lost(Outcome::NoLock);
            }
            if total > tolerable {
                others.for_each(|other| blame(other.sender));
                return lost(Outcome::Corrupted);
            }
        }
        let effective = if FADES { power * fades.luck(draw) } else { power };
        Judgement { power, loss: (effective < 1.0).then_some(Outcome::WeakSignal) }
    }

    #[inline(always)]
    fn is_busy(&self, ear: &mut Ear, now: Time, _: Sensing) -> bool {
        ear.quiet_at > now
    }

    #[inline(always)]
    fn deafen(&self, ear: &mut Ear, _: Time, until: Time) {
        ear.deaf_until = until;
    }
}
