//! The random models of movement, in metres east and north inside a box whose sides turn nodes back.
//!
//! They ignore the ground: a node crosses lakes and cliffs. Each draw is keyed by the node and the leg, so a
//! longer trial only extends a path.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::keyed::Key;
use crate::plan::{Movement, NodeSettings};

/// A point is given in metres east and north of the corner of the area in which nodes roam.
pub type Point = [f64; 2];

/// A pedestrian stops at most this often.
const MAX_STOPS: u32 = 10;

/// This generates one node's random path from its mobility settings.
pub struct RandomMobility<'a> {
    pub settings: &'a NodeSettings,
    pub key: Key,
    /// The box's far corner. Its near one is at zero.
    pub size: Point,
    pub decision_s: f64,
}

impl RandomMobility<'_> {
    /// Times and places, between which the node moves evenly. It never ends.
    pub fn legs(&self, start: Point) -> impl Iterator<Item = (f64, Point)> {
        let mut state = MobilityState {
            at: start,
            heading: TAU * self.key.uniform(),
            speed: self.draw_speed(self.key.with(u64::MAX)),
            stops: 0,
        };
        let mut seconds = 0.0;
        let legs = (0..).map(move |leg| {
            seconds += self.advance(&mut state, leg);
            (seconds, state.at)
        });
        std::iter::once((0.0, start)).chain(legs)
    }

    fn draw_speed(&self, key: Key) -> f64 {
        let fastest = self.settings.speed_mps;
        let slowest = self.settings.min_speed_mps.min(fastest);
        slowest + (fastest - slowest) * key.uniform()
    }

    /// Takes one leg, and says how long it lasts.
    fn advance(&self, state: &mut MobilityState, leg: u64) -> f64 {
        let settings = self.settings;
        let key = self.key.with(leg);
        match settings.movement {
            Movement::Walk => {
                state.heading = TAU * key.uniform();
                state.speed = settings.speed_mps;
            }
            Movement::Pedestrian if state.stops < MAX_STOPS && key.uniform() < settings.stop_chance => {
                state.heading += FRAC_PI_2 * key.with(0).below(4) as f64;
                state.speed = self.draw_speed(key.with(1));
                state.stops += 1;
                return settings.pause_s;
            }
            Movement::Pedestrian => {}
            _ if leg.is_multiple_of(2) => return settings.pause_s,
            _ => {
                let from = state.at;
                state.at = [0, 1].map(|axis| self.size[axis] * key.with(axis as u64).uniform());
                let distance = libm::hypot(state.at[0] - from[0], state.at[1] - from[1]);
                return (distance / settings.speed_mps).max(self.decision_s);
            }
        }
        state.stride(self.decision_s, self.size);
        self.decision_s
    }
}

/// Where a moving node is, and how it is moving.
struct MobilityState {
    at: Point,
    /// In radians, anticlockwise from east.
    heading: f64,
    speed: f64,
    stops: u32,
}

impl MobilityState {
    fn stride(&mut self, seconds: f64, size: Point) {
        let mut direction = [libm::cos(self.heading), libm::sin(self.heading)];
        for axis in 0..2 {
            let side = size[axis].max(f64::MIN_POSITIVE);
            let unfolded = (self.at[axis] + direction[axis] * self.speed * seconds).rem_euclid(2.0 * side);
            if unfolded > side {
                direction[axis] = -direction[axis];
            }
            self.at[axis] = unfolded.min(2.0 * side - unfolded);
        }
        self.heading = libm::atan2(direction[1], direction[0]);
    }
}
