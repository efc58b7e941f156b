//! How well does the plan deliver? The trials themselves are in [`crate::study::trials`].

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, value_parser};
use serde::Serialize;

use crate::error::Result;
use crate::network::Network;
use crate::plan::Plan;
use crate::sim::Mechanism;
use crate::study::interface::values::one_of;
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs};
use crate::study::trials::any_run::{self, RunAnswer};
use crate::study::trials::options::RunOptions;

/// A simulation of the plan's messages, or of its transfers if it has clients.
#[derive(Clone, PartialEq)]
pub struct RunStudy {
    max_events: Option<u64>,
    without: Vec<Mechanism>,
    /// Whether it simulates the messages even of a plan with clients.
    is_messages_only: bool,
}

/// What is typed after `run`.
#[derive(Args, Serialize)]
pub struct RunArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// For research: switch single mechanisms off. No real mesh behaves so
    #[arg(long, value_name = "MECHANISMS", value_delimiter = ',', value_parser = one_of::<Mechanism>(), hide_short_help = true)]
    without: Vec<Mechanism>,
    /// Stop a run after this many events, with a partial report and exit code 1
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_events: Option<u64>,
}

impl RunStudy {
    pub fn options(&self, context: &StudyContext<'_>) -> RunOptions {
        let without = self.without.iter().copied().collect();
        RunOptions { seed: context.seed, trials: context.trials, max_events: self.max_events, without }
    }
}

impl Study for RunStudy {
    const NAME: &'static str = "run";
    const SUMMARY: Option<&'static str> =
        Some("Simulate the plan's traffic or its transfers: once, or for many seeds and settings");
    /// The window runs the plan all the time, and needs no tab for it.
    const TABS: &'static [Tab] = &[];

    type Arguments = RunArguments;
    type Choices = ();
    type Report = RunAnswer;

    fn from_arguments(arguments: RunArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let study = Self { max_events: arguments.max_events, without: arguments.without, is_messages_only: false };
        Ok(Invocation::new(plan, study))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        None
    }

    fn for_html_report(_: &Plan, _: Option<&Plan>) -> Option<Self> {
        Some(Self { max_events: None, without: Vec::new(), is_messages_only: true })
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<RunAnswer> {
        let options = self.options(context);
        if network.plan.has_service() && !self.is_messages_only {
            return any_run::run(Arc::clone(network), &options, context.progress);
        }
        any_run::run_messages(Arc::clone(network), &options, context.progress, Some(context.on_draft))
    }
}
