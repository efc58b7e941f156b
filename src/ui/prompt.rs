//! The few questions that stop everything else, and what their replies lead to. `panels` draws them.

use std::path::PathBuf;

use super::command::Command;
use super::file_dialog::{FileDialog, MeshExport};
use super::loading::{IMPORTING, Preview};
use super::panels::Palette;
use super::recovery::Orphan;
use super::{App, panels};
use crate::error::Result;
use crate::geo::Area;
use crate::preferences::Preferences;
use crate::terrain::DownloadSize;

pub enum Prompt {
    Unsaved(Command),
    /// The command goes ahead once a file that is being written is complete.
    Waiting(Command),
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
    Palette(Palette),
    /// With what to do once the plan is safe.
    ChangedOnDisk(Option<Command>),
    Recover(Orphan),
    Server(String),
    Paste(String),
    Preview(Box<Preview>),
    ExportMesh(MeshExport),
    BlurredReport {
        km: f64,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Accept,
    Discard,
    ChooseBoundary,
    Cancel,
}

fn expand_home(typed: &str) -> PathBuf {
    let in_home = typed.trim().strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| typed.trim().into())
}

impl App {
    pub(super) fn show_prompt(&mut self) {
        let Some(mut prompt) = self.state.prompt.take() else { return };
        let mut awaited = String::new();
        if let Prompt::Waiting(command) = &prompt {
            let Some(job) = self.jobs.awaited_by(command) else { return self.state.send(command.clone()) };
            awaited = job.label;
        }
        match (panels::prompt(&self.context, &mut self.state, &mut prompt, &awaited), prompt) {
            (None, prompt) => self.state.prompt = Some(prompt),
            (Some(Reply::Cancel), Prompt::Preview(_)) => self.jobs.cancel(IMPORTING),
            (Some(Reply::Cancel), Prompt::Recover(orphan)) => {
                self.state.prompt = orphan.next.map(|next| Prompt::Recover(*next))
            }
            (Some(Reply::Cancel), _) | (_, Prompt::Palette(_)) => {}
            (Some(Reply::ChooseBoundary), prompt) => {
                self.state.set_aside = Some(prompt);
                self.ask_for_files(FileDialog::Boundary);
            }
            (_, Prompt::Waiting(command)) => {
                self.jobs.cancel(&awaited);
                self.state.send(command);
            }
            (Some(Reply::Accept), Prompt::ChangedOnDisk(then)) => self.ask_for_files(FileDialog::Save(then)),
            (_, Prompt::ChangedOnDisk(then)) => {
                self.run_errand(FileDialog::Save(then), Vec::from_iter(self.state.document.path.clone()))
            }
            (Some(Reply::Accept), Prompt::Recover(orphan)) => self.recover(orphan),
            (_, Prompt::Recover(orphan)) => self.discard(orphan),
            (Some(Reply::Accept), Prompt::Unsaved(command)) => self.save(Some(command)),
            (_, Prompt::Unsaved(command)) => self.perform(command),
            (_, Prompt::Server(address)) => self.import_from_server(address),
            (_, Prompt::Paste(text)) => self.import_text(text),
            (_, Prompt::Preview(preview)) => self.accept(*preview),
            (_, Prompt::ExportMesh(options)) => self.ask_for_files(FileDialog::ExportMesh(options)),
            (_, Prompt::BlurredReport { km }) => self.ask_for_files(FileDialog::Report { blur_km: Some(km) }),
            (_, Prompt::Overwrite { dialog, path }) => self.run_errand(dialog, vec![path]),
            (_, Prompt::Path { dialog, text }) => {
                let parts: Vec<&str> = if dialog.takes_several() { text.split(';').collect() } else { vec![&text] };
                self.take_choice(dialog, parts.into_iter().map(expand_home).collect(), false);
            }
            (_, Prompt::Download { area, .. }) => self.ground.download(area),
            (_, Prompt::Preferences(draft)) => self.adopt_preferences(draft),
        }
    }
}
