//! An order of the nodes in which neighbours share a group, so that a frame reaches few groups and fills them.

use super::group::LANES;
use crate::network::{Network, NodeIndex};

/// The plan's placed nodes by neighbourhood, and then the rest of the `count` that take part.
pub fn seating(network: &Network, count: usize) -> Vec<NodeIndex> {
    let place = |node: NodeIndex| Some(network.nodes.get(node.index())?.node.position?.unit_vector());
    let mut placed: Vec<_> = NodeIndex::all(count).filter_map(|node| Some((node, place(node)?))).collect();
    halve(&mut placed);
    let unplaced = NodeIndex::all(count).filter(|&node| place(node).is_none());
    placed.into_iter().map(|(node, _)| node).chain(unplaced).collect()
}

/// Splits the nodes across their longest side, again and again, at a whole number of groups.
fn halve(nodes: &mut [(NodeIndex, [f64; 3])]) {
    if nodes.len() <= LANES {
        return;
    }
    let extent = |axis: usize| {
        let values = nodes.iter().map(|(_, place)| place[axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let longest = (0..3).max_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or_default();
    nodes.sort_by(|(_, a), (_, b)| a[longest].total_cmp(&b[longest]));
    let (low, high) = nodes.split_at_mut((nodes.len() / 2).next_multiple_of(LANES));
    halve(low);
    halve(high);
}
