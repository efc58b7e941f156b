//! What files are asked for.

use crate::choice::Choice;
use crate::export::ReportFormat;
use crate::export::{Format, TrialFile};
use crate::ui::command::Command;
use crate::ui::model::prompt::MeshExport;
use crate::ui::model::site::SiteFile;

/// What files are wanted for.
#[derive(Clone, Debug, PartialEq)]
pub enum FileDialog {
    Open,
    LoadMesh,
    Import,
    /// With what to do once the plan is safe.
    Save(Option<Command>),
    Export(Format),
    ExportMesh(MeshExport),
    ExportTrial(TrialFile),
    Report {
        format: ReportFormat,
        blur_km: Option<f64>,
    },
    Boundary,
    Packets,
    Site(SiteFile),
    Streets,
    Tracks,
    TerrainFiles,
    TerrainFolder,
    ExperimentFolder,
}

impl FileDialog {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open a plan",
            Self::LoadMesh => "Load a plan, or files of nodes and links",
            Self::Import => "Import nodes, links, messages or drive tests",
            Self::ExportMesh(_) => "Export the nodes",
            Self::ExportTrial(_) => "Export the trial",
            Self::Report { .. } => "Write a report",
            Self::Boundary => "Choose a boundary: GeoJSON or KML",
            Self::Packets => "Load saved packets",
            Self::Site(file) => file.title(),
            Self::Streets => "Choose a street file: PMTiles",
            Self::Tracks => "Load tracks: GPX, or a trace of x, y and z",
            Self::Save(_) => "Save the plan",
            Self::Export(_) => "Export the layer",
            Self::TerrainFiles => "Add elevation files",
            Self::ExperimentFolder => "Choose a folder for the experiment",
            Self::TerrainFolder => "Add a folder of elevation files",
        }
    }

    /// The ending of the file that it writes, if it writes one.
    pub fn ending(&self) -> Option<&'static str> {
        match self {
            Self::Save(_) => Some("ron"),
            Self::Export(format) => Some(format.name()),
            Self::ExportTrial(file) => Some(file.ending()),
            Self::Report { format, .. } => Some(format.name()),
            Self::ExportMesh(options) => Some(options.format.name()),
            _ => None,
        }
    }

    pub fn takes_several(&self) -> bool {
        matches!(self, Self::LoadMesh | Self::Import | Self::Packets | Self::TerrainFiles)
    }
}
