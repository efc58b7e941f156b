//! A repeater's console on a cable. It needs no password, and nothing goes on air.

use std::time::Duration;

use serde::Deserialize;

use super::transport::Link;
use super::{Command, Console, DeviceError, Neighbour, Query, Status};
use crate::meshcore::PublicKey;
use crate::progress::Progress;

/// Saving to flash takes a moment.
const REPLY_WAIT: Duration = Duration::from_secs(3);
const ATTEMPTS: usize = 2;
/// Builds that log every packet print much besides the reply.
const MAX_HELD_BYTES: usize = 16 << 10;
const REPLY_MARK: &str = "  -> ";
/// It is no command, and gives the line an end whose echo can be found.
const FILLER: &str = "?";

/// The console of a repeater that is plugged in.
pub struct UsbConsole {
    link: Link,
    progress: Progress,
}

#[derive(Deserialize)]
struct CoreStats {
    battery_mv: u16,
    uptime_secs: u32,
}

#[derive(Deserialize)]
struct RadioStats {
    noise_floor: i16,
    tx_air_secs: u32,
    rx_air_secs: u32,
}

#[derive(Deserialize)]
struct PacketStats {
    recv: u32,
    sent: u32,
}

impl UsbConsole {
    /// Ends the line that the greeting began, so that the next command stands alone.
    pub(super) fn start(link: Link, progress: &Progress) -> Result<Self, DeviceError> {
        let mut console = Self { link, progress: progress.clone() };
        console.type_line(FILLER)?.ok_or(DeviceError::NotARadio)?;
        Ok(console)
    }

    /// The reply that follows the line's echo.
    fn type_line(&mut self, line: &str) -> Result<Option<String>, DeviceError> {
        self.link.send(format!("{line}\r").as_bytes())?;
        let deadline = self.link.clock() + REPLY_WAIT;
        let echo = format!("{line}\r");
        let mut printed = Vec::new();
        while self.link.clock() < deadline && printed.len() < MAX_HELD_BYTES {
            printed.extend(self.link.receive_bytes(deadline)?);
            let text = String::from_utf8_lossy(&printed);
            let after_mark = text.split_once(&echo).and_then(|(_, rest)| rest.split_once(REPLY_MARK));
            if let Some((reply, _)) = after_mark.and_then(|(_, rest)| rest.split_once("\r\n")) {
                return Ok(Some(reply.to_owned()));
            }
        }
        Ok(None)
    }

    pub fn key(&mut self) -> Result<PublicKey, DeviceError> {
        self.ask(Query::PublicKey, |reply| PublicKey::try_from(reply.strip_prefix('>')?.to_owned()).ok())
    }

    pub fn status(&mut self) -> Result<Status, DeviceError> {
        let core: CoreStats = self.ask(Query::CoreStats, |reply| serde_json::from_str(reply).ok())?;
        let radio: RadioStats = self.ask(Query::RadioStats, |reply| serde_json::from_str(reply).ok())?;
        let packets: PacketStats = self.ask(Query::PacketStats, |reply| serde_json::from_str(reply).ok())?;
        Ok(Status {
            battery_mv: core.battery_mv,
            noise_floor_dbm: radio.noise_floor,
            packets_received: packets.recv,
            packets_sent: packets.sent,
            transmit_s: radio.tx_air_secs,
            receive_s: Some(radio.rx_air_secs),
            uptime_s: core.uptime_secs,
        })
    }

    /// Only the newest, about eight, fit the reply.
    pub fn neighbours(&mut self) -> Result<Vec<Neighbour>, DeviceError> {
        self.ask(Query::Neighbours, |reply| {
            reply.lines().filter(|line| *line != "-none-").map(Neighbour::from_line).collect()
        })
    }
}

impl Console for UsbConsole {
    fn run(&mut self, command: &Command) -> Result<String, DeviceError> {
        for _ in 0..ATTEMPTS {
            DeviceError::check(&self.progress)?;
            if let Some(reply) = self.type_line(&command.to_string())? {
                return Ok(reply);
            }
        }
        Err(DeviceError::NoReply)
    }
}
