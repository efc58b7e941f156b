//! The cost of the window's frames on 5,000 repeaters, once their links are known, as a Markdown table.
//!
//! A frame's cost is the processor time of the window's thread, laid out and turned into triangles.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

#[allow(dead_code, reason = "each benchmark uses a part of it")]
mod driver;
#[allow(dead_code, reason = "each benchmark uses a part of it")]
mod plans;

use std::time::Duration;

use driver::Driver;
use egui::{Event, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, pos2, vec2};
use ridgehop::geo::LatLon;
use ridgehop::keyed::Key;
use ridgehop::meshcore::Role;
use ridgehop::plan::{Node, Plan};
use ridgehop::preferences::{Home, LaunchOptions};
use ridgehop::ui::{App, Command};

const REPEATERS: u64 = 5000;
const FRAMES: u8 = 30;

/// Scattered over the reference terrain.
fn plan() -> Plan {
    let mut plan = Plan::default();
    plan.set("radio.preset", "us").unwrap();
    plan.set("links.max_range_km", "10").unwrap();
    for number in 0..REPEATERS {
        let key = Key::for_trial(1, number);
        let position = LatLon { lat: 36.9 + 1.5 * key.uniform(), lon: -122.5 + 1.4 * key.with(1).uniform() };
        plan.add_node(Node::new(format!("Repeater {number}"), Role::Repeater, Some(position)));
    }
    plan
}

fn has_links(app: &App) -> bool {
    let links = app.state().results.links.as_ref();
    links.is_some_and(|links| !links.lines.is_empty() && app.state().is_current(&links.network))
}

fn time(window: &mut Driver, name: &str, input: fn(u8) -> Event) {
    let frame = |step| {
        window.worst_ms = 0.0;
        window.frame(vec![input(step)]);
        window.worst_ms
    };
    let mut costs: Vec<f64> = (0..FRAMES).map(frame).collect();
    costs.sort_by(f64::total_cmp);
    println!("| {name} | {:.1} | {:.1} |", costs[costs.len() / 2], costs[costs.len() - 1]);
}

fn point(step: u8) -> Event {
    Event::PointerMoved(pos2(900.0 + f32::from(step), 400.0))
}

/// In for half of the frames, and out again.
fn turn_the_wheel(step: u8) -> Event {
    let delta = vec2(0.0, if step < FRAMES / 2 { 0.5 } else { -0.5 });
    let source = MouseWheelSource::Wheel;
    Event::MouseWheel { unit: MouseWheelUnit::Line, delta, phase: TouchPhase::Move, modifiers: Modifiers::NONE, source }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.ron");
    plan().save(&file).unwrap();
    let launch = LaunchOptions {
        home: Some(Home::in_folder(folder.path())),
        file: Some(file),
        terrain: vec![plans::shared("data/terrain")],
        offline: true,
        ..LaunchOptions::default()
    };
    let mut window = Driver::open(launch, Duration::from_secs(2));
    window.wait_until(has_links);
    assert!(!window.gave_up, "the links did not come");
    window.send(Command::Pause);
    window.linger();

    println!("| Frame, ms | Median | Worst |\n|---|--:|--:|");
    time(&mut window, "Point at the map", point);
    time(&mut window, "Zoom", turn_the_wheel);
    window.send(Command::ZoomToFit);
    window.linger();
    for links in ["Backbone", "All links"] {
        window.click_each(&["Layers", links, "Layers"]);
        time(&mut window, links, point);
    }
    window.click_each(&["Layers", "A node's best", "Layers"]);
    let first = window.app.state().plan().nodes()[0].id;
    window.send(Command::Select([first].into()));
    time(&mut window, "One node selected", point);
    window.send(Command::SelectAll);
    time(&mut window, "All selected", point);
}
