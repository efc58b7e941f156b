//! What passes between a study and the command line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::error::Result;
use crate::observed::Survey;
use crate::plan::Plan;

/// The arguments of a study that takes a plan and nothing else.
#[derive(clap::Args, Serialize)]
pub struct PlanArgument {
    #[serde(skip)]
    pub plan: PathBuf,
}

/// What the command line does for a study that is reading its arguments.
pub trait CommandInputs {
    /// Reads a plan and adopts it.
    fn open(&mut self, path: &Path) -> Result<Arc<Plan>>;

    /// Applies `--set` to `plan`, which becomes the one in the manifest.
    fn adopt(&mut self, plan: Plan) -> Result<Arc<Plan>>;

    /// Adopts both, and gives them back in the same order with their nodes numbered alike.
    fn adopt_pair(&mut self, baseline: Plan, plan: Plan) -> Result<[Arc<Plan>; 2]>;

    /// The packet with this hash and those round it, from files or servers.
    fn gather_packet(&mut self, sources: &[PathBuf], hash: &str) -> Result<Arc<Survey>>;

    fn warn(&mut self, warning: &str);
}

/// A study as it was typed: its plan, its parameters, and the files to write.
pub struct Invocation<S> {
    pub plan: Arc<Plan>,
    pub study: S,
    pub outputs: Outputs,
}

/// The files that a command writes besides printing its answer.
#[derive(Default)]
pub struct Outputs {
    /// For the plan with the proposal applied, or as it is if nothing is proposed.
    pub plan: Option<PathBuf>,
    /// Which of the report's proposals that is, counted from zero; by default, the one that it recommends.
    pub proposal: Option<usize>,
    /// For the report's heat map.
    pub map: Option<PathBuf>,
}

impl<S> Invocation<S> {
    pub fn new(plan: Arc<Plan>, study: S) -> Self {
        Self { plan, study, outputs: Outputs::default() }
    }

    /// Has the plan written to `path` with the proposal applied, if a path was given.
    pub fn writing_plan(mut self, path: Option<PathBuf>) -> Self {
        self.outputs.plan = path;
        self
    }
}
