//! The few questions that stop everything else. Results never come this way.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Button, DragValue, Key, Modal, TextEdit, Ui};

use super::import;
use crate::choice::Choice;
use crate::error::Result;
use crate::export::MeshFormat;
use crate::geo::TileId;
use crate::import::Import;
use crate::preferences::{BaseMap, Preferences, Units};
use crate::study::count_of;
use crate::terrain::DownloadSize;
use crate::ui::App;
use crate::ui::files::{Errand, MeshExport, Prompt};
use crate::ui::widgets::{heading, hint, number_field};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reply {
    Accept,
    Discard,
    ChooseBoundary,
    Cancel,
}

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

impl App {
    pub(in crate::ui) fn show_prompt(&mut self) {
        let Some(mut prompt) = self.state.prompt.take() else { return };
        let (title, is_offline) =
            (self.state.document.title(), self.state.launch.offline || self.state.preferences.offline);
        let (filter, mut chosen) = (self.state.filter(), None);
        let modal = Modal::new(egui::Id::unique("prompt")).show(&self.context, |ui| {
            ui.set_width(f32::min(460.0, ui.ctx().content_rect().width() - 40.0));
            let scrolled = egui::ScrollArea::vertical()
                .max_height(ui.ctx().content_rect().height() - 40.0)
                .min_scrolled_height(ui.ctx().content_rect().height() - 40.0);
            scrolled
                .show(ui, |ui| match &mut prompt {
                    Prompt::Palette(palette) => {
                        chosen = palette.show(ui, &self.state);
                        chosen.as_ref().map(|_| Reply::Accept)
                    }
                    Prompt::ChangedOnDisk(_) => {
                        heading(ui, &format!("{title} has changed on disk"));
                        ui.label("Something else has written it since it was opened or saved here.");
                        buttons(
                            ui,
                            &[("Save under another name…", true, Reply::Accept), ("Replace it", true, Reply::Discard)],
                        )
                    }
                    Prompt::Recover(orphan) => {
                        heading(ui, &format!("Recover the unsaved changes to {}?", orphan.title()));
                        ui.label("Ridgehop was stopped before they were saved. Cancel keeps them for next time.");
                        buttons(ui, &[("Recover", true, Reply::Accept), ("Discard them", true, Reply::Discard)])
                    }
                    Prompt::Unsaved(_) => {
                        heading(ui, &format!("Save the changes to {title}?"));
                        buttons(ui, &[("Save", true, Reply::Accept), ("Don't save", true, Reply::Discard)])
                    }
                    Prompt::Overwrite { path, .. } => {
                        heading(ui, &format!("Replace {}?", path.display()));
                        buttons(ui, &[("Replace", true, Reply::Accept)])
                    }
                    Prompt::Path { errand, text } => typed_path(ui, errand, text),
                    Prompt::Download { size, .. } => download(ui, size.as_ref(), is_offline),
                    Prompt::Preferences(draft) => preferences(ui, draft),
                    Prompt::Server(address) => import::server(ui, address, &mut self.state.wanted, is_offline),
                    Prompt::Paste(text) => import::paste(ui, text),
                    Prompt::Preview(preview) => {
                        import::preview(ui, preview, &mut self.state.wanted, preview.filter == filter)
                    }
                    Prompt::ExportMesh(options) => export_mesh(ui, options),
                })
                .inner
        });
        match (modal.inner.or(modal.should_close().then_some(Reply::Cancel)), prompt) {
            (None, prompt) => self.state.prompt = Some(prompt),
            (Some(Reply::Cancel), Prompt::Preview(_)) => self.cancel_jobs("Importing"),
            (Some(Reply::Cancel), _) => {}
            (Some(Reply::ChooseBoundary), prompt) => {
                self.state.set_aside = Some(prompt);
                self.ask_for_files(Errand::Boundary);
            }
            (Some(_), Prompt::Palette(_)) => chosen.into_iter().for_each(|command| self.state.send(command)),
            (Some(Reply::Accept), Prompt::ChangedOnDisk(then)) => self.ask_for_files(Errand::Save(then)),
            (Some(_), Prompt::ChangedOnDisk(then)) => {
                self.run_errand(Errand::Save(then), Vec::from_iter(self.state.document.path.clone()))
            }
            (Some(reply), Prompt::Recover(orphan)) => self.settle_orphan(orphan, reply == Reply::Accept),
            (Some(_), Prompt::Server(address)) => self.import_from_server(address),
            (Some(_), Prompt::Paste(text)) => self.preview(false, move |_, _| Import::pasted(&text).map(Arc::new)),
            (Some(_), Prompt::Preview(preview)) => self.accept(*preview),
            (Some(_), Prompt::ExportMesh(options)) => self.ask_for_files(Errand::ExportMesh(options)),
            (Some(Reply::Accept), Prompt::Unsaved(command)) => self.save(Some(command)),
            (Some(_), Prompt::Unsaved(command)) => self.perform(command),
            (Some(_), Prompt::Overwrite { errand, path }) => self.run_errand(errand, vec![path]),
            (Some(_), Prompt::Path { errand, text }) => {
                let parts: Vec<&str> = if errand.ending().is_some() { vec![&text] } else { text.split(';').collect() };
                self.take_choice(errand, parts.into_iter().map(expand_home).collect(), false);
            }
            (Some(_), Prompt::Download { area, .. }) => self.ground.download(area),
            (Some(_), Prompt::Preferences(draft)) => {
                self.state.preferences = draft;
                self.apply_preferences();
            }
        }
    }
}

