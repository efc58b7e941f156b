//! Links: solid if observed, dashed if predicted, with an arrow if one-way.
//!
//! Each is one textured strip, whatever its length, so that tens of thousands stay cheap.

use egui::epaint::Vertex;
use egui::{Color32, ColorImage, Context, Mesh, Pos2, Shape, Stroke, TextureHandle, TextureOptions, pos2};

use super::Scene;
use crate::network::NodeIndex;
use crate::plan::NodeId;
use crate::study::graph::neighbours::{LinkLine, two_way_chance};
use crate::study::sheet::Tone;
use crate::study::wording::figures::chance;
use crate::ui::kit::theme;
use crate::ui::model::layers::LinksShown;
use crate::ui::view::View;

const DASH_PERIOD: f32 = 10.0;
const PICKING_DISTANCE: f32 = 4.0;
/// A shorter line lies wholly under the markers at its ends.
const MIN_VISIBLE_LENGTH: f32 = 4.0;
/// All the links of more selected nodes would hide the map.
const MAX_EMPHASISED: usize = 100;
/// Of the links in view, the strongest. Far fewer already merge into a blot.
const MAX_DRAWN: usize = 20_000;

/// Dashes along its length and soft edges across it.
pub fn dash_texture(context: &Context) -> TextureHandle {
    let pixel = |index: usize| {
        if index % 10 < 6 && (1..3).contains(&(index / 10)) { Color32::WHITE } else { Color32::TRANSPARENT }
    };
    context.load_texture(
        "dashes",
        ColorImage::new([10, 4], (0..40).map(pixel).collect()),
        TextureOptions::LINEAR_REPEAT,
    )
}

/// Many lines in one mesh, each a textured strip.
pub struct Strips(Mesh);

impl Strips {
    pub fn new(dashes: &TextureHandle) -> Self {
        Self(Mesh::with_texture(dashes.id()))
    }

    fn reserve(&mut self, lines: usize) {
        self.0.reserve_vertices(4 * lines);
        self.0.reserve_triangles(2 * lines);
    }

    pub fn add(&mut self, [from, to]: [Pos2; 2], stroke: Stroke, is_dashed: bool) {
        let side = (to - from).normalized().rot90() * stroke.width;
        let [start, end] = if is_dashed { [0.0, from.distance(to) / DASH_PERIOD] } else { [0.3; 2] };
        let first = self.0.vertices.len() as u32;
        for (pos, uv) in [
            (from + side, pos2(start, 0.0)),
            (from - side, pos2(start, 1.0)),
            (to + side, pos2(end, 0.0)),
            (to - side, pos2(end, 1.0)),
        ] {
            self.0.vertices.push(Vertex { pos, uv, color: stroke.color });
        }
        self.0.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| first + corner));
    }

    /// A line from sender to listener, with an arrowhead if it works in that direction only.
    pub fn add_link(&mut self, ends: [Pos2; 2], stroke: Stroke, is_dashed: bool, is_one_way: bool) {
        self.add(ends, stroke, is_dashed);
        if is_one_way && ends[0].distance(ends[1]) > 24.0 {
            let tip = ends[0].lerp(ends[1], 0.6);
            let along = (ends[1] - ends[0]).normalized() * 7.0;
            for splay in [-0.6, 0.6] {
                self.add([tip - along + along.rot90() * splay, tip], stroke, false);
            }
        }
    }

    pub fn into_shape(self) -> Shape {
        Shape::mesh(self.0)
    }
}

pub fn link_colour(is_good: bool) -> Color32 {
    if is_good { theme::GOOD_LINK } else { theme::MARGINAL_LINK }
}

/// How far along the segment the point nearest to `point` is, from 0 to 1, and how far away.
pub fn nearest_on([from, to]: [Pos2; 2], point: Pos2) -> (f32, f32) {
    let share = ((point - from).dot(to - from) / from.distance_sq(to).max(1e-6)).clamp(0.0, 1.0);
    (share, from.lerp(to, share).distance(point))
}

/// An answer's own lines, which stand in for the links. Says whether it has any.
pub fn draw_answer(scene: &Scene<'_>, view: View<'_>, dashes: &TextureHandle) -> bool {
    let Some((sheet, is_current)) = view.open_sheet().filter(|(sheet, _)| !sheet.lines.is_empty()) else {
        return false;
    };
    let mut strips = Strips::new(dashes);
    for lines in &sheet.lines {
        let (width, opacity) = if lines.tone == Tone::Faint { (1.0, 0.45) } else { (2.2, 1.0) };
        let stroke = Stroke::new(
            width,
            theme::tone(lines.tone).gamma_multiply(if is_current { opacity } else { 0.4 * opacity }),
        );
        for segment in &lines.segments {
            strips.add_link(
                segment.map(|end| scene.viewport.screen(end)),
                stroke,
                lines.is_dashed,
                lines.tone != Tone::Faint,
            );
        }
    }
    scene.painter.add(strips.into_shape());
    true
}

