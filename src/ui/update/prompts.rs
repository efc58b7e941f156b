//! What is entered in a prompt, and what each reply leads to.

use std::path::PathBuf;

use super::import::{self, IMPORTING};
use super::{Controller, dispatch, documents, files, preferences, recovery};
use crate::export::ReportFormat;
use crate::ui::command::PromptCommand;
use crate::ui::model::prompt::Reply;
use crate::ui::state::{FileDialog, Prompt};

pub fn perform(controller: &mut Controller, command: PromptCommand) {
    let state = &mut controller.state;
    match (command, &mut state.prompt) {
        (PromptCommand::Reply(reply), _) => {
            if let Some(prompt) = state.prompt.take() {
                act_on_reply(controller, prompt, reply);
            }
        }
        (PromptCommand::SetImportChoices(choices), _) => state.import_choices = choices,
        (
            PromptCommand::SetText(typed),
            Some(Prompt::Path { text, .. } | Prompt::Server(text) | Prompt::Paste(text)),
        ) => *text = typed,
        (PromptCommand::SetPreferences(chosen), Some(Prompt::Preferences(draft))) => *draft = *chosen,
        (PromptCommand::SetMappings(mappings), Some(Prompt::Preview(preview))) => preview.mappings = mappings,
        (PromptCommand::SetMeshExport(chosen), Some(Prompt::ExportMesh(options))) => *options = chosen,
        (PromptCommand::SetBlurKm(chosen), Some(Prompt::BlurredReport { km })) => *km = chosen,
        // The prompt that it was meant for has closed.
        _ => {}
    }
}

fn act_on_reply(controller: &mut Controller, prompt: Prompt, reply: Reply) {
    match (reply, prompt) {
        (Reply::Cancel, Prompt::Preview(_)) => controller.jobs.cancel(IMPORTING),
        (Reply::Cancel, Prompt::Recover(backup)) => {
            controller.state.prompt = backup.next.map(|next| Prompt::Recover(*next))
        }
        (Reply::Cancel, _) | (_, Prompt::Palette) => {}
        (Reply::ChooseStreets, prompt) => {
            controller.suspended_prompt = Some(prompt);
            files::ask_for_files(controller, FileDialog::Streets);
        }
        (Reply::ChooseBoundary, prompt) => {
            controller.suspended_prompt = Some(prompt);
            files::ask_for_files(controller, FileDialog::Boundary);
        }
        (_, Prompt::Waiting { command, job }) => {
            controller.jobs.cancel(&job);
            controller.send(command);
        }
        (Reply::Accept, Prompt::ChangedOnDisk(then)) => files::ask_for_files(controller, FileDialog::Save(then)),
        (Reply::Discard, Prompt::ChangedOnDisk(then)) => {
            if let Some(path) = controller.state.document.path.clone() {
                documents::save_over(controller, path, then);
            }
        }
        (Reply::Accept, Prompt::Recover(backup)) => recovery::recover(controller, backup),
        (Reply::Discard, Prompt::Recover(backup)) => recovery::discard(controller, backup),
        (Reply::Accept, Prompt::Unsaved(command)) => documents::save(controller, Some(command)),
        (Reply::Discard, Prompt::Unsaved(command)) => dispatch::perform(controller, command),
        (_, Prompt::Server(address)) => import::import_from_server(controller, address),
        (_, Prompt::Paste(text)) => import::import_text(controller, text),
        (_, Prompt::Preview(preview)) => import::accept(controller, *preview),
        (_, Prompt::ExportMesh(options)) => files::ask_for_files(controller, FileDialog::ExportMesh(options)),
        (_, Prompt::BlurredReport { km }) => {
            files::ask_for_files(controller, FileDialog::Report { format: ReportFormat::Html, blur_km: Some(km) })
        }
        (_, Prompt::Overwrite { dialog, path }) => files::use_files(controller, dialog, vec![path]),
        (_, Prompt::Path { dialog, text }) => {
            let paths = if dialog.takes_several() {
                text.split(';').map(expand_home).collect()
            } else {
                vec![expand_home(&text)]
            };
            files::take_choice(controller, dialog, paths, false);
        }
        (_, Prompt::Download { area, .. }) => controller.terrain_loader.download(area),
        (_, Prompt::Preferences(draft)) => preferences::adopt(controller, draft),
    }
}

fn expand_home(typed: &str) -> PathBuf {
    let in_home = typed.trim().strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| typed.trim().into())
}

/// Lets a command that waited for a file go ahead, once the file is written.
pub fn stop_waiting(controller: &mut Controller) {
    let Some(Prompt::Waiting { command, job }) = &mut controller.state.prompt else { return };
    match controller.jobs.awaited_by(command) {
        Some(awaited) => *job = awaited,
        None => {
            controller.pending.push(command.clone());
            controller.state.prompt = None;
        }
    }
}

/// Once no job is under way, brings back a prompt that made way for a file dialog, and keeps a preview up to date.
pub fn follow(controller: &mut Controller) {
    if controller.has_jobs() {
        return;
    }
    if controller.state.prompt.is_none()
        && let Some(prompt) = controller.suspended_prompt.take()
    {
        controller.state.prompt = Some(prompt);
        controller.context.request_repaint();
    }
    import::refresh_preview(controller);
}
