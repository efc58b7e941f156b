//! Tells a file's format by how it starts, and reads it into tables or a survey.

mod console;
mod features;
mod workbook;

use std::io::{Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use self::features::Features;
use super::replies;
use super::table::Table;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::geo::Outline;
use crate::observed::Survey;

/// For a file, and for all that an archive unpacks to.
const FILE_LIMIT: u64 = 128 * MIB;

enum Opened {
    Tables(Vec<Table>),
    Survey(Survey),
    Features(Features),
}

fn open(bytes: &[u8], path: &Path) -> Result<Opened> {
    let bad = |cause: &dyn std::fmt::Display| Error::in_file(path, cause);
    if bytes.starts_with(b"PK\x03\x04") {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|cause| bad(&cause))?;
        // The sizes that an archive states need not be true.
        let mut room = FILE_LIMIT;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(|cause| bad(&cause))?.take(room + 1);
            let size = std::io::copy(&mut entry, &mut std::io::sink()).map_err(|cause| bad(&cause))?;
            room = room
                .checked_sub(size)
                .ok_or_else(|| bad(&format_args!("it unpacks to more than the limit of {} MiB", FILE_LIMIT / MIB)))?;
        }
        let entries = archive.len();
        let is_kml = |index: &usize| {
            archive
                .by_index_raw(*index)
                .is_ok_and(|entry| entry.enclosed_name().is_some_and(|name| files::has_ending(&name, ".kml")))
        };
        let Some(index) = (0..entries).find(is_kml) else { return workbook::read(bytes, path).map(Opened::Tables) };
        let document = files::read_limited(archive.by_index(index).map_err(|cause| bad(&cause))?, FILE_LIMIT);
        return Features::of_xml(&files::decode(&document.map_err(|cause| bad(&cause))?), path).map(Opened::Features);
    } else if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        return Err(bad(&"this is an old Excel file, or one with a password; save it as .xlsx or CSV"));
    }
    // JSON is UTF-8 by definition, and guessing at a world's worth of it would take seconds.
    let json = std::str::from_utf8(bytes).ok().filter(|text| text.starts_with(['{', '[']));
    let text = json.map_or_else(|| files::decode(bytes), Into::into);
    let start = text.trim_start();
    if start.starts_with('<') {
        Features::of_xml(start, path).map(Opened::Features)
    } else if start.starts_with('{')
        || start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
    {
        match replies::read(&text).map_err(|cause| bad(&cause))? {
            Some(survey) => Ok(Opened::Survey(survey)),
            None => Features::of_geojson(&text, path).map(Opened::Features),
        }
    } else {
        console::read(&text).map_or_else(
            || Table::of_text(&text, path).map(|table| Opened::Tables(vec![table])),
            |survey| Ok(Opened::Survey(survey)),
        )
    }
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
        true => files::read_limited(std::io::stdin(), FILE_LIMIT).map_err(|cause| Error::in_file(path, cause))?,
        false => files::read(path, FILE_LIMIT)?,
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
