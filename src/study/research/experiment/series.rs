//! Makes the runs that a folder still lacks. The command line and the window both do it here.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Design, Experiment, Index};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::study::interface::manifest::{document, manifest};
use crate::study::research::sweep::{MAX_RUNS, Sweep, Variation, combinations};
use crate::study::trials::any_run::{self, RunAnswer};
use crate::study::trials::options::RunOptions;
use crate::terrain::{Terrain, TileSet};

/// The index grows with the number of runs, so it is not written after every quick one.
const INDEX_EVERY: Duration = Duration::from_secs(1);
/// These options may differ between the machines and shards of one experiment.
const LOCAL_OPTIONS: [&str; 2] = ["threads", "offline"];

/// A run for each seed and combination of settings.
pub struct Series {
    /// At least one.
    pub seeds: Vec<u64>,
    pub sweeps: Vec<Sweep>,
    pub options: RunOptions,
    /// The options of `run`, for the manifests.
    pub typed: Value,
}

impl Series {
    pub fn variations(&self) -> Result<Vec<Variation>> {
        combinations(&self.sweeps, MAX_RUNS / self.seeds.len())
    }

    /// For all its runs. It fails if the plan refuses one of the settings.
    pub fn terrain_needed(&self, plan: &Plan) -> Result<TileSet> {
        let mut tiles = TileSet::default();
        for variation in self.variations()? {
            tiles.add(&Network::tiles_needed(&variation.of(plan)?));
        }
        Ok(tiles)
    }

    fn manifest(&self, plan: &Plan, terrain: &Terrain, seed: u64) -> Value {
        let mut options = self.typed.clone();
        if let Some(options) = options.as_object_mut() {
            options.retain(|name, _| !LOCAL_OPTIONS.contains(&name.as_str()));
            options.insert("seed".into(), json!(seed));
        }
        manifest(Some(plan), None, options, terrain, seed)
    }

    /// Starts or resumes it in `folder`, and makes each run that `is_own`. `on_index` is told how far it has come.
    pub fn run(
        &self,
        base: &Arc<Network>,
        folder: &Path,
        is_own: impl Fn(usize) -> bool,
        progress: &Progress,
        on_index: impl Fn(&Index),
    ) -> Result<Experiment> {
        let variations = self.variations()?;
        let design = Design {
            manifest: self.manifest(&base.plan, &base.terrain, self.options.seed),
            seeds: self.seeds.iter().map(u64::to_string).collect(),
            sweeps: self.sweeps.clone(),
        };
        let mut experiment = Experiment::open(folder, design)?;
        on_index(&experiment.index);
        let mut network = Arc::clone(base);
        let mut indexed = Instant::now();
        for run in (0..experiment.index.runs.len()).filter(|&run| is_own(run)) {
            if experiment.index.runs[run].is_settled() || progress.is_cancelled() {
                continue;
            }
            let varied = Arc::new(variations[run / self.seeds.len()].of(&base.plan)?);
            let seed = self.seeds[run % self.seeds.len()];
            let manifest = self.manifest(&varied, &base.terrain, seed);
            let ending = Network::update(Some(&network), varied, &base.terrain, progress).and_then(|next| {
                network = Arc::new(next);
                any_run::run(Arc::clone(&network), &RunOptions { seed, ..self.options }, progress)
            });
            let (result, stopped) = match ending {
                Ok(RunAnswer { report, stopped, .. }) => (serde_json::value::to_raw_value(&report).ok(), stopped),
                Err(error) => (None, Some(error)),
            };
            let report = document(manifest, result.as_deref(), stopped.as_ref()).unwrap_or_default();
            experiment.save(run, stopped == Some(Error::Cancelled), &(report + "\n"))?;
            if indexed.elapsed() >= INDEX_EVERY {
                experiment.update_index()?;
                on_index(&experiment.index);
                indexed = Instant::now();
            }
        }
        experiment.update_index()?;
        Ok(experiment)
    }
}
