//! Every name on the map. They are gathered while the frame is drawn, and placed last, the most important first.

use std::cell::RefCell;
use std::sync::Arc;

use egui::epaint::TextShape;
use egui::{Align2, Color32, Context, FontId, Galley, Order, Painter, Pos2, Rect, Vec2, vec2};

use super::colours::MapColours;
use crate::render::LabelSpace;
use crate::ui::kit::text;

const MAX_LABELS: usize = 90;
/// Of those that ask for room. Each must be laid out to know its size.
const MAX_TRIED: usize = 300;
const MAX_CHARS: usize = 28;
/// A town or a street is not named again within this distance.
const REPEAT_DISTANCE: f32 = 260.0;
/// How far a town's name may stand aside for a marker.
const TOWN_OFFSETS: [f32; 2] = [8.0, 20.0];
const HALO_OPACITY: f32 = 0.6;

/// What a label names, the most important first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Selected,
    Answer,
    Neighbour,
    Node,
    Town,
    Street,
    Height,
}

/// How a label stands to its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// Beside a marker of this radius.
    Beside(f32),
    /// On the point, or else close to it.
    Near,
    /// On the point, turned by this angle.
    Along(f32),
}

struct Label {
    rank: Rank,
    text: String,
    point: Pos2,
    anchor: Anchor,
}

/// The labels of one frame, and what they must keep clear of.
pub struct Labels {
    map: Rect,
    space: RefCell<LabelSpace>,
    wanted: RefCell<Vec<Label>>,
}

fn bounds(rect: Rect) -> [f32; 4] {
    [rect.left(), rect.top(), rect.right(), rect.bottom()]
}

impl Labels {
    /// The cards that float over the map are kept clear.
    pub fn new(context: &Context, map: Rect) -> Self {
        let mut space = LabelSpace::new(bounds(map.shrink(2.0)));
        context.memory(|memory| {
            let cards = memory.areas().visible_layer_ids().into_iter().filter(|layer| layer.order == Order::Middle);
            for card in cards.filter_map(|layer| memory.area_rect(layer.id)) {
                space.block(bounds(card.expand(3.0)));
            }
        });
        Self { map, space: space.into(), wanted: RefCell::default() }
    }

    pub fn block(&self, rect: Rect) {
        self.space.borrow_mut().block(bounds(rect));
    }

    pub fn block_marker(&self, centre: Pos2, radius: f32) {
        self.space.borrow_mut().block_marker(centre.into(), radius);
    }

    pub fn add(&self, rank: Rank, text: &str, point: Pos2, anchor: Anchor) {
        if !self.map.contains(point) || text.is_empty() {
            return;
        }
        let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        let mut text: String = letters.by_ref().take(MAX_CHARS).collect();
        if letters.next().is_some() {
            text.push('…');
        }
        self.wanted.borrow_mut().push(Label { rank, text, point, anchor });
    }

    /// A label that finds no room is left out.
    pub fn draw(&self, painter: &Painter, colours: &MapColours) {
        let mut wanted = self.wanted.take();
        wanted.sort_by_key(|label| label.rank);
        let mut space = self.space.borrow_mut();
        let mut placed: Vec<&Label> = Vec::new();
        for label in wanted.iter().take(MAX_TRIED) {
            let repeats =
                |other: &&Label| other.text == label.text && other.point.distance(label.point) < REPEAT_DISTANCE;
            if placed.len() == MAX_LABELS || (label.rank >= Rank::Town && placed.iter().any(repeats)) {
                continue;
            }
            let (font, colour) = look(label.rank, colours);
            let galley = painter.layout_no_wrap(label.text.clone(), font, colour);
            if let Some(corner) = place(&mut space, label, galley.size()) {
                let angle = if let Anchor::Along(angle) = label.anchor { angle } else { 0.0 };
                paint_with_halo(painter, corner, galley, angle, colours);
                placed.push(label);
            }
        }
    }
}

fn look(rank: Rank, colours: &MapColours) -> (FontId, Color32) {
    match rank {
        Rank::Selected | Rank::Answer => (text::bold(text::DETAIL), colours.ink),
        Rank::Neighbour | Rank::Node => (text::medium(text::DETAIL), colours.ink),
        Rank::Town => (text::regular(text::DETAIL), colours.place),
        Rank::Street => (text::regular(text::SMALL), colours.place),
        Rank::Height => (text::regular(text::SMALL), colours.contour),
    }
}

/// Gives the text's top left corner, before it is turned.
fn place(space: &mut LabelSpace, label: &Label, size: Vec2) -> Option<Pos2> {
    let centred = Rect::from_center_size(label.point, size);
    let beside = |space: &mut LabelSpace, radius| space.place_beside(label.point.into(), radius, size.into());
    match label.anchor {
        Anchor::Beside(radius) => beside(space, radius).map(Pos2::from),
        Anchor::Near if space.claim(bounds(centred.expand(3.0))) => Some(centred.min),
        Anchor::Near => TOWN_OFFSETS.into_iter().find_map(|offset| beside(space, offset)).map(Pos2::from),
        Anchor::Along(angle) => {
            let [sin, cos] = [angle.sin().abs(), angle.cos().abs()];
            let turned = vec2(size.x * cos + size.y * sin, size.x * sin + size.y * cos);
            space.claim(bounds(Rect::from_center_size(label.point, turned))).then_some(centred.min)
        }
    }
}

pub fn paint_with_halo(painter: &Painter, corner: Pos2, galley: Arc<Galley>, angle: f32, colours: &MapColours) {
    const ROUND: [[f32; 2]; 8] =
        [[-1.0, -1.0], [0.0, -1.0], [1.0, -1.0], [-1.0, 0.0], [1.0, 0.0], [-1.0, 1.0], [0.0, 1.0], [1.0, 1.0]];
    let text = TextShape::new(corner.round(), galley, colours.ink).with_angle_and_anchor(angle, Align2::CENTER_CENTER);
    let halo = text.clone().with_override_text_color(colours.halo.gamma_multiply(HALO_OPACITY));
    for offset in ROUND {
        painter.add(TextShape { pos: halo.pos + Vec2::from(offset), ..halo.clone() });
    }
    painter.add(text);
}
