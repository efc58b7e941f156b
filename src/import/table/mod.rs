//! Tables as people really save them: any separator, a title above, empty rows in between.

mod delimited;
mod row;

use std::path::{Path, PathBuf};

use csv::StringRecord;
use serde::Serialize;

pub use self::delimited::records;
pub use self::row::Row;
use self::row::is_blank;
use super::columns::{Column, Contents, Heading};
use super::{FILE_LIMIT, ROW_LIMIT};
use crate::error::{Error, Result};
use crate::files::MIB;

const CELL_LIMIT: usize = 16_000_000;
/// Cells further right are not read.
pub const COLUMN_LIMIT: usize = 256;
const HEADER_WITHIN_ROWS: usize = 50;
pub const NO_HEADER: &str =
    "no header row found; nodes need the columns lat and lon, links from and to, and messages at_ms and from";

pub struct Table {
    pub contents: Contents,
    pub warnings: Vec<String>,
    path: PathBuf,
    /// What a row is called where it came from.
    row_noun: &'static str,
    unused: Vec<String>,
    /// With each one's place and its header as written.
    headings: Vec<(usize, String, Heading)>,
    width: usize,
    /// Each row's number, and how many values it has if that is more than the header.
    rows: Vec<(usize, Option<usize>)>,
    /// Those under the headings, row after row.
    cells: StringRecord,
}

/// A table's columns as they were understood.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TablePreview {
    pub file: String,
    pub contents: Contents,
    pub rows: usize,
    pub columns: Vec<ColumnPreview>,
    pub unused: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ColumnPreview {
    pub header: String,
    pub meaning: String,
    /// The first cell that holds anything.
    pub example: String,
}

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

fn contents_of(header: &StringRecord) -> Option<Contents> {
    Contents::of(
        &header.iter().take(COLUMN_LIMIT).filter_map(Heading::parse).map(|heading| heading.column).collect::<Vec<_>>(),
    )
}

