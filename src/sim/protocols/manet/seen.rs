//! Which flooded messages a node has had already.

use crate::network::NodeIndex;
use crate::units::Time;

/// This duplicate table holds the last 64 sequence numbers of each originator.
pub struct DuplicateTable(Vec<Window>);

#[derive(Clone, Copy, Default)]
struct Window {
    newest: u16,
    /// Bit `n` stands for the number that is `n` before the newest.
    bits: u64,
    until: Time,
}

/// Sequence numbers wrap round.
pub fn is_newer(number: u16, than: u16) -> bool {
    (number.wrapping_sub(than) as i16) > 0
}

impl DuplicateTable {
    pub fn new(nodes: usize) -> Self {
        Self(vec![Window::default(); nodes])
    }

    /// Marks the message as seen for `hold`, and says whether it was new.
    pub fn enter(&mut self, originator: NodeIndex, sequence: u16, now: Time, hold: Time) -> bool {
        let window = &mut self.0[originator];
        if window.until <= now {
            window.newest = sequence;
            window.bits = 0;
        } else if is_newer(sequence, window.newest) {
            window.bits = window.bits.unbounded_shl(sequence.wrapping_sub(window.newest).into());
            window.newest = sequence;
        }
        let bit = 1_u64.unbounded_shl(window.newest.wrapping_sub(sequence).into());
        let is_new = bit & !window.bits != 0;
        if is_new {
            window.bits |= bit;
            window.until = now + hold;
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_new_once_in_any_order_and_across_the_wrap() {
        let mut seen = DuplicateTable::new(1);
        let answers =
            [65_534, 1, 65_535, 1, 65_534, 0].map(|number| seen.enter(NodeIndex(0), number, Time(0), Time(10)));
        assert_eq!(answers, [true, true, true, false, false, true]);
        assert!(seen.enter(NodeIndex(0), 1, Time(10), Time(10)));
    }
}
