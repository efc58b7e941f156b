//! Asks what stands round the antenna, with a small picture of each answer.

use egui::{
    Align, Align2, Color32, CursorIcon, Layout, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind, Ui,
    WidgetInfo, pos2, vec2,
};

use crate::choice::Choice;
use crate::propagation::{Basis, Clutter};
use crate::study::sheet::Tone;
use crate::ui::kit::cards::chip;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::text;
use crate::ui::kit::theme::{self, CONTROL_RADIUS};

const KINDS: [(Clutter, &str); 5] = [
    (Clutter::Open, "Open"),
    (Clutter::Rural, "Fields"),
    (Clutter::Suburban, "Houses"),
    (Clutter::Urban, "City"),
    (Clutter::Forest, "Forest"),
];
const HEIGHT: f32 = 58.0;
const CAPTION_HEIGHT: f32 = 20.0;
const SPACING: f32 = 5.0;
const PADDING: f32 = 5.0;

/// `in_force` is what the answer went by. Gives what was picked; a second click hands the choice back to the map.
pub fn pick(ui: &mut Ui, in_force: Option<(Clutter, Basis)>) -> Option<Clutter> {
    ui.horizontal(|ui| {
        ui.label("Surroundings");
        let Some((_, basis)) = in_force else { return };
        let (word, tone) = match basis {
            Basis::Entered => ("entered", Tone::Faint),
            Basis::LandCover => ("from map", Tone::Doubtful),
            Basis::Assumed => ("assumed", Tone::Doubtful),
        };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| chip(ui, word, tone, Sense::hover()));
    });
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let pitch = (row.width() + SPACING) / KINDS.len() as f32;
    let mut picked = None;
    for (place, (kind, name)) in KINDS.into_iter().enumerate() {
        let rect = Rect::from_min_size(row.min + vec2(place as f32 * pitch, 0.0), vec2(pitch - SPACING, HEIGHT));
        let basis = in_force.filter(|&(other, _)| other == kind).map(|(_, basis)| basis);
        if button(ui, rect, kind, name, basis) {
            picked = Some(if basis == Some(Basis::Entered) { Clutter::Auto } else { kind });
        }
    }
    picked
}

fn button(ui: &Ui, rect: Rect, kind: Clutter, name: &str, basis: Option<Basis>) -> bool {
    let response = ui.interact(rect, ui.scope_id().with(name), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::RadioButton, ui.is_enabled(), basis.is_some(), name));
    let colours = Colours::of(ui);
    let edge = match basis {
        Some(Basis::Entered) => Stroke::new(1.5, colours.accent),
        _ if response.has_focus() => Stroke::new(1.0, colours.accent),
        Some(_) => Stroke::new(1.5, colours.doubtful),
        None if response.hovered() => Stroke::new(1.0, colours.weak),
        None => Stroke::NONE,
    };
    let fill = if basis == Some(Basis::Entered) { colours.tint(colours.accent) } else { colours.tile };
    ui.painter().rect(rect, CONTROL_RADIUS, fill, edge, StrokeKind::Inside);
    let frame = Rect::from_min_max(rect.min + vec2(PADDING, PADDING), rect.max - vec2(PADDING, CAPTION_HEIGHT));
    Picture { painter: ui.painter(), frame, colours }.paint(kind);
    let caption = pos2(rect.center().x, rect.bottom() - CAPTION_HEIGHT / 2.0);
    ui.painter().text(caption, Align2::CENTER_CENTER, name, text::regular(text::SMALL), colours.text);
    response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(kind.label()).clicked()
}

/// A scene from the side. Places in it are shares of its width from the left, and of its height from the ground.
struct Picture<'a> {
    painter: &'a Painter,
    frame: Rect,
    colours: &'a Colours,
}

impl Picture<'_> {
    fn paint(&self, kind: Clutter) {
        match kind {
            Clutter::Open | Clutter::Auto => {
                self.polygon(&[[0.1, 0.0], [0.4, 0.16], [0.6, 0.16], [0.9, 0.0]], theme::GROUND)
            }
            Clutter::Rural => {
                self.round_tree(0.15, 0.42);
                self.round_tree(0.86, 0.32);
            }
            Clutter::Suburban => {
                self.house(0.02);
                self.house(0.6);
            }
            Clutter::Urban => {
                for (left, height) in [(0.0, 0.7), (0.21, 0.95), (0.6, 0.8), (0.81, 1.0)] {
                    self.block(left, height);
                }
            }
            Clutter::Forest => {
                for (middle, height) in [(0.11, 0.82), (0.31, 1.0), (0.69, 0.88), (0.89, 1.0)] {
                    self.polygon(&[[middle - 0.12, 0.1], [middle, height], [middle + 0.12, 0.1]], self.leaves());
                    self.line([middle, 0.0], [middle, 0.1], theme::GROUND);
                }
            }
        }
        self.line([0.0, 0.0], [1.0, 0.0], theme::GROUND);
        self.line([0.5, 0.0], [0.5, 0.68], self.colours.accent);
        self.painter.circle_filled(self.at([0.5, 0.68]), 2.2, self.colours.accent);
    }

    fn at(&self, [across, up]: [f32; 2]) -> Pos2 {
        self.frame.lerp_inside(vec2(across, 1.0 - up))
    }

    fn leaves(&self) -> Color32 {
        theme::TREES.lerp_to_gamma(self.colours.good, 0.35)
    }

    fn walls(&self) -> Color32 {
        self.colours.line.lerp_to_gamma(self.colours.weak, 0.55)
    }

    fn line(&self, from: [f32; 2], to: [f32; 2], colour: Color32) {
        self.painter.line_segment([self.at(from), self.at(to)], (1.5, colour));
    }

    fn polygon(&self, corners: &[[f32; 2]], colour: Color32) {
        let corners = corners.iter().map(|&corner| self.at(corner)).collect();
        self.painter.add(Shape::convex_polygon(corners, colour, Stroke::NONE));
    }

    fn rectangle(&self, from: [f32; 2], to: [f32; 2], colour: Color32) {
        self.painter.rect_filled(Rect::from_two_pos(self.at(from), self.at(to)), 0.0, colour);
    }

    fn round_tree(&self, middle: f32, height: f32) {
        self.line([middle, 0.0], [middle, height / 2.0], theme::GROUND);
        self.painter.circle_filled(
            self.at([middle, 0.75 * height]),
            0.35 * height * self.frame.height(),
            self.leaves(),
        );
    }

    fn house(&self, left: f32) {
        self.rectangle([left + 0.04, 0.0], [left + 0.34, 0.34], self.walls());
        self.rectangle([left + 0.15, 0.0], [left + 0.23, 0.2], self.colours.tile);
        self.polygon(&[[left, 0.34], [left + 0.19, 0.64], [left + 0.38, 0.34]], theme::ROOFS);
    }

    fn block(&self, left: f32, height: f32) {
        self.rectangle([left, 0.0], [left + 0.19, height], self.walls());
        for floor in (0..).map(|floor| 0.16 + 0.2 * floor as f32).take_while(|floor| floor + 0.12 < height) {
            self.rectangle([left + 0.05, floor], [left + 0.14, floor + 0.07], self.colours.tile);
        }
    }
}
