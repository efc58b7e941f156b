//! Where assumed people may be, in a plan that has no companions of its own.
//!
//! They are on land near the repeaters, and on built-up land where land cover tells which that is. The spots come
//! from a lattice that is fixed to the earth, so they depend neither on the order of the nodes nor on the seed,
//! and one more repeater leaves most of them as they were. Land counts by its area, not by how many live on it.

use std::f64::consts::PI;

use super::{Budget, Network, Station};
use crate::geo::{EARTH_RADIUS, LatLon, wrap_degrees};
use crate::keyed::{Key, Purpose};
use crate::meshcore::Role;
use crate::plan::{LinkSource, NodeId, Plan};
use crate::terrain::{Cover, Profile};
use crate::units::Metres;

/// "Near the mesh", unless a handheld on flat ground could not reach a repeater from so far.
pub const NEAR_THE_MESH: Metres = Metres::from_km(5.0);
const MAX_HALVINGS: i32 = 12;
const MAX_SPOTS: usize = 256;
/// The lattice has this many cells to the radius round a repeater, or fewer where that would give too many.
const CELLS_IN_RADIUS: f64 = 8.0;
const MAX_CANDIDATES: f64 = 60_000.0;
/// How likely a person is on other land, against built-up land. Land of unknown cover may be either.
const UNKNOWN_LAND: f64 = 0.3;
const UNBUILT_LAND: f64 = 0.002;

/// These are the places that assumed people are drawn from.
#[derive(Clone, Debug, PartialEq)]
pub enum Spots {
    /// In order of key, each within `radius` of a repeater.
    OnGround { spots: Vec<GroundSpot>, radius: Metres },
    /// Where no link can be predicted, or nodes move, each is beside one of these repeaters and hears it alone.
    BesideRepeaters(Vec<NodeId>),
}

/// A ground spot is a sampled position on land where an assumed person may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroundSpot {
    pub key: Key,
    pub position: LatLon,
    /// How much land it stands for.
    pub weight: f64,
}

/// Whether assumed people can be given links of their own.
pub(super) fn can_be_on_ground(plan: &Plan) -> bool {
    plan.links.source != LinkSource::Observed && !plan.has_motion()
}

impl Spots {
    pub(super) fn of(network: &Network) -> Self {
        let is_unknown = network.unknown_nodes();
        let is_host = |&index: &usize| network.nodes[index].node.role == Role::Repeater && !is_unknown[index];
        let hosts: Vec<usize> = (0..network.nodes.len()).filter(is_host).collect();
        if can_be_on_ground(&network.plan) {
            let on_terrain = hosts.iter().filter(|&&index| !network.is_off_terrain(index));
            let sites: Vec<LatLon> = on_terrain.filter_map(|&index| network.nodes[index].node.position).collect();
            let radius = radius(&network.plan);
            let spots = chosen(network, candidates(&sites, radius));
            if !spots.is_empty() {
                return Self::OnGround { spots, radius };
            }
        }
        Self::BesideRepeaters(hosts.into_iter().map(|index| network.nodes[index].node.id).collect())
    }
}

fn radius(plan: &Plan) -> Metres {
    let [repeater, handheld] =
        [Role::Repeater, Role::Companion].map(|role| Station::in_cover(plan, &plan.default_settings(role), None, true));
    let is_in_reach = |distance: &Metres| {
        const INTERVALS: usize = 64;
        let flat = Profile { step: Metres(distance.0 / INTERVALS as f64), heights: vec![0.0; INTERVALS + 1] };
        let loss = plan.links.model().loss_over(&flat, repeater.modem.frequency_mhz, [repeater.end(), handheld.end()]);
        *distance <= plan.links.max_range() && Budget::new(&handheld, &repeater, loss, &plan.links).over_floor().0 > 0.0
    };
    let halved = |times: i32| Metres(NEAR_THE_MESH.0 / 2_f64.powi(times));
    (0..MAX_HALVINGS).map(halved).find(is_in_reach).unwrap_or(halved(MAX_HALVINGS))
}

/// One point of each cell of the lattice, if it is within `radius` of one of `sites`.
fn candidates(sites: &[LatLon], radius: Metres) -> Vec<(Key, LatLon)> {
    let finest_count = sites.len() as f64 * PI * CELLS_IN_RADIUS * CELLS_IN_RADIUS;
    let doublings = (libm::log2(finest_count / MAX_CANDIDATES) / 2.0).ceil().max(0.0);
    let reach = (radius.0 / EARTH_RADIUS.0).to_degrees();
    let cell = reach / CELLS_IN_RADIUS * libm::exp2(doublings);
    let cells_round = |middle: f64, reach: f64, cell: f64| {
        ((middle - reach) / cell).floor() as i64..=((middle + reach) / cell).floor() as i64
    };
    let mut found = Vec::new();
    for site in sites {
        for row in cells_round(site.lat, reach, cell) {
            let narrowing = libm::cos(((row as f64 + 0.5) * cell).to_radians()).max(0.01);
            for column in cells_round(site.lon, reach / narrowing, cell / narrowing) {
                let key = Key::fixed(Purpose::Handheld).with(row as u64).with(column as u64);
                let lat = (row as f64 + key.with(0).uniform()) * cell;
                let lon = (column as f64 + key.with(1).uniform()) * cell / narrowing;
                let north = lat - site.lat;
                let east = (lon - site.lon) * narrowing;
                if north * north + east * east <= reach * reach && lat.abs() <= 90.0 {
                    found.push((key, LatLon { lat, lon: wrap_degrees(lon) }));
                }
            }
        }
    }
    found.sort_unstable_by_key(|(key, _)| *key);
    found.dedup_by_key(|(key, _)| *key);
    found
}

/// By priority sampling (Duffield, Lund and Thorup, 2007), which keeps each kind of land's share of the weight.
fn chosen(network: &Network, candidates: Vec<(Key, LatLon)>) -> Vec<GroundSpot> {
    let terrain = &network.terrain;
    let knows_ground = network.plan.links.needs_terrain();
    let weigh = |(key, position): (Key, LatLon)| {
        let weight = match terrain.cover().at(position).filter(|_| knows_ground) {
            Some(Cover::BuiltUp) => 1.0,
            Some(_) => UNBUILT_LAND,
            None => UNKNOWN_LAND,
        };
        (weight / key.with(2).uniform(), GroundSpot { key, position, weight })
    };
    let mut ranked: Vec<_> = candidates.into_iter().map(weigh).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let is_land = |position| !knows_ground || (terrain.height_at(position).is_some() && !terrain.is_water_at(position));
    let mut on_land = ranked.into_iter().filter(|(_, spot)| is_land(spot.position));
    let mut spots: Vec<GroundSpot> = on_land.by_ref().take(MAX_SPOTS).map(|(_, spot)| spot).collect();
    let threshold = on_land.next().map_or(0.0, |(priority, _)| priority);
    for spot in &mut spots {
        spot.weight = spot.weight.max(threshold);
        spot.position = spot.position.tidied();
    }
    spots.sort_unstable_by_key(|spot| spot.key);
    spots
}
