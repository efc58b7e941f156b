//! The tracks that nodes follow, as thin lines.

use egui::{Shape, Stroke};

use super::Scene;
use crate::ui::view::View;

/// Shared among all the tracks, whose points are thinned to fit.
const MAX_POINTS: usize = 4000;

pub fn draw(scene: &Scene<'_>, view: View<'_>) {
    let plan = view.plan();
    let stride = plan.tracks.iter().map(|track| track.points.len()).sum::<usize>() / MAX_POINTS + 1;
    for track in plan.tracks.iter() {
        let points = track.points.iter().step_by(stride).chain(track.points.last());
        let colour = if view.selection.contains(&track.node) {
            scene.colours.accent
        } else {
            scene.colours.ink.gamma_multiply(0.5)
        };
        scene.painter.add(Shape::line(
            points.map(|point| scene.viewport.screen(point.position())).collect(),
            Stroke::new(1.2, colour),
        ));
    }
}
