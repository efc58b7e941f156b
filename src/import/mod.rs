//! Other people's files and services, into a plan.
//!
//! Everyday files become tables, known by their columns. The replies of mesh services and apps become
//! a [`Survey`]. Importing again updates what was brought before, and keeps the user's edits.

mod columns;
mod directory;
mod filter;
mod formats;
mod headers;
mod links;
mod messages;
mod node_table;
mod nodes;
mod omissions;
mod places;
mod radio;
mod replies;
mod report;
mod samples;
mod services;
mod spellings;
mod street_file;
mod survey;
mod table;
mod tracks;
mod traffic;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use columns::Contents;
pub use filter::Filter;
pub(crate) use filter::LeftOut;
pub use formats::read_outline;
pub(crate) use headers::Heading;
pub(crate) use links::merge as merge_links;
pub use places::read_places;
pub(crate) use radio::read_radio;
pub(crate) use report::{ImportReport, Question, Remedy};
pub use services::MeshServer;
pub(crate) use street_file::{ROAD_LAYERS, STREET_FILE_ENDING, StreetFile};
pub(crate) use table::{ColumnPreview, Mapping, Refusal, TablePreview};
pub use tracks::{TrackOptions, read_tracks};

use self::directory::Directory;
use self::table::{Classification, RawTable, Table};
use crate::error::{Error, Result};
use crate::files::MIB;
use crate::observed::Survey;
use crate::plan::Plan;

/// For a file, and for all that an archive unpacks to. JSON may be as large as a server's reply.
const MAX_FILE_BYTES: u64 = 64 * MIB;
/// Of a table, a list or a track.
const MAX_ROWS: usize = 1_000_000;

/// The tables and replies that have been read, but not yet put into a plan.
#[derive(Default)]
pub struct Import {
    tables: Vec<Table>,
    /// What came from services and apps.
    replies: Arc<Survey>,
    /// The same, with the tables of packets.
    pub survey: Arc<Survey>,
}

