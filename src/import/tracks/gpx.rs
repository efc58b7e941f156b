//! A track from a GPX file.

use std::path::Path;

use super::{PointError, TrackOptions};
use crate::error::{Error, Result};
use crate::geo::LatLon;
use crate::import::formats::xml::{self, child_text, named};
use crate::meshcore::Role;
use crate::plan::{MAX_NAME_BYTES, Node, NodeSettings, Plan, Track, TrackPoint, tidy_name};
use crate::units::{parse_number, parse_time};

/// Every segment of the file, end to end. Elevations are the ground's, which the terrain gives.
pub fn read(
    plan: &mut Plan,
    text: &str,
    path: &Path,
    options: &TrackOptions,
    notes: &mut Vec<String>,
) -> Result<Track> {
    let text = xml::with_common_prefixes(text);
    let document = xml::parse(&text, path)?;
    let all = |name| named(document.root(), name).collect::<Vec<_>>();
    let elements = ["trkpt", "rtept"].into_iter().map(all).find(|points| !points.is_empty());
    let elements = elements.ok_or_else(|| Error::in_file(path, "it holds no GPX track or route"))?;
    let is_timed = elements.iter().all(|&element| child_text(element, "time").is_some());
    let pace = NodeSettings::default().speed_mps;
    let mut points = Vec::<TrackPoint>::new();
    let mut start = None;
    for &element in &elements {
        let mut add = || -> Result<(), PointError> {
            let degrees = |axis| element.attribute(axis).and_then(parse_number).ok_or(format!("a point has no {axis}"));
            let position = LatLon::new(degrees("lat")?, degrees("lon")?)?;
            let seconds =
                match child_text(element, "time").filter(|_| is_timed).map(|time| parse_time(&time)).transpose()? {
                    Some(time) => time.duration_since(*start.get_or_insert(time)).as_secs_f64(),
                    None => points.last().map_or(0.0, |last| last.0 + last.position().distance_to(position).0 / pace),
                };
            if points.last().is_some_and(|last| last.0 > seconds) {
                return Err("this point is earlier than the one before it".into());
            }
            points.pop_if(|last| last.0 == seconds);
            let point = TrackPoint(seconds, position.lat, position.lon, 0.0);
            point.check()?;
            points.push(point);
            Ok(())
        };
        add().map_err(|cause| Error::at_line(path, document.text_pos_at(element.range().start).row as usize, cause))?;
    }
    if !is_timed {
        notes.push(format!("It lacks times, so it is walked at {pace} m/s."));
    }
    let node = options.node.unwrap_or_else(|| {
        let given =
            elements[0].ancestors().find_map(|parent| child_text(parent, "name").filter(|_| parent != elements[0]));
        let name = given
            .map(|name| tidy_name(&name).into_owned())
            .filter(|name| (1..=MAX_NAME_BYTES).contains(&name.len()))
            .unwrap_or_else(|| plan.unused_name("Walker"));
        // Reading the same file again moves the same node.
        let known = plan.find(&name).ok().map(|node| node.id);
        let name = if known.is_some() { plan.unused_name("Walker") } else { name };
        known
            .filter(|&id| plan.track_of(id).is_some())
            .unwrap_or_else(|| plan.add_node(Node::new(name, Role::Companion, None)))
    });
    Ok(Track { node, points })
}
