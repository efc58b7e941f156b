//! The modal dialogs. Results never come this way.

use egui::{Button, Context, Key, Modal, Response, TextEdit, Ui};

use super::{import, preferences};
use crate::choice::Choice;
use crate::error::Result;
use crate::export::MeshFormat;
use crate::study::wording::figures::download_size;
use crate::terrain::DownloadSize;
use crate::ui::file_dialog::{FileDialog, MeshExport};
use crate::ui::prompt::{Prompt, Reply};
use crate::ui::state::State;
use crate::ui::widgets::{heading, hint, number_field};

/// Each choice is its label, whether it is allowed, and its reply. Cancel follows.
pub(super) fn buttons(ui: &mut Ui, choices: &[(&str, bool, Reply)]) -> Option<Reply> {
    ui.add_space(6.0);
    let all = choices.iter().chain(&[("Cancel", true, Reply::Cancel)]);
    ui.horizontal_wrapped(|ui| {
        all.filter(|(label, is_allowed, _)| ui.add_enabled(*is_allowed, Button::new(*label)).clicked())
            .last()
            .map(|choice| choice.2)
    })
    .inner
}

/// `awaited` is the job that [`Prompt::Waiting`] waits for.
pub fn prompt(context: &Context, state: &mut State, prompt: &mut Prompt, awaited: &str) -> Option<Reply> {
    let room = context.content_rect().size() - egui::Vec2::splat(40.0);
    let modal = Modal::new(egui::Id::unique("prompt")).show(context, |ui| {
        ui.set_width(room.x.min(460.0));
        let scrolled = egui::ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y);
        scrolled.show(ui, |ui| contents(ui, state, prompt, awaited)).inner
    });
    modal.inner.or(modal.should_close().then_some(Reply::Cancel))
}

fn contents(ui: &mut Ui, state: &mut State, prompt: &mut Prompt, awaited: &str) -> Option<Reply> {
    let title = state.document.title();
    let is_offline = state.is_offline();
    match prompt {
        Prompt::Palette(palette) => {
            let command = palette.show(ui, state)?;
            state.send(command);
            Some(Reply::Accept)
        }
        Prompt::ChangedOnDisk(_) => {
            heading(ui, &format!("{title} has changed on disk"));
            ui.label("Something else has written it since it was opened or saved here.");
            buttons(ui, &[("Save under another name…", true, Reply::Accept), ("Replace it", true, Reply::Discard)])
        }
        Prompt::Recover(orphan) => {
            heading(ui, &format!("Recover the unsaved changes to {}?", orphan.title()));
            ui.label(format!("Ridgehop was stopped before it had saved them, at {}.", orphan.time()));
            ui.label("Cancel keeps them for next time.");
            buttons(ui, &[("Recover", true, Reply::Accept), ("Discard them", true, Reply::Discard)])
        }
        Prompt::Unsaved(_) => {
            heading(ui, &format!("Save the changes to {title}?"));
            buttons(ui, &[("Save", true, Reply::Accept), ("Don't save", true, Reply::Discard)])
        }
        Prompt::Waiting(_) => {
            heading(ui, &format!("{awaited}…"));
            ui.label("Ridgehop goes on as soon as the file is written.");
            buttons(ui, &[("Give up on the file", true, Reply::Discard)])
        }
        Prompt::Overwrite { path, .. } => {
            heading(ui, &format!("Replace {}?", path.display()));
            buttons(ui, &[("Replace", true, Reply::Accept)])
        }
        Prompt::Path { dialog, text } => typed_path(ui, dialog, text),
        Prompt::Download { size, .. } => download(ui, size.as_ref(), is_offline),
        Prompt::Preferences(draft) => preferences::show(ui, draft, &state.launch),
        Prompt::Server(address) => import::server(ui, address, &mut state.wanted, is_offline),
        Prompt::Paste(text) => import::paste(ui, text),
        Prompt::Preview(preview) => {
            let is_current = preview.is_current(state);
            import::preview(ui, preview, &mut state.wanted, is_current)
        }
        Prompt::ExportMesh(options) => export_mesh(ui, options),
        Prompt::BlurredReport { km } => blurred_report(ui, km),
    }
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
    ui.horizontal_wrapped(|ui| {
        MeshFormat::ALL.iter().for_each(|&format| drop(ui.radio_value(&mut options.format, format, format.label())))
    });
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
