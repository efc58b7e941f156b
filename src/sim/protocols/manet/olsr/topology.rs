//! What TCs have told a node of the far network, and the shortest paths over it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::neighbourhood::Neighbourhood;
use crate::sim::protocols::manet::seen::is_newer;
use crate::units::Time;

#[derive(Clone, Default)]
struct Advertised {
    ansn: u16,
    until: Time,
    links: Arc<[(u32, u32)]>,
}

/// By originator.
pub struct Topology(Vec<Advertised>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub metric: u32,
    pub hops: u8,
    pub next_hop: u32,
}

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
    pub fn on_tc(&mut self, originator: u32, ansn: u16, links: &Arc<[(u32, u32)]>, now: Time, validity: Time) -> bool {
        let known = &mut self.0[originator as usize];
        let is_live = known.until > now;
        if is_live && is_newer(known.ansn, ansn) {
            return false;
        }
        let is_news = !is_live || known.links != *links;
        if is_news {
            known.links = Arc::clone(links);
        }
        (known.ansn, known.until) = (ansn, now + validity);
        is_news
    }

    /// Dijkstra's algorithm over the node's links, its neighbours' links and the advertised ones.
    pub fn routes(&self, node: u32, neighbourhood: &Neighbourhood, now: Time) -> Routes {
        let mut routes = Routes { paths: vec![None; self.0.len()], good_until: Time::NEVER };
        let mut frontier = BinaryHeap::new();
        let offer = |paths: &mut [Option<Path>], frontier: &mut BinaryHeap<_>, to: u32, path: Path| {
            if to != node && paths[to as usize].is_none_or(|known| path < known) {
                paths[to as usize] = Some(path);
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
            if routes.paths[from as usize] != Some(path) {
                continue;
            }
            let advertised = Some(&self.0[from as usize]).filter(|advertised| advertised.until > now);
            advertised.inspect(|advertised| routes.good_until = routes.good_until.min(advertised.until));
            let neighbour = neighbourhood.symmetric_link(from, now).filter(|link| link.willingness > 0);
            let near = neighbour.into_iter().flat_map(|link| link.onward()).map(|far| (far.node, far.metrics[1]));
            for (to, metric) in
                near.chain(advertised.into_iter().flat_map(|advertised| advertised.links.iter().copied()))
            {
                offer(
                    &mut routes.paths,
                    &mut frontier,
                    to,
                    Path { metric: path.metric + metric, hops: path.hops.saturating_add(1), ..path },
                );
            }
        }
        routes
    }
}
