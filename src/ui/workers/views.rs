//! Answers arranged for drawing, so that the window's thread need not do it.

use std::sync::Arc;

use petgraph::unionfind::UnionFind;

use crate::network::Network;
use crate::render::Legend;
use crate::study::coverage::{Areas, LayerMap};
use crate::study::graph::neighbours::{LinkLine, link_lines};
use crate::study::operator::findings::{Finding, findings};

/// How many links of a node the map draws, unless it is asked for all.
pub const BEST_LINKS: usize = 6;

/// A network's links as lines, with its findings.
pub struct LinksView {
    pub network: Arc<Network>,
    /// The two-way ones first, and each kind by its margin.
    pub lines: Vec<LinkLine>,
    /// The fewest and best two-way links that join all the repeaters which can be joined.
    pub backbone: Vec<LinkLine>,
    /// For each node, the places of its links in `lines`.
    by_node: Vec<Vec<u32>>,
    pub findings: Vec<Finding>,
}

impl LinksView {
    pub fn new(network: Arc<Network>) -> Self {
        let mut lines = link_lines(&network);
        lines.sort_by_key(|line| line.is_one_way);
        let mut by_node = vec![Vec::new(); network.nodes.len()];
        for (place, line) in (0..).zip(&lines) {
            for end in line.ends {
                by_node[end].push(place);
            }
        }
        Self { backbone: backbone(&network, &lines), lines, by_node, findings: findings(&network), network }
    }

    /// The best first.
    pub fn of_node(&self, node: usize) -> impl ExactSizeIterator<Item = &LinkLine> {
        self.by_node[node].iter().map(|&place| &self.lines[place as usize])
    }
}

/// A spanning forest. It prefers good links to doubtful ones, then observed to predicted, and then the stronger.
fn backbone(network: &Network, lines: &[LinkLine]) -> Vec<LinkLine> {
    let joins_relays = |line: &&LinkLine| line.ends.iter().all(|&end| network.nodes[end].settings.repeat);
    let mut chosen: Vec<_> = lines.iter().filter(|line| !line.is_one_way).filter(joins_relays).copied().collect();
    chosen.sort_by_key(|line| (!line.is_good, !line.is_observed));
    let mut joined = UnionFind::new(network.nodes.len());
    chosen.retain(|line| joined.union(line.ends[0], line.ends[1]));
    chosen
}

/// A coverage layer with its legend and its areas.
pub struct LayerView {
    pub map: LayerMap,
    pub legend: Legend,
    pub areas: Areas,
    pub caution: Option<&'static str>,
    /// Whether a sharper one is on its way.
    pub is_rough: bool,
}
