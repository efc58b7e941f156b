//! What has changed since the baseline? The paired trials themselves are in [`crate::study::trials::compare`].

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::findings::warnings;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::plan::Plan;
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::sheet::{Report, Sheet};
use crate::study::trials::compare::{CompareReport, baseline_network, compare};
use crate::terrain::TileSet;

/// The paired difference between a baseline and the plan.
#[derive(Clone, PartialEq)]
pub struct CompareStudy {
    baseline: Arc<Plan>,
}

/// What is typed after `compare`.
#[derive(Args, Serialize)]
pub struct CompareArguments {
    #[serde(skip)]
    baseline: PathBuf,
    #[arg(required_unless_present = "variant")]
    #[serde(skip)]
    proposal: Option<PathBuf>,
    /// Take the baseline from this variant of the first plan, which is then the proposal unless a second is given
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
}

/// A comparison, with the doubts about its baseline.
#[derive(Serialize)]
#[serde(transparent)]
pub struct CompareAnswer {
    report: CompareReport,
    #[serde(skip)]
    baseline_warnings: Vec<String>,
}

impl Report for CompareAnswer {
    fn sheet(&self) -> Sheet {
        self.report.sheet()
    }

    fn warnings(&self) -> Vec<String> {
        self.baseline_warnings.clone()
    }
}

impl Study for CompareStudy {
    const NAME: &'static str = "compare";
    const SUMMARY: Option<&'static str> = Some("The paired difference between two plans");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Compare",
        purpose: "What your edits have changed since the baseline, on the same random draws.",
    }];

    type Arguments = CompareArguments;
    type Choices = ();
    type Report = CompareAnswer;

    fn from_arguments(arguments: CompareArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let first = Plan::load(&arguments.baseline)?;
        let baseline = match &arguments.variant {
            Some(name) => Plan::clone(first.variant(name).map_err(|cause| Error::in_file(&arguments.baseline, cause))?),
            None => first.clone(),
        };
        let plan = match &arguments.proposal {
            Some(path) => Plan::load(path)?,
            None => first,
        };
        let [baseline, plan] = inputs.adopt_pair(baseline, plan)?;
        Ok(Invocation::new(plan, Self { baseline }))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { baseline: Arc::clone(window.baseline?) })
    }

    fn for_html_report(_: &Plan, baseline: Option<&Plan>) -> Option<Self> {
        Some(Self { baseline: Arc::new(baseline?.clone()) })
    }

    fn terrain(&self, _: &Plan) -> Result<TileSet> {
        Ok(Network::tiles_needed(&self.baseline))
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<CompareAnswer> {
        let before = baseline_network(&self.baseline, network, context)?;
        let baseline_warnings = warnings(&before);
        let report = compare([before, Arc::clone(network)], context)?;
        Ok(CompareAnswer { report, baseline_warnings })
    }
}
