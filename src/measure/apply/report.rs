//! Changes as people read them: before they are sent, after, and when they are undone.

use std::path::PathBuf;

use serde::Serialize;

use super::journal::commands;
use super::read::lasting;
use super::{ChangeSet, Journal, RepeaterChange, Step, StepState, retune};
use crate::error::Error;
use crate::measure::{MESSAGES_WARNING, time_text};
use crate::plan::one_line;
use crate::study::sheet::{Report, Sheet, Table};
use crate::text::count_of;

/// The exact lines that change something. Reading goes before and after them.
fn lines(step: &Step, is_by_air: bool) -> String {
    let trial = step.after.tuning().filter(|_| is_by_air).map(retune::trial);
    let all = trial.into_iter().chain(commands(&step.before, &step.after));
    all.map(|command| command.to_string()).collect::<Vec<_>>().join("\n")
}

fn is_change(step: &&Step) -> bool {
    step.before != step.after
}

impl ChangeSet {
    fn headline(&self) -> String {
        if self.is_read {
            let changes = self.ready().flat_map(|repeater| &repeater.steps).filter(is_change).count();
            return match self.ready().count() {
                0 if self.refused().next().is_some() => "Nothing can be sent.".into(),
                0 => "There is nothing to send: the repeaters have these values already.".into(),
                count => format!("{} ready for {}.", count_of(changes, "change"), count_of(count, "repeater")),
            };
        }
        match self.repeaters.iter().filter(|repeater| !repeater.wanted.is_empty()).count() {
            0 => "The two plans differ in nothing that a command can change.".into(),
            count => format!("{} would change. Nothing has been read or sent.", count_of(count, "repeater")),
        }
    }

    fn change_table(&self) -> Table {
        let mut rows = Vec::new();
        for RepeaterChange { node, wanted, steps, .. } in self.repeaters.iter().filter(|each| each.refusal.is_none()) {
            let mut add = |label, now, lines| rows.push((vec![node.id], [node.name.clone(), label, now, lines]));
            if self.is_read {
                for step in steps.iter().filter(is_change) {
                    add(step.before.label(), step.before.value_text(), lines(step, self.is_by_air));
                }
            } else {
                for line in wanted {
                    add(line.label(), "not read".into(), line.to_string());
                }
            }
        }
        Table::new("Changes", ["Repeater", "Setting", "Now", "To send"], 4, rows)
    }
}

