//! The pages of the workspaces: which is open, what is chosen for each study, and what came back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::radio::RadioPage;
use crate::choice::Choice;
use crate::error::Result;
use crate::network::Network;
use crate::plan::{NodeId, Plan};
use crate::study::interface::{Study, StudyChoices, StudyEntry, StudyRequest, Tab, Topic, Workspace};
use crate::study::operator::why::WhyStudy;
use crate::study::registry;
use crate::study::sheet::Sheet;
use crate::units::Units;

const fn tab(workspace: Workspace, title: &'static str, purpose: &'static str) -> Tab {
    Tab { workspace, title, purpose }
}

static TRIAL: Tab = tab(
    Workspace::Diagnose,
    "Play a trial",
    "One trial, frame by frame. Click the timeline for the story of a reception.",
);
static FINDINGS: Tab = tab(Workspace::Mesh, "Findings", "What is wrong with the plan, or makes its figures less sure.");
static NODES: Tab = tab(Workspace::Mesh, "Nodes", "Every node of the plan, by name.");
static SETTINGS: Tab = tab(Workspace::Mesh, "Settings", "The radio, the traffic, and what nodes have by default.");
static RESEARCH_SETTINGS: Tab =
    tab(Workspace::Research, "Protocol and model", "The routing protocol, the channel model, trials and movement.");
/// In the order of the workspaces.
static QUESTIONS: [Tab; 6] = [
    tab(Workspace::Mesh, "Mesh", ""),
    tab(Workspace::Site, "Where should it go?", "Judge a spot, find the best one, and keep it powered."),
    tab(Workspace::Diagnose, "What is going wrong?", "Find out where messages are lost, and what fills the air."),
    tab(Workspace::Improve, "What would help?", "Try a change here before anyone climbs a hill."),
    tab(Workspace::Measure, "How true is the plan?", "Replace what is assumed with what was measured."),
    tab(Workspace::Research, "Research", "Other protocols, moving nodes, transfers and experiments."),
];

/// A page of the panel: that of a study, or one of the window's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Study(Topic),
    /// The list of a workspace's pages. The Mesh workspace has its overview instead.
    Questions(Workspace),
    Radio(RadioPage),
    Trial,
    Findings,
    Nodes,
    Settings,
    ResearchSettings,
}

impl Page {
    /// The first tab of the study `S`.
    pub fn of<S: Study>() -> Self {
        Self::Study(registry::topic::<S>())
    }

    /// All but the lists of pages, in the order of the registry. The trial follows the study that offers one to play.
    pub fn all() -> impl Iterator<Item = Self> {
        let studies = registry::topics().map(Self::Study).flat_map(|page| {
            let trial = page.is::<WhyStudy>().then_some(Self::Trial);
            std::iter::once(page).chain(trial)
        });
        let radio = RadioPage::ALL.iter().copied().map(Self::Radio);
        radio.chain(studies).chain([Self::Findings, Self::Nodes, Self::Settings, Self::ResearchSettings])
    }

    pub(crate) fn all_in(workspace: Workspace) -> impl Iterator<Item = Self> {
        Self::all().filter(move |page| page.tab().workspace == workspace)
    }

    pub fn topic(self) -> Option<Topic> {
        match self {
            Self::Study(topic) => Some(topic),
            _ => None,
        }
    }

    /// Whether it is a tab of the study `S`.
    pub fn is<S: Study>(self) -> bool {
        self.topic().is_some_and(|topic| topic.study.is::<S>())
    }

    pub fn tab(self) -> &'static Tab {
        match self {
            Self::Study(topic) => topic.page(),
            Self::Questions(workspace) => &QUESTIONS[workspace.index()],
            Self::Radio(page) => page.tab(),
            Self::Trial => &TRIAL,
            Self::Findings => &FINDINGS,
            Self::Nodes => &NODES,
            Self::Settings => &SETTINGS,
            Self::ResearchSettings => &RESEARCH_SETTINGS,
        }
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
    /// `None` for the overview of the Mesh workspace.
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

    /// Whether a workspace other than Mesh is open.
    pub fn is_open(&self) -> bool {
        self.workspace() != Workspace::Mesh
    }

    /// Whether the study `S` is not in the middle of an answer.
    pub fn is_settled<S: Study>(&self) -> bool {
        self.runs.get(&registry::topic::<S>()).is_none_or(|run| run.is_final)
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

    /// Goes to the overview of the Mesh workspace.
    pub fn close(&mut self) {
        self.open_page = None;
    }

    /// At the page that was open there last.
    pub fn enter(&mut self, workspace: Workspace) {
        match self.last_pages.get(&workspace) {
            Some(&page) if workspace != Workspace::Mesh => self.open(page),
            _ => self.go_home(workspace),
        }
    }

    /// Opens the first page of a workspace.
    pub fn go_home(&mut self, workspace: Workspace) {
        match workspace {
            Workspace::Mesh => self.close(),
            _ => self.open(Page::Questions(workspace)),
        }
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
