//! The path loss between every two placed stations that could matter to each other.

use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::{Budget, Evidence, Network, NodeIndex, Signal, Station, shadowing};
use crate::error::Result;
use crate::geo::EARTH_RADIUS;
use crate::keyed::Key;
use crate::plan::{Links, NodeId};
use crate::progress::Progress;
use crate::propagation::{Paths, Terminal};
use crate::terrain::Terrain;
use crate::units::{Db, Metres};

/// A station id names the same station from one network to the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StationId {
    Node(NodeId),
    /// A spot where an assumed person may be.
    Spot(Key),
}

/// This selects the pairs of stations whose path loss is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum PairScope {
    Nodes,
    /// A spot and a node, or two spots within this distance.
    Spots(Metres),
}

/// This holds the predicted path loss of every pair of stations that could matter to each other.
pub struct Pairs {
    /// In order of id, so the nodes come first.
    stations: Vec<(StationId, Station)>,
    terrain: Terrain,
    links: Links,
    depth: Db,
    scope: PairScope,
    found: PairLosses,
}

#[derive(Default)]
struct PairLosses {
    known: Vec<Pair>,
    unknown: Vec<[NodeIndex; 2]>,
}

/// `first` is the lower index, and the path is always worked out from it.
#[derive(Clone, Copy)]
struct Pair {
    first: NodeIndex,
    second: NodeIndex,
    loss_db: f32,
}

type Tree = RTree<GeomWithData<[f64; 3], usize>>;

/// The square of the straight distance between two points of the unit sphere that are `range` apart on earth.
fn squared_chord(range: Metres) -> f64 {
    (2.0 * libm::sin(range.0 / EARTH_RADIUS.0 / 2.0)).powi(2)
}

/// A number that grows with the bearing from one terminal to another, roughly.
fn direction(from: &Terminal, to: &Terminal) -> i32 {
    let north = to.position.lat - from.position.lat;
    let east = to.position.lon - from.position.lon;
    let slant = north / (north.abs() + east.abs());
    (1e4 * if east < 0.0 { 3.0 + slant } else { 1.0 - slant }) as i32
}

