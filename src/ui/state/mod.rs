//! All that the window shows. Panels only read it; `update` changes it.

mod file_dialog;
mod layer_request;
mod mesh_panel;
mod prompt;
mod radio;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::file_dialog::FileDialog;
pub use self::layer_request::layer_request;
pub use self::mesh_panel::MeshPanel;
pub use self::prompt::Prompt;
use super::command::Command;
use super::model::document::Document;
use super::model::import::ImportChoices;
use super::model::layers::Layers;
use super::model::map::{DockTab, PathPoint, Tool};
use super::model::notices::Notices;
use super::model::playback::Playback;
use super::model::radio::RadioState;
use super::model::results::Results;
use super::model::site::{SiteState, site_page};
use super::model::start::StartPlace;
use super::model::studies::{Page, Studies, StudyRun};
use super::model::transfers::Transfers;
use super::workers::Snapshot;
use crate::choice::Choice;
use crate::geo::{Area, LatLon};
use crate::import::Filter;
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::{MAX_NODES, NodeId, Plan};
use crate::preferences::{LaunchOptions, Preferences};
use crate::study::coverage::Layer;
use crate::study::interface::{StudyRequest, Topic, WindowInputs};
use crate::study::operator::checkup::{CheckupReport, CheckupStudy};
use crate::study::operator::compare::CompareStudy;
use crate::study::operator::replay::ReplayStudy;
use crate::study::operator::site::{SiteReport, SiteTab};
use crate::study::operator::tune::TuneStudy;
use crate::study::registry;
use crate::study::research::routing::RoutesStudy;
use crate::study::research::transfers::TransfersStudy;
use crate::study::sheet::{Sheet, TrialChoice};
use crate::study::trials::run::RunReport;
use crate::terrain::Terrain;

/// The open plan, what the user has chosen in the window, and the latest results.
pub struct State {
    pub document: Document,
    pub selection: BTreeSet<NodeId>,
    pub baseline: Option<Arc<Plan>>,
    /// The plan before the first proposal was applied, which a report lists the changes from.
    pub(super) before_proposal: Option<Arc<Plan>>,

    pub tool: Tool,
    pub path: Vec<PathPoint>,
    pub handheld: Option<LatLon>,
    pub layers: Layers,
    pub dock: Option<DockTab>,
    /// The title of the chart or table that was picked last. An answer without it shows its first.
    pub(super) answer_tab: &'static str,
    pub shows_start: bool,
    /// Once the start page has been told.
    pub(super) start_place: Option<StartPlace>,
    /// The ground in view, and its size in points; known once the map has been drawn.
    pub map_view: Option<(Area, [usize; 2])>,
    /// Where the map is to go next.
    pub destination: Option<Area>,
    /// Goes up whenever the map is to fetch its tiles afresh.
    pub(super) map_generation: u32,

    pub(super) studies: Studies,
    pub(super) site: SiteState,
    pub(super) radio: RadioState,
    pub(super) transfers: Transfers,
    /// The packets that were loaded last. They are no part of the plan.
    pub packets: Arc<Survey>,
    /// The trial that is to be played.
    pub trial: TrialChoice,
    pub playback: Option<Playback>,

    pub(super) prompt: Option<Prompt>,
    pub(super) import_choices: ImportChoices,
    pub notices: Notices,

    pub terrain: Terrain,
    /// Why the last tiles of terrain did not come.
    pub(super) terrain_error: Option<crate::error::Error>,
    pub results: Results,
    pub is_paused: bool,
    pub launch: LaunchOptions,
    pub preferences: Preferences,
}

impl State {
    pub(super) fn new(document: Document, launch: LaunchOptions, preferences: Preferences) -> Self {
        Self {
            document,
            selection: BTreeSet::new(),
            baseline: None,
            before_proposal: None,
            tool: Tool::Select,
            path: Vec::new(),
            handheld: None,
            layers: Layers::default(),
            dock: None,
            answer_tab: "",
            shows_start: launch.file.is_none(),
            start_place: None,
            map_view: None,
            destination: None,
            map_generation: 0,
            studies: Studies::default(),
            site: SiteState::default(),
            radio: RadioState::default(),
            transfers: Transfers::default(),
            packets: Arc::default(),
            trial: TrialChoice::default(),
            playback: None,
            prompt: None,
            import_choices: ImportChoices::default(),
            notices: Notices::default(),
            terrain: Terrain::default(),
            terrain_error: None,
            results: Results::default(),
            is_paused: false,
            launch,
            preferences,
        }
    }

