//! Delimited text as people really save it: any separator, a title above, empty rows in between.

use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};

use super::columns::{Column, Contents, Heading};
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::units::{parse_number, parse_quantity};

const FILE_LIMIT: u64 = 128 * MIB;
const SEPARATORS: [u8; 4] = *b",;\t|";
const HEADER_WITHIN_ROWS: usize = 50;
const PROBLEMS_SHOWN: usize = 10;

pub struct Table {
    pub contents: Contents,
    pub warnings: Vec<String>,
    path: PathBuf,
    /// With each one's place and its header as written.
    headings: Vec<(usize, String, Heading)>,
    width: usize,
    rows: Vec<(usize, StringRecord)>,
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

/// A cell without the quotes that a space after the separator leaves on it.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"')).unwrap_or(cell)
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, FILE_LIMIT)?.replace("\r\n", "\n").replace('\r', "\n"), path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let opening = &text[..text.floor_char_boundary(MIB as usize)];
        let header_for = |separator| {
            records(opening, separator)
                .take(HEADER_WITHIN_ROWS)
                .find_map(|(line, header)| Some((line, separator, contents_of(&header)?, header)))
        };
        let (header_line, separator, contents, header) = SEPARATORS.into_iter().filter_map(header_for).min_by_key(|found| found.0).ok_or_else(|| {
            let cause = "no header row found; nodes need the columns lat and lon, links from and to, and messages at_ms and from";
            Error::at_line(path, records(opening, b',').next().map_or(1, |(line, _)| line), cause)
        })?;

        let mut table = Self {
            contents,
            warnings: Vec::new(),
            path: path.to_owned(),
            headings: Vec::new(),
            width: 0,
            rows: Vec::new(),
        };
        let mut unused = Vec::new();
        for (place, written) in header.iter().enumerate().filter(|(_, written)| !written.is_empty()) {
            table.width = place + 1;
            let Some(heading) = Heading::parse(written).filter(|heading| contents.uses(heading.column)) else {
                unused.push(written);
                continue;
            };
            if let Some((_, earlier, _)) = table.headings.iter().find(|(.., earlier)| earlier.column == heading.column)
            {
                return Err(Error::at_line(
                    path,
                    header_line,
                    format!("the columns \"{earlier}\" and \"{written}\" mean the same; rename or remove one"),
                ));
            }
            table.headings.push((place, written.to_owned(), heading));
        }
        if !unused.is_empty() {
            table.warnings.push(format!("{}: columns not used: {}", path.display(), unused.join(", ")));
        }

        let mut notes = Vec::new();
        for (line, record) in records(text, separator).filter(|(line, record)| *line > header_line && *record != header)
        {
            if record.iter().any(|cell| {
                cell.lines()
                    .skip(1)
                    .any(|inner| inner.bytes().filter(|&byte| byte == separator).count() + 1 >= table.width)
            }) {
                return Err(Error::at_line(
                    path,
                    line,
                    "a quotation mark opens here and swallows the rows that follow",
                ));
            }
            if record.len() == 1 { notes.push(line) } else { table.rows.push((line, record)) }
        }
        if let Some(first) = notes.first() {
            let more = if notes.len() > 1 { format!(", like {} more", notes.len() - 1) } else { String::new() };
            table
                .warnings
                .push(format!("{}, line {first}: has no separator and was skipped as a note{more}", path.display()));
        }
        if table.rows.is_empty() {
            table.warnings.push(format!("{}: no rows under the header", path.display()));
        }
        Ok(table)
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.headings.iter().map(|(.., heading)| heading.column)
    }

    /// Every row as `read` understands it, or the first few rows that it does not.
    pub fn parse_rows<T>(&self, mut read: impl FnMut(&Row<'_>) -> Result<T, String>) -> Result<Vec<T>> {
        let (mut parsed, mut problems, mut refused) = (Vec::new(), Vec::new(), 0);
        for (line, cells) in &self.rows {
            let result = if cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
                Err(format!(
                    "{} values under {} headers; a decimal comma or a comma in a name needs quotes, or another separator",
                    cells.len(),
                    self.width
                ))
            } else {
                read(&Row { table: self, cells })
            };
            match result {
                Ok(value) => parsed.push(value),
                Err(cause) if refused < PROBLEMS_SHOWN => {
                    refused += 1;
                    problems.push(Error::at_line(&self.path, *line, cause).to_string());
                }
                Err(_) => refused += 1,
            }
        }
        problems.extend((refused > PROBLEMS_SHOWN).then(|| format!("and {} more rows", refused - PROBLEMS_SHOWN)));
        if problems.is_empty() { Ok(parsed) } else { Err(Error::BadInput(problems.join("\n"))) }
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
