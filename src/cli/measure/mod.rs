//! `ridgehop radio …`: the commands that talk to a real mesh.

mod args;

use std::cell::Cell;
use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;

pub use self::args::RadioArguments;
use self::args::{
    Action, ApplyArguments, Connection, HistoryArguments, ListenArguments, SampleArguments, SurveyArguments,
    UndoArguments,
};
use super::output::{Answer, describe_sheet, table, tell, warn};
use super::session::Session;
use crate::device::{Message, Radio, Rights, Secret, bluetooth_radios, serial_ports};
use crate::error::{Error, Result};
use crate::measure::apply::{self, ChangeSet, Journal, JournalReport};
use crate::measure::listen::{self, History, Listening, Monitor, Source};
use crate::measure::survey::{self, SurveyRequest};
use crate::measure::{MESSAGES_WARNING, info, sample};
use crate::plan::{Plan, one_line};
use crate::preferences::{Home, Preferences};
use crate::progress::Progress;
use crate::study::interface::CommandInputs;
use crate::study::interface::values::ids;
use crate::study::sheet::Report;
use crate::study::trials::WORK;
use crate::study::trials::compare::paired;

const STATUS_INTERVAL: Duration = Duration::from_secs(60);

impl RadioArguments {
    /// A password is never an argument, since other programs can read those. Called before the progress bar is drawn.
    pub fn ask_password(&self) -> Result<Option<Secret>> {
        let (Action::Survey(SurveyArguments { ask_password: true, .. })
        | Action::Apply(ApplyArguments { ask_password: true, .. })
        | Action::Listen(ListenArguments { ask_password: true, .. })) = self.action
        else {
            return Ok(None);
        };
        let line = if stdin().is_terminal() {
            rpassword::prompt_password("Password: ")
        } else {
            stdin().lines().next().unwrap_or_else(|| Err(std::io::ErrorKind::UnexpectedEof.into()))
        };
        line.map(|line| Some(Secret::new(line)))
            .map_err(|cause| Error::BadInput(format!("no password was given: {cause}")))
    }
}

pub fn answer(session: &mut Session, arguments: RadioArguments) -> Result<Answer> {
    match arguments.action {
        Action::Ports { bluetooth } => ports(session, bluetooth),
        Action::Info(connection) => {
            let info = info::info(&mut connect(session, &connection)?)?;
            show(session, &info, "")
        }
        Action::Survey(arguments) => survey(session, &arguments),
        Action::Sample(arguments) => take_sample(session, &arguments),
        Action::Listen(arguments) => listen(session, arguments),
        Action::History(arguments) => history(session, &arguments),
        Action::Apply(arguments) => apply(session, &arguments),
        Action::Undo(arguments) => undo(session, &arguments),
    }
}

fn say(step: String) {
    tell("radio", step);
}

/// To the terminal alone, and at once, since it is on the radio no longer.
fn hand_over(message: Message) {
    tell("message", one_line(&format!("from {}: {}", message.sender_text(), message.text.reveal())));
}

fn connect(session: &Session, connection: &Connection) -> Result<Radio> {
    Ok(Radio::open(&connection.radio.parse()?, Box::new(hand_over), &session.progress)?)
}

fn home() -> Result<Home> {
    Home::find().ok_or_else(|| Error::Failed("there is no folder for Ridgehop's own files; set RIDGEHOP_HOME".into()))
}

fn show(session: &mut Session, report: &impl Report, last_lines: &str) -> Result<Answer> {
    session.shortfall = report.stopped_by();
    session.answer(report, |report| format!("{}\n{last_lines}", describe_sheet(&report.sheet())))
}

/// Gives the line that says so.
fn write(session: &Session, plan: &Plan, output: Option<&Path>) -> Result<String> {
    let Some(output) = output else { return Ok(String::new()) };
    session.save(plan, output)?;
    Ok(format!("Wrote {}.", output.display()))
}

fn ports(session: &Session, with_bluetooth: bool) -> Result<Answer> {
    let mut ports = serial_ports()?;
    if with_bluetooth {
        ports.extend(bluetooth_radios(&session.progress)?);
    }
    session.answer(&json!({ "ports": ports }), |_| {
        if ports.is_empty() {
            return "No port was found. Plug the radio in with a cable that carries data.".into();
        }
        table(["Port", "What it is"], 2, ports.iter().map(|port| [port.address.clone(), port.description.clone()]))
    })
}

fn survey(session: &mut Session, arguments: &SurveyArguments) -> Result<Answer> {
    let plan = session.open(&arguments.plan)?;
    let request = SurveyRequest {
        nodes: ids(&plan, &arguments.node)?,
        count: arguments.count.into(),
        rights: if arguments.admin { Rights::Admin } else { Rights::Guest },
        password: session.password.take(),
        budget: Duration::from_secs_f64(arguments.budget),
        notebook_file: Some(home()?.survey_file()),
        is_afresh: arguments.afresh,
    };
    let mut radio = connect(session, &arguments.connection)?;
    let network = session.network(Arc::clone(&plan))?;
    let preview = survey::preview(&mut radio, &network, &request)?;
    if preview.is_by_air && !arguments.yes {
        return show(session, &preview, "Nothing was transmitted. Add --yes and -o PLAN to start.");
    }
    for sentence in preview.sheet().sentences() {
        say(sentence.to_owned());
    }
    let mut surveyed = survey::run(&mut radio, &network, &request, &preview, &session.context(), &say)?;
    drop(radio);
    surveyed.calibrate(&network, &session.context(), &say);
    let mut plan = Plan::clone(&plan);
    surveyed.enter(&mut plan);
    let written = write(session, &plan, arguments.output.as_deref())?;
    surveyed.discard_notes();
    show(session, &surveyed.report, &written)
}

