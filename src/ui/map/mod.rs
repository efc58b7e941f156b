//! The map: base tiles, the layer, links, markers, and what the pointer does to them.

mod base;
mod camera;
mod gestures;
mod legend;
mod lines;
mod markers;
mod overlays;
mod playback;
mod probes;
mod sites;
mod tile_store;
mod tracks;

use egui::{Color32, Context, DragPanButtons, Painter, Pos2, Rect, Response, TextureHandle, Ui, pos2};
use walkers::{Map, Projector, lat_lon};

use self::base::BaseTiles;
use self::camera::Camera;
use self::gestures::Gesture;
use self::markers::{Marker, NodeScale};
use crate::geo::{Area, LatLon};
use crate::ui::command::MapCommand;
use crate::ui::model::map::{Pose, Tool};
use crate::ui::state::State;
use crate::ui::view::View;

/// The view counts as changed only once it has been still for this many seconds.
const SETTLE_SECONDS: f64 = 0.12;

const DEFAULT_ZOOM: f64 = 3.0;

/// The map's camera, its tiles, and the gesture that is under way on it.
pub struct MapView {
    camera: Camera,
    tiles: BaseTiles,
    dashes: TextureHandle,
    gesture: Gesture,
    /// That of the state, when the tiles' source was last chosen.
    generation: u32,
    /// The view in the last frame, and since when it has been so.
    moving: Option<(Area, f64)>,
}

/// Between the ground and the screen.
#[derive(Clone, Copy)]
struct Viewport<'a> {
    projector: &'a Projector<'a>,
    rect: Rect,
}

impl Viewport<'_> {
    fn screen(&self, position: LatLon) -> Pos2 {
        self.projector.project(lat_lon(position.lat.clamp(-85.0, 85.0), position.lon)).to_pos2()
    }

    fn ground(&self, point: Pos2) -> LatLon {
        let position = self.projector.unproject(point.to_vec2());
        LatLon { lat: position.y().clamp(-85.0, 85.0), lon: position.x().clamp(-180.0, 180.0) }
    }

    fn area(&self) -> Area {
        let north_west = self.ground(self.rect.min);
        let south_east = self.ground(self.rect.max);
        Area { south: south_east.lat, west: north_west.lon, north: north_west.lat, east: south_east.lon }
    }
}

/// One frame of the map.
struct Scene<'a> {
    viewport: Viewport<'a>,
    painter: Painter,
    response: &'a Response,
    /// In the order of the plan's nodes; `None` for the unplaced.
    markers: Vec<Option<Marker>>,
}

impl MapView {
    pub fn new(context: &Context, state: &State, pose: Option<Pose>) -> Self {
        let mut camera = Camera::default();
        let _ = camera.memory.set_zoom(DEFAULT_ZOOM);
        if let Some(pose) = pose {
            camera.set_pose(pose);
        }
        Self {
            camera,
            tiles: BaseTiles::new(context, state),
            dashes: lines::dash_texture(context),
            gesture: Gesture::None,
            generation: state.map_generation,
            moving: None,
        }
    }

    pub fn pose(&self) -> Option<Pose> {
        self.camera.pose()
    }

    pub fn set_pose(&mut self, pose: Pose) {
        self.camera.set_pose(pose);
    }

    pub fn is_busy(&self) -> bool {
        self.moving.is_some() || self.tiles.is_busy()
    }

    pub fn last_error(&self) -> Option<String> {
        self.tiles.last_error()
    }

