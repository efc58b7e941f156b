//! The routes that nodes have learnt to each other.

use std::sync::Arc;

use super::packet::NO_NODE;
use crate::meshcore::frame::MAX_PATH_BYTES;
use crate::network::NodeIndex;
use crate::sim::adjacency::Tier;
use crate::sim::{Scenario, TrialMesh};

/// A route is a run of relays in [`Routes`]. With no hops, the other end is in direct reach.
#[derive(Clone, Copy, Default)]
pub struct Route {
    pub first: u32,
    pub hops: u8,
    pub hash_size: u8,
}

/// This holds the routes that every node has learnt to its contacts.
pub struct Routes {
    /// The trial's, on which earlier floods would have gone.
    pub mesh: Arc<TrialMesh>,
    relays: Vec<NodeIndex>,
    /// For each node, its contacts; one with `None` had a route and gave it up.
    contacts: Vec<Vec<(NodeIndex, Option<Route>)>>,
    with_contacts: Vec<NodeIndex>,
    /// Scratch space for the search: how each node was reached, and the nodes in that order.
    reached_from: Vec<NodeIndex>,
    reached: Vec<NodeIndex>,
}

impl Routes {
    pub fn new(scenario: &Scenario) -> Self {
        let nodes = scenario.node_count();
        Self {
            mesh: Arc::clone(&scenario.best_guess),
            relays: Vec::new(),
            contacts: vec![Vec::new(); nodes],
            with_contacts: Vec::new(),
            reached_from: vec![NO_NODE; nodes],
            reached: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.relays.clear();
        for node in self.with_contacts.drain(..) {
            self.contacts[node].clear();
        }
    }

    pub fn relay(&self, place: u32) -> NodeIndex {
        self.relays[place as usize]
    }

    pub fn record(&mut self, last_first: impl Iterator<Item = NodeIndex>, hash_size: u8) -> Route {
        Self::append(&mut self.relays, last_first, hash_size)
    }

    fn append(relays: &mut Vec<NodeIndex>, last_first: impl Iterator<Item = NodeIndex>, hash_size: u8) -> Route {
        let first = relays.len();
        relays.extend(last_first);
        relays[first..].reverse();
        Route { first: first as u32, hops: (relays.len() - first).min(255) as u8, hash_size }
    }

    fn entry(&self, node: NodeIndex, peer: NodeIndex) -> Option<usize> {
        self.contacts[node].iter().position(|(contact, _)| *contact == peer)
    }

    pub fn get(&self, node: NodeIndex, peer: NodeIndex) -> Option<Route> {
        self.contacts[node][self.entry(node, peer)?].1
    }

    pub fn set(&mut self, node: NodeIndex, peer: NodeIndex, route: Option<Route>) {
        match self.entry(node, peer) {
            Some(index) => self.contacts[node][index].1 = route,
            None => {
                self.contacts[node].push((peer, route));
                self.with_contacts.push(node);
            }
        }
    }

    /// Gives `node` the route that an earlier flood would most likely have left: the one with the
    /// fewest hops over links. A route learnt or given up in this trial stays as it is.
    pub fn assume_learnt(&mut self, scenario: &Scenario, node: NodeIndex, peer: NodeIndex) {
        if self.entry(node, peer).is_some() {
            return;
        }
        let configs = &scenario.meshcore.nodes;
        let hash_size = configs[node].own_hash_size;
        let region = configs[node].own_region;
        self.reached.push(node);
        self.reached_from[node] = node;
        let mut next = 0;
        while let Some(&sender) = self.reached.get(next).filter(|_| self.reached_from[peer] == NO_NODE) {
            next += 1;
            if sender != node
                && !(scenario.meshcore.relays(sender, region) && hash_size <= configs[sender].max_hash_size)
            {
                continue;
            }
            for edge in self.mesh.adjacency().down_to(sender, Tier::Link) {
                if self.reached_from[edge.listener] == NO_NODE {
                    self.reached_from[edge.listener] = sender;
                    self.reached.push(edge.listener);
                }
            }
        }
        let before = |later: &NodeIndex| {
            Some(self.reached_from[*later]).filter(|&earlier| earlier != node && earlier != NO_NODE)
        };
        let route = Self::append(&mut self.relays, std::iter::successors(before(&peer), before), hash_size);
        let fits = route.hops < 64 && usize::from(route.hops) * usize::from(hash_size) <= MAX_PATH_BYTES;
        self.set(node, peer, (fits && self.reached_from[peer] != NO_NODE).then_some(route));
        for visited in self.reached.drain(..) {
            self.reached_from[visited] = NO_NODE;
        }
    }
}
