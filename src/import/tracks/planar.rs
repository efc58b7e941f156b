//! Traces on a plane: `time,device,x,y,z` tables, and the older `$time` lines.

use std::collections::BTreeMap;
use std::path::Path;

use super::PointError;
use crate::error::{Error, Result};
use crate::files;
use crate::geo::LatLon;
use crate::import::table::{MAX_COLUMNS, records};
use crate::plan::{MAX_TRACK_POINTS, NodeId, NodeLookupError, Plan, Track, TrackPoint};
use crate::text::count_of;
use crate::units::{DecimalMarks, Metres, parse_number, parse_quantity};

/// Beyond this, x and y on a plane no longer describe the globe.
const MAX_DISTANCE: Metres = Metres::from_km(2000.0);
/// For the decimal mark.
const ROWS_EXAMINED: usize = 1000;
const COLUMNS: &str = "time in seconds, device, x, y and z in metres";

/// The one that splits the most of the first lines into enough cells. A comma may be a decimal one, and loses a tie.
fn separator_of(text: &str) -> u8 {
    let splits = |separator: &u8| {
        text.lines().take(100).filter(|line| line.matches(char::from(*separator)).count() >= 3).count()
    };
    b",|;\t".iter().copied().max_by_key(splits).unwrap_or(b',')
}

/// The `$time` lines as a table. Their quotes come in every typographic form.
fn as_table(text: &str) -> String {
    let bare =
        text.replace("$time", " ").replace("$node_", " ").replace(['"', '\'', '`', '‘', '’', '“', '”', '(', ')'], " ");
    bare.lines().flat_map(|line| line.split_whitespace().flat_map(|word| [word, "\t"]).chain(["\n"])).collect()
}

/// By its name or its id in an imported table, or else by its id in the plan.
fn device(plan: &Plan, cell: &str, offset: u32) -> Result<NodeId, NodeLookupError> {
    let number = parse_number(cell)
        .filter(|number| number.fract() == 0.0 && *number >= 0.0)
        .map(|number| (number as u32).saturating_add(offset));
    let named = plan.find(&number.map_or(cell.to_owned(), |number| number.to_string()));
    named.or_else(|cause| number.and_then(|number| plan.node(NodeId(number))).ok_or(cause)).map(|node| node.id)
}

pub fn read(plan: &Plan, text: &str, path: &Path, origin: LatLon) -> Result<Vec<Track>> {
    let mut tracks = BTreeMap::<NodeId, Vec<TrackPoint>>::new();
    let mut devices = BTreeMap::new();
    files::limit_parts(text, b"\n", MAX_TRACK_POINTS, "lines").map_err(|cause| Error::in_file(path, cause))?;
    // Their nodes count from zero.
    let older = text.lines().any(|line| line.trim_start().starts_with("$time")).then(|| as_table(text));
    let offset = u32::from(older.is_some());
    let text = older.as_deref().unwrap_or(text);
    let separator = separator_of(text);
    let mut named = None;
    let rows = || records(text, separator).map_err(|cause| Error::in_file(path, cause));
    let mut marks = DecimalMarks { point: separator == b',', comma: false };
    for (_, record) in rows()?.take(ROWS_EXAMINED) {
        for cell in &record {
            marks.observe(cell);
        }
    }
    for (number, record) in rows()? {
        let mut cells: Vec<_> = record.iter().take(MAX_COLUMNS).map(|cell| cell.trim().trim_matches('"')).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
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
        let mut add = || -> Result<(), PointError> {
            let [time, node, x, y, z] = named.unwrap_or([0, 1, 2, 3, 4]);
            if cells.len() <= time.max(node).max(x).max(y) || (named.is_none() && cells.len() > 5) {
                return Err(format!("it has {}; give {COLUMNS}", count_of(cells.len(), "value")).into());
            }
            let value = |index: usize, field, unit| match cells.get(index) {
                None => Ok(0.0),
                Some(cell) if marks.as_thousands(cell).is_some() => {
                    Err(format!("{field} \"{cell}\" could be thousands or a decimal; write it without a separator"))
                }
                Some(cell) => parse_quantity(cell, unit).ok_or_else(|| format!("{field} \"{cell}\" is not a number")),
            };
            let seconds = value(time, "time", "s")?;
            let x = value(x, "x", "m")?;
            let y = value(y, "y", "m")?;
            let z = value(z, "z", "m")?;
            if libm::hypot(x, y) > MAX_DISTANCE.0 {
                return Err(format!("x and y must be within {} km of the origin", MAX_DISTANCE.km()).into());
            }
            let position = origin.moved(libm::atan2(x, y).to_degrees(), Metres(libm::hypot(x, y))).tidied();
            let point = TrackPoint(seconds, position.lat, position.lon, z);
            point.check()?;
            let node =
                devices.entry(cells[node].to_owned()).or_insert_with(|| device(plan, cells[node], offset)).clone()?;
            let points = tracks.entry(node).or_default();
            if let Some(last) = points.last().filter(|last| last.0 > seconds) {
                return Err(format!("this device's times must increase, and {seconds} comes after {}", last.0).into());
            }
            points.pop_if(|last| last.0 == seconds);
            points.push(point);
            Ok(())
        };
        add().map_err(|cause| Error::at_line(path, number, cause))?;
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
fn columns(names: &[&str]) -> Option<[usize; 5]> {
    let first_word =
        |name: &str| name.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).map(str::to_lowercase);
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
