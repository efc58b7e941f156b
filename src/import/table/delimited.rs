//! CSV and its relatives, whose separator is the one that gives a header.

use std::cmp::Reverse;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};

use super::NO_HEADER;
use super::raw::{HEADER_WITHIN_ROWS, MAX_CELLS, RawTable, find_header};
use crate::error::{Error, Result};
use crate::files::{self, MIB, TooManyParts};

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_LOGS: usize = 1000;

/// The rows that hold anything, each with its line number. Lines end in `\n`, and cells are not trimmed.
pub fn records(text: &str, separator: u8) -> Result<impl Iterator<Item = (usize, StringRecord)>, TooManyParts> {
    files::limit_parts(text, &[separator], MAX_CELLS, "cells")?;
    let reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let numbered = reader.into_records().flatten().map(move |record| {
        // A record's position is where reading began, before any blank lines.
        let (line, offset) =
            record.position().map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
        (line + text.as_bytes()[offset..].iter().take_while(|&&byte| byte == b'\n').count(), record)
    });
    Ok(numbered.filter(|(_, record)| !record.as_slice().trim().is_empty()))
}

/// MeshMapper puts several logs in one file, each under a line like `--- RX Log ---`.
fn starts_a_log(line: &str) -> bool {
    let title = line.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c));
    title.starts_with("--- ") && title.ends_with(" Log ---")
}

/// The tables of `text`, whose lines end in `\n`.
pub fn read(text: &str, path: &Path) -> Result<Vec<RawTable>> {
    let mut tables = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut lines_before = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if starts_a_log(line) {
            // What comes before the first log is a title.
            if start > 0 {
                tables.push(read_one(&text[start..end], lines_before, path)?);
            }
            if tables.len() == MAX_LOGS {
                return Err(Error::at_line(path, index + 1, format_args!("a file holds at most {MAX_LOGS} logs")));
            }
            start = end + line.len();
            lines_before = index + 1;
        }
        end += line.len();
    }
    tables.push(read_one(&text[start..], lines_before, path)?);
    Ok(tables)
}

fn read_one(text: &str, lines_before: usize, path: &Path) -> Result<RawTable> {
    let numbered = |text, separator| {
        records(text, separator).map(|rows| rows.map(move |(line, record)| (lines_before + line, record)))
    };
    let opening = |separator| -> Vec<_> {
        let start = &text[..text.floor_char_boundary(MIB as usize)];
        numbered(start, separator).into_iter().flatten().take(HEADER_WITHIN_ROWS).collect()
    };
    let header_for = |separator| {
        let rows = opening(separator);
        let (place, score) = find_header(&rows)?;
        let (line, header) = &rows[place];
        Some((Reverse(score), *line, Reverse(header.len()), separator))
    };
    let no_header = || Error::at_line(path, opening(b',').first().map_or(lines_before + 1, |row| row.0), NO_HEADER);
    let (.., separator) = SEPARATORS.into_iter().filter_map(header_for).min().ok_or_else(no_header)?;
    let rows = || numbered(text, separator).map_err(|cause| Error::in_file(path, cause));
    let mut table = RawTable::of_rows(rows()?, path, "line")?.ok_or_else(no_header)?;
    table.expects_decimal_comma = separator == b';';
    let is_row = |inner: &str| inner.bytes().filter(|&byte| byte == separator).count() + 1 >= table.header.len();
    let swallows = |record: &StringRecord| record.iter().any(|cell| cell.trim().lines().skip(1).any(is_row));
    if text.contains('"')
        && let Some((line, _)) = rows()?.find(|(_, record)| swallows(record))
    {
        return Err(Error::at_line(path, line, "a quotation mark opens here and swallows the rows that follow"));
    }
    Ok(table)
}
