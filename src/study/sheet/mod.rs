//! An answer laid out for people, which the window and the terminal show alike.

mod commands;
mod compose;
mod lead;

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

pub use self::commands::command_table;
pub use self::lead::{Figure, Pin, Share, Shares};
use super::proposal::Proposal;
use super::stats::Estimate;
use crate::error::Error;
use crate::geo::LatLon;
use crate::plan::{NodeId, Plan};

/// An answer that is data to a program and a sheet to a person.
pub trait Report: Serialize {
    fn sheet(&self) -> Sheet;

    /// All that the user can choose among, where that is more than the sheet's one. `None` is a choice that changes nothing.
    fn proposals(&self) -> Vec<Option<Proposal>> {
        Vec::new()
    }

    /// What casts doubt on the answer without being part of it. The command line prints these to stderr.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Why the answer is only a partial one, if it is.
    fn stopped_by(&self) -> Option<Error> {
        None
    }
}

/// An answer as sentences, charts, tables and marks on the map.
#[derive(Default)]
pub struct Sheet {
    pub headline: String,
    /// Up to three, which the window shows as tiles under the headline.
    pub figures: Vec<Figure>,
    /// The window shows them as a bar under the figures.
    pub shares: Option<Shares>,
    /// What an operator must know before acting on the answer. The window always shows these.
    pub cautions: Vec<String>,
    /// Method and detail, which the window shows on request.
    pub notes: Vec<String>,
    /// Whether the terminal prints the sentences after the tables, which would otherwise scroll them away.
    pub ends_with_sentences: bool,
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
    /// A title, and a difference in points for the map to colour each node by, in order of id.
    pub node_points: Option<(&'static str, Vec<(NodeId, f64)>)>,
    /// Or else named sets of nodes, each to have a colour.
    pub node_groups: Vec<(String, BTreeSet<NodeId>)>,
    pub pins: Vec<Pin>,
    /// The map draws these in place of the links.
    pub lines: Vec<Lines>,
    /// The plan that it speaks of, if that has nodes which the open one lacks. The map shows those too.
    pub shown_plan: Option<Arc<Plan>>,
    /// A trial that shows a failure.
    pub trial: Option<TrialChoice>,
    /// The one that is recommended.
    pub proposal: Option<Proposal>,
    /// The report itself, where a hand-made panel or map layer needs more of it than is laid out here.
    pub details: Option<Arc<dyn Any + Send + Sync>>,
}

impl Sheet {
    /// Of its charts, and of the tables that have rows.
    pub fn titles(&self) -> impl Iterator<Item = &'static str> {
        let tables = self.tables.iter().filter(|table| !table.rows.is_empty());
        self.charts.iter().map(|chart| chart.title).chain(tables.map(|table| table.title))
    }

    /// The headline, the cautions and the notes, for where all of them are shown together.
    pub fn sentences(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.headline).chain(&self.cautions).chain(&self.notes).map(|sentence| sentence.trim_end())
    }

    /// Its details, if they are of the type `T`.
    pub(crate) fn details<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.details.clone()?.downcast().ok()
    }
}

/// Which trial of a plan to play.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrialChoice {
    pub number: u64,
    /// Adds a direct message from the first to the second, and keeps only the traffic round it.
    pub between: Option<[NodeId; 2]>,
    /// A hop whose loss of that message is worth a look.
    pub hop: Option<[NodeId; 2]>,
}

/// A plot of one or more series.
#[derive(Default)]
pub struct Chart {
    pub title: &'static str,
    pub across: &'static str,
    pub up: &'static str,
    /// Across.
    pub is_logarithmic: bool,
    /// The ends of the horizontal axis, where it must not run past them.
    pub range: Option<[f64; 2]>,
    /// Names for the horizontal axis to show in place of numbers, such as months.
    pub ticks: Vec<(&'static str, f64)>,
    pub series: Vec<Series>,
    /// Named places along the horizontal axis.
    pub marks: Vec<(&'static str, f64)>,
}

/// The points of one line or one set of dots in a chart.
pub struct Series {
    pub name: String,
    pub points: Vec<(f64, Estimate)>,
    /// Whether a line joins the points, with their intervals as a band.
    pub is_joined: bool,
}

impl Series {
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, Estimate)>) -> Self {
        Self { name: name.into(), points: points.into_iter().collect(), is_joined: true }
    }

    /// A line through values that have no interval.
    pub(crate) fn exact(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::line(name, points.into_iter().map(|(across, mean)| (across, Estimate::from(mean))))
    }

    pub(crate) fn dots(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { is_joined: false, ..Self::exact(name, points) }
    }
}

/// Segments on the map that share a meaning, each from sender to listener.
pub struct Lines {
    pub name: String,
    pub tone: Tone,
    pub is_dashed: bool,
    pub segments: Vec<[LatLon; 2]>,
}

/// What a line on the map means, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Faint,
    Good,
    Doubtful,
    Bad,
}

impl Lines {
    /// Pairs with an unplaced end are left out.
    pub fn between(
        plan: &Plan,
        name: impl Into<String>,
        tone: Tone,
        pairs: impl IntoIterator<Item = [NodeId; 2]>,
    ) -> Self {
        let segment = |[from, to]: [NodeId; 2]| Some([plan.node(from)?.position?, plan.node(to)?.position?]);
        Self { name: name.into(), tone, is_dashed: false, segments: pairs.into_iter().filter_map(segment).collect() }
    }
}

/// Rows of text under headers.
pub struct Table {
    /// The terminal leaves out an empty one.
    pub title: &'static str,
    pub headers: Vec<String>,
    /// These come first; the others hold numbers.
    pub text_columns: usize,
    /// Whether the cells after the first are lines to type into a repeater.
    pub holds_commands: bool,
    pub rows: Vec<Row>,
}

/// One row of a table.
pub struct Row {
    /// What it is about.
    pub nodes: Vec<NodeId>,
    pub cells: Vec<String>,
}

impl Table {
    pub fn new<const N: usize>(
        title: &'static str,
        headers: [&str; N],
        text_columns: usize,
        rows: impl IntoIterator<Item = (Vec<NodeId>, [String; N])>,
    ) -> Self {
        let rows = rows.into_iter().map(|(nodes, cells)| Row { nodes, cells: cells.into() }).collect();
        Self { title, headers: headers.map(str::to_owned).into(), text_columns, holds_commands: false, rows }
    }

    /// Of rows that are about no node, each with a name and then numbers.
    pub fn plain<const N: usize>(
        title: &'static str,
        headers: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self::new(title, headers, 1, rows.into_iter().map(|cells| (Vec::new(), cells)))
    }
}
