//! Points, lines and polygons from KML, GPX and GeoJSON. Their properties are read as a table's columns are.

use std::collections::HashMap;
use std::path::Path;

use csv::StringRecord;

use super::descriptions;
use crate::error::{Error, Result, message_error};
use crate::geo::{LatLon, PositionError};
use crate::import::columns::{Column, Contents};
use crate::import::headers::Heading;
use crate::import::table::{MAX_COLUMNS, RawTable};

message_error! {
    /// Why a point, a line or a polygon of a map file cannot be used.
    pub struct GeometryError from PositionError;
}

/// The properties of a map feature, each as a name and a value.
pub type Properties = Vec<(String, String)>;

/// The points, lines and polygons of a map file.
#[derive(Default)]
pub struct Features {
    /// Each with its number in the file.
    points: Vec<(usize, Properties)>,
    /// Only those that name a sender and a listener are of use.
    pub lines: Vec<(usize, Properties)>,
    pub polygons: Vec<Vec<Vec<LatLon>>>,
    pub warnings: Vec<String>,
    /// How many features have been numbered.
    pub count: usize,
}

/// Longitude first, as both KML and GeoJSON have it.
pub fn position_of(numbers: &[f64]) -> Result<LatLon, GeometryError> {
    match numbers {
        [lon, lat, ..] => Ok(LatLon::new(*lat, *lon)?),
        _ => Err("a position needs a longitude and a latitude".into()),
    }
}

pub fn column_of(name: &str) -> Option<Column> {
    Heading::parse(name).map(|heading| heading.column)
}

pub fn has_column(properties: &Properties, column: Column) -> bool {
    properties.iter().any(|(name, _)| column_of(name) == Some(column))
}

/// A table with a column for each name that the numbered `rows` use.
pub fn table_of(rows: Vec<(usize, Properties)>, path: &Path, row_noun: &'static str) -> Result<RawTable> {
    let mut header = StringRecord::new();
    let mut places = HashMap::new();
    for (name, _) in rows.iter().flat_map(|(_, properties)| properties) {
        if header.len() < MAX_COLUMNS && !places.contains_key(name) {
            places.insert(name, header.len());
            header.push_field(name);
        }
    }
    let record = |(number, properties): &(usize, Properties)| {
        let mut cells = vec![""; places.len()];
        for (name, value) in properties.iter().rev() {
            if let Some(&place) = places.get(name) {
                cells[place] = value;
            }
        }
        (*number, StringRecord::from(cells))
    };
    RawTable::under_header(&(1, header), rows.iter().map(record), path, row_noun)
}

impl Features {
    /// With empty coordinates, the point has whatever position its properties give.
    pub fn add_point(&mut self, number: usize, [lat, lon]: [String; 2], properties: Properties) {
        let (described, mut properties): (Properties, Properties) =
            properties.into_iter().partition(|(name, _)| descriptions::is_description(name));
        let facts = described.iter().flat_map(|(name, text)| descriptions::read(name, text));
        for (name, value) in facts.take(MAX_COLUMNS) {
            if column_of(&name).is_none_or(|column| !has_column(&properties, column)) {
                properties.push((name, value));
            }
        }
        let is_position = |name: &str| matches!(column_of(name), Some(Column::Lat | Column::Lon | Column::Position));
        if !lat.is_empty() || !properties.iter().any(|(name, _)| is_position(name)) {
            properties.retain(|(name, _)| !is_position(name));
            properties.splice(0..0, [("lat".to_owned(), lat), ("lon".to_owned(), lon)]);
        }
        self.points.push((number, properties));
    }

    /// The points as one table, and the lines as another if they are links.
    pub fn tables(self, path: &Path) -> Result<Vec<RawTable>> {
        let points = (!self.points.is_empty()).then(|| table_of(self.points, path, "feature")).transpose()?;
        let links = Some(table_of(self.lines, path, "feature")?).filter(|table| table.columns().fits(Contents::Links));
        let mut tables: Vec<_> = points.into_iter().chain(links).collect();
        let Some(first) = tables.first_mut() else {
            let causes = ["it holds no points or waypoints".to_owned()].into_iter().chain(self.warnings);
            return Err(Error::in_file(path, causes.collect::<Vec<_>>().join("; ")));
        };
        first.warnings.extend(self.warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
        Ok(tables)
    }
}
