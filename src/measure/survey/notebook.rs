//! A survey's readings so far. They are saved after every step, so that a survey can go on after any kind of stop.

use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::device::{Assignment, Discovered, Neighbour, RegionList, Status};
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::meshcore::PublicKey;

/// An older survey is begun again.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(24);
const MAX_FILE_BYTES: u64 = 16 * MIB;

/// All that one survey has read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notebook {
    pub started: Timestamp,
    pub wants_settings: bool,
    /// In the order in which they are made.
    pub visits: Vec<Visit>,
    pub earshot: Option<Earshot>,
    pub loops: Vec<Loop>,
    pub traces: Vec<Trace>,
}

/// The repeaters that the companion itself exchanged a packet with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Earshot {
    pub companion: PublicKey,
    pub at: Timestamp,
    pub repeaters: Vec<Discovered>,
}

/// What one repeater told. A part that is `None` has not been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub key: PublicKey,
    /// When it last answered.
    pub at: Option<Timestamp>,
    /// The relays between it and the companion.
    pub hops: Option<usize>,
    pub status: Option<Status>,
    pub neighbours: Option<Vec<Neighbour>>,
    pub version: Option<String>,
    pub regions: Option<RegionList>,
    pub board: Option<String>,
    pub settings: Vec<Assignment>,
    /// What could not be read, and why.
    pub problems: Vec<String>,
    /// Whether everything has been asked, answered or not.
    pub is_finished: bool,
}

/// One trace from the companion through some repeaters and back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub stops: Vec<PublicKey>,
    pub at: Timestamp,
    /// At each stop, and last at the companion. `None` if the trace did not return.
    pub snrs_db: Option<Vec<f64>>,
}

/// One link, tried in both directions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub repeater: PublicKey,
    pub neighbour: PublicKey,
    pub at: Timestamp,
    /// At the neighbour, and then back at the repeater. `None` if the trace did not return.
    pub snrs_db: Option<[f64; 2]>,
}

impl Visit {
    pub(super) fn to(key: PublicKey) -> Self {
        Self {
            key,
            at: None,
            hops: None,
            status: None,
            neighbours: None,
            version: None,
            regions: None,
            board: None,
            settings: Vec::new(),
            problems: Vec::new(),
            is_finished: false,
        }
    }
}

impl Notebook {
    pub(super) fn new(keys: impl IntoIterator<Item = PublicKey>, wants_settings: bool) -> Self {
        let visits = keys.into_iter().map(Visit::to).collect();
        Self { started: Timestamp::now(), wants_settings, visits, earshot: None, loops: Vec::new(), traces: Vec::new() }
    }

    /// The survey that was stopped within the last day, if there is one that can be read.
    pub(super) fn stopped(file: &Path) -> Option<Self> {
        let notebook: Self = serde_json::from_slice(&files::read(file, MAX_FILE_BYTES).ok()?).ok()?;
        (Timestamp::now().duration_since(notebook.started).abs() < MAX_AGE).then_some(notebook)
    }

    pub(super) fn save(&self, file: &Path) -> Result<()> {
        let failed =
            |cause: &dyn std::fmt::Display| Error::Failed(format!("could not write {}: {cause}", file.display()));
        file.parent().map_or(Ok(()), fs::create_dir_all).map_err(|cause| failed(&cause))?;
        files::write_atomically(file, &serde_json::to_vec(self).map_err(|cause| failed(&cause))?)
    }
}
