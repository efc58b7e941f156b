//! What clicks and drags on the map mean.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{CursorIcon, Pos2, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo};

use super::Scene;
use super::clusters::Marker;
use super::markers::{REACH, cluster_radius};
use crate::geo::{Area, LatLon, Outline};
use crate::meshcore::Role;
use crate::plan::NodeId;
use crate::study::operator::site::SiteTab;
use crate::study::operator::why::WhyStudy;
use crate::ui::command::{Command, MapCommand, SiteCommand};
use crate::ui::controls::{command_button, menu_item};
use crate::ui::model::map::{PathPoint, Tool};
use crate::ui::model::studies::Page;
use crate::ui::view::View;

/// With more in view, only the marker under the pointer is a widget.
const MAX_MARKER_WIDGETS: usize = 300;
const MAX_STACKED_NAMES: usize = 20;
const MAX_CLUSTER_NAMES: usize = 6;

/// What the pointer is in the middle of doing on the map.
pub enum Gesture {
    None,
    /// Where the pointer took hold and where it is, the node it holds, and where each moving node was.
    Move {
        from: LatLon,
        to: LatLon,
        held: NodeId,
        nodes: Arc<[(NodeId, LatLon)]>,
    },
    Box {
        from: LatLon,
    },
    /// The line drawn so far round a region.
    Loop(Vec<LatLon>),
    Menu {
        at: LatLon,
    },
}

