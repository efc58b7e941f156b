//! What a header means, in the spellings that people and programs use.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::columns::Column;
use crate::plan::{Key, LinksKey, NodeKey};

/// Anything longer is a sentence.
const MAX_HEADER_LENGTH: usize = 100;

/// Each column with its usual headers, the best first, and then those that may also mean something else.
/// They are written without case, spaces or punctuation.
const SPELLINGS: [(Column, &str, &str); 41] = [
    (Column::Id, "id nodeid repeaterid siteid", ""),
    (
        Column::Name,
        "name nodename sitename repeatername advname longname node repeater site label title station callsign",
        "sendername user nom nombre naam",
    ),
    (
        Column::Lat,
        "lat latitude advlat gpslat latdd",
        "rxlat rxlatitude breitengrad breite latitud y ycoord ycoordinate",
    ),
    (
        Column::Lon,
        "lon lng long longitude advlon gpslon londd",
        "rxlon rxlong rxlongitude längengrad länge longitud x xcoord xcoordinate",
    ),
    (
        Column::Position,
        "position coordinates coords latlon latlng latlong gps wkt",
        "latitudelongitude geometry geom thegeom location locator gridsquare",
    ),
    (Column::Heard, "lastheard lastseen heardat timestamp firstseen", ""),
    (Column::Time, "time date datetime", ""),
    (Column::Role, "role noderole meshrole nodetype type", "kind"),
    (Column::PublicKey, "publickey pubkey", ""),
    (Column::Profile, "profile", ""),
    (Column::Planned, "planned", "status"),
    (Column::Weight, "weight population", ""),
    (
        Column::Setting(NodeKey::Height),
        "antennaheight heightagl antennaagl heightaboveground mastheight agl mast height",
        "antheight antennenhöhe masthöhe towerheight poleheight aboveground",
    ),
    (Column::Setting(NodeKey::TxPower), "txpower transmitpower power", "outputpower txpwr tx"),
    (Column::Setting(NodeKey::Gain), "antennagain gain", "antgain"),
    (Column::Setting(NodeKey::CableLoss), "cableloss", "feedlineloss feedline"),
    (Column::Setting(NodeKey::NoiseFloor), "noisefloor noise", ""),
    (Column::Setting(NodeKey::Frequency), "frequency freq", "radiocentre"),
    (Column::Setting(NodeKey::Bandwidth), "bandwidth bw", ""),
    (Column::Setting(NodeKey::Sf), "spreadingfactor spreadfactor", ""),
    (Column::Setting(NodeKey::Cr), "codingrate", ""),
    (Column::Setting(NodeKey::Antenna), "antennatype", ""),
    (Column::Setting(NodeKey::Azimuth), "azimuth antennaazimuth", "antennabearing antennadirection"),
    (Column::Setting(NodeKey::Beamwidth), "beamwidth antennabeamwidth horizontalbeamwidth", ""),
    (Column::Setting(NodeKey::Duty), "dutycycle", ""),
    (Column::Setting(NodeKey::Firmware), "firmwareversion fwversion fw", ""),
    (Column::From, "from source sender", ""),
    (Column::To, "to target receiver destination listener", ""),
    (Column::Snr, "snr", ""),
    (Column::Rssi, "rssi", "receivedpower rxpower rxlevel signalstrength signallevel signal"),
    (Column::Path, "targetrepeater pathhops lasthop", "path"),
    (Column::Readings, "heardrepeats", "events nodes"),
    (Column::HopStart, "hopstart", ""),
    (Column::HopLimit, "hoplimit", ""),
    (Column::Count, "count observations", ""),
    (Column::AtMillis, "atms timems", ""),
    (Column::AtSeconds, "ats times", ""),
    (Column::PayloadBytes, "payloadbytes payload bytes", ""),
    (Column::Text, "text message", ""),
    (Column::Region, "region scope", ""),
    (Column::Frame, "rawhex raw frame", ""),
];

const UNITS: [&str; 16] =
    ["m", "metres", "meters", "ft", "feet", "dbm", "mw", "w", "dbi", "dbd", "db", "mhz", "khz", "hz", "deg", "degrees"];
/// Words that add nothing to a header.
const FILLERS: [&str; 14] =
    ["in", "of", "the", "node", "mesh", "radio", "lora", "user", "decimal", "dd", "dms", "wgs", "wgs84", "84"];
