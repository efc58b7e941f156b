//! Points, lines and polygons from KML, GPX and GeoJSON. Their properties are read as a table's columns are.

use std::path::Path;

use csv::StringRecord;
use geojson::{GeoJson, Geometry, GeometryValue, Position};
use roxmltree::{Document, Node, ParsingOptions};

use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::import::columns::{Column, Heading};
use crate::import::table::Table;

/// Elements, attributes aside.
const XML_NODE_LIMIT: u32 = 5_000_000;
/// Properties beyond this many names are not read.
const PROPERTY_LIMIT: usize = 256;

type Properties = Vec<(String, String)>;

#[derive(Default)]
pub struct Features {
    /// Each with its number in the file.
    points: Vec<(usize, Properties)>,
    /// Only those that name a sender and a listener are of use.
    lines: Vec<(usize, Properties)>,
    pub polygons: Vec<Vec<Vec<LatLon>>>,
}

/// Longitude first, as both KML and GeoJSON have it.
fn position_of(numbers: &[f64]) -> Result<LatLon, String> {
    match numbers {
        [lon, lat, ..] => LatLon::new(*lat, *lon),
        _ => Err("a position needs a longitude and a latitude".into()),
    }
}

fn named<'a, 'input>(parent: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.descendants().filter(move |node| node.tag_name().name() == name)
}

fn child_text(parent: Node<'_, '_>, name: &str) -> Option<String> {
    Some(parent.children().find(|node| node.tag_name().name() == name)?.text()?.trim().to_owned())
}

/// The tuples of the first `coordinates` element inside, each as its numbers.
fn kml_tuples(parent: Node<'_, '_>) -> Vec<Vec<String>> {
    let text = named(parent, "coordinates").next().and_then(|node| node.text()).unwrap_or_default().replace(", ", ",");
    text.split_whitespace().map(|tuple| tuple.split(',').map(str::to_owned).collect()).collect()
}

impl Features {
    fn add_point(&mut self, number: usize, [lat, lon]: [String; 2], mut properties: Properties) {
        let is_position = |name: &str| {
            Heading::parse(name)
                .is_some_and(|heading| matches!(heading.column, Column::Lat | Column::Lon | Column::Position))
        };
        properties.retain(|(name, _)| !is_position(name));
        properties.extend([("lat".to_owned(), lat), ("lon".to_owned(), lon)]);
        self.points.push((number, properties));
    }

    pub fn of_xml(text: &str, path: &Path) -> Result<Self> {
        let options = ParsingOptions { nodes_limit: XML_NODE_LIMIT, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|cause| Error::in_file(path, cause))?;
        let (root, mut features) = (document.root_element(), Self::default());
        match root.tag_name().name() {
            "kml" | "Document" | "Folder" => (named(root, "Placemark").zip(1..))
                .try_for_each(|(placemark, number)| features.add_placemark(placemark, number))
                .map_err(|cause| Error::in_file(path, cause))?,
            "gpx" => named(root, "wpt").zip(1..).for_each(|(point, number)| features.add_waypoint(point, number)),
            _ => return Err(Error::in_file(path, "this is a web page or other XML, and neither KML nor GPX")),
        }
        Ok(features)
    }

    /// Its elevation is the ground's or the antenna's above the sea, and never a mast's height.
    fn add_waypoint(&mut self, point: Node<'_, '_>, number: usize) {
        let role = child_text(point, "type").filter(|text| crate::meshcore::Role::from_text(text).is_ok());
        let properties = [("name", child_text(point, "name")), ("role", role)];
        let extensions = named(point, "extensions").flat_map(|parent| parent.children()).filter(Node::is_element);
        let extensions = extensions.map(|node| (node.tag_name().name(), node.text().map(str::to_owned)));
        let properties =
            properties.into_iter().chain(extensions).filter_map(|(name, text)| Some((name.to_owned(), text?)));
        self.add_point(
            number,
            ["lat", "lon"].map(|axis| point.attribute(axis).unwrap_or_default().to_owned()),
            properties.collect(),
        );
    }