fn take_sample(session: &mut Session, arguments: &SampleArguments) -> Result<Answer> {
    let mut plan = Plan::clone(&*session.open(&arguments.plan)?);
    let mut companion = connect(session, &arguments.connection)?.into_companion()?;
    let sample = sample::sample(&mut companion, &plan, arguments.at)?;
    sample.enter(&mut plan);
    let written = write(session, &plan, arguments.output.as_deref())?;
    show(session, &sample, &written)
}

fn listen(session: &mut Session, arguments: ListenArguments) -> Result<Answer> {
    let plan = session.open(&arguments.plan)?;
    let home = home()?;
    let is_offline = session.common.offline || Preferences::load(Some(&home))?.offline;
    let source = Source::parse(&arguments.source, arguments.topic, session.password.take(), is_offline)?;
    if let Some(warning) = source.warning() {
        warn(warning);
    }
    let told_at = Cell::new(Instant::now());
    let on_update = |monitor: &Monitor| {
        if told_at.get().elapsed() >= STATUS_INTERVAL {
            told_at.set(Instant::now());
            let sheet = monitor.report(Timestamp::now()).sheet();
            say([vec![sheet.headline], sheet.cautions].concat().join(" "));
        }
    };
    let listening = Listening {
        duration: arguments.seconds.map(Duration::from_secs_f64),
        history: Some(&History::at(home.history_file())),
        progress: &session.progress,
        say: &say,
        on_update: &on_update,
    };
    let mut monitor = Monitor::new(Arc::clone(&plan));
    listen::listen(&source, &mut monitor, &listening)?;
    // Ctrl-C is the usual way to end it, and no failure.
    session.progress = Progress::default();
    let mut last_lines = Vec::new();
    if arguments.output.is_some() {
        let (entered, notes) = monitor.entered_in(&plan)?;
        last_lines = notes;
        last_lines.push(write(session, &entered, arguments.output.as_deref())?);
    }
    show(session, &monitor.report(Timestamp::now()).stopped(), &last_lines.join("\n"))
}

fn history(session: &mut Session, arguments: &HistoryArguments) -> Result<Answer> {
    let home = home()?;
    let changed = arguments.changed.map_or_else(|| Journal::last_change(&home.journal_folder()), Ok)?;
    let history = History::at(home.history_file());
    let source = arguments.source.as_deref();
    // First without the prediction, which takes a while.
    let measured = history.before_and_after(source, changed, arguments.days, None)?;
    let [before, after] = &arguments.plans[..] else { return show(session, &measured, "") };
    let [before, after] = session.adopt_pair(Plan::load(before)?, Plan::load(after)?)?;
    let networks = [session.network(before)?, session.network(after)?];
    let predicted = paired(networks, &session.context(), WORK, drop)?;
    let both = history.before_and_after(source, changed, arguments.days, Some(&predicted))?;
    show(session, &both, "")
}

fn apply(session: &mut Session, arguments: &ApplyArguments) -> Result<Answer> {
    if !session.common.set.is_empty() {
        return Err(Error::BadInput("--set would change both plans alike; put the change into the proposal".into()));
    }
    let [baseline, plan] = session.adopt_pair(Plan::load(&arguments.baseline)?, Plan::load(&arguments.proposal)?)?;
    let folder = home()?.journal_folder();
    let only = ids(&plan, &arguments.node)?;
    let mut radio = connect(session, &arguments.connection)?;
    let is_by_air = matches!(radio, Radio::Companion(_));
    let mut changes = ChangeSet::between(&baseline, &plan, &only, is_by_air)?;
    changes.budget = Duration::from_secs_f64(arguments.budget);
    changes.estimate_reading(&mut radio)?;
    if changes.repeaters.is_empty() || (changes.readable().count() == 0 && !arguments.yes) {
        return show(session, &changes, "");
    } else if is_by_air && !arguments.read && !arguments.yes {
        return show(session, &changes, "Add --read to see the present values, or --yes to make the changes.");
    } else if is_by_air {
        for sentence in changes.sheet().sentences() {
            say(sentence.to_owned());
        }
    }
    let network = session.network(baseline)?;
    let password = session.password.take();
    changes.read(&mut radio, &network, password.as_ref(), &session.progress, &say)?;
    let is_held_back = changes.refused().next().is_some() && !arguments.skip_refused;
    if !arguments.yes || is_held_back || changes.ready().next().is_none() {
        let answer =
            show(session, &changes, if arguments.yes { "" } else { "Nothing was changed. Add --yes to send." });
        if arguments.yes && changes.refused().next().is_some() {
            let cause = "nothing was changed, since some repeaters are refused; --skip-refused changes the others";
            session.shortfall = Some(Error::Failed(cause.into()));
        }
        return answer;
    }
    say(describe_sheet(&changes.sheet()));
    let report = changes.send(&mut radio, &folder, &session.progress, &say)?;
    show(session, &report, "\"ridgehop radio undo\" gives the earlier values back.")
}

fn undo(session: &mut Session, arguments: &UndoArguments) -> Result<Answer> {
    let journal = match &arguments.journal {
        Some(file) => Journal::load(file)?,
        None => Journal::to_undo(&home()?.journal_folder())?,
    };
    if !arguments.yes {
        return show(session, &JournalReport::before_undoing(journal), "Nothing was changed. Add --yes to undo.");
    }
    let mut radio = connect(session, &arguments.connection)?;
    if matches!(radio, Radio::Companion(_)) {
        warn(MESSAGES_WARNING);
    }
    let report = apply::undo(&mut radio, journal, &session.progress, &say);
    show(session, &report, "")
}
