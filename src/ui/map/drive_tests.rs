//! The samples of drive tests, as small dots in the colour of their signal.

use egui::{Color32, Pos2, Shape, Stroke, Ui};

use super::{Scene, keys};
use crate::meshcore::Role;
use crate::plan::{DriveSample, NodeSettings};
use crate::ui::kit::theme::{BAD, DOUBTFUL, GOOD};
use crate::ui::view::View;

/// More are thinned evenly.
const MAX_DRAWN: usize = 4000;
const RADIUS: f32 = 3.5;

/// How well a sample's repeater was heard.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Heard {
    Not,
    Barely,
    Well,
}

impl Heard {
    fn of(sample: &DriveSample, handheld: &NodeSettings, allowance_db: f64) -> Self {
        let snr_db = sample.snr_db.or(sample.rssi_dbm.map(|rssi| rssi - handheld.noise().0));
        match snr_db.map(|snr| snr - handheld.modem().snr_floor().0) {
            None => Self::Not,
            Some(margin_db) if margin_db < allowance_db => Self::Barely,
            Some(_) => Self::Well,
        }
    }

    /// A miss is a ring, so that it differs by more than its colour.
    fn mark(self, centre: Pos2, halo: Color32) -> Vec<Shape> {
        let inside = match self {
            Self::Not => Shape::circle_stroke(centre, RADIUS - 1.0, Stroke::new(1.6, BAD)),
            Self::Barely => Shape::circle_filled(centre, RADIUS - 1.0, DOUBTFUL),
            Self::Well => Shape::circle_filled(centre, RADIUS, GOOD),
        };
        vec![Shape::circle_filled(centre, RADIUS + 1.0, halo), inside]
    }
}

/// With nodes selected, only their samples. Where several were heard at one spot, the best is on top.
pub fn draw(scene: &Scene<'_>, view: View<'_>) {
    let plan = view.plan();
    if !view.layers.shows_drive_tests || plan.drive_samples.is_empty() {
        return;
    }
    let handheld = plan.default_settings(Role::Companion);
    let is_wanted = |sample: &&DriveSample| view.selection.is_empty() || view.selection.contains(&sample.from);
    let thinned = plan.drive_samples.iter().step_by(plan.drive_samples.len().div_ceil(MAX_DRAWN)).filter(is_wanted);
    let place = |sample: &DriveSample| {
        (Heard::of(sample, &handheld, plan.links.fade_allowance_db.0), scene.viewport.screen(sample.position))
    };
    let mut marks: Vec<_> = thinned.map(place).filter(|(_, centre)| scene.viewport.rect.contains(*centre)).collect();
    marks.sort_by_key(|(heard, _)| *heard);
    scene.painter.extend(marks.into_iter().flat_map(|(heard, centre)| heard.mark(centre, scene.colours.halo)));
}

pub fn key(ui: &mut Ui, view: View<'_>) {
    if view.layers.shows_drive_tests && !view.plan().drive_samples.is_empty() {
        let meanings = [(Heard::Well, "heard well"), (Heard::Barely, "barely heard"), (Heard::Not, "not heard")];
        for (heard, meaning) in meanings {
            keys::sample(ui, &format!("Drive test: {meaning}"), |rect| heard.mark(rect.center(), Color32::TRANSPARENT));
        }
    }
}
