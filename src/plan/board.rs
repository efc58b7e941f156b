//! What naming a node's board brings with it.

use super::{NodeKey, NodeSettings, Overrides, Value};
use crate::choice::Choice;
use crate::meshcore::Chip;
use crate::radio::{Board, Device};

/// A board gives these their values. They stay assumed, since nobody has read them off the radio.
pub(super) const GIVEN_BY_BOARD: [NodeKey; 4] =
    [NodeKey::TxPower, NodeKey::Chip, NodeKey::IdleCurrent, NodeKey::SleepCurrent];

impl NodeSettings {
    /// A board without figures for its currents unsets them, so that it does not inherit another board's.
    pub(super) fn take_from(&mut self, device: &Device, is_stock: bool) {
        self.tx_power_dbm = if is_stock { device.stock_power } else { device.planned_power };
        self.chip = if device.has_lr1110 { Chip::Lr1110 } else { Chip::Sx126x };
        self.idle_current_ma = device.listening().map(|listening| listening.awake_ma);
        self.sleep_current_ma = device.listening().and_then(|listening| listening.asleep_ma);
    }
}

impl Overrides<NodeKey> {
    pub(crate) fn of_device(device: &Device) -> Self {
        let mut settings = Self::default();
        settings.choose_board(device.board);
        settings
    }

    /// Names the board, and drops the values that would hide the board's own. A power that agrees with it stays
    /// entered.
    pub(super) fn choose_board(&mut self, board: Board) {
        self.set(NodeKey::Board, Value::Choice(board.index())).expect("every board is a choice");
        let Some(device) = board.device() else { return };
        let agrees = self.get(NodeKey::TxPower) == Some(&Value::Number(device.stock_power.0));
        for key in GIVEN_BY_BOARD.into_iter().filter(|&key| !(key == NodeKey::TxPower && agrees)) {
            self.clear(key);
        }
    }

    /// The board that is named here, if one is.
    pub(super) fn device(&self) -> Option<&'static Device> {
        let Value::Choice(index) = self.get(NodeKey::Board)? else { return None };
        Board::ALL[*index].device()
    }
}
