//! Scores from another simulator or from measurements, as a table: a column for each candidate and a row for each trial.

use std::path::Path;

use super::agreement::Scores;
use crate::error::{Error, Result};
use crate::files;
use crate::files::MIB;
use crate::study::research::sweep::Variation;
use crate::study::trials::levels::Score;
use crate::units::parse_number;

/// Scores from another simulator or from measurements.
#[derive(Clone, PartialEq)]
pub struct ExternalScores {
    pub(super) name: String,
    pub(super) candidates: Vec<Variation>,
    pub(super) scores: Scores,
}

impl ExternalScores {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, 16 * MIB)?;
        let mut table = csv::Reader::from_reader(text.as_bytes());
        let headers = table.headers().map_err(|cause| Error::at_line(path, 1, cause))?;
        let candidates: Vec<Variation> =
            headers.iter().map(str::parse).collect::<Result<_, _>>().map_err(|cause| Error::at_line(path, 1, cause))?;
        let mut scores = vec![Vec::new(); candidates.len()];
        for row in table.records() {
            let row = row.map_err(|cause| Error::in_file(path, cause))?;
            let line = row.position().map_or(0, |position| position.line() as usize);
            for (column, cell) in scores.iter_mut().zip(&row) {
                let part = parse_number(cell).filter(|score| (0.0..=1e12).contains(score));
                let part = part.ok_or_else(|| Error::at_line(path, line, format!("\"{cell}\" is not a score")))?;
                column.push(Score { part, whole: 1.0, ..Score::default() });
            }
        }
        if scores.first().is_none_or(|column| column.len() < 2) {
            return Err(Error::in_file(path, "it needs a row of candidates, and rows for two trials or more"));
        }
        Ok(Self { name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), candidates, scores })
    }
}