impl Gesture {
    /// Returns the node under the pointer.
    pub(super) fn handle_markers(&mut self, ui: &mut Ui, scene: &Scene<'_>, view: View<'_>) -> Option<NodeId> {
        let plan = view.plan();
        let pointer = ui.input(|input| input.pointer.press_origin().or(input.pointer.latest_pos()));
        let held = if let Self::Move { held, .. } = *self { Some(held) } else { None };
        let is_held = |marker: &Marker| held == Some(marker.id);
        let mut markers: Vec<Marker> = scene
            .markers
            .iter()
            .flatten()
            .filter(|marker| (!marker.is_clustered && scene.viewport.rect.contains(marker.point)) || is_held(marker))
            .copied()
            .collect();
        // Of markers that overlap, the last one gets the pointer: a selected one, else the nearest.
        let nearness = |marker: &Marker| {
            pointer.map(|pointer| pointer.distance(marker.point)).filter(|distance| *distance < 1.5 * REACH)
        };
        markers.sort_by_key(|marker| {
            (is_held(marker), nearness(marker).map(|distance| (marker.is_selected, -(distance * 16.0) as i32)))
        });
        let listed = if markers.len() > MAX_MARKER_WIDGETS { &markers[markers.len() - 1..] } else { &markers[..] };
        let mut pointed = None;
        for marker in listed {
            let name = plan.node(marker.id).map_or("", |node| &node.name);
            let response = ui.interact(
                Rect::from_center_size(marker.point, Vec2::splat(2.0 * REACH + 2.0)),
                egui::Id::unique(("marker", marker.id)),
                Sense::CLICK | Sense::DRAG,
            );
            response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, format!("{name} on the map")));
            if response.hovered() {
                pointed = Some(marker.id);
            }
            self.handle_marker(
                ui,
                scene,
                view,
                marker,
                &response.on_hover_cursor(CursorIcon::Grab).on_hover_text(name),
            );
        }
        if matches!(self, Self::Move { .. }) && !ui.input(|input| input.pointer.primary_down()) {
            *self = Self::None;
        }
        pointed
    }

    /// The plan follows a drag only at the end of the frame. This puts the markers under the pointer at once.
    pub(super) fn move_markers(&self, scene: &mut Scene<'_>, view: View<'_>) {
        let Self::Move { from, to, nodes, .. } = self else { return };
        let plan = view.plan();
        for &(id, start) in nodes.iter().filter(|(id, _)| view.position_at_cursor(*id).is_none()) {
            if let Some(marker) = plan.index_of(id).and_then(|index| scene.markers[index].as_mut()) {
                marker.point = scene.viewport.screen(moved(start, *from, *to));
            }
        }
    }

    fn handle_marker(&mut self, ui: &Ui, scene: &Scene<'_>, view: View<'_>, marker: &Marker, response: &Response) {
        let plan = view.plan();
        let adds = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        let stack = || scene.markers.iter().flatten().filter(|other| other.point.distance(marker.point) < 0.7 * REACH);
        if response.clicked() {
            // Another click on the one that is selected goes on to the next in the stack.
            let next = stack()
                .skip_while(|other| other.id != marker.id)
                .chain(stack())
                .nth(1)
                .filter(|_| view.selection.len() == 1 && marker.is_selected);
            view.send(match view.tool {
                Tool::Path => Command::ShowPath([&view.path[..], &[PathPoint::Node(marker.id)]].concat()),
                _ if adds => Command::ToggleSelected(marker.id),
                _ => Command::Select([next.unwrap_or(marker).id].into()),
            });
        }
        let moving = || if marker.is_selected { view.selection.clone() } else { BTreeSet::from([marker.id]) };
        if let Some(origin) = ui
            .input(|input| input.pointer.press_origin())
            .filter(|_| response.drag_started_by(egui::PointerButton::Primary))
        {
            let nodes = moving().iter().filter_map(|&id| Some((id, plan.node(id)?.position?))).collect();
            let from = scene.viewport.ground(origin);
            *self = Self::Move { from, to: from, held: marker.id, nodes };
        }
        if response.drag_started() || response.secondary_clicked() {
            view.send(Command::Select(moving()));
        }
        if let Some(pointer) = response.interact_pointer_pos() {
            self.drag_nodes(view, scene.viewport.ground(pointer));
        }
        response.context_menu(|ui| {
            for node in
                stack().filter(|_| stack().count() > 1).take(MAX_STACKED_NAMES).filter_map(|other| plan.node(other.id))
            {
                menu_item(ui, view, &node.name, Command::Select([node.id].into()));
            }
            if ui.button("Move to the highest ground nearby").clicked() {
                view.send(MapCommand::MoveToHighGround(marker.id));
            }
            for command in [Command::Ask(Page::of::<WhyStudy>()), Command::Duplicate, Command::Delete] {
                menu_item(ui, view, command.label(), command);
            }
        });
    }

    fn drag_nodes(&mut self, view: View<'_>, pointer: LatLon) {
        let Self::Move { from, to, nodes, .. } = self else { return };
        if *to == pointer {
            return;
        }
        *to = pointer;
        let from = *from;
        let nodes = Arc::clone(nodes);
        view.edit("Move", move |plan| {
            for &(id, start) in nodes.iter() {
                plan.change_node(id, |node| node.position = Some(moved(start, from, pointer)));
            }
        });
    }

    /// Clicks and drags that no marker took.
    pub(super) fn handle_ground(
        &mut self,
        ui: &Ui,
        scene: &Scene<'_>,
        view: View<'_>,
        hovered_link: Option<[NodeId; 2]>,
    ) {
        let response = scene.response;
        let is_shifted = ui.input(|input| input.modifiers.shift);
        if response.hovered() && view.tool != Tool::Select {
            ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
        }
        if let Some(point) = response.interact_pointer_pos() {
            let position = scene.viewport.ground(point).tidied();
            if response.clicked() {
                click(view, position, hovered_link, is_shifted);
            } else if response.secondary_clicked() {
                *self = Self::Menu { at: position };
            } else if response.drag_started_by(egui::PointerButton::Primary)
                && matches!(view.tool, Tool::Region | Tool::Outline)
            {
                *self = Self::Loop(Vec::from_iter(
                    ui.input(|input| input.pointer.press_origin()).map(|start| scene.viewport.ground(start)),
                ));
            } else if response.drag_started() && is_shifted {
                *self = Self::Box {
                    from: scene.viewport.ground(ui.input(|input| input.pointer.press_origin()).unwrap_or(point)),
                };
            }
            self.drag_box(scene, view, point);
            self.drag_loop(scene, view, position);
        }
        if let Self::Menu { at } = *self {
            response.context_menu(|ui| {
                for role in [Role::Repeater, Role::Companion] {
                    command_button(ui, view, Command::Place(role, at));
                }
                if ui.button("Place a repeater on the highest ground nearby").clicked() {
                    view.send(MapCommand::PlaceOnHighGround(at));
                }
                command_button(ui, view, Command::Site(SiteCommand::Judge(at)));
                if ui.button("Try a handheld here").clicked() {
                    view.send(MapCommand::SetHandheld(Some(at)));
                }
                if ui.button(format!("Copy {at}")).clicked() {
                    ui.ctx().copy_text(at.to_string());
                }
            });
        }
    }

    fn drag_loop(&mut self, scene: &Scene<'_>, view: View<'_>, pointer: LatLon) {
        let Self::Loop(line) = self else { return };
        if line.last() != Some(&pointer) {
            line.push(pointer);
        }
        let corners: Vec<Pos2> = line.iter().map(|&corner| scene.viewport.screen(corner)).collect();
        if scene.response.drag_stopped() {
            let outline = Outline::new(vec![vec![line.clone()]]);
            let is_inside =
                |point| outline.as_ref().is_some_and(|outline| outline.contains(scene.viewport.ground(point)));
            let inside = scene.markers.iter().flatten().filter(|marker| is_inside(marker.point));
            view.send(match view.tool {
                Tool::Outline => Command::Site(SiteCommand::Enclose(std::mem::take(line))),
                _ => Command::MakeRegion(inside.map(|marker| marker.id).collect()),
            });
            *self = Self::None;
        }
        scene.painter.add(egui::Shape::closed_line(corners, Stroke::new(2.0, scene.colours.accent)));
    }

    fn drag_box(&mut self, scene: &Scene<'_>, view: View<'_>, pointer: Pos2) {
        let Self::Box { from } = *self else { return };
        let rect = Rect::from_two_pos(scene.viewport.screen(from), pointer);
        scene.painter.rect(
            rect,
            0.0,
            scene.colours.accent.gamma_multiply(0.12),
            Stroke::new(1.0, scene.colours.accent),
            StrokeKind::Middle,
        );
        if scene.response.drag_stopped() {
            let inside: BTreeSet<_> = scene
                .markers
                .iter()
                .flatten()
                .filter(|marker| rect.contains(marker.point))
                .map(|marker| marker.id)
                .collect();
            view.send(Command::Select(&inside | &view.selection));
            *self = Self::None;
        }
    }
}

