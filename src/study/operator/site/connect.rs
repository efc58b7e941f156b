//! Which fewest new sites join two nodes, or two islands?

use rayon::prelude::*;

use super::draft::{Draft, Stop, new_sites};
use super::report::{MAX_OPTIONS, MIN_SEPARATION, SiteReport};
use super::routes::{AMPLE_MARGIN, Graph, Links, MAX_NEW_SITES};
use super::search::{LinkPredictor, SiteSearch, Spot};
use super::{diagonal, within_limit};
use crate::error::{Error, Result};
use crate::geo::Area;
use crate::network::Network;
use crate::plan::NodeId;
use crate::study::graph::backbone::Backbone;
use crate::study::sheet::Figure;
use crate::text::count_of;
use crate::units::{Db, Metres};

/// Routes are searched among the first so many summits, and then tightened among all.
const MAX_SEARCHED_SUMMITS: usize = 900;
const MAX_SUMMITS: usize = 8000;
/// An end may lie in a hollow that only a small rise beside it looks into: how far to look, and at how many spots.
const ROUND_THE_ENDS: [(Metres, usize); 2] = [(Metres(1500.0), 36), (Metres(7000.0), 100)];
/// Of the existing relays, only so many are tried as neighbours for a new site.
const MAX_EXISTING_RELAYS: usize = 250;

/// The two nodes; or of the two largest islands, the two nodes that are nearest each other.
pub fn ends(network: &Network, given: Option<[NodeId; 2]>) -> Result<[usize; 2]> {
    let refuse = |cause: &str| Error::BadInput(cause.into());
    if let Some([from, to]) = given {
        let ends = network.index_of(from).zip(network.index_of(to)).filter(|_| from != to);
        return ends.map(Into::into).ok_or_else(|| refuse("a connection needs two different nodes"));
    }
    let placed = |island: Vec<usize>| {
        let has_relay = island.iter().any(|&node| network.nodes[node].settings.repeat);
        let ends = island.into_iter().filter(|&node| network.nodes[node].settings.repeat == has_relay);
        Some(ends.filter_map(|node| Some((node, Spot::of_node(network, node)?))).collect::<Vec<_>>())
            .filter(|spots| !spots.is_empty())
    };
    let mut islands = Backbone::of(network).islands().into_iter().filter_map(placed);
    let first = islands.next().unwrap_or_default();
    let second = islands.next().unwrap_or_default();
    let pairs = first.iter().flat_map(|a| second.iter().map(move |b| ([a.0, b.0], a.1.distance_to(&b.1).0)));
    let nearest = pairs.min_by(|a, b| a.1.total_cmp(&b.1));
    nearest
        .map(|(ends, _)| ends)
        .ok_or_else(|| refuse("the plan has no two islands on known ground; choose two nodes to connect"))
}

pub fn area(network: &Network, ends: [usize; 2]) -> Result<Area> {
    let position = |end: usize| {
        let node = &network.nodes[end].node;
        node.position.ok_or_else(|| Error::BadInput(format!("{} has no position", node.name)))
    };
    let from = position(ends[0])?;
    let to = position(ends[1])?;
    let between = within_limit(Area::around([from, to]).unwrap_or(Area::at(from)))?;
    let margin_m = (diagonal(&between).0 / 2.0).clamp(15_000.0, 40_000.0);
    Ok(between.grown(Metres(margin_m)))
}

/// The vertices of the search: existing nodes, the two ends first, and then candidates.
struct Vertices<'a> {
    search: &'a SiteSearch<'a>,
    nodes: Vec<usize>,
    /// `None` for a node that no new site is tried with.
    spots: Vec<Option<Spot>>,
    /// The vertices from here on serve only to tighten routes.
    searched: usize,
}

