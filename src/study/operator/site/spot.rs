//! What would a repeater at this spot do? And on what mast, and is there a better spot near by?

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::demand::{Demand, Target};
use super::draft::Draft;
use super::land::is_water;
use super::reach_chance::chance_of_any;
use super::report::SiteReport;
use super::search::{LinkPredictor, SiteSearch, Spot};
use super::spot_report::{Reached, SpotReport};
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon, Outline};
use crate::network::{Budget, GOOD_CHANCE, Network, NodeIndex};
use crate::study::graph::backbone::Backbone;
use crate::study::operator::path::MAX_MAST_M;
use crate::study::sheet::Report;
use crate::study::wording::figures::hundredths;
use crate::study::wording::{Named, figures};
use crate::text::count_of;
use crate::units::{Db, Metres};

pub const DEFAULT_WALK: Metres = Metres(500.0);
pub const MAX_WALK: Metres = Metres::from_km(10.0);
/// Coverage is counted this far to each side of the spot.
const SURROUNDINGS: Metres = Metres::from_km(30.0);
const CELLS: usize = 22_500;
const NEARBY_SPOTS: usize = 140;
/// A move is worth proposing if it adds this share to the area.
const MIN_AREA_GAIN: f64 = 0.03;
/// No mast is proposed at this height or under it: a handheld would do.
const HEAD_HEIGHT_M: u32 = 2;
/// This question gets more trials than the others, since it is as much about load as about the ground.
const WORK_FACTOR: u64 = 3;
/// A higher mast limit is tried only up to this.
const MAX_TRIED_MAST_M: u32 = 300;

pub fn area(position: LatLon, walk: Metres) -> Result<Area> {
    if !(0.0..=MAX_WALK.0).contains(&walk.0) {
        return Err(Error::BadInput(format!("the walk must be from 0 to {} m", MAX_WALK.0)));
    }
    Ok(Area::at(position).grown(SURROUNDINGS))
}

/// How good a spot is. The fields are compared in order.
#[derive(PartialEq, PartialOrd)]
struct Merit {
    /// The nodes that it would be joined to.
    joined: usize,
    adds_km2: f64,
    neighbours: usize,
}

impl Merit {
    fn total_cmp(&self, other: &Self) -> Ordering {
        let by_area = self.adds_km2.total_cmp(&other.adds_km2);
        self.joined.cmp(&other.joined).then(by_area).then(self.neighbours.cmp(&other.neighbours))
    }
}

/// The nodes round about, and the islands that they belong to.
struct Neighbours<'a> {
    search: &'a SiteSearch<'a>,
    spots: Vec<(usize, Spot)>,
    island_of: Vec<usize>,
    islands: Vec<Vec<usize>>,
}

impl<'a> Neighbours<'a> {
    fn new(search: &'a SiteSearch<'a>) -> Self {
        let network = search.network;
        let islands = Backbone::of(search.network).islands();
        let mut island_of = vec![0; network.nodes.len()];
        for (island, nodes) in islands.iter().enumerate() {
            for &node in nodes {
                island_of[node] = island;
            }
        }
        let spots = (0..network.nodes.len()).filter_map(|node| Some((node, Spot::of_node(network, node)?))).collect();
        Self { search, spots, island_of, islands }
    }

    /// Those with at least this margin, the strongest first.
    fn links_from(&self, spot: &Spot, min_margin: Db) -> Vec<(usize, Budget)> {
        let mut link_predictor = LinkPredictor::new(self.search.network, min_margin);
        let mut links: Vec<_> =
            self.spots.iter().filter_map(|(node, other)| Some((*node, link_predictor.budget(other, spot)?))).collect();
        links.sort_by(|a, b| b.1.margin().0.total_cmp(&a.1.margin().0));
        links
    }

    fn reached_from(&self, spot: &Spot) -> Vec<usize> {
        self.links_from(spot, self.search.rules.margin).into_iter().map(|(node, _)| node).collect()
    }

    /// The chance that a site here reaches one of `mesh` both ways, or any node if that is empty.
    fn chance_from(&self, spot: &Spot, mesh: &[usize]) -> f64 {
        let network = self.search.network;
        let links = self.links_from(spot, -network.depth - network.plan.links.fade_allowance_db);
        let to_the_mesh = links.into_iter().filter(|(node, _)| mesh.is_empty() || mesh.contains(node));
        chance_of_any(&network.plan.links, spot.station.doubt, to_the_mesh.map(|(_, budget)| budget))
    }

