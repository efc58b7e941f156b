//! Siting on real terrain, beside a baseline that follows the published description of HopReach's tools.
//!
//! The baseline is given our propagation, our masts and our land mask, and its sites need not join anything.

use std::sync::Arc;

use rayon::prelude::*;
use ridgehop::geo::{Area, LatLon, Outline, Projection, Raster, Ray};
use ridgehop::meshcore::Role;
use ridgehop::network::{Budget, Station};
use ridgehop::plan::{Node, Plan};
use ridgehop::progress::Progress;
use ridgehop::propagation::Paths;
use ridgehop::study::coverage::{Coverage, Layer, Request, Servers, Subject};
use ridgehop::study::graph::backbone::Backbone;
use ridgehop::study::operator::site::{Rules, SiteReport, Siting, Target, Wanted};
use ridgehop::terrain::{Sampler, Terrain};
use ridgehop::units::{Db, Metres};

use super::bay_area::{mesh, terrain};
use crate::support::{context, network};

/// Centre and side in km.
const AREAS: [(&str, f64, f64, f64); 10] = [
    ("East Bay", 37.75, -122.00, 50.0),
    ("Santa Cruz Mountains", 37.15, -122.05, 40.0),
    ("Diablo Range", 37.35, -121.50, 50.0),
    ("Marin", 38.05, -122.68, 30.0),
    ("Napa and Sonoma", 38.42, -122.48, 50.0),
    ("Peninsula", 37.48, -122.32, 25.0),
    ("Hollister", 36.85, -121.45, 40.0),
    ("Santa Lucia", 36.38, -121.62, 40.0),
    ("Berryessa", 38.65, -122.28, 35.0),
    ("South Bay", 37.30, -121.85, 60.0),
];
const PAIRS: [(&str, [f64; 4]); 10] = [
    ("Santa Rosa to San Jose", [38.44, -122.71, 37.34, -121.89]),
    ("Santa Cruz to Livermore", [36.97, -122.03, 37.68, -121.77]),
    ("Half Moon Bay to Tracy", [37.46, -122.43, 37.74, -121.43]),
    ("Monterey to Palo Alto", [36.59, -121.89, 37.44, -122.16]),
    ("Point Reyes Station to Davis", [38.07, -122.81, 38.54, -121.74]),
    ("Calistoga to Walnut Creek", [38.58, -122.58, 37.90, -122.06]),
    ("Boulder Creek to Patterson", [37.126, -122.122, 37.47, -121.13]),
    ("Big Sur to Gilroy", [36.27, -121.807, 37.01, -121.57]),
    ("Pescadero to Napa", [37.255, -122.383, 38.30, -122.29]),
    ("Carmel Valley to La Honda", [36.48, -121.73, 37.319, -122.274]),
];
const HOP: Metres = Metres::from_km(35.0);

struct Baseline<'a> {
    plan: &'a Plan,
    terrain: &'a Terrain,
}

