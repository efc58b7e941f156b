//! The right panel of the workspaces: the tabs, a study's options, and its answer.
//!
//! The options come first, so that they stay where they are when an answer arrives.

mod answer;
mod checkup;
mod counters;
mod fidelity;
mod form;
mod improve;
mod pair;
mod routing;
mod site;
mod transfers;
mod trial;
mod verify;

use egui::{Button, ScrollArea, Ui};

use self::form::PanelForm;
use crate::study::interface::{Study, StudyEntry, Topic};
use crate::study::operator::calibrate::CalibrateStudy;
use crate::study::operator::checkup::CheckupStudy;
use crate::study::operator::compare::CompareStudy;
use crate::study::operator::regions::RegionsStudy;
use crate::study::operator::replay::ReplayStudy;
use crate::study::operator::site::SiteStudy;
use crate::study::operator::tune::TuneStudy;
use crate::study::operator::why::WhyStudy;
use crate::study::research::fidelity::FidelityStudy;
use crate::study::research::routing::{PacketsStudy, ProtocolsStudy, RoutesStudy};
use crate::study::research::touch::TouchStudy;
use crate::study::research::transfers::TransfersStudy;
use crate::ui::command::{Command, StudyCommand};
use crate::ui::controls::command_button;
use crate::ui::kit::widgets::{hint, steady};
use crate::ui::model::studies::Page;
use crate::ui::view::View;

/// Long options scroll, so that the answer keeps this height, or else this share of a short panel.
const MIN_ANSWER_HEIGHT: f32 = 260.0;
const MAX_RESERVED_SHARE: f32 = 0.4;

type Draw = fn(&mut Ui, View<'_>);

/// What a study shows besides its form.
struct CustomPanel {
    /// Drawn below the form.
    options: Draw,
    answer: Draw,
}

/// The one list of hand-made panels. A study that is not here gets its form and the plain answer.
fn custom_panel(study: &StudyEntry) -> CustomPanel {
    let plain = CustomPanel { options: |_, _| {}, answer: answer::show };
    let with_options = |options: Draw| CustomPanel { options, ..plain };
    match study.name {
        SiteStudy::NAME => CustomPanel { options: site::options, answer: site::alternatives },
        CheckupStudy::NAME => CustomPanel { answer: checkup::show, ..plain },
        TuneStudy::NAME => CustomPanel { answer: improve::tuning_answer, ..plain },
        WhyStudy::NAME => with_options(pair::show),
        CompareStudy::NAME => with_options(improve::variants),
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

pub fn workspace(ui: &mut Ui, view: View<'_>, page: Page) {
    ui.add_space(6.0);
    tabs(ui, view, page);
    hint(ui, page.tab().purpose);
    ui.separator();
    steady(ui, page.tab().title, |ui| match page {
        Page::Study(topic) => study(ui, view, topic),
        Page::Trial => {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| trial::show(ui, view));
        }
    });
}

fn tabs(ui: &mut Ui, view: View<'_>, open: Page) {
    let plan = view.plan();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for page in Page::all_in(open.tab().workspace).filter(|&page| page == open || page.applies_to(&plan)) {
            if ui.add(Button::selectable(page == open, page.tab().title).frame_when_inactive(true)).clicked() {
                view.send(Command::Ask(page));
            }
        }
    });
}

fn study(ui: &mut Ui, view: View<'_>, topic: Topic) {
    let panel = custom_panel(topic.study);
    let reserved = MIN_ANSWER_HEIGHT.min(MAX_RESERVED_SHARE * ui.available_height());
    let options = ScrollArea::vertical().id_salt("options").auto_shrink([false, true]).min_scrolled_height(0.0);
    let drawn = options.max_height(ui.available_height() - reserved).show(ui, |ui| {
        if !topic.study.is_live {
            let is_running = view.study_run().is_some_and(|run| !run.is_final);
            command_button(ui, view, if is_running { Command::StopStudy(topic) } else { Command::StartStudy(topic) });
        }
        let choices = view.studies.choices(topic.study);
        if let Some(changed) = choices.form(&view.study_inputs(topic), &mut PanelForm { ui, view }) {
            view.send(StudyCommand::SetChoices(changed));
        }
        (panel.options)(ui, view);
    });
    if drawn.content_size.y > 0.0 {
        ui.separator();
    }
    steady(ui, "answer", |ui| ScrollArea::vertical().auto_shrink(false).show(ui, |ui| (panel.answer)(ui, view)));
}
