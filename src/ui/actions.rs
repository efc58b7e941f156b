//! The one place where commands are carried out.

use std::collections::BTreeSet;

use egui::ViewportCommand;

use super::App;
use super::command::Command;
use super::document::Document;
use super::file_dialog::{FileDialog, MeshExport};
use super::layers::Shown;
use super::panels::SEARCH_FIELD;
use super::playback::Playback;
use super::prompt::Prompt;
use super::question::Topic;
use super::state::{Answers, DockTab, State, Stop, Tool};
use crate::choice::Choice;
use crate::export::MeshFormat;
use crate::geo::{Area, LatLon};
use crate::meshcore::Role;
use crate::plan::{Node, NodeId, Plan};
use crate::study::coverage::Layer;
use crate::study::proposal::Proposal;
use crate::units::Metres;

/// The ground shown round a lone point, and at least round several.
const LONE_VIEW: Metres = Metres::from_km(12.0);
const MIN_MARGIN: Metres = Metres(500.0);

pub fn view_of(positions: impl IntoIterator<Item = LatLon>) -> Option<Area> {
    let area = Area::around(positions)?;
    Some(area.grown(if area.north == area.south && area.east == area.west { LONE_VIEW } else { MIN_MARGIN }))
}

impl App {
    /// Carries out `command`, after asking about unsaved changes if it would lose them.
    pub fn request(&mut self, command: Command) {
        if self.jobs.awaited_by(&command).is_some() {
            self.state.prompt = Some(Prompt::Waiting(command));
        } else if command.closes_the_plan() && self.state.document.has_unsaved_changes() {
            self.state.prompt = Some(Prompt::Unsaved(command));
        } else if self.state.can_do(&command) {
            self.perform(command);
        }
        self.forget_deleted();
    }

    pub(super) fn perform(&mut self, command: Command) {
        let plan = self.state.plan();
        let state = &mut self.state;
        if command.closes_the_plan() {
            self.given_up = std::sync::Arc::downgrade(&plan);
        }
        match command {
            Command::New => {
                self.replace_document(Document::untitled(Plan::default()));
                self.state.tool = Tool::Repeater;
                self.state.layers.layer = Some(Layer::Chance);
            }
            Command::Open => self.ask_for_files(FileDialog::Open),
            Command::OpenFile(path) => self.open(path),
            Command::OpenExample(example) => self.replace_document(Document::untitled(example.plan())),
            Command::LoadMesh => self.ask_for_files(FileDialog::LoadMesh),
            Command::LoadTracks => self.ask_for_files(FileDialog::Tracks),
            Command::Import => self.ask_for_files(FileDialog::Import),
            Command::LoadFromServer => state.prompt = Some(Prompt::Server(state.preferences.mesh_server.clone())),
            Command::Paste => state.prompt = Some(Prompt::Paste(String::new())),
            Command::LoadPackets => self.ask_for_files(FileDialog::Packets),
            Command::ExportMesh => {
                state.prompt =
                    Some(Prompt::ExportMesh(MeshExport { format: MeshFormat::Csv, links_only: false, blur_km: None }))
            }
            Command::Save => self.save(None),
            Command::SaveAs => self.ask_for_files(FileDialog::Save(None)),
            Command::Export(format) => self.ask_for_files(FileDialog::Export(format)),
            Command::AddTerrainFiles => self.ask_for_files(FileDialog::TerrainFiles),
            Command::AddTerrainFolder => self.ask_for_files(FileDialog::TerrainFolder),
            Command::DownloadTerrain => {
                state.prompt = state.view.map(|(area, _)| Prompt::Download { area, size: None });
                if let Some((area, _)) = state.view {
                    self.ground.measure(area);
                }
            }
            Command::RetryDownloads => {
                self.terrain_trouble = None;
                self.ground.retry();
                self.map.use_preferences(state);
            }
            Command::Preferences => state.prompt = Some(Prompt::Preferences(state.preferences.clone())),
            Command::Quit => {
                self.is_quitting = true;

                self.context.send_viewport_cmd(ViewportCommand::Close);
            }

            Command::Undo => state.document.history.undo(),
            Command::Redo => state.document.history.redo(),
            Command::Delete => {
                let doomed = std::mem::take(&mut state.selection);
                state.edit("Delete", |plan| plan.remove_nodes(&doomed));
            }
            Command::Duplicate => duplicate(state),
            Command::SelectAll => state.selection = plan.nodes().iter().map(|node| node.id).collect(),
            Command::Escape if state.tool != Tool::Select => state.tool = Tool::Select,
            Command::Escape if !state.selection.is_empty() => state.selection.clear(),
            Command::Escape => {
                state.handheld = None;
                state.path = Vec::new();
            }
            Command::Find => self.context.memory_mut(|memory| memory.request_focus(egui::Id::unique(SEARCH_FIELD))),
            Command::UseTool(tool) => {
                state.tool = tool;
                match tool {
                    Tool::Region => {
                        state.questions.is_open = true;
                        state.questions.topic = Topic::Regions;
                    }
                    Tool::Outline => state.questions.site.draws_no_go = false,
                    Tool::Path | Tool::Handheld => state.questions.is_open = false,
                    _ => {}
                }
                if tool == Tool::Path {
                    state.path = Vec::new();
                    state.dock = Some(DockTab::Profile);
                }
            }
            Command::ZoomToFit => state.destination = view_of(plan.positions()),
            Command::PinBaseline => {
                state.baseline = Some(plan);
                state.layers.shows_change = true;
            }
            Command::ShowStart => {
                state.shows_start = true;
                state.selection = Default::default();
                state.questions.is_open = false;
            }
            Command::Pause => state.is_paused = true,
            Command::Resume => state.is_paused = false,

            Command::Enter(workspace) => {
                state.questions.open(workspace);
                state.tool = Tool::Select;
            }
            Command::Ask(topic) => {
                state.questions.is_open = true;
                state.questions.topic = topic;
            }
            Command::StartTuning => self.studies.ask(&self.context, state, Topic::Tune),
            Command::RecheckTuning => self.studies.recheck_tuning(&self.context, state),
            Command::StopTuning => self.studies.stop(Topic::Tune),
            Command::ExportTrial(file) => self.ask_for_files(FileDialog::ExportTrial(file)),
            Command::Report => self.ask_for_files(FileDialog::Report { blur_km: None }),
            Command::BlurredReport => state.prompt = Some(Prompt::BlurredReport { km: 1.0 }),
            Command::Palette => state.prompt = Some(Prompt::Palette(Default::default())),
            Command::ShowLayer(layer) => state.layers.layer = Some(layer),
            Command::ShowDock(tab) => {
                state.dock = Some(tab);
                state.questions.is_open = false;
            }
            Command::UseUnits(units) => state.preferences.units = units,
            Command::OpenTrial(choice) => {
                state.trial = choice;
                state.questions.is_open = true;
                state.questions.topic = Topic::Trial;
                state.selection.clear();
            }
            Command::Play => state.playback.iter_mut().for_each(Playback::play_or_pause),
            Command::StepBack | Command::StepForward => {
                state.playback.iter_mut().for_each(|playback| playback.step(command == Command::StepForward))
            }
            Command::FetchPacket => self.fetch_packet(),
            Command::Apply(Proposal::Plan(other)) => {
                self.replace_document(Document::untitled(Plan::default()));
                self.state.edit("Open as a plan", |plan| plan.clone_from(&other));
            }
            Command::Apply(proposal) => {
                state.apply_proposal(
                    "Apply the proposal",
                    &proposal,
                    "The changes are in the plan. Undo takes them all back.",
                );
            }
            Command::Site(command) => self.perform_site(command),
            Command::MakeRegion(members) => make_region(state, &members),

            Command::Select(ids) => state.selection = ids,
            Command::ToggleSelected(id) => state.selection = &state.selection ^ &[id].into(),
            Command::Reveal(ids) => {
                state.destination = view_of(ids.iter().filter_map(|&id| plan.node(id)?.position));
                state.selection = ids;
            }
            Command::ShowArea(area) => state.destination = Some(area),
            Command::ShowPath(stops) => {
                state.path = stops;
                state.dock = Some(DockTab::Profile);
                state.questions.is_open = false;
            }
            Command::Place(role, position) => place(state, role, position),
        }
    }

