//! How the user is asked for files, and where they then go.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Controller, documents, export, import, jobs, site, terrain};
use crate::error::Error;
use crate::files::{as_file_name, has_ending};
use crate::import::STREET_FILE_ENDING;
use crate::study::research::experiment::ExperimentStudy;
use crate::terrain::ElevationFile;
use crate::ui::command::Command;
use crate::ui::state::{FileDialog, Prompt};

const TABLE_ENDINGS: [&str; 10] = ["csv", "tsv", "txt", "xlsx", "kml", "kmz", "gpx", "geojson", "json", "qth"];
const ELEVATION_ENDINGS: [&str; 5] = ["hgt", "gz", "zip", "tif", "tiff"];
/// Nobody cancels a dialog this fast: the desktop has no dialog service.
const NO_DIALOG: Duration = Duration::from_millis(400);

/// How the user is asked for files.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialogs {
    Native,
    /// By typing a path in the window, which is also the way round a desktop without dialogs.
    Typed,
}

fn ask_natively(purpose: &FileDialog, suggestion: &str) -> Vec<PathBuf> {
    let dialog = rfd::FileDialog::new().set_title(purpose.title());
    let dialog = match purpose {
        _ if purpose.ending().is_some() => return Vec::from_iter(dialog.set_file_name(suggestion).save_file()),
        FileDialog::TerrainFolder | FileDialog::ExperimentFolder => return Vec::from_iter(dialog.pick_folder()),
        FileDialog::Open => dialog.add_filter("Plans", &["ron"]),
        FileDialog::LoadMesh => dialog.add_filter("Plans and tables", &[&TABLE_ENDINGS[..], &["ron"]].concat()),
        FileDialog::Streets => dialog.add_filter("Street files", &[STREET_FILE_ENDING]),
        FileDialog::TerrainFiles => dialog.add_filter("Elevation", &ELEVATION_ENDINGS),
        _ => dialog.add_filter("Tables and map files", &TABLE_ENDINGS),
    };
    if purpose.takes_several() { dialog.pick_files().unwrap_or_default() } else { Vec::from_iter(dialog.pick_file()) }
}

fn is_one_of(path: &Path, endings: &[&str]) -> bool {
    endings.iter().any(|ending| has_ending(path, &format!(".{ending}")))
}

pub fn ask_for_files(controller: &mut Controller, dialog: FileDialog) {
    if controller.dialogs == Dialogs::Typed {
        return ask_for_a_path(controller, dialog);
    }
    let stem = as_file_name(controller.state.document.title().trim_end_matches(".ron"));
    let suggestion = format!("{stem}.{}", dialog.ending().unwrap_or_default());
    let asked_for = dialog.clone();
    let ask = move |_: &_| {
        let start = Instant::now();
        let paths = ask_natively(&asked_for, &suggestion);
        Ok((!paths.is_empty() || start.elapsed() >= NO_DIALOG).then_some(paths))
    };
    jobs::start(controller, "Choosing a file", ask, |controller, chosen| match chosen {
        Some(paths) => take_choice(controller, dialog, paths, true),
        None => ask_for_a_path(controller, dialog),
    });
}

fn ask_for_a_path(controller: &mut Controller, dialog: FileDialog) {
    controller.state.prompt = Some(Prompt::Path { dialog, text: String::new() });
}

/// Adds a missing ending, and asks before writing over a file that no dialog has asked about.
pub fn take_choice(controller: &mut Controller, dialog: FileDialog, paths: Vec<PathBuf>, is_confirmed: bool) {
    let (Some(ending), [path]) = (dialog.ending(), &paths[..]) else { return use_files(controller, dialog, paths) };
    let is_complete = is_one_of(path, &[ending]);
    let path = if is_complete { path.clone() } else { path.with_added_extension(ending) };
    let terrain = [&controller.state.preferences.terrain_paths[..], &controller.state.launch.terrain].concat();
    let look = move |_: &_| {
        if ElevationFile::is_among(&path, &terrain) {
            return Err(Error::in_file(&path, "it is elevation that is in use; write to another file"));
        }
        Ok((!(is_confirmed && is_complete) && path.exists(), path))
    };
    jobs::start(controller, "Looking for the file", look, |controller, (is_in_the_way, path)| match is_in_the_way {
        true => controller.state.prompt = Some(Prompt::Overwrite { dialog, path }),
        false => use_files(controller, dialog, vec![path]),
    });
}

pub fn take_dropped(controller: &mut Controller, paths: Vec<PathBuf>) {
    let is_terrain = |path: &PathBuf| path.is_dir() || is_one_of(path, &ELEVATION_ENDINGS);
    let sort = move |_: &_| Ok(paths.into_iter().partition(is_terrain));
    jobs::start(controller, "Looking at the files", sort, |controller, (terrain, rest): (_, Vec<_>)| {
        use_files(controller, FileDialog::TerrainFiles, terrain);
        let (streets, rest): (_, Vec<_>) = rest.into_iter().partition(|path| is_one_of(path, &[STREET_FILE_ENDING]));
        use_files(controller, FileDialog::Streets, streets);
        match rest.iter().find(|path| is_one_of(path, &["ron"])) {
            Some(plan) => controller.send(Command::OpenFile(plan.clone())),
            None => use_files(controller, FileDialog::Import, rest),
        }
    });
}

pub fn use_files(controller: &mut Controller, dialog: FileDialog, paths: Vec<PathBuf>) {
    let Some(path) = paths.first().cloned() else { return };
    match dialog {
        FileDialog::Open => documents::open(controller, path),
        FileDialog::LoadMesh if is_one_of(&path, &["ron"]) => documents::open(controller, path),
        FileDialog::LoadMesh => import::import_files(controller, paths, true),
        FileDialog::Import => {
            let is_new = controller.state.document.is_untouched();
            import::import_files(controller, paths, is_new);
        }
        FileDialog::Boundary => import::load_boundary(controller, path),
        FileDialog::Packets => import::load_packets(controller, paths),
        FileDialog::Site(file) => site::load_file(controller, file, path),
        FileDialog::Streets => super::streets::use_file(controller, path),
        FileDialog::ExperimentFolder => {
            let folder = std::path::absolute(&path).unwrap_or(path);
            controller.state.studies.change_choices::<ExperimentStudy>(|choices| choices.folder = Some(folder));
        }
        FileDialog::Tracks => import::load_tracks(controller, path),
        FileDialog::Save(then) => documents::save_over(controller, path, then),
        FileDialog::Export(_) => export::export_layer(controller, path),
        FileDialog::ExportMesh(options) => export::export_mesh(controller, options, path),
        FileDialog::ExportTrial(file) => export::export_trial(controller, file, path),
        FileDialog::Report { blur_km, .. } => export::write_report(controller, blur_km, path),
        FileDialog::TerrainFiles | FileDialog::TerrainFolder => terrain::add_files(controller, paths),
    }
}
