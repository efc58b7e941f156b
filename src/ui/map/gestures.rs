//! What clicks and drags on the map mean.

use std::collections::BTreeSet;

use egui::{CursorIcon, Pos2, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo};

use super::Scene;
use super::markers::{Marker, RADIUS};
use crate::geo::{LatLon, Outline};
use crate::meshcore::Role;
use crate::plan::NodeId;
use crate::ui::command::Command;
use crate::ui::question::Topic;
use crate::ui::site::SiteCommand;
use crate::ui::state::{State, Stop, Tool};
use crate::ui::{theme, widgets};

/// With more in view, only the marker under the pointer is a widget.
const LISTED_MARKERS: usize = 300;
const STACK_LISTED: usize = 20;

pub enum Gesture {
    None,
    /// Where the pointer took hold, the node it holds, and where each moving node was.
    Move {
        from: LatLon,
        held: NodeId,
        nodes: Vec<(NodeId, LatLon)>,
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
    pub(super) fn handle_markers(&mut self, ui: &mut Ui, scene: &Scene<'_>, state: &mut State) {
        let plan = state.plan();
        let pointer = ui.input(|input| input.pointer.press_origin().or(input.pointer.latest_pos()));
        let held = if let Self::Move { held, .. } = *self { Some(held) } else { None };
        let is_held = |marker: &Marker| held == Some(marker.id);
        let mut markers: Vec<Marker> = scene
            .markers
            .iter()
            .flatten()
            .filter(|marker| scene.viewport.rect.contains(marker.point) || is_held(marker))
            .copied()
            .collect();
        // Of markers that overlap, the last one gets the pointer: a selected one, else the nearest.
        let nearness = |marker: &Marker| {
            pointer.map(|pointer| pointer.distance(marker.point)).filter(|distance| *distance < 1.5 * RADIUS)
        };
        markers.sort_by_key(|marker| {
            (is_held(marker), nearness(marker).map(|distance| (marker.is_selected, -(distance * 16.0) as i32)))
        });
        let listed = if markers.len() > LISTED_MARKERS { &markers[markers.len() - 1..] } else { &markers[..] };
        for marker in listed {
            let name = plan.node(marker.id).map_or("", |node| &node.name);
            let response = ui.interact(
                Rect::from_center_size(marker.point, Vec2::splat(2.0 * RADIUS + 2.0)),
                egui::Id::unique(("marker", marker.id)),
                Sense::CLICK | Sense::DRAG,
            );
            response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, format!("{name} on the map")));
            self.handle_marker(
                ui,
                scene,
                state,
                marker,
                &response.on_hover_cursor(CursorIcon::Grab).on_hover_text(name),
            );
        }
        if matches!(self, Self::Move { .. }) && !ui.input(|input| input.pointer.primary_down()) {
            *self = Self::None;
        }
    }

    fn handle_marker(&mut self, ui: &Ui, scene: &Scene<'_>, state: &mut State, marker: &Marker, response: &Response) {
        let plan = state.plan();
        let adds = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        let stack = || scene.markers.iter().flatten().filter(|other| other.point.distance(marker.point) < 0.7 * RADIUS);
        if response.clicked() {
            // Another click on the one that is selected goes on to the next in the stack.
            let next = stack()
                .skip_while(|other| other.id != marker.id)
                .chain(stack())
                .nth(1)
                .filter(|_| state.selection.len() == 1 && marker.is_selected);
            state.send(match state.tool {
                Tool::Path => Command::ShowPath([&state.path[..], &[Stop::Node(marker.id)]].concat()),
                _ if adds => Command::ToggleSelected(marker.id),
                _ => Command::Select([next.unwrap_or(marker).id].into()),
            });
        }
        let moving = if marker.is_selected { state.selection.clone() } else { [marker.id].into() };
        if let Some(origin) = ui
            .input(|input| input.pointer.press_origin())
            .filter(|_| response.drag_started_by(egui::PointerButton::Primary))
        {
            let nodes = moving.iter().filter_map(|&id| Some((id, plan.node(id)?.position?))).collect();
            *self = Self::Move { from: scene.viewport.ground(origin), held: marker.id, nodes };
        }
        if response.drag_started() || response.secondary_clicked() {
            state.send(Command::Select(moving));
        }
        if let (Self::Move { from, nodes, .. }, Some(pointer)) = (&*self, response.interact_pointer_pos()) {
            let to = scene.viewport.ground(pointer);
            let moved = |start: LatLon| {
                LatLon { lat: start.lat + to.lat - from.lat, lon: start.lon + to.lon - from.lon }.tidied()
            };
            state.edit("Move", |plan| {
                nodes.iter().for_each(|&(id, start)| plan.change_node(id, |node| node.position = Some(moved(start))))
            });
        }
        response.context_menu(|ui| {
            for node in
                stack().filter(|_| stack().count() > 1).take(STACK_LISTED).filter_map(|other| plan.node(other.id))
            {
                widgets::labelled_command(ui, state, &node.name, Command::Select([node.id].into()), false);
            }
            for command in [Command::Ask(Topic::Why), Command::Duplicate, Command::Delete] {
                widgets::labelled_command(ui, state, command.label(), command, true);
            }
        });
    }

    /// Clicks and drags that no marker took.
    pub(super) fn handle_ground(
        &mut self,
        ui: &Ui,
        scene: &Scene<'_>,
        state: &mut State,
        hovered_link: Option<[NodeId; 2]>,
    ) {
        let response = scene.response;
        let is_shifted = ui.input(|input| input.modifiers.shift);
        if response.hovered() && state.tool != Tool::Select {
            ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
        }
        if let Some(point) = response.interact_pointer_pos() {
            let position = scene.viewport.ground(point).tidied();
            if response.clicked() {
                click(state, position, hovered_link, is_shifted);
            } else if response.secondary_clicked() {
                *self = Self::Menu { at: position };
            } else if response.drag_started_by(egui::PointerButton::Primary)
                && matches!(state.tool, Tool::Region | Tool::Outline)
            {
                *self = Self::Loop(Vec::from_iter(
                    ui.input(|input| input.pointer.press_origin()).map(|start| scene.viewport.ground(start)),
                ));
            } else if response.drag_started() && is_shifted {
                *self = Self::Box {
                    from: scene.viewport.ground(ui.input(|input| input.pointer.press_origin()).unwrap_or(point)),
                };
            }
            self.drag_box(scene, state, point);
            self.drag_loop(scene, state, position);
        }
        if let Self::Menu { at } = *self {
            response.context_menu(|ui| {
                for role in [Role::Repeater, Role::Companion] {
                    widgets::command_button(ui, state, Command::Place(role, at));
                }
                widgets::command_button(ui, state, Command::Site(SiteCommand::Judge(at)));
                if ui.button("Try a handheld here").clicked() {
                    state.handheld = Some(at);
                }
                if ui.button(format!("Copy {at}")).clicked() {
                    ui.ctx().copy_text(at.to_string());
                }
            });
        }
    }

    fn drag_loop(&mut self, scene: &Scene<'_>, state: &mut State, pointer: LatLon) {
        let Self::Loop(line) = self else { return };
        line.extend((line.last() != Some(&pointer)).then_some(pointer));
        let corners: Vec<Pos2> = line.iter().map(|&corner| scene.viewport.screen(corner)).collect();
        if scene.response.drag_stopped() {
            let outline = Outline::new(vec![vec![line.clone()]]);
            let is_inside =
                |point| outline.as_ref().is_some_and(|outline| outline.contains(scene.viewport.ground(point)));
            let inside = scene.markers.iter().flatten().filter(|marker| is_inside(marker.point));
            state.send(match state.tool {
                Tool::Outline => Command::Site(SiteCommand::Enclose(std::mem::take(line))),
                _ => Command::MakeRegion(inside.map(|marker| marker.id).collect()),
            });
            *self = Self::None;
        }
        scene.painter.add(egui::Shape::closed_line(corners, Stroke::new(2.0, theme::SELECTED)));
    }

    fn drag_box(&mut self, scene: &Scene<'_>, state: &mut State, pointer: Pos2) {
        let Self::Box { from } = *self else { return };
        let rect = Rect::from_two_pos(scene.viewport.screen(from), pointer);
        scene.painter.rect(
            rect,
            0.0,
            theme::SELECTED.gamma_multiply(0.12),
            Stroke::new(1.0, theme::SELECTED),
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
            state.send(Command::Select(&inside | &state.selection));
            *self = Self::None;
        }
    }
}

fn click(state: &mut State, position: LatLon, link: Option<[NodeId; 2]>, is_shifted: bool) {
    match (state.tool, link) {
        (Tool::Repeater, _) => state.send(Command::Place(Role::Repeater, position)),
        (Tool::Companion, _) => state.send(Command::Place(Role::Companion, position)),
        (Tool::Path, _) => state.send(Command::ShowPath([&state.path[..], &[Stop::Point(position)]].concat())),
        (Tool::Handheld, _) => state.handheld = Some(position),
        (Tool::Select, _) if state.topic() == Some(Topic::Spot) => {
            state.send(Command::Site(SiteCommand::Judge(position)))
        }
        (Tool::Select, Some(ends)) => state.send(Command::ShowPath(ends.map(Stop::Node).into())),
        (Tool::Select, None) if !is_shifted => state.send(Command::Select(BTreeSet::new())),
        (Tool::Select, None) | (Tool::Region | Tool::Outline, _) => {}
    }
}
