//! The top page of `--help`, which lists the commands by task. Clap itself can only give them one heading.

use std::fmt::Write;

use clap::Command;

use crate::study::interface::Workspace;
use crate::study::registry;

/// A heading of the help, and the commands under it.
struct Task {
    heading: &'static str,
    /// The studies of this workspace come first, in the order of the registry. So a new study needs no line here.
    workspace: Option<Workspace>,
    /// The commands that have no page in the window.
    others: &'static [&'static str],
}

/// An operator's come first. A command that no task claims goes under the last.
const TASKS: [Task; 7] = [
    Task { heading: "Load a mesh, and share it", workspace: None, others: &["import", "download", "report", "export"] },
    Task { heading: "Site a repeater", workspace: Some(Workspace::Site), others: &["path", "reach", "coverage"] },
    Task {
        heading: "Check up on a mesh",
        workspace: Some(Workspace::Diagnose),
        others: &["check", "links", "run", "trace"],
    },
    Task { heading: "Measure a real mesh", workspace: Some(Workspace::Measure), others: &["radio", "decode"] },
    Task { heading: "Try a change", workspace: Some(Workspace::Improve), others: &["variant"] },
    Task { heading: "Research", workspace: Some(Workspace::Research), others: &["track", "merge", "repeat"] },
    Task { heading: "Other tools", workspace: None, others: &[] },
];

/// The place of a command's task in [`TASKS`], and its rank within that task.
fn place_of(name: &str) -> (usize, usize) {
    let first_tab = registry::find(name).and_then(|study| study.tabs.first());
    let claim = |(place, task): (usize, &Task)| {
        if first_tab.is_some_and(|tab| Some(tab.workspace) == task.workspace) {
            return Some((place, 0));
        }
        task.others.iter().position(|other| *other == name).map(|rank| (place, rank + 1))
    };
    TASKS.iter().enumerate().find_map(claim).unwrap_or((TASKS.len() - 1, 0))
}

/// Only the layout of the help changes, so the man pages and the completions still find every command.
pub fn grouped_by_task(program: Command) -> Command {
    let mut commands: Vec<_> = program.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    commands.sort_by_cached_key(|command| place_of(command.get_name()));
    let width = commands.iter().map(|command| command.get_name().len()).max().unwrap_or(0);
    let header = program.get_styles().get_header();
    let literal = program.get_styles().get_literal();

    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    let mut open_task = None;
    // Writing to a string cannot fail.
    for command in commands {
        let name = command.get_name();
        let (task, _) = place_of(name);
        if open_task.replace(task) != Some(task) {
            let _ = writeln!(page, "\n{header}{}:{header:#}", TASKS[task].heading);
        }
        let summary = command.get_about().cloned().unwrap_or_default();
        let _ = writeln!(page, "  {literal}{name:width$}{literal:#}  {summary}");
    }
    page += "\nType `ridgehop COMMAND --help` for the options of one command.\n";
    let _ = write!(page, "\n{header}Arguments:{header:#}\n{{positionals}}\n\n{header}Options:{header:#}\n{{options}}");
    program.help_template(page)
}
