//! The map: base tiles, the layer, links, markers, and what the pointer does to them.

mod base;
mod camera;
mod gestures;
mod ghosts;
mod legend;
mod lines;
mod markers;
mod overlays;
mod playback;
mod probes;
mod tile_store;
mod tracks;

use egui::{Color32, Context, DragPanButtons, Painter, Pos2, Rect, Response, TextureHandle, Ui, pos2};
use walkers::{Map, Projector, lat_lon};

use self::base::BaseTiles;
use self::camera::Camera;
use self::gestures::Gesture;
use self::markers::{Marker, NodeScale};
pub use self::overlays::notices;
use super::state::{State, Tool};
use crate::geo::{Area, LatLon};

/// The view counts as changed only once it has been still for this many seconds.
const SETTLING: f64 = 0.12;

pub struct MapView {
    pub(super) camera: Camera,
    tiles: BaseTiles,
    dashes: TextureHandle,
    gesture: Gesture,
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
    pub fn new(context: &Context, state: &State) -> Self {
        let mut camera = Camera::default();
        let _ = camera.memory.set_zoom(3.0);
        Self {
            camera,
            tiles: BaseTiles::new(context, state),
            dashes: lines::dash_texture(context),
            gesture: Gesture::None,
            moving: None,
        }
    }

    pub fn use_preferences(&mut self, state: &State) {
        self.tiles.use_preferences(state);
    }

    pub fn is_busy(&self) -> bool {
        self.moving.is_some() || self.tiles.is_busy()
    }

    pub fn trouble(&self) -> Option<String> {
        self.tiles.trouble()
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        self.camera.follow(state.destination.take(), ui.available_size());
        let is_boxing = ui.input(|input| input.modifiers.shift)
            || matches!(self.gesture, Gesture::Box { .. })
            || matches!(state.tool, Tool::Region | Tool::Outline);
        let buttons = if is_boxing { DragPanButtons::MIDDLE } else { DragPanButtons::PRIMARY | DragPanButtons::MIDDLE };
        self.tiles.begin_frame(&state.terrain, ui.input(|input| input.time));
        let shown = self.tiles.shown();

        let map = Map::new(Some(&mut self.tiles), &mut self.camera.memory, lat_lon(30.0, 0.0))
            .zoom_with_ctrl(false)
            .zoom_speed(ui.input(camera::zoom_speed))
            .drag_pan_buttons(buttons);
        let drawn = map.show(ui, |ui, response, projector, _| {
            let viewport = Viewport { projector, rect: response.rect };
            let scale = NodeScale::new(state);
            let mut scene = Scene {
                viewport,
                painter: ui.painter_at(response.rect),
                response,
                markers: markers::locate(viewport, state),
            };
            let before = state.plan();
            // A loop may start on a marker without moving it.
            if state.tool != Tool::Outline {
                self.gesture.handle_markers(ui, &scene, state);
            }
            if !std::sync::Arc::ptr_eq(&before, &state.plan()) {
                scene.markers = markers::locate(viewport, state);
            }
            if !ghosts::draw_ground(&scene, state) {
                draw_layer(&scene, state);
            }
            base::draw_places(&scene, &shown.borrow());
            tracks::draw(&scene, state);
            let played = state.shown_playback().map(|shown| playback::draw(&scene, shown, &self.dashes));
            let shows_links = played.is_none() && !lines::draw_answer(&scene, state, &self.dashes);
            let hovered_link = shows_links.then(|| lines::draw_links(&scene, state, &self.dashes)).flatten();
            lines::draw_tethers(&scene, state, &self.dashes);
            lines::draw_bridges(&scene, state);
            markers::draw(&scene, state, scale.as_ref());
            scene.painter.extend(played.unwrap_or_default());
            ghosts::show(ui, &scene, state, &self.dashes);
            probes::show(ui, &scene, state, &self.dashes);
            self.gesture.handle_ground(ui, &scene, state, hovered_link);
            let pointer = response
                .contains_pointer()
                .then(|| ui.input(|input| input.pointer.latest_pos()))
                .flatten()
                .map(|point| viewport.ground(point));
            legend::show(ui, viewport.rect, state, scale.as_ref(), pointer);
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
        overlays::toolbar(ui, rect, state, &mut self.camera.memory);
        overlays::footer(ui, rect, state, pointer, pixels_per_metre, &self.tiles.credits(state));
        overlays::notices(ui, rect, state);
        self.note_view(ui, state, area, rect);
    }

    fn note_view(&mut self, ui: &Ui, state: &mut State, area: Area, rect: Rect) {
        let now = ui.input(|input| input.time);
        if state.view.is_some_and(|view| view.0 == area) || area.north <= area.south || area.east <= area.west {
            self.moving = None;
            return;
        }
        let (_, since) = *self.moving.insert(self.moving.filter(|moving| moving.0 == area).unwrap_or((area, now)));
        if now - since >= SETTLING {
            state.view = Some((area, [rect.width() as usize, rect.height() as usize]));
        }
        ui.ctx().request_repaint_after_secs(SETTLING as f32);
    }
}

fn draw_layer(scene: &Scene<'_>, state: &State) {
    let Some(Ok((layer, texture))) = &state.answers.layer else { return };
    let area = layer.map.raster.area;
    let rect = Rect::from_min_max(scene.viewport.screen(area.north_west()), scene.viewport.screen(area.south_east()));
    // Dimmed only a little when stale, since during a drag it is always a step behind.
    let opacity = state.layers.opacity
        * if state.shows_own_lines() { 0.35 } else { 1.0 }
        * if state.is_current(&layer.map.network) { 1.0 } else { 0.8 };
    scene.painter.image(
        texture.id(),
        rect,
        Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
        Color32::WHITE.gamma_multiply(opacity),
    );
}
