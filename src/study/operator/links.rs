//! Who hears whom?

use serde::Serialize;

use crate::network::{Evidence, Network, NodeIndex, Signal};
use crate::study::wording::figures::hundredths;

#[derive(Serialize)]
pub struct LinksReport<'a> {
    pub links: Vec<LinkRow<'a>>,
    /// Nodes with no terrain under them, and pairs with none between them. Their links are unknown.
    pub nodes_without_terrain: Vec<&'a str>,
    pub pairs_without_terrain: Vec<[&'a str; 2]>,
}

/// One direction.
#[derive(Serialize)]
pub struct LinkRow<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub snr_db: f64,
    pub margin_db: f64,
    /// That most frames get through; 1 if it was observed.
    pub chance: f64,
    pub source: Evidence,
    pub distance_km: Option<f64>,
    pub is_link: bool,
    pub compatible: bool,
    pub two_way: bool,
}

/// With `all`, every signal that the network holds, whether or not it can be decoded.
pub fn links(network: &Network, all: bool) -> LinksReport<'_> {
    let name = |index: NodeIndex| network.nodes[index].node.name.as_str();
    let row = |signal: &Signal| LinkRow {
        from: name(signal.from),
        to: name(signal.to),
        snr_db: hundredths(signal.snr_db),
        margin_db: hundredths(signal.margin_db),
        chance: (network.chance(signal) * 1e4).round() / 1e4,
        source: signal.evidence,
        distance_km: network.distance(signal).map(|distance| distance.0.round() / 1000.0),
        is_link: signal.is_link(),
        compatible: signal.compatible,
        two_way: signal.is_link() && network.reverse(signal).is_some(),
    };
    LinksReport {
        links: network.signals().iter().filter(|signal| all || signal.is_link()).map(row).collect(),
        nodes_without_terrain: (0..network.nodes.len())
            .filter(|&index| network.is_off_terrain(index))
            .map(|index| name(NodeIndex::new(index)))
            .collect(),
        pairs_without_terrain: network.unknown_pairs().iter().map(|pair| pair.map(name)).collect(),
    }
}
