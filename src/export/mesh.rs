//! A plan's nodes and observed links, in files that import again.

use std::collections::HashSet;
use std::path::Path;

use askama::Template;
use geojson::{FeatureCollection, Geometry};
use serde_json::json;

use super::table::{Cell, delimited, workbook};
use super::{Encoded, format_of, kmz, write};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::plan::{Key, Node, NodeId, NodeKey, ObservedLink, Origin, Plan, Section, Value};
use crate::units::Metres;

choice! {
    /// Named by their file endings.
    pub enum MeshFormat {
        Csv = ("csv", "CSV"),
        Tsv = ("tsv", "TSV"),
        Xlsx = ("xlsx", "Excel workbook"),
        Kml = ("kml", "KML"),
        Kmz = ("kmz", "KMZ for Google Earth"),
        Gpx = ("gpx", "GPX waypoints"),
        GeoJson = ("geojson", "GeoJSON"),
    }
}

const LINK_HEADERS: [&str; 4] = ["from", "to", "snr_db", "count"];

/// A node with its position, or a link with its two.
struct Feature {
    positions: Vec<LatLon>,
    cells: Vec<Cell>,
}

struct Features<'a> {
    headers: Vec<&'a str>,
    rows: Vec<Feature>,
}

#[derive(Template)]
#[template(path = "mesh.kml", escape = "html")]
struct Kml<'a> {
    folders: [(&'a str, &'a Features<'a>); 2],
}

#[derive(Template)]
#[template(path = "mesh.gpx", escape = "html")]
struct Gpx<'a> {
    nodes: &'a Features<'a>,
}

impl Features<'_> {
    /// Those that hold anything, without the coordinates.
    fn properties<'a>(&'a self, feature: &'a Feature) -> Vec<(&'a str, &'a Cell)> {
        let named = self.headers.iter().copied().zip(&feature.cells);
        named.filter(|(name, cell)| **cell != Cell::Empty && !["lat", "lon"].contains(name)).collect()
    }

    fn cells(&self) -> Vec<Vec<Cell>> {
        self.rows.iter().map(|feature| feature.cells.clone()).collect()
    }

    fn geojson(&self, geometry: impl Fn(Vec<[f64; 2]>) -> Geometry) -> Vec<geojson::Feature> {
        let value = |cell: &Cell| if let Cell::Number(number) = cell { json!(number) } else { json!(cell.to_string()) };
        let feature = |feature: &Feature| {
            let properties: serde_json::Map<_, _> =
                self.properties(feature).into_iter().map(|(name, cell)| (name.to_owned(), value(cell))).collect();
            let points: Vec<_> = feature.positions.iter().map(|position| [position.lon, position.lat]).collect();
            let geometry = (!points.is_empty()).then(|| geometry(points));
            geojson::Feature { geometry, properties: Some(properties), ..Default::default() }
        };
        self.rows.iter().map(feature).collect()
    }
}

/// XML cannot hold control characters, escaped or not.
fn printable(text: &str) -> Cell {
    Cell::Text(text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " "))
}

fn features(plan: &Plan, blur: Option<Metres>) -> [Features<'static>; 2] {
    let place = |node: &Node| node.position.map(|position| blur.map_or(position, |cell| position.blurred(cell)));
    let is_given = |node: &Node, key| matches!(plan.origin_of(node, key), Origin::Node | Origin::Profile);
    let keys: Vec<NodeKey> =
        NodeKey::ALL.iter().copied().filter(|&key| plan.nodes().iter().any(|node| is_given(node, key))).collect();
    let mut names = HashSet::new();
    let has_namesakes = !plan.nodes().iter().all(|node| names.insert(&node.name));
    // Links name their ends by id where a name would not do.
    let handle =
        |node: &Node| if has_namesakes { Cell::Text(format!("n{}", node.id.0)) } else { printable(&node.name) };
    let node = |node: &Node| {
        let (position, settings) = (place(node), plan.settings_of(node));
        // A key would lead to the exact position on any public map.
        let key = node.public_key.clone().filter(|_| blur.is_none()).map(String::from);
        let id = if has_namesakes { handle(node) } else { Cell::Empty };
        let fixed = [
            printable(&node.name),
            node.role.name().into(),
            position.map(|at| at.lat).into(),
            position.map(|at| at.lon).into(),
            id,
        ];
        let setting = |&key: &NodeKey| match settings.get(key) {
            _ if !is_given(node, key) => Cell::Empty,
            Value::Number(number) => number.into(),
            other => Cell::Text(key.spec().text(&other)),
        };
        let cells = fixed
            .into_iter()
            .chain([key.as_deref().into(), node.planned.then_some("yes").into()])
            .chain(keys.iter().map(setting));
        Feature { positions: Vec::from_iter(position), cells: cells.collect() }
    };
    let link = |link: &ObservedLink| {
        let [from, to] = [link.from, link.to].map(|id: NodeId| plan.node(id));
        let (from, to) = (from?, to?);
        let positions = place(from).zip(place(to)).map_or_else(Vec::new, |ends| vec![ends.0, ends.1]);
        Some(Feature {
            positions,
            cells: vec![handle(from), handle(to), link.snr_db.into(), link.count.map(f64::from).into()],
        })
    };
    let headers = ["name", "role", "lat", "lon", "id", "public_key", "planned"]
        .into_iter()
        .chain(keys.iter().map(|key| key.spec().key));
    [
        Features { headers: headers.collect(), rows: plan.nodes().iter().map(|each| node(each)).collect() },
        Features {
            headers: LINK_HEADERS.into(),
            rows: plan.observed_links.iter().filter(|link| !link.inferred).filter_map(link).collect(),
        },
    ]
}

/// A CSV or TSV file holds one table: the links if `links_only`, and otherwise the nodes.
/// With `blur`, positions are the middles of squares of that size, and keys are left out.
pub fn write_mesh(plan: &Plan, path: &Path, links_only: bool, blur: Option<Metres>) -> Result<()> {
    let (format, [nodes, links]) = (format_of(path)?, features(plan, blur));
    if links_only && !matches!(format, MeshFormat::Csv | MeshFormat::Tsv) {
        return Err(Error::in_file(path, "links alone are written as .csv or .tsv"));
    }
    let one = if links_only { &links } else { &nodes };
    let kml =
        || -> Encoded { Ok(Kml { folders: [("Nodes", &nodes), ("Observed links", &links)] }.render()?.into_bytes()) };
    let encoded = match format {
        MeshFormat::Csv => delimited(b',', &one.headers, one.cells()),
        MeshFormat::Tsv => delimited(b'\t', &one.headers, one.cells()),
        MeshFormat::Xlsx => {
            let sheets = [("Nodes", &nodes), ("Links", &links)]
                .into_iter()
                .filter(|(name, table)| *name == "Nodes" || !table.rows.is_empty());
            workbook(sheets.map(|(name, table)| (name, &table.headers[..], table.cells())))
        }
        MeshFormat::Kml => kml(),
        MeshFormat::Kmz => kml().and_then(|document| kmz::pack([("doc.kml", document)])),
        MeshFormat::Gpx => Gpx { nodes: &nodes }.render().map(String::into_bytes).map_err(Into::into),
        MeshFormat::GeoJson => {
            let points = nodes.geojson(|points| Geometry::new_point(points[0]));
            let all = points.into_iter().chain(links.geojson(Geometry::new_line_string));
            Ok(FeatureCollection::from_iter(all).to_string().into_bytes())
        }
    };
    write(path, encoded)
}
