//! Other people's files and services, into a plan.
//!
//! Everyday files become tables, known by their headers. The replies of mesh services and apps become
//! a [`Survey`]. Importing again updates what was brought before, and keeps the user's edits.

mod columns;
mod directory;
mod filter;
mod formats;
mod links;
mod messages;
mod nodes;
mod places;
mod replies;
mod samples;
mod services;
mod survey;
mod table;
mod tracks;
mod traffic;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use filter::{Filter, LeftOut};
pub use formats::read_outline;
pub use places::read_places;
use serde::Serialize;
pub use services::{MeshServer, NODE_MAP};
pub use table::{Refusal, TablePreview};
pub use tracks::{TrackOptions, TrackReport, read_tracks};

use self::columns::Contents;
use self::directory::Directory;
use self::table::Table;
use crate::error::{Error, Result};
use crate::files::MIB;
use crate::observed::{Mix, Survey};
use crate::plan::Plan;
use crate::study::count_of;

const REFUSALS_SHOWN: usize = 10;
/// For a file, and for all that an archive unpacks to. JSON may be as large as a server's reply.
const FILE_LIMIT: u64 = 64 * MIB;
/// Of a table, a list or a track.
const ROW_LIMIT: usize = 1_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ImportReport {
    /// Tells of the preset that a plan got with its first nodes.
    pub radio: Option<String>,
    pub nodes_added: usize,
    pub nodes_updated: usize,
    pub nodes_unplaced: usize,
    pub links: usize,
    pub links_inferred: usize,
    pub messages: usize,
    pub drive_samples: usize,
    pub left_out: LeftOut,
    pub traffic: Option<Mix>,
    pub tables: Vec<TablePreview>,
    pub refused: Vec<Refusal>,
    /// What was concluded, and what was not.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// What has been read but not yet put into a plan.
#[derive(Default)]
pub struct Import {
    tables: Vec<Table>,
    pub survey: Arc<Survey>,
}

impl Import {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        Self::gather(files, Vec::new())
    }

    /// The files, with what was fetched from services.
    pub fn gather(files: &[PathBuf], mut surveys: Vec<Survey>) -> Result<Self> {
        let mut tables = Vec::new();
        for file in files {
            formats::read(file, &mut tables, &mut surveys)?;
        }
        Self::of_parts(tables, surveys)
    }

    /// Text that was pasted, in any format that a text file may have.
    pub fn pasted(text: &str) -> Result<Self> {
        let (mut tables, mut surveys) = (Vec::new(), Vec::new());
        formats::parse(text.as_bytes(), Path::new("the pasted text"), &mut tables, &mut surveys)?;
        Self::of_parts(tables, surveys)
    }

    fn of_parts(tables: Vec<Table>, mut surveys: Vec<Survey>) -> Result<Self> {
        surveys.extend(tables.iter().filter(|table| table.contents == Contents::Packets).map(samples::packets));
        Ok(Self { tables, survey: Arc::new(Survey::joined(surveys)) })
    }

    pub fn has_nodes(&self) -> bool {
        !self.survey.nodes.is_empty() || self.tables.iter().any(|table| table.contents == Contents::Nodes)
    }

    /// Whether it holds a `neighbors` reply, which needs [`Filter::asked`].
    pub fn needs_asked_repeater(&self) -> bool {
        self.survey.links.iter().any(|link| link.to.is_none())
    }

    /// `plan` with what `filter` lets through, and without the rows that the report lists as refused.
    pub fn try_on(&self, plan: &Plan, filter: &Filter) -> Result<(Plan, ImportReport)> {
        let (is_first, mut plan) = (plan.nodes().is_empty(), plan.clone());
        let mut report = ImportReport {
            warnings: self.tables.iter().flat_map(|table| table.warnings.clone()).collect(),
            tables: self.tables.iter().map(Table::preview).collect(),
            ..Default::default()
        };
        let holding = |contents| self.tables.iter().filter(move |table| table.contents == contents);
        holding(Contents::Nodes).try_for_each(|table| nodes::merge_table(table, filter, &mut plan, &mut report))?;
        survey::merge(&self.survey, filter, &mut plan, &mut report)?;
        if self.tables.iter().any(|table| table.contents != Contents::Nodes) {
            let directory = Directory::new(&plan);
            report.links += links::merge_tables(holding(Contents::Links), &directory, &mut plan, &mut report.refused);
            report.messages =
                messages::replace(holding(Contents::Messages), &directory, &mut plan, &mut report.refused);
            report.drive_samples =
                samples::merge(holding(Contents::Samples), &directory, &mut plan, &mut report.refused);
        }
        let place = plan.positions().next().filter(|_| is_first);
        report.radio = place.and_then(|place| plan.adopt_local_preset(place));
        report.notes.splice(0..0, report.left_out.sentence(filter));
        Ok((plan, report))
    }
}

impl ImportReport {
    /// An error that names the first few refused rows, if there are any.
    pub fn check(&self) -> Result<()> {
        let more = self.refused.len().checked_sub(REFUSALS_SHOWN).filter(|&more| more > 0);
        let lines: Vec<_> = (self.refused.iter().take(REFUSALS_SHOWN).map(Refusal::to_string))
            .chain(more.map(|more| format!("and {more} more rows")))
            .collect();
        if lines.is_empty() { Ok(()) } else { Err(Error::BadInput(lines.join("\n"))) }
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
        if parts.is_empty() { "Nothing new".into() } else { parts.join(", ") }
    }
}
