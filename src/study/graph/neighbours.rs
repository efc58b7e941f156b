//! Links pair by pair, as a map draws them and as one node has them.

use std::collections::BTreeSet;

use crate::network::{Evidence, Network, NodeIndex, Signal, Verdict};
use crate::text::count_of;
use crate::units::Db;

/// In a dense mesh, each node shows this many of its links unless asked for more.
const PROMINENT_LINKS: usize = 3;
const MAX_LINES_IN_SPARSE_MESH: usize = 60;
/// A pair with no link and less of a chance than this are not neighbours.
const MIN_CHANCE: f64 = 0.1;

/// A line that the map draws between two linked nodes, from sender to listener if the link is one-way.
#[derive(Clone, Copy)]
pub struct LinkLine {
    pub ends: [usize; 2],
    /// The weaker direction's.
    pub margin: Db,
    pub is_good: bool,
    pub is_observed: bool,
    pub is_one_way: bool,
    pub is_prominent: bool,
}

/// The strongest first.
pub fn link_lines(network: &Network) -> Vec<LinkLine> {
    let line = |link: &Signal| {
        let back = network.reverse(link);
        let both = || [link].into_iter().chain(back);
        let is_observed = both().any(|signal| signal.evidence == Evidence::Observed);
        (back.is_none() || link.from < link.to).then(|| LinkLine {
            ends: [link.from.index(), link.to.index()],
            margin: Db(both().map(|signal| signal.margin_db).fold(f32::MAX, f32::min).into()),
            is_good: both().all(|link| Verdict::of(network.chance(link), Db(link.margin_db.into())) == Verdict::Good),
            is_observed,
            is_one_way: back.is_none(),
            is_prominent: is_observed,
        })
    };
    let mut lines: Vec<_> = network.links().filter_map(line).collect();
    lines.sort_unstable_by(|a, b| b.margin.0.total_cmp(&a.margin.0));
    let is_sparse = lines.len() <= MAX_LINES_IN_SPARSE_MESH;
    let mut shown = vec![0; network.nodes.len()];
    for line in &mut lines {
        line.is_prominent |= is_sparse || line.ends.iter().any(|&end| shown[end] < PROMINENT_LINKS);
        for &end in &line.ends {
            shown[end] += 1;
        }
    }
    lines
}

/// Another node that has a link with this one, or a fair chance of one.
pub struct Neighbour {
    pub index: usize,
    /// That they hear each other.
    pub chance: f64,
    /// From it and to it, in dB beyond the fade allowance. `None` where the signal is too faint to keep.
    pub margins: [Option<f64>; 2],
    /// From it, and to it.
    pub is_linked: [bool; 2],
    /// In both directions.
    pub is_observed: bool,
}

impl Neighbour {
    pub fn is_two_way(&self) -> bool {
        self.is_linked == [true; 2]
    }

    pub fn weaker_margin(&self) -> Option<f64> {
        Some(self.margins[0]?.min(self.margins[1]?))
    }
}

/// The surest first, and the strongest among those. `lines` are the node's own, which spare a look at every other node.
pub fn neighbours<'a>(network: &Network, index: usize, lines: impl Iterator<Item = &'a LinkLine>) -> Vec<Neighbour> {
    let neighbour = |other: usize| {
        let signals = [network.signal(other, index), network.signal(index, other)];
        let neighbour = Neighbour {
            index: other,
            chance: two_way_chance(network, [index, other]),
            margins: signals.map(|signal| Some(f64::from(signal?.margin_db))),
            is_linked: signals.map(|signal| signal.is_some_and(Signal::is_link)),
            is_observed: signals
                .iter()
                .all(|signal| signal.is_some_and(|signal| signal.evidence == Evidence::Observed)),
        };
        (neighbour.is_linked.contains(&true) || neighbour.chance >= MIN_CHANCE).then_some(neighbour)
    };
    let listeners = network.signals_from(index).iter().map(|signal| signal.to.index());
    let others: BTreeSet<_> =
        listeners.chain(lines.flat_map(|line| line.ends)).filter(|&other| other != index).collect();
    let mut found: Vec<_> = others.into_iter().filter_map(neighbour).collect();
    let margin = |neighbour: &Neighbour| neighbour.weaker_margin().unwrap_or(f64::MIN);
    found.sort_by(|a, b| b.chance.total_cmp(&a.chance).then(margin(b).total_cmp(&margin(a))));
    found
}

/// The chance that two nodes hear each other. Both directions have the same error, so it is the lesser of their
/// chances.
pub fn two_way_chance(network: &Network, [first, second]: [usize; 2]) -> f64 {
    let one_way = |from, to| network.signal(from, to).map_or(0.0, |signal| network.chance(signal));
    one_way(first, second).min(one_way(second, first))
}

/// `found` are the node's [`neighbours`].
pub fn link_verdict(network: &Network, index: usize, found: &[Neighbour]) -> String {
    let resolved = &network.nodes[index];
    let two_way = found.iter().filter(|neighbour| neighbour.is_two_way()).count();
    let one_way = found.iter().filter(|neighbour| neighbour.is_linked[0] != neighbour.is_linked[1]).count();
    let name = |neighbour: &Neighbour| &network.nodes[neighbour.index].node.name;
    match found.first() {
        Some(_) if two_way > 0 => {
            let rest = if one_way > 0 { format!(", and with {one_way} more one way only") } else { String::new() };
            format!("Linked both ways with {}{rest}.", count_of(two_way, "node"))
        }
        Some(best) if best.chance >= MIN_CHANCE => {
            format!("No two-way link has signal to spare. The best hope is {}.", name(best))
        }
        Some(_) => format!("No link both ways; {} only one way.", count_of(one_way, "link")),
        None if resolved.node.position.is_none() => "It has no position, so nothing can be predicted.".into(),
        None if network.is_off_terrain(index) => "Terrain is missing here, so its links are unknown.".into(),
        None if network.unknown_pairs().iter().any(|pair| pair.contains(&NodeIndex::new(index))) => {
            "No link is known; terrain is missing on some paths.".into()
        }
        None if network.nodes.len() == 1 => {
            "The only node so far. Add those that it should reach, or try a handheld.".into()
        }
        None => "It has no link with any node.".into(),
    }
}
