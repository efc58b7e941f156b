//! "My repeater": the answer for one spot, the advice on it, and what the site is like.
//!
//! Each part of the answer has a place of fixed height, so the controls between them stay where they are.

use egui::{Align, Layout, RichText, Ui};

use super::links;
use super::{hardware, limits};
use crate::geo::LatLon;
use crate::study::operator::site::{DeviceAdvice, MAX_WALK, Reached, SiteReport, SiteStudy, SpotReport, way_between};
use crate::study::sheet::Figure;
use crate::ui::command::{Command, MapCommand, SiteCommand, StartCommand};
use crate::ui::controls::edit_choices;
use crate::ui::kit::cards::{self, link_row};
use crate::ui::kit::figures::tiles;
use crate::ui::kit::link_row::LinkRow;
use crate::ui::kit::text::{self, hint, lead, paragraph, strong};
use crate::ui::kit::widgets::{dimmed, fixed_height, form, number, row_label, steady, text_field};
use crate::ui::model::map::area_around;
use crate::ui::panels::search::towns;
use crate::ui::panels::studies::answer;
use crate::ui::view::View;
use crate::units::{Db, Metres};

/// For two lines.
const SENTENCE_HEIGHT: f32 = 42.0;
/// For a title and two lines below it.
const ADVICE_HEIGHT: f32 = 58.0;
const NEIGHBOURS_SHOWN: usize = 4;
const TILES: [&str; 3] = ["Joins the mesh", "Serves", "Delivery"];

pub fn show(ui: &mut Ui, view: View<'_>) {
    let answered = view.site_report();
    let report = answered.as_ref().map(|(report, ..)| &**report);
    let spot = report.and_then(|report| report.spot.as_ref());
    let is_current = answered.as_ref().is_some_and(|&(.., is_current)| is_current);

    form(ui, "position", |ui| position(ui, view));
    steady(ui, "sentence", |ui| fixed_height(ui, SENTENCE_HEIGHT, |ui| sentence(ui, view, report, is_current)));
    let figures =
        report.map_or_else(|| TILES.map(|label| Figure::new(label, "–", "")).into(), |report| report.figures(0));
    dimmed(ui, is_current, |ui| tiles(ui, &figures));
    if let Some(report) = report.filter(|_| answer::shows_details(ui)) {
        for note in std::iter::once(&report.verdict).chain(&report.notes) {
            paragraph(ui, note);
        }
        return;
    }
    let answer_part = |ui: &mut Ui, id: &str, height: f32, part: fn(&mut Ui, View<'_>, &SpotReport)| {
        let draw = |ui: &mut Ui| {
            if let Some(spot) = spot {
                dimmed(ui, is_current, |ui| part(ui, view, spot));
            }
        };
        steady(ui, id, |ui| fixed_height(ui, height, draw));
    };
    edit_choices::<SiteStudy>(view, |choices| {
        steady(ui, "site", |ui| hardware::show(ui, view, &mut choices.rules, spot.and_then(|spot| spot.surroundings)));
        answer_part(ui, "mast", ADVICE_HEIGHT, mast_advice);
        let heading_height = 2.0 * text::BODY + 4.0;
        let neighbours_height = heading_height + NEIGHBOURS_SHOWN as f32 * links::ROW_HEIGHT + cards::ROW_HEIGHT + 6.0;
        answer_part(ui, "neighbours", neighbours_height, neighbours);
        answer_part(ui, "device", ADVICE_HEIGHT, device_advice);
        answer_part(ui, "nearby", cards::ROW_HEIGHT, better_spot);
        limits::show(ui, view, &mut choices.rules, |ui| {
            let help = "How far to look for a better spot.";
            number(ui, ["Walk up to", help], &mut choices.walk.0, [0.0, MAX_WALK.0], "m");
        });
    });
}

