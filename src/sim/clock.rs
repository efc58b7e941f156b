//! The event queue: a timing wheel for the next few seconds, and a heap for what lies beyond.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::network::NodeIndex;
use crate::units::Time;

/// A slot spans about 2 ms, and the wheel about 8.6 s: longer than nearly all frames and delays.
const SLOT_BITS: u32 = 21;
const SLOTS: usize = 64 * 64;
const NONE: u32 = u32::MAX;
/// An event's rank packs its class, its subject and its token, from the highest bit down.
const CLASS_SHIFT: u32 = 62;
const SUBJECT_SHIFT: u32 = 32;
pub const MAX_SUBJECT: u32 = (1 << (CLASS_SHIFT - SUBJECT_SHIFT)) - 1;

/// This is the class of an event. Events that are due at the same instant happen in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    FrameEnd,
    Power,
    Message,
    Timer,
}

/// An event is something that is due at a time. Events are ordered by time, class, subject and token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub at: Time,
    rank: u64,
}

impl Event {
    /// `subject` numbers whatever the event happens to, up to [`MAX_SUBJECT`].
    #[inline]
    pub fn new(at: Time, class: Class, subject: u32, token: u32) -> Self {
        Self { at, rank: (class as u64) << CLASS_SHIFT | u64::from(subject) << SUBJECT_SHIFT | u64::from(token) }
    }

    /// An event whose subject is a node.
    #[inline]
    pub fn at_node(at: Time, class: Class, node: NodeIndex, token: u32) -> Self {
        Self::new(at, class, node.0, token)
    }

    #[inline]
    pub fn class(self) -> Class {
        match self.rank >> CLASS_SHIFT {
            0 => Class::FrameEnd,
            1 => Class::Power,
            2 => Class::Message,
            _ => Class::Timer,
        }
    }

    #[inline]
    pub fn subject(self) -> u32 {
        (self.rank >> SUBJECT_SHIFT) as u32 & MAX_SUBJECT
    }

    #[inline]
    pub fn node(self) -> NodeIndex {
        NodeIndex(self.subject())
    }

    #[inline]
    pub fn token(self) -> u32 {
        self.rank as u32
    }

    #[inline]
    fn tick(self) -> u64 {
        self.at.0 >> SLOT_BITS
    }
}

/// The clock holds a trial's present time and its queue of future events.
pub struct Clock {
    now: Time,
    /// The events of the present tick, last first.
    present: Vec<Event>,
    /// Each slot's list of cells, in no order.
    heads: Box<[u32; SLOTS]>,
    /// A bit for each slot that has events, and a bit for each word of those that has any.
    occupied: [u64; 64],
    occupied_words: u64,
    cells: Vec<(Event, u32)>,
    free: u32,
    later: BinaryHeap<Reverse<Event>>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            now: Time::ZERO,
            present: Vec::new(),
            heads: Box::new([NONE; SLOTS]),
            occupied: [0; 64],
            occupied_words: 0,
            cells: Vec::new(),
            free: NONE,
            later: BinaryHeap::new(),
        }
    }
}

impl Clock {
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// Back to zero. Every event must have been taken.
    pub fn rewind(&mut self) {
        debug_assert!(self.occupied_words == 0 && self.present.is_empty() && self.later.is_empty());
        self.now = Time::ZERO;
    }

    #[inline(always)]
    pub fn schedule(&mut self, event: Event) {
        debug_assert!(event.at >= self.now, "scheduled in the past");
        let ahead = event.tick() - (self.now.0 >> SLOT_BITS);
        if !(1..SLOTS as u64).contains(&ahead) {
            return self.schedule_off_wheel(event, ahead == 0);
        }
        let slot = event.tick() as usize % SLOTS;
        let cell = (event, self.heads[slot]);
        self.heads[slot] = match self.cells.get_mut(self.free as usize) {
            Some(free) => {
                let (_, next_free) = std::mem::replace(free, cell);
                std::mem::replace(&mut self.free, next_free)
            }
            None => {
                self.cells.push(cell);
                self.cells.len() as u32 - 1
            }
        };
        self.occupied[slot / 64] |= 1 << (slot % 64);
        self.occupied_words |= 1 << (slot / 64);
    }