    pub(super) fn replace_document(&mut self, document: Document) {
        let state = &mut self.state;
        state.document = document;
        state.answers = Answers::default();
        state.baseline = None;
        state.handheld = None;
        state.tool = Tool::Select;
        state.shows_start = false;
        state.is_paused = false;
        state.layers.layer = Some(Layer::Delivery);
        state.layers.shown = Shown::All;
        state.layers.sender = None;
        (state.questions, state.playback, state.trial) = Default::default();
        state.before_proposal = None;
        state.turn_to_service();
        state.selection.clear();
        state.path.clear();
        state.send(Command::ZoomToFit);
    }

    /// An undo or a deletion may have taken away nodes that the view still names.
    pub(super) fn forget_deleted(&mut self) {
        let plan = self.state.plan();
        let state = &mut self.state;
        state.selection.retain(|&id| plan.node(id).is_some());
        state.questions.pair.retain(|&id| plan.node(id).is_some());
        state.trial.between.take_if(|ends| ends.iter().any(|&id| plan.node(id).is_none()));
        state.layers.sender = state.layers.sender.filter(|&id| plan.node(id).is_some());
        state.path.retain(
            |stop| !matches!(stop, Stop::Node(id) if plan.node(*id).is_none_or(|node| node.position.is_none())),
        );
    }
}

fn place(state: &mut State, role: Role, position: LatLon) {
    let (id, notice) = state.edit(&format!("Add {}", role.name()), |plan| {
        let node = Node::new(plan.unused_name(role.label()), role, Some(position.tidied()));
        let id = plan.add_node(Node { planned: role != Role::Companion, ..node });
        (id, (plan.nodes().len() == 1).then(|| plan.adopt_local_preset(position)).flatten())
    });
    if let Some(notice) = notice {
        state.inform(notice);
    }
    state.selection = [id].into();
}

fn duplicate(state: &mut State) {
    // Far enough to see at this zoom.
    let shift = state.view.map_or(0.01, |(area, _)| (area.east - area.west) / 30.0);
    let originals = state.selection.clone();
    state.selection = state.edit("Duplicate", |plan| {
        plan.duplicate_nodes(&originals, |copy| {
            copy.position = copy.position.map(|position| LatLon { lon: position.lon + shift, ..position }.tidied())
        })
    });
}

fn make_region(state: &mut State, members: &BTreeSet<NodeId>) {
    let plan = state.plan();
    let taken: BTreeSet<String> = plan.nodes().iter().flat_map(|node| plan.settings_of(node).member_of).collect();
    let mut names = [std::mem::take(&mut state.questions.region_name)]
        .into_iter()
        .filter(|name| !name.is_empty())
        .chain((1..).map(|number| format!("area-{number}")).filter(|name| !taken.contains(name)));
    match names.next().filter(|_| !members.is_empty()) {
        Some(name) => state.try_edit("Draw a region", |plan| plan.add_to_region(&name, members)),
        None => state.inform("No node is inside that line."),
    }
}
