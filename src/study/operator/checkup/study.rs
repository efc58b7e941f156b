//! How the check-up is asked.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, value_parser};
use serde::Serialize;

use super::remedies::{WeakPoint, gap_to_bridge};
use super::{CheckupReport, MAX_ACTIONS, checkup};
use crate::error::Result;
use crate::import::Import;
use crate::network::Network;
use crate::plan::{NodeId, Plan, Protocol};
use crate::study::coverage::ServedArea;
use crate::study::interface::values::ids;
use crate::study::interface::{
    CommandInputs, Form, Invocation, Packets, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use crate::study::operator::site::Rules;
use crate::terrain::TileSet;

/// Why a mesh loses messages, and the few actions that would help most.
#[derive(Clone, PartialEq)]
pub struct CheckupStudy {
    /// The repeaters that may be changed; all, if it is empty.
    only: Vec<NodeId>,
    packets: Packets,
}

/// What is typed after `checkup`.
#[derive(Args, Serialize)]
pub struct CheckupArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Change only this repeater (repeatable)
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Saved packets, which tell what fills the air and who carries it
    #[arg(long, num_args = 1.., value_name = "FILE")]
    #[serde(skip)]
    from: Vec<PathBuf>,
    /// Write the plan with only the first N actions [default: all]
    #[arg(long, value_name = "N", requires = "output", value_parser = value_parser!(u8).range(1..=MAX_ACTIONS as i64))]
    apply: Option<u8>,
    /// Write the plan with the actions done
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
}

impl Packets {
    /// None, if no file is named.
    pub(crate) fn read(files: &[PathBuf]) -> Result<Self> {
        if files.is_empty() { Ok(Self::default()) } else { Ok(Self(Import::read(files)?.survey)) }
    }
}

impl CheckupStudy {
    /// One that may change any repeater.
    pub(crate) fn of_whole_mesh(packets: Packets) -> Self {
        Self { only: Vec::new(), packets }
    }
}

impl Study for CheckupStudy {
    const NAME: &'static str = "checkup";
    const SUMMARY: Option<&'static str> = Some("Why messages fail, and the few things that would help most");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Diagnose,
        title: "Check-up",
        purpose: "Why messages fail, and the few things that would help most.",
    }];

    type Arguments = CheckupArguments;
    type Choices = ();
    type Report = CheckupReport;

    fn from_arguments(arguments: CheckupArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let packets = Packets::read(&arguments.from)?;
        let plan = inputs.open(&arguments.plan)?;
        let only = ids(&plan, &arguments.only)?;
        let mut invocation = Invocation::new(plan, Self { only, packets }).writing_plan(arguments.output);
        invocation.outputs.proposal = arguments.apply.map(|count| usize::from(count) - 1);
        Ok(invocation)
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { only: window.only()?, packets: Packets(Arc::clone(window.packets)) })
    }

    fn form(_: &mut (), _: &WindowInputs<'_>, form: &mut dyn Form) {
        form.selection_only();
    }

    fn applies_to(plan: &Plan) -> bool {
        plan.trial.protocol == Protocol::MeshCore
    }

    /// A report against a baseline is about those changes.
    fn for_html_report(_: &Plan, baseline: Option<&Plan>) -> Option<Self> {
        baseline.is_none().then(|| Self::of_whole_mesh(Packets::default()))
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Ok(ServedArea::terrain_needed(plan))
    }

    fn terrain_for_links(&self, network: &Network) -> Result<TileSet> {
        // A gap that is too wide to search gets no new site, and the rest of the check-up stands.
        let sitings = gap_to_bridge(network).into_iter().chain(WeakPoint::of(network).map(|point| point.siting));
        let mut tiles = TileSet::default();
        for more in sitings.filter_map(|siting| siting.terrain_needed(network, &Rules::default()).ok()) {
            tiles.add(&more);
        }
        Ok(tiles)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<CheckupReport> {
        checkup(network, &self.only, &self.packets.0, context)
    }
}
