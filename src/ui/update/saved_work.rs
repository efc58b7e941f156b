//! Moves the baseline, the areas and the open question between the window and the plan's file.
//!
//! They are kept out of the plan while it is open, so they add no step to undo and restart no simulation. The baseline,
//! the areas and the lists took work to make, and count as unsaved changes. The question does not: it is also
//! remembered with the view.

use std::sync::Arc;

use crate::choice::Choice;
use crate::plan::{Plan, Question, SavedWork};
use crate::study::interface::Workspace;
use crate::study::operator::site::SiteStudy;
use crate::study::registry::{self, STUDIES};
use crate::ui::model::studies::Page;
use crate::ui::state::State;

/// Call it after whatever may have pinned a baseline or drawn an area.
pub fn follow(state: &mut State) {
    let ground = state.studies.choices_of::<SiteStudy>().ground();
    state.document.set_work(SavedWork { baseline: state.baseline.clone(), ..ground });
}

/// The plan as its file is to hold it.
pub fn whole_plan(state: &State) -> Plan {
    let mut work = SavedWork { question: open_question(state), ..SavedWork::clone(state.document.work()) };
    work.baseline = work.baseline.map(|baseline| Arc::new(baseline.bare()));
    let mut plan = Plan::clone(&state.plan());
    plan.work = Arc::new(work);
    plan
}

/// For a document that has just been opened. A `remembered` question is taken over that of its file.
pub fn unpack(state: &mut State, remembered: Option<&Question>) {
    let work = Arc::clone(state.document.work());
    state.baseline.clone_from(&work.baseline);
    state.layers.shows_change = work.baseline.is_some();
    ask(state, remembered.unwrap_or(&work.question));
    state.studies.change_choices::<SiteStudy>(|choices| choices.take_ground_from(&work));
}

pub fn open_question(state: &State) -> Question {
    let saved = STUDIES.iter().filter_map(|study| Some((study.name.to_owned(), state.studies.choices(study).saved()?)));
    Question {
        page: state.studies.page().map(page_name).unwrap_or_default(),
        between: state.studies.pair.both(),
        choices: saved.collect(),
    }
}

/// What this release does not know is passed over.
fn ask(state: &mut State, question: &Question) {
    let plan = state.plan();
    for (name, saved) in &question.choices {
        let Some(study) = registry::find(name) else { continue };
        if let Some((choices, topic)) = (study.read_choices)(saved).zip(study.topics().next()) {
            let choices = choices.within_limits(&state.study_inputs(topic));
            state.studies.set_choices(choices);
        }
    }
    let are_two_nodes = |ends: &[_; 2]| ends[0] != ends[1] && ends.iter().all(|&id| plan.node(id).is_some());
    state.studies.pair.ends = question.between.filter(are_two_nodes).map(Vec::from).unwrap_or_default();
    let mut pages = Page::all().chain(Workspace::ALL.iter().copied().map(Page::Questions));
    if let Some(page) = pages.find(|&page| page_name(page) == question.page && page.applies_to(&plan)) {
        state.studies.open(page);
    }
}

/// A study's pages go by its command, as "solar" and "site/3", and the others by their workspace, as "mesh/nodes".
fn page_name(page: Page) -> String {
    let tab = page.tab();
    match page {
        Page::Study(topic) if topic.tab == 0 => topic.study.name.to_owned(),
        Page::Study(topic) => format!("{}/{}", topic.study.name, topic.tab + 1),
        Page::Questions(workspace) => format!("{}/", workspace.name()),
        _ => format!("{}/{}", tab.workspace.name(), tab.title.to_lowercase()),
    }
}
