//! `track`: gives nodes the tracks that a file holds.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::output::Answer;
use super::session::Session;
use crate::error::Result;
use crate::import::read_tracks;
use crate::study::interface::CommandInputs;
use crate::study::research::touch::TrackArguments;

/// What is typed after `track`.
#[derive(Args, Serialize)]
pub struct TrackFileArguments {
    #[serde(skip)]
    plan: PathBuf,
    #[serde(skip)]
    file: PathBuf,
    #[arg(short, long, value_name = "PLAN")]
    #[serde(skip)]
    output: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    track: TrackArguments,
}

pub fn track(session: &mut Session, arguments: &TrackFileArguments) -> Result<Answer> {
    let plan = session.open(&arguments.plan)?;
    let (plan, report) = read_tracks(&plan, &arguments.file, &arguments.track.options(&plan)?)?;
    let plan = session.adopt(plan)?;
    session.save(&plan, &arguments.output)?;
    session.answer(&report, |report| report.summary())
}
