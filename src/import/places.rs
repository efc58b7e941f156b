//! Lists for siting: permitted sites, and places to cover. They are read as tables of nodes are.

use std::path::Path;
use std::sync::Arc;

use super::columns::{Column, Contents};
use super::table::{Classification, Mapping, Row, RowError, Table};
use super::{ImportReport, formats};
use crate::error::{Error, Result};
use crate::geo::{MAX_PLACES, MAX_WEIGHT, Place};
use crate::plan::{Key, NodeKey, Value};
use crate::units::Metres;

fn parse(row: &Row<'_>) -> Result<Place, RowError> {
    row.check_grouping(Column::Setting(NodeKey::Height), |text| NodeKey::Height.spec().parse(text).is_ok())?;
    let height =
        row.with_unit(Column::Setting(NodeKey::Height)).map(|text| NodeKey::Height.spec().parse(&text)).transpose()?;
    let weight = row.amount(Column::Weight)?.unwrap_or(1.0);
    if !(0.0..=MAX_WEIGHT).contains(&weight) {
        return Err(format!("a weight must be from 0 to {MAX_WEIGHT:e}, not {weight}").into());
    }
    Ok(Place {
        name: row.name(Column::Name).or(row.name(Column::Id)).unwrap_or_default(),
        position: row.position()?.ok_or("the row has no position")?,
        height: if let Some(Value::Number(metres)) = height { Some(Metres(metres)) } else { None },
        weight,
    })
}

/// From any file of points that nodes could be imported from, with its warnings.
pub fn read_places(path: &Path) -> Result<(Vec<Place>, Vec<String>)> {
    let mut tables = Vec::new();
    let mut report = ImportReport::default();
    formats::read(path, &mut tables, &mut Vec::new())?;
    let tables = tables.into_iter().map(|raw| Table::new(Arc::new(raw), Mapping::default()));
    let tables: Vec<_> = tables.filter(|table| table.column_set().is_placed()).collect();
    let classification = Classification::Is(Contents::Nodes);
    if let Some(question) = tables.iter().find_map(|table| table.question(classification)) {
        return Err(Error::BadInput(format!("{}: {}", question.place, question.cause)));
    }
    let places: Vec<_> = tables.iter().flat_map(|table| table.parse_rows(&mut report.refused, parse)).collect();
    report.check()?;
    match places.len() {
        0 => Err(Error::in_file(path, "it lists no places; give points, or rows under the headers lat and lon")),
        1..=MAX_PLACES => Ok((places, tables.iter().flat_map(|table| table.warnings(classification)).collect())),
        count => Err(Error::in_file(path, format_args!("it lists {count} places, and the limit is {MAX_PLACES}"))),
    }
}
