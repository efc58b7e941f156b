//! The report's other forms: a few lines for a chat, and one map for Google Earth.

use std::sync::Arc;

use askama::Template;

use super::picture::{delivery_map, frame, key_of};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::export::table::printable;
use crate::export::{Encoded, kmz, png};
use crate::geo::{Area, LatLon, Projection, wrap_degrees};
use crate::network::Network;
use crate::observed::Survey;
use crate::render::Legend;
use crate::study::coverage::{Layer, Subject};
use crate::study::graph::neighbours::link_lines;
use crate::study::interface::StudyContext;
use crate::study::operator::checkup::checkup;

#[derive(Template)]
#[template(path = "report.kml", escape = "html")]
struct Kml {
    name: String,
    /// Each with its name and role.
    sites: Vec<(String, &'static str, LatLon)>,
    /// Each with its name, and whether it was observed.
    links: Vec<(String, bool, [LatLon; 2])>,
    layer_title: String,
    area: Area,
    /// A colour and what it stands for.
    key: Vec<(String, String)>,
    credit: String,
}

pub fn text(network: &Arc<Network>, packets: &Survey, context: &StudyContext<'_>) -> Result<Encoded> {
    let report = checkup(network, &[], packets, context)?;
    Ok(Ok((report.brief() + "\n").into_bytes()))
}

pub fn kmz(network: &Arc<Network>, context: &StudyContext<'_>) -> Result<Encoded> {
    let area =
        frame(network, None).ok_or_else(|| Error::BadInput("no node has a position to put on a map".into()))?.area;
    let subject = Subject::new(Arc::clone(network), Layer::Delivery, context.progress)?;
    let map = delivery_map(&subject, area, Projection::Geographic, context)?;
    let legend = Legend::of(&map);
    let nodes = network.plan.nodes();
    let sites = nodes.iter().filter_map(|node| Some((printable(&node.name), node.role.label(), node.position?)));
    let links = link_lines(network).into_iter().filter(|line| line.is_prominent).filter_map(|line| {
        let [from, to] = line.ends.map(|end| &nodes[end]);
        Some((printable(&format!("{} to {}", from.name, to.name)), line.is_observed, [from.position?, to.position?]))
    });
    let document = Kml {
        name: printable(&network.plan.name),
        sites: sites.collect(),
        links: links.collect(),
        area: Area { west: wrap_degrees(area.west), east: wrap_degrees(area.east), ..area },
        key: key_of(&legend),
        layer_title: legend.title,
        credit: network.terrain.attribution(),
    };
    let pack = || kmz::pack([("doc.kml", document.render()?.into_bytes()), ("layer.png", png(&map)?)]);
    Ok(pack())
}
