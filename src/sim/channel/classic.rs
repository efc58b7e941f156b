//! The reception model of earlier flood simulators, kept so that results can be compared.
//!
//! Only linked senders are heard, and a node senses them at once. A frame must exceed, by the
//! capture margin, each frame that overlaps its preamble (or there is no lock) and the sum of all
//! that overlap it at any time (or it is corrupted). Every reception draws its own fades, for the
//! frame and for each interferer. `physical` removes each of these simplifications.

use fearless_simd::{f32x8, mask32x8};

use super::receiver::{SLOTS, Slots, View, only, total};
use super::{Channel, Culprits, Model, Receiver, TimedFrame};
use crate::sim::Outcome;
use crate::simd::{Simd, SimdBase, SimdMask};

/// This is the classic reception model. `FADES` is false where there is neither fading nor an error curve, so that no
/// draw is needed.
pub struct Classic<'a, const FADES: bool>(pub &'a Channel);

/// The loss for each set of causes. From the lowest bit up they are sending, no lock, corrupted and weak, and the
/// lowest that is set decides.
const LOSSES: [Option<Outcome>; 16] = {
    let causes = [Outcome::TxBusy, Outcome::NoLock, Outcome::Corrupted, Outcome::WeakSignal];
    let mut losses = [None; 16];
    let mut bits = 1_usize;
    while bits < 16 {
        losses[bits] = Some(causes[bits.trailing_zeros() as usize]);
        bits += 1;
    }
    losses
};

impl<const FADES: bool> Classic<'_, FADES> {
    /// A page's frames that overlap `frame`, their powers, and those of them that block its lock.
    #[inline(always)]
    fn interferers<S: Simd>(
        &self,
        view: View<'_, S>,
        frame: &TimedFrame,
        draw: u64,
        tolerable: f32,
    ) -> (Slots<S>, f32x8<S>, Slots<S>) {
        let others = view.others(frame.sender, frame.start, frame.end);
        let mut powers = view.powers();
        if FADES {
            let draws = (view.marks() * (draw as u32 | 1)).to_array();
            let mut fades = [0.0; SLOTS];
            for slot in 0..SLOTS {
                fades[slot] = self.0.fades.fade(u64::from(draws[slot]) << 32);
            }
            powers *= f32x8::load_array(powers.simd, fades);
        }
        let started_in_preamble = view.after(&view.page.start, frame.preamble_end).simd_lt(0);
        let blockers = others & started_in_preamble & powers.simd_gt(tolerable);
        (others, only(others, powers), blockers)
    }
}

impl<const FADES: bool> Model for Classic<'_, FADES> {
    /// The mark is the frame's part in the fades that other receptions draw for it.
    #[inline(always)]
    fn arrive(&self, receiver: &Receiver, frame: &TimedFrame, mean_power: f32) -> (f32, u32) {
        (mean_power, if FADES { receiver.draw(frame) as u32 } else { 0 })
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
        let fades = &self.0.fades;
        let draw = if FADES { receiver.draw(frame) } else { 0 };
        let power = if FADES { mean_power * fades.fade(draw) } else { mean_power };
        let tolerable = power / self.0.capture;
        let is_deaf = receiver.deaf_until > frame.start;

        // Nearly every log fits one page, so the first is kept out of the loops.
        let first = receiver.view(simd, 0);
        let (first_others, mut powers, first_blockers) = self.interferers(first, frame, draw, tolerable);
        let mut blockers = first_blockers;
        let before = culprits.count;
        for page in 1..receiver.page_count() {
            let view = receiver.view(simd, page);
            let (_, more, blocking) = self.interferers(view, frame, draw, tolerable);
            powers += more;
            blockers |= blocking;
            culprits.add_all(view.senders(), blocking);
        }
        let is_blocked = blockers.any_true();
        let is_overpowered = total(powers) > tolerable;
        let is_corrupted = is_overpowered & !is_blocked;
        culprits.add_all(first.senders(), first_blockers | (first_others & mask32x8::splat(simd, is_corrupted)));
        if is_corrupted & (receiver.page_count() > 1) {
            for page in 1..receiver.page_count() {
                let view = receiver.view(simd, page);
                culprits.add_all(view.senders(), view.others(frame.sender, frame.start, frame.end));
            }
        }
        culprits.count = std::hint::select_unpredictable(is_deaf, before, culprits.count);
        let is_weak = (if FADES { power * fades.error_curve(draw) } else { power }) < 1.0;
        let causes = usize::from(is_deaf)
            | usize::from(is_blocked) << 1
            | usize::from(is_overpowered) << 2
            | usize::from(is_weak) << 3;
        (power, LOSSES[causes])
    }
}
