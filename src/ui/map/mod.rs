//! The map: the ground, the layer, links, markers, names, and what the pointer does to them.

mod base;
mod camera;
mod clusters;
mod colouring;
mod colours;
mod drive_tests;
mod footer;
mod gestures;
mod ground;
mod keys;
mod labels;
mod layers_menu;
mod legend;
mod lines;
mod links;
mod markers;
mod playback;
mod probes;
mod sites;
mod streets;
mod tile_store;
mod tools;
mod tracks;
mod viewport;

use std::sync::{Arc, Weak};

use egui::{Context, DragPanButtons, Painter, Rect, Response, TextureHandle, Ui};
use walkers::{Map, lat_lon};

use self::camera::{Camera, Framing};
use self::clusters::{Cluster, Layout, Marker};
use self::colouring::NodeColours;
use self::colours::MapColours;
use self::gestures::Gesture;
use self::ground::{Ground, GroundFrame, GroundLayer};
use self::labels::Labels;
use self::layers_menu::LayersMenu;
use self::links::DrawnLinks;
use self::viewport::Viewport;
use crate::geo::Area;
use crate::plan::{NodeId, Plan};
use crate::ui::command::MapCommand;
use crate::ui::model::map::{Pose, Tool};
use crate::ui::view::View;

/// The view counts as changed only once it has been still for this many seconds.
const SETTLE_SECONDS: f64 = 0.12;

const DEFAULT_ZOOM: f64 = 3.0;

/// The map's camera, its tiles, and the gesture that is under way on it.
pub struct MapView {
    camera: Camera,
    /// `None` until the first frame tells the theme.
    ground: Option<Ground>,
    layout: Layout,
    dashes: TextureHandle,
    gesture: Gesture,
    menu: LayersMenu,
    /// The plan as it was opened, once the map has gone to it.
    framed_plan: Weak<Plan>,
    /// The view in the last frame, and since when it has been so.
    moving: Option<(Area, f64)>,
}

/// One frame of the map.
struct Scene<'a> {
    viewport: Viewport,
    painter: &'a Painter,
    response: &'a Response,
    colours: &'static MapColours,
    labels: &'a Labels,
    /// In the order of the plan's nodes; `None` for the unplaced.
    markers: Vec<Option<Marker>>,
    clusters: Vec<Cluster>,
    /// The nodes at the ends of the links on show.
    neighbours: Vec<NodeId>,
}

