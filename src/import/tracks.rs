//! Movement from files: `time,device,x,y,z` tables, the older `$time` lines, and GPX tracks and routes.

use std::collections::BTreeMap;
use std::path::Path;

use roxmltree::{Document, ParsingOptions};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::geo::{Area, LatLon};
use crate::meshcore::Role;
use crate::plan::{MAX_NAME_BYTES, MAX_TRACK_POINTS, Node, NodeId, NodeSettings, Plan, Track, TrackPoint};
use crate::study::count_of;
use crate::units::{Metres, parse_number, parse_quantity, parse_time};

const FILE_LIMIT: u64 = 128 * MIB;
/// Beyond this, x and y on a plane no longer describe the globe.
const FURTHEST: Metres = Metres::from_km(2000.0);
const COLUMNS: &str = "time in seconds, device, x, y and z in metres";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrackOptions {
    /// Where x and y are zero. Without it, the south-west corner of the box round the plan's nodes.
    pub origin: Option<LatLon>,
    /// Who follows a GPX track. Without it, a new companion does.
    pub node: Option<NodeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TrackReport {
    pub nodes: Vec<NodeId>,
    pub points: usize,
    pub until_s: f64,
    pub notes: Vec<String>,
}

impl TrackReport {
    pub fn summary(&self) -> String {
        let read = format!(
            "Read {} for {}, over {:.0} s.",
            count_of(self.points, "point"),
            count_of(self.nodes.len(), "node"),
            self.until_s
        );
        [read].iter().chain(&self.notes).cloned().collect::<Vec<_>>().join(" ")
    }
}

/// The plan with the file's tracks, in place of any that their nodes had.
pub fn read_tracks(plan: &Plan, path: &Path, options: &TrackOptions) -> Result<(Plan, TrackReport)> {
    let bytes = files::read(path, FILE_LIMIT)?;
    let (text, mut plan, mut report) = (files::decode(&bytes), plan.clone(), TrackReport::default());
    let tracks = if text.trim_start().starts_with('<') {
        vec![gpx(&mut plan, text.trim_start(), path, options, &mut report.notes)?]
    } else {
        let corner = Area::around(plan.positions()).map(|area| LatLon { lat: area.south, lon: area.west });
        let origin = options
            .origin
            .or(corner)
            .ok_or_else(|| Error::in_file(path, "no node has a position, so give the origin of x and y"))?;
        report.notes.push(format!("x runs east and y north from {:.5}, {:.5}.", origin.lat, origin.lon));
        planar(&plan, &text, path, origin)?
    };
    for track in tracks {
        track.check().map_err(|cause| Error::in_file(path, cause))?;
        report.nodes.push(track.node);
        report.points += track.points.len();
        report.until_s = track.points.iter().map(|point| point.0).fold(report.until_s, f64::max);
        plan.set_track(track);
    }
    if report.until_s > plan.trial.duration_s {
        report.notes.push(format!("Trials cover only the first {} s; duration_s sets that.", plan.trial.duration_s));
    }
    Ok((plan, report))
}

/// A line's cells, and what must be added to its device number.
fn cells(line: &str) -> (Vec<String>, u32) {
    if line.starts_with("$time") {
        // The quotes come in every typographic form, and its nodes count from zero.
        let bare = line
            .replace("$time", " ")
            .replace("$node_", " ")
            .replace(['"', '\'', '`', '‘', '’', '“', '”', '(', ')'], " ");
        return (bare.split_whitespace().map(str::to_owned).collect(), 1);
    }
    let delimiter =
        [b'\t', b';', b'|'].into_iter().find(|delimiter| line.as_bytes().contains(delimiter)).unwrap_or(b',');
    let record = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .from_reader(line.as_bytes())
        .into_records()
        .flatten()
        .next();
    let mut cells: Vec<_> = record.iter().flatten().map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    (cells, 0)
}

/// By its name or its id in an imported table, or else by its id in the plan.
fn device(plan: &Plan, cell: &str, offset: u32) -> Result<NodeId, String> {
    let number = parse_number(cell)
        .filter(|number| number.fract() == 0.0 && *number >= 0.0)
        .map(|number| (number as u32).saturating_add(offset));
    let named = plan.find(&number.map_or(cell.to_owned(), |number| number.to_string()));
    named.or_else(|cause| number.and_then(|number| plan.node(NodeId(number))).ok_or(cause)).map(|node| node.id)
}

fn planar(plan: &Plan, text: &str, path: &Path, origin: LatLon) -> Result<Vec<Track>> {
    let (mut tracks, mut devices) = (BTreeMap::<NodeId, Vec<TrackPoint>>::new(), BTreeMap::new());
    let lines = text.split_terminator(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim).zip(1..);
    let mut named = None;
    for (line, number) in lines {
        let (cells, offset) = cells(line);
        if cells.first().is_none_or(|first| is_comment(first)) {
            continue;
        }
        if tracks.is_empty() && offset == 0 && !cells.iter().any(|cell| parse_number(cell).is_some()) {
            named = named.or(columns(&cells));
            if named.is_none() && cells.len() >= 4 {
                return Err(Error::at_line(path, number, "the header must name time, device, x and y"));
            }
            continue;
        }
        let mut add = || {
            let [time, node, x, y, z] = named.unwrap_or([0, 1, 2, 3, 4]);
            if cells.len() <= time.max(node).max(x).max(y) || (named.is_none() && cells.len() > 5) {
                return Err(format!("it has {}; give {COLUMNS}", count_of(cells.len(), "value")));
            }
            let value = |index: usize, unit| {
                cells
                    .get(index)
                    .map_or(Ok(0.0), |cell| parse_quantity(cell, unit).ok_or(format!("\"{cell}\" is not a number")))
            };
            let (seconds, x, y, z) = (value(time, "s")?, value(x, "m")?, value(y, "m")?, value(z, "m")?);
            if libm::hypot(x, y) > FURTHEST.0 {
                return Err(format!("x and y must be within {} km of the origin", FURTHEST.km()));
            }
            let position = origin.moved(libm::atan2(x, y).to_degrees(), Metres(libm::hypot(x, y))).tidied();
            let point = TrackPoint(seconds, position.lat, position.lon, z);
            point.check()?;
            let node = devices
                .entry((cells[node].clone(), offset))
                .or_insert_with(|| device(plan, &cells[node], offset))
                .clone()?;
            let points = tracks.entry(node).or_default();
            if let Some(last) = points.last().filter(|last| last.0 > seconds) {
                return Err(format!("this device's times must increase, and {seconds} comes after {}", last.0));
            }
            points.pop_if(|last| last.0 == seconds);
            points.push(point);
            Ok(())
        };
        add().map_err(|cause: String| Error::at_line(path, number, cause))?;
    }
    if tracks.is_empty() {
        return Err(Error::in_file(path, format_args!("it has no positions; each line gives {COLUMNS}")));
    }
    Ok(tracks.into_iter().map(|(node, points)| Track { node, points }).collect())
}

/// A spreadsheet's error values start the same way, and must not pass for comments.
fn is_comment(cell: &str) -> bool {
    cell.starts_with('#') && !["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"].contains(&cell)
}

/// Where a header has the time, the device, x, y and z; `None` if it is some other line of text.
fn columns(names: &[String]) -> Option<[usize; 5]> {
    let first_word =
        |name: &String| name.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).map(str::to_lowercase);
    let find = |words: &[&str]| {
        names.iter().position(|name| first_word(name).is_some_and(|word| words.contains(&word.as_str())))
    };
    Some([
        find(&["time", "t", "seconds"])?,
        find(&["device", "node", "id", "name"])?,
        find(&["x"])?,
        find(&["y"])?,
        find(&["z"]).unwrap_or(usize::MAX),
    ])
}