fn position(ui: &mut Ui, view: View<'_>) {
    let label = row_label(ui, "Position");
    let shown = view.studies.choices_of::<SiteStudy>().spot.map(|spot| spot.to_string()).unwrap_or_default();
    // A form is first laid out unseen, and cannot hold the keyboard then.
    if ui.is_visible() && view.site.wants_coordinates {
        view.send(SiteCommand::CoordinatesFocused);
        ui.memory_mut(|memory| memory.request_focus(label.id.with("text")));
    }
    if let Some(text) = text_field(ui, &label, &shown, "37.8817, -121.9142").filter(|text| !text.trim().is_empty()) {
        match (text.parse::<LatLon>(), towns(&text).next()) {
            (Ok(position), _) => {
                view.send(MapCommand::GoTo(area_around([position])));
                view.send(SiteCommand::Judge(position.tidied()));
            }
            (Err(_), Some((_, town))) => view.send(MapCommand::GoTo(area_around([town]))),
            (Err(cause), None) => view.report_problem(cause),
        }
    }
    ui.end_row();
}

fn sentence(ui: &mut Ui, view: View<'_>, report: Option<&SiteReport>, is_current: bool) {
    match (report, view.study_run().map(|run| &run.answer)) {
        (Some(report), _) => dimmed(ui, is_current, |ui| lead(ui, &report.sentence(0))),
        (None, Some(Some(Err(cause)))) => {
            paragraph(ui, RichText::new(format!("No answer: {cause}.")).color(ui.visuals().warn_fg_color))
        }
        (None, Some(_)) => hint(ui, "Working…"),
        (None, None) => lead(ui, "Click your roof on the map, or paste its coordinates."),
    };
}

/// A line of advice with its reason, and perhaps a button at its right.
fn advice(ui: &mut Ui, view: View<'_>, title: &str, reason: &str, action: Option<(String, SiteCommand)>) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some((label, command)) = action
                && ui.button(label).clicked()
            {
                view.send(command);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(egui::Label::new(strong(title)).truncate())
            });
        });
    });
    hint(ui, reason);
}

fn mast_advice(ui: &mut Ui, view: View<'_>, spot: &SpotReport) {
    let units = view.preferences.units;
    let action =
        spot.mast.change().map(|height| (format!("Try {}", units.length(height)), SiteCommand::TryMast(height)));
    advice(ui, view, &spot.mast.title(units), &spot.mast.reason(units), action);
}

fn device_advice(ui: &mut Ui, view: View<'_>, spot: &SpotReport) {
    let Some(device) = spot.device else { return };
    let action = match device {
        DeviceAdvice::Stronger { board, .. } => Some(("Try it".to_owned(), SiteCommand::TryDevice(board))),
        _ => None,
    };
    advice(ui, view, &device.title(), &device.reason(), action);
}

fn neighbours(ui: &mut Ui, view: View<'_>, spot: &SpotReport) {
    ui.label(strong("Neighbours"));
    let count = spot.two_way.len() + spot.weak.len();
    if view.plan().nodes().is_empty() {
        hint(ui, "Load the known repeaters to see whether it joins them.");
        ui.horizontal(|ui| {
            for (label, command) in
                [("From a server", StartCommand::AskServer.into()), ("From a file", Command::Import)]
            {
                if ui.button(label).clicked() {
                    view.send(command);
                }
            }
        });
        return;
    } else if count == 0 {
        hint(ui, "No node is likely to be in reach.");
        return;
    }
    let link = |reached: &Reached| LinkRow {
        is_observed: false,
        name: reached.node.name.clone(),
        distance: Some(Metres::from_km(reached.distance_km)),
        chance: reached.chance,
        margin: Some(Db(reached.margin_db)),
    };
    links::rows(ui, view.preferences.units, spot.two_way.iter().chain(&spot.weak).take(NEIGHBOURS_SHOWN).map(link));
    let detail = format!("{} both ways, {} weak", spot.two_way.len(), spot.weak.len());
    if link_row(ui, "All neighbours", &detail).clicked() {
        view.send(MapCommand::ShowTable(SpotReport::NEIGHBOURS_TABLE));
    }
}

fn better_spot(ui: &mut Ui, view: View<'_>, spot: &SpotReport) {
    let here = view.studies.choices_of::<SiteStudy>().spot;
    if let Some((here, better)) = here.zip(spot.better_spot)
        && link_row(ui, "Try a better spot", &way_between(here, better, view.preferences.units)).clicked()
    {
        view.send(SiteCommand::Judge(better));
    }
}
