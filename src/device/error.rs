//! Why talking to a radio or a broker failed, and what to do about it.

use crate::error::Error;
use crate::progress::Progress;

/// Why talking to a radio or a broker failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DeviceError {
    #[error(
        "you have no permission to use {0}. On Linux, join the group that owns it, as with \"sudo usermod -aG dialout \
         $USER\" (uucp on Arch), and log in again. On Windows, close the program that has it open"
    )]
    NoPermission(String),
    #[error("there is no port {0}. Plug the radio in with a data cable; \"ridgehop radio ports\" lists the ports")]
    NoSuchPort(String),
    #[error("{0} is in use or has gone. Close the app or the flasher that has it open")]
    Busy(String),
    #[error("could not connect to {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error("the connection was lost: the radio was unplugged or restarted, or another app took it over")]
    Disconnected,
    #[error("nothing answers like a MeshCore radio. A companion that was flashed for Bluetooth does not talk over USB")]
    NotARadio,
    #[error("this needs a companion radio, and that is a repeater's console")]
    NeedsCompanion,
    #[error("the radio stopped answering")]
    NoReply,
    #[error("the radio refused: {0}")]
    Refused(&'static str),
    #[error("it is not among the radio's contacts, and the plan does not have its whole key")]
    NotAContact,
    #[error("it is not among the radio's contacts, and those are full")]
    ContactsFull,
    /// A repeater did not answer by air.
    #[error("it did not answer")]
    Silent,
    #[error("it did not answer the login. It is out of reach, or needs another password")]
    LoginUnanswered,
    #[error("it answered \"{command}\" with \"{reply}\"")]
    Unexpected { command: String, reply: String },
    #[error("the airtime budget is spent")]
    BudgetSpent,
    #[error("Bluetooth: {0}")]
    Bluetooth(String),
    #[error("the broker refused: {0}")]
    BrokerRefused(String),
    #[error("cancelled")]
    Cancelled,
}

impl DeviceError {
    pub(crate) fn check(progress: &Progress) -> Result<(), Self> {
        if progress.is_cancelled() { Err(Self::Cancelled) } else { Ok(()) }
    }

    /// Whether it concerns one repeater only, so that work on others can go on.
    pub(crate) fn is_of_one_repeater(&self) -> bool {
        matches!(
            self,
            Self::Silent | Self::LoginUnanswered | Self::Unexpected { .. } | Self::NotAContact | Self::ContactsFull
        )
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Cancelled => Self::Cancelled,
            DeviceError::NeedsCompanion => Self::BadInput(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}
