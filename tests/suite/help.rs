//! `--help` lists each command once, under its task, and the man pages and completions have them all.

use std::collections::BTreeSet;

use crate::support::Folder;

/// Each heading of the help that has commands under it, with their names.
fn tasks(folder: &Folder) -> Vec<(String, Vec<String>)> {
    let help = folder.run("--help").stdout;
    let commands = help.split_once("Arguments:").unwrap().0;
    let name = |line: &str| line.split_whitespace().next().unwrap().to_owned();
    let groups = commands.split("\n\n").filter_map(|paragraph| paragraph.split_once(":\n"));
    groups.map(|(heading, lines)| (heading.to_owned(), lines.lines().map(name).collect())).collect()
}

#[test]
fn commands_are_grouped_by_task_with_an_operators_first() {
    let tasks = tasks(&Folder::new());
    let firsts: Vec<_> = tasks.iter().map(|(heading, names)| [heading.as_str(), names[0].as_str()]).collect();
    let expected = [
        ["Load a mesh, and share it", "import"],
        ["Site a repeater", "site"],
        ["Check up on a mesh", "checkup"],
        ["Measure a real mesh", "calibrate"],
        ["Try a change", "tune"],
        ["Research", "protocols"],
        ["Other tools", "airtime"],
    ];
    assert_eq!(firsts, expected);
    // A command that no task claims would show up here.
    assert_eq!(tasks.last().unwrap().1, ["airtime", "loss", "completions"]);
}

#[test]
fn every_command_is_listed_once_and_has_a_man_page_completions_and_a_row_in_the_manual() {
    let folder = Folder::new();
    let mut listed: Vec<_> = tasks(&folder).into_iter().flat_map(|(_, names)| names).collect();
    listed.sort();

    std::fs::create_dir(folder.path("man")).unwrap();
    assert_eq!(folder.run("manual man").code, 0);
    let files = folder.path("man").read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let command = |file: String| Some(file.strip_prefix("ridgehop-")?.split(['-', '.']).next()?.to_owned());
    let with_man_page: BTreeSet<_> = files.filter_map(command).collect();
    assert_eq!(listed, Vec::from_iter(with_man_page));

    let completions = folder.run("completions fish").stdout;
    let manual = include_str!("../../docs/reference/commands.md");
    for name in listed {
        assert!(completions.contains(&format!("-a \"{name}\"")), "{name}");
        assert!(manual.contains(&format!("| `{name} ")), "{name}");
    }
}
