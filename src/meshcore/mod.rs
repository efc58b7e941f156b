//! Facts about MeshCore firmware 1.17.1, and where earlier releases differ.
//!
//! All of it comes from reading the firmware's source; none was measured on a radio.

pub(crate) mod console;
pub mod delays;
mod firmware;
pub(crate) mod frame;
mod key;
pub mod region;
pub mod wire;

pub(crate) use firmware::{Chip, Firmware};
pub use firmware::{LoopDetect, Role};
pub(crate) use key::{KeyError, PublicKey};

/// Radios report an SNR of about 12 dB at most, so a reading from here up is only a lower bound.
pub(crate) const SATURATED_SNR_DB: f64 = 10.0;
