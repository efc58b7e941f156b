//! CSV and its relatives, whose separator is the one that gives a header.

use std::cmp::Reverse;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};

use super::{CELL_LIMIT, HEADER_WITHIN_ROWS, NO_HEADER, Table, contents_of};
use crate::error::{Error, Result};
use crate::files::{self, MIB};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The rows that hold anything, each with its line number. Lines end in `\n`, and cells are not trimmed.
pub fn records(text: &str, separator: u8) -> Result<impl Iterator<Item = (usize, StringRecord)>, String> {
    files::limit_parts(text, &[separator], CELL_LIMIT, "cells")?;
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

impl Table {
    /// Lines end in `\n`.
    pub fn of_text(text: &str, path: &Path) -> Result<Self> {
        let opening =
            |separator| records(&text[..text.floor_char_boundary(MIB as usize)], separator).into_iter().flatten();
        let header_for = |separator| {
            let (line, header) =
                opening(separator).take(HEADER_WITHIN_ROWS).find(|(_, header)| contents_of(header).is_some())?;
            Some((line, Reverse(header.len()), separator))
        };
        let no_header = || Error::at_line(path, opening(b',').next().map_or(1, |(line, _)| line), NO_HEADER);
        let (.., separator) = SEPARATORS.into_iter().filter_map(header_for).min().ok_or_else(no_header)?;
        let rows = || records(text, separator).map_err(|cause| Error::in_file(path, cause));
        let table = Self::of_rows(rows()?, path, "line")?.ok_or_else(no_header)?;
        let is_row = |inner: &str| inner.bytes().filter(|&byte| byte == separator).count() + 1 >= table.width;
        let swallows = |record: &StringRecord| record.iter().any(|cell| cell.trim().lines().skip(1).any(is_row));
        if text.contains('"')
            && let Some((line, _)) = rows()?.find(|(_, record)| swallows(record))
        {
            return Err(Error::at_line(path, line, "a quotation mark opens here and swallows the rows that follow"));
        }
        Ok(table)
    }
}
