//! The command line: reads what was typed, calls a study, and prints its answer.

mod args;
mod clashes;
mod coverage;
mod diagnose;
mod exchange;
mod experiment;
mod improve;
mod mesh;
mod output;
mod radio;
mod routing;
mod session;
mod site;
mod values;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Arguments, Command};
use self::output::Answer;
use self::session::Session;
use crate::error::{Error, Result};
use crate::preferences::{Home, Launch};

/// Runs the command that was typed, or `open_window` if there is none.
pub fn main(open_window: impl FnOnce(Launch) -> Result<()>) -> ExitCode {
    let matches = Arguments::command().get_matches_from(args::typed());
    let Arguments { plan, command, common } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some(threads) = common.threads {
        // It fails only if a pool exists, and nothing has made one yet.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
    }
    let Some(command) = command else {
        let launch = Launch {
            home: Home::find(),
            file: plan,
            terrain: common.terrain,
            terrain_url: common.terrain_url,
            land_cover_url: common.land_cover_url,
            offline: common.offline,
            seed: common.seed,
            settings: common.set,
        };
        return output::exit_code(open_window(launch).err().as_ref());
    };
    let mut session = Session::new(common, &command);
    let answer = clashes::check(&Arguments::command(), &matches)
        .and_then(|()| output::with_progress(&session.progress.clone(), || answer(&mut session, command)));
    output::finish(&session, answer)
}

fn answer(session: &mut Session, command: Command) -> Result<Answer> {
    match command {
        Command::Diagnose(question) => diagnose::answer(session, question),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ridgehop", &mut script);
            Ok(Answer::Text(String::from_utf8_lossy(&script).into_owned()))
        }
        Command::Manual { folder } => clap_mangen::generate_to(Arguments::command(), &folder)
            .map(|()| Answer::Text(String::new()))
            .map_err(|cause| Error::in_file(&folder, cause)),
        Command::Verify(question) => verify::answer(session, question),
        Command::Exchange(exchange) => exchange::answer(session, exchange),
        Command::Routing(command) => routing::answer(session, command),
        Command::Check { plan, effective: true } => experiment::effective(session, &plan),
        Command::Check { plan, .. } => mesh::check(session, &plan),
        Command::Links { plan, all } => mesh::links(session, &plan, all),
        Command::Research(command) => experiment::answer(session, command),
        Command::Airtime(arguments) => radio::airtime(session, &arguments),
        Command::Path(arguments) => radio::path(session, &arguments),
        Command::Reach { plan, position } => radio::reach(session, &plan, position),
        Command::Loss { cases, model } => radio::loss(session, &cases, model),
        Command::Coverage(arguments) => coverage::coverage(session, &arguments),
        Command::Improve(question) => improve::answer(session, question),
        Command::Site(question) => site::answer(session, question),
        Command::Download(arguments) => coverage::download(session, &arguments),
    }
}
