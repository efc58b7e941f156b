//! What belongs to the user rather than to a plan: server addresses, terrain folders, recent files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use directories::ProjectDirs;
use serde::{Deserialize, Serialize};

use crate::choice::choice;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::geo::LatLon;
use crate::http::{Cache, Client, HttpLimits};
use crate::terrain::{DEFAULT_COVER_URL, DEFAULT_TILE_URL, Library};
use crate::units::Units;

const MAX_RECENT_FILES: usize = 10;
/// Terrain has its own share of the cache, so that browsing the map cannot push out what was downloaded for a trip.
const TERRAIN_CACHE_QUARTERS: u64 = 3;
const MAP_CACHE_QUARTERS: u64 = 1;

/// The folders in which the program keeps its preferences and its cache.
#[derive(Clone, Debug)]
pub struct Home {
    config: PathBuf,
    cache: PathBuf,
}

impl Home {
    /// `RIDGEHOP_HOME` if it is set, else the platform's usual places.
    pub fn find() -> Option<Self> {
        let default = || {
            ProjectDirs::from("", "", "ridgehop")
                .map(|dirs| Self { config: dirs.config_dir().into(), cache: dirs.cache_dir().into() })
        };
        std::env::var_os("RIDGEHOP_HOME").map(|folder| Self::in_folder(Path::new(&folder))).or_else(default)
    }

    pub fn in_folder(folder: &Path) -> Self {
        Self { config: folder.to_owned(), cache: folder.join("cache") }
    }

    /// For the sizes of the window and its panels.
    pub(crate) fn layout_file(&self) -> PathBuf {
        self.config.join("layout.ron")
    }

    pub(crate) fn recovery_folder(&self) -> PathBuf {
        self.config.join("recovery")
    }

    pub(crate) fn replaced_folder(&self) -> PathBuf {
        self.config.join("replaced")
    }

    /// For the readings of a survey that has not finished.
    pub(crate) fn survey_file(&self) -> PathBuf {
        self.config.join("survey.json")
    }

    pub(crate) fn journal_folder(&self) -> PathBuf {
        self.config.join("journals")
    }

    pub(crate) fn history_file(&self) -> PathBuf {
        self.config.join("history.redb")
    }

    pub fn manual_folder(&self) -> PathBuf {
        self.cache.join("manual")
    }

    fn preferences_file(&self) -> PathBuf {
        self.config.join("preferences.ron")
    }
}

/// The command-line options that the window starts with. They take priority over the preferences.
#[derive(Clone, Debug, Default)]
pub struct LaunchOptions {
    pub home: Option<Home>,
    pub file: Option<PathBuf>,
    pub terrain: Vec<PathBuf>,
    pub terrain_url: Option<String>,
    pub land_cover_url: Option<String>,
    pub offline: bool,
    pub seed: u64,
    /// For the first plan, as dotted keys and their values.
    pub settings: Vec<(String, String)>,
}

choice! {
    /// The map that is drawn under the nodes.
    pub enum BaseMap {
        OpenStreetMap = ("openstreetmap", "OpenStreetMap"),
        Custom = ("custom", "My tile server"),
        Offline = ("offline", "Built-in relief map"),
        File = ("file", "My street file"),
    }
}

/// What the window showed when it was last closed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastView {
    /// The centre and zoom hold for this plan alone.
    pub file: Option<PathBuf>,
    pub camera: Option<(LatLon, f64)>,
    /// By name, so that one which a later release lacks is simply passed over.
    pub choices: BTreeMap<String, String>,
}

/// How one plan was left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanView {
    pub camera: Option<(LatLon, f64)>,
    /// As in [`LastView`].
    pub choices: BTreeMap<String, String>,
    /// The open page and the choices on the pages, as JSON.
    pub question: String,
}