    pub fn show(&mut self, ui: &mut Ui, view: View<'_>, path_cursor: &mut Option<f64>) {
        if self.generation != view.map_generation {
            self.generation = view.map_generation;
            self.tiles.use_preferences(&view);
        }
        self.camera.follow(view.destination, ui.available_size());
        if view.destination.is_some() {
            view.send(MapCommand::Arrived);
        }
        let is_boxing = ui.input(|input| input.modifiers.shift)
            || matches!(self.gesture, Gesture::Box { .. })
            || matches!(view.tool, Tool::Region | Tool::Outline);
        let buttons = if is_boxing { DragPanButtons::MIDDLE } else { DragPanButtons::PRIMARY | DragPanButtons::MIDDLE };
        self.tiles.begin_frame(&view.terrain, ui.input(|input| input.time));
        let shown = self.tiles.shown();

        let map = Map::new(Some(&mut self.tiles), &mut self.camera.memory, lat_lon(30.0, 0.0))
            .zoom_with_ctrl(false)
            .zoom_speed(ui.input(camera::zoom_speed))
            .drag_pan_buttons(buttons);
        let drawn = map.show(ui, |ui, response, projector, _| {
            let viewport = Viewport { projector, rect: response.rect };
            let scale = NodeScale::new(view);
            let mut scene = Scene {
                viewport,
                painter: ui.painter_at(response.rect),
                response,
                markers: markers::locate(viewport, view),
            };
            // A loop may start on a marker without moving it.
            if view.tool != Tool::Outline {
                self.gesture.handle_markers(ui, &scene, view);
            }
            self.gesture.move_markers(&mut scene, view);
            if !sites::draw_ground(&scene, view) {
                draw_layer(&scene, view);
            }
            base::draw_places(&scene, &shown.borrow());
            tracks::draw(&scene, view);
            let played = view.shown_playback().map(|shown| playback::draw(&scene, shown, &self.dashes));
            let shows_links = played.is_none() && !lines::draw_answer(&scene, view, &self.dashes);
            let hovered_link = shows_links.then(|| lines::draw_links(&scene, view, &self.dashes)).flatten();
            lines::draw_tethers(&scene, view, &self.dashes);
            lines::draw_bridges(&scene, view);
            markers::draw(&scene, view, scale.as_ref());
            scene.painter.extend(played.unwrap_or_default());
            sites::show(ui, &scene, view, &self.dashes);
            probes::show(ui, &scene, view, &self.dashes, path_cursor);
            self.gesture.handle_ground(ui, &scene, view, hovered_link);
            let pointer = response
                .contains_pointer()
                .then(|| ui.input(|input| input.pointer.latest_pos()))
                .flatten()
                .map(|point| viewport.ground(point));
            legend::show(ui, viewport.rect, view, scale.as_ref(), pointer);
            (
                viewport.area(),
                pointer,
                projector.scale_pixel_per_meter(projector.unproject(viewport.rect.center().to_vec2())),
            )
        });
        self.tiles.end_frame();
        let (area, pointer, pixels_per_metre) = drawn.inner;
        let rect = drawn.response.rect;
        drawn.response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Map"));
        overlays::toolbar(ui, rect, view, &mut self.camera.memory);
        overlays::footer(ui, rect, view, pointer, pixels_per_metre, &self.tiles.credits(&view));

        self.note_view(ui, view, area, rect);
    }

    fn note_view(&mut self, ui: &Ui, view: View<'_>, area: Area, rect: Rect) {
        let now = ui.input(|input| input.time);
        if view.map_view.is_some_and(|(settled, _)| settled == area)
            || area.north <= area.south
            || area.east <= area.west
        {
            self.moving = None;
            return;
        }
        let (_, since) = *self.moving.insert(self.moving.filter(|moving| moving.0 == area).unwrap_or((area, now)));
        if now - since >= SETTLE_SECONDS {
            view.send(MapCommand::Settled(area, [rect.width() as usize, rect.height() as usize]));
        }
        ui.ctx().request_repaint_after_secs(SETTLE_SECONDS as f32);
    }
}

fn draw_layer(scene: &Scene<'_>, view: View<'_>) {
    let Some(Ok((layer, texture))) = &view.results.layer else { return };
    let area = layer.map.raster.area;
    let rect = Rect::from_min_max(scene.viewport.screen(area.north_west()), scene.viewport.screen(area.south_east()));
    // Dimmed only a little when stale, since during a drag it is always a step behind.
    let opacity = view.layers.opacity
        * if view.shows_own_lines() { 0.35 } else { 1.0 }
        * if view.is_current(&layer.map.network) { 1.0 } else { 0.8 };
    scene.painter.image(
        texture.id(),
        rect,
        Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
        Color32::WHITE.gamma_multiply(opacity),
    );
}
