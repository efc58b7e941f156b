//! Where would one more repeater add most?
//!
//! Each cell of the map stands for its highest free spot. Coverage and resilience are counted
//! exactly for it. Delivery is too slow to simulate for every cell, so the map shows the most that a
//! site could add, and the leading spots are then ranked by simulation.

use std::sync::Arc;

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::demand::{Demand, Target};
use super::draft::Draft;
use super::land::{Land, grid, inside};
use super::neighbours::Neighbours;
use super::report::{Heat, MAX_OPTIONS, MIN_SEPARATION, SiteReport};
use super::search::{SiteSearch, Spot, no_ground};
use super::{diagonal, within_limit};
use crate::choice::{Choice, choice};
use crate::error::{Error, Result};
use crate::geo::{Area, Outline};
use crate::keyed::Key;
use crate::network::Network;
use crate::plan::Plan;
use crate::sim::{DisabledMechanisms, MessageKind, Scenario, Tally, simulator};
use crate::study::graph::backbone::Backbone;
use crate::study::sheet::Figure;
use crate::text::count_of;
use crate::units::Metres;

const MAP_CELLS: usize = 1600;
const COVERAGE_CELLS: usize = 8000;
const MARGIN_ROUND_NODES: Metres = Metres::from_km(10.0);
/// Coverage is counted this far beyond the map, so that its edge is not put at a disadvantage.
const COVERAGE_MARGIN: Metres = Metres::from_km(15.0);
const MESSAGES: usize = 300;
const MAX_TRIALS: u64 = 200;
const MIN_CELL_SIZE: Metres = Metres(90.0);
/// Options are at least the area's diagonal over this apart.
const SEPARATION_DIVISOR: f64 = 25.0;

choice! {
    /// What one more repeater should improve.
    pub enum Goal {
        Coverage = ("coverage", "Coverage"),
        Delivery = ("delivery", "Delivery"),
        Resilience = ("resilience", "Resilience"),
    }
}

pub fn area(plan: &Plan, within: Option<&Outline>) -> Result<Area> {
    let round_the_nodes = || Area::around(plan.positions()).map(|area| area.grown(MARGIN_ROUND_NODES));
    let area = within
        .map(Outline::bounds)
        .or_else(round_the_nodes)
        .filter(|area| area.north > area.south && area.east > area.west);
    within_limit(area.ok_or_else(|| Error::BadInput("give an area to look in, or place some nodes".into()))?)
}

pub fn surroundings(area: Area) -> Area {
    area.grown(COVERAGE_MARGIN)
}

/// A split of the mesh into the nodes that are reached and the connected parts that are not. A node is reached if it
/// got a message, or if it is still joined to the main mesh after a failure. A new site gains the value of each
/// unreached part that it links to a reached relay.
struct Partition {
    /// For each node: [`Self::REACHED`], the number of the unreached part that it leads into, or [`Self::NO_PART`].
    parts: Vec<u32>,
    /// What is gained by reaching each part.
    value: Vec<f32>,
}

impl Partition {
    const REACHED: u32 = u32::MAX;
    const NO_PART: u32 = u32::MAX - 1;

    /// What a site with these `neighbours` gains. `parts` is scratch space.
    fn gain(&self, neighbours: &[usize], parts: &mut Vec<u32>) -> f32 {
        parts.clear();
        parts.extend(neighbours.iter().map(|&node| self.parts[node]).filter(|&part| part < Self::NO_PART));
        if parts.is_empty() || !neighbours.iter().any(|&node| self.parts[node] == Self::REACHED) {
            return 0.0;
        }
        parts.sort_unstable();
        parts.dedup();
        parts.iter().map(|&part| self.value[part as usize]).sum()
    }

    /// Each unreached node adds its `value` to its part. Relays join their unreached neighbours into one part.
    fn new(backbone: &Backbone, is_reached: impl Fn(usize) -> bool, value: impl Fn(usize) -> f32) -> Self {
        let count = backbone.relays.len();
        let is_unreached = |node: usize| backbone.present[node] && !is_reached(node);
        let mut joined = UnionFind::<u32>::new(count);
        let mut host: Vec<usize> = (0..count).collect();
        for &[a, b] in backbone.links.iter().filter(|link| link.iter().all(|&node| is_unreached(node))) {
            match (backbone.relays[a], backbone.relays[b]) {
                (true, true) => {
                    joined.union(a as u32, b as u32);
                }
                (true, false) => host[b] = a,
                (false, true) => host[a] = b,
                (false, false) => {}
            }
        }
        let mut partition = Self { parts: vec![Self::NO_PART; count], value: vec![0.0; count] };
        for node in (0..count).filter(|&node| backbone.present[node]) {
            if is_unreached(node) {
                let part = joined.find(host[node] as u32);
                partition.value[part as usize] += value(node);
                // A node that does not relay leads no further, and with a relay beside it is counted there.
                partition.parts[node] = if host[node] == node { joined.find(node as u32) } else { Self::NO_PART };
            } else if backbone.relays[node] {
                partition.parts[node] = Self::REACHED;
            }
        }
        partition
    }
}

