//! Names of files, and whether two paths lead to one file, whatever links and `..` they go through.

use std::fs;
use std::path::{Path, PathBuf};

use super::write::folder_of;

/// The file need not exist, but its folder must.
fn real_path(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok().or_else(|| Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?)))
}

pub fn is_same_file(first: &Path, second: &Path) -> bool {
    real_path(first).is_some_and(|first| Some(first) == real_path(second))
}

/// Whether `path` is `root`, or lies somewhere under it.
pub fn is_within(path: &Path, root: &Path) -> bool {
    // A link under the root counts, wherever it leads.
    let as_named = || Some(real_path(folder_of(path))?.join(path.file_name()?));
    real_path(root)
        .is_some_and(|root| real_path(path).into_iter().chain(as_named()).any(|path| path.starts_with(&root)))
}

/// `text` with a dash for each character that a file's name cannot hold on some system.
pub fn as_file_name(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter), "-")
}
