//! Nodes: the shape gives the role, the fill a result, and a plus marks a planned one.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Mesh, Pos2, Rect, Shape, Stroke, vec2};

use super::{Scene, Viewport};
use crate::choice::Choice;
use crate::meshcore::Role;
use crate::observed::Liveness;
use crate::plan::NodeId;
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
    let painter = &scene.painter;
    let area = scene.viewport.rect.expand(RADIUS);
    let mut visible: Vec<_> = scene
        .markers
        .iter()
        .zip(plan.nodes())
        .filter_map(|(marker, node)| Some((marker.filter(|marker| area.contains(marker.point))?, node)))
        .collect();
    visible.sort_by_key(|(marker, node)| (marker.is_selected, node.role != Role::Companion));
    let is_crowded = visible.len() > MAX_FULL_SIZE_MARKERS;
    let is_by_server = view.layers.layer == Some(Layer::BestServer);
    let radius = if is_crowded { 0.7 * RADIUS } else { RADIUS };
    let last_heard = plan.last_heard();
    let is_off_terrain = |id| {
        view.results
            .links
            .as_ref()
            .is_some_and(|links| links.network.index_of(id).is_some_and(|index| links.network.is_off_terrain(index)))
    };
    let is_simplified = visible.len() > MAX_DETAILED_MARKERS;
    let mut plain = Mesh::default();
    for (marker, node) in &visible {
        let fill = if is_by_server {
            Some(theme::colour(server_colour(node.id)))
        } else {
            scale.and_then(|scale| scale.colour(node.id))
        };
        if is_simplified {
            let rim = if marker.is_selected { (1.7, theme::SELECTED) } else { (1.3, theme::INK) };
            for (size, colour) in [rim, (0.85, fill.unwrap_or(theme::NO_VALUE))] {
                let first = plain.vertices.len() as u32;
                for corner in [vec2(0.0, -5.0), vec2(4.4, 2.6), vec2(-4.4, 2.6)] {
                    plain.colored_vertex(marker.point + corner * size, colour);
                }
                plain.add_triangle(first, first + 1, first + 2);
            }
            continue;
        }
        let is_unknown = is_off_terrain(node.id);
        let halo = if marker.is_selected { Stroke::new(7.0, theme::SELECTED) } else { Stroke::new(3.5, theme::HALO) };
        painter.add(shape(node.role, marker.point, radius, Color32::TRANSPARENT, halo));
        let liveness = node.heard.zip(last_heard).map(|(heard, newest)| Liveness::of(heard, newest));
        painter.extend(self::node(
            node.role,
            liveness,
            marker.point,
            radius,
            fill.filter(|_| !is_unknown).unwrap_or(theme::NO_VALUE),
        ));
        if is_unknown {
            painter.text(marker.point, Align2::CENTER_CENTER, "?", FontId::proportional(10.0), theme::INK);
        }
        if node.planned {
            painter.extend(plus(marker.point - vec2(radius, radius)));
        }
    }

    painter.add(plain);
    if let Some((sheet, _)) = view.open_sheet()
        && let Some(shown) = &sheet.shown_plan
    {
        for (node, position) in shown
            .nodes()
            .iter()
            .filter(|node| plan.node(node.id).is_none())
            .filter_map(|node| Some((node, node.position?)))
        {
            let fill = scale.and_then(|scale| scale.colour(node.id)).unwrap_or(theme::NO_VALUE);
            painter.extend(self::node(node.role, None, scene.viewport.screen(position), radius, fill));
        }
    }
    let names_all = !(is_simplified || (is_crowded && view.shows_own_lines()));
    let named = visible.iter().rev().filter(|(marker, _)| marker.is_selected || names_all).take(MAX_LABELS);
    let texts: Vec<_> = named
        .map(|(marker, node)| {
            (
                marker.point,
                painter.layout_no_wrap(node.name.chars().take(28).collect(), FontId::proportional(11.5), theme::INK),
            )
        })
        .collect();
    let obstacles: Vec<[f32; 2]> =
        visible.iter().filter(|_| !is_simplified).map(|(marker, _)| marker.point.into()).collect();
    let places =
        place_labels(&obstacles, radius, texts.iter().map(|(point, text)| ((*point).into(), text.size().into())));
    for (corner, (_, text)) in
        places.into_iter().zip(texts).filter_map(|(corner, text)| Some((Pos2::from(corner?), text)))
    {
        painter.rect_filled(
            Rect::from_min_size(corner, text.size()).expand2(vec2(2.0, 0.0)),
            3.0,
            theme::LABEL_BACKING,
        );
        painter.galley(corner, text, theme::INK);
    }
}
