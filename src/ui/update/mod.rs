//! The one place where the state changes: commands are carried out, and the workers' results are taken in.

mod dispatch;
mod documents;
mod edits;
mod export;
mod files;
mod guide;
mod high_ground;
mod import;
mod jobs;
mod live;
mod playback;
mod preferences;
mod prompts;
mod radio;
mod recovery;
mod saved_work;
mod site;
mod start;
mod streets;
mod studies;
mod terrain;
mod transfers;

use std::time::Duration;

use egui::Context;

pub use self::files::Dialogs;
use self::jobs::Jobs;
use self::playback::TrialLoader;
use self::preferences::PreferenceWriter;
use self::radio::RadioRunner;
use self::recovery::Recovery;
use self::studies::StudyRunner;
use super::command::Command;
use super::examples::EXAMPLES;
use super::model::document::{Document, Revision};
use super::model::map::Pose;
use super::model::recovery::Backup;
use super::state::{Prompt, State};
use super::workers::{Activity, LiveWorker, TerrainLoader, TraceWorker};
use crate::error::Result;
use crate::preferences::LaunchOptions;

/// How soon the window looks again at a live worker that has not taken up the latest request.
const CATCH_UP_INTERVAL: Duration = Duration::from_millis(20);

/// What is read before a window opens, so that a mistake in it is an error on the terminal.
pub struct Start {
    state: State,
    preference_writer: PreferenceWriter,
}

impl Start {
    pub fn prepare(launch: LaunchOptions) -> Result<Self> {
        let (preference_writer, preferences, damage) = PreferenceWriter::load(launch.home.as_ref());
        let last_plan = preferences.recent_files.first().filter(|_| launch.file.is_none());
        let (document, failure) = match (&launch.file, last_plan.map(|file| Document::reopen(file))) {
            (Some(file), _) => (Document::open(file.clone())?, None),
            (None, Some(Ok(document))) => (document, None),
            (None, reopened) => (Document::untitled(EXAMPLES[0].plan()), reopened.and_then(Result::err)),
        };
        let mut state = State::new(document, launch.clone(), preferences);
        state.shows_start = state.document.path.is_none();
        if let Some(error) = failure {
            state.notices.report_problem(format!("The last plan could not be opened: {error}"));
        }
        edits::edit(&mut state, "Change settings", |plan| plan.set_all(&launch.settings))?;
        if let Some(file) = &launch.file {
            state.preferences.note_recent(file);
        }
        if let Some(error) = damage {
            let advice = "Ridgehop works offline until you mend it, or confirm new preferences.";
            state.notices.report_problem(format!("{error}. {advice}"));
        }
        if let Some(home) = &launch.home {
            state.prompt = Backup::find(home, state.document.path.as_deref()).map(Prompt::Recover);
        }
        transfers::open_if_service(&mut state);
        Ok(Self { state, preference_writer })
    }
}

/// Owns the state and the workers. Others get the state only to read.
pub struct Controller {
    state: State,
    context: Context,
    dialogs: Dialogs,
    /// Commands for the end of the frame that did not come from a panel.
    pending: Vec<Command>,
    /// A prompt that is to come back once a file has been chosen.
    suspended_prompt: Option<Prompt>,
    /// The plan that the user last agreed to close.
    discarded: Option<Revision>,
    /// Where the map looks, and where it is to look for a plan that has just been opened.
    pose: Option<Pose>,
    wanted_pose: Option<Pose>,
    is_quitting: bool,

    live: LiveWorker,
    terrain_loader: TerrainLoader,
    jobs: Jobs,
    studies: StudyRunner,
    radio: RadioRunner,
    trial_loader: TrialLoader,
    trace_worker: Option<TraceWorker>,
    recovery: Recovery,
    preference_writer: PreferenceWriter,
}

