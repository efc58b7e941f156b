//! Rows for spreadsheets, in which text stays text.

use crate::text::looks_like_formula;
use rust_xlsxwriter::{Format, Workbook};

use super::Encoded;

/// On one line. XML cannot hold control characters, and in CSV a line break can start what looks like a row.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// One cell of a spreadsheet.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    Number(f64),
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => formatter.write_str(text),
            Self::Number(number) => write!(formatter, "{number}"),
        }
    }
}

/// With a byte-order mark, without which Excel takes UTF-8 for its own code page.
pub fn delimited(separator: u8, headers: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Encoded {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer("\u{feff}".as_bytes().to_vec());
    writer.write_record(headers)?;
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| match cell {
            Cell::Text(text) if looks_like_formula(&text) => format!("'{}", printable(&text)),
            Cell::Text(text) => printable(&text),
            other => other.to_string(),
        }))?;
    }
    Ok(writer.into_inner()?)
}

/// Each sheet is its name, its headers and its rows.
pub fn workbook<'a>(sheets: impl IntoIterator<Item = (&'a str, &'a [&'a str], Vec<Vec<Cell>>)>) -> Encoded {
    let mut workbook = Workbook::new();
    for (name, headers, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(name)?;
        sheet
            .write_row_with_format(0, 0, headers.iter().copied(), &Format::new().set_bold())?
            .set_freeze_panes(1, 0)?;
        for (cells, row) in rows.into_iter().zip(1..) {
            for (cell, column) in cells.into_iter().zip(0..) {
                match cell {
                    Cell::Empty => {}
                    Cell::Text(text) => {
                        sheet.write_string(row, column, text)?;
                    }
                    Cell::Number(number) => {
                        sheet.write_number(row, column, number)?;
                    }
                }
            }
        }
        sheet.autofit();
    }
    Ok(workbook.save_to_buffer()?)
}