impl Report for ChangeSet {
    fn sheet(&self) -> Sheet {
        let mut cautions = Vec::new();
        let refused = self.refused().count();
        if refused > 0 {
            cautions.push(format!(
                "Refused: {}. The proposal was worked out with all its changes.",
                count_of(refused, "repeater")
            ));
        }
        for warning in self.repeaters.iter().flat_map(|repeater| &repeater.warnings) {
            if !cautions.contains(warning) {
                cautions.push(warning.clone());
            }
        }
        if self.is_by_air && !self.is_read && !self.repeaters.is_empty() {
            cautions.push(MESSAGES_WARNING.into());
        }
        cautions.extend(self.cost_cautions());
        let refusal = |repeater: &RepeaterChange| {
            (vec![repeater.node.id], [repeater.node.name.clone(), repeater.refusal.clone().unwrap_or_default()])
        };
        let work = self.site_work.iter().map(|(node, work)| (vec![node.id], [node.name.clone(), work.clone()]));
        let tables = vec![
            self.change_table(),
            Table::new("Refused", ["Repeater", "Why"], 2, self.refused().map(refusal)),
            Table::new("Needs a visit", ["Node", "Work"], 2, work),
        ];
        let group = |is_refused: bool| {
            let members = self.repeaters.iter().filter(|repeater| repeater.refusal.is_some() == is_refused);
            (
                if is_refused { "Refused" } else { "To be changed" }.to_owned(),
                members.map(|each| each.node.id).collect(),
            )
        };
        let node_groups = [false, true].map(group).into();
        Sheet {
            headline: self.headline(),
            cautions,
            notes: Vec::from_iter(self.cost_note()),
            tables,
            node_groups,
            ends_with_sentences: true,
            ..Sheet::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Occasion {
    Sent,
    BeforeUndoing,
    Undone,
}

/// A journal as it stands, and why the work stopped if it did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JournalReport {
    pub file: PathBuf,
    #[serde(flatten)]
    pub journal: Journal,
    #[serde(skip)]
    stop: Option<Error>,
    #[serde(skip)]
    occasion: Occasion,
}

impl JournalReport {
    fn new(journal: Journal, stop: Option<Error>, occasion: Occasion) -> Self {
        Self { file: journal.file.clone(), journal, stop, occasion }
    }

    pub(super) fn after_sending(journal: Journal, stop: Option<Error>) -> Self {
        Self::new(journal, stop, Occasion::Sent)
    }

    /// What undoing would send. It needs no radio.
    pub fn before_undoing(journal: Journal) -> Self {
        Self::new(journal, None, Occasion::BeforeUndoing)
    }

    pub(super) fn after_undoing(journal: Journal, stop: Option<Error>) -> Self {
        let left = || journal.needs_undoing().then(|| Error::Failed("the rest needs another radio".into()));
        let stop = stop.or_else(left);
        Self::new(journal, stop, Occasion::Undone)
    }

    fn headline(&self) -> String {
        let count = |is_counted: fn(&Step) -> bool| {
            self.journal.steps().filter(is_change).filter(|step| is_counted(step)).count()
        };
        let made = count(|step| step.state == StepState::Confirmed);
        let left = count(Step::needs_undoing);
        let time = time_text(self.journal.started);
        match (self.occasion, &self.stop) {
            (Occasion::Sent, None) => format!("{} made and read back.", count_of(made, "change")),
            (Occasion::Sent, Some(_)) => format!("Stopped after {made} of {}.", count_of(count(|_| true), "change")),
            (Occasion::BeforeUndoing, _) => format!("{} of {time} can be undone.", count_of(left, "change")),
            (Occasion::Undone, None) => format!("Everything is as it was before {time}."),
            (Occasion::Undone, Some(_)) => format!("{} left to undo.", count_of(left, "change")),
        }
    }
}

impl Report for JournalReport {
    fn sheet(&self) -> Sheet {
        let stop = self.stop.iter().filter(|stop| **stop != Error::Cancelled);
        let mut cautions: Vec<_> = stop.map(|stop| format!("{stop}.")).collect();
        let is_tuning = |step: &Step| step.state != StepState::Planned && step.after.tuning().is_some();
        match self.occasion {
            Occasion::BeforeUndoing => cautions.extend(self.journal.is_by_air.then(|| MESSAGES_WARNING.to_owned())),
            _ if !self.journal.steps().any(is_tuning) => {}
            _ if !self.journal.is_by_air => cautions.push("Restart the repeater to use its radio settings.".into()),
            Occasion::Sent => cautions.push("A repeater on a new channel no longer hears the old one.".into()),
            Occasion::Undone => {}
        }
        cautions.extend(self.journal.retuned.as_ref().map(|(_, tuning)| {
            format!("Your own radio may still be on other settings than its {tuning}. Undoing gives it those again.")
        }));
        let notes = vec![format!("The journal is {}", self.file.display())];
        let rows = self.journal.repeaters.iter().flat_map(|entry| {
            entry.steps.iter().filter(is_change).map(|step| {
                let state = match step.state {
                    StepState::Planned => "Not sent",
                    StepState::Begun => "Not confirmed",
                    StepState::Confirmed => "Read back",
                    StepState::Undone => "Undone",
                };
                let undo = lasting(&step.before).to_string();
                (Vec::new(), [one_line(&entry.name), step.after.to_string(), undo, state.into()])
            })
        });
        let table = Table::new("Changes", ["Repeater", "Change", "To undo", "State"], 4, rows);
        Sheet {
            headline: self.headline(),
            cautions,
            notes,
            tables: vec![table],
            ends_with_sentences: true,
            ..Sheet::default()
        }
    }

    fn stopped_by(&self) -> Option<Error> {
        self.stop.clone()
    }
}
