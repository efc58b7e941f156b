//! The frame: take in the workers' news, draw the panels, carry out commands, tell the workers.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use egui::{CentralPanel, Context, Panel, TextureOptions, Ui, ViewportCommand};

use super::command::Command;
use super::dock::Dock;
use super::document::Document;
use super::examples::EXAMPLES;
use super::file_dialog::Dialogs;
use super::jobs::Jobs;
use super::map::MapView;
use super::measures::Measures;
use super::playback::TrialJob;
use super::prompt::Prompt;
use super::recovery::{Orphan, Recovery};
use super::remembering::Memory;
use super::state::{Activity, State};
use super::workers::{Job, Live, LiveRequest, Sources, Studies, TerrainLoader, TerrainUpdate, Update, Wanted};
use super::{panels, theme};
use crate::error::Result;
use crate::plan::Plan;
use crate::preferences::Launch;

/// A disk that stalls holds up the end of the program for no longer.
const LAST_WRITES: Duration = Duration::from_secs(2);

/// What is read before a window opens, so that a mistake in it is an error on the terminal.
pub struct Start {
    state: State,
    memory: Memory,
}

impl Start {
    pub fn prepare(launch: Launch) -> Result<Self> {
        let (memory, preferences, damage) = Memory::load(launch.home.as_ref());
        let document =
            launch.file.clone().map_or_else(|| Ok(Document::untitled(EXAMPLES[0].plan())), Document::open)?;
        let mut state = State::new(document, launch.clone(), preferences);
        state.edit("Change settings", |plan| plan.set_all(&launch.settings))?;
        if let Some(file) = &launch.file {
            state.preferences.note_recent(file);
        }
        if let Some(error) = damage {
            state.complain(format!("{error}. Ridgehop works offline until you mend it, or confirm new preferences."));
        }
        state.prompt =
            launch.home.as_ref().and_then(|home| Orphan::find(home, launch.file.as_deref())).map(Prompt::Recover);
        state.turn_to_service();
        Ok(Self { state, memory })
    }
}

pub struct App {
    pub state: State,
    pub(super) context: Context,
    pub(super) dialogs: Dialogs,
    live: Live,
    pub(super) ground: TerrainLoader,
    pub(super) jobs: Jobs,
    pub(super) memory: Memory,
    /// The plan that the user last agreed to close.
    pub(super) given_up: Weak<Plan>,
    pub(super) studies: Studies,
    pub(super) trial_job: TrialJob,
    pub(super) recovery: Recovery,
    pub(super) map: MapView,
    pub(super) is_quitting: bool,
    dock: Dock,
    title: String,
    /// Escape takes the focus from a field before the frame begins, and must do nothing more.
    was_typing: bool,
    /// Why the last tiles of terrain did not come.
    pub(super) terrain_trouble: Option<String>,
}

fn sources(state: &State) -> Sources {
    let launch = &state.launch;
    let preferences = &state.preferences;
    Sources {
        library: preferences.library(
            launch.home.as_ref(),
            launch.offline,
            launch.terrain_url.as_deref(),
            launch.land_cover_url.as_deref(),
        ),
        paths: [&launch.terrain[..], &preferences.terrain_paths].concat(),
    }
}

impl App {
    pub fn new(context: &Context, launch: Launch, dialogs: Dialogs) -> Result<Self> {
        Ok(Self::from_start(context, Start::prepare(launch)?, dialogs))
    }

    pub(super) fn from_start(context: &Context, Start { mut state, memory }: Start, dialogs: Dialogs) -> Self {
        theme::install(context);
        let (ground, terrain) = TerrainLoader::start(context, sources(&state));
        state.terrain = terrain;
        let mut app = Self {
            recovery: Recovery::default(),
            memory,
            given_up: Weak::new(),
            trial_job: TrialJob::default(),
            context: context.clone(),
            dialogs,
            live: Live::start(context),
            ground,
            jobs: Jobs::default(),
            studies: Studies::default(),
            map: MapView::new(context, &state),
            is_quitting: false,
            dock: Dock::default(),

            title: String::new(),
            was_typing: false,
            terrain_trouble: None,
            state,
        };
        app.restore_view();
        app
    }

    /// Whether any worker still has something to do.
    pub fn is_busy(&self) -> bool {
        self.activity().is_some()
            || self.live.activity().is_some()
            || (self.map.is_busy() && !self.state.shows_diagram())
            || self.is_remembering()
    }

    fn is_remembering(&self) -> bool {
        self.recovery.is_busy() || self.memory.is_busy()
    }

