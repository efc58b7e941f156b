//! The latest packets with their copies, within a fixed amount of memory.

use std::collections::{HashMap, VecDeque};

use crate::meshcore::wire::WireFrame;
use crate::observed::{SeenPacket, Sighting};
use crate::plan::NodeId;

const MAX_PACKETS: usize = 10_000;
/// A copy weighs as much as four hops, and each hop takes about 60 bytes.
const MAX_WEIGHT: usize = 300_000;
const COPY_WEIGHT: usize = 4;
/// Further copies of a packet are counted, but not kept.
const MAX_COPIES: usize = 256;

/// A packet, with who is known to have heard it and to have relayed it.
pub struct Recent {
    packet: SeenPacket,
    weight: usize,
    /// By their places in the monitor.
    pub observers: Vec<usize>,
    pub relays: Vec<NodeId>,
}

/// The packets that were heard last, the oldest first.
#[derive(Default)]
pub struct RecentPackets {
    packets: VecDeque<Recent>,
    /// By hash, each packet's number among all that were ever added.
    numbers: HashMap<String, usize>,
    dropped: usize,
    weight: usize,
}

impl RecentPackets {
    /// Adds one copy. Gives its packet, and whether that is new.
    pub fn add(&mut self, frame: WireFrame, sighting: Sighting) -> (&mut Recent, bool) {
        while self.packets.len() >= MAX_PACKETS || self.weight > MAX_WEIGHT {
            let Some(oldest) = self.packets.pop_front() else { break };
            self.numbers.remove(&oldest.packet.hash);
            self.weight -= oldest.weight;
            self.dropped += 1;
        }
        let weight = COPY_WEIGHT + sighting.path.len();
        let next_number = self.dropped + self.packets.len();
        let number = *self.numbers.entry(frame.hash()).or_insert(next_number);
        let is_new = number == next_number;
        if is_new {
            let packet = SeenPacket { sightings: Vec::new(), ..SeenPacket::of_frame(frame, sighting.clone()) };
            self.packets.push_back(Recent { packet, weight: 0, observers: Vec::new(), relays: Vec::new() });
        }
        let recent = &mut self.packets[number - self.dropped];
        if recent.packet.sightings.len() < MAX_COPIES {
            recent.packet.sightings.push(sighting);
            recent.weight += weight;
            self.weight += weight;
        }
        (recent, is_new)
    }

    pub fn packets(&self) -> impl Iterator<Item = &SeenPacket> {
        self.packets.iter().map(|recent| &recent.packet)
    }
}
