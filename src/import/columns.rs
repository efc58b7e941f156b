//! What a header means, in the spellings that people use.

use crate::choice::choice;
use crate::plan::{Key, NodeKey};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Id,
    Name,
    Lat,
    Lon,
    Position,
    Heard,
    Rssi,
    Frame,
    Observer,
    Role,
    PublicKey,
    Profile,
    Planned,
    Weight,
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

choice! {
    pub enum Contents {
        Nodes = ("nodes", "Nodes"),
        Links = ("links", "Links"),
        Messages = ("messages", "Messages"),
        Samples = ("drive_samples", "Drive-test samples"),
        Packets = ("packets", "Packets"),
    }
}

impl Column {
    /// What the preview calls it.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::Name => "name",
            Self::Lat => "latitude",
            Self::Lon => "longitude",
            Self::Position => "position",
            Self::Heard => "time heard",
            Self::Rssi => "RSSI",
            Self::Frame => "frame",
            Self::Observer => "observer",
            Self::Role => "role",
            Self::PublicKey => "public key",
            Self::Profile => "profile",
            Self::Planned => "planned",
            Self::Weight => "weight, for siting only",
            Self::Setting(key) => key.spec().key,
            Self::From => "sender",
            Self::To => "listener",
            Self::Snr => "SNR",
            Self::Count => "count",
            Self::AtMillis => "time in ms",
            Self::AtSeconds => "time in s",
            Self::PayloadBytes => "payload bytes",
            Self::Text => "text",
            Self::Region => "region",
        }
    }
}

/// A header as understood, with the unit that it gives for its bare numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heading {
    pub column: Column,
    pub unit: Option<&'static str>,
}

const UNITS: [&str; 15] =
    ["m", "metres", "meters", "ft", "feet", "dbm", "mw", "w", "dbi", "dbd", "db", "mhz", "khz", "deg", "degrees"];

/// Without case, spaces or punctuation.
fn by_name(name: &str) -> Option<Column> {
    Some(match name {
        "id" | "nodeid" | "repeaterid" | "siteid" => Column::Id,
        "name" | "node" | "nodename" | "site" | "sitename" | "label" | "advname" | "title" | "repeater"
        | "repeatername" | "station" | "callsign" => Column::Name,
        "lat" | "latitude" | "advlat" | "gpslat" | "latdd" => Column::Lat,
        "lon" | "lng" | "long" | "longitude" | "advlon" | "gpslon" | "londd" => Column::Lon,
        "position" | "coordinates" | "coords" | "latlon" | "latlng" | "latlong" | "gps" => Column::Position,
        "lastheard" | "lastseen" | "firstseen" | "heardat" | "timestamp" => Column::Heard,
        "rssi" => Column::Rssi,
        "rawhex" | "raw" | "frame" => Column::Frame,
        "observer" | "observerid" => Column::Observer,
        "role" | "type" | "nodetype" => Column::Role,
        "publickey" | "pubkey" => Column::PublicKey,
        "profile" => Column::Profile,
        "planned" => Column::Planned,
        "weight" | "population" => Column::Weight,
        "height" | "antennaheight" | "mast" | "mastheight" | "agl" | "heightagl" | "antennaagl"
        | "heightaboveground" => Column::Setting(NodeKey::Height),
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
        let is_placed = (has(Column::Lat) && has(Column::Lon)) || has(Column::Position);
        let names_a_node = [Column::From, Column::Name, Column::Id, Column::PublicKey].into_iter().any(has);
        let describes_a_node =
            columns.iter().any(|column| matches!(column, Column::Role | Column::Setting(NodeKey::Height)));
        if has(Column::Frame) && has(Column::Heard) {
            Some(Self::Packets)
        } else if is_placed
            && names_a_node
            && (has(Column::Snr) || has(Column::Rssi))
            && !has(Column::To)
            && !describes_a_node
        {
            Some(Self::Samples)
        } else if has(Column::From) && (has(Column::AtMillis) || has(Column::AtSeconds)) {
            Some(Self::Messages)
        } else if has(Column::From) && has(Column::To) && !has(Column::PayloadBytes) && !has(Column::Text) {
            Some(Self::Links)
        } else if is_placed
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
            Self::Nodes => matches!(
                column,
                Id | Name | Lat | Lon | Position | Heard | Role | PublicKey | Profile | Planned | Weight | Setting(_)
            ),
            Self::Samples => matches!(column, From | Id | Name | PublicKey | Lat | Lon | Position | Snr | Rssi),
            Self::Packets => matches!(column, Frame | Heard | Observer | Snr),
            Self::Links => matches!(column, From | To | Snr | Count),
            Self::Messages => matches!(column, From | To | AtMillis | AtSeconds | PayloadBytes | Text | Region),
        }
    }
}