    /// The window's last act: it writes what is to be remembered.
    pub fn close(&mut self) {
        let deadline = Instant::now() + LAST_WRITES;
        loop {
            self.remember_view();
            self.keep_changes_aside();
            if !self.is_remembering() || Instant::now() > deadline {
                return;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// The old loader is left to end by itself, since it may be waiting for a server.
    pub(super) fn reload_terrain(&mut self) {
        (self.ground, self.state.terrain) = TerrainLoader::start(&self.context, sources(&self.state));
        self.terrain_trouble = None;
    }

    /// What the user started, or else the loading of terrain.
    fn activity(&self) -> Option<Activity> {
        self.jobs
            .activity()
            .or_else(|| self.trial_job.job.as_ref().map(Job::activity))
            .or_else(|| self.ground.activity())
            .or_else(|| self.studies.activity())
    }

    fn take_news(&mut self) {
        let answers = &mut self.state.answers;
        for update in self.live.updates() {
            match update {
                Update::Links(links) => answers.links = Some(links),
                Update::Run(network, report) => answers.run = Some((network, report)),
                Update::Layer(layer) => {
                    answers.layer =
                        Some(layer.map(|(view, image)| {
                            (view, self.context.load_texture("layer", image, TextureOptions::LINEAR))
                        }))
                }
            }
        }
        for news in self.ground.news() {
            match (news, &mut self.state.prompt) {
                (TerrainUpdate::Terrain(terrain), _) => self.state.terrain = terrain,
                (TerrainUpdate::Size(measured), Some(Prompt::Download { size, .. })) => *size = Some(measured),
                (TerrainUpdate::Size(_), _) => {}
                (TerrainUpdate::Downloaded, _) => {
                    self.state.inform("The terrain for that area is stored for use offline.")
                }
                (TerrainUpdate::Unreachable(cause), _) => self.terrain_trouble = Some(cause),
                (TerrainUpdate::Problem(cause), _) => self.state.complain(cause),
            }
        }
        self.conclude_jobs();
    }

    fn take_input(&mut self) {
        let context = self.context.clone();
        let dropped: Vec<_> =
            context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        if !dropped.is_empty() {
            self.take_dropped(dropped);
        }
        if context.input(|input| input.viewport().close_requested()) && !self.is_quitting {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.state.send(Command::Quit);
        }
        let is_typing = context.egui_wants_keyboard_input() || self.was_typing;
        let mut commands: Vec<_> = Command::listed()
            .filter(|command| {
                command.shortcut().is_some()
                    && (!is_typing || command.works_while_typing())
                    && self.state.can_do(command)
            })
            .collect();
        // A shortcut also answers to its key with Shift, so those that ask for Shift go first.
        commands.sort_by_key(|command| command.shortcut().is_some_and(|shortcut| !shortcut.modifiers.shift));
        for command in commands {
            if self.state.prompt.is_none()
                && command
                    .shortcut()
                    .is_some_and(|shortcut| context.input_mut(|input| input.consume_shortcut(&shortcut)))
            {
                // What is half typed is committed first, so that it is part of what gets saved.
                context
                    .memory_mut(|memory| memory.focused().into_iter().for_each(|field| memory.surrender_focus(field)));
                self.state.send(command);
            }
        }
    }

    fn brief_workers(&mut self) {
        let plan = self.state.plan();
        let layer = self.state.layer_request();
        if layer.is_none() {
            self.state.answers.layer = None;
        }
        if !self.context.input(|input| input.pointer.any_down()) {
            self.state.document.history.end_gesture();
            let probes = self
                .state
                .path
                .iter()
                .filter_map(|&stop| self.state.position_of(stop))
                .chain(self.state.handheld)
                .collect();
            let asked = self.state.topic().and_then(|topic| self.state.questions.asked.get(&topic));
            let question = asked.map(|asked| (asked.question.clone(), Arc::clone(&asked.network)));
            self.ground.want(Wanted {
                plan: Arc::clone(&plan),
                view: self.state.view.map(|view| view.0),
                probes,
                question,
            });
        }
        if self.state.is_paused {
            self.live.stop();
        } else {
            self.live.follow(LiveRequest {
                plan,
                terrain: self.state.terrain.clone(),
                seed: self.state.launch.seed,
                layer,
                baseline: self.state.compared_baseline(),
            });
        }
        self.studies.follow(&self.context, &mut self.state);
        if self.live.is_behind() {
            self.context.request_repaint_after(Duration::from_millis(20));
        } else if self.is_busy() {
            self.context.request_repaint_after(Duration::from_millis(200));
        }
    }

    fn show_title(&mut self) {
        let title = format!(
            "{}{} - Ridgehop",
            self.state.document.title(),
            if self.state.document.has_unsaved_changes() { " *" } else { "" }
        );
        if title != self.title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    fn save(&mut self, _: &mut dyn eframe::Storage) {
        self.remember_view();
    }

    fn on_exit(&mut self) {
        self.close();
    }
}

impl App {
    /// Draws one frame and acts on its input.
    pub fn show(&mut self, ui: &mut Ui) {
        Measures::install(&self.context, self.state.preferences.units);
        self.take_news();
        self.take_input();
        let status = panels::Status {
            job: self.activity(),
            live: self.live.activity(),
            terrain_trouble: self.terrain_trouble.clone(),
            map_trouble: self.map.trouble(),
        };
        let state = &mut self.state;
        Panel::top("menu").show(ui, |ui| panels::menu(ui, state));
        Panel::bottom("status").show(ui, |ui| panels::status(ui, state, &status));
        Panel::right("inspector").default_size(330.0).size_range(300.0..=520.0).show(ui, |ui| {
            if state.questions.is_open { panels::questions(ui, state) } else { panels::inspector(ui, state) }
        });
        if !(panels::is_narrow(ui) || state.shows_diagram()) {
            Panel::left("outline")
                .default_size(220.0)
                .size_range(190.0..=400.0)
                .show(ui, |ui| panels::outline(ui, state));
        }
        self.dock.show(ui, state);
        if state.shows_diagram() {
            CentralPanel::default().show(ui, |ui| super::transfers::diagram(ui, state));
        } else {
            CentralPanel::no_frame().show(ui, |ui| self.map.show(ui, state));
        }
        self.show_prompt();
        self.follow_prompt();
        self.was_typing = self.context.egui_wants_keyboard_input();

        let commands = std::mem::take(&mut self.state.commands);
        if !commands.is_empty() {
            self.context.request_repaint();
        }
        for command in commands {
            self.request(command);
        }
        self.forget_deleted();
        self.brief_workers();
        self.follow_playback();
        self.keep_changes_aside();
        self.keep_preferences();
        self.show_title();
    }
}
