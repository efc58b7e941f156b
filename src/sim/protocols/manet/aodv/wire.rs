//! AODV's messages, as section 5 of RFC 3561 lays them out.

use crate::network::NodeIndex;
use crate::sim::PacketKind;
use crate::sim::protocols::manet::packet::{Encapsulation, Header, Put};
use crate::units::Time;

const UDP_PORT: u16 = 654;
/// The message types.
const RREQ: u8 = 1;
const RREP: u8 = 2;
const RERR: u8 = 3;

/// This is a route request (RREQ).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub wants_gratuitous: bool,
    pub is_destination_only: bool,
    pub hops: u8,
    pub id: u16,
    pub destination: NodeIndex,
    pub destination_sequence: Option<u32>,
    pub originator: NodeIndex,
    pub originator_sequence: u32,
}

/// This is a route reply (RREP).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reply {
    pub hops: u8,
    pub destination: NodeIndex,
    pub sequence: u32,
    pub originator: NodeIndex,
    pub lifetime: Time,
}

/// This is an AODV control message.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Request(Request),
    Reply(Reply),
    /// A reply about the sender itself, to its neighbours.
    Hello(Reply),
    /// Unreachable destinations and their sequence numbers.
    Error(Vec<(NodeIndex, u32)>),
}

impl Header for Message {
    const ENCAPSULATION: Encapsulation = Encapsulation::Udp { port: UDP_PORT, group: [255; 4] };

    fn kind(&self) -> PacketKind {
        match self {
            Self::Request(_) => PacketKind::RouteRequest,
            Self::Reply(_) => PacketKind::RouteReply,
            Self::Hello(_) => PacketKind::Hello,
            Self::Error(_) => PacketKind::RouteError,
        }
    }

    fn write(&self, out: &mut Vec<u8>, _: bool) {
        match self {
            Self::Request(request) => {
                let flags = u8::from(request.wants_gratuitous) << 5
                    | u8::from(request.is_destination_only) << 4
                    | u8::from(request.destination_sequence.is_none()) << 3;
                out.put(&[RREQ, flags, 0, request.hops]).put32(request.id.into());
                out.put_nodes(&[request.destination]).put32(request.destination_sequence.unwrap_or(0));
                out.put_nodes(&[request.originator]).put32(request.originator_sequence);
            }
            Self::Reply(reply) | Self::Hello(reply) => {
                out.put(&[RREP, 0, 0, reply.hops]).put_nodes(&[reply.destination]).put32(reply.sequence);
                out.put_nodes(&[reply.originator]).put32(reply.lifetime.millis() as u32);
            }
            Self::Error(lost) => {
                out.put(&[RERR, 0, 0, lost.len() as u8]);
                for &(node, sequence) in lost {
                    out.put_nodes(&[node]).put32(sequence);
                }
            }
        }
    }
}