impl Baseline<'_> {
    fn margin(&self, from: LatLon, to: LatLon, listener: Role) -> f64 {
        if from.distance_to(to) > HOP {
            return f64::MIN;
        }
        let stations = [(Role::Repeater, from), (listener, to)]
            .map(|(role, at)| Station::new(self.plan, self.terrain, &self.plan.default_settings(role), Some(at)));
        let [a, b] = stations.map(|station| station.terminal(self.terrain).unwrap());
        let loss = Paths::new(self.plan.links.model(), self.terrain).loss(
            self.plan.radio.frequency_mhz,
            &a,
            &b,
            Db(f64::INFINITY),
        );
        loss.map_or(f64::MIN, |loss| Budget::new(&stations[0], &stations[1], loss, &self.plan.links).margin().0)
    }

    /// Of the point and three rings of sixteen.
    fn highest(&self, centre: LatLon, reach: f64, fits: impl Fn(LatLon) -> bool) -> Option<LatLon> {
        let rings = (0..48)
            .map(|spot| centre.moved(f64::from(spot % 16) * 22.5, Metres(reach * f64::from(spot / 16 + 1) / 3.0)));
        let spots = [centre].into_iter().chain(rings).filter(|&spot| fits(spot));
        spots
            .filter_map(|spot| Some((spot, self.terrain.height_at(spot)?.0)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(spot, _)| spot.tidied())
    }

    fn cover(&self, area: Area, side_km: f64, count: usize) -> Vec<LatLon> {
        let lattice = |columns: usize, shift: f64| {
            let share = move |index: usize| (index as f64 + 0.5 + shift) / columns as f64;
            (0..columns * columns).map(move |cell| LatLon {
                lat: area.south + (area.north - area.south) * share(cell / columns),
                lon: area.west + (area.east - area.west) * share(cell % columns),
            })
        };
        let serves = |site: LatLon, sample: LatLon| self.margin(site, sample, Role::Companion) >= 0.0;
        let is_open = |&sample: &LatLon| {
            self.terrain.height_at(sample).unwrap().0.abs() >= 0.1
                && !self.plan.positions().any(|site| serves(site, sample))
        };
        let samples: Vec<_> = lattice(26, 0.0).filter(is_open).collect();
        let run = |shift: f64| {
            let sites: Vec<_> = lattice(14, shift)
                .filter_map(|site| self.highest(site, (side_km / 14.0).max(1.0) * 1000.0, |spot| area.contains(spot)))
                .collect();
            let served: Vec<Vec<bool>> =
                sites.par_iter().map(|&site| samples.iter().map(|&sample| serves(site, sample)).collect()).collect();
            let mut left = Vec::from_iter(0..samples.len());
            let mut chosen = Vec::new();
            while chosen.len() < count && !left.is_empty() {
                let best = (0..sites.len())
                    .max_by_key(|&site| left.iter().filter(|&&sample| served[site][sample]).count())
                    .unwrap();
                left.retain(|&sample| !served[best][sample]);
                chosen.push(sites[best]);
            }
            (left.len(), chosen)
        };
        [0.0, 1.0 / 3.0, 2.0 / 3.0].map(run).into_iter().min_by_key(|(left, chosen)| (*left, chosen.len())).unwrap().1
    }

    fn bridge(&self, from: LatLon, to: LatLon, target: f64) -> Option<usize> {
        let mut at = from;
        (0..=20).find_map(|sites| {
            if self.margin(at, to, Role::Repeater) >= target {
                return Some(Some(sites));
            }
            let (ray, left) = Ray::between(at.unit_vector(), to.unit_vector());
            let near = |twelfths: u32| {
                let fits = |spot| self.margin(at, spot, Role::Repeater) >= target;
                self.highest(ray.at(Metres(left.0 * f64::from(twelfths) / 12.0)), (0.15 * left.0).min(15_000.0), fits)
            };
            let Some(next) = (1..=12).rev().find_map(near) else { return Some(None) };
            at = next;
            None
        })?
    }

    /// The fewest sites over all its margin targets, and from either end.
    fn connect(&self, [a, b]: [LatLon; 2]) -> Option<usize> {
        [12.0, 6.0, 0.0]
            .into_iter()
            .flat_map(|target| [self.bridge(a, b, target), self.bridge(b, a, target)])
            .flatten()
            .min()
    }
}

fn with_sites(plan: &Plan, sites: impl IntoIterator<Item = LatLon>) -> Plan {
    let mut plan = plan.clone();
    for site in sites {
        plan.add_node(Node::new(plan.unused_name("New"), Role::Repeater, Some(site)));
    }
    plan
}

fn ask(plan: &Plan, terrain: &Terrain, siting: Siting) -> (SiteReport, Plan) {
    let report = siting.answer(&network(plan, terrain), &Rules::default(), &context(2, &Progress::default())).unwrap();
    let mut plan = plan.clone();
    if let Some(proposal) = &report.options[0].proposal {
        proposal.apply(&mut plan, terrain).unwrap();
    }
    (report, plan)
}

/// The share of the land that has no two-way link, at the terrain's own 90 m.
fn uncovered(plan: &Plan, terrain: &Terrain, area: Area, side_km: f64) -> f64 {
    let cells = (side_km / 0.09) as usize;
    let progress = Progress::default();
    let raster = Raster::new(area, Projection::Geographic, cells, cells);
    let request = Request { layer: Layer::TwoWay, servers: Servers::All, sender: None, raster, messages: 0, seed: 0 };
    let map = Coverage::uncached()
        .map(&Subject::new(network(plan, terrain), Layer::TwoWay, &progress).unwrap(), None, &request, &progress)
        .unwrap();
    let heights = Sampler::new(terrain).raster(&raster);
    let is_land = |cell: usize| heights[cell].abs() >= 0.1;
    raster.square_km(|cell| is_land(cell) && map.values[cell] != 3.0) / raster.square_km(is_land)
}

