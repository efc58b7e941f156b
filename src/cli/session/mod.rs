//! What every command shares: its plan, its terrain, and the manifest that records both.

mod asking;
mod replaced;
mod saving;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::json;

pub use self::replaced::replacing;
use super::args::{Command, Common};
use super::output::warn;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::preferences::{Home, Preferences};
use crate::progress::Progress;
use crate::study::interface::manifest::manifest;
use crate::study::operator::findings::findings;
use crate::terrain::{DownloadSize, Library, Terrain, TileSet};

/// A download of this size is announced.
const MANY_TILES: usize = 100;

pub struct Session {
    pub common: Common,
    pub progress: Progress,
    command: serde_json::Value,
    /// Why the answer is only a partial one.
    pub shortfall: Option<Error>,
    pub plan: Option<Arc<Plan>>,
    baseline: Option<Arc<Plan>>,
    library: Option<Library>,
    /// The plan files as they were read, by their real paths.
    read: Vec<(PathBuf, Plan)>,
    started: SystemTime,
}

impl Session {
    pub fn new(common: Common, command: &Command) -> Self {
        Self {
            common,
            progress: Progress::default(),
            command: json!(command),
            shortfall: None,
            plan: None,
            baseline: None,
            library: None,
            read: Vec::new(),
            started: SystemTime::now(),
        }
    }

    /// Applies `--set` to `plan`, which becomes the one in the manifest.
    pub fn adopt(&mut self, mut plan: Plan) -> Result<Arc<Plan>> {
        plan.set_all(&self.common.set)?;
        Ok(Arc::clone(self.plan.insert(Arc::new(plan))))
    }

    /// The plan that was adopted last goes into the manifest as the one that the next is compared with.
    pub fn note_baseline(&mut self) {
        self.baseline = self.plan.take();
    }

    pub fn open(&mut self, path: &Path) -> Result<Arc<Plan>> {
        let plan = self.load(path)?;
        self.adopt(plan)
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
        warn_of_findings(&network);
        Ok(Arc::new(network))
    }

    pub fn manifest(&self) -> serde_json::Value {
        let terrain = self.library.as_ref().map(Library::terrain).unwrap_or_default();
        let mut options = self.command.clone();
        if let (Some(options), serde_json::Value::Object(common)) = (options.as_object_mut(), json!(self.common)) {
            options.extend(common);
        }
        manifest(self.plan.as_deref(), self.baseline.as_deref(), options, &terrain, self.common.seed)
    }
}

pub fn warn_of_findings(network: &Network) {
    for finding in findings(network).iter().filter(|finding| finding.kind.is_warning()) {
        warn(format!("{} {}", finding.text, finding.fix));
    }
}
