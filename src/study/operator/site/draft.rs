//! From the spots that a search chose to sites in a plan.

use std::sync::Arc;

use super::report::{Alternative, Hop, NewSite};
use super::search::{SiteSearch, Spot};
use crate::error::Result;
use crate::geo::{Area, LatLon};
use crate::network::Network;
use crate::plan::Node;
use crate::study::graph::neighbours::two_way_chance;
use crate::study::proposal::{Edit, Proposal, add_sites};
use crate::study::sheet::Figure;
use crate::study::wording::figures::hundredths;
use crate::units::{Db, Metres};

/// A point of a route: a node of the network, or one of a draft's spots.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Existing(usize),
    New(usize),
}

/// An alternative as a search leaves it.
pub(super) struct Draft {
    /// A sentence without its end.
    pub summary: String,
    /// The two that lead it, before its delivery.
    pub figures: Vec<Figure>,
    pub spots: Vec<Spot>,
    pub gains: Vec<f64>,
    pub gained: Vec<Area>,
    pub covered: Option<f64>,
    /// Without any, each site's strongest links are listed.
    pub routes: Vec<Vec<Stop>>,
}

impl Draft {
    pub fn new(summary: String, spots: Vec<Spot>) -> Self {
        Self {
            summary,
            figures: Vec::new(),
            spots,
            gains: Vec::new(),
            gained: Vec::new(),
            covered: None,
            routes: Vec::new(),
        }
    }

    /// The network with its sites, which are that network's last nodes.
    pub fn network(&self, search: &SiteSearch<'_>) -> Result<Arc<Network>> {
        let nodes = self.spots.iter().map(|spot| search.node(spot)).collect::<Result<Vec<_>>>()?;
        search.context.edited(search.network, |plan| add_sites(plan, &nodes))
    }

    /// `network` is the one that [`Self::network`] made from `existing`.
    pub fn alternative(&self, existing: &Network, network: &Network) -> Result<Alternative> {
        const LINKS_SHOWN: usize = 6;
        let first = network.nodes.len() - self.spots.len();
        let site = |(place, spot): (usize, &Spot)| {
            let resolved = &network.nodes[first + place];
            let LatLon { lat, lon } = spot.position();
            NewSite {
                name: resolved.node.name.clone(),
                lat,
                lon,
                ground_m: resolved.ground.map(|ground| Metres(hundredths(ground.0))),
                height_m: spot.station.height,
                gain: self.gains.get(place).copied(),
                node: Node::clone(&resolved.node),
            }
        };
        let index = |stop: Stop| match stop {
            Stop::Existing(node) => node,
            Stop::New(place) => first + place,
        };
        let strongest = |site: usize| {
            let is_wanted =
                |&other: &usize| other < site && (self.spots.len() == 1 || network.nodes[other].settings.repeat);
            let others = network.signals_from(site).iter().map(|signal| signal.to.index()).filter(is_wanted);
            let mut hops: Vec<_> =
                others.map(|other| hop(network, [site, other])).filter(|hop| hop.margin_db > Some(Db(0.0))).collect();
            hops.sort_by(|a, b| b.margin_db.unwrap_or_default().0.total_cmp(&a.margin_db.unwrap_or_default().0));
            hops.into_iter().take((LINKS_SHOWN / self.spots.len()).max(2))
        };
        let along = self
            .routes
            .iter()
            .flat_map(|route| route.array_windows())
            .map(|ends: &[Stop; 2]| hop(network, ends.map(index)));
        let sites: Vec<NewSite> = self.spots.iter().enumerate().map(site).collect();
        let hops: Vec<Hop> = if self.routes.is_empty() {
            (first..network.nodes.len()).flat_map(strongest).collect()
        } else {
            along.collect()
        };
        let edit = Edit::Sites(sites.iter().map(|site| site.node.clone()).collect());
        let neighbours = hops.iter().flat_map(|hop| hop.nodes);
        let proposal = (!sites.is_empty()).then(|| Proposal::relying_on(existing, edit, neighbours)).transpose()?;
        Ok(Alternative {
            verdict: format!("{}.", self.summary),
            summary: format!("{}.", self.summary),
            figures: self.figures.clone(),
            is_tried: self.spots.is_empty(),
            sites,
            hops,
            proposal,
            covered: self.covered,
            delivery: None,
            airtime_s: None,
            trials: 0,
            gained: self.gained.clone(),
        })
    }
}

pub(super) fn new_sites(count: usize) -> Figure {
    Figure::new("New sites", count.to_string(), "to build")
}

fn hop(network: &Network, [from, to]: [usize; 2]) -> Hop {
    let [first, second] = [from, to].map(|node| &network.nodes[node].node);
    let ends = first.position.zip(second.position);
    let both_ways = network.signal(from, to).zip(network.signal(to, from));
    Hop {
        from: first.name.clone(),
        to: second.name.clone(),
        distance_km: ends.map(|(from, to)| hundredths(from.distance_to(to).km())),
        margin_db: both_ways
            .filter(|(there, _)| there.compatible)
            .map(|(there, back)| Db(hundredths(there.margin_db.min(back.margin_db)))),
        chance: two_way_chance(network, [from, to]),
        nodes: [first.id, second.id],
        ends: ends.map(Into::into),
    }
}
