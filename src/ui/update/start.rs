//! The steps of the start page: a place, its radio, and then the known repeaters or a first site.

use super::{Controller, documents, edits};
use crate::geo::Area;
use crate::plan::Plan;
use crate::radio::{PRESETS, Preset};
use crate::study::operator::site::{SiteStudy, SiteTab};
use crate::ui::command::{Command, StartCommand};
use crate::ui::model::document::Document;
use crate::ui::model::import::Extent;
use crate::ui::model::map::{Tool, area_around};
use crate::ui::model::site::site_page;
use crate::ui::model::start::StartPlace;
use crate::ui::state::State;
use crate::units::Metres;

/// A server may know the whole world, so its repeaters are taken from this far round the place.
const REACH_OF_A_MESH: Metres = Metres::from_km(60.0);

pub fn perform(controller: &mut Controller, command: StartCommand) {
    let state = &mut controller.state;
    match command {
        StartCommand::NewPlanAt(place) => {
            documents::replace_document(controller, Document::untitled(Plan::default()));
            settle_at(controller, place);
        }
        StartCommand::MovePlanTo(place) => settle_at(controller, place),
        StartCommand::ForgetPlace => state.start_place = None,
        StartCommand::UsePreset(place) => use_preset(state, &PRESETS[place]),
        StartCommand::AskServer => {
            if let Some(place) = &state.start_place {
                state.destination = Some(Area::at(place.position).grown(REACH_OF_A_MESH));
                state.import_choices.extent = Extent::View;
            }
            controller.send(Command::LoadFromServer);
        }
        StartCommand::FirstSite => {
            let spot = state.start_place.as_ref().filter(|place| place.is_exact).map(|place| place.position);
            state.studies.change_choices::<SiteStudy>(|choices| choices.spot = spot);
            state.studies.open(site_page(SiteTab::Spot));
            state.tool = Tool::Select;
        }
    }
}

fn settle_at(controller: &mut Controller, place: StartPlace) {
    // After the Zoom to fit that a new plan asks for.
    if let Some(area) = area_around([place.position]) {
        controller.send(Command::ShowArea(area));
    }
    let state = &mut controller.state;
    if state.document.is_untouched() {
        // The radio of the place before must not pass for that of this one.
        state.document = Document::untitled(Plan::default());
    }
    let has_own_radio = state.plan().radio != Default::default();
    if let Some(preset) = Preset::default_at(place.position).filter(|_| !has_own_radio) {
        use_preset(state, preset);
    }
    state.shows_start = false;
    state.start_place = Some(place);
}

/// A new plan with nothing but its radio is not worth asking about when it is closed.
fn use_preset(state: &mut State, preset: &Preset) {
    if state.document.is_untouched() {
        let mut plan = Plan::clone(&state.plan());
        plan.use_preset(preset);
        state.document = Document::untitled(plan);
    } else {
        edits::edit(state, "Choose a preset", |plan| plan.use_preset(preset));
    }
}
