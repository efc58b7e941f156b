//! A command cannot ask before it writes over a file, so it keeps what was there.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::cli::output::warn;
use crate::error::Result;
use crate::files::{self, MIB};
use crate::preferences::Home;

const FILES_KEPT: usize = 20;
/// Nobody makes a larger one by hand.
const LARGEST_KEPT: u64 = 64 * MIB;

/// Runs `write`, and keeps the earlier contents of `path` if that changes them.
pub fn replacing(path: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
    let contents = || path.is_file().then(|| files::read(path, LARGEST_KEPT).ok())?;
    let old = contents().filter(|old| !old.is_empty());
    write()?;
    if let Some((old, home)) = old.filter(|old| contents().as_ref() != Some(old)).zip(Home::find()) {
        match keep(&old, path, &home.replaced_folder()) {
            Ok(copy) => eprintln!("The earlier {} is kept as {}", path.display(), copy.display()),
            Err(cause) => warn(format!("the earlier {} could not be kept: {cause}", path.display())),
        }
    }
    Ok(())
}

fn keep(old: &[u8], path: &Path, folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let copy = folder.join(format!("{:.8}-{name}", files::digest(old)));
    let draft = files::draft(folder, &[])?;
    // The new file has the old one's permissions, which may be private ones.
    draft.as_file().set_permissions(path.metadata()?.permissions())?;
    draft.as_file().write_all(old)?;
    files::replace_with(draft, &copy)?;
    let mut kept: Vec<_> = fs::read_dir(folder)?.flatten().collect();
    kept.sort_by_cached_key(|entry| entry.metadata().and_then(|about| about.modified()).ok());
    for oldest in kept.iter().rev().skip(FILES_KEPT) {
        // One that stays is tried again next time.
        let _ = fs::remove_file(oldest.path());
    }
    Ok(copy)
}
