//! Nodes: the shape gives the role, the fill a result, and a plus marks a planned one.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Mesh, Pos2, Rect, Shape, Stroke, vec2};

use super::{Scene, Viewport};
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::observed::Liveness;
use crate::plan::{Node, NodeId};
use crate::render::{Ramp, Rgb, category_colour, place_labels, server_colour};
use crate::study::coverage::Layer;
use crate::study::sheet::Sheet;
use crate::study::trials::run::NodeReport;
use crate::ui::kit::theme;
use crate::ui::kit::units::round_numbers_beside;
use crate::ui::model::layers::NodeColour;
use crate::ui::view::View;

pub const RADIUS: f32 = 8.0;
/// With more in view, markers shrink.
const MAX_FULL_SIZE_MARKERS: usize = 60;
/// With more, they are plain triangles, and only the selected are named.
const MAX_DETAILED_MARKERS: usize = 400;
const MAX_LABELS: usize = 100;
const MAX_LABEL_CHARS: usize = 28;

/// Where a node is on the screen.
#[derive(Clone, Copy)]
pub struct Marker {
    pub id: NodeId,
    pub point: Pos2,
    pub is_selected: bool,
}

pub fn locate(viewport: Viewport<'_>, view: View<'_>) -> Vec<Option<Marker>> {
    let marker =
        |id, position| Marker { id, point: viewport.screen(position), is_selected: view.selection.contains(&id) };
    view.plan()
        .nodes()
        .iter()
        .map(|node| Some(marker(node.id, view.position_at_cursor(node.id).or(node.position)?)))
        .collect()
}

/// How nodes are coloured: by the answer on show, or else by the latest run.
pub struct NodeScale {
    pub title: String,
    pub key: ColourKey,
    colour: Box<dyn Fn(NodeId) -> Option<Rgb>>,
}

/// What the legend says of the colours of nodes.
pub enum ColourKey {
    Ramp(Ramp),
    AsTheLayer,
    Names(Vec<(String, Rgb)>),
}

/// A round top, so that the legend does not flicker as trials come in.
fn round_top(values: impl Iterator<Item = f64>) -> f32 {
    round_numbers_beside(values.fold(1.0, f64::max))[1] as f32
}

impl NodeScale {
    /// `None` before the first run, and while nodes wear the colours of the best-repeater layer.
    pub fn new(view: View<'_>) -> Option<Self> {
        let (report, _) = view.report().filter(|_| view.layers.layer != Some(Layer::BestServer))?;
        let shows_answer = view.studies.is_open() || view.layers.shows_change;
        if let Some(scale) = view.sheet().filter(|_| shows_answer).and_then(|(sheet, _)| Self::of_sheet(sheet)) {
            return Some(scale);
        }
        let value: fn(&NodeReport) -> Option<f64> = match view.layers.node_colour {
            NodeColour::Delivery => |node| Some(100.0 * node.delivery?),
            NodeColour::Contention => |node| Some(node.contention),
            NodeColour::Duty => |node| Some(node.duty_percent),
        };
        let top = round_top(report.nodes.iter().filter_map(value));
        let ramp = match view.layers.node_colour {
            NodeColour::Delivery => Ramp::benefit(0.0, 100.0, "%"),
            NodeColour::Contention => Ramp::burden(top, ""),
            NodeColour::Duty => Ramp::burden(top, "%"),
        };
        let colour = Box::new(move |id| Some(ramp.colour(value(report.node(id)?)? as f32)));
        let title = format!("Nodes: {}", view.layers.node_colour.name());
        let shows_delivery = matches!(&view.results.layer, Some(Ok((layer, _)))
            if matches!(layer.map.layer, Layer::Delivery | Layer::DeliveryFrom) && !layer.map.is_difference);
        let is_shared =
            shows_delivery && view.layers.node_colour == NodeColour::Delivery && super::sites::mapped(view).is_none();
        Some(Self { title, key: if is_shared { ColourKey::AsTheLayer } else { ColourKey::Ramp(ramp) }, colour })
    }

