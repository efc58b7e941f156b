//! The handheld of an assumed person at each spot, and its signals to and from everything in range.

use std::sync::{Arc, OnceLock};

use super::pairs::{PairScope, Pairs};
use super::spots::{Spots, can_be_on_ground};
use super::{Evidence, Network, NodeIndex, Signal, Station};
use crate::error::Result;
use crate::geo::LatLon;
use crate::meshcore::Role;
use crate::plan::{NodeId, NodeSettings, Plan};
use crate::progress::Progress;
use crate::units::Db;

/// Over the decoding floor, between a handheld and what it stands beside.
const BESIDE_MARGIN: Db = Db(20.0);

/// The population is the set of spots where an assumed person may be, with the signals to and from each. It is empty if
/// the plan assumes nobody.
pub struct Population {
    pub handheld: NodeSettings,
    pub spots: Vec<Spot>,
    pub is_on_ground: bool,
    /// Spots are numbered after the network's nodes. One from a spot to itself joins two people there.
    pub signals: Vec<Signal>,
    pairs: Option<Pairs>,
}

/// A spot is one place where an assumed person may be, with the handheld that they carry.
pub struct Spot {
    pub station: Station,
    /// The one node that it hears, if it is not on the ground.
    pub host: Option<NodeId>,
    /// The nearest repeater, whose regions a person there belongs to.
    pub repeater: Option<usize>,
    pub weight: f64,
}

/// This holds a network's population. Most questions about links never need it, so it is worked out when first asked
/// for.
#[derive(Default)]
pub(super) struct LazyPopulation {
    spots: OnceLock<Arc<Spots>>,
    built: OnceLock<Arc<Population>>,
    /// That of an earlier network, whose paths may serve again.
    earlier: Option<Arc<Population>>,
}

impl LazyPopulation {
    pub(super) fn after(previous: &Self) -> Self {
        Self { earlier: previous.built.get().or(previous.earlier.as_ref()).cloned(), ..Self::default() }
    }
}

impl Network {
    fn spots(&self) -> &Arc<Spots> {
        self.population.spots.get_or_init(|| {
            let spots =
                if self.plan.assumes_handhelds() { Spots::of(self) } else { Spots::BesideRepeaters(Vec::new()) };
            Arc::new(spots)
        })
    }

    pub fn population(&self, progress: &Progress) -> Result<&Arc<Population>> {
        if let Some(population) = self.population.built.get() {
            return Ok(population);
        }
        // Not inside the lock: the work is parallel, and may be cancelled.
        let population = Population::of(self, progress)?;
        Ok(self.population.built.get_or_init(|| Arc::new(population)))
    }

    /// The network of another plan, with its assumed people where this one's are, so that the two can be compared.
    pub fn edited(&self, plan: Arc<Plan>, progress: &Progress) -> Result<Self> {
        let shares_people = self.can_share_people_with(&plan);
        if shares_people {
            self.population(progress)?;
        }
        let mut edited = Self::update(Some(self), plan, &self.terrain, progress)?;
        if shares_people {
            edited.population.spots = Arc::clone(self.spots()).into();
        }
        Ok(edited)
    }

    /// This network, with its assumed people where those of `baseline` are.
    pub(crate) fn with_people_of(self: &Arc<Self>, baseline: &Self, progress: &Progress) -> Result<Arc<Self>> {
        if !baseline.can_share_people_with(&self.plan) || self.spots() == baseline.spots() {
            return Ok(Arc::clone(self));
        }
        baseline.edited(Arc::clone(&self.plan), progress).map(Arc::new)
    }

    fn can_share_people_with(&self, other: &Plan) -> bool {
        self.plan.assumes_handhelds()
            && other.assumes_handhelds()
            && can_be_on_ground(&self.plan) == can_be_on_ground(other)
    }
}

