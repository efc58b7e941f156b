//! How long the window's first answers take, on opening a plan and after a step of a drag.
//!
//! An argument picks the plans whose names hold it.
#![allow(clippy::unwrap_used, reason = "in a benchmark, a panic is the failure report")]

#[allow(dead_code, reason = "each benchmark uses a part of it")]
mod driver;
#[allow(dead_code, reason = "each benchmark uses a part of it")]
mod plans;

use std::time::{Duration, Instant};

use driver::Driver;
use ridgehop::plan::Plan;
use ridgehop::preferences::{Home, LaunchOptions};
use ridgehop::ui::{App, Edit};
use ridgehop::units::Metres;

const DRAG_STEPS: usize = 9;
const PATIENCE: Duration = Duration::from_secs(300);

type Answer = fn(&App) -> bool;

fn has_figures(app: &App) -> bool {
    app.state().report().is_some_and(|(_, is_current)| is_current)
}

/// Whether the map is rough, once it shows the plan as it is.
fn is_map_rough(app: &App) -> Option<bool> {
    let (layer, _) = app.state().results.layer.as_ref()?.as_ref().ok()?;
    app.state().is_current(&layer.map.network).then_some(layer.is_rough)
}

const ANSWERS: [(&str, Answer); 3] = [
    ("first map", |app| is_map_rough(app).is_some()),
    ("first figure", has_figures),
    ("sharp map", |app| is_map_rough(app) == Some(false)),
];

/// When each of `answers` comes, from `start`.
fn waits(window: &mut Driver, start: Instant, answers: &[(&str, Answer)]) -> Vec<Duration> {
    let mut waits = vec![None; answers.len()];
    while waits.contains(&None) {
        assert!(start.elapsed() < PATIENCE);
        window.frames(1);
        for (wait, (_, has_come)) in waits.iter_mut().zip(answers) {
            *wait = wait.or(has_come(&window.app).then(|| start.elapsed()));
        }
        std::thread::sleep(Duration::from_millis(12));
    }
    waits.into_iter().flatten().collect()
}

fn measure(workload: &plans::Workload) {
    let home = tempfile::tempdir().unwrap();
    let launch = LaunchOptions {
        home: Some(Home::in_folder(home.path())),
        file: Some(workload.plan.clone()),
        terrain: workload.terrain.clone(),
        offline: true,
        seed: 1,
        ..LaunchOptions::default()
    };
    let start = Instant::now();
    let mut window = Driver::open(launch, PATIENCE);
    window.frames(1);
    // Until the terrain is read, the answers are about no ground.
    let site = Plan::load(&workload.plan).unwrap().nodes()[0].position.unwrap();
    while window.app.state().terrain.height_at(site).is_none() {
        std::thread::sleep(Duration::from_millis(12));
        window.frames(1);
    }
    for (wait, (name, _)) in waits(&mut window, start, &ANSWERS).into_iter().zip(ANSWERS) {
        println!("{}, opening to the {name}: {:.2} s", workload.name, wait.as_secs_f64());
    }

    let id = window.app.state().plan().nodes()[0].id;
    let mut step = || {
        let start = Instant::now();
        window.app.send(Edit::new("Move", move |plan| {
            plan.change_node(id, |node| node.position = node.position.map(|at| at.moved(90.0, Metres(50.0))));
        }));
        window.frames(1);
        waits(&mut window, start, &ANSWERS[..2])
    };
    let steps: Vec<_> = (0..DRAG_STEPS).map(|_| step()).collect();
    for (answer, (name, _)) in ANSWERS[..2].iter().enumerate() {
        let mut waits: Vec<_> = steps.iter().map(|waits| waits[answer]).collect();
        waits.sort();
        println!("{}, a move to the {name}: {} ms", workload.name, waits[DRAG_STEPS / 2].as_millis());
    }
}

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    plans::all().iter().filter(|workload| workload.name.contains(&wanted)).for_each(measure);
}
