//! Which node of a plan a key or a path's hashes stand for.

use std::collections::HashMap;

use crate::device::Contact;
use crate::meshcore::PublicKey;
use crate::network::Network;
use crate::observed::Resolver;
use crate::plan::{NodeId, Plan};
use crate::study::wording::Named;

/// A plan's nodes by their keys.
pub struct KeyIndex {
    resolver: Resolver,
    /// By place in the resolver.
    ids: HashMap<usize, NodeId>,
}

/// A node on a packet's way.
#[derive(Clone, Copy)]
pub struct Stop {
    pub id: NodeId,
    /// Whether it rests on a one-byte hash, or on ruling others out.
    pub is_inferred: bool,
}

impl KeyIndex {
    pub fn of(plan: &Plan) -> Self {
        let resolver = Resolver::new(plan.known_keys());
        let nodes = plan.nodes().iter().rev();
        let ids = nodes.filter_map(|node| Some((resolver.find(node.public_key.as_ref()?.bytes())?, node.id))).collect();
        Self { resolver, ids }
    }

    /// The only node whose key starts so.
    pub fn find(&self, prefix: &[u8]) -> Option<NodeId> {
        self.ids.get(&self.resolver.find(prefix)?).copied()
    }

    pub fn named(&self, plan: &Plan, key: &PublicKey) -> Option<Named> {
        named(plan, self.find(key.bytes())?)
    }

    /// The sender, each relay and the observer, where they can be told.
    pub fn way(&self, sender: Option<&PublicKey>, path: &[Vec<u8>], observer: Option<&PublicKey>) -> Vec<Option<Stop>> {
        let hops = self.resolver.way(sender, path, observer).into_iter();
        hops.map(|hop| Some(Stop { id: *self.ids.get(&hop.node()?)?, is_inferred: hop.is_inferred() })).collect()
    }

    /// The relays on the companion's route to `contact` and then that itself, as nodes of `network` where they can be told.
    pub fn stops_to(&self, contact: &Contact, network: &Network) -> Option<Vec<Option<usize>>> {
        let way = self.way(None, &contact.route.as_ref()?.hashes, Some(&contact.key.public()));
        Some(way[1..].iter().map(|stop| network.index_of(stop.as_ref()?.id)).collect())
    }
}

pub fn named(plan: &Plan, id: NodeId) -> Option<Named> {
    Some(Named::of(plan, plan.index_of(id)?))
}

/// The first three bytes, for a node that has no name.
pub fn short_key(key: &PublicKey) -> String {
    hex::encode(key.prefix())
}
