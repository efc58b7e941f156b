//! Common boards. Power is at the antenna socket, from MeshCore's firmware and FAQ.

use crate::units::Dbm;

pub struct Device {
    pub name: &'static str,
    pub label: &'static str,
    pub tx_power: Dbm,
    /// An LR1110 makes the firmware time its delays differently from an SX126x.
    pub has_lr1110: bool,
}

const fn device(name: &'static str, label: &'static str, dbm: f64, has_lr1110: bool) -> Device {
    Device { name, label, tx_power: Dbm(dbm), has_lr1110 }
}

pub const DEVICES: [Device; 8] = [
    device("rak4631", "RAK4631", 22.0, false),
    device("heltec-v3", "Heltec V3", 22.0, false),
    device("heltec-v4", "Heltec V4, full power", 28.0, false),
    device("heltec-t114", "Heltec T114", 22.0, false),
    device("station-g2", "Station G2, tx 7", 27.0, false),
    device("t-echo", "LilyGo T-Echo", 22.0, false),
    device("xiao-nrf52", "Seeed XIAO nRF52", 22.0, false),
    device("t1000-e", "Seeed T1000-E", 22.0, true),
];
