//! A study as the registry lists it, and as the window's tabs refer to it.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde::Deserialize;
use serde_json::json;

use super::window::Limits;
use super::{CommandInputs, Form, Invocation, Study, StudyRequest, Tab, WindowInputs};
use crate::error::{Error, Result};
use crate::plan::Plan;

/// All that is known of a study before it has parameters.
pub struct StudyEntry {
    pub name: &'static str,
    pub tabs: &'static [Tab],
    pub is_live: bool,
    pub lists_findings: bool,
    pub applies_to: fn(&Plan) -> bool,
    /// Takes the plan and its baseline.
    pub for_html_report: fn(&Plan, Option<&Plan>) -> Option<StudyRequest>,
    /// Its subcommand, if it has one.
    pub command: fn() -> Option<Command>,
    /// What was typed, as the manifest records it.
    pub options: fn(&ArgMatches) -> Result<serde_json::Value>,
    pub invoke: fn(&ArgMatches, &mut dyn CommandInputs) -> Result<Invocation<StudyRequest>>,
    pub default_choices: fn() -> StudyChoices,
    /// `None` if they are not choices that this release knows.
    pub read_choices: fn(&serde_json::Value) -> Option<StudyChoices>,
}

impl StudyEntry {
    pub const fn of<S: Study>() -> Self {
        Self {
            name: S::NAME,
            tabs: S::TABS,
            is_live: S::IS_LIVE,
            lists_findings: S::LISTS_FINDINGS,
            applies_to: S::applies_to,
            for_html_report: |plan, baseline| S::for_html_report(plan, baseline).map(StudyRequest::new),
            command: command::<S>,
            options: |matches| Ok(json!(arguments::<S>(matches)?)),
            invoke: invoke::<S>,
            default_choices: || StudyChoices::new::<S>(S::Choices::default()),
            read_choices: |saved| S::Choices::deserialize(saved).ok().map(StudyChoices::new::<S>),
        }
    }

    /// Whether this is the study `S`.
    pub fn is<S: Study>(&self) -> bool {
        self.name == S::NAME
    }

    pub fn topics(&'static self) -> impl Iterator<Item = Topic> {
        (0..self.tabs.len()).map(move |tab| Topic { study: self, tab })
    }
}

fn command<S: Study>() -> Option<Command> {
    let summary = S::SUMMARY?;
    let command = S::Arguments::augment_args(Command::new(S::NAME));
    // Last, or clap would show the doc comment of the arguments' type.
    Some(command.about(summary).long_about(None))
}

fn arguments<S: Study>(matches: &ArgMatches) -> Result<S::Arguments> {
    S::Arguments::from_arg_matches(matches).map_err(|cause| Error::BadInput(cause.to_string()))
}

fn invoke<S: Study>(matches: &ArgMatches, inputs: &mut dyn CommandInputs) -> Result<Invocation<StudyRequest>> {
    let Invocation { plan, study, outputs } = S::from_arguments(arguments::<S>(matches)?, inputs)?;
    Ok(Invocation { plan, study: StudyRequest::new(study), outputs })
}

/// One tab of one study.
#[derive(Clone, Copy)]
pub struct Topic {
    pub study: &'static StudyEntry,
    /// Which of the study's tabs, counted from zero.
    pub tab: usize,
}

impl Topic {
    /// Its workspace, title and purpose.
    pub fn page(self) -> &'static Tab {
        &self.study.tabs[self.tab]
    }

    fn key(self) -> (&'static str, usize) {
        (self.study.name, self.tab)
    }
}

impl PartialEq for Topic {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Topic {}

impl PartialOrd for Topic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Topic {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl fmt::Debug for Topic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.page().title)
    }
}

/// What the user has chosen in the window for any one study. It is cheap to copy.
#[derive(Clone)]
pub struct StudyChoices(Arc<dyn SharedChoices>);

struct ChoicesOf<S: Study>(S::Choices);

/// What can be done with a study's choices through a pointer.
trait SharedChoices: Any + Send + Sync {
    fn study_name(&self) -> &'static str;
    fn equals(&self, other: &StudyChoices) -> bool;
    fn saved(&self) -> Option<serde_json::Value>;
    fn form(&self, window: &WindowInputs<'_>, form: &mut dyn Form) -> Option<StudyChoices>;
    fn request(&self, window: &WindowInputs<'_>) -> Option<StudyRequest>;
}

impl<S: Study> SharedChoices for ChoicesOf<S> {
    fn study_name(&self) -> &'static str {
        S::NAME
    }

    fn equals(&self, other: &StudyChoices) -> bool {
        other.get::<S>() == Some(&self.0)
    }

    fn saved(&self) -> Option<serde_json::Value> {
        let written = |choices: &S::Choices| serde_json::to_value(choices).ok();
        let saved = written(&self.0);
        if saved == written(&S::Choices::default()) { None } else { saved }
    }

    fn form(&self, window: &WindowInputs<'_>, form: &mut dyn Form) -> Option<StudyChoices> {
        let mut edited = self.0.clone();
        S::form(&mut edited, window, form);
        (edited != self.0).then(|| StudyChoices::new::<S>(edited))
    }

    fn request(&self, window: &WindowInputs<'_>) -> Option<StudyRequest> {
        S::from_choices(&self.0, window).map(StudyRequest::new)
    }
}

impl StudyChoices {
    pub fn new<S: Study>(choices: S::Choices) -> Self {
        Self(Arc::new(ChoicesOf::<S>(choices)))
    }

    pub(crate) fn study_name(&self) -> &'static str {
        self.0.study_name()
    }

    /// The choices, if they are those of the study `S`.
    pub fn get<S: Study>(&self) -> Option<&S::Choices> {
        let choices: &dyn Any = &*self.0;
        choices.downcast_ref::<ChoicesOf<S>>().map(|choices| &choices.0)
    }

    /// As they are saved with a plan; `None` for the defaults.
    pub(crate) fn saved(&self) -> Option<serde_json::Value> {
        self.0.saved()
    }

    /// The same choices, with each number brought into the range that the study's form allows.
    pub(crate) fn within_limits(self, window: &WindowInputs<'_>) -> Self {
        self.form(window, &mut Limits).unwrap_or(self)
    }

    /// Lays out the study's options, and gives the new choices if the user changed any.
    pub fn form(&self, window: &WindowInputs<'_>, form: &mut dyn Form) -> Option<Self> {
        self.0.form(window, form)
    }

    /// `None` while something that the study needs has not been chosen.
    pub fn request(&self, window: &WindowInputs<'_>) -> Option<StudyRequest> {
        self.0.request(window)
    }
}

impl PartialEq for StudyChoices {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(other)
    }
}

impl fmt::Debug for StudyChoices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the choices for {}", self.study_name())
    }
}