impl<'a> Vertices<'a> {
    fn new(search: &'a SiteSearch<'a>, ends: [usize; 2]) -> Result<Self> {
        let network = search.network;
        let area = area(search.network, ends)?;
        let end = |node: usize| {
            Spot::of_node(network, node)
                .ok_or_else(|| Error::Failed(format!("terrain is missing under {}", network.nodes[node].node.name)))
        };
        let from = end(ends[0])?;
        let to = end(ends[1])?;
        let relays =
            (0..network.nodes.len()).filter(|node| network.nodes[*node].settings.repeat && !ends.contains(node));
        let mut relays: Vec<_> = relays.map(|node| (node, Spot::of_node(network, node))).collect();
        relays.sort_by_cached_key(|(_, spot)| {
            spot.as_ref().map_or(u64::MAX, |spot| (spot.distance_to(&from) + spot.distance_to(&to)).0 as u64)
        });
        for (_, spot) in relays.iter_mut().skip(MAX_EXISTING_RELAYS) {
            *spot = None;
        }

        let mut candidates = search.candidates(area, MAX_SUMMITS)?;
        let mut searched = candidates.len();
        if search.rules.permitted.is_none() {
            let round = |end: &Spot| {
                ROUND_THE_ENDS
                    .map(|(reach, count)| search.summits(Area::at(end.position()).grown(reach), count))
                    .concat()
            };
            let near = [round(&from), round(&to)].concat();
            let first = searched.min(MAX_SEARCHED_SUMMITS);
            searched = first + near.len();
            candidates.splice(first..first, near);
        }
        let (nodes, mut spots): (Vec<_>, Vec<_>) =
            [(ends[0], Some(from)), (ends[1], Some(to))].into_iter().chain(relays).unzip();
        spots.extend(candidates.into_iter().map(Some));
        Ok(Self { search, searched: nodes.len() + searched, nodes, spots })
    }

    fn is_new(&self, vertex: usize) -> bool {
        vertex >= self.nodes.len()
    }

    fn apart(&self, a: usize, b: usize) -> Metres {
        self.spots[a].as_ref().zip(self.spots[b].as_ref()).map_or(Metres(f64::MAX), |(a, b)| a.distance_to(b))
    }

    /// Between existing nodes, the network knows best: it has what was observed.
    fn existing_link(&self, a: usize, b: usize) -> Option<Db> {
        let network = self.search.network;
        let there = network.signal(self.nodes[a], self.nodes[b]).filter(|signal| signal.is_link())?;
        let back = network.reverse(there)?;
        let margin = Db(there.margin_db.min(back.margin_db).max(0.0).into());
        (margin >= self.search.rules.margin).then_some(margin)
    }

    fn link(&self, link_predictor: &mut LinkPredictor<'_>, a: usize, b: usize) -> Option<Db> {
        match self.is_new(a) || self.is_new(b) {
            true => link_predictor.link(self.spots[a.min(b)].as_ref()?, self.spots[a.max(b)].as_ref()?),
            false => self.existing_link(a, b),
        }
    }

    fn links(&self, vertex: usize) -> Links {
        let mut link_predictor = self.search.link_predictor();
        (0..self.searched)
            .filter(|&other| other != vertex)
            .filter_map(|other| Some((other, self.link(&mut link_predictor, vertex, other)?)))
            .collect()
    }

    /// The free candidate with the best weaker hop to `from` and `to`, and that margin.
    fn between(&self, from: usize, to: usize, is_barred: &(dyn Fn(usize) -> bool + Sync)) -> Option<(usize, Db)> {
        let margin = |link_predictor: &mut _, site| {
            Some((site, Db(self.link(link_predictor, from, site)?.0.min(self.link(link_predictor, site, to)?.0))))
        };
        let sites = (self.nodes.len()..self.spots.len())
            .into_par_iter()
            .filter(|&site| site != from && site != to && !is_barred(site));
        sites
            .map_init(|| self.search.link_predictor(), margin)
            .flatten()
            .max_by(|(a, a_margin), (b, b_margin)| a_margin.0.total_cmp(&b_margin.0).then(b.cmp(a)))
    }

    fn margins(&self, route: &[usize]) -> Vec<Db> {
        route
            .array_windows()
            .map(|&[a, b]| self.link(&mut self.search.link_predictor(), a, b).unwrap_or_default())
            .collect()
    }

    /// Looks among all the candidates for one that does the work of two, and then for stronger hops.
    fn tighten(&self, route: &mut Vec<usize>, is_barred: &(dyn Fn(usize) -> bool + Sync)) -> Result<()> {
        for span in [2, 1] {
            let mut place = 1;
            while place + span < route.len() {
                self.search.context.progress.check()?;
                let stretch = &route[place - 1..=place + span];
                let others = [&route[..place], &route[place + span..]].concat();
                let weakest = if span == 2 {
                    Db(f64::MIN)
                } else {
                    self.margins(stretch).into_iter().fold(AMPLE_MARGIN, |a, b| Db(a.0.min(b.0)))
                };
                let better =
                    (stretch[1..=span].iter().all(|&site| self.is_new(site)) && weakest < AMPLE_MARGIN).then(|| {
                        self.between(stretch[0], stretch[span + 1], &|site| is_barred(site) || others.contains(&site))
                    });
                if let Some((site, _)) = better.flatten().filter(|(_, margin)| *margin > weakest) {
                    route.splice(place..place + span, [site]);
                }
                place += 1;
            }
        }
        Ok(())
    }

