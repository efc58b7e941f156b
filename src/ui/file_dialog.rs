//! What files are wanted for, how the user is asked for them, and where they then go.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::App;
use super::command::Command;
use super::prompt::Prompt;
use super::site::SiteFile;
use crate::choice::Choice;
use crate::error::Error;
use crate::export::{Format, MeshFormat, TrialFile};
use crate::files::has_ending;
use crate::terrain::ElevationFile;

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
        blur_km: Option<f64>,
    },
    Boundary,
    Packets,
    Site(SiteFile),
    Tracks,
    TerrainFiles,
    TerrainFolder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshExport {
    pub format: MeshFormat,
    pub links_only: bool,
    pub blur_km: Option<f64>,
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
            Self::Tracks => "Load tracks: GPX, or a trace of x, y and z",
            Self::Save(_) => "Save the plan",
            Self::Export(_) => "Export the layer",
            Self::TerrainFiles => "Add elevation files",
            Self::TerrainFolder => "Add a folder of elevation files",
        }
    }

    /// The ending of the file that it writes, if it writes one.
    pub fn ending(&self) -> Option<&'static str> {
        match self {
            Self::Save(_) => Some("ron"),
            Self::Export(format) => Some(format.name()),
            Self::ExportTrial(file) => Some(file.ending()),
            Self::Report { .. } => Some("html"),
            Self::ExportMesh(options) => Some(options.format.name()),
            _ => None,
        }
    }

    pub fn takes_several(&self) -> bool {
        matches!(self, Self::LoadMesh | Self::Import | Self::Packets | Self::TerrainFiles)
    }

    fn ask_natively(&self, suggestion: &str) -> Vec<PathBuf> {
        let dialog = rfd::FileDialog::new().set_title(self.title());
        let dialog = match self {
            _ if self.ending().is_some() => return Vec::from_iter(dialog.set_file_name(suggestion).save_file()),
            Self::TerrainFolder => return Vec::from_iter(dialog.pick_folder()),
            Self::Open => dialog.add_filter("Plans", &["ron"]),
            Self::LoadMesh => dialog.add_filter("Plans and tables", &[&TABLE_ENDINGS[..], &["ron"]].concat()),
            Self::TerrainFiles => dialog.add_filter("Elevation", &ELEVATION_ENDINGS),
            _ => dialog.add_filter("Tables and map files", &TABLE_ENDINGS),
        };
        if self.takes_several() { dialog.pick_files().unwrap_or_default() } else { Vec::from_iter(dialog.pick_file()) }
    }
}

fn is_one_of(path: &Path, endings: &[&str]) -> bool {
    endings.iter().any(|ending| has_ending(path, &format!(".{ending}")))
}

impl App {
    pub(super) fn ask_for_files(&mut self, dialog: FileDialog) {
        if self.dialogs == Dialogs::Typed {
            return self.ask_for_a_path(dialog);
        }
        let stem = self.state.document.title().trim_end_matches(".ron").replace(['/', '\\'], "-");
        let suggestion = format!("{stem}.{}", dialog.ending().unwrap_or_default());
        let asked_for = dialog.clone();
        let ask = move |_: &_| {
            let start = Instant::now();
            let paths = asked_for.ask_natively(&suggestion);
            Ok((!paths.is_empty() || start.elapsed() >= NO_DIALOG).then_some(paths))
        };
        self.start_job("Choosing a file", ask, |app, chosen| match chosen {
            Some(paths) => app.take_choice(dialog, paths, true),
            None => app.ask_for_a_path(dialog),
        });
    }

    fn ask_for_a_path(&mut self, dialog: FileDialog) {
        self.state.prompt = Some(Prompt::Path { dialog, text: String::new() });
    }

    /// Adds a missing ending, and asks before writing over a file that no dialog has asked about.
    pub(super) fn take_choice(&mut self, dialog: FileDialog, paths: Vec<PathBuf>, is_confirmed: bool) {
        let (Some(ending), [path]) = (dialog.ending(), &paths[..]) else { return self.run_errand(dialog, paths) };
        let is_complete = is_one_of(path, &[ending]);
        let path = if is_complete { path.clone() } else { path.with_added_extension(ending) };
        let terrain = [&self.state.preferences.terrain_paths[..], &self.state.launch.terrain].concat();
        let look = move |_: &_| {
            if ElevationFile::is_among(&path, &terrain) {
                return Err(Error::in_file(&path, "it is elevation that is in use; write to another file"));
            }
            Ok((!(is_confirmed && is_complete) && path.exists(), path))
        };
        self.start_job("Looking for the file", look, |app, (is_in_the_way, path)| match is_in_the_way {
            true => app.state.prompt = Some(Prompt::Overwrite { dialog, path }),
            false => app.run_errand(dialog, vec![path]),
        });
    }

    pub(super) fn take_dropped(&mut self, paths: Vec<PathBuf>) {
        let is_terrain = |path: &PathBuf| path.is_dir() || is_one_of(path, &ELEVATION_ENDINGS);
        let sort = move |_: &_| Ok(paths.into_iter().partition(is_terrain));
        self.start_job("Looking at the files", sort, |app, (terrain, rest): (_, Vec<_>)| {
            app.run_errand(FileDialog::TerrainFiles, terrain);
            match rest.iter().find(|path| is_one_of(path, &["ron"])) {
                Some(plan) => app.state.send(Command::OpenFile(plan.clone())),
                None => app.run_errand(FileDialog::Import, rest),
            }
        });
    }

    pub(super) fn run_errand(&mut self, dialog: FileDialog, paths: Vec<PathBuf>) {
        let Some(path) = paths.first().cloned() else { return };
        match dialog {
            FileDialog::Open => self.open(path),
            FileDialog::LoadMesh if is_one_of(&path, &["ron"]) => self.open(path),
            FileDialog::LoadMesh => self.import_files(paths, true),
            FileDialog::Import => self.import_files(paths, self.state.document.is_untouched()),
            FileDialog::Boundary => self.load_boundary(path),
            FileDialog::Packets => self.load_packets(paths),
            FileDialog::Site(file) => self.load_site_file(file, path),
            FileDialog::Tracks => self.load_tracks(path),
            FileDialog::Save(then) => self.save_over(path, then),
            FileDialog::Export(_) => self.export_layer(path),
            FileDialog::ExportMesh(options) => self.export_mesh(options, path),
            FileDialog::ExportTrial(file) => self.export_trial(file, path),
            FileDialog::Report { blur_km } => self.write_report(blur_km, path),
            FileDialog::TerrainFiles | FileDialog::TerrainFolder => self.add_terrain(paths),
        }
    }

    fn add_terrain(&mut self, paths: Vec<PathBuf>) {
        let check = move |_: &_| paths.iter().try_for_each(|path| ElevationFile::find(path).map(drop)).map(|()| paths);
        self.start_job("Looking for elevation", check, |app, paths| {
            let known = &mut app.state.preferences.terrain_paths;
            for path in paths.iter().filter_map(|path| std::path::absolute(path).ok()) {
                known.extend((!known.contains(&path)).then_some(path));
            }
            app.reload_terrain();
            app.state.inform("The elevation is used from now on, in every plan. The preferences list it.");
        });
    }
}