    pub fn plan(&self) -> Arc<Plan> {
        Arc::clone(self.document.history.plan())
    }

    /// Whether `network` is that of the plan and the terrain as they are now.
    pub fn is_current(&self, network: &Network) -> bool {
        Arc::ptr_eq(&network.plan, self.document.history.plan()) && network.terrain == self.terrain
    }

    /// `None` until the links of the latest edit are known.
    pub(super) fn current_network(&self) -> Option<Arc<Network>> {
        let network = &self.results.links.as_ref()?.network;
        self.is_current(network).then(|| Arc::clone(network))
    }

    /// The latest report, and whether it describes the plan as it is.
    pub fn report(&self) -> Option<(Arc<RunReport>, bool)> {
        let (network, report) = self.results.run.as_ref()?;
        Some((Arc::clone(report.as_ref().ok()?), self.is_current(network)))
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.launch.offline || self.preferences.offline
    }

    pub(crate) fn selected_one(&self) -> Option<NodeId> {
        self.selection.first().copied().filter(|_| self.selection.len() == 1)
    }

    pub fn position_of(&self, point: PathPoint) -> Option<LatLon> {
        match point {
            PathPoint::Node(id) => self.document.history.plan().node(id)?.position,
            PathPoint::Point(position) => Some(position),
        }
    }

    /// The baseline, if the layer is to show the change from it.
    pub(super) fn compared_baseline(&self) -> Option<Arc<Plan>> {
        let shows_change = self.layers.shows_change && self.layers.layer.is_some_and(Layer::is_amount);
        self.baseline.clone().filter(|_| shows_change)
    }

    pub(super) fn import_filter(&self) -> Filter {
        let selected = self.selected_one().and_then(|id| self.document.history.plan().node(id));
        self.import_choices.filter(self.map_view.map(|(area, _)| area), selected)
    }

    /// The topic whose answer is on show. The overview has the check-up, and a selection has the change from a pinned
    /// baseline.
    pub(super) fn topic(&self) -> Option<Topic> {
        if self.studies.is_open() {
            return self.studies.page()?.topic();
        }
        match self.mesh_panel() {
            MeshPanel::Overview => {
                let applies = Page::of::<CheckupStudy>().applies_to(self.document.history.plan());
                (applies && self.preferences.checks_up).then(registry::topic::<CheckupStudy>)
            }
            MeshPanel::Selection => self.baseline.is_some().then(registry::topic::<CompareStudy>),
            _ => None,
        }
    }

    /// The latest check-up, on show or not, and whether it describes the plan as it is.
    pub fn checkup(&self) -> Option<(Arc<CheckupReport>, bool)> {
        let run = self.studies.runs.get(&registry::topic::<CheckupStudy>())?;
        let report = run.answer.as_ref()?.as_ref().ok()?.details()?;
        Some((report, run.is_answered && self.is_current(&run.network)))
    }

