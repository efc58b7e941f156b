//! The repeaters that lately did not answer. Their tables stay unread, so every survey would choose them again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::notebook::Notebook;
use crate::files::{self, MIB};
use crate::meshcore::PublicKey;

const REMEMBERED: SignedDuration = SignedDuration::from_hours(7 * 24);

fn file_beside(notebook_file: &Path) -> PathBuf {
    notebook_file.with_file_name("unanswered.json")
}

/// Each with when it was asked. A file that cannot be read only makes a survey ask them again.
pub fn lately(notebook_file: &Path) -> BTreeMap<PublicKey, Timestamp> {
    let bytes = files::read(&file_beside(notebook_file), MIB).unwrap_or_default();
    let mut silent: BTreeMap<PublicKey, Timestamp> = serde_json::from_slice(&bytes).unwrap_or_default();
    silent.retain(|_, asked| Timestamp::now().duration_since(*asked) < REMEMBERED);
    silent
}

/// If nobody answered, the fault is likelier to be at this end, and nobody is noted.
pub fn note(notebook_file: &Path, notebook: &Notebook) {
    if notebook.visits.iter().all(|visit| visit.at.is_none()) {
        return;
    }
    let mut silent = lately(notebook_file);
    for visit in &notebook.visits {
        match visit.at {
            Some(_) => silent.remove(&visit.key),
            None => silent.insert(visit.key.clone(), notebook.started),
        };
    }
    if let Ok(bytes) = serde_json::to_vec(&silent) {
        let _ = files::write_atomically(&file_beside(notebook_file), &bytes);
    }
}
