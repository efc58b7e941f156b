//! The few questions that stop everything else.

use std::path::PathBuf;

use super::FileDialog;
use crate::error::Result;
use crate::geo::Area;
use crate::preferences::Preferences;
use crate::terrain::DownloadSize;
use crate::ui::command::Command;
use crate::ui::model::import::Preview;
use crate::ui::model::prompt::MeshExport;
use crate::ui::model::recovery::Backup;

/// A modal dialog, with what has been entered in it so far.
pub enum Prompt {
    Unsaved(Command),
    /// The command goes ahead once a file that is being written is complete.
    Waiting {
        command: Command,
        job: String,
    },
    Path {
        dialog: FileDialog,
        text: String,
    },
    Overwrite {
        dialog: FileDialog,
        path: PathBuf,
    },
    Download {
        area: Area,
        size: Option<Result<DownloadSize>>,
    },
    Preferences(Preferences),
    Palette,
    /// With what to do once the plan is safe.
    ChangedOnDisk(Option<Command>),
    Recover(Backup),
    Server(String),
    Paste(String),
    Preview(Box<Preview>),
    ExportMesh(MeshExport),
    BlurredReport {
        km: f64,
    },
}