    pub(super) fn study_inputs(&self, topic: Topic) -> WindowInputs<'_> {
        WindowInputs {
            tab: topic.tab,
            plan: self.document.history.plan(),
            network: self.results.links.as_ref().map(|links| &*links.network),
            selection: &self.selection,
            is_selection_only: self.studies.is_selection_only && self.studies.is_open(),
            pair: self.studies.pair.both(),
            baseline: self.baseline.as_ref(),
            packets: &self.packets,
            trial: self.trial.number,
            cursor_s: self.cursor_s(),
        }
    }

    /// `None` while something that the study needs has not been chosen.
    pub(super) fn study_request(&self, topic: Topic) -> Option<StudyRequest> {
        self.studies.choices(topic.study).request(&self.study_inputs(topic))
    }

    /// The run of the topic on show.
    pub(super) fn study_run(&self) -> Option<&StudyRun> {
        self.studies.runs.get(&self.topic()?)
    }

    /// The sheet on show, and whether it answers the request as it stands.
    pub fn sheet(&self) -> Option<(Arc<Sheet>, bool)> {
        if let Some(sheet) = self.radio_sheet() {
            return Some((sheet, true));
        }
        let run = self.study_run()?;
        let sheet = run.answer.as_ref()?.as_ref().ok()?;
        Some((Arc::clone(sheet), run.is_answered && self.is_current(&run.network)))
    }

    /// As [`Self::sheet`], but only if the map is to show it too.
    pub(super) fn open_sheet(&self) -> Option<(Arc<Sheet>, bool)> {
        self.sheet().filter(|_| self.studies.is_open() || self.mesh_panel() == MeshPanel::Overview)
    }

    /// Whether a trial or an answer draws lines in place of the links. The layer and most names then make way.
    pub(super) fn shows_own_lines(&self) -> bool {
        self.shown_playback().is_some() || self.open_sheet().is_some_and(|(sheet, _)| !sheet.lines.is_empty())
    }

    /// The tab of the site study that is open, if one is.
    pub(super) fn site_tab(&self) -> Option<SiteTab> {
        let page = self.studies.page()?;
        SiteTab::ALL.iter().copied().find(|&tab| site_page(tab) == page)
    }

    /// The alternatives on show, which of them is picked, and whether they answer the request as it stands.
    pub(super) fn site_report(&self) -> Option<(Arc<SiteReport>, usize, bool)> {
        let (sheet, is_current) = self.open_sheet()?;
        let report = sheet.details::<SiteReport>()?;
        let run = self.study_run()?;
        let picked = match &self.site.picked {
            Some((request, option)) if *request == run.request && *option < report.options.len() => *option,
            _ => 0,
        };
        Some((report, picked, is_current))
    }

    pub(crate) fn shown_playback(&self) -> Option<&Playback> {
        self.playback.as_ref().filter(|_| self.studies.page() == Some(Page::Trial))
    }

    /// The time cursor, in seconds of the measured span.
    pub fn cursor_s(&self) -> f64 {
        let played = self.playback.as_ref().map(|playback| playback.trial.clock(playback.cursor));
        let end = self.document.history.plan().trial.measured_s();
        played.or(self.studies.cursor_s).unwrap_or(end).clamp(0.0, end)
    }

    /// Where a moving node is, while the window shows one moment of a trial.
    pub(super) fn position_at_cursor(&self, node: NodeId) -> Option<LatLon> {
        let (network, seconds) = match self.shown_playback() {
            Some(playback) => (&playback.trial.network, playback.trial.clock(playback.cursor)),
            None if self.studies.shows::<RoutesStudy>() => (&self.results.links.as_ref()?.network, self.cursor_s()),
            None => return None,
        };
        let index = network.index_of(node).filter(|&index| network.moves(index))?;
        network.station_at(index, seconds).position
    }

    /// Whether the diagram of a service takes the map's place.
    pub(super) fn shows_diagram(&self) -> bool {
        self.studies.shows::<TransfersStudy>() && self.plan().has_service() && !self.transfers.shows_map
    }

    /// The service's counters, unless they are of a plan with other groups or servers.
    pub(super) fn transfer_counters(&self) -> Option<&Snapshot> {
        let plan = self.document.history.plan();
        let snapshot = self.results.transfers.as_ref()?.as_ref().ok()?;
        let servers: u32 = plan.servers.iter().map(|server| server.settings.over(&plan.server).count).sum();
        let has_same_groups = snapshot.tally.groups.len() == plan.clients.len();
        let has_same_servers = snapshot.tally.servers.len() == servers as usize;
        (has_same_groups && has_same_servers).then_some(snapshot)
    }

    pub fn can_do(&self, command: &Command) -> bool {
        let history = &self.document.history;
        let room = MAX_NODES.saturating_sub(history.plan().nodes().len());
        let can_start = |topic| self.study_request(topic).is_some() && self.current_network().is_some();
        match command {
            Command::Undo => history.undo_label().is_some(),
            Command::Redo => history.redo_label().is_some(),
            Command::Delete => !self.selection.is_empty(),
            // A larger plan could not be saved.
            Command::Duplicate => (1..=room).contains(&self.selection.len()),
            Command::Place(..) => room > 0,
            Command::FetchPacket => {
                !self.preferences.mesh_server.is_empty() && !self.studies.choices_of::<ReplayStudy>().hash.is_empty()
            }
            Command::Play | Command::StepBack | Command::StepForward | Command::ExportTrial(_) => {
                self.shown_playback().is_some()
            }
            // What was safe and useful for one plan need not be for the next.
            Command::Apply(_) => self.sheet().is_none_or(|(_, is_current)| is_current),
            Command::Report | Command::BlurredReport | Command::ReportMap => !history.plan().nodes().is_empty(),
            Command::CopyCheckup => self.checkup().is_some_and(|(report, is_current)| is_current && report.is_finished),
            Command::ShowDock(DockTab::Answer) => self.open_sheet().is_some(),
            Command::Export(_) => matches!(self.results.layer, Some(Ok(_))),
            Command::StartStudy(topic) => can_start(*topic),
            Command::Radio(command) => self.can_do_with_radio(command),
            Command::RecheckTuning => can_start(registry::topic::<TuneStudy>()),
            _ => true,
        }
    }
}
