//! One receiver's log of the recent frames that reached it, laid out for vector instructions.

use fearless_simd::{f32x8, i32x8, mask32x8, u32x8};

use super::TimedFrame;
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::simd::{Select, Simd, SimdBase};
use crate::units::Time;

pub const SLOTS: usize = 8;
/// This mask selects some of a page's slots.
pub type Slots<S> = mask32x8<S>;

/// This is a time in whole microseconds, as airtimes are. A page keeps only the low 32 bits and compares by difference,
/// which holds because a log spans far less than the 35 minutes that this allows.
pub type Micros = i64;

#[inline(always)]
pub fn micros(time: Time) -> Micros {
    time.micros() as Micros
}

/// A receiver keeps one node's log of recent frames, and which frame it is locked on.
#[derive(Clone, Default)]
pub struct Receiver {
    pub(super) key: Key,
    pub(super) symbol: Micros,
    /// When the last frame in the log ends.
    pub(super) quiet_at: Micros,
    pub(super) deaf_until: Micros,
    /// The frame that holds the receiver, or last did.
    pub(super) locked_until: Micros,
    pub(super) locked_on: NodeIndex,
    /// How many frames are in the log, which is in order of their start.
    pub(super) heard: u32,
    pub(super) pages: Vec<Page>,
}

/// A page holds eight frames of a receiver's log, with an array for each field.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(super) struct Page {
    pub start: [i32; SLOTS],
    pub end: [i32; SLOTS],
    pub power: [f32; SLOTS],
    /// Bare node indices, for the vector lanes.
    pub sender: [u32; SLOTS],
    pub preamble_end: [i32; SLOTS],
    /// Whatever else the channel model needs.
    pub mark: [u32; SLOTS],
}

/// A view loads a page into vector registers, and knows which of its slots are filled.
#[derive(Clone, Copy)]
pub(super) struct View<'a, S: Simd> {
    simd: S,
    pub page: &'a Page,
    pub filled: Slots<S>,
}

impl Receiver {
    pub fn new(key: Key, symbol: Time) -> Self {
        Self { key, symbol: micros(symbol), pages: vec![Page::default()], ..Self::default() }
    }

    pub fn reset(&mut self) {
        self.quiet_at = 0;
        self.deaf_until = 0;
        self.locked_until = 0;
        self.heard = 0;
    }

    /// Makes it another receiver, keeping its memory.
    pub fn reassign(&mut self, key: Key) {
        self.reset();
        self.key = key;
    }

    /// The radio cannot listen from `now` to `until`.
    #[inline(always)]
    pub fn deafen(&mut self, now: Time, until: Time) {
        self.locked_until = self.locked_until.min(micros(now));
        self.deaf_until = micros(until);
    }

    #[inline(always)]
    pub(super) fn draw(&self, frame: &TimedFrame) -> u64 {
        frame.key.and(self.key).bits()
    }

    #[inline(always)]
    pub(super) fn hear(&mut self, frame: &TimedFrame, power: f32, mark: u32) {
        let mut index = std::hint::select_unpredictable(self.quiet_at <= frame.start, 0, self.heard as usize);
        // A whole number of pages and not zero, in one comparison.
        let are_pages_full = index.trailing_zeros().wrapping_sub(SLOTS.ilog2()) < 32;
        if are_pages_full {
            index = self.turn_page(frame.start as i32);
        }
        let page = &mut self.pages[index / SLOTS];
        let slot = index % SLOTS;
        page.start[slot] = frame.start as i32;
        page.preamble_end[slot] = frame.preamble_end as i32;
        page.end[slot] = frame.end as i32;
        page.power[slot] = power;
        page.sender[slot] = frame.sender.0;
        page.mark[slot] = mark;
        self.heard = index as u32 + 1;
        self.quiet_at = self.quiet_at.max(frame.end);
    }

    /// With every page in use full, drops those whose frames overlap none still on air, and returns
    /// the place for the next frame.
    #[inline(never)]
    fn turn_page(&mut self, now: i32) -> usize {
        let pages = &mut self.pages[..self.heard as usize / SLOTS];
        let oldest_on_air = |page: &Page| {
            (0..SLOTS).fold(0, |oldest, slot| {
                let start = page.start[slot].wrapping_sub(now);
                let ended_mask = page.end[slot].wrapping_sub(now) >> 31;
                oldest.min(start & !ended_mask)
            })
        };
        let oldest = now.wrapping_add(pages.iter().map(oldest_on_air).fold(0, i32::min));
        let settled = pages
            .iter()
            .take_while(|page| page.end.iter().fold(true, |all, end| all & (end.wrapping_sub(oldest) <= 0)))
            .count();
        let kept = pages.len() - settled;
        if settled > 0 {
            for page in 0..kept {
                pages[page] = pages[page + settled].clone();
            }
        } else if kept == self.pages.len() {
            self.pages.push(Page::default());
        }
        kept * SLOTS
    }

    #[inline(always)]
    pub(super) fn page_count(&self) -> usize {
        (self.heard as usize).div_ceil(SLOTS)
    }

    #[inline(always)]
    pub(super) fn view<S: Simd>(&self, simd: S, page: usize) -> View<'_, S> {
        let filled =
            i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]).simd_lt(self.heard as i32 - (page * SLOTS) as i32);
        View { simd, page: &self.pages[page], filled }
    }
}

impl<S: Simd> View<'_, S> {
    /// How long after `time` each of `times` is.
    #[inline(always)]
    pub fn after(&self, times: &[i32; SLOTS], time: Micros) -> i32x8<S> {
        i32x8::load_array_ref(self.simd, times) - time as i32
    }

    #[inline(always)]
    pub fn powers(&self) -> f32x8<S> {
        f32x8::load_array_ref(self.simd, &self.page.power)
    }

    #[inline(always)]
    pub fn senders(&self) -> u32x8<S> {
        u32x8::load_array_ref(self.simd, &self.page.sender)
    }

    #[inline(always)]
    pub fn marks(&self) -> u32x8<S> {
        u32x8::load_array_ref(self.simd, &self.page.mark)
    }

    /// The frames of other senders that are on air at some time from `from` to just before `until`.
    #[inline(always)]
    pub fn others(&self, sender: NodeIndex, from: Micros, until: Micros) -> Slots<S> {
        self.filled
            & self.senders().simd_ne(sender.0)
            & self.after(&self.page.end, from).simd_gt(0)
            & self.after(&self.page.start, until).simd_lt(0)
    }
}

/// `powers` in `slots`, and zero elsewhere.
#[inline(always)]
pub fn only<S: Simd>(slots: Slots<S>, powers: f32x8<S>) -> f32x8<S> {
    slots.select(powers, f32x8::splat(powers.simd, 0.0))
}

/// Adds the slots in one order on every processor.
#[inline(always)]
pub fn total<S: Simd>(powers: f32x8<S>) -> f32 {
    let (low, high) = fearless_simd::SimdSplit::split(powers);
    let [first, second, third, fourth] = (low + high).to_array();
    (first + third) + (second + fourth)
}
