//! Times the window's frames, laid out and turned into triangles, without a display.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, pos2, vec2};
use ridgehop::geo::LatLon;
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, NodeId, ObservedLink, Plan};
use ridgehop::preferences::{Home, Launch};
use ridgehop::ui::{App, Dialogs};

struct Window {
    context: Context,
    app: App,
    frames: u32,
}

impl Window {
    fn open(launch: Launch) -> Self {
        let context = Context::default();
        Self { app: App::new(&context, launch, Dialogs::Typed).unwrap(), context, frames: 0 }
    }

    /// In milliseconds of this thread's processor time. The pointer keeps moving over the map.
    fn frame(&mut self, mut events: Vec<Event>) -> f64 {
        self.frames += 1;
        events.push(Event::PointerMoved(pos2(600.0 + (self.frames % 50) as f32, 300.0)));
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1440.0, 900.0))),
            events,
            ..RawInput::default()
        };
        let start = ThreadTime::now();
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        output.textures_delta.clear();
        std::hint::black_box(self.context.tessellate(output.shapes, 1.0));
        start.elapsed().as_secs_f64() * 1000.0
    }

    fn wait_until(&mut self, is_done: impl Fn(&App) -> bool) {
        while !is_done(&self.app) {
            self.frame(Vec::new());
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    fn command(&mut self, words: &str) {
        let key = |key, modifiers| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        for event in [key(Key::K, Modifiers::COMMAND), Event::Text(words.into()), key(Key::Enter, Modifiers::NONE)] {
            self.frame(vec![event]);
            (0..3).for_each(|_| _ = self.frame(Vec::new()));
        }
    }

    fn time(&mut self, what: &str) {
        let mut times: Vec<f64> = (0..100).map(|_| self.frame(Vec::new())).collect();
        times.sort_by(f64::total_cmp);
        println!("{what}: median {:.2} ms, 95th percentile {:.2} ms", times[50], times[95]);
    }
}

/// 5,000 repeaters in a grid, each linked both ways with 24 others: 60,000 lines.
fn large_plan() -> Plan {
    let mut plan = Plan::default();
    for number in 0..5000 {
        let position = LatLon { lat: 48.0 + f64::from(number / 100) * 0.04, lon: 8.0 + f64::from(number % 100) * 0.04 };
        plan.add_node(Node::new(format!("Repeater {number}"), Role::Repeater, Some(position)));
    }
    let steps = [1, 2, 98, 99, 100, 101, 102, 198, 199, 200, 201, 202];
    let pairs = (0..5000)
        .flat_map(|from| steps.map(|step| [from, (from + step) % 5000]))
        .flat_map(|[from, to]| [[from, to], [to, from]]);
    let link = |[from, to]: [u32; 2]| ObservedLink {
        from: NodeId(from + 1),
        to: NodeId(to + 1),
        snr_db: Some(5.0),
        count: None,
        inferred: false,
    };
    plan.observed_links = Arc::new(pairs.map(link).collect());
    ["links.source=observed", "duration_s=400"]
        .iter()
        .filter_map(|setting| setting.split_once('='))
        .for_each(|(key, value)| plan.set(key, value).unwrap());
    plan
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let launch = Launch { home: Some(Home::in_folder(folder.path())), offline: true, seed: 1, ..Launch::default() };
    let start = Instant::now();
    let mut window = Window::open(launch.clone());
    window.frame(Vec::new());
    println!("first frame: {:.0} ms on the clock", start.elapsed().as_secs_f64() * 1000.0);
    window.wait_until(|app| !app.is_busy());
    window.time("the example");

    let file = folder.path().join("large.ron");
    large_plan().save(&file).unwrap();
    let mut window = Window::open(Launch { file: Some(file), ..launch });
    window.app.state.layers.layer = None;
    window.wait_until(|app| app.state.report().is_some());
    window.app.state.is_paused = true;
    window.time("5,000 nodes and 60,000 links");
    window.command("select all");
    window.time("the same, all selected");
    window.command("select nothing");
    window.command("play a trial");
    window.wait_until(|app| app.state.playback.is_some());
    window.time("one flood over them, on the map and the timeline");
    let playback = window.app.state.playback.as_mut().unwrap();
    playback.follow(None);
    let events = playback.trial.story.frames.len() + playback.trial.story.receptions.len();
    window.time(&format!("a timeline of {events} events"));
}
