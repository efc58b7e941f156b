//! One repeater's console, by air or by cable.

use crate::device::{Command, Console, DeviceError, Radio, Remote, UsbConsole};
use crate::meshcore::PublicKey;

/// The way to one repeater.
pub enum Access<'a> {
    Air(Remote<'a>),
    Cable(&'a mut UsbConsole),
}

impl<'a> Access<'a> {
    /// `None` if `radio` is the console of another repeater.
    pub fn to(radio: &'a mut Radio, key: &PublicKey, name: &str) -> Result<Option<Self>, DeviceError> {
        Ok(match radio {
            Radio::Companion(companion) => Some(Self::Air(companion.remote(key, name)?)),
            Radio::Console(console) => console.key()?.matches(key.bytes()).then_some(Self::Cable(console)),
        })
    }
}

impl Console for Access<'_> {
    fn run(&mut self, command: &Command) -> Result<String, DeviceError> {
        match self {
            Self::Air(remote) => remote.run(command),
            Self::Cable(console) => console.run(command),
        }
    }
}
