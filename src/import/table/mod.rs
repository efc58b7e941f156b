//! Tables as people really save them: any separator, a title above, empty rows in between.
//!
//! A [`RawTable`] is the text. A [`Table`] gives its columns their meanings, from the headers and the user's
//! [`Mapping`], and hands out [`Row`]s.

pub mod delimited;
mod kind;
mod preview;
mod raw;
mod row;

use std::sync::Arc;

use serde::Serialize;

pub use self::delimited::records;
pub use self::kind::Classification;
pub use self::preview::{ColumnPreview, TablePreview};
use self::raw::RawRow;
pub use self::raw::{MAX_COLUMNS, RawTable};
pub use self::row::{Row, RowError};
use self::row::{is_blank, items_of, unquoted};
use super::columns::{Column, ColumnSet, Contents};
use super::headers::{Heading, Rank};
use super::spellings;
use crate::geo::LatLon;
use crate::plan::{Key, Kind, NodeKey};
use crate::units::{DecimalMarks, parse_quantity};

pub const NO_HEADER: &str =
    "no header row found; nodes need the columns lat and lon, links from and to, and messages at_ms and from";
/// So many cells of a column are enough to tell what it holds.
const CELLS_EXAMINED: usize = 200;

/// The user's instructions for one table: what its rows are, and what its headers mean.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    pub contents: Option<Contents>,
    /// Headers, each with its meaning, or with `None` if it is not to be used. A later entry wins.
    pub columns: Vec<(String, Option<Heading>)>,
    /// The node whose signal a drive test measured.
    pub sender: Option<String>,
}

/// A table whose columns have meanings.
#[derive(Clone)]
pub struct Table {
    pub raw: Arc<RawTable>,
    pub mapping: Mapping,
    /// Each with its place in the header. A meaning comes twice only if no row fills both columns, as where
    /// the points of a map word it differently.
    headings: Vec<(usize, Heading)>,
    /// The columns that lost to another of the same meaning.
    duplicates: Vec<(usize, Heading)>,
    /// The rows before this one hold units.
    first_row: usize,
    decimal_marks: DecimalMarks,
}

/// A row that could not be imported.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Refusal {
    /// The file and line.
    pub place: String,
    pub cause: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.place, self.cause)
    }
}

fn is_same_header(first: &str, second: &str) -> bool {
    first.trim().to_lowercase() == second.trim().to_lowercase()
}

impl Table {
    pub fn new(raw: Arc<RawTable>, mapping: Mapping) -> Self {
        let mut table = Self {
            raw,
            mapping,
            headings: Vec::new(),
            duplicates: Vec::new(),
            first_row: 0,
            decimal_marks: DecimalMarks::default(),
        };
        let mut found: Vec<_> =
            (0..table.raw.header.len()).filter_map(|place| Some((place, table.heading_at(place)?))).collect();
        found.sort_by_key(|(_, heading)| heading.rank);
        for (place, heading) in found {
            let is_duplicate =
                table.find(heading.column).is_some_and(|(first, _)| !table.fill_different_rows(first, place));
            let list = if is_duplicate { &mut table.duplicates } else { &mut table.headings };
            list.push((place, heading));
        }
        table.headings.sort_by_key(|(place, _)| *place);
        while let Some(headings) = table.raw.rows.get(table.first_row).and_then(|row| table.with_units(row)) {
            table.headings = headings;
            table.first_row += 1;
        }
        table.decimal_marks = table.find_decimal_marks();
        table
    }

    /// Whether the `second` column has cells, and only in rows where the `first` has none.
    fn fill_different_rows(&self, first: usize, second: usize) -> bool {
        let mut filled = self.raw.rows.iter().filter(|row| !self.raw.cell(row, second).is_empty()).peekable();
        filled.peek().is_some() && filled.all(|row| self.raw.cell(row, first).is_empty())
    }

    fn heading_at(&self, place: usize) -> Option<Heading> {
        let header = &self.raw.header[place];
        if let Some((_, meaning)) = self.mapping.columns.iter().rfind(|(name, _)| is_same_header(name, header)) {
            return meaning.map(|heading| heading.by_hand(header));
        }
        let heading = Heading::parse(header)?;
        (!matches!(heading.rank, Rank::Loose(_)) || self.cells_confirm(place, heading.column)).then_some(heading)
    }

    /// Whether the cells are what a header with other meanings too was taken for.
    fn cells_confirm(&self, place: usize, column: Column) -> bool {
        let mut cells: Vec<_> = self.examined(place).collect();
        match column {
            Column::Position => cells.iter().any(|cell| cell.parse::<LatLon>().is_ok()),
            Column::Snr | Column::Rssi => {
                cells.is_empty() || cells.iter().any(|cell| spellings::starts_with_number(cell))
            }
            Column::Path => cells.iter().flat_map(|cell| items_of(cell)).any(|hash| hex::decode(hash).is_ok()),
            Column::Readings => {
                let mut items = cells.iter().flat_map(|cell| items_of(cell)).peekable();
                let is_empty = items.peek().is_none();
                (is_empty || items.any(|item| spellings::reading(item).is_some()))
                    && !self.raw.columns().has(Column::Name)
            }
            Column::Id => {
                cells.sort_unstable();
                cells.array_windows().all(|[first, second]| first != second)
            }
            _ => true,
        }
    }

