//! Roles, releases, radio chips and loop detection, with what each changes on air.

use crate::choice::{Choice, UnknownChoice, choice};

choice! {
    /// The kind of MeshCore firmware that a node runs.
    pub enum Role {
        Repeater = ("repeater", "Repeater"),
        Companion = ("companion", "Companion"),
        Room = ("room", "Room server"),
        Sensor = ("sensor", "Sensor"),
    }
}

impl Role {
    /// As adverts and services number them.
    pub(crate) fn of_number(number: u64) -> Option<Self> {
        [Self::Companion, Self::Repeater, Self::Room, Self::Sensor]
            .get(usize::try_from(number.checked_sub(1)?).ok()?)
            .copied()
    }

    /// By its name, its number or a common synonym.
    pub(crate) fn from_text(text: &str) -> Result<Self, UnknownChoice> {
        match text.to_lowercase().replace([' ', '_', '-'], "").as_str() {
            "chat" | "client" | "handheld" => Ok(Self::Companion),
            "router" | "relay" => Ok(Self::Repeater),
            "roomserver" => Ok(Self::Room),
            word => word.parse().ok().and_then(Self::of_number).map_or_else(|| Self::parse(text), Ok),
        }
    }

    /// Slots shared by held, queued and in-flight packets.
    pub(crate) fn pool_slots(self) -> usize {
        if self == Self::Companion { 16 } else { 32 }
    }
}

choice! {
    /// The releases that changed what a node does on air.
    pub enum Firmware {
        V1_13 = ("1.13", "1.10 to 1.13"),
        V1_14 = ("1.14", "1.14.0"),
        V1_14_1 = ("1.14.1", "1.14.1"),
        V1_15 = ("1.15", "1.15"),
        V1_16 = ("1.16", "1.16"),
        V1_17 = ("1.17", "1.17"),
    }
}

impl Firmware {
    pub(crate) fn preamble_symbols(self, sf: u8) -> u16 {
        if self >= Self::V1_16 && sf <= 8 { 32 } else { 16 }
    }

    /// Two- and three-byte path hashes came with loop detection.
    pub(crate) fn has_long_hashes(self) -> bool {
        self >= Self::V1_14
    }

    /// Before the token bucket, a node kept silent after each frame instead.
    pub(crate) fn has_duty_bucket(self) -> bool {
        self >= Self::V1_14_1
    }

    /// `flood.max.unscoped` and `flood.max.advert`.
    pub(crate) fn has_separate_hop_limits(self) -> bool {
        self >= Self::V1_16
    }

    pub(crate) fn has_cad(self) -> bool {
        self >= Self::V1_17
    }

    pub(crate) fn chat_ack_bytes(self) -> u8 {
        if self >= Self::V1_16 { 6 } else { 4 }
    }

    /// The size of the seen ring, and of the separate one for ACKs where there is one.
    pub(crate) fn seen_rings(self) -> (usize, Option<usize>) {
        if self >= Self::V1_16 { (160, None) } else { (128, Some(64)) }
    }
}

choice! {
    /// The family of a node's radio chip.
    pub enum Chip {
        Sx126x = ("sx126x", "SX126x or SX127x"),
        Lr1110 = ("lr1110", "LR1110"),
    }
}

impl Chip {
    /// The spreading factor that the firmware scores a reception by.
    pub(crate) fn scoring_sf(self, sf: u8) -> u8 {
        if self == Self::Lr1110 { 10 } else { sf }
    }

    /// The firmware's airtime estimate never falls below this.
    pub(crate) fn min_airtime_ms(self) -> u32 {
        if self == Self::Lr1110 { 200 } else { 0 }
    }
}

choice! {
    /// How strictly a repeater refuses floods that it may have relayed before.
    pub enum LoopDetect {
        Off = ("off", "Off"),
        Minimal = ("minimal", "Minimal"),
        Moderate = ("moderate", "Moderate"),
        Strict = ("strict", "Strict"),
    }
}

impl LoopDetect {
    /// How often a repeater must find its own prefix in a path to refuse it.
    pub fn limit(self, hash_size: u8) -> Option<usize> {
        match (self, hash_size) {
            (Self::Off, _) => None,
            (Self::Minimal, 1) => Some(4),
            (Self::Minimal, 2) | (Self::Moderate, 1) => Some(2),
            _ => Some(1),
        }
    }
}
