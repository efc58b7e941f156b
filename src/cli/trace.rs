//! `trace`: one trial's messages, and its events as files.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::output::{Answer, require_ending, table, warn};
use super::session::{Session, replacing};
use crate::choice::Choice;
use crate::error::Result;
use crate::export::{TrialFile, write_trial};
use crate::study::interface::CommandInputs;
use crate::study::interface::values::ids;
use crate::study::sheet::TrialChoice;
use crate::study::trials::trace::Trial;
use crate::text::count_of;

/// What is typed after `trace`.
#[derive(Args, Serialize)]
pub struct TraceArguments {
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
}

pub fn trace(session: &mut Session, arguments: TraceArguments) -> Result<Answer> {
    let plan = session.open(&arguments.plan)?;
    let network = session.network(plan)?;
    let between = ids(&network.plan, &arguments.between)?.try_into().ok();
    let choice = TrialChoice { number: arguments.trial, between, hop: None };
    let files = [
        (TrialFile::Events, arguments.events),
        (TrialFile::Measurements, arguments.measurements),
        (TrialFile::Capture, arguments.capture),
    ];
    let files: Vec<_> = files.into_iter().filter_map(|(file, path)| Some((file, path?))).collect();
    for (file, path) in &files {
        require_ending(path, file.ending())?;
    }
    let trial = Trial::play(network, session.common.seed, choice, &session.progress)?;
    for (file, path) in &files {
        replacing(path, || write_trial(&trial, *file, path))?;
    }
    summarise(session, &trial)
}

fn summarise(session: &Session, trial: &Trial) -> Result<Answer> {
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
