//! `report`: one HTML page to send to the group.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::drafts::Drafts;
use super::output::Answer;
use super::session::{Session, replacing};
use crate::error::Result;
use crate::export::{check_report, report_terrain, write_report};
use crate::plan::Plan;
use crate::study::interface::values::within;
use crate::study::interface::{Packets, StudyContext};
use crate::units::Metres;

/// What is typed after `report`.
#[derive(Args, Serialize)]
pub struct ReportArguments {
    #[serde(skip)]
    plan: PathBuf,
    /// Ending in .html for the page, .txt for a few lines to paste into a chat, or .kmz for Google Earth
    #[arg(short, long, value_name = "FILE")]
    #[serde(skip)]
    output: PathBuf,
    /// The mesh as it stands: the page then lists the changes, with each repeater's commands
    #[arg(long, value_name = "PLAN")]
    #[serde(skip)]
    baseline: Option<PathBuf>,
    /// Saved packets, which tell what fills the air and who carries it
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with = "baseline")]
    #[serde(skip)]
    from: Vec<PathBuf>,
    /// Show each node in the middle of a square this many km wide, and leave out the coverage map
    #[arg(long, value_name = "KM", value_parser = within([0.01, 1000.0]))]
    blur: Option<f64>,
}

pub fn report(session: &mut Session, arguments: &ReportArguments) -> Result<Answer> {
    let drafts = Drafts::from_now();
    let output = &arguments.output;
    check_report(output, arguments.baseline.is_some(), arguments.blur.is_some())?;
    let packets = Packets::read(&arguments.from)?;
    let baseline = arguments.baseline.as_deref().map(Plan::load).transpose()?;
    let plan = session.load(&arguments.plan)?;
    let (baseline, plan) = session.adopt_with_baseline(baseline, plan)?;
    session.terrain(&report_terrain(&plan, baseline.as_deref())?)?;
    let network = session.network(plan)?;
    let blur = arguments.blur.map(Metres::from_km);
    let context = StudyContext { on_draft: &|sheet| drafts.show(&sheet), ..session.context() };
    replacing(output, || write_report(&network, baseline.as_deref(), blur, &packets.0, output, &context))?;
    session.answer(&json!({ "nodes": network.nodes.len() }), |_| format!("Wrote {}.", output.display()))
}
