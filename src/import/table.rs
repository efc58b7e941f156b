//! Tables as people really save them: any separator, a title above, empty rows in between.

use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};
use jiff::Timestamp;
use serde::Serialize;

use super::columns::{Column, Contents, Heading};
use crate::error::{Error, Result};
use crate::files::MIB;
use crate::geo::{Axis, LatLon, parse_angle};
use crate::units::{parse_number, parse_quantity, parse_time};

const SEPARATORS: [u8; 4] = *b",;\t|";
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
    rows: Vec<(usize, StringRecord)>,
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

pub struct Row<'a> {
    table: &'a Table,
    cells: &'a StringRecord,
}

/// The rows that hold anything, each with its line number.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let numbered = reader.into_records().flatten().map(move |record| {
        // A record's position is where reading began, before any blank lines.
        let (line, offset) =
            record.position().map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
        (line + text.as_bytes()[offset..].iter().take_while(|&&byte| byte == b'\n').count(), record)
    });
    numbered.filter(|(_, record)| record.iter().any(|cell| !cell.is_empty()))
}

fn contents_of(header: &StringRecord) -> Option<Contents> {
    Contents::of(&header.iter().filter_map(Heading::parse).map(|heading| heading.column).collect::<Vec<_>>())
}

/// A cell without the quotes that a space after the separator leaves on it, or the mark that keeps a spreadsheet from taking it for a formula.
fn unquoted(cell: &str) -> &str {
    let cell = cell.strip_prefix('\'').filter(|rest| rest.starts_with(crate::export::FORMULA_STARTS)).unwrap_or(cell);
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"')).unwrap_or(cell)
}

