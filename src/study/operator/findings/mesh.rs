//! Faults in how the nodes fit together.

use std::collections::BTreeSet;

use super::{Findings, Kind, id_clashes};
use crate::meshcore::{Role, console};
use crate::plan::{TrafficKey, Value};
use crate::study::graph::backbone::Backbone;
use crate::text::count_of;

impl Findings<'_> {
    pub(super) fn links(&mut self) {
        let network = self.network;
        let islands: Vec<_> = Backbone::of(network).islands().into_iter().filter(|island| island.len() > 1).collect();
        if let [main, rest @ ..] = &islands[..]
            && !rest.is_empty()
        {
            let text = format!("The mesh is in {} islands; the largest has {} nodes.", islands.len(), main.len());
            let title = format!("The mesh is in {} islands", islands.len());
            self.add(
                Kind::Islands,
                title,
                rest.concat(),
                text,
                "Add a repeater that both sides hear, or raise an antenna.",
            );
        }
        let one_way: Vec<_> = network.links().filter(|link| network.reverse(link).is_none()).collect();
        if !one_way.is_empty() {
            let ends: BTreeSet<_> = one_way.iter().map(|link| link.to.index()).collect();
            let text = format!(
                "One way only: {}. A route learnt over one fails on the way back.",
                count_of(one_way.len(), "link")
            );
            self.add(
                Kind::OneWay,
                count_of(one_way.len(), "one-way link"),
                ends,
                text,
                "Raise the power of the end that is not heard, or cut the noise at the other.",
            );
        }
        let foreign: Vec<_> =
            network.signals().iter().filter(|signal| !signal.compatible && signal.margin_db > 0.0).collect();
        let plans_modem = network.plan.radio.modem();
        let odd: BTreeSet<_> = foreign.iter().flat_map(|signal| [signal.from.index(), signal.to.index()]).collect();
        self.add_for_nodes(
            Kind::RadiosDiffer,
            "on other radio settings",
            |index| odd.contains(&index) && !network.nodes[index].station.modem.can_decode(&plans_modem),
            ["is in range of nodes that it cannot decode", "are in range of nodes that they cannot decode"],
            "Give them the same frequency, bandwidth and spreading factor (set radio).",
        );
    }

    /// Relays that are linked, or are heard by one node, and have the same name in a path.
    pub(super) fn id_clashes(&mut self) {
        let network = self.network;
        for same_length in id_clashes(network).chunk_by(|a, b| a.bytes == b.bytes) {
            let bytes = same_length[0].bytes;
            let named = same_length.iter().flat_map(|clash| &clash.nodes);
            let clashing: BTreeSet<_> = named.filter_map(|node| network.index_of(node.id)).collect();
            let text = format!("{} repeaters share their {bytes}-byte id with one nearby.", clashing.len());
            let longer = if bytes < 3 { format!(", or use {}-byte path hashes", bytes + 1) } else { String::new() };
            let id = if bytes == 1 { "an id".into() } else { format!("a {bytes}-byte id") };
            let title = format!("{} repeaters share {id}", clashing.len());
            self.add(Kind::IdClash, title, clashing, text, format!("Give one of each pair a new key{longer}."));
        }
    }

    pub(super) fn firmware(&mut self) {
        let nodes = &self.network.nodes;
        let plan = &self.network.plan;
        let is_long = |size: &Value| matches!(size, Value::Number(bytes) if *bytes > 1.0);
        let has_long_hashes = plan.traffic.hash_size > 1
            || plan.groups.iter().any(|group| group.traffic.get(TrafficKey::HashSize).is_some_and(is_long))
            || nodes.iter().any(|node| node.settings.advert_hash_size > 1 && node.settings.firmware.has_long_hashes());
        self.add_for_nodes(
            Kind::OldFirmware,
            "with firmware that drops packets",
            |index| has_long_hashes && !nodes[index].settings.firmware.has_long_hashes(),
            [
                "drops packets with path hashes of two or three bytes",
                "drop packets with path hashes of two or three bytes",
            ],
            "Update to firmware 1.14 or later.",
        );
        let is_refused = |index: usize| {
            let settings = &nodes[index].settings;
            nodes[index].node.role != Role::Companion
                && (console::set_flood_advert_interval(settings.flood_advert_hours).is_err()
                    || console::set_advert_interval(settings.advert_minutes).is_err())
        };
        self.add_for_nodes(
            Kind::AdvertInterval,
            "with adverts too close together",
            is_refused,
            [
                "advertises more often than its firmware can be set to",
                "advertise more often than their firmware can be set to",
            ],
            "Give flood adverts 3 hours or more, and local adverts 60 minutes or more.",
        );
    }
}
