//! KML and GPX.

use std::borrow::Cow;
use std::path::Path;

use roxmltree::{Document, Node};

use super::features::{Features, GeometryError, Properties, has_column, position_of};
use crate::error::{Error, Result};
use crate::files;
use crate::geo::LatLon;
use crate::import::columns::Column;
use crate::import::spellings;

const MAX_PARTS: usize = 3_000_000;
/// The parser compares each of an element's attributes with all the others.
const MAX_ATTRIBUTES: usize = 256;
const MAX_DEPTH: usize = 64;
/// Of each polygon's ring.
const MAX_CORNERS: usize = 1_000_000;

/// Prefixes that exporters use without declaring them, which map programs forgive.
const COMMON_PREFIXES: [&str; 7] = ["xsi", "gx", "kml", "atom", "xal", "gpxx", "gpxtpx"];

/// `text` with the usual prefixes declared on its root element, where they are used and not declared there.
pub fn with_common_prefixes(text: &str) -> Cow<'_, str> {
    let Some(root) = ["<kml", "<gpx", "<Document"].iter().find_map(|tag| Some(text.find(tag)? + tag.len())) else {
        return text.into();
    };
    let Some((attributes, _)) = text[root..].split_once('>').filter(|(rest, _)| !rest.starts_with(':')) else {
        return text.into();
    };
    let is_missing =
        |prefix: &&&str| text.contains(&format!("{prefix}:")) && !attributes.contains(&format!("xmlns:{prefix}"));
    let declarations: String =
        COMMON_PREFIXES.iter().filter(is_missing).map(|prefix| format!(" xmlns:{prefix}=\"urn:{prefix}\"")).collect();
    if declarations.is_empty() { text.into() } else { [&text[..root], &declarations, &text[root..]].concat().into() }
}

/// Entities that a document declares for itself are refused, so nothing else is ever opened.
pub fn parse<'a>(text: &'a str, path: &Path) -> Result<Document<'a>> {
    files::limit_parts(text, b"<=", MAX_PARTS, "tags and attributes").map_err(|cause| Error::in_file(path, cause))?;
    let is_crowded = |tag: &str| {
        tag.len() > MAX_ATTRIBUTES
            && tag.matches('=').count().min(tag.matches(['"', '\'']).count() / 2) > MAX_ATTRIBUTES
    };
    if text.split('<').any(is_crowded) {
        return Err(Error::in_file(
            path,
            format_args!("an element has more than the limit of {MAX_ATTRIBUTES} attributes"),
        ));
    }
    let document = Document::parse(text).map_err(|cause| Error::in_file(path, cause))?;
    if document.descendants().any(|node| node.ancestors().nth(MAX_DEPTH + 1).is_some()) {
        return Err(Error::in_file(path, format_args!("its elements nest more deeply than the limit of {MAX_DEPTH}")));
    }
    Ok(document)
}

pub fn named<'a, 'input>(parent: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.descendants().filter(move |node| node.tag_name().name() == name)
}

pub fn child_text(parent: Node<'_, '_>, name: &str) -> Option<String> {
    Some(parent.children().find(|node| node.tag_name().name() == name)?.text()?.trim().to_owned())
}

/// The first `coordinates` element inside, with spaces only between its tuples.
fn kml_tuples(parent: Node<'_, '_>) -> String {
    named(parent, "coordinates").next().and_then(|node| node.text()).unwrap_or_default().replace(", ", ",")
}

fn kml_ring(ring: Node<'_, '_>) -> Result<Vec<LatLon>, GeometryError> {
    let corner = |tuple: &str| {
        position_of(&tuple.split(',').take(2).map_while(|number| number.parse().ok()).collect::<Vec<_>>())
    };
    let corners: Vec<_> =
        kml_tuples(ring).split_whitespace().take(MAX_CORNERS + 1).map(corner).collect::<Result<_, _>>()?;
    if corners.len() > MAX_CORNERS {
        Err(format!("a polygon has at most {MAX_CORNERS} corners").into())
    } else {
        Ok(corners)
    }
}

