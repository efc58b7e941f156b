//! The pages of the workspaces: which is open, what is chosen for each study, and what came back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::error::Result;
use crate::network::Network;
use crate::plan::{NodeId, Plan};
use crate::study::interface::{Study, StudyChoices, StudyEntry, StudyRequest, Tab, Topic, Workspace};
use crate::study::operator::why::WhyStudy;
use crate::study::registry;
use crate::study::sheet::Sheet;
use crate::units::Units;

static TRIAL_TAB: Tab = Tab {
    workspace: Workspace::Diagnose,
    title: "Play a trial",
    purpose: "One trial, frame by frame. Click the timeline for the story of a reception.",
};

/// A tab of a workspace: that of a study, or the window's own for playing a trial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Study(Topic),
    Trial,
}

impl Page {
    /// The first tab of the study `S`.
    pub fn of<S: Study>() -> Self {
        Self::Study(registry::topic::<S>())
    }

    /// In the order of the registry. The trial follows the study that offers one to play.
    pub fn all() -> impl Iterator<Item = Self> {
        registry::topics().map(Self::Study).flat_map(|page| {
            let trial = page.is::<WhyStudy>().then_some(Self::Trial);
            std::iter::once(page).chain(trial)
        })
    }

    pub(crate) fn all_in(workspace: Workspace) -> impl Iterator<Item = Self> {
        Self::all().filter(move |page| page.tab().workspace == workspace)
    }

    pub fn topic(self) -> Option<Topic> {
        match self {
            Self::Study(topic) => Some(topic),
            Self::Trial => None,
        }
    }

    /// Whether it is a tab of the study `S`.
    pub fn is<S: Study>(self) -> bool {
        self.topic().is_some_and(|topic| topic.study.is::<S>())
    }

    pub fn tab(self) -> &'static Tab {
        self.topic().map_or(&TRIAL_TAB, Topic::page)
    }

    pub(crate) fn applies_to(self, plan: &Plan) -> bool {
        self.topic().is_none_or(|topic| (topic.study.applies_to)(plan))
    }
}

/// The last request on a topic, and what has come of it.
pub struct StudyRun {
    pub request: StudyRequest,
    pub units: Units,
    pub network: Arc<Network>,
    /// Until the first draft comes, the answer to the request before, if there was one.
    pub answer: Option<Result<Arc<Sheet>>>,
    pub is_answered: bool,
    pub is_final: bool,
}

/// A sender and an addressee, picked by selecting them.
#[derive(Default)]
pub struct NodePair {
    /// As far as they have been picked.
    pub ends: Vec<NodeId>,
    /// The selection that they were last taken from.
    selection: BTreeSet<NodeId>,
}

impl NodePair {
    /// Takes two clicks one after the other, or two nodes selected at once. Says whether the selection was new.
    pub fn follow(&mut self, selection: &BTreeSet<NodeId>) -> bool {
        if self.selection == *selection {
            return false;
        }
        self.selection = selection.clone();
        match selection.len() {
            1 if self.ends.len() == 2 => self.ends.clear(),
            1 => {}
            2 => self.ends.retain(|id| selection.contains(id)),
            _ => return true,
        }
        for &id in selection {
            if !self.ends.contains(&id) {
                self.ends.push(id);
            }
        }
        true
    }

    pub fn both(&self) -> Option<[NodeId; 2]> {
        self.ends[..].try_into().ok()
    }
}

/// The open page, and each study's choices and answers. They last as long as the plan is open.
#[derive(Default)]
pub struct Studies {
    /// `None` in the Plan workspace.
    open_page: Option<Page>,
    last_pages: BTreeMap<Workspace, Page>,
    /// By the study's name. One that is missing has its defaults.
    choices: BTreeMap<&'static str, StudyChoices>,
    pub runs: BTreeMap<Topic, StudyRun>,
    pub is_selection_only: bool,
    pub pair: NodePair,
    /// For the next region that is drawn.
    pub region_name: String,
    /// The time cursor, until a trial has been played.
    pub cursor_s: Option<f64>,
}

impl Studies {
    pub fn page(&self) -> Option<Page> {
        self.open_page
    }

    pub fn is_open(&self) -> bool {
        self.open_page.is_some()
    }

    /// Whether a tab of the study `S` is open.
    pub fn shows<S: Study>(&self) -> bool {
        self.open_page.is_some_and(Page::is::<S>)
    }

    pub fn workspace(&self) -> Workspace {
        self.open_page.map_or(Workspace::Mesh, |page| page.tab().workspace)
    }

    pub fn open(&mut self, page: Page) {
        self.last_pages.insert(page.tab().workspace, page);
        self.open_page = Some(page);
    }

    /// Goes to the Plan workspace.
    pub fn close(&mut self) {
        self.open_page = None;
    }

    /// At the page that was open there last.
    pub fn enter(&mut self, workspace: Workspace) {
        self.open_page = self.last_pages.get(&workspace).copied().or_else(|| Page::all_in(workspace).next());
    }

    pub fn choices(&self, study: &StudyEntry) -> StudyChoices {
        self.choices.get(study.name).cloned().unwrap_or_else(study.default_choices)
    }

    pub fn set_choices(&mut self, choices: StudyChoices) {
        self.choices.insert(choices.study_name(), choices);
    }

    /// A copy of the choices for the study `S`.
    pub fn choices_of<S: Study>(&self) -> S::Choices {
        self.choices.get(S::NAME).and_then(StudyChoices::get::<S>).cloned().unwrap_or_default()
    }

    pub fn change_choices<S: Study>(&mut self, change: impl FnOnce(&mut S::Choices)) {
        let mut choices = self.choices_of::<S>();
        change(&mut choices);
        self.set_choices(StudyChoices::new::<S>(choices));
    }
}
