//! Nodes, clusters and an answer's pins. A node's shape gives its role, and it is neutral until a result colours it.

use std::f32::consts::TAU;

use egui::{Align2, Color32, Pos2, Shape, Stroke, Vec2, vec2};

use super::Scene;
use super::clusters::{Cluster, Marker};
use super::colouring::{ColourKey, NodeColours};
use super::colours::MapColours;
use super::labels::{Anchor, Rank};
use crate::meshcore::Role;
use crate::observed::Liveness;
use crate::plan::Node;
use crate::ui::kit::{text, theme};
use crate::ui::view::View;

/// How near the pointer must come to take a marker.
pub const REACH: f32 = 8.0;
pub const RADIUS: f32 = 4.0;
const COLOURED_RADIUS: f32 = 5.0;
const LARGE_RADIUS: f32 = 6.5;
const RIM: f32 = 1.5;
const PIN_RADIUS: f32 = 11.0;
const STALE_OPACITY: f32 = 0.5;
/// With more in view, every marker is a plain dot.
const MAX_DETAILED_MARKERS: usize = 600;
/// With more in view, only the nodes that matter at the moment are named.
const MAX_NAMED_MARKERS: usize = 45;

/// How one node is drawn.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub role: Role,
    pub radius: f32,
    pub fill: Color32,
    pub is_planned: bool,
    pub is_silent: bool,
}

impl Symbol {
    pub fn plain(role: Role, fill: Color32) -> Self {
        Self { role, radius: RADIUS, fill, is_planned: false, is_silent: false }
    }

    pub fn planned(role: Role, fill: Color32) -> Self {
        Self { radius: LARGE_RADIUS, is_planned: true, ..Self::plain(role, fill) }
    }

    pub fn draw(self, centre: Pos2, colours: &MapColours, shapes: &mut Vec<Shape>) {
        shapes.push(outline(self.role, centre, self.radius + RIM, colours.halo));
        shapes.push(outline(self.role, centre, self.radius, self.fill));
        if self.is_planned {
            let arms = [Vec2::X, Vec2::Y].map(|arm| arm * 0.55 * self.radius);
            shapes.extend(arms.map(|arm| Shape::line_segment([centre - arm, centre + arm], (1.6, colours.halo))));
        } else if self.role == Role::Companion {
            shapes.push(Shape::circle_filled(centre, 0.55 * self.radius, colours.halo));
        }
        if self.is_silent {
            let slash = vec2(1.0, -1.0) * (self.radius + 1.0);
            shapes.push(Shape::line_segment([centre - slash, centre + slash], (1.5, colours.ink)));
        }
    }
}