/// The same, except before a height: that of a site or a GPS fix is above the sea.
const PLACE_FILLERS: [&str; 9] =
    ["site", "location", "position", "pos", "gps", "geo", "point", "coordinates", "coords"];
const ABOVE_GROUND: [&str; 3] = ["abovegroundlevel", "aboveground", "agl"];
/// With one of these, an SNR or RSSI is not what the listener measured.
const OTHER_READINGS: [&str; 9] =
    ["remote", "tx", "uplink", "back", "reverse", "min", "required", "threshold", "predicted"];

/// A header as understood, with the unit that it gives for its bare numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heading {
    pub column: Column,
    pub unit: Option<&'static str>,
    /// Of two headers that mean the same, the lower one is used.
    pub(super) rank: Rank,
}

/// How sure the meaning of a header is, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    ByHand,
    /// With its place among the spellings.
    Usual(usize),
    /// It counts only if the cells bear it out.
    Loose(usize),
}

static BY_SPELLING: LazyLock<HashMap<String, Heading>> = LazyLock::new(|| {
    let keys = NodeKey::ALL.iter().map(|&key| (key.spec().key.replace('_', ""), Column::Setting(key), Rank::Usual(0)));
    let plan_wide = (LinksKey::ALL.iter())
        .map(|&key| (format!("links{}", key.spec().key.replace('_', "")), Column::LinkSetting(key), Rank::Usual(0)));
    let observers = ["observer", "observerid"].map(|name| (name.to_owned(), Column::Observer, Rank::Usual(0)));
    let mut all: Vec<_> = keys.chain(plan_wide).chain(observers).collect();
    for (column, usual, loose) in SPELLINGS {
        all.extend(usual.split_whitespace().zip(1..).map(|(name, place)| (name.into(), column, Rank::Usual(place))));
        all.extend(loose.split_whitespace().zip(1..).map(|(name, place)| (name.into(), column, Rank::Loose(place))));
    }
    all.into_iter().map(|(name, column, rank)| (name, Heading { column, unit: None, rank })).collect()
});

