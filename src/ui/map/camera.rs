//! Where the map looks: fitting an area between the things that float over it, and the pace of the wheel.

use egui::{InputState, Rect, Vec2, pos2};
use walkers::{MapMemory, lat_lon};

use super::legend;
use crate::geo::{Area, LatLon, Projection, TileId};
use crate::ui::model::map::Pose;

const ZOOMS: [f64; 2] = [2.0, 19.0];
const MAX_FIT_ZOOM: f64 = 15.0;
/// What a fitted area keeps clear: the toolbar above, the scale below, and a name to the right.
const TOP: f32 = 62.0;
const BOTTOM: f32 = 34.0;
const LEFT: f32 = 30.0;
const RIGHT: f32 = 80.0;
/// The map widget's own, which suits a pinch.
const ZOOM_SPEED: f64 = 2.0;

/// The map's centre and zoom, and the area that it was last fitted to.
#[derive(Default)]
pub struct Camera {
    pub memory: MapMemory,
    /// The area that was fitted last, to a map of this size, and the pose that this gave.
    fitted: Option<(Area, Vec2, Option<Pose>)>,
}

impl Camera {
    pub fn pose(&self) -> Option<Pose> {
        self.memory.detached().map(|centre| (LatLon { lat: centre.y(), lon: centre.x() }.tidied(), self.memory.zoom()))
    }

    pub fn set_pose(&mut self, (centre, zoom): Pose) {
        self.memory.center_at(lat_lon(centre.lat, centre.lon));
        // It refuses only a zoom that is no number.
        let _ = self.memory.set_zoom(zoom.clamp(ZOOMS[0], ZOOMS[1]));
    }

    /// Call it every frame. Until the user moves the map, a fitted area stays fitted as panels take or give up room.
    pub fn follow(&mut self, destination: Option<Area>, size: Vec2) {
        let resized = self.fitted.filter(|fitted| fitted.1 != size && fitted.2 == self.pose());
        if let Some(area) = destination.or(resized.map(|fitted| fitted.0)) {
            self.set_pose(fit(area, size));
            self.fitted = Some((area, size, self.pose()));
        }
        let _ = self.memory.set_zoom(self.memory.zoom().clamp(ZOOMS[0], ZOOMS[1]));
    }
}

fn fit(area: Area, size: Vec2) -> Pose {
    let left = LEFT + if legend::fits(size) { legend::WIDTH + 16.0 } else { 0.0 };
    let free = Rect::from_min_max(pos2(left, TOP), pos2(size.x - RIGHT, size.y - BOTTOM));
    let room = free.size().max(size / 3.0);
    let offset = free.center().to_vec2() - size / 2.0;
    let [north, south] = [area.north, area.south].map(|lat| Projection::WebMercator.northing(lat.clamp(-85.0, 85.0)));
    let points_a_degree = (f64::from(room.x) / (area.east - area.west)).min(f64::from(room.y) / (north - south));
    let zoom = (points_a_degree * 360.0 / TileId::SIZE as f64).log2().clamp(ZOOMS[0], MAX_FIT_ZOOM);
    let degrees = |points: f32| f64::from(points) * 360.0 / (TileId::SIZE as f64 * zoom.exp2());
    let lat = Projection::WebMercator.latitude(north.midpoint(south) + degrees(offset.y));
    (LatLon { lat, lon: area.centre().lon - degrees(offset.x) }, zoom)
}

/// The map widget multiplies the wheel's turn by the length of the frame, so slow frames would overshoot. This undoes that.
pub fn zoom_speed(input: &InputState) -> f64 {
    let usual = input.predicted_dt;
    let stretch = if input.zoom_delta() == 1.0 { input.stable_dt.clamp(0.5 * usual, 2.0 * usual) * 60.0 } else { 1.0 };
    ZOOM_SPEED / f64::from(stretch)
}
