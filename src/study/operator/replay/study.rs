//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{ReplayReport, Topology, replay};
use crate::error::Result;
use crate::network::Network;
use crate::study::interface::values::one_of;
use crate::study::interface::{CommandInputs, Invocation, Packets, Study, StudyContext, Tab, WindowInputs, Workspace};

/// A real packet, followed and then run through the model.
#[derive(Clone, PartialEq)]
pub struct ReplayStudy {
    packets: Packets,
    hash: String,
    topology: Topology,
}

/// What is typed after `replay`.
#[derive(Args, Serialize)]
pub struct ReplayArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// The packet's hash; from files, its first digits will do
    hash: String,
    /// Saved replies, or the address of a CoreScope or Beacon server
    #[arg(long, required = true, num_args = 1.., value_name = "SOURCE")]
    #[serde(skip)]
    from: Vec<PathBuf>,
    /// The links that the trials run on
    #[arg(long, default_value = "both", value_parser = one_of::<Topology>())]
    links: Topology,
    /// Write the replay as a plan
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
}

/// The packet and the links that are chosen in the window.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ReplayChoices {
    /// Empty until one is chosen.
    pub hash: String,
    pub topology: Topology,
}

impl Default for ReplayChoices {
    fn default() -> Self {
        Self { hash: String::new(), topology: Topology::Both }
    }
}

impl Study for ReplayStudy {
    const NAME: &'static str = "replay";
    const SUMMARY: Option<&'static str> = Some("Follow a real packet, and run it through the model");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Measure,
        title: "Replay a packet",
        purpose: "Did a real packet go where the simulation sends it?",
    }];

    type Arguments = ReplayArguments;
    type Choices = ReplayChoices;
    type Report = ReplayReport;

    fn from_arguments(arguments: ReplayArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let survey = inputs.gather_packet(&arguments.from, &arguments.hash)?;
        let plan = inputs.open(&arguments.plan)?;
        let study = Self { packets: Packets(survey), hash: arguments.hash, topology: arguments.links };
        Ok(Invocation::new(plan, study).writing_plan(arguments.output))
    }

    fn from_choices(choices: &ReplayChoices, window: &WindowInputs<'_>) -> Option<Self> {
        if choices.hash.is_empty() {
            return None;
        }
        let packets = Packets(Arc::clone(window.packets));
        Some(Self { packets, hash: choices.hash.clone(), topology: choices.topology })
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ReplayReport> {
        replay(network, &self.packets.0, &self.hash, self.topology, context)
    }
}
