//! The links that a survey shows.

use std::collections::{BTreeMap, BTreeSet};

use super::{Hop, Resolver, SeenPacket, Sighting, Survey};

/// With more of the relaying than this done by unlisted nodes, a one-byte hash that matches one known
/// relay is too often someone else's.
const MAX_UNLISTED_SHARE: f64 = 0.1;

/// One direction of a link that a survey shows. Its ends are indices in the [`Resolver`].
#[derive(Clone, Debug, PartialEq)]
pub struct FoundLink {
    pub from: usize,
    /// `None` for the repeater that was asked for its neighbours.
    pub to: Option<usize>,
    pub snr_db: Option<f64>,
    pub count: u32,
    pub is_inferred: bool,
}

/// All the links that a survey shows, and the hops that could not be used.
#[derive(Debug, Default)]
pub struct FoundLinks {
    pub links: Vec<FoundLink>,
    /// Distinct hashes that fitted more than one node, and that fitted none.
    pub ambiguous: BTreeSet<Vec<u8>>,
    pub unknown: BTreeSet<Vec<u8>>,
    /// If inferred links were dropped: how many, and the share of hops that unlisted relays made.
    pub distrusted: Option<(usize, f64)>,
}

#[derive(Default)]
struct Evidence {
    packets: u32,
    last_packet: Option<usize>,
    /// The most that a source's own list counts, which may cover the same packets.
    listed: u32,
    readings: Vec<f64>,
    is_sure: bool,
}

impl Survey {
    /// Each copy of `packet` with its resolved path, from sender to observer.
    pub fn ways<'a>(
        &'a self,
        packet: &'a SeenPacket,
        resolver: &'a Resolver,
    ) -> impl Iterator<Item = (&'a Sighting, Vec<Hop>)> {
        let sender = packet.sender();
        // A routed advert with a path, or with codes, is someone else's copy.
        let is_evidence = move |sighting: &&Sighting| {
            packet.path_lists_past_relays()
                && (packet.route.is_flood() || (sighting.path.is_empty() && !packet.route.has_codes()))
        };
        packet.sightings.iter().filter(is_evidence).map(move |sighting| {
            (sighting, resolver.way(sender.as_ref(), &sighting.path, self.observer_key(&sighting.observer).as_ref()))
        })
    }

    /// The share of one-byte hops that unlisted relays made, if it is too high to rely on such hops.
    pub(crate) fn distrust(&self, resolver: &Resolver) -> Option<f64> {
        let floods = self.packets.iter().filter(|packet| packet.route.is_flood());
        let hops = floods.flat_map(|packet| &packet.sightings).flat_map(|sighting| &sighting.path);
        let share = resolver.unlisted_share(hops.filter(|hash| hash.len() == 1).map(|hash| hash[0]));
        (share > MAX_UNLISTED_SHARE).then_some(share)
    }

    pub(crate) fn find_links(&self, resolver: &Resolver) -> FoundLinks {
        let mut found = FoundLinks::default();
        let mut pairs = BTreeMap::<(usize, Option<usize>), Evidence>::new();
        for (number, packet) in self.packets.iter().enumerate() {
            for (sighting, way) in self.ways(packet, resolver) {
                for (hash, hop) in sighting.path.iter().zip(&way[1..]) {
                    match hop {
                        Hop::Ambiguous => {
                            found.ambiguous.insert(hash.clone());
                        }
                        Hop::Unknown => {
                            found.unknown.insert(hash.clone());
                        }
                        Hop::Node { .. } => {}
                    }
                }
                for (step, [from, to]) in way.array_windows().enumerate() {
                    let Some(pair) = from.node().zip(to.node().map(Some)) else { continue };
                    let evidence = pairs.entry(pair).or_default();
                    let is_sure = !from.is_inferred() && !to.is_inferred();
                    if evidence.last_packet != Some(number) {
                        evidence.last_packet = Some(number);
                        evidence.packets += 1;
                    }
                    evidence.readings.extend(sighting.snr_db.filter(|_| step == sighting.path.len()));
                    evidence.is_sure |= is_sure;
                }
            }
        }
        for link in &self.links {
            let to = link.to.as_ref().map_or(Some(None), |key| resolver.find(key).map(Some));
            let Some(pair) = resolver.find(&link.from).zip(to) else {
                let is_short_id = link.from.len() < 32;
                if is_short_id {
                    found.unknown.insert(link.from.clone());
                }
                continue;
            };
            let evidence = pairs.entry(pair).or_default();
            evidence.listed = evidence.listed.max(link.count.unwrap_or(1));
            evidence.readings.extend(link.snr_db);
            evidence.is_sure |= !link.is_inferred;
        }
        pairs.retain(|&(from, to), _| to.is_none_or(|to| resolver.could_link(from, to)));
        if let Some(share) = self.distrust(resolver) {
            let before = pairs.len();
            pairs.retain(|_, evidence| evidence.is_sure);
            found.distrusted = Some((before - pairs.len(), share));
        }
        let link = |((from, to), mut evidence): (_, Evidence)| {
            // The median, since a reading may have come by way of a namesake.
            evidence.readings.sort_by(f64::total_cmp);
            let snr_db = evidence.readings.get(evidence.readings.len() / 2).copied();
            FoundLink {
                from,
                to,
                snr_db,
                count: evidence.packets.max(evidence.listed).max(1),
                is_inferred: !evidence.is_sure,
            }
        };
        found.links = pairs.into_iter().map(link).collect();
        found
    }
}
