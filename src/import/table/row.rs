//! A row's cells as names, numbers, positions and times.

use jiff::Timestamp;

use super::Table;
use super::raw::RawRow;
use crate::error::message_error;
use crate::geo::{Axis, LatLon, PositionError, parse_angle};
use crate::import::columns::Column;
use crate::import::directory::LookupError;
use crate::import::headers::Heading;
use crate::meshcore::KeyError;
use crate::meshcore::wire::FrameError;
use crate::plan::{RuleError, ValueError, tidy_name};
use crate::text::looks_like_formula;
use crate::units::{TimeError, parse_quantity, parse_time, without_lone_comma};

message_error! {
    /// Why a row of a table, or one of its cells, cannot be used.
    pub struct RowError from FrameError, KeyError, LookupError, PositionError, RuleError, TimeError, ValueError;
}

/// One row of a [`Table`], whose cells are asked for by their meaning.
pub struct Row<'a> {
    pub(super) table: &'a Table,
    pub(super) raw: &'a RawRow,
}

/// A cell without the quotes that a space after the separator leaves on it, and without the mark that keeps a
/// spreadsheet from taking it for a formula.
pub(super) fn unquoted(cell: &str) -> &str {
    let cell = cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell);
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"')).unwrap_or(cell)
}

/// Empty, or one of the usual marks for "not known".
pub(super) fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—", "?", "na", "n/a", "#n/a", "null", "unknown"].iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

fn could_be_thousands(header: &str, cell: &str) -> RowError {
    format!("{header} \"{cell}\" could be thousands or a decimal; write it without a separator").into()
}

pub(super) fn items_of(list: &str) -> impl Iterator<Item = &str> {
    let items = list.split([',', ';', '|', '>', '→', ' ']);
    items.filter(|item| !is_blank(item) && !item.eq_ignore_ascii_case("none"))
}

impl<'a> Row<'a> {
    fn find(&self, column: Column) -> Option<(&'a str, &'a str, Heading)> {
        let table = self.table;
        table.headings.iter().filter(|(_, heading)| heading.column == column).find_map(|&(place, heading)| {
            let cell = unquoted(table.raw.cell(self.raw, place));
            (!cell.is_empty()).then_some((cell, &*table.raw.header[place], heading))
        })
    }

    pub fn line(&self) -> usize {
        self.raw.line
    }

    /// The items of a list in one cell. In the last column it may run on without quotes.
    pub fn list(&self, column: Column) -> Vec<&'a str> {
        let Some((place, _)) = self.table.find(column) else { return Vec::new() };
        let width = if place + 1 == self.table.raw.header.len() { usize::MAX } else { 1 };
        self.table.raw.cells_of(self.raw).skip(place).take(width).flat_map(items_of).collect()
    }

    pub fn name(&self, column: Column) -> Option<String> {
        Some(tidy_name(self.text(column)?).into_owned()).filter(|name| !name.is_empty())
    }

    pub fn text(&self, column: Column) -> Option<&'a str> {
        self.find(column).map(|(cell, ..)| cell)
    }

    /// Like [`Self::text`], but a [blank](is_blank) cell counts as empty too.
    pub fn known(&self, column: Column) -> Option<&'a str> {
        self.text(column).filter(|cell| !is_blank(cell))
    }

    pub fn required(&self, column: Column, name: &str) -> Result<&str, RowError> {
        self.text(column).ok_or_else(|| format!("\"{name}\" is empty").into())
    }

    /// The cell, with its header's unit after it if it is a bare number.
    pub fn with_unit(&self, column: Column) -> Option<String> {
        let cell = self.known(column)?;
        let (.., heading) = self.find(column)?;
        let unit = heading.unit.filter(|unit| parse_quantity(cell, "").is_some() && !unit.starts_with("deg"));
        Some(unit.map_or_else(|| cell.to_owned(), |unit| format!("{cell} {unit}")))
    }

    /// Refuses a number like 1.200 where the file also has the other decimal mark, if it `fits` as thousands.
    pub fn check_grouping(&self, column: Column, fits: impl Fn(&str) -> bool) -> Result<(), RowError> {
        let (Some(text), Some((cell, written, _))) = (self.with_unit(column), self.find(column)) else { return Ok(()) };
        match self.table.decimal_marks.as_thousands(&text) {
            Some(thousands) if fits(&thousands) => Err(could_be_thousands(written, cell)),
            _ => Ok(()),
        }
    }

    pub fn number(&self, column: Column, unit: &str) -> Result<Option<f64>, RowError> {
        let (Some(cell), Some((_, written, _))) = (self.known(column), self.find(column)) else { return Ok(None) };
        parse_quantity(cell, unit).map(Some).ok_or_else(|| format!("{written} \"{cell}\" is not a number").into())
    }

    /// `None` for the placeholders that radios without a fix report.
    pub fn position(&self) -> Result<Option<LatLon>, RowError> {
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

    /// A number that may run to thousands: "12,500" people are not twelve and a half.
    pub fn amount(&self, column: Column) -> Result<Option<f64>, RowError> {
        match self.find(column) {
            Some((cell, written, _)) if without_lone_comma(&cell.replace('.', ",")).is_some() => {
                Err(could_be_thousands(written, cell))
            }
            _ => self.number(column, ""),
        }
    }

    pub fn whole(&self, column: Column) -> Result<Option<u32>, RowError> {
        let (Some(number), Some((cell, written, _))) = (self.amount(column)?, self.find(column)) else {
            return Ok(None);
        };
        let is_whole = number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&number);
        is_whole
            .then_some(Some(number as u32))
            .ok_or_else(|| format!("{written} \"{cell}\" is not a whole number of 0 or more").into())
    }

    pub fn time(&self) -> Result<Option<Timestamp>, RowError> {
        Ok(self.known(Column::Heard).map(parse_time).transpose()?)
    }
}
