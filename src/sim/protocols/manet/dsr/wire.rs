//! The DSR options header of RFC 4728.

use std::sync::Arc;

use crate::network::NodeIndex;
use crate::sim::PacketKind;
use crate::sim::protocols::manet::packet::{Encapsulation, Header, Put, UDP, patch_length};
use crate::sim::protocols::manet::source_route::SourceRoute;

const NO_NEXT_HEADER: u8 = 59;
const NODE_UNREACHABLE: u8 = 1;
const IP_PROTOCOL: u8 = 48;
/// The option types of section 6.
const ROUTE_REQUEST: u8 = 1;
const ROUTE_REPLY: u8 = 2;
const ROUTE_ERROR: u8 = 3;
const ACK: u8 = 32;
const SOURCE_ROUTE: u8 = 96;
const ACK_REQUEST: u8 = 160;

/// This is a DSR control option.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// The path so far starts with the initiator.
    Request {
        id: u16,
        target: NodeIndex,
        path: Arc<[NodeIndex]>,
    },
    /// From the initiator to the target.
    Reply {
        path: Arc<[NodeIndex]>,
    },
    /// The first node of the link could not reach the second.
    Error {
        link: [NodeIndex; 2],
        told: NodeIndex,
        /// Of the packet that failed.
        salvages: u8,
    },
    Ack {
        id: u16,
        from: NodeIndex,
        to: NodeIndex,
    },
}

/// This is the DSR options header of one packet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub message: Option<Message>,
    pub route: Option<SourceRoute>,
    /// How often another route has been found for the packet on its way.
    pub salvages: u8,
    pub ack_request: Option<u16>,
}

impl Header for Options {
    const ENCAPSULATION: Encapsulation = Encapsulation::Ip(IP_PROTOCOL);

    fn kind(&self) -> PacketKind {
        match self.message {
            Some(Message::Request { .. }) => PacketKind::RouteRequest,
            Some(Message::Reply { .. }) => PacketKind::RouteReply,
            Some(Message::Error { .. }) => PacketKind::RouteError,
            _ => PacketKind::HopAck,
        }
    }

    fn write(&self, out: &mut Vec<u8>, has_data: bool) {
        let start = out.len();
        out.put(&[if has_data { UDP } else { NO_NEXT_HEADER }, 0, 0, 0]);
        let length = |fixed: usize, nodes: &[NodeIndex]| (fixed + 4 * nodes.len()) as u8;
        match &self.message {
            Some(Message::Request { id, target, path }) => {
                out.put(&[ROUTE_REQUEST, length(6, &path[1..])]).put16(*id).put_nodes(&[*target]).put_nodes(&path[1..])
            }
            Some(Message::Reply { path }) => out.put(&[ROUTE_REPLY, length(1, &path[1..]), 0]).put_nodes(&path[1..]),
            Some(Message::Error { link, told, salvages }) => {
                out.put(&[ROUTE_ERROR, 14, NODE_UNREACHABLE, *salvages]).put_nodes(&[link[0], *told, link[1]])
            }
            Some(Message::Ack { id, from, to }) => out.put(&[ACK, 10]).put16(*id).put_nodes(&[*from, *to]),
            None => out,
        };
        if let Some(id) = self.ack_request {
            out.put(&[ACK_REQUEST, 2]).put16(id);
        }
        if let Some(route) = &self.route {
            // A node that salvages a packet lists itself first.
            let listed = if self.salvages > 0 { &route.path[..route.path.len() - 1] } else { route.between() };
            if !listed.is_empty() {
                out.put(&[SOURCE_ROUTE, length(2, listed)])
                    .put16(u16::from(self.salvages) << 6 | route.hops_left() as u16)
                    .put_nodes(listed);
            }
        }
        patch_length(out, start + 2, start + 4);
    }
}
