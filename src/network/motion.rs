//! Where each node is at any time, and the network as it then stands.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::random_mobility::{Point, RandomMobility};
use super::{Network, Station};
use crate::error::{Error, Result};
use crate::geo::{Area, EARTH_RADIUS, LatLon, wrap_degrees};
use crate::keyed::{Key, Purpose};
use crate::plan::{LinkSource, Movement, NodeKey, NodeSettings, Plan, TrackPoint, Value};
use crate::progress::Progress;
use crate::units::Metres;

/// Nodes go on moving for this long after the measured span, while its traffic settles.
const OVERRUN_S: f64 = 60.0;
const MAX_LEGS: usize = 5_000_000;
/// The highest antenna that a node's settings allow.
const MAX_HEIGHT_M: f64 = 3000.0;

/// A place is where a moving node is at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub position: LatLon,
    /// Added to the antenna's height.
    pub raised: Metres,
}

/// An itinerary is the list of timed points that one moving node passes.
#[derive(Clone, Debug, PartialEq)]
pub struct Itinerary {
    /// Never empty, and in order of time.
    pub points: Vec<TrackPoint>,
    pub is_smooth: bool,
}

impl Itinerary {
    pub fn at(&self, seconds: f64) -> Place {
        let reached = self.points.partition_point(|point| point.0 <= seconds);
        let last = self.points[reached.saturating_sub(1)];
        let Some(&next) = self.points.get(reached).filter(|_| self.is_smooth && reached > 0) else {
            return Place { position: last.position(), raised: Metres(last.3) };
        };
        let TrackPoint(last_s, last_lat, last_lon, last_raised) = last;
        let TrackPoint(next_s, next_lat, next_lon, next_raised) = next;
        let share = (seconds - last_s) / (next_s - last_s);
        let position = LatLon {
            lat: last_lat + (next_lat - last_lat) * share,
            lon: wrap_degrees(last_lon + wrap_degrees(next_lon - last_lon) * share),
        };
        Place { position, raised: Metres(last_raised + (next_raised - last_raised) * share) }
    }
}

/// This holds the itineraries of a plan's moving nodes, by node index. They are the same in every trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motion {
    pub itineraries: BTreeMap<usize, Itinerary>,
    /// Nothing moves after this many seconds from the start of the measured span.
    pub until_s: f64,
}

/// Metres east and north of an area's south-west corner, to the scale of its middle.
struct LocalPlane {
    area: Area,
    per_degree: Point,
}

impl LocalPlane {
    fn new(area: Area) -> Self {
        let north = EARTH_RADIUS.0.to_radians();
        Self { area, per_degree: [north * libm::cos(area.centre().lat.to_radians()), north] }
    }

    fn point(&self, position: LatLon) -> Point {
        let east = (position.lon - self.area.west + 1e-9).rem_euclid(360.0) - 1e-9;
        [east * self.per_degree[0], (position.lat - self.area.south) * self.per_degree[1]]
    }

    fn size(&self) -> Point {
        self.point(LatLon { lat: self.area.north, lon: self.area.east })
    }

    fn track_point(&self, seconds: f64, [east, north]: Point) -> TrackPoint {
        TrackPoint(
            seconds,
            self.area.south + north / self.per_degree[1],
            wrap_degrees(self.area.west + east / self.per_degree[0]),
            0.0,
        )
    }
}

impl Motion {
    pub fn of(plan: &Plan) -> Result<Self> {
        let mut motion = Self { itineraries: BTreeMap::new(), until_s: plan.trial.duration_s + OVERRUN_S };
        for (index, track) in plan.tracks.iter().filter_map(|track| Some((plan.index_of(track.node)?, track))) {
            let before = plan.nodes()[index].position.filter(|_| track.points[0].0 > 0.0);
            let points = before
                .map(|start| TrackPoint(0.0, start.lat, start.lon, 0.0))
                .into_iter()
                .chain(track.points.iter().copied());
            motion
                .itineraries
                .insert(index, Itinerary { points: points.collect(), is_smooth: plan.mobility.interpolate });
        }
        if let Some(area) = plan.roaming_area() {
            motion.add_random_movers(plan, &LocalPlane::new(area))?;
        }
        Ok(motion)
    }

