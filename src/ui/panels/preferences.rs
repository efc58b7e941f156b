//! The dialog for what belongs to the user rather than to a plan.

use egui::{DragValue, TextEdit, Ui};

use super::prompts::buttons;

use crate::geo::TileId;
use crate::preferences::{BaseMap, LaunchOptions, Preferences};
use crate::terrain::check_cover_url;
use crate::ui::kit::widgets::{heading, hint, radio_buttons};
use crate::ui::model::prompt::Reply;

/// Says whether the address is usable.
fn tile_address(ui: &mut Ui, label: &str, address: &mut String) -> bool {
    let label = ui.label(label);
    ui.add(TextEdit::singleline(address).hint_text("https://example.org/{z}/{x}/{y}.png").desired_width(f32::INFINITY))
        .labelled_by(label.id);
    is_accepted(ui, TileId::check_template(address))
}

/// Shows why a value was refused, if it was.
fn is_accepted<T>(ui: &mut Ui, outcome: Result<T, impl std::fmt::Display>) -> bool {
    if let Err(cause) = &outcome {
        ui.colored_label(ui.visuals().error_fg_color, cause.to_string());
    }
    outcome.is_ok()
}

/// Says whether the address is usable. An empty one is.
fn cover_address(ui: &mut Ui, address: &mut String) -> bool {
    let label = ui.label("Land cover address");
    let placeholder = "ESA WorldCover's, unless the tile address is your own";
    ui.add(TextEdit::singleline(address).hint_text(placeholder).desired_width(f32::INFINITY)).labelled_by(label.id);
    address.is_empty() || is_accepted(ui, check_cover_url(address))
}

pub fn show(ui: &mut Ui, draft: &mut Preferences, launch: &LaunchOptions) -> Option<Reply> {
    ui.heading("Preferences");
    ui.checkbox(&mut draft.offline, "Work offline: contact no server");
    if launch.offline {
        hint(ui, "This window was started with --offline, and stays so.");
    }
    ui.horizontal(|ui| radio_buttons(ui, &mut draft.units));
    heading(ui, "Base map");
    ui.horizontal_wrapped(|ui| radio_buttons(ui, &mut draft.base_map));
    let mut is_valid = true;
    if draft.base_map == BaseMap::Custom {
        is_valid &= tile_address(ui, "Map tile address", &mut draft.map_url);
        let label = ui.label("Credit to show on the map");
        ui.add(TextEdit::singleline(&mut draft.map_credit).desired_width(f32::INFINITY)).labelled_by(label.id);
    }
    let mut chooses_streets = false;
    if draft.base_map == BaseMap::File {
        is_valid &= draft.street_file.is_some();
        ui.horizontal(|ui| {
            chooses_streets = ui.button("Choose a PMTiles file…").clicked();
            if let Some(path) = &draft.street_file {
                ui.add(egui::Label::new(path.display().to_string()).truncate());
            }
        });
        hint(ui, "Its streets are drawn on the relief map, with no network. You can also drop the file on the window.");
    }
    heading(ui, "Terrain");
    is_valid &= tile_address(ui, "Terrarium tile address", &mut draft.terrain_url);
    is_valid &= cover_address(ui, &mut draft.land_cover_url);
    ui.label("Files and folders of elevation and land cover");
    draft.terrain_paths.retain(|path| {
        let row = ui.horizontal(|ui| {
            let remove = ui.small_button("Remove");
            ui.add(egui::Label::new(path.display().to_string()).truncate());
            remove
        });
        !row.inner.clicked()
    });
    for path in &launch.terrain {
        hint(ui, format!("{}, from --terrain", path.display()));
    }
    if draft.terrain_paths.is_empty() && launch.terrain.is_empty() {
        hint(ui, "None. Add them under Terrain in the File menu.");
    }
    ui.horizontal(|ui| {
        let label = ui.label("Disk cache");
        ui.add(DragValue::new(&mut draft.cache_mib).range(64..=1_000_000).speed(16).suffix(" MiB"))
            .labelled_by(label.id);
    });
    buttons(ui, &[("OK", is_valid, Reply::Accept)]).or(chooses_streets.then_some(Reply::ChooseStreets))
}