    fn of_sheet(sheet: Arc<Sheet>) -> Option<Self> {
        if !sheet.node_groups.is_empty() {
            let groups = sheet.node_groups.iter().enumerate().filter(|(_, (_, members))| !members.is_empty());
            let key =
                ColourKey::Names(groups.map(|(number, (name, _))| (name.clone(), category_colour(number))).collect());
            let colour =
                move |id| sheet.node_groups.iter().position(|(_, members)| members.contains(&id)).map(category_colour);
            return Some(Self { title: "Nodes".into(), key, colour: Box::new(colour) });
        }
        let (title, points) = sheet.node_points.as_ref()?;
        let title = format!("Nodes: {title}");
        let ramp = Ramp::change(round_top(points.iter().map(|node| node.1.abs())), " points", true);
        let colour = move |id| {
            let (_, points) = sheet.node_points.as_ref()?;
            Some(ramp.colour(points[points.binary_search_by_key(&id, |node| node.0).ok()?].1 as f32))
        };
        Some(Self { title, key: ColourKey::Ramp(ramp), colour: Box::new(colour) })
    }

    fn colour(&self, id: NodeId) -> Option<Color32> {
        (self.colour)(id).map(theme::colour)
    }
}

pub fn shape(role: Role, centre: Pos2, radius: f32, fill: Color32, outline: Stroke) -> Shape {
    let corners: &[(f32, f32)] = match role {
        Role::Companion => {
            return egui::epaint::CircleShape { center: centre, radius: 0.7 * radius, fill, stroke: outline }.into();
        }
        Role::Repeater => &[(0.0, -1.15), (1.05, 0.75), (-1.05, 0.75)],
        Role::Room => &[(-0.75, -0.75), (0.75, -0.75), (0.75, 0.75), (-0.75, 0.75)],
        Role::Sensor => &[(0.0, -1.0), (0.8, 0.0), (0.0, 1.0), (-0.8, 0.0)],
    };
    Shape::convex_polygon(corners.iter().map(|&(x, y)| centre + vec2(x, y) * radius).collect(), fill, outline)
}

/// One that has been quiet for hours has a hole, and a silent one is struck out.
pub fn node(role: Role, liveness: Option<Liveness>, centre: Pos2, radius: f32, fill: Color32) -> Vec<Shape> {
    let ink = Stroke::new(1.2, theme::INK);
    let slash = vec2(radius, -radius);
    let mark = match liveness {
        Some(Liveness::Degraded) => {
            Some(Shape::circle_filled(centre + vec2(0.0, 0.1 * radius), 0.36 * radius, theme::HALO))
        }
        Some(Liveness::Silent) => {
            Some(Shape::line_segment([centre - slash, centre + slash], Stroke::new(1.8, theme::BAD)))
        }
        _ => None,
    };
    [shape(role, centre, radius, fill, ink)].into_iter().chain(mark).collect()
}

pub fn plus(centre: Pos2) -> Vec<Shape> {
    let ink = Stroke::new(1.1, theme::INK);
    let arms = [vec2(2.8, 0.0), vec2(0.0, 2.8)].map(|arm| Shape::line_segment([centre - arm, centre + arm], ink));
    [Shape::circle_filled(centre, 4.5, theme::HALO), Shape::circle_stroke(centre, 4.5, ink)]
        .into_iter()
        .chain(arms)
        .collect()
}

pub fn draw(scene: &Scene<'_>, view: View<'_>, scale: Option<&NodeScale>) {
    let plan = view.plan();
    let area = scene.viewport.rect.expand(RADIUS);
    let mut visible: Vec<_> = scene
        .markers
        .iter()
        .zip(plan.nodes())
        .filter_map(|(marker, node)| Some((marker.filter(|marker| area.contains(marker.point))?, &**node)))
        .collect();
    visible.sort_by_key(|(marker, node)| (marker.is_selected, node.role != Role::Companion));
    let is_crowded = visible.len() > MAX_FULL_SIZE_MARKERS;
    let is_simplified = visible.len() > MAX_DETAILED_MARKERS;
    let radius = if is_crowded { 0.7 * RADIUS } else { RADIUS };
    let fill = |id| match view.layers.layer {
        Some(Layer::BestServer) => theme::colour(server_colour(id)),
        _ => scale.and_then(|scale| scale.colour(id)).unwrap_or(theme::NO_VALUE),
    };
    if is_simplified {
        draw_triangles(scene, &visible, fill);
    } else {
        draw_detailed(scene, view, &visible, radius, fill);
    }
    draw_answer_nodes(scene, view, scale, radius);

    let names_all = !(is_simplified || (is_crowded && view.shows_own_lines()));
    let named = visible.iter().rev().filter(|(marker, _)| marker.is_selected || names_all).take(MAX_LABELS);
    let obstacles: Vec<[f32; 2]> =
        visible.iter().filter(|_| !is_simplified).map(|(marker, _)| marker.point.into()).collect();
    draw_names(scene, named.copied(), &obstacles, radius);
}

