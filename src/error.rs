//! The one error type. Its text is written for the person who has to act on it.

use std::fmt::Display;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// Something the user gave us is wrong, and they can correct it.
    #[error("{0}")]
    BadInput(String),
    /// The input was fine but the work could not be done.
    #[error("{0}")]
    Failed(String),
    #[error("cancelled")]
    Cancelled,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn in_file(file: &Path, cause: impl Display) -> Self {
        Self::BadInput(format!("{}: {cause}", file.display()))
    }

    pub fn at_line(file: &Path, line: usize, cause: impl Display) -> Self {
        Self::BadInput(format!("{}, line {line}: {cause}", file.display()))
    }
}
