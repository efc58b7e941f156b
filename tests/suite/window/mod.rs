//! The real window, without a display, driven as a person would drive it.

mod editing;
mod experiment;
mod failures;
mod files;
mod layout;
mod map;
mod overview;
mod radio;
mod random;
mod reopening;
mod routing;
mod servers;
mod site;
mod start;
mod streets;
mod studies;
mod wired;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable, by};
use ridgehop::plan::{Node, NodeSettings, Plan};
use ridgehop::preferences::{Home, LaunchOptions};
use ridgehop::ui::{App, Command, Dialogs, Edit, LayerCommand, State};

use crate::support::{Folder, example};

/// Only a test that has already failed waits this long, however busy the machine is.
const MAX_WAIT: Duration = Duration::from_secs(600);
/// Leaves the processor to the workers between two looks at the window.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The frames that an input takes to show: it is carried out, laid out unseen, and then drawn.
const FRAMES_TO_SHOW: usize = 3;

struct Window {
    harness: Harness<'static, Option<App>>,
}

#[derive(Debug)]
struct Dropped(std::path::PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

impl Window {
    fn launch(launch: LaunchOptions) -> Self {
        Self::sized(launch, [1400.0, 1000.0])
    }

    fn sized(launch: LaunchOptions, size: [f32; 2]) -> Self {
        let build = Harness::builder().with_size(size).with_step_dt(1.0 / 60.0);
        let mut launch = Some(launch);
        let show = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            // Fonts come into use in the frame after they are added.
            match app {
                Some(app) => app.show(ui),
                None => *app = Some(App::new(ui.ctx(), launch.take().unwrap(), Dialogs::Typed).unwrap()),
            }
        };
        let mut window = Self { harness: build.build_ui_state(show, None) };
        window.redraw();
        // It would start again after every edit. The tests that are about it turn it on.
        window.app_mut().request(Command::CheckUpByItself(false));
        window
    }

    fn open(folder: &Folder) -> Self {
        Self::launch(LaunchOptions {
            home: Some(Home::in_folder(&folder.path("home"))),
            offline: true,
            seed: 1,
            ..LaunchOptions::default()
        })
    }

    /// With no layer, so that it settles quickly.
    fn plain(folder: &Folder) -> Self {
        let mut window = Self::open(folder);
        window.hide_layer();
        window
    }

    fn hide_layer(&mut self) {
        let mut layers = self.state().layers.clone();
        layers.layer = None;
        self.app_mut().request(LayerCommand::Set(layers));
        self.redraw();
    }

    /// By way of the rail and the workspace's list of pages.
    #[track_caller]
    fn open_page(&mut self, workspace: &str, title: &str) {
        self.click_role(Role::Tab, workspace);
        // A workspace opens at the page that it was left on, and a second click leads to its list.
        if self.shows(&format!("Back to {workspace}")) {
            self.click_role(Role::Tab, workspace);
        }
        self.click_role(Role::Button, title);
    }

    /// A number on the page of the plan's settings.
    #[track_caller]
    fn enter_setting(&mut self, label: &str, text: &str) {
        self.command("settings");
        self.fill(Role::SpinButton, label, text);
    }

    fn app(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    fn app_mut(&mut self) -> &mut App {
        self.harness.state_mut().as_mut().unwrap()
    }

    fn state(&self) -> &State {
        self.app().state()
    }

    fn edit(&mut self, label: &str, change: impl Fn(&mut Plan) + Send + Sync + 'static) {
        self.app_mut().request(Edit::new(label, change));
    }

    /// Writes what the window remembers, however slow the disk is.
    fn close(&mut self) {
        self.app_mut().close_by(Instant::now() + MAX_WAIT);
    }

    /// Shows the effect of the last input. It waits for no worker.
    fn redraw(&mut self) {
        self.harness.run_steps(FRAMES_TO_SHOW);
    }

    #[track_caller]
    fn finish_jobs(&mut self) {
        self.wait_until(|window| !window.app().has_jobs());
    }

    fn save(&mut self) {
        self.press(Modifiers::COMMAND, Key::S);
        self.finish_jobs();
    }

    fn plan(&self) -> Arc<Plan> {
        self.state().plan()
    }

    fn node(&self, name: &str) -> Node {
        self.plan().find(name).unwrap().clone()
    }

    fn settings(&self, name: &str) -> NodeSettings {
        self.plan().settings_of(&self.node(name))
    }

    /// Draws frames until `attempt` gives something.
    #[track_caller]
    fn poll<T>(&mut self, what: &str, mut attempt: impl FnMut(&Self) -> Option<T>) -> T {
        let deadline = Instant::now() + MAX_WAIT;
        loop {
            self.harness.step();
            if let Some(found) = attempt(self) {
                return found;
            }
            assert!(
                Instant::now() < deadline,
                "waited in vain for {what}. The window shows:\n{}",
                self.texts().join("\n")
            );
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn texts(&self) -> Vec<String> {
        let nodes = self.harness.query_all(by().predicate(|node| node.role() != Role::TextRun));
        nodes.filter_map(|node| node.accesskit_node().label().or_else(|| node.value())).collect()
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        self.poll("a condition", |window| is_done(window).then_some(()));
        self.redraw();
    }

    /// Waits until no worker has anything to do. The last result of one may give another work in the next frame, so a
    /// single idle frame is not enough.
    #[track_caller]
    fn settle(&mut self) {
        let mut idle_frames = 0;
        self.poll("the workers to finish", |window| {
            idle_frames = if window.app().is_busy() { 0 } else { idle_frames + 1 };
            (idle_frames > FRAMES_TO_SHOW).then_some(())
        });
    }

    fn has_current_links(&self) -> bool {
        self.state().results.links.as_ref().is_some_and(|links| self.state().is_current(&links.network))
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.poll(&format!("{text:?}"), |window| window.shows(text).then_some(()));
        self.redraw();
    }

    /// Waits until the control is there, enabled and at rest under the pointer, and presses in the very next frame. The
    /// window takes in no results from then until the release.
    #[track_caller]
    fn click_found(&mut self, what: &str, find: impl Fn(&Self) -> Option<Rect>) {
        let mut aimed_at = None;
        let pos = self.poll(&format!("a control called {what:?}"), |window| {
            let found = find(window).map(|rect| rect.center());
            if found == aimed_at {
                return found;
            }
            aimed_at = found;
            window.harness.hover_at(found?);
            None
        });
        for pressed in [true, false] {
            self.harness.event(Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            });
        }
        self.harness.step();
        self.redraw();
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.click_found(label, |window| last_if_enabled(window.harness.query_all_by_label(label)));
    }

    #[track_caller]
    fn click_containing(&mut self, text: &str) {
        self.click_found(text, |window| last_if_enabled(window.harness.query_all_by_label_contains(text)));
    }

    #[track_caller]
    fn click_role(&mut self, role: Role, label: &str) {
        self.click_found(label, |window| last_if_enabled(window.harness.query_all_by_role_and_label(role, label)));
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.redraw();
    }

    #[track_caller]
    fn fill(&mut self, role: Role, label: &str, text: &str) {
        self.poll(&format!("a field called {label:?}"), |window| {
            window.harness.query_by_role_and_label(role, label).map(|field| field.focus())
        });
        self.harness.run_steps(2);
        self.press(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// By way of the palette.
    fn command(&mut self, words: &str) {
        self.press(Modifiers::COMMAND, Key::K);
        self.harness.event(Event::Text(words.into()));
        self.harness.run_steps(2);
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn give_path(&mut self, path: &Path) {
        self.fill(Role::TextInput, "File path", path.to_str().unwrap());
        self.finish_jobs();
    }

    fn marker(&self, name: &str) -> Pos2 {
        self.harness.get_by_label(&format!("{name} on the map")).rect().center()
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        self.harness.hover_at(pos);
        self.harness.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.harness.run_steps(2);
    }

    fn click_at(&mut self, point: Pos2) {
        self.button(point, true);
        self.button(point, false);
    }

    /// The button stays down.
    fn hold_and_move(&mut self, from: Pos2, to: Pos2) {
        self.button(from, true);
        for step in 1..=5_u8 {
            self.harness.hover_at(from.lerp(to, f32::from(step) / 5.0));
            self.harness.step();
        }
    }

    fn drop_files(&mut self, paths: &[std::path::PathBuf]) {
        self.harness.input_mut().dropped_files.extend(paths.iter().map(|path| Arc::new(Dropped(path.clone())) as _));
        self.harness.run_steps(2);
    }
}

/// The place of the last of `controls`, which is the topmost.
fn last_if_enabled<'a>(controls: impl Iterator<Item = egui_kittest::Node<'a>>) -> Option<Rect> {
    let control = controls.last()?;
    (!control.accesskit_node().is_disabled()).then(|| control.rect())
}

fn launch(folder: &Folder) -> LaunchOptions {
    LaunchOptions {
        home: Some(Home::in_folder(&folder.path("home"))),
        file: Some(folder.path("p.ron")),
        offline: true,
        seed: 1,
        ..LaunchOptions::default()
    }
}

/// The example is saved as `p.ron`, and opens with no layer.
fn prepare(name: &str) -> Folder {
    let folder = Folder::new();
    example(name).save(&folder.path("p.ron")).unwrap();
    std::fs::create_dir(folder.path("home")).unwrap();
    folder.write("home/preferences.ron", r#"(last_view: (choices: {"layer": "none"}))"#);
    folder
}
