//! Values and rows that were left out, counted so that each reason costs one warning.

use super::table::Table;

/// The cells and rows of one table that were left out, counted by reason.
#[derive(Default)]
pub struct Omissions(Vec<Omission>);

struct Omission {
    /// What is counted together.
    group: &'static str,
    first_line: usize,
    first_text: String,
    count: usize,
}

impl Omissions {
    /// `text` is kept for the first of each `group`.
    pub fn add(&mut self, group: &'static str, line: usize, text: impl Into<String>) {
        match self.0.iter_mut().find(|omission| omission.group == group) {
            Some(omission) => omission.count += 1,
            None => self.0.push(Omission { group, first_line: line, first_text: text.into(), count: 1 }),
        }
    }

    pub fn warnings(self, table: &Table) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|Omission { first_line, first_text, count, .. }| {
            let more = if count > 1 { format!(" (and {} more like it)", count - 1) } else { String::new() };
            format!("{}: {first_text}{more}", table.place(first_line))
        })
    }
}
