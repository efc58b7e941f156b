//! What passes between a study and the window. Nothing here draws, so it builds without the window too.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::choice::choice;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{NodeId, Plan};

choice! {
    /// A part of the window, with its button on the rail and its own questions.
    pub enum Workspace {
        Mesh = ("mesh", "Mesh"),
        Site = ("site", "Site"),
        Diagnose = ("diagnose", "Diagnose"),
        Improve = ("improve", "Improve"),
        Measure = ("measure", "Measure"),
        Research = ("research", "Research"),
    }
}

/// A study's page in a workspace.
#[derive(Debug)]
pub struct Tab {
    pub workspace: Workspace,
    pub title: &'static str,
    /// A sentence under the title that says what it answers.
    pub purpose: &'static str,
}

/// What the window knows that a study may take its parameters from.
#[derive(Clone, Copy)]
pub struct WindowInputs<'a> {
    /// The open one of the study's tabs, counted from zero.
    pub tab: usize,
    pub plan: &'a Plan,
    /// The latest that has been built, which may lag behind the plan.
    pub network: Option<&'a Network>,
    pub selection: &'a BTreeSet<NodeId>,
    /// Whether "Only the selected repeaters" is ticked.
    pub is_selection_only: bool,
    /// A sender and an addressee, once both are picked.
    pub pair: Option<[NodeId; 2]>,
    pub baseline: Option<&'a Arc<Plan>>,
    /// The packets that were loaded last.
    pub packets: &'a Arc<Survey>,
    /// The number of the trial that is played.
    pub trial: u64,
    /// The time cursor, in seconds of the measured span.
    pub cursor_s: f64,
}

impl WindowInputs<'_> {
    /// The repeaters to keep to. An empty list means all of them, and `None` that the user has yet to select some.
    pub fn only(&self) -> Option<Vec<NodeId>> {
        if !self.is_selection_only {
            return Some(Vec::new());
        }
        (!self.selection.is_empty()).then(|| self.selection.iter().copied().collect())
    }

    /// The selected node, if there is exactly one.
    pub(crate) fn selected_one(&self) -> Option<NodeId> {
        self.selection.first().copied().filter(|_| self.selection.len() == 1)
    }

    /// The selected nodes, if there are exactly two.
    pub(crate) fn selected_two(&self) -> Option<[NodeId; 2]> {
        let ends = [*self.selection.first()?, *self.selection.last()?];
        (self.selection.len() == 2).then_some(ends)
    }
}

/// Observed packets as a parameter. They equal only themselves, which is quick to tell in every frame.
#[derive(Clone, Default)]
pub struct Packets(pub Arc<Survey>);

impl PartialEq for Packets {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The controls that a study's options are made of. Each call adds a row, and changes the value if the user does.
pub trait Form {
    fn heading(&mut self, text: &str);

    fn hint(&mut self, text: &str);

    fn flag(&mut self, label: &str, value: &mut bool);

    /// Many flags of one kind, in columns.
    fn flags(&mut self, flags: &mut [(&str, bool)]);

    /// `help` shows under the pointer.
    fn number(&mut self, label: &str, help: &str, value: &mut f64, range: [f64; 2], unit: &'static str);

    /// A count that can be switched off. It starts at `default` when it is switched on.
    fn optional_count(&mut self, label: &str, count: &mut Option<usize>, default: usize);

    /// A list to pick from. It shows `shown`, and gives the place of an option that was picked in this frame.
    fn pick(&mut self, label: &str, help: &str, shown: &str, options: &[&str]) -> Option<usize>;

    /// The "Only the selected repeaters" box, which all studies share. See [`WindowInputs::only`].
    fn selection_only(&mut self);
}

/// The range of a [`Form::optional_count`].
pub(crate) const COUNTS: [usize; 2] = [1, 1000];

/// A form that shows nothing, and brings each number into its range.
pub(super) struct Limits;

impl Form for Limits {
    fn heading(&mut self, _: &str) {}

    fn hint(&mut self, _: &str) {}

    fn flag(&mut self, _: &str, _: &mut bool) {}

    fn flags(&mut self, _: &mut [(&str, bool)]) {}

    fn number(&mut self, _: &str, _: &str, value: &mut f64, [min, max]: [f64; 2], _: &'static str) {
        *value = value.clamp(min, max);
    }

    fn optional_count(&mut self, _: &str, count: &mut Option<usize>, _: usize) {
        *count = count.map(|count| count.clamp(COUNTS[0], COUNTS[1]));
    }

    fn pick(&mut self, _: &str, _: &str, _: &str, _: &[&str]) -> Option<usize> {
        None
    }

    fn selection_only(&mut self) {}
}
