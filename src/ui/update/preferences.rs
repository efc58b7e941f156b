//! The window opens as it was left: the preferences and the last view are written as they change.

use serde_json::Value;

use super::{Controller, saved_work, terrain};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::preferences::{Home, LastView, PlanView, Preferences};
use crate::study::research::experiment::ExperimentStudy;
use crate::ui::model::map::Pose;
use crate::ui::state::State;
use crate::ui::workers::Job;

/// So that ten of them stay far below the size at which the preferences are refused.
const MAX_QUESTION_BYTES: usize = 16_000;
const EXPERIMENT_FOLDER: &str = "experiment folder";

/// Writes the preferences to their file whenever they change.
pub struct PreferenceWriter {
    /// As this window last read or wrote them.
    stored: Preferences,
    /// A file that cannot be read is left for its owner to mend, until they confirm the preferences dialog.
    may_replace_damaged: bool,
    job: Option<Job<()>>,
    is_failing: bool,
}

impl PreferenceWriter {
    /// Also gives the preferences, and what was wrong with their file. That file may have forbidden downloads, so its
    /// stand-in does.
    pub fn load(home: Option<&Home>) -> (Self, Preferences, Option<Error>) {
        let loaded = Preferences::load(home);
        let stored = loaded.clone().unwrap_or_else(|_| Preferences { offline: true, ..Preferences::default() });
        (
            Self { stored: stored.clone(), may_replace_damaged: false, job: None, is_failing: false },
            stored,
            loaded.err(),
        )
    }

    /// Call it every frame.
    pub fn follow(&mut self, context: &egui::Context, state: &mut State) {
        if let Some(job) = &self.job {
            let Some(outcome) = job.poll() else { return };
            self.job = None;
            if let Err(error) = &outcome
                && !self.is_failing
            {
                state.notices.report_problem(error);
                context.request_repaint();
            }
            self.is_failing = outcome.is_err();
        }
        let Some(home) = &state.launch.home else { return };
        if state.preferences != self.stored || self.may_replace_damaged {
            let home = home.clone();
            let now = state.preferences.clone();
            let may_replace = std::mem::take(&mut self.may_replace_damaged);
            let before = std::mem::replace(&mut self.stored, now.clone());
            self.job = Some(Job::start(context, "", move |_| store(&home, &before, &now, may_replace)));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

/// Takes from `now` only what differs from `before`, so that another window's changes to the rest stay.
fn merge(on_disk: &Preferences, before: &Preferences, now: &Preferences) -> serde_json::Result<Preferences> {
    let mut plan_views = on_disk.plan_views.clone();
    let changed = now.plan_views.iter().filter(|(file, view)| before.plan_views.get(*file) != Some(view));
    plan_views.extend(changed.map(|(file, view)| (file.clone(), view.clone())));
    let [on_disk, before, now] = [on_disk, before, now].map(serde_json::to_value);
    let mut merged = on_disk?;
    let before = before?;
    let now = now?;
    for (field, value) in now.as_object().into_iter().flatten().filter(|(field, value)| before[field] != **value) {
        merged[field] = Value::clone(value);
    }
    let merged: Preferences = serde_json::from_value(merged)?;
    plan_views.retain(|file, _| merged.recent_files.contains(file));
    Ok(Preferences { plan_views, ..merged })
}

fn store(home: &Home, before: &Preferences, now: &Preferences, may_replace_damaged: bool) -> Result<()> {
    match Preferences::load(Some(home)) {
        Ok(on_disk) => merge(&on_disk, before, now).as_ref().unwrap_or(now).save(home),
        Err(_) if may_replace_damaged => now.save(home),
        Err(_) => Ok(()),
    }
}

fn has_same_terrain(one: &Preferences, other: &Preferences) -> bool {
    one.offline == other.offline
        && one.cache_mib == other.cache_mib
        && one.terrain_url == other.terrain_url
        && one.land_cover_url == other.land_cover_url
        && one.terrain_paths == other.terrain_paths
}

/// Takes the preferences that were confirmed in their dialog.
pub fn adopt(controller: &mut Controller, chosen: Preferences) {
    let old = std::mem::replace(&mut controller.state.preferences, chosen);
    if !has_same_terrain(&old, &controller.state.preferences) {
        terrain::reload(controller);
    }
    controller.preference_writer.may_replace_damaged = true;
    controller.preference_writer.is_failing = false;
    controller.state.map_generation += 1;
}

fn open_file(state: &State) -> Option<std::path::PathBuf> {
    state.document.path.as_deref().and_then(|path| std::path::absolute(path).ok())
}

pub fn remember_view(state: &mut State, camera: Option<Pose>) {
    let layers = &state.layers;
    let choices = [
        ("layer", layers.layer.map_or("none", Choice::name)),
        ("dock", state.dock.map_or("none", Choice::name)),
        ("nodes", layers.node_colour.name()),
        ("links", layers.links.name()),
    ];
    let choices = choices.into_iter().map(|(what, name)| (what.to_owned(), name.to_owned())).collect();
    state.preferences.last_view = LastView { file: open_file(state), camera, choices };
    let Some(file) = open_file(state).filter(|file| state.preferences.recent_files.contains(file)) else { return };
    let mut choices = state.preferences.last_view.choices.clone();
    choices.insert("change".into(), state.layers.shows_change.to_string());
    let folder = state.studies.choices_of::<ExperimentStudy>().folder;
    choices.extend(folder.and_then(|folder| Some((EXPERIMENT_FOLDER.into(), folder.to_str()?.to_owned()))));
    let question = serde_json::to_string(&saved_work::open_question(state)).ok();
    let question = question.filter(|text| text.len() <= MAX_QUESTION_BYTES).unwrap_or_default();
    state.preferences.plan_views.insert(file, PlanView { camera, choices, question });
}

/// How the open plan was left, if it is one of the recent ones.
pub fn view_of_open_plan(state: &State) -> Option<PlanView> {
    state.preferences.plan_views.get(&open_file(state)?).cloned()
}

/// The layers of the plan that was open last, and its camera if that plan is open again.
pub fn last_view(state: &State) -> PlanView {
    let LastView { file, camera, choices } = state.preferences.last_view.clone();
    let camera = camera.filter(|_| file.is_some() && file == open_file(state));
    PlanView { camera, choices, question: String::new() }
}

/// Sets the window up for a document that has just been opened, and gives the pose that its map was left in.
pub fn restore_view(state: &mut State, PlanView { camera, choices, question }: PlanView) -> Option<Pose> {
    saved_work::unpack(state, serde_json::from_str(&question).ok().as_ref());
    let folder = choices.get(EXPERIMENT_FOLDER).map(Into::into);
    state.studies.change_choices::<ExperimentStudy>(|choices| choices.folder = folder);
    let layers = &mut state.layers;
    for (what, name) in &choices {
        match what.as_str() {
            "layer" => layers.layer = Choice::parse(name).ok(),
            "dock" => state.dock = Choice::parse(name).ok(),
            "nodes" => layers.node_colour = Choice::parse(name).unwrap_or(layers.node_colour),
            "links" => layers.links = Choice::parse(name).unwrap_or(layers.links),
            "change" => layers.shows_change = name == "true",
            _ => {}
        }
    }
    camera
}
