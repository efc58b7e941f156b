//! Common boards, and what `set tx` does on each.
//!
//! `set tx` is the power of the radio chip, and the firmware does not check it. An amplifier adds to it, and too much
//! destroys some amplifiers. The figures are from MeshCore's board definitions and FAQ; none was measured here.

use crate::choice::{Choice, choice};
use crate::units::{Db, Dbm};

/// The least that `set tx` takes.
const MIN_TX: i8 = -9;

choice! {
    /// A board is the hardware that a node runs on.
    pub enum Board {
        Unknown = ("unknown", "Not known"),
        Rak4631 = ("rak4631", "RAK4631"),
        HeltecV3 = ("heltec-v3", "Heltec V3"),
        HeltecV4 = ("heltec-v4", "Heltec V4"),
        HeltecT114 = ("heltec-t114", "Heltec T114"),
        StationG2 = ("station-g2", "Station G2"),
        TEcho = ("t-echo", "LilyGo T-Echo"),
        XiaoNrf52 = ("xiao-nrf52", "Seeed XIAO nRF52"),
        T1000E = ("t1000-e", "Seeed T1000-E"),
        Ikoka1W = ("ikoka-1w", "Ikoka Stick 1 W"),
        Ikoka2W = ("ikoka-2w", "Ikoka Stick 2 W"),
    }
}

/// A device holds what is known of one board. Powers are at the antenna socket.
pub struct Device {
    pub board: Board,
    pub name: &'static str,
    pub label: &'static str,
    /// As the firmware comes.
    pub stock_power: Dbm,
    /// What a new node is planned with.
    pub planned_power: Dbm,
    /// An LR1110 makes the firmware time its delays differently from an SX126x.
    pub has_lr1110: bool,
    amplifier_gain: Db,
    /// Up to this `set tx`, the socket follows the chip dB for dB.
    max_linear_tx: i8,
    /// Published settings above that, and what each gives. Nothing higher is safe, and nothing between is known.
    compressed: &'static [(i8, Dbm)],
}

const fn unamplified(board: Board) -> Device {
    Device {
        board,
        name: Board::NAMES[board as usize],
        label: Board::LABELS[board as usize],
        stock_power: Dbm(22.0),
        planned_power: Dbm(22.0),
        has_lr1110: false,
        amplifier_gain: Db(0.0),
        max_linear_tx: 22,
        compressed: &[],
    }
}

const fn amplified(board: Board, stock_power: Dbm, amplifier_gain: Db, max_linear_tx: i8) -> Device {
    Device { stock_power, planned_power: stock_power, amplifier_gain, max_linear_tx, ..unamplified(board) }
}

pub const DEVICES: [Device; 10] = [
    unamplified(Board::Rak4631),
    unamplified(Board::HeltecV3),
    Device {
        planned_power: Dbm(28.0),
        compressed: &[(22, Dbm(28.0))],
        ..amplified(Board::HeltecV4, Dbm(22.0), Db(12.0), 10)
    },
    unamplified(Board::HeltecT114),
    Device { compressed: &[(16, Dbm(35.0)), (19, Dbm(36.5))], ..amplified(Board::StationG2, Dbm(27.0), Db(20.0), 10) },
    unamplified(Board::TEcho),
    unamplified(Board::XiaoNrf52),
    Device { has_lr1110: true, ..unamplified(Board::T1000E) },
    amplified(Board::Ikoka1W, Dbm(30.0), Db(11.0), 19),
    amplified(Board::Ikoka2W, Dbm(33.0), Db(24.0), 9),
];

impl Board {
    pub fn device(self) -> Option<&'static Device> {
        DEVICES.iter().find(|device| device.board == self)
    }
}

impl Device {
    /// Every safe value of `set tx` whose effect is known, with the power that it gives, in rising order.
    pub(crate) fn tx_settings(&self) -> impl Iterator<Item = (i8, Dbm)> {
        let linear = (MIN_TX..=self.max_linear_tx).map(|tx| (tx, Dbm(tx.into()) + self.amplifier_gain));
        linear.chain(self.compressed.iter().copied())
    }

    /// The value of `set tx` that gives this power at the socket, if a safe one is known to.
    pub(crate) fn tx_for(&self, power: Dbm) -> Option<i8> {
        self.tx_settings().find(|&(_, given)| given == power).map(|(tx, _)| tx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_those_of_the_firmwares_faq_and_none_is_past_a_boards_limit() {
        let device = |board: Board| board.device().unwrap();
        for (board, power, tx) in [
            (Board::HeltecV4, 22.0, Some(10)),
            (Board::HeltecV4, 28.0, Some(22)),
            (Board::HeltecV4, 25.0, None),
            (Board::StationG2, 27.0, Some(7)),
            (Board::StationG2, 30.0, Some(10)),
            (Board::Ikoka2W, 33.0, Some(9)),
            (Board::Rak4631, 19.5, None),
            (Board::Rak4631, 23.0, None),
        ] {
            assert_eq!(device(board).tx_for(Dbm(power)), tx, "{board:?} at {power}");
        }
        for (board, limit) in [(Board::StationG2, 19), (Board::Ikoka1W, 19), (Board::Ikoka2W, 9), (Board::TEcho, 22)] {
            assert_eq!(device(board).tx_settings().map(|(tx, _)| tx).max(), Some(limit));
        }
    }
}
