//! The ring of recently seen packets, in which the oldest entry is overwritten.

const BUCKETS: usize = 16;

/// This ring holds the packets that a node has seen lately. Packets are numbered as they are made, so the newest number
/// in each of a few buckets answers nearly every question without a search of the ring.
#[derive(Clone)]
pub struct SeenRing {
    /// One more than the packet's number; two more once it has been overwritten.
    newest: [u32; BUCKETS],
    entered: u32,
    next: u32,
    ring: Box<[u32]>,
}

impl SeenRing {
    pub fn new(capacity: usize) -> Self {
        Self { newest: [0; BUCKETS], entered: 0, next: 0, ring: vec![0; capacity].into() }
    }

    pub fn clear(&mut self) {
        self.newest = [0; BUCKETS];
        self.entered = 0;
        self.next = 0;
    }

    #[inline(always)]
    pub fn has_forgotten(&self) -> bool {
        self.entered as usize > self.ring.len()
    }

    /// True only for a packet in the ring, and for nearly all that are still going round the mesh.
    #[inline(always)]
    pub fn is_newest(&self, packet: u32) -> bool {
        self.newest[packet as usize % BUCKETS] == packet + 1
    }

    /// Enters `packet` unless it is there already, and says whether it was new.
    #[inline(always)]
    pub fn enter(&mut self, packet: u32) -> bool {
        let newest = self.newest[packet as usize % BUCKETS];
        if newest == packet + 1 || (newest > packet + 1 && self.holds(packet)) {
            return false;
        }
        self.newest[packet as usize % BUCKETS] = newest.max(packet + 1);
        let overwritten = std::mem::replace(&mut self.ring[self.next as usize], packet);
        self.entered += 1;
        self.next = if self.next as usize + 1 == self.ring.len() { 0 } else { self.next + 1 };
        if self.has_forgotten() {
            let bucket = &mut self.newest[overwritten as usize % BUCKETS];
            *bucket += u32::from(*bucket == overwritten + 1);
        }
        true
    }

    #[inline(never)]
    fn holds(&self, packet: u32) -> bool {
        self.ring[..self.ring.len().min(self.entered as usize)].contains(&packet)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::keyed::Key;

    #[test]
    fn it_behaves_as_a_plain_ring_that_a_hit_does_not_refresh() {
        let mut ring = SeenRing::new(160);
        let mut plain = VecDeque::new();
        for step in 0..50_000 {
            let key = Key::for_trial(5, 0).with(step);
            let packet = (step / 3).saturating_sub(key.below([4, 40, 400][key.with(1).below(3) as usize])) as u32;
            let is_new = !plain.contains(&packet);
            if is_new {
                plain.push_front(packet);
                plain.truncate(160);
            }
            assert_eq!(ring.enter(packet), is_new, "step {step}");
        }
    }
}
