//! Opening, saving, importing and exporting, and asking which files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::App;
use super::app::sources;
use super::command::Command;
use super::document::Document;
use super::loading::{Extent, Preview};
use super::panels::Palette;
use super::recovery::Orphan;
use super::workers::Job;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::export::{self, Format, MeshFormat, TrialFile};
use crate::files::has_ending;
use crate::geo::{Area, Outline, Projection, Raster};
use crate::import::{Import, TrackReport, read_outline};
use crate::network::Network;
use crate::observed::Survey;
use crate::plan::Plan;
use crate::preferences::Preferences;
use crate::progress::Progress;
use crate::study::Inquiry;
use crate::study::coverage::{Coverage, Request, Subject};
use crate::terrain::{DownloadSize, ElevationFile};
use crate::units::Metres;

const TABLE_ENDINGS: [&str; 9] = ["csv", "tsv", "txt", "xlsx", "kml", "kmz", "gpx", "geojson", "json"];
const ELEVATION_ENDINGS: [&str; 5] = ["hgt", "gz", "zip", "tif", "tiff"];
/// Nobody cancels a dialog this fast: the desktop has no dialog service.
const NO_DIALOG: Duration = Duration::from_millis(400);
const EXPORT_CELLS: usize = 1024 * 1024;
const EXPORT_MESSAGES: usize = 300;

/// How the user is asked for files.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialogs {
    Native,
    /// By typing a path in the window, which is also the way round a desktop without dialogs.
    Typed,
}

/// What files are wanted for.
#[derive(Clone, Debug, PartialEq)]
pub enum Errand {
    Open,
    LoadMesh,
    Import,
    /// With what to do once the plan is safe.
    Save(Option<Command>),
    Export(Format),
    ExportMesh(MeshExport),
    ExportTrial(TrialFile),
    Report,
    Boundary,
    Packets,
    Site(super::site::SiteFile),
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

/// A question that must be answered before anything else.
pub enum Prompt {
    Unsaved(Command),
    Path {
        errand: Errand,
        text: String,
    },
    Overwrite {
        errand: Errand,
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
}

pub enum Outcome {
    Chosen(Errand, Vec<PathBuf>),
    NoDialog(Errand),
    /// With the plan that was open when it was asked for, if it replaces that.
    Opened {
        plan: Box<Plan>,
        path: PathBuf,
        replaces: Arc<Plan>,
    },
    Previewed(Box<Preview>),
    Boundary(Outline),
    Packets(Arc<Survey>),
    Site(super::site::Loaded),
    Tracks {
        plan: Box<Plan>,
        report: TrackReport,
        before: Arc<Plan>,
    },
    TerrainFound(Vec<PathBuf>),
    Exported(PathBuf),
}

impl Errand {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open a plan",
            Self::LoadMesh => "Load a plan, or files of nodes and links",
            Self::Import => "Import nodes, links, messages or drive tests",
            Self::ExportMesh(_) => "Export the nodes",
            Self::ExportTrial(_) => "Export the trial",
            Self::Report => "Write a report",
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
            Self::Report => Some("html"),
            Self::ExportMesh(options) => Some(options.format.name()),
            _ => None,
        }
    }

    fn ask_natively(&self, suggestion: &str) -> Vec<PathBuf> {
        let dialog = rfd::FileDialog::new().set_title(self.title());
        match self {
            Self::Open => dialog.add_filter("Plans", &["ron"]).pick_file().into_iter().collect(),
            Self::LoadMesh => dialog
                .add_filter("Plans and tables", &[&TABLE_ENDINGS[..], &["ron"]].concat())
                .pick_files()
                .unwrap_or_default(),
            Self::Import | Self::Boundary | Self::Packets | Self::Tracks | Self::Site(_) => {
                dialog.add_filter("Tables and map files", &TABLE_ENDINGS).pick_files().unwrap_or_default()
            }
            Self::Save(_) | Self::Export(_) | Self::ExportMesh(_) | Self::ExportTrial(_) | Self::Report => {
                dialog.set_file_name(suggestion).save_file().into_iter().collect()
            }
            Self::TerrainFiles => dialog.add_filter("Elevation", &ELEVATION_ENDINGS).pick_files().unwrap_or_default(),
            Self::TerrainFolder => dialog.pick_folder().into_iter().collect(),
        }
    }
}

impl App {
    pub(super) fn cancel_jobs(&mut self, label: &str) {
        self.jobs.iter().map(Job::activity).filter(|job| job.label == label).for_each(|job| job.progress.cancel());
    }

    pub(super) fn start_job(
        &mut self,
        label: &'static str,
        work: impl FnOnce(&Progress) -> Result<Outcome> + Send + 'static,
    ) {
        self.jobs.push(Job::start(&self.context, label, work));
    }

