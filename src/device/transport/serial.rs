//! A radio on a USB cable.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serialport::{ErrorKind, SerialPort, SerialPortInfo, SerialPortType};

use super::{Port, Transport, read_some};
use crate::device::{Address, DeviceError};

const BAUD_RATE: u32 = 115_200;
const WRITE_WAIT: Duration = Duration::from_secs(2);
/// Windows counts whole milliseconds, and promises to end a read only if it is given at least one.
const MIN_READ_WAIT: Duration = Duration::from_millis(1);

pub struct Serial(Box<dyn SerialPort>);

impl Serial {
    pub fn open(path: &str) -> Result<Self, DeviceError> {
        // Boards with native USB send nothing without DTR, and RTS holds some others in reset.
        let mut port =
            serialport::new(path, BAUD_RATE).dtr_on_open(true).open().map_err(|cause| explain(path, cause))?;
        // Not every port has such a line.
        let _ = port.write_request_to_send(false);
        Ok(Self(port))
    }
}

fn explain(path: &str, cause: serialport::Error) -> DeviceError {
    match cause.kind() {
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => DeviceError::NoPermission(path.into()),
        ErrorKind::Io(io::ErrorKind::NotFound) => DeviceError::NoSuchPort(path.into()),
        // Windows reports a missing port as it does one that is in use.
        ErrorKind::NoDevice if cfg!(windows) && !is_listed(path) => DeviceError::NoSuchPort(path.into()),
        ErrorKind::NoDevice => DeviceError::Busy(path.into()),
        _ => DeviceError::Unreachable { address: path.into(), cause: cause.to_string() },
    }
}

fn is_listed(name: &str) -> bool {
    serialport::available_ports().into_iter().flatten().any(|port| port.port_name.eq_ignore_ascii_case(name))
}

impl Transport for Serial {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.set_timeout(WRITE_WAIT)?;
        self.0.write_all(bytes)
    }

    fn receive(&mut self, wait: Duration) -> io::Result<Vec<u8>> {
        self.0.set_timeout(wait.max(MIN_READ_WAIT))?;
        read_some(&mut self.0)
    }
}

/// This computer's serial ports, those on USB first. None is opened, since that restarts some boards.
pub fn serial_ports() -> Result<Vec<Port>, DeviceError> {
    // The library panics without this folder, which some containers lack.
    if cfg!(target_os = "linux") && !Path::new("/sys/class/tty").is_dir() {
        return Ok(Vec::new());
    }
    let mut ports = serialport::available_ports()
        .map_err(|cause| DeviceError::Unreachable { address: "the serial ports".into(), cause: cause.to_string() })?;
    ports.sort_by_key(|port| (!matches!(port.port_type, SerialPortType::UsbPort(_)), port.port_name.clone()));
    Ok(ports.into_iter().map(describe).collect())
}

fn describe(port: SerialPortInfo) -> Port {
    let description = match port.port_type {
        SerialPortType::UsbPort(usb) => {
            let names: Vec<_> = usb.manufacturer.into_iter().chain(usb.product).collect();
            format!("USB {:04x}:{:04x} {}", usb.vid, usb.pid, names.join(" ")).trim_end().to_owned()
        }
        _ => "Serial port".into(),
    };
    Port { address: Address::Serial(port.port_name).to_string(), description }
}