fn expand_home(typed: &str) -> PathBuf {
    let in_home = typed.trim().strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| typed.trim().into())
}

fn typed_path(ui: &mut Ui, errand: &Errand, text: &mut String) -> Option<Reply> {
    heading(ui, errand.title());
    let label = ui.label("File path");
    let field = ui.add(TextEdit::singleline(text).desired_width(f32::INFINITY)).labelled_by(label.id);
    let (is_given, is_entered) =
        (!text.trim().is_empty(), field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)));
    if ui.memory(|memory| memory.focused().is_none()) && !is_given {
        field.request_focus();
    }
    let several = if errand.ending().is_none() && *errand != Errand::Open { " Put ; between several." } else { "" };
    hint(
        ui,
        format!(
            "This desktop offers no file dialog, so type the path.{several} Files can also be dropped on the window."
        ),
    );
    buttons(ui, &[("OK", is_given, Reply::Accept)]).or((is_entered && is_given).then_some(Reply::Accept))
}

fn download(ui: &mut Ui, size: Option<&Result<DownloadSize>>, is_offline: bool) -> Option<Reply> {
    heading(ui, "Download terrain for the area in view");
    let tiles = size.and_then(|size| size.as_ref().ok()).map_or(0, |size| size.tiles);
    ui.label(match size {
        None => "Measuring…".to_owned(),
        Some(Err(cause)) => format!("Zoom in first: {cause}."),
        Some(Ok(DownloadSize { tiles: 0, .. })) => "All the terrain for this area is here already.".to_owned(),
        Some(Ok(size)) => format!(
            "{} to fetch, about {:.0} MB.",
            count_of(size.tiles, "tile"),
            (size.estimated_bytes as f64 / 1e6).ceil()
        ),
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
        let (mut is_blurred, km) = (options.blur_km.is_some(), options.blur_km.unwrap_or(1.0));
        let label = ui
            .checkbox(&mut is_blurred, "Blur locations")
            .on_hover_text("Each node goes to the middle of a square this wide, and keys are left out.");
        options.blur_km = is_blurred.then(|| number_field(ui, &label, km, [0.01, 1000.0], false, "km").unwrap_or(km));
    });
    buttons(ui, &[("Export…", true, Reply::Accept)])
}

/// Says whether the address is usable.
fn tile_address(ui: &mut Ui, label: &str, address: &mut String) -> bool {
    let label = ui.label(label);
    ui.add(TextEdit::singleline(address).hint_text("https://example.org/{z}/{x}/{y}.png").desired_width(f32::INFINITY))
        .labelled_by(label.id);
    TileId::check_template(address).map_err(|cause| ui.colored_label(ui.visuals().error_fg_color, cause)).is_ok()
}

fn preferences(ui: &mut Ui, draft: &mut Preferences) -> Option<Reply> {
    ui.heading("Preferences");
    ui.checkbox(&mut draft.offline, "Work offline: contact no server");
    ui.horizontal(|ui| {
        Units::ALL.iter().for_each(|&units| drop(ui.radio_value(&mut draft.units, units, units.label())))
    });
    heading(ui, "Base map");
    ui.horizontal_wrapped(|ui| {
        BaseMap::ALL.iter().for_each(|&map| drop(ui.radio_value(&mut draft.base_map, map, map.label())))
    });
    let mut is_valid = true;
    if draft.base_map == BaseMap::Custom {
        is_valid &= tile_address(ui, "Map tile address", &mut draft.map_url);
        let label = ui.label("Credit to show on the map");
        ui.add(TextEdit::singleline(&mut draft.map_credit).desired_width(f32::INFINITY)).labelled_by(label.id);
    }
    heading(ui, "Terrain");
    is_valid &= tile_address(ui, "Terrarium tile address", &mut draft.terrain_url);
    ui.label("Elevation files and folders");
    draft.terrain_paths.retain(|path| {
        !ui.horizontal(|ui| {
            (ui.small_button("Remove").clicked(), ui.add(egui::Label::new(path.display().to_string()).truncate())).0
        })
        .inner
    });
    if draft.terrain_paths.is_empty() {
        hint(ui, "None. Add them from the Terrain menu.");
    }
    ui.horizontal(|ui| {
        let label = ui.label("Disk cache");
        ui.add(DragValue::new(&mut draft.cache_mib).range(64..=1_000_000).speed(16).suffix(" MiB"))
            .labelled_by(label.id);
    });
    buttons(ui, &[("OK", is_valid, Reply::Accept)])
}