    pub(super) fn ask_for_files(&mut self, errand: Errand) {
        if self.dialogs == Dialogs::Typed {
            self.state.prompt = Some(Prompt::Path { errand, text: String::new() });
            return;
        }
        let stem = self.state.document.title().trim_end_matches(".ron").replace(['/', '\\'], "-");
        let suggestion = format!("{stem}.{}", errand.ending().unwrap_or_default());
        self.start_job("Choosing a file", move |_| {
            let asked = Instant::now();
            let paths = errand.ask_natively(&suggestion);
            Ok(if paths.is_empty() && asked.elapsed() < NO_DIALOG {
                Outcome::NoDialog(errand)
            } else {
                Outcome::Chosen(errand, paths)
            })
        });
    }

    pub(super) fn save(&mut self, then: Option<Command>) {
        match self.state.document.path.clone() {
            Some(_) if self.state.document.has_changed_on_disk() => {
                self.state.prompt = Some(Prompt::ChangedOnDisk(then))
            }
            Some(path) => self.run_errand(Errand::Save(then), vec![path]),
            None => self.ask_for_files(Errand::Save(then)),
        }
    }

    /// Adds a missing ending, and asks before writing over a file that no dialog has asked about.
    pub(super) fn take_choice(&mut self, errand: Errand, mut paths: Vec<PathBuf>, is_confirmed: bool) {
        if let (Some(ending), [path]) = (errand.ending(), &mut paths[..]) {
            let is_complete = has_ending(path, &format!(".{ending}"));
            if !is_complete {
                path.add_extension(ending);
            }
            if path.exists() && !(is_confirmed && is_complete) {
                self.state.prompt = Some(Prompt::Overwrite { errand, path: path.clone() });
                return;
            }
        }
        self.run_errand(errand, paths);
    }

    pub(super) fn take_dropped(&mut self, paths: Vec<PathBuf>) {
        let is_one_of =
            |path: &PathBuf, endings: &[&str]| endings.iter().any(|ending| has_ending(path, &format!(".{ending}")));
        let (terrain, rest): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| path.is_dir() || is_one_of(path, &ELEVATION_ENDINGS));
        self.run_errand(Errand::TerrainFiles, terrain);

