//! What would a repeater at this spot do? And on what mast, and is there a better spot near by?

use std::cmp::Ordering;
use std::sync::Arc;

use rayon::prelude::*;

use super::advice::{DeviceAdvice, MastAdvice};
use super::demand::{Demand, Target};
use super::draft::Draft;
use super::land::is_water;
use super::neighbours::{MIN_NAMED_CHANCE, Neighbours};
use super::report::{SiteReport, untried_delivery};
use super::search::{SiteSearch, Spot};
use super::spot_report::{Reached, SpotReport};
use crate::error::{Error, Result};
use crate::geo::{Area, LatLon, Outline};
use crate::network::{Budget, GOOD_CHANCE, Network, NodeIndex};
use crate::propagation::Surroundings;
use crate::study::operator::path::MAX_MAST_M;
use crate::study::sheet::{Figure, Report};
use crate::study::wording::figures::hundredths;
use crate::study::wording::{Named, figures};
use crate::units::{Metres, Units};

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

/// A spot, and what is round it.
struct Surveyed<'a> {
    search: &'a SiteSearch<'a>,
    here: Spot,
    neighbours: Neighbours<'a>,
    ground: Demand,
    /// The part of that which no repeater serves yet.
    unserved: Demand,
}

impl Surveyed<'_> {
    fn served_km2(&self, demand: &Demand, spot: &Spot) -> Result<f64> {
        Ok(demand.weight_of(&demand.served_by(self.search.network, spot, self.search.context.progress)?))
    }

    fn surroundings_of(&self, spot: &Spot) -> Option<Surroundings> {
        Some(spot.station.surroundings).filter(|&all| self.search.network.plan.links.model().counts(all))
    }

    fn amid(&self, spot: &Spot) -> String {
        self.surroundings_of(spot).map(|all| format!(" with surroundings that are {all}")).unwrap_or_default()
    }

    fn on_mast(&self, height: u32) -> Spot {
        self.search.spot(self.here.position(), Some(Metres(height.into())))
    }

    fn draft(&self, opening: &str, spot: &Spot) -> Result<Draft> {
        let Self { search, neighbours, unserved, .. } = self;
        let units = search.context.units;
        let served = unserved.served_by(search.network, spot, search.context.progress)?;
        let adds_km2 = unserved.weight_of(&served);
        let odds = (search.network.plan.links.needs_terrain() && !neighbours.is_empty()).then(|| {
            format!(
                " has a chance of {} to reach {}. It",
                figures::chance(neighbours.chance_from(spot)),
                neighbours.aim()
            )
        });
        let summary = format!("{opening}{} {}", odds.unwrap_or_default(), neighbours.describe(spot, adds_km2));
        let covers = units.area(self.served_km2(&self.ground, spot)?);
        let adds = units.area(adds_km2);
        let detail = if adds == covers { "all of it new".into() } else { format!("{adds} is new") };
        let serves = Figure::new("Serves", covers, detail).with_help(
            "The land where a handheld has a link with it both ways. What is new, no other repeater serves.",
        );
        let figures = vec![neighbours.joining(spot), serves];
        Ok(Draft { figures, gained: unserved.ground_of(&served), ..Draft::new(summary, vec![spot.clone()]) })
    }

    /// All but the better spot, which takes longer to find. `built` has the site as its last node.
    fn report(&self, built: &Network) -> Result<SpotReport> {
        let Self { search, neighbours, here, .. } = self;
        let network = search.network;
        let max_height = search.rules.mast_limit.map_or(MAX_MAST_M, |limit| (limit.0 as u32).min(MAX_TRIED_MAST_M));
        let heights = || (1..=max_height).into_par_iter();
        let by_mast: Vec<_> = heights().map(|height| neighbours.reached_from(&self.on_mast(height))).collect();
        let chance_by_mast: Vec<_> = heights().map(|height| neighbours.chance_from(&self.on_mast(height))).collect();
        let works = |&(height, reached): &(u32, &Vec<usize>)| {
            chance_by_mast[height as usize - 1] >= GOOD_CHANCE && reached.iter().any(|&node| neighbours.is_aim(node))
        };
        let row = |(node, budget): (usize, Budget)| Reached {
            node: Named::of(&network.plan, node),
            distance_km: hundredths(
                network.nodes[node].node.position.map_or(0.0, |there| there.distance_to(here.position()).km()),
            ),
            chance: budget.chance(),
            margin_db: hundredths(budget.margin().0),
        };
        let [hears_only, heard_only_by] = one_way(built);
        let two_way: Vec<_> = neighbours.links_from(here, search.rules.margin).into_iter().map(row).collect();
        let is_weak = |link: &Reached| {
            let is_one_way = hears_only.contains(&link.node) || heard_only_by.contains(&link.node);
            (is_one_way || link.chance >= MIN_NAMED_CHANCE) && two_way.iter().all(|sure| sure.node != link.node)
        };
        Ok(SpotReport {
            surroundings: self.surroundings_of(here),
            chance: neighbours.chance_from(here),
            weak: neighbours.possible_from(here).into_iter().map(row).filter(is_weak).collect(),
            two_way,
            hears_only,
            heard_only_by,
            covers_km2: hundredths(self.served_km2(&self.ground, here)?),
            adds_km2: hundredths(self.served_km2(&self.unserved, here)?),
            lowest_mast_m: (1..).zip(&by_mast).find(works).map(|(height, _)| height),
            reached_by_mast: by_mast.iter().map(Vec::len).collect(),
            chance_by_mast,
            better_spot: None,
            is_on_water: is_water(network, here.position()),
            mast: MastAdvice::find(neighbours, here, |spot| self.served_km2(&self.ground, spot))?,
            device: DeviceAdvice::find(neighbours, here),
            aim: (!neighbours.is_empty()).then(|| neighbours.aim()),
        })
    }

    fn merit(&self, spot: &Spot) -> Result<Merit> {
        let reached = self.neighbours.reached_from(spot);
        let adds_km2 = self.served_km2(&self.unserved, spot)?;
        Ok(Merit { joined: self.neighbours.joined(&reached).0, adds_km2, neighbours: reached.len() })
    }

    fn better_spot(&self, walk: Metres) -> Result<Option<Spot>> {
        let Self { search, here, .. } = self;
        let progress = search.context.progress;
        let mut near = search.permitted().unwrap_or_else(|| {
            if walk.0 > 0.0 { search.summits(Area::at(here.position()).grown(walk), NEARBY_SPOTS) } else { Vec::new() }
        });
        near.retain(|spot| spot.distance_to(here) <= walk);
        progress.begin("Trying spots near by", near.len());
        let judge = |spot| self.merit(spot).inspect(|_| progress.advance(1));
        let judged = near.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
        let best = near.into_iter().zip(judged).max_by(|(_, a), (_, b)| a.total_cmp(b));
        let mut to_beat = self.merit(here)?;
        to_beat.adds_km2 *= 1.0 + MIN_AREA_GAIN;
        Ok(best.filter(|(_, merit)| *merit > to_beat).map(|(spot, _)| spot))
    }

    fn coverage_note(&self) -> String {
        let units = self.search.context.units;
        let unknown = self.ground.unknown;
        let missing = (unknown > 0.0).then(|| format!("; terrain is missing for {} of it", units.area(unknown)));
        format!(
            "Coverage is the land within {} each way where a handheld has a link both ways{}.",
            units.distance(SURROUNDINGS, 0),
            missing.unwrap_or_default()
        )
    }
}

