//! Decides what a table's rows are.
//!
//! A list of nodes may have an SNR column, and a drive test a height, so no one column decides. Taking a drive
//! test for nodes would move or add repeaters, so in doubt the user is asked.

use std::collections::HashSet;

use super::{Row, Table};
use crate::import::columns::{Column, Contents};
use crate::import::directory::Directory;
use crate::import::headers::{Rank, words_of};
use crate::plan::Plan;
use crate::units::Metres;

/// A row this close to the node that it names gives that node's own position.
const SAME_SPOT: Metres = Metres(100.0);

/// The kind of rows that a table is judged to hold, or why that is still open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Classification {
    Is(Contents),
    NodesOrSamples,
    /// It lacks the columns of any kind, or of the kind that was chosen.
    Incomplete,
}

impl Table {
    /// As far as the table alone can tell.
    pub fn classification(&self) -> Classification {
        let columns = self.column_set();
        if let Some(chosen) = self.mapping.contents {
            return if columns.fits(chosen) { Classification::Is(chosen) } else { Classification::Incomplete };
        }
        let is_message = columns.has_any(&[Column::PayloadBytes, Column::Text]);
        if columns.fits(Contents::Packets) {
            Classification::Is(Contents::Packets)
        } else if columns.fits(Contents::Samples) && !columns.fits(Contents::Links) {
            let is_log = columns.has_any(&[Column::From, Column::Path, Column::Readings])
                || !columns.names_a_node()
                || self.mapping.sender.is_some()
                || self.mostly_repeats();
            if is_log { Classification::Is(Contents::Samples) } else { Classification::NodesOrSamples }
        } else if columns.fits(Contents::Messages) {
            Classification::Is(Contents::Messages)
        } else if columns.fits(Contents::Links) && (!is_message || columns.is_placed()) {
            Classification::Is(Contents::Links)
        } else if columns.is_placed() && self.may_be_a_log() {
            Classification::NodesOrSamples
        } else if columns.fits(Contents::Nodes) {
            Classification::Is(Contents::Nodes)
        } else {
            Classification::Incomplete
        }
    }

    /// Settles between nodes and samples, where `plan` can: by whom the rows name, and where they are.
    pub fn classification_for(&self, plan: &Plan) -> Classification {
        let classification = self.classification();
        let columns = self.column_set();
        if classification != Classification::NodesOrSamples || !columns.has_reading() {
            return classification;
        }
        let directory = Directory::new(plan);
        let mut known = 0;
        let mut in_place = 0;
        for row in self.rows() {
            let Some(node) = self.names_of(&row).find_map(|name| plan.node(directory.find(name).ok()?)) else {
                continue;
            };
            let apart = node.position.zip(row.position().ok().flatten()).map(|(here, there)| here.distance_to(there));
            known += 1;
            in_place += usize::from(apart.is_some_and(|apart| apart <= SAME_SPOT));
        }
        let is_list = self.name_counts().is_some_and(|(distinct, rows)| distinct == rows);
        let describes_nodes = columns.has(Column::Role) || columns.has_setting();
        // A walk's numbered or timed stops are all different too.
        let may_be_stops = !columns.has_any(&[Column::Name, Column::PublicKey]) || self.is_timed_as_a_log();
        let starts_a_plan = plan.nodes().is_empty() && !may_be_stops;
        if is_list && 2 * in_place > known {
            Classification::Is(Contents::Nodes)
        } else if self.is_worded_as_a_log() || (known > 0 && !describes_nodes) {
            Classification::Is(Contents::Samples)
        } else if is_list && known == 0 && (starts_a_plan || columns.has(Column::Role)) {
            Classification::Is(Contents::Nodes)
        } else {
            Classification::NodesOrSamples
        }
    }

    /// The cells that may name the row's node. An id beside any of the others may only number the row.
    pub fn names_of<'a>(&self, row: &Row<'a>) -> impl Iterator<Item = &'a str> {
        self.name_columns().filter_map(|column| row.known(column))
    }

    pub fn name_columns(&self) -> impl Iterator<Item = Column> {
        let surer = [Column::From, Column::PublicKey, Column::Name];
        let id_counts = self.is_worded_for_repeaters(Column::Id)
            || !surer.into_iter().chain([Column::Path]).any(|column| self.has(column));
        surer.into_iter().chain(id_counts.then_some(Column::Id)).filter(|&column| self.has(column))
    }

    /// How many different nodes the rows name, and how many rows name one.
    fn name_counts(&self) -> Option<(usize, usize)> {
        let names: Vec<_> = self.rows().filter_map(|row| self.names_of(&row).next()).collect();
        (!names.is_empty()).then(|| (HashSet::<&&str>::from_iter(&names).len(), names.len()))
    }

    fn mostly_repeats(&self) -> bool {
        self.name_counts().is_some_and(|(distinct, rows)| 2 * distinct <= rows)
    }

    pub fn is_worded_for_repeaters(&self, column: Column) -> bool {
        self.header_of(column).is_some_and(|header| header.to_lowercase().contains("repeater"))
    }

    /// A list of nodes has no need to say "repeater" of its names, or "rx" of its readings.
    fn is_worded_as_a_log(&self) -> bool {
        let says_received = |column| {
            let words = self.header_of(column).map(words_of).unwrap_or_default();
            words.first().is_some_and(|word| ["rx", "local", "received"].iter().any(|start| word.starts_with(start)))
        };
        [Column::Name, Column::Id].into_iter().any(|column| self.is_worded_for_repeaters(column))
            || [Column::Snr, Column::Rssi, Column::Lat].into_iter().any(says_received)
    }

    /// A list of nodes says "last heard", and a log just gives the time.
    fn is_timed_as_a_log(&self) -> bool {
        self.has(Column::Time)
            || self.header_of(Column::Heard).is_some_and(|header| header.eq_ignore_ascii_case("timestamp"))
    }

    /// For a table with positions and no known readings, which may be under a header that is not understood.
    fn may_be_a_log(&self) -> bool {
        let columns = self.column_set();
        let has_other_columns = self.headings.len() + self.duplicates.len() < self.raw.header.len();
        let is_timed = columns.has_any(&[Column::Heard, Column::Time]);
        let is_track = is_timed && !columns.has_any(&[Column::Name, Column::PublicKey, Column::Role, Column::Id]);
        let hides_readings = !columns.has(Column::Role) && self.may_hide_readings();
        is_track || hides_readings || ((has_other_columns || is_timed) && self.mostly_repeats())
    }

    /// Two headers that both say plainly that they hold the latitude, or the longitude.
    pub fn conflicting_headers(&self) -> Option<[&str; 2]> {
        self.duplicates.iter().find_map(|&(place, duplicate)| {
            let (used, _) = self.find(duplicate.column)?;
            let is_plain = matches!(duplicate.rank, Rank::Usual(_))
                && !matches!(self.find(duplicate.column)?.1.rank, Rank::ByHand);
            let places = [used.min(place), used.max(place)];
            (is_plain && matches!(duplicate.column, Column::Lat | Column::Lon | Column::From | Column::To))
                .then(|| places.map(|place| &*self.raw.header[place]))
        })
    }
}
