//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::{WhyReport, why};
use crate::error::Result;
use crate::network::Network;
use crate::plan::NodeId;
use crate::study::interface::values::id_of;
use crate::study::interface::{CommandInputs, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};

/// What becomes of a direct message.
#[derive(Clone, PartialEq)]
pub struct WhyStudy {
    /// The sender and the addressee.
    between: [NodeId; 2],
}

/// What is typed after `why`.
#[derive(Args, Serialize)]
pub struct WhyArguments {
    #[serde(skip)]
    plan: PathBuf,
    from: String,
    to: String,
}

impl Study for WhyStudy {
    const NAME: &'static str = "why";
    const SUMMARY: Option<&'static str> =
        Some("How often a direct message between two nodes arrives, and where it is lost");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Diagnose,
        title: "Why is it lost?",
        purpose: "Where do messages between two nodes get lost?",
    }];

    type Arguments = WhyArguments;
    type Choices = ();
    type Report = WhyReport;

    fn from_arguments(arguments: WhyArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let between = [id_of(&plan, &arguments.from)?, id_of(&plan, &arguments.to)?];
        Ok(Invocation::new(plan, Self { between }))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { between: window.pair? })
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<WhyReport> {
        why(network, self.between, context)
    }
}
