//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_DARK_DAYS, SolarReport, solar, terrain_needed};
use crate::error::Result;
use crate::network::Network;
use crate::plan::{NodeId, Plan};
use crate::study::interface::values::{ids, within};
use crate::study::interface::{CommandInputs, Form, Invocation, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::study::operator::energy::WHERE_TO_SET;
use crate::terrain::TileSet;

const DARK_DAYS: [f64; 2] = [0.0, 365.0];

/// Whether solar nodes survive the winter.
#[derive(Clone, PartialEq)]
pub struct SolarStudy {
    /// If it is empty, those with a panel, or else the repeaters.
    only: Vec<NodeId>,
    dark_days: f64,
}

/// What is typed after `solar`.
#[derive(Args, Serialize)]
pub struct SolarArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Only this node (repeatable) [default: those with a panel, or else the repeaters]
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// The days without any light that the smallest sizes must bridge
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DARK_DAYS, value_parser = within(DARK_DAYS))]
    dark_days: f64,
}

/// The options of the solar study in the window.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SolarChoices {
    dark_days: f64,
}

impl Default for SolarChoices {
    fn default() -> Self {
        Self { dark_days: DEFAULT_DARK_DAYS }
    }
}

impl Study for SolarStudy {
    const NAME: &'static str = "solar";
    const SUMMARY: Option<&'static str> =
        Some("Whether solar nodes survive the winter, and the smallest panel and battery");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Site,
        title: "Solar year",
        purpose: "Which panel and battery get a node through the winter?",
    }];

    type Arguments = SolarArguments;
    type Choices = SolarChoices;
    type Report = SolarReport;

    fn from_arguments(arguments: SolarArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let plan = inputs.open(&arguments.plan)?;
        let only = ids(&plan, &arguments.only)?;
        Ok(Invocation::new(plan, Self { only, dark_days: arguments.dark_days }))
    }

    fn from_choices(choices: &SolarChoices, window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { only: window.only()?, dark_days: choices.dark_days })
    }

    fn form(choices: &mut SolarChoices, _: &WindowInputs<'_>, form: &mut dyn Form) {
        form.selection_only();
        let help = "The days without any light that the smallest sizes keep in hand.";
        form.number("Dark days to bridge", help, &mut choices.dark_days, DARK_DAYS, "");
        form.hint(WHERE_TO_SET);
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Ok(terrain_needed(plan, &self.only))
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<SolarReport> {
        solar(network, &self.only, self.dark_days, context)
    }
}
