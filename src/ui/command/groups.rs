//! The commands that one part of the window sends.

use super::{Command, Edit};
use crate::geo::{Area, LatLon};
use crate::import::Mapping;
use crate::plan::NodeId;
use crate::preferences::Preferences;
use crate::radio::Board;
use crate::study::interface::StudyChoices;
use crate::study::proposal::Proposal;
use crate::study::sheet::TrialChoice;
use crate::ui::model::import::ImportChoices;
use crate::ui::model::layers::Layers;
use crate::ui::model::map::DockTab;
use crate::ui::model::playback::Picked;
use crate::ui::model::prompt::{MeshExport, Reply};
use crate::ui::model::site::SiteFile;
use crate::ui::model::start::StartPlace;
use crate::ui::model::transfers::Part;
use crate::units::{Metres, Time};

/// A change to what the map shows.
#[derive(Clone, Debug, PartialEq)]
pub enum LayerCommand {
    Set(Layers),
    /// Makes the variant with this name the baseline.
    CompareWithVariant(String),
    UnpinBaseline,
}

/// A change to the map's view, to what stands on it besides nodes, or to the panels round it.
#[derive(Clone, Debug, PartialEq)]
pub enum MapCommand {
    /// The map has gone to its destination.
    Arrived,
    /// The map has come to rest on this area, at this size in points.
    Settled(Area, [usize; 2]),
    SetHandheld(Option<LatLon>),
    MovePathPoint(usize, LatLon),
    /// Adds a repeater on the highest ground near this place.
    PlaceOnHighGround(LatLon),
    MoveToHighGround(NodeId),
    SetDock(Option<DockTab>),
    /// Opens the answer's chart or table with this title, or else its first.
    ShowTable(&'static str),
    /// Opens the answer's table of commands.
    ShowCommands,
    /// Without an area it stays where it is.
    GoTo(Option<Area>),
    HideStart,
}

/// Shows a notice, or takes one away.
#[derive(Clone, Debug, PartialEq)]
pub enum NoticeCommand {
    Inform(String),
    ReportProblem(String),
    Dismiss(String),
}

/// A change to the trial that is played, or to the part of it that is on show.
#[derive(Clone, Debug, PartialEq)]
pub enum PlaybackCommand {
    Choose(TrialChoice),
    /// Follows one message, or everything.
    Follow(Option<u32>),
    Seek(Time),
    /// In seconds of the measured span, whether or not a trial has been played.
    SeekSeconds(f64),
    SetSpeed(f64),
    /// Scales the span on show round `anchor`, a share of its width, and moves it by `shift` widths.
    MoveWindow {
        factor: f64,
        anchor: f64,
        shift: f64,
    },
    Pick(Time, Option<Picked>),
}

/// What the user has entered in the open prompt, or their reply to it.
#[derive(Clone, Debug, PartialEq)]
pub enum PromptCommand {
    /// A path, an address or pasted text.
    SetText(String),
    SetPreferences(Box<Preferences>),
    SetImportChoices(ImportChoices),
    SetMappings(Vec<Mapping>),
    SetMeshExport(MeshExport),
    SetBlurKm(f64),
    Reply(Reply),
}

/// A change to what a study is asked.
#[derive(Clone, Debug, PartialEq)]
pub enum StudyCommand {
    SetChoices(StudyChoices),
    SetSelectionOnly(bool),
    SwapPair,
    SetRegionName(String),
}

/// A step on the start page.
#[derive(Clone, Debug, PartialEq)]
pub enum StartCommand {
    /// Closes the open plan for an empty one there.
    NewPlanAt(StartPlace),
    /// For a plan that has no nodes yet.
    MovePlanTo(StartPlace),
    ForgetPlace,
    /// By its place among the presets.
    UsePreset(usize),
    /// For the repeaters round the place.
    AskServer,
    FirstSite,
}

/// A step in the Site workspace.
#[derive(Clone, Debug, PartialEq)]
pub enum SiteCommand {
    /// From the palette.
    Begin,
    /// The field for coordinates has taken the keyboard.
    CoordinatesFocused,
    Judge(LatLon),
    /// Takes the tool that draws the area to serve, or a no-go area.
    DrawArea {
        is_no_go: bool,
    },
    /// A loop that was drawn on the map.
    Enclose(Vec<LatLon>),
    Load(SiteFile),
    TryMast(Metres),
    TryDevice(Board),
    PickOption(usize),
    Accept(Proposal),
}

impl SiteCommand {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Begin => "Site my repeater",
            Self::CoordinatesFocused | Self::TryMast(_) | Self::TryDevice(_) | Self::PickOption(_) => "",
            Self::Judge(_) => "Judge a repeater here",
            Self::DrawArea { .. } | Self::Enclose(_) => "Draw area",
            Self::Load(SiteFile::Area) => "Load an area…",
            Self::Load(SiteFile::Places) => "Load places…",
            Self::Load(SiteFile::Permitted) => "Load permitted sites…",
            Self::Load(SiteFile::NoGo) => "Load no-go areas…",
            Self::Accept(_) => "Add to plan",
        }
    }
}

/// A change to the diagram of a service.
#[derive(Clone, Debug, PartialEq)]
pub enum TransfersCommand {
    Pick(Part),
    /// Opens the picked group from this number, or closes it.
    ListFrom(Option<u32>),
    ShowMap(bool),
    PlayOrPause,
    Seek(f64),
    SetPace(f64),
}

/// Lets `View::send` take a command of any group.
macro_rules! into_command {
    ($($variant:ident($group:ty)),*) => {$(
        impl From<$group> for Command {
            fn from(command: $group) -> Self {
                Self::$variant(command)
            }
        }
    )*};
}

into_command!(
    Edit(Edit),
    Layers(LayerCommand),
    Map(MapCommand),
    Notice(NoticeCommand),
    Playback(PlaybackCommand),
    Prompt(PromptCommand),
    Site(SiteCommand),
    Start(StartCommand),
    Study(StudyCommand),
    Transfers(TransfersCommand)
);