fn draw_triangles(scene: &Scene<'_>, visible: &[(Marker, &Node)], fill: impl Fn(NodeId) -> Color32) {
    let mut mesh = Mesh::default();
    for (marker, node) in visible {
        let rim = if marker.is_selected { (1.7, theme::SELECTED) } else { (1.3, theme::INK) };
        for (size, colour) in [rim, (0.85, fill(node.id))] {
            let first = mesh.vertices.len() as u32;
            for corner in [vec2(0.0, -5.0), vec2(4.4, 2.6), vec2(-4.4, 2.6)] {
                mesh.colored_vertex(marker.point + corner * size, colour);
            }
            mesh.add_triangle(first, first + 1, first + 2);
        }
    }
    scene.painter.add(mesh);
}

fn draw_detailed(
    scene: &Scene<'_>,
    view: View<'_>,
    visible: &[(Marker, &Node)],
    radius: f32,
    fill: impl Fn(NodeId) -> Color32,
) {
    let painter = &scene.painter;
    let last_heard = view.plan().last_heard();
    let network = view.results.links.as_ref().map(|links| &links.network);
    for (marker, node) in visible {
        let is_off_terrain =
            network.is_some_and(|network| network.index_of(node.id).is_some_and(|index| network.is_off_terrain(index)));
        let halo = if marker.is_selected { Stroke::new(7.0, theme::SELECTED) } else { Stroke::new(3.5, theme::HALO) };
        painter.add(shape(node.role, marker.point, radius, Color32::TRANSPARENT, halo));
        let liveness = node.heard.zip(last_heard).map(|(heard, newest)| Liveness::of(heard, newest));
        let colour = if is_off_terrain { theme::NO_VALUE } else { fill(node.id) };
        painter.extend(self::node(node.role, liveness, marker.point, radius, colour));
        if is_off_terrain {
            painter.text(marker.point, Align2::CENTER_CENTER, "?", FontId::proportional(10.0), theme::INK);
        }
        if node.planned {
            painter.extend(plus(marker.point - vec2(radius, radius)));
        }
    }
}

/// The nodes that the answer on show speaks of, and the plan lacks.
fn draw_answer_nodes(scene: &Scene<'_>, view: View<'_>, scale: Option<&NodeScale>, radius: f32) {
    let Some(shown) = view.open_sheet().and_then(|(sheet, _)| sheet.shown_plan.clone()) else { return };
    let plan = view.plan();
    for node in shown.nodes().iter().filter(|node| plan.node(node.id).is_none()) {
        let Some(position) = node.position else { continue };
        let fill = scale.and_then(|scale| scale.colour(node.id)).unwrap_or(theme::NO_VALUE);
        scene.painter.extend(self::node(node.role, None, scene.viewport.screen(position), radius, fill));
    }
}

/// A name that finds no room among the `obstacles` and the earlier names is left out.
fn draw_names<'a>(
    scene: &Scene<'_>,
    named: impl Iterator<Item = (Marker, &'a Node)>,
    obstacles: &[[f32; 2]],
    radius: f32,
) {
    let painter = &scene.painter;
    let lay_out = |node: &Node| {
        painter.layout_no_wrap(
            node.name.chars().take(MAX_LABEL_CHARS).collect(),
            FontId::proportional(11.5),
            theme::INK,
        )
    };
    let texts: Vec<_> = named.map(|(marker, node)| (marker.point, lay_out(node))).collect();
    let corners =
        place_labels(obstacles, radius, texts.iter().map(|(point, text)| ((*point).into(), text.size().into())));
    for (corner, (_, text)) in corners.into_iter().zip(texts) {
        let Some(corner) = corner.map(Pos2::from) else { continue };
        let backing = Rect::from_min_size(corner, text.size()).expand2(vec2(2.0, 0.0));
        painter.rect_filled(backing, 3.0, theme::LABEL_BACKING);
        painter.galley(corner, text, theme::INK);
    }
}