/// In lower case. `rxSnr` is two words.
pub fn words_of(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(text.chars()).zip(text.chars()) {
        // The B of dB and the W of mW start no word.
        let is_in_unit = matches!((before, letter), ('d', 'B') | ('m', 'W') | ('k', 'H'));
        if before.is_lowercase() && letter.is_uppercase() && !is_in_unit {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether what stands under this header must never be shown.
pub fn is_secret(header: &str) -> bool {
    let header = header.to_lowercase();
    ["priv", "prv", "secret", "pass", "psk", "token"].iter().any(|word| header.contains(word))
}

impl Heading {
    pub fn parse(header: &str) -> Option<Self> {
        if header.len() > MAX_HEADER_LENGTH {
            return None;
        }
        let words = words_of(header);
        Self::spelled(&words.concat()).or_else(|| Self::reworded(&words)).or_else(|| Self::of_reading(&words))
    }

    /// What the user says that the column under `header` is. A unit in the header still counts.
    pub(super) fn by_hand(self, header: &str) -> Self {
        let in_header = words_of(header).iter().skip(1).rev().find_map(|word| unit_named(word));
        let with_unit = in_header.filter(|_| self.unit.is_none()).and_then(|unit| self.in_unit(unit));
        Self { rank: Rank::ByHand, ..with_unit.unwrap_or(self) }
    }

    /// Every meaning that can be chosen from a list.
    pub fn choices() -> impl Iterator<Item = Self> {
        let plain = |column| Self { column, unit: None, rank: Rank::ByHand };
        let listed =
            SPELLINGS.iter().map(|entry| entry.0).filter(|column| !matches!(column, Column::Setting(_) | Column::Time));
        let in_feet = Self { unit: Some("ft"), ..plain(Column::Setting(NodeKey::Height)) };
        let settings = NodeKey::ALL.iter().map(|&key| Column::Setting(key));
        listed.chain([Column::Observer]).map(plain).chain([in_feet]).chain(settings.map(plain))
    }

    /// What the preview calls it.
    pub fn meaning(self) -> String {
        let unit = self.unit.map(|unit| format!(", read as {unit}")).unwrap_or_default();
        format!("{}{unit}", self.column.meaning())
    }

    /// One of the spellings, perhaps with a unit after it.
    fn spelled(name: &str) -> Option<Self> {
        let with_unit = |&unit: &&'static str| BY_SPELLING.get(name.strip_suffix(unit)?)?.in_unit(unit);
        BY_SPELLING.get(name).copied().or_else(|| UNITS.iter().find_map(with_unit))
    }

    fn in_unit(self, unit: &'static str) -> Option<Self> {
        let takes_it = match self.column {
            Column::Lat | Column::Lon | Column::Position => unit.starts_with("deg"),
            Column::Snr | Column::Rssi => unit.starts_with("db"),
            column => matches!(column, Column::Setting(_)),
        };
        takes_it.then_some(Self { unit: Some(unit), ..self })
    }

    /// A spelling among words that add nothing, as in "Antenna height in feet above ground".
    fn reworded(words: &[String]) -> Option<Self> {
        let unit = words.iter().skip(1).rev().find_map(|word| unit_named(word));
        let is_filler = |word: &str| FILLERS.contains(&word) || PLACE_FILLERS.contains(&word) || Some(word) == unit;
        let name: String = words.iter().map(String::as_str).filter(|word| !is_filler(word)).collect();
        let without_ground = ABOVE_GROUND.iter().fold(name.clone(), |name, phrase| name.replace(phrase, ""));
        let is_of_a_place = words.iter().any(|word| PLACE_FILLERS.contains(&word.as_str()));
        let heading = match Self::spelled(&name).or_else(|| Self::spelled(&without_ground)) {
            Some(heading) if heading.column == Column::Setting(NodeKey::Height) => {
                (!is_of_a_place || name != "height").then_some(heading)?
            }
            Some(heading) => heading,
            // Such as "GPS position", which is all fillers.
            None => BY_SPELLING.get("position").copied().filter(|_| name.is_empty() && is_of_a_place)?,
        };
        let rank = match heading.rank {
            Rank::Usual(place) | Rank::Loose(place) => Rank::Loose(place),
            Rank::ByHand => Rank::ByHand,
        };
        unit.map_or(Some(heading), |unit| heading.in_unit(unit)).map(|heading| Self { rank, ..heading })
    }

    /// Apps put all manner of words round SNR and RSSI, and a reading that is missed would make a log pass for nodes.
    fn of_reading(words: &[String]) -> Option<Self> {
        if words.iter().any(|word| OTHER_READINGS.contains(&word.as_str())) {
            return None;
        }
        let mentions = |name: &str| words.iter().any(|word| word.starts_with(name) || word.ends_with(name));
        let column = [("snr", Column::Snr), ("rssi", Column::Rssi)].into_iter().find(|(name, _)| mentions(name))?.1;
        Some(Self { column, unit: None, rank: Rank::Loose(0) })
    }
}

fn unit_named(word: &str) -> Option<&'static str> {
    UNITS.into_iter().find(|unit| *unit == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_understood_as_people_and_programs_word_them() {
        for (header, meaning) in [
            ("Latitude (decimal degrees)", "latitude, read as degrees"),
            ("Long. WGS84", "longitude"),
            ("POINT_X", "longitude"),
            ("location.lng", "longitude"),
            ("GPS position", "position"),
            ("Antenna Height Above Ground (ft)", "height_m, read as ft"),
            ("Mast height in feet", "height_m, read as feet"),
            ("Height (m AGL)", "height_m, read as m"),
            ("HeightAGLm", "height_m, read as m"),
            ("Radio TX power (mW)", "tx_power_dbm, read as mw"),
            ("rxSnr", "SNR"),
            ("Best RSSI (dBm)", "RSSI"),
        ] {
            assert_eq!(Heading::parse(header).map(Heading::meaning).as_deref(), Some(meaning), "{header}");
        }
    }

    #[test]
    fn a_header_that_only_looks_like_a_known_one_is_left_alone() {
        let headers = [
            "Height above sea level",
            "Site height (m)",
            "Ground height",
            "x (m)",
            "sender lat",
            "remote_snr",
            "Tom",
            "device_id",
        ];
        for header in headers {
            assert_eq!(Heading::parse(header), None, "{header}");
        }
    }
}
