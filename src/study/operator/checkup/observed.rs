//! What the real mesh was seen to do: what fills the air, who carries it, and who has gone quiet.
//!
//! Observers report only the copies that reach them, so every count is the least that it can be.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::meshcore::wire::PayloadType;
use crate::meshcore::{Firmware, PublicKey, Role};
use crate::network::Network;
use crate::observed::{Liveness, SeenPacket, Survey};
use crate::study::wording::Named;

const NODES_LISTED: usize = 10;

/// Figures from observed packets, and from when each repeater was last heard.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Observed {
    pub packets: usize,
    /// The largest first. It is empty if the source gives no frames.
    pub airtime: Vec<AirtimeShare>,
    /// Those that sent most of the packets that name their sender, such as adverts. A channel message names none.
    pub talkers: Vec<NodeCount>,
    /// Those that are in the paths of most floods.
    pub carriers: Vec<NodeCount>,
    /// Repeaters that were last heard more than two days before the newest thing known.
    pub quiet: Vec<Named>,
}

/// One kind of packet's share of the airtime that was seen.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AirtimeShare {
    pub kind: PayloadType,
    pub share: f64,
}

/// How many observed packets one node had a part in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeCount {
    #[serde(flatten)]
    pub node: Named,
    pub packets: usize,
}

pub fn summarise(network: &Network, survey: &Survey) -> Observed {
    let plan = &network.plan;
    let resolver = plan.resolver(survey);
    let mut sent = BTreeMap::<PublicKey, usize>::new();
    let mut carried = BTreeMap::<PublicKey, usize>::new();
    for packet in &survey.packets {
        if let Some(sender) = packet.sender() {
            *sent.entry(sender).or_default() += 1;
        }
        let mut relays = BTreeSet::new();
        for (_, way) in survey.ways(packet, &resolver).filter(|_| packet.route.is_flood()) {
            // A way starts with the sender and ends with the observer. A guessed hop is no evidence.
            let between = way.iter().take(way.len().saturating_sub(1)).skip(1);
            relays.extend(between.filter(|hop| !hop.is_inferred()).filter_map(|hop| hop.node()));
        }
        for relay in relays {
            *carried.entry(resolver.key(relay).clone()).or_default() += 1;
        }
    }
    let busiest = |counts: &BTreeMap<PublicKey, usize>| {
        let count_of = |index: usize| {
            let packets = *counts.get(plan.nodes()[index].public_key.as_ref()?)?;
            Some(NodeCount { node: Named::of(plan, index), packets })
        };
        let mut nodes: Vec<_> = (0..plan.nodes().len()).filter_map(count_of).collect();
        nodes.sort_by_key(|node| std::cmp::Reverse(node.packets));
        nodes.truncate(NODES_LISTED);
        nodes
    };
    Observed {
        packets: survey.packets.len(),
        airtime: airtime_shares(network, &survey.packets),
        talkers: busiest(&sent),
        carriers: busiest(&carried),
        quiet: quiet_repeaters(network),
    }
}

/// The sender's frame, and one for each distinct step of the paths that were reported.
fn frames_seen(packet: &SeenPacket) -> usize {
    let paths = packet.sightings.iter().filter(|_| packet.route.is_flood()).map(|sighting| &sighting.path);
    let steps: BTreeSet<_> = paths.flat_map(|path| (1..=path.len()).map(|hops| &path[..hops])).collect();
    1 + steps.len()
}

fn airtime_shares(network: &Network, packets: &[SeenPacket]) -> Vec<AirtimeShare> {
    let modem = network.plan.radio.modem();
    let preamble = Firmware::V1_17.preamble_symbols(modem.sf);
    let mut seconds = BTreeMap::<PayloadType, f64>::new();
    for packet in packets {
        if let Some(frame) = &packet.frame {
            let one_frame = modem.airtime(preamble, frame.byte_count()).seconds();
            *seconds.entry(packet.payload_type).or_default() += one_frame * frames_seen(packet) as f64;
        }
    }
    let total: f64 = seconds.values().sum();
    let mut shares: Vec<_> =
        seconds.into_iter().map(|(kind, seconds)| AirtimeShare { kind, share: seconds / total }).collect();
    shares.sort_by(|a, b| b.share.total_cmp(&a.share));
    shares
}

fn quiet_repeaters(network: &Network) -> Vec<Named> {
    let nodes = network.plan.nodes();
    let Some(newest) = nodes.iter().filter_map(|node| node.heard).max() else { return Vec::new() };
    let is_quiet = |&index: &usize| {
        let node = &nodes[index];
        node.role == Role::Repeater && node.heard.is_some_and(|heard| Liveness::of(heard, newest) != Liveness::Active)
    };
    Named::all(&network.plan, (0..nodes.len()).filter(is_quiet))
}
