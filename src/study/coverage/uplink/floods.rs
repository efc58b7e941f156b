//! Whom one attempt's message reaches through each node.
//!
//! A flood from every node would cost the square of the mesh's size. So in a large mesh, a repeater that gets its relay
//! through to a better-connected one shares that one's flood, and one that nobody decodes needs none. Who shares with
//! whom never depends on how the floods turn out, which would favour the large ones.

use std::borrow::Cow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;

use super::attempt::Attempt;
use crate::error::Result;
use crate::network::{Network, NodeIndex};
use crate::plan::Protocol;
use crate::progress::Progress;
use crate::sim::{Probe, Scenario, Tally, TrialMesh, simulator};

/// Up to this many repeaters, each has a flood of its own.
const FEW_REPEATERS: usize = 32;
/// A shared flood starts at most this many hops away, and at most this part of the lowest hop limit.
const MAX_SHARING_HOPS: u8 = 3;
const HOP_LIMIT_PARTS: u8 = 8;
/// Sharing over a weak link may overlook the sharer's own island, so that must be at most this part of the mesh.
const ISLAND_PARTS: usize = 50;

/// The facts about a scenario's links that all attempts on it share.
pub struct Mesh<'a> {
    pub network: &'a Network,
    pub scenario: &'a Scenario,
    /// For each node, those that it hears and how strongly, as predicted.
    pub senders: Vec<Vec<(NodeIndex, f32)>>,
    /// For each node, how many two-way links it has.
    degrees: Vec<usize>,
    is_on_small_island: Vec<bool>,
}

/// The nodes that one attempt's message reaches through each relay.
pub struct Floods {
    /// The readers of each simulated flood, and their number.
    readers: Vec<(FixedBitSet, u32)>,
    /// For each node whose relay goes on: its flood, and how many hops away that starts.
    through: Vec<Option<(usize, u8)>>,
    members: FixedBitSet,
}

/// The signals of one attempt's own mesh.
struct TrialSignals<'a> {
    drawn: &'a TrialMesh,
    senders: &'a [Vec<(NodeIndex, f32)>],
}

/// What comes of a node's relay.
enum RelayOutcome {
    /// Nobody decodes it.
    None,
    Shared {
        flood: usize,
        hops: u8,
    },
    /// It takes a flood of its own to tell.
    Own,
}

impl<'a> Mesh<'a> {
    pub fn new(network: &'a Network, scenario: &'a Scenario) -> Self {
        let mut degrees = vec![0; network.nodes.len()];
        let mut islands = UnionFind::new(network.nodes.len());
        for link in network.links().filter(|link| network.reverse(link).is_some()) {
            degrees[link.from] += 1;
            islands.union(link.from.index(), link.to.index());
        }
        let islands = islands.into_labeling();
        let mut sizes = vec![0; degrees.len()];
        for &island in &islands {
            sizes[island] += 1;
        }
        let is_on_small_island = islands.iter().map(|&island| sizes[island] * ISLAND_PARTS <= sizes.len()).collect();
        Self {
            network,
            scenario,
            senders: scenario.senders_by_listener(&scenario.best_guess),
            degrees,
            is_on_small_island,
        }
    }

    fn may_share(&self, node: NodeIndex, other: NodeIndex) -> bool {
        let link = self.network.signal(node.index(), other.index()).filter(|signal| signal.is_link());
        self.is_on_small_island[node] || link.is_some_and(|link| self.network.reverse(link).is_some())
    }

    pub fn probe(&self, node: NodeIndex) -> Probe<'a> {
        Probe::new(self.scenario, &self.network.nodes[node].station.modem)
    }

    fn sharing_hops(&self, relays: &[NodeIndex]) -> u8 {
        let plan = &self.network.plan;
        if relays.len() <= FEW_REPEATERS || plan.trial.protocol != Protocol::MeshCore || !plan.bridges.is_empty() {
            return 0;
        }
        let settings = relays.iter().map(|&node| &self.network.nodes[node].settings);
        let limits = settings.map(|settings| settings.flood_max.min(settings.flood_max_unscoped));
        limits.fold(MAX_SHARING_HOPS, |hops, limit| hops.min(limit / HOP_LIMIT_PARTS))
    }
}

