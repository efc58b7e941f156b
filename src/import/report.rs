//! What an import did, what it passed over, and what it still has to be told.

use serde::Serialize;

use super::{LeftOut, Refusal, TablePreview};
use crate::error::{Error, Result};
use crate::observed::TrafficMix;
use crate::text::count_of;

const MAX_REFUSALS_SHOWN: usize = 10;

/// The outcome of trying an import on a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ImportReport {
    /// Tells of the radio that a plan got with its first nodes.
    pub radio: Option<String>,
    pub nodes_added: usize,
    pub nodes_updated: usize,
    pub nodes_unchanged: usize,
    pub nodes_unplaced: usize,
    pub links: usize,
    pub links_inferred: usize,
    pub messages: usize,
    pub drive_samples: usize,
    pub packets: usize,
    pub left_out: LeftOut,
    pub traffic: Option<TrafficMix>,
    pub tables: Vec<TablePreview>,
    /// A table with a question is not imported.
    pub questions: Vec<Question>,
    pub refused: Vec<Refusal>,
    /// What was concluded, and what was not.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Something about a table that only the user can settle.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Question {
    /// The file, and the line of its header.
    pub place: String,
    pub cause: String,
    pub remedy: Remedy,
}

/// How a [`Question`] is answered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    ChooseKind,
    MapColumns,
    LeaveOutColumn,
    NameSender,
}

impl std::fmt::Display for Question {
    /// With its answer on the command line.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let answer = match self.remedy {
            Remedy::ChooseKind => "Say which with --as nodes or --as drive_samples",
            Remedy::MapColumns => "Say what a header means with --column, like --column \"North=lat\"",
            Remedy::LeaveOutColumn => "Leave one out with --column HEADER=ignore",
            Remedy::NameSender => "Name the node with --from NAME",
        };
        write!(formatter, "{}: {}. {answer}", self.place, self.cause)
    }
}

fn fail_with(lines: impl Iterator<Item = String>) -> Result<()> {
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() { Ok(()) } else { Err(Error::BadInput(lines.join("\n"))) }
}

impl ImportReport {
    /// An error if there is a question, or a refused row.
    pub fn check(&self) -> Result<()> {
        self.check_questions().and_then(|()| self.check_rows())
    }

    pub(crate) fn check_questions(&self) -> Result<()> {
        fail_with(self.questions.iter().map(Question::to_string))
    }

    /// An error that names the first few refused rows, if there are any.
    pub(crate) fn check_rows(&self) -> Result<()> {
        let more = self.refused.len().checked_sub(MAX_REFUSALS_SHOWN).filter(|&more| more > 0);
        let shown = self.refused.iter().take(MAX_REFUSALS_SHOWN).map(Refusal::to_string);
        fail_with(shown.chain(more.map(|more| format!("and {more} more rows"))))
    }

    /// Whether the sources held nothing that a plan can use.
    pub(crate) fn found_nothing(&self) -> bool {
        let nodes = self.nodes_added + self.nodes_updated + self.nodes_unchanged;
        nodes + self.links + self.messages + self.drive_samples + self.packets == 0
    }

    pub fn summary(&self) -> String {
        let counts = [
            (self.nodes_added, "node", "added"),
            (self.nodes_updated, "node", "updated"),
            (self.nodes_unplaced, "node", "without a position"),
            (self.links, "link", "read"),
            (self.messages, "message", "listed"),
            (self.drive_samples, "drive-test sample", "read"),
            (self.refused.len(), "row", "refused"),
        ];
        let parts: Vec<_> = (counts.iter().filter(|part| part.0 > 0))
            .map(|(count, noun, verb)| format!("{} {verb}", count_of(*count, noun)))
            .collect();
        if !parts.is_empty() {
            parts.join(", ")
        } else if !self.questions.is_empty() {
            "Nothing yet, as a question is open".into()
        } else if self.found_nothing() {
            "Nothing to import".into()
        } else {
            "Nothing new".into()
        }
    }
}
