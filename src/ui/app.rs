//! The frame: take in the workers' results, draw the panels, and hand their commands on.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use egui::{CentralPanel, Context, Frame, Panel, Popup, Ui, ViewportCommand};

use super::command::Command;
use super::dock::Dock;
use super::kit::theme;
use super::kit::units::DisplayUnits;
use super::map::MapView;
use super::panels::{Palette, Status};
use super::state::State;
use super::update::{Controller, Dialogs, Start};
use super::view::View;
use super::{diagram, panels};
use crate::error::Result;
use crate::preferences::LaunchOptions;

/// It leaves the map 60% of a window of 1280 by 720.
const PANEL_WIDTH: f32 = 362.0;
const NARROW_PANEL_WIDTH: f32 = 330.0;
/// A disk that stalls holds up the end of the program for no longer.
const MAX_CLOSING_TIME: Duration = Duration::from_secs(2);
const CLOSING_POLL_INTERVAL: Duration = Duration::from_millis(2);
/// How soon results that waited for a click are looked for again.
const AFTER_CLICK_INTERVAL: Duration = Duration::from_millis(50);
/// How often progress is redrawn.
const BUSY_INTERVAL: Duration = Duration::from_millis(200);

/// The window: the controller that owns its state, and what its panels keep between frames.
pub struct App {
    controller: Controller,
    context: Context,
    map: MapView,
    dock: Dock,
    palette: Palette,
    status: Status,
    title: String,
    /// How far along the path the pointer is, in km, on the map or in the profile.
    path_cursor: Option<f64>,
    /// Escape takes the focus from a field before the frame begins, and must do nothing more.
    was_typing: bool,
}

impl App {
    pub fn new(context: &Context, launch: LaunchOptions, dialogs: Dialogs) -> Result<Self> {
        Ok(Self::from_start(context, Start::prepare(launch)?, dialogs))
    }

    pub(super) fn from_start(context: &Context, start: Start, dialogs: Dialogs) -> Self {
        theme::install(context);
        let (controller, pose) = Controller::new(context, start, dialogs);
        Self {
            map: MapView::new(context, pose),
            controller,
            context: context.clone(),
            dock: Dock::default(),
            palette: Palette::default(),
            status: Status::default(),
            title: String::new(),
            path_cursor: None,
            was_typing: false,
        }
    }

    pub fn state(&self) -> &State {
        self.controller.state()
    }

    /// Carries out `command` in the next frame, as if a panel had sent it.
    pub fn send(&mut self, command: impl Into<Command>) {
        self.controller.send(command.into());
    }

    /// Carries out `command` between frames, as an undo step of its own.
    pub fn request(&mut self, command: impl Into<Command>) {
        self.controller.request(command.into());
        self.controller.end_gesture();
    }

    /// Whether anything that the user asked to be read or written is still under way.
    pub fn has_jobs(&self) -> bool {
        self.controller.has_jobs()
    }

    /// Whether any worker still has something to do.
    pub fn is_busy(&self) -> bool {
        let controller = &self.controller;
        controller.has_jobs()
            || controller.job_activity().is_some()
            || controller.live_activity().is_some()
            || controller.is_writing_backups()
            || (self.map.is_busy() && !self.state().shows_diagram())
    }

    /// The window's last act: it writes what is to be remembered.
    pub fn close(&mut self) {
        let deadline = Instant::now() + MAX_CLOSING_TIME;
        self.close_by(deadline);
    }

    /// As [`Self::close`], waiting for the disk until `deadline`.
    pub fn close_by(&mut self, deadline: Instant) {
        loop {
            self.controller.remember_view(self.map.pose());
            if !self.controller.is_writing_backups() || Instant::now() > deadline {
                return;
            }
            std::thread::sleep(CLOSING_POLL_INTERVAL);
        }
    }