impl Controller {
    /// Also gives the pose that the map was left in, if it was left on this plan.
    pub fn new(context: &Context, start: Start, dialogs: Dialogs) -> (Self, Option<Pose>) {
        let Start { mut state, preference_writer } = start;
        let (terrain_loader, terrain) = TerrainLoader::start(context, terrain::sources(&state));
        state.terrain = terrain;
        let view = preferences::view_of_open_plan(&state).unwrap_or_else(|| preferences::last_view(&state));
        let pose = preferences::restore_view(&mut state, view);
        let controller = Self {
            state,
            context: context.clone(),
            dialogs,
            pending: if pose.is_some() { Vec::new() } else { vec![Command::ZoomToFit] },
            suspended_prompt: None,
            discarded: None,
            pose,
            wanted_pose: None,
            is_quitting: false,
            live: LiveWorker::start(context),
            terrain_loader,
            jobs: Jobs::default(),
            studies: StudyRunner::default(),
            radio: RadioRunner::default(),
            trial_loader: TrialLoader::default(),
            trace_worker: None,
            recovery: Recovery::default(),
            preference_writer,
        };
        (controller, pose)
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// It is carried out at the end of the frame.
    pub fn send(&mut self, command: Command) {
        self.pending.push(command);
    }

    /// Carries out `command` now, after asking about unsaved changes if it would lose them.
    pub fn request(&mut self, command: Command) {
        if let Some(job) = self.jobs.awaited_by(&command) {
            self.state.prompt = Some(Prompt::Waiting { command, job });
        } else if command.closes_the_plan() && self.radio.is_transmitting() {
            self.state.notices.inform("The radio is at work. Let it finish, or stop it in the Measure workspace.");
        } else if command == Command::Quit && !self.state.radio.messages.is_empty() {
            radio::show_unread_messages(self);
        } else if command.closes_the_plan() && self.state.document.has_unsaved_changes() {
            self.state.prompt = Some(Prompt::Unsaved(command));
        } else if self.state.can_do(&command) {
            dispatch::perform(self, command);
        }
        edits::forget_deleted(&mut self.state);
        saved_work::follow(&mut self.state);
    }

    /// The next edit is a new step to undo.
    pub fn end_gesture(&mut self) {
        self.state.document.history.end_gesture();
    }

    pub fn take_dropped_files(&mut self, paths: Vec<std::path::PathBuf>) {
        files::take_dropped(self, paths);
    }

    /// Takes in what the workers have found. Call it before the frame is drawn.
    pub fn take_results(&mut self) {
        live::take_results(self);
        terrain::take_results(self);
        self.studies.take_results(&mut self.state);
        self.radio.take_results(&mut self.state);
        self.trial_loader.take_result(&mut self.state);
        transfers::take_results(self);
        jobs::finish(self);
        prompts::stop_waiting(self);
        edits::forget_deleted(&mut self.state);
        saved_work::follow(&mut self.state);
        live::update_handheld(&mut self.state);
        if self.state.notices.expire(self.context.input(|input| input.time)) {
            self.context.request_repaint_after_secs(1.0);
        }
    }

    /// Carries out the frame's commands, and tells the workers what is now wanted.
    pub fn end_frame(&mut self, from_panels: Vec<Command>) {
        let mut commands = std::mem::take(&mut self.pending);
        commands.extend(from_panels);
        commands.sort_by_key(Command::phase);
        if !commands.is_empty() {
            self.context.request_repaint();
        }
        for command in commands {
            self.request(command);
        }
        live::update_handheld(&mut self.state);

        // Costly work waits for the end of a drag.
        let is_dragging = self.context.input(|input| input.pointer.any_down());
        if !is_dragging {
            self.end_gesture();
            prompts::follow(self);
            terrain::request(self);
        }
        live::request(self);
        self.studies.follow(&self.context, &mut self.state, is_dragging, self.live.activity().is_some());
        self.trial_loader.follow(&self.context, &self.state, is_dragging);
        playback::advance(&self.context, &mut self.state);
        transfers::follow(self);
        self.write_backups();
        if self.live.is_behind() {
            self.context.request_repaint_after(CATCH_UP_INTERVAL);
        }
    }

    /// Starts writing the unsaved changes and the preferences, if they have changed.
    fn write_backups(&mut self) {
        self.recovery.follow(&self.context, &mut self.state, self.is_quitting);
        self.preference_writer.follow(&self.context, &mut self.state);
    }

    /// Puts the view into the preferences, so that the window opens as it was left.
    pub fn remember_view(&mut self, pose: Option<Pose>) {
        preferences::remember_view(&mut self.state, pose);
        self.write_backups();
    }

    /// Call it before the map is drawn, with its pose. It gives another if a plan has been opened that was left there.
    pub fn exchange_pose(&mut self, pose: Option<Pose>) -> Option<Pose> {
        let wanted = self.wanted_pose.take();
        self.pose = wanted.or(pose);
        wanted
    }

    pub fn is_quitting(&self) -> bool {
        self.is_quitting
    }

    pub fn is_writing_backups(&self) -> bool {
        self.recovery.is_busy() || self.preference_writer.is_busy()
    }

    /// Whether anything that the user asked to be read or written is still under way.
    pub fn has_jobs(&self) -> bool {
        self.jobs.activity().is_some() || !self.pending.is_empty()
    }

    /// What the user started, or else the loading of terrain, or else a study.
    pub fn job_activity(&self) -> Option<Activity> {
        self.jobs
            .activity()
            .or_else(|| self.radio.activity())
            .or_else(|| self.trial_loader.activity())
            .or_else(|| self.terrain_loader.activity())
            .or_else(|| self.studies.activity())
    }

    pub fn live_activity(&self) -> Option<Activity> {
        self.live.activity()
    }
}
