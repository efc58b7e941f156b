//! The command line: reads what was typed, runs a study or another command, and prints its answer.

mod args;
mod clashes;
mod coverage;
mod drafts;
mod exchange;
mod experiment;
mod help;
mod measure;
mod output;
mod radio;
mod report;
mod session;
mod studies;
mod trace;
mod track;
mod variant;

use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches};

use self::args::{Arguments, Command, Common};
use self::output::Answer;
use self::session::Session;
use crate::error::{Error, Result};
use crate::preferences::{Home, LaunchOptions};

/// Runs the command that was typed, or `open_window` if there is none.
pub fn main(open_window: impl FnOnce(LaunchOptions) -> Result<()>) -> ExitCode {
    let matches = definition().get_matches_from(args::command_line());
    let Arguments { plan, command, common } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some(threads) = common.threads {
        // It fails only if a pool exists, and nothing has made one yet.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
    }
    if matches.subcommand().is_none() {
        return output::exit_code(open_window(launch(plan, common)).err().as_ref());
    }
    let mut session = Session::new(common);
    let progress = session.progress.clone();
    let answer = record_command(&mut session, command.as_ref(), &matches)
        .and_then(|()| clashes::check(&definition(), &matches))
        .and_then(|()| ask_password(&mut session, command.as_ref()))
        .and_then(|()| output::with_progress(&progress, || answer(&mut session, command, &matches)));
    output::finish(&session, answer)
}

/// All that can be typed: the registry's studies, and then the other commands.
fn definition() -> clap::Command {
    let with_studies = clap::Command::new("ridgehop").subcommands(studies::commands());
    help::grouped_by_task(Arguments::augment_args(with_studies))
}

fn launch(file: Option<std::path::PathBuf>, common: Common) -> LaunchOptions {
    LaunchOptions {
        home: Home::find(),
        file,
        terrain: common.terrain,
        terrain_url: common.terrain_url,
        land_cover_url: common.land_cover_url,
        offline: common.offline,
        seed: common.seed,
        settings: common.set,
    }
}

/// Before anything can fail, so that the manifest of a failure has it too.
fn record_command(session: &mut Session, command: Option<&Command>, matches: &ArgMatches) -> Result<()> {
    session.command = match command {
        Some(command) => serde_json::json!(command),
        None => studies::options(matches)?,
    };
    Ok(())
}

fn ask_password(session: &mut Session, command: Option<&Command>) -> Result<()> {
    if let Some(Command::Radio(arguments)) = command {
        session.password = arguments.ask_password()?;
    }
    Ok(())
}

/// A subcommand that is no [`Command`] is a study.
fn answer(session: &mut Session, command: Option<Command>, matches: &ArgMatches) -> Result<Answer> {
    let Some(command) = command else { return studies::answer(session, matches) };
    match command {
        Command::Airtime(arguments) => radio::airtime(session, &arguments),
        Command::Loss { cases, model } => radio::loss(session, &cases, model),
        Command::Coverage(arguments) => coverage::coverage(session, &arguments),
        Command::Download(arguments) => coverage::download(session, &arguments),
        Command::Variant(arguments) => variant::variant(session, &arguments),
        Command::Track(arguments) => track::track(session, &arguments),
        Command::Trace(arguments) => trace::trace(session, arguments),
        Command::Report(arguments) => report::report(session, &arguments),
        Command::Radio(arguments) => measure::answer(session, arguments),
        Command::Exchange(exchange) => exchange::answer(session, exchange),
        Command::Experiment(command) => experiment::answer(session, command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "ridgehop", &mut script);
            Ok(Answer::Text(String::from_utf8_lossy(&script).into_owned()))
        }
        Command::Manual { folder } => clap_mangen::generate_to(definition(), &folder)
            .map(|()| Answer::Text(String::new()))
            .map_err(|cause| Error::in_file(&folder, cause)),
    }
}
