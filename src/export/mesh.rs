//! A plan's nodes and observed links, in files that import again.

use std::collections::HashSet;
use std::path::Path;

use askama::Template;
use geojson::{FeatureCollection, Geometry};
use serde_json::json;

use super::table::{Cell, delimited, printable, workbook};
use super::{Encoded, format_of, kmz, write};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::plan::{Key, Links, LinksKey, Node, NodeId, NodeKey, ObservedLink, Origin, Plan, Section, Spec, Value};
use crate::radio::Phy;
use crate::text::count_of;
use crate::units::Metres;

choice! {
    /// A file format for nodes and links, named by its file ending.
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

struct Features {
    headers: Vec<String>,
    rows: Vec<Feature>,
}

#[derive(Template)]
#[template(path = "mesh.kml", escape = "html")]
struct Kml<'a> {
    folders: [(&'a str, &'a Features); 2],
}

#[derive(Template)]
#[template(path = "mesh.gpx", escape = "html")]
struct Gpx<'a> {
    nodes: &'a Features,
}

impl Features {
    /// Those that hold anything, without the coordinates.
    fn properties<'a>(&'a self, feature: &'a Feature) -> Vec<(&'a str, &'a Cell)> {
        let named = self.headers.iter().map(String::as_str).zip(&feature.cells);
        named.filter(|(name, cell)| **cell != Cell::Empty && !["lat", "lon"].contains(name)).collect()
    }

    fn headers(&self) -> Vec<&str> {
        self.headers.iter().map(String::as_str).collect()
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

fn cell_of(spec: &Spec, value: Value) -> Cell {
    match value {
        Value::Number(number) => number.into(),
        other => Cell::Text(spec.text(&other)),
    }
}

/// Whether a row must state the setting to give the same node in a new plan. What is only assumed stays so.
fn is_given(plan: &Plan, node: &Node, key: NodeKey) -> bool {
    let is_lora = plan.radio.phy == Phy::Lora;
    match key {
        NodeKey::Phy => !is_lora,
        NodeKey::Bandwidth | NodeKey::Sf | NodeKey::Cr => is_lora,
        // An azimuth alone would be read as a sector.
        NodeKey::Antenna if [NodeKey::Azimuth, NodeKey::Beamwidth].iter().any(|&key| is_given(plan, node, key)) => true,
        _ => plan.origin_of(node, key) != Origin::Assumed,
    }
}

fn features(plan: &Plan, blur: Option<Metres>) -> [Features; 2] {
    let place = |node: &Node| node.position.map(|position| blur.map_or(position, |cell| position.blurred(cell)));
    let keys: Vec<NodeKey> =
        NodeKey::ALL.iter().copied().filter(|&key| plan.nodes().iter().any(|node| is_given(plan, node, key))).collect();
    let link_keys: Vec<LinksKey> =
        LinksKey::ALL.iter().copied().filter(|&key| plan.links.get(key) != Links::default().get(key)).collect();
    let mut names = HashSet::new();
    let has_duplicate_names = !plan.nodes().iter().all(|node| names.insert(&node.name));
    // Links name their ends by id where a name would not do.
    let handle =
        |node: &Node| Cell::Text(if has_duplicate_names { format!("n{}", node.id.0) } else { printable(&node.name) });
    let node = |node: &Node| {
        let position = place(node);
        let settings = plan.settings_of(node);
        // A key would lead to the exact position on any public map.
        let key = node.public_key.clone().filter(|_| blur.is_none()).map(String::from);
        let id = if has_duplicate_names { handle(node) } else { Cell::Empty };
        let fixed = [
            Cell::Text(printable(&node.name)),
            node.role.name().into(),
            position.map(|at| at.lat).into(),
            position.map(|at| at.lon).into(),
            id,
        ];
        let setting = |&key: &NodeKey| is_given(plan, node, key).then(|| cell_of(key.spec(), settings.get(key))).into();
        let cells = fixed
            .into_iter()
            .chain([key.as_deref().into(), node.planned.then_some("yes").into()])
            .chain(keys.iter().map(setting))
            .chain(link_keys.iter().map(|&key| cell_of(key.spec(), plan.links.get(key))));
        Feature { positions: Vec::from_iter(position), cells: cells.collect() }
    };
    let link = |link: &ObservedLink| {
        let [from, to] = [link.from, link.to].map(|id: NodeId| plan.node(id));
        let from = from?;
        let to = to?;
        let positions = place(from).zip(place(to)).map_or_else(Vec::new, |ends| vec![ends.0, ends.1]);
        Some(Feature {
            positions,
            cells: vec![handle(from), handle(to), link.snr_db.into(), link.count.map(f64::from).into()],
        })
    };
    let headers = ["name", "role", "lat", "lon", "id", "public_key", "planned"]
        .into_iter()
        .chain(keys.iter().map(|key| key.spec().key))
        .map(str::to_owned)
        .chain(link_keys.iter().map(|key| format!("links.{}", key.spec().key)));
    [
        Features { headers: headers.collect(), rows: plan.nodes().iter().map(|each| node(each)).collect() },
        Features {
            headers: LINK_HEADERS.map(str::to_owned).into(),
            rows: plan.observed_links.iter().filter(|link| !link.inferred).filter_map(link).collect(),
        },
    ]
}

impl MeshFormat {
    /// What a file of nodes in this format cannot hold of the links that `plan` has, in a sentence.
    pub(crate) fn links_left_out(self, plan: &Plan) -> Option<String> {
        let holds_links = !matches!(self, Self::Csv | Self::Tsv | Self::Gpx);
        let count = plan.observed_links.iter().filter(|link| link.inferred || !holds_links).count();
        let why = if holds_links { "inferred links are never exported" } else { "this format holds only the nodes" };
        (count > 0).then(|| format!("{} left out: {why}.", count_of(count, "observed link")))
    }
}

/// A CSV or TSV file holds one table: the links if `links_only`, and otherwise the nodes.
/// With `blur`, positions are the middles of squares of that size, and keys are left out.
pub fn write_mesh(plan: &Plan, path: &Path, links_only: bool, blur: Option<Metres>) -> Result<()> {
    let format = format_of(path)?;
    let [nodes, links] = features(plan, blur);
    if links_only && !matches!(format, MeshFormat::Csv | MeshFormat::Tsv) {
        return Err(Error::in_file(path, "links alone are written as .csv or .tsv"));
    }
    let one = if links_only { &links } else { &nodes };
    let kml =
        || -> Encoded { Ok(Kml { folders: [("Nodes", &nodes), ("Observed links", &links)] }.render()?.into_bytes()) };
    let encoded = match format {
        MeshFormat::Csv => delimited(b',', &one.headers(), one.cells()),
        MeshFormat::Tsv => delimited(b'\t', &one.headers(), one.cells()),
        MeshFormat::Xlsx => {
            let sheets = [("Nodes", &nodes), ("Links", &links)]
                .into_iter()
                .filter(|(name, table)| *name == "Nodes" || !table.rows.is_empty());
            let sheets: Vec<_> = sheets.map(|(name, table)| (name, table.headers(), table)).collect();
            workbook(sheets.iter().map(|(name, headers, table)| (*name, &headers[..], table.cells())))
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