    /// How many nodes a site that reaches these would be joined to, and how many of those are not of the largest island among them.
    fn joined(&self, reached: &[usize]) -> (usize, usize) {
        let leads_on = |&&node: &&usize| {
            self.search.network.nodes[node].settings.repeat || self.islands[self.island_of[node]].len() == 1
        };
        let islands: BTreeSet<usize> = reached.iter().filter(leads_on).map(|&node| self.island_of[node]).collect();
        let sizes = || islands.iter().map(|&island| self.islands[island].len());
        (sizes().sum(), sizes().skip(1).sum())
    }

    /// "adds 12 km² of coverage and links both ways with A, B".
    fn describe(&self, reached: &[usize], adds_km2: f64) -> String {
        let plan = &self.search.network.plan;
        let area = self.search.context.units.area(adds_km2);
        let adds = if adds_km2 > 0.0 { format!("adds {area} of coverage") } else { "adds no coverage".into() };
        let names = Named::list(&Named::all(plan, reached.iter().copied()));
        match (reached.len(), self.joined(reached).1) {
            _ if self.spots.is_empty() => format!("covers {area}"),
            (0, _) => format!("{adds} but links both ways with no node"),
            (_, 0) => format!("{adds} and links both ways with {names}"),
            (_, apart) => {
                format!("{adds}, brings in {} now cut off, and links both ways with {names}", count_of(apart, "node"))
            }
        }
    }
}

/// Whom the last node of `network` hears without being heard, and the reverse.
fn one_way(network: &Network) -> [Vec<Named>; 2] {
    let site = NodeIndex::new(network.nodes.len() - 1);
    let lone = || network.links().filter(|link| network.reverse(link).is_none());
    [
        Named::all(&network.plan, lone().filter(|link| link.to == site).map(|link| link.from.index())),
        Named::all(&network.plan, lone().filter(|link| link.from == site).map(|link| link.to.index())),
    ]
}

fn compass(bearing: f64) -> &'static str {
    ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]
        [(bearing / 45.0).round() as usize % 8]
}

