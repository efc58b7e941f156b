//! An experiment as the window starts and follows it. On the command line it is `run --output-dir`.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Design, Index, Series};
use crate::error::{Error, Result};
use crate::geo::{Area, TileId};
use crate::network::Network;
use crate::study::interface::{
    CommandInputs, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use crate::study::operator::findings::warnings;
use crate::study::research::sweep::{SweepError, parse_seeds, parse_sweeps};
use crate::study::sheet::{Report, Sheet};
use crate::study::trials::options::RunOptions;
use crate::study::trials::run::MAX_TRIALS;
use crate::terrain::Terrain;
use crate::units::Metres;

/// Ground that overlaps a tile by less than this only borders on it.
const BORDER: Metres = Metres(200.0);

/// A series of runs, and the folder that it is written to.
#[derive(Clone, PartialEq)]
pub struct ExperimentStudy {
    choices: ExperimentChoices,
    folder: PathBuf,
}

/// What is entered on the page, with the lists as they were typed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExperimentChoices {
    pub seeds: String,
    pub sweeps: String,
    pub trials: Option<usize>,
    /// A plan gets shared, so it names no place on its owner's disk.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

impl Default for ExperimentChoices {
    fn default() -> Self {
        Self { seeds: "1..5".into(), sweeps: String::new(), trials: None, folder: None }
    }
}

impl ExperimentChoices {
    /// As `run` would make it with the same seeds, sweeps and trials.
    pub fn series(&self, seed: u64) -> Result<Series> {
        let refuse = |what: &str, cause: SweepError| Error::BadInput(format!("{what}: {cause}"));
        let trials = self.trials.map(|trials| trials.clamp(1, MAX_TRIALS));
        Ok(Series {
            seeds: parse_seeds(&self.seeds).map_err(|cause| refuse("Seeds", cause))?,
            sweeps: parse_sweeps(&self.sweeps).map_err(|cause| refuse("Settings", cause))?,
            options: RunOptions { seed, trials, ..RunOptions::default() },
            typed: json!({
                "command": "run", "without": [], "max_events": null, "seed": seed, "trials": trials, "set": []
            }),
        })
    }
}

/// How far an experiment has come, and what its finished runs add up to.
#[derive(Serialize)]
pub struct ExperimentAnswer {
    index: Index,
    #[serde(skip)]
    doubts: Vec<String>,
}

/// The counts behind the window's progress bar.
pub struct ExperimentReport {
    pub settled: usize,
    pub runs: usize,
}

fn sheet_of(index: &Index, doubts: &[String]) -> Sheet {
    let settled = index.runs.iter().filter(|run| run.is_settled()).count();
    let failure = index.runs.iter().filter(|run| run.is_settled()).find_map(|run| {
        let cause = run.error.as_ref()?;
        Some(format!("{} failed: {cause}.", run.id))
    });
    Sheet {
        notes: failure.into_iter().chain(doubts.iter().cloned()).collect(),
        details: Some(Arc::new(ExperimentReport { settled, runs: index.runs.len() })),
        ..index.sheet()
    }
}

impl Report for ExperimentAnswer {
    fn sheet(&self) -> Sheet {
        sheet_of(&self.index, &self.doubts)
    }
}

impl ExperimentStudy {
    /// The window also holds whatever ground the user has looked at. That must not make it another experiment.
    fn own_terrain(&self, network: &Network) -> Terrain {
        if let Ok(begun) = Design::of_folder(&self.folder) {
            let listed = begun.manifest["terrain"].as_array().cloned().unwrap_or_default();
            return network.terrain.only(|source, _| listed.contains(&json!(source)));
        }
        let tiles: Vec<Area> = Network::tiles_needed(&network.plan).tiles().map(TileId::area).collect();
        network.terrain.only(|source, area| {
            let inside = if source.downloaded { area.grown(Metres(-BORDER.0)) } else { *area };
            tiles.iter().any(|tile| tile.touches(&inside))
        })
    }
}

impl Study for ExperimentStudy {
    const NAME: &'static str = "experiment";
    const SUMMARY: Option<&'static str> = None;
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "Experiment",
        purpose: "Runs the plan for many seeds and settings, and keeps every report.",
    }];
    const IS_LIVE: bool = false;

    type Arguments = PlanArgument;
    type Choices = ExperimentChoices;
    type Report = ExperimentAnswer;

    fn from_arguments(_: PlanArgument, _: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        Err(Error::BadInput("an experiment is started with run --output-dir".into()))
    }

    fn from_choices(choices: &ExperimentChoices, _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { folder: choices.folder.clone()?, choices: choices.clone() })
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ExperimentAnswer> {
        let series = self.choices.series(context.seed)?;
        let loaded = Network::tiles_needed(&network.plan);
        if !series.terrain_needed(&network.plan)?.tiles().all(|tile| loaded.contains(tile)) {
            let cause = "some of these settings need more terrain than the plan does; give the plan the one that \
                         reaches furthest, and start again";
            return Err(Error::BadInput(cause.into()));
        }
        let base = Arc::new(Network::build(Arc::clone(&network.plan), &self.own_terrain(network), context.progress)?);
        let doubts = warnings(&base);
        let on_index = |index: &Index| (context.on_draft)(sheet_of(index, &doubts));
        let experiment = series.run(&base, &self.folder, |_| true, context.progress, on_index)?;
        Ok(ExperimentAnswer { index: experiment.index, doubts })
    }
}
