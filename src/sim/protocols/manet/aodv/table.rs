//! An AODV routing table.
//!
//! A route that expires or breaks has its sequence number raised, and that number is never forgotten or
//! lowered. Of the readings that RFC 3561 allows, this is one under which routes cannot loop.

use crate::network::NodeIndex;
use crate::sim::RouteEntry;
use crate::units::Time;

/// A route is the routing table's entry for one destination.
#[derive(Clone, Default)]
pub struct Route {
    pub next_hop: NodeIndex,
    pub hops: u8,
    pub sequence: Option<u32>,
    pub is_valid: bool,
    pub expires: Time,
    /// The neighbours that send through this node to the destination.
    pub precursors: Vec<NodeIndex>,
}

impl Route {
    pub fn invalidate(&mut self, now: Time) {
        self.is_valid = false;
        self.expires = self.expires.min(now);
        self.sequence = self.sequence.map(|sequence| sequence + 1);
    }

    pub fn add_precursor(&mut self, neighbour: NodeIndex) {
        if !self.precursors.contains(&neighbour) {
            self.precursors.push(neighbour);
        }
    }
}

/// The routing table has an entry for every destination.
pub struct Table(Vec<Route>);

impl Table {
    pub fn new(nodes: usize) -> Self {
        Self(vec![Route::default(); nodes])
    }

    pub fn entry(&mut self, destination: NodeIndex, now: Time) -> &mut Route {
        let route = &mut self.0[destination];
        if route.is_valid && route.expires <= now {
            route.invalidate(now);
            route.precursors.clear();
        }
        route
    }

    pub fn active(&mut self, destination: NodeIndex, now: Time) -> Option<&mut Route> {
        Some(self.entry(destination, now)).filter(|route| route.is_valid)
    }

    /// Keeps a route that is in use alive.
    pub fn extend(&mut self, destination: NodeIndex, now: Time, lifetime: Time) {
        if let Some(route) = self.active(destination, now) {
            route.expires = route.expires.max(now + lifetime);
        }
    }

    /// A neighbour was heard, so it is one hop away whatever the table said.
    pub fn add_neighbour(&mut self, neighbour: NodeIndex, now: Time, lifetime: Time) -> &mut Route {
        let route = self.entry(neighbour, now);
        route.next_hop = neighbour;
        route.hops = 1;
        route.is_valid = true;
        route.expires = route.expires.max(now + lifetime);
        route
    }

    /// Takes a route if it is fresher than the one in the table, or as fresh and shorter.
    pub fn offer(
        &mut self,
        destination: NodeIndex,
        next_hop: NodeIndex,
        hops: u8,
        sequence: u32,
        now: Time,
        lifetime: Time,
    ) {
        let route = self.entry(destination, now);
        let is_as_fresh = route.sequence == Some(sequence);
        if route.sequence < Some(sequence) || (is_as_fresh && (!route.is_valid || hops < route.hops)) {
            route.next_hop = next_hop;
            route.hops = hops;
            route.sequence = Some(sequence);
            route.is_valid = true;
            route.expires = now + lifetime;
        } else if is_as_fresh && route.next_hop == next_hop {
            route.expires = route.expires.max(now + lifetime);
        }
    }

    pub fn destinations_through(&self, neighbour: NodeIndex, now: Time) -> Vec<NodeIndex> {
        self.valid(now).filter(|(_, route)| route.next_hop == neighbour).map(|(destination, _)| destination).collect()
    }

    fn valid(&self, now: Time) -> impl Iterator<Item = (NodeIndex, &Route)> {
        NodeIndex::enumerate(&self.0).filter(move |(_, route)| route.is_valid && route.expires > now)
    }

    pub fn entries(&self, now: Time) -> Vec<RouteEntry> {
        let entry = |(destination, route): (NodeIndex, &Route)| RouteEntry {
            destination,
            next_hop: route.next_hop,
            hops: Some(route.hops),
            sequence: route.sequence,
            expires: Some(route.expires),
            ..RouteEntry::default()
        };
        self.valid(now).map(entry).collect()
    }
}
