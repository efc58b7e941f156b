//! A plan resolved against terrain: every node's settings, and the power between every two.
//!
//! Nodes are numbered densely here, in order of their stable ids. [`Network::update`] reuses the
//! paths between nodes that an edit did not touch, and gives what a fresh build would.

mod budget;
mod local_correction;
mod motion;
mod node_index;
mod observed;
pub(crate) mod odds;
mod pairs;
mod population;
mod random_mobility;
mod spots;
mod station;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub use budget::Budget;
pub(crate) use budget::{EVEN_CHANCE, GOOD_CHANCE, Verdict, shadowing};
pub(crate) use local_correction::LocalCorrection;
pub(crate) use motion::Itinerary;
pub use motion::Motion;
pub use node_index::NodeIndex;
pub(crate) use population::{Population, Spot};
use serde::Serialize;
pub use station::Station;

use self::odds::Doubts;
use self::pairs::{PairScope, Pairs};
use self::population::LazyPopulation;
use self::spots::NEAR_THE_MESH;
use crate::error::Result;
use crate::geo::LatLon;
use crate::plan::{LinkSource, Node, NodeId, NodeSettings, Plan};
use crate::progress::Progress;
use crate::propagation::Basis;
use crate::terrain::{Terrain, TileSet};
use crate::units::{Db, Metres};

/// Signals are kept for a capture margin of at least this, so that lowering the plan's does not rebuild the paths.
const MIN_CAPTURE_MARGIN: Db = Db(6.0);
/// Signals are kept down to this far below what could, alone, spoil a barely decodable frame.
const FAINT_DEPTH: Db = Db(10.0);

/// A network is a plan resolved against terrain: its nodes, and the signals between them.
pub struct Network {
    pub plan: Arc<Plan>,
    pub terrain: Terrain,
    pub nodes: Vec<ResolvedNode>,
    /// How far below a listener's decoding floor signals are kept.
    pub depth: Db,
    /// `None` where nothing is predicted.
    pairs: Option<Pairs>,
    population: LazyPopulation,
    /// In order of sender, then listener.
    signals: Vec<Signal>,
    first_signal: Vec<usize>,
    motion: OnceLock<Result<Motion>>,
}

/// A resolved node is a node of the plan with its effective settings, its radio and its ground height.
pub struct ResolvedNode {
    pub node: Arc<Node>,
    pub settings: NodeSettings,
    pub station: Station,
    /// Above sea level; `None` if the node is unplaced or the terrain under it is missing.
    pub ground: Option<Metres>,
}

/// The evidence says whether a signal's strength was predicted or observed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    Terrain,
    Observed,
}

/// A signal is one node's transmission as it reaches another, however faint, and even if it cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    pub from: NodeIndex,
    pub to: NodeIndex,
    /// The mean received power over the listener's noise.
    pub snr_db: f32,
    /// What it is known to be at least: `snr_db` for a reading, and minus infinity for a mere prediction.
    pub min_snr_db: f32,
    /// Over the decoding floor; for a prediction, after the fade allowance.
    pub margin_db: f32,
    pub evidence: Evidence,
    /// Whether the listener's modem can decode the sender's. An observation proves that it can.
    pub compatible: bool,
}

/// A node's degree is its number of links in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Degree {
    pub hears: usize,
    pub heard_by: usize,
}

impl Signal {
    pub fn is_link(&self) -> bool {
        self.evidence == Evidence::Observed || (self.compatible && self.margin_db > 0.0)
    }
}

impl Network {
    /// The ground that the plan's links depend on, those of its assumed people included.
    pub fn tiles_needed(plan: &Plan) -> TileSet {
        let has_changed_antennas = plan.nodes().iter().any(|node| !node.as_observed.is_empty());
        let is_needed = plan.links.needs_terrain() || (has_changed_antennas && plan.links.model().needs_terrain());
        let sites = plan.positions().chain(plan.visited()).filter(|_| is_needed);
        let round_each = if plan.assumes_handhelds() { NEAR_THE_MESH } else { Metres(0.0) };
        TileSet::between_surroundings(sites, plan.links.max_range(), round_each)
    }

    pub fn build(plan: Arc<Plan>, terrain: &Terrain, progress: &Progress) -> Result<Self> {
        Self::update(None, plan, terrain, progress)
    }

