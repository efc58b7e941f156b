//! The modal dialogs. Results never come this way.

use egui::{Button, Context, Key, Modal, Response, TextEdit, Ui};

use super::{Palette, import, preferences};

use crate::error::Result;
use crate::export::MeshFormat;
use crate::study::wording::figures::download_size;
use crate::terrain::DownloadSize;
use crate::ui::command::PromptCommand;
use crate::ui::kit::widgets::{heading, hint, number_field, radio_buttons};
use crate::ui::model::import::ImportChoices;
use crate::ui::model::prompt::{MeshExport, Reply};
use crate::ui::state::{FileDialog, Prompt};
use crate::ui::view::View;

/// Each choice is its label, whether it is allowed, and its reply. Cancel follows.
pub(super) fn buttons(ui: &mut Ui, choices: &[(&str, bool, Reply)]) -> Option<Reply> {
    ui.add_space(6.0);
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        for &(label, is_allowed, reply) in choices.iter().chain(&[("Cancel", true, Reply::Cancel)]) {
            if ui.add_enabled(is_allowed, Button::new(label)).clicked() {
                clicked = Some(reply);
            }
        }
    });
    clicked
}

/// Draws the open prompt, if there is one.
pub fn prompt(context: &Context, view: View<'_>, palette: &mut Palette) {
    if !matches!(view.prompt, Some(Prompt::Palette)) {
        *palette = Palette::default();
    }
    let Some(prompt) = &view.prompt else { return };
    let room = context.content_rect().size() - egui::Vec2::splat(40.0);
    let modal = Modal::new(egui::Id::unique("prompt")).show(context, |ui| {
        ui.set_width(room.x.min(460.0));
        let scrolled = egui::ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y);
        scrolled.show(ui, |ui| contents(ui, view, prompt, palette)).inner
    });
    if let Some(reply) = modal.inner.or(modal.should_close().then_some(Reply::Cancel)) {
        view.send(PromptCommand::Reply(reply));
    }
}

/// Lets `controls` change a copy of `value`, and sends the command that `set` makes of it if they did.
pub(super) fn edit_copy<T: Clone + PartialEq, R>(
    view: View<'_>,
    value: &T,
    set: impl FnOnce(T) -> PromptCommand,
    controls: impl FnOnce(&mut T) -> R,
) -> R {
    let mut copy = value.clone();
    let result = controls(&mut copy);
    if copy != *value {
        view.send(set(copy));
    }
    result
}

fn contents(ui: &mut Ui, view: View<'_>, prompt: &Prompt, palette: &mut Palette) -> Option<Reply> {
    let title = view.document.title();
    let is_offline = view.is_offline();
    match prompt {
        Prompt::Palette => {
            let command = palette.show(ui, view)?;
            view.send(command);
            Some(Reply::Accept)
        }
        Prompt::ChangedOnDisk(_) => {
            heading(ui, &format!("{title} has changed on disk"));
            ui.label("Something else has written it since it was opened or saved here.");
            buttons(ui, &[("Save under another name…", true, Reply::Accept), ("Replace it", true, Reply::Discard)])
        }
        Prompt::Recover(backup) => {
            heading(ui, &format!("Recover the unsaved changes to {}?", backup.title()));
            ui.label(format!("Ridgehop was stopped before it had saved them, at {}.", backup.time()));
            ui.label("Cancel keeps them for next time.");
            buttons(ui, &[("Recover", true, Reply::Accept), ("Discard them", true, Reply::Discard)])
        }
        Prompt::Unsaved(_) => {
            heading(ui, &format!("Save the changes to {title}?"));
            buttons(ui, &[("Save", true, Reply::Accept), ("Don't save", true, Reply::Discard)])
        }
        Prompt::Waiting { job, .. } => {
            heading(ui, &format!("{job}…"));
            ui.label("Ridgehop goes on as soon as the file is written.");
            buttons(ui, &[("Give up on the file", true, Reply::Discard)])
        }
        Prompt::Overwrite { path, .. } => {
            heading(ui, &format!("Replace {}?", path.display()));
            buttons(ui, &[("Replace", true, Reply::Accept)])
        }
        Prompt::Path { dialog, text } => {
            edit_copy(view, text, PromptCommand::SetText, |text| typed_path(ui, dialog, text))
        }
        Prompt::Download { size, .. } => download(ui, size.as_ref(), is_offline),
        Prompt::Preferences(draft) => {
            let set = |draft| PromptCommand::SetPreferences(Box::new(draft));
            edit_copy(view, draft, set, |draft| preferences::show(ui, draft, &view.launch))
        }
        Prompt::Server(address) => edit_copy(view, address, PromptCommand::SetText, |address| {
            edit_import_choices(view, |choices| import::server(ui, address, choices, is_offline))
        }),
        Prompt::Paste(text) => edit_copy(view, text, PromptCommand::SetText, |text| import::paste(ui, text)),
        Prompt::Preview(preview) => edit_import_choices(view, |choices| import::preview(ui, view, preview, choices)),
        Prompt::ExportMesh(options) => {
            edit_copy(view, options, PromptCommand::SetMeshExport, |options| export_mesh(ui, options))
        }
        Prompt::BlurredReport { km } => edit_copy(view, km, PromptCommand::SetBlurKm, |km| blurred_report(ui, km)),
    }
}

