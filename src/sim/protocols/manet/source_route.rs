//! Routes that a packet carries, and a node's cache of them. DSR and ZRP share both.

use std::sync::Arc;

use crate::network::NodeIndex;
use crate::sim::RouteEntry;
use crate::units::Time;

const MAX_CACHED_PATHS: usize = 64;
/// As many hops as the option's length field allows.
pub const MAX_PATH_NODES: usize = 63;

/// A source route is the whole path that a packet carries, and how far along it the packet is.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceRoute {
    /// With both ends.
    pub path: Arc<[NodeIndex]>,
    /// The place in it of the node that the packet is on its way to.
    pub next: usize,
}

impl SourceRoute {
    pub fn new(path: impl Into<Arc<[NodeIndex]>>) -> Self {
        Self { path: path.into(), next: 1 }
    }

    /// Back to the first node of `travelled` from its last.
    pub fn reversing(travelled: &[NodeIndex]) -> Self {
        Self::new(travelled.iter().rev().copied().collect::<Vec<_>>())
    }

    pub fn next_hop(&self) -> NodeIndex {
        self.path[self.next]
    }

    pub fn advanced(&self) -> Self {
        Self { path: Arc::clone(&self.path), next: self.next + 1 }
    }

    pub fn between(&self) -> &[NodeIndex] {
        &self.path[1..self.path.len() - 1]
    }

    pub fn hops_left(&self) -> usize {
        self.path.len() - 1 - self.next
    }
}

/// `first` and then `second`, with any detour that comes back to the same node cut out.
pub fn joined(first: &[NodeIndex], second: &[NodeIndex]) -> Vec<NodeIndex> {
    let mut path = Vec::new();
    for &node in first.iter().chain(second) {
        path.truncate(path.iter().position(|&passed| passed == node).unwrap_or(path.len()));
        path.push(node);
    }
    path
}

/// A route cache holds paths from one node, without that node. Each leads to every node on it.
#[derive(Default)]
pub struct RouteCache(Vec<(Vec<NodeIndex>, Time)>);

impl RouteCache {
    /// The path that has gone unused longest makes room.
    pub fn add(&mut self, path: impl Iterator<Item = NodeIndex> + Clone, now: Time, lifetime: Time) {
        let length = path.clone().count();
        if !(1..=MAX_PATH_NODES).contains(&length) {
            return;
        }
        let is_alike = |known: &[NodeIndex]| known.iter().zip(path.clone()).all(|(known, node)| *known == node);
        match self.0.iter_mut().find(|known| known.1 > now && is_alike(&known.0)) {
            Some(known) if known.0.len() > length => {}
            Some(known) => {
                known.0.extend(path.skip(known.0.len()));
                known.1 = now + lifetime;
            }
            None => {
                if self.0.len() == MAX_CACHED_PATHS {
                    let oldest = (0..MAX_CACHED_PATHS).min_by_key(|&index| self.0[index].1).unwrap_or(0);
                    self.0.swap_remove(oldest);
                }
                self.0.push((path.collect(), now + lifetime));
            }
        }
    }

    /// Takes in both directions from the node at `here`.
    pub fn learn(&mut self, path: &[NodeIndex], here: usize, now: Time, lifetime: Time) {
        self.add(path[here + 1..].iter().copied(), now, lifetime);
        self.add(path[..here].iter().rev().copied(), now, lifetime);
    }

    /// The shortest, and of those the freshest.
    fn best(&self, destination: NodeIndex, now: Time) -> Option<(&[NodeIndex], Time)> {
        let live = self.0.iter().filter(|known| known.1 > now);
        let leading = live.filter_map(|(path, expires)| {
            Some((&path[..=path.iter().position(|&node| node == destination)?], *expires))
        });
        leading.min_by_key(|(path, expires)| (path.len(), std::cmp::Reverse(*expires)))
    }

    /// With `from` at its head.
    pub fn path(&self, from: NodeIndex, destination: NodeIndex, now: Time) -> Option<Vec<NodeIndex>> {
        Some([&[from], self.best(destination, now)?.0].concat())
    }

    /// Cuts every path short of a link that is broken, in either direction.
    pub fn remove_link(&mut self, owner: NodeIndex, link: [NodeIndex; 2]) {
        self.0.retain_mut(|(path, _)| {
            let hops = std::iter::once(owner).chain(path.iter().copied()).zip(path.iter().copied());
            let sound = hops.take_while(|&(from, to)| link != [from, to] && link != [to, from]).count();
            path.truncate(sound);
            sound > 0
        });
    }

    pub fn entries(&self, now: Time) -> Vec<RouteEntry> {
        let destinations: std::collections::BTreeSet<NodeIndex> =
            self.0.iter().flat_map(|known| known.0.iter().copied()).collect();
        let entry = |destination| {
            let (path, expires) = self.best(destination, now)?;
            let via = path[..path.len() - 1].into();
            Some(RouteEntry {
                destination,
                next_hop: path[0],
                hops: Some(path.len() as u8),
                expires: Some(expires),
                via,
                ..RouteEntry::default()
            })
        };
        destinations.into_iter().filter_map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nodes(numbers: &[u32]) -> Vec<NodeIndex> {
        numbers.iter().copied().map(NodeIndex).collect()
    }

    #[test]
    fn a_broken_link_cuts_paths_short_and_leaves_the_longer_way() {
        let owner = NodeIndex(0);
        let mut cache = RouteCache::default();
        for path in [nodes(&[1, 2, 3]), nodes(&[4, 5, 6, 3])] {
            cache.add(path.iter().copied(), Time(0), Time(10));
        }
        assert_eq!(cache.path(owner, NodeIndex(3), Time(1)).unwrap(), nodes(&[0, 1, 2, 3]));
        cache.remove_link(owner, [NodeIndex(3), NodeIndex(2)]);
        assert_eq!(cache.path(owner, NodeIndex(3), Time(1)).unwrap(), nodes(&[0, 4, 5, 6, 3]));
        assert_eq!(cache.path(owner, NodeIndex(2), Time(1)).unwrap(), nodes(&[0, 1, 2]));
        assert_eq!(cache.path(owner, NodeIndex(2), Time(10)), None);
    }

    #[test]
    fn joining_cuts_out_detours() {
        assert_eq!(joined(&nodes(&[0, 1, 2, 3]), &nodes(&[3, 2, 7])), nodes(&[0, 1, 2, 7]));
    }
}
