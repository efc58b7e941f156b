//! The steps of the Site workspace: choosing a spot or an area, loading limits, and accepting new sites.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Controller, documents, edits, files, jobs};
use crate::geo::{LatLon, Outline, Place};
use crate::import::{read_outline, read_places};
use crate::plan::Plan;
use crate::study::operator::site::{Rules, SiteStudy, SiteTab, Target};
use crate::study::proposal::Proposal;
use crate::ui::command::SiteCommand;
use crate::ui::model::document::Document;
use crate::ui::model::map::{Tool, area_around};
use crate::ui::model::site::{SiteFile, site_page};
use crate::ui::state::{FileDialog, State};

pub fn perform(controller: &mut Controller, command: SiteCommand) {
    let state = &mut controller.state;
    match command {
        SiteCommand::Begin => {
            // An example makes way; someone's own mesh is what the repeater is to join.
            if state.document.is_untouched() && !state.plan().nodes().is_empty() {
                documents::replace_document(controller, Document::untitled(Plan::default()));
            }
            controller.state.studies.open(site_page(SiteTab::Spot));
            controller.state.site.wants_coordinates = true;
        }
        SiteCommand::CoordinatesFocused => state.site.wants_coordinates = false,
        SiteCommand::Judge(position) => {
            adopt_local_preset(state, position);
            state.studies.open(site_page(SiteTab::Spot));
            state.studies.change_choices::<SiteStudy>(|choices| choices.spot = Some(position));
        }
        SiteCommand::DrawArea { is_no_go } => {
            state.tool = Tool::Outline;
            state.site.draws_no_go = is_no_go;
        }
        SiteCommand::Enclose(corners) => {
            state.tool = Tool::Select;
            let is_no_go = std::mem::take(&mut state.site.draws_no_go);
            match Outline::new(vec![vec![corners]]) {
                None => state.notices.inform("That line encloses nothing. Drag a loop."),
                Some(outline) if is_no_go => add_no_go(state, outline),
                Some(outline) => set_target(state, Target::Area(Arc::new(outline))),
            }
        }
        SiteCommand::Load(file) => files::ask_for_files(controller, FileDialog::Site(file)),
        SiteCommand::TryMast(height) => change_rules(state, |rules| rules.use_mast(height)),
        SiteCommand::TryDevice(board) => change_rules(state, |rules| rules.use_board(board)),
        SiteCommand::PickOption(option) if state.site_tab() == Some(SiteTab::Spot) => move_to_option(state, option),
        SiteCommand::PickOption(option) => {
            let request = state.topic().and_then(|topic| state.study_request(topic));
            state.site.picked = request.map(|request| (request, option));
        }
        SiteCommand::Accept(proposal) => accept(state, &proposal),
    }
}

fn change_rules(state: &mut State, change: impl FnOnce(&mut Rules)) {
    state.studies.change_choices::<SiteStudy>(|choices| change(&mut choices.rules));
}

/// "My repeater" speaks of one spot, so another option becomes that spot.
fn move_to_option(state: &mut State, option: usize) {
    let Some((report, ..)) = state.site_report() else { return };
    let site_of = |option: usize| report.options.get(option)?.sites.first();
    let Some((given, site)) = site_of(0).zip(site_of(option)) else { return };
    state.studies.change_choices::<SiteStudy>(|choices| {
        choices.spot = site.node.position;
        if site.height_m != given.height_m {
            choices.rules.use_mast(site.height_m);
        }
    });
}

fn accept(state: &mut State, proposal: &Proposal) {
    let existing = state.plan().nodes().len();
    if !edits::apply_proposal(state, "Add new sites", proposal, "Added to the plan. One undo takes it all back.") {
        return;
    }
    state.selection = state.plan().nodes()[existing..].iter().map(|node| node.id).collect();
    if let Some(topic) = state.topic() {
        state.studies.runs.remove(&topic);
    }
    // Left open, the study would at once propose more of the same.
    state.studies.close();
    state.studies.change_choices::<SiteStudy>(|choices| choices.spot = None);
    state.tool = Tool::Select;
}

fn add_no_go(state: &mut State, outline: Outline) {
    state.studies.change_choices::<SiteStudy>(|choices| choices.rules.no_go.push(Arc::new(outline)));
}

fn set_target(state: &mut State, target: Target) {
    if state.site_tab() != Some(SiteTab::Best) {
        state.studies.open(site_page(SiteTab::Cover));
    }
    if let Ok(bounds) = target.bounds() {
        adopt_local_preset(state, bounds.centre());
    }
    state.studies.change_choices::<SiteStudy>(|choices| choices.target = Some(target));
}

/// As [`set_target`], and takes the map there.
fn show_target(state: &mut State, target: Target) {
    state.destination = target.bounds().ok().and_then(|bounds| area_around([bounds.north_west(), bounds.south_east()]));
    set_target(state, target);
}

/// Gives an empty plan the radio settings that are used round `position`.
fn adopt_local_preset(state: &mut State, position: LatLon) {
    let current = state.plan();
    // The start page has shown the radio already.
    if !current.nodes().is_empty() || state.start_place.is_some() {
        return;
    }
    let mut local = Plan::clone(&current);
    if let Some(notice) = local.adopt_local_preset(position) {
        if local.radio != current.radio {
            edits::edit(state, "Set the radio", |plan| plan.radio = local.radio);
        }
        state.notices.inform(notice);
    }
}

pub fn load_file(controller: &mut Controller, file: SiteFile, path: PathBuf) {
    match file {
        SiteFile::Area | SiteFile::NoGo => {
            let read = move |_: &_| read_outline(&path);
            jobs::start(controller, "Reading", read, move |controller, outline| {
                take_outline(&mut controller.state, file, outline)
            });
        }
        SiteFile::Places | SiteFile::Permitted => {
            let read = move |_: &_| read_places(&path);
            jobs::start(controller, "Reading", read, move |controller, (places, warnings)| {
                for warning in warnings {
                    controller.state.notices.inform(warning);
                }
                take_places(&mut controller.state, file, places);
            });
        }
    }
}

fn take_outline(state: &mut State, file: SiteFile, outline: Outline) {
    if file == SiteFile::NoGo {
        add_no_go(state, outline);
    } else {
        show_target(state, Target::Area(outline.into()));
    }
}

fn take_places(state: &mut State, file: SiteFile, places: Vec<Place>) {
    if file == SiteFile::Permitted {
        state.studies.change_choices::<SiteStudy>(|choices| choices.rules.permitted = Some(places.into()));
    } else {
        show_target(state, Target::Places(places.into()));
    }
}
