//! Repeaters' console lines as a table.

use std::collections::HashMap;

use super::Table;
use crate::study::proposal::changes::Script;

/// A line of names is broken after about this many characters.
const NAMES_WIDTH: usize = 48;

/// The scripts as a table, and their warnings as numbered notes that its rows refer to. Repeaters that get the same
/// lines share a row, which names every one of them.
pub fn command_table(scripts: &[Script]) -> (Table, Vec<String>) {
    let mut warnings: Vec<&String> = Vec::new();
    let mut rows = Vec::new();
    for group in same_lines(scripts) {
        let script = group[0];
        let mut numbers: Vec<_> = script.warnings.iter().map(|warning| 1 + place_of(&mut warnings, warning)).collect();
        numbers.sort_unstable();
        let marks: String = numbers.iter().map(|number| format!(" [{number}]")).collect();
        let [read_first, commands, undo] =
            [&script.read_first, &script.commands, &script.undo].map(|lines| lines.join("\n"));
        let ids = group.iter().map(|script| script.node.id).collect();
        rows.push((ids, [names(&group) + &marks, read_first, commands, undo]));
    }
    let table = Table::new("Commands", ["Repeater", "Read first", "Type this", "To undo"], 4, rows);
    let notes = warnings.iter().zip(1..).map(|(warning, number)| format!("[{number}] {warning}"));
    (Table { holds_commands: true, ..table }, notes.collect())
}

/// In the order of the first of each group.
fn same_lines(scripts: &[Script]) -> Vec<Vec<&Script>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<&Script>> = Vec::new();
    for script in scripts {
        let lines = [&script.read_first, &script.commands, &script.undo, &script.warnings];
        let place = *places.entry(lines).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(script);
    }
    groups
}

/// With commas between, and no name split over two lines.
fn names(group: &[&Script]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for name in group.iter().map(|script| &script.node.name) {
        match lines.last_mut().filter(|line| line.len() + name.len() < NAMES_WIDTH) {
            Some(line) => *line = format!("{line}, {name}"),
            None => lines.push(name.clone()),
        }
    }
    lines.join(",\n")
}

/// Where `item` is in `list`, to which it is added if it is new.
fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