    fn add_placemark(&mut self, placemark: Node<'_, '_>, number: usize) -> Result<(), String> {
        let data = named(placemark, "Data").map(|node| (node, child_text(node, "value")));
        let simple = named(placemark, "SimpleData").map(|node| (node, node.text().map(str::to_owned)));
        let mut properties: Properties =
            data.chain(simple).filter_map(|(node, text)| Some((node.attribute("name")?.to_owned(), text?))).collect();
        let has = |properties: &Properties, column| {
            properties.iter().any(|(name, _)| Heading::parse(name).is_some_and(|heading| heading.column == column))
        };
        if let Some(point) = named(placemark, "Point").next() {
            let tuple = kml_tuples(point).into_iter().next().unwrap_or_default();
            let height = tuple.get(2).filter(|height| height.parse().is_ok_and(|metres: f64| metres > 0.0));
            let height = height.filter(|_| child_text(point, "altitudeMode").as_deref() == Some("relativeToGround"));
            let own = [
                (Column::Name, "name", child_text(placemark, "name")),
                (Column::Setting(crate::plan::NodeKey::Height), "height_m", height.cloned()),
            ];
            for (column, name, text) in own {
                properties.extend(text.filter(|_| !has(&properties, column)).map(|text| (name.to_owned(), text)));
            }
            self.add_point(
                number,
                [1, 0].map(|axis| tuple.get(axis).cloned().unwrap_or_else(|| "missing".into())),
                properties,
            );
        } else if named(placemark, "LineString").next().is_some() {
            self.lines.push((number, properties));
        }
        for polygon in named(placemark, "Polygon") {
            let corner = |tuple: Vec<String>| {
                position_of(&tuple.iter().map_while(|number| number.parse().ok()).collect::<Vec<_>>())
            };
            let rings = named(polygon, "LinearRing").map(|ring| kml_tuples(ring).into_iter().map(corner).collect());
            self.polygons.push(rings.collect::<Result<_, _>>().map_err(|cause| format!("feature {number}: {cause}"))?);
        }
        Ok(())
    }

    pub fn of_geojson(text: &str, path: &Path) -> Result<Self> {
        let parsed = text
            .parse::<GeoJson>()
            .map_err(|cause| Error::in_file(path, format_args!("this is not valid GeoJSON: {cause}")))?;
        let list = match parsed {
            GeoJson::FeatureCollection(collection) => collection.features,
            GeoJson::Feature(feature) => vec![feature],
            GeoJson::Geometry(geometry) => vec![geometry.into()],
        };
        let mut features = Self::default();
        for (feature, number) in list.into_iter().zip(1..) {
            let property = |(name, value): (String, serde_json::Value)| match value {
                serde_json::Value::String(text) => Some((name, text)),
                plain if plain.is_number() || plain.is_boolean() => Some((name, plain.to_string())),
                _ => None,
            };
            let properties: Properties = feature.properties.into_iter().flatten().filter_map(property).collect();
            match &feature.geometry {
                Some(geometry) => features.add_geometry(geometry, number, properties),
                None if properties.iter().any(|(name, _)| name == "from") => {
                    features.lines.push((number, properties));
                    Ok(())
                }
                None => {
                    features.add_point(number, Default::default(), properties);
                    Ok(())
                }
            }
            .map_err(|cause| Error::in_file(path, format_args!("feature {number}: {cause}")))?;
        }
        Ok(features)
    }

    fn add_geometry(&mut self, geometry: &Geometry, number: usize, properties: Properties) -> Result<(), String> {
        let polygon = |rings: &Vec<Vec<Position>>| -> Result<Vec<Vec<LatLon>>, String> {
            rings.iter().map(|ring| ring.iter().map(|corner| position_of(corner.as_slice())).collect()).collect()
        };
        let axes = |point: &Position| {
            [1, 0].map(|axis| point.as_slice().get(axis).map_or_else(|| "missing".into(), f64::to_string))
        };
        match &geometry.value {
            GeometryValue::Point { coordinates } => self.add_point(number, axes(coordinates), properties),
            GeometryValue::MultiPoint { coordinates } => {
                coordinates.iter().for_each(|point| self.add_point(number, axes(point), properties.clone()))
            }
            GeometryValue::LineString { .. } | GeometryValue::MultiLineString { .. } => {
                self.lines.push((number, properties))
            }
            GeometryValue::Polygon { coordinates } => self.polygons.push(polygon(coordinates)?),
            GeometryValue::MultiPolygon { coordinates } => {
                self.polygons.extend(coordinates.iter().map(polygon).collect::<Result<Vec<_>, _>>()?)
            }
            GeometryValue::GeometryCollection { geometries } => {
                geometries.iter().try_for_each(|part| self.add_geometry(part, number, properties.clone()))?
            }
        }
        Ok(())
    }

    /// The points as one table, and the lines as another if they are links.
    pub fn tables(self, path: &Path) -> Result<Vec<Table>> {
        let table = |features: Vec<(usize, Properties)>| {
            let mut header: Vec<String> = Vec::new();
            for (name, _) in features.iter().flat_map(|(_, properties)| properties) {
                if header.len() < PROPERTY_LIMIT && !header.contains(name) {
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
        let tables: Vec<_> = [table(self.points)?, table(self.lines)?].into_iter().flatten().collect();
        if tables.is_empty() { Err(Error::in_file(path, "it holds no points or waypoints")) } else { Ok(tables) }
    }
}
