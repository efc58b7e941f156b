//! MeshCore's packets, their copies on air, and the paths that floods take.

use super::MeshCore;
use super::routes::{Route, Routes};
use crate::keyed::Key;
use crate::meshcore::frame::{MAX_PAYLOAD_BYTES, frame_bytes};
use crate::network::NodeIndex;
use crate::sim::PacketKind;

pub const NO_NODE: NodeIndex = NodeIndex(u32::MAX);
/// The path of a flood that no node has relayed yet.
pub const NO_HOP: u32 = u32::MAX;

/// A packet is what all its copies share: everything that its hash covers.
#[derive(Clone, Copy)]
pub struct Packet {
    pub key: Key,
    pub message: u32,
    pub measured: bool,
    pub from: NodeIndex,
    /// Who can decrypt it, or who awaits it if it is an ACK.
    pub to: NodeIndex,
    pub exchange: u32,
    /// The number of the sender's try that a text is, or that an ACK or path acknowledges.
    pub awaited: Option<u32>,
    /// What a returned path holds.
    pub returned: Route,
}

impl Default for Packet {
    fn default() -> Self {
        Self {
            key: Key::default(),
            message: 0,
            measured: false,
            from: NO_NODE,
            to: NO_NODE,
            exchange: 0,
            awaited: None,
            returned: Route::default(),
        }
    }
}

/// A frame is one copy of a packet.
#[derive(Clone, Copy)]
pub struct Frame {
    pub packet: u32,
    /// In a flood, its last [`Hop`]; on a route, the place of the next relay in [`super::Routes`].
    pub path: u32,
    pub hops: u8,
    pub hash_size: u8,
    pub payload_bytes: u8,
    /// Zero if unscoped.
    pub region: u8,
    pub kind: PacketKind,
    pub is_routed: bool,
    pub is_relay: bool,
}

/// A hop is one relay in a flood's path, with the place of the hop before it.
#[derive(Clone, Copy)]
pub struct Hop {
    pub node: NodeIndex,
    pub previous: u32,
}

/// This is a frame's priority in the transmit queue, where the lowest goes first. That of a relayed flood is its hop
/// count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(pub u8);

impl Priority {
    pub const DIRECT: Self = Self(0);
    pub const OWN_FLOOD: Self = Self(1);
    pub const OWN_DIRECT_PATH: Self = Self(1);
    pub const OWN_FLOOD_PATH: Self = Self(2);
    pub const OWN_ADVERT: Self = Self(3);
}

impl Frame {
    pub const NONE: Self = Self {
        packet: 0,
        path: NO_HOP,
        hops: 0,
        hash_size: 1,
        payload_bytes: 0,
        region: 0,
        kind: PacketKind::Channel,
        is_routed: false,
        is_relay: false,
    };

    #[inline(always)]
    pub fn path_bytes(&self) -> usize {
        usize::from(self.hops) * usize::from(self.hash_size)
    }

    #[inline(always)]
    pub fn bytes(&self) -> usize {
        frame_bytes(self.path_bytes(), self.payload_bytes.into(), self.region != 0)
    }

    pub fn flooded(self, hash_size: u8, region: u8) -> Self {
        Self { hash_size, region, ..self }
    }

    pub fn along(self, route: Route) -> Self {
        Self { path: route.first, hops: route.hops, hash_size: route.hash_size.max(1), is_routed: true, ..self }
    }
}

impl MeshCore<'_> {
    pub(super) fn create(&mut self, packet: Packet, kind: PacketKind, payload_bytes: usize) -> Frame {
        self.packets.push(packet);
        Frame {
            packet: self.packets.len() as u32 - 1,
            kind,
            payload_bytes: payload_bytes.min(MAX_PAYLOAD_BYTES) as u8,
            ..Frame::NONE
        }
    }
}

/// The relays of a flood, last first.
pub fn path_of<'a>(hops: &'a [Hop], frame: &Frame) -> impl Iterator<Item = NodeIndex> + 'a {
    std::iter::successors(hops.get(frame.path as usize), |hop| hops.get(hop.previous as usize)).map(|hop| hop.node)
}

/// In the order that the frame lists them.
pub fn listed_relays(hops: &[Hop], routes: &Routes, frame: &Frame) -> Vec<NodeIndex> {
    if frame.is_routed {
        return (0..frame.hops.into()).map(|hop: u32| routes.relay(frame.path + hop)).collect();
    }
    let mut relays: Vec<NodeIndex> = path_of(hops, frame).collect();
    relays.reverse();
    relays
}