fn lowest_mast_note(spot: &SpotReport, units: Units) -> String {
    let mast = |height: u32| units.length(Metres(height.into()));
    let Some(aim) = spot.aim else {
        return "The plan has no other nodes. Import your mesh to see whom this spot reaches.".into();
    };
    match spot.lowest_mast_m {
        Some(..=HEAD_HEIGHT_M) => {
            format!("Even at head height it is likely to reach {aim} from here. A mast adds neighbours and coverage.")
        }
        Some(height) => format!("The lowest mast with a good chance to reach {aim} both ways is {}.", mast(height)),
        None => {
            let tallest = mast(spot.chance_by_mast.len() as u32);
            format!("No mast up to {tallest} has a good chance to reach {aim} both ways from here.")
        }
    }
}

/// "230 m to the north-east".
pub fn way_between(from: LatLon, to: LatLon, units: Units) -> String {
    format!("{} to the {}", units.length(from.distance_to(to)), compass(from.bearing_to(to)))
}

pub fn spot(search: &SiteSearch<'_>, position: LatLon, walk: Metres) -> Result<SiteReport> {
    let network = search.network;
    let units = search.context.units;
    let area = area(position, walk)?;
    if network.plan.links.needs_terrain() && network.terrain.height_at(position).is_none() {
        return Err(Error::Failed(format!("terrain is missing at {position}")));
    }
    if search.rules.bars(position) {
        return Err(Error::BadInput(format!("{position} is in a no-go area")));
    }
    let relays: Vec<_> = (0..network.nodes.len()).filter(|&node| network.nodes[node].settings.repeat).collect();
    let ground = Demand::new(network, &Target::Area(Arc::new(Outline::of_area(area))), CELLS)?;
    let surveyed = Surveyed {
        search,
        here: search.spot(position, None),
        neighbours: Neighbours::new(search, &area),
        unserved: ground.left_by(network, &relays, search.context.progress)?,
        ground,
    };
    let here = &surveyed.here;
    let opening = format!("Here, on {} of mast{}, a repeater", units.mast(here.station.height), surveyed.amid(here));
    let mut drafts = vec![surveyed.draft(&opening, here)?];
    let mut spot = surveyed.report(&*drafts[0].network(search)?)?;
    let mut report = SiteReport {
        notes: vec![lowest_mast_note(&spot, units)],
        figures: drafts[0].figures.iter().cloned().chain([untried_delivery()]).collect(),
        spot: Some(spot.clone()),
        covered_ground: surveyed.ground.ground_without(&surveyed.unserved),
        ..SiteReport::new(search, format!("{}.", drafts[0].summary))
    };
    (search.context.on_draft)(report.sheet());

    if let Some(better) = surveyed.better_spot(walk)? {
        let way = way_between(position, better.position(), units);
        report.notes.push(format!("The best spot within {} is {way}, at {}.", units.length(walk), better.position()));
        drafts.push(surveyed.draft(&format!("Moved {way}{}, it", surveyed.amid(&better)), &better)?);
        spot.better_spot = Some(better.position());
    } else if walk.0 > 0.0 {
        report.notes.push(format!("No spot within {} does clearly better.", units.length(walk)));
    }
    if let Some(height) =
        spot.lowest_mast_m.filter(|&height| height > HEAD_HEIGHT_M && f64::from(height) != here.station.height.0)
    {
        let opening = format!("On the lowest mast that works, {}, it", units.length(Metres(height.into())));
        drafts.push(surveyed.draft(&opening, &surveyed.on_mast(height))?);
    }
    if spot.is_on_water {
        report.notes.push("The terrain suggests that this spot is on water.".into());
    }
    report.notes.push(surveyed.coverage_note());
    report.spot = Some(spot);
    report.simulate(search, drafts, WORK_FACTOR)?;
    Ok(report)
}