impl Floods {
    pub fn new(mesh: &Mesh<'_>, attempt: &Attempt, drawn: &Arc<TrialMesh>, progress: &Progress) -> Result<Self> {
        let scenario = mesh.scenario;
        let region = attempt.message.region;
        let nodes = NodeIndex::all(scenario.plan_nodes);
        let mut floods = Self {
            readers: Vec::new(),
            through: vec![None; nodes.len()],
            members: FixedBitSet::with_capacity(scenario.node_count()),
        };
        floods.members.extend(scenario.audience_in(drawn, region).into_iter().map(|node| node.index()));
        let mut relays: Vec<NodeIndex> = nodes.filter(|&node| scenario.relays(node, region)).collect();
        // Only roughly the best-connected first, so that no one hub stands for its neighbours in every attempt.
        let rank = |&node: &NodeIndex| {
            let tie_break = attempt.trial.and(scenario.node_key(node.index()));
            (std::cmp::Reverse(mesh.degrees[node].checked_ilog2()), tie_break)
        };
        relays.sort_by_cached_key(rank);
        let max_hops = mesh.sharing_hops(&relays);
        let mut simulator = simulator(scenario, Tally::new(scenario), progress);
        let own_senders = (max_hops > 0 && scenario.meshes_vary()).then(|| scenario.senders_by_listener(drawn));
        let air = TrialSignals { drawn, senders: own_senders.as_ref().unwrap_or(&mesh.senders) };
        for node in relays {
            floods.through[node] = match floods.relay_outcome(mesh, &air, attempt, node, max_hops) {
                RelayOutcome::None => None,
                RelayOutcome::Shared { flood, hops } => Some((flood, hops)),
                RelayOutcome::Own => {
                    let mut readers = attempt.flood_from(scenario, drawn, &floods.members, node, &mut *simulator)?;
                    if floods.members.contains(node.index()) {
                        readers.insert(node.index());
                    }
                    let count = readers.count_ones(..) as u32;
                    floods.readers.push((readers, count));
                    Some((floods.readers.len() - 1, 0))
                }
            };
        }
        Ok(floods)
    }

    fn relay_outcome(
        &self,
        mesh: &Mesh<'_>,
        air: &TrialSignals<'_>,
        attempt: &Attempt,
        node: NodeIndex,
        max_hops: u8,
    ) -> RelayOutcome {
        let scenario = mesh.scenario;
        if max_hops == 0 {
            return RelayOutcome::Own;
        }
        let frame = attempt.relayed_by(scenario, &mut mesh.probe(node), node, &air.senders[node]);
        let decodes = |listener: (NodeIndex, f32)| {
            attempt.decodes(scenario, &mut mesh.probe(listener.0), listener, &air.senders[listener.0], &frame)
        };
        let listeners =
            || scenario.listeners_of(air.drawn, node).filter(|&(other, _)| other.index() < scenario.plan_nodes);
        let reaches_people = || {
            let mut all = scenario.listeners_of(air.drawn, node);
            scenario.people_are_audience() && all.any(|(other, _)| other.index() >= scenario.plan_nodes)
        };
        let offer = |listener: (NodeIndex, f32)| {
            let (flood, hops) = self.through[listener.0].filter(|&(_, hops)| hops < max_hops)?;
            Some((hops, flood, listener))
        };
        let mut offers: Vec<_> = listeners().filter_map(offer).collect();
        offers.sort_by_key(|offer| offer.0);
        match offers.into_iter().find(|&(.., listener)| mesh.may_share(node, listener.0) && decodes(listener)) {
            Some((hops, flood, _)) => RelayOutcome::Shared { flood, hops: hops + 1 },
            None if listeners().any(decodes) || reaches_people() => RelayOutcome::Own,
            None => RelayOutcome::None,
        }
    }

    pub fn audience(&self) -> usize {
        self.members.count_ones(..)
    }

    /// How many read a message that the nodes in `first_hops` decode.
    pub fn readers(&self, first_hops: &[NodeIndex]) -> u32 {
        let mut reached = None::<Cow<'_, FixedBitSet>>;
        let mut count = 0;
        let mut last = None;
        let floods = first_hops.iter().filter_map(|&node| Some(self.through[node]?.0));
        for (readers, size) in
            floods.filter(|&flood| last.replace(flood) != Some(flood)).map(|flood| &self.readers[flood])
        {
            let Some(reached) = &mut reached else {
                reached = Some(Cow::Borrowed(readers));
                count = *size;
                continue;
            };
            // Floods from two nodes into the same part of the mesh are one flood, not two chances.
            let shared = readers.intersection_count(reached) as u32;
            if 2 * shared < *size {
                reached.to_mut().union_with(readers);
                count += size - shared;
            }
        }
        let is_extra = |node: usize| {
            self.members.contains(node) && !reached.as_ref().is_some_and(|reached| reached.contains(node))
        };
        count + first_hops.iter().filter(|&&node| is_extra(node.index())).count() as u32
    }
}
