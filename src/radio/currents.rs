//! The current that a board draws.
//!
//! Listening figures are users' measurements from MeshCore's issue tracker. No whole board's
//! transmit current was found, so it is taken as listening plus the SX1262's own, from Semtech's
//! tables. That is too low for a board with an amplifier.

use super::{Board, Device};
use crate::units::Dbm;

/// This is the current that a board draws with its receiver on, in mA.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReceiveCurrent {
    pub awake_ma: f64,
    /// With the processor asleep.
    pub asleep_ma: Option<f64>,
}

/// Assumed for a board that is not known.
pub const RAK4631: ReceiveCurrent = ReceiveCurrent { awake_ma: 12.0, asleep_ma: Some(7.5) };
/// The most that an SX1262 gives by itself.
pub const UNAMPLIFIED: Dbm = Dbm(22.0);
/// In dBm and mA, with the chip's amplifier set up for 22 dBm.
const SX1262: [(f64, f64); 5] = [(10.0, 70.5), (14.0, 89.0), (17.0, 95.0), (20.0, 104.0), (22.0, 118.0)];

impl Device {
    pub(crate) fn listening(&self) -> Option<ReceiveCurrent> {
        match self.board {
            Board::Rak4631 => Some(RAK4631),
            Board::HeltecV3 => Some(ReceiveCurrent { awake_ma: 50.0, asleep_ma: Some(10.5) }),
            Board::HeltecT114 => Some(ReceiveCurrent { awake_ma: 17.0, asleep_ma: None }),
            _ => None,
        }
    }
}

/// Straight between the table's points, and level beyond its ends.
pub fn chip_transmit_ma(power: Dbm) -> f64 {
    let rise =
        |[low, high]: &[(f64, f64); 2]| (high.1 - low.1) * ((power.0 - low.0) / (high.0 - low.0)).clamp(0.0, 1.0);
    SX1262[0].1 + SX1262.array_windows().map(rise).sum::<f64>()
}

/// What an amplifier draws for the power that the chip cannot give. Its efficiency is an estimate.
pub fn amplifier_ma(power: Dbm, volts: f64) -> f64 {
    const MAX_CHIP_POWER: Dbm = Dbm(22.0);
    const EFFICIENCY: f64 = 0.3;
    let milliwatts = |power: Dbm| (power - Dbm(0.0)).ratio();
    (milliwatts(power) - milliwatts(MAX_CHIP_POWER)).max(0.0) / EFFICIENCY / volts
}
