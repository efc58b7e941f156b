//! A companion on Bluetooth Low Energy, through the Nordic UART service.
//!
//! Each write and each notification is one frame's body. The head that a serial port has is taken off and put on
//! here, so that the rest cannot tell the difference. Pairing, with the radio's PIN, is left to the operating system.

use std::io;
use std::pin::Pin;
use std::time::{Duration, Instant};

use btleplug::api::{Central, Characteristic, Manager as _, Peripheral as _, ScanFilter, ValueNotification, WriteType};
use btleplug::platform::{Adapter, Manager, Peripheral};
use futures_util::{Stream, StreamExt};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};

use super::framing::{FROM_RADIO, HEAD_BYTES, with_head};
use super::{Port, Transport};
use crate::device::{Address, DeviceError};
use crate::progress::Progress;

const SERVICE: u128 = 0x6E400001_B5A3_F393_E0A9_E50E24DCCA9E;
const TO_RADIO_CHARACTERISTIC: u128 = 0x6E400002_B5A3_F393_E0A9_E50E24DCCA9E;
const FROM_RADIO_CHARACTERISTIC: u128 = 0x6E400003_B5A3_F393_E0A9_E50E24DCCA9E;
/// The firmware puts this before the node's name.
const NAME_START: &str = "MeshCore-";
const SCAN_TIME: Duration = Duration::from_secs(5);
const SCAN_STEP: Duration = Duration::from_millis(250);
const CONNECT_WAIT: Duration = Duration::from_secs(30);
const WRITE_WAIT: Duration = Duration::from_secs(5);
/// Notifications do not end when the radio goes away, so a quiet connection is checked this often.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);

type Notifications = Pin<Box<dyn Stream<Item = ValueNotification> + Send>>;

pub struct Bluetooth {
    /// Taken only when it is dropped.
    connection: Option<Connection>,
    checked_at: Instant,
    runtime: Runtime,
}

struct Connection {
    peripheral: Peripheral,
    to_radio: Characteristic,
    notifications: Notifications,
}

/// A companion that a scan found.
struct Found {
    peripheral: Peripheral,
    name: String,
}

impl From<btleplug::Error> for DeviceError {
    fn from(cause: btleplug::Error) -> Self {
        Self::Bluetooth(format!("{cause}. Is it switched on, and is the radio paired with this computer?"))
    }
}

fn runtime() -> Result<Runtime, DeviceError> {
    Builder::new_current_thread().enable_all().build().map_err(|cause| DeviceError::Bluetooth(cause.to_string()))
}

async fn adapter() -> Result<Adapter, DeviceError> {
    let adapters = Manager::new().await?.adapters().await?;
    adapters.into_iter().next().ok_or_else(|| DeviceError::Bluetooth("this computer has no adapter".into()))
}

async fn companions_seen(adapter: &Adapter) -> Result<Vec<Found>, DeviceError> {
    let mut found = Vec::new();
    for peripheral in adapter.peripherals().await? {
        // A device may go out of sight between the list and the question.
        let Ok(Some(properties)) = peripheral.properties().await else { continue };
        let name = properties.local_name.unwrap_or_else(|| peripheral.address().to_string());
        if name.starts_with(NAME_START) || properties.services.iter().any(|uuid| uuid.as_u128() == SERVICE) {
            found.push(Found { peripheral, name });
        }
    }
    Ok(found)
}

/// Scans until a companion `is_wanted`, or the time is up.
async fn scan(is_wanted: impl Fn(&Found) -> bool, progress: &Progress) -> Result<Vec<Found>, DeviceError> {
    let adapter = adapter().await?;
    adapter.start_scan(ScanFilter::default()).await?;
    let started = Instant::now();
    let mut found = Vec::new();
    while started.elapsed() < SCAN_TIME && !found.iter().any(&is_wanted) && !progress.is_cancelled() {
        sleep(SCAN_STEP).await;
        found = companions_seen(&adapter).await?;
    }
    adapter.stop_scan().await?;
    DeviceError::check(progress).map(|()| found)
}

/// The companions in range. It takes five seconds.
pub fn bluetooth_radios(progress: &Progress) -> Result<Vec<Port>, DeviceError> {
    let port =
        |found: Found| Port { address: Address::Bluetooth(found.name).to_string(), description: "Bluetooth".into() };
    runtime()?.block_on(async { Ok(scan(|_| false, progress).await?.into_iter().map(port).collect()) })
}

async fn connect(name: &str, progress: &Progress) -> Result<Connection, DeviceError> {
    let is_wanted = |found: &Found| {
        found.name == name
            || found.name.strip_prefix(NAME_START) == Some(name)
            || found.peripheral.address().to_string().eq_ignore_ascii_case(name)
    };
    let found = scan(&is_wanted, progress).await?.into_iter().find(&is_wanted);
    let not_found =
        || DeviceError::Bluetooth(format!("{name} was not found. A radio hides while a phone is connected"));
    let peripheral = found.ok_or_else(not_found)?.peripheral;
    peripheral.connect_with_timeout(CONNECT_WAIT).await?;
    peripheral.discover_services_with_timeout(CONNECT_WAIT).await?;
    let characteristic = |wanted: u128| {
        let found = peripheral.characteristics().into_iter().find(|candidate| candidate.uuid.as_u128() == wanted);
        found.ok_or(DeviceError::NotARadio)
    };
    let to_radio = characteristic(TO_RADIO_CHARACTERISTIC)?;
    let notifications = peripheral.notifications().await?;
    peripheral.subscribe(&characteristic(FROM_RADIO_CHARACTERISTIC)?).await?;
    Ok(Connection { peripheral, to_radio, notifications })
}

impl Bluetooth {
    pub fn open(name: &str, progress: &Progress) -> Result<Self, DeviceError> {
        let runtime = runtime()?;
        let connection = runtime.block_on(connect(name, progress))?;
        Ok(Self { connection: Some(connection), checked_at: Instant::now(), runtime })
    }
}

impl Transport for Bluetooth {
    /// `bytes` are one whole frame.
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let connection = self.connection.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        let body = bytes.get(HEAD_BYTES..).ok_or(io::ErrorKind::InvalidInput)?;
        self.runtime.block_on(async {
            let write = connection.peripheral.write(&connection.to_radio, body, WriteType::WithResponse);
            timeout(WRITE_WAIT, write).await?.map_err(io::Error::other)
        })
    }

    fn receive(&mut self, wait: Duration) -> io::Result<Vec<u8>> {
        let connection = self.connection.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        let checked_at = &mut self.checked_at;
        self.runtime.block_on(async {
            if let Ok(notification) = timeout(wait, connection.notifications.next()).await {
                return Ok(with_head(FROM_RADIO, &notification.ok_or(io::ErrorKind::UnexpectedEof)?.value));
            }
            if checked_at.elapsed() > CHECK_INTERVAL {
                *checked_at = Instant::now();
                if !timeout(WRITE_WAIT, connection.peripheral.is_connected()).await?.map_err(io::Error::other)? {
                    return Err(io::ErrorKind::NotConnected.into());
                }
            }
            Ok(Vec::new())
        })
    }
}

impl Drop for Bluetooth {
    /// Frees the radio for its owner's phone. On Linux the notifications can only be dropped inside the runtime.
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        self.runtime.block_on(async move {
            let _ = timeout(WRITE_WAIT, connection.peripheral.disconnect()).await;
            drop(connection);
        });
    }
}
