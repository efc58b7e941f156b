//! Routes with the fewest new sites, through a graph whose links are worked out only when needed.
//!
//! The vertices are the existing nodes, which cost nothing, and then the candidates. Each round
//! of the search adds one site. A round follows at most [`BEAM_WIDTH`] candidates onwards, so with no
//! more candidates than that the answer is exact.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::error::Result;
use crate::progress::Progress;
use crate::units::Db;

pub const MAX_NEW_SITES: usize = 20;
const BEAM_WIDTH: usize = 96;
/// More margin than this is no reason for a longer way round.
pub const AMPLE_MARGIN: Db = Db(20.0);
/// In the flow of least cost, one new site outweighs any number of weak hops.
const NEW_SITE_COST: i64 = 1 << 32;
/// A hop costs as much as falling 2 dB short of ample.
const HOP_COST: i64 = 400;

/// The two-way links of one vertex, each with its weaker margin.
pub type Links = Vec<(usize, Db)>;

/// The graph of existing nodes and candidate sites, whose links are computed on demand.
pub struct Graph<'a> {
    /// The first two vertices are the ends, and the candidates start here, the most commanding first.
    existing: usize,
    /// How far each vertex is from the second end.
    remaining: Vec<f64>,
    find_links: &'a (dyn Fn(usize) -> Links + Sync),
    links: Vec<OnceLock<Links>>,
    progress: &'a Progress,
}

/// How a vertex is reached. The lesser is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RouteCost {
    sites: usize,
    /// By how much its weakest hop falls short of ample, in tenths of a dB.
    shortfall: i32,
    hops: usize,
    from: usize,
}

fn shortfall(margin: Db) -> i32 {
    ((AMPLE_MARGIN - margin).0 * 10.0).max(0.0) as i32
}

impl<'a> Graph<'a> {
    pub fn new(
        existing: usize,
        remaining: Vec<f64>,
        find_links: &'a (dyn Fn(usize) -> Links + Sync),
        progress: &'a Progress,
    ) -> Self {
        Self { existing, links: vec![OnceLock::new(); remaining.len()], remaining, find_links, progress }
    }

    fn compute_links(&self, vertices: &[usize]) -> Result<()> {
        self.progress.begin("Finding hops", vertices.len());
        vertices.par_iter().try_for_each(|&vertex| {
            self.links[vertex].get_or_init(|| (self.find_links)(vertex));
            self.progress.advance(1);
            self.progress.check()
        })
    }

    /// As far as they have been worked out.
    fn known(&self, vertex: usize) -> &[(usize, Db)] {
        self.links[vertex].get().map_or(&[], Vec::as_slice)
    }

    /// The candidates to follow onwards: half are the most commanding, and half those that have come nearest.
    fn beam(&self, mut candidates: Vec<usize>) -> Vec<usize> {
        if candidates.len() > BEAM_WIDTH {
            candidates.truncate(candidates.len().div_ceil(2).max(BEAM_WIDTH));
            candidates[BEAM_WIDTH / 2..].sort_by(|&a, &b| self.remaining[a].total_cmp(&self.remaining[b]));
            candidates.truncate(BEAM_WIDTH);
        }
        candidates
    }

    /// From the first end to the second: the fewest new sites, then the best weakest hop.
    pub fn route(&self, is_barred: &dyn Fn(usize) -> bool) -> Result<Option<Vec<usize>>> {
        self.route_avoiding(is_barred, false)
    }

    fn route_avoiding(&self, is_barred: &dyn Fn(usize) -> bool, avoids_direct: bool) -> Result<Option<Vec<usize>>> {
        self.compute_links(&Vec::from_iter(0..self.existing))?;
        let is_open: Vec<bool> = (0..self.links.len()).map(|vertex| !is_barred(vertex)).collect();
        let mut ways = vec![None::<RouteCost>; self.links.len()];
        ways[0] = Some(RouteCost { sites: 0, shortfall: 0, hops: 0, from: 0 });
        let offer = |ways: &mut [Option<RouteCost>], from: usize, to: usize, margin: Db| {
            let cost_here = ways[from].filter(|_| is_open[to] && !(avoids_direct && (from, to) == (0, 1)))?;
            let cost_here = RouteCost {
                sites: cost_here.sites + usize::from(to >= self.existing),
                shortfall: cost_here.shortfall.max(shortfall(margin)),
                hops: cost_here.hops + 1,
                from,
            };
            ways[to].is_none_or(|known| cost_here < known).then(|| *ways[to].insert(cost_here))
        };
        for sites in 0..=MAX_NEW_SITES {
            let is_new = |ways: &[Option<RouteCost>], vertex: usize| {
                ways[vertex].is_some_and(|cost_here| cost_here.sites == sites)
            };
            for node in 0..self.existing {
                for &(site, margin) in self.known(node).iter().filter(|link| link.0 >= self.existing) {
                    if is_new(&ways, site) {
                        offer(&mut ways, site, node, margin);
                    }
                }
            }
            let mut waiting: BinaryHeap<_> = (0..self.existing)
                .filter(|&node| is_new(&ways, node))
                .map(|node| Reverse((ways[node], node)))
                .collect();
            while let Some(Reverse((_, node))) = waiting.pop() {
                for &(next, margin) in self.known(node).iter().filter(|link| link.0 < self.existing && node != 1) {
                    waiting
                        .extend(offer(&mut ways, node, next, margin).map(|cost_here| Reverse((Some(cost_here), next))));
                }
            }
            if ways[1].is_some() {
                let mut route: Vec<_> =
                    std::iter::successors(Some(1), |&vertex| Some(ways[vertex].filter(|_| vertex != 0)?.from))
                        .collect();
                route.reverse();
                return Ok(Some(route));
            }
            let (mut frontier, candidates): (Vec<_>, Vec<_>) =
                (0..ways.len()).filter(|&vertex| is_new(&ways, vertex)).partition(|&vertex| vertex < self.existing);
            frontier.extend(self.beam(candidates));
            self.compute_links(&frontier)?;
            for vertex in frontier {
                for &(site, margin) in self.known(vertex).iter().filter(|link| link.0 >= self.existing) {
                    offer(&mut ways, vertex, site, margin);
                }
            }
        }
        Ok(None)
    }

