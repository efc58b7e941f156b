//! ZRP's packets. Its drafts expired with no numbers assigned, so these layouts are Ridgehop's own,
//! with whole IPv4 addresses and under the protocol number that is kept for experiments.

use std::sync::Arc;

use crate::network::NodeIndex;
use crate::sim::PacketKind;
use crate::sim::protocols::manet::packet::{Carrier, Header, Put, UDP};
use crate::sim::protocols::manet::source_route::SourceRoute;

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub id: u16,
    pub target: NodeIndex,
    /// From the source to the node that bordercasts it now.
    pub path: Arc<[NodeIndex]>,
    /// That node's neighbours on its tree to the peripheral nodes.
    pub relays: Arc<[NodeIndex]>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cargo {
    Data,
    Reply { path: Arc<[NodeIndex]> },
    Error { link: [NodeIndex; 2] },
}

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
    Routed(SourceRoute, Cargo),
}

impl Header for Message {
    const CARRIER: Carrier = Carrier::Ip(253);

    fn kind(&self) -> PacketKind {
        match self {
            Self::Hello(_) => PacketKind::Hello,
            Self::LinkState { .. } => PacketKind::LinkState,
            Self::Query(_) => PacketKind::RouteRequest,
            Self::Routed(_, Cargo::Error { .. }) => PacketKind::RouteError,
            Self::Routed(..) => PacketKind::RouteReply,
        }
    }

    fn write(&self, out: &mut Vec<u8>, _: bool) {
        match self {
            Self::Hello(heard) => out.put(&[1, 0]).put16(heard.len() as u16).put_nodes(heard),
            Self::LinkState { sequence, neighbours } => {
                out.put(&[2, 0]).put16(*sequence).put32(neighbours.len() as u32).put_nodes(neighbours)
            }
            Self::Query(Query { id, target, path, relays }) => out
                .put(&[3, path.len() as u8])
                .put16(*id)
                .put32(relays.len() as u32)
                .put_nodes(&[*target])
                .put_nodes(path)
                .put_nodes(relays),
            // A reply retraces the first part of the path that it carries.
            Self::Routed(route, Cargo::Reply { path }) => {
                out.put(&[4, path.len() as u8, route.hops_left() as u8, 0]).put_nodes(path)
            }
            Self::Routed(route, Cargo::Error { link }) => out
                .put(&[5, route.between().len() as u8, route.hops_left() as u8, 0])
                .put_nodes(link)
                .put_nodes(route.between()),
            Self::Routed(route, Cargo::Data) => {
                out.put(&[6, route.between().len() as u8, route.hops_left() as u8, UDP]).put_nodes(route.between())
            }
        };
    }
}
