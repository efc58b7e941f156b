//! A radio on Wi-Fi or Ethernet.

use std::io::{self, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use super::{Transport, read_some};
use crate::device::DeviceError;
use crate::progress::Progress;

const CONNECT_WAIT: Duration = Duration::from_secs(10);

pub struct Tcp(TcpStream);

impl Tcp {
    pub fn open(host: &str, port: u16, progress: &Progress) -> Result<Self, DeviceError> {
        let address = format!("{host}:{port}");
        let wanted = address.clone();
        let stream = progress.wait_for(move || connect(&wanted)).map_err(|_| DeviceError::Cancelled)?;
        stream.map(Self).map_err(|cause| DeviceError::Unreachable { address, cause: cause.to_string() })
    }
}

fn connect(address: &str) -> io::Result<TcpStream> {
    let mut outcome = Err(io::Error::other("the name has no address"));
    for candidate in address.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&candidate, CONNECT_WAIT));
    }
    let stream = outcome?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(CONNECT_WAIT))?;
    Ok(stream)
}

impl Transport for Tcp {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn receive(&mut self, wait: Duration) -> io::Result<Vec<u8>> {
        self.0.set_read_timeout(Some(wait))?;
        read_some(&mut self.0)
    }
}
