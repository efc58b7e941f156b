//! What the panels draw from, and how they ask for changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::TextureHandle;

use super::command::Command;
use super::document::Document;
use super::layers::Layers;
use super::loading::Wanted;
use super::playback::Playback;
use super::prompt::Prompt;
use super::question::Questions;
use super::workers::{LayerView, LinksView};
use crate::choice::choice;
use crate::geo::{Area, LatLon};
use crate::meshcore::Role;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{MAX_NODES, NodeId, Plan};
use crate::preferences::{Launch, Preferences};
use crate::progress::Progress;
use crate::study::operator::path::Site;
use crate::study::operator::reach::{ReachReport, reach};
use crate::study::proposal::Proposal;
use crate::study::sheet::TrialChoice;
use crate::study::trials::run::RunReport;
use crate::terrain::Terrain;

choice! {
    pub enum Tool {
        Select = ("select", "Select"),
        Repeater = ("repeater", "Add repeater"),
        Companion = ("companion", "Add companion"),
        Path = ("path", "Path"),
        Handheld = ("handheld", "Handheld"),
        Region = ("region", "Draw region"),
        Outline = ("outline", "Draw area"),
    }
}

choice! {
    pub enum DockTab {
        Nodes = ("nodes", "Node table"),
        Losses = ("losses", "Losses and latency"),
        Profile = ("profile", "Path profile"),
        Traffic = ("traffic", "Groups and events"),
    }
}

/// A point of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Node(NodeId),
    Point(LatLon),
}

/// A report, or why the plan cannot be simulated.
pub type RunOrCause = Result<Arc<RunReport>, String>;

/// The latest answers. Each holds the network that it describes, which may no longer be the plan's.
#[derive(Default)]
pub struct Answers {
    pub links: Option<Arc<LinksView>>,
    pub run: Option<(Arc<Network>, RunOrCause)>,
    pub layer: Option<Result<(Arc<LayerView>, TextureHandle), String>>,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_problem: bool,
    /// When it was first drawn, in the window's seconds.
    pub shown_at: Option<f64>,
}

/// Something that a worker is doing.
pub struct Activity {
    pub label: String,
    pub fraction: f32,
    pub progress: Progress,
}

pub struct State {
    pub document: Document,
    pub selection: BTreeSet<NodeId>,
    pub tool: Tool,
    pub path: Vec<Stop>,
    /// How far along the path the pointer is, in km, on the map or in the profile.
    pub path_cursor: Option<f64>,
    pub handheld: Option<LatLon>,
    pub baseline: Option<Arc<Plan>>,
    pub layers: Layers,
    pub dock: Option<DockTab>,
    pub(super) questions: Questions,
    pub shows_start: bool,
    pub(super) prompt: Option<Prompt>,
    /// A prompt that is to come back once a file has been chosen.
    pub(super) set_aside: Option<Prompt>,
    pub(super) wanted: Wanted,
    /// The packets that were loaded last. They are no part of the plan.
    pub packets: Arc<Survey>,
    /// The trial that is to be played, and the one that is.
    pub trial: TrialChoice,
    pub playback: Option<Playback>,
    /// The plan before the first proposal was applied, which a report lists the changes from.
    pub(super) before_proposal: Option<Arc<Plan>>,

    pub terrain: Terrain,
    pub answers: Answers,
    pub is_paused: bool,
    pub notices: Vec<Notice>,
    /// The ground in view, and its size in points; known once the map has been drawn.
    pub view: Option<(Area, [usize; 2])>,
    /// Where the map is to go next.
    pub destination: Option<Area>,

    pub launch: Launch,
    pub preferences: Preferences,
    pub(super) commands: Vec<Command>,
    reach: Option<(Arc<Network>, LatLon, Arc<ReachReport>)>,
}

impl State {
    pub(super) fn new(document: Document, launch: Launch, preferences: Preferences) -> Self {
        Self {
            document,
            selection: BTreeSet::new(),
            tool: Tool::Select,
            path: Vec::new(),
            path_cursor: None,
            handheld: None,
            baseline: None,
            layers: Layers::default(),
            dock: Some(DockTab::Nodes),
            questions: Questions::default(),
            shows_start: launch.file.is_none(),
            prompt: None,
            set_aside: None,
            wanted: Wanted::default(),
            packets: Arc::default(),
            trial: TrialChoice::default(),
            playback: None,
            before_proposal: None,
            terrain: Terrain::default(),
            answers: Answers::default(),
            is_paused: false,
            notices: Vec::new(),
            view: None,
            destination: None,
            launch,
            preferences,
            commands: vec![Command::ZoomToFit],
            reach: None,
        }
    }

    pub fn plan(&self) -> Arc<Plan> {
        Arc::clone(self.document.history.plan())
    }