    #[inline(never)]
    fn schedule_off_wheel(&mut self, event: Event, is_present: bool) {
        if is_present {
            let place = self.present.partition_point(|other| *other > event);
            self.present.insert(place, event);
        } else {
            self.later.push(Reverse(event));
        }
    }

    /// When the earliest event is due.
    pub fn next_at(&self) -> Option<Time> {
        let head = (self.occupied_words != 0).then(|| &self.cells[self.heads[self.next_slot()] as usize]);
        let slot = std::iter::successors(head, |cell| self.cells.get(cell.1 as usize)).map(|cell| &cell.0);
        slot.chain(self.present.last()).chain(self.later.peek().map(|event| &event.0)).map(|event| event.at).min()
    }

    /// Takes the earliest event and moves the time to it.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<Event> {
        let event = match self.present.pop() {
            Some(event) => event,
            None => self.open_next_tick()?,
        };
        self.now = event.at;
        Some(event)
    }

    #[inline(always)]
    fn open_next_tick(&mut self) -> Option<Event> {
        let later_tick = self.later.peek().map_or(u64::MAX, |event| event.0.tick());
        if self.occupied_words == 0 {
            return self.gather(later_tick);
        }
        let slot = self.next_slot();
        let head = self.heads[slot];
        let (event, next) = self.cells[head as usize];
        if next != NONE || later_tick <= event.tick() {
            return self.gather(later_tick.min(event.tick()));
        }
        self.cells[head as usize].1 = std::mem::replace(&mut self.free, head);
        self.vacate(slot);
        Some(event)
    }

    /// The first occupied slot round the wheel from now.
    #[inline(always)]
    fn next_slot(&self) -> usize {
        let here = (self.now.0 >> SLOT_BITS) as usize % SLOTS;
        let word = here / 64;
        let rest = self.occupied[here / 64] >> (here % 64);
        let next_word = (word + 1 + self.occupied_words.rotate_right(word as u32 + 1).trailing_zeros() as usize) % 64;
        let in_next_word = next_word * 64 + self.occupied[next_word].trailing_zeros() as usize;
        std::hint::select_unpredictable(rest == 0, in_next_word, here + rest.trailing_zeros() as usize) % SLOTS
    }

    #[inline(always)]
    fn vacate(&mut self, slot: usize) {
        self.heads[slot] = NONE;
        self.occupied[slot / 64] &= !(1 << (slot % 64));
        self.occupied_words &= !(u64::from(self.occupied[slot / 64] == 0) << (slot / 64));
    }

    /// Makes every event of `tick` present, and takes the first.
    #[inline(never)]
    fn gather(&mut self, tick: u64) -> Option<Event> {
        while let Some(&Reverse(event)) = self.later.peek().filter(|event| event.0.tick() == tick) {
            self.present.push(event);
            self.later.pop();
        }
        let slot = tick as usize % SLOTS;
        let mut index = self.heads[slot];
        if self.cells.get(index as usize).is_some_and(|cell| cell.0.tick() == tick) {
            while let Some(cell) = self.cells.get_mut(index as usize) {
                self.present.push(cell.0);
                let next = cell.1;
                cell.1 = self.free;
                self.free = index;
                index = next;
            }
            self.vacate(slot);
        }
        self.present.sort_unstable_by_key(|event| Reverse(u128::from(event.at.0) << 64 | u128::from(event.rank)));
        self.present.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keyed::Key;

    #[test]
    fn events_come_out_as_from_a_heap_at_every_time_scale() {
        let mut clock = Clock::default();
        let mut heap = BinaryHeap::new();
        for step in 0..60_000 {
            let key = Key::for_trial(3, 0).with(step);
            if key.below(100) < if step < 40_000 { 52 } else { 0 } {
                let span = [1, 3_000_000, 500_000_000, 9_000_000_000, 60_000_000_000][key.with(1).below(5) as usize];
                let at = clock.now() + Time(key.with(2).below(span));
                let event = Event::new(
                    at,
                    [Class::FrameEnd, Class::Timer][key.with(3).below(2) as usize],
                    key.with(4).below(9) as u32,
                    0,
                );
                clock.schedule(event);
                heap.push(Reverse(event));
            } else {
                assert_eq!(clock.advance(), heap.pop().map(|event| event.0), "step {step}");
            }
        }
        assert!(heap.is_empty());
    }
}