fn outline(role: Role, centre: Pos2, radius: f32, fill: Color32) -> Shape {
    let corners = match role {
        Role::Repeater | Role::Companion => return Shape::circle_filled(centre, radius, fill),
        Role::Room => [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
        Role::Sensor => [[0.0, -1.2], [1.2, 0.0], [0.0, 1.2], [-1.2, 0.0]],
    };
    Shape::convex_polygon(corners.map(|corner| centre + Vec2::from(corner) * radius).into(), fill, Stroke::NONE)
}

/// A disc with a number in it, which names keep clear of.
pub fn disc(scene: &Scene<'_>, centre: Pos2, radius: f32, number: usize, fill: Color32, ink: Color32) {
    scene.painter.circle_filled(centre, radius + RIM, scene.colours.halo);
    scene.painter.circle_filled(centre, radius, fill);
    scene.painter.text(centre, Align2::CENTER_CENTER, number, text::bold(text::SMALL), ink);
    scene.labels.block_marker(centre, radius + RIM);
}

pub fn cluster_radius(cluster: &Cluster) -> f32 {
    match cluster.members.len() {
        ..10 => 8.0,
        10..100 => 10.0,
        100..1000 => 13.0,
        _ => 17.0,
    }
}

pub fn draw(scene: &Scene<'_>, view: View<'_>, node_colours: Option<&NodeColours>) {
    let plan = view.plan();
    let colours = scene.colours;
    let area = scene.viewport.rect.expand(REACH);
    let is_drawn = |marker: &Marker| !marker.is_clustered && area.contains(marker.point);
    let nodes = scene.markers.iter().zip(plan.nodes());
    let mut visible: Vec<(Marker, &Node)> =
        nodes.filter_map(|(marker, node)| Some((marker.filter(is_drawn)?, &**node))).collect();
    visible.sort_by_key(|(marker, node)| (marker.is_selected, node.planned, node.role != Role::Companion));
    for cluster in &scene.clusters {
        draw_cluster(scene, cluster, node_colours);
    }
    draw_answer_nodes(scene, view, node_colours);

    let is_detailed = visible.len() <= MAX_DETAILED_MARKERS;
    let last_heard = is_detailed.then(|| plan.last_heard()).flatten();
    let network = view.results.links.as_ref().map(|links| &links.network).filter(|_| is_detailed);
    let clustered: usize = scene.clusters.iter().map(|cluster| cluster.members.len()).sum();
    let names_all = visible.len() + clustered <= MAX_NAMED_MARKERS;
    let names_selected = view.selection.len() <= MAX_NAMED_MARKERS;
    let mut shapes = Vec::with_capacity(2 * visible.len());
    let mut without_terrain = Vec::new();
    for (marker, node) in visible.iter().copied() {
        let liveness = node.heard.zip(last_heard).map(|(heard, newest)| Liveness::of(heard, newest));
        let is_off_terrain =
            network.is_some_and(|network| network.index_of(node.id).is_some_and(|index| network.is_off_terrain(index)));
        let is_quiet = matches!(liveness, Some(Liveness::Degraded | Liveness::Silent));
        let fill = match node_colours {
            _ if is_off_terrain => colours.no_value,
            Some(node_colours) => fill_of(scene, node_colours, marker),
            None if marker.is_selected || node.planned => colours.accent,
            None if is_quiet => colours.no_value,
            None => colours.ink,
        };
        let radius = match node_colours {
            _ if is_detailed && (marker.is_selected || node.planned || is_off_terrain) => LARGE_RADIUS,
            Some(_) if fill != colours.no_value => COLOURED_RADIUS,
            _ => RADIUS,
        };
        if is_detailed {
            if marker.is_selected {
                shapes.push(Shape::circle_filled(marker.point, radius + 5.0, colours.accent.gamma_multiply(0.45)));
            }
            let is_planned = node.planned && !is_off_terrain;
            let symbol =
                Symbol { role: node.role, radius, fill, is_planned, is_silent: liveness == Some(Liveness::Silent) };
            symbol.draw(marker.point, colours, &mut shapes);
        } else {
            Symbol { radius: radius - 1.0, ..Symbol::plain(Role::Repeater, fill) }.draw(
                marker.point,
                colours,
                &mut shapes,
            );
        }
        without_terrain.extend(is_off_terrain.then_some(marker.point));
        scene.labels.block_marker(marker.point, radius + RIM);
    }
    scene.painter.extend(shapes);
    for &point in &without_terrain {
        scene.painter.text(point, Align2::CENTER_CENTER, "?", text::bold(text::SMALL), colours.halo);
    }

    let pins = draw_pins(scene, view);
    for (marker, node) in visible.iter().rev().filter(|(marker, _)| !pins.contains(&marker.point)) {
        let rank = if marker.is_selected && names_selected {
            Rank::Selected
        } else if scene.neighbours.contains(&node.id) {
            Rank::Neighbour
        } else if names_all || (node.planned && is_detailed) {
            Rank::Node
        } else {
            continue;
        };
        let is_large = marker.is_selected || node.planned || node_colours.is_some();
        let radius = if is_large || without_terrain.contains(&marker.point) { LARGE_RADIUS } else { RADIUS };
        scene.labels.add(rank, &node.name, marker.point, Anchor::Beside(radius));
    }
}

fn fill_of(scene: &Scene<'_>, node_colours: &NodeColours, marker: Marker) -> Color32 {
    node_colours.colour(marker.id).map_or(scene.colours.no_value, theme::colour)
}

/// While nodes are coloured by a value, a ring shows the share of each colour among its members.
fn draw_cluster(scene: &Scene<'_>, cluster: &Cluster, node_colours: Option<&NodeColours>) {
    const RING_WIDTH: f32 = 4.0;
    const STEPS_PER_TURN: f32 = 24.0;
    let colours = scene.colours;
    let radius = cluster_radius(cluster);
    let count = cluster.members.len();
    let Some(node_colours) = node_colours.filter(|node_colours| !matches!(node_colours.key, ColourKey::AsTheLayer))
    else {
        return disc(scene, cluster.point, radius, count, colours.ink, colours.halo);
    };
    let members = cluster.members.iter().filter_map(|&member| scene.markers[member]);
    let mut fills: Vec<_> = members.map(|marker| fill_of(scene, node_colours, marker)).collect();
    fills.sort_unstable_by_key(|fill| fill.to_array());
    if fills.iter().all(|&fill| fill == colours.no_value) {
        return disc(scene, cluster.point, radius, count, colours.no_value, colours.halo);
    }
    disc(scene, cluster.point, radius + RING_WIDTH / 2.0, count, colours.halo, colours.ink);
    let mut start = -0.25;
    for same in fills.chunk_by(|a, b| a == b) {
        let turn = same.len() as f32 / count as f32;
        let steps = (turn * STEPS_PER_TURN).ceil();
        let at =
            |step: u8| cluster.point + Vec2::angled(TAU * (start + turn * f32::from(step) / steps)) * (radius + 0.5);
        scene.painter.line((0..=steps as u8).map(at).collect(), Stroke::new(RING_WIDTH - 1.0, same[0]));
        start += turn;
    }
}

/// The nodes that the answer on show speaks of, and the plan lacks.
fn draw_answer_nodes(scene: &Scene<'_>, view: View<'_>, node_colours: Option<&NodeColours>) {
    let Some(shown) = view.open_sheet().and_then(|(sheet, _)| sheet.shown_plan.clone()) else { return };
    let plan = view.plan();
    let mut shapes = Vec::new();
    for node in shown.nodes().iter().filter(|node| plan.node(node.id).is_none()) {
        let Some(point) = node.position.map(|position| scene.viewport.screen(position)) else { continue };
        let colour = node_colours.and_then(|node_colours| node_colours.colour(node.id));
        let symbol = Symbol::plain(node.role, colour.map_or(scene.colours.no_value, theme::colour));
        symbol.draw(point, scene.colours, &mut shapes);
        scene.labels.block_marker(point, RADIUS + RIM);
    }
    scene.painter.extend(shapes);
}

/// Returns the places that have a pin with a label. Pins that would cover each other stand side by side.
fn draw_pins(scene: &Scene<'_>, view: View<'_>) -> Vec<Pos2> {
    let Some((sheet, is_current)) = view.sheet() else { return Vec::new() };
    let fill =
        if is_current { theme::ADVICE } else { theme::ADVICE.lerp_to_gamma(scene.colours.no_value, STALE_OPACITY) };
    let mut drawn: Vec<(Pos2, usize)> = Vec::new();
    let mut labelled = Vec::new();
    for pin in &sheet.pins {
        let place = scene.viewport.screen(pin.position);
        let covered =
            |point: Pos2| drawn.iter().find(|other| other.0.distance(point) < 2.0 * PIN_RADIUS).map(|other| other.1);
        if !scene.viewport.rect.expand(PIN_RADIUS).contains(place) || covered(place) == Some(pin.number) {
            continue;
        }
        let mut point = place;
        while covered(point).is_some() {
            point.x -= 2.0;
        }
        disc(scene, point, PIN_RADIUS, pin.number, fill, Color32::WHITE);
        drawn.push((point, pin.number));
        if !pin.label.is_empty() {
            if !labelled.contains(&place) {
                scene.labels.add(Rank::Answer, &pin.label, point, Anchor::Beside(PIN_RADIUS));
            }
            labelled.push(place);
        }
    }
    labelled
}