impl Table {
    /// From numbered rows, of which an early one must be a header.
    pub fn of_rows(
        mut rows: impl Iterator<Item = (usize, StringRecord)>,
        path: &Path,
        row_noun: &'static str,
    ) -> Result<Option<Self>> {
        let found = rows
            .by_ref()
            .take(HEADER_WITHIN_ROWS)
            .find_map(|(line, header)| Some((line, contents_of(&header)?, header)));
        let Some((header_line, contents, header)) = found else { return Ok(None) };
        let mut table = Self {
            contents,
            warnings: Vec::new(),
            path: path.to_owned(),
            row_noun,
            unused: Vec::new(),
            headings: Vec::new(),
            width: 0,
            rows: Vec::new(),
            cells: StringRecord::new(),
        };
        for (place, written) in header.iter().map(str::trim).enumerate().filter(|(_, written)| !written.is_empty()) {
            table.width = place + 1;
            if place >= COLUMN_LIMIT {
                continue;
            }
            let Some(heading) = Heading::parse(written).filter(|heading| contents.uses(heading.column)) else {
                table.unused.push(written.to_owned());
                continue;
            };
            match table.headings.iter().position(|(.., earlier)| earlier.column == heading.column) {
                None => table.headings.push((place, written.to_owned(), heading)),
                // A list often has both a first and a last time.
                Some(earlier) if heading.column == Column::Heard && written.to_lowercase().contains("last") => {
                    table
                        .unused
                        .push(std::mem::replace(&mut table.headings[earlier], (place, written.to_owned(), heading)).1);
                }
                Some(_) if heading.column == Column::Heard => table.unused.push(written.to_owned()),
                Some(earlier) => {
                    let (place, earlier) = (table.place(header_line), &table.headings[earlier].1);
                    return Err(Error::BadInput(format!(
                        "{place}: the columns \"{earlier}\" and \"{written}\" mean the same; rename or remove one"
                    )));
                }
            }
        }
        if !table.unused.is_empty() {
            table.warnings.push(format!("{}: columns not used: {}", path.display(), table.unused.join(", ")));
        }
        let mut notes = Vec::new();
        for (line, record) in rows.filter(|(_, record)| *record != header) {
            if record.len() == 1 && header.len() > 1 {
                notes.push(line);
            } else if let Some(headings) = table.with_units(&record) {
                table.headings.iter_mut().zip(headings).for_each(|((.., old), new)| *old = new);
            } else {
                table.push(line, &record);
            }
            if table.rows.len() + notes.len() > ROW_LIMIT
                || table.cells.len() > CELL_LIMIT
                || table.cells.as_slice().len() as u64 > FILE_LIMIT
            {
                let limits = format!("{ROW_LIMIT} rows, {CELL_LIMIT} cells and {} MiB of text", FILE_LIMIT / MIB);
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
        Ok(Some(table))
    }

    /// The headings, if `record` comes right under the header and holds nothing but their units.
    fn with_units(&self, record: &StringRecord) -> Option<Vec<Heading>> {
        let with_unit = |(place, written, heading): &(usize, String, Heading)| {
            let unit = record.get(*place).unwrap_or_default().trim().trim_matches(['(', ')', '[', ']', '°']);
            let is_repeated = written.rsplit(['_', ' ']).next().is_some_and(|last| last.eq_ignore_ascii_case(unit));
            if is_blank(unit) || (is_repeated && unit.len() < written.len()) {
                return Some(*heading);
            }
            Heading::parse(&format!("{written} {unit}"))
                .filter(|new| new.column == heading.column && new.unit.is_some())
        };
        self.rows.is_empty().then(|| self.headings.iter().map(with_unit).collect())?
    }

    fn push(&mut self, line: usize, record: &StringRecord) {
        let overflows = record.len() > self.width && record.iter().skip(self.width).any(|cell| !cell.trim().is_empty());
        self.rows.push((line, overflows.then_some(record.len())));
        self.cells.extend(self.headings.iter().map(|(place, ..)| record.get(*place).unwrap_or_default().trim()));
    }

    fn cell(&self, row: usize, heading: usize) -> &str {
        &self.cells[row * self.headings.len() + heading]
    }

    fn place(&self, line: usize) -> String {
        format!("{}, {} {line}", self.path.display(), self.row_noun)
    }

    pub fn preview(&self) -> TablePreview {
        let column = |(index, (_, written, heading)): (usize, &(usize, String, Heading))| ColumnPreview {
            header: written.clone(),
            meaning: format!(
                "{}{}",
                heading.column.meaning(),
                heading.unit.map(|unit| format!(", read as {unit}")).unwrap_or_default()
            ),
            example: (0..self.rows.len())
                .map(|row| self.cell(row, index))
                .find(|cell| !cell.is_empty())
                .unwrap_or_default()
                .chars()
                .take(24)
                .collect(),
        };
        TablePreview {
            file: self.path.display().to_string(),
            contents: self.contents,
            rows: self.rows.len(),
            columns: self.headings.iter().enumerate().map(column).collect(),
            unused: self.unused.clone(),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.headings.iter().map(|(.., heading)| heading.column)
    }

    /// The rows that `read` understands. The others go into `refused`.
    pub fn parse_rows<T>(&self, refused: &mut Vec<Refusal>, read: impl FnMut(&Row<'_>) -> Result<T, String>) -> Vec<T> {
        self.parsed(refused, read).collect()
    }

    /// The same, one at a time.
    pub fn parsed<T>(
        &self,
        refused: &mut Vec<Refusal>,
        mut read: impl FnMut(&Row<'_>) -> Result<T, String>,
    ) -> impl Iterator<Item = T> {
        self.rows.iter().enumerate().filter_map(move |(index, &(line, overflow))| {
            let result = match overflow {
                Some(values) => Err(format!(
                    "{values} values under {} headers; a decimal comma or a comma in a name needs quotes, or another separator",
                    self.width
                )),
                None => read(&Row { table: self, index }),
            };
            result.map_err(|cause| refused.push(Refusal { place: self.place(line), cause })).ok()
        })
    }
}