/// The user's settings that apply to every plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub offline: bool,
    pub base_map: BaseMap,
    pub map_url: String,
    pub map_credit: String,
    /// A PMTiles file.
    pub street_file: Option<PathBuf>,
    pub terrain_url: String,
    /// Empty for the usual choice; see [`Self::library`].
    pub land_cover_url: String,
    /// Elevation and land cover files and folders to use in every plan.
    pub terrain_paths: Vec<PathBuf>,
    pub cache_mib: u32,
    pub recent_files: Vec<PathBuf>,
    /// The CoreScope or Beacon server that was used last.
    pub mesh_server: String,
    /// The address of the radio that the window uses.
    pub radio: String,
    pub units: Units,
    /// Whether the overview runs the check-up by itself, after every edit.
    pub checks_up: bool,
    pub last_view: LastView,
    /// For the recent files.
    pub plan_views: BTreeMap<PathBuf, PlanView>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            offline: false,
            base_map: BaseMap::OpenStreetMap,
            map_url: String::new(),
            map_credit: String::new(),
            street_file: None,
            terrain_url: DEFAULT_TILE_URL.into(),
            land_cover_url: String::new(),
            terrain_paths: Vec::new(),
            cache_mib: 2048,
            recent_files: Vec::new(),
            mesh_server: String::new(),
            radio: String::new(),
            units: Units::Metric,
            checks_up: true,
            last_view: LastView::default(),
            plan_views: BTreeMap::new(),
        }
    }
}

impl Preferences {
    pub fn load(home: Option<&Home>) -> Result<Self> {
        let Some(file) = home.map(Home::preferences_file).filter(|file| file.exists()) else {
            return Ok(Self::default());
        };
        ron::from_str(&files::read_text(&file, MIB)?)
            .map_err(|error| Error::at_line(&file, error.span.start.line, error.code))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| Error::Failed(format!("could not save the preferences: {cause}"));
        std::fs::create_dir_all(&home.config).map_err(|cause| failed(&cause))?;
        let text = ron::ser::to_string_pretty(self, ron::ser::PrettyConfig::new()).map_err(|cause| failed(&cause))?;
        files::write_atomically(&home.preferences_file(), text.as_bytes())
    }

    pub(crate) fn note_recent(&mut self, file: &Path) {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        self.recent_files.retain(|other| *other != file);
        self.recent_files.insert(0, file);
        self.recent_files.truncate(MAX_RECENT_FILES);
        self.plan_views.retain(|file, _| self.recent_files.contains(file));
    }

    /// The terrain library, with the servers that are given here or else in the preferences. Someone with their own
    /// terrain server may not want to tell another server where they plan, so they get land cover only from one that
    /// they name.
    pub fn library(
        &self,
        home: Option<&Home>,
        offline: bool,
        terrain_url: Option<&str>,
        land_cover_url: Option<&str>,
    ) -> Library {
        let terrain_url = terrain_url.unwrap_or(&self.terrain_url);
        let given = land_cover_url.or(Some(self.land_cover_url.as_str()).filter(|url| !url.is_empty()));
        let default = (terrain_url == DEFAULT_TILE_URL).then_some(DEFAULT_COVER_URL);
        let client = self.client(home, "terrain", TERRAIN_CACHE_QUARTERS, offline);
        Library::new(client, terrain_url).with_cover_server(given.or(default).map(str::to_owned))
    }

    pub(crate) fn map_client(&self, home: Option<&Home>, offline: bool) -> Arc<Client> {
        self.client(home, "map", MAP_CACHE_QUARTERS, offline)
    }

    /// Its cache holds the node map alone.
    pub(crate) fn service_client(&self, home: Option<&Home>, offline: bool) -> Arc<Client> {
        let cache =
            home.map(|home| Cache { folder: home.cache.join("services"), cap: 2 * HttpLimits::SERVICES.reply_bytes });
        Arc::new(Client::new(cache, offline || self.offline).with_limits(HttpLimits::SERVICES))
    }

    fn client(&self, home: Option<&Home>, folder: &str, quarters: u64, offline: bool) -> Arc<Client> {
        let total_bytes = u64::from(self.cache_mib) * MIB;
        let cap = total_bytes * quarters / 4;
        let cache = home.map(|home| Cache { folder: home.cache.join(folder), cap });
        Arc::new(Client::new(cache, offline || self.offline))
    }
}
