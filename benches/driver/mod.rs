//! The real window without a display, which keeps the processor time of each frame.

use std::path::Path;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use egui::{Context, Event, FullOutput, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Role, pos2, vec2};
use ridgehop::preferences::LaunchOptions;
use ridgehop::ui::{App, Command, Dialogs};

/// The window, and the worst frame that it has drawn since that was last reset.
pub struct Driver {
    context: Context,
    pub app: App,
    started: Instant,
    /// How long workers are waited for, unless an action needs their answer.
    max_wait: Duration,
    pub worst_ms: f64,
    /// Whether a wait has ended without its answer.
    pub gave_up: bool,
}

impl Driver {
    pub fn open(launch: LaunchOptions, max_wait: Duration) -> Self {
        let context = Context::default();
        let app = App::new(&context, launch, Dialogs::Typed).unwrap();
        Self { app, context, started: Instant::now(), max_wait, worst_ms: 0.0, gave_up: false }
    }

    fn draw(&mut self, events: Vec<Event>) -> FullOutput {
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1440.0, 900.0))),
            time: Some(self.started.elapsed().as_secs_f64()),
            events,
            ..RawInput::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        output.textures_delta.clear();
        output
    }

    pub fn frame(&mut self, events: Vec<Event>) {
        let start = ThreadTime::now();
        let shapes = self.draw(events).shapes;
        std::hint::black_box(self.context.tessellate(shapes, 1.0));
        self.worst_ms = self.worst_ms.max(start.elapsed().as_secs_f64() * 1000.0);
    }

    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.frame(Vec::new());
        }
    }

    fn wait(&mut self, limit: Duration, is_done: impl Fn(&App) -> bool) -> bool {
        let start = Instant::now();
        self.frames(2);
        while !is_done(&self.app) && start.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(16));
            self.frame(Vec::new());
        }
        self.frames(2);
        is_done(&self.app)
    }

    /// Goes on while the first answers come in.
    pub fn linger(&mut self) {
        self.wait(self.max_wait, |app| !app.is_busy());
    }

    pub fn wait_until(&mut self, is_done: impl Fn(&App) -> bool) {
        self.gave_up |= !self.wait(40 * self.max_wait, is_done);
    }

    /// The last control with this name. The frame that lists the names is not timed, as only screen readers ask for it.
    pub fn find(&mut self, name: &str) -> Option<Pos2> {
        self.context.enable_accesskit();
        let nodes = self.draw(Vec::new()).platform_output.accesskit_update?.nodes;
        self.context.disable_accesskit();
        let is_named = |node: &egui::accesskit::Node| node.label().or(node.value()).is_some_and(|text| text == name);
        let labels: Vec<_> = nodes.iter().filter(|(_, node)| is_named(node)).map(|(id, _)| *id).collect();
        let controls = nodes.iter().filter(|(id, node)| {
            !matches!(node.role(), Role::Label | Role::TextRun)
                && (labels.contains(id) || node.labelled_by().iter().any(|label| labels.contains(label)))
        });
        let bounds = controls.filter_map(|(_, node)| node.bounds()).max_by(|a, b| a.x0.total_cmp(&b.x0))?;
        Some(pos2(bounds.x0.midpoint(bounds.x1) as f32, bounds.y0.midpoint(bounds.y1) as f32))
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        self.frame(vec![Event::PointerMoved(pos)]);
        let button = PointerButton::Primary;
        let modifiers = Modifiers::NONE;
        self.frame(vec![Event::PointerButton { pos, button, pressed, modifiers }]);
    }

    pub fn click_at(&mut self, point: Pos2) {
        for pressed in [true, false] {
            self.button(point, pressed);
        }
        self.frames(2);
    }

    pub fn click(&mut self, name: &str) {
        let point = self.find(name).unwrap_or_else(|| panic!("nothing is called {name}"));
        self.click_at(point);
    }

    pub fn click_each(&mut self, names: &[&str]) {
        for name in names {
            self.click(name);
        }
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.button(from, true);
        for step in 1..=20_u8 {
            std::thread::sleep(Duration::from_millis(16));
            self.frame(vec![Event::PointerMoved(from.lerp(to, f32::from(step) / 20.0))]);
        }
        self.button(to, false);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        self.frame(vec![event(true), event(false)]);
        self.frames(2);
    }

    pub fn type_text(&mut self, text: &str) {
        self.frame(vec![Event::Text(text.into())]);
        self.frames(2);
    }

    pub fn fill(&mut self, name: &str, text: &str) {
        self.click(name);
        self.press(Modifiers::COMMAND, Key::A);
        self.type_text(text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn give_path(&mut self, path: &Path) {
        self.fill("File path", path.to_str().unwrap());
    }

    pub fn send(&mut self, command: impl Into<Command>) {
        self.app.send(command);
        self.frames(3);
    }

    /// By its name in the palette.
    pub fn command(&mut self, name: &str) {
        self.send(Command::listed().find(|command| command.full_label() == name).unwrap());
    }
}
