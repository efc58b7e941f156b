//! Everything that a menu, a key, a panel or the map can ask for. `update` carries it out.

mod edit;
mod groups;
mod radio;

use std::collections::BTreeSet;
use std::path::PathBuf;

use egui::{Key, KeyboardShortcut, Modifiers};

pub use self::edit::Edit;
pub use self::groups::{
    LayerCommand, MapCommand, NoticeCommand, PlaybackCommand, PromptCommand, SiteCommand, StartCommand, StudyCommand,
    TransfersCommand,
};
pub use self::radio::RadioCommand;
use super::examples::{EXAMPLES, Example, PROTOCOL_EXAMPLES, WIRED_EXAMPLES};
use super::model::map::{DockTab, PathPoint, Tool};
use super::model::studies::Page;
use crate::choice::Choice;
use crate::export::{Format, TrialFile};
use crate::geo::{Area, LatLon};
use crate::meshcore::Role;
use crate::plan::NodeId;
use crate::study::coverage::Layer;
use crate::study::interface::{Topic, Workspace};
use crate::study::operator::tune::TuneStudy;
use crate::study::proposal::{self, Proposal};
use crate::study::registry;
use crate::study::sheet::TrialChoice;
use crate::units::Units;

/// A request to change the window's state.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    New,
    Open,
    OpenFile(PathBuf),
    OpenExample(&'static Example),
    LoadMesh,
    Import,
    LoadFromServer,
    Paste,
    LoadPackets,
    LoadTracks,
    FetchPacket,
    ExportMesh,
    ExportTrial(TrialFile),
    Report,
    BlurredReport,
    ReportMap,
    /// Puts the check-up on the clipboard, as a few lines for a chat.
    CopyCheckup,
    CheckUpByItself(bool),
    OpenGuide,
    Palette,
    ShowLayer(Layer),
    ShowDock(DockTab),
    UseUnits(Units),
    OpenTrial(TrialChoice),
    Play,
    StepBack,
    StepForward,
    Save,
    SaveAs,
    Export(Format),
    AddTerrainFiles,
    AddTerrainFolder,
    DownloadTerrain,
    RetryDownloads,
    Preferences,
    Quit,

    Undo,
    Redo,
    Delete,
    Duplicate,
    SelectAll,
    Escape,
    Find,
    UseTool(Tool),
    ZoomToFit,
    PinBaseline,
    ShowStart,
    Pause,
    Resume,
    /// At the page that was open there last.
    Enter(Workspace),
    /// At its first page.
    Home(Workspace),
    Ask(Page),
    /// Starts a study that does not follow the plan by itself.
    StartStudy(Topic),
    StopStudy(Topic),
    /// Judges the last tuning's changes on the plan as it now stands.
    RecheckTuning,
    Apply(Proposal),
    /// Applies it, and compares the plan with what it was.
    Try(Proposal),
    Site(SiteCommand),
    Radio(RadioCommand),
    Start(StartCommand),
    ChooseExperimentFolder,
    MakeRegion(BTreeSet<NodeId>),

    Select(BTreeSet<NodeId>),
    ToggleSelected(NodeId),
    /// Selects them and brings them into view.
    Reveal(BTreeSet<NodeId>),
    /// Selects it, and moves the map only if it is out of view.
    SelectInView(NodeId),
    ShowArea(Area),
    ShowPath(Vec<PathPoint>),
    Place(Role, LatLon),

    Edit(Edit),
    Layers(LayerCommand),
    Map(MapCommand),
    Notice(NoticeCommand),
    Playback(PlaybackCommand),
    Prompt(PromptCommand),
    Study(StudyCommand),
    Transfers(TransfersCommand),
}

/// When a command is carried out, among those of one frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// What was typed, picked or dragged. It comes first, so that Save or a button sees a field that it has just ended.
    Input,
    /// The reply to a prompt, before another command can put a new prompt in its place.
    Reply,
    Action,
}

