//! Link sensing and neighbour detection, with optional hysteresis: RFC 3626's, or NHDP.
//!
//! A node has one interface, so a link stands for its neighbour too. HELLOs always list every link, so a
//! neighbour's last one is its part of the two-hop set.

use std::sync::Arc;

use super::message::{Announcement, HelloLink, Status, UNIT_METRIC};
use super::mpr::{self, Candidate};
use super::will_always;
use crate::network::NodeIndex;
use crate::plan::Routing;
use crate::units::Time;

/// HYST_SCALING: the weight of the latest HELLO, heard or missed, in a link's quality.
const QUALITY_WEIGHT: f64 = 0.5;
/// The same for the share of HELLOs that get through, which the metric rests on.
const DELIVERY_WEIGHT: f64 = 0.125;
const MAX_EXPECTED_TRIES: f64 = 32.0;

/// This is what a node knows of its link with one neighbour.
pub struct Link {
    pub node: NodeIndex,
    pub willingness: u8,
    /// From the neighbour, and to it.
    pub metrics: [u32; 2],
    pub listed: Arc<[HelloLink]>,
    /// Until when the neighbour has chosen this node to flood for it, and to be advertised by.
    pub floods_until: Time,
    pub routes_until: Time,
    pub symmetric_until: Time,
    heard_until: Time,
    kept_until: Time,
    /// A HELLO that has not come by then was missed.
    overdue_at: Time,
    interval: Time,
    quality: f64,
    delivery: f64,
    /// It has yet to be accepted, or it has been rejected since.
    is_pending: bool,
    is_rejected: bool,
}

impl Link {
    fn is_symmetric(&self, now: Time) -> bool {
        self.symmetric_until > now && !self.is_pending && !self.is_rejected
    }

    /// `None` for a link that is not to be listed.
    fn status(&self, now: Time) -> Option<Status> {
        if self.is_pending {
            None
        } else if self.is_symmetric(now) {
            Some(Status::Symmetric)
        } else if self.heard_until > now && !self.is_rejected {
            Some(Status::Heard)
        } else {
            Some(Status::Lost)
        }
    }

    /// The neighbour's own symmetric links.
    pub fn onward(&self) -> impl Iterator<Item = &HelloLink> {
        self.listed.iter().filter(|far| far.status == Status::Symmetric)
    }

    fn observe(&mut self, is_heard: bool, routing: &Routing, has_metrics: bool) {
        let sample = f64::from(u8::from(is_heard));
        self.delivery += DELIVERY_WEIGHT * (sample - self.delivery);
        if has_metrics {
            // The tries that a frame and its ACK are expected to need, rounded so that one lost HELLO changes no route.
            let expected_tries = (self.delivery * self.delivery).recip().round().min(MAX_EXPECTED_TRIES);
            self.metrics[0] = expected_tries as u32 * UNIT_METRIC;
        }
        if routing.hysteresis {
            self.quality += QUALITY_WEIGHT * (sample - self.quality);
            if self.quality >= routing.hyst_accept {
                self.is_pending = false;
                self.is_rejected = false;
            } else if self.quality < routing.hyst_reject {
                self.is_rejected = true;
            }
        }
    }

    fn count_missed(&mut self, now: Time, routing: &Routing, has_metrics: bool) {
        while self.overdue_at <= now {
            self.observe(false, routing, has_metrics);
            self.overdue_at += self.interval;
        }
    }
}

/// This says what a HELLO changed.
#[derive(Default)]
pub struct HelloChanges {
    /// Whether the link's status is new, which the next HELLO will show.
    pub of_status: bool,
    pub of_routes: bool,
}

/// The neighbourhood is one node's link set, and with it the two-hop neighbours.
pub struct Neighbourhood {
    node: NodeIndex,
    pub is_v2: bool,
    has_metrics: bool,
    /// In order of node.
    pub links: Vec<Link>,
}

impl Neighbourhood {
    pub fn new(node: NodeIndex, is_v2: bool, routing: &Routing) -> Self {
        Self { node, is_v2, has_metrics: is_v2 && routing.link_metrics, links: Vec::new() }
    }

