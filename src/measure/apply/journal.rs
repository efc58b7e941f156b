//! The record of a change, from which it can be undone. Each step is on disk before its line is sent.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::device::{Assignment, Command, RegionState, Tuning};
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::meshcore::PublicKey;

const MAX_FILE_BYTES: u64 = 16 * MIB;

/// All that one application of a proposal changed or began to change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Journal {
    pub started: Timestamp,
    pub is_by_air: bool,
    /// The companion and its own radio settings, while it is tuned to others.
    pub retuned: Option<(PublicKey, Tuning)>,
    /// In the order in which they are changed.
    pub repeaters: Vec<Entry>,
    #[serde(skip)]
    pub file: PathBuf,
}

/// The steps at one repeater.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub key: PublicKey,
    pub steps: Vec<Step>,
}

/// One value as it was read, and as it is to be. The two are equal for a value that another step may disturb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub before: Assignment,
    pub after: Assignment,
    pub state: StepState,
}

/// How far a step has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Planned,
    /// Its line may have arrived, or not.
    Begun,
    /// The new value was read back.
    Confirmed,
    Undone,
}

impl Step {
    pub fn needs_undoing(&self) -> bool {
        matches!(self.state, StepState::Begun | StepState::Confirmed)
    }
}

/// The lines that take a repeater from `present` to `wanted`.
pub fn commands(present: &Assignment, wanted: &Assignment) -> Vec<Command> {
    let mut commands = Vec::new();
    if present == wanted {
        return commands;
    }
    // Adding a region that is listed would move it out of its parent.
    if let Assignment::Region(name, RegionState::Unlisted) = present {
        commands.push(Command::AddRegion(name.clone()));
    }
    commands.push(Command::Assign(wanted.clone()));
    if matches!(wanted, Assignment::Region(..)) {
        commands.push(Command::SaveRegions);
    }
    commands
}

impl Journal {
    /// Writes a new file in `folder`, named after the time.
    pub(super) fn create(folder: &Path, repeaters: Vec<Entry>, is_by_air: bool) -> Result<Self> {
        fs::create_dir_all(folder)
            .map_err(|cause| Error::Failed(format!("could not make {}: {cause}", folder.display())))?;
        let mut journal = Self { started: Timestamp::now(), is_by_air, retuned: None, repeaters, file: PathBuf::new() };
        let stem = journal.started.strftime("%Y-%m-%d-%H%M%S").to_string();
        let mut number = 1;
        loop {
            journal.file = folder.join(format!("{stem}-{number}.json"));
            if files::write_new(&journal.file, &journal.to_bytes()?)? {
                return Ok(journal);
            }
            number += 1;
        }
    }

    pub fn load(file: &Path) -> Result<Self> {
        let journal: Self = serde_json::from_slice(&files::read(file, MAX_FILE_BYTES)?)
            .map_err(|cause| Error::in_file(file, format_args!("it is not a journal: {cause}")))?;
        if journal.steps().any(|step| step.before.query() != step.after.query()) {
            return Err(Error::in_file(file, "it is not a journal: a step is of two settings"));
        }
        Ok(Self { file: file.to_owned(), ..journal })
    }

    /// The newest in `folder` that has something left to undo.
    pub fn latest(folder: &Path) -> Result<Option<Self>> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.path()).filter(|file| files::has_ending(file, ".json")).collect();
        names.sort();
        for file in names.iter().rev() {
            // One that cannot be read is an error, since passing over it would undo the wrong change.
            let journal = Self::load(file)?;
            if journal.needs_undoing() {
                return Ok(Some(journal));
            }
        }
        Ok(None)
    }

    /// As [`Self::latest`], where there has to be one.
    pub fn to_undo(folder: &Path) -> Result<Self> {
        Self::latest(folder)?.ok_or_else(|| Error::BadInput("there is nothing to undo".into()))
    }

    /// When the newest change that still stands was made.
    pub fn last_change(folder: &Path) -> Result<Timestamp> {
        let unknown = || Error::BadInput("no change has been applied from here, so give the time of one".into());
        Ok(Self::latest(folder)?.ok_or_else(unknown)?.started)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.repeaters.iter().flat_map(|entry| &entry.steps)
    }

    pub fn needs_undoing(&self) -> bool {
        self.retuned.is_some() || self.steps().any(Step::needs_undoing)
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        serde_json::to_vec_pretty(self).map_err(|cause| Error::Failed(cause.to_string()))
    }

    pub(super) fn save(&self) -> Result<()> {
        files::write_atomically(&self.file, &self.to_bytes()?)
    }

    pub(super) fn mark(&mut self, [repeater, step]: [usize; 2], state: StepState) -> Result<()> {
        self.repeaters[repeater].steps[step].state = state;
        self.save()
    }
}