impl Command {
    /// All that need no further choice, as the palette lists them. Shortcuts are looked for among these.
    pub fn listed() -> impl Iterator<Item = Self> {
        let plain = [
            Self::New,
            Self::Open,
            Self::Save,
            Self::SaveAs,
            Self::Import,
            Self::LoadFromServer,
            Self::Paste,
            Self::LoadPackets,
            Self::LoadTracks,
            Self::Report,
            Self::BlurredReport,
            Self::ReportMap,
            Self::CopyCheckup,
            Self::OpenGuide,
            Self::ExportMesh,
            Self::AddTerrainFiles,
            Self::AddTerrainFolder,
            Self::DownloadTerrain,
            Self::RetryDownloads,
            Self::Preferences,
            Self::Quit,
            Self::Undo,
            Self::Redo,
            Self::Delete,
            Self::Duplicate,
            Self::SelectAll,
            Self::Escape,
            Self::Find,
            Self::Palette,
            Self::ZoomToFit,
            Self::PinBaseline,
            Self::ShowStart,
            Self::Site(SiteCommand::Begin),
            Self::Play,
            Self::StepBack,
            Self::StepForward,
        ];
        fn each<C: Choice>(command: fn(C) -> Command) -> impl Iterator<Item = Command> {
            C::ALL.iter().copied().map(command)
        }
        plain
            .into_iter()
            .chain(registry::topics().filter(|topic| !topic.study.is_live).map(Self::StartStudy))
            .chain(each(Self::Enter))
            .chain(Page::all().map(Self::Ask))
            .chain(each(Self::UseTool))
            .chain(each(Self::ShowLayer))
            .chain(each(Self::ShowDock))
            .chain(each(Self::UseUnits))
            .chain(each(Self::Export))
            .chain(each(Self::ExportTrial))
            .chain(EXAMPLES.iter().chain(&WIRED_EXAMPLES).chain(&PROTOCOL_EXAMPLES).map(Self::OpenExample))
    }

    pub fn phase(&self) -> Phase {
        match self {
            Self::Prompt(PromptCommand::Reply(_)) => Phase::Reply,
            Self::Radio(RadioCommand::SetAddress(_) | RadioCommand::SetChoices(_)) => Phase::Input,
            Self::Edit(_)
            | Self::Layers(_)
            | Self::Map(_)
            | Self::Prompt(_)
            | Self::Study(_)
            | Self::Transfers(_)
            | Self::Playback(_) => Phase::Input,
            _ => Phase::Action,
        }
    }

    /// Its label, with what the menu round it would have told.
    pub fn full_label(&self) -> String {
        let group = match self {
            Self::StartStudy(topic) if !topic.study.is::<TuneStudy>() => &format!("{}: ", topic.page().title),
            Self::Enter(_) => "Workspace: ",
            Self::UseTool(_) => "Tool: ",
            Self::ShowLayer(_) => "Layer: ",
            Self::ShowDock(_) => "Show: ",
            Self::UseUnits(_) => "Units: ",
            Self::Export(_) => "Export the layer: ",
            Self::ExportTrial(_) => "Export the trial: ",
            Self::OpenExample(_) => "Example: ",
            _ => "",
        };
        format!("{group}{}", self.label())
    }

    pub(crate) fn shortcut(&self) -> Option<KeyboardShortcut> {
        let control = Modifiers::COMMAND;
        let shifted = Modifiers::COMMAND | Modifiers::SHIFT;
        let bare = Modifiers::NONE;
        let (modifiers, key) = match self {
            Self::New => (control, Key::N),
            Self::Open => (control, Key::O),
            Self::Import => (control, Key::I),
            Self::Save => (control, Key::S),
            Self::SaveAs => (shifted, Key::S),
            Self::Quit => (control, Key::Q),
            Self::Undo => (control, Key::Z),
            Self::Redo => (shifted, Key::Z),
            Self::Delete => (bare, Key::Delete),
            Self::Duplicate => (control, Key::D),
            Self::SelectAll => (control, Key::A),
            Self::Escape => (bare, Key::Escape),
            Self::Find => (control, Key::F),
            Self::PinBaseline => (control, Key::B),
            Self::Palette => (control, Key::K),
            Self::Report => (control, Key::R),
            Self::Play => (bare, Key::Space),
            Self::StepBack => (bare, Key::Comma),
            Self::StepForward => (bare, Key::Period),
            Self::Enter(workspace) => {
                (control, [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6][workspace.index()])
            }
            Self::ZoomToFit => (bare, Key::F),
            Self::UseTool(tool) => (bare, [Key::V, Key::R, Key::C, Key::P, Key::H, Key::G, Key::A][tool.index()]),
            _ => return None,
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }

    /// Whether its shortcut still means this while text is being typed.
    pub(crate) fn works_while_typing(&self) -> bool {
        matches!(
            self,
            Self::New | Self::Open | Self::Import | Self::Save | Self::SaveAs | Self::Quit | Self::Find | Self::Palette
        )
    }

    /// Whether it would lose unsaved changes.
    pub(crate) fn closes_the_plan(&self) -> bool {
        if let Self::Apply(proposal) = self {
            return matches!(proposal.edit(), proposal::Edit::Plan(_));
        }
        if let Self::Start(command) = self {
            return matches!(command, StartCommand::NewPlanAt(_));
        }
        matches!(self, Self::New | Self::Open | Self::OpenFile(_) | Self::OpenExample(_) | Self::LoadMesh | Self::Quit)
    }

    /// The label of the command that applies `proposal`.
    pub(crate) fn label_for(proposal: &Proposal) -> &'static str {
        if matches!(proposal.edit(), proposal::Edit::Plan(_)) { "Open as a plan" } else { "Apply to plan" }
    }

