//! Facts about MeshCore firmware 1.17.1, and where earlier releases differ.
//!
//! All of it comes from reading the firmware's source; none was measured on a radio.

pub mod delays;
mod firmware;
pub mod frame;
pub mod region;

pub use firmware::{Chip, Firmware, LoopDetect, PublicKey, Role};
