//! The path loss between every two placed nodes that could matter to each other.

use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::Network;
use crate::error::Result;
use crate::geo::EARTH_RADIUS;
use crate::progress::Progress;
use crate::propagation::{Paths, Terminal};
use crate::units::Db;

#[derive(Default)]
pub struct Pairs {
    pub known: Vec<Pair>,
    pub unknown: Vec<[u32; 2]>,
}

/// `first` is the lower index, and the path is always worked out from it.
#[derive(Clone, Copy)]
pub struct Pair {
    pub first: u32,
    pub second: u32,
    pub loss_db: f32,
}

impl Pairs {
    pub fn predict(network: &Network, previous: Option<&Network>, progress: &Progress) -> Result<Self> {
        let mut is_fresh = vec![true; network.nodes.len()];
        let reusable = previous.filter(|old| {
            old.terrain == network.terrain && old.plan.links == network.plan.links && old.depth == network.depth
        });
        let mut pairs = reusable.map_or_else(Self::default, |old| Self::carried_over(old, network, &mut is_fresh));

        let terminal = |index: usize| {
            let station = &network.nodes[index].station;
            Some(Terminal::new(
                &network.terrain,
                station.position.filter(|_| !network.is_off_terrain(index))?,
                station.height,
            ))
        };
        let terminals: Vec<_> = (0..network.nodes.len()).map(terminal).collect();
        let placed = terminals.iter().enumerate().filter_map(|(index, terminal)| Some((index, terminal.as_ref()?)));
        let tree = RTree::bulk_load(
            placed.clone().map(|(index, terminal)| GeomWithData::new(terminal.unit_vector(), index)).collect(),
        );
        let chord = 2.0 * libm::sin(network.plan.links.max_range().0 / EARTH_RADIUS.0 / 2.0);

        let fresh: Vec<_> = placed.filter(|(index, _)| is_fresh[*index]).collect();
        progress.begin("Finding links", fresh.len());
        let found = fresh.par_iter().map(|&(index, terminal)| {
            progress.check()?;
            let (mut paths, mut found) = (Paths::new(network.plan.links.model(), &network.terrain), Self::default());
            let neighbours = tree.locate_within_distance(terminal.unit_vector(), chord * chord).map(|entry| entry.data);
            for other in neighbours.filter(|&other| other > index || !is_fresh[other]) {
                let (first, second) = (index.min(other), index.max(other));
                if let (Some(from), Some(to)) = (&terminals[first], &terminals[second]) {
                    found.add(network, &mut paths, [first, second], [from, to]);
                }
            }
            progress.advance(1);
            Ok(found)
        });
        for found in found.collect::<Result<Vec<_>>>()? {
            pairs.known.extend(found.known);
            pairs.unknown.extend(found.unknown);
        }
        pairs.unknown.sort_unstable();
        Ok(pairs)
    }

    /// The pairs of `old` whose two stations are unchanged, which stop being fresh.
    fn carried_over(old: &Network, network: &Network, is_fresh: &mut [bool]) -> Self {
        let renumbered: Vec<_> = (old.nodes.iter())
            .map(|was| network.index_of(was.node.id).filter(|&index| network.nodes[index].station == was.station))
            .collect();
        renumbered.iter().flatten().for_each(|&index| is_fresh[index] = false);
        let both =
            |[first, second]: [u32; 2]| Some([renumbered[first as usize]? as u32, renumbered[second as usize]? as u32]);
        Self {
            known: (old.pairs.known.iter())
                .filter_map(|pair| {
                    both([pair.first, pair.second]).map(|[first, second]| Pair { first, second, ..*pair })
                })
                .collect(),
            unknown: old.pairs.unknown.iter().copied().filter_map(both).collect(),
        }
    }

    fn add(
        &mut self,
        network: &Network,
        paths: &mut Paths<'_>,
        [first, second]: [usize; 2],
        [from, to]: [&Terminal; 2],
    ) {
        let stations = [first, second].map(|index| &network.nodes[index].station);
        if network.depth.0.is_finite() && stations[0].modem.channel_overlap(&stations[1].modem) == 0.0 {
            return;
        }
        let spare = |from, to| {
            let lossless = network.budget(from, to, Db(0.0));
            (lossless.snr() - lossless.snr_floor_db + network.depth).0
        };
        let of_interest = Db(spare(first, second).max(spare(second, first)));
        let (first, second) = (first as u32, second as u32);
        match paths.loss(stations[0].path_frequency_mhz(stations[1]), from, to, of_interest) {
            Some(loss) if loss < of_interest => self.known.push(Pair { first, second, loss_db: loss.0 as f32 }),
            Some(_) => {}
            None => self.unknown.push([first, second]),
        }
    }
}
