//! Choosing multipoint relays: few neighbours through which every two-hop neighbour is reached at least cost.
//!
//! With equal metrics this is the heuristic of RFC 3626, and otherwise that of RFC 7181.

use crate::network::NodeIndex;

/// A candidate is a symmetric neighbour that could be chosen as a multipoint relay.
pub struct Candidate {
    pub node: NodeIndex,
    pub willingness: u8,
    pub metric: u32,
    /// Its own symmetric neighbours but for the choosing node, and the metrics of those links.
    pub reaches: Vec<(NodeIndex, u32)>,
}

/// From every symmetric neighbour. Those with the willingness `always` are chosen, and those with none are not.
pub fn select(neighbours: &[Candidate], always: u8, nodes: usize) -> Vec<NodeIndex> {
    let willing: Vec<_> = neighbours.iter().filter(|neighbour| neighbour.willingness > 0).collect();
    let mut min_metric = vec![u32::MAX; nodes];
    for relay in &willing {
        for &(far, metric) in &relay.reaches {
            min_metric[far] = min_metric[far].min(relay.metric + metric);
        }
    }
    for direct in neighbours {
        if direct.metric <= min_metric[direct.node] {
            min_metric[direct.node] = 0;
        }
    }
    let covered_by = |relay: &&Candidate| -> Vec<usize> {
        relay
            .reaches
            .iter()
            .filter(|(far, metric)| relay.metric + metric == min_metric[*far])
            .map(|far| far.0.index())
            .collect()
    };
    let covers: Vec<_> = willing.iter().map(covered_by).collect();
    // How many relays could cover each node that still needs one.
    let mut ways = vec![0_u16; nodes];
    for &far in covers.iter().flatten() {
        ways[far] += 1;
    }
    let is_essential =
        |&relay: &usize| willing[relay].willingness >= always || covers[relay].iter().any(|&far| ways[far] == 1);
    let mut chosen: Vec<usize> = (0..willing.len()).filter(is_essential).collect();
    for &far in chosen.iter().flat_map(|&relay| &covers[relay]) {
        ways[far] = 0;
    }
    loop {
        let merit = |relay: usize| {
            let reach = covers[relay].iter().filter(|&&far| ways[far] > 0).count();
            (reach > 0).then_some((willing[relay].willingness, reach, covers[relay].len(), std::cmp::Reverse(relay)))
        };
        let Some((.., std::cmp::Reverse(best))) = (0..willing.len()).filter_map(merit).max() else { break };
        for &far in &covers[best] {
            ways[far] = 0;
        }
        chosen.push(best);
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|relay| willing[relay].node).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(nodes: Vec<NodeIndex>) -> Vec<u32> {
        nodes.iter().map(|node| node.0).collect()
    }

    fn neighbour(node: u32, willingness: u8, metric: u32, reaches: &[u32]) -> Candidate {
        Candidate {
            node: NodeIndex(node),
            willingness,
            metric,
            reaches: reaches.iter().map(|&far| (NodeIndex(far), 1)).collect(),
        }
    }

    #[test]
    fn willingness_comes_before_reach_and_a_sole_way_before_both() {
        let choose = |first| {
            select(
                &[
                    neighbour(1, first, 1, &[5]),
                    neighbour(2, 3, 1, &[5, 6]),
                    neighbour(3, 3, 1, &[6]),
                    neighbour(4, 1, 1, &[7]),
                ],
                7,
                8,
            )
        };
        assert_eq!([3, 6, 0].map(choose).map(numbers), [vec![2, 4], vec![1, 2, 4], vec![2, 4]]);
    }

    #[test]
    fn a_neighbour_on_a_poor_link_is_covered_through_a_better_one() {
        let choose = |metric| select(&[neighbour(1, 7, 1, &[2]), neighbour(2, 7, metric, &[1])], 15, 3);
        assert_eq!([2, 3].map(choose).map(numbers), [vec![], vec![1]]);
    }
}
