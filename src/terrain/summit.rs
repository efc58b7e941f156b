//! The highest ground near a point.

use super::{GroundCells, Terrain};
use crate::geo::{Area, LatLon, Projection, Raster};
use crate::units::Metres;

/// Cells to a side of the square that is searched. It is odd, so that one lies on the point itself.
const SIDE: usize = 101;
/// A smaller rise is within the rounding of most elevation files.
const MIN_RISE_M: f32 = 1.0;

/// The outcome of a search for high ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HighGround {
    /// The point itself has no terrain, so nothing can be said to be higher.
    Unknown,
    /// No known land nearby is higher.
    Here,
    At {
        position: LatLon,
        rise: Metres,
    },
}

impl Terrain {
    /// Looks at the known land within `radius` of `point`. Of places that are equally high, the nearest wins.
    pub fn highest_near(&self, point: LatLon, radius: Metres) -> HighGround {
        let Some(start) = self.height_at(point) else { return HighGround::Unknown };
        let raster = Raster::new(Area::at(point).grown(radius), Projection::Geographic, SIDE, SIDE);
        let GroundCells { heights, is_water } = self.ground_over(&raster);
        let distance = |cell: usize| point.distance_to(raster.centre_of(cell)).0;
        let highest = (0..raster.cell_count())
            .filter(|&cell| {
                heights[cell] >= start.0 as f32 + MIN_RISE_M && !is_water[cell] && distance(cell) <= radius.0
            })
            .max_by(|&a, &b| heights[a].total_cmp(&heights[b]).then_with(|| distance(b).total_cmp(&distance(a))));
        highest.map_or(HighGround::Here, |cell| HighGround::At {
            position: raster.centre_of(cell).tidied(),
            rise: Metres(f64::from(heights[cell]) - start.0),
        })
    }
}
