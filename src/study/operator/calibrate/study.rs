//! How the study is asked: its arguments, its options in the window, and the ground that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::{CalibrationReport, calibrate, terrain_needed};
use crate::error::Result;
use crate::import::Import;
use crate::network::Network;
use crate::plan::Plan;
use crate::study::interface::{CommandInputs, Invocation, Packets, Study, StudyContext, Tab, WindowInputs, Workspace};
use crate::terrain::TileSet;

/// A fit of what is unknown to what was observed.
#[derive(Clone, PartialEq)]
pub struct CalibrateStudy {
    /// Their floods are replayed before and after.
    packets: Packets,
}

/// What is typed after `calibrate`.
#[derive(Args, Serialize)]
pub struct CalibrateArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Saved packets, whose floods are replayed before and after
    #[arg(long, num_args = 1.., value_name = "FILE")]
    #[serde(skip)]
    from: Vec<PathBuf>,
    /// Write the plan with the fitted values
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: Option<PathBuf>,
}

impl Study for CalibrateStudy {
    const NAME: &'static str = "calibrate";
    const SUMMARY: Option<&'static str> =
        Some("Fit surroundings, losses, heights, noise and positions to what was observed, and test the fit");
    const TABS: &'static [Tab] = &[Tab {
        workspace: Workspace::Measure,
        title: "Calibrate",
        purpose: "Correct the predictions with what the mesh really heard.",
    }];

    type Arguments = CalibrateArguments;
    type Choices = ();
    type Report = CalibrationReport;

    fn from_arguments(arguments: CalibrateArguments, inputs: &mut dyn CommandInputs) -> Result<Invocation<Self>> {
        let mut packets = Packets::default();
        if !arguments.from.is_empty() {
            packets = Packets(Import::read(&arguments.from)?.survey);
        }
        let plan = inputs.open(&arguments.plan)?;
        Ok(Invocation::new(plan, Self { packets }).writing_plan(arguments.output))
    }

    fn from_choices(_: &(), window: &WindowInputs<'_>) -> Option<Self> {
        Some(Self { packets: Packets(Arc::clone(window.packets)) })
    }

    fn terrain(&self, plan: &Plan) -> Result<TileSet> {
        Ok(terrain_needed(plan))
    }

    fn run(&self, network: &Arc<Network>, context: &StudyContext<'_>) -> Result<CalibrationReport> {
        calibrate(network, &self.packets.0, context)
    }
}
