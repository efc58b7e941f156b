//! The error that a command or a job ends with. Its text is written for the person who has to act on it.
//!
//! The lower layers have small error types of their own, which `?` turns into an [`Error`].

use std::fmt::Display;
use std::path::Path;

/// Why a command or a job did not finish. The variant decides the exit code.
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

/// A result that fails with [`Error`] unless another type is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn in_file(file: &Path, cause: impl Display) -> Self {
        Self::BadInput(format!("{}: {cause}", file.display()))
    }

    pub(crate) fn at_line(file: &Path, line: usize, cause: impl Display) -> Self {
        Self::BadInput(format!("{}, line {line}: {cause}", file.display()))
    }
}

/// Lets `?` turn an error type into [`Error::BadInput`] with the same text.
macro_rules! bad_input {
    ($name:ty) => {
        impl From<$name> for $crate::error::Error {
            fn from(error: $name) -> Self {
                Self::BadInput(error.to_string())
            }
        }
    };
}
pub(crate) use bad_input;

/// Declares an error type that carries only a sentence, for a reader or a check with many one-off causes.
///
/// `into` and `?` make one from text, or from any of the error types that are listed after `from`.
macro_rules! message_error {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident $(from $($source:ty),+)?;) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, thiserror::Error)]
        #[error("{}", .0)]
        $visibility struct $name(String);

        impl From<String> for $name {
            fn from(message: String) -> Self {
                Self(message)
            }
        }

        impl From<&str> for $name {
            fn from(message: &str) -> Self {
                Self(message.to_owned())
            }
        }

        $($(impl From<$source> for $name {
            fn from(cause: $source) -> Self {
                Self(cause.to_string())
            }
        })+)?
    };
}
pub(crate) use message_error;