fn edit_import_choices<R>(view: View<'_>, controls: impl FnOnce(&mut ImportChoices) -> R) -> R {
    edit_copy(view, &view.import_choices, PromptCommand::SetImportChoices, controls)
}

/// It takes the keyboard while it is empty. Says whether Enter was pressed on some text.
pub(super) fn main_field(ui: &mut Ui, label: &Response, text: &mut String, placeholder: &str) -> bool {
    let field = ui.add(TextEdit::singleline(text).hint_text(placeholder).desired_width(f32::INFINITY));
    let field = field.labelled_by(label.id);
    let is_given = !text.trim().is_empty();
    if !is_given && ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    is_given && field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
}

fn typed_path(ui: &mut Ui, dialog: &FileDialog, text: &mut String) -> Option<Reply> {
    heading(ui, dialog.title());
    let label = ui.label("File path");
    let is_entered = main_field(ui, &label, text, "");
    let several = if dialog.takes_several() { " Put ; between several." } else { "" };
    hint(ui, format!("This desktop offers no file dialog, so type the path.{several}"));
    buttons(ui, &[("OK", !text.trim().is_empty(), Reply::Accept)]).or(is_entered.then_some(Reply::Accept))
}

fn download(ui: &mut Ui, size: Option<&Result<DownloadSize>>, is_offline: bool) -> Option<Reply> {
    heading(ui, "Download terrain for the area in view");
    let tiles = size.and_then(|size| size.as_ref().ok()).map_or(0, DownloadSize::parts);
    ui.label(match size {
        None => "Measuring…".to_owned(),
        Some(Err(cause)) => format!("Zoom in first: {cause}."),
        Some(Ok(_)) if tiles == 0 => "All the terrain for this area is here already.".to_owned(),
        Some(Ok(size)) => format!("To fetch: {}.", download_size(size)),
    });
    hint(
        ui,
        if is_offline {
            "Ridgehop is working offline, so it can fetch nothing."
        } else {
            "It is kept for use offline. A download that is stopped resumes where it left off."
        },
    );
    buttons(ui, &[("Download", tiles > 0 && !is_offline, Reply::Accept)])
}

fn export_mesh(ui: &mut Ui, options: &mut MeshExport) -> Option<Reply> {
    heading(ui, "Export the nodes");
    ui.horizontal_wrapped(|ui| radio_buttons(ui, &mut options.format));
    let is_one_table = matches!(options.format, MeshFormat::Csv | MeshFormat::Tsv);
    ui.add_enabled(is_one_table, egui::Checkbox::new(&mut options.links_only, "The observed links instead"));
    options.links_only &= is_one_table;
    ui.horizontal(|ui| {
        let mut is_blurred = options.blur_km.is_some();
        let km = options.blur_km.unwrap_or(1.0);
        let label = ui
            .checkbox(&mut is_blurred, "Blur locations")
            .on_hover_text("Each node goes to the middle of a square this wide, and keys are left out.");
        options.blur_km = is_blurred.then(|| number_field(ui, &label, km, [0.01, 1000.0], false, "km").unwrap_or(km));
    });
    if options.blur_km.is_none() {
        hint(ui, "The file gives exact positions. Blur them before you publish it.");
    }
    buttons(ui, &[("Export…", true, Reply::Accept)])
}

fn blurred_report(ui: &mut Ui, km: &mut f64) -> Option<Reply> {
    heading(ui, "Write a report with blurred locations");
    ui.horizontal(|ui| {
        let label = ui.label("Width of a square");
        *km = number_field(ui, &label, *km, [0.01, 1000.0], false, "km").unwrap_or(*km);
    });
    hint(ui, "Each node is shown in the middle of its square, and the coverage map is left out.");
    buttons(ui, &[("Write…", true, Reply::Accept)])
}
