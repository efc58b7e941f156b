//! Points, lines and polygons from KML, GPX and GeoJSON. Their properties are read as a table's columns are.

use std::path::Path;

use csv::StringRecord;

use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::import::columns::{Column, Heading};
use crate::import::table::{COLUMN_LIMIT, Table};

pub type Properties = Vec<(String, String)>;

#[derive(Default)]
pub struct Features {
    /// Each with its number in the file.
    points: Vec<(usize, Properties)>,
    /// Only those that name a sender and a listener are of use.
    pub lines: Vec<(usize, Properties)>,
    pub polygons: Vec<Vec<Vec<LatLon>>>,
}

/// Longitude first, as both KML and GeoJSON have it.
pub fn position_of(numbers: &[f64]) -> Result<LatLon, String> {
    match numbers {
        [lon, lat, ..] => LatLon::new(*lat, *lon),
        _ => Err("a position needs a longitude and a latitude".into()),
    }
}

impl Features {
    pub fn add_point(&mut self, number: usize, [lat, lon]: [String; 2], mut properties: Properties) {
        let is_position = |name: &str| {
            Heading::parse(name)
                .is_some_and(|heading| matches!(heading.column, Column::Lat | Column::Lon | Column::Position))
        };
        properties.retain(|(name, _)| !is_position(name));
        properties.extend([("lat".to_owned(), lat), ("lon".to_owned(), lon)]);
        self.points.push((number, properties));
    }

    /// The points as one table, and the lines as another if they are links.
    pub fn tables(self, path: &Path) -> Result<Vec<Table>> {
        let table = |features: Vec<(usize, Properties)>, are_points: bool| {
            let mut header: Vec<String> =
                ["lat", "lon"].into_iter().filter(|_| are_points).map(str::to_owned).collect();
            for (name, _) in features.iter().flat_map(|(_, properties)| properties) {
                if header.len() < COLUMN_LIMIT && !header.contains(name) {
                    header.push(name.clone());
                }
            }
            let cells = |properties: &Properties| {
                let cell = |name: &String| {
                    properties.iter().find(|property| property.0 == *name).map_or("", |property| property.1.trim())
                };
                header.iter().map(cell).collect::<StringRecord>()
            };
            let rows = features.iter().map(|(number, properties)| (*number, cells(properties)));
            Table::of_rows([(1, StringRecord::from(&header[..]))].into_iter().chain(rows), path, "feature")
        };
        let has_points = !self.points.is_empty();
        let tables: Vec<_> =
            [table(self.points, has_points)?, table(self.lines, false)?].into_iter().flatten().collect();
        if tables.is_empty() { Err(Error::in_file(path, "it holds no points or waypoints")) } else { Ok(tables) }
    }
}