/// The mesh as it is, and after each failure that strands someone. A part's value is its number of nodes.
fn failure_partitions(network: &Network) -> Vec<Partition> {
    let backbone = Backbone::of(network);
    let is_in = |nodes: &[usize], node: usize| nodes.binary_search(&node).is_ok();
    let main = backbone.islands().into_iter().next().unwrap_or_default();
    let after = |&failed: &usize| {
        let mut after = backbone.without_nodes([failed]);
        let stranded = backbone.stranded_in(&after);
        for (node, is_present) in after.present.iter_mut().enumerate() {
            *is_present &= is_in(&main, node);
        }
        Partition::new(&after, |node| !is_in(&stranded, node), |_| 1.0)
    };
    let mut partitions: Vec<_> =
        backbone.single_points().par_iter().filter(|&&node| is_in(&main, node)).map(after).collect();
    partitions.push(Partition::new(&backbone, |node| is_in(&main, node), |_| 1.0));
    partitions
}

/// Simulated messages and the nodes that missed them. A part's value is the points of delivery that it lost.
fn message_partitions(search: &SiteSearch<'_>) -> Result<Vec<Partition>> {
    let network = search.network;
    let context = search.context;
    let scenario = Scenario::new(network, DisabledMechanisms::default(), context.progress)?;
    let backbone = Backbone::of(network);
    let mut simulator = simulator(&scenario, Tally::new(&scenario), context.progress);
    let mut partitions = Vec::new();
    let mut expected_deliveries = 0.0;
    for trial in 0..MAX_TRIALS {
        // Not the trials that the leading spots are then judged on.
        simulator.run(Key::for_trial(context.seed, u64::MAX - trial))?;
        let tally = &*simulator.recorder();
        let floods = tally
            .messages()
            .iter()
            .enumerate()
            .filter(|(_, message)| message.measured && message.kind == MessageKind::Channel);
        for (index, message) in floods.take(MESSAGES - partitions.len()) {
            let mut is_addressee = vec![false; scenario.node_count()];
            scenario.each_addressee(message, |node, _| is_addressee[node] = true);
            expected_deliveries +=
                is_addressee[..scenario.plan_nodes].iter().filter(|&&is_addressee| is_addressee).count() as f32;
            let mut partition =
                Partition::new(&backbone, |node| tally.has_read(index, node), |node| f32::from(is_addressee[node]));
            if let Some(sender) = partition.parts.get_mut(message.from.index()) {
                *sender = Partition::REACHED;
            }
            partitions.push(partition);
        }
        if partitions.len() == MESSAGES {
            break;
        }
    }
    if expected_deliveries == 0.0 {
        return Err(Error::Failed("the plan sends no channel messages, so there is no delivery to map".into()));
    }
    for value in partitions.iter_mut().flat_map(|partition| &mut partition.value) {
        *value *= 100.0 / expected_deliveries;
    }
    Ok(partitions)
}

/// What a site at each spot would add.
fn gains(search: &SiteSearch<'_>, area: Area, spots: &[Spot], goal: Goal) -> Result<Vec<f32>> {
    let network = search.network;
    let progress = search.context.progress;
    let partitions = match goal {
        Goal::Delivery => message_partitions(search)?,
        Goal::Resilience => failure_partitions(network),
        Goal::Coverage => {
            let mesh = search.mesh(&area);
            let target = Target::Area(Arc::new(Outline::of_area(surroundings(area))));
            let unserved = Demand::new(network, &target, COVERAGE_CELLS)?.left_by(network, &mesh, progress)?;
            let mesh = search.spots_of(&mesh);
            progress.begin("Trying sites", spots.len());
            let gain = |spot: &Spot| {
                progress.advance(1);
                let is_joined = mesh.is_empty() || search.link_predictor().joins_any(spot, &mesh);
                Ok(if is_joined {
                    unserved.weight_of(&unserved.served_by(network, spot, progress)?) as f32
                } else {
                    0.0
                })
            };
            return spots.par_iter().map(gain).collect();
        }
    };
    let nodes: Vec<_> =
        (0..network.nodes.len()).filter_map(|node| Some((node, Spot::of_node(network, node)?))).collect();
    progress.begin("Trying sites", spots.len());
    let gain = |spot: &Spot| {
        let mut link_predictor = search.link_predictor();
        let mut parts = Vec::new();
        let neighbours: Vec<_> = nodes
            .iter()
            .filter(|(_, other)| link_predictor.link(other, spot).is_some())
            .map(|(node, _)| *node)
            .collect();
        progress.advance(1);
        progress
            .check()
            .map(|()| partitions.iter().fold(0.0, |gain, partition| gain + partition.gain(&neighbours, &mut parts)))
    };
    spots.par_iter().map(gain).collect()
}

