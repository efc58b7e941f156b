//! Talking to real MeshCore radios, and to brokers that pass on what radios hear.
//!
//! [`Radio::open`] gives a [`Companion`], through which repeaters are reached by air, or a repeater's [`UsbConsole`].
//! Neither takes bytes or text to send. They take requests and [`Command`]s, and those types have no way to say
//! anything that reads a key or a password, erases, reboots, powers off or starts an update.
//!
//! Source: the firmware's own code, at release 1.17.1. None of this was tried on hardware.

mod address;
mod broker;
mod command;
mod companion;
mod console;
mod error;
mod readings;
mod secret;
mod setting;
mod transport;

pub use self::address::{Address, AddressError};
pub use self::broker::{Broker, BrokerAddress, BrokerEvent, ObserverPacket};
pub use self::command::{Assignment, Command, Console, Query, RegionName, RegionState};
pub use self::companion::{
    Companion, Contact, ContactRoute, Discovered, Exchange, FullKey, LoggedPacket, Mailbox, Message, Remote, Reply,
    Rights, Sender, Spending,
};
pub use self::console::UsbConsole;
pub use self::error::DeviceError;
pub use self::readings::{Neighbour, RegionList, Status};
pub use self::secret::Secret;
pub use self::setting::{Setting, SettingValue, Tuning};
pub use self::transport::{Deframer, Port, Transport, bluetooth_radios, serial_ports};

use std::time::Duration;

use self::transport::Link;
use crate::progress::Progress;

/// Many boards restart when their port is opened, and are deaf for a few seconds.
const GREETING_ATTEMPTS: usize = 4;
const GREETING_WAIT: Duration = Duration::from_millis(1500);

/// What is at the other end of a connection.
pub enum Radio {
    Companion(Box<Companion>),
    Console(UsbConsole),
}

impl Radio {
    /// Connects, and transmits nothing. `mailbox` gets every message that is later taken off the radio.
    pub fn open(address: &Address, mailbox: Mailbox, progress: &Progress) -> Result<Self, DeviceError> {
        progress.begin("Connecting", 1);
        Self::over(transport::open(address, progress)?, mailbox, progress)
    }

    /// Tells a companion, which answers a frame, from a console, which echoes it.
    pub fn over(transport: Box<dyn Transport>, mailbox: Mailbox, progress: &Progress) -> Result<Self, DeviceError> {
        let mut link = Link::new(transport);
        let greeting = companion::greeting();
        for _ in 0..GREETING_ATTEMPTS {
            link.send(&greeting)?;
            let deadline = link.clock() + GREETING_WAIT;
            let mut deframer = Deframer::default();
            let mut latest = Vec::new();
            while link.clock() < deadline {
                DeviceError::check(progress)?;
                let bytes = link.receive_bytes(deadline)?;
                deframer.push(&bytes);
                while let Some(body) = deframer.next_frame() {
                    if let Some(Reply::Device(device)) = Reply::parse(&body) {
                        let companion = Companion::start(link, device, mailbox, progress)?;
                        return Ok(Self::Companion(Box::new(companion)));
                    }
                }
                latest.drain(..latest.len().saturating_sub(greeting.len()));
                latest.extend(bytes);
                if latest.windows(greeting.len()).any(|window| window == greeting) {
                    return UsbConsole::start(link, progress).map(Self::Console);
                }
            }
        }
        Err(DeviceError::NotARadio)
    }

    /// For work that a repeater's console cannot do.
    pub fn into_companion(self) -> Result<Companion, DeviceError> {
        match self {
            Self::Companion(companion) => Ok(*companion),
            Self::Console(_) => Err(DeviceError::NeedsCompanion),
        }
    }
}
