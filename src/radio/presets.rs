//! The regional settings that the MeshCore app suggests, from a copy of its list of 2026, and Chile's own.

use super::Modem;
use crate::geo::{Area, LatLon};

/// A preset holds the radio settings that a community has agreed on.
pub struct Preset {
    pub name: &'static str,
    pub label: &'static str,
    pub modem: Modem,
    /// The bytes of a path hash, where the community has agreed on that too.
    pub hash_size: Option<u8>,
}

const fn preset(
    name: &'static str,
    label: &'static str,
    frequency_mhz: f64,
    bandwidth_khz: f64,
    sf: u8,
    cr: u8,
) -> Preset {
    Preset {
        name,
        label,
        modem: Modem { phy: super::Phy::Lora, frequency_mhz, bandwidth_khz, sf, cr },
        hash_size: None,
    }
}

pub const PRESETS: [Preset; 25] = [
    preset("eu", "EU, UK, Switzerland", 869.618, 62.5, 8, 8),
    preset("us", "USA, Canada", 910.525, 62.5, 7, 5),
    preset("au", "Australia", 915.8, 250.0, 10, 5),
    preset("au-narrow", "Australia (narrow)", 916.575, 62.5, 7, 8),
    preset("au-mid", "Australia (mid)", 915.075, 125.0, 9, 5),
    preset("au-sa-wa", "Australia SA and WA, Brazil", 923.125, 62.5, 8, 8),
    preset("au-qld", "Australia QLD", 923.125, 62.5, 8, 5),
    preset("ca", "Canada (3-byte hashes)", 910.525, 62.5, 7, 5).with_hash_size(3),
    preset("cl", "Chile", 927.875, 62.5, 8, 5),
    preset("cr", "Costa Rica", 910.525, 125.0, 11, 5),
    preset("cz", "Czech Republic", 869.432, 62.5, 7, 5),
    preset("eu-433", "EU 433 (narrow)", 433.65, 62.5, 8, 8),
    preset("eu-433-long", "EU 433 (long range)", 433.65, 250.0, 11, 5),
    preset("eu-wide", "EU, UK (old wide setting)", 869.525, 250.0, 11, 5),
    preset("nl", "Netherlands", 869.618, 62.5, 7, 5),
    preset("nl-limburg", "Netherlands (Limburg)", 869.618, 62.5, 8, 8).with_hash_size(2),
    preset("hu", "Hungary, Slovakia", 869.618, 62.5, 7, 5).with_hash_size(2),
    preset("nz", "New Zealand", 917.375, 62.5, 7, 5).with_hash_size(2),
    preset("nz-gisborne", "New Zealand (Gisborne)", 917.375, 250.0, 11, 5).with_hash_size(1),
    preset("pt", "Portugal", 869.618, 62.5, 7, 6),
    preset("pt-433", "Portugal 433", 433.375, 62.5, 9, 6),
    preset("us-philadelphia", "USA (Philadelphia)", 919.5, 500.0, 10, 5).with_hash_size(2),
    preset("us-socal", "USA (Southern California)", 927.875, 62.5, 7, 5).with_hash_size(3),
    preset("vn", "Vietnam", 920.25, 62.5, 8, 5),
    preset("vn-wide", "Vietnam (old wide setting)", 920.25, 250.0, 11, 5),
];

/// Rough boxes round the places with a band of their own: south, west, north, east.
const PRESET_AREAS: [(&str, [f64; 4]); 8] = [
    ("eu", [34.0, -32.0, 72.0, 45.0]),
    ("us", [14.0, -170.0, 72.0, -52.0]),
    ("au", [-44.0, 112.0, -10.0, 154.0]),
    ("nz", [-48.0, 166.0, -34.0, 179.0]),
    ("au-sa-wa", [-34.0, -57.0, 5.0, -34.0]),
    ("cl", [-56.0, -76.0, -17.5, -69.5]),
    ("cr", [8.0, -86.0, 11.2, -82.6]),
    ("vn", [8.0, 104.0, 22.0, 110.0]),
];

impl Preset {
    const fn with_hash_size(self, bytes: u8) -> Self {
        Self { hash_size: Some(bytes), ..self }
    }

    /// The part of the world that it is for, as the name of the preset that is usual there.
    pub(crate) fn place(&self) -> &'static str {
        match self.name.split_once('-').map_or(self.name, |(country, _)| country) {
            "cz" | "hu" | "nl" | "pt" => "eu",
            "ca" => "us",
            country => country,
        }
    }

    /// The preset that is usual at `position`, where one is known.
    pub(crate) fn default_at(position: LatLon) -> Option<&'static Self> {
        let (name, _) = PRESET_AREAS
            .iter()
            .find(|&&(_, [south, west, north, east])| Area { south, west, north, east }.contains(position))?;
        PRESETS.iter().find(|preset| preset.name == *name)
    }

    /// The preset on the same channel as `modem`; with its coding rate too, if there is a choice.
    pub(crate) fn matching(modem: &Modem) -> Option<&'static Self> {
        PRESETS.iter().filter(|preset| preset.modem.can_decode(modem)).min_by_key(|preset| preset.modem.cr != modem.cr)
    }
}
