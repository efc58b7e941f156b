//! Lines on the map: an answer's, bridges and tethers, and the strips that links are made of too.
//!
//! Each is one textured strip, whatever its length, so that tens of thousands stay cheap.

use egui::epaint::Vertex;
use egui::{Color32, ColorImage, Context, Mesh, Pos2, Shape, Stroke, TextureHandle, TextureOptions, pos2};

use super::Scene;
use crate::study::sheet::Tone;
use crate::ui::kit::theme;
use crate::ui::view::View;

const DASH_PERIOD: f32 = 9.0;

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

    pub fn reserve(&mut self, lines: usize) {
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
            scene.painter.line_segment([from.point, to.point], Stroke::new(5.0, scene.colours.accent));
            scene.painter.line_segment([from.point, to.point], Stroke::new(1.5, scene.colours.halo));
        }
    }
}

/// A dotted line from each moved copy to the real node that it was copied from.
pub fn draw_tethers(scene: &Scene<'_>, view: View<'_>, dashes: &TextureHandle) {
    let plan = view.plan();
    let mut strips = Strips::new(dashes);
    for (copy, node) in scene.markers.iter().zip(plan.nodes()) {
        if let Some((copy, original)) = copy.zip(node.copy_of.and_then(|id| scene.markers[plan.index_of(id)?])) {
            strips.add([original.point, copy.point], Stroke::new(1.2, scene.colours.accent.gamma_multiply(0.6)), true);
        }
    }
    scene.painter.add(strips.into_shape());
}
