//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::{ExternalScores, FidelityReport, candidates, fidelity};
use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::research::sweep::{Sweep, Variation};
use crate::terrain::TileSet;

/// The cheapest model that ranks some candidates as the fullest one does.
#[derive(Clone, PartialEq)]
pub struct FidelityStudy {
    /// The candidates are these, and then every combination of the sweeps. Without either, the usual ones are taken.
    variations: Vec<Variation>,
    sweeps: Vec<Sweep>,
    outside: Option<ExternalScores>,
}

/// What is typed after `fidelity`.
#[derive(Args, Serialize)]
pub struct FidelityArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// A candidate for each value of a setting (repeatable: every combination) [default: the balancer's algorithms, or flood delays]
    #[arg(long, value_name = "KEY=A,B")]
    sweep: Vec<Sweep>,
    /// One candidate, as settings with commas between (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    candidate: Vec<Variation>,
    /// Judge the levels against scores from elsewhere: a CSV table with a column for each candidate and a row for each trial
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sweep", "candidate", "trials"])]
    #[serde(skip)]
    reference: Option<PathBuf>,
}

impl FidelityStudy {
    fn candidates(&self) -> Result<Vec<Variation>> {
        Ok([self.variations.clone(), candidates(&self.sweeps)?].concat())
    }
}

impl Study for FidelityStudy {
    const NAME: &'static str = "fidelity";
    const SUMMARY: Option<&'static str> = Some("The cheapest model that ranks some candidates as the fullest one does");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "Fidelity",
        purpose: "How simple a model still ranks the choices rightly?",
    }];

    type Arguments = FidelityArguments;
    type Choices = Vec<Sweep>;
    type Report = FidelityReport;

    fn from_arguments(arguments: FidelityArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let outside = arguments.reference.as_deref().map(ExternalScores::read).transpose()?;
        Ok(Invocation::new(plan, Self { variations: arguments.candidate, sweeps: arguments.sweep, outside }))
    }

    fn from_choices(choices: &Vec<Sweep>, _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { variations: Vec::new(), sweeps: choices.clone(), outside: None })
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        let mut tiles = TileSet::default();
        for candidate in self.candidates()? {
            tiles.add(&Network::tiles_needed(&candidate.of(plan)?));
        }
        Ok(tiles)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<FidelityReport> {
        fidelity(network, &self.candidates()?, self.outside.as_ref(), context)
    }
}
