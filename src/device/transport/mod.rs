//! The ways that bytes get to a radio and back: a serial port, TCP or Bluetooth.

#[cfg(feature = "bluetooth")]
mod bluetooth;
mod framing;
mod serial;
mod tcp;

use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde::Serialize;

pub use self::framing::Deframer;
pub(super) use self::framing::framed;
pub use self::serial::serial_ports;
use super::{Address, DeviceError};
use crate::progress::Progress;

/// No wait is longer, so that a job notices soon when it is cancelled.
const MAX_WAIT: Duration = Duration::from_millis(100);
const MIN_WAIT: Duration = Duration::from_millis(1);
/// A frame that has been incomplete for this long has lost a part.
const MAX_GAP_IN_FRAME: Duration = Duration::from_secs(1);
const READ_BYTES: usize = 4096;

/// A stream of bytes to and from a radio. An error means that the connection is gone.
pub trait Transport: Send {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// What has come, or nothing once `wait` has passed.
    fn receive(&mut self, wait: Duration) -> io::Result<Vec<u8>>;

    /// The time since some fixed moment. Every wait is timed by it.
    fn clock(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }
}

/// Somewhere that a radio may be connected.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Port {
    /// As it is typed.
    pub address: String,
    pub description: String,
}

pub(super) fn open(address: &Address, progress: &Progress) -> Result<Box<dyn Transport>, DeviceError> {
    Ok(match address {
        Address::Serial(path) => Box::new(serial::Serial::open(path)?),
        Address::Tcp { host, port } => Box::new(tcp::Tcp::open(host, *port, progress)?),
        #[cfg(feature = "bluetooth")]
        Address::Bluetooth(name) => Box::new(bluetooth::Bluetooth::open(name, progress)?),
        #[cfg(not(feature = "bluetooth"))]
        Address::Bluetooth(_) => return Err(no_bluetooth()),
    })
}

#[cfg(feature = "bluetooth")]
pub use self::bluetooth::bluetooth_radios;

#[cfg(not(feature = "bluetooth"))]
pub fn bluetooth_radios(_: &Progress) -> Result<Vec<Port>, DeviceError> {
    Err(no_bluetooth())
}

#[cfg(not(feature = "bluetooth"))]
fn no_bluetooth() -> DeviceError {
    DeviceError::Bluetooth("this build of Ridgehop was made without it".into())
}

/// One read of something that has its time-out set.
fn read_some(reader: &mut impl io::Read) -> io::Result<Vec<u8>> {
    use io::ErrorKind::{Interrupted, TimedOut, UnexpectedEof, WouldBlock};
    let mut buffer = [0; READ_BYTES];
    match reader.read(&mut buffer) {
        Ok(0) => Err(UnexpectedEof.into()),
        Ok(count) => Ok(buffer[..count].to_vec()),
        Err(cause) if matches!(cause.kind(), TimedOut | WouldBlock | Interrupted) => Ok(Vec::new()),
        Err(cause) => Err(cause),
    }
}

/// A transport with deadlines and frames.
pub(super) struct Link {
    transport: Box<dyn Transport>,
    deframer: Deframer,
    last_bytes_at: Duration,
}

impl Link {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self { last_bytes_at: transport.clock(), transport, deframer: Deframer::default() }
    }

    pub fn clock(&self) -> Duration {
        self.transport.clock()
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<(), DeviceError> {
        self.transport.send(bytes).map_err(|_| DeviceError::Disconnected)
    }

    /// Waits a short while at most, and not past `deadline`.
    pub fn receive_bytes(&mut self, deadline: Duration) -> Result<Vec<u8>, DeviceError> {
        let wait = deadline.saturating_sub(self.clock()).clamp(MIN_WAIT, MAX_WAIT);
        self.transport.receive(wait).map_err(|_| DeviceError::Disconnected)
    }

    /// The next frame's body, if it comes within one short wait.
    pub fn receive_frame(&mut self, deadline: Duration) -> Result<Option<Vec<u8>>, DeviceError> {
        if let Some(body) = self.deframer.next_frame() {
            return Ok(Some(body));
        }
        let bytes = self.receive_bytes(deadline)?;
        if !bytes.is_empty() {
            self.last_bytes_at = self.clock();
            self.deframer.push(&bytes);
        } else if self.clock().saturating_sub(self.last_bytes_at) > MAX_GAP_IN_FRAME {
            self.deframer.give_up_frame();
        }
        Ok(self.deframer.next_frame())
    }
}
