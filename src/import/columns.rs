//! What a header means, in the spellings that people use.

use crate::plan::{Key, NodeKey};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Id,
    Name,
    Lat,
    Lon,
    Role,
    PublicKey,
    Profile,
    Planned,
    Setting(NodeKey),
    From,
    To,
    Snr,
    Count,
    AtMillis,
    AtSeconds,
    PayloadBytes,
    Text,
    Region,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    Nodes,
    Links,
    Messages,
}

/// A header as understood, with the unit that it gives for its bare numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub column: Column,
    pub unit: Option<&'static str>,
}

const UNITS: [&str; 15] =
    ["m", "metres", "meters", "ft", "feet", "dbm", "mw", "w", "dbi", "dbd", "db", "mhz", "khz", "deg", "degrees"];

/// Without case, spaces or punctuation.
fn by_name(name: &str) -> Option<Column> {
    Some(match name {
        "id" | "nodeid" => Column::Id,
        "name" | "node" | "nodename" | "site" | "sitename" | "label" | "advname" => Column::Name,
        "lat" | "latitude" | "advlat" => Column::Lat,
        "lon" | "lng" | "long" | "longitude" | "advlon" => Column::Lon,
        "role" | "type" | "nodetype" => Column::Role,
        "publickey" | "pubkey" => Column::PublicKey,
        "profile" => Column::Profile,
        "planned" => Column::Planned,
        "height" | "antennaheight" | "mast" | "mastheight" | "agl" | "heightagl" => Column::Setting(NodeKey::Height),
        "power" | "txpower" | "transmitpower" => Column::Setting(NodeKey::TxPower),
        "gain" | "antennagain" => Column::Setting(NodeKey::Gain),
        "cableloss" => Column::Setting(NodeKey::CableLoss),
        "noise" | "noisefloor" => Column::Setting(NodeKey::NoiseFloor),
        "freq" | "frequency" => Column::Setting(NodeKey::Frequency),
        "bw" | "bandwidth" => Column::Setting(NodeKey::Bandwidth),
        "azimuth" => Column::Setting(NodeKey::Azimuth),
        "beamwidth" => Column::Setting(NodeKey::Beamwidth),
        "dutycycle" => Column::Setting(NodeKey::Duty),
        "from" | "source" | "sender" => Column::From,
        "to" | "target" | "receiver" | "destination" => Column::To,
        "snr" => Column::Snr,
        "count" | "observations" => Column::Count,
        "atms" | "timems" => Column::AtMillis,
        "ats" | "times" => Column::AtSeconds,
        "payloadbytes" | "payload" | "bytes" => Column::PayloadBytes,
        "text" | "message" => Column::Text,
        "region" | "scope" => Column::Region,
        _ => Column::Setting(*NodeKey::ALL.iter().find(|key| key.spec().key.replace('_', "") == name)?),
    })
}

impl Heading {
    pub fn parse(header: &str) -> Option<Self> {
        let header = header.to_lowercase();
        let words: Vec<&str> = header.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let name = words.concat();
        let with_unit =
            |unit: &&'static str| Some(Self { column: by_name(name.strip_suffix(unit)?)?, unit: Some(unit) });
        by_name(&name).map(|column| Self { column, unit: None }).or_else(|| UNITS.iter().find_map(with_unit))
    }
}

impl Contents {
    pub fn of(columns: &[Column]) -> Option<Self> {
        let has = |column| columns.contains(&column);
        if has(Column::From) && (has(Column::AtMillis) || has(Column::AtSeconds)) {
            Some(Self::Messages)
        } else if has(Column::From) && has(Column::To) && !has(Column::PayloadBytes) && !has(Column::Text) {
            Some(Self::Links)
        } else if (has(Column::Lat) && has(Column::Lon))
            || (has(Column::Name)
                && (has(Column::Role) || has(Column::PublicKey))
                && !has(Column::Lat)
                && !has(Column::Lon))
        {
            Some(Self::Nodes)
        } else {
            None
        }
    }

    pub fn uses(self, column: Column) -> bool {
        use Column::*;
        match self {
            Self::Nodes => matches!(column, Id | Name | Lat | Lon | Role | PublicKey | Profile | Planned | Setting(_)),
            Self::Links => matches!(column, From | To | Snr | Count),
            Self::Messages => matches!(column, From | To | AtMillis | AtSeconds | PayloadBytes | Text | Region),
        }
    }
}
