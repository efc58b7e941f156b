//! What the workers are doing, and any trouble with terrain or tiles.

use egui::containers::menu::MenuButton;
use egui::{Button, Label, RichText, Sense, Ui, vec2};

use crate::study::operator::findings::Kind;
use crate::ui::command::Command;
use crate::ui::controls::command_button;
use crate::ui::kit::colours::Colours;
use crate::ui::kit::figures::paint_meter;
use crate::ui::kit::icons;
use crate::ui::kit::text::{self, paragraph};
use crate::ui::view::View;
use crate::ui::workers::Activity;

const METER_WIDTH: f32 = 36.0;
const TROUBLE_WIDTH: f32 = 320.0;

/// What the workers were doing when their results were last taken in.
#[derive(Default)]
pub struct Status {
    pub job: Option<Activity>,
    pub live: Option<Activity>,
    pub map_error: Option<String>,
}

/// Laid out from the right.
pub fn show(ui: &mut Ui, view: View<'_>, status: &Status) {
    trouble(ui, view, status);
    if let Some(job) = &status.job {
        if icons::button(ui, icons::CLOSE, "Cancel").clicked() {
            job.progress.cancel();
        }
        progress(ui, job);
    } else if view.is_paused {
        command_button(ui, view, Command::Resume);
        words(ui, RichText::new("Results are stopped").color(ui.visuals().warn_fg_color));
    } else if let Some(live) = &status.live {
        if icons::button(ui, icons::PAUSE, Command::Pause.label()).clicked() {
            view.send(Command::Pause);
        }
        progress(ui, live);
    } else {
        words(ui, RichText::new(if view.is_offline() { "Up to date, offline" } else { "Up to date" }).weak());
    }
}

fn words(ui: &mut Ui, words: RichText) {
    ui.add(Label::new(words.size(text::DETAIL)).truncate());
}

fn progress(ui: &mut Ui, activity: &Activity) {
    let (rect, _) = ui.allocate_exact_size(vec2(METER_WIDTH, ui.available_height()), Sense::hover());
    paint_meter(ui, rect, activity.fraction.into(), Colours::of(ui).accent);
    words(ui, RichText::new(&activity.label).weak());
}

fn trouble(ui: &mut Ui, view: View<'_>, status: &Status) {
    let of_map = |cause| format!("Map tiles did not come, because {cause}. The built-in map stands in.");
    let map_error = status.map_error.as_ref().map(of_map);
    let errors: Vec<_> = map_error.into_iter().chain(view.terrain_error.as_ref().map(ToString::to_string)).collect();
    let findings = view.results.links.iter().flat_map(|links| &links.findings);
    let gaps: Vec<_> = findings.filter(|finding| finding.kind == Kind::TerrainMissing).collect();
    if errors.is_empty() && gaps.is_empty() {
        return;
    }
    let label = if errors.is_empty() { "Terrain gaps" } else { "Tiles missing" };
    let label = RichText::new(label).size(text::DETAIL).color(ui.visuals().warn_fg_color);
    MenuButton::from_button(Button::new(label).frame_when_inactive(false)).ui(ui, |ui| {
        ui.set_width(TROUBLE_WIDTH);
        for sentence in errors.iter().chain(gaps.iter().map(|gap| &gap.text)) {
            paragraph(ui, sentence);
        }
        command_button(ui, view, Command::RetryDownloads);
    });
}
