//! IPv4 packets. Sizes come from writing the protocols' headers, so captures and airtimes cannot disagree.

use crate::keyed::Key;
use crate::network::NodeIndex;
use crate::sim::PacketKind;

/// The address of every neighbour.
pub const BROADCAST: NodeIndex = NodeIndex(u32::MAX);
pub const INITIAL_TTL: u8 = 64;
pub const UDP: u8 = 17;
const UDP_BYTES: usize = 8;
const IP_HEADER_BYTES: usize = 20;
/// Version 4, with a header of five words.
const IP_VERSION_AND_LENGTH: u8 = 0x45;
/// The identification and fragment fields, with only "don't fragment" set.
const DONT_FRAGMENT: u32 = 0x4000;
const IP_CHECKSUM: std::ops::Range<usize> = 10..12;
/// 10.0.0.1.
const FIRST_ADDRESS: u32 = 0x0A00_0001;
/// Users' messages go to the discard service.
const DATA_PORT: u16 = 9;

/// This is the user's message that a packet carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Data {
    pub message: u32,
    pub bytes: u8,
    pub measured: bool,
}

/// This says how a routing protocol's header is carried in IP.
pub enum Encapsulation {
    Udp {
        port: u16,
        group: [u8; 4],
    },
    /// A header of its own between IP and any UDP, with this protocol number.
    Ip(u8),
}

/// A header is a routing protocol's part of a packet.
pub trait Header: Clone + Send {
    const ENCAPSULATION: Encapsulation;

    /// Of a packet without data.
    fn kind(&self) -> PacketKind;
    fn write(&self, out: &mut Vec<u8>, has_data: bool);
}

/// This is an IPv4 packet with a routing header, a user's message, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Packet<H> {
    pub source: NodeIndex,
    pub destination: NodeIndex,
    pub ttl: u8,
    pub header: Option<H>,
    pub data: Option<Data>,
}

/// The first node is 10.0.0.1.
pub fn address(node: NodeIndex) -> [u8; 4] {
    if node == BROADCAST { [255; 4] } else { (FIRST_ADDRESS + node.0).to_be_bytes() }
}

/// This trait appends values to a buffer in network byte order.
pub trait Put {
    fn put(&mut self, bytes: &[u8]) -> &mut Self;

    fn put16(&mut self, value: u16) -> &mut Self {
        self.put(&value.to_be_bytes())
    }

    fn put32(&mut self, value: u32) -> &mut Self {
        self.put(&value.to_be_bytes())
    }

    fn put_nodes(&mut self, nodes: &[NodeIndex]) -> &mut Self {
        nodes.iter().fold(self, |out, &node| out.put(&address(node)))
    }
}

impl Put for Vec<u8> {
    fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

/// Fills in the two bytes at `field` with the length of what was written from `start` on.
pub fn patch_length(out: &mut [u8], field: usize, start: usize) {
    let length = (out.len() - start) as u16;
    out[field..field + 2].copy_from_slice(&length.to_be_bytes());
}

impl<H: Header> Packet<H> {
    pub fn control(source: NodeIndex, destination: NodeIndex, ttl: u8, header: H) -> Self {
        Self { source, destination, ttl, header: Some(header), data: None }
    }

    /// As the next hop gets it; `None` if its time to live is up.
    pub fn onward(&self) -> Option<Self> {
        (self.ttl > 1).then(|| Self { ttl: self.ttl - 1, ..self.clone() })
    }

    pub fn kind(&self) -> PacketKind {
        match &self.header {
            Some(header) if self.data.is_none() => header.kind(),
            _ if self.destination == BROADCAST => PacketKind::Channel,
            _ => PacketKind::Text,
        }
    }

    /// What its copies share, as near as a trace needs: a node's control packets of one kind are not told apart.
    pub fn identity(&self) -> Key {
        let part = self.data.map_or(self.kind() as u32, |data| !data.message);
        Key::default().with(self.source.0.into()).with(part.into())
    }

    fn udp_port(&self) -> Option<u16> {
        match H::ENCAPSULATION {
            _ if self.data.is_some() => Some(DATA_PORT),
            Encapsulation::Udp { port, .. } => Some(port),
            Encapsulation::Ip(_) => None,
        }
    }

    /// What follows the IP header.
    pub fn payload_bytes(&self, scratch: &mut Vec<u8>) -> usize {
        scratch.clear();
        if let Some(header) = &self.header {
            header.write(scratch, self.data.is_some());
        }
        scratch.len() + self.udp_port().map_or(0, |_| UDP_BYTES) + self.data.map_or(0, |data| data.bytes.into())
    }

    /// Messages have no text here, so their bytes are zeros.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut header = Vec::new();
        let length = IP_HEADER_BYTES + self.payload_bytes(&mut header);
        let (protocol, destination) = match H::ENCAPSULATION {
            Encapsulation::Ip(protocol) if self.header.is_some() => (protocol, address(self.destination)),
            Encapsulation::Udp { group, .. } if self.header.is_some() && self.destination == BROADCAST => (UDP, group),
            _ => (UDP, address(self.destination)),
        };
        let mut out = vec![IP_VERSION_AND_LENGTH, 0];
        out.put16(length as u16)
            .put32(DONT_FRAGMENT)
            .put(&[self.ttl, protocol, 0, 0])
            .put_nodes(&[self.source])
            .put(&destination);
        let sum: u32 = out.chunks(2).map(|pair| u32::from(pair[0]) << 8 | u32::from(pair[1])).sum();
        let checksum = !((sum % 0xFFFF) as u16);
        out[IP_CHECKSUM].copy_from_slice(&checksum.to_be_bytes());
        if protocol != UDP {
            out.append(&mut header);
        }
        if let Some(port) = self.udp_port() {
            let rest = (length - out.len()) as u16;
            out.put16(port).put16(port).put16(rest).put16(0).put(&header);
        }
        out.resize(length, 0);
        out
    }
}
