//! Reading with a size limit, and writing that never leaves half a file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::error::{Error, Result};

pub const MIB: u64 = 1 << 20;

/// Reads to the end, or fails once more than `limit` bytes have come.
pub fn read_limited(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("larger than the limit of {} MiB", limit / MIB))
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
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let text = String::from_utf8(read(path, limit)?).map_err(|error| {
        let line =
            1 + error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Error::at_line(path, line, "the text is not UTF-8; save the file as UTF-8")
    })?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// Text in UTF-8, UTF-16 with a byte-order mark, or a Windows code page.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}

/// Replaces `path` in one step, so that a crash or a full disk leaves the old file whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        // Writing through a symbolic link keeps the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        // Created as an ordinary file: a temporary one would be readable by its owner alone.
        let mut draft =
            tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), |name| File::create_new(name))?;
        if let Ok(old) = fs::metadata(&target) {
            if !old.is_file() || old.permissions().readonly() {
                return Err(io::Error::other("it is read-only or not a plain file"));
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    };
    write().map_err(|cause| Error::Failed(format!("could not write {}: {cause}", path.display())))
}

/// Whether the file's name ends in `ending`, whatever its case.
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_lowercase().ends_with(ending)
}