impl Population {
    fn of(network: &Network, progress: &Progress) -> Result<Self> {
        let plan = &network.plan;
        let terrain = &network.terrain;
        let mut population = Self {
            handheld: handheld(network),
            spots: Vec::new(),
            is_on_ground: false,
            signals: Vec::new(),
            pairs: None,
        };
        let number_of = |spot: usize| NodeIndex::new(network.nodes.len() + spot);
        match &**network.spots() {
            Spots::BesideRepeaters(hosts) => {
                let station = Station::new(plan, terrain, &population.handheld, None);
                for (spot, &host) in hosts.iter().enumerate() {
                    // A host that an edit took away leaves its person without a link.
                    let repeater = network.index_of(host);
                    population.spots.push(Spot { station, host: Some(host), repeater, weight: 1.0 });
                    if let Some(host) = repeater {
                        population.signals.push(beside(NodeIndex::new(host), number_of(spot), &station));
                        population.signals.push(beside(
                            number_of(spot),
                            NodeIndex::new(host),
                            &network.nodes[host].station,
                        ));
                    }
                }
            }
            Spots::OnGround { spots, radius } => {
                let repeaters = repeaters(network);
                for (number, spot) in spots.iter().enumerate() {
                    let station = Station::new(plan, terrain, &population.handheld, Some(spot.position));
                    let repeater = nearest(&repeaters, spot.position);
                    population.spots.push(Spot { station, host: None, repeater, weight: spot.weight });
                    population.signals.push(beside(number_of(number), number_of(number), &station));
                }
                let stations = spots.iter().zip(&population.spots).map(|(ground, spot)| (ground.key, spot.station));
                let earlier = network.population.earlier.as_ref().and_then(|earlier| earlier.pairs.as_ref());
                let pairs = Pairs::predict(network, stations, PairScope::Spots(*radius), earlier, progress)?;
                population.signals.extend(pairs.signals());
                population.pairs = Some(pairs);
                population.is_on_ground = true;
            }
        }
        population.signals.sort_unstable_by_key(|signal| (signal.from, signal.to));
        Ok(population)
    }
}

/// The plan's default companion, tuned as most of its repeaters are.
fn handheld(network: &Network) -> NodeSettings {
    let defaults = network.plan.default_settings(Role::Companion);
    let repeaters = network.nodes.iter().filter(|resolved| resolved.node.role == Role::Repeater);
    let mut tunings: Vec<_> = repeaters
        .map(|resolved| &resolved.settings)
        .map(|settings| (settings.frequency_mhz.to_bits(), settings.bandwidth_khz.to_bits(), settings.sf))
        .collect();
    tunings.sort_unstable();
    match tunings.chunk_by(|a, b| a == b).max_by_key(|same| same.len()) {
        Some(&[(frequency, bandwidth, sf), ..]) => NodeSettings {
            frequency_mhz: f64::from_bits(frequency),
            bandwidth_khz: f64::from_bits(bandwidth),
            sf,
            ..defaults
        },
        _ => defaults,
    }
}

fn beside(from: NodeIndex, to: NodeIndex, listener: &Station) -> Signal {
    let snr_db = (listener.modem.snr_floor() + BESIDE_MARGIN).0 as f32;
    let margin_db = BESIDE_MARGIN.0 as f32;
    Signal { from, to, snr_db, min_snr_db: snr_db, margin_db, evidence: Evidence::Observed, compatible: true }
}

/// The placed ones, each with its unit vector.
fn repeaters(network: &Network) -> Vec<(usize, [f64; 3])> {
    let nodes = network.nodes.iter().map(|resolved| &resolved.node).enumerate();
    let repeaters = nodes.filter(|(_, node)| node.role == Role::Repeater);
    repeaters.filter_map(|(index, node)| Some((index, node.position?.unit_vector()))).collect()
}

fn nearest(repeaters: &[(usize, [f64; 3])], position: LatLon) -> Option<usize> {
    let here = position.unit_vector();
    let closeness = |there: &[f64; 3]| here[0] * there[0] + here[1] * there[1] + here[2] * there[2];
    repeaters.iter().max_by(|a, b| closeness(&a.1).total_cmp(&closeness(&b.1))).map(|(index, _)| *index)
}