impl Import {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        Self::gather(files, Vec::new())
    }

    /// The files, with what was fetched from services.
    pub(crate) fn gather(files: &[PathBuf], mut surveys: Vec<Survey>) -> Result<Self> {
        let mut tables = Vec::new();
        for file in files {
            formats::read(file, &mut tables, &mut surveys)?;
        }
        Ok(Self::of_parts(tables, surveys))
    }

    /// Text that was pasted, in any format that a text file may have.
    pub fn pasted(text: &str) -> Result<Self> {
        let mut tables = Vec::new();
        let mut surveys = Vec::new();
        formats::parse(text.as_bytes(), Path::new("the pasted text"), &mut tables, &mut surveys)?;
        Ok(Self::of_parts(tables, surveys))
    }

    fn of_parts(tables: Vec<RawTable>, surveys: Vec<Survey>) -> Self {
        let tables = tables.into_iter().map(|raw| Table::new(Arc::new(raw), Mapping::default()));
        Self::of_tables(tables.collect(), Arc::new(Survey::joined(surveys)))
    }

    fn of_tables(tables: Vec<Table>, replies: Arc<Survey>) -> Self {
        let logs = tables.iter().filter(|table| table.classification() == Classification::Is(Contents::Packets));
        let packets: Vec<_> = logs.map(samples::packets).collect();
        let survey = if packets.is_empty() {
            Arc::clone(&replies)
        } else {
            Arc::new(Survey::joined([Survey::clone(&replies)].into_iter().chain(packets)))
        };
        Self { tables, replies, survey }
    }

    /// What the user has said of each table, in the order of [`ImportReport::tables`].
    pub(crate) fn mappings(&self) -> Vec<Mapping> {
        self.tables.iter().map(|table| table.mapping.clone()).collect()
    }

    /// The same sources, with a mapping for each table.
    pub(crate) fn mapped(&self, mappings: Vec<Mapping>) -> Self {
        let tables =
            self.tables.iter().zip(mappings).map(|(table, mapping)| Table::new(Arc::clone(&table.raw), mapping));
        Self::of_tables(tables.collect(), Arc::clone(&self.replies))
    }

    /// The same sources, with one mapping for all tables. Its kind and its sender go only to the tables that leave
    /// them open, or if there are none, to those that can take them.
    pub(crate) fn mapped_for_all(self, mapping: &Mapping) -> Result<Self> {
        if *mapping == Mapping::default() {
            return Ok(self);
        }
        let is_unknown = |header: &&String| !self.tables.iter().any(|table| table.has_header(header));
        if let Some(header) = mapping.columns.iter().map(|(header, _)| header).find(is_unknown) {
            return Err(Error::BadInput(format!("--column: no table has the header \"{header}\"")));
        }
        let with_columns = Mapping { columns: mapping.columns.clone(), ..Mapping::default() };
        let import = self.mapped(vec![with_columns; self.tables.len()]);
        let mut mappings = import.mappings();
        if let Some(contents) = mapping.contents {
            let is_open = |table: &Table| !matches!(table.classification(), Classification::Is(_));
            for index in import.choose(is_open, contents, "--as")? {
                mappings[index].contents = Some(contents);
            }
        }
        if mapping.sender.is_some() {
            let is_open = |table: &Table| table.lacks_sender() && table.column_set().fits(Contents::Samples);
            for index in import.choose(is_open, Contents::Samples, "--from")? {
                mappings[index].sender = mapping.sender.clone();
            }
        }
        Ok(import.mapped(mappings))
    }

    /// The tables that are open, or else those that have the columns of `contents`.
    fn choose(&self, is_open: impl Fn(&Table) -> bool, contents: Contents, option: &str) -> Result<Vec<usize>> {
        let all = || 0..self.tables.len();
        let open: Vec<_> = all().filter(|&index| is_open(&self.tables[index])).collect();
        let fitting = all().filter(|&index| self.tables[index].column_set().fits(contents));
        let chosen = if open.is_empty() { fitting.collect() } else { open };
        if chosen.is_empty() {
            return Err(Error::BadInput(format!("{option}: no table can take it; {}", contents.needs())));
        }
        Ok(chosen)
    }

    /// Whether it holds nodes, or a table that may turn out to.
    pub(crate) fn has_nodes(&self) -> bool {
        let may_be_nodes = |table: &Table| match table.classification() {
            Classification::Is(contents) => contents == Contents::Nodes,
            Classification::NodesOrSamples | Classification::Incomplete => true,
        };
        !self.survey.nodes.is_empty() || self.tables.iter().any(may_be_nodes)
    }

    /// Whether it holds a `neighbors` reply, which needs [`Filter::asked`].
    pub(crate) fn needs_asked_repeater(&self) -> bool {
        self.survey.links.iter().any(|link| link.to.is_none())
    }

    /// `plan` with what `filter` lets through, and without the rows and tables that the report objects to.
    pub fn try_on(&self, plan: &Plan, filter: &Filter) -> Result<(Plan, ImportReport)> {
        let is_first = plan.nodes().is_empty();
        let before = plan;
        let mut plan = plan.clone();
        let mut report = ImportReport::default();

        // The nodes that are sure come first, since they help to tell what the other tables are.
        let alone: Vec<_> = self.tables.iter().map(Table::classification).collect();
        for table in self.ready(&alone, Contents::Nodes) {
            node_table::merge(table, filter, &mut plan, &mut report)?;
        }
        let classifications = self.settle(&alone, filter, &mut plan, &mut report)?;
        survey::merge(&self.survey, filter, &mut plan, &mut report)?;
        if classifications.iter().any(|classification| *classification != Classification::Is(Contents::Nodes)) {
            let directory = Directory::new(&plan);
            let holding = |contents| self.ready(&classifications, contents);
            report.links += links::merge_tables(holding(Contents::Links), &directory, &mut plan, &mut report.refused);
            report.messages =
                messages::replace(holding(Contents::Messages), &directory, &mut plan, &mut report.refused);
            samples::merge(holding(Contents::Samples), &directory, &mut plan, &mut report)?;
        }

        plan.note_antenna_edits(before, before);
        plan.note_new_readings(before);
        self.describe_tables(&classifications, &mut report);
        if is_first && report.radio.is_none() && !self.survey.reports_radio_settings() {
            report.radio = adopt_local_radio(&mut plan);
        }
        report.packets = if plan.nodes().is_empty() { 0 } else { self.survey.packets.len() };
        report.notes.splice(0..0, report.left_out.sentence(filter));
        Ok((plan, report))
    }

    /// The tables of one kind that raise no question.
    fn ready(&self, classifications: &[Classification], contents: Contents) -> std::vec::IntoIter<&Table> {
        let is_ready = |(table, classification): &(&Table, &Classification)| {
            **classification == Classification::Is(contents) && table.question(**classification).is_none()
        };
        Vec::from_iter(self.tables.iter().zip(classifications).filter(is_ready).map(|(table, _)| table)).into_iter()
    }

    /// Decides the tables that could be nodes or samples, and imports those that are nodes.
    fn settle(
        &self,
        alone: &[Classification],
        filter: &Filter,
        plan: &mut Plan,
        report: &mut ImportReport,
    ) -> Result<Vec<Classification>> {
        let mut classifications = alone.to_vec();
        for (table, classification) in
            self.tables.iter().zip(&mut classifications).filter(|pair| *pair.1 == Classification::NodesOrSamples)
        {
            // The survey's nodes count too, though they are merged later.
            let mut known = plan.clone();
            survey::merge(&self.survey, filter, &mut known, &mut ImportReport::default())?;
            *classification = table.classification_for(&known);
            if *classification == Classification::Is(Contents::Nodes) && table.question(*classification).is_none() {
                node_table::merge(table, filter, plan, report)?;
            }
        }
        Ok(classifications)
    }

    fn describe_tables(&self, classifications: &[Classification], report: &mut ImportReport) {
        let mut warnings = Vec::new();
        for (table, &classification) in self.tables.iter().zip(classifications) {
            warnings.extend(table.warnings(classification));
            report.questions.extend(table.question(classification));
            report.tables.push(table.preview(classification));
        }
        report.warnings.splice(0..0, warnings);
    }
}

/// Gives the plan the preset of its first node's place, or says that there is none.
fn adopt_local_radio(plan: &mut Plan) -> Option<String> {
    let place = plan.positions().next()?;
    plan.adopt_local_preset(place)
}
