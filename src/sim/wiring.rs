//! Who hears whom, as flat lists of listeners for each sender.

use super::Mechanism;
use super::channel::Channel;
use super::roster::Roster;
use crate::network::{Network, Signal};
use crate::radio::Modem;
use crate::units::Db;

/// Between an assumed handheld and its repeater, over the decoding floor.
const ASSUMED_LINK_MARGIN: Db = Db(20.0);

/// How much a listener can make of a sender. A sender's listeners are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Observed, or predicted with the fade allowance to spare.
    Link,
    /// At or above the decoding floor on average.
    Audible,
    /// Below the floor, but a good fade can lift it over.
    Lucky,
    /// It only interferes.
    Faint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub listener: u32,
    /// The mean, relative to the listener's decoding floor; negative if it cannot be decoded.
    pub power: f32,
}

#[derive(Clone)]
pub struct Wiring {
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

impl Wiring {
    pub fn new(network: &Network, roster: &Roster<'_>, channel: &Channel) -> Self {
        let (faintest, faintest_decodable) = ((-network.depth).ratio() as f32, channel.fades.faintest_decodable());
        let classify = |signal: &Signal| {
            let [sender, listener] = [signal.from, signal.to].map(|index| &network.nodes[index as usize].station.modem);
            let power = coupled_power(channel, sender, listener, Db(signal.snr_db.into()), signal.compatible);
            let tier = match power {
                _ if signal.is_link() => Tier::Link,
                1.0.. => Tier::Audible,
                _ if power.abs() < faintest => return None,
                ..0.0 if channel.without.keeps(Mechanism::CrossChannel) => Tier::Faint,
                _ if power < 0.0 || !channel.without.keeps(Mechanism::FaintInterference) => return None,
                _ if power >= faintest_decodable => Tier::Lucky,
                _ => return Some((Tier::Faint, Edge { listener: signal.to, power: -power })),
            };
            Some((tier, Edge { listener: signal.to, power }))
        };
        let mut handheld_of = vec![None; roster.members.len()];
        for (index, member) in roster.members.iter().enumerate() {
            member.host.into_iter().for_each(|host| handheld_of[host] = Some(index));
        }

        let mut wiring = Self { edges: Vec::new(), bounds: Vec::with_capacity(roster.members.len()) };
        let mut listeners = Vec::new();
        for (sender, member) in roster.members.iter().enumerate() {
            listeners.clear();
            if member.host.is_none() {
                listeners.extend(network.signals_from(sender).iter().filter_map(classify));
            }
            let assumed =
                |other: usize| (Tier::Link, Edge { listener: other as u32, power: ASSUMED_LINK_MARGIN.ratio() as f32 });
            listeners.extend(member.host.or(handheld_of[sender]).map(assumed));
            listeners.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.power.total_cmp(&a.1.power)));
            let start = wiring.edges.len();
            let end_of = |tier| (start + listeners.partition_point(|listener| listener.0 <= tier)) as u32;
            wiring.bounds.push([
                start as u32,
                end_of(Tier::Link),
                end_of(Tier::Audible),
                end_of(Tier::Lucky),
                end_of(Tier::Faint),
            ]);
            wiring.edges.extend(listeners.iter().map(|listener| listener.1));
        }
        wiring
    }

    /// The listeners of `sender` down to and including `tier`, each tier strongest first.
    #[inline(always)]
    pub fn down_to(&self, sender: u32, tier: Tier) -> &[Edge] {
        let bounds = &self.bounds[sender as usize];
        &self.edges[bounds[0] as usize..bounds[tier as usize + 1] as usize]
    }
}