    pub fn label(&self) -> &'static str {
        match self {
            Self::New => "New plan",
            Self::Open | Self::OpenFile(_) => "Open…",
            Self::OpenExample(example) => example.title,
            Self::LoadMesh => "Load my mesh",
            Self::Import => "Import files…",
            Self::LoadFromServer => "Load from a server…",
            Self::Paste => "Import pasted text…",
            Self::LoadPackets => "Load saved packets…",
            Self::LoadTracks => "Load tracks…",
            Self::ExportMesh => "Export the nodes…",
            Self::Save => "Save",
            Self::SaveAs => "Save as…",
            Self::Export(format) => format.label(),
            Self::AddTerrainFiles => "Add elevation or land cover files…",
            Self::AddTerrainFolder => "Add an elevation folder…",
            Self::DownloadTerrain => "Download terrain for this area…",
            Self::RetryDownloads => "Retry downloads",
            Self::Preferences => "Preferences…",
            Self::Quit => "Quit",
            Self::Undo => "Undo",
            Self::Redo => "Redo",
            Self::Delete => "Delete",
            Self::Duplicate => "Duplicate",
            Self::SelectAll => "Select all",
            Self::Escape => "Select nothing",
            Self::Find => "Find",
            Self::UseTool(tool) => tool.label(),
            Self::ZoomToFit => "Zoom to fit",
            Self::PinBaseline => "Pin baseline",
            Self::ShowStart => "Start panel",
            Self::Pause => "Stop",
            Self::Resume => "Resume",
            Self::Enter(workspace) | Self::Home(workspace) => workspace.label(),
            Self::CopyCheckup => "Copy the check-up as text",
            Self::CheckUpByItself(_) => "Check up after every edit",
            Self::OpenGuide => "Open the guide",
            Self::Ask(page) => page.tab().title,
            Self::StartStudy(topic) if topic.study.is::<TuneStudy>() => "Start tuning",
            Self::StartStudy(_) => "Start",
            Self::RecheckTuning => "Check it again",
            Self::StopStudy(_) => "Stop and keep the best",
            Self::Apply(proposal) => Self::label_for(proposal),
            Self::Try(_) => "Try",
            Self::ExportTrial(file) => file.label(),
            Self::Report => "Write a report…",
            Self::ReportMap => "Write a map for Google Earth…",
            Self::BlurredReport => "Write a report with blurred locations…",
            Self::Palette => "Command palette",
            Self::ShowLayer(layer) => layer.label(),
            Self::ShowDock(tab) => tab.label(),
            Self::UseUnits(units) => units.label(),
            Self::OpenTrial(_) => "Play a failed trial",
            Self::Play => "Play or pause",
            Self::StepBack => "Step back",
            Self::StepForward => "Step forward",
            Self::ChooseExperimentFolder => "Choose a folder…",
            Self::Site(command) => command.label(),
            Self::Radio(command) => command.label(),
            Self::FetchPacket => "Fetch it from the server",
            Self::MakeRegion(_) => "Make a region",
            Self::Select(_) | Self::SelectInView(_) | Self::ToggleSelected(_) => "Select",
            Self::Reveal(_) | Self::ShowArea(_) | Self::ShowPath(_) => "Show",
            Self::Place(Role::Companion, _) => "Place a companion here",
            Self::Place(..) => "Place a repeater here",
            // The panel that sends one of these names its own control.
            Self::Edit(_)
            | Self::Layers(_)
            | Self::Map(_)
            | Self::Notice(_)
            | Self::Playback(_)
            | Self::Prompt(_)
            | Self::Start(_)
            | Self::Study(_)
            | Self::Transfers(_) => "",
        }
    }
}
