//! Answers arranged for drawing, so that the window's thread need not do it.

use std::sync::Arc;

use crate::network::{Evidence, Network, Signal};
use crate::render::Legend;
use crate::study::coverage::{Areas, LayerMap};
use crate::study::findings::{Finding, findings};
use crate::units::Db;

/// In a dense mesh, each node shows this many of its links unless asked for more.
const PROMINENT_LINKS: usize = 3;
const FEW_ENOUGH_LINES: usize = 60;

pub struct LinksView {
    pub network: Arc<Network>,
    pub lines: Vec<LinkLine>,
    pub findings: Vec<Finding>,
}

/// A linked pair, from sender to listener if it is one-way.
#[derive(Clone, Copy)]
pub struct LinkLine {
    pub ends: [usize; 2],
    /// The weaker direction's.
    pub margin: Db,
    pub is_observed: bool,
    pub is_one_way: bool,
    pub is_prominent: bool,
}

impl LinksView {
    pub fn new(network: Arc<Network>) -> Self {
        let line = |link: &Signal| {
            let back = network.reverse(link);
            let both = || [link].into_iter().chain(back);
            let is_observed = both().any(|signal| signal.evidence == Evidence::Observed);
            (back.is_none() || link.from < link.to).then(|| LinkLine {
                ends: [link.from as usize, link.to as usize],
                margin: Db(both().map(|signal| signal.margin_db).fold(f32::MAX, f32::min).into()),
                is_observed,
                is_one_way: back.is_none(),
                is_prominent: is_observed,
            })
        };
        let mut lines: Vec<_> = network.links().filter_map(line).collect();
        lines.sort_unstable_by(|a, b| b.margin.0.total_cmp(&a.margin.0));
        let (is_sparse, mut shown) = (lines.len() <= FEW_ENOUGH_LINES, vec![0; network.nodes.len()]);
        for line in &mut lines {
            line.is_prominent |= is_sparse || line.ends.iter().any(|&end| shown[end] < PROMINENT_LINKS);
            line.ends.iter().for_each(|&end| shown[end] += 1);
        }
        Self { lines, findings: findings(&network), network }
    }
}

pub struct LayerView {
    pub map: LayerMap,
    pub legend: Legend,
    pub areas: Areas,
    pub caution: Option<&'static str>,
    /// Whether a sharper one is on its way.
    pub is_rough: bool,
}
