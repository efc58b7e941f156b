//! LoRa radios: modems, airtime, noise, antennas, regional presets, bands and boards.

mod antenna;
mod bands;
pub mod currents;
mod devices;
mod modem;
mod phy;
mod presets;

pub use antenna::Antenna;
pub use bands::{Band, legal_duty_percent};
pub use devices::{Board, DEVICES, Device};
pub use modem::{BANDWIDTHS_KHZ, Modem};
pub use phy::{FixedRate, Phy};
pub use presets::{PRESETS, Preset};
