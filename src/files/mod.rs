//! Reading with a size limit, and writing that never leaves half a file.

mod paths;
mod sharing;
mod write;

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use sha2::{Digest, Sha256};

pub(crate) use self::paths::{as_file_name, is_same_file, is_within};
pub(crate) use self::sharing::lock_for_saving;
pub use self::write::draft;
pub(crate) use self::write::{remove_abandoned_drafts, replace_with, write_atomically, write_new};
use crate::error::{Error, Result, bad_input};

pub(crate) const MIB: u64 = 1 << 20;
/// For JSON that is held whole, where a value of two bytes can take a hundred.
pub(crate) const MAX_JSON_VALUES: usize = 3_000_000;
/// Enough to tell a code page by. Guessing takes about a second for every 10 MiB.
const GUESSED_BYTES: usize = 64 << 10;

/// Reads to the end, or fails once more than `limit` bytes have come.
pub(crate) fn read_limited(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("larger than the limit of {} MiB", limit / MIB))
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    File::open(path)
        .and_then(|file| match file.metadata()? {
            about if about.len() > limit => Err(too_large(limit)),
            about if about.is_file() => fs::read(path),
            _ => read_limited(file, limit),
        })
        .map_err(|cause| Error::in_file(path, cause))
}

/// For the program's own files, which are UTF-8.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let text = String::from_utf8(read(path, limit)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        Error::at_line(path, line, "the text is not UTF-8; save the file as UTF-8")
    })?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// Text in UTF-8, UTF-16 with a byte-order mark, or a Windows code page.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let Err(error) = std::str::from_utf8(bytes) else { return encoding_rs::UTF_8.decode(bytes).0 };
    let rest = &bytes[error.valid_up_to().saturating_sub(GUESSED_BYTES / 2)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(GUESSED_BYTES)], rest.len() <= GUESSED_BYTES);
    detector.guess(None, Utf8Detection::Deny).decode(bytes).0
}

/// A text has more cells, values or other parts than may be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("it has more than the limit of {limit} {parts}")]
pub struct TooManyParts {
    limit: usize,
    parts: &'static str,
}

bad_input!(TooManyParts);

/// Refuses text with more than `limit` of the `marks` that each stand for one of its `parts`. That bounds what
/// a parser will allocate before it starts.
pub(crate) fn limit_parts<const N: usize>(
    text: &str,
    marks: &[u8; N],
    limit: usize,
    parts: &'static str,
) -> Result<(), TooManyParts> {
    if text.len() > limit && text.bytes().filter(|byte| marks.contains(byte)).count() > limit {
        return Err(TooManyParts { limit, parts });
    }
    Ok(())
}

/// Counts keys as values too.
pub(crate) fn limit_json(text: &str, values: usize) -> Result<(), TooManyParts> {
    limit_parts(text, b",:[{", values, "JSON values")
}

/// In RON or JSON that a parser gave up on at the end of `read`, the name of the field that it was in.
pub(crate) fn field_at(read: &str) -> Option<&str> {
    let name = read.rsplit_once(':')?.0.trim_end().trim_end_matches('"');
    name.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())
}

/// Whether the file's name ends in `ending`, whatever its case.
pub(crate) fn has_ending(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_lowercase().ends_with(ending)
}

/// SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
