//! Where a radio is connected.

use std::fmt;
use std::str::FromStr;

use reqwest::Url;

use crate::error::bad_input;

const DEFAULT_TCP_PORT: u16 = 5000;

/// The serial port, network address or Bluetooth name of a radio.
#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Serial(String),
    Tcp {
        host: String,
        port: u16,
    },
    /// The name that it advertises, or its address.
    Bluetooth(String),
}

/// Why text is not an address. The text is not kept, since it may hold a password.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AddressError {
    #[error("a radio is a serial port such as /dev/ttyUSB0 or COM3, tcp://HOST:PORT, or ble://NAME")]
    NotARadio,
    #[error("a broker is mqtt://HOST:PORT, mqtts://HOST:PORT, ws://HOST:PORT/PATH or wss://HOST:PORT/PATH")]
    NotABroker,
    #[error(
        "an address must not hold a password, since other programs can read it there. Leave it out, and it is asked for"
    )]
    HasPassword,
}

bad_input!(AddressError);

impl Address {
    /// Whether `text` is meant as a radio rather than as a file or a server.
    pub(crate) fn is_meant(text: &str) -> bool {
        ["tcp://", "ble://", "serial://"].iter().any(|scheme| text.starts_with(scheme)) || is_port_name(text)
    }
}

fn is_port_name(text: &str) -> bool {
    let com_number = text.to_uppercase().strip_prefix("COM").map(str::parse::<u16>);
    let devices = ["/dev/tty", "/dev/cu.", "/dev/serial/", "/dev/pts/", "/dev/rfcomm"];
    matches!(com_number, Some(Ok(_))) || devices.iter().any(|start| text.starts_with(start))
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let text = text.trim();
        let after = |scheme| text.strip_prefix(scheme).filter(|rest| !rest.is_empty()).map(str::to_owned);
        if let Some(name) = after("ble://") {
            return Ok(Self::Bluetooth(name));
        } else if let Some(path) = after("serial://") {
            return Ok(Self::Serial(path));
        } else if is_port_name(text) {
            return Ok(Self::Serial(text.to_owned()));
        }
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "tcp").ok_or(AddressError::NotARadio)?;
        if url.password().is_some() {
            return Err(AddressError::HasPassword);
        }
        let host = url.host_str().ok_or(AddressError::NotARadio)?.to_owned();
        Ok(Self::Tcp { host, port: url.port().unwrap_or(DEFAULT_TCP_PORT) })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial(path) if is_port_name(path) => write!(formatter, "{path}"),
            Self::Serial(path) => write!(formatter, "serial://{path}"),
            Self::Tcp { host, port } => write!(formatter, "tcp://{host}:{port}"),
            Self::Bluetooth(name) => write!(formatter, "ble://{name}"),
        }
    }
}
