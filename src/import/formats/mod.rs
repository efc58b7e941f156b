//! Tells a file's format by how it starts, and reads it into tables or a survey.

mod console;
mod features;
mod geojson;
mod workbook;
pub(super) mod xml;

use std::borrow::Cow;
use std::io::{Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use self::features::Features;
use super::table::Table;
use super::{FILE_LIMIT, replies};
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::geo::Outline;
use crate::http::Patience;
use crate::observed::Survey;

const JSON_LIMIT: u64 = Patience::SERVICES.reply_bytes;

enum Opened {
    Tables(Vec<Table>),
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
    if bytes.len() as u64 > FILE_LIMIT && !std::str::from_utf8(bytes).is_ok_and(is_json) {
        return Err(bad(&format_args!("larger than the limit of {} MiB", FILE_LIMIT / MIB)));
    } else if bytes.starts_with(b"PK\x03\x04") {
        return match kml_inside(bytes).map_err(|cause| bad(&cause))? {
            Some(document) => Features::of_xml(files::decode(&document).trim_start(), path).map(Opened::Features),
            None => workbook::read(bytes, path).map(Opened::Tables),
        };
    } else if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        return Err(bad(&"this is an old Excel file, or one with a password; save it as .xlsx or CSV"));
    }
    let text = lines_of(bytes, path)?;
    if text.trim_start().starts_with('<') {
        Features::of_xml(text.trim_start(), path).map(Opened::Features)
    } else if is_json(&text) {
        match replies::read(&text).map_err(|cause| bad(&cause))? {
            Some(survey) => Ok(Opened::Survey(survey)),
            None => Features::of_geojson(&text, path).map(Opened::Features),
        }
    } else if console::fits(&text) {
        console::read(&text).map(Opened::Survey).map_err(|cause| bad(&cause))
    } else {
        Table::of_text(&text, path).map(|table| Opened::Tables(vec![table]))
    }
}

/// The document of a KMZ. Any archive is first unpacked to nowhere, since the sizes that it states need not be true.
fn kml_inside(bytes: &[u8]) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error>> {
    let (mut archive, mut room, mut kml) = (ZipArchive::new(Cursor::new(bytes))?, FILE_LIMIT, None);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        kml = kml.or(entry.enclosed_name().filter(|name| files::has_ending(name, ".kml")).map(|_| index));
        let size = std::io::copy(&mut entry.take(room + 1), &mut std::io::sink())?;
        room =
            room.checked_sub(size).ok_or(format!("it unpacks to more than the limit of {} MiB", FILE_LIMIT / MIB))?;
    }
    kml.map(|index| Ok(files::read_limited(archive.by_index(index)?, FILE_LIMIT)?)).transpose()
}

pub fn parse(bytes: &[u8], path: &Path, tables: &mut Vec<Table>, surveys: &mut Vec<Survey>) -> Result<()> {
    match open(bytes, path)? {
        Opened::Tables(found) => tables.extend(found),
        Opened::Survey(survey) => surveys.push(survey),
        Opened::Features(features) => tables.extend(features.tables(path)?),
    }
    Ok(())
}

/// `-` stands for standard input.
pub fn read(path: &Path, tables: &mut Vec<Table>, surveys: &mut Vec<Survey>) -> Result<()> {
    let bytes = match path.as_os_str() == "-" {
        true => files::read_limited(std::io::stdin(), JSON_LIMIT).map_err(|cause| Error::in_file(path, cause))?,
        false => files::read(path, JSON_LIMIT)?,
    };
    parse(&bytes, path, tables, surveys)
}

/// The polygons of a GeoJSON, KML or KMZ file.
pub fn read_outline(path: &Path) -> Result<Outline> {
    let outline = match open(&files::read(path, FILE_LIMIT)?, path)? {
        Opened::Features(features) => Outline::new(features.polygons),
        _ => None,
    };
    outline.ok_or_else(|| Error::in_file(path, "it holds no polygon; give GeoJSON, KML or KMZ with one"))
}
