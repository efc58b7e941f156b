//! Links, on request: the best of the pointed or selected node, the backbone, or all.
//!
//! They are solid if observed, dashed if predicted, amber if doubtful, and have an arrow if they work one way only.

use egui::{Pos2, Rect, Shape, Stroke, TextureHandle};

use super::Scene;
use super::clusters::Marker;
use super::lines::{Strips, nearest_on};
use crate::network::NodeIndex;
use crate::plan::NodeId;
use crate::study::graph::neighbours::{LinkLine, two_way_chance};
use crate::study::wording::figures::chance;
use crate::ui::model::layers::LinksShown;
use crate::ui::view::View;
use crate::ui::workers::{BEST_LINKS, LinksView};

const PICKING_DISTANCE: f32 = 4.0;
/// A shorter line lies wholly under the markers at its ends.
const MIN_VISIBLE_LENGTH: f32 = 6.0;
/// The links of more selected nodes would hide the map.
const MAX_SELECTED: usize = 12;
/// Of the links in view, the strongest. Far fewer already merge into a blot.
const MAX_DRAWN: usize = 10_000;
/// With more lines, each is drawn thinner.
const MAX_BOLD_LINES: usize = 20;
const MAX_CLEAR_LINES: usize = 500;

/// What the links of one frame leave for others to do.
#[derive(Default)]
pub struct DrawnLinks {
    /// The ends of the one under the pointer.
    pub hovered: Option<[NodeId; 2]>,
    /// The nodes at the ends of the best ones, which are worth naming.
    pub neighbours: Vec<NodeId>,
}

/// The selected nodes whose links are drawn. A study's answer takes their place.
pub fn selected(view: View<'_>) -> Vec<NodeId> {
    let shows_answer = view.studies.is_open() && view.sheet().is_some();
    let shown = if shows_answer || view.selection.len() > MAX_SELECTED { 0 } else { MAX_SELECTED };
    view.selection.iter().copied().take(shown).collect()
}

/// The lines run between the nodes where they are now, so they keep up with a drag even while their strengths are a
/// step behind.
pub fn draw(scene: &Scene<'_>, view: View<'_>, pointed: Option<NodeId>, dashes: &TextureHandle) -> DrawnLinks {
    let Some(links) = &view.results.links else { return DrawnLinks::default() };
    let plan = view.plan();
    let colours = scene.colours;
    let choice = view.layers.links;
    let id = |index: usize| links.network.nodes[index].node.id;
    let mut focus: Vec<usize> =
        selected(view).into_iter().chain(pointed).filter_map(|id| links.network.index_of(id)).collect();
    focus.dedup();
    if focus.is_empty() && !choice.shows_the_mesh() {
        return DrawnLinks::default();
    }
    let markers: Vec<Option<Marker>> =
        (0..links.network.nodes.len()).map(|index| scene.markers[plan.index_of(id(index))?]).collect();
    let place = |ends: [usize; 2]| {
        let [from, to] = [markers[ends[0]]?.point, markers[ends[1]]?.point];
        let is_seen = from.distance_sq(to) > MIN_VISIBLE_LENGTH * MIN_VISIBLE_LENGTH
            && scene.viewport.rect.intersects(Rect::from_two_pos(from, to));
        is_seen.then_some([from, to])
    };

    let mesh = match choice {
        LinksShown::All => &links.lines[..],
        LinksShown::Backbone => &links.backbone[..],
        LinksShown::Best | LinksShown::OfNode => &[],
    };
    let mesh: Vec<_> = mesh.iter().filter_map(|line| Some((line, place(line.ends)?))).take(MAX_DRAWN).collect();
    let limit = if choice.shows_all_of_a_node() { usize::MAX } else { BEST_LINKS };
    let own = focus.iter().flat_map(|&node| links.of_node(node).take(limit));
    let own: Vec<_> = own.filter_map(|line| Some((line, place(line.ends)?))).collect();

    let mut strips = Strips::new(dashes);
    strips.reserve(mesh.len() + 2 * own.len());
    let opacity = if mesh.len() > MAX_CLEAR_LINES { 0.16 } else { 0.7 } * if own.is_empty() { 1.0 } else { 0.5 };
    for &(line, ends) in &mesh {
        let colour = if line.is_good { colours.ink } else { colours.doubtful };
        let has_arrow = line.is_one_way && mesh.len() <= MAX_CLEAR_LINES;
        strips.add_link(ends, Stroke::new(1.2, colour.gamma_multiply(opacity)), !line.is_observed, has_arrow);
    }
    let unknown = links.network.unknown_pairs().iter().map(|pair| pair.map(NodeIndex::index));
    let unknown = unknown.filter(|pair| pair.iter().any(|end| focus.contains(end)));
    for ends in unknown.filter_map(place).take(if choice.shows_all_of_a_node() { MAX_CLEAR_LINES } else { 0 }) {
        strips.add(ends, Stroke::new(1.0, colours.no_value), true);
    }
    let is_bold = own.len() <= MAX_BOLD_LINES;
    for (_, ends) in own.iter().filter(|_| is_bold) {
        strips.add(*ends, Stroke::new(4.0, colours.halo.gamma_multiply(0.5)), false);
    }
    for &(line, ends) in own.iter().rev() {
        let width = if !is_bold {
            1.0
        } else if line.is_observed {
            2.4
        } else {
            1.8
        };
        strips.add_link(ends, Stroke::new(width, colours.link(line.is_good)), !line.is_observed, line.is_one_way);
    }
    scene.painter.add(strips.into_shape());

    let best = focus.iter().flat_map(|&node| links.of_node(node).take(BEST_LINKS));
    let hovered = scene.response.hover_pos().and_then(|pointer| under_pointer(own.iter().chain(&mesh), pointer));
    if let Some((line, ends)) = hovered {
        scene.painter.add(Shape::line_segment(ends, Stroke::new(3.0, colours.link(line.is_good))));
        scene.response.clone().on_hover_text_at_pointer(describe(links, line));
    }
    DrawnLinks {
        hovered: hovered.map(|(line, _)| line.ends.map(id)),
        neighbours: best.flat_map(|line| line.ends.map(id)).collect(),
    }
}

type PlacedLine<'a> = (&'a LinkLine, [Pos2; 2]);

fn under_pointer<'a>(lines: impl Iterator<Item = &'a PlacedLine<'a>>, pointer: Pos2) -> Option<PlacedLine<'a>> {
    let near = lines.map(|line| (nearest_on(line.1, pointer).1, line)).filter(|near| near.0 < PICKING_DISTANCE);
    near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, line)| *line)
}

fn describe(links: &LinksView, line: &LinkLine) -> String {
    let [from, to] = line.ends.map(|end| &links.network.nodes[end].node.name);
    let direction = if line.is_one_way { "to" } else { "and" };
    let source = match (line.is_observed, line.is_one_way) {
        (true, _) => "observed".to_owned(),
        (false, true) => "predicted".to_owned(),
        (false, false) => format!("predicted with a chance of {}", chance(two_way_chance(&links.network, line.ends))),
    };
    format!("{from} {direction} {to}: {:.0} dB margin, {source}\nClick for the profile", line.margin.0)
}
