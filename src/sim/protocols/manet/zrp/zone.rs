//! IARP: a node's neighbours, the links that the others in its zone announce, and the paths over them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::network::NodeIndex;
use crate::sim::protocols::manet::seen::is_newer;
use crate::units::Time;

struct Neighbour {
    until: Time,
    /// Whether its last HELLO listed this node.
    is_mutual: bool,
}

struct LinkState {
    sequence: u16,
    until: Time,
    /// The most hops that any copy had left to go.
    reach: u8,
    neighbours: Arc<[NodeIndex]>,
}

/// This is what a node knows of the links within its routing zone.
pub struct Zone {
    node: NodeIndex,
    radius: u8,
    heard: BTreeMap<NodeIndex, Neighbour>,
    announced: BTreeMap<NodeIndex, LinkState>,
}

/// This tree holds the shortest paths from one node: for each other node, its distance and the node before it.
pub struct Tree {
    root: NodeIndex,
    pub members: BTreeMap<NodeIndex, (u8, NodeIndex)>,
}

impl Tree {
    /// With both ends.
    pub fn path_to(&self, destination: NodeIndex) -> Option<Vec<NodeIndex>> {
        self.members.get(&destination)?;
        let mut path: Vec<_> =
            std::iter::successors(Some(destination), |node| Some(self.members.get(node)?.1)).collect();
        path.reverse();
        debug_assert_eq!(path[0], self.root);
        Some(path)
    }

    pub fn at_distance(&self, hops: u8) -> impl Iterator<Item = NodeIndex> {
        self.members.iter().filter(move |member| member.1.0 == hops).map(|member| *member.0)
    }
}

impl Zone {
    pub fn new(node: NodeIndex, radius: u8) -> Self {
        Self { node, radius, heard: BTreeMap::new(), announced: BTreeMap::new() }
    }

    pub fn heard(&self, now: Time) -> impl Iterator<Item = NodeIndex> {
        self.heard.iter().filter(move |heard| heard.1.until > now).map(|heard| *heard.0)
    }

    pub fn neighbours(&self, now: Time) -> impl Iterator<Item = NodeIndex> {
        self.heard.iter().filter(move |heard| heard.1.until > now && heard.1.is_mutual).map(|heard| *heard.0)
    }

    pub fn on_hello(&mut self, from: NodeIndex, heard: &[NodeIndex], until: Time) {
        self.heard.insert(from, Neighbour { until, is_mutual: heard.contains(&self.node) });
    }

    pub fn forget(&mut self, neighbour: NodeIndex) {
        self.heard.remove(&neighbour);
    }

    /// Says whether it is to be passed on: it is new, or has come by a shorter way than before.
    pub fn on_link_state(
        &mut self,
        source: NodeIndex,
        sequence: u16,
        reach: u8,
        neighbours: &Arc<[NodeIndex]>,
        [now, until]: [Time; 2],
    ) -> bool {
        let is_news = |known: &LinkState| {
            known.until <= now
                || is_newer(sequence, known.sequence)
                || (sequence == known.sequence && reach > known.reach)
        };
        let is_news = source != self.node && self.announced.get(&source).is_none_or(is_news);
        if is_news {
            self.announced.insert(source, LinkState { sequence, until, reach, neighbours: Arc::clone(neighbours) });
        }
        is_news
    }

    /// The zone of `root`, as far as this node knows it.
    pub fn tree(&self, root: NodeIndex, now: Time) -> Tree {
        let mut members = BTreeMap::new();
        let mut rim = vec![root];
        let own: Vec<_> = self.neighbours(now).collect();
        for hops in 1..=self.radius {
            for from in std::mem::take(&mut rim) {
                let announced =
                    self.announced.get(&from).filter(|known| known.until > now).map(|known| &known.neighbours[..]);
                for &to in if from == self.node { &own } else { announced.unwrap_or_default() } {
                    if to != root && !members.contains_key(&to) {
                        members.insert(to, (hops, from));
                        rim.push(to);
                    }
                }
            }
        }
        Tree { root, members }
    }
}