impl Pairs {
    /// Among the nodes of `network` and then `spots`, which are in order of their keys.
    pub fn predict(
        network: &Network,
        spots: impl Iterator<Item = (Key, Station)>,
        scope: PairScope,
        previous: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self> {
        let nodes = network.nodes.iter().enumerate().map(|(index, resolved)| {
            let position = resolved.station.position.filter(|_| !network.is_off_terrain(index));
            (StationId::Node(resolved.node.id), Station { position, ..resolved.station })
        });
        let mut pairs = Self {
            stations: nodes.chain(spots.map(|(key, station)| (StationId::Spot(key), station))).collect(),
            terrain: network.terrain.clone(),
            links: network.plan.links.clone(),
            depth: network.depth,
            scope,
            found: PairLosses::default(),
        };
        let mut is_fresh = vec![true; pairs.stations.len()];
        if let Some(old) = previous.filter(|old| pairs.can_reuse(old)) {
            pairs.found = pairs.carried_over(old, &mut is_fresh);
        }
        let first_spot = if scope == PairScope::Nodes { 0 } else { network.nodes.len() };
        for found in pairs.find(&is_fresh, first_spot, progress)? {
            pairs.found.known.extend(found.known);
            pairs.found.unknown.extend(found.unknown);
        }
        pairs.found.unknown.sort_unstable();
        Ok(pairs)
    }

    fn can_reuse(&self, old: &Self) -> bool {
        old.terrain == self.terrain && old.links == self.links && old.depth == self.depth && old.scope == self.scope
    }

    /// The pairs that have a fresh station, and one from `first_wanted` on.
    fn find(&self, is_fresh: &[bool], first_wanted: usize, progress: &Progress) -> Result<Vec<PairLosses>> {
        let terminals: Vec<_> = self.stations.iter().map(|(_, station)| station.terminal(&self.terrain)).collect();
        let placed = terminals.iter().enumerate().filter_map(|(index, terminal)| Some((index, terminal.as_ref()?)));
        let tree_from = |first: usize| {
            let later = placed.clone().filter(|(index, _)| *index >= first);
            Tree::bulk_load(later.map(|(index, terminal)| GeomWithData::new(terminal.unit_vector(), index)).collect())
        };
        let all = tree_from(0);
        let wanted = (first_wanted > 0).then(|| tree_from(first_wanted));
        let in_range = squared_chord(self.links.signal_range());
        let spots_in_range = if let PairScope::Spots(range) = self.scope { squared_chord(range) } else { in_range };

        let fresh: Vec<_> = placed.clone().filter(|(index, _)| is_fresh[*index]).collect();
        progress.begin("Finding links", fresh.len());
        let of_one = |&(index, terminal): &(usize, &Terminal)| {
            progress.check()?;
            let mut paths = Paths::new(self.links.model(), &self.terrain);
            let mut found = PairLosses::default();
            let tree = wanted.as_ref().filter(|_| index < first_wanted).unwrap_or(&all);
            let neighbours = tree.locate_within_distance(terminal.unit_vector(), in_range).map(|entry| entry.data);
            let mut others: Vec<usize> = neighbours.filter(|&other| other > index || !is_fresh[other]).collect();
            if self.links.model().needs_terrain() {
                // Paths in nearly the same direction cross the same ground, which is then in the processor's cache.
                let direction = |&other: &usize| terminals[other].map(|other| direction(terminal, &other));
                others.sort_by_cached_key(direction);
            }
            for other in others {
                let first = index.min(other);
                let second = index.max(other);
                if let (Some(from), Some(to)) = (&terminals[first], &terminals[second])
                    && (first < first_wanted || from.squared_chord_to(to) <= spots_in_range)
                {
                    self.add(&mut found, &mut paths, [first, second], [from, to]);
                }
            }
            progress.advance(1);
            Ok(found)
        };
        fresh.par_iter().map(of_one).collect()
    }

    /// The pairs of `old` whose two stations are unchanged, which stop being fresh.
    fn carried_over(&self, old: &Self, is_fresh: &mut [bool]) -> PairLosses {
        let renumber = |(id, was): &(StationId, Station)| {
            let index = self.stations.binary_search_by_key(id, |(id, _)| *id).ok()?;
            (self.stations[index].1 == *was).then_some(NodeIndex::new(index))
        };
        let renumbered: Vec<_> = old.stations.iter().map(renumber).collect();
        for &index in renumbered.iter().flatten() {
            is_fresh[index] = false;
        }
        let both = |[first, second]: [NodeIndex; 2]| Some([renumbered[first]?, renumbered[second]?]);
        let kept = |pair: &Pair| both([pair.first, pair.second]).map(|[first, second]| Pair { first, second, ..*pair });
        PairLosses {
            known: old.found.known.iter().filter_map(kept).collect(),
            unknown: old.found.unknown.iter().copied().filter_map(both).collect(),
        }
    }

    fn add(
        &self,
        found: &mut PairLosses,
        paths: &mut Paths<'_>,
        [first, second]: [usize; 2],
        [from, to]: [&Terminal; 2],
    ) {
        let stations = [first, second].map(|index| &self.stations[index].1);
        if self.depth.0.is_finite() && stations[0].modem.channel_overlap(&stations[1].modem) == 0.0 {
            return;
        }
        let spare = |from, to| (self.budget(from, to, Db(0.0)).over_floor() + self.depth).0;
        let of_interest = Db(spare(first, second).max(spare(second, first)));
        let first = NodeIndex::new(first);
        let second = NodeIndex::new(second);
        match paths.loss(stations[0].path_frequency_mhz(stations[1]), from, to, of_interest) {
            Some(loss) if loss < of_interest => found.known.push(Pair { first, second, loss_db: loss.0 as f32 }),
            Some(_) => {}
            None => found.unknown.push([first, second]),
        }
    }

    fn budget(&self, from: usize, to: usize, path_loss: Db) -> Budget {
        let (sender_id, sender) = &self.stations[from];
        let (listener_id, listener) = &self.stations[to];
        let shadowing_db = match (*sender_id, *listener_id) {
            (StationId::Node(first), StationId::Node(second)) => shadowing(&self.links, [first, second]),
            _ => Db(0.0),
        };
        Budget { shadowing_db, ..Budget::new(sender, listener, path_loss, &self.links) }
    }

    /// Each direction that is strong enough to keep, in no order.
    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        let signal = |from: NodeIndex, to: NodeIndex, loss_db: f32| {
            let budget = self.budget(from.index(), to.index(), Db(loss_db.into()));
            (budget.over_floor() > -self.depth).then(|| Signal {
                from,
                to,
                snr_db: budget.snr().0 as f32,
                min_snr_db: f32::NEG_INFINITY,
                margin_db: budget.margin().0 as f32,
                evidence: Evidence::Terrain,
                compatible: budget.compatible,
            })
        };
        let both_ways = move |pair: &Pair| {
            [signal(pair.first, pair.second, pair.loss_db), signal(pair.second, pair.first, pair.loss_db)]
        };
        self.found.known.iter().flat_map(both_ways).flatten()
    }

    /// Pairs on known ground with missing terrain between them, in order.
    pub fn unknown(&self) -> &[[NodeIndex; 2]] {
        &self.found.unknown
    }
}
