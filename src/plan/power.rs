//! What a node draws in each state, with whatever was left open filled in.

use super::NodeSettings;
use crate::choice::choice;
use crate::radio::currents::{RAK4631, amplifier_ma, chip_transmit_ma};

choice! {
    /// What a node is doing, as far as that decides the current that it draws.
    pub enum PowerState {
        Transmit = ("transmit", "Transmit"),
        /// A frame that is above its decoding floor is on air.
        Receive = ("receive", "Receive"),
        Idle = ("idle", "Idle"),
        /// In place of idle, under power saving. The receiver stays on.
        Sleep = ("sleep", "Sleep"),
    }
}

impl NodeSettings {
    pub fn current_ma(&self, state: PowerState) -> f64 {
        let idle = self.idle_current_ma.unwrap_or(RAK4631.awake_ma);
        match state {
            PowerState::Transmit => self.tx_current_ma.unwrap_or_else(|| {
                idle + chip_transmit_ma(self.tx_power_dbm) + amplifier_ma(self.tx_power_dbm, self.voltage_v)
            }),
            PowerState::Receive => self.rx_current_ma.unwrap_or(idle),
            PowerState::Idle => idle,
            PowerState::Sleep => self.sleep_current_ma.or(self.idle_current_ma).or(RAK4631.asleep_ma).unwrap_or(idle),
        }
    }
}
