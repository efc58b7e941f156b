//! Who hears whom, as flat lists of listeners for each sender.

use std::cmp::Ordering;

use super::Mechanism;
use super::channel::Channel;
use crate::network::{Evidence, Network, NodeIndex, Signal};
use crate::radio::Modem;
use crate::units::Db;

/// A tier grades a signal by what its listener can do with it. A sender's listeners are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Observed, or predicted with the fade allowance to spare.
    Link,
    /// At or above the decoding floor on average.
    Audible,
    /// Below the floor, but a good fade can lift it over.
    BelowFloor,
    /// It only interferes.
    Faint,
}

/// An edge is one listener of a sender, with the power that reaches it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub listener: NodeIndex,
    /// The mean, relative to the listener's decoding floor; negative if it cannot be decoded.
    pub power: f32,
}

/// An adjacency lists the listeners of every sender, in order of tier.
#[derive(Clone)]
pub struct Adjacency {
    edges: Vec<Edge>,
    /// For each sender, where its edges start and where each tier ends.
    bounds: Vec<[u32; 5]>,
}

/// The mean power at which `sender`'s frames act on `listener`, in the form that an [`Edge`] has.
pub fn coupled_power(channel: &Channel, sender: &Modem, listener: &Modem, snr: Db, is_compatible: bool) -> f32 {
    let power = (snr - listener.snr_floor()).ratio();
    if is_compatible {
        return power as f32;
    }
    // Scaled so that the capture margin, applied to it, gives the threshold for this pair of modems.
    let rejection =
        listener.cross_threshold(sender).map_or(1.0, |threshold| threshold.ratio() / f64::from(channel.capture));
    -(power * listener.channel_overlap(sender) * rejection) as f32
}

/// A prediction is one signal at one listener, before a trial has drawn its error. Powers are as in an [`Edge`].
#[derive(Clone, Copy)]
pub struct Prediction {
    pub listener: NodeIndex,
    pub power: f32,
    /// What an observation proves; zero without one.
    pub min_power: f32,
    pub is_link: bool,
}

impl Prediction {
    pub fn new(channel: &Channel, signal: &Signal, sender: &Modem, listener: &Modem) -> Self {
        let power_at = |snr_db: f32| coupled_power(channel, sender, listener, Db(snr_db.into()), signal.compatible);
        Self {
            listener: signal.to,
            power: power_at(signal.snr_db),
            min_power: if signal.evidence == Evidence::Observed { power_at(signal.min_snr_db) } else { 0.0 },
            is_link: signal.is_link(),
        }
    }

    fn is_certain(&self) -> bool {
        self.power == self.min_power
    }

    pub fn strongest_first(&self, other: &Self) -> Ordering {
        other.power.total_cmp(&self.power)
    }
}

/// These are the predictions for all of a network's signals, by sender.
pub struct Predictions {
    list: Vec<Prediction>,
    /// Where each sender's predictions start in `list`, and then where the last sender's end.
    starts: Vec<usize>,
}

impl Predictions {
    pub fn new(network: &Network, channel: &Channel) -> Self {
        let modem_of = |node: NodeIndex| &network.nodes[node].station.modem;
        let predict = |signal: &Signal| Prediction::new(channel, signal, modem_of(signal.from), modem_of(signal.to));
        let mut predictions = Self { list: Vec::with_capacity(network.signals().len()), starts: vec![0] };
        for sender in 0..network.nodes.len() {
            let start = predictions.list.len();
            predictions.list.extend(network.signals_from(sender).iter().map(predict));
            predictions.list[start..].sort_by(Prediction::strongest_first);
            predictions.starts.push(predictions.list.len());
        }
        predictions
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn senders(&self) -> usize {
        self.starts.len() - 1
    }

    /// None for a sender that is not one of the network's nodes.
    pub fn of(&self, sender: NodeIndex) -> &[Prediction] {
        match self.starts.get(sender.index()..sender.index() + 2) {
            Some(&[start, end]) => &self.list[start..end],
            _ => &[],
        }
    }

    pub fn has_uncertain(&self) -> bool {
        !self.list.iter().all(Prediction::is_certain)
    }
}

/// This holds the powers at which a signal passes from one tier to the next.
pub struct TierThresholds {
    link: f32,
    faintest_decodable: f32,
    faintest: f32,
    keeps_faint: bool,
    keeps_foreign: bool,
}

impl TierThresholds {
    pub fn new(network: &Network, channel: &Channel) -> Self {
        Self {
            link: network.plan.links.fade_allowance_db.ratio() as f32,
            faintest_decodable: channel.fades.faintest_decodable(),
            faintest: (-network.depth).ratio() as f32,
            keeps_faint: channel.mechanisms.is_enabled(Mechanism::FaintInterference),
            keeps_foreign: channel.mechanisms.is_enabled(Mechanism::CrossChannel),
        }
    }

    /// What becomes of `prediction` if it is off by `gain`; `None` if nothing is left of it.
    #[inline]
    pub fn edge(&self, prediction: &Prediction, gain: Option<f32>) -> Option<(Tier, Edge)> {
        let (power, is_link) = match gain {
            Some(gain) if prediction.min_power == 0.0 => {
                let power = prediction.power * gain;
                (power, power > self.link)
            }
            Some(gain) if !prediction.is_certain() => ((prediction.power * gain).max(prediction.min_power), true),
            _ => (prediction.power, prediction.is_link),
        };
        let (tier, power) = match power {
            _ if is_link => (Tier::Link, power),
            1.0.. => (Tier::Audible, power),
            _ if power.abs() < self.faintest => return None,
            ..0.0 if self.keeps_foreign => (Tier::Faint, power),
            _ if power < 0.0 || !self.keeps_faint => return None,
            _ if power >= self.faintest_decodable => (Tier::BelowFloor, power),
            _ => (Tier::Faint, -power),
        };
        Some((tier, Edge { listener: prediction.listener, power }))
    }
}

/// This builds an [`Adjacency`], one sender after another.
pub struct AdjacencyBuilder {
    adjacency: Adjacency,
    /// The present sender's edges, by tier.
    tiers: [Vec<Edge>; 4],
}

impl AdjacencyBuilder {
    pub fn new(edges: usize) -> Self {
        Self {
            adjacency: Adjacency { edges: Vec::with_capacity(edges), bounds: Vec::new() },
            tiers: Default::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, graded: Option<(Tier, Edge)>) {
        if let Some((tier, edge)) = graded {
            self.tiers[tier as usize].push(edge);
        }
    }

    pub fn end_sender(&mut self) {
        let edges = &mut self.adjacency.edges;
        let mut bounds = [edges.len() as u32; 5];
        for (tier, end) in self.tiers.iter_mut().zip(&mut bounds[1..]) {
            edges.append(tier);
            *end = edges.len() as u32;
        }
        self.adjacency.bounds.push(bounds);
    }

    pub fn finish(self) -> Adjacency {
        self.adjacency
    }
}

impl Adjacency {
    /// How many listeners a sender reaches on average, however faintly.
    pub fn mean_listeners(&self) -> usize {
        self.edges.len() / self.bounds.len().max(1)
    }

    /// The listeners of `sender` down to and including `tier`, in each tier the likely strongest first.
    #[inline(always)]
    pub fn down_to(&self, sender: NodeIndex, tier: Tier) -> &[Edge] {
        let bounds = &self.bounds[sender];
        &self.edges[bounds[0] as usize..bounds[tier as usize + 1] as usize]
    }
}
