//! The commands that explain and pass on: why, trace and report.

use std::path::PathBuf;

use clap::Subcommand;
use serde::Serialize;
use serde_json::json;

use super::output::{Answer, table, warn};
use super::session::{Session, replacing};
use super::values::{ids, within};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::export::{TrialFile, write_report, write_trial};
use crate::files::has_ending;
use crate::plan::Plan;
use crate::study::coverage::ServedGround;
use crate::study::operator::why::pair;
use crate::study::sheet::TrialChoice;
use crate::study::trials::trace::Trial;
use crate::text::count_of;
use crate::units::Metres;

#[derive(Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Diagnose {
    /// How often a direct message between two nodes arrives, and where it is lost
    Why {
        #[serde(skip)]
        plan: PathBuf,
        from: String,
        to: String,
    },
    /// One trial's messages, and its events as files
    Trace {
        #[serde(skip)]
        plan: PathBuf,
        /// Which trial
        #[arg(long, value_name = "N", default_value_t = 0)]
        trial: u64,
        /// Add a direct message between these two, as `why` does, and show its frames
        #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
        between: Vec<String>,
        /// Write every event as CSV
        #[arg(long, value_name = "FILE")]
        #[serde(skip)]
        events: Option<PathBuf>,
        /// Write every reception's signal as CSV
        #[arg(long, value_name = "FILE")]
        #[serde(skip)]
        measurements: Option<PathBuf>,
        /// Write the frames as pcapng
        #[arg(long, value_name = "FILE")]
        #[serde(skip)]
        capture: Option<PathBuf>,
    },
    /// Write one HTML page to send to the group
    Report {
        #[serde(skip)]
        plan: PathBuf,
        #[arg(short, long, value_name = "FILE.html")]
        #[serde(skip)]
        output: PathBuf,
        /// The mesh as it stands: the page then lists the changes, with each repeater's commands
        #[arg(long, value_name = "PLAN")]
        #[serde(skip)]
        baseline: Option<PathBuf>,
        /// Show each node in the middle of a square this many km wide, and leave out the coverage map
        #[arg(long, value_name = "KM", value_parser = within([0.01, 1000.0]))]
        blur: Option<f64>,
    },
}

pub fn answer(session: &mut Session, diagnose: Diagnose) -> Result<Answer> {
    match diagnose {
        Diagnose::Why { plan, from, to } => {
            let network = session.open_network(&plan, false)?;
            let ends = ids(&network.plan, &[from, to])?;
            session.ask(|context| pair(&network, [ends[0], ends[1]], context), None)
        }
        Diagnose::Trace { plan, trial, between, events, measurements, capture } => {
            let network = session.open_network(&plan, false)?;
            let choice =
                TrialChoice { number: trial, between: ids(&network.plan, &between)?.try_into().ok(), hop: None };
            let files =
                [(TrialFile::Events, events), (TrialFile::Measurements, measurements), (TrialFile::Capture, capture)];
            let files: Vec<_> = files.into_iter().filter_map(|(file, path)| Some((file, path?))).collect();
            files.iter().try_for_each(|(file, path)| require_ending(path, file.ending()))?;
            let trial = Trial::play(network, session.common.seed, choice, &session.progress)?;
            files.iter().try_for_each(|(file, path)| replacing(path, || write_trial(&trial, *file, path)))?;
            trace(session, &trial)
        }
        Diagnose::Report { plan, output, baseline, blur } => {
            require_ending(&output, "html")?;
            let baseline = baseline.as_deref().map(Plan::load).transpose()?;
            let plan = session.load(&plan)?;
            let (baseline, plan) = session.adopt_with_baseline(baseline, plan)?;
            session.terrain(&ServedGround::needs(&plan))?;
            let network = session.network(plan)?;
            let blur = blur.map(Metres::from_km);
            replacing(&output, || write_report(&network, baseline.as_deref(), blur, &output, &session.context()))?;
            session.answer(&json!({ "nodes": network.nodes.len() }), |_| format!("Wrote {}.", output.display()))
        }
    }
}

/// So that a slip cannot write over a plan.
fn require_ending(path: &std::path::Path, ending: &str) -> Result<()> {
    has_ending(path, &format!(".{ending}"))
        .then_some(())
        .ok_or_else(|| Error::in_file(path, format_args!("the name must end in .{ending}")))
}

fn trace(session: &Session, trial: &Trial) -> Result<Answer> {
    let log = &trial.log;
    if log.is_cut_short {
        warn("the trial has more events than are kept, so its end is missing; shorten duration_s");
    }
    let mut readers = vec![0; log.messages.len()];
    for delivery in &log.deliveries {
        readers[delivery.0 as usize] += 1;
    }
    let message = |index: u32| {
        let at_s = (trial.clock(log.messages[index as usize].at) * 1000.0).round() / 1000.0;
        (at_s, trial.describe_message(index), log.frames_of(index).count(), readers[index as usize])
    };
    let messages: Vec<_> = (0..log.messages.len() as u32).map(message).collect();
    let listed: Vec<_> = messages
        .iter()
        .map(
            |(at_s, what, frames, read_by)| json!({ "at_s": at_s, "what": what, "frames": frames, "read_by": read_by }),
        )
        .collect();
    let result = json!({ "frames": log.frames.len(), "receptions": log.receptions.len(), "messages": listed, "added_message": trial.probe });
    session.answer(&result, |_| {
        let rows = messages.iter().map(|(at_s, what, frames, read_by)| {
            [what.clone(), format!("{at_s:.3}"), frames.to_string(), read_by.to_string()]
        });
        let frames = trial.probe.into_iter().flat_map(|probe| log.frames_of(probe)).map(|frame| {
            let lost = log.receptions_of(frame).iter().filter(|traced| traced.outcome.is_loss()).count();
            [
                trial.name_of(frame.air.sender),
                frame.content.kind.label().into(),
                format!("{:.3}", trial.clock(frame.air.start)),
                lost.to_string(),
            ]
        });
        let listing = match trial.probe {
            Some(_) => table(["Sender", "Packet", "At, s", "Lost at"], 2, frames),
            None => table(["Message", "At, s", "Frames", "Read by"], 1, rows),
        };
        format!(
            "{listing}\n\nTrial {}: {} and {}.",
            trial.choice.number,
            count_of(log.frames.len(), "frame"),
            count_of(log.receptions.len(), "reception")
        )
    })
}