    pub fn update(previous: Option<&Self>, plan: Arc<Plan>, terrain: &Terrain, progress: &Progress) -> Result<Self> {
        let depth = FAINT_DEPTH + Db(plan.channel.capture_db.0.max(MIN_CAPTURE_MARGIN.0));
        Self::to_depth(previous, plan, terrain, depth, progress)
    }

    /// Keeps signals down to `depth` below the decoding floor. An infinite one keeps every pair in range.
    pub fn to_depth(
        previous: Option<&Self>,
        plan: Arc<Plan>,
        terrain: &Terrain,
        depth: Db,
        progress: &Progress,
    ) -> Result<Self> {
        let mut network = Self::resolve_nodes(previous, plan, terrain, depth);
        if network.plan.links.source != LinkSource::Observed {
            let earlier = previous.and_then(|previous| previous.pairs.as_ref());
            network.pairs = Some(Pairs::predict(&network, std::iter::empty(), PairScope::Nodes, earlier, progress)?);
        }
        network.gather_signals();
        Ok(network)
    }

    /// The nodes on their ground with no signal between them, for work that traces its own paths.
    pub(crate) fn without_links(plan: Arc<Plan>, terrain: &Terrain) -> Self {
        let mut network = Self::resolve_nodes(None, plan, terrain, FAINT_DEPTH);
        network.first_signal = vec![0; network.nodes.len() + 1];
        network
    }

    fn resolve_nodes(previous: Option<&Self>, plan: Arc<Plan>, terrain: &Terrain, depth: Db) -> Self {
        let resolve = |node: &Arc<Node>| {
            let settings = plan.settings_of(node);
            let ground = node.position.and_then(|position| terrain.height_at(position));
            let station = Station::of_node(&plan, terrain, node, &settings);
            ResolvedNode { node: Arc::clone(node), station, settings, ground }
        };
        Self {
            nodes: plan.nodes().iter().map(resolve).collect(),
            plan,
            terrain: terrain.clone(),
            depth,
            pairs: None,
            population: previous.map(|previous| LazyPopulation::after(&previous.population)).unwrap_or_default(),
            signals: Vec::new(),
            first_signal: Vec::new(),
            motion: OnceLock::new(),
        }
    }

    fn gather_signals(&mut self) {
        let mut by_sender = vec![Vec::new(); self.nodes.len()];
        let mut lower_bounds = BTreeSet::new();
        let mut doubtful = BTreeSet::new();
        for link in self.plan.observed_links.iter().filter(|_| self.plan.links.source != LinkSource::Terrain) {
            if let (Some(from), Some(to)) = (self.index_of(link.from), self.index_of(link.to)) {
                if link.inferred && self.is_predicted([from, to]) {
                    doubtful.insert((NodeIndex::new(from), NodeIndex::new(to)));
                }
                if link.is_lower_bound() {
                    lower_bounds.insert((NodeIndex::new(from), NodeIndex::new(to)));
                }
                by_sender[from].push(self.observed_signal(link, [from, to]));
            }
        }
        for signal in self.pairs.iter().flat_map(Pairs::signals) {
            by_sender[signal.from].push(signal);
        }
        self.first_signal = vec![0];
        for mut signals in by_sender {
            // The sort is stable, so an observation stays ahead of the prediction that it replaces.
            signals.sort_by_key(|signal| signal.to);
            signals.dedup_by(|predicted, observed| {
                if predicted.to != observed.to {
                    return false;
                }
                let ends = (observed.from, observed.to);
                doubtful.remove(&ends);
                if predicted.snr_db > observed.snr_db && lower_bounds.contains(&ends) {
                    observed.margin_db += predicted.snr_db - observed.snr_db;
                    observed.snr_db = predicted.snr_db;
                }
                true
            });
            // An inferred link over a path that carries nothing at all was a clash of ids.
            signals
                .retain(|signal| signal.evidence == Evidence::Terrain || !doubtful.contains(&(signal.from, signal.to)));
            self.signals.extend(signals);
            self.first_signal.push(self.signals.len());
        }
    }

    /// Whether the propagation model gave a result for this pair.
    fn is_predicted(&self, ends: [usize; 2]) -> bool {
        let pair = [ends[0].min(ends[1]), ends[0].max(ends[1])].map(NodeIndex::new);
        self.plan.links.source == LinkSource::Blend
            && ends.iter().all(|&end| self.nodes[end].node.position.is_some() && !self.is_off_terrain(end))
            && self.unknown_pairs().binary_search(&pair).is_err()
    }

