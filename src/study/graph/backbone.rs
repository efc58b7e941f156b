//! Who can reach whom over links that work both ways, and what that hangs on.
//!
//! Only relays join others up. A node that does not relay belongs to the largest island that it touches.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use petgraph::algo::articulation_points::articulation_points;
use petgraph::algo::bridges;
use petgraph::graph::UnGraph;
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

use crate::network::Network;

/// The graph of a network's two-way links and bridges, with the nodes that relay.
#[derive(Clone)]
pub struct Backbone {
    /// Two-way links, the lower node first.
    pub links: Vec<[usize; 2]>,
    pub relays: Vec<bool>,
    /// The nodes that count; any other neither relays nor is missed.
    pub present: Vec<bool>,
}

impl Backbone {
    pub fn of(network: &Network) -> Self {
        let two_way = network.links().filter(|link| link.from < link.to && network.reverse(link).is_some());
        let mut links: Vec<_> = two_way.map(|link| [link.from.index(), link.to.index()]).collect();
        for ends in network.plan.bridges.iter().map(|bridge| bridge.ends().map(|id| network.index_of(id))) {
            if let [Some(from), Some(to)] = ends {
                links.push([from.min(to), from.max(to)]);
            }
        }
        Self {
            links,
            relays: network.nodes.iter().map(|node| node.settings.repeat).collect(),
            present: vec![true; network.nodes.len()],
        }
    }

    fn is_relay(&self, node: usize) -> bool {
        self.relays[node] && self.present[node]
    }

    fn between_relays(&self) -> impl Iterator<Item = [usize; 2]> {
        self.links.iter().copied().filter(|link| link.iter().all(|&node| self.is_relay(node)))
    }

    /// Each node that does not relay, with each relay that it is linked to.
    fn attachments(&self) -> impl Iterator<Item = (usize, usize)> {
        let both_ways = self.links.iter().flat_map(|&[first, second]| [(first, second), (second, first)]);
        both_ways.filter(|&(leaf, relay)| self.present[leaf] && !self.relays[leaf] && self.is_relay(relay))
    }

    /// The largest first, each in order of its nodes.
    pub fn islands(&self) -> Vec<Vec<usize>> {
        let count = self.relays.len();
        let mut joined = UnionFind::new(count);
        for [first, second] in self.between_relays() {
            joined.union(first, second);
        }
        let mut labels = joined.into_labeling();
        let mut sizes = vec![0; count];
        for node in (0..count).filter(|&node| self.is_relay(node)) {
            sizes[labels[node]] += 1;
        }
        for (leaf, relay) in self.attachments() {
            if sizes[labels[relay]] > sizes[labels[leaf]] {
                labels[leaf] = labels[relay];
            }
        }
        let mut islands = vec![Vec::new(); count];
        for node in (0..count).filter(|&node| self.present[node]) {
            islands[labels[node]].push(node);
        }
        islands.retain(|island| !island.is_empty());
        islands.sort_by_key(|island| (Reverse(island.len()), island[0]));
        islands
    }

    /// Those still present in `after` that have lost touch with the largest remnant of their island.
    pub fn stranded_in(&self, after: &Self) -> Vec<usize> {
        let mut part_of = vec![None; self.relays.len()];
        for (part, nodes) in after.islands().iter().enumerate() {
            let has_relay = nodes.iter().any(|&node| after.is_relay(node));
            for &node in nodes {
                part_of[node] = has_relay.then_some(part);
            }
        }
        let mut stranded = Vec::new();
        for island in self.islands().into_iter().filter(|island| island.len() > 1) {
            let largest = island.iter().filter_map(|&node| part_of[node]).min();
            let is_lost =
                |node: &usize| after.present[*node] && (part_of[*node].is_none() || part_of[*node] != largest);
            stranded.extend(island.into_iter().filter(is_lost));
        }
        stranded.sort_unstable();
        stranded
    }

    pub fn without_nodes(&self, nodes: impl IntoIterator<Item = usize>) -> Self {
        let mut after = self.clone();
        for node in nodes {
            after.present[node] = false;
        }
        after
    }

    pub(crate) fn without_link(&self, link: [usize; 2]) -> Self {
        let mut after = self.clone();
        after.links.retain(|other| *other != link);
        after
    }

    fn relay_graph(&self) -> UnGraph<(), ()> {
        UnGraph::from_edges(self.between_relays().map(|[first, second]| (first as u32, second as u32)))
    }

    /// Each node that hangs on one relay alone, with that relay.
    fn sole_attachments(&self) -> Vec<(usize, usize)> {
        let mut relays = vec![0_usize; self.relays.len()];
        for (leaf, _) in self.attachments() {
            relays[leaf] += 1;
        }
        self.attachments().filter(|&(leaf, _)| relays[leaf] == 1).collect()
    }

    /// The relays whose failure alone would strand someone.
    pub fn single_points(&self) -> BTreeSet<usize> {
        let cuts = articulation_points(&self.relay_graph()).into_iter().map(|node| node.index());
        cuts.chain(self.sole_attachments().into_iter().map(|(_, relay)| relay)).collect()
    }

    /// The links whose failure alone would strand someone.
    pub(crate) fn single_links(&self) -> BTreeSet<[usize; 2]> {
        let graph = self.relay_graph();
        let ends = bridges(&graph).map(|edge| (edge.source().index(), edge.target().index()));
        ends.chain(self.sole_attachments()).map(|(first, second)| [first.min(second), first.max(second)]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keyed::Key;

    #[test]
    fn the_single_points_and_links_are_those_whose_removal_strands_someone() {
        for key in (0..300).map(|mesh| Key::for_trial(5, mesh)) {
            let pairs = (0..12).flat_map(|second| (0..second).map(move |first| [first, second]));
            let backbone = Backbone {
                links: pairs.filter(|pair| key.with(pair[0] as u64).with(pair[1] as u64).uniform() < 0.25).collect(),
                relays: (0..12).map(|node| key.with(node).uniform() < 0.75).collect(),
                present: vec![true; 12],
            };
            let points = backbone.single_points();
            let links = backbone.single_links();
            // A node that touches two islands can lose its own and keep the other, which is no single point.
            if backbone.islands().iter().filter(|island| island.iter().any(|&node| backbone.relays[node])).count() > 1 {
                continue;
            }
            for node in 0..12 {
                assert_eq!(points.contains(&node), !backbone.stranded_in(&backbone.without_nodes([node])).is_empty());
            }
            for &link in &backbone.links {
                assert_eq!(links.contains(&link), !backbone.stranded_in(&backbone.without_link(link)).is_empty());
            }
        }
    }
}
