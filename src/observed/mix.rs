//! The load on a mesh, from the packets that its observers heard.
//!
//! Observers miss packets, above all routed ones, so this is the least that the load can be.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::Serialize;

use super::{DAY, SeenPacket, Survey};
use crate::meshcore::wire::PayloadType;

/// A silence this long is a gap in the record rather than a quiet spell.
const MAX_SILENCE: SignedDuration = SignedDuration::from_hours(3);
const MIN_PACKETS: usize = 30;
const MIN_HOURS: f64 = 0.25;

/// The traffic that was observed, by kind of packet. Rates are for the whole mesh, in distinct packets an hour.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrafficMix {
    pub packets: usize,
    pub hours: f64,
    pub channel: f64,
    pub flooded_texts: f64,
    pub routed_texts: f64,
    pub flood_adverts: f64,
    /// Requests, replies, logins, returned paths and ACKs.
    pub other_floods: f64,
    /// Mean payloads, where the source gives them.
    pub channel_bytes: Option<f64>,
    pub other_bytes: Option<f64>,
    /// The commonest, among floods that had been relayed.
    pub hash_size: Option<u8>,
    /// The share of channel messages that were scoped.
    pub scoped_share: f64,
}

impl Survey {
    /// Over the last unbroken stretch of the record, a day at most. `None` if that is too little to go by.
    pub fn mix(&self) -> Option<TrafficMix> {
        let newest = self.packets.last()?.first_heard;
        let is_break = |pair: &[SeenPacket]| {
            pair[1].first_heard.duration_since(pair[0].first_heard) > MAX_SILENCE
                || newest.duration_since(pair[0].first_heard) > DAY
        };
        let first = self.packets.windows(2).rposition(is_break).map_or(0, |before| before + 1);
        let packets = &self.packets[first..];
        let hours = newest.duration_since(packets[0].first_heard).as_secs_f64() / 3600.0;
        let of_kind = |is_flood: bool, kinds: &'static [PayloadType]| {
            packets
                .iter()
                .filter(move |packet| packet.route.is_flood() == is_flood && kinds.contains(&packet.payload_type))
        };
        let rate = |is_flood, kinds| of_kind(is_flood, kinds).count() as f64 / hours;
        let bytes = |kinds| {
            let sizes: Vec<usize> =
                of_kind(true, kinds).filter_map(|packet| Some(packet.frame.as_ref()?.payload.len())).collect();
            (!sizes.is_empty()).then(|| sizes.iter().sum::<usize>() as f64 / sizes.len() as f64)
        };
        let mut hash_sizes = BTreeMap::<u8, usize>::new();
        let floods = packets.iter().filter(|packet| packet.route.is_flood());
        for first in floods.filter_map(|packet| packet.sightings.iter().find_map(|sighting| sighting.path.first())) {
            *hash_sizes.entry(first.len() as u8).or_default() += 1;
        }
        use PayloadType::*;
        let channel = &[ChannelText, ChannelData];
        let other = &[Request, Response, Login, Path, Ack];
        let scoped = of_kind(true, channel).filter(|packet| packet.route.has_codes()).count();
        (packets.len() >= MIN_PACKETS && hours >= MIN_HOURS).then(|| TrafficMix {
            packets: packets.len(),
            hours,
            channel: rate(true, channel),
            flooded_texts: rate(true, &[Text]),
            routed_texts: rate(false, &[Text]),
            flood_adverts: rate(true, &[Advert]),
            other_floods: rate(true, other),
            channel_bytes: bytes(channel),
            other_bytes: bytes(other),
            hash_size: hash_sizes.into_iter().max_by_key(|&(_, count)| count).map(|(size, _)| size),
            scoped_share: scoped as f64 / of_kind(true, channel).count().max(1) as f64,
        })
    }
}