impl Table {
    pub fn of_text(text: &str, path: &Path) -> Result<Self> {
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let opening = &text[..text.floor_char_boundary(MIB as usize)];
        let header_for = |separator| {
            let (line, header) = records(opening, separator)
                .take(HEADER_WITHIN_ROWS)
                .find(|(_, header)| contents_of(header).is_some())?;
            Some((line, std::cmp::Reverse(header.len()), separator))
        };
        let no_header = || Error::at_line(path, records(opening, b',').next().map_or(1, |(line, _)| line), NO_HEADER);
        let (.., separator) = SEPARATORS.into_iter().filter_map(header_for).min().ok_or_else(no_header)?;
        let table = Self::of_rows(records(text, separator), path, "line")?.ok_or_else(no_header)?;
        let is_row = |inner: &str| inner.bytes().filter(|&byte| byte == separator).count() + 1 >= table.width;
        match records(text, separator)
            .filter(|_| text.contains('"'))
            .find(|(_, record)| record.iter().any(|cell| cell.lines().skip(1).any(is_row)))
        {
            Some((line, _)) => {
                Err(Error::at_line(path, line, "a quotation mark opens here and swallows the rows that follow"))
            }
            None => Ok(table),
        }
    }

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
        };
        for (place, written) in header.iter().enumerate().filter(|(_, written)| !written.is_empty()) {
            table.width = place + 1;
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
            if record.len() == 1 && header.len() > 1 { notes.push(line) } else { table.rows.push((line, record)) }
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

    fn place(&self, line: usize) -> String {
        format!("{}, {} {line}", self.path.display(), self.row_noun)
    }

    pub fn preview(&self) -> TablePreview {
        let column = |(place, written, heading): &(usize, String, Heading)| ColumnPreview {
            header: written.clone(),
            meaning: format!(
                "{}{}",
                heading.column.meaning(),
                heading.unit.map(|unit| format!(", read as {unit}")).unwrap_or_default()
            ),
            example: self
                .rows
                .iter()
                .filter_map(|(_, cells)| cells.get(*place))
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
            columns: self.headings.iter().map(column).collect(),
            unused: self.unused.clone(),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.headings.iter().map(|(.., heading)| heading.column)
    }

    /// The rows that `read` understands. The others go into `refused`.
    pub fn parse_rows<T>(
        &self,
        refused: &mut Vec<Refusal>,
        mut read: impl FnMut(&Row<'_>) -> Result<T, String>,
    ) -> Vec<T> {
        let parse = |(line, cells): &(usize, StringRecord)| {
            let result = if cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
                Err(format!(
                    "{} values under {} headers; a decimal comma or a comma in a name needs quotes, or another separator",
                    cells.len(),
                    self.width
                ))
            } else {
                read(&Row { table: self, cells })
            };
            result.map_err(|cause| refused.push(Refusal { place: self.place(*line), cause })).ok()
        };
        self.rows.iter().filter_map(parse).collect()
    }
}

impl Row<'_> {
    fn find(&self, column: Column) -> Option<(&str, &str, &Heading)> {
        let (place, written, heading) = self.table.headings.iter().find(|(.., heading)| heading.column == column)?;
        Some((self.cells.get(*place).map(unquoted).filter(|cell| !cell.is_empty())?, written, heading))
    }

    pub fn text(&self, column: Column) -> Option<&str> {
        self.find(column).map(|(cell, ..)| cell)
    }

    /// Like [`Self::text`], but the usual marks for "not known" count as empty too.
    pub fn known(&self, column: Column) -> Option<&str> {
        self.text(column).filter(|cell| {
            !["-", "–", "—", "?", "na", "n/a", "#n/a", "null", "unknown"]
                .iter()
                .any(|mark| cell.eq_ignore_ascii_case(mark))
        })
    }

    pub fn required(&self, column: Column, name: &str) -> Result<&str, String> {
        self.text(column).ok_or_else(|| format!("\"{name}\" is empty"))
    }

    /// The cell, with its header's unit after it if it is a bare number.
    pub fn with_unit(&self, column: Column) -> Option<String> {
        let (cell, (.., heading)) = (self.known(column)?, self.find(column)?);
        let unit = heading.unit.filter(|unit| parse_number(cell).is_some() && !unit.starts_with("deg"));
        Some(unit.map_or_else(|| cell.to_owned(), |unit| format!("{cell} {unit}")))
    }

    pub fn number(&self, column: Column, unit: &str) -> Result<Option<f64>, String> {
        let (Some(cell), Some((_, written, _))) = (self.known(column), self.find(column)) else { return Ok(None) };
        parse_quantity(cell, unit).map(Some).ok_or_else(|| format!("{written} \"{cell}\" is not a number"))
    }

    /// `None` for the placeholders that radios without a fix report.
    pub fn position(&self) -> Result<Option<LatLon>, String> {
        let angle =
            |text: &str, axis, name| parse_angle(text, axis).ok_or_else(|| format!("\"{text}\" is not a {name}"));
        let position = match (self.known(Column::Lat), self.known(Column::Lon)) {
            (None, None) => self.known(Column::Position).map(str::parse).transpose()?,
            (Some(lat), Some(lon)) => {
                Some(LatLon::new(angle(lat, Axis::Latitude, "latitude")?, angle(lon, Axis::Longitude, "longitude")?)?)
            }
            _ => return Err("a position needs both latitude and longitude".into()),
        };
        Ok(position.filter(|position| !position.is_placeholder()))
    }

    pub fn time(&self) -> Result<Option<Timestamp>, String> {
        self.known(Column::Heard).map(parse_time).transpose()
    }

    /// A count, perhaps with its thousands grouped.
    pub fn whole(&self, column: Column) -> Result<Option<u32>, String> {
        let (Some(cell), Some((_, written, _))) = (self.known(column), self.find(column)) else { return Ok(None) };
        let groups: Vec<&str> = cell.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
        let is_grouped = groups.len() > 1
            && (1..=3).contains(&groups[0].len())
            && !cell.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        if is_grouped && groups.len() == 2 && cell.contains([',', '.']) {
            return Err(format!("{written} \"{cell}\" could be thousands or a decimal; write it without a separator"));
        }
        let number = parse_number(&if is_grouped { groups.concat() } else { cell.to_owned() });
        let whole = number.filter(|number| number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(number));
        whole
            .map(|number| Some(number as u32))
            .ok_or_else(|| format!("{written} \"{cell}\" is not a whole number of 0 or more"))
    }
}
