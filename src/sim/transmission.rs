//! A frame on air, and what it carries.

use super::PacketKind;
use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::units::Time;

/// A transmission is one frame on air.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transmission {
    /// Counts a trial's frames from zero.
    pub serial: u32,
    pub sender: NodeIndex,
    pub start: Time,
    pub preamble_end: Time,
    pub end: Time,
    pub key: Key,
    /// Whether it stems from a message of the measured span.
    pub measured: bool,
}

/// The message of a frame that serves none in particular, such as a HELLO.
pub const NO_MESSAGE: u32 = u32::MAX;

/// This describes what a frame carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Content {
    /// The message that it carries or answers, or [`NO_MESSAGE`].
    pub message: u32,
    pub kind: PacketKind,
    pub bytes: u16,
    /// Relays so far in a flood; relays to go on a route.
    pub hops: u8,
    pub is_routed: bool,
    pub is_relay: bool,
}