    /// Edits with one label, while a button stays down, are one step to undo.
    pub fn edit<T>(&mut self, label: &str, change: impl FnOnce(&mut Plan) -> T) -> T {
        let last = self.plan();
        let before = Arc::clone(self.document.history.before_step(label));
        let has_baseline = self.baseline.is_some();
        self.document.history.edit(label, |plan| {
            let result = change(plan);
            if has_baseline {
                plan.note_antenna_changes_from(&last);
            } else {
                plan.note_antenna_edits(&last, &before);
            }
            plan.note_new_readings(&last);
            result
        })
    }

    /// An edit that may be refused; then the plan stays as it was and the cause is shown.
    pub fn try_edit(&mut self, label: &str, change: impl FnOnce(&mut Plan) -> Result<(), String>) {
        let mut changed = self.document.history.draft();
        match change(&mut changed) {
            Ok(()) => self.edit(label, |plan| *plan = changed),
            Err(cause) => self.complain(cause),
        }
    }

    /// Says whether the plan took it.
    pub(super) fn apply_proposal(&mut self, label: &str, proposal: &Proposal, notice: &str) -> bool {
        let before = self.plan();
        let mut is_applied = false;
        self.try_edit(label, |plan| proposal.apply(plan).map(|()| is_applied = true));
        if is_applied {
            self.before_proposal.get_or_insert(before);
            self.inform(notice);
        }
        is_applied
    }

    /// It is carried out once the frame is drawn, so that no panel sees the selection change under it.
    pub fn send(&mut self, command: Command) {
        self.commands.push(command);
    }

    pub fn is_current(&self, network: &Network) -> bool {
        Arc::ptr_eq(&network.plan, self.document.history.plan()) && network.terrain == self.terrain
    }

    /// The latest report, and whether it describes the plan as it is.
    pub fn report(&self) -> Option<(Arc<RunReport>, bool)> {
        let (network, report) = self.answers.run.as_ref()?;
        Some((Arc::clone(report.as_ref().ok()?), self.is_current(network)))
    }

    /// Whom the handheld hears. It costs one path for each node, and is kept until either moves.
    pub fn reach(&mut self) -> Option<Arc<ReachReport>> {
        let position = self.handheld?;
        let network = &self.answers.links.as_ref()?.network;
        let known = self.reach.take().filter(|known| Arc::ptr_eq(&known.0, network) && known.1 == position);
        let work_out = || Arc::new(reach(network, &Site::at(&network.plan, "", Role::Companion, position)));
        let report = known.map_or_else(work_out, |known| known.2);
        self.reach = Some((Arc::clone(network), position, Arc::clone(&report)));
        Some(report)
    }

    pub fn position_of(&self, stop: Stop) -> Option<LatLon> {
        match stop {
            Stop::Node(id) => self.document.history.plan().node(id)?.position,
            Stop::Point(position) => Some(position),
        }
    }

    pub fn can_do(&self, command: &Command) -> bool {
        let history = &self.document.history;
        let room = MAX_NODES.saturating_sub(history.plan().nodes().len());
        match command {
            Command::Undo => history.undo_label().is_some(),
            Command::Redo => history.redo_label().is_some(),
            Command::Delete => !self.selection.is_empty(),
            // A larger plan could not be saved.
            Command::Duplicate => (1..=room).contains(&self.selection.len()),
            Command::Place(..) => room > 0,
            Command::FetchPacket => !self.preferences.mesh_server.is_empty() && !self.questions.packet_hash.is_empty(),
            Command::Play | Command::StepBack | Command::StepForward | Command::ExportTrial(_) => {
                self.shown_playback().is_some()
            }
            // What was safe and useful for one plan need not be for the next.
            Command::Apply(_) => self.sheet().is_none_or(|(_, is_current)| is_current),
            Command::Report | Command::BlurredReport => !history.plan().nodes().is_empty(),
            Command::Export(_) => matches!(self.answers.layer, Some(Ok(_))),
            Command::StartTuning | Command::RecheckTuning => {
                self.question(super::question::Topic::Tune).is_some()
                    && self.answers.links.as_ref().is_some_and(|links| self.is_current(&links.network))
            }
            _ => true,
        }
    }

    pub fn inform(&mut self, text: impl ToString) {
        self.notify(text.to_string(), false);
    }

    /// A problem stays until it is dismissed.
    pub fn complain(&mut self, text: impl ToString) {
        self.notify(text.to_string(), true);
    }

    fn notify(&mut self, text: String, is_problem: bool) {
        self.notices.retain(|notice| notice.text != text);
        self.notices.push(Notice { text, is_problem, shown_at: None });
    }

    pub fn is_offline(&self) -> bool {
        self.launch.offline || self.preferences.offline
    }
}
