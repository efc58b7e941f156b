//! How do transfers to a pool of servers fare? On the command line, `run` answers this for a plan with clients.

use std::sync::Arc;

use crate::error::Result;
use crate::network::Network;
use crate::study::interface::{
    CommandInputs, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};
use crate::study::trials::transfers::{ServiceReport, transfers};

/// The transfers of a plan with clients.
#[derive(Clone, PartialEq)]
pub struct TransfersStudy;

impl Study for TransfersStudy {
    const NAME: &'static str = "transfers";
    const SUMMARY: Option<&'static str> = None;
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Research,
        title: "Transfers",
        purpose: "How do clients fare that send data to a pool of servers?",
    }];

    type Arguments = PlanArgument;
    type Choices = ();
    type Report = ServiceReport;

    fn from_arguments(arguments: PlanArgument, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        window.plan.has_service().then_some(Self)
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<ServiceReport> {
        transfers(network, context)
    }
}
