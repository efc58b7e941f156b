//! ZRP's packets. Its drafts expired with no numbers assigned, so these layouts are Ridgehop's own,
//! with whole IPv4 addresses and under the protocol number that is kept for experiments.

use std::sync::Arc;

use crate::network::NodeIndex;
use crate::sim::PacketKind;
use crate::sim::protocols::manet::packet::{Encapsulation, Header, Put, UDP};
use crate::sim::protocols::manet::source_route::SourceRoute;

const IP_PROTOCOL: u8 = 253;
/// The packet types.
const HELLO: u8 = 1;
const LINK_STATE: u8 = 2;
const QUERY: u8 = 3;
const REPLY: u8 = 4;
const ERROR: u8 = 5;
const DATA: u8 = 6;

/// A query is a route request that is bordercast from zone to zone.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub id: u16,
    pub target: NodeIndex,
    /// From the source to the node that bordercasts it now.
    pub path: Arc<[NodeIndex]>,
    /// That node's neighbours on its tree to the peripheral nodes.
    pub relays: Arc<[NodeIndex]>,
}

/// This is what a source-routed packet carries.
#[derive(Clone, Debug, PartialEq)]
pub enum RoutedPayload {
    Data,
    Reply { path: Arc<[NodeIndex]> },
    Error { link: [NodeIndex; 2] },
}

/// This is the ZRP header of one packet.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// Lists the nodes that its sender hears.
    Hello(Arc<[NodeIndex]>),
    /// IARP: the neighbours of the packet's source.
    LinkState {
        sequence: u16,
        neighbours: Arc<[NodeIndex]>,
    },
    Query(Query),
    Routed(SourceRoute, RoutedPayload),
}

impl Header for Message {
    const ENCAPSULATION: Encapsulation = Encapsulation::Ip(IP_PROTOCOL);

    fn kind(&self) -> PacketKind {
        match self {
            Self::Hello(_) => PacketKind::Hello,
            Self::LinkState { .. } => PacketKind::LinkState,
            Self::Query(_) => PacketKind::RouteRequest,
            Self::Routed(_, RoutedPayload::Error { .. }) => PacketKind::RouteError,
            Self::Routed(..) => PacketKind::RouteReply,
        }
    }

    fn write(&self, out: &mut Vec<u8>, _: bool) {
        match self {
            Self::Hello(heard) => out.put(&[HELLO, 0]).put16(heard.len() as u16).put_nodes(heard),
            Self::LinkState { sequence, neighbours } => {
                out.put(&[LINK_STATE, 0]).put16(*sequence).put32(neighbours.len() as u32).put_nodes(neighbours)
            }
            Self::Query(Query { id, target, path, relays }) => out
                .put(&[QUERY, path.len() as u8])
                .put16(*id)
                .put32(relays.len() as u32)
                .put_nodes(&[*target])
                .put_nodes(path)
                .put_nodes(relays),
            // A reply retraces the first part of the path that it carries.
            Self::Routed(route, RoutedPayload::Reply { path }) => {
                out.put(&[REPLY, path.len() as u8, route.hops_left() as u8, 0]).put_nodes(path)
            }
            Self::Routed(route, RoutedPayload::Error { link }) => out
                .put(&[ERROR, route.between().len() as u8, route.hops_left() as u8, 0])
                .put_nodes(link)
                .put_nodes(route.between()),
            Self::Routed(route, RoutedPayload::Data) => {
                out.put(&[DATA, route.between().len() as u8, route.hops_left() as u8, UDP]).put_nodes(route.between())
            }
        };
    }
}
