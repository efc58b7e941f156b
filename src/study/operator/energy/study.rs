//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::sync::Arc;

use super::{EnergyReport, WHERE_TO_SET, energy};
use crate::error::Result;
use crate::network::Network;
use crate::study::interface::{
    CommandInputs, Form, Invocation, PlanArgument, Study, StudyContext, Tab, WindowInputs, Workspace,
};

/// What each node draws from its battery.
#[derive(Clone, PartialEq)]
pub struct EnergyStudy;

impl Study for EnergyStudy {
    const NAME: &'static str = "energy";
    const SUMMARY: Option<&'static str> = Some("What each node draws, and how long the network lasts on its batteries");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Site,
        title: "Batteries",
        purpose: "How long does each battery last without charging?",
    }];

    type Arguments = PlanArgument;
    type Choices = ();
    type Report = EnergyReport;

    fn from_arguments(arguments: PlanArgument, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self))
    }

    fn from_choices(_: &(), _: &WindowInputs<'_>) -> Option<Self> {
        Some(Self)
    }

    fn form(_: &mut (), _: &WindowInputs<'_>, form: &mut dyn Form) {
        form.hint(WHERE_TO_SET);
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<EnergyReport> {
        energy(network, context)
    }
}