    /// The first cells of a column that hold anything.
    fn examined(&self, place: usize) -> impl Iterator<Item = &str> {
        let cells = self.raw.rows[self.first_row..].iter().map(move |row| unquoted(self.raw.cell(row, place)));
        cells.filter(|cell| !is_blank(cell)).take(CELLS_EXAMINED)
    }

    /// The headings, if `row` holds nothing but their units.
    fn with_units(&self, row: &RawRow) -> Option<Vec<(usize, Heading)>> {
        let with_unit = |&(place, heading): &(usize, Heading)| {
            let written = &self.raw.header[place];
            let unit = self.raw.cell(row, place).trim_matches(['(', ')', '[', ']', '°']);
            let is_repeated = written.rsplit(['_', ' ']).next().is_some_and(|last| last.eq_ignore_ascii_case(unit));
            if is_blank(unit) || (is_repeated && unit.len() < written.len()) {
                return Some((place, heading));
            }
            let new = Heading::parse(&format!("{written} {unit}"))?;
            (new.column == heading.column && new.unit.is_some())
                .then_some((place, Heading { unit: new.unit, ..heading }))
        };
        self.headings.iter().map(with_unit).collect::<Option<Vec<_>>>().filter(|headings| !headings.is_empty())
    }

    fn find_decimal_marks(&self) -> DecimalMarks {
        let mut marks = DecimalMarks::default();
        for &(place, heading) in &self.headings {
            let is_angle = matches!(heading.column, Column::Lat | Column::Lon);
            let is_measure = match heading.column {
                Column::Setting(key) => matches!(key.spec().kind, Kind::Number { .. }),
                column => matches!(column, Column::Snr | Column::Rssi | Column::AtSeconds),
            };
            if is_angle {
                for cell in self.examined(place) {
                    marks.observe_ungrouped(cell);
                }
            } else if is_measure {
                for cell in self.examined(place) {
                    marks.observe(cell);
                }
            }
        }
        let comma = self.raw.expects_decimal_comma;
        if marks.point || marks.comma { marks } else { DecimalMarks { point: !comma, comma } }
    }

    fn find(&self, column: Column) -> Option<(usize, Heading)> {
        self.headings.iter().copied().find(|(_, heading)| heading.column == column)
    }

    pub fn has(&self, column: Column) -> bool {
        self.find(column).is_some()
    }

    pub fn has_header(&self, header: &str) -> bool {
        self.raw.header.iter().any(|own| is_same_header(own, header))
    }

    /// The header of `column`, as written.
    pub fn header_of(&self, column: Column) -> Option<&str> {
        self.find(column).map(|(place, _)| &*self.raw.header[place])
    }

    /// Each meaning once.
    pub fn columns(&self) -> impl Iterator<Item = Column> {
        let is_first = |&&(place, heading): &&(usize, Heading)| self.find(heading.column) == Some((place, heading));
        self.headings.iter().filter(is_first).map(|(_, heading)| heading.column)
    }

    pub fn column_set(&self) -> ColumnSet {
        self.columns().collect()
    }

    /// Whether a column that is not taken for readings holds what could be signal strengths in dBm.
    fn may_hide_readings(&self) -> bool {
        let is_open = |&place: &usize| {
            let is_waived = self.mapping.columns.iter().any(|(name, _)| is_same_header(name, &self.raw.header[place]));
            let heading = Heading::parse(&self.raw.header[place]);
            !is_waived && heading.is_none_or(|heading| heading.column == Column::Setting(NodeKey::TxPower))
        };
        // A longitude may lie in the same range, but has more decimals.
        let is_rounded = |dbm: f64| (100.0 * dbm - (100.0 * dbm).round()).abs() < 1e-6;
        let is_strength =
            |cell| parse_quantity(cell, "dBm").is_some_and(|dbm| (-150.0..-25.0).contains(&dbm) && is_rounded(dbm));
        (0..self.raw.header.len())
            .filter(is_open)
            .any(|place| self.examined(place).next().is_some() && self.examined(place).all(is_strength))
    }

    /// The file and the line, for a message.
    pub fn place(&self, line: usize) -> String {
        self.raw.place(line)
    }

    /// Those that hold anything under a heading.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let is_filled = |row: &&RawRow| self.headings.iter().any(|&(place, _)| !self.raw.cell(row, place).is_empty());
        self.raw.rows[self.first_row..].iter().filter(is_filled).map(|raw| Row { table: self, raw })
    }

    /// The rows that `read` understands. The others go into `refused`.
    pub fn parse_rows<T>(
        &self,
        refused: &mut Vec<Refusal>,
        read: impl FnMut(&Row<'_>) -> Result<T, RowError>,
    ) -> Vec<T> {
        self.parsed(refused, read).collect()
    }

    /// The same, one at a time.
    pub fn parsed<T>(
        &self,
        refused: &mut Vec<Refusal>,
        mut read: impl FnMut(&Row<'_>) -> Result<T, RowError>,
    ) -> impl Iterator<Item = T> {
        let width = self.raw.header.len();
        let ends_in_a_list = self.find(Column::Readings).is_some_and(|(place, _)| place + 1 == width);
        self.rows().filter_map(move |row| {
            let result = match self.raw.cells_of(row.raw).len() {
                values if values > width && !ends_in_a_list => Err(format!(
                    "{values} values under {width} headers; a decimal comma or a comma in a name needs quotes, or another separator").into()),
                _ => read(&row),
            };
            if let Err(cause) = &result { refused.push(Refusal { place: self.place(row.line()), cause: cause.to_string() }); } result.ok()
        })
    }
}
