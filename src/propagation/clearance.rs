//! The geometry of a path: what stands between two antennas once the earth's bulge is added.

use serde::Serialize;

use super::{EFFECTIVE_EARTH_RADIUS, wavelength};
use crate::terrain::Profile;
use crate::units::Metres;

/// This is one point along a path, with the heights of the ground and of the ray above sea level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ClearancePoint {
    pub distance_m: Metres,
    pub ground_m: Metres,
    pub bulge_m: Metres,
    pub ray_m: Metres,
    pub fresnel_radius_m: Metres,
}

impl ClearancePoint {
    /// How far the ray passes above the ground; negative where it is blocked.
    pub(crate) fn clearance(&self) -> Metres {
        self.ray_m - self.ground_m - self.bulge_m
    }

    /// The clearance in radii of the first Fresnel zone. From 0.6 up, the ground costs nothing.
    pub(crate) fn fresnel_share(&self) -> f64 {
        self.clearance().0 / self.fresnel_radius_m.0.max(1e-6)
    }
}

/// This is the clearance between the direct ray and the ground at each point of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Clearance {
    pub points: Vec<ClearancePoint>,
}

impl Clearance {
    pub fn new(profile: &Profile, heights: [Metres; 2], frequency_mhz: f64) -> Self {
        let last = profile.heights.len() - 1;
        let length = profile.length().0;
        let start = f64::from(profile.heights[0]) + heights[0].0;
        let end = f64::from(profile.heights[last]) + heights[1].0;
        let point = |(index, &ground): (usize, &f32)| {
            let share = index as f64 / last as f64;
            let product = share * (1.0 - share) * length;
            ClearancePoint {
                distance_m: Metres(share * length),
                ground_m: Metres(ground.into()),
                bulge_m: Metres(product * length / (2.0 * EFFECTIVE_EARTH_RADIUS.0)),
                ray_m: Metres(start + (end - start) * share),
                fresnel_radius_m: Metres((wavelength(frequency_mhz).0 * product).sqrt()),
            }
        };
        Self { points: profile.heights.iter().enumerate().map(point).collect() }
    }

    /// The point that reaches deepest into the Fresnel zone.
    pub fn obstruction(&self) -> ClearancePoint {
        let deepest = self.points.iter().min_by(|a, b| a.fresnel_share().total_cmp(&b.fresnel_share()));
        *deepest.expect("a profile has both its ends")
    }

    pub(crate) fn has_line_of_sight(&self) -> bool {
        self.obstruction().clearance().0 > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earth_bulges_between_two_masts_on_flat_ground() {
        let flat = Profile { step: Metres(100.0), heights: vec![0.0; 401] };
        let path = Clearance::new(&flat, [Metres(10.0); 2], 869.618);
        let worst = path.obstruction();
        assert!((worst.bulge_m.0 - 23.5).abs() < 0.05 && (worst.clearance().0 + 13.5).abs() < 0.05, "{worst:?}");
        assert!(!path.has_line_of_sight());
    }
}
