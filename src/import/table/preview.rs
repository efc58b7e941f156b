//! What the user is shown of a table, and asked about it.

use serde::Serialize;

use super::{Classification, Table};
use crate::choice::Choice;
use crate::import::columns::{Column, Contents};
use crate::import::headers::is_secret;
use crate::import::{Question, Remedy};

const EXAMPLE_LENGTH: usize = 24;

/// A table's columns as they were understood.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TablePreview {
    pub file: String,
    /// `None` while that is not settled.
    pub contents: Option<Contents>,
    pub rows: usize,
    pub columns: Vec<ColumnPreview>,
    pub unused: Vec<String>,
    /// Both the used and the unused, in the file's order.
    #[serde(skip)]
    pub all_columns: Vec<ColumnPreview>,
    /// Whether it is a drive test that does not say whose signal it measured.
    #[serde(skip)]
    pub lacks_sender: bool,
}

/// A column, and what it is taken for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ColumnPreview {
    pub header: String,
    pub meaning: String,
    /// The first cell that holds anything.
    pub example: String,
}

impl ColumnPreview {
    /// The meaning of a column that has none.
    pub(crate) const NOT_USED: &str = "not used";
}

impl TablePreview {
    /// What its rows are, in words.
    pub fn kind(&self) -> String {
        self.contents.map_or("kind not settled".into(), |contents| contents.label().to_lowercase())
    }
}

impl Table {
    fn example(&self, place: usize) -> String {
        let cell = self.examined(place).next().filter(|_| !is_secret(&self.raw.header[place]));
        cell.unwrap_or_default().chars().take(EXAMPLE_LENGTH).collect()
    }

    pub fn preview(&self, classification: Classification) -> TablePreview {
        let contents = if let Classification::Is(contents) = classification { Some(contents) } else { None };
        let mut preview = TablePreview {
            file: self.raw.path.display().to_string(),
            contents,
            rows: self.raw.rows.len() - self.first_row,
            columns: Vec::new(),
            unused: Vec::new(),
            all_columns: Vec::new(),
            lacks_sender: contents == Some(Contents::Samples) && self.lacks_sender(),
        };
        for (place, header) in self.raw.header.iter().enumerate().filter(|(_, header)| !header.is_empty()) {
            let heading = self.headings.iter().find(|(own, _)| *own == place).map(|(_, heading)| heading);
            let heading = heading.filter(|heading| contents.is_none_or(|contents| contents.uses(heading.column)));
            let meaning = heading.map_or(ColumnPreview::NOT_USED.into(), |heading| heading.meaning());
            let column = ColumnPreview { header: header.clone(), meaning, example: self.example(place) };
            match heading {
                Some(_) => preview.columns.push(column.clone()),
                None => preview.unused.push(header.clone()),
            }
            preview.all_columns.push(column);
        }
        preview
    }

    /// Those that reading it gave, and one for the columns that are not used.
    pub fn warnings(&self, classification: Classification) -> impl Iterator<Item = String> {
        let TablePreview { file, contents, unused, .. } = self.preview(classification);
        let unused = (contents.is_some() && !unused.is_empty())
            .then(|| format!("{file}: columns not used: {}", unused.join(", ")));
        unused.into_iter().chain(self.raw.warnings.iter().cloned())
    }

    /// Whether no column says whose signal a reading is.
    pub fn lacks_sender(&self) -> bool {
        self.name_columns().next().is_none() && !self.has(Column::Path) && !self.has(Column::Readings)
    }

    /// What the user has to settle before the table can be imported.
    pub fn question(&self, classification: Classification) -> Option<Question> {
        let (cause, remedy) = match (classification, self.conflicting_headers()) {
            (_, Some([first, second])) => {
                (format!("the columns \"{first}\" and \"{second}\" mean the same"), Remedy::LeaveOutColumn)
            }
            (Classification::Incomplete, _) => {
                let kinds = self.mapping.contents.as_ref().map_or(Contents::ALL, std::slice::from_ref);
                let needs: Vec<_> = kinds.iter().map(|kind| kind.needs()).collect();
                (format!("the headers are not understood; {}", needs.join("; ")), Remedy::MapColumns)
            }
            (Classification::NodesOrSamples, _) => {
                ("the rows could be nodes or drive-test samples".into(), Remedy::ChooseKind)
            }
            (Classification::Is(Contents::Samples), _) if self.lacks_sender() && self.mapping.sender.is_none() => {
                ("these are signal readings, but the table does not say whose signal it is".into(), Remedy::NameSender)
            }
            (Classification::Is(_), _) => return None,
        };
        Some(Question { place: self.place(self.raw.header_line), cause, remedy })
    }
}
