//! A table's text, before anything is made of it.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use crate::error::{Error, Result};
use crate::files::MIB;
use crate::import::columns::{Column, ColumnSet};
use crate::import::headers::Heading;
use crate::import::{MAX_FILE_BYTES, MAX_ROWS};
use crate::units::parse_number;

pub const MAX_CELLS: usize = 16_000_000;
/// Cells further right are not read.
pub const MAX_COLUMNS: usize = 256;
pub const HEADER_WITHIN_ROWS: usize = 50;

/// A header and the rows under it, as they were written.
pub struct RawTable {
    pub path: PathBuf,
    pub warnings: Vec<String>,
    /// Whether its form suggests decimal commas, where its numbers do not tell.
    pub expects_decimal_comma: bool,
    pub(super) header: Vec<String>,
    pub(super) header_line: usize,
    pub(super) rows: Vec<RawRow>,
    /// What a row is called where it came from.
    row_noun: &'static str,
    /// Row after row, without the empty ones at the end of each.
    cells: StringRecord,
}

/// One row of a [`RawTable`]: its line in the file, and where its cells are.
pub(super) struct RawRow {
    pub line: usize,
    cells: Range<usize>,
}

/// How much a row looks like a header. The greatest is the likeliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HeaderScore {
    /// All words, so that the user can say what they mean.
    Words { understood: usize, width: usize },
    /// It has all the columns of some kind of table. The first such row is the header.
    Complete,
}

fn score(record: &StringRecord) -> Option<HeaderScore> {
    let cells: Vec<_> = record.iter().take(MAX_COLUMNS).map(str::trim).filter(|cell| !cell.is_empty()).collect();
    let columns: Vec<_> = cells.iter().filter_map(|cell| Heading::parse(cell)).map(|heading| heading.column).collect();
    let understood = columns.len();
    let columns = ColumnSet::from_iter(columns);
    // A title such as "Location" is no header, though it names a column.
    if (cells.len() > 1 || record.len() == 1) && columns.fits_any() {
        return Some(HeaderScore::Complete);
    }
    let is_words = cells.len() > 1 && cells.iter().all(|cell| parse_number(cell).is_none());
    is_words.then_some(HeaderScore::Words { understood, width: cells.len() })
}

/// The place of the header among the `opening` rows.
pub(super) fn find_header(opening: &[(usize, StringRecord)]) -> Option<(usize, HeaderScore)> {
    let is_lone = |record: &StringRecord| record.len() == 1 && opening.iter().any(|(_, other)| other.len() > 2);
    let candidates = opening.iter().enumerate().filter(|(_, (_, record))| !is_lone(record));
    let scored = candidates.filter_map(|(place, (_, record))| Some((place, score(record)?)));
    scored.min_by_key(|&(place, score)| (Reverse(score), place))
}

impl RawTable {
    /// From numbered rows. `None` if no early one could be a header.
    pub fn of_rows(
        mut rows: impl Iterator<Item = (usize, StringRecord)>,
        path: &Path,
        row_noun: &'static str,
    ) -> Result<Option<Self>> {
        let mut opening: Vec<_> = rows.by_ref().take(HEADER_WITHIN_ROWS).collect();
        let Some((place, _)) = find_header(&opening) else { return Ok(None) };
        let body = opening.split_off(place + 1);
        Self::under_header(&opening[place], body.into_iter().chain(rows), path, row_noun).map(Some)
    }

    /// From a numbered header and the numbered rows under it.
    pub fn under_header(
        (header_line, header): &(usize, StringRecord),
        rows: impl Iterator<Item = (usize, StringRecord)>,
        path: &Path,
        row_noun: &'static str,
    ) -> Result<Self> {
        let mut table = Self {
            path: path.to_owned(),
            warnings: Vec::new(),
            expects_decimal_comma: false,
            header: filled_cells(header).map(str::to_owned).collect(),
            header_line: *header_line,
            rows: Vec::new(),
            row_noun,
            cells: StringRecord::new(),
        };
        let mut notes = Vec::new();
        for (line, record) in rows.filter(|(_, record)| record != header) {
            if record.len() == 1 && header.len() > 1 {
                notes.push(line);
            } else {
                let start = table.cells.len();
                table.cells.extend(filled_cells(&record));
                table.rows.push(RawRow { line, cells: start..table.cells.len() });
            }
            if table.rows.len() + notes.len() > MAX_ROWS
                || table.cells.len() > MAX_CELLS
                || table.cells.as_slice().len() as u64 > MAX_FILE_BYTES
            {
                let limits = format!("{MAX_ROWS} rows, {MAX_CELLS} cells and {} MiB of text", MAX_FILE_BYTES / MIB);
                return Err(Error::BadInput(format!("{}: a table has at most {limits}", table.place(line))));
            }
        }
        if let Some(&first) = notes.first() {
            let more = if notes.len() > 1 { format!(", like {} more", notes.len() - 1) } else { String::new() };
            table.warnings.push(format!("{}: has one cell and was skipped as a note{more}", table.place(first)));
        }
        if table.rows.is_empty() {
            table.warnings.push(format!("{}: no rows under the header", path.display()));
        }
        Ok(table)
    }

    /// The columns that its headers name.
    pub fn columns(&self) -> ColumnSet {
        self.header.iter().filter_map(|header| Heading::parse(header)).map(|heading| heading.column).collect()
    }

    /// Whether any row has a latitude other than zero.
    pub fn has_positions(&self) -> bool {
        let is_latitude = |header: &String| Heading::parse(header).is_some_and(|heading| heading.column == Column::Lat);
        let Some(place) = self.header.iter().position(is_latitude) else { return false };
        self.rows.iter().any(|row| parse_number(self.cell(row, place)).is_some_and(|lat| lat != 0.0))
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn cell(&self, row: &RawRow, place: usize) -> &str {
        row.cells.clone().nth(place).map_or("", |index| &self.cells[index])
    }

    pub(super) fn cells_of(&self, row: &RawRow) -> impl ExactSizeIterator<Item = &str> {
        row.cells.clone().map(|index| &self.cells[index])
    }

    /// The file and the line, for a message.
    pub(super) fn place(&self, line: usize) -> String {
        format!("{}, {} {line}", self.path.display(), self.row_noun)
    }
}

/// Trimmed, up to the last that holds anything.
fn filled_cells(record: &StringRecord) -> impl Iterator<Item = &str> {
    let last = (0..record.len().min(MAX_COLUMNS)).rfind(|&place| !record[place].trim().is_empty());
    record.iter().take(last.map_or(0, |last| last + 1)).map(str::trim)
}