pub fn spot(search: &SiteSearch<'_>, position: LatLon, walk: Metres) -> Result<SiteReport> {
    let network = search.network;
    let rules = search.rules;
    let progress = search.context.progress;
    let area = area(position, walk)?;
    if network.plan.links.needs_terrain() && network.terrain.height_at(position).is_none() {
        return Err(Error::Failed(format!("terrain is missing at {position}")));
    }
    if rules.bars(position) {
        return Err(Error::BadInput(format!("{position} is in a no-go area")));
    }
    let neighbours = Neighbours::new(search);
    let here = search.spot(position, None);
    let relays: Vec<_> = (0..network.nodes.len()).filter(|&node| network.nodes[node].settings.repeat).collect();
    let ground = Demand::new(network, &Target::Area(Arc::new(Outline::of_area(area))), CELLS)?;
    let unserved = ground.left_by(network, &relays, progress)?;
    let mesh = search.mesh(&area);
    let what = if mesh.is_empty() { "a node" } else { "the mesh" };
    let draft = |opening: String, spot: &Spot| -> Result<_> {
        let served = unserved.served_by(network, spot, progress)?;
        let odds = (network.plan.links.needs_terrain() && !neighbours.spots.is_empty()).then(|| {
            format!(" has a chance of {} to reach {what}. It", figures::chance(neighbours.chance_from(spot, &mesh)))
        });
        let does = neighbours.describe(&neighbours.reached_from(spot), unserved.weight_of(&served));
        let summary = format!("{opening}{} {does}", odds.unwrap_or_default());
        Ok(Draft { gained: unserved.ground_of(&served), ..Draft::new(summary, vec![spot.clone()]) })
    };
    let adds = |spot: &Spot| unserved.served_by(network, spot, progress).map(|served| unserved.weight_of(&served));
    let reached = neighbours.reached_from(&here);
    let adds_km2 = adds(&here)?;
    let surroundings_of =
        |spot: &Spot| Some(spot.station.surroundings).filter(|&all| network.plan.links.model().counts(all));
    let amid =
        |spot: &Spot| surroundings_of(spot).map(|all| format!(" with surroundings that are {all}")).unwrap_or_default();
    let units = search.context.units;
    let mast = |height: u32| units.length(Metres(height.into()));
    let opening = format!("Here, on {} of mast{}, a repeater", units.mast(here.station.height), amid(&here));
    let mut drafts = vec![draft(opening, &here)?];
    (search.context.on_draft)(SiteReport::new(search, format!("{}.", drafts[0].summary)).sheet());
    let mut report =
        SiteReport { covered_ground: ground.ground_without(&unserved), ..SiteReport::new(search, String::new()) };

    let max_height = rules.mast_limit.map_or(MAX_MAST_M, |limit| (limit.0 as u32).min(MAX_TRIED_MAST_M));
    let on_mast = |height: u32| search.spot(position, Some(Metres(height.into())));
    let by_mast: Vec<_> =
        (1..=max_height).into_par_iter().map(|height| neighbours.reached_from(&on_mast(height))).collect();
    let chance_by_mast: Vec<_> =
        (1..=max_height).into_par_iter().map(|height| neighbours.chance_from(&on_mast(height), &mesh)).collect();
    let works = |&(height, reached): &(u32, &Vec<usize>)| {
        chance_by_mast[height as usize - 1] >= GOOD_CHANCE
            && reached.iter().any(|node| mesh.is_empty() || mesh.contains(node))
    };
    let lowest = (1..).zip(&by_mast).find(works);
    report.notes.push(match lowest {
        _ if neighbours.spots.is_empty() => {
            "The plan has no other nodes. Import your mesh to see whom this spot reaches.".into()
        }
        Some((..=HEAD_HEIGHT_M, _)) => {
            format!("Even at head height it is likely to reach {what} from here. A mast adds neighbours and coverage.")
        }
        Some((height, _)) => {
            format!("The lowest mast with a good chance to reach {what} both ways is {}.", mast(height))
        }
        None => format!("No mast up to {} has a good chance to reach {what} both ways from here.", mast(max_height)),
    });
    if let Some((height, _)) =
        lowest.filter(|&(height, _)| height > HEAD_HEIGHT_M && f64::from(height) != here.station.height.0)
    {
        drafts.push(draft(format!("On the lowest mast that works, {}, it", mast(height)), &on_mast(height))?);
    }

    let mut near = search.permitted().unwrap_or_else(|| {
        if walk.0 > 0.0 { search.summits(Area::at(position).grown(walk), NEARBY_SPOTS) } else { Vec::new() }
    });
    near.retain(|spot| spot.distance_to(&here) <= walk);
    let judge = |spot: &Spot| -> Result<_> {
        let reached = neighbours.reached_from(spot);
        let adds_km2 = adds(spot)?;
        progress.advance(1);
        Ok(Merit { joined: neighbours.joined(&reached).0, adds_km2, neighbours: reached.len() })
    };
    progress.begin("Trying spots near by", near.len());
    let judged = near.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
    let best = near.iter().zip(judged).max_by(|(_, a), (_, b)| a.total_cmp(b));
    let to_beat = Merit {
        joined: neighbours.joined(&reached).0,
        adds_km2: adds_km2 * (1.0 + MIN_AREA_GAIN),
        neighbours: reached.len(),
    };
    let better = best.filter(|(_, merit)| *merit > to_beat);
    if let Some((spot, _)) = &better {
        let way = format!(
            "{} to the {}",
            units.length(spot.distance_to(&here)),
            compass(position.bearing_to(spot.position()))
        );
        report.notes.push(format!("The best spot within {} is {way}, at {}.", units.length(walk), spot.position()));
        drafts.insert(1, draft(format!("Moved {way}{}, it", amid(spot)), spot)?);
    } else if walk.0 > 0.0 {
        report.notes.push(format!("No spot within {} does clearly better.", units.length(walk)));
    }

    if is_water(network, position) {
        report.notes.push("The terrain suggests that this spot is on water.".into());
    }
    report.notes.push(format!(
        "Coverage is the land within {} each way where a handheld has a link both ways{}.",
        units.distance(SURROUNDINGS, 0),
        if ground.unknown > 0.0 {
            format!("; terrain is missing for {} of it", units.area(ground.unknown))
        } else {
            String::new()
        }
    ));
    let [hears_only, heard_only_by] = one_way(&*drafts[0].network(search)?);
    let row = |(node, budget): (usize, Budget)| Reached {
        node: Named::of(&network.plan, node),
        distance_km: hundredths(
            network.nodes[node].node.position.map_or(0.0, |there| there.distance_to(position).km()),
        ),
        chance: budget.chance(),
        margin_db: hundredths(budget.margin().0),
    };
    report.spot = Some(SpotReport {
        surroundings: surroundings_of(&here),
        chance: neighbours.chance_from(&here, &mesh),
        two_way: neighbours.links_from(&here, rules.margin).into_iter().map(row).collect(),
        hears_only,
        heard_only_by,
        covers_km2: hundredths(ground.weight_of(&ground.served_by(network, &here, progress)?)),
        adds_km2: hundredths(adds_km2),
        lowest_mast_m: lowest.map(|(height, _)| height),
        reached_by_mast: by_mast.iter().map(Vec::len).collect(),
        chance_by_mast,
        better_spot: better.map(|(spot, _)| spot.position()),
    });
    report.simulate(search, drafts, WORK_FACTOR)?;
    Ok(report)
}
