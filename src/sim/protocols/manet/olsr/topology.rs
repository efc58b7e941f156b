//! What TCs have told a node of the far network, and the shortest paths over it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::neighbourhood::Neighbourhood;
use crate::network::NodeIndex;
use crate::sim::protocols::manet::seen::is_newer;
use crate::units::Time;

#[derive(Clone, Default)]
struct Advertised {
    ansn: u16,
    until: Time,
    links: Arc<[(NodeIndex, u32)]>,
}

/// The topology set holds the links of the last TC from each originator.
pub struct Topology(Vec<Advertised>);

/// A path is the cost and the first hop of a route to one destination.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub metric: u32,
    pub hops: u8,
    pub next_hop: NodeIndex,
}

impl Path {
    fn extended(self, metric: u32) -> Self {
        Self { metric: self.metric + metric, hops: self.hops.saturating_add(1), ..self }
    }
}

/// This is a node's routing table, which is worked out from its links and its topology set.
#[derive(Default)]
pub struct Routes {
    /// By destination.
    pub paths: Vec<Option<Path>>,
    /// Nothing that they rest on expires before this.
    pub good_until: Time,
}

impl Topology {
    pub fn new(nodes: usize) -> Self {
        Self(vec![Advertised::default(); nodes])
    }

    /// Takes in a TC unless a later one came first, and says whether it changed anything.
    pub fn on_tc(
        &mut self,
        originator: NodeIndex,
        ansn: u16,
        links: &Arc<[(NodeIndex, u32)]>,
        now: Time,
        validity: Time,
    ) -> bool {
        let known = &mut self.0[originator];
        let is_live = known.until > now;
        if is_live && is_newer(known.ansn, ansn) {
            return false;
        }
        let is_news = !is_live || known.links != *links;
        if is_news {
            known.links = Arc::clone(links);
        }
        known.ansn = ansn;
        known.until = now + validity;
        is_news
    }

    /// Dijkstra's algorithm over the node's links, its neighbours' links and the advertised ones. In the second version
    /// a neighbour's link serves only as the last hop to a node that has no other route (RFC 7181, section 19.2).
    pub fn routes(&self, node: NodeIndex, neighbourhood: &Neighbourhood, now: Time) -> Routes {
        let mut routes = Routes { paths: vec![None; self.0.len()], good_until: Time::NEVER };
        let mut frontier = BinaryHeap::new();
        let offer = |paths: &mut [Option<Path>], frontier: &mut BinaryHeap<_>, to: NodeIndex, path: Path| {
            if to != node && paths[to].is_none_or(|known| path < known) {
                paths[to] = Some(path);
                frontier.push(Reverse((path, to)));
            }
        };
        for link in neighbourhood.symmetric(now) {
            routes.good_until = routes.good_until.min(link.symmetric_until);
            offer(
                &mut routes.paths,
                &mut frontier,
                link.node,
                Path { metric: link.metrics[1], hops: 1, next_hop: link.node },
            );
        }
        while let Some(Reverse((path, from))) = frontier.pop() {
            if routes.paths[from] != Some(path) {
                continue;
            }
            let advertised = Some(&self.0[from]).filter(|advertised| advertised.until > now);
            if let Some(advertised) = advertised {
                routes.good_until = routes.good_until.min(advertised.until);
            }
            let neighbour =
                neighbourhood.symmetric_link(from, now).filter(|link| link.willingness > 0 && !neighbourhood.is_v2);
            let near = neighbour.into_iter().flat_map(|link| link.onward()).map(|far| (far.node, far.metrics[1]));
            let far = advertised.into_iter().flat_map(|advertised| advertised.links.iter().copied());
            for (to, metric) in near.chain(far) {
                offer(&mut routes.paths, &mut frontier, to, path.extended(metric));
            }
        }
        if neighbourhood.is_v2 {
            let backbone = routes.paths.clone();
            for link in neighbourhood.symmetric(now).filter(|link| link.willingness > 0) {
                let Some(path) = backbone[link.node] else { continue };
                for far in link.onward().filter(|far| backbone[far.node].is_none()) {
                    offer(&mut routes.paths, &mut frontier, far.node, path.extended(far.metrics[1]));
                }
            }
        }
        routes
    }
}

#[cfg(test)]
mod tests {
    use super::super::message::UNIT_METRIC;
    use super::super::neighbourhood::tests::{hear, symmetric};
    use super::*;
    use crate::plan::Routing;

    #[test]
    fn in_version_2_a_link_that_only_a_hello_shows_is_a_last_hop() {
        // A chain from 0 to 3, of which only the last link is in a TC.
        let now = Time::from_seconds(1.0);
        let mut topology = Topology::new(4);
        topology.on_tc(NodeIndex(2), 1, &Arc::from([(NodeIndex(3), UNIT_METRIC)]), now, Time::from_seconds(15.0));
        let hops = [false, true].map(|is_v2| {
            let mut neighbourhood = Neighbourhood::new(NodeIndex(0), is_v2, &Routing::default());
            hear(&mut neighbourhood, 1, &[symmetric(0), symmetric(2)], 1.0);
            Vec::from_iter(
                topology.routes(NodeIndex(0), &neighbourhood, now).paths.iter().map(|path| path.map(|path| path.hops)),
            )
        });
        assert_eq!(hops, [[None, Some(1), Some(2), Some(3)], [None, Some(1), Some(2), None]]);
    }
}