fn empty_plan() -> Plan {
    let mut plan = Plan::default();
    plan.set("radio.preset", "us").unwrap();
    plan
}

#[test]
#[ignore = "needs the reference data"]
fn six_sites_leave_a_fifth_less_uncovered_than_the_baselines() {
    let terrain = terrain();
    let plan = empty_plan();
    let mut totals = [0.0; 2];
    for (name, lat, lon, side_km) in AREAS {
        let area = Area::at(LatLon { lat, lon }).grown(Metres::from_km(side_km / 2.0));
        let theirs = with_sites(&plan, Baseline { plan: &plan, terrain: &terrain }.cover(area, side_km, 6));
        let (report, ours) = ask(
            &plan,
            &terrain,
            Siting::Cover { target: Target::Area(Arc::new(Outline::of_area(area))), wanted: Wanted::Sites(6) },
        );
        let [theirs_left, ours_left] = [&theirs, &ours].map(|plan| uncovered(plan, &terrain, area, side_km));
        let [their_islands, our_islands] =
            [&theirs, &ours].map(|plan| Backbone::of(&network(plan, &terrain)).islands().len());
        let claimed = 1.0 - report.options[0].covered.unwrap();
        println!(
            "{name:22} {side_km} km: uncovered {:.1}% in {their_islands} islands against our {:.1}% (claimed {:.1}%), {:.0}% less",
            100.0 * theirs_left,
            100.0 * ours_left,
            100.0 * claimed,
            100.0 * (1.0 - ours_left / theirs_left)
        );
        assert!(
            our_islands == 1
                && ours.nodes().len() == 6
                && ours_left < theirs_left
                && (claimed - ours_left).abs() < 0.02,
            "{name}"
        );
        totals = [totals[0] + theirs_left * side_km * side_km, totals[1] + ours_left * side_km * side_km];
    }
    println!("In all, {:.1}% less.", 100.0 * (1.0 - totals[1] / totals[0]));
    assert!(totals[1] <= 0.8 * totals[0]);
}

#[test]
#[ignore = "needs the reference data"]
fn new_sites_join_the_real_mesh() {
    let terrain = terrain();
    let plan = mesh(&["nodes"]);
    let area = Area::at(LatLon { lat: 37.35, lon: -121.5 }).grown(Metres::from_km(25.0));
    let (report, after) = ask(
        &plan,
        &terrain,
        Siting::Cover { target: Target::Area(Arc::new(Outline::of_area(area))), wanted: Wanted::Sites(6) },
    );
    let main_island = Backbone::of(&network(&after, &terrain)).islands().remove(0);
    assert!((plan.nodes().len()..plan.nodes().len() + 6).all(|site| main_island.contains(&site)));
    assert!(report.options.iter().all(|option| option.delivery.is_some()));
}

#[test]
#[ignore = "needs the reference data"]
fn a_connection_never_takes_more_sites_than_the_baselines() {
    let terrain = terrain();
    for (name, [a, b, c, d]) in PAIRS {
        let ends = [LatLon { lat: a, lon: b }, LatLon { lat: c, lon: d }];
        let mut plan = with_sites(&empty_plan(), ends);
        let theirs = Baseline { plan: &plan, terrain: &terrain }.connect(ends);
        let ours = ["200", "35"].map(|longest_km| {
            plan.set("links.max_range_km", longest_km).unwrap();
            let (report, after) = ask(&plan, &terrain, Siting::Connect { ends: None, needs_two_routes: false });
            assert_eq!(
                (Backbone::of(&network(&after, &terrain)).islands().len(), report.options.len()),
                (1, 3),
                "{name}"
            );
            report.options[0].sites.len()
        });
        println!(
            "{name:30} {:3.0} km: {theirs:?} sites against our {}, or {} with its hops of 35 km",
            ends[0].distance_to(ends[1]).km(),
            ours[0],
            ours[1]
        );
        assert!(ours.iter().all(|&ours| ours <= theirs.unwrap_or(usize::MAX)), "{name}");
    }
}