    fn draft(&self, routes: &[Vec<usize>]) -> (Db, Draft) {
        let sites: Vec<usize> = routes.concat().into_iter().filter(|&vertex| self.is_new(vertex)).collect();
        let stop = |&vertex: &usize| {
            sites.iter().position(|&site| site == vertex).map_or_else(|| Stop::Existing(self.nodes[vertex]), Stop::New)
        };
        let weakest = Db(routes
            .iter()
            .flat_map(|route| self.margins(route))
            .fold(f64::MAX, |weakest, margin| weakest.min(margin.0)));
        let [from, to] = [0, 1].map(|end| &self.search.network.nodes[self.nodes[end]].node.name);
        let how = match routes {
            [route] => format!("in {}", count_of(route.len() - 1, "hop")),
            _ => "by two routes that share no site".into(),
        };
        let joining = match sites.len() {
            0 => format!("{from} and {to} are already joined"),
            1 => format!("1 new site joins {from} to {to}"),
            count => format!("{count} new sites join {from} to {to}"),
        };
        let spots = sites.iter().filter_map(|&site| self.spots[site].clone()).collect();
        let draft =
            Draft::new(format!("{joining} {how}, with {:.0} dB to spare on the weakest hop", weakest.0.floor()), spots);
        let spare = Figure::new("Weakest hop", format!("{:.0} dB", weakest.0.floor()), "to spare")
            .with_help("The margin of the weakest hop in its weaker direction, after the fade allowance.");
        let figures = vec![new_sites(sites.len()), spare];
        let routes = routes.iter().map(|route| route.iter().map(stop).collect()).collect();
        (weakest, Draft { figures, routes, ..draft })
    }
}

pub fn connect(search: &SiteSearch<'_>, ends: [usize; 2], needs_two_routes: bool) -> Result<SiteReport> {
    let vertices = Vertices::new(search, ends)?;
    let find_links = |vertex| vertices.links(vertex);
    let remaining = (0..vertices.searched).map(|vertex| vertices.apart(vertex, 1).0).collect();
    let graph = Graph::new(vertices.nodes.len(), remaining, &find_links, search.context.progress);
    let apart = if search.rules.permitted.is_some() { Metres(0.0) } else { MIN_SEPARATION };
    let find = |avoided: &[usize]| -> Result<Option<Vec<Vec<usize>>>> {
        let is_barred = |vertex: usize| {
            vertices.is_new(vertex) && avoided.iter().any(|&site| vertices.apart(site, vertex) <= apart)
        };
        let found = if needs_two_routes {
            graph.disjoint_routes(&is_barred)?.map(Vec::from)
        } else {
            graph.route(&is_barred)?.map(|route| vec![route])
        };
        let Some(mut routes) = found else { return Ok(None) };
        for which in 0..routes.len() {
            let other = if needs_two_routes { routes[1 - which].clone() } else { Vec::new() };
            vertices.tighten(&mut routes[which], &|site| {
                is_barred(site) || other.iter().any(|&taken| vertices.apart(taken, site) <= apart)
            })?;
        }
        Ok(Some(routes))
    };
    let new_sites = |routes: &[Vec<usize>]| {
        routes.concat().into_iter().filter(|&vertex| vertices.is_new(vertex)).collect::<Vec<_>>()
    };

    let Some(mut routes) = find(&[])? else {
        let what = if needs_two_routes { "no two separate routes" } else { "no route" };
        return Err(Error::Failed(format!(
            "{what} of up to {MAX_NEW_SITES} new sites could be found; try a taller mast, less margin or more permitted sites"
        )));
    };
    let mut drafts = vec![vertices.draft(&routes)];
    let mut avoided = Vec::new();
    while drafts.len() < MAX_OPTIONS {
        // All new sites differ if they can; failing that, at least one.
        let last = new_sites(&routes);
        let mut next = None;
        for also in [&last[..]].into_iter().chain(last.chunks(1)).filter(|also| !also.is_empty()) {
            if let Some(found) = find(&[&avoided[..], also].concat())? {
                avoided.extend_from_slice(also);
                next = Some(found);
                break;
            }
        }
        let Some(next) = next else { break };
        drafts.push(vertices.draft(&next));
        routes = next;
    }
    // The fewest sites first, and then the strongest weakest hop.
    drafts.sort_by(|(a_margin, a), (b_margin, b)| {
        a.spots.len().cmp(&b.spots.len()).then(b_margin.0.total_cmp(&a_margin.0))
    });
    let mut report = SiteReport::new(search, String::new());
    report
        .notes
        .push("Every hop works both ways. Its margin is the weaker direction's, after the fade allowance.".into());
    report.confirm(search, drafts.into_iter().map(|(_, draft)| draft).collect())
}
