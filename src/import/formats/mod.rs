//! Tells a file's format by how it starts, and reads it into tables or a survey.

mod console;
mod descriptions;
mod features;
mod geojson;
mod json_lists;
mod splat;
mod workbook;
pub(super) mod xml;

use std::borrow::Cow;
use std::io::{Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use self::features::{Features, table_of};
use super::columns::Column;
use super::replies::ReplyError;
use super::table::{RawTable, delimited};
use super::{MAX_FILE_BYTES, replies};
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::geo::Outline;
use crate::http::HttpLimits;
use crate::observed::Survey;
use crate::plan::NodeKey;

const MAX_JSON_BYTES: u64 = HttpLimits::SERVICES.reply_bytes;
/// Only a service lists more than this, so a larger reply is not read a second time as tables.
const MAX_LIST_BYTES: usize = 8 * MIB as usize;

enum Opened {
    Tables(Vec<RawTable>),
    Survey(Survey),
    Features(Features),
}

/// Text whose lines end in `\n`, whichever system saved it.
pub fn lines_of<'a>(bytes: &'a [u8], path: &Path) -> Result<Cow<'a, str>> {
    let text = files::decode(bytes);
    if text.trim().is_empty() {
        return Err(Error::in_file(path, "it is empty"));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
}

fn is_json(text: &str) -> bool {
    let start = text.trim_start_matches('\u{feff}').trim_start();
    start.starts_with('{') || start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
}

fn open(bytes: &[u8], path: &Path) -> Result<Opened> {
    let bad = |cause: &dyn std::fmt::Display| Error::in_file(path, cause);
    if bytes.len() as u64 > MAX_FILE_BYTES && !std::str::from_utf8(bytes).is_ok_and(is_json) {
        return Err(bad(&format_args!("larger than the limit of {} MiB", MAX_FILE_BYTES / MIB)));
    } else if bytes.starts_with(b"PK\x03\x04") {
        return open_archive(bytes, path);
    } else if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        return Err(bad(&"this is an old Excel file, or one with a password; save it as .xlsx or CSV"));
    }
    let text = lines_of(bytes, path)?;
    if text.trim_start().starts_with('<') {
        let mut features = Features::default();
        features.add_xml(&text, path, &[]).map(|()| Opened::Features(features))
    } else if is_json(&text) {
        open_json(&text, path)
    } else if console::fits(&text) {
        console::read(&text).map(Opened::Survey).map_err(|cause| bad(&cause))
    } else if let Some(site) = splat::read(&text) {
        Ok(Opened::Tables(vec![table_of(vec![(1, site)], path, "line")?]))
    } else {
        delimited::read(&text, path).map(Opened::Tables)
    }
}

/// A service's reply is known by its shape. Any other lists are read as tables.
fn open_json(text: &str, path: &Path) -> Result<Opened> {
    let reply = match replies::read(text) {
        Ok(None) => return Features::of_geojson(text, path).map(Opened::Features),
        Ok(Some(survey))
            if (text.len() > MAX_LIST_BYTES && !survey.nodes.is_empty()) || has_more_than_nodes(&survey) =>
        {
            return Ok(Opened::Survey(survey));
        }
        Ok(Some(survey)) => Ok(survey),
        Err(cause @ ReplyError::UnknownShape) => Err(Error::in_file(path, cause)),
        Err(cause) => return Err(Error::in_file(path, cause)),
    };
    let tables = replies::tree(text).map_or(Ok(Vec::new()), |document| json_lists::read(&document, path))?;
    let is_better = |table: &RawTable| reply.as_ref().ok().is_none_or(|survey| tells_more(table, survey));
    if tables.iter().any(is_better) { Ok(Opened::Tables(tables)) } else { reply.map(Opened::Survey) }
}

fn has_more_than_nodes(survey: &Survey) -> bool {
    !(survey.links.is_empty() && survey.packets.is_empty() && survey.observers.is_empty() && survey.regions.is_empty())
}

/// A community's list may pass for a service's, and yet nest its positions, lack some keys, or give heights.
fn tells_more(table: &RawTable, survey: &Survey) -> bool {
    let is_placed = survey.nodes.iter().any(|node| node.position.is_some());
    let is_timed = survey.nodes.iter().any(|node| node.last_heard.is_some());
    let lacks_keys = survey.unreadable > 0 && !is_timed;
    let has_heights = table.columns().has(Column::Setting(NodeKey::Height));
    survey.nodes.is_empty() || (table.has_positions() && (!is_placed || lacks_keys || has_heights))
}

/// A KMZ, with all its documents, or else a workbook.
fn open_archive(bytes: &[u8], path: &Path) -> Result<Opened> {
    let KmlFiles { names, documents } = kml_inside(bytes).map_err(|cause| Error::in_file(path, cause))?;
    if documents.is_empty() {
        return workbook::read(bytes, path).map(Opened::Tables);
    }
    let mut features = Features::default();
    for document in documents {
        features.add_xml(&files::decode(&document), path, &names)?;
    }
    Ok(Opened::Features(features))
}

/// The KML files of an archive.
struct KmlFiles {
    names: Vec<String>,
    documents: Vec<Vec<u8>>,
}

/// The names and contents of an archive's KML files. The other members are unpacked and discarded, since the sizes that
/// an archive states need not be true.
fn kml_inside(bytes: &[u8]) -> Result<KmlFiles, Box<dyn std::error::Error>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut bytes_left = MAX_FILE_BYTES;
    let mut names = Vec::new();
    let mut documents = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        // macOS adds a hidden twin of each file.
        let name =
            entry.enclosed_name().filter(|name| files::has_ending(name, ".kml") && !name.starts_with("__MACOSX"));
        let mut entry = entry.take(bytes_left + 1);
        let size = match name {
            Some(name) => {
                names.push(name.to_string_lossy().replace('\\', "/"));
                entry.read_to_end(documents.push_mut(Vec::new()))? as u64
            }
            None => std::io::copy(&mut entry, &mut std::io::sink())?,
        };
        bytes_left = bytes_left
            .checked_sub(size)
            .ok_or(format!("it unpacks to more than the limit of {} MiB", MAX_FILE_BYTES / MIB))?;
    }
    Ok(KmlFiles { names, documents })
}

pub fn parse(bytes: &[u8], path: &Path, tables: &mut Vec<RawTable>, surveys: &mut Vec<Survey>) -> Result<()> {
    match open(bytes, path)? {
        Opened::Tables(found) => tables.extend(found),
        Opened::Survey(survey) => surveys.push(survey),
        Opened::Features(features) => tables.extend(features.tables(path)?),
    }
    Ok(())
}

/// `-` stands for standard input.
pub fn read(path: &Path, tables: &mut Vec<RawTable>, surveys: &mut Vec<Survey>) -> Result<()> {
    let bytes = if path.as_os_str() == "-" {
        files::read_limited(std::io::stdin(), MAX_JSON_BYTES).map_err(|cause| Error::in_file(path, cause))?
    } else {
        files::read(path, MAX_JSON_BYTES)?
    };
    parse(&bytes, path, tables, surveys)
}

/// The polygons of a GeoJSON, KML or KMZ file.
pub fn read_outline(path: &Path) -> Result<Outline> {
    let outline = match open(&files::read(path, MAX_FILE_BYTES)?, path)? {
        Opened::Features(features) => Outline::new(features.polygons),
        _ => None,
    };
    outline.ok_or_else(|| Error::in_file(path, "it holds no polygon; give GeoJSON, KML or KMZ with one"))
}