    /// That most of the signal's frames get through, when nothing else is on air. An observation proves it.
    pub fn chance(&self, signal: &Signal) -> f64 {
        let [sender, listener] = [signal.from, signal.to].map(|index| &self.nodes[index].station);
        let doubt = Doubts::of(&self.plan.links).between([sender.doubt, listener.doubt]);
        match signal.evidence {
            Evidence::Observed => 1.0,
            Evidence::Terrain if !signal.compatible => 0.0,
            Evidence::Terrain => odds::chance(Db(signal.snr_db.into()) - listener.modem.snr_floor(), doubt),
        }
    }

    /// For a node or a new site of this network's plan.
    pub fn station(&self, settings: &NodeSettings, position: Option<LatLon>) -> Station {
        Station::new(&self.plan, &self.terrain, settings, position)
    }

    /// The nodes whose predicted links rest on assumed surroundings, for want of land cover.
    pub(crate) fn nodes_without_land_cover(&self) -> impl Iterator<Item = usize> {
        let is_assumed =
            |node: &ResolvedNode| node.ground.is_some() && node.station.surroundings.basis == Basis::Assumed;
        (0..self.nodes.len()).filter(move |&index| self.plan.links.needs_terrain() && is_assumed(&self.nodes[index]))
    }

    pub fn index_of(&self, id: NodeId) -> Option<usize> {
        self.nodes.binary_search_by_key(&id, |resolved| resolved.node.id).ok()
    }

    pub fn signals(&self) -> &[Signal] {
        &self.signals
    }

    pub(crate) fn signals_from(&self, from: usize) -> &[Signal] {
        &self.signals[self.first_signal[from]..self.first_signal[from + 1]]
    }

    pub fn signal(&self, from: usize, to: usize) -> Option<&Signal> {
        let signals = self.signals_from(from);
        signals.binary_search_by_key(&NodeIndex::new(to), |signal| signal.to).ok().map(|index| &signals[index])
    }

    pub fn links(&self) -> impl Iterator<Item = &Signal> {
        self.signals.iter().filter(|signal| signal.is_link())
    }

    pub fn degrees(&self) -> Vec<Degree> {
        let mut degrees = vec![Degree::default(); self.nodes.len()];
        for link in self.links() {
            degrees[link.from].heard_by += 1;
            degrees[link.to].hears += 1;
        }
        degrees
    }

    /// `None` if either is unplaced.
    pub fn distance(&self, signal: &Signal) -> Option<Metres> {
        let from = self.nodes[signal.from].node.position?;
        let to = self.nodes[signal.to].node.position?;
        Some(from.distance_to(to))
    }

    /// The link back along `link`, if there is one.
    pub fn reverse(&self, link: &Signal) -> Option<&Signal> {
        self.signal(link.to.index(), link.from.index()).filter(|back| back.is_link())
    }

    /// Pairs of nodes on known ground with missing terrain between them.
    pub fn unknown_pairs(&self) -> &[[NodeIndex; 2]] {
        self.pairs.as_ref().map_or(&[], Pairs::unknown)
    }

    /// For each node, whether nothing at all is known of its links: it is unplaced or off the terrain for good, and
    /// neither an observation nor a bridge names it.
    pub fn unknown_nodes(&self) -> Vec<bool> {
        let is_unplaced =
            |index: usize| self.nodes[index].node.position.is_none() && self.plan.links.source != LinkSource::Observed;
        let is_unknown = |index| (is_unplaced(index) || self.is_off_terrain(index)) && !self.moves(index);
        let mut unknown: Vec<_> = (0..self.nodes.len()).map(is_unknown).collect();
        let observed = self.signals.iter().flat_map(|signal| [signal.from.index(), signal.to.index()]);
        let bridged = self.plan.bridges.iter().flat_map(|bridge| bridge.ends()).filter_map(|id| self.index_of(id));
        if unknown.contains(&true) {
            for index in observed.chain(bridged) {
                unknown[index] = false;
            }
        }
        unknown
    }

    /// Whether nothing can be predicted for a placed node, because the ground under it is missing.
    pub(crate) fn is_off_terrain(&self, index: usize) -> bool {
        self.plan.links.needs_terrain()
            && self.nodes[index].node.position.is_some()
            && self.nodes[index].ground.is_none()
    }
}