/// A thick solid line with a light core, unlike any link.
pub fn draw_bridges(scene: &Scene<'_>, view: View<'_>) {
    let plan = view.plan();
    for bridge in &plan.bridges {
        if let [Some(from), Some(to)] = bridge.ends().map(|id| scene.markers[plan.index_of(id)?]) {
            scene.painter.line_segment([from.point, to.point], Stroke::new(5.0, theme::ACCENT));
            scene.painter.line_segment([from.point, to.point], Stroke::new(1.5, theme::HALO));
        }
    }
}

/// A dotted line from each moved copy to the real node that it was copied from.
pub fn draw_tethers(scene: &Scene<'_>, view: View<'_>, dashes: &TextureHandle) {
    let plan = view.plan();
    let mut strips = Strips::new(dashes);
    for (copy, node) in scene.markers.iter().zip(plan.nodes()) {
        if let Some((copy, original)) = copy.zip(node.copy_of.and_then(|id| scene.markers[plan.index_of(id)?])) {
            strips.add([original.point, copy.point], Stroke::new(1.2, theme::SELECTED.gamma_multiply(0.6)), true);
        }
    }
    scene.painter.add(strips.into_shape());
}

/// The lines run between the nodes where they are now, so they keep up with a drag even while
/// their strengths are a step behind. Returns the ends of the one under the pointer.
pub fn draw_links(scene: &Scene<'_>, view: View<'_>, dashes: &TextureHandle) -> Option<[NodeId; 2]> {
    let links = view.results.links.as_ref()?;
    let plan = view.plan();
    let id = |index: usize| links.network.nodes[index].node.id;
    let markers: Vec<_> =
        (0..links.network.nodes.len()).map(|index| scene.markers[plan.index_of(id(index))?]).collect();
    let emphasises = (1..=MAX_EMPHASISED).contains(&view.selection.len());
    let place = |ends: [usize; 2]| {
        let [from, to] = [markers[ends[0]]?, markers[ends[1]]?];
        let is_seen = from.point.distance_sq(to.point) > MIN_VISIBLE_LENGTH * MIN_VISIBLE_LENGTH
            && scene.viewport.rect.intersects(egui::Rect::from_two_pos(from.point, to.point));
        is_seen.then_some(([from.point, to.point], emphasises && (from.is_selected || to.is_selected)))
    };
    let is_shown = |line: &LinkLine| {
        view.layers.links == LinksShown::All || (view.layers.links == LinksShown::Strongest && line.is_prominent)
    };
    let mut faint = Strips::new(dashes);
    let mut bold = Strips::new(dashes);
    if view.layers.links == LinksShown::All {
        faint.reserve(links.lines.len().min(MAX_DRAWN));
    }
    let is_crowded = emphasises || (view.layers.links == LinksShown::All && links.lines.len() > 500);
    let pointer = scene.response.hover_pos();
    let mut hovered = (PICKING_DISTANCE, None);
    let mut room = MAX_DRAWN;
    for (line, (ends, is_selected)) in links.lines.iter().filter_map(|line| Some((line, place(line.ends)?))) {
        let colour = link_colour(line.is_good);
        if is_selected {
            bold.add_link(ends, Stroke::new(1.8, colour), !line.is_observed, line.is_one_way);
        } else if is_shown(line) && room > 0 {
            room -= 1;
            faint.add_link(
                ends,
                Stroke::new(1.3, colour.gamma_multiply(if is_crowded { 0.25 } else { 0.8 })),
                !line.is_observed,
                line.is_one_way,
            );
        } else {
            continue;
        }
        if let Some(distance) =
            pointer.map(|pointer| nearest_on(ends, pointer).1).filter(|distance| *distance < hovered.0)
        {
            hovered = (distance, Some((line, ends)));
        }
    }
    for (ends, _) in links
        .network
        .unknown_pairs()
        .iter()
        .filter_map(|pair| place(pair.map(NodeIndex::index)))
        .filter(|(_, is_selected)| *is_selected)
    {
        faint.add(ends, Stroke::new(1.0, theme::UNKNOWN), true);
    }
    scene.painter.extend([faint.into_shape(), bold.into_shape()]);

    let (line, ends) = hovered.1?;
    scene.painter.line_segment(ends, Stroke::new(2.5, theme::SELECTED));
    let [from, to] = line.ends.map(|end| &links.network.nodes[end].node.name);
    let direction = if line.is_one_way { "to" } else { "and" };
    let source = match (line.is_observed, line.is_one_way) {
        (true, _) => "observed".to_owned(),
        (false, true) => "predicted".to_owned(),
        (false, false) => format!("predicted with a chance of {}", chance(two_way_chance(&links.network, line.ends))),
    };
    scene.response.clone().on_hover_text_at_pointer(format!(
        "{from} {direction} {to}: {:.0} dB margin, {source}\nClick for the profile",
        line.margin.0
    ));
    Some(line.ends.map(id))
}
