//! Puts the assumed handhelds on the population's spots, afresh in each trial.

use super::adjacency::Prediction;
use super::channel::Channel;
use super::participants::Participants;
use crate::keyed::Key;
use crate::network::{Network, NodeIndex, Population};
use crate::units::Db;

/// This places the assumed people in each trial, and gives the signals to and from their handhelds.
pub struct PeopleSampler {
    plan_nodes: usize,
    /// Of the handhelds, which follow the plan's nodes.
    keys: Vec<Key>,
    spots: Vec<SpotSignals>,
    /// The running total of the spots' weights.
    weights: Vec<f64>,
    placement: Placement,
}

/// This is the rule by which assumed handhelds are put on spots.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// There is a handheld for every spot.
    OneOnEach,
    /// Each is beside a different repeater.
    Apart,
    OnGround,
}

#[derive(Default)]
struct SpotSignals {
    doubt: Db,
    from_nodes: Vec<(NodeIndex, Prediction)>,
    to_nodes: Vec<Prediction>,
    /// In order of listener, which is a spot, numbered after the plan's nodes.
    to_spots: Vec<Prediction>,
}

impl PeopleSampler {
    pub fn new(network: &Network, population: &Population, participants: &Participants<'_>, channel: &Channel) -> Self {
        let plan_nodes = network.nodes.len();
        let mut spots: Vec<_> = population
            .spots
            .iter()
            .map(|spot| SpotSignals { doubt: spot.station.doubt, ..SpotSignals::default() })
            .collect();
        let handheld = population.handheld.modem();
        let modem_of = |node: NodeIndex| network.nodes.get(node.index()).map_or(&handheld, |node| &node.station.modem);
        for signal in &population.signals {
            let prediction = Prediction::new(channel, signal, modem_of(signal.from), modem_of(signal.to));
            match [signal.from, signal.to].map(|node| node.after_plan_nodes(plan_nodes)) {
                [Some(from), Some(_)] => spots[from].to_spots.push(prediction),
                [Some(from), None] => spots[from].to_nodes.push(prediction),
                [None, Some(to)] => spots[to].from_nodes.push((signal.from, prediction)),
                [None, None] => {}
            }
        }
        // Routes that are known from the start go by the strongest first hop.
        for spot in &mut spots {
            spot.to_nodes.sort_by(Prediction::strongest_first);
        }
        let running_total = |total: &mut f64, weight: f64| {
            *total += weight;
            Some(*total)
        };
        Self {
            plan_nodes,
            keys: participants.members[network.nodes.len()..].iter().map(|member| member.key).collect(),
            spots,
            weights: population.spots.iter().map(|spot| spot.weight).scan(0.0, running_total).collect(),
            placement: participants.placement,
        }
    }

    pub fn are_drawn(&self) -> bool {
        self.placement != Placement::OneOnEach && !self.keys.is_empty()
    }

    /// For each handheld, the spot that it is on in the mesh with this key.
    pub fn spots(&self, mesh: Key) -> Vec<usize> {
        let count = self.spots.len();
        match self.placement {
            Placement::OneOnEach => (0..count).collect(),
            Placement::Apart => {
                let mut spots: Vec<usize> = (0..count).collect();
                for (number, &key) in self.keys.iter().enumerate() {
                    let offset = mesh.and(key).with(1).below((count - number) as u64);
                    spots.swap(number, number + offset as usize);
                }
                spots.truncate(self.keys.len());
                spots
            }
            Placement::OnGround => {
                let drawn = |&key: &Key| mesh.and(key).with(1).uniform() * self.weights[count - 1];
                let spot_at = |weight: f64| self.weights[..count - 1].partition_point(|&total| total < weight);
                self.keys.iter().map(drawn).map(spot_at).collect()
            }
        }
    }

    /// For each handheld on these spots, its key and the doubt about all its links.
    pub fn doubts(&self, spots: &[usize]) -> impl Iterator<Item = (Key, Db)> {
        self.keys.iter().zip(spots).map(|(&key, &spot)| (key, self.spots[spot].doubt))
    }

    /// Every signal to or from a handheld on these spots, with its sender, in order of that.
    pub fn predictions(&self, spots: &[usize]) -> Vec<(NodeIndex, Prediction)> {
        let handhelds = || spots.iter().zip((self.plan_nodes..).map(NodeIndex::new));
        let mut found = Vec::new();
        for (&spot, listener) in handhelds() {
            let heard = self.spots[spot].from_nodes.iter();
            found.extend(heard.map(|&(node, prediction)| (node, Prediction { listener, ..prediction })));
        }
        found.sort_unstable_by_key(|(sender, prediction)| (*sender, prediction.listener));
        for (&spot, sender) in handhelds() {
            let SpotSignals { to_nodes, to_spots, .. } = &self.spots[spot];
            found.extend(to_nodes.iter().map(|&prediction| (sender, prediction)));
            if to_spots.is_empty() {
                continue;
            }
            for (&other, listener) in handhelds().filter(|&(_, listener)| listener != sender) {
                let other_spot = NodeIndex::new(self.plan_nodes + other);
                if let Ok(index) = to_spots.binary_search_by_key(&other_spot, |prediction| prediction.listener) {
                    found.push((sender, Prediction { listener, ..to_spots[index] }));
                }
            }
        }
        found
    }
}
