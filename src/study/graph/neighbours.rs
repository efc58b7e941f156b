//! Links pair by pair, as a map draws them and as one node has them.

use crate::network::{Evidence, Network, NodeIndex, Signal, Verdict};
use crate::study::wording::figures::chance;
use crate::text::count_of;
use crate::units::Db;

/// In a dense mesh, each node shows this many of its links unless asked for more.
const PROMINENT_LINKS: usize = 3;
const MAX_LINES_IN_SPARSE_MESH: usize = 60;
/// A direction without a link sorts as if it had this margin.
const NO_LINK_MARGIN_DB: f64 = -99.0;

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

/// For each other node with a link either way: the margins from it and to it, and whether either was observed.
pub fn neighbours(network: &Network, index: usize) -> Vec<(usize, [Option<f64>; 2], bool)> {
    let neighbour = |other: usize| {
        let links = [network.signal(other, index), network.signal(index, other)]
            .map(|signal| signal.filter(|signal| signal.is_link()));
        let is_observed = links.iter().flatten().any(|link| link.evidence == Evidence::Observed);
        links
            .iter()
            .any(Option::is_some)
            .then(|| (other, links.map(|link| Some(f64::from(link?.margin_db))), is_observed))
    };
    let mut found: Vec<_> = (0..network.nodes.len()).filter_map(neighbour).collect();
    let weaker = |margins: &[Option<f64>; 2]| {
        margins[0].unwrap_or(NO_LINK_MARGIN_DB).min(margins[1].unwrap_or(NO_LINK_MARGIN_DB))
    };
    found.sort_by(|a, b| weaker(&b.1).total_cmp(&weaker(&a.1)));
    found
}

/// The chance that two nodes hear each other. Both directions have the same error, so it is the lesser of their
/// chances.
pub fn two_way_chance(network: &Network, [first, second]: [usize; 2]) -> f64 {
    let one_way = |from, to| network.signal(from, to).map_or(0.0, |signal| network.chance(signal));
    one_way(first, second).min(one_way(second, first))
}

pub fn link_verdict(network: &Network, index: usize) -> String {
    let found = neighbours(network, index);
    let resolved = &network.nodes[index];
    let two_way = found.iter().filter(|(_, margins, _)| margins.iter().all(Option::is_some)).count();
    let one_way = match found.len() - two_way {
        0 => String::new(),
        count => format!(" {count} more only one way."),
    };
    match found.first() {
        Some((best, [Some(from), Some(to)], _)) => {
            let odds = two_way_chance(network, [index, *best]);
            let odds = if odds < 1.0 { format!(" (chance {})", chance(odds)) } else { String::new() };
            format!(
                "Linked both ways with {}; best is {}{odds}, {:.0} dB to spare.{one_way}",
                count_of(two_way, "node"),
                network.nodes[*best].node.name,
                from.min(*to)
            )
        }
        Some(_) => format!("No link both ways; {} only one way.", count_of(found.len(), "link")),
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