        match rest.iter().find(|path| is_one_of(path, &["ron"])) {
            Some(plan) => self.state.send(Command::OpenFile(plan.clone())),
            None => self.run_errand(Errand::Import, rest),
        }
    }

    pub(super) fn run_errand(&mut self, errand: Errand, paths: Vec<PathBuf>) {
        let (Some(path), current) = (paths.first().cloned(), self.state.plan()) else { return };
        match errand {
            Errand::Open | Errand::LoadMesh if errand == Errand::Open || has_ending(&path, ".ron") => {
                self.start_job("Opening", move |_| {
                    Ok(Outcome::Opened { plan: Box::new(Plan::load(&path)?), path, replaces: current })
                });
            }
            Errand::Open | Errand::LoadMesh | Errand::Import => {
                self.import_files(paths, errand == Errand::LoadMesh || self.state.document.is_untouched())
            }
            Errand::Boundary => {
                self.start_job("Reading the boundary", move |_| read_outline(&path).map(Outcome::Boundary))
            }
            Errand::Site(file) => self.load_site_file(file, path),
            Errand::Packets => {
                self.start_job("Reading packets", move |_| Ok(Outcome::Packets(Import::read(&paths)?.survey)))
            }
            Errand::ExportMesh(MeshExport { links_only, blur_km, .. }) => self.start_job("Exporting", move |_| {
                export::write_mesh(&current, &path, links_only, blur_km.map(Metres::from_km))
                    .map(|()| Outcome::Exported(path))
            }),
            Errand::ExportTrial(file) => {
                let Some(trial) = self.state.playback.as_ref().map(|playback| Arc::clone(&playback.trial)) else {
                    return;
                };
                self.start_job("Exporting the trial", move |_| {
                    export::write_trial(&trial, file, &path).map(|()| Outcome::Exported(path))
                });
            }
            Errand::Tracks => self.load_tracks(path),
            Errand::Report => self.report(path),
            Errand::Save(then) => match self.state.document.save(&path) {
                Ok(()) => {
                    self.note_recent(&path);
                    then.into_iter().for_each(|command| self.perform(command));
                }
                Err(error) => self.state.complain(error),
            },
            Errand::Export(_) => self.export(path),
            Errand::TerrainFiles | Errand::TerrainFolder => self.start_job("Looking for elevation", move |_| {
                paths.iter().try_for_each(|path| ElevationFile::find(path).map(drop))?;
                Ok(Outcome::TerrainFound(paths))
            }),
        }
    }

    /// Of the proposal on show if there is one; else of the plan, against the baseline or what it was before proposals were applied.
    fn report(&mut self, path: PathBuf) {
        let (state, mut plan) = (&self.state, Plan::clone(&self.state.plan()));
        let proposal = state
            .sheet()
            .filter(|(sheet, _)| state.questions.is_open && sheet.tables.iter().any(|table| table.holds_commands))
            .and_then(|(sheet, _)| sheet.proposal.clone());
        let baseline = state
            .baseline
            .clone()
            .or_else(|| state.before_proposal.clone())
            .or_else(|| proposal.as_ref().map(|_| state.plan()));
        let (terrain, seed) = (state.terrain.clone(), state.launch.seed);
        self.start_job("Writing the report", move |progress| {
            proposal.iter().try_for_each(|proposal| proposal.apply(&mut plan)).map_err(Error::Failed)?;
            let network = Arc::new(Network::build(Arc::new(plan), &terrain, progress)?);
            export::write_report(
                &network,
                baseline.as_deref(),
                &path,
                &Inquiry { seed, trials: None, progress, on_draft: &drop },
            )
            .map(|()| Outcome::Exported(path))
        });
    }

    fn export(&mut self, path: PathBuf) {
        let Some(wish) = self.layer_wish() else { return };
        let (plan, baseline, terrain, seed) =
            (self.state.plan(), self.compared_baseline(), self.state.terrain.clone(), self.state.launch.seed);
        self.start_job("Exporting the layer", move |progress| {
            let subject =
                |plan| Subject::new(Arc::new(Network::build(plan, &terrain, progress)?), wish.layer, progress);
            let shape = Raster::with_cells(wish.area, EXPORT_CELLS);
            let raster = Raster::new(wish.area, Projection::Geographic, shape.width, shape.height);
            let request = Request {
                layer: wish.layer,
                servers: wish.servers.clone(),
                sender: wish.sender,
                raster,
                messages: EXPORT_MESSAGES,
                seed,
            };
            let map = Coverage::forgetful().map(
                &subject(plan)?,
                baseline.map(subject).transpose()?.as_ref(),
                &request,
                progress,
            )?;
            export::write_layer(&map, &path).map(|()| Outcome::Exported(path))
        });
    }

    fn note_recent(&mut self, path: &std::path::Path) {
        self.state.preferences.note_recent(path);
        self.state.save_preferences();
    }

    /// Whether the plan is still the one that the user agreed to close.
    pub(super) fn may_replace(&mut self, agreed: &Arc<Plan>) -> bool {
        let is_safe = Arc::ptr_eq(agreed, &self.state.plan()) || !self.state.document.has_unsaved_changes();
        if !is_safe {
            self.state
                .complain("The plan was edited while the file was being read, so it stays open. Open the file again.");
        }
        is_safe
    }

    pub(super) fn conclude(&mut self, outcome: Result<Outcome>) {
        match outcome {
            Err(Error::Cancelled) => {}
            Err(error) => self.state.complain(error),
            Ok(Outcome::Chosen(errand, paths)) => self.take_choice(errand, paths, true),
            Ok(Outcome::NoDialog(errand)) => self.state.prompt = Some(Prompt::Path { errand, text: String::new() }),
            Ok(Outcome::Opened { plan, path, replaces }) => {
                if self.may_replace(&replaces) {
                    self.note_recent(&path);
                    self.replace_document(Document::new(*plan, Some(path)));
                }
            }
            Ok(Outcome::Tracks { plan, report, before }) => self.take_tracks(*plan, &report, &before),
            Ok(Outcome::Previewed(preview)) => self.state.prompt = Some(Prompt::Preview(preview)),
            Ok(Outcome::Boundary(outline)) => {
                (self.state.wanted.extent, self.state.wanted.boundary) = (Extent::Boundary, Some(outline))
            }
            Ok(Outcome::Packets(survey)) if survey.packets.is_empty() => {
                self.state.complain("There are no packets in that.")
            }
            Ok(Outcome::Packets(survey)) => self.state.packets = survey,
            Ok(Outcome::Site(loaded)) => self.state.take_site_file(loaded),
            Ok(Outcome::TerrainFound(paths)) => {
                let known = &mut self.state.preferences.terrain_paths;
                let new: Vec<_> = paths
                    .iter()
                    .filter_map(|path| std::path::absolute(path).ok())
                    .filter(|path| !known.contains(path))
                    .collect();
                known.extend(new);
                self.apply_preferences();
                self.state.inform("The elevation is used from now on, in every plan. The preferences list it.");
            }
            Ok(Outcome::Exported(path)) => self.state.inform(format!("Wrote {}.", path.display())),
        }
    }

    pub(super) fn apply_preferences(&mut self) {
        self.state.save_preferences();
        self.terrain_trouble = None;
        self.ground.use_sources(sources(&self.state));
        self.map.use_preferences(&self.state);
    }
}
