//! Answers to stdout; progress, warnings and errors to stderr.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use comfy_table::{CellAlignment, Row, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::value::RawValue;

use super::session::Session;
use crate::error::{Error, Result};
use crate::files::has_ending;
use crate::progress::Progress;
use crate::study::interface::manifest::document;
use crate::study::sheet::Sheet;

/// What a command prints.
pub enum Answer {
    Text(String),
    Json(Box<RawValue>),
}

impl Session {
    /// `result` in the form that was asked for; `text` is called only if that is tables.
    pub fn answer<T: Serialize>(&self, result: &T, text: impl FnOnce(&T) -> String) -> Result<Answer> {
        if self.common.json {
            serde_json::value::to_raw_value(result).map(Answer::Json).map_err(|cause| Error::Failed(cause.to_string()))
        } else {
            Ok(Answer::Text(text(result)))
        }
    }
}

/// So that a slip cannot write over a plan.
pub fn require_ending(path: &Path, ending: &str) -> Result<()> {
    if has_ending(path, &format!(".{ending}")) {
        return Ok(());
    }
    Err(Error::in_file(path, format_args!("the name must end in .{ending}")))
}

/// Names come from files, and must not be able to steer the terminal.
fn without_control_characters(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

fn to_stderr(label: &str, text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{label}: {}", without_control_characters(&text.to_string()));
}

/// For a line that must stay readable while the progress bar is drawn.
pub fn tell(label: &str, text: impl Display) {
    // The classic console of Windows prints escape codes as they are.
    let clear_line = if cfg!(windows) { format!("\r{:79}\r", "") } else { "\r\x1b[2K".into() };
    let start = if std::io::stderr().is_terminal() { &clear_line } else { "" };
    to_stderr(&format!("{start}{label}"), text);
}

pub fn warn(text: impl Display) {
    to_stderr("warning", text);
}

/// The first `text_columns` are aligned left, and the rest right.
pub fn table<const N: usize>(
    headers: [&str; N],
    text_columns: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    aligned(headers, text_columns, rows.into_iter().map(Vec::from))
}

fn aligned(headers: impl Into<Row>, text_columns: usize, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headers).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if index < text_columns {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

pub fn describe_sheet(sheet: &Sheet) -> String {
    let sentences: Vec<_> = sheet.sentences().collect();
    let mut paragraphs = vec![sentences.join("\n")];
    for table in sheet.tables.iter().filter(|table| !table.rows.is_empty()) {
        let rows = aligned(&table.headers, table.text_columns, table.rows.iter().map(|row| row.cells.clone()));
        paragraphs.push(if table.title.is_empty() { rows } else { format!("{}\n{rows}", table.title) });
    }
    if sheet.ends_with_sentences {
        paragraphs.rotate_left(1);
    }
    paragraphs.join("\n\n")
}

/// Runs `work` with Ctrl-C wired to `progress`, and a bar if someone is watching.
pub fn with_progress<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    let interrupted = progress.clone();
    // Without the handler, Ctrl-C still ends the program; a second one always does.
    let _ = ctrlc::set_handler(
        move || if interrupted.is_cancelled() { std::process::exit(1) } else { interrupted.cancel() },
    );
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg} {bar:30}").expect("the template is valid");
            let bar = ProgressBar::new(100).with_style(style);
            while done.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                bar.set_message(progress.stage());
                bar.set_position((progress.fraction() * 100.0) as u64);
            }
            bar.finish_and_clear();
        });
        let result = work();
        drop(working);
        result
    })
}

pub fn finish(session: &Session, answer: Result<Answer>) -> ExitCode {
    // A cancelled run still answers with the trials that it had finished.
    let error = answer.as_ref().err().cloned().or(session.shortfall.clone()).or(session.progress.check().err());
    let text = match &answer {
        Ok(Answer::Text(text)) => Some(without_control_characters(text)),
        _ if !session.common.json => None,
        Ok(Answer::Json(result)) => document(session.manifest(), Some(result), error.as_ref()),
        Err(_) => document(session.manifest(), None, error.as_ref()),
    };
    let written = text.map_or(Ok(()), |text| writeln!(std::io::stdout().lock(), "{}", text.trim_end()));
    let unwritten = written.err().filter(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe);
    let write_error = unwritten.map(|cause| Error::Failed(format!("could not write the answer: {cause}")));
    exit_code(error.or(write_error).as_ref())
}

pub fn exit_code(error: Option<&Error>) -> ExitCode {
    let Some(error) = error else { return ExitCode::SUCCESS };
    to_stderr("error", error);
    ExitCode::from(if matches!(error, Error::BadInput(_)) { 2 } else { 1 })
}
