//! How the three studies of routing are asked.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::{CountsReport, ProtocolsReport, TablesReport, counts, protocols, tables};
use crate::error::Result;
use crate::network::Network;
use crate::plan::{MAX_SECONDS, NodeId, Plan, Protocol};
use crate::study::interface::values::{id_of, one_of, within};
use crate::study::interface::{
    CommandInputs, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};

/// The plan's protocol beside others.
#[derive(Clone, PartialEq)]
pub struct ProtocolsStudy {
    /// If it is empty, all that run on its radio.
    against: Vec<Protocol>,
}

/// What is typed after `protocols`.
#[derive(Args, Serialize)]
pub struct ProtocolsArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Set the plan's protocol against only these [default: all that run on its radio]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of::<Protocol>())]
    against: Vec<Protocol>,
}

impl Study for ProtocolsStudy {
    const NAME: &'static str = "protocols";
    const SUMMARY: Option<&'static str> = Some("Delivery, latency, overhead, airtime and energy under each protocol");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "Protocols",
        purpose: "Would another routing protocol deliver more here?",
    }];

    type Arguments = ProtocolsArguments;
    type Choices = ();
    type Report = ProtocolsReport;

    fn from_arguments(arguments: ProtocolsArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self { against: arguments.against }))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { against: Vec::new() })
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ProtocolsReport> {
        protocols(network, &self.against, context)
    }
}

/// The routing packets of each node.
#[derive(Clone, PartialEq)]
pub struct PacketsStudy;

impl Study for PacketsStudy {
    const NAME: &'static str = "packets";
    const SUMMARY: Option<&'static str> = Some("The routing packets that each node sends, forwards and drops");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "Packets",
        purpose: "Which routing packets does each node send and drop?",
    }];

    type Arguments = PlanArgument;
    type Choices = ();
    type Report = CountsReport;

    fn from_arguments(arguments: PlanArgument, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self)
    }

    fn applies_to(plan: &Plan) -> bool {
        plan.trial.protocol != Protocol::MeshCore
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<CountsReport> {
        counts(network, context)
    }
}

/// What one node knows at one moment of a trial.
#[derive(Clone, PartialEq)]
pub struct RoutesStudy {
    node: NodeId,
    trial: u64,
    at_s: f64,
}

/// What is typed after `routes`.
#[derive(Args, Serialize)]
pub struct RoutesArguments {
    #[serde(skip)]
    plan: PathBuf,
    node: String,
    /// Seconds from the start of the measured span [default: its end]
    #[arg(long, value_name = "S", value_parser = within([-MAX_SECONDS, 2.0 * MAX_SECONDS]))]
    at: Option<f64>,
    /// Which trial, numbered as for `trace`
    #[arg(long, value_name = "N", default_value_t = 0)]
    trial: u64,
}

impl Study for RoutesStudy {
    const NAME: &'static str = "routes";
    const SUMMARY: Option<&'static str> = Some("A node's routing table, MPRs or zone at one moment");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "Routes",
        purpose: "Which routes does the selected node know at one moment?",
    }];

    type Arguments = RoutesArguments;
    type Choices = ();
    type Report = TablesReport;

    fn from_arguments(arguments: RoutesArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let node = id_of(&plan, &arguments.node)?;
        let at_s = arguments.at.unwrap_or(plan.trial.measured_s());
        Ok(Invocation::new(plan, Self { node, trial: arguments.trial, at_s }))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { node: window.selected_one()?, trial: window.trial, at_s: window.cursor_s })
    }

    fn applies_to(plan: &Plan) -> bool {
        plan.trial.protocol != Protocol::MeshCore
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<TablesReport> {
        tables(network, self.node, self.trial, self.at_s, context)
    }
}
