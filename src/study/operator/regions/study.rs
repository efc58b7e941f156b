//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::{Regions, RegionsReport, regions};
use crate::error::Result;
use crate::network::Network;
use crate::study::interface::{CommandInputs, Form, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};

/// What the plan's regions do, or which it could have.
#[derive(Clone, PartialEq)]
pub struct RegionsStudy {
    which: Regions,
}

/// What is typed after `regions`.
#[derive(Args, Serialize)]
pub struct RegionsArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Propose regions from the links: this many, or as many as they suggest
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    propose: Option<Option<usize>>,
    /// Write the plan with the proposed regions
    #[arg(short, long, value_name = "PLAN", requires = "propose")]
    #[serde(skip)]
    output: Option<PathBuf>,
}

fn has_regions(window: &WindowInputs<'_>) -> bool {
    window.network.is_some_and(|network| network.nodes.iter().any(|node| !node.settings.member_of.is_empty()))
}

impl Study for RegionsStudy {
    const NAME: &'static str = "regions";
    const SUMMARY: Option<&'static str> = Some("What the plan's regions do, or which it could have");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Improve,
        title: "Regions",
        purpose: "What would keeping messages to regions save?",
    }];

    type Arguments = RegionsArguments;
    /// How many to propose, if the user has said.
    type Choices = Option<usize>;
    type Report = RegionsReport;

    fn from_arguments(arguments: RegionsArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let which = arguments.propose.map_or(Regions::OfThePlan, Regions::Proposed);
        Ok(Invocation::new(plan, Self { which }).writing_plan(arguments.output))
    }

    fn from_choices(choices: &Option<usize>, window: &WindowInputs<'_>) -> Option<Self> {
        let which = if has_regions(window) { Regions::OfThePlan } else { Regions::Proposed(*choices) };
        Some(Self { which })
    }

    fn form(choices: &mut Option<usize>, window: &WindowInputs<'_>, form: &mut dyn Form) {
        if !has_regions(window) {
            form.hint("The plan has no regions, so these are proposed from its links.");
            form.optional_count("Choose how many", choices, 3);
        }
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<RegionsReport> {
        regions(network, self.which, context)
    }
}
