//! The real window, without a display, driven as a person would drive it.

mod editing;
mod failures;
mod files;
mod layout;
mod random;
mod routing;
mod servers;
mod site;
mod studies;
mod wired;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use ridgehop::plan::{Node, NodeSettings, Plan};
use ridgehop::preferences::{Home, Launch};
use ridgehop::ui::{App, Dialogs};

use crate::support::{Folder, example};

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
    fn launch(launch: Launch) -> Self {
        Self::sized(launch, [1400.0, 1000.0])
    }

    fn sized(launch: Launch, size: [f32; 2]) -> Self {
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
        window.harness.run_steps(3);
        window
    }

    fn open(folder: &Folder) -> Self {
        Self::launch(Launch {
            home: Some(Home::in_folder(&folder.path("home"))),
            offline: true,
            seed: 1,
            ..Launch::default()
        })
    }

    /// With no layer, so that it settles quickly.
    fn plain(folder: &Folder) -> Self {
        let mut window = Self::open(folder);
        window.click("None");
        window
    }

    fn app(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    fn app_mut(&mut self) -> &mut App {
        self.harness.state_mut().as_mut().unwrap()
    }

    fn finish_jobs(&mut self) {
        self.wait_until(|window| !window.app().has_jobs());
    }

    fn save(&mut self) {
        self.press(Modifiers::COMMAND, Key::S);
        self.finish_jobs();
    }

    fn plan(&self) -> Arc<Plan> {
        self.app().state.plan()
    }

    fn node(&self, name: &str) -> Node {
        self.plan().find(name).unwrap().clone()
    }

    fn settings(&self, name: &str) -> NodeSettings {
        self.plan().settings_of(&self.node(name))
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..20_000 {
            self.harness.step();
            if is_done(self) {
                return self.harness.run_steps(3);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("it never happened");
    }

    fn settle(&mut self) {
        self.harness.run_steps(2);
        self.wait_until(|window| !window.app().is_busy());
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(|window| window.shows(text));
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.harness.get_all_by_label(label).last().unwrap().click();
        self.harness.run_steps(4);
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(3);
    }

    #[track_caller]
    fn fill(&mut self, role: Role, label: &str, text: &str) {
        self.harness.get_by_role_and_label(role, label).focus();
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

fn launch(folder: &Folder) -> Launch {
    Launch {
        home: Some(Home::in_folder(&folder.path("home"))),
        file: Some(folder.path("p.ron")),
        offline: true,
        seed: 1,
        ..Launch::default()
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
