//! What every command shares: its plan, its terrain, and the manifest that records both.

mod inputs;
mod replaced;
mod saving;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::json;

pub use self::replaced::replacing;
use super::args::Common;
use super::output::warn;
use crate::device::Secret;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::preferences::{Home, Preferences};
use crate::progress::Progress;
use crate::study::interface::StudyContext;
use crate::study::interface::manifest::manifest;
use crate::study::operator::findings::warnings;
use crate::terrain::{DownloadSize, Library, Terrain, TileSet};
use crate::units::Units;

/// A download of this size is announced.
const MANY_TILES: usize = 100;

/// One command, from what was typed to its manifest.
pub struct Session {
    pub common: Common,
    pub progress: Progress,
    /// Its name and options, for the manifest.
    pub command: serde_json::Value,
    /// Why the answer is only a partial one.
    pub shortfall: Option<Error>,
    pub plan: Option<Arc<Plan>>,
    /// The one that was asked for, until its command takes it.
    pub password: Option<Secret>,
    baseline: Option<Arc<Plan>>,
    library: Option<Library>,
    /// The plan files as they were read, by their real paths.
    read: Vec<(PathBuf, Plan)>,
    started: SystemTime,
    warned: HashSet<String>,
}

impl Session {
    pub fn new(common: Common) -> Self {
        Self {
            common,
            progress: Progress::default(),
            command: serde_json::Value::Null,
            shortfall: None,
            plan: None,
            password: None,
            baseline: None,
            library: None,
            read: Vec::new(),
            started: SystemTime::now(),
            warned: HashSet::new(),
        }
    }

    pub fn context(&self) -> StudyContext<'_> {
        StudyContext {
            units: Units::Metric,
            seed: self.common.seed,
            trials: self.common.trials.map(|trials| trials as usize),
            progress: &self.progress,
            on_draft: &drop,
        }
    }

    /// The plan that was adopted last goes into the manifest as the one that the next is compared with.
    pub fn note_baseline(&mut self) {
        self.baseline = self.plan.take();
    }

    pub fn library(&mut self) -> Result<&mut Library> {
        if let Some(library) = self.library.take() {
            return Ok(self.library.insert(library));
        }
        let home = Home::find();
        let preferences = Preferences::load(home.as_ref())?;
        let Common { offline, terrain_url, land_cover_url, .. } = &self.common;
        let mut library =
            preferences.library(home.as_ref(), *offline, terrain_url.as_deref(), land_cover_url.as_deref());
        for path in &self.common.terrain {
            library.add_path(path)?.iter().for_each(warn);
        }
        for path in &preferences.terrain_paths {
            library.add_path(path).unwrap_or_else(|error| vec![error.to_string()]).iter().for_each(warn);
        }
        Ok(self.library.insert(library))
    }

    /// Ground that cannot be fetched stays missing, with a warning.
    pub fn terrain(&mut self, needs: &TileSet) -> Result<Terrain> {
        let progress = self.progress.clone();
        let library = self.library()?;
        library.read_files(needs)?;
        let DownloadSize { tiles, estimated_bytes, .. } = library.download_size(needs);
        if let Some(server) = library.server().filter(|_| tiles >= MANY_TILES) {
            let megabytes = estimated_bytes / 1_000_000;
            warn(format!(
                "this needs {tiles} terrain tiles, about {megabytes} MB, from {server}; --offline does without them"
            ));
        }
        for fetched in [library.fetch(library.untried(needs), &progress), library.fetch_cover(needs, false, &progress)]
        {
            match fetched {
                Err(Error::Failed(cause)) => warn(cause),
                other => other?,
            }
        }
        Ok(library.terrain())
    }

    /// The plan's network, after a warning for each finding that casts doubt on its figures.
    pub fn network(&mut self, plan: Arc<Plan>) -> Result<Arc<Network>> {
        let terrain = self.terrain(&Network::tiles_needed(&plan))?;
        let network = Network::build(plan, &terrain, &self.progress)?;
        self.warn_of_findings(&network);
        Ok(Arc::new(network))
    }

    pub fn warn_of_findings(&mut self, network: &Network) {
        for warning in warnings(network) {
            self.warn_once(warning);
        }
    }

    /// A plan and its baseline mostly have the same doubts.
    pub fn warn_once(&mut self, warning: String) {
        if !self.warned.contains(&warning) {
            warn(&warning);
            self.warned.insert(warning);
        }
    }

    pub fn manifest(&self) -> serde_json::Value {
        let terrain = self.library.as_ref().map(Library::terrain).unwrap_or_default();
        manifest(self.plan.as_deref(), self.baseline.as_deref(), self.options(), &terrain, self.common.seed)
    }

    /// All that was typed, as the manifest records it.
    pub fn options(&self) -> serde_json::Value {
        let mut options = self.command.clone();
        if let (Some(options), serde_json::Value::Object(common)) = (options.as_object_mut(), json!(self.common)) {
            options.extend(common);
        }
        options
    }
}
