//! The window opens as it was left: the preferences and the last view are written as they change.

use serde_json::Value;

use super::App;
use super::command::Command;
use super::workers::Job;
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::preferences::{Home, LastView, Preferences};

pub struct Memory {
    /// As this window last read or wrote them.
    stored: Preferences,
    /// A file that cannot be read is left for its owner to mend, until they confirm the preferences dialog.
    may_replace_damaged: bool,
    job: Option<Job<()>>,
    is_failing: bool,
}

impl Memory {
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

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

/// Takes from `now` only what differs from `before`, so that another window's changes to the rest stay.
fn merge(on_disk: &Preferences, before: &Preferences, now: &Preferences) -> serde_json::Result<Preferences> {
    let [on_disk, before, now] = [on_disk, before, now].map(serde_json::to_value);
    let mut merged = on_disk?;
    let before = before?;
    let now = now?;
    for (field, value) in now.as_object().into_iter().flatten().filter(|(field, value)| before[field] != **value) {
        merged[field] = Value::clone(value);
    }
    serde_json::from_value(merged)
}

fn store(home: &Home, before: &Preferences, now: &Preferences, may_replace_damaged: bool) -> Result<()> {
    match Preferences::load(Some(home)) {
        Ok(on_disk) => merge(&on_disk, before, now).as_ref().unwrap_or(now).save(home),
        Err(_) if may_replace_damaged => now.save(home),
        Err(_) => Ok(()),
    }
}

impl App {
    /// Call it every frame.
    pub(super) fn keep_preferences(&mut self) {
        let memory = &mut self.memory;
        if let Some(job) = &memory.job {
            let Some(outcome) = job.poll() else { return };
            let was_failing = std::mem::replace(&mut memory.is_failing, outcome.is_err());
            if let Some(error) = outcome.err().filter(|_| !was_failing) {
                self.state.complain(error);
            }
            memory.job = None;
        }
        let (Some(home), now) = (&self.state.launch.home, &self.state.preferences) else { return };
        if *now != memory.stored || memory.may_replace_damaged {
            let home = home.clone();
            let now = now.clone();
            let may_replace = std::mem::take(&mut memory.may_replace_damaged);
            let before = std::mem::replace(&mut memory.stored, now.clone());
            memory.job = Some(Job::start(&self.context, "", move |_| store(&home, &before, &now, may_replace)));
        }
    }

    pub(super) fn adopt_preferences(&mut self, chosen: Preferences) {
        let old = std::mem::replace(&mut self.state.preferences, chosen);
        let new = &self.state.preferences;
        let of_terrain = |all: &Preferences| {
            (
                all.offline,
                all.cache_mib,
                [all.terrain_url.clone(), all.land_cover_url.clone()],
                all.terrain_paths.clone(),
            )
        };
        if of_terrain(&old) != of_terrain(new) {
            self.reload_terrain();
        }
        self.memory.may_replace_damaged = true;
        self.memory.is_failing = false;
        self.map.use_preferences(&self.state);
    }

    fn open_file(&self) -> Option<std::path::PathBuf> {
        self.state.document.path.as_deref().and_then(|path| std::path::absolute(path).ok())
    }

    pub(super) fn remember_view(&mut self) {
        let layers = &self.state.layers;
        let dock = self.state.dock;
        let choices = [
            ("layer", layers.layer.map_or("none", Choice::name)),
            ("dock", dock.map_or("none", Choice::name)),
            ("nodes", layers.node_colour.name()),
            ("links", layers.links.name()),
        ];
        let choices = choices.into_iter().map(|(what, name)| (what.to_owned(), name.to_owned())).collect();
        self.state.preferences.last_view = LastView { file: self.open_file(), camera: self.map.camera.pose(), choices };
        self.keep_preferences();
    }

    pub(super) fn restore_view(&mut self) {
        let LastView { file, camera, choices } = self.state.preferences.last_view.clone();
        if let Some(camera) = camera.filter(|_| file.is_some() && file == self.open_file()) {
            self.state.commands.retain(|command| *command != Command::ZoomToFit);
            self.map.camera.set_pose(camera);
        }
        let layers = &mut self.state.layers;
        let dock = &mut self.state.dock;
        for (what, name) in &choices {
            match what.as_str() {
                "layer" => layers.layer = Choice::parse(name).ok(),
                "dock" => *dock = Choice::parse(name).ok(),
                "nodes" => layers.node_colour = Choice::parse(name).unwrap_or(layers.node_colour),
                "links" => layers.links = Choice::parse(name).unwrap_or(layers.links),
                _ => {}
            }
        }
    }
}
