//! Regions from the link graph: parts with many links within and few between.
//!
//! Neighbouring parts are merged greedily by Newman's modularity, so each region is connected.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::study::graph::backbone::Backbone;

/// Each pass merges at most one in this many of the parts, the best pairs first.
const MERGED_IN_A_PASS: usize = 8;

/// The largest first. Without `wanted`, as many as the links suggest. Nodes without a link are in none.
pub fn communities(backbone: &Backbone, wanted: Option<usize>) -> Vec<Vec<usize>> {
    let count = backbone.relays.len();
    let is_relay = |node: usize| backbone.relays[node];
    let links: Vec<_> = backbone.links.iter().filter(|link| link.iter().all(|&node| is_relay(node))).collect();
    let mut parts = UnionFind::new(count);
    loop {
        let mut between = BTreeMap::<[usize; 2], f64>::new();
        let mut degrees = vec![0.0; count];
        for link in &links {
            let [first, second] = link.map(|node| parts.find_mut(node));
            for part in [first, second] {
                degrees[part] += 1.0;
            }
            if first != second {
                *between.entry([first.min(second), first.max(second)]).or_default() += 1.0;
            }
        }
        let gain = |(pair, shared): ([usize; 2], f64)| {
            let expected = degrees[pair[0]] * degrees[pair[1]] / (2 * links.len()) as f64;
            (shared - expected, pair)
        };
        let mut merges: Vec<_> =
            between.into_iter().map(gain).filter(|(gain, _)| wanted.is_some() || *gain > 0.0).collect();
        merges.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spare = degrees.iter().filter(|&&degree| degree > 0.0).count().saturating_sub(wanted.unwrap_or(1));
        if merges.is_empty() || spare == 0 {
            break;
        }
        let mut is_merged = vec![false; count];
        let mut merges_left = spare.div_ceil(MERGED_IN_A_PASS);
        for (_, [first, second]) in merges {
            if is_merged[first] || is_merged[second] {
                continue;
            }
            is_merged[first] = true;
            is_merged[second] = true;
            parts.union(first, second);
            merges_left -= 1;
            if merges_left == 0 {
                break;
            }
        }
    }

    // Any other node joins the region that it has most links into.
    let mut ties = vec![BTreeMap::<usize, usize>::new(); count];
    for (node, relay) in backbone.links.iter().flat_map(|&[first, second]| [(first, second), (second, first)]) {
        if is_relay(relay) {
            let part = parts.find(if is_relay(node) { node } else { relay });
            *ties[node].entry(part).or_default() += 1;
            ties[relay].entry(parts.find(relay)).or_default();
        }
    }
    let mut regions = vec![Vec::new(); count];
    for (node, ties) in ties.iter().enumerate() {
        if let Some((&part, _)) = ties.iter().max_by_key(|(_, links)| **links) {
            regions[part].push(node);
        }
    }
    regions.retain(|members| members.len() > 1);
    regions.sort_by_key(|members| Reverse(members.len()));
    regions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_cliques_on_one_bridge_are_two_regions_and_a_companion_follows_its_links() {
        let clique = |first: usize| (first..first + 5).flat_map(move |high| (first..high).map(move |low| [low, high]));
        let links = clique(0).chain(clique(5)).chain([[4, 5], [0, 10], [6, 10], [7, 10]]).collect();
        let backbone = Backbone { links, relays: (0..12).map(|node| node < 10).collect(), present: vec![true; 12] };
        assert_eq!(communities(&backbone, None), [vec![5, 6, 7, 8, 9, 10], vec![0, 1, 2, 3, 4]]);
        assert_eq!(communities(&backbone, Some(1)), [Vec::from_iter(0..11)]);
    }
}
