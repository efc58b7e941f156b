//! LoRa radios: modems, airtime, noise, antennas, regional presets, bands and boards.

mod antenna;
mod bands;
pub(crate) mod currents;
mod devices;
mod modem;
mod phy;
mod presets;

pub(crate) use antenna::Antenna;
pub(crate) use bands::{Band, legal_duty_percent};
pub(crate) use devices::{Board, DEVICES, Device};
pub(crate) use modem::BANDWIDTHS_KHZ;
pub use modem::Modem;
pub(crate) use phy::FixedRate;
pub use phy::Phy;
pub use presets::PRESETS;
pub(crate) use presets::Preset;