/// Returns the ground of the cluster that was clicked, if one was.
pub fn handle_clusters(ui: &Ui, scene: &Scene<'_>, view: View<'_>) -> Option<Area> {
    let plan = view.plan();
    let mut clicked = None;
    for cluster in scene.clusters.iter().filter(|cluster| scene.viewport.rect.contains(cluster.point)) {
        let members = || cluster.members.iter().map(|&member| &plan.nodes()[member]);
        let first = &plan.nodes()[cluster.members[0]];
        let place = Rect::from_center_size(cluster.point, Vec2::splat(2.0 * cluster_radius(cluster)));
        let response = ui.interact(place, egui::Id::unique(("cluster", first.id)), Sense::CLICK);
        let name = || format!("{} nodes near {}", cluster.members.len(), first.name);
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, name()));
        if response.clicked() {
            clicked = Area::around(members().filter_map(|node| node.position));
        }
        response.on_hover_cursor(CursorIcon::ZoomIn).on_hover_ui(|ui| {
            for node in members().take(MAX_CLUSTER_NAMES) {
                ui.label(&node.name);
            }
            ui.weak(format!("Click to zoom in on all {}", cluster.members.len()));
        });
    }
    clicked
}

/// Where a node that was at `start` goes when the pointer moves between these two places.
fn moved(start: LatLon, from: LatLon, to: LatLon) -> LatLon {
    LatLon { lat: start.lat + to.lat - from.lat, lon: start.lon + to.lon - from.lon }.tidied()
}

fn click(view: View<'_>, position: LatLon, link: Option<[NodeId; 2]>, is_shifted: bool) {
    match (view.tool, link) {
        (Tool::Repeater, _) if view.layers.seeks_high_ground => view.send(MapCommand::PlaceOnHighGround(position)),
        (Tool::Repeater, _) => view.send(Command::Place(Role::Repeater, position)),
        (Tool::Companion, _) => view.send(Command::Place(Role::Companion, position)),
        (Tool::Path, _) => view.send(Command::ShowPath([&view.path[..], &[PathPoint::Point(position)]].concat())),
        (Tool::Handheld, _) => view.send(MapCommand::SetHandheld(Some(position))),
        (Tool::Select, _) if view.site_tab() == Some(SiteTab::Spot) => {
            view.send(Command::Site(SiteCommand::Judge(position)))
        }
        (Tool::Select, Some(ends)) => view.send(Command::ShowPath(ends.map(PathPoint::Node).into())),
        (Tool::Select, None) if !is_shifted => view.send(Command::Select(BTreeSet::new())),
        (Tool::Select, None) | (Tool::Region | Tool::Outline, _) => {}
    }
}
