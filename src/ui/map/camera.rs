//! Where the map looks: fitting an area between the things that float over it, and the pace of the wheel.

use egui::{InputState, Rect, Vec2, pos2};
use walkers::{MapMemory, lat_lon};

use super::clusters::UNCLUSTERED_ZOOM;
use super::legend;
use super::viewport::world_size;
use crate::geo::{Area, LatLon, Projection};
use crate::ui::model::map::Pose;

const ZOOMS: [f64; 2] = [2.0, 19.0];
/// What a fitted area keeps clear: the tools to the left, the scale below, and a name to the right.
const TOP: f32 = 30.0;
const BOTTOM: f32 = 44.0;
const LEFT: f32 = 80.0;
const RIGHT: f32 = 60.0;
/// The map widget's own, which suits a pinch.
const ZOOM_SPEED: f64 = 2.0;

/// An area to show.
#[derive(Clone, Copy)]
pub struct Framing {
    pub area: Area,
    /// The ground that the view must stay within, even if it then shows only the middle of the area.
    pub within: Option<Area>,
    /// How much of the foot of the map a card covers, in points.
    pub covered: f32,
}

/// The map's centre and zoom, and the area that it was last fitted to.
#[derive(Default)]
pub struct Camera {
    pub memory: MapMemory,
    /// The area that was fitted last, to a map of this size, and the pose that this gave.
    fitted: Option<(Framing, Vec2, Option<Pose>)>,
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
    pub fn follow(&mut self, destination: Option<Framing>, size: Vec2) {
        let resized = self.fitted.filter(|fitted| fitted.1 != size && fitted.2 == self.pose());
        if let Some(framing) = destination.or(resized.map(|fitted| fitted.0)) {
            let pose = fit(framing.area, size, framing.covered);
            self.set_pose(framing.within.map_or(pose, |ground| keep_within(pose, ground, size)));
            self.fitted = Some((framing, size, self.pose()));
        }
        let _ = self.memory.set_zoom(self.memory.zoom().clamp(ZOOMS[0], ZOOMS[1]));
    }

    /// Goes to the ground of a cluster, and always closer in, so that it comes apart.
    pub fn open_cluster(&mut self, area: Area, size: Vec2) {
        let (_, zoom) = fit(area, size, 0.0);
        let now = self.memory.zoom();
        self.set_pose((area.centre(), zoom.clamp(now + 1.0, now + 3.0)));
    }
}

fn northings(area: Area) -> [f64; 2] {
    [area.north, area.south].map(|lat| Projection::WebMercator.northing(lat))
}

/// The zooms at which `area` is as wide as `size`, and as high.
fn zooms_for(area: Area, size: Vec2) -> [f64; 2] {
    let [north, south] = northings(area);
    let points_a_degree = [f64::from(size.x) / (area.east - area.west), f64::from(size.y) / (north - south)];
    points_a_degree.map(|points| (points * 360.0 / world_size(0.0)).log2())
}

fn degrees(points: f32, zoom: f64) -> f64 {
    f64::from(points) * 360.0 / world_size(zoom)
}

/// The area goes beside the legend or below it, whichever shows it larger.
fn fit(area: Area, size: Vec2, covered: f32) -> Pose {
    let whole = Rect::from_min_max(pos2(LEFT, TOP), pos2(size.x - RIGHT, size.y - BOTTOM.max(covered + TOP)));
    let beside = whole.with_max_x(size.x - legend::ROOM.x);
    let below = whole.with_min_y(legend::ROOM.y);
    let zoom_in = |free: Rect| {
        let [wide, high] = zooms_for(area, free.size().max(size / 3.0));
        wide.min(high).clamp(ZOOMS[0], UNCLUSTERED_ZOOM)
    };
    let free = if zoom_in(beside) > zoom_in(below) { beside } else { below };
    let zoom = zoom_in(free);
    let offset = free.center().to_vec2() - size / 2.0;
    let [north, south] = northings(area);
    let lat = Projection::WebMercator.latitude(north.midpoint(south) + degrees(offset.y, zoom));
    (LatLon { lat, lon: area.centre().lon - degrees(offset.x, zoom) }, zoom)
}

fn keep_within((centre, zoom): Pose, ground: Area, size: Vec2) -> Pose {
    // The outermost samples of the ground have no neighbours to blend with.
    let size = size + Vec2::splat(8.0);
    let zoom = zooms_for(ground, size).into_iter().fold(zoom, f64::max);
    let [across, down] = [size.x, size.y].map(|points| degrees(points / 2.0, zoom));
    let [north, south] = northings(ground);
    let northing = Projection::WebMercator.northing(centre.lat).max(south + down).min(north - down);
    let lon = centre.lon.max(ground.west + across).min(ground.east - across);
    (LatLon { lat: Projection::WebMercator.latitude(northing), lon }, zoom)
}

/// The map widget multiplies the wheel's turn by the length of the frame, so slow frames would overshoot. This undoes that.
pub fn zoom_speed(input: &InputState) -> f64 {
    let usual = input.predicted_dt;
    let stretch = if input.zoom_delta() == 1.0 { input.stable_dt.clamp(0.5 * usual, 2.0 * usual) * 60.0 } else { 1.0 };
    ZOOM_SPEED / f64::from(stretch)
}
