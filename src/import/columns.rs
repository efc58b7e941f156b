//! What a column can hold, and the kinds of table that columns make.

use crate::choice::{Choice, choice};
use crate::plan::{Key, LinksKey, NodeKey};

/// The meaning of a table's column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Id,
    Name,
    Lat,
    Lon,
    Position,
    Heard,
    /// A date or a time of day that may be of anything. It is only a sign that the table is a log.
    Time,
    Rssi,
    Frame,
    Observer,
    Role,
    PublicKey,
    Profile,
    Planned,
    Weight,
    Setting(NodeKey),
    /// A setting of the whole plan, which an export repeats in every row.
    LinkSetting(LinksKey),
    From,
    To,
    Snr,
    /// The hashes of the repeaters that a packet came through. The last is the one that was heard.
    Path,
    /// Repeaters that were heard, each with its SNR, like `0CE8(-0.25)`.
    Readings,
    HopStart,
    HopLimit,
    Count,
    AtMillis,
    AtSeconds,
    PayloadBytes,
    Text,
    Region,
}

choice! {
    /// The kind of a table: what each of its rows is.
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
            Self::Time => "time",
            Self::Rssi => "RSSI",
            Self::Frame => "frame",
            Self::Observer => "observer",
            Self::Role => "role",
            Self::PublicKey => "public key",
            Self::Profile => "profile",
            Self::Planned => "planned",
            Self::Weight => "weight, for siting only",
            Self::Setting(key) => key.spec().key,
            Self::LinkSetting(key) => key.spec().key,
            Self::From => "sender",
            Self::To => "listener",
            Self::Snr => "SNR",
            Self::Path => "path",
            Self::Readings => "repeaters heard",
            Self::HopStart => "hop start",
            Self::HopLimit => "hop limit",
            Self::Count => "count",
            Self::AtMillis => "time in ms",
            Self::AtSeconds => "time in s",
            Self::PayloadBytes => "payload bytes",
            Self::Text => "text",
            Self::Region => "region",
        }
    }
}

/// The columns that a table has.
pub struct ColumnSet(Vec<Column>);

impl FromIterator<Column> for ColumnSet {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        Self(Vec::from_iter(columns))
    }
}

impl ColumnSet {
    pub fn has(&self, column: Column) -> bool {
        self.0.contains(&column)
    }

    pub fn has_any(&self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| self.has(column))
    }

    pub fn is_placed(&self) -> bool {
        (self.has(Column::Lat) && self.has(Column::Lon)) || self.has(Column::Position)
    }

    pub fn names_a_node(&self) -> bool {
        self.has_any(&[Column::Name, Column::Id, Column::PublicKey])
    }

    pub fn has_reading(&self) -> bool {
        self.has_any(&[Column::Snr, Column::Rssi, Column::Readings])
    }

    pub fn has_setting(&self) -> bool {
        self.0.iter().any(|column| matches!(column, Column::Setting(_)))
    }

    /// Whether a row says enough to add a node, and not only to change one.
    pub fn makes_nodes(&self) -> bool {
        self.is_placed() || (self.has(Column::Name) && self.has_any(&[Column::Role, Column::PublicKey]))
    }

    pub fn fits_any(&self) -> bool {
        Contents::ALL.iter().any(|&contents| self.fits(contents))
    }

    /// Whether it has the columns that such a table needs.
    pub fn fits(&self, contents: Contents) -> bool {
        match contents {
            Contents::Nodes if self.is_placed() => true,
            Contents::Nodes => {
                let changes_nodes = self.names_a_node() && self.has_setting() && !self.has_reading();
                (self.makes_nodes() || changes_nodes) && !self.has_any(&[Column::Lat, Column::Lon])
            }
            Contents::Links => self.has(Column::From) && self.has(Column::To),
            Contents::Messages => self.has(Column::From) && self.has_any(&[Column::AtMillis, Column::AtSeconds]),
            Contents::Samples => self.is_placed() && self.has_reading(),
            Contents::Packets => self.has(Column::Frame) && self.has(Column::Heard),
        }
    }
}

impl Contents {
    /// The columns that such a table cannot do without, in words.
    pub fn needs(self) -> &'static str {
        match self {
            Self::Nodes => "nodes need the columns lat and lon",
            Self::Links => "links need from and to",
            Self::Messages => "messages need at_ms and from",
            Self::Samples => "drive tests need lat, lon, and snr or rssi",
            Self::Packets => "packets need raw_hex and first_seen",
        }
    }

    pub fn uses(self, column: Column) -> bool {
        use Column::*;
        let is_place = matches!(column, Lat | Lon | Position);
        let is_name = matches!(column, Id | Name | PublicKey);
        match self {
            Self::Nodes => {
                is_place
                    || is_name
                    || matches!(column, Heard | Role | Profile | Planned | Weight | Setting(_) | LinkSetting(_))
            }
            Self::Samples => {
                is_place || is_name || matches!(column, From | Path | Readings | Snr | Rssi | HopStart | HopLimit)
            }
            Self::Packets => matches!(column, Frame | Heard | Observer | Snr),
            Self::Links => matches!(column, From | To | Snr | Count),
            Self::Messages => matches!(column, From | To | AtMillis | AtSeconds | PayloadBytes | Text | Region),
        }
    }
}
