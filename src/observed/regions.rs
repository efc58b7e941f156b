//! Which regions each repeater relays, and whether it refuses unscoped floods.

use std::collections::{BTreeMap, BTreeSet};

use super::{Resolver, Survey};
use crate::meshcore::wire::{PayloadType, Route};

/// A repeater is taken to refuse unscoped floods only after this many scoped relays, with as many
/// unscoped floods at hand and not one of them passed on.
const MIN_EVIDENCE_COUNT: u32 = 20;

/// What the observations show of one repeater's region settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegionEvidence {
    pub relayed: BTreeSet<String>,
    /// The scope of its own adverts.
    pub own: Option<String>,
    /// `None` where the source could not have shown it either way.
    pub relays_unscoped: Option<bool>,
}

#[derive(Default)]
struct Counts {
    scoped: u32,
    /// Those whose scoped floods it passed on, and which it therefore hears.
    hears: BTreeSet<usize>,
}

impl Survey {
    /// By place in the resolver.
    pub(crate) fn find_regions(&self, resolver: &Resolver) -> BTreeMap<usize, RegionEvidence> {
        let mut found = BTreeMap::<usize, RegionEvidence>::new();
        let mut counts = BTreeMap::<usize, Counts>::new();
        let mut unscoped_sent = BTreeMap::<usize, u32>::new();
        let mut unscoped_hashes = BTreeSet::new();
        let trusts_inferred = self.distrust(resolver).is_none();
        for packet in self.packets.iter().filter(|packet| packet.route.is_flood()) {
            let mut relays = BTreeMap::<usize, Option<usize>>::new();
            for (sighting, way) in self.ways(packet, resolver) {
                unscoped_hashes.extend(sighting.path.iter().filter(|_| packet.route == Route::Flood));
                let steps =
                    way[..way.len() - 1].array_windows().filter(|[_, hop]| trusts_inferred || !hop.is_inferred());
                relays.extend(steps.filter_map(|[before, hop]| Some((hop.node()?, before.node()))));
            }
            for (relay, before) in relays {
                if packet.route == Route::Flood {
                    *unscoped_sent.entry(relay).or_default() += 1;
                    found.entry(relay).or_default().relays_unscoped = Some(true);
                } else {
                    found.entry(relay).or_default().relayed.extend(packet.region.clone());
                    let counts = counts.entry(relay).or_default();
                    counts.scoped += 1;
                    counts.hears.extend(before);
                }
            }
            let advertiser =
                packet.sender().filter(|_| packet.payload_type == PayloadType::Advert && packet.region.is_some());
            if let Some(index) = advertiser.and_then(|key| resolver.find(key.bytes())) {
                found.entry(index).or_default().own = packet.region.clone();
            }
        }
        for (relay, Counts { scoped, hears }) in counts {
            let offered: u32 = hears.iter().filter_map(|neighbour| unscoped_sent.get(neighbour)).sum();
            // Even a hop that could not be resolved may have been this one.
            let may_have_relayed = unscoped_hashes.iter().any(|hash| resolver.key(relay).matches(hash));
            if scoped.min(offered) >= MIN_EVIDENCE_COUNT && !may_have_relayed {
                found.entry(relay).or_default().relays_unscoped = Some(false);
            }
        }
        let has_unscoped_traffic =
            self.nodes.iter().filter_map(|node| node.relays).any(|[_, unscoped]| unscoped >= MIN_EVIDENCE_COUNT);
        for node in &self.nodes {
            let refuses = has_unscoped_traffic
                && node.relays.is_some_and(|[all, unscoped]| all >= MIN_EVIDENCE_COUNT && unscoped == 0);
            let is_evidence = !node.relayed_regions.is_empty() || node.default_region.is_some();
            if let Some(index) = node.key.as_ref().filter(|_| is_evidence).and_then(|key| resolver.find(key.bytes())) {
                let evidence = found.entry(index).or_default();
                evidence.relayed.extend(node.relayed_regions.iter().chain(&node.default_region).cloned());
                evidence.own = node.default_region.clone().or(evidence.own.take());
                // Relays of routed packets are counted too, so only one that relays regions is judged.
                evidence.relays_unscoped =
                    evidence.relays_unscoped.or((refuses && !node.relayed_regions.is_empty()).then_some(false));
            }
        }
        found
    }
}