impl Features {
    /// Adds what a KML or GPX document holds. A link to one of the `members` of its archive needs no warning.
    pub fn add_xml(&mut self, text: &str, path: &Path, members: &[String]) -> Result<()> {
        let text = with_common_prefixes(text.trim_start());
        let document = parse(&text, path)?;
        let root = document.root_element();
        match root.tag_name().name() {
            "kml" | "Document" | "Folder" => {
                for placemark in named(root, "Placemark") {
                    self.count += 1;
                    self.add_placemark(placemark, self.count).map_err(|cause| Error::in_file(path, cause))?;
                }
            }
            "gpx" => {
                for (point, number) in named(root, "wpt").zip(1..) {
                    self.add_waypoint(point, number);
                }
            }
            _ => return Err(Error::in_file(path, "this is a web page or other XML, and neither KML nor GPX")),
        }
        let mut targets =
            named(root, "NetworkLink").flat_map(|link| named(link, "href")).filter_map(|href| href.text());
        if targets.any(|target| !members.iter().any(|member| member.ends_with(target.trim().trim_start_matches("./"))))
        {
            self.warnings.push("its links to other files are not followed; export those with their data".into());
        }
        Ok(())
    }

    /// Its elevation is the ground's or the antenna's above the sea, and never a mast's height.
    fn add_waypoint(&mut self, point: Node<'_, '_>, number: usize) {
        let role = child_text(point, "type").filter(|text| spellings::role(text).is_ok());
        let properties =
            ["name", "desc", "cmt"].map(|name| (name, child_text(point, name))).into_iter().chain([("role", role)]);
        let extensions = named(point, "extensions").flat_map(|parent| parent.children()).filter(Node::is_element);
        let extensions = extensions.map(|node| {
            (node.tag_name().name(), node.text().filter(|text| !text.trim().is_empty()).map(str::to_owned))
        });
        let properties = properties.chain(extensions).filter_map(|(name, text)| Some((name.to_owned(), text?)));
        self.add_point(
            number,
            ["lat", "lon"].map(|axis| point.attribute(axis).unwrap_or_default().to_owned()),
            properties.collect(),
        );
    }

    fn add_placemark(&mut self, placemark: Node<'_, '_>, number: usize) -> Result<(), GeometryError> {
        let data = named(placemark, "Data").map(|node| (node, child_text(node, "value")));
        let simple = named(placemark, "SimpleData").map(|node| (node, node.text().map(str::to_owned)));
        let mut properties: Properties =
            data.chain(simple).filter_map(|(node, text)| Some((node.attribute("name")?.to_owned(), text?))).collect();
        if let Some(point) = named(placemark, "Point").next() {
            let tuple: Vec<_> = kml_tuples(point)
                .split_whitespace()
                .take(1)
                .flat_map(|tuple| tuple.split(','))
                .take(3)
                .map(str::to_owned)
                .collect();
            let height = tuple.get(2).filter(|height| height.parse().is_ok_and(|metres: f64| metres > 0.0));
            let height = height.filter(|_| child_text(point, "altitudeMode").as_deref() == Some("relativeToGround"));
            let own = [
                (Column::Name, "name", child_text(placemark, "name")),
                (Column::Setting(crate::plan::NodeKey::Height), "height_m", height.cloned()),
            ];
            for (column, name, text) in own {
                properties
                    .extend(text.filter(|_| !has_column(&properties, column)).map(|text| (name.to_owned(), text)));
            }
            properties.extend(child_text(placemark, "description").map(|text| ("description".to_owned(), text)));
            self.add_point(
                number,
                [1, 0].map(|axis| tuple.get(axis).cloned().unwrap_or_else(|| "missing".into())),
                properties,
            );
        } else if named(placemark, "LineString").next().is_some() {
            self.lines.push((number, properties));
        }
        for polygon in named(placemark, "Polygon") {
            let rings = named(polygon, "LinearRing").map(kml_ring);
            self.polygons.push(rings.collect::<Result<_, _>>().map_err(|cause| format!("feature {number}: {cause}"))?);
        }
        Ok(())
    }
}