    fn add_random_movers(&mut self, plan: &Plan, plane: &LocalPlane) -> Result<()> {
        // A lone node counts as a group of one. A group moves as its first member does, and keeps its shape.
        let mut groups = BTreeMap::<(bool, u32), (NodeSettings, Vec<(usize, Point)>)>::new();
        for (index, node) in plan.nodes().iter().enumerate().filter(|(index, _)| !self.itineraries.contains_key(index))
        {
            let settings = plan.settings_of(node);
            if let Some(position) = node.position.filter(|_| settings.movement != Movement::Still) {
                let group = if settings.movement == Movement::Group {
                    (true, settings.moving_group)
                } else {
                    (false, node.id.0)
                };
                let (_, members) = groups.entry(group).or_insert((settings, Vec::new()));
                members.push((index, plane.point(position)));
            }
        }
        let mut legs_left = MAX_LEGS;
        for ((is_group, id), (settings, members)) in groups {
            let extreme = |pick: fn(f64, f64) -> f64| {
                [0, 1].map(|axis| members.iter().map(|member| member.1[axis]).fold(members[0].1[axis], pick))
            };
            let near = extreme(f64::min);
            let far = extreme(f64::max);
            let mobility = RandomMobility {
                settings: &settings,
                key: Key::fixed(Purpose::Movement)
                    .with(plan.mobility.seed.into())
                    .with(is_group.into())
                    .with(id.into()),
                size: [0, 1].map(|axis| (plane.size()[axis] - far[axis] + near[axis]).max(0.0)),
                decision_s: plan.mobility.decision_s,
            };
            let mut last_s = 0.0;
            let legs = mobility.legs(near).take_while(|leg| std::mem::replace(&mut last_s, leg.0) <= self.until_s);
            let legs: Vec<_> = legs.take(legs_left + 1).collect();
            legs_left = legs_left.checked_sub(legs.len() * members.len()).ok_or_else(|| {
                Error::BadInput(format!("the nodes would make more than {MAX_LEGS} moves; shorten the duration or lengthen mobility.decision_s"))
            })?;
            for (index, start) in &members {
                let points = legs.iter().map(|&(seconds, at)| {
                    plane.track_point(seconds, [0, 1].map(|axis| at[axis] + start[axis] - near[axis]))
                });
                self.itineraries.insert(*index, Itinerary { points: points.collect(), is_smooth: true });
            }
        }
        Ok(())
    }

    /// Each moving node's index and place, at a time from the start of the measured span.
    pub fn places(&self, seconds: f64) -> impl Iterator<Item = (usize, Place)> {
        self.itineraries.iter().map(move |(&index, itinerary)| (index, itinerary.at(seconds.clamp(0.0, self.until_s))))
    }
}

impl Network {
    pub fn motion(&self) -> Result<&Motion> {
        self.motion.get_or_init(|| Motion::of(&self.plan)).as_ref().map_err(Error::clone)
    }

    /// Where a node is, and how it stands, at a time from the start of the measured span.
    pub(crate) fn station_at(&self, index: usize, seconds: f64) -> Station {
        let resolved = &self.nodes[index];
        let Ok(motion) = self.motion() else { return resolved.station };
        let Some(itinerary) = motion.itineraries.get(&index) else { return resolved.station };
        let place = itinerary.at(seconds.clamp(0.0, motion.until_s));
        let raised = NodeSettings { height_m: resolved.settings.height_m + place.raised, ..resolved.settings.clone() };
        self.station(&raised, Some(place.position))
    }

    pub(crate) fn moves(&self, index: usize) -> bool {
        self.motion().is_ok_and(|motion| motion.itineraries.contains_key(&index))
    }

    /// This network with some nodes elsewhere. What was observed of them says nothing of their new places,
    /// so their links are predicted. Paths that `previous` has already are reused.
    pub(crate) fn with_places(
        &self,
        previous: &Self,
        places: impl Iterator<Item = (usize, Place)>,
        progress: &Progress,
    ) -> Result<Self> {
        let mut plan = Plan::clone(&self.plan);
        let mut moved = Vec::new();
        for (index, place) in places {
            let resolved = &self.nodes[index];
            moved.push(resolved.node.id);
            plan.change_node(resolved.node.id, |node| {
                node.position = Some(place.position);
                if place.raised.0 > 0.0 {
                    let height = Value::Number((resolved.settings.height_m + place.raised).0.min(MAX_HEIGHT_M));
                    node.settings.set(NodeKey::Height, height).expect("a height in its range");
                }
            });
        }
        if plan.links.source == LinkSource::Observed {
            return Err(Error::BadInput(
                "moving nodes need predicted links: set links.source to blend or terrain".into(),
            ));
        }
        if !plan.observed_links.is_empty() {
            Arc::make_mut(&mut plan.observed_links)
                .retain(|link| !moved.contains(&link.from) && !moved.contains(&link.to));
        }
        progress.check()?;
        Self::to_depth(Some(previous), Arc::new(plan), &self.terrain, self.depth, &Progress::default())
    }
}
