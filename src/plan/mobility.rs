//! How nodes move. Times count from the start of the measured span, before which everyone stands still.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fields::{Kind, section};
use super::{MAX_SECONDS, Node, NodeId, NodeKey, Plan, RuleError};
use crate::choice::choice;
use crate::geo::{Area, LatLon};
use crate::units::Metres;

pub const MAX_TRACK_POINTS: usize = 1_000_000;

choice! {
    /// The mobility model of a node that has no track.
    pub enum Movement {
        Still = ("still", "Stays put"),
        Walk = ("random-walk", "Random walk"),
        Waypoint = ("random-waypoint", "Random waypoint"),
        Group = ("group", "With its group"),
        Pedestrian = ("pedestrian", "Pedestrian"),
    }
}

impl Movement {
    /// Whether a node's setting has any effect on it.
    pub(super) fn uses(self, key: NodeKey) -> bool {
        match key {
            NodeKey::Speed => self != Self::Still,
            NodeKey::MinSpeed | NodeKey::StopChance => self == Self::Pedestrian,
            NodeKey::Pause => matches!(self, Self::Waypoint | Self::Group | Self::Pedestrian),
            NodeKey::MovingGroup => self == Self::Group,
            _ => true,
        }
    }
}

section! {
    /// What moving nodes have in common.
    Mobility by MobilityKey {
        Seed seed: u32 = 1, Kind::whole(0, u32::MAX, ""), "Movement seed", "Nodes move the same way in every trial. Another number gives other paths.";
        Margin margin_m: Metres = Metres(100.0), Kind::number(0.0, 100_000.0, "m"), "Room to roam", "Random movement stays within this distance of the box round the plan's nodes.";
        Decision decision_s: f64 = 1.0, Kind::number(0.1, 3600.0, "s"), "Decision interval", "How often a random walk turns, and a pedestrian may stop.";
        Step step_s: Option<f64> = None, Kind::number(0.01, MAX_SECONDS, "s").or_unset("automatic"), "Link update", "How often links are worked out afresh. Automatic is each second, or less often in a long or large trial.";
        Interpolate interpolate: bool = false, Kind::Flag, "Interpolate tracks", "Nodes glide between the points of their tracks. Off, they jump.";
    }
}

/// One point of a track: seconds, latitude, longitude, and the metres by which the antenna is raised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackPoint(pub f64, pub f64, pub f64, pub f64);

impl TrackPoint {
    pub fn position(&self) -> LatLon {
        LatLon { lat: self.1, lon: self.2 }
    }

    pub fn check(&self) -> Result<(), RuleError> {
        let Self(seconds, lat, lon, raised) = *self;
        if !(0.0..=MAX_SECONDS).contains(&seconds) {
            return Err(format!("a time must be from 0 to {MAX_SECONDS} s, not {seconds}").into());
        }
        if !(0.0..=3000.0).contains(&raised) {
            return Err(format!("a height must be from 0 to 3000 m, not {raised}").into());
        }
        LatLon::new(lat, lon)?;
        Ok(())
    }
}

/// The timed points that one node moves through. It overrides the node's `movement`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Track {
    pub node: NodeId,
    pub points: Vec<TrackPoint>,
}

impl Track {
    pub fn check(&self) -> Result<(), RuleError> {
        if !(1..=MAX_TRACK_POINTS).contains(&self.points.len()) {
            return Err(format!("a track has from 1 to {MAX_TRACK_POINTS} points").into());
        }
        self.points.iter().try_for_each(TrackPoint::check)?;
        if self.points.is_sorted_by(|a, b| a.0 < b.0) { Ok(()) } else { Err("a track's times must increase".into()) }
    }
}

impl Plan {
    pub fn track_of(&self, node: NodeId) -> Option<&Track> {
        self.tracks.iter().find(|track| track.node == node)
    }

    /// Replaces any track that the node had. A node with no position is put at the track's start.
    pub fn set_track(&mut self, track: Track) {
        let start = track.points.first().map(TrackPoint::position);
        self.change_node(track.node, |node| node.position = node.position.or(start));
        self.remove_track(track.node);
        Arc::make_mut(&mut self.tracks).push(track);
    }

    pub(crate) fn remove_track(&mut self, node: NodeId) {
        Arc::make_mut(&mut self.tracks).retain(|track| track.node != node);
    }

    pub(crate) fn roams(&self, node: &Node) -> bool {
        let is_given = self.layers(node).any(|(_, layer)| layer.get(NodeKey::Movement).is_some());
        is_given && node.position.is_some() && self.settings_of(node).movement != Movement::Still
    }

    pub(crate) fn has_motion(&self) -> bool {
        !self.tracks.is_empty() || self.nodes().iter().any(|node| self.roams(node))
    }

    /// Where random movement takes place; `None` if no node moves at random.
    pub fn roaming_area(&self) -> Option<Area> {
        self.nodes().iter().find(|node| self.roams(node))?;
        Some(Area::around(self.positions())?.grown(self.mobility.margin_m))
    }

    /// Places that outline where moving nodes go.
    pub(crate) fn visited(&self) -> impl Iterator<Item = LatLon> {
        const ACROSS: u32 = 8;
        let grid = self.roaming_area().into_iter().flat_map(|area| {
            let between = |from: f64, to: f64, step: u32| from + (to - from) * f64::from(step) / f64::from(ACROSS - 1);
            (0..ACROSS * ACROSS).map(move |cell| LatLon {
                lat: between(area.south, area.north, cell / ACROSS),
                lon: between(area.west, area.east, cell % ACROSS),
            })
        });
        self.tracks.iter().flat_map(|track| &track.points).map(TrackPoint::position).chain(grid)
    }
}
