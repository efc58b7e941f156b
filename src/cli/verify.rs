//! The commands that hold the model against a real mesh: calibrate and replay.

use std::path::PathBuf;

use clap::Subcommand;
use serde::Serialize;

use super::output::Answer;
use super::session::Session;
use super::values::one_of;
use crate::error::Result;
use crate::import::Import;
use crate::study::operator::calibrate;
use crate::study::operator::calibrate::calibrate;
use crate::study::operator::replay::{Topology, replay};

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Verify {
    /// Fit surroundings, losses, heights, noise and positions to what was observed, and test the fit
    Calibrate {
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
    },
    /// Follow a real packet, and run it through the model
    Replay {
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
    },
}

pub fn answer(session: &mut Session, verify: Verify) -> Result<Answer> {
    match verify {
        Verify::Calibrate { plan, from, output } => {
            let packets = if from.is_empty() { Default::default() } else { Import::read(&from)?.survey };
            let plan = session.open(&plan)?;
            session.terrain(&calibrate::needs(&plan))?;
            let network = session.network(plan)?;
            session.ask(
                |context| calibrate(&network, &packets, context),
                output.as_deref().map(|path| (path, &*network.plan)),
            )
        }
        Verify::Replay { plan, hash, from, links, output } => {
            let survey = session.gather(&from, |service| service.around_packet(&hash))?.survey;
            let network = session.open_network(&plan, false)?;
            session.ask(
                |context| replay(&network, &survey, &hash, links, context),
                output.as_deref().map(|path| (path, &*network.plan)),
            )
        }
    }
}