pub fn best(search: &SiteSearch<'_>, within: Option<&Arc<Outline>>, goal: Goal) -> Result<SiteReport> {
    let area = area(&search.network.plan, within.map(|outline| &**outline))?;
    let raster = grid(area, MAP_CELLS, MIN_CELL_SIZE);
    let is_inside = within.map_or_else(|| vec![true; raster.cell_count()], |outline| inside(outline, &raster));
    search.context.progress.begin("Looking over the ground", 0);
    let tops = || {
        Land::new(search.network, search.rules, area)
            .tops(&raster)
            .into_iter()
            .flatten()
            .map(|top| search.spot(top, None))
            .collect()
    };
    let in_cell = |spot: Spot| Some((raster.cell_at(spot.position()).filter(|&cell| is_inside[cell])?, spot));
    let (cells, spots): (Vec<_>, Vec<_>) =
        search.permitted().unwrap_or_else(tops).into_iter().filter_map(in_cell).unzip();
    if spots.is_empty() {
        return Err(no_ground());
    }
    let gains = gains(search, area, &spots, goal)?;
    let mut values = vec![f32::NAN; raster.cell_count()];
    for (cell, &gain) in cells.into_iter().zip(&gains) {
        values[cell] = values[cell].max(gain);
    }

    let (title, unit, method) = match goal {
        Goal::Coverage => (
            "Coverage added",
            " km²",
            "Only spots that join the mesh both ways count, for the land that a handheld would newly reach it from.",
        ),
        Goal::Delivery => (
            "Delivery added, at most",
            " points",
            "The map counts the channel messages that nodes miss and a site could pass on, and none of the collisions that it would cause. The options are ranked by simulation.",
        ),
        Goal::Resilience => (
            "Strandings prevented",
            "",
            "A stranding is one node cut off from the main mesh: as things stand, or by the failure of one repeater.",
        ),
    };
    let mut report = SiteReport::new(search, format!("No spot here adds to the mesh's {}.", Choice::name(goal)));
    report.notes.push(method.into());
    report.heat = Some(Heat { title, unit, is_area: goal == Goal::Coverage, raster, values });

    let mut ranked: Vec<_> = spots.into_iter().zip(gains).filter(|(_, gain)| *gain > 0.0).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let separation = if search.rules.permitted.is_some() {
        0.0
    } else {
        MIN_SEPARATION.0.max(diagonal(&area).0 / SEPARATION_DIVISOR)
    };
    let neighbours = Neighbours::new(search, &area);
    let mut drafts = Vec::<Draft>::new();
    let wanted = if goal == Goal::Delivery { 2 * MAX_OPTIONS } else { MAX_OPTIONS };
    for (spot, gain) in ranked {
        if drafts.len() < wanted && drafts.iter().all(|draft| draft.spots[0].distance_to(&spot).0 > separation) {
            let place =
                spot.name.clone().unwrap_or_else(|| format!("{:.4}, {:.4}", spot.position().lat, spot.position().lon));
            let benefit = match goal {
                Goal::Coverage => format!("adds about {} of coverage", search.context.units.area(gain.into())),
                Goal::Delivery => format!("could add up to {gain:.1} points of delivery to the nodes"),
                Goal::Resilience => format!("prevents {}", count_of(gain as usize, "stranding")),
            };
            let adds = match goal {
                Goal::Coverage => Figure::new("Adds", search.context.units.area(gain.into()), "of coverage"),
                Goal::Delivery => Figure::new("Could add", format!("{gain:.1}"), "points at most"),
                Goal::Resilience => Figure::new("Prevents", format!("{gain:.0}"), "strandings"),
            };
            let figures = vec![adds.with_help(method), neighbours.joining(&spot)];
            drafts.push(Draft { figures, ..Draft::new(format!("A repeater at {place} {benefit}"), vec![spot]) });
        }
    }
    if goal != Goal::Delivery {
        return report.confirm(search, drafts);
    }
    report.simulate(search, drafts, 1)?;
    report.rank_by(|option| option.delivery.map_or(0.0, |delivery| -delivery.gain.mean));
    Ok(report)
}