    /// Two routes that share no vertex but their ends, with the fewest new sites in all.
    ///
    /// The best single route may block every second one, so this is a flow of least cost, over the links
    /// that the search for one route and then another has brought to light.
    pub fn disjoint_routes(&self, is_barred: &dyn Fn(usize) -> bool) -> Result<Option<[Vec<usize>; 2]>> {
        let Some(first) = self.route(is_barred)? else { return Ok(None) };
        self.route_avoiding(&|vertex| is_barred(vertex) || (vertex > 1 && first.contains(&vertex)), true)?;
        self.compute_links(&self.beam((self.existing..self.links.len()).collect()))?;
        let mut flow = MinCostFlow { arcs: Vec::new(), leaving: vec![Vec::new(); 2 * self.links.len()] };
        for vertex in (0..self.links.len()).filter(|&vertex| !is_barred(vertex)) {
            if vertex > 1 {
                flow.add(2 * vertex, 2 * vertex + 1, if vertex < self.existing { 0 } else { NEW_SITE_COST });
            }
            for &(other, margin) in self.known(vertex) {
                let cost = HOP_COST + i64::from(shortfall(margin)).pow(2);
                flow.add(2 * vertex + 1, 2 * other, cost);
                if self.links[other].get().is_none() {
                    flow.add(2 * other + 1, 2 * vertex, cost);
                }
            }
        }
        Ok((flow.augment() && flow.augment()).then(|| [0, 1].map(|which| flow.route(which))))
    }
}

/// Vertex `v` is split into its way in, `2v`, and its way out, `2v + 1`. Every arc carries one route at most.
struct MinCostFlow {
    /// Arc `a ^ 1` takes arc `a` back.
    arcs: Vec<FlowArc>,
    leaving: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
struct FlowArc {
    to: usize,
    cost: i64,
    is_free: bool,
}

impl MinCostFlow {
    const SOURCE: usize = 1;
    const SINK: usize = 2;

    fn add(&mut self, from: usize, to: usize, cost: i64) {
        self.leaving[from].push(self.arcs.len());
        self.arcs.push(FlowArc { to, cost, is_free: true });
        self.leaving[to].push(self.arcs.len());
        self.arcs.push(FlowArc { to: from, cost: -cost, is_free: false });
    }

    /// Sends one more route the cheapest way, which may undo part of the last.
    fn augment(&mut self) -> bool {
        let mut costs = vec![i64::MAX; self.leaving.len()];
        let mut by = vec![0; self.leaving.len()];
        let mut waiting = VecDeque::from([(Self::SOURCE, 0)]);
        costs[Self::SOURCE] = 0;
        while let Some((from, so_far)) = waiting.pop_front() {
            if so_far != costs[from] {
                continue;
            }
            for &arc in &self.leaving[from] {
                let FlowArc { to, cost, is_free } = self.arcs[arc];
                if is_free && so_far + cost < costs[to] {
                    costs[to] = so_far + cost;
                    by[to] = arc;
                    waiting.push_back((to, costs[to]));
                }
            }
        }
        let is_sent = costs[Self::SINK] < i64::MAX;
        let mut at = Self::SINK;
        while is_sent && at != Self::SOURCE {
            let arc = by[at];
            self.arcs[arc].is_free = false;
            self.arcs[arc ^ 1].is_free = true;
            at = self.arcs[arc ^ 1].to;
        }
        is_sent
    }

    fn route(&self, which: usize) -> Vec<usize> {
        let taken = |from: usize| {
            self.leaving[from]
                .iter()
                .filter(|&&arc| arc % 2 == 0 && !self.arcs[arc].is_free)
                .map(|&arc| self.arcs[arc].to / 2)
        };
        let onwards = std::iter::successors(taken(Self::SOURCE).nth(which), |&vertex| {
            taken(2 * vertex + 1).next().filter(|_| vertex != 1)
        });
        [0].into_iter().chain(onwards).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_routes_are_found_where_the_shortest_one_blocks_any_second() {
        let pairs = [[0, 2], [2, 3], [3, 1], [0, 4], [4, 5], [5, 3], [2, 6], [6, 7], [7, 1]];
        let find_links = |vertex| {
            pairs.iter().filter(|pair| pair.contains(&vertex)).map(|[a, b]| (a + b - vertex, Db(5.0))).collect()
        };
        let progress = Progress::default();
        let graph = Graph::new(2, vec![0.0; 8], &find_links, &progress);
        assert_eq!(graph.route(&|_| false), Ok(Some(vec![0, 2, 3, 1])));
        assert_eq!(graph.disjoint_routes(&|_| false), Ok(Some([vec![0, 2, 6, 7, 1], vec![0, 4, 5, 3, 1]])));
        assert_eq!(graph.disjoint_routes(&|vertex| vertex == 6), Ok(None));
    }
}