impl MapView {
    pub fn new(context: &Context, pose: Option<Pose>) -> Self {
        let mut camera = Camera::default();
        let _ = camera.memory.set_zoom(DEFAULT_ZOOM);
        if let Some(pose) = pose {
            camera.set_pose(pose);
        }
        Self {
            camera,
            ground: None,
            layout: Layout::default(),
            dashes: lines::dash_texture(context),
            gesture: Gesture::None,
            menu: LayersMenu::default(),
            framed_plan: Weak::new(),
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
        self.moving.is_some() || self.ground.as_ref().is_some_and(Ground::is_busy)
    }

    pub fn last_error(&self) -> Option<String> {
        self.ground.as_ref()?.last_error()
    }

    /// While it is open, Escape is for it alone.
    pub fn has_open_menu(&self) -> bool {
        self.menu.is_open
    }

    /// A card covers the lowest `covered` points of it.
    pub fn show(&mut self, ui: &mut Ui, view: View<'_>, covered: f32, path_cursor: &mut Option<f64>) {
        let rect = ui.available_rect_before_wrap();
        let framing = view.destination.map(|area| self.framing(area, view, covered));
        self.camera.follow(framing, rect.size());
        if framing.is_some() {
            view.send(MapCommand::Arrived);
        }
        let colours = MapColours::of(ui);
        let kept = self.ground.take().filter(|old| old.generation == view.map_generation && old.colours == colours);
        let mut ground = kept.unwrap_or_else(|| Ground::new(ui.ctx(), &view, colours));
        let credits = ground.credits(&view);
        let painter = ui.painter_at(rect);
        let labels = Labels::new(ui.ctx(), rect);
        let node_colours = NodeColours::of(view);

        let is_boxing = ui.input(|input| input.modifiers.shift)
            || matches!(self.gesture, Gesture::Box { .. })
            || matches!(view.tool, Tool::Region | Tool::Outline);
        let buttons = if is_boxing { DragPanButtons::MIDDLE } else { DragPanButtons::PRIMARY | DragPanButtons::MIDDLE };
        let map = Map::new(None, &mut self.camera.memory, lat_lon(30.0, 0.0))
            .with_layer(GroundLayer(&mut ground, GroundFrame { painter: &painter, view, labels: &labels }), 1.0)
            .zoom_with_ctrl(false)
            .zoom_speed(ui.input(camera::zoom_speed))
            .drag_pan_buttons(buttons);
        let mut opened_cluster = None;
        let drawn = map.show(ui, |ui, response, projector, _| {
            let viewport = Viewport::of(projector);
            let (markers, clusters) = self.layout.locate(viewport, view, node_colours.as_ref());
            let neighbours = Vec::new();
            let mut scene = Scene {
                viewport,
                painter: &painter,
                response,
                colours,
                labels: &labels,
                markers,
                clusters,
                neighbours,
            };
            let mut pointed = None;
            // A loop may start on a marker without moving it.
            if view.tool != Tool::Outline {
                opened_cluster = gestures::handle_clusters(ui, &scene, view);
                pointed = self.gesture.handle_markers(ui, &scene, view);
            }
            self.gesture.move_markers(&mut scene, view);
            sites::draw_ground(&scene, view);
            tracks::draw(&scene, view);
            drive_tests::draw(&scene, view);
            let played = view.shown_playback().map(|shown| playback::draw(&scene, shown, &self.dashes));
            let shows_links = played.is_none() && !lines::draw_answer(&scene, view, &self.dashes);
            let links =
                if shows_links { links::draw(&scene, view, pointed, &self.dashes) } else { DrawnLinks::default() };
            scene.neighbours = links.neighbours;
            lines::draw_tethers(&scene, view, &self.dashes);
            lines::draw_bridges(&scene, view);
            probes::draw_under_markers(ui, &scene, view, &self.dashes, path_cursor);
            markers::draw(&scene, view, node_colours.as_ref());
            painter.extend(played.unwrap_or_default());
            sites::show(ui, &scene, view, &self.dashes);
            probes::show_grips(ui, &scene, view);
            self.gesture.handle_ground(ui, &scene, view, links.hovered);
            footer::show(ui, &scene, view, &credits);
            labels.draw(&painter, colours);
            viewport.area()
        });
        if ground.credits(&view) != credits {
            ui.request_repaint();
        }
        self.ground = Some(ground);
        drawn.response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Map"));
        if let Some(area) = opened_cluster {
            self.camera.open_cluster(area, rect.size());
            ui.request_repaint();
        }
        tools::show(ui, rect, view, &mut self.camera.memory);
        let button = legend::show(ui, rect, view, node_colours.as_ref());
        self.menu.show(ui, rect, view, &button);

        self.note_view(ui, view, drawn.inner, rect);
    }

    /// An example opens with the view full of its terrain.
    fn framing(&mut self, area: Area, view: View<'_>, covered: f32) -> Framing {
        let opened = view.document.saved_plan();
        let is_opening = self.framed_plan.as_ptr() != Arc::as_ptr(opened);
        self.framed_plan = Arc::downgrade(opened);
        let is_example = view.document.is_untouched() && !opened.nodes().is_empty();
        let holds_all = |ground: &Area| ground.contains(area.north_west()) && ground.contains(area.south_east());
        let within = view.terrain.extent_at(area.centre()).filter(holds_all).filter(|_| is_opening && is_example);
        Framing { area, within, covered }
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
