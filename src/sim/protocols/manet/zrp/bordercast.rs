//! IERP: queries that are steered to the edge of each zone, and away from zones that are already searched.
//!
//! Every relay builds its own tree to those of its peripheral nodes that lie in no zone which it knows to
//! have had the query. A node that overhears a query learns as much from it as one that is named.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::wire::{Message, Query, RoutedPayload};
use super::{Net, Packet, Timer, Zrp};
use crate::network::NodeIndex;
use crate::sim::protocols::manet::discovery::Search;
use crate::sim::protocols::manet::packet::BROADCAST;
use crate::sim::protocols::manet::source_route::{MAX_PATH_NODES, SourceRoute, joined};
use crate::sim::{Counter, Outcome};
use crate::units::Time;

/// This records which zones one query has covered, as far as a node knows.
pub struct Coverage {
    source: NodeIndex,
    id: u16,
    until: Time,
    /// The nodes that were heard to bordercast it.
    searched: Vec<NodeIndex>,
    is_handled: bool,
}

impl Zrp {
    fn coverage(&mut self, net: &Net<'_, '_>, query: &Query) -> &mut Coverage {
        let source = query.path[0];
        let id = query.id;
        self.queries.retain(|known| known.until > net.now);
        let index =
            self.queries.iter().position(|known| (known.source, known.id) == (source, id)).unwrap_or_else(|| {
                self.queries.push(Coverage {
                    source,
                    id,
                    until: net.now + net.timers.duplicate_hold,
                    searched: Vec::new(),
                    is_handled: source == net.node,
                });
                self.queries.len() - 1
            });
        &mut self.queries[index]
    }

    pub(super) fn request(&mut self, net: &mut Net<'_, '_>, mut search: Search) {
        search.floods += 1;
        let id = self.discovery.record_request(search);
        net.after(search.backoff(net.timers.request_period).min(net.timers.max_request_period), Timer::Search(id));
        let jitter = net.up_to(net.timers.jitter);
        let query = Query { id, target: search.destination, path: Arc::new([net.node]), relays: Arc::new([]) };
        net.after(jitter, Timer::Bordercast(query));
    }

    pub(super) fn on_query(&mut self, net: &mut Net<'_, '_>, from: NodeIndex, query: &Query) -> Outcome {
        let coverage = self.coverage(net, query);
        coverage.searched.push(from);
        if !query.relays.contains(&net.node) {
            return Outcome::Bystander;
        }
        if std::mem::replace(&mut coverage.is_handled, true) {
            return Outcome::AlreadySeen;
        }
        if !net.relays() && query.target != net.node {
            return Outcome::CannotRelay;
        }
        let path = [&query.path[..], &[net.node]].concat();
        let onward = if query.target == net.node {
            Some(Vec::new())
        } else {
            self.zone.tree(net.node, net.now).path_to(query.target)
        };
        if let Some(onward) = onward {
            let found = joined(&path, &onward);
            if found.len() <= MAX_PATH_NODES {
                net.count(Counter::RrepSent);
                self.send_routed(net, SourceRoute::reversing(&path), RoutedPayload::Reply { path: found.into() });
            }
            return Outcome::Addressed;
        }
        if query.path.len() >= net.routing.net_diameter.into() {
            return Outcome::HopLimit;
        }
        // The wait lets it overhear its neighbours, and so prune its tree.
        let jitter = net.up_to(net.timers.jitter);
        net.after(jitter, Timer::Bordercast(Query { path: path.into(), ..query.clone() }));
        Outcome::Relayed
    }

    pub(super) fn bordercast(&mut self, net: &mut Net<'_, '_>, query: Query) {
        let searched = self.coverage(net, &query).searched.clone();
        let covered: BTreeSet<NodeIndex> =
            searched.iter().flat_map(|&node| self.zone.tree(node, net.now).members.into_keys().chain([node])).collect();
        let tree = self.zone.tree(net.node, net.now);
        let wanted = tree.at_distance(net.routing.zone_radius).filter(|node| !covered.contains(node));
        let relays: BTreeSet<NodeIndex> = wanted.filter_map(|node| Some(tree.path_to(node)?[1])).collect();
        if !relays.is_empty() {
            net.count(if query.path.len() == 1 { Counter::RreqSent } else { Counter::RreqForwarded });
            let source = query.path[0];
            let message = Message::Query(Query { relays: relays.into_iter().collect(), ..query });
            net.send(BROADCAST, Packet::control(source, BROADCAST, 1, message));
        }
    }
}
