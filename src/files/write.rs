//! A file is written as a hidden draft beside its place, and then renamed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::sharing;
use crate::error::{Error, Result};

const DRAFT_PREFIX: &str = ".ridgehop-draft-";

/// A file of `bytes` in `folder`, which goes when it is dropped unless it has been given its name.
pub fn draft(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    // Created as an ordinary file: a temporary one would be readable by its owner alone.
    let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |name| File::create_new(name))?;
    sharing::mark_in_use(draft.as_file());
    draft.as_file().write_all(bytes)?;
    Ok(draft)
}

/// Gives `draft` the name `target`, in place of any file that has it.
pub fn replace_with(mut draft: NamedTempFile, target: &Path) -> io::Result<()> {
    // Unlike the draft's own `persist`, this can replace a file that is being read on Windows.
    sharing::when_free(|| fs::rename(draft.path(), target))?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Removes what killed processes left. An empty draft may be one that is about to be locked, and stays.
pub fn remove_abandoned_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|about| about.is_file() && about.len() > 0)
            && sharing::is_unused(&entry.path())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Replaces `path` in one step, so that a crash or a full disk leaves the old file whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        // Writing through a symbolic link keeps the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = folder_of(&target);
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
            return Err(io::Error::other("it is read-only or not a plain file"));
        }
        remove_abandoned_drafts(folder);
        // Empty until it has the old file's permissions, which may be private ones.
        let draft = draft(folder, &[])?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().write_all(bytes)?;
        draft.as_file().sync_all()?;
        replace_with(draft, &target)?;
        // Makes the new name last through a power cut, on the systems that can open a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    };
    write().map_err(|cause| failure(path, cause))
}

/// Writes the whole file or none of it, and never over another. Says whether the name was free.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    let write = || {
        let draft = draft(folder_of(path), bytes)?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(path).map_err(|failure| failure.error)
    };
    match write() {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|_| true).map_err(|cause| failure(path, cause)),
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn failure(path: &Path, cause: io::Error) -> Error {
    Error::Failed(format!("could not write {}: {cause}", path.display()))
}