    /// Draws one frame and acts on its input.
    pub fn show(&mut self, ui: &mut Ui) {
        DisplayUnits::install(&self.context, self.state().preferences.units);
        // Results wait from the press of a button to its release, so that a click lands on what was aimed at.
        if self.context.input(|input| input.pointer.could_any_button_be_click()) {
            self.context.request_repaint_after(AFTER_CLICK_INTERVAL);
        } else {
            self.controller.take_results();
            self.status = Status {
                job: self.controller.job_activity(),
                live: self.controller.live_activity(),
                map_error: self.map.last_error(),
            };
        }
        self.take_window_events();
        self.take_shortcuts();
        if let Some(pose) = self.controller.exchange_pose(self.map.pose()) {
            self.map.set_pose(pose);
        }
        let commands = self.draw(ui);
        self.was_typing = self.context.egui_wants_keyboard_input();
        self.controller.end_frame(commands);
        self.show_title();
        if self.is_busy() {
            self.context.request_repaint_after(BUSY_INTERVAL);
        }
    }

    /// Returns the commands that the panels sent.
    fn draw(&mut self, ui: &mut Ui) -> Vec<Command> {
        let queue = RefCell::default();
        let view = View::new(self.controller.state(), &queue);
        panels::top_bar(ui, view, &self.status);
        panels::rail(ui, view);
        let width = if panels::is_narrow(ui) { NARROW_PANEL_WIDTH } else { PANEL_WIDTH };
        let panel = Panel::left("panel").frame(Frame::new().fill(ui.visuals().panel_fill));
        panel.resizable(false).exact_size(width).show(ui, |ui| panels::panel(ui, view));
        let centre = ui.available_rect_before_wrap();
        if view.shows_diagram() {
            CentralPanel::default().show(ui, |ui| diagram::show(ui, view));
        } else {
            let covered = self.dock.place(view, centre).map_or(0.0, |card| centre.bottom() - card.top());
            CentralPanel::no_frame().show(ui, |ui| self.map.show(ui, view, covered, &mut self.path_cursor));
        }
        self.dock.show(ui, view, centre, &mut self.path_cursor);
        panels::notices(ui, view, centre);
        panels::prompt(&self.context, view, &mut self.palette);
        queue.into_inner()
    }

    fn take_window_events(&mut self) {
        let dropped: Vec<_> =
            self.context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        if !dropped.is_empty() {
            self.controller.take_dropped_files(dropped);
        }
        if self.context.input(|input| input.viewport().close_requested()) && !self.controller.is_quitting() {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.controller.send(Command::Quit);
        }
    }

    fn take_shortcuts(&mut self) {
        if self.state().prompt.is_some() {
            return;
        }
        // Escape is then for the open menu or list, which closes by itself.
        let has_popup =
            Popup::is_any_open(&self.context) || (self.map.has_open_menu() && !self.state().shows_diagram());
        let is_typing = self.context.egui_wants_keyboard_input() || self.was_typing;
        let mut shortcuts: Vec<_> = Command::listed()
            .filter_map(|command| Some((command.shortcut()?, command)))
            .filter(|(_, command)| !(has_popup && *command == Command::Escape))
            .filter(|(_, command)| (!is_typing || command.works_while_typing()) && self.state().can_do(command))
            .collect();
        // A shortcut also answers to its key with Shift, so those that ask for Shift go first.
        shortcuts.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
        for (shortcut, command) in shortcuts {
            if self.context.input_mut(|input| input.consume_shortcut(&shortcut)) {
                // What is half typed is committed first, so that it is part of what gets saved.
                if let Some(field) = self.context.memory(|memory| memory.focused()) {
                    self.context.memory_mut(|memory| memory.surrender_focus(field));
                }
                self.controller.send(command);
            }
        }
    }

    fn show_title(&mut self) {
        let document = &self.state().document;
        let mark = if document.has_unsaved_changes() { " *" } else { "" };
        let title = format!("{}{mark} - Ridgehop", document.title());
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
        self.controller.remember_view(self.map.pose());
    }

    fn on_exit(&mut self) {
        self.close();
    }
}
