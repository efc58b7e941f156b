//! A node's memory of the packets that it has had, and of who relayed them.

use std::collections::VecDeque;

use super::Packet;
use crate::network::NodeIndex;

/// Assumed: the firmware's number depends on the board.
const MAX_RECORDS: usize = 200;
const MAX_RELAYERS: usize = 6;

/// A record is what a node remembers of one packet.
#[derive(Clone)]
pub struct Record {
    id: u32,
    pub highest_hop_limit: u8,
    /// Whom the first copy was meant for.
    pub next_hop: Option<NodeIndex>,
    /// The hop limit with which this node sent it, if it did.
    pub own_hop_limit: Option<u8>,
    /// Those that were heard to relay it alongside this node, or after it.
    pub relayers: Vec<NodeIndex>,
    /// Whom the first copy came from.
    pub first_relay: NodeIndex,
}

/// The history holds a node's records of recent packets, oldest first.
#[derive(Default)]
pub struct History(VecDeque<Record>);

impl History {
    pub fn find(&self, id: u32) -> Option<&Record> {
        self.0.iter().rfind(|record| record.id == id)
    }

    /// Notes a copy that `relay` sent, which may be `node` itself.
    pub fn enter(&mut self, packet: &Packet, relay: NodeIndex, node: NodeIndex) {
        let index = self.0.iter().rposition(|record| record.id == packet.id).unwrap_or_else(|| {
            if self.0.len() == MAX_RECORDS {
                self.0.pop_front();
            }
            self.0.push_back(Record {
                id: packet.id,
                highest_hop_limit: 0,
                next_hop: packet.next_hop,
                own_hop_limit: None,
                relayers: Vec::new(),
                first_relay: relay,
            });
            self.0.len() - 1
        });
        let record = &mut self.0[index];
        record.highest_hop_limit = record.highest_hop_limit.max(packet.hop_limit);
        if relay == node {
            record.own_hop_limit = Some(packet.hop_limit);
        } else if record.own_hop_limit.is_some_and(|own| own == packet.hop_limit || own == packet.hop_limit + 1)
            && !record.relayers.contains(&relay)
        {
            record.relayers.truncate(MAX_RELAYERS - 2);
            record.relayers.insert(0, relay);
        }
    }
}
