//! A study's page: its options, its answer, and the buttons in the foot.
//!
//! The options come first, so that they stay where they are when an answer arrives.

pub(super) mod answer;
mod counters;
mod experiment;
mod fidelity;
mod form;
mod improve;
mod pair;
mod routing;
mod site;
mod transfers;
mod trial;
mod verify;

use egui::Ui;

use self::form::PanelForm;
pub use self::trial::show as trial;
use super::{advice, page};
use crate::study::interface::{Study, StudyEntry, Topic};
use crate::study::operator::calibrate::CalibrateStudy;
use crate::study::operator::checkup::CheckupStudy;
use crate::study::operator::compare::CompareStudy;
use crate::study::operator::regions::RegionsStudy;
use crate::study::operator::replay::ReplayStudy;
use crate::study::operator::site::SiteStudy;
use crate::study::operator::tune::TuneStudy;
use crate::study::operator::why::WhyStudy;
use crate::study::research::experiment::ExperimentStudy;
use crate::study::research::fidelity::FidelityStudy;
use crate::study::research::routing::{PacketsStudy, ProtocolsStudy, RoutesStudy};
use crate::study::research::touch::TouchStudy;
use crate::study::research::transfers::TransfersStudy;
use crate::ui::command::{Command, StudyCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::cards::{fold, primary_button};
use crate::ui::kit::text::lead;
use crate::ui::kit::theme::GAP;
use crate::ui::kit::widgets::steady;
use crate::ui::model::studies::Page;
use crate::ui::view::View;

type Draw = fn(&mut Ui, View<'_>);

/// What a study shows besides its form.
struct CustomPanel {
    /// Drawn below the form.
    options: Draw,
    answer: Draw,
    /// At the left of the foot.
    buttons: Draw,
}

/// The one list of hand-made panels. A study that is not here gets its form and the plain answer.
fn custom_panel(study: &StudyEntry) -> CustomPanel {
    let plain = CustomPanel { options: |_, _| {}, answer: answer::show, buttons: answer::buttons };
    let with_options = |options: Draw| CustomPanel { options, ..plain };
    match study.name {
        SiteStudy::NAME => CustomPanel { options: site::options, answer: site::alternatives, buttons: site::buttons },
        ExperimentStudy::NAME => {
            CustomPanel { options: experiment::options, answer: experiment::progress, buttons: experiment::buttons }
        }
        CheckupStudy::NAME => CustomPanel { answer: checkup, buttons: |_, _| {}, ..plain },
        TuneStudy::NAME => CustomPanel { buttons: improve::tuning_buttons, ..plain },
        WhyStudy::NAME => with_options(pair::show),
        CompareStudy::NAME => with_options(improve::baseline),
        RegionsStudy::NAME => with_options(improve::regions),
        CalibrateStudy::NAME => with_options(verify::calibration),
        ReplayStudy::NAME => with_options(verify::packets),
        ProtocolsStudy::NAME | PacketsStudy::NAME => with_options(routing::protocol),
        RoutesStudy::NAME => with_options(routing::routes),
        TouchStudy::NAME => with_options(routing::tracks),
        TransfersStudy::NAME => with_options(transfers::inspector),
        FidelityStudy::NAME => with_options(fidelity::candidates),
        _ => plain,
    }
}

fn checkup(ui: &mut Ui, view: View<'_>) {
    if let Some((report, _)) = view.checkup() {
        lead(ui, &report.headline);
    }
    if view.study_run().is_some() {
        advice::show(ui, view);
    }
}

pub fn show(ui: &mut Ui, view: View<'_>, topic: Topic) {
    let panel = custom_panel(topic.study);
    page::foot(ui, |ui| answer::more(ui, view, |ui| (panel.buttons)(ui, view)));
    page::body(ui, |ui| {
        page::header(ui, view, Page::Study(topic));
        steady(ui, "options", |ui| {
            // An experiment has its Start in the foot, below the choices that it needs.
            if topic.study.is_live || topic.study.is::<ExperimentStudy>() {
                form(ui, view, topic);
            } else {
                start_button(ui, view, topic);
                fold(ui, "Options", false, |ui| form(ui, view, topic));
            }
            (panel.options)(ui, view);
        });
        ui.add_space(GAP / 2.0);
        steady(ui, "answer", |ui| (panel.answer)(ui, view));
    });
}

fn form(ui: &mut Ui, view: View<'_>, topic: Topic) {
    let choices = view.studies.choices(topic.study);
    if let Some(changed) = choices.form(&view.study_inputs(topic), &mut PanelForm { ui, view }) {
        view.send(StudyCommand::SetChoices(changed));
    }
}

fn start_button(ui: &mut Ui, view: View<'_>, topic: Topic) {
    let start = Command::StartStudy(topic);
    if view.study_run().is_some_and(|run| !run.is_final) {
        command_button(ui, view, Command::StopStudy(topic));
    } else if ui.add_enabled(view.can_do(&start), primary_button(ui, start.label())).clicked() {
        view.send(start);
    }
}
