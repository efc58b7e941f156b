//! Repeaters' console lines as a table.

use super::Table;
use crate::study::proposal::changes::Script;

/// The scripts as a table, and their warnings as numbered notes that its rows refer to.
pub fn command_table(scripts: &[Script]) -> (Table, Vec<String>) {
    let mut warnings: Vec<&String> = Vec::new();
    let mut rows = Vec::new();
    for script in scripts {
        let mut numbers: Vec<_> = script.warnings.iter().map(|warning| 1 + place_of(&mut warnings, warning)).collect();
        numbers.sort_unstable();
        let marks: String = numbers.iter().map(|number| format!(" [{number}]")).collect();
        let [read_first, commands, undo] =
            [&script.read_first, &script.commands, &script.undo].map(|lines| lines.join("\n"));
        rows.push((vec![script.node.id], [format!("{}{marks}", script.node.name), read_first, commands, undo]));
    }
    let table = Table::new("Commands", ["Repeater", "Read first", "Type this", "To undo"], 4, rows);
    let notes = warnings.iter().zip(1..).map(|(warning, number)| format!("[{number}] {warning}"));
    (Table { holds_commands: true, ..table }, notes.collect())
}

/// Where `item` is in `list`, to which it is added if it is new.
fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