    pub fn symmetric(&self, now: Time) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.is_symmetric(now))
    }

    pub fn symmetric_link(&self, node: NodeIndex, now: Time) -> Option<&Link> {
        let index = self.links.binary_search_by_key(&node, |link| link.node).ok()?;
        Some(&self.links[index]).filter(|link| link.is_symmetric(now))
    }

    pub fn on_hello(
        &mut self,
        hello: &Announcement,
        willingness: u8,
        listed: &Arc<[HelloLink]>,
        now: Time,
        routing: &Routing,
    ) -> HelloChanges {
        let found = self.links.binary_search_by_key(&hello.originator, |link| link.node);
        let until = now + hello.validity;
        let index = found.unwrap_or_else(|index| {
            let link = Link {
                node: hello.originator,
                willingness,
                metrics: [UNIT_METRIC; 2],
                listed: Arc::new([]),
                floods_until: Time::ZERO,
                routes_until: Time::ZERO,
                symmetric_until: Time::ZERO,
                heard_until: Time::ZERO,
                kept_until: Time::ZERO,
                overdue_at: Time::NEVER,
                interval: hello.interval,
                quality: routing.initial_quality,
                delivery: 1.0,
                is_pending: routing.initial_pending,
                is_rejected: false,
            };
            self.links.insert(index, link);
            index
        });
        let link = &mut self.links[index];
        let before = (link.status(now), link.metrics, link.willingness);
        link.count_missed(now, routing, self.has_metrics);
        // A neighbour that was lost takes its choice of relays with it.
        if !link.is_symmetric(now) {
            link.floods_until = Time::ZERO;
            link.routes_until = Time::ZERO;
        }
        // NHDP counts the HELLO that makes a link towards its quality.
        if found.is_ok() || self.is_v2 {
            link.observe(true, routing, self.has_metrics);
        }
        link.willingness = willingness;
        link.heard_until = until;
        link.overdue_at = now + hello.interval + Time(hello.interval.0 / 2);
        if let Ok(index) = listed.binary_search_by_key(&self.node, |listed| listed.node) {
            let mine = listed[index];
            link.symmetric_until = if mine.status == Status::Lost { now } else { until };
            link.metrics[1] = mine.metrics[0];
            // Version 1 lets a choice run out, where version 2 ends it at once.
            for (is_chosen, chosen_until) in
                [(mine.floods, &mut link.floods_until), (mine.routes, &mut link.routes_until)]
            {
                if is_chosen || self.is_v2 {
                    *chosen_until = if is_chosen { until } else { now };
                }
            }
        }
        link.kept_until = link.kept_until.max(until).max(link.symmetric_until + hello.validity);
        let is_relisted = **listed != *link.listed;
        link.listed = Arc::clone(listed);
        let status = link.status(now);
        // NHDP goes on to list a link as lost even if it was only heard.
        if self.is_v2 && status == Some(Status::Heard) {
            link.kept_until = link.kept_until.max(until + hello.validity);
        }
        HelloChanges {
            of_status: status != before.0,
            of_routes: is_relisted || before != (status, link.metrics, willingness),
        }
    }

    /// Drops old links and counts the HELLOs that failed to come.
    pub fn age(&mut self, now: Time, routing: &Routing) {
        self.links.retain(|link| link.kept_until > now);
        for link in &mut self.links {
            link.count_missed(now, routing, self.has_metrics);
        }
    }

    /// The flooding MPRs, which count hops, and the routing MPRs, which weigh the links towards this node.
    pub fn relays(&self, now: Time, nodes: usize) -> [Vec<NodeIndex>; 2] {
        let select = |weigh: fn(u32) -> u32| {
            let candidate = |link: &Link| Candidate {
                node: link.node,
                willingness: link.willingness,
                metric: weigh(link.metrics[0]),
                reaches: link
                    .onward()
                    .filter(|far| far.node != self.node)
                    .map(|far| (far.node, weigh(far.metrics[0])))
                    .collect(),
            };
            let candidates: Vec<_> = self.symmetric(now).map(candidate).collect();
            mpr::select(&candidates, will_always(self.is_v2), nodes)
        };
        let flooding = select(|_| 1);
        let routing = if self.has_metrics { select(|metric| metric) } else { flooding.clone() };
        [flooding, routing]
    }

    /// What this node's next HELLO lists.
    pub fn listing(&self, now: Time, nodes: usize) -> Arc<[HelloLink]> {
        let [flooding, routing] = self.relays(now, nodes);
        let listed = |link: &Link| {
            let node = link.node;
            Some(HelloLink {
                node,
                status: link.status(now)?,
                floods: flooding.contains(&node),
                routes: routing.contains(&node),
                metrics: link.metrics,
            })
        };
        self.links.iter().filter_map(listed).collect()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::super::message::Body;
    use super::*;

    /// A symmetric link to `node`, as a HELLO lists it.
    pub(crate) fn symmetric(node: u32) -> HelloLink {
        HelloLink {
            node: NodeIndex(node),
            status: Status::Symmetric,
            floods: false,
            routes: false,
            metrics: [UNIT_METRIC; 2],
        }
    }

    /// A HELLO that is valid for 6 s.
    pub fn hear(neighbourhood: &mut Neighbourhood, originator: u32, links: &[HelloLink], at_s: f64) {
        let links: Arc<[HelloLink]> = links.into();
        let hello = Announcement {
            originator: NodeIndex(originator),
            sequence: 0,
            interval: Time::from_seconds(2.0),
            validity: Time::from_seconds(6.0),
            body: Body::Hello { willingness: 3, links: Arc::clone(&links) },
        };
        neighbourhood.on_hello(&hello, 3, &links, Time::from_seconds(at_s), &Routing::default());
    }

    #[test]
    fn a_neighbour_that_was_lost_is_no_longer_a_selector_when_it_returns() {
        let mut neighbourhood = Neighbourhood::new(NodeIndex(0), false, &Routing::default());
        hear(&mut neighbourhood, 1, &[HelloLink { floods: true, routes: true, ..symmetric(0) }], 1.0);
        hear(&mut neighbourhood, 1, &[HelloLink { status: Status::Lost, ..symmetric(0) }], 2.0);
        hear(&mut neighbourhood, 1, &[symmetric(0)], 3.0);
        let now = Time::from_seconds(3.0);
        assert!(neighbourhood.symmetric_link(NodeIndex(1), now).unwrap().floods_until <= now);
    }

    #[test]
    fn only_nhdp_lists_a_link_that_was_merely_heard_as_lost() {
        let listed = [false, true].map(|is_v2| {
            let mut neighbourhood = Neighbourhood::new(NodeIndex(0), is_v2, &Routing::default());
            hear(&mut neighbourhood, 1, &[], 1.0);
            let later = Time::from_seconds(10.0);
            neighbourhood.age(later, &Routing::default());
            neighbourhood.listing(later, 2).first().map(|link| link.status)
        });
        assert_eq!(listed, [None, Some(Status::Lost)]);
    }
}