/// Every segment of the file, end to end. Elevations are the ground's, which the terrain gives.
fn gpx(plan: &mut Plan, text: &str, path: &Path, options: &TrackOptions, notes: &mut Vec<String>) -> Result<Track> {
    let limits = ParsingOptions { nodes_limit: 16 * MAX_TRACK_POINTS as u32, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, limits).map_err(|cause| Error::in_file(path, cause))?;
    let all = |name: &str| document.descendants().filter(|node| node.tag_name().name() == name).collect::<Vec<_>>();
    let child = |node: roxmltree::Node<'_, '_>, name: &str| {
        Some(node.children().find(|child| child.tag_name().name() == name)?.text()?.trim().to_owned())
    };
    let elements = ["trkpt", "rtept"].into_iter().map(all).find(|points| !points.is_empty());
    let elements = elements.ok_or_else(|| Error::in_file(path, "it holds no GPX track or route"))?;
    let (is_timed, pace) =
        (elements.iter().all(|&element| child(element, "time").is_some()), NodeSettings::default().speed_mps);
    let (mut points, mut start) = (Vec::<TrackPoint>::new(), None);
    for &element in &elements {
        let mut add = || {
            let degrees = |axis| element.attribute(axis).and_then(parse_number).ok_or(format!("a point has no {axis}"));
            let position = LatLon::new(degrees("lat")?, degrees("lon")?)?;
            let seconds = match child(element, "time").filter(|_| is_timed).map(|time| parse_time(&time)).transpose()? {
                Some(time) => time.duration_since(*start.get_or_insert(time)).as_secs_f64(),
                None => points.last().map_or(0.0, |last| last.0 + last.position().distance_to(position).0 / pace),
            };
            if points.last().is_some_and(|last| last.0 > seconds) {
                return Err("this point is earlier than the one before it".to_owned());
            }
            points.pop_if(|last| last.0 == seconds);
            points.push(TrackPoint(seconds, position.lat, position.lon, 0.0));
            points[points.len() - 1].check()
        };
        add().map_err(|cause| Error::at_line(path, document.text_pos_at(element.range().start).row as usize, cause))?;
    }
    if !is_timed {
        notes.push(format!("It lacks times, so it is walked at {pace} m/s."));
    }
    let node = options.node.unwrap_or_else(|| {
        let given = elements[0].ancestors().find_map(|parent| child(parent, "name").filter(|_| parent != elements[0]));
        let name = given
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
