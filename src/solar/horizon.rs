//! How high the ground stands in each direction. Trees and buildings are not in the terrain.

use libm::{atan, sincos};

use crate::geo::{LatLon, Ray};
use crate::propagation::EFFECTIVE_EARTH_RADIUS;
use crate::terrain::{Sampler, Terrain};
use crate::units::Metres;

const DIRECTIONS: usize = 120;

/// The skyline round a point: its angle in degrees above level, never negative, at even steps clockwise from north.
#[derive(Clone, Debug, PartialEq)]
pub struct Horizon([f64; DIRECTIONS]);

impl Horizon {
    pub const LEVEL: Self = Self([0.0; DIRECTIONS]);
    pub(crate) const RANGE: Metres = Metres::from_km(15.0);

    /// From `height` above the ground. It reaches as far as the terrain does; `None` if there is none at `position`.
    pub fn seen_from(terrain: &Terrain, position: LatLon, height: Metres) -> Option<Self> {
        let eye = terrain.height_at(position)? + height;
        let step = terrain.step_at(position);
        let mut sampler = Sampler::new(terrain);
        let mut ground = Vec::new();
        Some(Self(std::array::from_fn(|direction| {
            let (east, north) = sincos(azimuth_of(direction).to_radians());
            ground.clear();
            sampler.along(
                position,
                &Ray::heading(position, east, north),
                step,
                step,
                (Self::RANGE.0 / step.0) as usize,
                &mut ground,
            );
            let slope = |(&ground, steps): (&f32, u32)| {
                let distance = step.0 * f64::from(steps);
                (f64::from(ground) - eye.0) / distance - distance / (2.0 * EFFECTIVE_EARTH_RADIUS.0)
            };
            atan(ground.iter().zip(1..).map(slope).fold(0.0, f64::max)).to_degrees()
        })))
    }

    pub fn towards(&self, azimuth: f64) -> f64 {
        let place = azimuth / azimuth_of(1);
        let [before, after] = [0, 1].map(|next| self.0[(place as usize + next) % DIRECTIONS]);
        before + (after - before) * place.fract()
    }

    /// Azimuth and elevation.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.0.iter().enumerate().map(|(direction, &elevation)| (azimuth_of(direction), elevation))
    }
}

fn azimuth_of(direction: usize) -> f64 {
    360.0 * direction as f64 / DIRECTIONS as f64
}
