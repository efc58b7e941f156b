//! The random models of movement, in metres east and north inside a box whose sides turn nodes back.
//!
//! They ignore the ground: a walker crosses lakes and cliffs. Each draw is keyed by the node and the leg, so a
//! longer trial only extends a path.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::keyed::Key;
use crate::plan::{Movement, NodeSettings};

pub type Point = [f64; 2];

/// A pedestrian stops at most this often.
const MAX_STOPS: u32 = 10;

pub struct Roam<'a> {
    pub settings: &'a NodeSettings,
    pub key: Key,
    /// The box's far corner. Its near one is at zero.
    pub size: Point,
    pub decision_s: f64,
}

impl Roam<'_> {
    /// Times and places, between which the node moves evenly. It never ends.
    pub fn legs(&self, start: Point) -> impl Iterator<Item = (f64, Point)> {
        let mut walker = Walker {
            at: start,
            heading: TAU * self.key.uniform(),
            speed: self.pace(self.key.with(u64::MAX)),
            stops: 0,
        };
        let mut seconds = 0.0;
        let legs = (0..).map(move |leg| {
            seconds += self.advance(&mut walker, leg);
            (seconds, walker.at)
        });
        std::iter::once((0.0, start)).chain(legs)
    }

    fn pace(&self, key: Key) -> f64 {
        let fastest = self.settings.speed_mps;
        let slowest = self.settings.min_speed_mps.min(fastest);
        slowest + (fastest - slowest) * key.uniform()
    }

    /// Takes one leg, and says how long it lasts.
    fn advance(&self, walker: &mut Walker, leg: u64) -> f64 {
        let settings = self.settings;
        let key = self.key.with(leg);
        match settings.movement {
            Movement::Walk => {
                walker.heading = TAU * key.uniform();
                walker.speed = settings.speed_mps;
            }
            Movement::Pedestrian if walker.stops < MAX_STOPS && key.uniform() < settings.stop_chance => {
                walker.heading += FRAC_PI_2 * key.with(0).below(4) as f64;
                walker.speed = self.pace(key.with(1));
                walker.stops += 1;
                return settings.pause_s;
            }
            Movement::Pedestrian => {}
            _ if leg.is_multiple_of(2) => return settings.pause_s,
            _ => {
                let from = std::mem::replace(
                    &mut walker.at,
                    [0, 1].map(|axis| self.size[axis] * key.with(axis as u64).uniform()),
                );
                return (libm::hypot(walker.at[0] - from[0], walker.at[1] - from[1]) / settings.speed_mps)
                    .max(self.decision_s);
            }
        }
        walker.stride(self.decision_s, self.size);
        self.decision_s
    }
}

struct Walker {
    at: Point,
    /// In radians, anticlockwise from east.
    heading: f64,
    speed: f64,
    stops: u32,
}

impl Walker {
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
